//! Adds the steps up by architecture and by source.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::built::{Built, arch_named, seconds};
use super::gains::{Fallback, SamePtx};
use crate::binary::ImageArch;
use crate::record::Outcome;

/// What one architecture has cost in a build.
#[derive(Clone, Debug)]
pub struct ArchCost {
    pub(super) arch: ImageArch,
    cpu_seconds: f64,
    bytes: u64,
    pub(crate) largest_step: Option<LargestStep>,
    pub(super) is_used: Option<bool>,
    pub(crate) fallbacks: Vec<Fallback>,
    pub(crate) same_ptx: Option<SamePtx>,
}

/// The one that took the most memory.
#[derive(Clone, Debug)]
pub(crate) struct LargestStep {
    pub tool: String,
    pub path: String,
    pub peak_memory: u64,
    pub cpu_seconds: f64,
}

impl ArchCost {
    /// Such as `sm_86`, which also stands for `compute_86`.
    pub fn name(&self) -> String {
        self.arch.to_string()
    }

    /// Of its steps. One that serves several architectures is shared equally.
    pub fn cpu_seconds(&self) -> f64 {
        self.cpu_seconds
    }

    /// Its code in the objects.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Of its largest step, in bytes.
    pub fn peak_memory(&self) -> u64 {
        self.largest_step.as_ref().map_or(0, |step| step.peak_memory)
    }

    /// Whether one of the named GPUs may load its code. `None` if no GPU was named.
    pub fn is_used(&self) -> Option<bool> {
        self.is_used
    }
}

/// What one source has cost, in all the objects that were built of it.
#[derive(Clone, Debug, Default)]
pub struct SourceCost {
    path: String,
    cpu_seconds: f64,
    peak_memory: u64,
    pub(crate) is_undivided: bool,
}

impl SourceCost {
    /// It is relative if it lies below the working folder.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Of all its steps.
    pub fn cpu_seconds(&self) -> f64 {
        self.cpu_seconds
    }

    /// Of its largest step, in bytes.
    pub fn peak_memory(&self) -> u64 {
        self.peak_memory
    }
}

/// The sums over the whole build.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub cpu_seconds: f64,
    /// The part for the host, for packing and for links.
    pub host_cpu_seconds: f64,
    /// The part of the commands that ran whole.
    pub undivided_cpu_seconds: f64,
    pub restarts: u64,
    pub steps_that_waited: u64,
    pub longest_wait_seconds: f64,
}

pub(super) fn totals(all: &[Built]) -> Totals {
    let mut totals = Totals::default();
    for built in all {
        let mut of_no_arch = seconds(built.entry.own_cpu_us);
        totals.cpu_seconds += of_no_arch;
        for step in &built.entry.steps {
            totals.cpu_seconds += seconds(step.cpu_us);
            if step.serves.is_empty() {
                of_no_arch += seconds(step.cpu_us);
            }
            totals.restarts += u64::from(step.outcome == Outcome::RunAgain);
            totals.steps_that_waited += u64::from(step.waited_ms > 0);
            totals.longest_wait_seconds = totals.longest_wait_seconds.max(step.waited_ms as f64 / 1e3);
        }
        if built.is_undivided() {
            totals.undivided_cpu_seconds += of_no_arch;
        } else {
            totals.host_cpu_seconds += of_no_arch;
        }
    }
    totals
}

/// In canonical order, and with nothing yet of what they buy.
pub(super) fn by_arch(all: &[Built]) -> Vec<ArchCost> {
    let mut costs: BTreeMap<ImageArch, ArchCost> = BTreeMap::new();
    for built in all {
        for (code, bytes) in built.images() {
            let cost = cost_of(&mut costs, code.arch);
            cost.bytes = cost.bytes.saturating_add(bytes);
        }
        for step in &built.entry.steps {
            for name in &step.serves {
                let cost = cost_of(&mut costs, arch_named(name));
                cost.cpu_seconds += seconds(step.cpu_us) / step.serves.len() as f64;
                if step.peak_memory > cost.peak_memory() {
                    cost.largest_step = Some(LargestStep {
                        tool: step.tool.clone(),
                        path: built.path.clone(),
                        peak_memory: step.peak_memory,
                        cpu_seconds: seconds(step.cpu_us),
                    });
                }
            }
        }
    }
    costs.into_values().collect()
}

fn cost_of(costs: &mut BTreeMap<ImageArch, ArchCost>, arch: ImageArch) -> &mut ArchCost {
    costs.entry(arch.clone()).or_insert(ArchCost {
        arch,
        cpu_seconds: 0.0,
        bytes: 0,
        largest_step: None,
        is_used: None,
        fallbacks: Vec::new(),
        same_ptx: None,
    })
}

/// Those that took the most CPU time come first.
pub(super) fn by_source(all: &[Built]) -> Vec<SourceCost> {
    let mut costs: IndexMap<&str, SourceCost> = IndexMap::new();
    for built in all.iter().filter(|built| built.is_source()) {
        let cost = costs
            .entry(&built.path)
            .or_insert_with(|| SourceCost { path: built.path.clone(), ..SourceCost::default() });
        cost.is_undivided |= built.is_undivided();
        for step in &built.entry.steps {
            cost.cpu_seconds += seconds(step.cpu_us);
            cost.peak_memory = cost.peak_memory.max(step.peak_memory);
        }
    }
    let mut costs: Vec<SourceCost> = costs.into_values().collect();
    costs.sort_by(|a, b| b.cpu_seconds.total_cmp(&a.cpu_seconds).then_with(|| a.path.cmp(&b.path)));
    costs
}
