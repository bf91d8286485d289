//! The shapes of real packages, in small.

use offload_driver::inspect::{self, Inspection};

use crate::common::{Run, driver, text, write};
use crate::forge::{bytes, elf, fatbin, library, read, wheel};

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

fn framework() -> [(&'static str, Vec<u8>); 2] {
    [
        ("demo/main.so", library(200, &[(34, TO_HOPPER), (1, "sm_90a")])),
        ("demo/sparse.so", library(5, &[(3, "sm_80 sm_86 sm_90 compute_90")])),
    ]
}

#[test]
fn a_side_library_with_ptx_does_not_save_the_main_one() {
    let found = package(&framework());
    assert_eq!(verdicts(&found), "native native native native native no no");
    assert_eq!(decider(&found, "B200"), "demo/main.so");
    let extras = |gpu: &str| found.packages()[0].judge(gpu.parse().unwrap()).extras_missing();
    assert_eq!([extras("T4"), extras("A100"), extras("H100")], [4, 1, 0]);
}

#[test]
fn a_side_library_with_a_wider_list_does_not_decide() {
    let wide = library(1, &[(1, "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120")]);
    let found = package(&[("main.so", library(200, &[(9, "sm_75 sm_80 sm_90")])), ("side.so", wide)]);
    assert_eq!(verdicts(&found), "no native native native native no no");
}

#[test]
fn kernels_for_one_gpu_are_extras_however_many_there_are() {
    let blas = library(9, &[(9, TO_BLACKWELL), (130, "sm_90"), (27, "sm_90a"), (4, "sm_100a sm_120a")]);
    assert_eq!(verdicts(&package(&[("blas.so", blas)])), EVERYWHERE);
}

#[test]
fn a_rare_wider_list_in_a_file_is_not_its_core() {
    let main = library(9, &[(60, "sm_70 sm_75 sm_80 sm_90"), (1, TO_BLACKWELL)]);
    assert_eq!(verdicts(&package(&[("main.so", main)])), "native native native native native no no");
}

#[test]
fn an_optional_module_does_not_decide_by_its_size() {
    let found = package(&[
        ("_C.so", library(10, &[(28, TO_BLACKWELL)])),
        ("_attention3_C.so", library(500, &[(40, "sm_80"), (90, "sm_90a")])),
        ("_mla_C.so", library(5, &[(4, "sm_90a sm_100a")])),
    ]);
    assert_eq!((verdicts(&found), decider(&found, "V100")), (EVERYWHERE.to_owned(), "_C.so".to_owned()));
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
    assert_eq!(["gfx1030", "gfx90a", "gfx900"].map(verdict), ["native", "native", "no"]);
    assert_eq!(decider(&found, "gfx900"), "lib/blas/library");
}

#[test]
fn a_few_modules_for_single_gpus_beside_the_main_library_are_extras() {
    let found = package(&[
        ("demo/_C.so", library(10, &[(9, TO_BLACKWELL)])),
        ("demo/attention_sm80.so", library(5, &[(1, "sm_80")])),
        ("demo/attention_sm90.so", library(5, &[(1, "sm_90a")])),
    ]);
    assert_eq!(verdicts(&found), EVERYWHERE);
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
        ("jpeg.so", library(20, &[(1, "sm_52")])),
    ]);
    assert_eq!(verdicts(&vision), "native native native native native jit jit");
    let runtime = package(&[("cuda.so", library(9, &[(18, "sm_52 sm_61 sm_75 sm_86 sm_89 compute_90a")]))]);
    assert_eq!(verdicts(&runtime), "no native no native jit no no");
}

#[test]
fn a_bundled_profiler_says_nothing_of_a_compiler() {
    let compiler = elf(&[(".debug_info", &vec![0; 33 << 20])]);
    let profiler = elf(&[(".rodata", &fatbin(TO_HOPPER))]);
    let found = read(crate::forge::tar(&[("compiler.so", &compiler), ("profiler.so", &profiler)]));
    assert_eq!(verdicts(&found), ["unknown"; 7].join(" "));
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
