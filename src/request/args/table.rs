//! The flags of clang and nvcc that we act on or route. Which others exist, and which of those take a value, is
//! recorded in `clang/options.txt` and `nvcc/options.rs`.

use Attach::*;

use super::flag::Flag::{self, *};
use super::flag::NvccFeature::*;
use super::flag::{Side, Stop, Switch};
use super::route::{Recipient, Route};
use crate::gpu::Vendor;

/// How a flag's value attaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Attach {
    Bare,
    /// `-O2`; the value may be empty.
    Joined,
    /// `-Xclang VALUE`
    Separate,
    /// `-DX` or `-D X`
    JoinedOrSeparate,
    /// `--sysroot=DIR` or `--sysroot DIR`
    EqualsOrSeparate,
    /// `-Xarch_host VALUE`
    JoinedAndSeparate,
    /// Takes the next word only if it is one of these.
    Keyword(&'static [&'static str]),
    /// As `clang/options.txt` says.
    AsRecorded,
}

impl Attach {
    /// Whether a word can be this flag, given what follows the flag's name in it.
    fn allows(self, rest: &[u8]) -> bool {
        match self {
            Bare | Separate | Keyword(_) => rest.is_empty(),
            EqualsOrSeparate => rest.is_empty() || rest.starts_with(b"="),
            Joined | JoinedOrSeparate | JoinedAndSeparate => true,
            AsRecorded => false,
        }
    }

    pub fn needs_value(self) -> bool {
        !matches!(self, Bare | Joined | Keyword(_) | AsRecorded)
    }
}

pub(super) struct Row {
    pub names: &'static [&'static str],
    pub attach: Attach,
    pub flag: Flag,
    pub route: Route,
}

const fn row(names: &'static [&'static str], attach: Attach, flag: Flag, route: Route) -> Row {
    Row { names, attach, flag, route }
}

pub(super) const PLANNER: Route = Route::to(Recipient::Planner);
const COMPILE: Route = Route::to(Recipient::Compile);
const OFFLOAD: Route = Route::to(Recipient::Offload);
const LINK: Route = Route::to(Recipient::Link);
pub(super) const EVERYWHERE: Route = Route::to(Recipient::CompileAndLink);
const CUDA: Route = OFFLOAD.of(Vendor::Nvidia);
const HIP: Route = OFFLOAD.of(Vendor::Amd);
pub(super) const NVCC: Route = EVERYWHERE.of_nvcc();
const NVCC_CUDA: Route = OFFLOAD.of_nvcc();

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // Architectures
    row(&["--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"], EqualsOrSeparate, OffloadArch, PLANNER),
    row(&["--no-offload-arch", "--no-cuda-gpu-arch"], EqualsOrSeparate, NoOffloadArch, PLANNER),
    row(&["--cuda-include-ptx"], EqualsOrSeparate, IncludePtx, PLANNER),
    row(&["--no-cuda-include-ptx"], EqualsOrSeparate, NoIncludePtx, PLANNER),
    row(&["-gencode", "--generate-code"], EqualsOrSeparate, NvccGencode, PLANNER),
    row(&["-arch", "--gpu-architecture"], EqualsOrSeparate, NvccArch, PLANNER),
    row(&["-code", "--gpu-code"], EqualsOrSeparate, NvccCode, PLANNER),
    row(&["--options-file", "-optf"], EqualsOrSeparate, NvccOptionsFile, PLANNER),

    // Toolkits
    row(&["--cuda-path"], EqualsOrSeparate, CudaPath, PLANNER),
    row(&["--cuda-path-ignore-env"], Bare, IgnoreEnvironment, PLANNER),
    row(&["--ptxas-path"], EqualsOrSeparate, PtxasPath, PLANNER),
    row(&["--rocm-path"], EqualsOrSeparate, RocmPath, PLANNER),
    row(&["--hip-path"], EqualsOrSeparate, HipPath, HIP),
    row(&["--rocm-device-lib-path", "--hip-device-lib-path"], EqualsOrSeparate, DeviceLibPath, HIP),
    row(&["--sysroot"], EqualsOrSeparate, Sysroot, EVERYWHERE),
    row(&["--no-cuda-version-check"], Bare, NoVersionCheck, CUDA),
    row(&["-B"], JoinedOrSeparate, ToolFolder, EVERYWHERE),
    row(&["--prefix"], AsRecorded, ToolFolder, EVERYWHERE),
    row(&["-nogpuinc", "-nocudainc", "--no-offload-inc"], Bare, Off(Switch::GpuIncludes), OFFLOAD),
    row(&["--offload-inc"], Bare, On(Switch::GpuIncludes), OFFLOAD),
    row(&["-nogpulib", "-nocudalib", "--no-offloadlib"], Bare, Off(Switch::GpuLibraries), OFFLOAD),
    row(&["--offloadlib"], Bare, On(Switch::GpuLibraries), OFFLOAD),

    // What to build
    row(&["--offload-device-only", "--cuda-device-only", "--genco"], Bare, Flag::Side(Side::Device), PLANNER),
    row(&["--offload-host-only", "--cuda-host-only"], Bare, Flag::Side(Side::Host), PLANNER),
    row(&["--offload-host-device", "--cuda-compile-host-device"], Bare, Flag::Side(Side::Both), PLANNER),
    row(&["-c", "--compile"], Bare, Flag::Stop(Stop::Object), PLANNER),
    row(&["-S", "--assemble"], Bare, Flag::Stop(Stop::Assembly), PLANNER),
    row(&["-E", "--preprocess"], Bare, Flag::Stop(Stop::Preprocess), PLANNER),
    row(&["-M", "-MM", "--dependencies", "--user-dependencies"], Bare, Flag::Stop(Stop::Dependencies), COMPILE),
    row(&["-fsyntax-only"], Bare, Flag::Stop(Stop::SyntaxOnly), PLANNER),
    row(&["-ptx", "--ptx"], Bare, Flag::Stop(Stop::Ptx), PLANNER),
    row(&["-cubin", "--cubin"], Bare, Flag::Stop(Stop::Cubin), PLANNER),
    row(&["-dc", "--device-c"], Bare, Flag::Stop(Stop::RelocatableObject), PLANNER),
    row(&["--analyze", "--precompile", "-emit-ast", "-extract-api", "-fdriver-only", "-ccc-print-phases", "-ccc-print-bindings",
          "-fatbin", "--fatbin", "-optix-ir", "--optix-ir", "-ltoir", "--ltoir", "-cuda", "--cuda", "-dlink", "--device-link",
          "-lib", "--lib", "-dw", "--device-w", "-tilebc", "-tilecubin", "-tilefatbin"], Bare, OtherMode, EVERYWHERE),
    row(&["-x"], JoinedOrSeparate, Language, PLANNER),
    row(&["--language", "--x"], EqualsOrSeparate, Language, PLANNER),
    row(&["-o"], JoinedOrSeparate, Output, PLANNER),
    row(&["--output", "--output-file"], EqualsOrSeparate, Output, PLANNER),
    row(&["-dM"], Bare, DumpMacros, COMPILE),
    row(&["-###"], Bare, DryRun, PLANNER),
    row(&["-save-temps", "--save-temps", "-save-temps=obj", "-save-temps=cwd"], Bare, SaveTemps, PLANNER),
    row(&["--version", "-V", "--help", "-h", "--help-hidden", "-dumpversion", "-dumpmachine", "--short-version", "--list-gpu-arch",
          "--list-gpu-code", "-arch-ls", "-code-ls"], Bare, Query, EVERYWHERE),
    row(&["-print-", "--print-"], Joined, Query, EVERYWHERE),
    row(&["-MD", "-MMD", "--write-dependencies", "--write-user-dependencies"], Bare, WriteDepfile, PLANNER),
    row(&["-MF"], JoinedOrSeparate, Depfile, PLANNER),
    row(&["-MT", "-MQ"], JoinedOrSeparate, DepfileTarget, PLANNER),
    row(&["-MP", "-MG"], Bare, DepfileOption, PLANNER),

    // Flags that change macros, or jobs other than the compiler's
    row(&["-D"], JoinedOrSeparate, Define, COMPILE),
    row(&["--define-macro"], EqualsOrSeparate, Define, COMPILE),
    row(&["-U"], JoinedOrSeparate, Undefine, COMPILE),
    row(&["--undefine-macro"], EqualsOrSeparate, Undefine, COMPILE),
    row(&["-O", "--optimize="], Joined, Optimize, EVERYWHERE),
    row(&["-g"], Joined, Debug, EVERYWHERE),
    row(&["--debug"], AsRecorded, Debug, EVERYWHERE),
    row(&["-gsplit-dwarf", "--coverage", "-coverage", "-ftest-coverage", "-fprofile-arcs", "-ftime-trace", "-fstack-usage",
          "-fsave-optimization-record", "-foptimization-record-", "-save-stats", "--save-stats"], Joined, SideFile, EVERYWHERE),
    row(&["-fgpu-rdc", "-fcuda-rdc"], Bare, On(Switch::Rdc), OFFLOAD),
    row(&["-fno-gpu-rdc", "-fno-cuda-rdc"], Bare, Off(Switch::Rdc), OFFLOAD),
    row(&["-rdc", "--relocatable-device-code"], EqualsOrSeparate, Rdc, PLANNER),
    row(&["-foffload-lto"], Joined, On(Switch::DeviceLto), EVERYWHERE),
    row(&["-fno-offload-lto"], Bare, Off(Switch::DeviceLto), EVERYWHERE),
    row(&["-flto"], Bare, On(Switch::HostLto), EVERYWHERE),
    row(&["-flto="], Joined, On(Switch::HostLto), EVERYWHERE),
    row(&["-fno-lto"], Bare, Off(Switch::HostLto), EVERYWHERE),
    row(&["-mwavefrontsize64"], Bare, On(Switch::Wavefront64), HIP),
    row(&["-mno-wavefrontsize64"], Bare, Off(Switch::Wavefront64), HIP),
    row(&["-mcumode"], Bare, On(Switch::CuMode), HIP),
    row(&["-mno-cumode"], Bare, Off(Switch::CuMode), HIP),
    row(&["-munsafe-fp-atomics", "-fatomic-ignore-denormal-mode"], Bare, On(Switch::UnsafeAtomics), HIP),
    row(&["-mno-unsafe-fp-atomics", "-fno-atomic-ignore-denormal-mode"], Bare, Off(Switch::UnsafeAtomics), HIP),
    row(&["-ffast-math"], Bare, On(Switch::FastMath), EVERYWHERE),
    row(&["-fno-fast-math"], Bare, Off(Switch::FastMath), EVERYWHERE),
    row(&["-ffinite-math-only"], Bare, On(Switch::FiniteMath), COMPILE),
    row(&["-fno-finite-math-only"], Bare, Off(Switch::FiniteMath), COMPILE),
    row(&["-ffp-model="], Joined, FpModel, EVERYWHERE),
    row(&["-fgpu-approx-transcendentals", "-fcuda-approx-transcendentals"], Bare, On(Switch::ApproximateTranscendentals), OFFLOAD),
    row(&["-fno-gpu-approx-transcendentals", "-fno-cuda-approx-transcendentals"], Bare, Off(Switch::ApproximateTranscendentals), OFFLOAD),
    row(&["--cuda-noopt-device-debug"], Bare, On(Switch::UnoptimizedDeviceDebug), CUDA),
    row(&["--no-cuda-noopt-device-debug"], Bare, Off(Switch::UnoptimizedDeviceDebug), CUDA),
    row(&["--gpu-bundle-output"], Bare, On(Switch::BundleOutput), PLANNER),
    row(&["--no-gpu-bundle-output"], Bare, Off(Switch::BundleOutput), PLANNER),
    row(&["--offload-compress"], Bare, On(Switch::Compress), PLANNER),
    row(&["--no-offload-compress"], Bare, Off(Switch::Compress), PLANNER),
    row(&["--offload-new-driver"], Bare, On(Switch::NewDriver), EVERYWHERE),
    row(&["--no-offload-new-driver"], Bare, Off(Switch::NewDriver), EVERYWHERE),
    row(&["-fgpu-default-stream"], EqualsOrSeparate, DefaultStream, OFFLOAD),
    row(&["-mcode-object-version", "--amdhsa-code-object-version"], EqualsOrSeparate, CodeObjectVersion, HIP),
    row(&["--cuda-feature"], EqualsOrSeparate, CudaFeature, CUDA),
    row(&["-cuid="], Joined, Cuid, OFFLOAD),
    row(&["-Xcuda-ptxas"], Separate, PtxasOption, PLANNER),
    row(&["-Xptxas", "--ptxas-options"], EqualsOrSeparate, PtxasOption, PLANNER),
    row(&["-Xcuda-fatbinary"], Separate, FatbinaryOption, PLANNER),
    row(&["-Xfatbin"], EqualsOrSeparate, FatbinaryOption, PLANNER),
    row(&["-Xarch_"], JoinedAndSeparate, Xarch, OFFLOAD),
    row(&["-emit-llvm"], Bare, EmitLlvm, COMPILE),
    row(&["-fhip-emit-relocatable", "--hipstdpar"], Bare, Unsplittable, HIP),
    row(&["--offload-compression-level="], Joined, Unsplittable, HIP),
    row(&["-Xoffload-linker", "-Xoffload-compiler"], JoinedAndSeparate, Unsplittable, EVERYWHERE),
    row(&["-fsycl-targets="], Joined, OtherOffloading, EVERYWHERE),
    row(&["-fsycl"], Bare, OtherOffloading, EVERYWHERE),

    // OpenMP
    row(&["-fopenmp"], Bare, On(Switch::OpenMp), EVERYWHERE),
    row(&["-fopenmp="], Joined, On(Switch::OpenMp), EVERYWHERE),
    row(&["-fno-openmp"], Bare, Off(Switch::OpenMp), EVERYWHERE),
    row(&["-fopenmp-targets=", "--offload-targets="], Joined, OpenMpTriples, PLANNER),
    row(&["-fopenmp-version="], Joined, OpenMpVersion, EVERYWHERE),
    row(&["-Xopenmp-target"], JoinedAndSeparate, ForOpenMpTarget, EVERYWHERE),
    row(&["--libomptarget-nvptx-bc-path="], Joined, OpenMpRuntimePath, EVERYWHERE),

    // Flags of clang that only need routing
    row(&["-I", "-isystem", "-isystem-after", "-iquote", "-idirafter", "-include", "-include-pch", "-imacros", "-iprefix",
          "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot", "-iframework", "-cxx-isystem", "-stdlib++-isystem",
          "-ivfsoverlay", "-F", "-MJ", "-Xclang", "-Xpreprocessor", "-Xassembler", "-Xanalyzer", "-mllvm", "--param",
          "-serialize-diagnostics", "--serialize-diagnostics", "-dependency-file", "--include", "--include-directory",
          "--imacros", "-std", "--std", "-dependency-dot"], AsRecorded, Other, COMPILE),
    row(&["-W"], Joined, Other, COMPILE),
    row(&["-fgpu-", "-fno-gpu-", "-fcuda-", "-fno-cuda-", "--gpu-max-threads-per-block=", "-fuse-cuid="], Joined, Other, OFFLOAD),
    row(&["-fhip-", "-fno-hip-", "-mamdgpu-", "-mno-amdgpu-", "--hip-device-lib=", "--hip-version=", "-mprintf-kind="], Joined, Other, HIP),
    row(&["-mtgsplit", "-mno-tgsplit", "-nohipwrapperinc"], Bare, Other, HIP),
    row(&["-l"], JoinedOrSeparate, Library, LINK),
    row(&["-L", "--library-directory"], AsRecorded, LibraryFolder, LINK),
    row(&["-r"], Bare, PartialLink, LINK),
    row(&["--hip-link"], Bare, HipLink, LINK),
    row(&["-Wl,", "-fuse-ld=", "--ld-path=", "-static-lib", "-rtlib=", "-unwindlib="], Joined, Other, LINK),
    row(&["-T", "-Xlinker", "--for-linker", "-z", "-u", "-e", "-rpath", "-framework", "-shared", "-static", "-static-pie",
          "-pie", "-no-pie", "-rdynamic", "-s", "-nostdlib", "-nostdlib++", "-nodefaultlibs", "-nostartfiles"],
        AsRecorded, Other, LINK),

    // hipcc's own, which it does not pass on
    row(&["--hipcc-"], Joined, Other, EVERYWHERE),
    row(&["-use-staticlib", "-use-sharedlib"], Bare, Other, LINK),

    // Flags of nvcc that we act on, or that mean something else to clang
    row(&["-ccbin", "--compiler-bindir"], EqualsOrSeparate, HostCompiler, NVCC),
    row(&["-allow-unsupported-compiler", "--allow-unsupported-compiler"], Bare, AllowAnyHostCompiler, NVCC),
    row(&["-default-stream", "--default-stream"], EqualsOrSeparate, DefaultStream, NVCC_CUDA),
    row(&["-G", "--device-debug"], Bare, Nvcc(DeviceDebug), NVCC),
    row(&["-dlto", "--dlink-time-opt"], Bare, Nvcc(LinkTimeOptimization), NVCC),
    row(&["-ewp", "--extensible-whole-program"], Bare, Nvcc(ExtensibleWholeProgram), NVCC),
    row(&["-extended-lambda", "--extended-lambda", "-expt-extended-lambda", "--expt-extended-lambda"],
        Bare, Nvcc(ExtendedLambda), NVCC_CUDA),
    row(&["-expt-relaxed-constexpr", "--expt-relaxed-constexpr"], Bare, Nvcc(RelaxedConstexpr), NVCC_CUDA),
    row(&["-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets"], Bare, QuietDeprecation, NVCC),
    row(&["-t", "-Xcompiler"], EqualsOrSeparate, Other, NVCC),
    row(&["-Werror"], Keyword(&["all-warnings", "cross-execution-space-call", "default-stream-launch", "reorder",
          "deprecated-declarations", "ext-lambda-captures-this", "missing-launch-bounds"]), Other, COMPILE),
];

/// The row that has exactly this name.
pub(super) fn named(name: &str) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.names.contains(&name))
}

/// The flag that `word` is, and the name under which it matched. The longest name wins.
pub(super) fn find(word: &[u8]) -> Option<(&'static str, &'static Row)> {
    let spellings = ROWS.iter().flat_map(|row| row.names.iter().map(move |name| (*name, row)));
    spellings
        .filter(|(name, row)| word.strip_prefix(name.as_bytes()).is_some_and(|rest| row.attach.allows(rest)))
        .max_by_key(|(name, _)| name.len())
}
