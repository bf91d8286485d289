//! What `--record` keeps of a run.

use std::process::Stdio;

use serde_json::Value;

use crate::common::{Run, items, project, sorted, string, text, write};
use crate::fake::{Machine, eventually};

const RUN: &str = "--run --offload-arch=sm_80,sm_90 -c k.cu";
const WRAP: &str = "wrap clang++-22 --offload-arch=sm_80 -c";

/// Each step as its source, tool, architectures and outcome.
fn steps(machine: &Machine) -> Vec<String> {
    let trace: Value = serde_json::from_str(&machine.driver("report r --format=trace").ok()).unwrap();
    let steps = items(&trace["traceEvents"]).iter().filter(|event| event["ph"] == "X");
    sorted(steps.map(|event| {
        ["source", "tool", "arch", "outcome"].map(|field| string(&event["args"][field])).join(" ")
    }))
}

#[test]
fn a_source_that_is_built_again_replaces_its_record() {
    let machine = Machine::new("");
    write(machine.path("r/notes.jsonl"), "mine");
    machine.driver(RUN).arg("--record=r").ok();
    assert_eq!(steps(&machine).len(), 6);
    // The object of a link lies in a new temporary folder each time.
    for _ in 0..2 {
        machine.driver("--run --offload-arch=sm_86 k.cu -o app --record=r").ok();
    }
    machine.driver("--run --offload-arch=sm_75 -c k.cu").env("OFFLOAD_DRIVER_RECORD", "r").ok();
    let expected = [
        "app clang++-22  done",
        "k.cu clang++-22  done",
        "k.cu clang++-22 sm_75 done",
        "k.cu fatbinary  done",
        "k.cu ptxas sm_75 done",
    ];
    assert_eq!(steps(&machine), expected);
    machine.driver(RUN).args(["--record=r", "-o", "shared.o"]).ok();
    assert_eq!(steps(&machine).len(), 5 + 6);
    assert_eq!(machine.read("r/notes.jsonl"), "mine");
}

#[test]
fn a_whole_command_is_recorded_as_not_divided() {
    let fatbin = project("testdata/binaries/plain.fatbin");
    let machine = Machine::new(&format!("cp '{}' \"$out\"; exit", fatbin.display()));
    machine.driver(WRAP).args(["k.cu", "-DSECRET", "-o", "k.o"]).env("OFFLOAD_DRIVER_RECORD", "r").ok();
    let report = machine.driver("report r").json();
    assert_eq!(report["sources"][0]["divided"], false);
    assert!(
        report["cpu_seconds"].as_f64().unwrap() > 0.0
            && report["cpu_seconds"] == report["undivided_cpu_seconds"]
    );
    let bytes = |rows: &Value| items(rows).iter().map(|row| row["bytes"].as_u64().unwrap()).sum::<u64>();
    assert_eq!(
        bytes(&report["architectures"]),
        bytes(&machine.driver("inspect k.o").json()["files"][0]["images"])
    );
    assert!(machine.driver("report r").ok().contains("k.cu (not divided)"));
    machine.system("grep").args(["-r", "SECRET", "r"]).fails(1);
}

#[test]
fn many_processes_write_one_record_at_once() {
    let machine = Machine::new("");
    let start = |number| {
        let source = write(machine.path(&format!("k{}.cu", number % 50)), "");
        let mut command = machine.driver(WRAP);
        command.arg(source).arg(format!("-o{number}.o")).env("OFFLOAD_DRIVER_RECORD", "r").spawn().unwrap()
    };
    let builds: Vec<_> = (0..200).map(start).collect();
    builds.into_iter().for_each(|mut build| assert!(build.wait().unwrap().success()));
    let report = machine.driver("report r").json();
    assert_eq!((items(&report["sources"]).len(), items(&report["diagnostics"]).len()), (50, 0));
    assert_eq!(steps(&machine).len(), 200);
}

#[test]
fn a_build_that_fails_or_is_killed_leaves_the_steps_that_ended() {
    let machine = Machine::new(r#"[ "$arch" != host ] || { [ -e fail ] && exit 3; : >waiting; sleep 60; }"#);
    let mut build = machine.driver(RUN).arg("--record=r").stderr(Stdio::null()).spawn().unwrap();
    eventually(|| machine.path("waiting").exists());
    build.kill().and_then(|()| build.wait()).unwrap();
    assert_eq!(steps(&machine).len(), 5);
    let output = machine.driver("report r --gpu=H100").run();
    assert!(text(&output.stderr).contains("warning[record-incomplete]: k.cu did not finish"));
    assert!(text(&output.stdout).contains("No architecture can be dropped"));

    write(machine.path("fail"), "");
    machine.driver(RUN).arg("--record=r").fails(3);
    assert!(steps(&machine).contains(&"k.cu clang++-22  failed".to_owned()));
}

#[cfg(target_os = "linux")]
#[test]
fn restarts_and_waits_for_memory_are_recorded() {
    let machine =
        Machine::new("case $arch in sm_*) dd if=/dev/zero bs=60M count=1 2>/dev/null | sleep 1; esac");
    let build = || {
        machine
            .driver(RUN)
            .args(["-j2", "--memory=100M", "--record=r"])
            .env("OFFLOAD_DRIVER_STATE", "state")
            .ok();
        machine.driver("report r").json()
    };
    let first = build();
    let restarts = steps(&machine).iter().filter(|step| step.ends_with("run-again")).count();
    assert!(restarts > 0 && first["restarts"] == restarts, "{first}");
    let second = build();
    assert_eq!(second["restarts"], 0);
    assert!(
        (60 << 20..100 << 20).contains(&second["architectures"][0]["peak_memory"].as_u64().unwrap()),
        "{second}"
    );
    let screen = machine.driver("report r").ok();
    assert!(screen.contains("of a budget of 100 MiB") && screen.contains(" waited for up to "), "{screen}");
}

#[test]
fn exec_and_a_shim_record_from_any_folder_and_leave_out_a_build_tools_trials() {
    let machine = Machine::new("");
    let sh = |line: &str| {
        let mut command = machine.system("sh");
        command.args(["-ec", line]).env("OFFLOAD_DRIVER_STATE", machine.path("state"));
        command
    };
    let trial = "mkdir -p CMakeFiles/id; cd CMakeFiles/id; clang++-22 --offload-arch=sm_75 -c ../../k.cu -o id.o; cd ../..; nvcc -v missing";
    let output = sh(&format!("$DRIVER exec --record=r -- sh -c '{trial}'")).run();
    assert_eq!(text(&output.stderr), "offload-driver: 1 command was split, 0 ran whole\n");
    assert!(machine.driver("report r").fails(1).contains("only a build tool's trials"));

    let build = "cd tmp; clang++-22 --offload-arch=sm_80 -c ../k.cu -o ../k.o";
    let messages =
        text(&sh(&format!("OFFLOAD_DRIVER_RECORD=r $DRIVER exec -- sh -c '{build}'")).run().stderr);
    assert!(messages.starts_with("1 source in 4 steps") && messages.contains("\nsm_80 "), "{messages}");
    assert!(!messages.contains("sm_75"), "{messages}");

    sh("$DRIVER shim s --record=r; cd tmp; ../s/bin/clang++-22 --offload-arch=sm_90 -c ../k.cu -o ../k.o")
        .ok();
    assert_eq!(machine.driver("report r").json()["architectures"][0]["arch"], "sm_90");

    assert!(sh("$DRIVER exec --record=k.cu -- touch ran").fails(1).contains("cannot write the record in"));
    assert!(!machine.path("ran").exists());
}

#[test]
fn a_record_that_cannot_be_written_does_not_fail_the_build() {
    let machine = Machine::new("");
    let output = machine.driver(RUN).arg("--record=k.cu").run();
    assert!(output.status.success() && machine.read("k.o") == "finished\n");
    assert_eq!(text(&output.stderr).matches("warning[file-unreadable]: cannot write the record").count(), 1);
}
