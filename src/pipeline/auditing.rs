//! From files to their verdicts, and to what has changed against a baseline.

use std::path::{Path, PathBuf};

use crate::base::{Code, Diagnostic, Diagnostics, Origin, Reported, Severity, System};
use crate::binary::{self, Effort, Exclusions, Inspection, ReadOptions};
use crate::verdict::{Change, Fleet, Snapshot, Survey, compare, read_saved_baseline};

/// The GPU code in some files, judged for the GPUs and against the baseline of a [`Driver`](crate::Driver).
pub struct Audit {
    pub(crate) inspection: Inspection,
    pub(crate) fleet: Fleet,
    /// `None` without a baseline.
    pub(crate) changes: Option<Vec<Change>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AuditOptions {
    pub excluded: Vec<String>,
    pub baseline: Option<PathBuf>,
    /// Partial cover is an error.
    pub is_strict: bool,
}

/// `on_progress` is told of each few bytes that have been read.
pub(crate) fn audit(
    system: &System,
    paths: &[PathBuf],
    fleet: Fleet,
    options: &AuditOptions,
    on_progress: &(dyn Fn(u64) + Sync),
    diagnostics: &mut Diagnostics,
) -> Result<Audit, Reported> {
    let exclusions = diagnostics.take(Exclusions::new(&options.excluded)).unwrap_or_default();
    diagnostics.stop_on_errors()?;
    let reading = ReadOptions { effort: Effort::WholeFile, exclusions: &exclusions, on_progress };
    let read = |path| read_baseline(system, path, reading, diagnostics);
    let baseline = options.baseline.as_deref().map(read).transpose()?;

    let inspection = binary::read_paths(system.environment(), paths, reading);
    diagnostics.extend(inspection.diagnostics().cloned().chain(exclusions.unused()));

    let survey = Survey::of(&inspection);
    let if_partial = if options.is_strict { Severity::Error } else { Severity::Warning };
    diagnostics.extend(fleet.gpus.iter().filter_map(|gpu| survey.complaint(gpu, if_partial)));
    let changes =
        baseline.map(|before| compare(before, survey.judges.iter().map(Snapshot::of).collect(), &fleet));
    diagnostics.extend(changes.iter().flatten().flat_map(Change::complaints));
    Ok(Audit { inspection, fleet, changes, diagnostics: Vec::new() })
}

/// A gate that compares with nothing would always pass, so a baseline must be whole and have GPU code.
fn read_baseline(
    system: &System,
    path: &Path,
    reading: ReadOptions<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Snapshot>, Reported> {
    let snapshots = match read_saved_baseline(system, path, reading.exclusions) {
        Some(saved) => saved.map_err(|error| diagnostics.refuse(error))?,
        None => {
            let inspection = binary::read_paths(system.environment(), &[path], reading);
            diagnostics.extend(inspection.diagnostics().filter(|found| found.is_error()).cloned());
            diagnostics.stop_on_errors()?;
            Survey::of(&inspection).judges.iter().map(Snapshot::of).collect()
        }
    };
    if snapshots.iter().all(|snapshot| snapshot.bytes.is_empty()) {
        let error = Code::NoGpuCode.error("the baseline holds no GPU code, so nothing could be lost");
        return Err(diagnostics.refuse(error.at(&Origin::assignment("--baseline", path.display()))));
    }
    Ok(snapshots)
}
