//! A package's verdict with its grounds.

use super::part::Part;
use crate::base::printed_as;
use crate::gpu::Arch;

/// How a package serves a GPU. The verdicts are ordered from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PackageVerdict {
    /// Every part that counts has machine code for the GPU.
    Native,
    /// They all run, but the driver must compile some at load time.
    Jit,
    /// Some parts run and some do not, and nothing tells whether those are optional.
    Partial,
    /// The package could not be read whole, has no GPU code, or compiles its kernels at run time.
    Unknown,
    /// It does not run there.
    No,
}

impl PackageVerdict {
    pub(crate) fn runs(self) -> bool {
        matches!(self, Self::Native | Self::Jit)
    }
}

printed_as!(PackageVerdict {
    Native => "native",
    Jit => "jit",
    Partial => "partial",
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
    pub(super) parts: Vec<Part>,
    pub(super) chain: Vec<String>,
    pub(super) reason: String,
    pub(super) help: Option<String>,
    pub(super) policy: Option<String>,
}

impl PackageJudgement {
    pub(super) fn new(gpu: Arch, verdict: PackageVerdict, reason: String) -> Self {
        let (parts, chain) = Default::default();
        Self {
            gpu,
            verdict,
            decided_by: None,
            extras_missing: 0,
            parts,
            chain,
            reason,
            help: None,
            policy: None,
        }
    }

    /// The GPU that it is about.
    pub fn gpu(&self) -> Arch {
        self.gpu
    }

    /// How the GPU is served.
    pub fn verdict(&self) -> PackageVerdict {
        self.verdict
    }

    /// The file in the package that weighs most for the verdict. There is none if the package has no code for the
    /// GPU's vendor.
    pub fn decided_by(&self) -> Option<&str> {
        self.decided_by.as_deref()
    }

    /// Unless the verdict is `No`, how many fatbins or bundles do not run. Most working packages have some.
    pub fn extras_missing(&self) -> u64 {
        self.extras_missing
    }

    /// All its code for the GPU's vendor. What counts against it comes first, and then the larger parts.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// If it fails through a library of another package: its own file, and each library on the way there.
    pub fn chain(&self) -> &[String] {
        &self.chain
    }

    /// Why, in one line.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// What would work.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// For `Partial`, the TOML with which a policy would declare what is lacking as optional.
    pub fn policy(&self) -> Option<&str> {
        self.policy.as_deref()
    }

    /// The verdict once it is known that the last library of `chain`, which is of `owner`, fails for this `reason`.
    pub(in crate::verdict) fn failing_through(self, chain: &[String], owner: &str, reason: &str) -> Self {
        let links = chain.get(1..).unwrap_or_default().join(", which links against ");
        Self {
            decided_by: chain.first().cloned(),
            chain: chain.to_vec(),
            parts: self.parts,
            help: Some(format!("install a build of {owner} that serves {}", self.gpu)),
            ..Self::new(
                self.gpu,
                PackageVerdict::No,
                format!("it links against {links} of {owner}, where {reason}"),
            )
        }
    }
}
