//! The one way through the stages, which every command and every door of the library takes.
//!
//! `resolving.rs` finds the toolchains for a list. `planning.rs` takes a compiler's command line from there to its
//! jobs. `auditing.rs` takes files to their verdicts.

#[cfg(feature = "inspect")]
mod auditing;
mod catalogue;
mod cautions;
mod planning;
mod resolving;

#[cfg(feature = "inspect")]
pub use auditing::Audit;
#[cfg(feature = "inspect")]
pub(crate) use auditing::{AuditOptions, audit};
pub(crate) use cautions::about_link;
pub(crate) use planning::ResolvedRequest;
pub(crate) use resolving::Pipeline;
