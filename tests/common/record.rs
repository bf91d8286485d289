//! Records of builds that never ran.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub const MEBIBYTE: u64 = 1 << 20;

/// A cicc for `arch` that takes a core for `seconds`.
pub fn step(arch: &str, start: u64, seconds: u64, mebibytes: u64) -> Value {
    json!({"step": {
        "kind": "device-compile", "tool": "cicc", "arch": arch, "serves": [arch], "start_ms": start * 1000,
        "time_ms": seconds * 1000, "cpu_us": seconds * 1_000_000, "peak_memory": mebibytes * MEBIBYTE, "memory": [],
        "budget": 1000 * MEBIBYTE, "waited_ms": 0, "output_bytes": 1, "outcome": "done", "is_behind_cache": false,
    }})
}

/// `images` has names such as `sm_80 compute_80`, and each has 1,000 bytes.
pub fn end(images: &str, ptx: Value) -> Value {
    let image = |arch: &str| {
        let kind = match &arch[..2] {
            "sm" => "cubin",
            "co" => "ptx",
            _ => "code-object",
        };
        json!({"arch": arch, "kind": kind, "bytes": 1000})
    };
    json!({"end": {"images": images.split_whitespace().map(image).collect::<Vec<_>>(), "ptx": ptx}})
}

/// Writes the entry of this `number` for a source of a CMake project.
pub fn write_entry(record: &Path, number: usize, source: &str, lines: &[Value]) -> PathBuf {
    let heading = json!({"command": {
        "source": source, "object": format!("/build/{number}.o"), "handling": "split", "dialect": "cmake", "folder": "/build",
    }});
    let text: String =
        [json!({"version": 1}), heading].iter().chain(lines).map(|line| format!("{line}\n")).collect();
    super::write(record.join(format!("{number:016x}/{number:016x}.jsonl")), text)
}

/// 5,000 sources of ten steps each, on 64 cores.
pub fn write_large_record(record: &Path) {
    let mut random = super::Random(1);
    let mut free_at = [0; 64];
    for number in 0..5000 {
        let mut lines = Vec::new();
        for arch in ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90"].repeat(2) {
            let (core, seconds) = (free_at.iter_mut().min().unwrap(), 1 + random.below(20) as u64);
            lines.push(step(arch, *core, seconds, 1 + random.below(20) as u64));
            *core += seconds;
        }
        lines.push(end("sm_75 sm_80 sm_86 sm_89 sm_90", json!({})));
        write_entry(record, number, &format!("/src/{number}.cu"), &lines);
    }
}
