//! All the GPUs and drivers that a package serves.

use std::fmt;

use super::judgement::PackageVerdict;
use crate::base::{Release, series};
use crate::gpu::{Arch, cuda};

#[derive(Clone, Copy)]
pub(crate) struct Served {
    pub gpu: Arch,
    /// `Native`, `Jit` or `Partial`.
    pub verdict: PackageVerdict,
    /// The CUDA release of the oldest driver with which no more is lacking than with any, if the package tells.
    pub oldest_driver: Option<Release>,
}

/// In canonical order.
#[derive(Clone, Default)]
pub(crate) struct Reach(pub Vec<Served>);

impl Reach {
    pub fn of(&self, gpu: Arch) -> Option<Served> {
        let chip = gpu.target_id().map_or(gpu, |id| Arch::Amd(id.bare()));
        self.0.iter().copied().find(|served| served.gpu == chip)
    }

    /// The version of the oldest NVIDIA driver with which it runs on any GPU.
    pub fn minimum_driver(&self) -> Option<String> {
        let oldest = self.0.iter().filter_map(|served| served.oldest_driver).min()?;
        Some(cuda::nearest(oldest).oldest_driver())
    }
}

/// `sm_50 to sm_90 and gfx90a`. Tegras are left out of the ranges, unless they are all that there is.
impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_tegra = |gpu: Arch| gpu.sm().and_then(|sm| sm.facts()).is_some_and(|facts| facts.tegra);
        let has_only_tegras = self.0.iter().all(|served| is_tegra(served.gpu));
        let gpus: Vec<Arch> =
            Arch::all().filter(|&gpu| gpu.is_gpu() && is_tegra(gpu) == has_only_tegras).collect();
        let is_served = |gpu: &Arch| self.of(*gpu).is_some();
        let mut parts = Vec::new();
        // AMD's numbers are no scale, so each is named.
        for run in gpus.chunk_by(|left, right| is_served(left) && is_served(right) && right.sm().is_some()) {
            match run {
                [first, _, .., last] => parts.push(format!("{first} to {last}")),
                _ => parts.extend(run.iter().filter(|gpu| is_served(gpu)).map(Arch::to_string)),
            }
        }
        if parts.is_empty() { f.write_str("no known GPU") } else { f.write_str(&series(parts, "and")) }
    }
}
