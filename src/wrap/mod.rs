//! `wrap`: takes a compiler's command through the pipeline on its way to that compiler. When in doubt, it lets the
//! command through. Start at `command.rs`.

mod ccache;
mod command;
mod compiler;
mod review;
mod rewrite;
mod split;

pub use command::WrappedCommand;
pub(crate) use command::{command_behind_link, wrap};
