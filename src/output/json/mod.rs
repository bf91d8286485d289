//! The JSON output. The `Record` types are the published schema, and their comments are its descriptions, so their
//! fields only ever grow.

mod catalog;
mod doctor;
mod inspection;
mod library;
mod packages;
mod plan;
mod report;
mod resolution;
mod simple;

pub(crate) use catalog::ArchRecord;
pub(crate) use doctor::ToolRecord;
pub(crate) use packages::ChangeRecord;
pub(crate) use report::{Report, schema};
pub(crate) use simple::{ExplanationRecord, as_utf8, pretty};
