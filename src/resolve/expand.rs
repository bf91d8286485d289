//! Works through a list's entries, and gives `all` and its kin their meaning for one toolchain.

use std::collections::BTreeMap;

use super::cover::{Eligibility, cover};
use super::demand::Wanted;
use super::problem::ListProblem;
use crate::base::{Origin, Release};
use crate::gpu::{Arch, Kinds, Sm, Suffix, Target, TargetId, Vendor, clang, cuda};
use crate::request::list::{Action, ArchList, Entry, Item};

/// Who decides which targets keep their PTX.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PtxChoice {
    /// A flag such as `--cuda-include-ptx`, or an item whose own tool says what it holds: `8.0+PTX`, but also `8.0`,
    /// `80-real` and `all`.
    Explicit,
    /// Nobody said, so the newest target without a suffix gets PTX, and the binary runs on later GPUs.
    DefaultRule,
}

impl PtxChoice {
    /// `targets` are in canonical order.
    pub fn add_default_ptx(self, targets: &mut [Target]) {
        let is_plain = |target: &&mut Target| target.arch.sm().is_some_and(|sm| sm.suffix() == Suffix::Plain);
        if self == Self::DefaultRule
            && let Some(newest) = targets.iter_mut().rfind(is_plain)
        {
            newest.kinds.ptx = true;
        }
    }
}

pub(super) struct Expansion {
    /// In canonical order.
    pub wanted: Vec<Wanted>,
    pub ptx_choice: PtxChoice,
    pub problems: Vec<ListProblem>,
}

/// Whether anything of `vendor` is left once the `--no-` flags have had their say.
pub(crate) fn has_targets(list: &ArchList, vendor: Vendor) -> bool {
    let anything = Eligibility { release: Some(cuda::newest().release), ..Eligibility::default() };
    list.names(vendor) && !select(list, vendor, anything).wanted.is_empty()
}

pub(crate) fn vendors_of(list: &ArchList) -> Vec<Vendor> {
    Vendor::ALL.into_iter().filter(|&vendor| has_targets(list, vendor)).collect()
}

/// The targets of `vendor` in `list`.
pub(super) fn expand(list: &ArchList, vendor: Vendor, eligibility: Eligibility<'_>) -> Expansion {
    let mut expansion = select(list, vendor, eligibility);
    if vendor == Vendor::Nvidia {
        apply_ptx_flags(list, &mut expansion);
    }
    expansion
}

/// The list with the architecture that the toolkit builds when none is named.
pub(super) fn with_default(list: &ArchList, vendor: Vendor, release: Option<Release>) -> ArchList {
    let default = match vendor {
        Vendor::Nvidia => {
            Some(Arch::Nvidia(Sm::plain(release.map_or(cuda::newest(), cuda::nearest).default_sm)))
        }
        Vendor::Amd => TargetId::named(clang::DEFAULT_AMD_PROCESSOR).map(Arch::Amd),
    };
    let mut list = list.clone();
    if let Some(arch) = default {
        list.push(Action::Add, Item::Arch(arch), &Origin::new(format!("the default, {arch}")));
    }
    list
}

/// Targets in canonical order. One that is added twice gets the kinds of code of both.
#[derive(Default)]
pub(super) struct Selection(BTreeMap<(Arch, Arch), Wanted>);

impl Selection {
    pub fn add(&mut self, wanted: Wanted) {
        let kinds = wanted.target.kinds;
        let known = self.0.entry(wanted.target.key()).or_insert(wanted);
        known.target.kinds = known.target.kinds | kinds;
    }

    fn remove_arch(&mut self, arch: Arch) {
        self.0.retain(|_, wanted| wanted.target.arch != arch);
    }

    fn remove_kinds(&mut self, target: Target) {
        if let Some(known) = self.0.get_mut(&target.key()) {
            known.target.kinds = known.target.kinds - target.kinds;
        }
    }

    pub fn into_wanted(self) -> Vec<Wanted> {
        self.0.into_values().filter(|wanted| wanted.target.kinds != Kinds::NONE).collect()
    }
}

/// Adds and removes targets from left to right.
fn select(list: &ArchList, vendor: Vendor, eligibility: Eligibility<'_>) -> Expansion {
    let entries = steps_that_select(list, vendor);
    let mut problems = Vec::new();
    let mut selection = Selection::default();
    for wanted in cover(&entries, eligibility) {
        selection.add(wanted);
    }
    for entry in &entries {
        for target in targets_of(entry, eligibility, &mut problems) {
            match (entry.action, entry.item) {
                (Action::Add, _) => {
                    selection.add(Wanted { target, origin: entry.origin.clone(), replaceable: false })
                }
                (_, Item::Arch(arch)) => selection.remove_arch(arch),
                _ => selection.remove_kinds(target),
            }
        }
    }
    let says_nothing_of_ptx =
        entries.iter().all(|entry| matches!(entry.item, Item::Arch(_) | Item::Serving(_)));
    let ptx_choice = if says_nothing_of_ptx { PtxChoice::DefaultRule } else { PtxChoice::Explicit };
    Expansion { wanted: selection.into_wanted(), ptx_choice, problems }
}

/// The additions and removals of one vendor, after the last `--no-offload-arch=all`.
fn steps_that_select(list: &ArchList, vendor: Vendor) -> Vec<&Entry> {
    let mut entries = Vec::new();
    for entry in list.entries.iter().filter(|entry| matches!(entry.action, Action::Add | Action::Remove)) {
        if entry.action == Action::Remove && entry.item == Item::All {
            entries.clear();
        } else if entry.item.vendor() == Some(vendor) {
            entries.push(entry);
        }
    }
    entries
}

fn targets_of(entry: &Entry, eligibility: Eligibility<'_>, problems: &mut Vec<ListProblem>) -> Vec<Target> {
    match entry.item {
        Item::All | Item::AllMajor => all_targets(entry, eligibility, problems),
        other => other.target().into_iter().collect(),
    }
}

/// As nvcc has it: machine code for each architecture or each major, and PTX for the start of the last major.
fn all_targets(entry: &Entry, eligibility: Eligibility<'_>, problems: &mut Vec<ListProblem>) -> Vec<Target> {
    if eligibility.release.is_none() {
        problems.push(ListProblem::AllWithoutRelease(entry.origin.clone()));
        return Vec::new();
    }
    let mut archs: Vec<Sm> = Sm::all()
        .filter(|&sm| sm.suffix() == Suffix::Plain && eligibility.toolkit_builds(Arch::Nvidia(sm)))
        .collect();
    if entry.item == Item::AllMajor {
        archs.dedup_by_key(|sm| sm.major());
    }
    let (kept, lacking): (Vec<Sm>, Vec<Sm>) =
        archs.into_iter().partition(|&sm| eligibility.compiler_takes(Arch::Nvidia(sm)));
    if !lacking.is_empty() {
        problems.push(ListProblem::AllLeavesOut(entry.origin.clone(), lacking));
    }
    let Some(last_major) = kept.last().map(|sm| sm.major()) else { return Vec::new() };
    let with_ptx = kept.iter().copied().find(|sm| sm.major() == last_major);
    let kinds = |sm| if Some(sm) == with_ptx { Kinds::BOTH } else { Kinds::MACHINE_CODE };
    kept.iter().map(|&sm| Target::new(Arch::Nvidia(sm), kinds(sm))).collect()
}

/// `--[no-]cuda-include-ptx` acts on the finished list, wherever it stands. The last that matches wins.
fn apply_ptx_flags(list: &ArchList, expansion: &mut Expansion) {
    for entry in &list.entries {
        let keeps_ptx = match entry.action {
            Action::IncludePtx => true,
            Action::ExcludePtx => false,
            Action::Add | Action::Remove => continue,
        };
        expansion.ptx_choice = PtxChoice::Explicit;
        let mut matched = false;
        for wanted in expansion.wanted.iter_mut().filter(|wanted| ptx_flag_names(entry.item, wanted.target)) {
            wanted.target.kinds.ptx = keeps_ptx;
            matched = true;
        }
        if keeps_ptx && !matched {
            expansion.problems.push(ListProblem::PtxForNoTarget(entry.origin.clone()));
        }
    }
    let emptied = expansion.wanted.extract_if(.., |wanted| wanted.target.kinds == Kinds::NONE);
    expansion.problems.extend(emptied.map(ListProblem::OnlyPtxRemoved));
}

/// A pair such as `arch=compute_75,code=sm_86` has no PTX of its own, so no such flag names it.
fn ptx_flag_names(item: Item, target: Target) -> bool {
    if target.is_pair() {
        return false;
    }
    item == Item::All || item.target().is_some_and(|named| named.arch == target.arch)
}
