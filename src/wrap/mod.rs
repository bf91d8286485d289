//! `wrap`: takes a compiler's command through the pipeline on its way to that compiler. When in doubt, it lets the
//! command through. Start at `command.rs`.

mod checked;
mod command;
mod compiler;
mod every_pass;
mod in_front;
mod review;
mod rewrite;
mod split;
mod stand_in;

pub use checked::WrappedCommand;
pub(crate) use checked::{CCACHE_MISS, Caller};
pub(crate) use command::{LAUNCHER_VARIABLE, wrap};
pub(crate) use in_front::is_called_by_sccache;
pub(crate) use stand_in::{command_behind_link, command_behind_script, option_words};
