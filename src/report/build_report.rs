//! From a record to its report.

use std::path::Path;

use super::built::Built;
use super::costs::{self, ArchCost, SourceCost, Totals};
use super::gains::{Lists, same_ptx};
use super::saving::{Saving, mark_used, saving};
use super::timeline::{Bar, Timeline};
use crate::base::{Code, Diagnostic, Diagnostics, Reported, System, counted};
use crate::binary::ImageArch;
use crate::record::{Handling, Step, read_folder};
use crate::request::list::Dialect;
use crate::verdict::Fleet;

/// What each architecture and source of a recorded build has cost. [`Driver::report`](crate::Driver::report) gives it.
#[derive(Clone, Debug)]
pub struct BuildReport {
    pub(crate) built: Vec<Built>,
    pub(crate) totals: Totals,
    archs: Vec<ArchCost>,
    sources: Vec<SourceCost>,
    /// Where GPUs are named.
    pub(crate) saving: Option<Saving>,
    pub(crate) timeline: Timeline,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl BuildReport {
    /// Of all steps, with the work for the host.
    pub fn cpu_seconds(&self) -> f64 {
        self.totals.cpu_seconds
    }

    /// In canonical order.
    pub fn architectures(&self) -> &[ArchCost] {
        &self.archs
    }

    /// Those that took the most CPU time come first.
    pub fn sources(&self) -> &[SourceCost] {
        &self.sources
    }

    /// How often a step was run again for lack of memory.
    pub fn restarts(&self) -> u64 {
        self.totals.restarts
    }

    /// The build's list without the architectures that no named GPU uses. `None` if no GPU was named.
    pub fn list_for_gpus(&self) -> Option<&str> {
        self.saving.as_ref().map(|saving| saving.list.as_str())
    }

    /// Each step in the order of time, with the path of its source.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&Bar, &Step, &str)> {
        self.timeline.bars.iter().map(|bar| {
            let built = &self.built[bar.built];
            (bar, &built.entry.steps[bar.step], built.path.as_str())
        })
    }
}

pub(crate) fn report(
    system: &System,
    folder: &Path,
    fleet: &Fleet,
    to: Option<Dialect>,
    diagnostics: &mut Diagnostics,
) -> Result<BuildReport, Reported> {
    let here = system.real_path(Path::new(".")).unwrap_or(system.working_folder());
    let entries = read_folder(system, folder, diagnostics)?;
    let built: Vec<Built> = entries.into_iter().filter_map(|entry| Built::new(entry, &here)).collect();
    if built.is_empty() {
        let message = format!("{} holds only a build tool's trials of the compiler", folder.display());
        return Err(diagnostics.refuse(Code::NoRecord.error(message).with_help("build the project too")));
    }
    diagnostics.extend(gaps_in(&built));

    let (mut archs, lists, mut twins) = (costs::by_arch(&built), Lists::of(&built), same_ptx(&built));
    for cost in &mut archs {
        cost.same_ptx = twins.remove(&cost.arch);
        if let ImageArch::Known(arch) = cost.arch {
            cost.fallbacks = lists.fallbacks_of(arch);
        }
    }
    let saving = (!fleet.gpus.is_empty()).then(|| {
        mark_used(&mut archs, &lists, fleet, diagnostics);
        saving(&built, &archs, &lists, to, diagnostics)
    });
    Ok(BuildReport {
        totals: costs::totals(&built),
        sources: costs::by_source(&built),
        timeline: Timeline::of(&built),
        built,
        archs,
        saving,
        diagnostics: Vec::new(),
    })
}

/// A warning for each kind of work that the figures lack.
fn gaps_in(all: &[Built]) -> Vec<Diagnostic> {
    let gap_of = |built: &Built| match built.entry.heading.handling {
        Handling::GivenToCcache => Some("came from ccache, and neither time nor bytes are known"),
        Handling::LeftToSccache => Some("ran as sccache's own steps, and neither time nor bytes are known"),
        _ if built.entry.ending.is_none() => {
            Some("did not finish, and only the steps that ended are counted")
        }
        _ if built.entry.steps.iter().any(|step| step.is_behind_cache) => {
            Some("ran behind a cache, and the time of its hits and of its server is not known")
        }
        _ => None,
    };
    let mut gaps: Vec<(&str, &str)> =
        all.iter().filter_map(|built| Some((gap_of(built)?, &*built.path))).collect();
    gaps.sort_unstable();
    let warning = |alike: &[(&str, &str)]| {
        let (gap, path) = alike[0];
        let others = if alike.len() > 1 {
            format!(" and {}", counted(alike.len() as u64 - 1, "other"))
        } else {
            String::new()
        };
        Code::RecordIncomplete.warning(format!("{path}{others} {gap}"))
    };
    gaps.chunk_by(|a, b| a.0 == b.0).map(warning).collect()
}
