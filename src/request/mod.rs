//! What was asked: a compiler's arguments, architecture lists, and the tool's own options.

pub(crate) mod args;
mod binary_form;
mod check;
mod compile;
pub(crate) mod list;
mod openmp;
mod options;

pub(crate) use binary_form::{BinaryForm, Zstd};
pub(crate) use check::check_request;
pub(crate) use compile::{Input, Language, Request, note_if_meant_for_nvcc};
pub(crate) use openmp::openmp_target_flags;
pub use options::BuildTool;
pub(crate) use options::Options;
