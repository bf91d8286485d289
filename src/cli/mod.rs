//! The command, which parses its options, goes through the library's doors and prints. Start at `dispatch.rs`.

mod commands;
mod dispatch;
mod option_groups;
mod options;
mod parse;
mod terminal;

pub use dispatch::main;
