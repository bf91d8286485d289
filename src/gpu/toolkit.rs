//! What CUDA and ROCm have in common.

use super::arch::Arch;
use super::vendor::Vendor;
use super::{cuda, rocm};
use crate::base::Release;

impl Vendor {
    /// The name of its toolkit.
    pub(crate) fn toolkit(self) -> &'static str {
        if self == Self::Nvidia { "CUDA" } else { "ROCm" }
    }

    /// The option that asks for some releases of that.
    pub(crate) fn version_option(self) -> &'static str {
        if self == Self::Nvidia { "--cuda-version" } else { "--rocm-version" }
    }
}

/// Oldest first.
pub(crate) fn known_releases(vendor: Vendor) -> Vec<Release> {
    match vendor {
        Vendor::Nvidia => cuda::RELEASES.iter().map(|facts| facts.release).collect(),
        Vendor::Amd => rocm::RELEASES.to_vec(),
    }
}

impl Arch {
    /// Whether this release of its vendor's toolkit builds it.
    pub(crate) fn is_built_by(self, release: Release) -> bool {
        match self {
            Self::Nvidia(sm) => sm.is_built_by(release),
            Self::Amd(id) => id.is_in_rocm(release),
        }
    }
}
