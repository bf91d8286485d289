//! What each architecture of a recorded build costs (`costs.rs`) and what it buys (`gains.rs`). Start at
//! `build_report.rs`.

mod build_report;
mod built;
mod costs;
mod gains;
mod saving;
mod timeline;
pub(crate) mod wording;

pub use build_report::BuildReport;
pub(crate) use build_report::report;
pub use costs::{ArchCost, SourceCost};
pub(crate) use gains::Fallback;
pub(crate) use timeline::Bar;
