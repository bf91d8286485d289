//! The macros of each pass, and the jobs that build the sources.
//!
//! `planner.rs` is the way through. It names each source's files, has a back end (`clang/` or `nvcc/`) return the
//! jobs, and gives them their depfiles. `finish.rs` then splits whole commands into the steps that the compiler lists,
//! and adds the launcher and the response files.

mod backend;
mod cache;
mod checks;
mod clang;
mod defines;
mod files;
mod finish;
mod job;
mod layout;
mod nvcc;
mod pass;
mod planner;
mod result;
mod side_files;
mod stand_in;
mod tool_options;
mod unknown_flags;

#[cfg(feature = "cli")]
pub(crate) use clang::EditorPass;
pub(crate) use clang::reason_not_to_split;
pub use defines::Defines;
pub(crate) use defines::defines_without_flags;
pub(crate) use files::own_step::{DependencyRule, OWN_STEP_COMMAND, OwnStep};
pub(crate) use job::HeadStart;
pub use job::{Job, JobKind};
pub(crate) use layout::{ArchFlags, Destination, Grain, Layout};
pub(crate) use planner::Planner;
pub(crate) use result::OnFailure;
pub use result::Plan;
pub(crate) use side_files::SideFiles;
pub(crate) use stand_in::{plan_listed_clang_command, plan_nvcc_command};
