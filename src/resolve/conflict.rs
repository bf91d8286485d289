//! Targets that each build, but not in one binary.

use super::problem::{Conflict, ListProblem};
use super::query::Wanted;
use super::toolchain::Toolchain;
use crate::gpu::clang::Milestone;
use crate::gpu::{Arch, Isa, Suffix, Target};

/// For each target, the first one before it with which it conflicts. `wanted` is in canonical order.
pub(super) fn conflicts(wanted: &[Wanted], toolchain: &Toolchain) -> Vec<ListProblem> {
    let known: Vec<&Wanted> = wanted.iter().filter(|wanted| wanted.target.arch.is_known()).collect();
    let mut problems = Vec::new();
    for (index, &second) in known.iter().enumerate() {
        for &first in &known[..index] {
            if let Some(cause) = conflict(first.target, second.target, toolchain) {
                problems.push(ListProblem::Conflict { first: first.clone(), second: second.clone(), cause });
                break;
            }
        }
    }
    problems
}

fn conflict(first: Target, second: Target, toolchain: &Toolchain) -> Option<Conflict> {
    match (first.arch, second.arch) {
        (Arch::Nvidia(plain), Arch::Nvidia(family)) => {
            let is_family_form = family.suffix() == Suffix::Family && family.gpu() == plain;
            if is_family_form && first.machine_code() && second.machine_code() {
                return Some(Conflict::PlainAndFamily { plain, family });
            }
            None
        }
        (Arch::Amd(one), Arch::Amd(other)) => {
            let mixes_spirv =
                toolchain.clang().is_none_or(|clang| clang.has(Milestone::MixesSpirvWithProcessors));
            if other.isa() == Isa::SpirV && !mixes_spirv {
                return Some(Conflict::SpirvNotAlone);
            }
            let feature = one.ambiguity_with(other)?;
            Some(Conflict::FeatureInSomeIds { processor: one.bare(), feature })
        }
        _ => None,
    }
}
