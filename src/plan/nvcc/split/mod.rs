//! Turns a whole nvcc command into a job for each step.
//!
//! `splitter.rs` asks nvcc for its steps with `--dryrun`. `listing.rs` reads the answer, `step.rs` finds the files of
//! each step, and `jobs.rs` makes the jobs. The listing is no public interface, so whatever is not understood is an
//! `Unsplit`, and nvcc then runs the command whole.

mod head_start;
mod jobs;
mod listing;
mod reproducible;
mod splitter;
mod step;

pub(in crate::plan) use splitter::Passes;
pub(crate) use splitter::Splitter;
pub(crate) use step::MAKES_MODULE_ID;
