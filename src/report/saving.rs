//! The architectures that no named GPU uses, and the list without them.

use std::collections::{BTreeMap, BTreeSet};

use super::built::{Built, arch_named, merged, seconds};
use super::costs::ArchCost;
use super::gains::Lists;
use crate::base::{Code, Diagnostics, counted, series};
use crate::binary::ImageArch;
use crate::gpu::{Arch, Target, Vendor};
use crate::plan::JobKind;
use crate::record::Step;
use crate::request::list::{self, Dialect};
use crate::verdict::Fleet;

#[derive(Clone, Debug)]
pub(crate) struct Saving {
    pub unused: Vec<String>,
    /// It is empty if no architecture is used.
    pub list: String,
    pub dialect: Dialect,
    pub cpu_seconds: f64,
    pub bytes: u64,
    /// The build has PTX for later GPUs, and that list has none.
    pub loses_ptx: bool,
}

/// Says of each architecture whether it is used, and warns of each GPU that some object does not serve.
pub(super) fn mark_used(
    archs: &mut [ArchCost],
    lists: &Lists<'_>,
    fleet: &Fleet,
    diagnostics: &mut Diagnostics,
) {
    let mut loaded = BTreeSet::new();
    for gpu in &fleet.gpus {
        let fates: Vec<(Option<Arch>, u64)> = lists.loaded_by(gpu.platform.gpu()).collect();
        loaded.extend(fates.iter().filter_map(|(arch, _)| *arch));
        let unserved: u64 = fates.iter().filter(|(arch, _)| arch.is_none()).map(|(_, objects)| objects).sum();
        if unserved > 0 || (fates.is_empty() && lists.targets().next().is_some()) {
            let what = if fates.is_empty() { "the build".to_owned() } else { counted(unserved, "object") };
            diagnostics.push(Code::GpuNotServed.warning(format!("{} runs nothing of {what}", gpu.label())));
        }
    }
    let unused: BTreeSet<Arch> =
        lists.targets().map(Target::arch).filter(|arch| !loaded.contains(arch)).collect();
    for cost in archs {
        // One that is in no finished object, or not in the catalogue, cannot be shown to be of no use.
        cost.is_used = Some(!matches!(cost.arch, ImageArch::Known(arch) if unused.contains(&arch)));
    }
}

pub(super) fn saving(
    all: &[Built],
    archs: &[ArchCost],
    lists: &Lists<'_>,
    to: Option<Dialect>,
    diagnostics: &mut Diagnostics,
) -> Saving {
    let unused: Vec<&ArchCost> = archs.iter().filter(|cost| cost.is_used == Some(false)).collect();
    let is_unused = |arch: ImageArch| unused.iter().any(|cost| cost.arch == arch);
    let kept = merged(lists.targets().copied().filter(|target| !is_unused(ImageArch::Known(target.arch()))));
    let targets: Vec<Target> = kept.into_iter().map(|target| as_it_was_built(all, target)).collect();
    let is_listed =
        |cost: &ArchCost| targets.iter().any(|target| ImageArch::Known(target.arch()) == cost.arch);
    let lacking: Vec<String> = archs
        .iter()
        .filter(|cost| cost.is_used == Some(true) && !is_listed(cost))
        .map(ArchCost::name)
        .collect();
    if !lacking.is_empty() {
        let message =
            format!("the list for these GPUs lacks {}, which they may need", series(lacking, "and"));
        let help = "only the catalogue's architectures in finished objects are judged";
        diagnostics.push(Code::RecordIncomplete.warning(message).with_help(help));
    }
    let dialect = to.unwrap_or_else(|| usual_dialect(all, &targets));
    Saving {
        unused: unused.iter().map(|cost| cost.name()).collect(),
        list: list::print(&targets, dialect, diagnostics).join(dialect.separator()),
        dialect,
        cpu_seconds: all.iter().fold(0.0, |sum, built| sum + seconds_saved(built, is_unused)),
        bytes: unused.iter().map(|cost| cost.bytes()).fold(0, u64::saturating_add),
        loses_ptx: lists.targets().any(serves_later_gpus) && !targets.iter().any(serves_later_gpus),
    }
}

/// Only plain PTX does. That of `sm_90a` or `sm_100f` stays within its architecture or family.
fn serves_later_gpus(target: &Target) -> bool {
    target.ptx() && target.arch().is_gpu()
}

fn seconds_saved(built: &Built, is_unused: impl Fn(ImageArch) -> bool) -> f64 {
    let (mut all_bytes, mut unused_bytes) = (0.0, 0.0);
    for (code, bytes) in built.images() {
        all_bytes += bytes as f64;
        unused_bytes += if is_unused(code.arch) { bytes as f64 } else { 0.0 };
    }
    let package = JobKind::Package.to_string();
    let saved_part = |step: &Step| match step.serves[..] {
        // Packing compresses each image.
        [] if step.kind == package => unused_bytes / f64::max(all_bytes, 1.0),
        [] => 0.0,
        // A step that also serves an architecture which stays is not saved.
        _ if step.serves.iter().all(|name| is_unused(arch_named(name))) => 1.0,
        _ => 0.0,
    };
    built.entry.steps.iter().map(|step| saved_part(step) * seconds(step.cpu_us)).sum()
}

/// An object does not tell from whose PTX its machine code was made, but the steps do.
fn as_it_was_built(all: &[Built], target: Target) -> Target {
    let arch = target.arch();
    let (name, compile) = (arch.to_string(), JobKind::DeviceCompile.to_string());
    let steps = all.iter().flat_map(|built| &built.entry.steps);
    let compiles = steps.filter(|step| step.kind == compile && step.serves.contains(&name));
    let sources: BTreeSet<&str> = compiles.filter_map(|step| step.arch.as_deref()).collect();
    match (sources.first().map(|name| arch_named(name)), arch) {
        (Some(ImageArch::Known(Arch::Nvidia(source))), Arch::Nvidia(real)) if sources.len() == 1 => {
            Target::pair(source, real, target.kinds)
        }
        _ => target,
    }
}

/// That of most sources, if it can spell `targets`.
fn usual_dialect(all: &[Built], targets: &[Target]) -> Dialect {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for built in all.iter().filter(|built| !built.targets.is_empty()) {
        *counts.entry(&built.entry.heading.dialect).or_default() += 1;
    }
    let usual = counts.into_iter().max_by_key(|(_, count)| *count).and_then(|(name, _)| name.parse().ok());
    let are_all = |vendor| targets.iter().all(|target| target.vendor() == vendor);
    let can_spell = |dialect: Dialect| dialect.vendor().map_or(Vendor::ALL.into_iter().any(are_all), are_all);
    match usual {
        Some(dialect) if can_spell(dialect) => dialect,
        Some(Dialect::Cmake | Dialect::Torch) if are_all(Vendor::Amd) => Dialect::Hip,
        _ => Dialect::List,
    }
}
