//! The parts of a package, as a verdict shows them.

use std::fmt;

use crate::base::{counted, printed_as};
use crate::verdict::judgement::Verdict;

/// Why a part does not count for its package's verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Excuse {
    /// The policy says that it is optional.
    Optional,
    /// It is built only for other GPUs' special instructions, and other kernels of its namespace run.
    GpuSpecific,
    /// The program picks among images or files for single GPUs or CUDA releases, and takes another.
    Alternative,
    /// It is linked into a file that picks its kernels by the GPU, and whose own code runs.
    LinkedIn,
    /// It is in another project's library, which the wheel has copied in.
    Bundled,
    /// It lies among the data of a file whose own kernels the compiler has registered.
    Data,
    /// It could run, but is linked into a file whose own code does not.
    Stranded,
}

printed_as!(Excuse {
    Optional => "optional",
    GpuSpecific => "gpu-specific",
    Alternative => "alternative",
    LinkedIn => "linked-in",
    Bundled => "bundled",
    Data => "data",
    Stranded => "stranded",
});

/// Kernels of one file and one namespace that fare alike on a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub(super) file: String,
    pub(super) namespace: Option<String>,
    pub(super) is_own: bool,
    pub(super) kernels: u64,
    pub(super) unread: u64,
    pub(super) verdict: Verdict,
    pub(super) excuse: Option<Excuse>,
}

impl Part {
    /// The path of its file in the package.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The outermost C++ namespace of its kernels.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Whether that namespace is named like the package or the file.
    pub fn is_own(&self) -> bool {
        self.is_own
    }

    /// The number of its kernels.
    pub fn kernels(&self) -> u64 {
        self.kernels
    }

    /// The number of its fatbins or bundles whose kernels have no names that can be read.
    pub fn unread(&self) -> u64 {
        self.unread
    }

    /// `Native`, `Jit` or `No`.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// `None` if it counts for the package's verdict.
    pub fn excuse(&self) -> Option<Excuse> {
        self.excuse
    }

    /// Whether it counts against the package.
    pub fn is_lacking(&self) -> bool {
        self.verdict == Verdict::No && self.excuse.is_none()
    }

    pub(crate) fn amount(&self) -> String {
        kernels_in_words(self.kernels, self.unread, self.namespace())
    }
}

/// `1,666 kernels of open3d:: in pybind.so`
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.amount(), self.file)
    }
}

pub(crate) fn kernels_in_words(kernels: u64, unread: u64, namespace: Option<&str>) -> String {
    let unread_ones = || format!("the unnamed code of {}", counted(unread, "source"));
    match (kernels, unread, namespace) {
        (_, _, Some(namespace)) => format!("{} of {namespace}::", counted(kernels, "kernel")),
        (0, _, None) => unread_ones(),
        (_, 0, None) => counted(kernels, "kernel"),
        _ => format!("{} and {}", counted(kernels, "kernel"), unread_ones()),
    }
}
