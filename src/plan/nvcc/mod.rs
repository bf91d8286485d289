//! nvcc's jobs. `own_command.rs` passes on a command line that is written for nvcc, and `backend.rs` translates one
//! in clang's style. Either gives whole nvcc commands, which `split/` turns into a job for each step.

mod backend;
mod own_command;
mod products;
mod split;
mod words;

pub(super) use backend::NvccBackend;
pub(super) use own_command::OwnCommand;
#[cfg(feature = "run")]
pub(crate) use own_command::whole_job;
pub(crate) use products::keep_lto_ir;
pub(super) use split::Passes;
pub(crate) use split::{MAKES_MODULE_ID, Splitter};
