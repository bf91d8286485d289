//! `wrap`, and this program under a compiler's name.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::{io, process};

use clap_lex::OsStrExt;

use crate::api::Driver;
use crate::base::{Code, Error, Origin};
use crate::cli::option_groups::{Format, with_launcher};
use crate::cli::options::{Cli, Command, WrapOptions};
use crate::cli::parse::{help, parse, tool_options_of};
use crate::cli::terminal::execute::execute;
use crate::cli::terminal::outcome::{Outcome, show};
use crate::run::{Failure, Slots};
use crate::wrap::WrappedCommand;

const OPTIONS_VARIABLE: &str = "OFFLOAD_DRIVER_WRAP";

pub(crate) fn main(argv: &[OsString]) -> Result<Outcome, clap::Error> {
    let (options, command) = own_options(argv)?;
    Ok(Outcome::or_refusal(Format::Text, run(&options, |driver| driver.wrap(command))))
}

pub(crate) fn as_link(link: &Path, argv: &[OsString]) -> Result<Outcome, clap::Error> {
    let text = std::env::var_os(OPTIONS_VARIABLE).unwrap_or_default();
    let words: Option<Vec<OsString>> =
        text.to_str().and_then(shlex::split).map(|words| words.into_iter().map(OsString::from).collect());
    let Some(words) = words.filter(|words| words.is_empty() || end_of_options(words) == words.len()) else {
        let error =
            Code::Usage.error(format!("{OPTIONS_VARIABLE} must hold options of `wrap`, and nothing else"));
        let error = error.at(&Origin::assignment(OPTIONS_VARIABLE, text.display()));
        return Ok(Outcome::or_refusal(Format::Text, Err(error.into())));
    };
    let options = own_options(&[words, vec!["compiler".into()]].concat())?.0;
    Ok(Outcome::or_refusal(Format::Text, run(&options, |driver| driver.wrap_link(link, argv))))
}

fn run(
    options: &WrapOptions,
    wrap: impl FnOnce(Driver) -> Result<WrappedCommand, Error>,
) -> Result<Outcome, Error> {
    // A jobserver must be joined before a file is opened.
    let slots = match options.jobs {
        None if options.split => Slots::from_parent().sparing_busy_cores(),
        jobs => Slots::Fixed(jobs.map_or(1, NonZeroUsize::get)),
    };
    let mut wrapped = wrap(
        with_launcher(options.checks.apply(Driver::new()), options.launcher.as_deref())?.split(options.split),
    )?;
    show(wrapped.diagnostics());
    let ended = match &mut wrapped.plan {
        Some(plan) => execute(plan, slots, false).map(|()| 0),
        None => {
            let mut command = wrapped.command();
            become_process(&mut command)
                .map_err(|error| Failure::NotStarted { program: command.get_program().into(), error })
        }
    };
    Ok(match ended {
        Ok(status) => Outcome::of_status(status),
        // The build's log is to show what the compiler would have shown, and no more.
        Err(failure) if failure.is_explained_by_job() => Outcome::of_status(failure.status()),
        Err(failure) => Outcome::of_failure(&failure),
    })
}

/// Splits the options that stand before the compiler from the command, which has at least one word.
fn own_options(argv: &[OsString]) -> Result<(WrapOptions, &[OsString]), clap::Error> {
    // This runs once for each file of a build, so without options clap is not even set up.
    if argv.first().is_some_and(|first| !first.starts_with("-")) {
        return Ok((WrapOptions::default(), argv));
    }
    let compiler = end_of_options(argv);
    let words = ["wrap".into()].into_iter().chain(argv.iter().take(compiler + 1).cloned());
    match parse::<Cli>(words)?.command {
        Some(Command::Wrap(options)) if compiler < argv.len() => Ok((options, &argv[compiler..])),
        _ => Err(help()),
    }
}

fn end_of_options(argv: &[OsString]) -> usize {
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
