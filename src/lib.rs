//! A clang-style driver front end for GPU offloading.
//!
//! ```
//! use offload_driver::{Dialect, Driver, Release, Verdict};
//!
//! let driver = Driver::new().cuda_version(Release::new(13, 0));
//!
//! // Check PyTorch's list against a CUDA release, and spell it for CMake.
//! let list = driver.resolve("8.0;9.0+PTX", Dialect::Cmake)?;
//! assert_eq!(list.to_string(), "80-real;90");
//!
//! // Ask where the result will run.
//! assert_eq!(list.judge("sm_120".parse()?, None).verdict(), Verdict::Jit);
//!
//! // Turn a compiler's command line into jobs.
//! let plan = driver.plan(["--offload-arch=sm_80,sm_90", "-c", "kernel.cu"])?;
//! for job in plan.jobs() {
//!     println!("{}: {:?}", job.kind(), job.argv());
//! }
//! # Ok::<(), offload_driver::Error>(())
//! ```
//!
//! | To | Call | Feature |
//! |---|---|---|
//! | Check a list, and spell it for clang, nvcc, CMake, PyTorch or Bazel | [`Driver::resolve`] | |
//! | Do that in a build script | [`build::configure`] | |
//! | Get the list that serves some GPUs | [`Driver::cover`] | |
//! | Judge a list for a GPU | [`Driver::gpu`], [`Resolution::judge`], [`Plan::judge`] | |
//! | Read the catalogue, or list the toolkits of a machine | [`Driver::archs`], [`Driver::toolkits`] | |
//! | Get the macros and the jobs of a build | [`Driver::plan`] | |
//! | Run those jobs | `Driver::plan_to_run`, `Plan::run` | `run` |
//! | Check and split a compiler's command | `Driver::wrap` | `run` |
//! | Learn what each architecture costs | `Driver::record`, `Driver::report` | `run` |
//! | Learn why builds fail on a machine | `Driver::doctor` | `run` |
//! | List the GPU code in a binary, and judge where it runs | `inspect::read` | `inspect` |
//! | Hold a package against a fleet or a baseline | `Driver::inspect` | `inspect` |
//! | Write a compilation database for clangd | `Driver::compile_commands`, `Driver::plan_for_editor` | `json` |
//! | Get any result as the command's JSON | Its `to_json` | `json` |
//!
//! A door gives an [`Error`] if it refuses its input. A check that fails, such as that for a GPU, leaves a result whose
//! `passes` is false.
//!
//! The default feature, `cli`, builds the command and turns all the others on. Turn it off in a build script.

// Some of the library serves only the command; the full build is the one that checks for dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// The stages. Each uses only those above it, which `tests/layout.rs` checks.

mod base;

mod gpu;

mod request;

mod binary;

mod discover;

mod resolve;

mod verdict;

mod plan;

#[cfg(feature = "run")]
mod record;

#[cfg(feature = "run")]
mod run;

mod pipeline;

#[cfg(feature = "run")]
mod wrap;

// Folders that stand for a toolkit, for `shim` and `exec`.
#[cfg(feature = "run")]
mod shim;

#[cfg(feature = "run")]
mod report;

#[cfg(feature = "run")]
mod doctor;

#[cfg(feature = "json")]
mod editor;

mod api;

#[cfg(feature = "json")]
mod output;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(feature = "inspect")]
pub use api::inspect;
pub use api::{Catalogue, Driver, Inventory, Resolution, build};
pub use base::{Code, Diagnostic, Error, Memory, Release, Releases, Severity};
pub use discover::{Installation, InstallationKind, Lack};
#[cfg(feature = "run")]
pub use doctor::{Checkup, ToolCheck};
#[cfg(feature = "json")]
pub use editor::Database;
pub use gpu::{Arch, Capability, Setting, Sm, Suffix, Target, TargetId, Vendor};
#[cfg(feature = "json")]
pub use output::json::json_schema;
pub use plan::{Defines, Job, JobKind, Plan};
#[cfg(feature = "run")]
pub use report::{ArchCost, BuildReport, SourceCost};
pub use request::BuildTool;
pub use request::list::Dialect;
pub use resolve::Toolchain;
#[cfg(feature = "run")]
pub use shim::{BuildSummary, Shim, WrappedBuild};
pub use verdict::{Judgement, Platform, Verdict};
#[cfg(feature = "run")]
pub use wrap::WrappedCommand;
