//! What GPU code a file holds. The files here are the result, and `read/` has a reader for each format.

mod gpu_code;
mod gpu_file;
mod listing;
mod package;
#[cfg(feature = "inspect")]
mod read;

pub use gpu_code::ImageKind;
pub(crate) use gpu_code::{Container, GpuCode, ImageArch, Role};
pub use gpu_file::{GpuFile, Image};
pub use package::{Inspection, Package};
pub(crate) use package::{PackageFile, Source};
#[cfg(feature = "inspect")]
pub(crate) use read::{Effort, Exclusions, ReadOptions, read_bytes, read_object, read_paths};
