//! clang's jobs. For plain CUDA and HIP we lay them out ourselves, so that a cache can take each. For every other mode
//! `whole.rs` or `openmp.rs` writes one command, and `steps.rs` splits that as clang's own listing says.

mod backend;
mod commands;
mod images;
mod link;
mod openmp;
mod steps;
mod tools;
mod whole;
mod words;

pub(super) use backend::ClangBackend;
pub(super) use openmp::OpenMpBackend;
pub(super) use steps::StepLister;
pub(crate) use whole::reason_not_to_split;
pub(crate) use words::common_flags;
