//! The verdict on a package, which rests on its core code.
//!
//! A working package nearly always has kernels for one GPU alone, so a missing fatbin says nothing. A broken one lacks
//! the GPU in the code that it builds for its whole list. That code is the core, and the rest are extras.
//!
//! `file_core.rs` finds the core of one file, `units.rs` the files that decide, and `judge.rs` gives the verdict.

mod file_core;
mod judge;
mod judgement;
mod units;

pub(crate) use judge::{COMPILES_AT_RUN_TIME, PackageJudge};
pub use judgement::{PackageJudgement, PackageVerdict};
pub(crate) use judgement::{Reach, Served};
