//! The offload macros of one compiler pass, computed from the catalogue and the flags.

mod clang;
mod cuda;
mod macros;
mod nvcc;
mod rules;

pub(crate) use cuda::arch_list_override;
pub use macros::Defines;
pub(super) use macros::Macro;
pub(crate) use nvcc::defines as nvccs_defines;
pub(super) use rules::defines_of;
pub(crate) use rules::defines_without_flags;
