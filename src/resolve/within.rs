//! `--within`: the part of a list that one kernel can be built for.

use super::cover::Eligibility;
use super::demand::Wanted;
use super::expand::{Expansion, Selection, expand};
use super::problem::ListProblem;
use crate::gpu::{Arch, Kinds, Sm, Suffix, Target, Vendor};
use crate::request::list::ArchList;

/// Keeps the targets on whose GPU something of `within` runs. A target gains the suffix or the xnack setting
/// that the kernel needs there.
pub(super) fn narrow(
    expansion: &mut Expansion,
    within: &ArchList,
    vendor: Vendor,
    eligibility: Eligibility<'_>,
) {
    // What a kernel supports does not depend on the compiler.
    let with_any_clang = Eligibility { clang: None, ..eligibility };
    let supported = supported_targets(within, vendor, with_any_clang, &mut expansion.problems);
    let mut kept = Selection::default();
    let (mut unknown, mut changed, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
    for wanted in std::mem::take(&mut expansion.wanted) {
        if !wanted.target.arch.is_known() {
            // It stays, to be reported.
            unknown.push(wanted);
        } else if let Some(target) = best_form(wanted.target, &supported) {
            if target != wanted.target {
                changed.push((wanted.target, target));
            }
            kept.add(Wanted { target, ..wanted });
        } else {
            dropped.push(wanted.target);
        }
    }
    if !changed.is_empty() || !dropped.is_empty() {
        expansion.problems.push(ListProblem::NarrowedByWithin { changed, dropped });
    }
    expansion.wanted = kept.into_wanted();
    expansion.wanted.extend(unknown);
}

fn supported_targets(
    within: &ArchList,
    vendor: Vendor,
    eligibility: Eligibility<'_>,
    problems: &mut Vec<ListProblem>,
) -> Vec<Target> {
    let support = expand(within, vendor, eligibility);
    problems.extend(support.problems);
    for wanted in &support.wanted {
        if let Some(sm) = wanted.target.arch.sm().filter(|sm| sm.facts().is_none()) {
            problems.push(ListProblem::UnknownNameInWithin(wanted.clone(), sm));
        }
    }
    let mut targets: Vec<Target> = support.wanted.iter().map(|wanted| wanted.target).collect();
    support.ptx_choice.add_default_ptx(&mut targets);
    targets
}

/// The target as it is if the kernel supports that, else the newest form of it that the kernel supports.
fn best_form(target: Target, supported: &[Target]) -> Option<Target> {
    let forms: Vec<Target> = supported.iter().filter_map(|&support| form_for(target, support)).collect();
    if forms.contains(&target) { Some(target) } else { forms.last().copied() }
}

/// The form of `target` in which a kernel that supports `support` builds, if there is one.
fn form_for(target: Target, support: Target) -> Option<Target> {
    match (target.source, support.arch) {
        (Arch::Nvidia(sm), Arch::Nvidia(base)) if source_carries_over(base, support.kinds, sm) => {
            with_suffix(target, sm, base.suffix())
        }
        (Arch::Amd(id), Arch::Amd(base)) if support.arch.runs_on(target.arch) => {
            Some(Target::new(Arch::Amd(id.narrowed_by(base)), target.kinds))
        }
        _ => None,
    }
}

/// Whether a kernel that was written for `base`, with these kinds of code, also builds for `sm`.
fn source_carries_over(base: Sm, kinds: Kinds, sm: Sm) -> bool {
    // Source code, unlike machine code, carries over to Tegra parts of the same major.
    let is_later_in_major = base.major() == sm.major() && base.number() <= sm.number();
    (base.suffix() == Suffix::Plain && is_later_in_major)
        || base.runs_on(sm)
        || (kinds.ptx && base.ptx_runs_on(sm))
}

/// `target`, whose source is `sm`, with the suffix that the kernel needs.
fn with_suffix(target: Target, sm: Sm, needed: Suffix) -> Option<Target> {
    // `a` has all the features of `f`.
    if needed == Suffix::Plain || sm.suffix() == needed || sm.suffix() == Suffix::Arch {
        return Some(target);
    }
    if target.is_pair() {
        return None;
    }
    // PTX with a suffix is of no use to later GPUs, so it stays only where it is all there is.
    let kinds = if target.kinds == Kinds::PTX { target.kinds } else { target.kinds - Kinds::PTX };
    Some(Target::new(Arch::Nvidia(sm.with_suffix(needed)), kinds))
}
