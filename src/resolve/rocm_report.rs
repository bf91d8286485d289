//! What there is to say about a ROCm release that does not fit a list.

use super::assess::Assessment;
use super::demand::Query;
use super::toolchain::Toolchain;
use crate::base::{Code, Diagnostic, Release, series};
use crate::gpu::{TargetId, rocm};

pub(super) fn describe_missing_target(toolchain: &Toolchain, id: TargetId) -> Diagnostic {
    let mut lacking: Vec<Release> =
        toolchain.range.iter().copied().filter(|&release| !id.is_in_rocm(release)).collect();
    if lacking.is_empty() {
        lacking.extend(toolchain.rocm_version());
    }
    let name =
        if lacking.is_empty() { "this ROCm".to_owned() } else { format!("ROCm {}", series(&lacking, "and")) };
    let verb = if lacking.len() > 1 { "lack" } else { "lacks" };
    let (code, cause) = match (lacking.first().copied(), id.rocm_window()) {
        (Some(release), Some(window)) if release < window.first => {
            (Code::RocmTooOld, format!("it needs {} or newer", window.first))
        }
        (Some(release), Some(rocm::Window { last: Some(last), .. })) if release > last => {
            (Code::RocmTooNew, format!("its last release is {last}"))
        }
        (_, None) => (Code::RocmTooOld, format!("no release up to {} has it", rocm::newest())),
        _ => (Code::RocmTooOld, "neither its compiler nor its device libraries have it".to_owned()),
    };
    code.error(format!("{name} {verb} {id}: {cause}"))
}

/// What is installed comes before what would have to be.
pub(super) fn other_rocms(query: &Query<'_>, assessment: &Assessment, refused: TargetId) -> Vec<String> {
    let list: Vec<TargetId> =
        assessment.wanted.iter().filter_map(|wanted| wanted.target.arch.target_id()).collect();
    let mut lines = Vec::new();
    let mut installed = query.machine.search_rocms();
    if let Some(other) = installed.find(|other| {
        other.release().is_some() && list.iter().all(|&id| other.has_target(query.machine.system, id))
    }) {
        let release = other.release().map(|release| release.to_string()).unwrap_or_default();
        let flag = match query.options.rocm_version {
            Some(_) => format!("--rocm-version={release}"),
            None => format!("--rocm-path={}", other.root.display()),
        };
        lines.push(format!("ROCm {release} is installed: pass {flag}"));
    }
    let mut fitting = rocm::RELEASES.iter().filter(|&&release| list.iter().all(|id| id.is_in_rocm(release)));
    match (fitting.next(), fitting.next_back()) {
        (Some(first), Some(last)) => lines.push(format!("the list builds with ROCm {first} to {last}")),
        (Some(only), None) => lines.push(format!("the list builds with ROCm {only} alone")),
        (None, _) if list.len() > 1 => lines.push(
            "no single ROCm release builds this list; --skip-unsupported drops what this one lacks"
                .to_owned(),
        ),
        (None, _) => {}
    }
    let release = assessment.toolchain.rocm_version();
    let members = refused.processor().members().filter_map(|member| TargetId::named(member.name));
    let members: Vec<TargetId> =
        members.filter(|id| release.is_some_and(|release| id.is_in_rocm(release))).collect();
    if !members.is_empty() {
        lines.push(format!("or name its members: {}", series(members, "and")));
    }
    lines
}

/// Code that builds, but that the ROCm's runtime will not load.
pub(super) fn unloadable_code(query: &Query<'_>, toolchain: &Toolchain) -> Vec<Diagnostic> {
    let Some(release) = toolchain.rocm_version() else { return Vec::new() };
    if !query.demand.rests_on_rocm() {
        let lacking = toolchain.target_ids().filter(|id| !id.is_in_rocm(release));
        return lacking
            .map(|id| describe_missing_target(toolchain, id).demoted("it builds, but will not load here"))
            .collect();
    }
    let named = query.demand.code_object_version.as_ref();
    let is_own_clang = toolchain
        .installed_clang()
        .is_some_and(|clang| clang.is_amds_build(query.machine.system) || clang.is_hipcc());
    let by_default =
        if is_own_clang { None } else { toolchain.clang().map(|clang| clang.default_code_object_version) };
    let Some(version) = named.map(|version| version.number).or(by_default) else { return Vec::new() };
    let Some(first) = rocm::first_with_code_object_version(version).filter(|first| release < *first) else {
        return Vec::new();
    };
    let loadable = (0..version)
        .rev()
        .find(|&older| rocm::first_with_code_object_version(older).is_none_or(|first| first <= release));
    let warning = Code::RocmTooOld
        .warning(format!(
            "ROCm {release} cannot load code object version {version}: that needs {first} or newer"
        ))
        .with_helps(loadable.map(|older| format!("pass -mcode-object-version={older}")));
    vec![match named {
        Some(version) => warning.promoted().at(&version.origin),
        None => warning,
    }]
}
