//! Whether some code runs on a GPU with a driver.
//!
//! `service.rs` says what one fatbin or bundle offers a GPU, and `rule.rs` turns that into a verdict. `list.rs` applies
//! the rule to a list before anything is built, `files.rs` to binaries, and `package/` to packages.

mod baseline;
mod files;
mod fleet;
#[cfg(feature = "inspect")]
mod fleet_file;
mod judgement;
mod list;
mod nvidia_driver;
mod package;
mod platform;
mod reason;
mod rule;
#[cfg(feature = "inspect")]
mod saved_baseline;
mod service;
mod survey;

pub(crate) use baseline::{Change, GpuChange, Snapshot, compare};
pub(crate) use fleet::{Fleet, FleetOptions, NamedGpu, Sharing};
pub use judgement::{Judgement, Verdict};
pub(crate) use list::judge_list;
pub(crate) use nvidia_driver::oldest_driver_for_toolkit;
pub(crate) use package::{PackageJudge, Served};
pub use package::{PackageJudgement, PackageVerdict};
pub use platform::Platform;
#[cfg(feature = "inspect")]
pub(crate) use saved_baseline::read_saved_baseline;
pub(crate) use survey::Survey;
