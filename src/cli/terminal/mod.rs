//! The two output streams, progress and signals.

pub(super) mod execute;
pub(super) mod outcome;
pub(super) mod relay;
pub(super) mod status_line;
