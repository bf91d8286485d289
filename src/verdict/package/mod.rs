//! The verdict on a package, by the rules of `docs/packages.md`.
//!
//! A working package nearly always has kernels for one GPU alone, so a missing kernel by itself says little. The
//! package is divided into parts, and each part runs on a GPU or does not. One that does not counts against the
//! package, unless evidence in the files, or a policy, excuses it.
//!
//! `file_parts.rs` divides a file, and `evidence.rs` weighs its parts. `siblings.rs` finds the files of which only one
//! is loaded, `judge.rs` gives the verdict, and `wording.rs` its words.

mod evidence;
mod file_parts;
mod judge;
mod judgement;
mod names;
mod part;
mod reach;
mod siblings;
mod wording;

pub(crate) use judge::PackageJudge;
pub use judgement::{PackageJudgement, PackageVerdict};
pub(super) use names::without_hash_and_numbers;
pub(crate) use part::kernels_in_words;
pub use part::{Excuse, Part};
pub(crate) use reach::{Reach, Served};
pub(super) use wording::COMPILES_AT_RUN_TIME;
