//! `wrap`

use std::ffi::OsString;
use std::path::Path;
use std::{io, process};

use clap_lex::OsStrExt;

use super::ccache::{CCACHE_SWITCH, ccache_that_gave_up};
use super::execute::{execute, launcher_words, slots_within_a_build};
use super::option_groups::Format;
use super::options::{Cli, Command, WrapOptions};
use super::outcome::{Body, Outcome, show};
use super::parse::{help, parse, tool_options_of};
use super::scratch::Scratch;
use crate::api::wrap::{Split, review, split};
use crate::base::{Diagnostics, System, is_launcher};
use crate::plan::{Destination, Layout, Plan};
use crate::run::{Failure, Slots};

pub(super) fn main(system: &System, argv: &[OsString]) -> Result<Outcome, clap::Error> {
    let (options, command) = own_options(argv)?;
    let checks = options.checks.options();
    let slots = if options.split { Some(slots_within_a_build(options.jobs)) } else { None };
    let mut diagnostics = Diagnostics::under(&checks.policy);
    let launcher = diagnostics.take(launcher_words(system, options.launcher.as_deref()));
    let reviewed = review(system, &checks, command, &mut diagnostics);
    let (Some(mut launcher), Ok(mut command)) = (launcher, reviewed) else {
        return Ok(Outcome::refusal(Format::Text, diagnostics));
    };
    // A cache that stands before the compiler is a launcher too.
    let caches = command.iter().take_while(|word| is_launcher(Path::new(word))).count();
    launcher.extend(command.drain(..caches));

    let without_ccaches_switch;
    let mut system = system;
    if launcher.is_empty()
        && let Some(ccache) = ccache_that_gave_up(system, &command[0], &mut diagnostics)
    {
        launcher.push(ccache.into());
        without_ccaches_switch = system.with_variables([(CCACHE_SWITCH, None)]);
        system = &without_ccaches_switch;
    }

    let mut outcome = Outcome::new(Body::nothing(Format::Text), diagnostics);
    if let Some(slots) = slots {
        let helper = std::env::current_exe().ok();
        let mut layout = Layout {
            destination: Destination::Wrap,
            launcher: launcher.clone(),
            helper,
            ..Layout::default()
        };
        // Without a temporary folder the compiler may fail too, and will say so.
        if let Ok(scratch) = Scratch::choose_for(&mut layout) {
            match split(system, &command, &layout, &mut outcome.diagnostics) {
                _ if outcome.diagnostics.has_errors() => {}
                Split::Jobs(plan) => return Ok(run_jobs(system, &plan, slots, scratch, outcome)),
                Split::Whole => {}
                Split::WholeAndUncached => launcher.clear(),
            }
        }
    }
    if outcome.diagnostics.has_errors() {
        return Ok(outcome);
    }
    show(std::mem::take(&mut outcome.diagnostics).iter());
    let command = [launcher, command].concat();
    match become_process(system.environment().command(&command[0]).args(&command[1..])) {
        Ok(status) => outcome.status = Some(status),
        Err(error) => outcome.fail(&Failure::NotStarted { program: (&command[0]).into(), error }),
    }
    Ok(outcome)
}

fn run_jobs(system: &System, plan: &Plan, slots: Slots, scratch: Scratch, mut outcome: Outcome) -> Outcome {
    match execute(system, plan, slots, scratch, &mut outcome) {
        Ok(()) => {}
        // The build's log is to show what the compiler would have shown, and no more.
        Err(failure) if failure.is_explained_by_job() => outcome.status = Some(failure.status()),
        Err(failure) => outcome.fail(&failure),
    }
    outcome
}

/// Splits the options that stand before the compiler from the command, which has at least one word.
fn own_options(argv: &[OsString]) -> Result<(WrapOptions, &[OsString]), clap::Error> {
    // This runs once for each file of a build, so without options clap is not even set up.
    if argv.first().is_some_and(|first| !first.starts_with("-")) {
        return Ok((WrapOptions::default(), argv));
    }
    let compiler = position_of_compiler(argv);
    let words = ["wrap".into()].into_iter().chain(argv.iter().take(compiler + 1).cloned());
    match parse::<Cli>(words)?.command {
        Some(Command::Wrap(options)) if compiler < argv.len() => Ok((options, &argv[compiler..])),
        _ => Err(help()),
    }
}

pub(super) fn position_of_compiler(argv: &[OsString]) -> usize {
    let options = tool_options_of("wrap");
    let mut position = 0;
    while let Some(word) = argv.get(position).filter(|word| word.starts_with("-")) {
        let has_separate_value = options.iter().any(|option| option.takes_value && *word == *option.name);
        position += if has_separate_value { 2 } else { 1 };
    }
    position
}

/// On Unix it returns only if the program cannot be started.
#[cfg(unix)]
fn become_process(command: &mut process::Command) -> io::Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn become_process(command: &mut process::Command) -> io::Result<u8> {
    Ok(command.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
