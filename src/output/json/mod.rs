//! The JSON output. The `Record` types are the published schema, and their comments are its descriptions, so their
//! fields only ever grow.

mod build_report;
mod catalog;
mod changes;
mod inspection;
mod library;
mod packages;
mod report;
mod resolution;
mod simple;

pub(crate) use build_report::BuildRecord;
pub(crate) use catalog::ArchRecord;
pub(crate) use library::text_as_json;
pub use report::json_schema;
