//! A plan on one screen, and its defines as a header would have them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::table::{BOLD, Cell, DIM, NAME, PLAIN, WIDTH, cell, styled, table, wrapped};
use crate::base::{Version, join, printable};
use crate::gpu::{Target, Vendor};
use crate::plan::{Defines, Job, Plan};
use crate::request::args::Side;
use crate::resolve::Toolchain;

pub(crate) fn summary(plan: &Plan) -> String {
    let vendors =
        plan.toolchains().iter().map(|toolchain| heading(toolchain) + &passes(plan, toolchain.vendor()));
    let hint = styled(DIM, "(-### prints the commands, --run runs them)");
    let jobs = if plan.has_listed_steps { steps(plan.jobs()) } else { jobs(plan.jobs()) };
    format!("{}\n{} {hint}\n{jobs}", join(vendors, "\n"), styled(BOLD, "Jobs"))
}

fn heading(toolchain: &Toolchain) -> String {
    let mut parts = Vec::new();
    if let Some(compiler) = &toolchain.compiler {
        parts.push(format!("{compiler} ({})", place(compiler.path())));
    }
    let (name, root) = (toolchain.vendor().toolkit(), toolchain.cuda_path().or(toolchain.rocm_path()));
    let release = toolchain.cuda_version().or(toolchain.assumed_rocm).map(Version::from);
    parts.push(match release.or(toolchain.rocm.as_ref().and_then(|rocm| rocm.version)) {
        Some(version) => format!("{name} {version} ({})", place(root)),
        None if root.is_some() => format!("{name} ({})", place(root)),
        None if toolchain.vendor() == Vendor::Nvidia => "no CUDA toolkit".to_owned(),
        None => "no ROCm".to_owned(),
    });
    format!("{}  {}\n", styled(BOLD, toolchain.vendor()), join(parts, ", "))
}

fn place(path: Option<&Path>) -> String {
    match path {
        Some(path) => printable(&path.display().to_string()),
        None => "assumed".to_owned(),
    }
}

/// Names with their values.
type Macros<'a> = Vec<(&'a str, &'a str)>;

/// Each pass with its own macros, and then the macros that several passes share.
fn passes(plan: &Plan, vendor: Vendor) -> String {
    const ALL_TARGETS: &str = "all targets";
    let (targets, mut macros): (Vec<Target>, Vec<Macros<'_>>) = plan
        .targets()
        .filter(|(target, _)| target.vendor() == vendor)
        .map(|(target, defines)| (target, defines.iter().collect()))
        .unzip();
    let host = plan.hosts().filter(|(own, _)| *own == vendor).flat_map(|(_, defines)| defines.iter());
    macros.push(host.collect());
    let of_all_passes = take_shared(&mut macros);
    let of_host = macros.pop().unwrap_or_default();
    let of_all_targets = if targets.len() > 1 { take_shared(&mut macros) } else { Vec::new() };

    let label_width =
        targets.iter().map(|target| target.arch().to_string().len()).fold(ALL_TARGETS.len(), usize::max);
    let macros_width = WIDTH - label_width - 4;
    let mut rows = Vec::new();
    for (target, own) in targets.iter().zip(&macros) {
        rows.push(vec![cell(NAME, target.arch()), cell(PLAIN, description(target))]);
        rows.extend(macros_row("", own, macros_width));
    }
    rows.extend(macros_row(ALL_TARGETS, &of_all_targets, macros_width));
    rows.extend(macros_row("host", &of_host, macros_width));
    rows.extend(macros_row("all passes", &of_all_passes, macros_width));
    table("  ", &rows)
}

/// Takes out of each of `passes` the macros that all of them have.
fn take_shared<'a>(passes: &mut [Macros<'a>]) -> Macros<'a> {
    let sets: Vec<HashSet<_>> = passes.iter().map(|pass| pass.iter().copied().collect()).collect();
    let is_shared = |item: &(&str, &str)| sets.iter().all(|set| set.contains(item));
    let shared = passes[0].iter().copied().filter(is_shared).collect();
    for pass in passes {
        pass.retain(|item| !is_shared(item));
    }
    shared
}

fn macros_row(label: &str, macros: &Macros<'_>, width: usize) -> Option<Vec<Cell>> {
    if macros.is_empty() {
        return None;
    }
    let assignments = macros.iter().map(|(name, value)| format!("{name}={value}"));
    Some(vec![cell(DIM, label), wrapped(PLAIN, assignments, width)])
}

/// Such as `machine code + PTX from compute_75 (Turing)`.
fn description(target: &Target) -> String {
    let kinds = [(target.machine_code(), "machine code"), (target.ptx(), "PTX"), (target.lto(), "LTO-IR")];
    let mut text = join(kinds.into_iter().filter(|(is_built, _)| *is_built).map(|(_, name)| name), " + ");
    if let Some(name) = target.virtual_arch() {
        text += &format!(" from {name}");
    }
    if let Some(family) = target.arch().family() {
        text += &format!(" ({family})");
    }
    text
}

fn jobs(jobs: &[Job]) -> String {
    let made: HashSet<&PathBuf> = jobs.iter().flat_map(Job::outputs).collect();
    let read: HashSet<&PathBuf> = jobs.iter().flat_map(Job::inputs).collect();
    // A file that one job makes for another is shown without its folder.
    let shown = |path: &PathBuf| match path.file_name() {
        Some(name) if made.contains(path) && read.contains(path) => name.display().to_string(),
        _ => path.display().to_string(),
    };
    let mut rows = Vec::new();
    for job in jobs {
        let mut flow: Vec<String> = job.inputs().iter().map(shown).collect();
        flow.push("->".to_owned());
        flow.extend(job.outputs().iter().map(shown));
        if job.outputs().is_empty() {
            flow.push("(no file)".to_owned());
        }
        let arch = job.arch().map(|arch| arch.to_string()).unwrap_or_default();
        rows.push(vec![cell(PLAIN, job.kind()), cell(NAME, arch), wrapped(PLAIN, flow, WIDTH - 30)]);
    }
    table("  ", &rows)
}

/// A compiler's own steps pass many files to each other, so each is shown by its tool and its main output.
fn steps(jobs: &[Job]) -> String {
    let read: HashSet<&PathBuf> = jobs.iter().flat_map(Job::inputs).collect();
    let mut rows = Vec::new();
    for job in jobs {
        let output = match job.outputs().first() {
            Some(path) if job.outputs().iter().any(|output| read.contains(output)) => {
                path.file_name().unwrap_or_default().display().to_string()
            }
            Some(path) => path.display().to_string(),
            None => "(no file)".to_owned(),
        };
        let arch = job.arch().map(|arch| arch.to_string()).unwrap_or_default();
        let output = cell(PLAIN, format!("-> {output}"));
        rows.push(vec![cell(PLAIN, job.kind()), cell(NAME, arch), cell(PLAIN, job.tool()), output]);
    }
    table("  ", &rows)
}

/// What `-dM -E` prints: the host passes' macros, or with device-only those of the device passes.
pub(crate) fn defines(plan: &Plan, side: Side) -> String {
    let passes: Vec<(String, &Defines)> = if side == Side::Device {
        plan.targets().map(|(target, defines)| (target.to_string(), defines)).collect()
    } else {
        plan.hosts().map(|(vendor, defines)| (format!("host ({})", vendor.language()), defines)).collect()
    };
    let mut text = String::new();
    for (name, defines) in &passes {
        if passes.len() > 1 {
            text += &format!("// {name}\n");
        }
        text.extend(defines.iter().map(|(name, value)| format!("#define {name} {value}\n")));
    }
    text
}
