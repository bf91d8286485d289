//! Asks each vendor for its GPUs.

use super::amd;
use super::nvidia;
use crate::base::{Code, Diagnostic, Diagnostics, Release, System};
use crate::gpu::{Arch, Vendor};

#[derive(Clone, Debug, Default)]
pub(crate) struct NativeGpus {
    /// Each kind of GPU once, in canonical order. There is at least one.
    pub archs: Vec<Arch>,
    /// The CUDA release that NVIDIA's GPU driver implements.
    pub nvidia_driver: Option<Release>,
}

/// Why each vendor had none.
pub(crate) struct NoGpu(pub String);

impl NoGpu {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(Code::NoGpu, format!("`native` found no GPU ({})", self.0))
    }
}

/// The visible GPUs of `only`, or of both vendors.
pub(crate) fn find_gpus(
    system: &System,
    only: Option<Vendor>,
    diagnostics: &mut Diagnostics,
) -> Result<NativeGpus, NoGpu> {
    let mut gpus = NativeGpus::default();
    let mut reasons = Vec::new();
    for vendor in only.map_or(Vendor::ALL.to_vec(), |vendor| vec![vendor]) {
        let archs = match vendor {
            Vendor::Nvidia => nvidia::find_gpus(system).map(|found| {
                gpus.nvidia_driver = found.driver;
                found.archs
            }),
            Vendor::Amd => amd::find_gpus(system, diagnostics),
        };
        match archs {
            Ok(archs) if archs.is_empty() => reasons.push(format!("{vendor}: no GPU is visible")),
            Ok(archs) => gpus.archs.extend(archs),
            Err(reason) => reasons.push(format!("{vendor}: {reason}")),
        }
    }
    if gpus.archs.is_empty() {
        return Err(NoGpu(reasons.join("; ")));
    }
    gpus.archs.sort();
    gpus.archs.dedup();
    Ok(gpus)
}
