//! A program that uses the public items of the first release. The types are written out, so that a changed
//! signature or a lost trait fails to compile.

use std::ffi::{OsStr, OsString};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use offload_driver::inspect::{self, GpuFile, Image, ImageKind, Inspection, Judgement, Verdict};
use offload_driver::{
    Arch, Capability, Code, Defines, Diagnostic, Dialect, Driver, Error, Job, JobKind, Plan, Release,
    Resolution, Severity, Sm, Target, TargetId, Vendor, build,
};

use crate::common::{input, project};

const CUDA_13: Release = Release::new(13, 0);
const _: (u16, u16) = (CUDA_13.major(), CUDA_13.minor());

fn value<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}

fn comparable<T: Eq>() {}

fn name<T: Copy + Eq + Hash + Display>() {}

fn ordered<T: Ord>() {}

fn defaulted<T: Default>() {}

fn parsed<T: FromStr<Err = Error>>(text: &str) -> T {
    text.parse().unwrap()
}

fn names<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// The types are the assertions here: the test fails by not compiling.
#[test]
fn the_types_keep_their_traits() {
    macro_rules! each {
        ($check:ident: $($kind:ty),*) => { $($check::<$kind>();)* };
    }
    each!(value: Arch, Capability, Code, Defines, Diagnostic, Dialect, Driver, Error, Job, JobKind, Plan);
    each!(value: Release, Resolution, Severity, Sm, Target, TargetId, Vendor);
    each!(value: GpuFile, Image, ImageKind, Inspection, Judgement, Verdict);
    each!(name: Arch, Capability, Code, Dialect, JobKind, Release, Severity, Sm, Target, TargetId, Vendor);
    each!(name: ImageKind, Verdict);
    each!(comparable: Defines, Diagnostic, Error, Job, Judgement);
    each!(ordered: Arch, Release, Sm, TargetId, Vendor, ImageKind, Verdict);
    each!(defaulted: Defines, Driver, GpuFile, Inspection);
    let _: fn(&Diagnostic, &mut std::hash::DefaultHasher) = Hash::hash;
    let _: fn(Diagnostic) -> Error = From::from;
    let _: fn(Error) -> Box<dyn std::error::Error + Send + Sync> = From::from;
    let _: fn(&Driver, Dialect, Option<&str>) -> Result<Resolution, Error> = build::configure;
    let _: fn() -> std::process::ExitCode = offload_driver::cli::main;
    assert_eq!(<Dialect as clap::ValueEnum>::from_str("torch", false), Ok(Dialect::Torch));
}

#[test]
fn the_enums_keep_their_variants_and_names() {
    use Capability::*;
    use Code::*;
    let capabilities = [
        Breakpoint,
        AtomicGlobal32,
        AtomicShared32,
        AtomicGlobal64,
        WarpVote,
        AtomicShared64,
        AtomicGeneric,
        AtomicAddF32,
        ImageHandles,
        LargeGrid,
        AtomicBitwise64,
        AtomicMinMax64,
        Ldg,
        Rotate32,
        Fp16,
        AtomicAddF64,
        ScopedAtomics,
        Dp4a,
        TensorCores,
        Bf16,
        Tf32,
        AsyncCopy,
        Fp8,
        Clusters,
        Tma,
        Wgmma,
        Tcgen05,
        Fp4BlockScaling,
    ];
    assert_eq!(
        names(capabilities.map(Capability::name)),
        "breakpoint atomic-global-32 atomic-shared-32 atomic-global-64 warp-vote atomic-shared-64 \
         atomic-generic atomic-add-f32 image-handles large-grid atomic-bitwise-64 atomic-min-max-64 ldg \
         rotate-32 fp16 atomic-add-f64 scoped-atomics dp4a tensor-cores bf16 tf32 async-copy fp8 clusters \
         tma wgmma tcgen05 fp4-block-scaling"
    );
    for capability in capabilities {
        assert!(Capability::all().any(|listed| listed == capability));
        assert_eq!(parsed::<Capability>(&capability.to_string()), capability);
    }
    let codes = [
        ArchUnknown,
        ArchConflict,
        ArchDeprecated,
        ArchDropped,
        NoTargets,
        CapabilityMissing,
        CodeObjectVersion,
        CudaTooOld,
        CudaTooNew,
        CudaNotFound,
        CudaReleaseUnknown,
        ToolkitMismatch,
        ToolkitPassedOver,
        ToolkitIncomplete,
        RocmNotFound,
        CompilerNotFound,
        CompilerReleaseUnknown,
        CompilerUnsupported,
        ListSource,
        DialectMismatch,
        MixedVendors,
        WholeJob,
        OffloadUnplanned,
        FlagInvalid,
        FlagUnused,
        ResponseFile,
        SourceMissing,
        OutputConflict,
        TextUnwritable,
        LimitExceeded,
        Usage,
        JobFailed,
        NoGpu,
        GpuUnknown,
        GpuDisguised,
        GpuServed,
        GpuNotServed,
        DriverUnknown,
        FileUnreadable,
        FileDamaged,
        NoGpuCode,
    ];
    assert_eq!(
        names(codes.map(Code::name)),
        "arch-unknown arch-conflict arch-deprecated arch-dropped no-targets capability-missing \
         code-object-version cuda-too-old cuda-too-new cuda-not-found cuda-release-unknown toolkit-mismatch \
         toolkit-passed-over toolkit-incomplete rocm-not-found compiler-not-found compiler-release-unknown \
         compiler-unsupported list-source dialect-mismatch mixed-vendors whole-job offload-unplanned \
         flag-invalid flag-unused response-file source-missing output-conflict text-unwritable \
         limit-exceeded usage job-failed no-gpu gpu-unknown gpu-disguised gpu-served gpu-not-served \
         driver-unknown file-unreadable file-damaged no-gpu-code"
    );
    let explanations: [&'static str; 41] = codes.map(Code::explanation);
    assert!(!explanations.contains(&""));

    assert_eq!(names([Severity::Error, Severity::Warning, Severity::Note]), "error warning note");
    assert_eq!(names([Vendor::Nvidia, Vendor::Amd]), "NVIDIA AMD");
    let dialects =
        [Dialect::List, Dialect::Clang, Dialect::Nvcc, Dialect::Cmake, Dialect::Torch, Dialect::Hip];
    assert_eq!(names(dialects), "list clang nvcc cmake torch hip");
    use JobKind::*;
    assert_eq!(
        names([DeviceCompile, Assemble, Package, HostCompile, Compile, Link]),
        "device-compile assemble package host-compile compile link"
    );
    use ImageKind::*;
    let kinds = [Cubin, Ptx, Lto, CodeObject, Bitcode];
    assert_eq!(names(kinds), "cubin ptx lto code-object bitcode");
    let verdicts = [Verdict::Native, Verdict::Jit, Verdict::Partial, Verdict::No];
    assert_eq!(names(verdicts), "native jit partial no");
    assert!(kinds.is_sorted() && verdicts.is_sorted() && Vendor::Nvidia < Vendor::Amd);
}

#[test]
fn architectures_tell_their_facts() {
    let volta: Arch = parsed("sm_70");
    let Arch::Nvidia(sm) = volta else { panic!("{volta}") };
    let facts: (u16, Option<Release>, Option<Release>) = (sm.number(), sm.first_cuda(), sm.last_cuda());
    assert_eq!(facts, (70, Some(Release::new(9, 0)), Some(parsed("12.9"))));
    let family: Option<&'static str> = volta.family();
    assert_eq!((volta.vendor(), family), (Vendor::Nvidia, Some("Volta")));
    assert!(volta.has(Capability::TensorCores) && volta.runs_on(parsed("sm_75")));
    assert!(Arch::all().any(|arch: Arch| arch == volta));

    let Arch::Amd(id) = parsed("gfx90a:xnack+") else { panic!("it is AMD's") };
    let processor: &'static str = id.processor_name();
    assert_eq!(format!("{sm} {id} {processor} {CUDA_13}"), "sm_70 gfx90a:xnack+ gfx90a 13.0");
}

#[test]
fn a_list_is_resolved() {
    let toolkit = input("linux/usr/local/cuda-13.0");
    let driver: Driver = Driver::new()
        .cuda_path(&toolkit)
        .cuda_version(CUDA_13)
        .compiler(input("llvm-22/bin/clang++"))
        .compiler_version(22)
        .skip_unsupported(true)
        .require(Capability::Fp16)
        .within("sm_70")
        .fallback("sm_80");
    let resolution: Resolution = driver.resolve("7.0;8.0+PTX", Dialect::Cmake).unwrap();
    let words: &[String] = resolution.words();
    assert_eq!((words, resolution.to_string()), (&["80".to_owned()][..], "80".to_owned()));
    let cuda: (Option<Release>, Option<&Path>, Option<PathBuf>) =
        (resolution.cuda_version(), resolution.cuda_path(), resolution.cuda_library_path());
    assert_eq!(cuda, (Some(CUDA_13), Some(&*toolkit), Some(toolkit.join("lib64"))));
    let compiler: Option<&Path> = resolution.compiler(Vendor::Nvidia);
    assert_eq!(compiler, Some(&*input("llvm-22/bin/clang++")));

    let target: Target = resolution.targets().next().unwrap();
    let virtual_arch: Option<String> = target.virtual_arch();
    assert_eq!((target.arch(), target.vendor()), (parsed("sm_80"), Vendor::Nvidia));
    assert_eq!(virtual_arch.as_deref(), Some("compute_80"));
    assert!(target.machine_code() && target.ptx() && !target.lto() && target.has(Capability::Bf16));

    let diagnostics: &[Diagnostic] = resolution.diagnostics();
    assert_eq!((diagnostics[0].severity(), diagnostics[0].code()), (Severity::Warning, Code::CudaTooNew));
}

#[test]
fn a_refusal_has_its_diagnostics() {
    let error: Error = Driver::new().cuda_version(CUDA_13).resolve("sm_80,sm_70", Dialect::List).unwrap_err();
    assert!(error.has(Code::CudaTooNew) && !error.has(Code::CudaTooOld));
    let diagnostics: &[Diagnostic] = error.diagnostics();
    let first = &diagnostics[0];
    let (message, help, origin): (&str, Option<&str>, Option<String>) =
        (first.message(), first.help(), first.origin());
    assert!(message.contains("sm_70") && help.is_some());
    assert_eq!(origin.as_deref(), Some("sm_80,sm_70"));
    assert!(first.to_string().starts_with("error[cuda-too-new]"));
    assert!(error.to_string().starts_with("error[cuda-too-new]"));
}

#[test]
fn a_build_is_planned() {
    let driver =
        Driver::new().cuda_path(input("linux/usr/local/cuda-13.0")).compiler(input("llvm-22/bin/clang++"));
    let plan: Plan = driver.plan(["--offload-arch=sm_80", "-MD", "-c", "nowhere.cu"]).unwrap();
    let (target, defines): (Target, &Defines) = plan.targets().next().unwrap();
    let value: Option<&str> = defines.get("__CUDA_ARCH__");
    assert_eq!((target.to_string().as_str(), value), ("sm_80", Some("800")));
    let (vendor, defines): (Vendor, &Defines) = plan.hosts().next().unwrap();
    assert!(vendor == Vendor::Nvidia && defines.iter().any(|pair: (&str, &str)| pair == ("__CUDA__", "1")));
    let diagnostics: &[Diagnostic] = plan.diagnostics();
    assert_eq!(diagnostics[0].code(), Code::SourceMissing);

    let jobs: &[Job] = plan.jobs();
    // The last one joins the depfiles.
    assert_eq!(names(jobs.iter().map(Job::kind)), "device-compile assemble package host-compile package");
    assert_eq!((jobs[0].arch(), jobs[3].arch()), (Some(parsed("sm_80")), None));
    let host = &jobs[3];
    let (argv, inputs, outputs): (&[OsString], &[PathBuf], &[PathBuf]) =
        (host.argv(), host.inputs(), host.outputs());
    assert_eq!(argv[0], input("llvm-22/bin/clang++"));
    assert_eq!((&*inputs[0], &*outputs[0]), (Path::new("nowhere.cu"), Path::new("nowhere.o")));
    assert_eq!(host.depfile(), Some(Path::new("nowhere.d")));
    assert!(host.env().any(|(name, _): (&str, &OsStr)| name == "CCACHE_EXTRAFILES"));
}

#[test]
fn a_binary_is_inspected() {
    let path = project("testdata/binaries/compute_90a.ptx");
    let inspection: Inspection = inspect::read(&path);
    assert_eq!(inspection.diagnostics().map(Diagnostic::code).next(), None);
    let files: &[GpuFile] = inspection.files();
    let (shown_path, whole): (&str, bool) = (files[0].path(), files[0].is_whole());
    assert_eq!((Path::new(shown_path), whole), (&*path, true));

    let image: &Image = files[0].images().next().unwrap();
    let identity: (String, Option<Arch>, ImageKind, bool) =
        (image.name(), image.arch(), image.kind(), image.is_relocatable());
    assert_eq!(identity, ("compute_90a".to_owned(), Some(parsed("sm_90a")), ImageKind::Ptx, false));
    let numbers: (u64, u64, Option<Release>, Option<u8>) =
        (image.count(), image.bytes(), image.ptx_isa(), image.code_object_version());
    assert_eq!(numbers, (1, 475, Some(Release::new(8, 8)), None));

    let h100: Result<Arch, Error> = inspect::gpu("H100");
    assert_eq!(files[0].judge(h100.unwrap(), Some(CUDA_13)).verdict(), Verdict::Jit);
    let in_memory: Inspection = inspect::read_bytes("k.ptx", std::fs::read(&path).unwrap());
    let judgement: Judgement = in_memory.judge(parsed("sm_120"), None);
    let (reason, help): (&str, Option<&str>) = (judgement.reason(), judgement.help());
    assert!(judgement.verdict() == Verdict::No && reason.contains("compute_90a") && help.is_some());
}
