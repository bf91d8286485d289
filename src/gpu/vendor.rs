//! The makers of GPUs.

use std::str::FromStr;

use crate::base::{Code, Error, choice_named, printed_as};

/// Who makes a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// Built as CUDA.
    Nvidia,
    /// Built as HIP.
    Amd,
}

impl Vendor {
    pub(crate) const ALL: [Self; 2] = [Self::Nvidia, Self::Amd];

    /// The name of its GPU language, as the compiler's `-x` flag takes it.
    pub(crate) fn language(self) -> &'static str {
        match self {
            Self::Nvidia => "cuda",
            Self::Amd => "hip",
        }
    }

    /// LLVM's name for its GPUs.
    pub(crate) fn triple(self) -> &'static str {
        match self {
            Self::Nvidia => "nvptx64-nvidia-cuda",
            Self::Amd => "amdgcn-amd-amdhsa",
        }
    }

    /// The name of its toolkit.
    pub(crate) fn toolkit(self) -> &'static str {
        if self == Self::Nvidia { "CUDA" } else { "ROCm" }
    }

    /// The option that asks for some releases of that.
    pub(crate) fn version_option(self) -> &'static str {
        if self == Self::Nvidia { "--cuda-version" } else { "--rocm-version" }
    }

    pub(crate) fn toolkit_not_found(self) -> Code {
        if self == Self::Nvidia { Code::CudaNotFound } else { Code::RocmNotFound }
    }
}

printed_as!(Vendor {
    Nvidia => "NVIDIA",
    Amd => "AMD",
});

/// Reads `NVIDIA` or `AMD`, in any letter case.
///
/// ```
/// use offload_driver::Vendor;
///
/// assert_eq!("nvidia".parse::<Vendor>()?, Vendor::Nvidia);
/// # Ok::<(), offload_driver::Error>(())
/// ```
impl FromStr for Vendor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        choice_named(&Self::ALL, text, "a known GPU vendor")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendor_reads_back_what_it_prints() {
        for vendor in Vendor::ALL {
            assert_eq!(vendor.to_string().parse(), Ok(vendor));
            assert_eq!(vendor.to_string().to_lowercase().parse(), Ok(vendor));
        }
    }

    #[test]
    fn a_refusal_lists_the_vendors() {
        let error = "intel".parse::<Vendor>().unwrap_err();
        assert_eq!(error.diagnostics()[0].help(), Some("write NVIDIA or AMD"));
    }
}
