//! What has changed against a baseline.

use schemars::JsonSchema;
use serde::Serialize;

use crate::verdict::{Change, GpuChange, Loss};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Change")]
pub(super) struct ChangeRecord {
    package: String,
    baseline_version: Option<String>,
    baseline_minimum_driver: Option<String>,
    gained: Vec<GpuChangeRecord>,
    lost: Vec<GpuChangeRecord>,
    /// The files with GPU code that only the baseline has.
    vanished: Vec<String>,
    /// The architectures whose size has changed.
    sizes: Vec<SizeChangeRecord>,
}

impl ChangeRecord {
    pub fn new(change: &Change) -> Self {
        let size =
            |(arch, before, now): (&str, u64, u64)| SizeChangeRecord { arch: arch.to_owned(), before, now };
        Self {
            package: change.now.name.clone(),
            baseline_version: change.before.version.clone(),
            baseline_minimum_driver: change.before.reach.minimum_driver(),
            gained: change.gained.iter().map(GpuChangeRecord::new).collect(),
            lost: change.lost.iter().map(GpuChangeRecord::new).collect(),
            vanished: change.vanished.clone(),
            sizes: change.sizes().into_iter().map(size).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GpuChange")]
struct GpuChangeRecord {
    gpu: String,
    /// The verdicts on the package, which may be the same where it has lost some kernels.
    before: String,
    now: String,
    /// The kernels that the GPU has lost, as far as they can be named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<LossRecord>,
}

impl GpuChangeRecord {
    fn new(change: &GpuChange) -> Self {
        Self {
            gpu: change.gpu.to_string(),
            before: change.before.to_string(),
            now: change.now.to_string(),
            parts: change.losses.iter().map(LossRecord::new).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Loss")]
struct LossRecord {
    file: String,
    namespace: Option<String>,
    /// It is 0 where the file as a whole is served worse, and none of its kernels could be found again.
    kernels: u64,
    before: String,
    now: String,
}

impl LossRecord {
    fn new(loss: &Loss) -> Self {
        Self {
            file: loss.file.clone(),
            namespace: loss.namespace.clone(),
            kernels: loss.kernels,
            before: loss.before.to_string(),
            now: loss.now.to_string(),
        }
    }
}

/// In bytes.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SizeChange")]
struct SizeChangeRecord {
    arch: String,
    before: u64,
    now: u64,
}
