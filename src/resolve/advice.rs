//! What would work in place of a target that was refused.

use super::assess::Assessment;
use super::cover::Eligibility;
use super::demand::{Query, Wanted};
use super::problem::{Refusal, TargetProblem};
use super::releases::{is_built_by, releases_for};
use super::rocm_report::other_rocms;
use super::toolchain::{ChosenCompiler, Toolchain};
use crate::base::{Release, join, series};
use crate::discover::{CudaTool, CudaToolkit};
use crate::gpu::{Arch, Sm, Suffix, Target, Vendor};

/// One suggestion to a line.
pub(super) fn advise(query: &Query<'_>, assessment: &Assessment, refusal: &Refusal) -> Vec<String> {
    let target = refusal.wanted.target;
    let mut lines = match refusal.problem {
        TargetProblem::CudaTooOld { .. } | TargetProblem::CudaTooNew { .. } => {
            other_releases(query, assessment, target)
        }
        TargetProblem::NotInRocm(id) => other_rocms(query, assessment, id),
        TargetProblem::TooOldForHip | TargetProblem::ClangLacksLto | TargetProblem::ClangLacksName => {
            other_compilers(target).into_iter().collect()
        }
        TargetProblem::CapabilitiesMissing(_) => return vec![capable_targets(query, target.source)],
        TargetProblem::UnknownName(_) | TargetProblem::CodeObjectTooOld { .. } => return Vec::new(),
    };
    lines.extend(substitute(&assessment.toolchain, target.source));
    lines
}

/// The releases that build the whole list, and one of them that is installed.
fn other_releases(query: &Query<'_>, assessment: &Assessment, refused: Target) -> Vec<String> {
    let list = &assessment.wanted;
    let Some(range) = releases_for(list) else {
        return vec![format!("no single CUDA release builds this list; {}", how_to_split(list))];
    };
    let subject = if list.len() > 1 { "the list".to_owned() } else { refused.to_string() };
    let mut lines = vec![format!("{subject} builds with {range}")];
    let builds_list =
        |toolkit: &CudaToolkit| list.iter().all(|wanted| is_built_by(wanted, toolkit.release()));
    if let Some(toolkit) = query.machine.search_all_toolkits().find(builds_list) {
        let action = how_to_switch(query, &assessment.toolchain, &toolkit);
        lines.push(format!("CUDA {} is installed: {action}", toolkit.release()));
    }
    lines
}

/// The user is told to change the setting that chose the present toolkit.
fn how_to_switch(query: &Query<'_>, present: &Toolchain, toolkit: &CudaToolkit) -> String {
    let root = toolkit.root.display();
    if matches!(present.compiler, Some(ChosenCompiler::Nvcc(_))) {
        format!("use {}", toolkit.tool(CudaTool::Nvcc).display())
    } else if present.ptxas.is_some() {
        format!("pass --cuda-path={root}, and no --ptxas-path")
    } else if query.options.cuda_version.is_some() {
        format!("pass --cuda-version={}", toolkit.release())
    } else {
        format!("pass --cuda-path={root}")
    }
}

/// How to build a list that no one release builds, in as few builds as will do.
pub(super) fn how_to_split(list: &[Wanted]) -> String {
    let mut rest = list.to_vec();
    let mut builds = Vec::new();
    // Each build takes the last release of whichever remaining target is dropped soonest.
    while let Some(release) = rest.iter().filter_map(last_release).min() {
        let group: Vec<Wanted> = rest.extract_if(.., |wanted| is_built_by(wanted, release)).collect();
        let Some(range) = releases_for(&group) else { continue };
        let targets = group.iter().map(|wanted| wanted.target);
        // For `cover` these are GPUs, which that release may serve through other targets.
        let names = if group[0].replaceable {
            format!("serve {}", series(targets, "and"))
        } else {
            join(targets, ",")
        };
        builds.push(format!("{names} with {range}"));
    }
    format!("split the build: {}", builds.join("; "))
}

fn last_release(wanted: &Wanted) -> Option<Release> {
    Some(releases_for(std::slice::from_ref(wanted))?.last)
}

fn other_compilers(target: Target) -> Option<String> {
    let mut able = Vec::new();
    if !target.lto()
        && let Some(range) = target.source.clang_range()
    {
        able.push(format!("clang {range}"));
    }
    if target.vendor() == Vendor::Nvidia {
        able.push("nvcc (--compiler=nvcc)".to_owned());
    }
    if able.is_empty() { None } else { Some(format!("it builds with {}", series(able, "or"))) }
}

/// The nearest target that this toolchain builds and that runs on the same GPU as `arch`.
fn substitute(toolchain: &Toolchain, arch: Arch) -> Option<String> {
    let here = Eligibility::of(toolchain, &[]);
    let buildable: Vec<Arch> = Arch::all().filter(|&other| other != arch && here.builds(other)).collect();
    if let Some(renamed) = arch.sm().and_then(Sm::other_name)
        && buildable.contains(&Arch::Nvidia(renamed))
    {
        return Some(format!("write {renamed} instead"));
    }
    if let Some(other) = nearest_machine_code(&buildable, arch) {
        return Some(format!("{other} builds here and runs on the same GPU"));
    }
    let gpu = arch.sm()?;
    // A Tegra's PTX would run too, but nobody builds that for another GPU.
    let is_usual = |sm: &Sm| !has_suffix(*sm) && sm.facts().is_some_and(|facts| !facts.tegra);
    let ptx =
        buildable.iter().filter_map(|other| other.sm()).rfind(|sm| is_usual(sm) && sm.ptx_runs_on(gpu))?;
    Some(format!("{} builds here, and the driver compiles that PTX for the same GPU", ptx.virtual_name()))
}

/// The newest that runs on the GPU. Among the forms of one number, a suffix is kept if `arch` has one.
fn nearest_machine_code(buildable: &[Arch], arch: Arch) -> Option<Arch> {
    let wants_special_form = arch.sm().is_some_and(has_suffix);
    buildable.iter().copied().filter(|other| other.runs_on(arch)).max_by_key(|other| {
        let is_special_form = !other.is_gpu();
        (other.sm().map(Sm::number), is_special_form == wants_special_form)
    })
}

fn has_suffix(sm: Sm) -> bool {
    sm.suffix() != Suffix::Plain
}

/// Targets that have all that `--require` names.
fn capable_targets(query: &Query<'_>, arch: Arch) -> String {
    let capable: Vec<Arch> = Arch::all()
        .filter(|&other| other.vendor() == arch.vendor() && query.has_all_required(other))
        .collect();
    let Some(oldest) = capable.first() else {
        return format!("no {} target has all that is required", arch.vendor());
    };
    let gpu = arch.sm().map(Sm::gpu);
    let same_gpu: Vec<Sm> =
        capable.iter().filter_map(|other| other.sm()).filter(|sm| Some(sm.gpu()) == gpu).collect();
    if !same_gpu.is_empty() {
        return format!("for the same GPU, use {}", series(same_gpu, "or"));
    }
    format!("the oldest target that has what is required is {oldest}; --skip-unsupported drops the others")
}
