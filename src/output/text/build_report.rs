//! `report`, on one screen.

use std::cmp::Reverse;
use std::path::Path;

use super::table::{BAD, BOLD, Cell, NAME, PLAIN, cell, header, styled, table};
use crate::base::{file_size, join, memory_size, printable, shell};
use crate::report::wording::{self, duration, share};
use crate::report::{BuildReport, SourceCost};

const MOST_SOURCES: usize = 5;

/// What `exec` ends with. `folder` has the record.
pub(crate) fn short(report: &BuildReport, folder: &Path) -> String {
    let folder = printable(&String::from_utf8_lossy(&shell::quoted(folder)));
    format!("{}{}More: offload-driver report {folder}\n", lines(wording::headline(report)), costs(report))
}

pub(crate) fn full(report: &BuildReport) -> String {
    let (saving, list) = wording::saving(report);
    let parts = [
        lines(wording::headline(report)),
        costs(report),
        sources(report),
        fallbacks(report) + &lines(report.architectures().iter().filter_map(wording::same_ptx)),
        lines(saving)
            + &list.map(|list| format!("  {}\n", styled(BOLD, printable(list)))).unwrap_or_default(),
    ];
    join(parts.iter().filter(|part| !part.is_empty()), "\n")
}

fn lines(sentences: impl IntoIterator<Item = String>) -> String {
    sentences.into_iter().map(|sentence| printable(&sentence) + "\n").collect()
}

fn right_aligned(text: impl AsRef<str>, width: usize) -> Cell {
    cell(PLAIN, format!("{:>width$}", text.as_ref()))
}

fn costs(report: &BuildReport) -> String {
    let prefix = wording::shared_prefix(report);
    let time = |name, seconds| {
        vec![name, right_aligned(duration(seconds), 9), right_aligned(share(report, seconds), 5)]
    };
    let mut rows = vec![header(&["architecture", " CPU time", "share", "in objects", "largest step"])];
    for cost in report.architectures() {
        let mut row = time(cell(NAME, cost.name()), cost.cpu_seconds());
        row.push(right_aligned(file_size(cost.bytes()), 10));
        row.extend(cost.largest_step.iter().map(|step| {
            let (memory, path) =
                (memory_size(step.peak_memory), step.path.strip_prefix(&prefix).unwrap_or(&step.path));
            cell(PLAIN, format!("{memory} in {}, {} of {path}", duration(step.cpu_seconds), step.tool))
        }));
        rows.push(row);
    }
    rows.push(time(cell(PLAIN, "host"), report.totals.host_cpu_seconds));
    if report.sources().iter().any(|source| source.is_undivided) {
        rows.push(time(cell(PLAIN, "not divided"), report.totals.undivided_cpu_seconds));
    }
    table("", &rows)
}

/// Those with the most time, and then those with the most memory.
fn sources(report: &BuildReport) -> String {
    let (all, prefix) = (report.sources(), wording::shared_prefix(report));
    let mut rankings = vec![("most time", all.iter().collect::<Vec<_>>())];
    // Of a few sources, the first ranking shows all.
    if all.len() > MOST_SOURCES {
        let mut largest: Vec<&SourceCost> = all.iter().collect();
        largest.sort_by_key(|source| Reverse(source.peak_memory()));
        rankings.push(("most memory", largest));
    }
    let row = |source: &SourceCost| {
        let path = source.path().strip_prefix(&prefix).unwrap_or(source.path());
        let name = if source.is_undivided { format!("{path} (not divided)") } else { path.to_owned() };
        let (time, memory) = (duration(source.cpu_seconds()), memory_size(source.peak_memory()));
        vec![right_aligned(time, 9), right_aligned(memory, 9), cell(PLAIN, name)]
    };
    let mut rows = Vec::new();
    for (title, sources) in rankings {
        if !sources.is_empty() {
            rows.push(header(&[" CPU time", "   memory", title]));
            rows.extend(sources.into_iter().take(MOST_SOURCES).map(row));
        }
    }
    table("", &rows)
}

fn fallbacks(report: &BuildReport) -> String {
    let mut rows = vec![header(&["without", "these GPUs", "would run"])];
    for cost in report.architectures() {
        for (index, fallback) in cost.fallbacks.iter().enumerate() {
            rows.push(vec![
                cell(NAME, if index == 0 { cost.name() } else { String::new() }),
                cell(PLAIN, wording::gpus(fallback)),
                cell(
                    if fallback.instead.is_none() { BAD } else { PLAIN },
                    wording::instead(report, fallback),
                ),
            ]);
        }
    }
    if rows.len() > 1 { table("", &rows) } else { String::new() }
}
