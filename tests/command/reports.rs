//! What `report` makes of a record.

use serde_json::{Value, json};

use crate::common::record::{MEBIBYTE, end, step, write_entry};
use crate::common::{Run, error_codes, items, string, text, write};
use crate::fake::Machine;

/// Two sources for sm_75, sm_80, sm_86 and sm_90 with PTX, and one for sm_90 alone. Gives the file of the last.
fn recorded(machine: &Machine) -> std::path::PathBuf {
    let record = machine.path("r");
    for (number, source) in ["/src/a.cu", "/src/b.cu"].into_iter().enumerate() {
        let (start, size) = (number as u64 * 4, 100 + number as u64);
        let steps = [("sm_75", 1), ("sm_80", 2), ("sm_86", 3), ("sm_90", 4)];
        let mut lines = steps.map(|(arch, seconds)| step(arch, start, seconds, size)).to_vec();
        let ptx =
            json!({"sm_75": "1", "sm_80": "2", "sm_86": "2", "sm_90": if number == 0 { "2" } else { "3" }});
        lines.extend([end("sm_75 sm_80 sm_86 sm_90 compute_90", ptx), json!({"own_cpu_us": 500_000})]);
        write_entry(&record, number, source, &lines);
    }
    write_entry(&record, 2, "/src/hopper/c.cu", &[step("sm_90", 86_400, 1, 900), end("sm_90", json!({}))])
}

fn column(rows: &Value, field: &str) -> Value {
    items(rows).iter().map(|row| row[field].clone()).collect()
}

#[test]
fn the_steps_add_up_by_architecture_and_by_source() {
    let machine = Machine::new("");
    recorded(&machine);
    let report = machine.driver("report r").json();
    let archs = &report["architectures"];
    assert_eq!(column(archs, "arch"), json!(["sm_75", "sm_80", "sm_86", "sm_90"]));
    assert_eq!(column(archs, "cpu_seconds"), json!([2.0, 4.0, 6.0, 9.0]));
    assert_eq!(column(archs, "bytes"), json!([2000, 2000, 2000, 5000]));
    assert_eq!(column(archs, "peak_memory"), json!([101, 101, 101, 900].map(|size| size * MEBIBYTE)));
    assert_eq!(archs[3]["largest_step"]["path"], "/src/hopper/c.cu");
    assert_eq!((&report["cpu_seconds"], &report["host_cpu_seconds"]), (&json!(22.0), &json!(1.0)));
    assert_eq!(column(&report["sources"], "cpu_seconds"), json!([10.0, 10.0, 1.0]));
    // The day before the last source counts as a pause of ten seconds.
    assert_eq!((&report["seconds"], &report["peak_memory"]), (&json!(19.0), &json!(900 * MEBIBYTE)));
    assert!(archs[0].get("used").is_none() && report.get("saving").is_none());

    let screen = machine.driver("report r").ok();
    assert!(screen.contains("The PTX of sm_86 equals that of sm_80 in 2 of 2 objects."), "{screen}");
    assert!(!screen.contains("The PTX of sm_90") && screen.contains("cicc of hopper/c.cu"), "{screen}");
}

#[test]
fn it_says_what_the_gpus_of_an_architecture_would_run_without_it() {
    let machine = Machine::new("");
    let steps = ["sm_75", "sm_80", "sm_86"].map(|arch| step(arch, 0, 1, 1));
    let ending = end("sm_75 compute_75 sm_80 sm_86 gfx1030 gfx10-3-generic", json!({}));
    write_entry(&machine.path("r"), 0, "/k.cu", &[&steps[..], &[ending]].concat());
    let report = machine.driver("report r").json();
    let instead = |arch: &str, gpu: &str| {
        let cost = items(&report["architectures"]).iter().find(|cost| cost["arch"] == arch).unwrap();
        let fate = items(&cost["without"]).iter().find(|fate| items(&fate["gpus"]).contains(&json!(gpu)))?;
        Some(format!("{} {}", string(&fate["verdict"]), fate["code"].as_str().unwrap_or("-")))
    };
    for (arch, gpu, expected) in [
        ("sm_86", "sm_89", Some("native sm_80")),
        ("sm_80", "sm_80", Some("jit compute_75")),
        ("sm_80", "sm_86", None),
        ("sm_75", "sm_75", Some("no -")),
        ("sm_75", "sm_120", Some("no -")),
        ("gfx1030", "gfx1030", Some("native gfx10-3-generic")),
        ("gfx10-3-generic", "gfx1031", Some("no -")),
    ] {
        assert_eq!(instead(arch, gpu).as_deref(), expected, "{gpu} without {arch}");
    }
}

#[test]
fn named_gpus_give_the_list_without_what_they_do_not_use() {
    let machine = Machine::new("");
    recorded(&machine);
    write(machine.path("fleet.csv"), "name, driver_version\nNVIDIA L4, 570.124.06\n");
    let report = machine.driver("report r --gpu=H100 --fleet=fleet.csv").json();
    assert_eq!(column(&report["architectures"], "used"), json!([false, false, true, true]));
    let saving = json!({"unused": ["sm_75", "sm_80"], "list": "86-real;90", "dialect": "cmake", "cpu_seconds": 6.0, "bytes": 4000});
    assert_eq!(report["saving"], saving);
    assert_eq!(
        column(&report["diagnostics"], "message"),
        json!(["NVIDIA L4 (sm_89, driver 570.124.06) runs nothing of 1 object"])
    );

    // A later GPU uses the PTX.
    assert_eq!(machine.driver("report r --gpu=B200 --to=torch").json()["saving"]["list"], "9.0+PTX");
    let screen = machine.driver("report r --gpu=T4").ok();
    assert!(
        screen.contains("later GPUs would run nothing") && screen.ends_with(":\n  75-real\n"),
        "{screen}"
    );
    assert!(machine.driver("report r --gpu=T4,A100,L4,H100").ok().contains("No architecture can be dropped"));
    assert!(machine.driver("report r --gpu=toaster").fails(1).contains("error[gpu-unknown]"));
}

#[test]
fn ptx_with_a_suffix_is_none_for_later_gpus() {
    let machine = Machine::new("");
    write_entry(&machine.path("r"), 0, "/k.cu", &[end("compute_90 sm_90a compute_90a", json!({}))]);
    assert!(machine.driver("report r --gpu=H100").ok().contains("later GPUs would run nothing"));
}

#[test]
fn an_architecture_that_cannot_be_judged_does_not_leave_the_list_in_silence() {
    let machine = Machine::new("");
    write_entry(&machine.path("r"), 0, "/a.cu", &[end("sm_80 sm_90 gfx9999", json!({}))]);
    write_entry(&machine.path("r"), 1, "/unfinished.cu", &[step("sm_90a", 0, 1, 1)]);
    let errors = text(&machine.driver("report r --gpu=H100").run().stderr);
    assert!(
        errors.contains("the list for these GPUs lacks sm_90a and gfx9999, which they may need"),
        "{errors}"
    );
}

#[test]
fn a_step_that_feeds_several_architectures_is_shared_and_is_saved_only_with_all() {
    let machine = Machine::new("");
    let mut shared = step("sm_75", 0, 10, 1);
    shared["step"]["serves"] = json!(["sm_80", "sm_90"]);
    let mut packing = step("sm_75", 10, 2, 1);
    (packing["step"]["kind"], packing["step"]["serves"]) = (json!("package"), json!([]));
    write_entry(&machine.path("r"), 0, "/k.cu", &[shared, packing, end("sm_80 sm_90", json!({}))]);
    let report = machine.driver("report r --gpu=H100 --to=nvcc").json();
    assert_eq!(column(&report["architectures"], "cpu_seconds"), json!([5.0, 5.0]));
    assert_eq!(report["saving"]["cpu_seconds"], 1.0);
    assert_eq!(report["saving"]["list"], "-gencode=arch=compute_75,code=sm_90");
}

#[test]
fn what_cannot_be_read_is_named_and_the_rest_is_reported() {
    let machine = Machine::new("");
    for folder in ["missing", "tmp", "k.cu"] {
        assert_eq!(error_codes(&machine.driver("report").arg(folder).json()), ["no-record"], "{folder}");
    }
    let file = recorded(&machine);
    let whole = std::fs::read_to_string(&file).unwrap();
    let huge = format!("\"time_ms\":{}", u64::MAX);
    for (contents, warning, cpu_seconds) in [
        (format!("\u{feff}{}", whole.replace('\n', "\r\n")), "", 22.0),
        (whole.replace("\"time_ms\":1000", &huge).replace("\"kind\"", "\"later\":1,\"kind\""), "", 22.0),
        (whole.replace("cpu_us", "cpu"), "is damaged: line 3 is left out", 21.0),
        (whole.replace("handling", "\0"), "is damaged: line 2 is left out", 22.0),
        (whole[..whole.len() - 9].to_owned(), "/src/hopper/c.cu did not finish", 22.0),
        (whole.replace("\"version\":1", "\"version\":2"), "is a record of version 2", 21.0),
        (String::new(), "it has no entry", 21.0),
    ] {
        write(&file, contents);
        assert_eq!(machine.driver("report r").json()["cpu_seconds"], cpu_seconds, "{warning}");
        for format in ["text", "trace", "html"] {
            let output = machine.driver("report r --gpu=H100 --format").arg(format).run();
            let errors = text(&output.stderr);
            assert!(output.status.success() && errors.contains(warning), "{errors}");
            assert_eq!(errors.is_empty(), warning.is_empty(), "{errors}");
        }
    }
}

#[test]
fn no_two_steps_of_a_traces_lane_run_at_once() {
    let machine = Machine::new("");
    let file = recorded(&machine);
    machine.driver("report r --format=trace -o trace.json").ok();
    let trace: Value = serde_json::from_str(&machine.read("trace.json")).unwrap();
    let of_phase =
        |phase: &'static str| items(&trace["traceEvents"]).iter().filter(move |event| event["ph"] == phase);
    let mut free_at = [0; 5];
    for event in of_phase("X") {
        let [lane, start, length] = ["tid", "ts", "dur"].map(|field| event[field].as_u64().unwrap());
        assert!(std::mem::replace(&mut free_at[lane as usize], start + length) <= start, "{event}");
    }
    assert_eq!(of_phase("X").count(), 9);
    let memory: Vec<&Value> = of_phase("C").filter(|event| event["name"] == "memory").collect();
    assert_eq!(
        (&memory[0]["args"]["bytes"], &memory[memory.len() - 1]["args"]["bytes"]),
        (&json!(400 * MEBIBYTE), &json!(0))
    );

    assert!(machine.driver("report r -o").arg(file).fails(1).contains("error[output-conflict]"));
    assert!(machine.driver("report r -o missing/page").fails(1).contains("cannot write missing/page"));
}

#[test]
fn a_path_stays_text() {
    let machine = Machine::new("");
    let lines = [step("sm_80", 0, 1, 1), end("sm_80", json!({}))];
    write_entry(&machine.path("r"), 0, "/<!--<script></script>\u{1b}[2J.cu", &lines);
    assert!(machine.driver("report r").env("CLICOLOR_FORCE", "1").ok().contains("\\u{1b}[2J"));
    let page = machine.driver("report r --format=html").ok();
    assert_eq!((page.matches("</script>").count(), page.matches("<!--").count()), (2, 0));
}
