//! What `inspect` found in files, and where it runs.

use anstyle::Style;
use indexmap::IndexMap;

use super::table::{
    BAD, BOLD, Cell, DIM, FAIR, GOOD, NAME, PLAIN, WIDTH, cell, header, styled, table, wrapped,
};
use crate::base::{file_size, join, printable};
use crate::binary::{GpuFile, Image, Inspection};
use crate::gpu::{Arch, Isa, Vendor};
use crate::verdict::{Fleet, Survey, Verdict};

const VERDICTS: [Verdict; 4] = [Verdict::Native, Verdict::Jit, Verdict::Partial, Verdict::No];

/// For a single file: its images, and then the verdicts on the fleet. Where that has no GPU, all known GPUs are judged.
pub(crate) fn summary(survey: &Survey<'_>, fleet: &Fleet) -> String {
    let mut parts = file_tables(survey.inspection, fleet);
    if fleet.gpus.is_empty() {
        let containers = || survey.inspection.files().iter().flat_map(|file| file.containers());
        let has_code = |vendor: &Vendor| containers().any(|(container, _)| container.vendor == *vendor);
        let verdict = |gpu| survey.judge(fleet.platform_of(gpu)).verdict();
        parts.extend(Vendor::ALL.into_iter().filter(has_code).map(|vendor| matrix(vendor, verdict)));
    } else {
        parts.push(verdicts(survey, fleet));
    }
    join(parts, "\n")
}

/// The images of each file that has some.
pub(super) fn file_tables(inspection: &Inspection, fleet: &Fleet) -> Vec<String> {
    let files: Vec<&GpuFile> = inspection.files().iter().filter(|file| file.has_code()).collect();
    let table_of = |file: &&GpuFile| {
        let own_verdicts = if files.len() > 1 { verdicts_of_file(file, fleet) } else { String::new() };
        format!("{}{own_verdicts}\n{}", styled(BOLD, printable(file.path())), images(file))
    };
    files.iter().map(table_of).collect()
}

pub(super) fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Native => GOOD,
        Verdict::Jit | Verdict::Partial => FAIR,
        Verdict::No => BAD,
    }
}

fn images(file: &GpuFile) -> String {
    let (relocatable, loadable): (Vec<&Image>, Vec<&Image>) =
        file.images().partition(|image| image.is_relocatable());
    let mut rows = vec![header(&["arch", "kind", "count       size"])];
    rows.extend(loadable.into_iter().map(image_row));
    if !relocatable.is_empty() {
        rows.push(vec![cell(DIM, "relocatable, which no driver loads:")]);
        rows.extend(relocatable.into_iter().map(image_row));
    }
    table("  ", &rows)
}

fn image_row(image: &Image) -> Vec<Cell> {
    let version = match (image.ptx_isa(), image.code_object_version()) {
        (Some(isa), _) => format!("PTX ISA {isa}"),
        (None, Some(version)) => format!("version {version}"),
        (None, None) => String::new(),
    };
    let numbers = format!("{:>5}  {:>9}", image.count(), file_size(image.bytes()));
    vec![cell(NAME, image.name()), cell(PLAIN, image.kind()), cell(PLAIN, numbers), cell(PLAIN, version)]
}

/// One line. It leaves out the GPUs of a vendor for which the file has no loadable code.
fn verdicts_of_file(file: &GpuFile, fleet: &Fleet) -> String {
    let mut line = String::new();
    for gpu in &fleet.gpus {
        let judgement = file.judge_on(gpu.platform);
        if judgement.tally.total() > 0 {
            let verdict = styled(style(judgement.verdict()), judgement.verdict());
            line += &format!("  {}: {verdict}", gpu.platform.gpu());
        }
    }
    line
}

pub(super) fn verdicts(survey: &Survey<'_>, fleet: &Fleet) -> String {
    let label_width = fleet.gpus.iter().map(|gpu| gpu.label().len()).max().unwrap_or(0).min(30);
    let mut rows = Vec::new();
    for gpu in &fleet.gpus {
        let (label, judgement) = (gpu.label(), survey.judge(gpu.platform));
        let sentence = |style, text: &str| wrapped(style, text.split(' '), WIDTH - label_width - 12);
        let verdict = cell(style(judgement.verdict()), judgement.verdict());
        rows.push(vec![cell(BOLD, &label), verdict, sentence(PLAIN, judgement.reason())]);
        if let Some(help) = judgement.help() {
            rows.push(vec![cell(PLAIN, ""), cell(PLAIN, ""), sentence(DIM, help)]);
        }
    }
    table("", &rows)
}

/// One row for each generation, one column for each verdict that occurs.
pub(super) fn matrix(vendor: Vendor, verdict_on: impl Fn(Arch) -> Verdict) -> String {
    let mut generations: IndexMap<&str, Vec<(Arch, Verdict)>> = IndexMap::new();
    for gpu in Arch::all().filter(|&gpu| gpu.vendor() == vendor && gpu.is_gpu() && !was_renamed(gpu)) {
        let verdict = verdict_on(gpu);
        generations.entry(gpu.family().unwrap_or_default()).or_default().push((gpu, verdict));
    }
    // A generation that is long gone is shown only if the file serves it.
    generations
        .retain(|_, gpus| gpus.iter().any(|&(gpu, verdict)| verdict != Verdict::No || !is_historic(gpu)));
    let occurs = |wanted: &Verdict| generations.values().flatten().any(|(_, verdict)| verdict == wanted);
    let columns: Vec<Verdict> = VERDICTS.into_iter().filter(occurs).collect();

    let mut titles = vec![cell(BOLD, "Runs on")];
    titles.extend(columns.iter().map(|verdict| cell(BOLD, verdict)));
    let mut rows = vec![titles];
    for (generation, gpus) in &generations {
        let mut row = vec![cell(PLAIN, format!("  {generation}"))];
        for &column in &columns {
            let names = gpus.iter().filter(|(_, verdict)| *verdict == column).map(|(gpu, _)| gpu);
            row.push(wrapped(style(column), names, (WIDTH - 18) / columns.len()));
        }
        rows.push(row);
    }
    table("", &rows)
}

/// Such a chip stands under its present name.
fn was_renamed(gpu: Arch) -> bool {
    gpu.sm().and_then(|sm| sm.facts()).is_some_and(|facts| facts.renamed_to.is_some())
}

/// Older than Maxwell or Vega.
fn is_historic(gpu: Arch) -> bool {
    match gpu {
        Arch::Nvidia(sm) => sm.major() < 5,
        Arch::Amd(id) => matches!(id.isa(), Isa::R600 | Isa::Gfx(..9)),
    }
}
