//! Text for a terminal.

pub(crate) mod build_report;
pub(crate) mod catalog;
pub(crate) mod changes;
pub(crate) mod diagnostics;
pub(crate) mod inspection;
pub(crate) mod kernels;
pub(crate) mod machine;
pub(crate) mod packages;
pub(crate) mod parts;
pub(crate) mod plan;
pub(crate) mod table;
