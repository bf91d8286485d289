//! `--baseline`: what a release has gained and lost against an earlier one.
//!
//! A `Snapshot` is all that is compared of a package, and all that its JSON keeps. `pairing.rs` finds what was what,
//! `losses.rs` compares the kernels, and `change.rs` says what that means for each GPU.

mod change;
mod cover;
mod losses;
mod pairing;
#[cfg(feature = "inspect")]
mod saved;
mod snapshot;

pub(crate) use change::{Change, GpuChange, compare};
pub(crate) use losses::Loss;
#[cfg(feature = "inspect")]
pub(crate) use saved::read_saved_baseline;
pub(crate) use snapshot::{FileSnapshot, GroupSnapshot, ID_DIGITS, Snapshot};
