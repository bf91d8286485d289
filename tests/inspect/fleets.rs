//! `--fleet`, and the drivers that go with GPUs.

use crate::common::{Run, driver, items, string, text, write};
use crate::forge;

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
        ("name, driver_version\nTesla T4\n", true),
        ("Tesla T4\nH100, 580.65.06\n", true),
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

#[test]
fn of_many_unknown_names_only_the_first_are_told() {
    let folder = tempfile::tempdir().unwrap();
    let rows: String = (0..10_000).map(|number| format!("Gizmo {number}, 535.104.05\n")).collect();
    let fleet = write(folder.path().join("fleet.csv"), rows);
    let errors = driver(["inspect", "--fleet"]).args([fleet, forge::path("cuda.o")]).fails(1);
    assert!(
        errors.contains("Gizmo 9`")
            && !errors.contains("Gizmo 10`")
            && errors.contains("the rest was not read")
    );
}

#[test]
fn a_number_that_is_neither_a_driver_nor_a_release_is_refused() {
    for (version, is_known) in
        [("53.5", false), ("12.40", false), ("99", false), ("12.7", true), ("535", true)]
    {
        let mut inspect = driver(["inspect", &format!("--gpu=T4@{version}")]);
        assert_eq!(inspect.arg(forge::path("plain.fatbin")).accepts(), is_known, "{version}");
    }
}
