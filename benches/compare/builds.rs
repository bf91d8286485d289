//! Real compiles, split and whole.

use std::collections::HashMap;
use std::time::Instant;

use crate::common::{Run, items, strings};
use crate::harness::{Bench, clang, mean, row, standard_error, time_in_turns};
use crate::kit::installed;

const SPLIT_ROUNDS: usize = 5;
/// Two runs of one build can differ by a quarter, so it takes many to tell a twentieth apart.
const MANY_FILES_ROUNDS: usize = 12;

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

pub fn many_files(bench: &Bench) {
    // Half of the sources have no external definition, so that a head start for cicc is wasted on them.
    let objects: Vec<String> = (0..16).map(|number| format!("many{number}.o")).collect();
    for (number, object) in objects.iter().enumerate() {
        let linkage = if number % 2 == 0 { "" } else { "static" };
        bench.0.write(
            &object.replace(".o", ".cu"),
            &format!("{linkage} __global__ void k{number}(float *x) {{ *x = sinf(*x); }}\n"),
        );
    }
    let compile = "nvcc -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80 -w -MD -c";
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
        let ratios: Vec<f64> = theirs.iter().zip(&ours).map(|(theirs, ours)| theirs / ours).collect();
        let (ours, theirs) = (mean(&ours), mean(&theirs));
        println!(
            "| `{}` of 16 small sources, through a shim | {ours:.2} ms | without it | {theirs:.2} ms | {:.2} ± {:.2} |",
            tool.replace(" -B", ""),
            theirs / ours,
            standard_error(&ratios),
        );
    }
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
