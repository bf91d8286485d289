//! A package's verdict with its grounds, and all the GPUs and drivers that it serves.

use std::fmt;

use crate::base::{Release, printed_as, series};
use crate::gpu::{Arch, cuda};
use crate::verdict::judgement::Verdict;

/// How a package's core code serves a GPU. The verdicts are ordered from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PackageVerdict {
    /// It has machine code for the GPU.
    Native,
    /// The driver must compile some of it at load time.
    Jit,
    /// The package could not be read whole, or has GPU code only in the small tools that it bundles.
    Unknown,
    /// It does not run there.
    No,
}

impl PackageVerdict {
    pub(super) fn of_core(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Native => Self::Native,
            Verdict::Jit => Self::Jit,
            Verdict::Partial | Verdict::No => Self::No,
        }
    }

    pub(crate) fn runs(self) -> bool {
        matches!(self, Self::Native | Self::Jit)
    }
}

printed_as!(PackageVerdict {
    Native => "native",
    Jit => "jit",
    Unknown => "unknown",
    No => "no",
});

/// A package's verdict with its grounds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageJudgement {
    pub(super) gpu: Arch,
    pub(super) verdict: PackageVerdict,
    pub(super) decided_by: Option<String>,
    pub(super) extras_missing: u64,
    pub(super) reason: String,
    pub(super) help: Option<String>,
}

impl PackageJudgement {
    /// The GPU that it is about.
    pub fn gpu(&self) -> Arch {
        self.gpu
    }

    /// How the GPU is served.
    pub fn verdict(&self) -> PackageVerdict {
        self.verdict
    }

    /// The file or folder in the package that the verdict rests on. There is none if the package has no code for
    /// the GPU's vendor.
    pub fn decided_by(&self) -> Option<&str> {
        self.decided_by.as_deref()
    }

    /// Where the core runs, how many other fatbins or bundles do not. Most working packages have some.
    pub fn extras_missing(&self) -> u64 {
        self.extras_missing
    }

    /// Why, in one line.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// What would work.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Served {
    pub gpu: Arch,
    /// `Native` or `Jit`.
    pub verdict: PackageVerdict,
    /// The CUDA release of the oldest driver that will do, if the package tells.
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
