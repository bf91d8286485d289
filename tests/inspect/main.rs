//! `inspect`, on the files that `tools/build-fixtures` builds and on damaged copies of them.

#[path = "../common/mod.rs"]
mod common;
mod forge;

mod environments;
mod fleets;
mod formats;
mod gate;
mod hostile;
mod kernels;
mod kpacks;
mod mutation;
mod packages;
mod platforms;
mod policies;
mod properties;
mod sweep;
mod verdicts;
