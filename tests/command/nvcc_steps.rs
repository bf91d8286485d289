//! How nvcc's steps are run, with an nvcc and tools that are scripts. `tests/toolchains` has the real ones.

use crate::common::{Run, items, script, string, text, write};
use crate::fake::{Machine, eventually};

/// It lists the steps of `-MD -c k.cu` for one architecture, and `$EXTRA` after them.
const NVCC: &str = r##"
[ "$1" = --dryrun ] || { echo whole >k.o; exit; }
cat >&2 <<END
nvcc warning : from the dry run
#$ PATH=$WORK/tools
#$ cc -D__CUDA_ARCH__=800 -E -x c++ -D__CUDACC__ "k.cu" -o "$4/k.cpp1.ii"
#$ cc -E -x c++ -D__CUDACC__ "k.cu" -o "$4/k.cpp4.ii"
#$ -- Filter Dependencies -- > k.d
#$ cudafe++ --gen_c_file_name "$4/k.cpp" --stub_file_name "k.stub.c" --gen_module_id_file --module_id_file_name "$4/k.id" "$4/k.cpp4.ii"
#$ cicc -arch compute_80 --include_file_name "k.fatbin.c" --module_id_file_name "$4/k.id" --stub_file_name "$4/k.stub.c" "$4/k.cpp1.ii" -o "$4/k.ptx"
#$ fatbinary "--image3=kind=ptx,sm=80,file=$4/k.ptx" --embedded-fatbin="$4/k.fatbin.c"
#$ cc -c -x c++ "$4/k.cpp" -o "k.o"
$EXTRA
END
"##;

/// Each tool says its name and runs the test's hook. The id that cicc has used travels into the object.
const TOOL: &str = r##"
tool=${0##*/}
for word; do
  case $last in -o) out=$word ;; --module_id_file_name) id=$word ;; --gen_c_file_name) source=$word ;; esac
  case $word in --gen_module_id_file) guesses=yes ;; --embedded-fatbin=*) out=${word#*=} ;; --image3=*) ptx=${word#*file=} ;; esac
  last=$word
done
echo "$tool" >&2
[ "$tool" != cicc ] || [ -z "$guesses" ] || { printf "$GUESS" >"$id"; touch "$WORK/guessed"; }
. "$WORK/hook"
case "$tool $*" in
  cudafe*) printf real >"$id"; touch "$source" ;;
  cicc*) cat "$id" >"$out" ;;
  fatbinary*) cat "$ptx" >"$out" ;;
  *" -E "*) printf '# 1 "<built-in>"\n# 1 "%s .h" 1\n# 1 "sys.h" 1 3 4\n# 2 "k.cu" 2\n' "${out##*/}" >"$out" ;;
  *) cat "$(dirname "$4")/k.fatbin.c" >"$out" ;;
esac
"##;

/// cudafe++ ends only once cicc has begun beside it.
const OVERLAP: &str = r#"[ "$tool" != cudafe++ ] || until [ -e "$WORK/guessed" ]; do sleep 0.01; done"#;

const MESSAGES: &str = "nvcc warning : from the dry run\ncc\ncc\ncudafe++\ncicc\nfatbinary\ncc\n";

pub fn machine(hook: &str) -> Machine {
    let machine = Machine::new(hook);
    script(machine.path("cuda/bin/nvcc"), NVCC);
    for tool in ["cc", "cudafe++", "cicc", "fatbinary"] {
        script(machine.path("tools").join(tool), TOOL);
    }
    machine
}

const BUILD: &str = "wrap --split -j2 nvcc -arch=sm_80 -MMD -MP -c k.cu";

#[test]
fn cicc_runs_beside_cudafe_and_again_if_its_module_id_is_wrong() {
    // A wrong guess that never ends must be ended.
    let hang = format!("{OVERLAP}\n[ -z \"$guesses\" ] || [ $tool != cicc ] || exec sleep 600");
    for (guess, hook) in [("real", OVERLAP), ("wrong", OVERLAP), ("wrong", &hang)] {
        let machine = machine(hook);
        let output = machine.driver(BUILD).env("GUESS", guess).run();
        assert_eq!((output.status.code(), text(&output.stderr).as_str()), (Some(0), MESSAGES), "{guess}");
        assert_eq!(machine.read("k.o"), "real");
        assert_eq!(machine.names_in("tmp"), [""; 0]);
    }
}

#[test]
fn with_one_core_nothing_is_guessed_and_an_old_guess_does_not_count() {
    let machine = machine("");
    let build = "--run -j1 --build-dir=b --compiler=nvcc -arch=sm_80 -c k.cu";
    machine.driver(build).ok();
    let folder = machine.path("b").join(&machine.names_in("b")[0]);
    write(folder.join("k.ptx"), "stale");
    machine.driver(build).ok();
    assert_eq!(machine.read("k.o"), "real");
    assert!(!machine.path("guessed").exists());
}

#[test]
fn cicc_starts_early_only_while_a_core_is_idle() {
    for limit in ["-j2", "-j8"] {
        for (running, is_idle) in [(2, true), (3, false)] {
            // The pause gives a wrong head start the time to show.
            let machine = machine(if is_idle { OVERLAP } else { "[ $tool != cudafe++ ] || sleep 0.2" });
            write(machine.path("proc/stat"), format!("cpu  0\ncpu0 0\ncpu1 0\nprocs_running {running}\n"));
            let mut build = machine.driver(&BUILD.replace("-j2", limit));
            build.env("OFFLOAD_DRIVER_ROOT", machine.path("")).env("GUESS", "real").ok();
            assert_eq!(machine.path("guessed").exists(), is_idle, "{limit} with {running} running");
        }
    }
}

#[test]
fn a_launcher_leaves_busy_cores_alone_unless_it_is_given_a_limit() {
    // Each preprocessor notes whether the other one has begun, after waiting for it `$WAITS` times.
    let hook = r#"
        case $out in *.ii)
          touch "$WORK/${out##*/}"
          both() { [ -e "$WORK/k.cpp1.ii" ] && [ -e "$WORK/k.cpp4.ii" ]; }
          waits=0
          until both || [ $waits = "$WAITS" ]; do waits=$((waits + 1)); sleep 0.01; done
          both || touch "$WORK/alone" ;;
        esac"#;
    let has_two_cores = std::thread::available_parallelism().unwrap().get() > 1;
    for (limit, running, is_side_by_side) in [("", 3, false), ("", 2, has_two_cores), ("-j2", 3, true)] {
        let machine = machine(hook);
        write(machine.path("proc/stat"), format!("cpu  0\ncpu0 0\ncpu1 0\nprocs_running {running}\n"));
        let mut build = machine.driver(&BUILD.replace("-j2", limit));
        build.env("OFFLOAD_DRIVER_ROOT", machine.path("")).env("GUESS", "real");
        build.env("WAITS", if is_side_by_side { "2000" } else { "20" }).ok();
        assert_eq!(!machine.path("alone").exists(), is_side_by_side, "`{limit}` with {running} running");
        assert_eq!(machine.read("k.o"), "real");
    }
}

#[test]
fn cicc_starts_early_on_a_token_that_nobody_wants() {
    let (machine, jobserver) = (machine(OVERLAP), jobserver::Client::new(1).unwrap());
    let mut build = machine.driver(&BUILD.replace("-j2", ""));
    jobserver.configure_make(&mut build);
    build.env("GUESS", "real").ok();
    assert!(machine.path("guessed").exists());
    assert_eq!(jobserver.available().unwrap(), 1);
}

#[test]
fn a_token_that_make_waits_for_is_not_spent_on_a_head_start() {
    let hook = r#"
        case $out in *.ii) touch "$WORK/${out##*/}"; until [ -e "$WORK/make waits" ]; do sleep 0.01; done ;; esac
        [ $tool != cudafe++ ] || until [ -e "$WORK/make has it" ] || [ -e "$WORK/guessed" ]; do sleep 0.01; done"#;
    let is_spared = || {
        let (machine, jobserver) = (machine(hook), jobserver::Client::new(1).unwrap());
        let mut build = machine.driver(&BUILD.replace("-j2", ""));
        jobserver.configure_make(&mut build);
        let mut build = build.env("GUESS", "real").stderr(std::process::Stdio::null()).spawn().unwrap();
        // Both preprocessors run, so the command holds the token.
        eventually(|| machine.path("k.cpp1.ii").exists() && machine.path("k.cpp4.ii").exists());
        write(machine.path("make waits"), "");
        let _token = jobserver.acquire().unwrap();
        write(machine.path("make has it"), "");
        assert!(build.wait().unwrap().success());
        !machine.path("guessed").exists()
    };
    // On a busy machine this thread may be too slow to take the token. A command that keeps it guesses every time.
    assert!((0..10).any(|_| is_spared()));
}

#[test]
fn the_depfile_is_made_of_every_passes_line_markers() {
    let machine = machine("");
    machine.driver(BUILD).env("GUESS", "real").ok();
    let expected =
        "k.o : k.cu \\\n    k.cpp1.ii\\ .h \\\n    k.cpp4.ii\\ .h\n\nk.cpp1.ii\\ .h:\n\nk.cpp4.ii\\ .h:\n";
    assert_eq!(machine.read("k.d"), expected);
}

#[test]
fn the_first_step_to_fail_in_nvccs_order_is_the_one_that_is_heard() {
    let machine =
        machine(&format!("{OVERLAP}\ncase $tool in cicc) exit 1 ;; cudafe++) sleep 0.2; exit 2 ;; esac"));
    write(machine.path("k.o"), "from an earlier build");
    assert_eq!(machine.driver(BUILD).fails(2), "nvcc warning : from the dry run\ncc\ncc\ncudafe++\n");
    assert_eq!(machine.read("k.o"), "from an earlier build");
}

#[test]
fn a_line_that_is_not_understood_leaves_the_command_to_nvcc() {
    for extra in [
        "#$ newtool k.o",
        "#$ cc -c -x c++ $(touch pwned) -o x.o",
        "#$ rm k.cu",
        "anything else",
        "#$ cc -c -x c++ a.cpp -o k.o",
    ] {
        let machine = machine("");
        let output = machine.driver(BUILD).env("EXTRA", extra).run();
        assert!(text(&output.stderr).starts_with("note[whole-job]"), "{extra}: {}", text(&output.stderr));
        assert_eq!(machine.read("k.o"), "whole\n");
        assert!(machine.path("k.cu").exists() && !machine.path("pwned").exists());
    }
}

#[test]
fn a_source_on_standard_input_is_left_to_nvcc() {
    let machine = machine("");
    let source = std::fs::File::open(machine.path("k.cu")).unwrap();
    machine.driver("wrap --split nvcc -arch=sm_80 -x cu -c /dev/stdin -o k.o").stdin(source).ok();
    assert_eq!(machine.read("k.o"), "whole\n");
}

#[test]
fn a_launcher_gets_the_compiles_and_ccache_gets_nvcc_whole() {
    let machine = machine("");
    let launched = |launcher: &str| -> Vec<String> {
        let report =
            machine.driver(&format!("--compiler=nvcc --launcher={launcher} -arch=sm_80 -c k.cu")).json();
        let jobs = items(&report["jobs"]).iter().filter(|job| job["argv"][0] == launcher);
        jobs.map(|job| string(&job["tool"])).collect()
    };
    assert_eq!(launched("sccache"), ["cudafe++", "cicc", "cc"]);
    assert_eq!(launched("ccache"), ["nvcc"]);
}
