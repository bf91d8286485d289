//! What GPU code a file holds. The files here are the result, and `read/` has a reader for each format.

mod gpu_code;
mod gpu_file;
mod kernels;
mod listing;
mod package;
#[cfg(feature = "inspect")]
mod read;
mod symbol;

pub use gpu_code::ImageKind;
pub(crate) use gpu_code::{Container, GpuCode, ImageArch, Role};
pub use gpu_file::{GpuFile, Image};
pub(crate) use kernels::{Home, KernelGroup};
pub use package::{Inspection, Package};
pub(crate) use package::{LinkedLibrary, PackageFile, Source, system_of_wheel};
#[cfg(feature = "inspect")]
pub(crate) use read::{
    Effort, Exclusions, PathGlob, ReadOptions, Workers, read_bytes, read_object, read_paths,
};
pub(crate) use symbol::Symbol;

/// Without the readers, it is not known what an object holds.
#[cfg(not(feature = "inspect"))]
pub(crate) fn read_object(_path: &std::path::Path) -> Option<GpuFile> {
    None
}
