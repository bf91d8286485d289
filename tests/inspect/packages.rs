//! The shapes of real packages, in small.

use offload_driver::inspect::{self, Inspection};

use crate::common::{Run, driver, text, write};
use crate::forge::{bytes, elf, fatbin, library, linked, read, source, tar, wheel};

const FLEET: [&str; 7] = ["V100", "T4", "A100", "L4", "H100", "B200", "RTX 5090"];
const TO_HOPPER: &str = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90";
const TO_BLACKWELL: &str = "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120";
const EVERYWHERE: &str = "native native native native native native native";

fn package(files: &[(&str, Vec<u8>)]) -> Inspection {
    read(wheel("demo", "1.0", files))
}

fn verdicts(found: &Inspection) -> String {
    FLEET.map(|gpu| found.packages()[0].judge(gpu.parse().unwrap()).verdict().to_string()).join(" ")
}

fn decider(found: &Inspection, gpu: &str) -> String {
    found.packages()[0].judge(gpu.parse().unwrap()).decided_by().unwrap().to_owned()
}

/// The parts that do not simply run, as `file namespace verdict excuse`.
fn exceptions(found: &Inspection, gpu: &str) -> Vec<String> {
    let judgement = found.packages()[0].judge(gpu.parse().unwrap());
    let parts = judgement.parts().iter().filter(|part| part.is_lacking() || part.excuse().is_some());
    let words = |part: &inspect::Part| {
        let excuse = part.excuse().map_or("counts".to_owned(), |excuse| excuse.to_string());
        format!("{} {} {} {excuse}", part.file(), part.namespace().unwrap_or("-"), part.verdict())
    };
    parts.map(words).collect()
}

fn framework() -> [(&'static str, Vec<u8>); 2] {
    [
        ("demo/main.so", linked(&[(TO_HOPPER, "at::k*34"), ("sm_90a", "at::hopper")])),
        ("demo/libsparse-0a1b2c3d.so.0", linked(&[("sm_80 sm_86 sm_90 compute_90", "sparse::k*3")])),
    ]
}

#[test]
fn a_bundled_library_neither_saves_nor_spoils_a_package() {
    let found = package(&framework());
    assert_eq!(verdicts(&found), "native native native native native no no");
    assert_eq!(decider(&found, "B200"), "demo/main.so");
    assert_eq!(
        exceptions(&found, "T4"),
        ["demo/libsparse-0a1b2c3d.so.0 sparse no bundled", "demo/main.so at no gpu-specific"]
    );
    let extras = |gpu: &str| found.packages()[0].judge(gpu.parse().unwrap()).extras_missing();
    assert_eq!([extras("T4"), extras("A100"), extras("H100")], [2, 1, 0]);
    // Where it has no kernels of its own, that library decides.
    assert_eq!(verdicts(&package(&framework()[1..])), "no no native native native jit jit");
}

#[test]
fn neither_size_nor_number_makes_a_file_optional() {
    for (few, many) in [("k", "k*500"), ("k*500", "k")] {
        let found =
            package(&[("a.so", linked(&[(TO_BLACKWELL, few)])), ("b.so", linked(&[("sm_80 sm_90a", many)]))]);
        assert_eq!(verdicts(&found), "partial partial native native native partial partial");
        assert_eq!(exceptions(&found, "T4"), ["b.so - no counts"]);
    }
    let one_file = library(9, &[(60, "sm_80 sm_90"), (1, TO_BLACKWELL)]);
    assert_eq!(
        verdicts(&package(&[("a.so", one_file)])),
        "partial partial native native native partial partial"
    );
}

#[test]
fn what_is_linked_in_does_not_stand_in_for_the_own_code() {
    let sources =
        [("sm_75 sm_80 sm_90 compute_90", "demo::k*1666"), (TO_HOPPER, "blas::k*9000"), ("sm_50", "old")];
    let found = package(&[("pybind.so", linked(&sources))]);
    assert_eq!(verdicts(&found), "no native native native native jit jit");
    let on_v100 = found.packages()[0].judge("V100".parse().unwrap());
    assert_eq!(on_v100.parts()[0].to_string(), "1,666 kernels of demo:: in pybind.so");
    assert!(on_v100.reason().starts_with("it lacks its own 1,666 kernels of demo::; nothing runs on sm_70"));
    assert!(exceptions(&found, "V100").contains(&"pybind.so blas native stranded".to_owned()));
    assert_eq!(exceptions(&found, "B200"), ["pybind.so blas no linked-in", "pybind.so - no linked-in"]);
    // Without the kernel for sm_50 alone, nothing shows that the file picks by the GPU.
    assert_eq!(
        verdicts(&package(&[("pybind.so", linked(&sources[..2]))])),
        "no native native native native partial partial"
    );
}

#[test]
fn another_file_may_run_where_the_own_namespace_does_not() {
    let found = package(&[
        ("_C.so", linked(&[("sm_80 sm_86", "demo::k*9")])),
        ("_C_fast_90a.so", linked(&[("sm_90a", "cutlass::a")])),
        ("_C_fast_100a.so", linked(&[("sm_100a", "cutlass::b")])),
    ]);
    assert_eq!(verdicts(&found), "no no partial partial partial partial no");
}

#[test]
fn kernels_with_special_instructions_are_excused_only_beside_others_of_their_namespace() {
    let with = |name| package(&[("k.so", linked(&[(TO_BLACKWELL, "nn::k"), ("sm_100a sm_120a", name)]))]);
    assert_eq!(verdicts(&with("nn::fast*50")), EVERYWHERE);
    assert_eq!(verdicts(&with("fast::k")), "partial partial partial partial partial native native");
}

#[test]
fn images_among_data_do_not_stand_in_for_registered_code() {
    let library = elf(&[(".rodata", &source("sm_80", "fused")), (".nv_fatbin", &source("sm_75 sm_86", "k"))]);
    let found = package(&[("k.so", library)]);
    assert_eq!(verdicts(&found), "no native no native no no no");
    assert_eq!(exceptions(&found, "T4"), ["k.so - no data"]);
}

#[test]
fn a_fatbin_without_kernels_or_with_only_lto_ir_is_never_missed() {
    let lto = crate::forge::patched(fatbin("sm_52"), 16, &[8]);
    let fatbins = [source(TO_BLACKWELL, "k"), source("sm_52", ""), lto].concat();
    assert_eq!(verdicts(&package(&[("k.so", elf(&[(".nv_fatbin", &fatbins)]))])), EVERYWHERE);
}

#[test]
fn a_file_needs_the_driver_of_its_newest_toolkit() {
    let of_cuda_13 = crate::forge::patched(source("sm_80", "b"), 16 + 64 + 20, &[130]);
    let found = read(tar(&[("k.so", &elf(&[(".nv_fatbin", &[source("sm_80", "a"), of_cuda_13].concat())]))]));
    let verdict = |gpu: &str| found.packages()[0].judge(gpu.parse().unwrap()).verdict().to_string();
    assert_eq!(["A100@535.104.05", "A100@580.65.06"].map(verdict), ["no", "native"]);
    assert_eq!(found.packages()[0].minimum_driver().as_deref(), Some("580.65.06"));
}

#[test]
fn the_driver_links_anew_if_every_input_has_code_for_the_gpu() {
    let with_inputs = |inputs: &[Vec<u8>]| {
        package(&[(
            "k.so",
            elf(&[(".nv_fatbin", &source("sm_80", "k")), ("__nv_relfatbin", &inputs.concat())]),
        )])
    };
    let with_ptx = source("sm_80 compute_80", "k");
    assert_eq!(verdicts(&with_inputs(std::slice::from_ref(&with_ptx))), "no no native native jit jit jit");
    assert_eq!(
        verdicts(&with_inputs(&[with_ptx, source("sm_80 sm_90", "")])),
        "no no native native jit no no"
    );
    assert_eq!(
        verdicts(&with_inputs(&[source("sm_80 compute_80", "other")])),
        "no no native native no no no"
    );
}

#[test]
fn of_the_libraries_for_each_release_the_best_counts() {
    let found = package(&[
        ("libq_cuda118.so", library(90, &[(2, TO_HOPPER)])),
        ("libq_cuda130.so", library(9, &[(2, "sm_75 sm_80 sm_90 sm_100 sm_120")])),
    ]);
    assert_eq!(verdicts(&found), EVERYWHERE);
    assert_eq!([decider(&found, "V100"), decider(&found, "B200")], ["libq_cuda118.so", "libq_cuda130.so"]);
}

#[test]
fn the_files_for_each_processor_are_needed_as_a_whole() {
    let found = package(&[
        ("lib/libblas.so", elf(&[(".hip_fatbin", &bytes("seven.hipfb")), (".rodata", &[1; 90_000])])),
        ("lib/blas/library/Kernels_gfx1030.hsaco", bytes("gfx1030.hsaco")),
        ("lib/blas/library/Kernels_gfx90a-xnack+.hsaco", bytes("xnack-on.v4.hsaco")),
    ]);
    let verdict = |gpu: &str| found.packages()[0].judge(gpu.parse().unwrap()).verdict().to_string();
    assert_eq!(["gfx1030", "gfx90a", "gfx900"].map(verdict), ["native", "native", "partial"]);
    assert!(decider(&found, "gfx900").starts_with("lib/blas/library/"));
}

#[test]
fn of_the_modules_for_single_gpus_one_is_enough() {
    let found = package(&[
        ("demo/_C.so", library(10, &[(9, TO_BLACKWELL)])),
        ("demo/attention_sm80.so", library(5, &[(1, "sm_80")])),
        ("demo/attention_sm90.so", library(5, &[(1, "sm_90a")])),
    ]);
    assert_eq!(verdicts(&found), "partial partial native native native partial partial");
}

#[test]
fn a_bare_number_in_a_name_is_an_architecture_if_the_file_has_it() {
    let found = package(&[("k_75.fatbin", fatbin("sm_75")), ("k_90.fatbin", fatbin("sm_90"))]);
    assert_eq!(verdicts(&found), "no native no no native no no");
}

#[test]
fn ptx_carries_a_package_forward_unless_it_has_a_suffix() {
    let vision = package(&[
        ("_C.so", library(9, &[(7, &format!("{TO_HOPPER} compute_50"))])),
        ("jpeg.so", linked(&[("sm_52", "")])),
    ]);
    assert_eq!(verdicts(&vision), "native native native native native jit jit");
    let runtime = package(&[("cuda.so", library(9, &[(18, "sm_52 sm_61 sm_75 sm_86 sm_89 compute_90a")]))]);
    assert_eq!(verdicts(&runtime), "no native no native jit no no");
}

#[test]
fn a_bundled_profiler_says_nothing_of_a_compiler() {
    let profiler = elf(&[(".rodata", &fatbin(TO_HOPPER))]);
    for compiler in [elf(&[(".debug_info", &[0; 9000])]), b"BC\xc0\xde".to_vec()] {
        let found = read(tar(&[("compiler", &compiler), ("profiler.so", &profiler)]));
        assert_eq!(verdicts(&found), ["unknown"; 7].join(" "));
    }
}

#[test]
fn a_package_without_gpu_code_passes_once_that_is_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path().join("jit.whl"), wheel("jit", "1.0", &[("jit.py", b"pass".into())]));
    assert_eq!(
        driver(["inspect", "--gpu=T4"]).arg(&path).json()["packages"][0]["gpus"][0]["verdict"],
        "unknown"
    );
    driver(["inspect", "--gpu=T4"]).arg(&path).fails(1);
    driver(["inspect", "--gpu=T4", "--allow=warnings"]).arg(&path).fails(1);
    driver(["inspect", "--gpu=T4", "--allow=no-gpu-code"]).arg(&path).ok();
}

#[test]
fn a_path_that_does_not_exist_gets_only_the_error() {
    let output = driver(["inspect", "--gpu=T4", "nothing.whl"]).run();
    assert_eq!((text(&output.stdout), text(&output.stderr).matches("error[").count()), (String::new(), 1));
    assert!(text(&output.stderr).starts_with("error[file-unreadable]: cannot read nothing.whl"));
}

#[test]
fn the_user_of_a_wheel_hears_what_it_serves_and_no_flag() {
    let folder = tempfile::tempdir().unwrap();
    let broken = write(folder.path().join("demo.whl"), wheel("demo", "1.0", &framework()));
    let empty = write(folder.path().join("jit.whl"), wheel("jit", "1.0", &[("jit.py", b"pass".into())]));
    for (path, advice) in
        [(&broken, "it serves sm_50 to sm_90"), (&empty, "compiles its kernels at run time")]
    {
        let output = driver(["inspect", "--gpu=RTX 5090"]).arg(path).run();
        let shown = text(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(shown.contains(advice) && !shown.contains("--offload-arch"), "{shown}");
        assert_eq!(output.status.code(), Some(1));
    }
    let on_a100 = driver(["inspect", "--gpu=A100"]).arg(&broken).run();
    assert_eq!((on_a100.status.code(), text(&on_a100.stderr)), (Some(0), String::new()));
    driver(["inspect", "--gpu=A100", "--strict"]).arg(&broken).fails(1);
}

#[test]
fn one_broken_package_among_several_fails_the_command() {
    let folder = tempfile::tempdir().unwrap();
    let broken = write(folder.path().join("a.whl"), wheel("old-one", "1.0", &framework()));
    let sound =
        write(folder.path().join("b.whl"), wheel("new", "2", &[("b.so", library(1, &[(1, TO_BLACKWELL)]))]));
    let command = || {
        let mut command = driver(["inspect", "--gpu=B200"]);
        command.args([&broken, &sound]);
        command
    };
    assert!(command().fails(1).contains("B200 (sm_100) is not served by old-one 1.0\n"));
    let report = command().json();
    assert_eq!(report["gpus"][0]["verdict"], "no");
    let package = &report["packages"][0];
    assert_eq!([&package["name"], &package["version"], &package["cpu"]], ["old-one", "1.0", "x86_64"]);
    assert_eq!([&package["gpus"][0]["verdict"], &package["gpus"][0]["decided_by"]], ["no", "demo/main.so"]);
    assert_eq!(report["packages"][1]["gpus"][0]["verdict"], "native");
    let warnings = text(&command().arg("--exclude=old_one").run().stderr);
    assert!(warnings.contains("a.whl holds no GPU code outside what --exclude leaves out"), "{warnings}");
    command().arg("--exclude=old_one").ok();
}

#[test]
fn packages_of_one_name_and_version_are_told_apart_by_their_paths() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("a.whl"), wheel("twin", "1", &framework()));
    write(folder.path().join("b.whl"), wheel("twin", "1", &[("b.so", library(1, &[(1, TO_BLACKWELL)]))]));
    let errors = driver(["inspect", "--gpu=B200", "a.whl", "b.whl"]).current_dir(&folder).fails(1);
    assert!(errors.contains("is not served by twin 1 (a.whl)\n"), "{errors}");
}

#[test]
fn totals_tell_compressed_from_uncompressed() {
    for (file, driver) in
        [("zstd.cuda12.fatbin", Some("550.54.14")), ("lz4.fatbin", Some("525.60.13")), ("hip.so", None)]
    {
        let found = inspect::read(crate::forge::path(file));
        let package = &found.packages()[0];
        let total = package.totals().next().unwrap();
        assert!(total.compressed_bytes() * 2 < total.uncompressed_bytes(), "{file}");
        assert_eq!(package.minimum_driver().as_deref(), driver);
    }
}
