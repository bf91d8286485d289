//! `report`

use schemars::JsonSchema;
use serde::Serialize;

#[cfg(feature = "run")]
use crate::report::{ArchCost, BuildReport, Fallback, SourceCost, wording};

/// `report`. Memory is in bytes.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Build")]
pub(crate) struct BuildRecord {
    /// `report`: of all steps.
    cpu_seconds: f64,
    /// The part for the host, for packing and for links.
    host_cpu_seconds: f64,
    /// The part of the commands that ran whole.
    undivided_cpu_seconds: f64,
    /// From the first step to the last. A pause counts for at most 10 seconds.
    seconds: f64,
    /// Of all steps that ran at once.
    peak_memory: u64,
    architectures: Vec<ArchCostRecord>,
    /// Those with the most CPU time come first.
    sources: Vec<SourceCostRecord>,
    /// How often a step was run again for lack of memory.
    restarts: u64,
    /// With `--gpu` or `--fleet`.
    #[serde(skip_serializing_if = "Option::is_none")]
    saving: Option<SavingRecord>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ArchitectureCost")]
struct ArchCostRecord {
    /// `sm_86` also stands for `compute_86`.
    arch: String,
    /// A step that serves several architectures is shared equally.
    cpu_seconds: f64,
    /// Its code in the objects.
    bytes: u64,
    /// Of its largest step.
    peak_memory: u64,
    largest_step: Option<LargestStepRecord>,
    /// What the GPUs that load its code would run without it.
    without: Vec<FallbackRecord>,
    /// The lower architecture whose PTX equals its own most often.
    same_ptx: Option<SamePtxRecord>,
    /// With `--gpu` or `--fleet`: whether one of those GPUs may load its code.
    #[serde(skip_serializing_if = "Option::is_none")]
    used: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "LargestStep")]
struct LargestStepRecord {
    tool: String,
    /// Of its source.
    path: String,
    cpu_seconds: f64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Fallback")]
struct FallbackRecord {
    gpus: Vec<String>,
    #[schemars(extend("enum" = ["native", "jit", "no"]))]
    verdict: String,
    /// Such as `sm_80` or `compute_75`.
    code: Option<String>,
    objects: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SamePtx")]
struct SamePtxRecord {
    arch: String,
    /// In how many objects it is the same.
    objects: u64,
    /// How many were compiled for the higher architecture.
    of: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SourceCost")]
struct SourceCostRecord {
    /// It is relative if it lies below the working folder.
    path: String,
    cpu_seconds: f64,
    /// Of its largest step.
    peak_memory: u64,
    /// False if its command ran whole, so that its time is in no architecture.
    divided: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Saving")]
struct SavingRecord {
    /// The architectures that no named GPU uses.
    unused: Vec<String>,
    /// The build's list without them.
    list: String,
    dialect: &'static str,
    cpu_seconds: f64,
    bytes: u64,
}

#[cfg(feature = "run")]
impl BuildRecord {
    pub fn new(report: &BuildReport) -> Self {
        Self {
            cpu_seconds: rounded(report.cpu_seconds()),
            host_cpu_seconds: rounded(report.totals.host_cpu_seconds),
            undivided_cpu_seconds: rounded(report.totals.undivided_cpu_seconds),
            seconds: report.timeline.length as f64 / 1e3,
            peak_memory: report.timeline.peak_memory(),
            architectures: report.architectures().iter().map(Self::of_arch).collect(),
            sources: report.sources().iter().map(Self::of_source).collect(),
            restarts: report.restarts(),
            saving: report.saving.as_ref().map(|saving| SavingRecord {
                unused: saving.unused.clone(),
                list: saving.list.clone(),
                dialect: saving.dialect.name(),
                cpu_seconds: rounded(saving.cpu_seconds),
                bytes: saving.bytes,
            }),
        }
    }

    fn of_arch(cost: &ArchCost) -> ArchCostRecord {
        ArchCostRecord {
            arch: cost.name(),
            cpu_seconds: rounded(cost.cpu_seconds()),
            bytes: cost.bytes(),
            peak_memory: cost.peak_memory(),
            largest_step: cost.largest_step.as_ref().map(|step| LargestStepRecord {
                tool: step.tool.clone(),
                path: step.path.clone(),
                cpu_seconds: rounded(step.cpu_seconds),
            }),
            without: cost.fallbacks.iter().map(Self::of_fallback).collect(),
            same_ptx: cost.same_ptx.as_ref().map(|same| SamePtxRecord {
                arch: same.lower.clone(),
                objects: same.objects,
                of: same.of,
            }),
            used: cost.is_used(),
        }
    }

    fn of_fallback(fallback: &Fallback) -> FallbackRecord {
        FallbackRecord {
            gpus: fallback.gpus.iter().map(ToString::to_string).collect(),
            verdict: fallback.instead.map_or(crate::verdict::Verdict::No, |(_, verdict)| verdict).to_string(),
            code: wording::code_instead(fallback),
            objects: fallback.objects,
        }
    }

    fn of_source(cost: &SourceCost) -> SourceCostRecord {
        SourceCostRecord {
            path: cost.path().to_owned(),
            cpu_seconds: rounded(cost.cpu_seconds()),
            peak_memory: cost.peak_memory(),
            divided: !cost.is_undivided,
        }
    }
}

/// To the microsecond, which is what the record has.
fn rounded(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}
