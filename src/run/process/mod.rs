//! Starting and ending the process of one job.

pub(super) mod consumption;
pub(super) mod family;
pub(super) mod guardian;
pub(super) mod lineage;
pub(super) mod running;
pub(super) mod supervisor;
