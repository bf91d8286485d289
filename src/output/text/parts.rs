//! The parts of a package against GPUs, and the policy that would excuse what they lack.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::inspection::style;
use super::table::{BOLD, Cell, DIM, NAME, PLAIN, cell, paragraph, table};
use crate::base::{join, printable};
use crate::verdict::{Excuse, Fleet, NamedGpu, PackageJudge, PackageJudgement, Part, Survey, Verdict};

/// The JSON has them all.
const MOST_ROWS: usize = 40;
const MOST_COLUMNS: usize = 8;

/// One row for each part that some GPU lacks or that is the package's own. It is empty if all parts fare alike.
pub(super) fn part_table(survey: &Survey<'_>, judge: &PackageJudge<'_>, gpus: &[NamedGpu]) -> String {
    let mut seen = IndexSet::new();
    let gpus = gpus.iter().filter(|gpu| seen.insert(gpu.platform.gpu())).take(MOST_COLUMNS);
    let judgements: Vec<PackageJudgement> =
        gpus.filter_map(|gpu| survey.judge_package(judge, gpu.platform)).collect();
    let is_mixed = |found: &PackageJudgement| {
        let has = |runs: bool| {
            found.parts().iter().any(|part| (part.verdict() != Verdict::No) == runs && !is_passed_over(part))
        };
        has(true) && has(false)
    };
    if !judgements.iter().any(is_mixed) {
        return String::new();
    }
    let mut files: IndexMap<&str, BTreeMap<Option<&str>, Vec<Vec<&Part>>>> = IndexMap::new();
    for (column, found) in judgements.iter().enumerate() {
        for part in found.parts() {
            let row = files.entry(part.file()).or_default().entry(part.namespace());
            row.or_insert_with(|| vec![Vec::new(); judgements.len()])[column].push(part);
        }
    }
    let titles = judgements.iter().map(|found| cell(BOLD, found.gpu()));
    let mut rows =
        vec![[cell(DIM, "part"), cell(DIM, "kernels")].into_iter().chain(titles).collect::<Vec<_>>()];
    for (file, namespaces) in &files {
        if rows.len() > MOST_ROWS {
            rows.push(vec![cell(DIM, "More files are in the output of --format=json.")]);
            break;
        }
        rows.push(vec![cell(BOLD, file)]);
        for (namespace, columns) in namespaces {
            let name = namespace.map_or("  no namespace".to_owned(), |name| format!("  {name}::"));
            let kernels: u64 = columns[0].iter().map(|part| part.kernels()).sum();
            let start = [cell(NAME, name), cell(PLAIN, format!("{kernels:>7}"))];
            rows.push(start.into_iter().chain(columns.iter().map(|parts| fate(parts))).collect());
        }
    }
    let excuses: IndexSet<Excuse> =
        judgements.iter().flat_map(|found| found.parts()).filter_map(Part::excuse).collect();
    let key = format!(
        "A number counts the kernels that do not run. In brackets is what does not count: {}.",
        join(&excuses, ", ")
    );
    let key = if excuses.is_empty() { "A number counts the kernels that do not run." } else { &key };
    table("", &rows) + &paragraph("", DIM, key)
}

fn is_passed_over(part: &Part) -> bool {
    part.excuse() == Some(Excuse::Alternative)
}

/// How the kernels of one namespace fare on one GPU.
fn fate(parts: &[&Part]) -> Cell {
    let counts = parts.iter().any(|part| part.excuse().is_none());
    let lacks = parts.iter().any(|part| part.is_lacking());
    let sum = |is_meant: &dyn Fn(&Part) -> bool| -> u64 {
        parts.iter().filter(|part| is_meant(part)).map(|part| part.kernels() + part.unread()).sum()
    };
    let (all, missing) = (sum(&|_| true), sum(&|part| part.verdict() == Verdict::No));
    let worst = parts.iter().map(|part| part.verdict()).max().unwrap_or(Verdict::No);
    match missing {
        _ if lacks && missing == all => cell(style(Verdict::No), "no"),
        _ if lacks => cell(style(Verdict::Partial), format!("-{}", sum(&Part::is_lacking))),
        0 if counts => cell(style(worst), worst),
        _ if missing == 0 || missing == all => cell(DIM, format!("({worst})")),
        _ => cell(DIM, format!("(-{missing})")),
    }
}

/// One line for each part that counts against a package.
pub(super) fn lacking_parts(judgement: &PackageJudgement) -> String {
    let lacking: Vec<&Part> = judgement.parts().iter().filter(|part| part.is_lacking()).collect();
    let more = lacking.len().checked_sub(MOST_COLUMNS + 1).map(|more| format!("{} more parts", more + 1));
    let lines = lacking.iter().take(MOST_COLUMNS).map(ToString::to_string).chain(more);
    lines.map(|line| format!("  {}\n", printable(&line))).collect()
}

/// The tables that would settle each `partial`, as they can be pasted. Those that differ only in the GPU are joined.
pub(crate) fn settling_policies(survey: &Survey<'_>, fleet: &Fleet) -> String {
    let mut gpus_by_table: IndexMap<String, IndexSet<String>> = IndexMap::new();
    for (_, found) in fleet.gpus.iter().flat_map(|gpu| survey.judgements(gpu.platform)) {
        for table in found.policy().into_iter().flat_map(|tables| tables.split("\n\n")) {
            let without_gpus = table.rsplit_once("gpus = ").map_or(table, |(start, _)| start);
            gpus_by_table.entry(without_gpus.to_owned()).or_default().insert(format!("\"{}\"", found.gpu()));
        }
    }
    if gpus_by_table.is_empty() {
        return String::new();
    }
    let tables = gpus_by_table.iter().map(|(table, gpus)| format!("{table}gpus = [{}]\n", join(gpus, ", ")));
    paragraph("", BOLD, "If what is lacking is optional, say so in the file of --policy:")
        + &join(tables, "\n")
}
