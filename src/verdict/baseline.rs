//! `--baseline`: what a release has gained and lost against an earlier one.

use indexmap::IndexMap;

use super::fleet::Fleet;
use super::package::{PackageJudge, PackageVerdict, Reach};
use super::platform::Platform;
use crate::base::{Code, Diagnostic, Severity, series};
use crate::gpu::{Arch, Cpu};

/// All that is compared of a package. It is also what the JSON output keeps.
#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub name: String,
    pub version: Option<String>,
    pub cpu: Option<Cpu>,
    pub reach: Reach,
    /// By architecture, such as `sm_80` or `compute_90`.
    pub bytes: IndexMap<String, u64>,
}

impl Snapshot {
    pub fn of(judge: &PackageJudge<'_>) -> Self {
        let package = judge.package;
        let mut snapshot = Self {
            name: package.name().to_owned(),
            version: package.version().map(str::to_owned),
            cpu: package.cpu().and_then(Cpu::parse),
            reach: judge.reach().clone(),
            bytes: IndexMap::new(),
        };
        for image in package.totals() {
            snapshot.add_bytes(image.name(), image.bytes());
        }
        snapshot
    }

    pub fn add_bytes(&mut self, arch: String, bytes: u64) {
        let sum = self.bytes.entry(arch).or_default();
        *sum = sum.saturating_add(bytes);
    }

    fn verdict(&self, platform: Platform) -> PackageVerdict {
        let Some(served) = self.reach.of(platform.gpu) else { return PackageVerdict::No };
        let is_driver_too_old = platform.driver.is_some_and(|driver| Some(driver) < served.oldest_driver);
        if is_driver_too_old || platform.cpu_obstacle(self.cpu).is_some() {
            PackageVerdict::No
        } else {
            served.verdict
        }
    }
}

/// One package, before and now. A package that came or went is compared with an empty one.
pub(crate) struct Change {
    pub before: Snapshot,
    pub now: Snapshot,
    pub gained: Vec<GpuChange>,
    pub lost: Vec<GpuChange>,
}

pub(crate) struct GpuChange {
    pub gpu: Arch,
    pub label: String,
    pub before: PackageVerdict,
    pub now: PackageVerdict,
    /// Where GPUs are named, only those count.
    pub counts: bool,
}

/// Packages are paired by name. A single package on each side is one, whatever it is called.
pub(crate) fn compare(before: Vec<Snapshot>, now: Vec<Snapshot>, fleet: &Fleet) -> Vec<Change> {
    let is_one_pair = before.len() == 1 && now.len() == 1;
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    let nothing = |other: &Snapshot| Snapshot { name: other.name.clone(), ..Snapshot::default() };
    let mut is_paired = vec![false; before.len()];
    let mut changes = Vec::new();
    for now in now {
        // A release often has a wheel for each CPU and Python. They share a baseline if it has fewer.
        let namesakes =
            (0..before.len()).filter(|&index| is_one_pair || plain(&before[index].name) == plain(&now.name));
        let earlier = match namesakes.min_by_key(|&index| (before[index].cpu != now.cpu, is_paired[index])) {
            Some(index) => {
                is_paired[index] = true;
                before[index].clone()
            }
            None => nothing(&now),
        };
        changes.push(Change::between(earlier, now, fleet));
    }
    for (gone, _) in before.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired) {
        changes.push(Change::between(gone.clone(), nothing(gone), fleet));
    }
    changes
}

impl Change {
    fn between(before: Snapshot, now: Snapshot, fleet: &Fleet) -> Self {
        let named = fleet.gpus.iter().map(|gpu| (gpu.label(), gpu.platform, true));
        let is_named = |gpu: &Arch| fleet.gpus.iter().any(|named| named.platform.gpu == *gpu);
        let others = Arch::all().filter(|gpu| gpu.is_gpu() && !is_named(gpu));
        let others = others
            .map(|gpu| (gpu.to_string(), Platform::new(gpu, fleet.nvidia_driver), fleet.gpus.is_empty()));
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        for (label, platform, counts) in named.chain(others) {
            let (before, now) = (before.verdict(platform), now.verdict(platform));
            let change = GpuChange { gpu: platform.gpu, label, before, now, counts };
            if change.now < change.before {
                gained.push(change);
            } else if change.now > change.before {
                lost.push(change);
            }
        }
        Self { before, now, gained, lost }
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
        let mut complaints = Vec::new();
        for (counts, severity) in [(true, Severity::Error), (false, Severity::Warning)] {
            let losses = self.lost.iter().filter(|loss| loss.counts == counts);
            let gpus: Vec<&str> = losses.map(|loss| loss.label.as_str()).collect();
            if !gpus.is_empty() {
                let message =
                    format!("{} serves {} worse than the baseline does", self.now.name, series(gpus, "and"));
                complaints.push(Diagnostic::new(severity, Code::GpuLost, message));
            }
        }
        complaints
    }
}
