//! `--baseline` and `--fleet`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::common::{Run, driver, items, string, text, write};
use crate::forge::{self, library, wheel};

fn release(folder: &Path, version: &str, list: &str) -> PathBuf {
    write(folder.join(format!("k-{version}.whl")), wheel("k", version, &[("k.so", library(1, &[(3, list)]))]))
}

#[test]
fn a_loss_fails_against_a_package_and_against_its_saved_json() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (release(folder.path(), "1", "sm_70 sm_80"), release(folder.path(), "2", "sm_80 sm_90"));
    let mut report = driver(["inspect"]).arg(&old).json();
    let saved = write(folder.path().join("saved.json"), format!("\u{feff}{report:#}\r\n"));
    // The first release wrote no `packages`.
    report.as_object_mut().unwrap().remove("packages");
    let first_release = write(folder.path().join("first.json"), report.to_string());

    for baseline in [&old, &saved, &first_release] {
        let gate = |package: &Path, options: &[&str]| {
            let mut command = driver(["inspect", "--baseline"]);
            command.arg(baseline).arg(package).args(options);
            command
        };
        assert!(gate(&new, &[]).fails(1).contains("error[gpu-lost]: k serves sm_70 and sm_75 worse"));
        let change = &gate(&new, &[]).json()["changes"][0];
        assert_eq!(change["gained"], json!([{"gpu": "sm_90", "before": "no", "now": "native"}]));
        assert_eq!(
            change["sizes"],
            json!([{"arch": "sm_70", "before": 24, "now": 0}, {"arch": "sm_90", "before": 0, "now": 24}])
        );
        assert!(gate(&old, &[]).ok().contains("Nothing has changed"));
        // Where GPUs are named, they are what must not be lost.
        assert!(gate(&new, &["--gpu=A100"]).ok().contains("native to no  sm_70 sm_75"));
    }
}

#[test]
fn ptx_in_place_of_machine_code_is_a_loss_and_so_is_no_code_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let old = release(folder.path(), "1", "sm_80 sm_90");
    let without_code = write(folder.path().join("cpu.whl"), wheel("k", "3", &[("k.py", b"pass".into())]));
    for new in [release(folder.path(), "2", "sm_80 compute_80"), without_code] {
        assert!(driver(["inspect", "--baseline"]).args([&old, &new]).fails(1).contains("sm_90 worse"));
    }
    driver(["inspect", "--baseline"])
        .args([&old, &release(folder.path(), "4", "sm_80 sm_90 compute_90")])
        .ok();
}

#[test]
fn each_wheel_of_one_name_is_held_against_the_baseline() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, lacking) = (release(folder.path(), "1", "sm_80 sm_90"), release(folder.path(), "2", "sm_80"));
    for wheels in [[&whole, &lacking], [&lacking, &whole]] {
        assert!(driver(["inspect", "--baseline"]).arg(&whole).args(wheels).fails(1).contains("sm_90 worse"));
    }
    driver(["inspect", "--baseline"]).args([&whole, &whole, &whole]).ok();
}

#[test]
fn a_baseline_that_cannot_be_read_fails_the_gate() {
    let folder = tempfile::tempdir().unwrap();
    let new = release(folder.path(), "2", "sm_80");
    let cut_wheel = std::fs::read(&new).unwrap()[..200].to_vec();
    for contents in [
        b"{\"schema\": 1, \"files\": [".to_vec(),
        b"{\"schema\": 1, \"jobs\": []}".to_vec(),
        cut_wheel,
        Vec::new(),
    ] {
        let baseline = write(folder.path().join("baseline"), contents);
        assert!(driver(["inspect", "--baseline"]).args([&baseline, &new]).fails(1).contains("baseline"));
    }
}

#[test]
fn a_fleet_is_read_as_people_save_it() {
    let plain = "name, driver_version\nTesla T4, 535.104.05\nname, driver_version\nNVIDIA A100-SXM4-80GB, 570.26\nTesla T4, 535.104.05\n";
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        plain.to_owned(),
        plain.replace("name, driver_version\n", ""),
        plain.replace("name, driver_version", "GPU Name, Driver Version"),
        format!("\u{feff}sep=;\r\n{};\r\n", plain.replace(", ", ";").replace('\n', "\r\n")),
        plain.replace(", ", "\t").replace('\n', "\r"),
        "\"Tesla T4\", \"535.104.05\"\n\n\u{feff}\"NVIDIA A100-SXM4-80GB\",\"570.26\"".to_owned(),
        "index, driver_version, name, compute_cap\n0, 535.104.05, Tesla T4, 7.5\n1, 570.26, NVIDIA Graphics Device, 8.0\n".to_owned(),
    ];
    let folder = tempfile::tempdir().unwrap();
    for contents in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let fleet = write(folder.path().join("fleet.csv"), &contents);
        let report = driver(["inspect", "--fleet"]).args([fleet, forge::path("plain.fatbin")]).json();
        let row =
            |gpu: &serde_json::Value| ["gpu", "driver", "verdict"].map(|field| string(&gpu[field])).join(" ");
        let rows: Vec<String> = items(&report["gpus"]).iter().map(row).collect();
        assert_eq!(rows, ["sm_75 535.104.05 native", "sm_80 570.26 no"], "{}", text(&contents));
    }
}

#[test]
fn a_fleet_that_fails_to_tell_its_drivers_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    for (contents, is_denied) in [
        ("name, Treiber\nTesla T4, 470.57.02\n", true),
        ("name, driver_version\nTesla T4, [N/A]\n", true),
        ("Tesla T4,\n", true),
        ("name\nTesla T4\n", false),
        ("Tesla T4\n", false),
    ] {
        let fleet = write(folder.path().join("fleet.csv"), contents);
        let mut inspect = driver(["inspect", "--deny=driver-unknown", "--fleet"]);
        assert_eq!(inspect.args([fleet, forge::path("plain.fatbin")]).accepts(), !is_denied, "{contents}");
    }
}

#[test]
fn a_row_of_a_fleet_that_is_not_understood_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (contents, part) in [
        ("Tesla T4, 535.104.05\nNo devices were found\n", "`No devices were found` is not a known GPU"),
        ("Tesla T4, 16384 MiB\n", "`16384 MiB` is no known NVIDIA driver"),
        ("name, driver_version\n", "names no GPU"),
    ] {
        let fleet = write(folder.path().join("fleet.csv"), contents);
        let errors = driver(["inspect", "--fleet"]).args([fleet, forge::path("cuda.o")]).fails(1);
        assert!(errors.contains(part) && errors.contains("fleet.csv"), "{errors}");
    }
}
