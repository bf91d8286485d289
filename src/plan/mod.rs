//! The macros of each pass, and the jobs that build the sources.
//!
//! `planner.rs` is the way through. It names each source's files, has a back end (`clang/` or `nvcc/`) return the
//! jobs, and gives them their depfiles. `finish.rs` then splits whole commands into the steps that the compiler lists,
//! and adds the launcher and the response files.

mod argv;
mod backend;
mod caches;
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
mod unknown_flags;
mod unsplit;

pub(crate) use caches::{BEHIND_CCACHE, EVERY_PASS, INTERNAL_WRAP, WholeCommand, callback};
pub(crate) use checks::flags::check_size;
pub(crate) use checks::outputs::{collisions, overwrites_input};
pub(crate) use clang::{common_flags, reason_not_to_split};
pub use defines::Defines;
pub(crate) use defines::{arch_list_override, defines_without_flags, nvccs_defines};
pub(crate) use files::compilation::unlike_flag;
pub(crate) use files::fingerprint::Fingerprint;
pub(crate) use files::own_step::{DependencyRule, OWN_STEP_COMMAND, OwnStep};
pub(crate) use files::own_step::{print_lines, warn};
pub(crate) use job::{HeadStart, guessers_of, sources_of};
pub use job::{Job, JobKind};
pub(crate) use layout::{Destination, Grain, Layout, RECORD_VARIABLE, RecordPlace, Task, Wording};
#[cfg(feature = "run")]
pub(crate) use nvcc::whole_job;
pub(crate) use nvcc::{MAKES_MODULE_ID, Splitter};
pub(crate) use pass::Pass;
pub(crate) use planner::Planner;
pub use result::Plan;
pub(crate) use result::{OnFailure, Question};
pub(crate) use unsplit::Unsplit;
