//! Starting and ending the process of one job.

pub(super) mod lineage;
pub(super) mod running;
pub(super) mod supervisor;
