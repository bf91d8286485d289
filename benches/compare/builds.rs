//! Real compiles, split and whole.

use std::collections::HashMap;
use std::time::Instant;

use crate::common::record::write_large_record;
use crate::common::{Run, items, strings};
use crate::harness::{Bench, clang, mean, median, row, standard_error, time_in_turns};
use crate::kit::installed;

const SPLIT_ROUNDS: usize = 5;
/// Two runs of one build can differ by a quarter, so it takes many to tell a twentieth apart.
const MANY_FILES_ROUNDS: usize = 12;
const SMALL_COMPILE: &str =
    "nvcc -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80 -w -MD -c";

pub fn run(bench: &Bench) {
    let flags = "--offload-arch=sm_75,sm_80,sm_86,sm_90 --cuda-include-ptx=sm_90 -O3 -c saxpy.cu";
    let plan = bench.command(&format!("offload-driver {flags} --build-dir=.")).json();
    let rule = |job: &serde_json::Value| {
        let [outputs, inputs, argv] =
            ["outputs", "inputs", "argv"].map(|field| strings(&job[field]).join(" "));
        format!("{outputs}: {inputs}\n\t{argv}\n")
    };
    bench.0.write("Makefile", &items(&plan["jobs"]).iter().map(rule).collect::<String>());
    let whole = format!("{} -B{} {flags}", clang(), installed("cuda-12.9/bin"));
    // One compile's time can vary by a sixth, so a few rounds cannot tell a tenth apart.
    let [ours, make, whole] =
        bench.race(49, [&format!("offload-driver --run -j2 {flags}"), "make -B -j2 saxpy.o", &whole]);
    row("`--run -j2`, four architectures", ours, "`make -j2` on the same jobs", make);
    row("The same", ours, "one `clang++-22` command", whole);
}

pub fn split(bench: &Bench) {
    std::fs::copy(crate::common::project("benches/sort.cu"), bench.0.path("sort.cu")).unwrap();
    for (archs, name) in [(&[80][..], "one architecture"), (&[75, 80, 90], "three")] {
        let list: String =
            archs.iter().map(|arch| format!("-gencode=arch=compute_{arch},code=sm_{arch} ")).collect();
        let flags = format!("{list} -O3 -MD -c sort.cu");
        let [ours, theirs] = bench.race(
            SPLIT_ROUNDS,
            [&format!("offload-driver wrap --split nvcc {flags}"), &format!("nvcc -t2 {flags}")],
        );
        row(&format!("`wrap --split`, CUB, {name}"), ours, "`nvcc -t2`", theirs);
        let (chain, all) = longest_chain(bench, &flags);
        row("Its longest chain of jobs", chain, "all its jobs in turn", all);
    }
}

/// Writes them, and gives the names of their objects.
fn small_sources(bench: &Bench) -> Vec<String> {
    // Half of the sources have no external definition, so that a head start for cicc is wasted on them.
    let objects: Vec<String> = (0..16).map(|number| format!("many{number}.o")).collect();
    for (number, object) in objects.iter().enumerate() {
        let linkage = if number % 2 == 0 { "" } else { "static" };
        bench.0.write(
            &object.replace(".o", ".cu"),
            &format!("{linkage} __global__ void k{number}(float *x) {{ *x = sinf(*x); }}\n"),
        );
    }
    objects
}

pub fn many_files(bench: &Bench) {
    let (objects, compile) = (small_sources(bench), SMALL_COMPILE);
    bench.command("offload-driver shim shim --compiler=nvcc").ok();
    for (name, folder) in [("with", "shim/bin/"), ("without", "")] {
        bench.0.write(
            &format!("{name}.mk"),
            &format!("all: {}\n%.o: %.cu\n\t{folder}{compile} $<\n", objects.join(" ")),
        );
        let edges: String = objects
            .iter()
            .map(|object| format!("build {object}: cuda {} | always\n", object.replace(".o", ".cu")))
            .collect();
        bench.0.write(
            &format!("{name}.ninja"),
            &format!("rule cuda\n  command = {folder}{compile} $in\nbuild always: phony\n{edges}"),
        );
    }
    for (tool, ending) in [("make -B -j2", "mk"), ("ninja -j2", "ninja")] {
        let builds = ["with", "without"].map(|name| bench.command(&format!("{tool} -f {name}.{ending}")));
        let [ours, theirs] = time_in_turns(MANY_FILES_ROUNDS, builds);
        row_of_means(
            &format!("`{}` of 16 small sources, through a shim", tool.replace(" -B", "")),
            &ours,
            &theirs,
        );
    }
}

pub fn record(bench: &Bench) {
    let objects = small_sources(bench).join(" ");
    bench.command("offload-driver shim shim --compiler=nvcc").ok();
    bench.0.write("record.mk", &format!("all: {objects}\n%.o: %.cu\n\tshim/bin/{SMALL_COMPILE} $<\n"));
    let builds = ["OFFLOAD_DRIVER_RECORD=small", ""]
        .map(|setting| bench.command(&format!("make -B -j2 -f record.mk {setting}")));
    let [with, without] = time_in_turns(MANY_FILES_ROUNDS, builds);
    row_of_means("`make -j2` of 16 small sources, with a record", &with, &without);

    // Those builds vary by more than a record costs. All of that cost is in our own process, which is timed apart.
    let own_time = |option| {
        let line = format!("offload-driver wrap --split {option} {SMALL_COMPILE} many0.cu");
        bench.cpu_time_without_children(&line)
    };
    let added = median((0..25).map(|_| own_time("--record=small") - own_time("")).collect());
    let cpu_seconds = bench.command("offload-driver report small").json()["cpu_seconds"].as_f64().unwrap();
    row(
        "The CPU time that a record adds to one of them",
        added,
        "that of its compile",
        cpu_seconds * 1e3 / 16.0,
    );

    write_large_record(&bench.0.path("large"));
    bench.command("offload-driver report small --format=html -o small.html").ok();
    let open = |name: &str| {
        format!(
            "chromium-headless-shell --no-sandbox --screenshot=page.png file://{}.html",
            bench.0.path(name).display()
        )
    };
    let [writing, large, small] = bench
        .race(5, ["offload-driver report large --format=html -o large.html", &open("large"), &open("small")]);
    row("`report --format=html`, 50,000 steps", writing, "Chromium's start and drawing of that page", large);
    row("That start and drawing", large, "the same for the 16 sources", small);
}

fn row_of_means(job: &str, with: &[f64], without: &[f64]) {
    let ratios: Vec<f64> = without.iter().zip(with).map(|(without, with)| without / with).collect();
    let (with, without, error) = (mean(with), mean(without), standard_error(&ratios));
    println!("| {job} | {with:.2} ms | without it | {without:.2} ms | {:.2} ± {error:.2} |", without / with);
}

/// Times each job alone. Gives the longest chain of jobs that wait for each other, and the sum of all.
fn longest_chain(bench: &Bench, flags: &str) -> (f64, f64) {
    let plan = bench.command(&format!("offload-driver --compiler=nvcc {flags}")).json();
    let (mut ready_at, mut longest, mut all) = (HashMap::<String, f64>::new(), 0.0_f64, 0.0);
    for job in items(&plan["jobs"]) {
        let (argv, outputs) = (strings(&job["argv"]), strings(&job["outputs"]));
        for output in &outputs {
            std::fs::create_dir_all(bench.0.path(output).parent().unwrap()).unwrap();
        }
        let env =
            job["env"].as_object().unwrap().iter().map(|(name, value)| (name, crate::common::string(value)));
        let start = Instant::now();
        bench.0.command(&argv[0]).args(&argv[1..]).envs(env).ok();
        let time = start.elapsed().as_secs_f64() * 1e3;
        let begin = strings(&job["inputs"])
            .iter()
            .filter_map(|input| ready_at.get(input))
            .fold(0.0, |a, &b| b.max(a));
        ready_at.extend(outputs.into_iter().map(|output| (output, begin + time)));
        longest = longest.max(begin + time);
        all += time;
    }
    (longest, all)
}
