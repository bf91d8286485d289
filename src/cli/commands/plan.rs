//! The main job: a compiler's command line in, and a plan or a build out.

use std::ffi::OsString;

use clap::CommandFactory;

use crate::api::Driver;
use crate::base::{Code, Diagnostic, Error, System, nearest};
use crate::cli::option_groups::{Format, with_launcher};
use crate::cli::options::{Cli, PlanFormat, PlanOptions};
use crate::cli::parse::{HELP_AND_VERSION, parse, tool_options};
use crate::cli::terminal::execute::execute;
use crate::cli::terminal::outcome::{Body, Outcome, show};
use crate::output::{scripts, text};
use crate::plan::{Destination, Plan, Question};
use crate::request::args::{Arg, CommandLine, Flag};
use crate::request::{Language, Request};
use crate::run::{Failure, Slots};
use crate::wrap::is_called_by_sccache;

pub(crate) fn main(argv: &[OsString]) -> Result<Outcome, clap::Error> {
    // sccache asks `-E` of whatever it takes for the compiler, and shows the answer if it does not know it.
    if argv.iter().any(|word| word == "-E") && is_called_by_sccache() {
        let error = Code::CacheBypassed.error("sccache cannot stand before offload-driver: drop this launcher and run the build as `offload-driver exec -- COMMAND`");
        return Ok(Outcome::or_refusal(Format::Text, Err(error.into())));
    }
    let system = System::default();
    let command_line = CommandLine::read(&system, argv, &tool_options(&PlanOptions::command()));
    let options = parse_options(&command_line.args)?;
    let format = if options.format == PlanFormat::Json { Format::Json } else { Format::Text };
    Ok(Outcome::or_refusal(format, plan(&system, command_line, &options)))
}

fn plan(system: &System, command_line: CommandLine, options: &PlanOptions) -> Result<Outcome, Error> {
    if let Some(error) = misspelt_command(system, &command_line).or(format_that_cannot_run(options)) {
        return Err(error.into());
    }
    let mut driver =
        with_launcher(options.judging.apply(options.selection.driver()), options.launcher.as_deref())?;
    driver = options.build_dir.iter().fold(driver, Driver::build_dir).split(!options.no_split);
    driver = options.memory.into_iter().fold(driver, Driver::memory);
    driver = options.record.iter().fold(driver, Driver::record);
    let destination = match options.format {
        PlanFormat::CompileCommands => {
            let database = driver.database_of_command_line(system, command_line)?;
            return Ok(Outcome::new(Body::Raw(database.json.into_bytes()), &database.diagnostics));
        }
        _ if options.run => Destination::Run,
        PlanFormat::Ninja => Destination::Ninja,
        PlanFormat::Text | PlanFormat::Json | PlanFormat::Shell => Destination::Print,
    };
    // A jobserver must be joined before a file is opened.
    let slots =
        options.run.then(|| options.jobs.map_or_else(Slots::from_parent, |jobs| Slots::Fixed(jobs.get())));
    let plan = driver.plan_command_line(system, command_line, destination)?;
    match slots {
        Some(slots) if plan.passes() && plan.question == Question::Plan => run(plan, slots, options.format),
        _ => {
            // The process is about to end, and freeing a large plan word by word would take a tenth of its time.
            let plan = std::mem::ManuallyDrop::new(plan);
            Ok(Outcome::new(body(&plan, options.format)?, plan.diagnostics()))
        }
    }
}

fn run(mut plan: Plan, slots: Slots, format: PlanFormat) -> Result<Outcome, Error> {
    if format == PlanFormat::Text {
        show(plan.diagnostics());
        let failure = execute(&mut plan, slots, false).err();
        return Ok(failure.as_ref().map_or(Outcome::of_status(0), Outcome::of_failure));
    }
    // What JSON cannot hold is refused before a job starts.
    plan.to_json()?;
    let failure = execute(&mut plan, slots, true).err();
    plan.diagnostics.extend(failure.iter().map(Failure::diagnostic));
    let status = failure.map(|failure| failure.status());
    Ok(Outcome { status, ..Outcome::new(Body::Json(plan.to_json()?), plan.diagnostics()) })
}

fn body(plan: &Plan, format: PlanFormat) -> Result<Body, Error> {
    Ok(match (format, plan.question) {
        (PlanFormat::Json, _) => Body::Json(plan.to_json()?),
        _ if !plan.passes() => Body::Raw(Vec::new()),
        (_, Question::Defines(side)) => Body::Raw(text::plan::defines(plan, side).into_bytes()),
        (PlanFormat::Shell, _) => Body::Raw(scripts::script(plan)),
        (PlanFormat::Ninja, _) => Body::Raw(scripts::build_file(plan)?),
        (_, Question::Commands) => Body::Raw(scripts::commands(plan)),
        (_, Question::Plan) => Body::Styled(text::plan::summary(plan)),
    })
}

fn parse_options(args: &[Arg]) -> Result<PlanOptions, clap::Error> {
    let words: Vec<OsString> =
        args.iter().filter(|arg| arg.flag == Flag::Tool).flat_map(|arg| arg.words.clone()).collect();
    // Most calls have none, and setting clap up takes time.
    if words.is_empty() {
        return Ok(PlanOptions::default());
    }
    if let Some(query) = words.iter().find(|word| HELP_AND_VERSION.iter().any(|name| word == name)) {
        // The answer is about the whole command, and clap gives it as an error.
        parse::<Cli>([query.clone()])?;
    }
    parse(words)
}

fn format_that_cannot_run(options: &PlanOptions) -> Option<Diagnostic> {
    if !options.run || matches!(options.format, PlanFormat::Text | PlanFormat::Json) {
        return None;
    }
    Some(Code::Usage.error("--run executes the plan, so its --format can only be text or json"))
}

/// `offload-driver inspct libfoo.so` would otherwise plan a link of two files.
fn misspelt_command(system: &System, command_line: &CommandLine) -> Option<Diagnostic> {
    let request = Request::new(command_line);
    let first = request.inputs.first()?;
    if first.language != Language::Linked || first.path.extension().is_some() || system.exists(&first.path) {
        return None;
    }
    let (word, command) = (first.path.to_str()?, Cli::command());
    let meant = nearest(word, command.get_subcommands().map(clap::Command::get_name), 2)?;
    let help = if meant == word {
        format!("`{meant}` must be the first argument")
    } else {
        format!("did you mean `offload-driver {meant}`?")
    };
    Some(Code::Usage.error(format!("`{word}` is not a file")).with_help(help))
}
