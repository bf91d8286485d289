//! The memory budget, across processes. The compilers take real memory, and the containers are stand-in files.

#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Output, Stdio};

use crate::common::{Random, Run, error_codes, text, write};
use crate::fake::{Machine, eventually, is_alive};

const RUN: &str = "--run -j4 --offload-arch=sm_80,sm_86,sm_90 -c k.cu";
const WRAP: &str = "wrap clang++-22 --offload-arch=sm_80 -c k.cu";

/// A child of each device compile holds 60 MiB for a while. The log has `+` for each start and `-` for each end.
const HUNGRY: &str = r#"case $arch in sm_*)
  echo "$arch speaks" >&2; printf + >>"$WORK/log"
  dd if=/dev/zero bs=60M count=1 2>/dev/null | sleep 0.7
  printf - >>"$WORK/log"
esac"#;

/// With its own ledger and history.
fn driver(machine: &Machine, line: &str) -> Command {
    let mut command = machine.driver(line);
    command
        .env("OFFLOAD_DRIVER_STATE", machine.path("state"))
        .env("OFFLOAD_DRIVER_ROOT", machine.path("root"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn take_log(machine: &Machine) -> String {
    let log = machine.read("log");
    write(machine.path("log"), "");
    log
}

#[track_caller]
fn messages_of(child: Child) -> String {
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert!(status.success(), "{status}: {}", text(&stderr));
    text(&stderr)
}

fn signal(name: &str, pid: impl ToString) {
    Command::new("sh").args(["-c", "kill -s $0 $1", name, pid.to_string().trim()]).ok();
}

#[test]
fn a_step_is_ended_for_room_and_the_next_build_wastes_nothing() {
    let machine = Machine::new(HUNGRY);
    let build = || messages_of(driver(&machine, RUN).arg("--memory=100M").spawn().unwrap());
    let messages = build();
    assert_eq!(crate::common::sorted(messages.lines()), ["sm_80 speaks", "sm_86 speaks", "sm_90 speaks"]);
    let log = take_log(&machine);
    assert!(log.matches('+').count() > 3 && log.ends_with("-+-+-"), "{log}");
    assert_eq!(machine.read("k.o"), "finished\n");
    assert_eq!(machine.names_in("tmp"), [""; 0]);

    build();
    assert_eq!(take_log(&machine), "+-+-+-");
    driver(&machine, RUN).arg("--memory=off").env("OFFLOAD_DRIVER_MEMORY", "100M").ok();
    assert!(take_log(&machine).starts_with("++"));
}

#[test]
fn whole_commands_of_several_processes_share_one_budget() {
    let machine = Machine::new(HUNGRY);
    let build = || {
        let start = |object| {
            driver(&machine, WRAP).args(["-o", object]).env("OFFLOAD_DRIVER_MEMORY", "100M").spawn().unwrap()
        };
        ["a.o", "b.o", "c.o"].map(start).map(messages_of)
    };
    assert_eq!(build(), ["sm_80 speaks\n"; 3]);
    assert!(!take_log(&machine).contains("--"));
    build();
    assert_eq!(take_log(&machine), "+-+-+-");
    assert_eq!(machine.names_in("state/ledger"), [""; 0]);
}

#[test]
fn the_default_budget_is_what_the_container_can_give() {
    const MEBIBYTE: u64 = 1 << 20;
    let bytes = |mebibytes: u64| (mebibytes * MEBIBYTE).to_string();
    let cached = |prefix| format!("{prefix}inactive_file {}\n", bytes(7000));
    let of_v2 = |limit| [("memory.max", limit), ("memory.current", bytes(7900)), ("memory.stat", cached(""))];
    let of_v1 = |limit| {
        [
            ("memory.limit_in_bytes", limit),
            ("memory.usage_in_bytes", bytes(7900)),
            ("memory.stat", cached("total_")),
        ]
    };
    // Others use 900 MiB in each group.
    for (membership, group, files, available, is_short) in [
        ("0::/pod/job", "pod", of_v2(bytes(1000)), 9000, true),
        ("0::/pod/job", "pod/job", of_v2("max".to_owned()), 9000, false),
        ("0::/pod/job", "pod/job", of_v2("max".to_owned()), 100, true),
        ("0::/pod/job", "other", of_v2(bytes(1000)), 9000, false),
        ("4:memory:/docker/1", "memory", of_v1(bytes(1000)), 9000, true),
        ("4:memory:/docker/1", "memory", of_v1(bytes(9000)), 9000, false),
    ] {
        let machine = Machine::new(HUNGRY);
        write(machine.path("root/proc/self/cgroup"), format!("{membership}\n"));
        write(
            machine.path("root/proc/meminfo"),
            format!("MemTotal: 99000000 kB\nMemAvailable: {} kB\n", available * 1024),
        );
        for (name, contents) in files {
            write(machine.path("root/sys/fs/cgroup").join(group).join(name), contents);
        }
        driver(&machine, RUN).ok();
        assert_eq!(take_log(&machine).ends_with("-+-+-"), is_short, "{membership} {group} {available}");
    }
}

#[test]
fn a_quota_of_one_core_runs_one_job() {
    let of_v1 = [("cpu/cpu.cfs_quota_us", "50000"), ("cpu/cpu.cfs_period_us", "100000")];
    for (membership, files) in
        [("0::/", &[("cpu.max", "100000 100000\n")][..]), ("3:cpu,cpuacct:/docker/1", &of_v1)]
    {
        let machine = Machine::new(r#"mkdir "$WORK/busy" || exit 9; sleep 0.05; rmdir "$WORK/busy""#);
        write(machine.path("root/proc/self/cgroup"), membership);
        write(machine.path("root/proc/stat"), "cpu  0\ncpu0 0\ncpu1 0\ncpu2 0\nprocs_running 1\n");
        for (name, contents) in files {
            write(machine.path("root/sys/fs/cgroup").join(name), contents);
        }
        driver(&machine, &RUN.replace("-j4", "")).ok();
        driver(&machine, &WRAP.replace("wrap", "wrap --split")).arg("--offload-arch=sm_90").ok();
    }
}

#[test]
fn make_with_one_job_gets_one() {
    let machine = Machine::new(r#"mkdir "$WORK/busy" || exit 9; sleep 0.05; rmdir "$WORK/busy""#);
    driver(&machine, &RUN.replace("-j4", "")).env("MAKEFLAGS", "s -j1").ok();
}

#[test]
fn a_step_larger_than_the_budget_runs_alone_with_a_warning() {
    let machine = Machine::new(HUNGRY);
    let messages = messages_of(driver(&machine, RUN).arg("--memory=30M").spawn().unwrap());
    assert!(
        messages.contains("warning[step-over-budget]: device-compile (clang++-22) of k.cu for sm_86 took 6"),
        "{messages}"
    );
    assert!(take_log(&machine).ends_with("-+-+-"));
    let report = driver(&machine, RUN).args(["--memory=30M", "--deny=step-over-budget"]).json();
    assert_eq!(error_codes(&report), ["step-over-budget"]);
}

#[test]
fn a_step_that_is_killed_runs_again_alone() {
    // The second try fails if another job is at work, or if the first one's output is still there.
    let hook = r#"touch "$WORK/at-work-$arch"
    if [ "$arch" = sm_86 ]; then
      echo "sm_86 speaks" >&2
      if mkdir "$WORK/first"; then DIE; fi 2>/dev/null
      sleep 0.2; [ "$(echo "$WORK"/at-work-*)" = "$WORK/at-work-sm_86" ] || exit 9
    fi
    sleep 0.1; rm -f "$WORK/at-work-$arch""#;
    let as_compiler = r#"rm "$WORK/at-work-$arch"; echo "nvcc error   : 'cicc' died due to signal 9 (Kill signal)" >&3; exit 9"#;
    for death in [r#"rm "$WORK/at-work-$arch"; kill -9 $$"#, as_compiler] {
        let machine = Machine::new(&format!("exec 3>&2\n{}", hook.replace("DIE", death)));
        assert_eq!(messages_of(driver(&machine, RUN).spawn().unwrap()), "sm_86 speaks\n");
        assert_eq!(machine.read("k.o"), "finished\n");
    }
}

#[test]
fn a_step_that_is_killed_twice_is_out_of_memory() {
    let machine = Machine::new(
        r#"[ "$arch" != sm_80 ] || { dd if=/dev/zero bs=60M count=1 2>/dev/null | sleep 0.3; kill -9 $$; }"#,
    );
    let error = driver(&machine, RUN).fails(137);
    assert!(error.contains("error[out-of-memory]: memory ran out in device-compile (clang++-22) of k.cu for sm_80: it was killed with 6"), "{error}");
    assert!(
        driver(&machine, WRAP)
            .args(["-o", "k.o"])
            .env("OFFLOAD_DRIVER_MEMORY", "auto")
            .fails(137)
            .contains("out-of-memory")
    );
    assert!(!machine.path("k.o").exists());
}

#[test]
fn a_bad_size_is_refused_before_anything_runs() {
    let machine = Machine::new("");
    for line in [RUN, WRAP, "exec -- nvcc k.cu"] {
        let error = driver(&machine, line).env("OFFLOAD_DRIVER_MEMORY", "12").fails(2);
        assert!(
            error.contains("`12` is not a memory budget") && error.contains("OFFLOAD_DRIVER_MEMORY"),
            "{error}"
        );
    }
    assert!(driver(&machine, RUN).arg("--memory=-3G").fails(2).contains("`-3G` is not a memory budget"));
    assert_eq!(machine.take_calls().len(), 0);
}

#[test]
fn no_state_of_the_ledger_or_the_history_fails_a_build() {
    let machine = Machine::new(r#"ls "$WORK/state/ledger" >"$WORK/names" 2>/dev/null || true"#);
    driver(&machine, RUN).arg("-j1").ok();
    let ledger = machine
        .path("state/ledger")
        .join(machine.read("names").lines().find(|name| name.starts_with("steps-")).unwrap());
    let history = machine.path("state/needs").join(&machine.names_in("state/needs")[0]);
    let (most, known) = (u64::MAX, std::fs::read_to_string(&history).unwrap());
    let absurd_needs: String = known
        .lines()
        .map(|line| format!("{} {most} {most}\n", line.rsplitn(3, ' ').last().unwrap()))
        .collect();
    let mut random = Random(1);
    let noise: Vec<u8> = (0..100_000).map(|_| random.below(256) as u8).collect();
    for contents in
        [noise, format!("1 {most} 0 {most} 0 0 {most} 1 {most} 1\n").into_bytes(), absurd_needs.into_bytes()]
    {
        write(&ledger, &contents);
        write(&history, &contents);
        assert_eq!(messages_of(driver(&machine, RUN).spawn().unwrap()), "");
    }
    for path in [&ledger, &history] {
        let _ = std::fs::remove_file(path);
        std::fs::create_dir(path).unwrap();
    }
    driver(&machine, RUN).ok();
    driver(&machine, RUN).env("OFFLOAD_DRIVER_STATE", "k.cu/state").ok();
}

#[test]
fn a_folder_that_others_can_enter_is_not_used() {
    let machine = Machine::new("");
    driver(&machine, RUN).ok();
    let needs = machine.path("state/needs");
    assert_eq!(needs.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    std::fs::remove_dir_all(&needs).unwrap();
    std::fs::create_dir(&needs).unwrap();
    std::fs::set_permissions(&needs, PermissionsExt::from_mode(0o777)).unwrap();
    driver(&machine, RUN).ok();
    assert_eq!(machine.names_in("state/needs"), [""; 0]);
}

#[test]
fn builds_finish_while_other_holders_of_the_ledger_are_killed() {
    let machine = Machine::new(&HUNGRY.replace("0.7", "0.15"));
    let mut random = Random(7);
    let start = |object: &str| driver(&machine, RUN).args(["--memory=100M", "-o", object]).spawn().unwrap();
    for round in 0..3 {
        let survivors = [start("a.o"), start("b.o")];
        for victim in 0..6 {
            let mut child = start(&format!("victim-{round}-{victim}.o"));
            std::thread::sleep(std::time::Duration::from_millis(random.below(300) as u64));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        assert_eq!(survivors.map(|child| messages_of(child).lines().count()), [3, 3]);
    }
    // Each guardian removes the temporary files of its run.
    eventually(|| {
        machine.names_in("tmp").iter().all(|name| {
            std::fs::read_dir(machine.path("tmp").join(name)).is_ok_and(|mut files| files.next().is_none())
        })
    });
}

#[test]
fn a_budget_does_not_deadlock_with_a_jobserver() {
    let (machine, jobserver) =
        (Machine::new(&HUNGRY.replace("0.7", "0.15")), jobserver::Client::new(1).unwrap());
    let start = |object| {
        let mut build = driver(&machine, &RUN.replace("-j4", "--memory=100M"));
        jobserver.configure_make(build.args(["-o", object]));
        build.spawn().unwrap()
    };
    assert_eq!(["a.o", "b.o", "c.o"].map(start).map(|build| messages_of(build).lines().count()), [3; 3]);
    assert_eq!(jobserver.available().unwrap(), 1);
}

/// Starts a build whose sm_80 compile has a child that ignores SIGTERM. Gives that child's id too.
fn hanging(machine: &Machine, line: &str) -> (Child, String) {
    let hook = r#"[ "$arch" != sm_80 ] || { (trap '' TERM; exec sleep 600) & echo $! >"$WORK/new"; mv "$WORK/new" "$WORK/pid"; wait; }"#;
    write(machine.path("hook"), hook);
    let mut command = driver(machine, line);
    // The kernel discards Ctrl-Z in a group that has no parent in its session.
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let build = command.env("OFFLOAD_DRIVER_MEMORY", "1G").spawn().unwrap();
    eventually(|| machine.path("pid").exists());
    (build, machine.read("pid"))
}

#[test]
fn sigkill_ends_every_job() {
    for line in [RUN, WRAP] {
        let machine = Machine::new("");
        let (mut build, pid) = hanging(&machine, line);
        build.kill().unwrap();
        build.wait().unwrap();
        eventually(|| !is_alive(&pid) && machine.names_in("tmp").is_empty());
    }
}

#[test]
fn ctrl_z_suspends_every_job_and_holds_up_no_other_build() {
    let machine = Machine::new("");
    let (mut build, pid) = hanging(&machine, RUN);
    let is_stopped =
        |pid: &str| std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap().contains(") T ");
    signal("TSTP", build.id());
    eventually(|| is_stopped(&pid) && is_stopped(&build.id().to_string()));

    // This step is killed once, so it wants the machine for itself.
    write(machine.path("hook"), r#"! mkdir "$WORK/first" 2>/dev/null || kill -9 $$"#);
    driver(&machine, WRAP).env("OFFLOAD_DRIVER_MEMORY", "1G").ok();

    signal("CONT", build.id());
    eventually(|| !is_stopped(&pid));
    signal("TERM", build.id());
    build.wait().unwrap();
    eventually(|| !is_alive(&pid));
}
