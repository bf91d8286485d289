//! What is checked of a request's flags, and of the files that its jobs write.

pub(super) mod flags;
pub(super) mod outputs;
