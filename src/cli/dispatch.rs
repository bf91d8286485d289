//! Finds out which command is meant, and runs it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Subcommand;
use clap_lex::OsStrExt;

use super::options::{Cli, Command};
use super::outcome::Outcome;
use super::parse::{help, parse};
use super::{
    archs, compile_commands, doctor, explain, generate, inspect, link, plan, resolve, step, toolkits, wrap,
};
use crate::base::System;
use crate::plan::OWN_STEP_COMMAND;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let program = PathBuf::from(words.next().unwrap_or_default());
    let mut argv: Vec<OsString> = words.collect();
    let system = System::default();
    let outcome = if argv.first().is_some_and(|first| first == OWN_STEP_COMMAND) {
        Ok(step::main(&argv[1..]))
    } else if link::is_compilers_name(&program) {
        link::main(&system, &program, &argv)
    } else if let Some(position) = subcommand_position(&argv) {
        argv[..=position].rotate_right(1);
        subcommand(&system, &argv)
    } else if argv.is_empty() {
        Err(help())
    } else {
        plan::main(&system, &argv)
    };
    outcome.unwrap_or_else(|error| Outcome::of_usage_error(&error, &argv)).deliver()
}

/// A subcommand stands first, or after `--format`. Anywhere else the word is a file's name.
fn subcommand_position(argv: &[OsString]) -> Option<usize> {
    let position = match argv.first()? {
        word if word == "--format" => 2,
        word if word.starts_with("--format=") => 1,
        _ => 0,
    };
    let name = argv.get(position)?.to_str()?;
    if name == "help" || Command::has_subcommand(name) { Some(position) } else { None }
}

fn subcommand(system: &System, argv: &[OsString]) -> Result<Outcome, clap::Error> {
    // The arguments of these two hold a compiler's flags, which clap must not see.
    if argv[0] == "wrap" {
        return wrap::main(system, &argv[1..]);
    }
    if argv[0] == "resolve" {
        return resolve::resolve(system, &argv[1..]);
    }
    match parse::<Cli>(argv.to_vec())?.command {
        Some(Command::Archs(options)) => Ok(archs::main(&options)),
        Some(Command::Toolkits(options)) => Ok(toolkits::main(system, &options)),
        Some(Command::Doctor(options)) => Ok(doctor::main(system, &options)),
        Some(Command::Cover(options)) => Ok(resolve::cover(system, &options)),
        Some(Command::Inspect(options)) => Ok(inspect::main(system, &options)),
        Some(Command::CompileCommands(options)) => Ok(compile_commands::main(system, &options)),
        Some(Command::Generate(options)) => Ok(generate::main(&options)),
        Some(Command::Explain(options)) => Ok(explain::main(&options)),
        Some(Command::Wrap(_) | Command::Resolve(_)) | None => Err(help()),
    }
}
