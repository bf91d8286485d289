//! Pieces of GPU code, and the fatbins and bundles that group them.

use std::collections::BTreeSet;
use std::fmt;

use crate::base::{Release, printed_as};
use crate::gpu::{Arch, Vendor};

/// The form of some GPU code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ImageKind {
    /// NVIDIA machine code.
    Cubin,
    /// NVIDIA's virtual instruction set, which the driver compiles.
    Ptx,
    /// nvcc's LTO-IR, which only a linker reads.
    Lto,
    /// AMD machine code.
    CodeObject,
    /// LLVM bitcode or SPIR-V.
    Bitcode,
}

printed_as!(ImageKind {
    Cubin => "cubin",
    Ptx => "ptx",
    Lto => "lto",
    CodeObject => "code-object",
    Bitcode => "bitcode",
});

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ImageArch {
    /// NVIDIA architectures are known by their number alone.
    Known(Arch),
    /// An AMD processor that is newer than the catalogue: its label, or its ELF machine number.
    NewAmd(String),
}

impl fmt::Display for ImageArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(arch) => arch.fmt(f),
            Self::NewAmd(name) => f.pad(name),
        }
    }
}

/// One piece of GPU code, as far as a verdict depends on it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GpuCode {
    pub arch: ImageArch,
    pub kind: ImageKind,
    pub ptx_isa: Option<Release>,
    /// The CUDA release that made it.
    pub made_by: Option<Release>,
    pub code_object_version: Option<u8>,
    /// It is a fatbin entry that is compressed by zstd, which older drivers cannot unpack.
    pub is_zstd: bool,
}

impl GpuCode {
    pub fn new(arch: ImageArch, kind: ImageKind) -> Self {
        Self { arch, kind, ptx_isa: None, made_by: None, code_object_version: None, is_zstd: false }
    }

    pub fn known_arch(&self) -> Option<Arch> {
        match self.arch {
            ImageArch::Known(arch) => Some(arch),
            ImageArch::NewAmd(_) => None,
        }
    }

    pub fn vendor(&self) -> Vendor {
        self.known_arch().map_or(Vendor::Amd, Arch::vendor)
    }

    /// The architecture's name, which for PTX is `compute_N`.
    pub fn name(&self) -> String {
        match (&self.arch, self.kind) {
            (ImageArch::Known(Arch::Nvidia(sm)), ImageKind::Ptx) => sm.virtual_name(),
            (arch, _) => arch.to_string(),
        }
    }
}

/// How many bytes some GPU code takes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    /// What the fatbin or bundle gives as its size.
    pub listed: u64,
    /// In the file. Of a bundle that is compressed as a whole, each image gets its share.
    pub compressed: u64,
    pub uncompressed: u64,
}

impl Size {
    pub fn plain(bytes: u64) -> Self {
        Self { listed: bytes, compressed: bytes, uncompressed: bytes }
    }

    pub fn add(&mut self, other: Self) {
        self.listed = self.listed.saturating_add(other.listed);
        self.compressed = self.compressed.saturating_add(other.compressed);
        self.uncompressed = self.uncompressed.saturating_add(other.uncompressed);
    }
}

/// One fatbin or bundle. The runtime picks one of its codes, or fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Container {
    pub vendor: Vendor,
    pub codes: BTreeSet<GpuCode>,
    pub role: Role,
    /// For the result of a device link, the relocatable fatbins from which the driver can link it anew.
    pub link_inputs: Vec<Container>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// What was built of one source file.
    Source,
    /// It has no kernel and no variable, like the stub that nvcc adds to every program that it links.
    Stub,
    /// It stands for all of a file's images that lie apart, one architecture each, and among which the program picks.
    Choice,
}

impl Container {
    pub fn new(vendor: Vendor) -> Self {
        Self { vendor, codes: BTreeSet::new(), role: Role::Source, link_inputs: Vec::new() }
    }

    /// Code that stands by itself. A runtime loads it as it would a fatbin with one entry.
    pub fn of_one(code: GpuCode) -> Self {
        let vendor = code.vendor();
        Self { codes: [code].into(), ..Self::new(vendor) }
    }

    /// The GPUs that its codes are named for: sm_90 for `sm_90a` and `compute_90`, and each member of a generic target.
    pub fn gpus(&self) -> BTreeSet<ImageArch> {
        let mut gpus = BTreeSet::new();
        for code in &self.codes {
            match code.known_arch() {
                Some(Arch::Nvidia(sm)) => drop(gpus.insert(ImageArch::Known(Arch::Nvidia(sm.gpu())))),
                Some(Arch::Amd(id)) => {
                    let runs = |gpu: &Arch| gpu.is_gpu() && Arch::Amd(id.bare()).runs_on(*gpu);
                    gpus.extend(Arch::all().filter(runs).map(ImageArch::Known));
                }
                None => drop(gpus.insert(code.arch.clone())),
            }
        }
        gpus
    }
}
