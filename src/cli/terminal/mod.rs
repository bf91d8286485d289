//! The two output streams, progress and signals.

pub(super) mod execute;
pub(super) mod outcome;
mod signals;
pub(super) mod status_line;
