//! Installs the command, and times it in turns with its peers.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Instant;

use crate::common::Run;
use crate::kit::{Workspace, installed};

/// The times of each command in milliseconds. They take turns, so that a change in load hits all alike.
pub fn time_in_turns<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [Vec<f64>; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let start = Instant::now();
            let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
            times.push(start.elapsed().as_secs_f64() * 1e3);
            assert!(status.success(), "{command:?}");
        }
    }
    // The first round only fills the caches.
    times.map(|mut times| times.split_off(1))
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn standard_error(values: &[f64]) -> f64 {
    let middle = mean(values);
    let squares: Vec<f64> = values.iter().map(|value| (value - middle).powi(2)).collect();
    (mean(&squares) / (values.len() - 1) as f64).sqrt()
}

/// The command as users install it. The one beside this benchmark has the features that tests turn on in its crates.
pub static DRIVER: LazyLock<String> = LazyLock::new(|| install(&crate::common::project(""), "installed"));

/// The release that `many-sources` is measured against.
pub const RELEASE: &str = "1d23c43";

pub fn install(source: &Path, name: &str) -> String {
    let root = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["install", "--quiet", "--locked", "--root", &root, "--target-dir", &root, "--path"])
        .arg(source)
        .ok();
    format!("{root}/bin/offload-driver")
}

pub fn install_release() -> String {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("source-{RELEASE}"));
    std::fs::create_dir_all(&source).unwrap();
    let export = r#"git archive "$0" | tar -xC "$1""#;
    Command::new("sh")
        .args(["-c", export, RELEASE])
        .arg(&source)
        .current_dir(crate::common::project(""))
        .ok();
    install(&source, RELEASE)
}

/// A workspace with CUDA 12.9 where both clang and the driver find it unasked, on a machine that is not redirected.
pub struct Bench(pub Workspace);

impl Bench {
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap();
        let mut command = self.0.command(if program == "offload-driver" { &DRIVER } else { program });
        command.args(words).env_remove("OFFLOAD_DRIVER_ROOT").env_remove("LD_LIBRARY_PATH");
        command.env("PATH", format!("/usr/local/bin:/usr/bin:/bin:{}", installed("cuda-12.9/bin")));
        command
    }

    pub fn race<const N: usize>(&self, rounds: usize, lines: [&str; N]) -> [f64; N] {
        time_in_turns(rounds, lines.map(|line| self.command(line))).map(median)
    }

    /// In milliseconds, of its main thread. The kernel still has the figure while the process waits to be collected.
    pub fn cpu_time_without_children(&self, line: &str) -> f64 {
        let mut child = self.command(line).spawn().unwrap();
        let read = |name| std::fs::read_to_string(format!("/proc/{}/{name}", child.id())).unwrap();
        while !read("stat").contains(") Z ") {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let nanoseconds: f64 = read("schedstat").split(' ').next().unwrap().parse().unwrap();
        assert!(child.wait().unwrap().success() && nanoseconds > 0.0, "{line}");
        nanoseconds / 1e6
    }

    pub fn peak_megabytes(&self, line: &str) -> f64 {
        self.command(&format!("/usr/bin/time -f %M -o peak {}", line.replacen("offload-driver", &DRIVER, 1)))
            .stdout(Stdio::null())
            .ok();
        std::fs::read_to_string(self.0.path("peak")).unwrap().trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

pub fn row(job: &str, ours: f64, peer: &str, theirs: f64) {
    println!("| {job} | {ours:.2} ms | {peer} | {theirs:.2} ms | {:.2} |", theirs / ours);
}

pub fn clang() -> String {
    format!("/usr/bin/clang++-22 --cuda-path={} -w", installed("cuda-12.9/targets/x86_64-linux"))
}
