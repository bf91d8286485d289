//! A verdict and its grounds.

use crate::base::printed_as;
use crate::gpu::Arch;

/// How a GPU is served. The verdicts are ordered from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// Every fatbin or bundle has machine code for it.
    Native,
    /// All are served, some only by code that the driver compiles at load time.
    Jit,
    /// Some are served and some are not. A file that could not be read whole is this at best.
    Partial,
    /// None is served.
    No,
}

printed_as!(Verdict {
    Native => "native",
    Jit => "jit",
    Partial => "partial",
    No => "no",
});

/// A verdict with its grounds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub(super) gpu: Arch,
    pub(super) verdict: Verdict,
    pub(crate) tally: Tally,
    pub(super) reason: String,
    pub(super) help: Option<String>,
}

impl Judgement {
    /// The GPU that it is about.
    pub fn gpu(&self) -> Arch {
        self.gpu
    }

    /// How the GPU is served.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Why, in one line.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The flag or driver that would give it machine code that loads.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

/// The words behind a verdict.
pub(super) struct Grounds {
    pub reason: String,
    pub help: Option<String>,
}

/// How many fatbins or bundles serve a GPU in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub native: u64,
    pub jit: u64,
    pub missing: u64,
}

impl Tally {
    pub fn total(self) -> u64 {
        self.native + self.jit + self.missing
    }

    pub(super) fn verdict(self) -> Verdict {
        if self.native + self.jit == 0 {
            Verdict::No
        } else if self.missing > 0 {
            Verdict::Partial
        } else if self.jit > 0 {
            Verdict::Jit
        } else {
            Verdict::Native
        }
    }
}
