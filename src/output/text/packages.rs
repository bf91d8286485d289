//! Packages against GPUs, with the failures explained below.

use anstyle::Style;
use indexmap::{IndexMap, IndexSet};
use unicode_width::UnicodeWidthStr;

use super::inspection::{file_tables, matrix, verdicts};
use super::parts::{lacking_parts, part_table};
use super::table::{
    BAD, BOLD, Cell, DIM, FAIR, GOOD, NAME, PLAIN, WIDTH, cell, header, paragraph, styled, table, wrapped,
};
use crate::base::{file_size, join, printable, series};
use crate::binary::Package;
use crate::gpu::{Vendor, gpu_named};
use crate::verdict::{Fleet, NamedGpu, PackageJudge, PackageJudgement, PackageVerdict, Survey, Verdict};

/// The columns of an environment's table where no GPU is named.
const COMMON_GPUS: [&str; 12] = [
    "V100", "T4", "A100", "L4", "H100", "B200", "RTX 5090", "MI250X", "MI300X", "MI355X", "RX 7900",
    "RX 9070",
];
/// A longer name gives way to its architecture in a column's title.
const LONGEST_TITLE: usize = 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Packages,
    FilesToo,
}

pub(crate) fn summary(survey: &Survey<'_>, fleet: &Fleet, detail: Detail) -> String {
    let mut parts =
        if detail == Detail::FilesToo { file_tables(survey.inspection, fleet) } else { Vec::new() };
    match &survey.judges[..] {
        [only] => parts.extend(one_package(survey, only, fleet)),
        _ if fleet.gpus.is_empty() => parts.extend(environment(survey, &common_gpus(survey, fleet))),
        _ => parts.extend(environment(survey, &fleet.gpus)),
    }
    // A GPU for which no package has any code has no failure in the table.
    let is_unexplained = |gpu: &NamedGpu| {
        survey.judges.iter().all(|judge| survey.judge_package(judge, gpu.platform).is_none())
    };
    if fleet.gpus.iter().any(is_unexplained) {
        parts.push(verdicts(survey, fleet));
    }
    parts.retain(|part| !part.is_empty());
    join(parts, "\n")
}

fn one_package(survey: &Survey<'_>, judge: &PackageJudge<'_>, fleet: &Fleet) -> Vec<String> {
    let package = judge.package;
    let driver = judge.reach().minimum_driver().map(|version| format!("driver {version} or newer"));
    let facts = join(package.cpu().map(str::to_owned).into_iter().chain(driver), ", ");
    let heading = format!("{}  {facts}", styled(BOLD, printable(&package.label())));
    let mut parts = vec![format!("{}\n{}", heading.trim_end(), totals(judge))];
    if !fleet.gpus.is_empty() {
        parts.push(verdicts_of_package(survey, judge, fleet));
        parts.push(part_table(survey, judge, &fleet.gpus));
        return parts;
    }
    for vendor in Vendor::ALL.into_iter().filter(|vendor| judge.has_code_for(*vendor)) {
        let judged = |gpu| judge.judge(fleet.platform_of(gpu));
        let verdict = |gpu| match judged(gpu).verdict() {
            PackageVerdict::Native => Verdict::Native,
            PackageVerdict::Jit => Verdict::Jit,
            PackageVerdict::Partial | PackageVerdict::Unknown => Verdict::Partial,
            PackageVerdict::No => Verdict::No,
        };
        parts.push(matrix(vendor, verdict));
    }
    parts
}

fn totals(judge: &PackageJudge<'_>) -> String {
    let mut rows = vec![header(&["arch", "kind", "count   in files   unpacked"])];
    for image in judge.package.totals() {
        let sizes = [image.compressed_bytes(), image.uncompressed_bytes()].map(file_size);
        let numbers = format!("{:>5}  {:>9}  {:>9}", image.count(), sizes[0], sizes[1]);
        rows.push(vec![cell(NAME, image.name()), cell(PLAIN, image.kind()), cell(PLAIN, numbers)]);
    }
    if rows.len() == 1 { String::new() } else { table("  ", &rows) }
}

fn verdicts_of_package(survey: &Survey<'_>, judge: &PackageJudge<'_>, fleet: &Fleet) -> String {
    let label_width = fleet.gpus.iter().map(|gpu| gpu.label().width()).max().unwrap_or(0).min(40);
    let sentence = |style, text: &str| wrapped(style, text.split(' '), WIDTH - label_width - 12);
    let mut rows = Vec::new();
    for gpu in &fleet.gpus {
        let Some(judgement) = survey.judge_package(judge, gpu.platform) else { continue };
        let verdict = cell(style(judgement.verdict()), judgement.verdict());
        rows.push(vec![cell(BOLD, gpu.label()), verdict, sentence(PLAIN, &grounds(&judgement))]);
        rows.extend(judgement.help().map(|help| vec![cell(PLAIN, ""), cell(PLAIN, ""), sentence(DIM, help)]));
    }
    table("", &rows)
}

fn common_gpus(survey: &Survey<'_>, fleet: &Fleet) -> Vec<NamedGpu> {
    let known = COMMON_GPUS.into_iter().filter_map(|name| Some((name, gpu_named(name).ok()?)));
    known
        .filter(|(_, gpu)| survey.judges.iter().any(|judge| judge.has_code_for(gpu.vendor())))
        .map(|(name, gpu)| NamedGpu::unnamed(name, fleet.platform_of(gpu)))
        .collect()
}

/// The table, in as many parts as the screen's width asks for, and what it leaves to say.
fn environment(survey: &Survey<'_>, gpus: &[NamedGpu]) -> Vec<String> {
    if survey.judges.is_empty() || gpus.is_empty() {
        return Vec::new();
    }
    // GPUs that differ only in their name get the same verdicts.
    let mut seen = IndexSet::new();
    let gpus: Vec<&NamedGpu> = gpus.iter().filter(|gpu| seen.insert(gpu.platform)).collect();
    let label_width = rows_of(survey).map(|judge| judge.package.label().width()).max().unwrap_or(0);
    let mut parts: Vec<String> =
        columns_that_fit(&gpus, WIDTH.saturating_sub(label_width + "  525.60.13".len()))
            .into_iter()
            .map(|columns| verdict_table(survey, columns))
            .collect();

    let mut judgements = survey
        .judges
        .iter()
        .flat_map(|judge| gpus.iter().filter_map(|gpu| survey.judge_package(judge, gpu.platform)));
    let mut notes = String::new();
    if judgements.any(|judgement| has_excused_lack(&judgement)) {
        let note = "* Some kernels do not run, and are excused. Most working packages have such kernels.";
        notes += &paragraph("", DIM, note);
    }
    let needs = survey
        .judges
        .iter()
        .filter_map(|judge| Some((judge.reach().minimum_driver()?, judge.package.label())));
    if let Some((version, package)) = needs.rev().max_by(|left, right| left.0.cmp(&right.0)) {
        notes += &paragraph("", PLAIN, &format!("The minimum NVIDIA driver is {version}, for {package}."));
    }
    parts.push(notes);
    parts.extend(survey.judges.iter().map(|judge| failures(survey, judge, &gpus)));
    parts
}

/// A package with only relocatable code, such as a static runtime, runs nowhere by itself.
fn rows_of<'s>(survey: &'s Survey<'s>) -> impl Iterator<Item = &'s PackageJudge<'s>> {
    let has_row = |package: &Package| package.totals().next().is_some() || package.files.is_empty();
    survey.judges.iter().filter(move |judge| has_row(judge.package) || !judge.is_whole())
}

fn has_excused_lack(judgement: &PackageJudgement) -> bool {
    judgement.verdict().runs() && judgement.extras_missing() > 0
}

fn columns_that_fit<'g>(mut gpus: &'g [&'g NamedGpu], room: usize) -> Vec<&'g [&'g NamedGpu]> {
    let width = |gpu: &NamedGpu| {
        title(gpu).width().max(gpu.own_driver.as_deref().map_or(0, str::len)).max("partial".len()) + 2
    };
    let mut parts = Vec::new();
    loop {
        let fits = |count: &usize| gpus[..*count].iter().map(|gpu| width(gpu)).sum::<usize>() <= room;
        let (part, rest) = gpus.split_at((1..=gpus.len()).rfind(fits).unwrap_or(gpus.len().min(1)));
        parts.push(part);
        if rest.is_empty() {
            return parts;
        }
        gpus = rest;
    }
}

fn title(gpu: &NamedGpu) -> String {
    let mut name = gpu.name.as_str();
    for brand in ["NVIDIA ", "GeForce ", "Tesla ", "AMD ", "Instinct ", "Radeon "] {
        name = name.strip_prefix(brand).unwrap_or(name);
    }
    if name.width() > LONGEST_TITLE || name == "native" {
        gpu.platform.gpu().to_string()
    } else {
        name.to_owned()
    }
}

fn verdict_table(survey: &Survey<'_>, gpus: &[&NamedGpu]) -> String {
    let row = |first: Cell, cells: Vec<Cell>, last: Cell| {
        [first].into_iter().chain(cells).chain([last]).collect::<Vec<_>>()
    };
    let titles = gpus.iter().map(|gpu| cell(BOLD, title(gpu)));
    let mut rows = vec![row(cell(DIM, "package"), titles.collect(), cell(DIM, "driver"))];
    if gpus.iter().any(|gpu| gpu.own_driver.is_some()) {
        let drivers = gpus.iter().map(|gpu| cell(DIM, gpu.own_driver.as_deref().unwrap_or_default()));
        rows.push(row(cell(PLAIN, ""), drivers.collect(), cell(PLAIN, "")));
    }
    for judge in rows_of(survey) {
        let verdict = |gpu: &&NamedGpu| match survey.judge_package(judge, gpu.platform) {
            Some(found) if has_excused_lack(&found) => {
                cell(style(found.verdict()), format!("{}*", found.verdict()))
            }
            Some(found) => cell(style(found.verdict()), found.verdict()),
            None => cell(DIM, "-"),
        };
        let driver = cell(PLAIN, judge.reach().minimum_driver().unwrap_or_default());
        rows.push(row(cell(NAME, judge.package.label()), gpus.iter().map(verdict).collect(), driver));
    }
    table("", &rows)
}

/// Why a package does not run on some of the GPUs. It is empty if it runs on all.
fn failures(survey: &Survey<'_>, judge: &PackageJudge<'_>, gpus: &[&NamedGpu]) -> String {
    let mut gpus_by_grounds: IndexMap<(PackageVerdict, String), Vec<String>> = IndexMap::new();
    for gpu in gpus {
        let Some(found) = survey.judge_package(judge, gpu.platform).filter(|found| !found.verdict().runs())
        else {
            continue;
        };
        let mut words = match found.verdict() {
            PackageVerdict::Partial => lacking_parts(&found),
            _ => paragraph("  ", PLAIN, &grounds(&found)),
        };
        words.extend(found.help().map(|help| paragraph("  ", DIM, help)));
        gpus_by_grounds.entry((found.verdict(), words)).or_default().push(gpu.label());
    }
    let mut text = String::new();
    for ((verdict, words), labels) in gpus_by_grounds {
        let outcome = match verdict {
            PackageVerdict::Partial => format!("runs only in part on {}, without", series(labels, "and")),
            PackageVerdict::Unknown => "has no verdict".to_owned(),
            _ => format!("does not run on {}", series(labels, "or")),
        };
        text += &(paragraph("", BOLD, &format!("{} {outcome}", survey.label(judge.package))) + &words);
    }
    text
}

/// The reason for `partial` names its files itself.
fn grounds(judgement: &PackageJudgement) -> String {
    match judgement.decided_by().filter(|_| judgement.verdict() != PackageVerdict::Partial) {
        Some(file) => format!("{file}: {}", judgement.reason()),
        None => judgement.reason().to_owned(),
    }
}

fn style(verdict: PackageVerdict) -> Style {
    match verdict {
        PackageVerdict::Native => GOOD,
        PackageVerdict::Jit | PackageVerdict::Partial | PackageVerdict::Unknown => FAIR,
        PackageVerdict::No => BAD,
    }
}
