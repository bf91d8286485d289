//! `resolve` and `cover`: a list or some GPUs in, and one line out.

use std::ffi::OsString;

use crate::api::{Driver, Resolution};
use crate::base::{Error, System};
use crate::cli::option_groups::Format;
use crate::cli::options::{Cli, Command, CoverOptions, ResolveOptions};
use crate::cli::parse::{help, names_of, parse, tool_options_of};
use crate::cli::terminal::outcome::{Body, Outcome};
use crate::request::args::{Arg, Flag, near_miss};
use crate::request::list::command_line_of_list;

pub(crate) fn resolve(argv: &[OsString]) -> Result<Outcome, clap::Error> {
    let (system, own_options) = (System::default(), tool_options_of("resolve"));
    let command_line = command_line_of_list(&system, argv, &own_options);
    let options = parse_options(&command_line.args, &names_of(&own_options))?;
    let mut driver = options.judging.apply(options.selection.driver());
    driver = options.default.as_deref().into_iter().fold(driver, Driver::default_list);
    driver = options.from.into_iter().fold(driver, Driver::from_dialect);
    let (format, resolution) =
        (options.output.format, driver.resolve_command_line(&system, &command_line, options.to));
    Ok(Outcome::or_refusal(format, resolution.and_then(|resolution| outcome(&resolution, format))))
}

pub(crate) fn cover(options: &CoverOptions) -> Result<Outcome, Error> {
    let driver = options.places.apply(options.judging.apply(options.selection.driver()));
    let resolution = if options.exact {
        driver.cover_exactly(&options.gpus, options.to)
    } else {
        driver.cover(&options.gpus, options.to)
    };
    outcome(&resolution?, options.output.format)
}

fn outcome(resolution: &Resolution, format: Format) -> Result<Outcome, Error> {
    let body = match format {
        Format::Json => Body::Json(resolution.to_json()?),
        Format::Text if resolution.passes() => Body::Styled(format!("{resolution}\n")),
        Format::Text => Body::Raw(Vec::new()),
    };
    Ok(Outcome::new(body, resolution.diagnostics()))
}

fn parse_options(args: &[Arg], option_names: &[&str]) -> Result<ResolveOptions, clap::Error> {
    let is_for_clap = |arg: &&Arg| arg.flag == Flag::Tool || is_misspelt_option(arg, option_names);
    let words = args.iter().filter(is_for_clap).flat_map(|arg| arg.words.clone());
    match parse::<Cli>(["resolve".into()].into_iter().chain(words))?.command {
        Some(Command::Resolve(options)) => Ok(options),
        _ => Err(help()),
    }
}

/// An unknown word with two dashes is for clap to refuse, unless it is nearly one of the compiler's flags.
fn is_misspelt_option(arg: &Arg, option_names: &[&str]) -> bool {
    let word = arg.spelling();
    arg.flag == Flag::Unknown
        && word.starts_with("--")
        && near_miss(&word, option_names.iter().copied()).is_none_or(|meant| option_names.contains(&meant))
}
