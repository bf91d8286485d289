//! No command destroys one of its inputs, or takes one away from the compiler.

use std::fs::hard_link;
use std::os::unix::fs::symlink;

use crate::common::{Run, error_codes, write};
use crate::fake::Machine;

const PRECIOUS: [&str; 4] = ["k.cu", "lib.o", "config.h", "flags.rsp"];

/// A machine whose tools fail, so that a run would also delete what it had overwritten.
fn machine_with_links() -> Machine {
    let machine = Machine::new("exit 1");
    for name in PRECIOUS {
        write(machine.path(name), "-DPRECIOUS");
    }
    write(machine.path("outer.rsp"), "@flags.rsp");
    write(machine.path("deep/er/empty"), "");
    symlink(".", machine.path("here")).unwrap();
    symlink("deep/er", machine.path("down")).unwrap();
    symlink("k.cu", machine.path("soft")).unwrap();
    symlink("k.cu", machine.path("soft.d")).unwrap();
    hard_link(machine.path("k.cu"), machine.path("hard")).unwrap();
    machine
}

#[test]
fn no_output_may_be_an_input_by_any_path_or_link() {
    let machine = machine_with_links();
    let through_link = format!("-c k.cu -o {}", machine.path("here/k.cu").display());
    for line in [
        &through_link,
        "-c here/k.cu -o k.cu",
        "-c k.cu -o soft",
        "-c -x cuda soft -o k.cu",
        "-c k.cu -o hard",
        "-c k.cu -o down/../../k.cu",
        "-c k.cu -o not-yet/../k.cu",
        "k.cu lib.o -o here/lib.o",
        "-c k.cu -include config.h -o config.h",
        "-c k.cu @flags.rsp -o flags.rsp",
        "-c k.cu @outer.rsp -o outer.rsp",
        "-c k.cu -includeconfig.h -o config.h",
        "-c k.cu -Xcompiler -MF,k.cu",
        "k.cu --linker-options=-Map,k.cu",
        "-M k.cu -MF k.cu",
        "-MM k.cu -MFhard",
        "-E k.cu -MD -MF k.cu",
        "-E k.cu -MD -o soft.i",
        "-fsyntax-only k.cu -MD -MF soft",
        "-c k.cu -MD -MF hard",
        "-c k.cu -MD -o soft.o",
        "-c k.cu -MJ k.cu",
        "-c k.cu -Wp,-MMD,k.cu",
        "-c k.cu -Xclang -dependency-file -Xclang k.cu",
        "-c k.cu --serialize-diagnostics k.cu",
        "-c k.cu -ftime-trace=k.cu",
        "k.cu -Wl,-Map=k.cu",
        "k.cu -Xlinker -Map -Xlinker k.cu",
        "--compiler=nvcc -c k.cu -o hard",
        "--compiler=nvcc -M k.cu -MF k.cu",
    ] {
        let report = machine.driver(&format!("--run --offload-arch=sm_80 {line}")).json();
        assert!(error_codes(&report).contains(&"output-conflict".to_owned()), "{line}: {report}");
        for name in PRECIOUS {
            assert_eq!(machine.read(name), "-DPRECIOUS", "{line}");
        }
    }
}

#[test]
fn a_path_that_only_looks_like_an_input_is_written() {
    // `down` leads two folders deep, so this is `deep/k.cu`.
    let report = machine_with_links().driver("--offload-arch=sm_80 -c k.cu -o down/../k.cu").json();
    assert_eq!(error_codes(&report), [""; 0]);
}

#[test]
fn wrap_leaves_a_piped_response_file_to_the_compiler() {
    let machine = Machine::new("cat /dev/stdin");
    write(machine.path("outer.rsp"), "@/dev/stdin");
    for command in [
        "$DRIVER wrap clang++-22 @/dev/stdin -E h.cpp",
        "$DRIVER wrap clang++-22 --offload-arch=sm_80 @outer.rsp -c k.cu",
        "$DRIVER wrap nvcc --options-file /dev/stdin -c k.cu",
        "NVCC_APPEND_FLAGS='-optf /dev/stdin' $DRIVER wrap nvcc -arch=sm_80 -c k.cu",
    ] {
        let seen = machine.system("sh").args(["-c", &format!("echo -DX=5 | {command}")]).ok();
        assert_eq!(seen, "-DX=5\n", "{command}");
    }
}

#[test]
fn a_side_output_in_a_list_is_found_however_the_list_is_written() {
    let machine = machine_with_links();
    for (flags, variable) in [
        (r#"-Xcompiler "-MD -MF k.cu""#, ""),
        (r#"-Xcompiler "-MD  -MF 'k.cu'""#, ""),
        (r#"--compiler-options="-O2,-MD -MFhard""#, ""),
        (r#"-Xcompiler -MD -Xcompiler -MF -Xcompiler soft"#, ""),
        (r#"-Xcompiler "-Wp\,-MD\,k.cu""#, ""),
        (r#"-Xcompiler "-MD -MF config.h" --pre-include a.h,config.h"#, ""),
        (r#"-Xptxas "-v -o k.cu""#, ""),
        (r#"-Xlinker "-Map k.cu""#, ""),
        ("--time k.cu", ""),
        ("-optf flags.rsp -MD -MF flags.rsp", ""),
        ("", "-Xcompiler -MD,-MF,k.cu"),
    ] {
        for start in ["--run --compiler=nvcc", "wrap nvcc", "wrap --split nvcc"] {
            let mut command = machine.driver(&format!("{start} -arch=sm_80 -c k.cu"));
            let said = command.args(shlex::split(flags).unwrap()).env("NVCC_APPEND_FLAGS", variable).fails(1);
            assert!(said.contains("error[output-conflict]"), "{start} {flags} {variable}: {said}");
            assert_eq!(machine.take_calls().len(), 0, "{start} {flags}");
        }
    }
}

#[test]
fn a_database_never_replaces_its_original_or_what_its_commands_read() {
    let machine = machine_with_links();
    let database = r#"[{"directory": ".", "file": "k.cu", "command": "nvcc -include config.h -optf flags.rsp -c k.cu"},
        {"directory": ".", "file": "lib.o", "command": "gcc -c lib.o"}]"#;
    write(machine.path("compile_commands.json"), database);
    hard_link(machine.path("compile_commands.json"), machine.path("same.json")).unwrap();
    let other_names = ["compile_commands.json", "here/compile_commands.json", "same.json", "soft", "hard"];
    for output in PRECIOUS.into_iter().chain(other_names) {
        let said = machine.driver(&format!("compile-commands . -o {output}")).fails(1);
        assert!(said.contains("error[output-conflict]"), "{output}: {said}");
    }
    assert_eq!(machine.read("compile_commands.json"), database);
    assert_eq!(PRECIOUS.map(|name| machine.read(name)), ["-DPRECIOUS"; 4]);
    machine.driver("compile-commands . -o new.json").ok();
}

#[test]
fn a_failed_run_keeps_the_earlier_files_that_no_job_has_touched() {
    // The device pass fails, so the job that writes the object never starts.
    let machine = Machine::new(r#"[ "$arch" != sm_80 ] || exit 1"#);
    let clang = format!("clang++-22 --cuda-path={}", machine.path("cuda").display());
    for start in ["--run -j1".to_owned(), format!("wrap --split -j1 {clang}")] {
        for name in ["k.o", "k.d", "other.cu"] {
            write(machine.path(name), "earlier");
        }
        for outputs in ["-MD", "-o other.cu", "-MD -MF other.cu"] {
            machine.driver(&format!("{start} --offload-arch=sm_80 -c k.cu {outputs}")).fails(1);
            assert_eq!(
                ["k.o", "k.d", "other.cu"].map(|name| machine.read(name)),
                ["earlier"; 3],
                "{start} {outputs}"
            );
        }
    }
}

#[test]
fn a_half_written_depfile_gives_way_to_the_earlier_one() {
    let machine = Machine::new(r#"[ "$arch" != host ] || { echo half >"$depfile"; exit 1; }"#);
    for name in ["k.o", "k.d"] {
        write(machine.path(name), "earlier");
    }
    machine.driver("--run --offload-arch=sm_80 -MD -c k.cu").fails(1);
    assert_eq!(machine.read("k.d"), "earlier");
    assert!(!machine.path("k.o").exists(), "the job had begun to write it");
}
