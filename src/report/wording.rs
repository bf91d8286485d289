//! The sentences of a report, which the terminal and the page share.

use std::path::Path;

use super::build_report::BuildReport;
use super::costs::ArchCost;
use super::gains::Fallback;
use crate::base::{counted, file_size, join, memory_size, series};
use crate::gpu::Arch;
use crate::verdict::Verdict;

/// PTX that is the same in this part of the objects is worth a sentence.
const NEARLY_ALL: f64 = 0.8;
const MOST_GPUS: usize = 4;

pub(crate) fn duration(seconds: f64) -> String {
    match seconds {
        ..1000.0 => format!("{seconds:.1} s"),
        ..60_000.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

pub(crate) fn share(report: &BuildReport, cpu_seconds: f64) -> String {
    format!("{:.0}%", 100.0 * cpu_seconds / report.cpu_seconds().max(f64::MIN_POSITIVE))
}

pub(crate) fn headline(report: &BuildReport) -> Vec<String> {
    let (timeline, totals) = (&report.timeline, &report.totals);
    let work = format!(
        "{} in {}: {} of CPU time in {}.",
        counted(report.sources().len() as u64, "source"),
        counted(timeline.bars.len() as u64, "step"),
        duration(report.cpu_seconds()),
        duration(timeline.length as f64 / 1e3),
    );
    let mut memory = format!("At most {} at once", memory_size(timeline.peak_memory()));
    if let Some(budget) = timeline.largest_budget() {
        memory += &format!(", of a budget of {}", memory_size(budget));
    }
    if totals.steps_that_waited > 0 {
        let (steps, longest) =
            (counted(totals.steps_that_waited, "step"), duration(totals.longest_wait_seconds));
        memory += &format!("; {steps} waited for up to {longest}");
    }
    if totals.restarts > 0 {
        memory += &format!("; {}", counted(totals.restarts, "restart"));
    }
    vec![work, memory + "."]
}

/// Such as `sm_86 sm_87`. Of many, only the first and the last are named.
pub(crate) fn gpus(fallback: &Fallback) -> String {
    match &fallback.gpus[..] {
        [first, .., last] if fallback.gpus.len() > MOST_GPUS => {
            format!("{} GPUs from {first} to {last}", fallback.gpus.len())
        }
        gpus => join(gpus, " "),
    }
}

/// The name of the code that would run, such as `sm_80` or `compute_75`.
pub(crate) fn code_instead(fallback: &Fallback) -> Option<String> {
    fallback.instead.map(|instead| match instead {
        (Arch::Nvidia(sm), Verdict::Jit) => sm.virtual_name(),
        (arch, _) => arch.to_string(),
    })
}

pub(crate) fn instead(report: &BuildReport, fallback: &Fallback) -> String {
    let code = code_instead(fallback).unwrap_or_default();
    let what = match fallback.instead {
        None => "nothing".to_owned(),
        Some((_, Verdict::Native)) => format!("the machine code for {code}"),
        Some((Arch::Nvidia(_), _)) => format!("the PTX for {code}, through the driver"),
        Some(_) => format!("{code}, through the driver"),
    };
    let objects = report.built.iter().filter(|built| !built.targets.is_empty()).count() as u64;
    if fallback.objects == objects {
        what
    } else {
        format!("{what}, in {} of {objects} objects", fallback.objects)
    }
}

pub(crate) fn same_ptx(cost: &ArchCost) -> Option<String> {
    let same = cost.same_ptx.as_ref().filter(|same| same.objects as f64 >= same.of as f64 * NEARLY_ALL)?;
    let objects = counted(same.of, "object");
    Some(format!(
        "The PTX of {} equals that of {} in {} of {objects}.",
        cost.name(),
        same.lower,
        same.objects
    ))
}

/// The sentences on what the named GPUs do not use. A list follows them, if there is one.
pub(crate) fn saving(report: &BuildReport) -> (Vec<String>, Option<&str>) {
    let Some(saving) = &report.saving else { return (Vec::new(), None) };
    if saving.unused.is_empty() {
        return (vec!["No architecture can be dropped for these GPUs.".to_owned()], None);
    }
    let mut lines = vec![format!("None of these GPUs uses {}.", series(&saving.unused, "or"))];
    if saving.list.is_empty() {
        return (lines, None);
    }
    if saving.loses_ptx {
        lines.push("With the list below, later GPUs would run nothing: it has no PTX for them.".to_owned());
    }
    let and_more =
        if report.totals.undivided_cpu_seconds > 0.0 { ", a part of what is not divided," } else { "" };
    lines.push(format!(
        "This list saves {} of CPU time ({}){and_more} and {}:",
        duration(saving.cpu_seconds),
        share(report, saving.cpu_seconds),
        file_size(saving.bytes).trim_end(),
    ));
    (lines, Some(&saving.list))
}

/// The folder that all sources share. It is left out of their names.
pub(crate) fn shared_prefix(report: &BuildReport) -> String {
    let Some(first) = report.sources().first() else { return String::new() };
    let has_all =
        |folder: &&Path| report.sources().iter().all(|source| Path::new(source.path()).starts_with(folder));
    let folder =
        Path::new(first.path()).ancestors().skip(1).find(has_all).filter(|folder| folder.parent().is_some());
    folder.map(|folder| folder.join("").display().to_string()).unwrap_or_default()
}
