//! The tools whose spelling of a list is known.

use std::str::FromStr;

use crate::base::{Error, choice_named, printed_as};
use crate::gpu::Vendor;

/// The way one tool spells an architecture list. The examples show `sm_75,sm_80`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Dialect {
    /// This tool's own: `sm_75,sm_80,compute_80`
    List,
    /// clang's flags: `--offload-arch=sm_75 ...`
    Clang,
    /// nvcc's flags: `-gencode=arch=compute_75,code=sm_75 ...`
    Nvcc,
    /// CMAKE_CUDA_ARCHITECTURES: `75-real;80`
    Cmake,
    /// TORCH_CUDA_ARCH_LIST: `7.5;8.0+PTX`
    Torch,
    /// The AMD targets, for GPU_TARGETS or CMAKE_HIP_ARCHITECTURES: `gfx90a;gfx1030`
    Hip,
    /// The compute capabilities of JAX, TensorFlow and XLA: `sm_75,compute_80`
    Bazel,
}

impl Dialect {
    const ALL: [Self; 7] =
        [Self::List, Self::Clang, Self::Nvcc, Self::Cmake, Self::Torch, Self::Hip, Self::Bazel];

    /// The name that `--to` and `--from` take, such as `cmake`.
    pub fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Clang => "clang",
            Self::Nvcc => "nvcc",
            Self::Cmake => "cmake",
            Self::Torch => "torch",
            Self::Hip => "hip",
            Self::Bazel => "bazel",
        }
    }

    /// The one vendor whose targets it prints. `None` means that it prints both.
    pub(crate) fn vendor(self) -> Option<Vendor> {
        match self {
            Self::List | Self::Clang => None,
            Self::Nvcc | Self::Cmake | Self::Torch | Self::Bazel => Some(Vendor::Nvidia),
            Self::Hip => Some(Vendor::Amd),
        }
    }

    /// What stands between two words of a printed list.
    pub(crate) fn separator(self) -> &'static str {
        match self {
            Self::List | Self::Bazel => ",",
            Self::Clang | Self::Nvcc => " ",
            Self::Cmake | Self::Torch | Self::Hip => ";",
        }
    }
}

printed_as!(Dialect::name);

/// Reads a [`Dialect::name`], in any letter case.
///
/// ```
/// use offload_driver::Dialect;
///
/// let dialect: Dialect = "CMake".parse()?;
/// assert_eq!(dialect, Dialect::Cmake);
/// assert_eq!(dialect.name(), "cmake");
/// # Ok::<(), offload_driver::Error>(())
/// ```
impl FromStr for Dialect {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        choice_named(&Self::ALL, text, "a dialect of architecture lists")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialect_reads_back_what_it_prints() {
        for dialect in Dialect::ALL {
            assert_eq!(dialect.to_string().parse(), Ok(dialect));
            assert_eq!(dialect.to_string().to_uppercase().parse(), Ok(dialect));
        }
    }

    #[test]
    fn a_refusal_lists_the_dialects() {
        let error = "meson".parse::<Dialect>().unwrap_err();
        assert_eq!(
            error.diagnostics()[0].help(),
            Some("write list, clang, nvcc, cmake, torch, hip or bazel")
        );
    }

    #[cfg(feature = "cli")]
    #[test]
    fn the_command_and_the_library_know_the_same_names() {
        use clap::ValueEnum;

        assert_eq!(Dialect::value_variants(), Dialect::ALL);
        for dialect in Dialect::ALL {
            assert_eq!(dialect.to_possible_value().unwrap().get_name(), dialect.name());
        }
    }
}
