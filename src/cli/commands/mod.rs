//! What each command makes of its options, and how it prints its result.

pub(super) mod exec;
pub(super) mod generate;
pub(super) mod plan;
pub(super) mod report;
pub(super) mod resolve;
pub(super) mod simple;
pub(super) mod wrap;
