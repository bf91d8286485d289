//! `cargo bench`: the driver beside the tools that it stands in for, as the tables of `docs/benchmarks.md`.
//! Needs `tools/install-toolchains bench`.

#![allow(dead_code)]

#[path = "../tests/common/mod.rs"]
mod common;
#[path = "../tests/inspect/forge.rs"]
mod forge;
#[path = "../tests/toolchains/kit.rs"]
mod kit;

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Instant;

use common::{Run, items, strings, write};
use kit::{Workspace, installed};

const SPLIT_ROUNDS: usize = 9;
/// Two runs of one build can differ by a quarter, so it takes many to tell a twentieth apart.
const MANY_FILES_ROUNDS: usize = 24;
const ARCHS: &str = "--offload-arch=sm_75,sm_80,sm_90";

/// The times of each command in milliseconds. They take turns, so that a change in load hits all alike.
fn time_in_turns<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [Vec<f64>; N] {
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

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn standard_error(values: &[f64]) -> f64 {
    let middle = mean(values);
    let squares: Vec<f64> = values.iter().map(|value| (value - middle).powi(2)).collect();
    (mean(&squares) / (values.len() - 1) as f64).sqrt()
}

/// The command as users install it. The one beside this benchmark has the features that tests turn on in its crates.
static DRIVER: LazyLock<String> = LazyLock::new(|| install(&common::project(""), "installed"));

/// The release that `many-sources` is measured against.
const RELEASE: &str = "1d23c43";

fn install(source: &Path, name: &str) -> String {
    let root = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["install", "--quiet", "--locked", "--root", &root, "--target-dir", &root, "--path"])
        .arg(source)
        .ok();
    format!("{root}/bin/offload-driver")
}

fn install_release() -> String {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("source-{RELEASE}"));
    std::fs::create_dir_all(&source).unwrap();
    let export = r#"git archive "$0" | tar -xC "$1""#;
    Command::new("sh").args(["-c", export, RELEASE]).arg(&source).current_dir(common::project("")).ok();
    install(&source, RELEASE)
}

/// A workspace with CUDA 12.9 where both clang and the driver find it unasked, on a machine that is not redirected.
struct Bench(Workspace);

impl Bench {
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap();
        let mut command = self.0.command(if program == "offload-driver" { &DRIVER } else { program });
        command.args(words).env_remove("OFFLOAD_DRIVER_ROOT").env_remove("LD_LIBRARY_PATH");
        command.env("PATH", format!("/usr/local/bin:/usr/bin:/bin:{}", installed("cuda-12.9/bin")));
        command
    }

    fn race<const N: usize>(&self, rounds: usize, lines: [&str; N]) -> [f64; N] {
        time_in_turns(rounds, lines.map(|line| self.command(line))).map(median)
    }

    fn peak_megabytes(&self, line: &str) -> f64 {
        self.command(&format!("/usr/bin/time -f %M -o peak {}", line.replacen("offload-driver", &DRIVER, 1)))
            .stdout(Stdio::null())
            .ok();
        std::fs::read_to_string(self.0.path("peak")).unwrap().trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

fn row(job: &str, ours: f64, peer: &str, theirs: f64) {
    println!("| {job} | {ours:.2} ms | {peer} | {theirs:.2} ms | {:.2} |", theirs / ours);
}

fn clang() -> String {
    format!("/usr/bin/clang++-22 --cuda-path={} -w", installed("cuda-12.9/targets/x86_64-linux"))
}

fn start_up(bench: &Bench) {
    // An empty program stands in for the wrapped compiler, so that its time does not drown the launcher's.
    std::fs::create_dir_all(bench.0.path("llvm")).unwrap();
    std::fs::copy("/bin/true", bench.0.path("llvm/clang++-22")).unwrap();
    let compile = format!("{} {ARCHS} -c saxpy.cu", clang().replace("/usr/bin", "llvm"));
    let ours = [
        "/bin/true",
        &format!("offload-driver {ARCHS} -c saxpy.cu"),
        &format!("offload-driver {ARCHS} --offload-device-only -dM -E saxpy.cu"),
        &format!("offload-driver wrap {compile}"),
        &compile,
        &format!("{} {ARCHS} -c saxpy.cu -###", clang()),
    ];
    assert!(
        bench.command(&format!("{} --offload-arch=sm_110", ours[3])).fails(1).contains("cuda-too-old"),
        "wrap must really check"
    );
    let [floor, plan, defines, wrapped, bare, dry_run] = bench.race(500, ours);
    let dump = |more: &str| format!("{} {ARCHS} --offload-device-only -dM -E {more}", clang());
    let [with_headers, without] = bench.race(9, [&dump("saxpy.cu"), &dump("-nogpuinc -x cuda /dev/null")]);
    row("Plan, three architectures", plan, "`clang++-22 -###`", dry_run);
    row("The same", plan, "an empty process", floor);
    row("Defines, three architectures", defines, "`clang++-22 -dM -E`", with_headers);
    row("The same", defines, "the same with `-nogpuinc`, on an empty file", without);
    row("What `wrap` adds", wrapped - bare, "`clang++-22 -###`", dry_run);
}

fn run(bench: &Bench) {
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

fn split(bench: &Bench) {
    std::fs::copy(common::project("benches/sort.cu"), bench.0.path("sort.cu")).unwrap();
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

fn many_files(bench: &Bench) {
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
    let launcher = format!("{} wrap --split", *DRIVER);
    for (name, launcher) in [("with", launcher.as_str()), ("without", "")] {
        bench.0.write(
            &format!("{name}.mk"),
            &format!("all: {}\n%.o: %.cu\n\t{launcher} {compile} $<\n", objects.join(" ")),
        );
        let edges: String = objects
            .iter()
            .map(|object| format!("build {object}: cuda {} | always\n", object.replace(".o", ".cu")))
            .collect();
        bench.0.write(
            &format!("{name}.ninja"),
            &format!("rule cuda\n  command = {launcher} {compile} $in\nbuild always: phony\n{edges}"),
        );
    }
    for (tool, ending) in [("make -B -j2", "mk"), ("ninja -j2", "ninja")] {
        let builds = ["with", "without"].map(|name| bench.command(&format!("{tool} -f {name}.{ending}")));
        let [ours, theirs] = time_in_turns(MANY_FILES_ROUNDS, builds);
        let ratios: Vec<f64> = theirs.iter().zip(&ours).map(|(theirs, ours)| theirs / ours).collect();
        let (ours, theirs) = (mean(&ours), mean(&theirs));
        println!(
            "| `{}` of 16 small sources, through `wrap --split` | {ours:.2} ms | without it | {theirs:.2} ms | {:.2} ± {:.2} |",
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
        let env = job["env"].as_object().unwrap().iter().map(|(name, value)| (name, common::string(value)));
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

fn library() -> String {
    installed("cuda-12.9/targets/x86_64-linux/lib/libcurand.so")
}

fn inspect(bench: &Bench) {
    let ours = format!("offload-driver inspect {}", library());
    let theirs = format!("{} -lelf -lptx {}", installed("cuda-13.2/bin/cuobjdump"), library());
    let [our_time, their_time] = bench.race(9, [&ours, &theirs]);
    let size = std::fs::metadata(library()).unwrap().len() / 1_000_000;
    let job = format!("`inspect`, cuRAND of {size} MB, in {:.0} MB of memory", bench.peak_megabytes(&ours));
    row(
        &job,
        our_time,
        &format!("`cuobjdump -lelf -lptx`, in {:.0} MB", bench.peak_megabytes(&theirs)),
        their_time,
    );

    let wheel = installed("torch-wheel/torch-2.5.1-cp311-cp311-manylinux1_x86_64.whl");
    let ours = format!("offload-driver inspect {wheel}");
    let [our_time, their_time] = bench.race(3, [&ours, &format!("unzip -tq {wheel}")]);
    let job = format!("`inspect`, the torch 2.5.1 wheel of 906 MB, in {:.0} MB", bench.peak_megabytes(&ours));
    row(&job, our_time, "`unzip -t`", their_time);
}

/// As CMake writes one: a tenth of the entries are plain C++, each target has a folder, and each source a macro.
fn database_of(entries: usize) -> Vec<u8> {
    let entry = |index: usize| {
        let (folder, name) = (format!("/project/build/target{}", index / 50), format!("source{index}"));
        let (compiler, file) = if index.is_multiple_of(10) {
            ("/usr/bin/c++ -Wall".to_owned(), format!("/project/{name}.cpp"))
        } else {
            let flags = "-forward-unknown-to-host-compiler --generate-code=arch=compute_80,code=[compute_80,sm_80] \
                         --expt-relaxed-constexpr -Xcompiler=-fPIC,-Wall -x cu";
            (format!("{} {flags}", installed("cuda-12.9/bin/nvcc")), format!("/project/{name}.cu"))
        };
        let command = format!(
            "{compiler} -DUNIT={index} -I/project/include -I{folder} -O3 -std=c++17 -c {file} -o {name}.o"
        );
        serde_json::json!({"directory": folder, "command": command, "file": file, "output": format!("{name}.o")})
    };
    serde_json::to_vec_pretty(&(0..entries).map(entry).collect::<Vec<_>>()).unwrap()
}

fn database(bench: &Bench) {
    write(bench.0.path("database.json"), database_of(20_000));
    let [ours, theirs] = bench
        .race(9, ["offload-driver compile-commands database.json", "python3 -m json.tool database.json"]);
    row("`compile-commands`, 20,000 entries", ours, "`python3 -m json.tool`", theirs);
}

/// A response file that names this many empty sources.
fn sources(bench: &Bench, count: usize) -> Vec<u8> {
    let line = |index| format!("{}\n", write(bench.0.path(&format!("src/{index}.cu")), "").display());
    (0..count).map(line).collect::<String>().into_bytes()
}

fn many_sources(bench: &Bench) {
    write(bench.0.path("input"), sources(bench, 1000));
    let lines = ["offload-driver", &install_release()]
        .map(|program| format!("{program} {ARCHS} -c -### saxpy.cu @input"));
    assert_eq!(bench.command(&lines[0]).ok(), bench.command(&lines[1]).ok(), "both must print the same plan");
    let [ours, theirs] = bench.race(99, [&lines[0], &lines[1]]);
    row("Plan, 1,000 sources", ours, &format!("the release {RELEASE}"), theirs);
}

fn growth(bench: &Bench) {
    let measure = |what: &str, line: &str, contents: &dyn Fn(usize) -> Vec<u8>| {
        let [small, large] = [1, 10].map(|scale| {
            write(bench.0.path("input"), contents(scale));
            (bench.race(3, [line])[0], bench.peak_megabytes(line))
        });
        println!(
            "| {what} | {:.0} ms, {:.0} MB | {:.0} ms, {:.0} MB | {:.1} | {:.1} |",
            small.0,
            small.1,
            large.0,
            large.1,
            large.0 / small.0,
            large.1 / small.1
        );
    };
    let plan = format!("offload-driver {ARCHS} -c -### saxpy.cu @input");
    measure("A plan for 1,000 sources", &plan, &|scale| sources(bench, scale * 1000));
    measure("A plan with 1,000 flags", &plan, &|scale| {
        (0..scale * 1000).map(|index| format!("-DM{index}\n")).collect::<String>().into_bytes()
    });
    measure("A database of 20,000 entries", "offload-driver compile-commands input", &|scale| {
        database_of(scale * 20_000)
    });
    let library = std::fs::read(library()).unwrap();
    measure("A wheel whose one member is an archive of cuRAND", "offload-driver inspect input", &|scale| {
        forge::zip(&[forge::Member::deflated(
            "lib.a",
            &forge::archive(&vec![("curand", &library[..]); scale]),
        )])
    });
}

fn main() {
    let bench = Bench(Workspace::new());
    let named: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |part: &str| named.is_empty() || named.iter().any(|name| name == part);
    println!("| Job | Time | Peer | Its time | Times as fast |\n|---|--:|---|--:|--:|");
    let parts = [
        ("start-up", start_up as fn(&Bench)),
        ("many-sources", many_sources),
        ("run", run),
        ("split", split),
        ("many-files", many_files),
        ("inspect", inspect),
        ("database", database),
    ];
    parts.into_iter().filter(|(name, _)| is_wanted(name)).for_each(|(_, part)| part(&bench));
    if is_wanted("growth") {
        println!("\n| Input | Once | Ten times | Time ratio | Memory ratio |\n|---|--:|--:|--:|--:|");
        growth(&bench);
    }
}
