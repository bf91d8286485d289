//! Which of the user's flags reach which pass.

use std::ffi::OsString;

use crate::gpu::{Arch, Vendor};
use crate::request::Request;
use crate::request::args::{Arg, Flags};

/// One run of the compiler's front end over a source with device code.
#[derive(Default)]
pub(crate) struct Pass<'a> {
    /// `None` for the host pass.
    pub arch: Option<Arch>,
    pub flags: Flags<'a>,
    pub relocatable: bool,
    pub is_openmp: bool,
    /// The flags reach nvcc as they are, so it splits the lists among them.
    pub is_nvccs_own: bool,
}

impl<'a> Pass<'a> {
    pub fn host(request: &Request<'a>, vendor: Vendor) -> Self {
        Self::new(request, vendor, None)
    }

    pub fn device(request: &Request<'a>, arch: Arch) -> Self {
        Self::new(request, arch.vendor(), Some(arch))
    }

    pub fn new(request: &Request<'a>, vendor: Vendor, arch: Option<Arch>) -> Self {
        let reaches = |arg: &&Arg| {
            arg.route.serves(vendor) && arg.only_for.as_deref().is_none_or(|name| xarch_selects(name, arch))
        };
        Self {
            arch,
            flags: request.flags.iter().filter(reaches).collect(),
            relocatable: request.relocatable,
            is_openmp: request.is_openmp,
            is_nvccs_own: request.is_nvccs_own,
        }
    }

    /// The arguments that the compiler gets as they are.
    pub fn passed_on(&self) -> impl Iterator<Item = &'a Arg> {
        self.flags.iter().filter(|arg| arg.route.reaches_compiles())
    }
}

/// Whether `-Xarch_NAME` means the pass for `arch`, or for `None` the host pass.
pub(super) fn xarch_selects(name: &str, arch: Option<Arch>) -> bool {
    let Some(arch) = arch else { return name == "host" || name == std::env::consts::ARCH };
    match name {
        "device" => true,
        "nvptx64" => arch.vendor() == Vendor::Nvidia,
        "amdgcn" => arch.vendor() == Vendor::Amd,
        // A target ID must match whole, as in clang.
        _ => name.parse() == Ok(arch),
    }
}

pub(super) fn words_of<'a>(args: impl Iterator<Item = &'a Arg>) -> Vec<OsString> {
    args.flat_map(Arg::own_words).cloned().collect()
}
