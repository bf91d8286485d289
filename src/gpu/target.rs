//! One thing to build: an architecture, the forms of code to keep for it, and how an object carries those.

use std::fmt;
use std::ops::{BitOr, Sub};

use super::arch::Arch;
use super::capability::Capability;
use super::cuda;
use super::sm::Sm;
use super::vendor::Vendor;
use crate::base::Release;

/// An architecture to build for, and the forms of code to keep for it.
///
/// nvcc can also build a pair of architectures. With `arch=compute_75,code=sm_86`, it compiles the source for
/// 7.5 and turns the resulting PTX into machine code for 8.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The architecture of the machine code.
    pub(crate) arch: Arch,
    /// The architecture that the source is compiled for. It differs from `arch` only in a pair.
    pub(crate) source: Arch,
    pub(crate) kinds: Kinds,
}

impl Target {
    /// What nvcc builds when no flag names an architecture.
    pub(crate) fn default_of(release: Release) -> Self {
        Self::new(Arch::Nvidia(Sm::plain(cuda::nearest(release).default_sm)), Kinds::BOTH)
    }

    pub(crate) fn new(arch: Arch, kinds: Kinds) -> Self {
        Self { arch, source: arch, kinds }
    }

    /// Code for `real` from the PTX of `source`.
    pub(crate) fn pair(source: Sm, real: Sm, kinds: Kinds) -> Self {
        // Code from an architecture's own PTX is no pair. That includes sm_21 from compute_20.
        if source == real.virtual_arch() {
            return Self::new(Arch::Nvidia(real), kinds);
        }
        Self { arch: Arch::Nvidia(real), source: Arch::Nvidia(source), kinds }
    }

    /// Targets with the same key differ only in their kinds and can be merged. Keys sort in canonical order.
    pub(crate) fn key(&self) -> (Arch, Arch) {
        (self.arch, self.source)
    }

    pub(crate) fn is_pair(&self) -> bool {
        self.arch != self.source
    }

    /// The architecture of the machine code.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// Who makes the GPU.
    pub fn vendor(&self) -> Vendor {
        self.arch.vendor()
    }

    /// The virtual PTX target, such as `compute_75`. AMD targets have none.
    pub fn virtual_arch(&self) -> Option<String> {
        self.source.sm().map(Sm::virtual_name)
    }

    /// Whether the binary gets machine code.
    pub fn machine_code(&self) -> bool {
        self.kinds.machine_code
    }

    /// Whether the binary gets PTX, which the driver compiles for later GPUs.
    pub fn ptx(&self) -> bool {
        self.kinds.ptx
    }

    /// Whether the binary gets nvcc's LTO-IR.
    pub fn lto(&self) -> bool {
        self.kinds.lto
    }

    /// Whether the source may use `capability` when it is compiled for this target.
    pub fn has(&self, capability: Capability) -> bool {
        self.source.has(capability)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source.sm() {
            Some(sm) if self.is_pair() => f.pad(&format!("{} from {}", self.arch, sm.virtual_name())),
            Some(sm) if self.kinds == Kinds::PTX => f.pad(&sm.virtual_name()),
            _ => self.arch.fmt(f),
        }
    }
}

/// A set of forms of code. `a | b` is the union of two sets, and `a - b` their difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kinds {
    /// Code that the GPU runs as it is: NVIDIA's cubin, or AMD's code object.
    pub machine_code: bool,
    /// NVIDIA's portable assembly, which the GPU driver compiles when the program loads.
    pub ptx: bool,
    /// nvcc's intermediate code for link-time optimisation.
    pub lto: bool,
}

impl Kinds {
    pub const NONE: Self = Self { machine_code: false, ptx: false, lto: false };
    pub const MACHINE_CODE: Self = Self { machine_code: true, ..Self::NONE };
    pub const PTX: Self = Self { ptx: true, ..Self::NONE };
    pub const LTO: Self = Self { lto: true, ..Self::NONE };
    /// Machine code and PTX.
    pub const BOTH: Self = Self { machine_code: true, ptx: true, ..Self::NONE };
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            machine_code: self.machine_code || other.machine_code,
            ptx: self.ptx || other.ptx,
            lto: self.lto || other.lto,
        }
    }
}

impl Sub for Kinds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            machine_code: self.machine_code && !other.machine_code,
            ptx: self.ptx && !other.ptx,
            lto: self.lto && !other.lto,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Packing {
    /// nvcc's `-rdc=true`, for nvlink.
    Fatbin,
    /// HIP under clang's old offloading driver.
    Bundle,
    /// CUDA or HIP under clang's new offloading driver.
    OffloadBinary,
    /// The same format, with OpenMP's target regions in it.
    OpenMp,
}
