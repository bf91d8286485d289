//! Builds that do not fit the memory unless their steps take turns.

use std::collections::HashSet;
use std::fs;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::common::{Run, project};
use crate::harness::{Bench, median};
use crate::model::{CORES, GIGABYTE, Project};

const BUDGET_IN_MEBIBYTES: u64 = 2100;
const ROUNDS: usize = 3;
const SOURCES: usize = 18;
const HUNGRY_SOURCES: usize = 3;

pub fn hungry_build(bench: &Bench) {
    let (mut makefile, mut ninja) =
        ("all:\n".to_owned(), "build always: phony\nrule cuda\n  command = $line\n".to_owned());
    for number in 0..SOURCES {
        let (source, object) = (format!("hungry{number:02}.cu"), format!("hungry{number:02}.o"));
        std::fs::copy(project("benches/hungry.cu"), bench.0.path(&source)).unwrap();
        let depth = if number < HUNGRY_SOURCES { 16 } else { 12 };
        let line =
            format!("nvcc -gencode=arch=compute_80,code=sm_80 -DDEPTH={depth} -c {source} -o {object}");
        makefile += &format!("all: {object}\n{object}:\n\t{line}\n");
        ninja += &format!("build {object}: cuda | always\n  line = {line}\n");
    }
    bench.0.write("hungry.mk", &makefile);
    bench.0.write("hungry.ninja", &ninja);
    let machine_code = || {
        let of = |number| bench.command(&format!("cuobjdump -elf hungry{number:02}.o")).ok();
        (0..SOURCES).map(of).collect::<String>()
    };

    println!("\n| Build | Peak, of the budget | Time | Times as fast as `-j1` |\n|---|--:|--:|--:|");
    for (tool, file) in [("ninja", "-f hungry.ninja"), ("make", "-B -f hungry.mk")] {
        let exec = format!("offload-driver exec --memory={BUDGET_IN_MEBIBYTES}M --");
        let builds = [
            (format!("`{tool} -j1`"), format!("{tool} -j1 {file}")),
            (format!("`{tool} -j6`"), format!("{tool} -j6 {file}")),
            ("The same under `exec`, with no history".to_owned(), format!("{exec} {tool} -j6 {file}")),
            ("The same once more".to_owned(), format!("{exec} {tool} -j6 {file}")),
        ];
        let (mut times, mut peaks, mut first_code) = ([const { Vec::new() }; 4], [0; 4], None);
        for _ in 0..ROUNDS {
            let _ = std::fs::remove_dir_all(bench.0.path("state"));
            for (index, (_, line)) in builds.iter().enumerate() {
                let (seconds, peak) =
                    watch(bench.command(line).env("OFFLOAD_DRIVER_STATE", bench.0.path("state")));
                times[index].push(seconds);
                peaks[index] = peak.max(peaks[index]);
                assert!(
                    *first_code.get_or_insert_with(machine_code) == machine_code(),
                    "{line} built other code"
                );
            }
        }
        let times = times.map(median);
        for (((name, _), time), peak) in builds.iter().zip(times).zip(peaks) {
            println!(
                "| {name} | {}% | {time:.1} s | {:.2} |",
                peak * 100 / (BUDGET_IN_MEBIBYTES << 20),
                times[0] / time
            );
        }
    }
}

/// Gives the seconds that the build takes, and the largest sum of the resident memory of all its processes.
fn watch(build: &mut Command) -> (f64, u64) {
    let start = Instant::now();
    let mut child = build.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (mut family, mut strangers, mut peak) = (HashSet::from([u64::from(child.id())]), HashSet::new(), 0);
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            assert!(status.success(), "{build:?}");
            return (start.elapsed().as_secs_f64(), peak);
        }
        let mut sum = 0;
        for id in fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u64>().ok())
        {
            if strangers.contains(&id) {
                continue;
            }
            let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
            let field = |name| {
                status
                    .lines()
                    .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u64>().ok())
            };
            match field("PPid:") {
                Some(parent) if family.contains(&id) || family.contains(&parent) => {
                    family.insert(id);
                    sum += field("VmRSS:").unwrap_or(0) * 1024;
                }
                Some(parent) if parent == 0 || strangers.contains(&parent) => drop(strangers.insert(id)),
                _ => {}
            }
        }
        peak = sum.max(peak);
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn simulation() {
    println!(
        "\n| Budget | Build | Peak, of the budget | Restarts | Of the best time | Of the best with foresight |"
    );
    println!("|--:|---|--:|--:|--:|--:|");
    let project = Project::seeded(0, 1000);
    for gigabytes in [128, 32] {
        let budget = gigabytes * GIGABYTE;
        let safe = project.safe_jobs(budget);
        // Nobody can know this one before the build.
        let lucky = (safe..=CORES)
            .take_while(|&jobs| project.build_with_fixed_jobs(jobs).peak <= budget)
            .last()
            .unwrap();
        for (name, outcome) in [
            (format!("`-j{safe}`, which always fits"), project.build_with_fixed_jobs(safe)),
            (format!("`-j{lucky}`, the most that happens to fit"), project.build_with_fixed_jobs(lucky)),
            (format!("`-j{CORES}` within the budget, with no history"), project.build_within(budget, false)),
            ("The same once more".to_owned(), project.build_within(budget, true)),
        ] {
            let [ratio, with_foresight] =
                [project.best_time(budget), project.best_time_with_foresight(budget)]
                    .map(|best| outcome.time as f64 / best as f64);
            println!(
                "| {gigabytes} GiB | {name} | {}% | {} | {ratio:.2} | {with_foresight:.2} |",
                outcome.peak * 100 / budget,
                outcome.restarts
            );
        }
    }
}
