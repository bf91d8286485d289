//! The examples, and the plan under Ninja, ccache and clangd.

use std::process::Command;

use crate::common::{Run, project, text};
use crate::kit::{Workspace, cuda, hip, installed};

fn configure(workspace: &Workspace, cmake: &str) -> Command {
    let mut command = workspace.command(cmake);
    command.args(["-GNinja", "-Bbuild", "-S"]).arg(project("examples/cmake"));
    command
}

fn nvcc(toolkit: &str) -> String {
    format!("-DCMAKE_CUDA_COMPILER={}", installed(&format!("{toolkit}/bin/nvcc")))
}

#[test]
#[ignore = "needs real toolchains"]
fn cmake_builds_the_example_with_nvcc() {
    for (cmake, list, images) in [
        (
            installed("build-tools/bin/cmake"),
            "7.5;8.0+PTX;sm_100f",
            &["compute_80", "sm_100f", "sm_75", "sm_80"][..],
        ),
        ("cmake".to_owned(), "sm_75 sm_90a compute_86", &["compute_86", "sm_75", "sm_90a"]),
    ] {
        let workspace = Workspace::new();
        configure(&workspace, &cmake).arg(nvcc("cuda-12.9")).env("TORCH_CUDA_ARCH_LIST", list).ok();
        // As when the build tool runs CMake again, in a shell without the variable.
        workspace.command(&cmake).arg("build").ok();
        workspace.command(&cmake).args(["--build", "build"]).ok();
        assert_eq!(workspace.cuobjdump("build/saxpy"), images);
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn cmake_builds_the_example_with_clang() {
    for (cmake, toolkit, list, images) in [
        ("cmake".to_owned(), "cuda-12.9", "sm_75,sm_90a", ["compute_75", "sm_75", "sm_90a"]),
        (installed("build-tools/bin/cmake"), "cuda-13.2", "sm_80,sm_110", ["compute_110", "sm_110", "sm_80"]),
    ] {
        let (workspace, root) = (Workspace::new(), installed(toolkit));
        let flags = [
            format!("-DCUDAToolkit_ROOT={root}"),
            format!("-DCMAKE_CUDA_FLAGS=-B{root}/bin"),
            format!("-DOFFLOAD_ARCH={list}"),
        ];
        configure(&workspace, &cmake).arg("-DCMAKE_CUDA_COMPILER=clang++-22").args(flags).ok();
        workspace.command(&cmake).args(["--build", "build"]).ok();
        assert_eq!(workspace.cuobjdump("build/saxpy"), images);
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn cmake_stops_with_our_message_on_top() {
    for (list, toolkit, message) in [
        ("60;80", "cuda-13.2", "error[cuda-too-new]: CUDA 13.2 cannot build sm_60"),
        ("80;100f-real", "cuda-12.9", "is too old for the suffix in 100f-real"),
        ("80;${oops}\"", "cuda-12.9", "`${oops}` is not a GPU architecture"),
    ] {
        let errors = configure(&Workspace::new(), "cmake")
            .args([nvcc(toolkit), format!("-DCMAKE_CUDA_ARCHITECTURES={list}")])
            .fails(1);
        assert!(errors.lines().nth(1).unwrap().contains(message), "{errors}");
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn cmake_checks_the_toolkit_in_clangs_flags_and_warns_of_a_late_call() {
    let workspace = Workspace::new();
    let flags = format!("-DCMAKE_CUDA_FLAGS=--cuda-path={}", installed("cuda-13.2/targets/x86_64-linux"));
    let errors = configure(&workspace, "cmake")
        .args(["-DCMAKE_CUDA_COMPILER=clang++-22", &flags, "-DOFFLOAD_ARCH=70"])
        .fails(1);
    assert!(errors.contains("CUDA 13.2 cannot build sm_70"), "{errors}");

    workspace.write("OffloadDriver.cmake", &workspace.driver("generate cmake").ok());
    workspace.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(late CUDA)\ninclude(OffloadDriver.cmake)\noffload_driver_resolve(DEFAULT 90)\n");
    let output = workspace.command("cmake").args(["-Blate", &nvcc("cuda-13.2")]).run();
    assert!(
        output.status.success() && text(&output.stderr).contains("the language is enabled already"),
        "{}",
        text(&output.stderr)
    );
}

#[test]
#[ignore = "needs real toolchains"]
fn the_cmake_module_splits_vendors_and_narrows_for_one_file() {
    let workspace = Workspace::new();
    workspace.write("OffloadDriver.cmake", &workspace.driver("generate cmake").ok());
    workspace.write(
        "try.cmake",
        r#"include(OffloadDriver.cmake)
        offload_driver_resolve(ARCHS "7.5;8.6" 9.0 gfx90a:xnack+ fiji)
        offload_driver_resolve(WITHIN 8.0 9.0a OUT_CUDA some)
        offload_driver_resolve(WITHIN 12.0a OUT_CUDA none)
        message(STATUS "[${CMAKE_CUDA_ARCHITECTURES}] [${CMAKE_HIP_ARCHITECTURES}] [${some}] [${none}]")
        set(CMAKE_CUDA_ARCHITECTURES 70)
        offload_driver_resolve(SKIP_UNSUPPORTED REQUIRE atomic-add-f64 bf16)
        message(STATUS "left: [${CMAKE_CUDA_ARCHITECTURES}] [${CMAKE_HIP_ARCHITECTURES}]")"#,
    );
    let output = workspace.command("cmake").args(["-P", "try.cmake"]).ok();
    assert!(
        output.contains("[75-real;86-real;90-real] [gfx803;gfx90a:xnack+] [86-real;90a-real] []"),
        "{output}"
    );
    assert!(output.contains("left: [] [gfx90a:xnack+]"), "{output}");
}

#[test]
#[ignore = "needs real toolchains"]
fn make_builds_the_example_once() {
    let workspace = Workspace::new();
    let make = || {
        let mut make = workspace.command("make");
        make.args(["-j2", "ARCHS=sm_80,sm_90a", "-f"])
            .arg(project("examples/make/Makefile"))
            .env("CUDA_PATH", installed("cuda-12.9"));
        make
    };
    make().ok();
    assert_eq!(workspace.cuobjdump("saxpy"), ["compute_80", "sm_80", "sm_90a"]);
    make().arg("--question").ok();
}

#[test]
#[ignore = "needs real toolchains"]
fn cargo_builds_the_example_and_follows_the_variable() {
    let (workspace, target) =
        (Workspace::new(), std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-example"));
    for (list, images, says) in [
        ("8.0;9.0a", &["sm_80", "sm_90a"][..], "bf16 everywhere"),
        ("75", &["compute_75", "sm_75"], "bf16 emulated"),
    ] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["run", "--quiet", "--manifest-path"])
            .arg(project("examples/cargo/Cargo.toml"))
            .env("CARGO_TARGET_DIR", &target);
        let output = cargo
            .env("OFFLOAD_ARCH", list)
            .env("CUDA_PATH", installed("cuda-12.9"))
            .env("RUSTFLAGS", "-Dwarnings")
            .ok();
        assert!(output.contains(says), "{output}");
        assert_eq!(workspace.cuobjdump(target.join("debug/cargo-example")), images);
    }
}

/// A source whose kernel is in a header that only the sm_80 pass reads.
fn project_with_device_header(workspace: &Workspace, constant: u32) {
    workspace.write("my k.cu", "#if __CUDA_ARCH__ >= 800\n#include \"only device.h\"\n#else\n#define N 1\n#endif\n__global__ void k(int *p) { *p = N; }\n");
    workspace.write("only device.h", &format!("#define N {constant}\n"));
}

fn has_constant(workspace: &Workspace, constant: u32) -> bool {
    workspace
        .command(installed("cuda-12.9/bin/cuobjdump"))
        .args(["-ptx", "k.o"])
        .ok()
        .contains(&constant.to_string())
}

#[test]
#[ignore = "needs real toolchains"]
fn ninja_rebuilds_only_what_changed() {
    let workspace = Workspace::new();
    project_with_device_header(&workspace, 111_111);
    let plan = workspace
        .driver("--offload-arch=sm_75,sm_80 --format=ninja -c -o k.o")
        .args(["my k.cu", "-DTEXT=$a: 'b' | #c", &cuda("cuda-12.9")])
        .ok();
    workspace.write("build.ninja", &plan);
    workspace.command("ninja").ok();
    assert!(workspace.command("ninja").ok().contains("no work to do"));
    workspace.write("only device.h", "#define N 222222\n");
    let log = workspace.command("ninja").ok();
    assert!(log.contains("sm_80.ptx") && !log.contains("sm_75"), "{log}");
    assert!(has_constant(&workspace, 222_222));
}

#[test]
#[ignore = "needs real toolchains"]
fn the_depfile_has_the_headers_of_every_pass() {
    let workspace = Workspace::new();
    project_with_device_header(&workspace, 1);
    workspace
        .driver("--offload-arch=sm_75,sm_80 --run -MD -MP -c -o k.o")
        .args(["my k.cu", &cuda("cuda-12.9")])
        .ok();
    workspace.write("Makefile", "k.o:\n\ttrue\ninclude k.d\n");
    workspace.command("make").arg("--question").ok();
    workspace.command("make").args(["--question", "--what-if=only device.h"]).fails(1);
}

#[test]
#[ignore = "needs real toolchains"]
fn a_header_of_a_hip_device_pass_is_tracked_too() {
    for compiler in ["--compiler-version=22", "--compiler-version=19"] {
        let workspace = Workspace::new();
        workspace.write("k.hip", "#ifdef __gfx1030__\n#include \"device.h\"\n#endif\n");
        workspace.write("device.h", "");
        workspace
            .driver("--offload-arch=gfx90a,gfx1030 -nogpuinc -nogpulib -Werror --run -MD -c k.hip")
            .arg(compiler)
            .ok();
        assert!(std::fs::read_to_string(workspace.path("k.d")).unwrap().contains("k.o: k.hip device.h"));
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn a_changed_kernel_reaches_the_object_through_ccache() {
    let ccache = installed("build-tools/bin/ccache");
    for compiler in ["clang", "nvcc"] {
        let workspace = Workspace::new();
        for constant in [111_111, 222_222, 111_111] {
            project_with_device_header(&workspace, constant);
            let line = format!(
                "--offload-arch=sm_75,sm_80 --run --build-dir=b --compiler={compiler} --launcher={ccache} -c -o k.o"
            );
            workspace
                .driver(&line)
                .args(["my k.cu", &cuda("cuda-12.9")])
                .env("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime")
                .ok();
            assert!(has_constant(&workspace, constant), "{compiler}");
        }
        let statistics = workspace.command(&ccache).arg("--print-stats").ok();
        let hits = statistics.lines().find_map(|line| line.strip_prefix("direct_cache_hit\t")).unwrap();
        assert_ne!(hits, "0", "{compiler}: the cache was never used");
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn clangd_accepts_every_entry() {
    let workspace = Workspace::new();
    for compiler in ["clang", "nvcc"] {
        let line = format!(
            "--offload-arch=sm_80,gfx1030 --compiler={compiler} --format=compile-commands -c saxpy.cu"
        );
        let database: Vec<serde_json::Value> =
            serde_json::from_str(&workspace.driver(&line).args(hip()).arg(cuda("cuda-12.9")).ok()).unwrap();
        assert_eq!(database.len(), 4);
        for entry in database {
            workspace.write("compile_commands.json", &format!("[{entry}]"));
            let log = text(
                &workspace
                    .command("clangd-22")
                    .args(["--check=saxpy.cu", "--check-locations=false"])
                    .run()
                    .stderr,
            );
            assert!(log.contains("Compile command from CDB") && log.contains(", 0 errors"), "{log}");
        }
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn wrap_translates_in_both_directions_and_chains_with_ccache() {
    let (workspace, root) = (Workspace::new(), installed("cuda-13.2"));
    let ccache = installed("build-tools/bin/ccache");
    workspace
        .driver(&format!(
            "wrap --skip-unsupported {ccache} {root}/bin/nvcc --offload-arch=sm_70,sm_80 -c saxpy.cu"
        ))
        .ok();
    assert_eq!(workspace.cuobjdump("saxpy.o"), ["compute_80", "sm_80"]);
    workspace.write("archs.txt", "-gencode arch=compute_110,code=sm_110\n");
    workspace.driver(&format!("wrap clang++-22 --cuda-path={root}/targets/x86_64-linux -B{root}/bin --options-file archs.txt -c saxpy.cu")).ok();
    assert_eq!(workspace.cuobjdump("saxpy.o"), ["sm_110"]);
}

#[test]
#[ignore = "needs real toolchains"]
fn wrap_refuses_only_what_the_compiler_fails_on() {
    let workspace = Workspace::new();
    workspace.write("k.cu", "");
    let clang = |release: u32, toolkit: &str| {
        format!("clang++-{release} -w --cuda-path={0}/targets/x86_64-linux -B{0}/bin", installed(toolkit))
    };
    let nvcc = installed("cuda-13.2/bin/nvcc");
    let older_ptxas = format!("--ptxas-path={}", installed("cuda-12.9/bin/ptxas"));
    let cases = [
        (format!("{} --offload-arch=sm_70 -c", clang(22, "cuda-13.2")), true),
        (format!("{} --offload-arch=sm_70 -S --cuda-device-only", clang(22, "cuda-13.2")), false),
        (format!("{} --offload-arch=sm_70 -c --cuda-host-only", clang(22, "cuda-13.2")), false),
        (format!("{} --offload-arch=sm_70 -fsyntax-only", clang(22, "cuda-13.2")), false),
        (format!("{} --offload-arch=sm_70 -c {older_ptxas}", clang(22, "cuda-13.2")), false),
        (format!("{} --offload-arch=sm_70,sm_80 --no-offload-arch=sm_70 -c", clang(22, "cuda-13.2")), false),
        (format!("{} --offload-arch=sm_110 -c", clang(22, "cuda-13.2")), true),
        (format!("{} --offload-arch=sm_110 --cuda-feature=+ptx90 -c", clang(22, "cuda-13.2")), false),
        (format!("{} --offload-arch=sm_100f -c", clang(22, "cuda-13.2")), true),
        (format!("{} --offload-arch=sm_80 -c", clang(19, "cuda-13.2")), true),
        (format!("{} --offload-arch=sm_80 -nogpuinc -S --cuda-device-only", clang(19, "cuda-13.2")), false),
        ("clang++-22 -x hip -nogpuinc -nogpulib -c --offload-arch=gfx900,gfx900:xnack-".to_owned(), true),
        (
            "clang++-22 -x hip -nogpuinc -nogpulib -c --offload-arch=gfx90a:xnack+,gfx90a:sramecc+:xnack-"
                .to_owned(),
            false,
        ),
        ("clang++-19 -x hip -nogpuinc -nogpulib -c --offload-arch=gfx11-generic".to_owned(), false),
        (format!("{nvcc} -arch=sm_70 -c"), true),
        (format!("{nvcc} -arch=sm_70 -arch=sm_80 -c"), false),
        (format!("{nvcc} -arch=sm_70 --version"), false),
        (format!("{nvcc} -arch=native -c"), false),
        (
            format!(
                "{nvcc} -gencode arch=compute_100,code=sm_100 -gencode arch=compute_100f,code=sm_100f -c"
            ),
            true,
        ),
    ];
    for (line, fails) in cases {
        let words: Vec<&str> = line.split(' ').chain(["k.cu"]).collect();
        let alone = workspace.command(words[0]).args(&words[1..]).run().status.success();
        let wrapped = workspace.driver("wrap").args(&words).run();
        assert_eq!(
            (!alone, !wrapped.status.success(), text(&wrapped.stderr).contains("error[")),
            (fails, fails, fails),
            "{line}"
        );
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn the_cmake_module_that_the_first_release_wrote_still_works() {
    let workspace = Workspace::new();
    std::fs::copy(project("testdata/released/OffloadDriver.cmake"), workspace.path("Stored.cmake")).unwrap();
    workspace.write(
        "try.cmake",
        r#"include(Stored.cmake)
        offload_driver_resolve(ARCHS 7.0 8.6 9.0 fiji SKIP_UNSUPPORTED)
        offload_driver_resolve(WITHIN 9.0a OUT_CUDA some)
        offload_driver_resolve(WITHIN 12.0a OUT_CUDA none)
        message(STATUS "[${CMAKE_CUDA_ARCHITECTURES}] [${CMAKE_HIP_ARCHITECTURES}] [${some}] [${none}]")"#,
    );
    let output = workspace.command("cmake").args([&nvcc("cuda-13.2"), "-P", "try.cmake"]).ok();
    assert!(output.contains("[86-real;90-real] [gfx803] [90a-real] []"), "{output}");
}

#[test]
#[ignore = "needs real toolchains"]
fn the_cmake_module_checks_a_list_against_a_range_of_releases() {
    let workspace = Workspace::new();
    workspace.write("OffloadDriver.cmake", &workspace.driver("generate cmake").ok());
    let configure = |arguments: &str| {
        let show = r#"message(STATUS "[${CMAKE_CUDA_ARCHITECTURES}] [${CMAKE_HIP_ARCHITECTURES}]")"#;
        workspace.write(
            "try.cmake",
            &format!("include(OffloadDriver.cmake)\noffload_driver_resolve({arguments})\n{show}"),
        );
        let mut cmake = workspace.command("cmake");
        cmake.args([&nvcc("cuda-12.9"), "-P", "try.cmake"]);
        cmake
    };
    let ranges = r#"CUDA_VERSION ">=12.4,<13" ROCM_VERSION ">=6.2,<7""#;
    assert!(configure("80 120").ok().contains("[80;120]"));
    assert!(
        configure(&format!("80 120 {ranges}")).fails(1).contains("12.4, 12.5 and 12.6 cannot build sm_120")
    );
    let left = configure(&format!("80 120 gfx942 gfx950 SKIP_UNSUPPORTED {ranges}")).ok();
    assert!(left.contains("[80] [gfx942]"), "{left}");
    assert!(configure(r#"80 CUDA_VERSION ">=13""#).fails(1).contains("toolkit-mismatch"));
}
