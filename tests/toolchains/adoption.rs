//! Real build tools under `exec` and with a shim, and objects that are the same from run to run.

use std::process::Command;

use crate::common::{DRIVER, Run, items, string, strings, text};
use crate::kit::{Workspace, installed, nvcc};

const CMAKE_PROJECT: &str = "cmake_minimum_required(VERSION 3.21)\nproject(p CUDA CXX)\nfind_package(CUDAToolkit REQUIRED)\n\
    add_executable(saxpy saxpy.cu)\ntarget_link_libraries(saxpy CUDA::cudart_static)\n";

fn sh(workspace: &Workspace, release: &str, line: &str) -> Command {
    let mut command = workspace.command("sh");
    let path = format!("{}:/usr/bin:/bin", installed(&format!("cuda-{release}/bin")));
    command.args(["-ec", line]).env("PATH", path).env("DRIVER", DRIVER);
    command
}

#[track_caller]
fn summary_of(mut command: Command) -> String {
    let output = command.run();
    assert!(output.status.success(), "{output:?}");
    text(&output.stderr).lines().last().unwrap().to_owned()
}

#[test]
#[ignore = "needs real toolchains"]
fn cmake_stays_with_the_compiler_that_it_was_configured_with() {
    let workspace = Workspace::new();
    workspace.write("CMakeLists.txt", CMAKE_PROJECT);
    sh(
        &workspace,
        "12.4",
        "$DRIVER exec --skip-unsupported -- cmake -GNinja -Bb '-DCMAKE_CUDA_ARCHITECTURES=70-real;120-real'",
    )
    .ok();
    let log = sh(&workspace, "13.2", "cmake --build b").ok();
    assert!(log.contains("warning[cuda-too-old]: skipping sm_120: CUDA 12.4"), "{log}");
    assert_eq!(workspace.cuobjdump("b/CMakeFiles/saxpy.dir/saxpy.cu.o"), ["sm_70"]);
    let again = sh(&workspace, "13.2", "touch saxpy.cu; $DRIVER exec --no-split -- cmake --build b");
    assert_eq!(summary_of(again), "offload-driver: 0 commands were split, 1 ran whole");
}

#[test]
#[ignore = "needs real toolchains"]
fn make_and_meson_build_under_exec_and_clangd_reads_the_database() {
    let workspace = Workspace::new();
    workspace.write("Makefile", "NVCC ?= $(CUDA_HOME)/bin/nvcc\nsaxpy: saxpy.cu\n\t$(NVCC) -arch=sm_80 -I$(CUDA_HOME)/include -L$(CUDA_HOME)/lib64 $< -o $@\n");
    let mut make =
        sh(&workspace, "12.4", "$DRIVER exec --compile-commands compile_commands.json -- make -j2");
    make.env("CUDA_HOME", installed("cuda-12.9"));
    assert_eq!(summary_of(make), "offload-driver: 1 command was split, 0 ran whole");
    let database: serde_json::Value =
        serde_json::from_slice(&std::fs::read(workspace.path("compile_commands.json")).unwrap()).unwrap();
    assert_eq!(items(&database).iter().map(|entry| string(&entry["file"])).collect::<Vec<_>>(), ["saxpy.cu"]);
    assert!(strings(&database[0]["arguments"]).iter().any(|word| word.contains("cuda-12.9")), "{database}");
    workspace.command("clangd-22").args(["--check=saxpy.cu", "--check-locations=false"]).ok();

    workspace.write(
        "meson.build",
        "project('p', 'cuda')\nexecutable('saxpy', 'saxpy.cu', cuda_args: '-arch=sm_80', dependencies: dependency('cuda'))\n",
    );
    sh(&workspace, "12.9", "$DRIVER exec -- meson setup m").ok();
    assert!(!summary_of(sh(&workspace, "13.2", "$DRIVER exec -- ninja -C m")).contains(": 0 commands"));
    assert_eq!(workspace.inspect("m/saxpy.p/saxpy.cu.o", false), ["compute_80", "sm_80"]);
}

#[test]
#[ignore = "needs real toolchains"]
fn a_shim_has_the_folders_that_pytorch_expects_of_any_toolkit() {
    for toolkit in ["cuda-12.9", "pip-13.5/nvidia/cu13"] {
        let workspace = Workspace::new();
        workspace.driver(&format!("shim s --compiler={}/bin/nvcc", installed(toolkit))).ok();
        workspace.write(
            "main.cpp",
            "#include <cuda_runtime.h>\nint main() { return cudaGetErrorName(cudaSuccess)[0] != 'c'; }\n",
        );
        sh(&workspace, "12.4", "g++ -Is/include main.cpp -Ls/lib64 -lcudart_static -ldl -lrt -lpthread && ./a.out && s/bin/ptxas -V").ok();
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn objects_are_the_same_from_run_to_run() {
    let workspace = Workspace::new();
    // With no external definition, nvcc puts a process number into the kernel's name.
    workspace.write(
        "hidden.cu",
        "namespace { __global__ void k(float *x) { *x = 1; } }\nstatic int run = (k<<<1, 1>>>(0), 0);\n",
    );
    let object = |line: &str| {
        sh(&workspace, "12.9", &format!("touch *.cu; {line} -w -arch=sm_80 -o k.o")).ok();
        std::fs::read(workspace.path("k.o")).unwrap()
    };
    let hidden_name = regex::bytes::Regex::new(r"_GLOBAL__N__\w+_hidden_cu_\w+?1kEPf").unwrap();
    for release in ["12.4", "12.9"] {
        let split = format!("$DRIVER wrap --split {}", nvcc(release));
        for flags in ["-g -dc hidden.cu", "-g saxpy.cu"] {
            assert!(
                object(&format!("{split} {flags}")) == object(&format!("{split} {flags}")),
                "{release} {flags}"
            );
        }
        assert!(
            object(&format!("{split} -g -c saxpy.cu"))
                == object(&format!("{} --keep -g -c saxpy.cu", nvcc(release))),
            "{release}"
        );

        // The host registers the kernel under the name that it has in the PTX.
        let bytes = object(&format!("{split} -no-compress -c hidden.cu"));
        let names: Vec<_> = hidden_name.find_iter(&bytes).map(|name| name.as_bytes()).collect();
        assert!(names.len() > 2 && names.iter().all(|name| *name == names[0]), "{release}");
        sh(&workspace, "12.9", &format!("{split} -w -dc hidden.cu -o a.o; {split} -w -dc hidden.cu -o b.o; {split} -w a.o b.o saxpy.cu")).ok();
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn one_hip_source_with_two_include_folders_links() {
    let workspace = Workspace::new();
    workspace.write("k.hip", "#include \"type.h\"\n__attribute__((device)) T twice(T x) { return 2 * x; }\n");
    for (folder, name) in [("f32", "float"), ("f64", "double")] {
        workspace.write(&format!("{folder}/type.h"), &format!("typedef {name} T;\n"));
    }
    for root in ["..", "$HOME"] {
        let compile = format!(
            "$DRIVER wrap --split clang++-22 -nogpuinc -nogpulib -fPIC --offload-arch=gfx90a -I{root}/$t -c ../k.hip -o k.o"
        );
        sh(&workspace, "12.9", &format!("for t in f32 f64; do (mkdir -p b$t; cd b$t; {compile}); done; clang++-22 -shared bf32/k.o bf64/k.o")).ok();
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn a_compile_that_fails_in_cicc_leaves_nothing_in_tmpdir() {
    let workspace = Workspace::new();
    workspace.write("bad.cu", "__global__ void k() {\n#if __CUDA_ARCH__\nmissing();\n#endif\n}\n");
    std::fs::create_dir(workspace.path("tmp")).unwrap();
    for start in ["wrap --split nvcc", "--run --build-dir=b --compiler=nvcc"] {
        let line = format!(
            "$DRIVER {start} -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 -c bad.cu"
        );
        assert!(!sh(&workspace, "12.9", &line).env("TMPDIR", workspace.path("tmp")).run().status.success());
        assert_eq!(std::fs::read_dir(workspace.path("tmp")).unwrap().count(), 0, "{start}");
    }
}
