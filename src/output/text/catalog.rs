//! The catalogue as a table, a chart, or one architecture in full.

use super::table::{BOLD, Cell, DIM, FAIR, GOOD, NAME, PLAIN, WIDTH, cell, header, styled, table, wrapped};
use crate::base::{Release, join};
use crate::gpu::{Arch, Capability, Sm, TargetId, Vendor, cuda, rocm};
use crate::output::json::ArchRecord;

pub(crate) fn overview(archs: &[Arch]) -> String {
    let mut nvidia = vec![header(&["NVIDIA", "family", "virtual", "CUDA", "PTX", "clang", "such as"])];
    let mut amd = vec![header(&["AMD", "generation", "wave", "generic", "ROCm", "clang", "such as"])];
    for &arch in archs {
        match arch.vendor() {
            Vendor::Nvidia => nvidia.push(nvidia_row(arch)),
            Vendor::Amd => amd.push(amd_row(arch)),
        }
    }
    join([nvidia, amd].iter().filter(|rows| rows.len() > 1).map(|rows| table("", rows)), "\n")
}

fn nvidia_row(arch: Arch) -> Vec<Cell> {
    let record = ArchRecord::new(arch);
    vec![
        cell(NAME, arch),
        cell(PLAIN, record.family.unwrap_or_default()),
        cell(PLAIN, record.r#virtual.as_deref().unwrap_or_default()),
        cell(PLAIN, cuda_range(&record)),
        cell(PLAIN, record.lowest_ptx_isa.unwrap_or_default()),
        cell(PLAIN, clang_range(arch)),
        cell(PLAIN, record.products.first().copied().unwrap_or_default()),
    ]
}

fn amd_row(arch: Arch) -> Vec<Cell> {
    let record = ArchRecord::new(arch);
    let code_name = record.other_names.first().map(String::as_str);
    vec![
        cell(NAME, arch),
        cell(PLAIN, record.family.unwrap_or_default()),
        cell(PLAIN, join(&record.wavefront_sizes, ",")),
        cell(PLAIN, record.generic.unwrap_or_default()),
        cell(PLAIN, rocm_range(arch)),
        cell(PLAIN, clang_range(arch)),
        cell(PLAIN, record.products.first().copied().or(code_name).unwrap_or_default()),
    ]
}

/// Empty for an architecture that is not NVIDIA's.
fn cuda_range(record: &ArchRecord) -> String {
    match (&record.first_cuda, &record.last_cuda) {
        (Some(first), Some(last)) => format!("{first} to {last}"),
        (Some(first), None) => format!("{first} and later"),
        (None, _) => String::new(),
    }
}

/// Empty for an architecture that is not AMD's.
fn rocm_range(arch: Arch) -> String {
    let window = |id: TargetId| id.rocm_window().map_or("none".to_owned(), |window| window.to_string());
    arch.target_id().map(window).unwrap_or_default()
}

fn clang_range(arch: Arch) -> String {
    arch.clang_range().unwrap_or_else(|| "none".to_owned())
}

pub(crate) fn details(arch: Arch) -> String {
    let record = ArchRecord::new(arch);
    let mut cuda = cuda_range(&record);
    if let Some(from) = &record.deprecated_from_cuda {
        cuda += &format!(", deprecated from {from}");
    }
    let wavefronts = if arch.vendor() == Vendor::Amd { record.wavefront_sizes } else { Vec::new() };
    let facts = [
        ("virtual target", record.r#virtual.unwrap_or_default()),
        ("CUDA", cuda),
        ("ROCm", rocm_range(arch)),
        ("supported by AMD", record.supported_by_amd.unwrap_or_default()),
        ("lowest PTX ISA", record.lowest_ptx_isa.unwrap_or_default()),
        ("clang", clang_range(arch)),
        ("also called", join(record.other_names, ", ")),
        ("generic target", record.generic.unwrap_or_default().to_owned()),
        ("ELF machine", record.elf_machine.map(|number| format!("{number:#04x}")).unwrap_or_default()),
        ("wavefront", join(wavefronts, " or ")),
        ("largest grid", join(record.grid_limits.into_iter().flatten(), " x ")),
        ("features", join(record.features, ", ")),
        ("capabilities", join(record.capabilities, ", ")),
        ("runs on", join(record.runs_on, ", ")),
        ("products", join(record.products, ", ")),
    ];
    let mut rows = Vec::new();
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        let items = value.split_inclusive(", ").map(str::trim_end);
        rows.push(vec![cell(DIM, label), wrapped(PLAIN, items, WIDTH - 18)]);
    }
    let family = record.family.unwrap_or_default();
    format!("{}  {} {family}\n{}", styled(BOLD, arch), arch.vendor(), table("  ", &rows))
}

pub(crate) fn capabilities() -> String {
    let row = |capability: Capability| vec![cell(NAME, capability), cell(PLAIN, capability.description())];
    table("", &Capability::all().map(row).collect::<Vec<_>>())
}

/// For each vendor, one line for each architecture and one column for each release.
pub(crate) fn chart(archs: &[Arch]) -> String {
    let (builds, lesser, missing) = (styled(GOOD, "■"), styled(FAIR, "□"), styled(DIM, "·"));
    let mut charts = Vec::new();
    let lines: String = archs.iter().filter_map(|arch| chart_line(arch.sm()?)).collect();
    if !lines.is_empty() {
        let releases: Vec<Release> = cuda::RELEASES.iter().map(|facts| facts.release).collect();
        let heading = chart_heading("CUDA    ", &releases, 2);
        charts.push(format!("{heading}{lines}\n{builds} builds  {lesser} builds, but is deprecated  {missing} does not build\n"));
    }
    let lines: String = archs.iter().filter_map(|arch| rocm_chart_line(arch.target_id()?)).collect();
    if !lines.is_empty() {
        let heading = chart_heading(&format!("{:16}", "ROCm"), rocm::RELEASES, 3);
        charts.push(format!(
            "{heading}{lines}\n{builds} supported by AMD  {lesser} builds  {missing} does not build\n"
        ));
    }
    join(charts, "\n")
}

/// Each major release stands above the first of its minor ones.
fn chart_heading(title: &str, releases: &[Release], column: usize) -> String {
    let (mut majors, mut minors) = (title.to_owned(), " ".repeat(title.len()));
    for releases in releases.chunk_by(|a, b| a.major() == b.major()) {
        majors += &format!("{:<width$}", releases[0].major(), width = column * releases.len());
        minors.extend(releases.iter().map(|release| format!("{:<column$}", release.minor())));
    }
    format!("{}\n{}\n", styled(BOLD, majors + "clang"), styled(DIM, minors.trim_end()))
}

fn rocm_chart_line(id: TargetId) -> Option<String> {
    let mut line = styled(NAME, format!("{id:16}"));
    for &release in rocm::RELEASES {
        line += &if id.official_support().is_some_and(|window| window.has(release)) {
            styled(GOOD, "■  ")
        } else if id.is_in_rocm(release) {
            styled(FAIR, "□  ")
        } else {
            styled(DIM, "·  ")
        };
    }
    Some(format!("{line}{}\n", Arch::Amd(id).clang_range()?))
}

fn chart_line(sm: Sm) -> Option<String> {
    let facts = sm.facts()?;
    let mut line = styled(NAME, format!("{:8}", facts.sm));
    for release in cuda::RELEASES.iter().map(|facts| facts.release) {
        line += &if !facts.is_built_by(release) {
            styled(DIM, "· ")
        } else if facts.deprecated_from.is_some_and(|from| from <= release) {
            styled(FAIR, "□ ")
        } else {
            styled(GOOD, "■ ")
        };
    }
    match facts.first_clang {
        Some(first) => Some(format!("{line}{first}+\n")),
        None => Some(format!("{line}none\n")),
    }
}
