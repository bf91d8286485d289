//! Records of real compilers, and the page in a real browser.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::{Value, json};

use crate::common::record::{end, step, write_entry, write_large_record};
use crate::common::{DRIVER, Run, items, project, string, text};
use crate::kit::{Workspace, clang_for_cuda, hip, installed, nvcc};

fn bytes_by_arch<'a>(rows: impl IntoIterator<Item = &'a Value>) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for row in rows {
        *sums.entry(string(&row["arch"]).replace("compute_", "sm_")).or_default() +=
            row["bytes"].as_u64().unwrap();
    }
    sums
}

#[test]
#[ignore = "needs real toolchains"]
fn the_record_agrees_with_time_and_with_inspect() {
    let workspace = Workspace::new();
    workspace
        .write("ampere.cu", "__global__ void k(int *x) {\n#if __CUDA_ARCH__ >= 800\n*x = 1;\n#endif\n}\n");
    let (nvcc, clang, hip) = (nvcc("12.9"), clang_for_cuda(22), hip().join(" "));
    let pairs = "-gencode=arch=compute_75,code=[sm_75,sm_89] -gencode=arch=compute_80,code=[sm_80,compute_80] -arch=sm_86";
    let commands = [
        format!("{nvcc} {pairs} -MD -c ampere.cu -o 1.o"),
        format!("{nvcc} -arch=sm_90 -dc saxpy.cu -o 2.o"),
        format!("{nvcc} -arch=sm_90 -dlink 2.o -o link.o"),
        format!("{clang} --offload-arch=sm_80 -MD -c saxpy.cu -o 3.o"),
        format!("clang++-22 {hip} --offload-arch=gfx1030 -x hip -c saxpy.cu -o 4.o"),
    ];
    workspace
        .write("build", &commands.map(|line| format!("{DRIVER} wrap --split --record=r {line}\n")).concat());
    workspace.command("/usr/bin/time").args(["-f", "%U %S", "-o", "time", "sh", "-ef", "build"]).ok();
    let times = std::fs::read_to_string(workspace.path("time")).unwrap();
    let real: f64 = times.split_whitespace().map(|time| time.parse::<f64>().unwrap()).sum();

    let report = workspace.driver("report r --gpu=L4,H100 --to=nvcc").json();
    assert!((report["cpu_seconds"].as_f64().unwrap() / real - 1.0).abs() < 0.1, "{real} {report}");
    let objects = workspace.driver("inspect 1.o 2.o 3.o 4.o").json();
    let images = items(&objects["files"]).iter().flat_map(|file| items(&file["images"]));
    assert_eq!(bytes_by_arch(items(&report["architectures"])), bytes_by_arch(images));
    assert!(items(&report["architectures"]).iter().all(|cost| cost["cpu_seconds"].as_f64().unwrap() > 0.0));
    let trace: Value = serde_json::from_str(&workspace.driver("report r --format=trace").ok()).unwrap();
    let finished = items(&trace["traceEvents"]).iter().filter(|event| event["args"]["outcome"] == "done");
    assert!(finished.into_iter().all(|event| event["args"]["output_bytes"] != 0), "{trace}");
    let same_ptx: Vec<&Value> =
        items(&report["architectures"]).iter().map(|cost| &cost["same_ptx"]).collect();
    assert_eq!(same_ptx[..3], [&Value::Null, &Value::Null, &json!({"arch": "sm_80", "objects": 1, "of": 1})]);
    assert!(string(&report["saving"]["list"]).contains("arch=compute_75,code=sm_89"), "{}", report["saving"]);
}

#[test]
#[ignore = "needs real toolchains"]
fn the_cmake_module_records_a_miss_of_ccache_and_the_report_names_a_hit() {
    let workspace = Workspace::new();
    workspace.write("OffloadDriver.cmake", &workspace.driver("generate cmake").ok());
    workspace.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p CUDA)\ninclude(OffloadDriver.cmake)\n\
         offload_driver_wrap(RECORD costs)\nadd_library(k OBJECT saxpy.cu)\n",
    );
    let mut cmake = workspace.command("cmake");
    cmake.args(["-GNinja", "-Bb", "-DCMAKE_CUDA_ARCHITECTURES=80-real;90"]).env("CUDACXX", nvcc("12.9"));
    cmake.env("CMAKE_CUDA_COMPILER_LAUNCHER", installed("build-tools/bin/ccache")).ok();
    let build = || {
        workspace.command("cmake").args(["--build", "b", "--clean-first"]).ok();
        workspace.driver("report b/costs --gpu=H100").run()
    };
    let miss = build();
    assert!(miss.stderr.is_empty() && text(&miss.stdout).ends_with(":\n  90\n"), "{miss:?}");
    assert!(text(&build().stderr).contains("saxpy.cu came from ccache"));
}

/// What the page of the record in `r` does when `page_checks.js` uses it.
fn use_page(workspace: &Workspace) -> Value {
    let page = workspace.driver("report r --format=html").ok();
    let checks = std::fs::read_to_string(project("tests/toolchains/page_checks.js")).unwrap();
    workspace.write("page.html", &format!("{page}<script>{checks}</script>"));
    let mut browser = workspace.command("chromium-headless-shell");
    // Its sandbox refuses to run as root.
    browser.args([
        "--no-sandbox",
        "--window-size=1200,900",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--dump-dom",
    ]);
    let document = browser.arg(format!("file://{}", workspace.path("page.html").display())).ok();
    let found = Regex::new(r"<pre>(.*)</pre>").unwrap().captures(&document).expect("the checks have run");
    serde_json::from_str(&found[1].replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")).unwrap()
}

#[test]
#[ignore = "needs a browser"]
fn the_page_draws_sorts_filters_and_zooms_and_its_paths_stay_text() {
    let workspace = Workspace::new();
    let odd = "</script><img src=x onerror=\"document.title='run'\">&amp;.cu";
    for (number, (source, arch, seconds, size)) in
        [(odd, "sm_80", 9, 400), ("b.cu", "sm_90", 10, 200)].into_iter().enumerate()
    {
        let lines = [step(arch, 9 * number as u64, seconds, size), end(arch, json!({}))];
        write_entry(&workspace.path("r"), number, &format!("/src/{source}"), &lines);
    }
    let expected = json!({
        "title": "Build report", "images": 0, "requests": 0,
        "byTime": ["b.cu", odd], "byTimeReversed": [odd, "b.cu"], "byMemory": [odd, "b.cu"],
        "coloursFitTable": [true, true], "hasMemoryCurve": true,
        "tip": "b.cu", "tipAfterZoom": odd, "filtered": ["b.cu"], "stepRows": 2,
    });
    assert_eq!(use_page(&workspace), expected);
}

#[test]
#[ignore = "needs a browser"]
fn the_page_of_50000_steps_shows_only_the_first_rows() {
    let workspace = Workspace::new();
    write_large_record(&workspace.path("r"));
    let seen = use_page(&workspace);
    assert_eq!((&seen["stepRows"], items(&seen["byTime"]).len()), (&json!(50), 50));
    assert_ne!(seen["byTime"], seen["byTimeReversed"]);
}
