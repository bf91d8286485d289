//! From files to their verdicts, and to what has changed against a baseline.

use std::path::{Path, PathBuf};

use crate::base::{Code, Diagnostic, Diagnostics, Origin, Reported, System};
use crate::binary::{self, Effort, Exclusions, Inspection, ReadOptions};
use crate::verdict::{
    Change, Demands, Fleet, Kernel, Policy, Snapshot, Survey, compare, list_kernels, read_saved_baseline,
};

/// The GPU code in some files, judged for the GPUs and against the baseline of a [`Driver`](crate::Driver).
pub struct Audit {
    pub(crate) inspection: Inspection,
    /// With the GPUs that the policy requires.
    pub(crate) fleet: Fleet,
    pub(crate) policy: Policy,
    /// `None` unless they were asked for.
    pub(crate) kernels: Option<Vec<Kernel>>,
    /// `None` without a baseline.
    pub(crate) changes: Option<Vec<Change>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AuditOptions {
    pub excluded: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub policy: Option<PathBuf>,
    /// Partial cover is an error.
    pub is_strict: bool,
    pub lists_kernels: bool,
    /// Only the kernels with one of these in their names are listed.
    pub kernel_texts: Vec<String>,
}

impl Audit {
    pub(crate) fn survey(&self) -> Survey<'_> {
        Survey::of(&self.inspection, &self.policy)
    }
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
    let read_policy = |path| Policy::read(system, path, &fleet, diagnostics);
    let policy = options.policy.as_deref().map(read_policy).unwrap_or_default();
    diagnostics.stop_on_errors()?;
    let reading = ReadOptions { effort: Effort::WholeFile, exclusions: &exclusions, on_progress };
    let read = |path| read_baseline(system, path, reading, diagnostics);
    let baseline = options.baseline.as_deref().map(read).transpose()?;

    let lists_kernels = options.lists_kernels || !options.kernel_texts.is_empty();
    let effort = if lists_kernels { Effort::EveryKernel } else { Effort::WholeFile };
    let inspection = binary::read_paths(system.environment(), paths, ReadOptions { effort, ..reading });
    diagnostics.extend(inspection.diagnostics().cloned().chain(exclusions.unused()));
    // Of what is not there, nothing can be said.
    if !paths.iter().any(|path| system.environment().reach(path).exists()) {
        let fleet = Fleet::default();
        return Ok(Audit {
            inspection,
            fleet,
            policy,
            kernels: None,
            changes: None,
            diagnostics: Vec::new(),
        });
    }

    let survey = Survey::of(&inspection, &policy);
    // Only the user's own GPUs narrow the gate, and not those of the policy.
    let changes =
        baseline.map(|before| compare(before, survey.judges.iter().map(Snapshot::of).collect(), &fleet));
    let fleet = fleet.joined_by(&policy.required);
    let demands =
        Demands { is_strict: options.is_strict, allows_no_code: diagnostics.allows(Code::NoGpuCode) };
    diagnostics.extend(survey.unmatched_patterns());
    diagnostics.extend(fleet.gpus.iter().flat_map(|gpu| survey.complaints(gpu, demands)));
    diagnostics.extend(changes.iter().flatten().flat_map(Change::complaints));
    let kernels = lists_kernels.then(|| {
        let (kernels, complaints) = list_kernels(&survey, &fleet.gpus, &options.kernel_texts);
        diagnostics.extend(complaints);
        kernels
    });
    Ok(Audit { inspection, fleet, policy, kernels, changes, diagnostics: Vec::new() })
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
            Survey::of(&inspection, &Policy::default()).judges.iter().map(Snapshot::of).collect()
        }
    };
    if snapshots.iter().all(|snapshot| snapshot.bytes.is_empty()) {
        let error = Code::NoGpuCode.error("the baseline holds no GPU code, so nothing could be lost");
        return Err(diagnostics.refuse(error.at(&Origin::assignment("--baseline", path.display()))));
    }
    Ok(snapshots)
}
