//! The names of the files that jobs write, and the jobs for depfiles and response files.

pub(super) mod compilation;
pub(super) mod depfiles;
pub(super) mod fingerprint;
pub(super) mod long_commands;
pub(super) mod namer;
pub(super) mod own_step;
