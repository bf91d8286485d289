//! A GPU architecture of either vendor, and the releases of that vendor's toolkit.

use std::fmt;
use std::str::FromStr;

use super::capability::Capability;
use super::clang::{self, ClangFacts};
use super::processor::Isa;
use super::processor_table::PROCESSORS;
use super::sm::{Sm, Suffix};
use super::target_id::TargetId;
use super::vendor::Vendor;
use super::{cuda, rocm};
use crate::base::{Code, Diagnostic, Error, Release, nearest};

/// The words that a list takes in place of an architecture.
const LIST_KEYWORDS: [&str; 3] = ["native", "all", "all-major"];

/// A GPU architecture, as `--offload-arch` names it.
///
/// The order is the canonical one for printing. It says nothing of compatibility: [`Arch::runs_on`] does.
///
/// ```
/// use offload_driver::{Arch, Capability};
///
/// let hopper: Arch = "sm_90a".parse()?;
/// assert!(hopper.has(Capability::Wgmma));
/// assert!("sm_80".parse::<Arch>()?.runs_on("sm_89".parse()?));
/// assert_eq!("fiji".parse::<Arch>()?.to_string(), "gfx803");
/// # Ok::<(), offload_driver::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Arch {
    /// Such as `sm_90a`.
    Nvidia(Sm),
    /// Such as `gfx90a:xnack+`.
    Amd(TargetId),
}

impl Arch {
    /// Every architecture of the catalogue, in canonical order.
    pub fn all() -> impl Iterator<Item = Self> {
        let nvidia = Sm::all().map(Self::Nvidia);
        let amd = TargetId::all().map(Self::Amd);
        nvidia.chain(amd)
    }

    /// Who makes it.
    pub fn vendor(self) -> Vendor {
        match self {
            Self::Nvidia(_) => Vendor::Nvidia,
            Self::Amd(_) => Vendor::Amd,
        }
    }

    /// Whether code compiled for it may use `capability`.
    pub fn has(self, capability: Capability) -> bool {
        match self {
            Self::Nvidia(sm) => sm.has(capability),
            Self::Amd(id) => id.processor().has_capability(capability),
        }
    }

    /// The family or generation, such as `Hopper` or `RDNA 2`.
    pub fn family(self) -> Option<&'static str> {
        match self {
            Self::Nvidia(sm) => sm.family(),
            Self::Amd(id) => Some(id.processor().generation.name),
        }
    }

    pub(crate) fn sm(self) -> Option<Sm> {
        match self {
            Self::Nvidia(sm) => Some(sm),
            Self::Amd(_) => None,
        }
    }

    pub(crate) fn target_id(self) -> Option<TargetId> {
        match self {
            Self::Nvidia(_) => None,
            Self::Amd(id) => Some(id),
        }
    }

    /// Whether the catalogue has it.
    pub(crate) fn is_known(self) -> bool {
        match self {
            Self::Nvidia(sm) => sm.is_known(),
            // A target ID can only be made from a row of the catalogue.
            Self::Amd(_) => true,
        }
    }

    /// Whether it names a chip. `sm_90a`, `gfx11-generic` and SPIR-V name only something to compile for.
    pub(crate) fn is_gpu(self) -> bool {
        match self {
            Self::Nvidia(sm) => sm.suffix() == Suffix::Plain,
            Self::Amd(id) => !id.processor().is_generic() && id.isa() != Isa::SpirV,
        }
    }

    /// Whether this release of its vendor's toolkit builds it.
    pub(crate) fn is_built_by(self, release: Release) -> bool {
        match self {
            Self::Nvidia(sm) => sm.is_built_by(release),
            Self::Amd(id) => id.is_in_rocm(release),
        }
    }

    /// Whether this clang release accepts the name in `--offload-arch`.
    pub(crate) fn is_taken_by(self, clang: &ClangFacts) -> bool {
        match self {
            Self::Nvidia(sm) => sm.is_taken_by(clang.major),
            Self::Amd(id) => id.is_taken_by(clang.major),
        }
    }

    /// The known clang releases that accept the name, such as `20 to 23`.
    pub(crate) fn clang_range(self) -> Option<String> {
        let releases: Vec<&ClangFacts> =
            clang::RELEASES.iter().filter(|release| self.is_taken_by(release)).collect();
        match releases.as_slice() {
            [] => None,
            [only] => Some(only.major.to_string()),
            [first, .., last] => Some(format!("{} to {}", first.major, last.major)),
        }
    }

    /// The error for a word that names no architecture.
    pub(crate) fn unknown(word: &str) -> Diagnostic {
        // The longer the word, the more typing errors it can have and still be recognised.
        let most_edits = (word.len() / 3).clamp(1, 3);
        let help = match nearest(&word.to_lowercase(), names_to_suggest(), most_edits) {
            Some(name) => format!("did you mean {name}?"),
            None => "`offload-driver archs` lists them all".to_owned(),
        };
        Code::ArchUnknown.error(format!("`{word}` is not a GPU architecture")).with_help(help)
    }
}

/// Everything that a mistyped architecture may have been meant as.
fn names_to_suggest() -> Vec<String> {
    let mut names: Vec<String> = Arch::all().map(|arch| arch.to_string()).collect();
    for processor in PROCESSORS {
        names.extend(processor.code_names.iter().map(ToString::to_string));
    }
    names.extend(LIST_KEYWORDS.map(String::from));
    names
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(sm) => sm.fmt(f),
            Self::Amd(id) => id.fmt(f),
        }
    }
}

/// Reads one name of the catalogue, in any letter case.
impl FromStr for Arch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase();
        if let Some(sm) = Sm::parse(&name) {
            if !sm.is_known() {
                return Err(sm.unknown(text).into());
            }
            return Ok(Self::Nvidia(sm));
        }
        if TargetId::starts_with_processor(&name) {
            return Ok(Self::Amd(TargetId::read(&name)?));
        }
        Err(Self::unknown(text).into())
    }
}

/// Oldest first.
pub(crate) fn known_releases(vendor: Vendor) -> Vec<Release> {
    match vendor {
        Vendor::Nvidia => cuda::RELEASES.iter().map(|facts| facts.release).collect(),
        Vendor::Amd => rocm::RELEASES.to_vec(),
    }
}
