//! `doctor`: what each build tool will use on this machine, and whether that works. Start at `checkup.rs`.

mod checks;
mod checkup;
mod setups;
mod trial;

pub(crate) use checkup::examine;
pub use checkup::{Checkup, ToolCheck};
