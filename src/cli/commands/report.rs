//! `report`

use std::path::Path;

use crate::api::Driver;
use crate::base::{Diagnostic, Error, Locator, System, file_error, write_whole};
use crate::cli::option_groups::Format;
use crate::cli::options::{ReportFormat, ReportOptions};
use crate::cli::terminal::outcome::{Body, Outcome};
use crate::output::text::build_report;
use crate::plan::overwrites_input;
use crate::record::is_file_of_record;

pub(crate) fn format_of_errors(options: &ReportOptions) -> Format {
    if options.format == ReportFormat::Json { Format::Json } else { Format::Text }
}

pub(crate) fn main(options: &ReportOptions) -> Result<Outcome, Error> {
    let mut driver = options.gpu.iter().map(String::as_str).fold(Driver::new(), Driver::gpu);
    driver = options.warnings.apply(options.fleet.iter().fold(driver, Driver::fleet));
    let report = driver.report(&options.folder, options.to)?;
    let body = match options.format {
        ReportFormat::Text => Body::Styled(build_report::full(&report)),
        ReportFormat::Json => Body::Json(report.to_json()),
        ReportFormat::Trace => Body::Raw(report.to_trace().into_bytes()),
        ReportFormat::Html => Body::Raw(report.to_html().into_bytes()),
    };
    let Some(path) = options.output.as_deref().filter(|path| path.as_os_str() != "-") else {
        return Ok(Outcome::new(body, report.diagnostics()));
    };
    let bytes = match body {
        Body::Styled(text) => anstream::adapter::strip_str(&text).to_string().into_bytes(),
        Body::Json(text) => text.into_bytes(),
        Body::Raw(bytes) => bytes,
    };
    write(options, path, &bytes)?;
    Ok(Outcome::new(Body::Raw(Vec::new()), report.diagnostics()))
}

fn write(options: &ReportOptions, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let system = System::default();
    let target = system.real_path(path).unwrap_or(path.to_owned());
    let mut locator = Locator::new(system.working_folder());
    let output = locator.locate(path);
    let is_fleet = options.fleet.iter().any(|file| locator.locate(file) == output);
    if is_fleet || is_file_of_record(&system, &options.folder, &target) {
        return Err(overwrites_input(path));
    }
    write_whole(&target, bytes, 0o666).map_err(|error| file_error("write", path, &error))
}
