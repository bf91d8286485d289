//! What has changed for each GPU, and which of that fails the gate.

use std::fmt;

use super::losses::{Loss, Survivors};
use super::pairing::package_pairs;
use super::snapshot::Snapshot;
use crate::base::{Code, Diagnostic, Severity, counted, series};
use crate::gpu::{Arch, cpu_beside};
use crate::verdict::fleet::Fleet;
use crate::verdict::package::{PackageVerdict, kernels_in_words};
use crate::verdict::platform::Platform;

/// A diagnostic names no more files than this.
const MOST_NAMED: usize = 10;

/// One package, before and now. A package that came or went is compared with an empty one.
pub(crate) struct Change {
    pub before: Snapshot,
    pub now: Snapshot,
    pub gained: Vec<GpuChange>,
    pub lost: Vec<GpuChange>,
    /// The files with GPU code that only the baseline has.
    pub vanished: Vec<String>,
}

pub(crate) struct GpuChange {
    pub gpu: Arch,
    pub label: String,
    /// The verdicts on the package, which may be the same where it has lost some kernels.
    pub before: PackageVerdict,
    pub now: PackageVerdict,
    pub losses: Vec<Loss>,
    /// Where GPUs are named, only those count.
    pub counts: bool,
}

pub(crate) fn compare(before: Vec<Snapshot>, now: Vec<Snapshot>, fleet: &Fleet) -> Vec<Change> {
    package_pairs(before, now).into_iter().map(|(before, now)| Change::between(before, now, fleet)).collect()
}

impl Change {
    fn between(before: Snapshot, now: Snapshot, fleet: &Fleet) -> Self {
        let named = fleet.gpus.iter().map(|gpu| (gpu.label(), gpu.platform, true));
        let is_named = |gpu: &Arch| fleet.gpus.iter().any(|named| named.platform.gpu == *gpu);
        let others = Arch::all().filter(|gpu| gpu.is_gpu() && !is_named(gpu)).map(|gpu| {
            (
                gpu.to_string(),
                Platform { cpu: cpu_beside(gpu), ..fleet.platform_of(gpu) },
                fleet.gpus.is_empty(),
            )
        });
        let survivors = Survivors::of(&before, &now);
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        for (label, platform, counts) in named.chain(others) {
            let (gpu, losses) = (platform.gpu, survivors.losses(platform));
            let change = GpuChange {
                gpu,
                label,
                before: before.verdict(platform),
                now: now.verdict(platform),
                losses,
                counts,
            };
            if !change.losses.is_empty() || verdict_shows_a_loss(&before, &now, platform) {
                lost.push(change);
            } else if change.now < change.before {
                gained.push(change);
            }
        }
        // A package that has gone has lost its GPUs, and those say it.
        let vanished =
            if now.files.is_empty() && !lost.is_empty() { Vec::new() } else { survivors.vanished_files() };
        Self { before, now, gained, lost, vanished }
    }

    /// Each architecture whose size is not the same, with its bytes before and now.
    pub fn sizes(&self) -> Vec<(&str, u64, u64)> {
        let gone = self.before.bytes.keys().filter(|arch| !self.now.bytes.contains_key(*arch));
        let size = |snapshot: &Snapshot, arch: &String| snapshot.bytes.get(arch).copied().unwrap_or(0);
        let all = gone
            .chain(self.now.bytes.keys())
            .map(|arch| (arch.as_str(), size(&self.before, arch), size(&self.now, arch)));
        all.filter(|(_, before, now)| before != now).collect()
    }

    /// An error for the losses that count, and a warning for the others.
    pub fn complaints(&self) -> Vec<Diagnostic> {
        let (name, mut complaints) = (&self.now.name, Vec::new());
        for (counts, severity) in [(true, Severity::Error), (false, Severity::Warning)] {
            let lost: Vec<&GpuChange> = self.lost.iter().filter(|change| change.counts == counts).collect();
            let Some(first) = lost.first() else { continue };
            let gpus = series(lost.iter().map(|change| &change.label), "and");
            let example = first.losses.first().map(|loss| format!(", as with {loss}")).unwrap_or_default();
            let message = format!("{name} serves {gpus} worse than the baseline does{example}");
            complaints.push(Diagnostic::new(severity, Code::GpuLost, message));
        }
        if !self.vanished.is_empty() {
            let more =
                self.vanished.len().checked_sub(MOST_NAMED + 1).map(|more| format!("{} more", more + 1));
            let files = series(self.vanished.iter().take(MOST_NAMED).cloned().chain(more), "and");
            let count = counted(self.vanished.len() as u64, "file");
            let error = Code::GpuLost.error(format!("{name} has lost {count} with GPU code: {files}"));
            complaints.push(error.with_help("if that is meant, save a new baseline, or give --exclude"));
        }
        complaints
    }
}

/// New kernels can make a verdict worse, so where all have names, only the loss of the whole package counts.
fn verdict_shows_a_loss(before: &Snapshot, now: &Snapshot, platform: Platform) -> bool {
    match now.verdict(platform) {
        verdict if verdict <= before.verdict(platform) => false,
        PackageVerdict::No => true,
        _ if before.names_all_kernels() && now.names_all_kernels() => false,
        PackageVerdict::Partial => now.images_for(platform) < before.images_for(platform),
        _ => true,
    }
}

/// `1,666 kernels of open3d:: in pybind.so`
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kernels {
            0 => write!(f, "all of {}", self.file),
            count => write!(f, "{} in {}", kernels_in_words(count, 0, self.namespace.as_deref()), self.file),
        }
    }
}
