//! `wrap --split` in a build: with clang, under make and CMake, and when it fails or is interrupted.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use crate::common::{Run, script, text};
use crate::kit::{STARTED_BY, Workspace, clang_for_cuda, hip, nvcc};

#[test]
#[ignore = "needs real toolchains"]
fn clang_gives_the_same_object_and_messages_either_way() {
    let workspace = Workspace::new();
    workspace.write("k.cu", "#include \"saxpy.cu\"\n__global__ void warns() { int unused; }\n");
    script(workspace.path("bin/counting"), r#"echo >>"$HOME/jobs"; exec "$@""#);
    for compiler in [
        format!("{} --offload-arch=sm_75,sm_80", clang_for_cuda(19)),
        format!("{} --offload-arch=sm_75 --offload-arch=sm_80", clang_for_cuda(22)),
        format!(
            "{} --cuda-gpu-arch=sm_75 --cuda-gpu-arch=sm_80 --cuda-include-ptx=sm_80",
            clang_for_cuda(22)
        ),
        format!("clang++-22 {} -x hip --offload-arch=gfx1030,gfx1100", hip().join(" ")),
    ] {
        let line = format!("{compiler} -cuid=k -O2 -Wall -MD -MT k.o -MF k.d -c k.cu -o k.o");
        let build = |line: &str| {
            let words: Vec<&str> = line.split(' ').collect();
            let output = workspace.command(words[0]).args(&words[1..]).run();
            assert!(output.status.success(), "{line}\n{}", text(&output.stderr));
            (
                // clang 19 calls fatbinary with a flag that is deprecated, and the jobs do not.
                text(&output.stderr).replace("fatbinary warning : option 'image' has been deprecated\n", ""),
                workspace.inspect("k.o", false),
                workspace.command("nm").args(["-j", "k.o"]).ok(),
            )
        };
        let bare = build(&line);
        assert_eq!(bare.0.matches("unused variable").count(), 3);
        workspace.write("jobs", "");
        assert_eq!(
            build(&format!("offload-driver wrap --split --launcher=counting {line}")),
            bare,
            "{compiler}"
        );
        assert_eq!(
            std::fs::read_to_string(workspace.path("jobs")).unwrap().len(),
            3,
            "one job for each pass"
        );
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn a_failed_build_has_the_compilers_messages_and_leaves_no_new_object() {
    let workspace = Workspace::new();
    let clang = format!("{} --offload-arch=sm_75,sm_80", clang_for_cuda(22));
    let nvcc = format!("{} -gencode arch=compute_75,code=sm_75 -arch=sm_80", nvcc("13.2"));
    for condition in ["1", "__CUDA_ARCH__ == 800", "!defined(__CUDA_ARCH__)"] {
        workspace.write(
            "k.cu",
            &format!(
                "int f() {{ return 1; }}\n#if {condition}\n__global__ void k() {{ undeclared(); }}\n#endif\n"
            ),
        );
        for compiler in [&nvcc, &clang] {
            let line = format!("{compiler} -c k.cu");
            let words: Vec<&str> = line.split(' ').collect();
            let bare = workspace.command(words[0]).args(&words[1..]).run();
            let ours = workspace.driver(&format!("wrap --split -j4 {line}")).run();
            assert_eq!((ours.status, text(&ours.stderr)), (bare.status, text(&bare.stderr)), "{line}");
            assert!(!bare.status.success() && !workspace.path("k.o").exists());
        }
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn an_interrupted_build_leaves_nothing() {
    let workspace = Workspace::new();
    workspace.write("tmp/.keep", "");
    // The last step has begun its object when the signal comes.
    script(
        workspace.path("bin/gcc"),
        r#"case "$*" in *" -c -x "*) echo half >saxpy.o; exec sleep 600;; esac; exec gcc "$@""#,
    );
    let mut build = workspace.driver(&format!("wrap --split {} -arch=sm_80 -c saxpy.cu", nvcc("13.2")));
    let mut child = build.env("TMPDIR", workspace.path("tmp")).spawn().unwrap();
    while !workspace.path("saxpy.o").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    workspace.command("sh").args(["-c", "kill -TERM $0", &child.id().to_string()]).ok();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert!(!workspace.path("saxpy.o").exists());
    assert_eq!(std::fs::read_dir(workspace.path("tmp")).unwrap().count(), 1);
}

/// Notes how many preprocessors run at once. Each waits a little, so that those that may overlap do.
const COUNTING_GCC: &str = r#"case "$*" in *" -E -x "*)
  touch "$HOME/running/$$"; sleep 0.5; ls "$HOME/running" | wc -l >>"$HOME/counts"; rm "$HOME/running/$$";;
esac; exec gcc "$@""#;

#[test]
#[ignore = "needs real toolchains"]
fn makes_jobserver_limits_the_jobs_even_where_make_hides_it() {
    for (mark, targets) in [("+", "a.o"), ("", "a.o"), ("", "a.o b.o c.o")] {
        let workspace = Workspace::new();
        workspace.write("running/.keep", "");
        script(workspace.path("bin/gcc"), COUNTING_GCC);
        let recipe =
            format!("{mark}offload-driver wrap --split {} -arch=all-major -M saxpy.cu -o $@", nvcc("13.2"));
        workspace.write("Makefile", &format!("%.o:\n\t{recipe}\n"));
        workspace.command("make").arg("-j3").args(targets.split(' ')).ok();
        let counts = std::fs::read_to_string(workspace.path("counts")).unwrap();
        assert_eq!(counts.lines().max(), Some("3"), "`{mark}` {targets}");
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn cmake_builds_with_the_launcher() {
    let manual = std::fs::read_to_string(crate::common::project("docs/build-systems.md")).unwrap();
    let launcher = manual.split('\'').find(|part| part.starts_with("offload-driver;")).unwrap();
    for generator in ["Ninja", "Unix Makefiles"] {
        let workspace = Workspace::new();
        script(workspace.path("bin/gcc"), STARTED_BY);
        let project = "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nadd_executable(app saxpy.cu)\ntarget_include_directories(app PRIVATE .)\n";
        workspace.write("CMakeLists.txt", project);
        let mut cmake = workspace.command("cmake");
        cmake
            .args(["-Bbuild", "-G", generator, "-DCMAKE_CUDA_ARCHITECTURES=75-real;80"])
            .env("CUDACXX", nvcc("12.9"));
        cmake.arg(format!("-DCMAKE_CUDA_COMPILER_LAUNCHER={launcher}")).ok();
        workspace.write("parents", "");
        let build = || workspace.command("cmake").args(["--build", "build", "-j2"]).ok();
        assert!(build().contains("saxpy.cu.o"));
        assert!(std::fs::read_to_string(workspace.path("parents")).unwrap().contains("offload-driver"));
        assert_eq!(workspace.cuobjdump("build/app"), ["compute_80", "sm_75", "sm_80"]);
        assert!(!build().contains("saxpy.cu.o"), "the depfile makes the build dirty");
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn a_failed_command_keeps_the_earlier_file_as_nvcc_does() {
    let workspace = Workspace::new();
    workspace.write("bad.cu", "__global__ void k() { undeclared(); }\n");
    for (flags, output) in [
        ("-lib bad.cu", "libx.a"),
        ("-lib saxpy.cu bad.cu", "libx.a"),
        ("-c bad.cu", "other.cu"),
        ("-ptx bad.cu", "bad.ptx"),
        ("bad.cu", "program"),
    ] {
        workspace.write(output, "earlier");
        let line = format!("{} -arch=sm_80 {flags} -o {output}", nvcc("12.9"));
        for start in ["wrap ", "wrap --split -j2 ", "--run --compiler="] {
            assert!(!workspace.driver(&format!("{start}{line}")).run().status.success());
            assert_eq!(std::fs::read_to_string(workspace.path(output)).unwrap(), "earlier", "{start}{line}");
        }
    }
}
