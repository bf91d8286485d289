//! What the doors give back.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::{Diagnostic, Release};
use crate::discover::Installation;
use crate::gpu::{Arch, Target, Vendor};
use crate::plan::Plan;
use crate::request::list::Dialect;
use crate::resolve::{Resolved, Toolchain};
use crate::verdict::{Judgement, NamedGpu, Platform, judge_list};

/// A validated list. It prints as one line in the dialect that was asked for.
#[derive(Clone, Debug)]
pub struct Resolution {
    pub(crate) resolved: Resolved,
    pub(crate) dialect: Dialect,
    pub(crate) words: Vec<String>,
    pub(crate) verdicts: Vec<(NamedGpu, Judgement)>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Resolution {
    /// The targets of both vendors, in canonical order.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.resolved.targets()
    }

    /// The items or flags of the dialect, one word each.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The CUDA release that the list was checked against, found or assumed.
    pub fn cuda_version(&self) -> Option<Release> {
        self.resolved.of(Vendor::Nvidia)?.cuda_version()
    }

    /// The root of that toolkit, if it is installed.
    pub fn cuda_path(&self) -> Option<&Path> {
        self.resolved.of(Vendor::Nvidia)?.cuda_path()
    }

    /// The folder of that toolkit's runtime library, for the linker.
    pub fn cuda_library_path(&self) -> Option<PathBuf> {
        self.resolved.of(Vendor::Nvidia)?.toolkit()?.lib.clone()
    }

    /// The installed compiler that was chosen for a vendor, if the list was checked against one.
    pub fn compiler(&self, vendor: Vendor) -> Option<&Path> {
        self.resolved.of(vendor)?.compiler_path()
    }

    /// The compiler and toolkit that the list was checked against, for each vendor.
    pub fn toolchains(&self) -> &[Toolchain] {
        &self.resolved.toolchains
    }

    /// How a binary that is built from this list will serve `gpu`. `nvidia_driver` is the CUDA release that the
    /// GPU's driver implements; without one, the driver is taken to be new enough.
    pub fn judge(&self, gpu: Arch, nvidia_driver: Option<Release>) -> Judgement {
        judge_list(&self.resolved, Platform::new(gpu, nvidia_driver))
    }

    /// The verdict for each GPU that the driver was given, with its name.
    pub fn verdicts(&self) -> impl Iterator<Item = (&str, &Judgement)> {
        self.verdicts.iter().map(|(gpu, judgement)| (gpu.name.as_str(), judgement))
    }
}

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.join(self.dialect.separator()))
    }
}

impl Plan {
    /// How the binary will serve `gpu`. `nvidia_driver` is the CUDA release that the GPU's driver implements;
    /// without one, the driver is taken to be new enough.
    pub fn judge(&self, gpu: Arch, nvidia_driver: Option<Release>) -> Judgement {
        judge_list(&self.resolved, Platform::new(gpu, nvidia_driver))
    }

    /// The verdict for each GPU that the driver was given, with its name.
    pub fn verdicts(&self) -> impl Iterator<Item = (&str, &Judgement)> {
        self.verdicts.iter().map(|(gpu, judgement)| (gpu.name.as_str(), judgement))
    }
}

/// Every CUDA, ROCm and clang that was found.
#[derive(Clone, Debug)]
pub struct Inventory {
    pub(super) installations: Vec<Installation>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl Inventory {
    /// CUDA, then ROCm, then clang, each in the order of preference.
    pub fn installations(&self) -> &[Installation] {
        &self.installations
    }
}

/// Some architectures of the catalogue.
#[derive(Clone, Debug)]
pub struct Catalogue {
    pub(super) archs: Vec<Arch>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl Catalogue {
    /// In the order in which they were named, or else in canonical order.
    pub fn archs(&self) -> &[Arch] {
        &self.archs
    }
}

/// A door's result, which gets the diagnostics when the door is done.
pub(crate) trait Answer {
    fn diagnostics_mut(&mut self) -> &mut Vec<Diagnostic>;
}

macro_rules! answers {
    ($($(#[$feature:meta])? $result:ty),*) => {$(
        $(#[$feature])?
        impl $result {
            /// The warnings and notes, and an error for each check that has failed.
            pub fn diagnostics(&self) -> &[Diagnostic] {
                &self.diagnostics
            }

            /// Whether no diagnostic is an error, so that the command would exit with 0.
            pub fn passes(&self) -> bool {
                !self.diagnostics.iter().any(Diagnostic::is_error)
            }
        }

        $(#[$feature])?
        impl Answer for $result {
            fn diagnostics_mut(&mut self) -> &mut Vec<Diagnostic> {
                &mut self.diagnostics
            }
        }
    )*};
}

answers!(
    Resolution,
    Plan,
    Inventory,
    Catalogue,
    #[cfg(feature = "inspect")]
    crate::pipeline::Audit,
    #[cfg(feature = "json")]
    crate::editor::Database,
    #[cfg(feature = "run")]
    crate::doctor::Checkup,
    #[cfg(feature = "run")]
    crate::report::BuildReport,
    #[cfg(feature = "run")]
    crate::shim::BuildSummary,
    #[cfg(feature = "run")]
    crate::wrap::WrappedCommand
);
