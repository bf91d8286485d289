//! `inspect`

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::api::Driver;
use crate::base::{Error, join};
use crate::cli::option_groups::Format;
use crate::cli::options::InspectOptions;
use crate::cli::terminal::outcome::{Body, Outcome};
use crate::cli::terminal::status_line::StatusLine;
use crate::output::text::inspection;
use crate::output::text::packages::{self, Detail};
use crate::verdict::Survey;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);
/// Progress is shown in steps of this many bytes.
const STEP: u64 = 10_000_000;

pub(crate) fn main(options: &InspectOptions) -> Result<Outcome, Error> {
    let mut driver = options.warnings.apply(options.judging.apply(Driver::new()));
    driver = options.exclude.iter().map(String::as_str).fold(driver, Driver::exclude);
    driver = options.baseline.iter().fold(driver, Driver::baseline);
    let audit = driver.inspect_with_progress(&options.files, &progress())?;
    if options.output.format == Format::Json {
        return Ok(Outcome::new(Body::Json(audit.to_json()), audit.diagnostics()));
    }
    let survey = Survey::of(audit.inspection());
    let found = match options.lists_files {
        _ if survey.is_single_file() => inspection::summary(&survey, &audit.fleet),
        true => packages::summary(&survey, &audit.fleet, Detail::FilesToo),
        false => packages::summary(&survey, &audit.fleet, Detail::Packages),
    };
    let parts = [found].into_iter().chain(audit.changes.as_deref().map(packages::against_baseline));
    Ok(Outcome::new(Body::Styled(join(parts.filter(|part| !part.is_empty()), "\n")), audit.diagnostics()))
}

/// The line that it shows is cleared when it is dropped.
fn progress() -> impl Fn(u64) + Sync {
    let (start, bytes_done, line) = (Instant::now(), AtomicU64::new(0), OnceLock::new());
    move |bytes| {
        let done = bytes_done.fetch_add(bytes, Ordering::Relaxed);
        let steps = done.saturating_add(bytes) / STEP;
        if steps > done / STEP
            && start.elapsed() > PATIENCE
            && let Some(line) = line.get_or_init(StatusLine::open)
        {
            line.show(&format!("{} MB read in {} s", steps * (STEP / 1_000_000), start.elapsed().as_secs()));
        }
    }
}
