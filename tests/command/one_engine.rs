//! The command and the library are one engine: each way into it gives the same answer.

use std::num::NonZeroUsize;
use std::process::Command;

use offload_driver::{Code, Diagnostic, Dialect, Driver, Error, Release, Vendor};
use regex::Regex;

use crate::common::{DRIVER, Run, project, text, write};
use crate::fake::Machine;
use crate::machines::Root;
use crate::nvcc_steps;

/// A library that sees the variables and the folder that `command` would.
fn library_like(command: &Command) -> Driver {
    let variables = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
    Driver::new().environment(variables).working_folder(command.get_current_dir().unwrap()).helper(DRIVER)
}

#[derive(Clone, Copy, Debug)]
enum Way {
    PlanWithRun,
    WrapSplit,
    LibraryPlan,
    LibraryWrap,
}

#[derive(Debug, PartialEq)]
struct Build {
    has_succeeded: bool,
    /// The first line of each error and warning of ours.
    diagnostics: Vec<String>,
    /// Each program that was started, with its arguments.
    jobs: Vec<String>,
    /// The files that were made, with their contents.
    outputs: Vec<(String, String)>,
}

fn build(machine: &Machine, way: Way, compiler: &str, flags: &str) -> Build {
    let before = machine.names_in("");
    let compiler = machine.path("cuda/bin").join(compiler).display().to_string();
    let by_command = |start: String| {
        let output = machine.driver(&format!("{start}{compiler} {flags}")).run();
        (output.status.success(), text(&output.stderr))
    };
    let (library, one_job) = (library_like(&machine.driver("")), NonZeroUsize::new(1));
    let by_library = |result: Result<Vec<Diagnostic>, Error>| match result {
        Ok(found) => (true, found.iter().map(|found| format!("{found}\n")).collect()),
        Err(error) => (false, error.to_string()),
    };
    let (has_succeeded, said) = match way {
        Way::PlanWithRun => by_command("--run -j1 --compiler=".to_owned()),
        Way::WrapSplit => by_command("wrap --split -j1 ".to_owned()),
        Way::LibraryPlan => {
            by_library(library.compiler(&compiler).plan_to_run(flags.split(' ')).and_then(|plan| {
                plan.run(one_job)?;
                Ok(plan.diagnostics().to_vec())
            }))
        }
        Way::LibraryWrap => by_library(
            library.wrap([compiler.as_str()].into_iter().chain(flags.split(' '))).and_then(|wrapped| {
                wrapped.plan().expect("the command is split").run(one_job)?;
                Ok(wrapped.diagnostics().to_vec())
            }),
        ),
    };
    let heading = Regex::new(r"(?m)^(error|warning)\[.*").unwrap();
    let temporary_folder = Regex::new(r"/[^ =]*/offload-driver-\w{6}/([\w.]+)-[0-9a-f]{8}").unwrap();
    let job = |mut words: Vec<Vec<u8>>| {
        // A plan keeps clang from warning of a toolkit that has been checked. `wrap` leaves the compiler its warnings.
        words.retain(|word| word != b"-Wno-unknown-cuda-version");
        temporary_folder.replace_all(&text(&words.join(&b' ')), "TMP/$1").into_owned()
    };
    let mut outputs = Vec::new();
    for name in machine.names_in("").into_iter().filter(|name| !before.contains(name)) {
        outputs
            .push((name.clone(), temporary_folder.replace_all(&machine.read(&name), "TMP/$1").into_owned()));
        std::fs::remove_file(machine.path(&name)).unwrap();
    }
    Build {
        has_succeeded,
        diagnostics: heading.find_iter(&said).map(|found| found.as_str().to_owned()).collect(),
        jobs: crate::common::sorted(machine.take_calls().into_iter().map(job)),
        outputs,
    }
}

#[track_caller]
fn build_in_each_way(machine: &Machine, compiler: &str, flags: &str) -> Build {
    let first = build(machine, Way::PlanWithRun, compiler, flags);
    for way in [Way::WrapSplit, Way::LibraryPlan, Way::LibraryWrap] {
        assert_eq!(build(machine, way, compiler, flags), first, "{way:?}: {compiler} {flags}");
    }
    first
}

fn names(build: &Build) -> Vec<&str> {
    build.outputs.iter().map(|(name, _)| name.as_str()).collect()
}

#[test]
fn a_command_for_clang_gives_the_same_jobs_and_files_in_each_way() {
    let machine = Machine::new("");
    write(machine.path("other.cu"), "");
    // For a newer toolkit a plan adds the flags that clang lacks, and `wrap` adds nothing unasked.
    write(machine.path("cuda/include/cuda.h"), "#define CUDA_VERSION 12080\n");
    // `wrap` keeps clang's own default for PTX, so these lines say which targets have it.
    let toolkit = format!(
        "--cuda-path={} --no-cuda-include-ptx=all --cuda-include-ptx=sm_80",
        machine.path("cuda").display()
    );
    for (flags, jobs, outputs) in [
        ("--offload-arch=sm_80 -c k.cu", 4, &["k.o"][..]),
        ("--offload-arch=sm_75,sm_80 -O3 -DA=1 -MD -c k.cu -o out.o", 6, &["out.d", "out.o"]),
        ("--offload-arch=sm_80 -Xcuda-ptxas -v -g -c k.cu other.cu", 8, &["k.o", "other.o"]),
    ] {
        let build = build_in_each_way(&machine, "clang++-22", &format!("{toolkit} {flags}"));
        assert!(build.has_succeeded, "{build:#?}");
        assert_eq!((build.jobs.len(), &names(&build)[..]), (jobs, outputs), "{build:#?}");
    }
}

#[test]
fn a_command_for_nvcc_gives_the_same_jobs_and_files_in_each_way() {
    let machine = nvcc_steps::machine(r#"printf '%s\0' "$tool" "$@" >"$(mktemp "$WORK/calls/XXXXXX")""#);
    for flags in ["-arch=sm_80 -MD -c k.cu", "-gencode arch=compute_80,code=sm_80 -MMD -MP -c k.cu"] {
        let build = build_in_each_way(&machine, "nvcc", flags);
        assert_eq!((build.jobs.len(), names(&build)), (6, vec!["k.d", "k.o"]), "{build:#?}");
    }
}

#[test]
fn a_refusal_is_the_same_in_each_way_and_starts_nothing() {
    let machine = Machine::new("");
    let clang = format!("--cuda-path={}", machine.path("cuda").display());
    for (compiler, flags, code) in [
        ("nvcc", "-arch=sm_70 -c k.cu".to_owned(), "cuda-too-new"),
        ("nvcc", "-arch=sm_80 -c k.cu -o k.cu".to_owned(), "output-conflict"),
        ("nvcc", "-arch=sm_80 -Xcompiler -MD,-MF,k.cu -c k.cu".to_owned(), "output-conflict"),
        ("clang++-22", format!("{clang} --offload-arch=sm_70 -c k.cu"), "cuda-too-new"),
        ("clang++-22", format!("{clang} --offload-arch=sm_80 -MD -MF k.cu -c k.cu"), "output-conflict"),
    ] {
        let build = build_in_each_way(&machine, compiler, &flags);
        assert!(!build.has_succeeded && build.jobs.is_empty() && build.outputs.is_empty(), "{build:#?}");
        assert!(build.diagnostics[0].starts_with(&format!("error[{code}]")), "{build:#?}");
    }
}

#[test]
fn each_commands_json_is_the_librarys_answer() {
    let root = Root::new();
    root.add_cuda("usr/local/cuda-12.4", 12040, "");
    root.add_cuda("usr/local/cuda-13.0", 13000, "");
    write(root.path("k.cu"), "");
    write(
        root.path("fleet.csv"),
        "name, driver_version\nTesla T4, 535.104.05\nNVIDIA H100 PCIe, 580.65.06\n",
    );
    write(
        root.path("db.json"),
        r#"[{"directory": ".", "file": "k.cu", "command": "usr/local/cuda-13.0/bin/nvcc -Xcompiler -DA -c k.cu"}]"#,
    );
    for (name, file) in
        [("a.whl", "binaries/demo.whl"), ("k.o", "binaries/cuda.o"), ("old.json", "released/baseline.json")]
    {
        std::fs::copy(project("testdata").join(file), root.path(name)).unwrap();
    }
    std::os::unix::fs::symlink(project("testdata/released/record"), root.path("r")).unwrap();
    let library = || library_like(&root.driver(""));
    let range = || ">=12.4,<13".parse().unwrap();
    let plan = ["--offload-arch=sm_80,gfx90a", "-MD", "-c", "k.cu"];
    let none: [&str; 0] = [];

    macro_rules! answer {
        ($result:expr) => {
            $result.map(|answer| (answer.passes(), answer.to_json().to_owned()))
        };
        ($result:expr, may_fail) => {
            $result.and_then(|answer| Ok((answer.passes(), answer.to_json()?)))
        };
    }
    let cases = [
        ("--offload-arch=sm_80,gfx90a -MD -c k.cu --format=json", answer!(library().plan(plan), may_fail)),
        (
            "--offload-arch=sm_80,gfx90a -MD -c k.cu --no-split --build-dir=b --gpu=T4 --format=json",
            answer!(library().split(false).build_dir("b").gpu("T4").plan(plan), may_fail),
        ),
        (
            "--offload-arch=sm_80,gfx90a -MD -c k.cu --format=compile-commands",
            answer!(library().plan_for_editor(plan)),
        ),
        (
            "--offload-arch=sm_8 k.cu --format=json",
            answer!(library().plan(["--offload-arch=sm_8", "k.cu"]), may_fail),
        ),
        (
            "resolve sm_70,sm_90 --to=cmake --cuda-version=13.0 --skip-unsupported --format=json",
            answer!(
                library()
                    .cuda_version(Release::new(13, 0))
                    .skip_unsupported(true)
                    .resolve("sm_70,sm_90", Dialect::Cmake),
                may_fail
            ),
        ),
        (
            "resolve --default=sm_80 --cuda-version=>=12.4,<13 --fleet=fleet.csv --format=json",
            answer!(
                library()
                    .default_list("sm_80")
                    .releases(Vendor::Nvidia, range())
                    .fleet("fleet.csv")
                    .resolve_args(none, Dialect::List),
                may_fail
            ),
        ),
        (
            "cover T4 L4 --to=torch --format=json",
            answer!(library().cover(["T4", "L4"], Dialect::Torch), may_fail),
        ),
        (
            "cover --exact --fleet=fleet.csv --format=json",
            answer!(library().fleet("fleet.csv").cover_exactly(none, Dialect::List), may_fail),
        ),
        ("archs sm_90a MI300X --format=json", answer!(library().archs(["sm_90a", "MI300X"]))),
        (
            "archs --cuda-version=>=12.4,<13 --format=json",
            answer!(library().releases(Vendor::Nvidia, range()).archs(none)),
        ),
        ("toolkits --format=json", answer!(library().toolkits())),
        ("toolkits --cuda-path=nowhere --format=json", answer!(library().cuda_path("nowhere").toolkits())),
        ("doctor sm_80 --gpu=A100 --format=json", answer!(library().gpu("A100").doctor(["sm_80"]))),
        ("inspect k.o --format=json", answer!(library().inspect(["k.o"]))),
        (
            "inspect a.whl --fleet=fleet.csv --baseline=old.json --strict --format=json",
            answer!(library().fleet("fleet.csv").baseline("old.json").strict(true).inspect(["a.whl"])),
        ),
        (
            "inspect a.whl k.o --exclude=k.o --gpu=V100 --driver=12.2 --format=json",
            answer!(library().exclude("k.o").gpu("V100").gpu_driver("12.2").inspect(["a.whl", "k.o"])),
        ),
        (
            "report r --fleet=fleet.csv --to=torch --format=json",
            answer!(library().fleet("fleet.csv").report("r", Some(Dialect::Torch))),
        ),
        ("compile-commands db.json", answer!(library().compile_commands("db.json", None))),
        (
            "compile-commands db.json --arch=sm_75",
            answer!(library().compile_commands("db.json", "sm_75".parse().ok())),
        ),
        ("explain cuda-too-new --format=json", Ok((true, Code::to_json(&[Code::CudaTooNew])))),
        ("explain --format=json", Ok((true, Code::to_json(Code::ALL)))),
        ("generate schema", Ok((true, offload_driver::json_schema()))),
    ];
    // `wrap`, `shim` and `exec` print no JSON. The tests above compare the first, and `tests/library.rs` has the others.
    let help = root.driver("--help").ok();
    let commands = Regex::new(r"(?m)^  ([a-z][a-z-]+)  +[A-Z]").unwrap();
    let commands: Vec<&str> =
        commands.captures_iter(&help).map(|found| found.get(1).unwrap().as_str()).collect();
    assert!(commands.len() > 10, "{help}");
    for command in commands.into_iter().filter(|command| !["wrap", "shim", "exec", "help"].contains(command))
    {
        assert!(cases.iter().any(|(line, _)| line.starts_with(command)), "no case has `{command}`");
    }
    for (line, answer) in cases {
        let (passes, json) = answer.unwrap_or_else(|error| (false, error.to_json()));
        let output = root.driver(line).run();
        assert_eq!((output.status.success(), text(&output.stdout)), (passes, json), "{line}");
    }
}
