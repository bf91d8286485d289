//! The commands that ask one door and print its answer.

use std::path::Path;

use crate::api::Driver;
use crate::base::{Code, Error, join};
use crate::cli::option_groups::Format;
use crate::cli::options::{
    ArchsOptions, CompileCommandsOptions, DoctorOptions, ExplainOptions, ToolkitsOptions,
};
use crate::cli::terminal::outcome::{Body, Outcome};
use crate::output::text;
use crate::output::text::table::{BOLD, PLAIN, styled, table, wrapped};

const LINE_WIDTH: usize = 78;

pub(crate) fn archs(options: &ArchsOptions) -> Result<Outcome, Error> {
    if options.capabilities {
        return Ok(Outcome::new(Body::Styled(text::catalog::capabilities()), &[]));
    }
    let mut driver = options.warnings.apply(options.releases.apply(Driver::new()));
    driver = options.require.iter().copied().fold(driver, Driver::require);
    driver = options.compiler_version.into_iter().fold(driver, Driver::compiler_version);
    let found = driver.archs(&options.names)?;
    let body = match options.output.format {
        Format::Json => Body::Json(found.to_json()),
        Format::Text if options.chart => Body::Styled(text::catalog::chart(found.archs())),
        Format::Text if options.names.is_empty() => Body::Styled(text::catalog::overview(found.archs())),
        Format::Text => Body::Styled(join(found.archs().iter().copied().map(text::catalog::details), "\n")),
    };
    Ok(Outcome::new(body, found.diagnostics()))
}

pub(crate) fn toolkits(options: &ToolkitsOptions) -> Result<Outcome, Error> {
    let found =
        options.warnings.apply(options.places.apply(options.releases.apply(Driver::new()))).toolkits()?;
    let body = match options.output.format {
        Format::Json => Body::Json(found.to_json()),
        Format::Text => Body::Styled(text::machine::installations(found.installations())),
    };
    Ok(Outcome::new(body, found.diagnostics()))
}

pub(crate) fn doctor(options: &DoctorOptions) -> Result<Outcome, Error> {
    let driver = options.places.apply(options.releases.apply(Driver::new()));
    let checkup = options.warnings.apply(options.judging.apply(driver)).doctor(&options.list)?;
    if options.output.format == Format::Json {
        return Ok(Outcome::new(Body::Json(checkup.to_json()), checkup.diagnostics()));
    }
    let report = text::machine::checkup(&checkup, std::env::var_os("HOME").as_deref().map(Path::new));
    Ok(Outcome { body: Body::Styled(report), ..Outcome::of_status((!checkup.passes()).into()) })
}

pub(crate) fn compile_commands(options: &CompileCommandsOptions) -> Result<Outcome, Error> {
    let driver = options.compiler_version.into_iter().fold(Driver::new(), Driver::compiler_version);
    let database = options.warnings.apply(driver).compile_commands(&options.database, options.arch)?;
    let printed = match options.output.as_deref().filter(|output| output.as_os_str() != "-") {
        Some(output) => database.write(output).map(|()| String::new())?,
        None => database.json,
    };
    Ok(Outcome::new(Body::Raw(printed.into_bytes()), &database.diagnostics))
}

pub(crate) fn explain(options: &ExplainOptions) -> Result<Outcome, Error> {
    let codes = match &options.code {
        Some(text) => vec![text.parse()?],
        None => Code::ALL.to_vec(),
    };
    let paragraph = |code: &Code| {
        let explanation = wrapped(PLAIN, code.explanation().split(' '), LINE_WIDTH);
        format!("{}\n{}", styled(BOLD, code), table("  ", &[vec![explanation]]))
    };
    let body = match options.output.format {
        Format::Json => Body::Json(Code::to_json(&codes)),
        Format::Text => Body::Styled(join(codes.iter().map(paragraph), "\n")),
    };
    Ok(Outcome::new(body, &[]))
}
