//! `shim` and `exec`

use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::common::{DRIVER, Run, items, script, string, text, write};
use crate::fake::{Machine, eventually, inheriting, is_alive};

fn sh(machine: &Machine, line: &str) -> Command {
    let mut command = machine.system("sh");
    command.args(["-ec", line]).env("OFFLOAD_DRIVER_STATE", machine.path("our $tate 'folder'"));
    command
}

/// A second toolkit, whose nvcc says so.
fn with_other_toolkit(machine: &Machine) {
    script(machine.path("other/bin/nvcc"), "echo other");
    write(machine.path("other/include/cuda.h"), "#define CUDA_VERSION 12040\n");
}

#[test]
fn a_shim_is_pinned_to_its_compiler_and_options() {
    let machine = Machine::new("");
    with_other_toolkit(&machine);
    sh(&machine, "$DRIVER shim 'my $(shim)' --no-split --skip-unsupported").ok();
    let compile = "PATH=$PWD/other/bin:$PATH 'my $(shim)/bin/nvcc' -gencode=arch=compute_70,code=sm_70 -arch=sm_80 -c k.cu";
    assert!(text(&sh(&machine, compile).run().stderr).contains("warning[cuda-too-new]"));
    assert_eq!(machine.take_calls(), [["nvcc", "-arch=sm_80", "-c", "k.cu"].map(Vec::from)]);
    let mut tools = machine.names_in("my $(shim)/bin");
    tools.retain(|name| !name.contains("clang") && name != "hipcc");
    assert_eq!(tools, ["fatbinary", "nvcc", "ptxas"]);
    assert_eq!(machine.read("my $(shim)/include/cuda.h"), machine.read("cuda/include/cuda.h"));

    std::fs::remove_file(machine.path("cuda/bin/nvcc")).unwrap();
    let errors = sh(&machine, compile).fails(1);
    assert!(
        errors.contains("error[compiler-not-found]")
            && errors.contains("cuda/bin/nvcc, which no longer exists"),
        "{errors}"
    );
}

#[test]
fn a_script_changes_when_its_compiler_or_options_do_and_only_then() {
    let machine = Machine::new("");
    let state = |line: &str| {
        sh(&machine, line).ok();
        (
            machine.read("s/bin/nvcc"),
            std::fs::metadata(machine.path("s/bin/nvcc")).unwrap().modified().unwrap(),
        )
    };
    let first = state("$DRIVER shim s");
    assert_eq!(state("PATH=$PWD/s/bin:$PATH CUDA_HOME=s $DRIVER shim s"), first);
    assert_ne!(state("$DRIVER shim s --require=bf16").0, first.0);
    assert_ne!(state("echo >>cuda/bin/nvcc; $DRIVER shim s").0, first.0);
    with_other_toolkit(&machine);
    state("$DRIVER shim s --compiler other/bin/nvcc");
    assert_eq!(machine.names_in("s"), [".offload-driver-shim", "bin", "include"]);
    assert_eq!(sh(&machine, "ls s/bin; s/bin/nvcc").ok(), "nvcc\nother\n");
}

#[test]
fn nothing_that_is_not_ours_is_overwritten() {
    let machine = Machine::new("");
    let real = machine.read("cuda/bin/nvcc");
    for folder in ["cuda", "k.cu", "."] {
        assert!(
            sh(&machine, &format!("$DRIVER shim {folder}")).fails(1).contains("error[folder-not-ours]"),
            "{folder}"
        );
    }
    assert_eq!(machine.read("cuda/bin/nvcc"), real);
    sh(&machine, "$DRIVER shim s; echo mine >s/notes; rm s/bin/nvcc; echo mine >s/bin/nvcc").ok();
    assert!(sh(&machine, "$DRIVER shim s").fails(1).contains("s/bin/nvcc exists"));
    sh(&machine, "$DRIVER shim s --compiler=clang++-22").ok();
    assert_eq!([machine.read("s/notes"), machine.read("s/bin/nvcc")], ["mine\n"; 2]);
    for (option, code) in [
        ("--compiler=missing", "compiler-not-found"),
        ("--compiler=sh", "compiler-unsupported"),
        ("--launcher=missing", "compiler-not-found"),
    ] {
        assert!(sh(&machine, &format!("$DRIVER shim new {option}")).fails(1).contains(code), "{option}");
    }
    assert!(!machine.path("new").exists());
}

#[test]
fn each_way_to_a_compiler_keeps_its_own() {
    let machine = Machine::new("echo usual");
    with_other_toolkit(&machine);
    write(
        machine.path("Makefile"),
        "CUDA_HOME ?= other\nNVCC ?= $(CUDA_HOME)/bin/nvcc\nall:\n\t@$(NVCC) -c k.cu\n",
    );
    for (line, expected) in [
        ("CUDA_HOME=other $DRIVER exec --no-split -- sh -c 'nvcc -c k.cu'", "usual"),
        ("CUDA_HOME=other $DRIVER exec --no-split -- sh -c '\"$CUDA_HOME\"/bin/nvcc -c k.cu'", "other"),
        ("CUDACXX='other/bin/nvcc -w' $DRIVER exec --no-split -- sh -c 'eval \"$CUDACXX\" -c k.cu'", "other"),
        ("$DRIVER exec --no-split -- env NVCC=other/bin/nvcc sh -c '\"$NVCC\" -c k.cu'", "other"),
        (
            "$DRIVER exec --no-split -- sh -c '\"${0#*=}\" -c k.cu' -DCMAKE_CUDA_COMPILER:FILEPATH=other/bin/nvcc",
            "other",
        ),
        ("$DRIVER exec --no-split -- sh -c '\"$CUDA_HOME\"/bin/nvcc -c k.cu'", "usual"),
        ("$DRIVER exec --no-split other/bin/nvcc -c k.cu", "other"),
    ] {
        let output = sh(&machine, line).run();
        let summary = "offload-driver: 0 commands were split, 1 ran whole\n";
        assert_eq!([text(&output.stdout).trim(), &text(&output.stderr)], [expected, summary], "{line}");
    }
    let with_two = "PATH=$PATH:$PWD/other/bin $DRIVER exec -- sh -c 'echo \"${CUDA_HOME-unset}\"'";
    assert_eq!(sh(&machine, with_two).ok(), "unset\n");
}

#[test]
fn a_build_keeps_working_without_exec_and_no_stand_in_finds_itself() {
    let machine = Machine::new("");
    std::fs::create_dir(machine.path("links")).unwrap();
    symlink(DRIVER, machine.path("links/nvcc")).unwrap();
    script(
        machine.path("wrapper/nvcc"),
        "PATH=$(echo \"$SAVED\" | sed \"s|$WORK/wrapper:||\") exec nvcc \"$@\"",
    );
    for folder in ["links", "wrapper"] {
        let start = format!("PATH=$PWD/{folder}:$PATH $DRIVER exec -- $DRIVER exec --require=bf16 --");
        let output = sh(&machine, &format!("{start} sh -c 'SAVED=$PATH nvcc -V'")).run();
        assert!(output.status.success() && !text(&output.stderr).contains("never-called"), "{output:?}");
        assert_eq!(machine.take_calls(), [["nvcc", "-V"].map(Vec::from)], "{folder}");
    }
    let later =
        "nvcc=$($DRIVER exec --require=bf16 -- sh -c 'command -v nvcc'); \"$nvcc\" -arch=sm_75 -c k.cu";
    assert!(sh(&machine, later).fails(1).contains("sm_75 lacks bf16"));
}

#[test]
fn exec_counts_the_commands_and_passes_on_the_status() {
    let machine = Machine::new("");
    let build = "clang++-22 --offload-arch=sm_80 -c k.cu; clang++-22 --offload-arch=sm_80 -S k.cu; clang++-22 -c host.cpp; exit 7";
    let errors = sh(&machine, &format!("$DRIVER exec -- sh -c '{build}'")).fails(7);
    assert_eq!(errors, "offload-driver: 1 command was split, 1 ran whole\n");
    assert!(text(&sh(&machine, "$DRIVER exec -- true").run().stderr).starts_with("warning[never-called]"));
    sh(&machine, "$DRIVER exec --deny=never-called -- true").fails(1);
    assert!(sh(&machine, "$DRIVER exec -- no-such-build").fails(127).contains("cannot start no-such-build"));
    assert!(
        sh(&machine, "OFFLOAD_DRIVER_STATE=k.cu $DRIVER exec -- true")
            .fails(1)
            .contains("cannot keep the shims")
    );
}

#[test]
fn exec_passes_on_signals() {
    for (name, signal) in
        [("TERM", libc::SIGTERM), ("INT", libc::SIGINT), ("HUP", libc::SIGHUP), ("KILL", libc::SIGKILL)]
    {
        let machine = Machine::new("");
        let mut command = sh(
            &machine,
            "exec $DRIVER exec -- sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 100' 2>errors",
        );
        let mut child = inheriting(&mut command, signal, libc::SIG_DFL).spawn().unwrap();
        eventually(|| machine.path("pid").exists());
        sh(&machine, &format!("kill -{name} {}", child.id())).ok();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        eventually(|| {
            !is_alive(&machine.read("pid")) || (signal == libc::SIGKILL && !cfg!(target_os = "linux"))
        });
    }
}

#[test]
fn the_database_keeps_what_a_later_build_does_not_compile() {
    let machine = Machine::new("");
    let build = |commands: &str| {
        sh(&machine, &format!("$DRIVER exec --no-split --compile-commands db.json -- sh -c '{commands}'"))
            .run();
        let database: serde_json::Value = serde_json::from_str(&machine.read("db.json")).unwrap();
        let entry = |entry: &serde_json::Value| {
            format!("{} {}", string(&entry["file"]), entry["arguments"].to_string().contains("-DNEW"))
        };
        items(&database).iter().map(entry).collect::<Vec<_>>()
    };
    write(machine.path("a b.cu"), "");
    let first = "touch trial.cu; nvcc -c trial.cu; rm trial.cu; nvcc -c k.cu \"a b.cu\"; nvcc k.o; exit 1";
    assert_eq!(build(first), ["a b.cu false", "k.cu false"]);
    assert_eq!(build("nvcc -DNEW -c k.cu"), ["a b.cu false", "k.cu true"]);
    assert!(!machine.read("db.json").contains("/nvcc\""));

    write(machine.path("k.cu"), "int n;");
    assert!(
        sh(&machine, "$DRIVER exec --compile-commands k.cu -- touch ran")
            .fails(1)
            .contains("database-invalid")
    );
    assert!(machine.read("k.cu") == "int n;" && !machine.path("ran").exists());
}
