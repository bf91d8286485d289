//! Tells the user what was passed over, assumed or not recognised when the toolchain was chosen.

use std::path::Path;

use super::choose::{Candidate, Choice, CompilerRank};
use super::demand::{Purpose, Query};
use super::releases::{check_installed_release, check_releases};
use super::report::first_obstacle;
use super::toolchain::{ChosenCompiler, Toolchain};
use crate::base::{Code, Diagnostic, Origin, series};
use crate::discover::FoundBy;
use crate::gpu::{Vendor, clang};

pub(super) fn report_choice(query: &Query<'_>, choice: &Choice) -> Vec<Diagnostic> {
    let toolchain = &choice.chosen.assessment.toolchain;
    let mut found: Vec<Diagnostic> = about_release(query, toolchain).into_iter().collect();
    found.extend(toolkits_passed_over(query, choice));
    if let (Some(compiler), Some(major)) = (&toolchain.compiler, toolchain.clang_version()) {
        found.extend(about_clang_release(query, major));
        let passed_over = clang_passed_over(query, choice, compiler);
        found.extend(passed_over.or_else(|| about_missing_clang(query, compiler)));
    }
    found
}

fn about_release(query: &Query<'_>, toolchain: &Toolchain) -> Option<Diagnostic> {
    match toolchain.toolkit() {
        Some(toolkit) => check_installed_release(Vendor::Nvidia, toolkit.release()),
        None if toolchain.rocm.is_some() => None,
        None => check_releases(toolchain.vendor, query.options.releases_of(toolchain.vendor)?),
    }
}

/// A warning for each toolkit that comes before the chosen one.
fn toolkits_passed_over(query: &Query<'_>, choice: &Choice) -> Vec<Diagnostic> {
    let chosen = &choice.chosen;
    let Some(used) = Installed::of(&chosen.assessment.toolchain) else { return Vec::new() };
    let help =
        format!("{} is used instead; {}={} says so outright", used.name, used.flag, used.root.display());
    let mut warnings = Vec::new();
    for candidate in &choice.rejected {
        if candidate.toolkit_rank < chosen.toolkit_rank
            && candidate.compiler_rank == chosen.compiler_rank
            && let Some(Installed { name, root, found_by, .. }) =
                Installed::of(&candidate.assessment.toolchain)
        {
            let reason = why_rejected(query, candidate);
            let message = format!("passing over {name} in {} ({found_by}): {reason}", root.display());
            warnings.push(Code::ToolkitPassedOver.warning(message).with_help(&help));
        }
    }
    warnings
}

/// A CUDA toolkit or a ROCm, as a message names it.
struct Installed<'a> {
    name: String,
    root: &'a Path,
    found_by: FoundBy,
    flag: &'static str,
}

impl<'a> Installed<'a> {
    fn of(toolchain: &'a Toolchain) -> Option<Self> {
        if let Some(cuda) = toolchain.toolkit() {
            let name = format!("CUDA {}", cuda.release());
            return Some(Self { name, root: &cuda.root, found_by: cuda.found_by, flag: "--cuda-path" });
        }
        let rocm = toolchain.rocm.as_ref()?;
        let name = rocm.release().map_or("ROCm".to_owned(), |release| format!("ROCm {release}"));
        Some(Self { name, root: &rocm.root, found_by: rocm.found_by, flag: "--rocm-path" })
    }
}

fn why_rejected(query: &Query<'_>, candidate: &Candidate) -> String {
    if let Some(obstacle) = first_obstacle(query, &candidate.assessment) {
        return obstacle;
    }
    let lacks = candidate.assessment.toolchain.cuda_lacks(query.demand.parts());
    if lacks.is_empty() {
        return "it lacks a compiler".to_owned();
    }
    format!("it lacks {}", series(lacks.iter().map(|lack| lack.file()), "and"))
}

fn about_clang_release(query: &Query<'_>, major: u16) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let treated_as = clang::nearest(major).major;
    if treated_as != major && !matches!(query.demand.purpose, Purpose::Trial) {
        let message = format!("clang {major} is not a known release, and is treated as clang {treated_as}");
        found.push(Code::CompilerReleaseUnknown.warning(message));
    }
    if let Some(wanted) = query.options.compiler_version
        && wanted != major
    {
        let error = Code::ToolkitMismatch.error(format!("--compiler names clang {major}, not {wanted}"));
        found.push(error.at(&Origin::assignment("--compiler-version", wanted)));
    }
    found
}

/// A warning that the preferred clang is not used. It would be noise where the chosen one fails too.
fn clang_passed_over(query: &Query<'_>, choice: &Choice, used: &ChosenCompiler) -> Option<Diagnostic> {
    let chosen = &choice.chosen;
    if chosen.assessment.obstacles() > 0 {
        return None;
    }
    let preferred = choice.rejected.iter().find(|candidate| {
        candidate.toolkit_rank == chosen.toolkit_rank && candidate.compiler_rank == CompilerRank::Listed(0)
    })?;
    let path = preferred.assessment.toolchain.compiler_path().unwrap_or(Path::new("clang"));
    let lacks_runtime =
        !preferred.assessment.toolchain.openmp_lacks(query.machine.system, query.demand).is_empty();
    let reason = match first_obstacle(query, &preferred.assessment) {
        Some(obstacle) => obstacle,
        None if lacks_runtime => "it lacks OpenMP's device runtime".to_owned(),
        None => return None,
    };
    let message = format!("passing over {}: {reason}", path.display());
    let whereabouts = match (used.path(), chosen.assessment.toolchain.vendor) {
        (Some(path), _) => path.display().to_string(),
        (None, Vendor::Nvidia) => "which is not installed; --compiler=nvcc needs no clang".to_owned(),
        (None, Vendor::Amd) => "which is not installed".to_owned(),
    };
    let help = format!("{used} is used instead, {whereabouts}");
    Some(Code::ToolkitPassedOver.warning(message).with_help(help))
}

fn about_missing_clang(query: &Query<'_>, used: &ChosenCompiler) -> Option<Diagnostic> {
    if used.path().is_some() || query.machine.lacks_what_was_named() {
        return None;
    }
    let release_was_asked_for = query.options.compiler_version.is_some();
    if query.demand.will_run() {
        let name = if release_was_asked_for { used.to_string() } else { "clang".to_owned() };
        let error = Code::CompilerNotFound.error(format!("no {name} was found to run"));
        return Some(error.with_help("install it, or name one with --compiler"));
    }
    if release_was_asked_for || query.machine.search_clangs().next().is_some() {
        return None;
    }
    Some(Code::CompilerNotFound.note(format!("no clang was found; assuming {used}")))
}
