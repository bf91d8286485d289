//! clang releases, and how each differs from the one before. A new release is one row of [`RELEASES`].
//!
//! The first clang that knows an architecture's name stands in that architecture's row.

use std::ops::RangeInclusive;

use Milestone::*;

use crate::base::Release;

/// Something that clang started to do in some release, and has done since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Milestone {
    /// `__CLANG_GPU_APPROX_TRANSCENDENTALS__` takes the place of `__CLANG_CUDA_APPROX_TRANSCENDENTALS__`.
    RenamesApproximationMacro,
    /// HIP's host pass no longer defines `FP_FAST_FMAF`.
    DropsHostFastFmaMacro,
    /// OpenMP's pass for an AMD GPU sees the target ID's features, and no longer `__CUDA_ARCH__`.
    GivesOpenMpAmdsOwnMacros,
    /// One file holds OpenMP's device runtime for all NVIDIA architectures.
    SharesOpenMpBitcode,
    /// It knows OpenMP 6.0, and calls its device runtime `libompdevice.a`.
    HasOpenMp6,
    /// CUDA defaults to the new offloading driver, which can link relocatable device code.
    NewDriverForCuda,
    /// A pass gets the `-cuid` whichever other passes the command has, and under either offloading driver.
    AlwaysPassesCuid,
    /// SPIR-V can be built in one command with other AMD targets.
    MixesSpirvWithProcessors,
    /// HIP's host pass defines `__AMDGCN_UNSAFE_FP_ATOMICS__` too.
    DefinesUnsafeAtomicsOnHost,
    /// It defines `__CUDA_ARCH_LIST__`.
    DefinesArchList,
    /// It defines `__HIP_MEMORY_SCOPE_CLUSTER`.
    DefinesClusterScope,
    /// It no longer defines `__AMDGCN_WAVEFRONT_SIZE`.
    DropsWavefrontSizeMacro,
    /// It refuses `-mwavefrontsize64` for a processor that has only wavefronts of 32.
    RefusesMissingWavefrontSize,
    /// It defines `__CUDA_ARCH_SPECIFIC__` and `__CUDA_ARCH_FAMILY_SPECIFIC__`.
    DefinesSuffixMacros,
    /// It defines `FP_FAST_FMA_HALF` for HIP.
    DefinesFastHalfFmaMacro,
    /// HIP defaults to the new offloading driver, whose host pass ignores an embedded bundle.
    NewDriverForHip,
}

#[derive(Debug)]
pub(crate) struct ClangFacts {
    pub major: u16,
    /// The newest PTX ISA that it writes unless `--cuda-feature` asks for another.
    pub default_ptx: Release,
    /// The newest CUDA major release whose headers it can read.
    pub newest_cuda_major: u16,
    pub code_object_versions: RangeInclusive<u8>,
    pub default_code_object_version: u8,
    milestones: &'static [Milestone],
}

/// Oldest first. Columns: release, default PTX ISA, newest CUDA, AMD code object versions (oldest, default,
/// newest), and what changed since the row above.
#[rustfmt::skip]
pub(crate) static RELEASES: &[ClangFacts] = &[
    clang(17, (8, 1), 12, [2, 4, 5], &[]),
    clang(18, (8, 3), 12, [4, 5, 5], &[RenamesApproximationMacro, DropsHostFastFmaMacro]),
    clang(19, (8, 5), 12, [4, 5, 6], &[GivesOpenMpAmdsOwnMacros]),
    clang(20, (8, 7), 12, [4, 5, 6], &[NewDriverForCuda, MixesSpirvWithProcessors, SharesOpenMpBitcode, AlwaysPassesCuid]),
    clang(21, (8, 7), 12, [4, 6, 6], &[DefinesUnsafeAtomicsOnHost, HasOpenMp6]),
    clang(22, (8, 8), 13, [4, 6, 6], &[DefinesArchList, DefinesClusterScope, DropsWavefrontSizeMacro, RefusesMissingWavefrontSize]),
    clang(23, (9, 2), 13, [4, 6, 6], &[DefinesSuffixMacros, DefinesFastHalfFmaMacro, NewDriverForHip]),
];

/// What every known clang builds for HIP when no architecture is given.
pub(crate) const DEFAULT_AMD_PROCESSOR: &str = "gfx906";

const fn clang(
    major: u16,
    ptx: (u16, u16),
    newest_cuda_major: u16,
    code_object_versions: [u8; 3],
    milestones: &'static [Milestone],
) -> ClangFacts {
    let [oldest, default, newest] = code_object_versions;
    ClangFacts {
        major,
        default_ptx: Release::new(ptx.0, ptx.1),
        newest_cuda_major,
        code_object_versions: oldest..=newest,
        default_code_object_version: default,
        milestones,
    }
}

pub(crate) fn newest() -> &'static ClangFacts {
    &RELEASES[RELEASES.len() - 1]
}

/// The known release that clang `major` is treated as: its own, else the nearest.
pub(crate) fn nearest(major: u16) -> &'static ClangFacts {
    RELEASES.iter().rfind(|facts| facts.major <= major).unwrap_or(&RELEASES[0])
}

/// The release that brought `milestone`.
pub(crate) fn first_with(milestone: Milestone) -> &'static ClangFacts {
    RELEASES.iter().find(|facts| facts.milestones.contains(&milestone)).unwrap_or(newest())
}

/// The oldest release that can compile the headers of this CUDA release.
pub(crate) fn first_that_reads(cuda: Release) -> &'static ClangFacts {
    RELEASES.iter().find(|facts| facts.reads_headers_of(cuda)).unwrap_or(newest())
}

impl ClangFacts {
    pub fn has(&self, milestone: Milestone) -> bool {
        first_with(milestone).major <= self.major
    }

    /// A CUDA that is newer than any clang is known to read counts as the newest one that a clang does read.
    pub fn reads_headers_of(&self, cuda: Release) -> bool {
        let cuda_major = cuda.major().min(newest().newest_cuda_major);
        cuda_major <= self.newest_cuda_major
    }
}
