//! Whether some code runs on a GPU with a driver.
//!
//! `service.rs` says what one fatbin or bundle offers a GPU, and `rule.rs` turns that into a verdict. `list.rs` applies
//! the rule to a list before anything is built, `files.rs` to binaries, and `package/` to packages. `gate/` compares
//! a package with an earlier one.

mod complaints;
mod files;
mod fleet;
#[cfg(feature = "inspect")]
mod fleet_file;
mod gate;
mod judgement;
#[cfg(feature = "inspect")]
mod kernel_list;
mod list;
mod nvidia_driver;
mod package;
mod platform;
mod policy;
#[cfg(feature = "inspect")]
mod policy_file;
mod reason;
mod rule;
mod service;
mod survey;
#[cfg(feature = "inspect")]
mod user_file;

pub(crate) use complaints::Demands;
pub(crate) use fleet::{Fleet, FleetOptions, NamedGpu, Sharing};
#[cfg(feature = "inspect")]
pub(crate) use gate::read_saved_baseline;
pub(crate) use gate::{Change, FileSnapshot, GpuChange, GroupSnapshot, ID_DIGITS, Loss, Snapshot, compare};
pub use judgement::{Judgement, Verdict};
#[cfg(feature = "inspect")]
pub use kernel_list::Kernel;
#[cfg(feature = "inspect")]
pub(crate) use kernel_list::list_kernels;
pub(crate) use list::{judge_list, loaded_target};
pub(crate) use nvidia_driver::oldest_driver_for_toolkit;
pub use package::{Excuse, PackageJudgement, PackageVerdict, Part};
pub(crate) use package::{PackageJudge, Served};
pub use platform::Platform;
pub(crate) use policy::Policy;
pub(crate) use survey::Survey;
