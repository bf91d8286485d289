//! What has changed against a baseline.

use indexmap::IndexMap;

use super::table::{BAD, BOLD, DIM, GOOD, NAME, PLAIN, WIDTH, cell, paragraph, table, wrapped};
use crate::base::{file_size, join};
use crate::verdict::{Change, GpuChange};

pub(crate) fn against_baseline(changes: &[Change]) -> String {
    let parts: Vec<String> = changes.iter().filter_map(of_package).collect();
    if parts.is_empty() {
        "Nothing has changed against the baseline.\n".to_owned()
    } else {
        join(parts, "\n")
    }
}

fn of_package(change: &Change) -> Option<String> {
    let mut rows = Vec::new();
    for (word, style, gpus) in [("gained", GOOD, &change.gained), ("lost", BAD, &change.lost)] {
        for ((step, losses), labels) in by_step(gpus) {
            rows.push(vec![cell(style, word), cell(DIM, step), wrapped(PLAIN, labels, WIDTH - 34)]);
            rows.extend(losses.into_iter().map(|loss| vec![cell(PLAIN, ""), cell(DIM, loss)]));
        }
    }
    rows.extend(change.vanished.iter().map(|file| vec![cell(BAD, "gone"), cell(PLAIN, file)]));
    if let (Some(before), Some(now)) =
        (change.before.reach.minimum_driver(), change.now.reach.minimum_driver())
        && before != now
    {
        rows.push(vec![cell(PLAIN, "driver"), cell(PLAIN, format!("{before} to {now}"))]);
    }
    for (arch, before, now) in change.sizes() {
        let sign = if now > before { '+' } else { '-' };
        let difference = format!("{sign}{}", file_size(now.abs_diff(before)).trim_end());
        let both = format!("{} to {}", file_size(before).trim_end(), file_size(now));
        rows.push(vec![cell(NAME, arch), cell(PLAIN, difference), cell(DIM, both)]);
    }
    if rows.is_empty() {
        return None;
    }
    let baseline = change.before.version.as_ref().map(|version| format!(", {version}")).unwrap_or_default();
    let heading = format!("{} against the baseline{baseline}", change.now.name);
    Some(paragraph("", BOLD, &heading) + &table("  ", &rows))
}

/// The GPUs under texts such as `native to jit`, with the kernels that they have lost.
fn by_step(gpus: &[GpuChange]) -> IndexMap<(String, Vec<String>), Vec<&str>> {
    let mut steps: IndexMap<_, Vec<&str>> = IndexMap::new();
    for gpu in gpus {
        let step = if !gpu.losses.is_empty() && gpu.now <= gpu.before {
            "some kernels".to_owned()
        } else {
            format!("{} to {}", gpu.before, gpu.now)
        };
        let losses = gpu.losses.iter().map(|loss| format!("{loss}: {} to {}", loss.before, loss.now));
        steps.entry((step, losses.collect())).or_default().push(&gpu.label);
    }
    steps
}
