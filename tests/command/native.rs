//! `native`, with a driver library and an nvidia-smi that misbehave on request.

use std::process::{Command, Stdio};

use crate::common::{Run, driver, input, script, write};
use crate::fake::{eventually, inheriting, is_alive};

/// Implements CUDA 12.8, with the compute capabilities that `GPUS` lists.
const LIBRARY: &str = r#"
fn gpus() -> Vec<i32> { std::env::var("GPUS").unwrap().split(' ').filter_map(|gpu| gpu.parse().ok()).collect() }
#[no_mangle] extern "C" fn cuInit(_: u32) -> i32 {
    std::fs::write(std::env::var("PID_FILE").unwrap(), std::process::id().to_string()).unwrap();
    while std::env::var("GPUS").unwrap() == "hang" { std::thread::park() }
    match gpus()[..] { [] => 100, [803] => 803, _ => 0 }
}
#[no_mangle] extern "C" fn cuDriverGetVersion(out: &mut i32) -> i32 { *out = 12080; 0 }
#[no_mangle] extern "C" fn cuDeviceGetCount(out: &mut i32) -> i32 { *out = gpus().len() as i32; 0 }
#[no_mangle] extern "C" fn cuDeviceGet(out: &mut i32, ordinal: i32) -> i32 { *out = ordinal; 0 }
#[no_mangle] extern "C" fn cuDeviceGetAttribute(out: &mut i32, which: i32, device: i32) -> i32 {
    let gpu = gpus()[device as usize];
    *out = if which == 75 { gpu / 10 } else { gpu % 10 };
    0
}
"#;

#[test]
fn the_drivers_library_is_asked_and_its_answer_is_checked() {
    let root = tempfile::tempdir().unwrap();
    let source = write(root.path().join("usr/lib/cuda.rs"), LIBRARY);
    Command::new("rustc")
        .args(["--crate-type=cdylib", "-o"])
        .args([&source.with_file_name("libcuda.so.1"), &source])
        .ok();
    let with = |gpus: &str, line: &str| {
        let mut command = driver(line.split(' '));
        command.env("OFFLOAD_DRIVER_ROOT", root.path()).env("GPUS", gpus).current_dir(input("../binaries"));
        command.env("PID_FILE", root.path().join("pid"));
        command
    };
    let caller_of_cu_init = || std::fs::read_to_string(root.path().join("pid")).unwrap();
    assert_eq!(with("120 86 120", "resolve native").ok(), "sm_86,sm_120,compute_120\n");

    // A process that has called `cuInit` cannot fork children that use CUDA, so it must be another.
    let mut process =
        with("86", "resolve native").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    assert!(process.wait().unwrap().success());
    assert_ne!(caller_of_cu_init(), process.id().to_string());

    for (gpus, cause) in [
        ("", "no GPU is visible"),
        ("803", "CUDA error 803"),
        ("-1", "impossible"),
        ("hang", "no answer in 5 s"),
    ] {
        let errors = with(gpus, "resolve native").fails(1);
        assert!(errors.starts_with("error[no-gpu]") && errors.contains(cause), "{errors}");
    }
    eventually(|| !is_alive(&caller_of_cu_init()));
    // The driver that `native` finds cannot read CUDA 12.9's PTX.
    assert_eq!(with("90", "inspect --gpu=native compute_90a.ptx").json()["gpus"][0]["verdict"], "no");
}

#[test]
fn a_gpu_that_nvidia_smi_finds_is_judged_with_its_driver() {
    let folder = tempfile::tempdir().unwrap();
    script(
        folder.path().join("nvidia-smi"),
        "case $1 in *driver_version) echo $DRIVER;; *) echo GPU-1, 8.0;; esac",
    );
    for (version, is_served) in [("470.82.01", false), ("535.104.05", true)] {
        let mut command = driver(["resolve", "sm_80", "--gpu=native", "--cuda-version=12.9"]);
        assert_eq!(
            command.env("PATH", folder.path()).env("DRIVER", version).accepts(),
            is_served,
            "{version}"
        );
    }
    for (version, given, is_known) in [
        ("535.104.05", None, true),
        ("[N/A]", None, false),
        ("100.1", None, false),
        ("[N/A]", Some("--driver=12.9"), true),
    ] {
        let mut command = driver(["resolve", "sm_80", "--gpu=native", "--deny=driver-unknown"]);
        command.args(given).env("PATH", folder.path()).env("DRIVER", version);
        assert_eq!(command.accepts(), is_known, "{version}");
    }
}

#[test]
fn a_probe_is_heard_where_the_caller_ignores_its_children() {
    let folder = tempfile::tempdir().unwrap();
    script(folder.path().join("nvidia-smi"), "echo GPU-1, 8.6");
    let mut command = driver(["resolve", "native", "--to", "torch"]);
    let list = inheriting(&mut command, libc::SIGCHLD, libc::SIG_IGN).env("PATH", folder.path()).ok();
    assert!(list.starts_with("8.6"), "{list}");
}

#[test]
fn a_probe_that_hangs_is_ended() {
    let folder = tempfile::tempdir().unwrap();
    script(folder.path().join("nvidia-smi"), r#"echo $$ >"$0.pid"; exec sleep 600"#);
    let errors = driver(["resolve", "native"]).env("PATH", folder.path()).fails(1);
    assert!(
        errors.starts_with("error[no-gpu]")
            && errors.contains("no answer")
            && errors.contains("give a list instead"),
        "{errors}"
    );
    eventually(|| !is_alive(&std::fs::read_to_string(folder.path().join("nvidia-smi.pid")).unwrap()));
}
