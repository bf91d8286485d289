//! What a machine has: the list of `toolkits`, and `doctor`'s report.

use std::path::Path;

use super::diagnostics::render;
use super::table::{BAD, BOLD, Cell, DIM, FAIR, GOOD, NAME, PLAIN, cell, header, styled, table};
use crate::base::join;
use crate::discover::{Installation, InstallationKind, Lack};
use crate::doctor::{Checkup, ToolCheck};
use crate::request::BuildTool;

/// The findings are part of it, so that one stream holds all that a bug report needs. `home` is shown as `~`.
pub(crate) fn checkup(checkup: &Checkup, home: Option<&Path>) -> String {
    let shorten = |text: String| match home.filter(|home| home.parent().is_some()) {
        Some(home) => text.replace(&format!("{}/", home.components().as_path().display()), "~/"),
        None => text,
    };
    let (os, cpu) = (std::env::consts::OS, std::env::consts::ARCH);
    let mut parts =
        vec![styled(BOLD, format!("offload-driver {} on {os} {cpu}", env!("CARGO_PKG_VERSION"))) + "\n"];
    if !checkup.tools.is_empty() {
        let mut rows = vec![header(&["tool", "toolkit", "host", "trial", "compiler"])];
        rows.extend(checkup.tools.iter().map(row_of));
        parts.push(table("", &rows));
    }
    parts.push(gpus(checkup));
    let (errors, others): (Vec<_>, Vec<_>) = checkup.diagnostics.iter().partition(|found| found.is_error());
    let conclusion =
        if errors.is_empty() { styled(GOOD, "Nothing is broken.") + "\n" } else { String::new() };
    parts.push(errors.into_iter().chain(others).map(render).chain([conclusion]).collect());
    shorten(join(parts, "\n"))
}

fn row_of(check: &ToolCheck) -> Vec<Cell> {
    let toolkit = check
        .release
        .map_or(check.vendor.to_string(), |release| format!("{} {release}", check.vendor.toolkit()));
    let host = check.host.as_ref().map_or("-".to_owned(), |host| format!("{} {}", host.kind, host.major));
    vec![
        cell(NAME, check.tool.map_or("-", BuildTool::name)),
        cell(PLAIN, toolkit),
        cell(PLAIN, host),
        if check.compiles { cell(GOOD, "compiles") } else { cell(BAD, "fails") },
        cell(PLAIN, format!("{} ({})", check.compiler.display(), check.found_by)),
    ]
}

fn gpus(checkup: &Checkup) -> String {
    let names = join(checkup.fleet.gpus.iter().map(|gpu| gpu.platform.gpu()), ", ");
    let mut rows = vec![vec![
        cell(DIM, "GPUs"),
        cell(PLAIN, checkup.no_gpu.as_ref().map_or(names, |reasons| format!("none ({reasons})"))),
    ]];
    let release =
        checkup.fleet.gpus.iter().find_map(|gpu| gpu.platform.driver).or(checkup.fleet.nvidia_driver());
    let facts: Vec<String> =
        checkup.driver.iter().cloned().chain(release.map(|release| format!("for CUDA {release}"))).collect();
    if !facts.is_empty() {
        rows.push(vec![cell(DIM, "driver"), cell(PLAIN, facts.join(", "))]);
    }
    table("", &rows)
}

pub(crate) fn installations(found: &[Installation]) -> String {
    let mut rows = vec![header(&["", "version", "found by", "path"])];
    for kind in [InstallationKind::Cuda, InstallationKind::Rocm, InstallationKind::Clang] {
        let of_kind: Vec<&Installation> =
            found.iter().filter(|installation| installation.kind() == kind).collect();
        if of_kind.is_empty() {
            rows.push(vec![cell(BOLD, kind), cell(DIM, "none found")]);
        }
        rows.extend(of_kind.into_iter().flat_map(rows_of));
    }
    table("", &rows)
}

/// One row for the installation, and one for each package that it lacks.
fn rows_of(installation: &Installation) -> Vec<Vec<Cell>> {
    let mut rows = vec![vec![
        cell(BOLD, installation.kind()),
        cell(PLAIN, installation.version().unwrap_or("unknown")),
        cell(PLAIN, installation.found_by()),
        cell(PLAIN, installation.path().display()),
    ]];
    for same_remedy in installation.lacks().chunk_by(|a, b| a.remedy() == b.remedy()) {
        let files = join(same_remedy.iter().map(Lack::file), ", ");
        rows.push(vec![cell(PLAIN, ""), cell(FAIR, format!("lacks {files}: {}", same_remedy[0].remedy()))]);
    }
    rows
}
