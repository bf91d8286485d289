//! `--baseline`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::common::{Run, driver, write};
use crate::forge::{self, elf, fatbin_of, library, linked, wheel};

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

type Files<'a> = [(&'a str, Vec<u8>)];

/// The errors of the gate, which must be the same against the earlier wheel and against its JSON.
fn errors_between(before: &Files<'_>, now: &Files<'_>) -> String {
    let folder = tempfile::tempdir().unwrap();
    let old = write(folder.path().join("old.whl"), wheel("demo", "1", before));
    let new = write(folder.path().join("new.whl"), wheel("demo", "2", now));
    let saved = write(folder.path().join("old.json"), driver(["inspect"]).arg(&old).json().to_string());
    let [of_wheel, of_json] = [old, saved].map(|baseline| {
        let output = driver(["inspect", "--baseline"]).args([&baseline, &new]).run();
        assert_eq!(output.status.success(), output.stderr.is_empty(), "{output:?}");
        crate::common::text(&output.stderr)
    });
    assert_eq!(of_wheel, of_json);
    of_wheel
}

#[test]
fn one_kernel_among_thousands_fails_the_gate() {
    let with = |list| [("k.so", linked(&[("sm_70 sm_80 sm_90", "blas::k*5000"), (list, "small::k")]))];
    let errors = errors_between(&with("sm_80 sm_90"), &with("sm_90"));
    assert!(
        errors.contains(
            "sm_80, sm_86 and sm_89 worse than the baseline does, as with 1 kernel of small:: in k.so"
        ),
        "{errors}"
    );
    assert!(
        errors_between(&with("sm_80 sm_90"), &with("sm_80 compute_80")).contains("demo serves sm_90 worse")
    );
}

#[test]
fn new_renamed_removed_and_moved_kernels_pass() {
    let before = [("a.so", linked(&[("sm_75 sm_80", "a b c")])), ("b.so", linked(&[("sm_75 sm_80", "d e")]))];
    for now in [
        [
            ("a.so", linked(&[("sm_75 sm_80", "a b c"), ("sm_80", "new"), ("compute_75", "newer")])),
            before[1].clone(),
        ],
        [("a.so", linked(&[("sm_75 sm_80", "a renamed")])), ("b.so", linked(&[("sm_75 sm_80", "x y")]))],
        [
            ("a.so", linked(&[("sm_75 sm_80", "a b c d")])),
            ("lib/renamed.so", linked(&[("sm_75 sm_80", "e")])),
        ],
    ] {
        assert_eq!(errors_between(&before, &now), "");
    }
}

#[test]
fn a_kernel_is_followed_to_another_file_and_through_the_marks_of_its_build() {
    let wide = || ("sm_75 sm_80", "stays");
    let before = [("a.so", linked(&[wide(), ("sm_75 sm_80", "moves")])), ("b.so", linked(&[wide()]))];
    let now = [("a.so", linked(&[wide()])), ("b.so", linked(&[wide(), ("sm_80", "moves")]))];
    assert!(errors_between(&before, &now).contains("1 kernel in b.so"));
    let sorting = |list, name| [("a.so", linked(&[wide(), (list, name)]))];
    let errors = errors_between(
        &sorting("sm_75 sm_80", "cub::CUB_200802_SM_750_800::Sort"),
        &sorting("sm_80", "cub::CUB_200802_SM_800::Sort"),
    );
    assert!(errors.contains("sm_75 worse"), "{errors}");
}

#[test]
fn a_kernel_that_one_image_has_dropped_is_lost() {
    let with = |on_t4| [("k.so", elf(&[(".nv_fatbin", &fatbin_of(&[("sm_75", on_t4), ("sm_80", "a b")]))]))];
    assert!(errors_between(&with("a b"), &with("a")).contains("sm_75 worse"));
    assert_eq!(errors_between(&with("a"), &with("a")), "");
}

#[test]
fn renaming_every_kernel_hides_no_loss_of_a_whole_file() {
    let with = |list, name| [("a.so", linked(&[("sm_75 sm_80", "k")])), ("b.so", linked(&[(list, name)]))];
    assert!(errors_between(&with("sm_75 sm_80", "old"), &with("sm_80", "new")).contains("all of b.so"));
}

#[test]
fn a_file_that_has_vanished_is_named() {
    let files = |names: &[&'static str]| -> Vec<_> {
        names.iter().map(|name| (*name, linked(&[("sm_80", "k")]))).collect()
    };
    let before = files(&["k/_C.cpython-311-x86_64-linux-gnu.so", "k/fft.so", "k/blas.so"]);
    let errors = errors_between(&before, &files(&["k/_C.cpython-312-x86_64-linux-gnu.so"]));
    assert!(errors.contains("has lost 2 files with GPU code: k/fft.so and k/blas.so"), "{errors}");
}

#[test]
fn a_gpu_that_cannot_go_with_the_cpu_is_left_out() {
    let for_cpu = |machine: u8, list| [("k.so", forge::patched(linked(&[(list, "k")]), 18, &[machine]))];
    assert_eq!(errors_between(&for_cpu(62, "sm_80 sm_87"), &for_cpu(62, "sm_80")), "");
    assert!(errors_between(&for_cpu(183, "sm_80 sm_87"), &for_cpu(183, "sm_80")).contains("sm_87 worse"));
}

#[test]
fn a_wheel_is_held_against_the_one_for_its_own_system() {
    let folder = tempfile::tempdir().unwrap();
    let linux = wheel("k", "1", &[("k.so", linked(&[("sm_50 sm_60", "k")]))]);
    write(folder.path().join("released/k-1-py3-none-manylinux1_x86_64.whl"), linux);
    let windows = wheel("k", "1", &[("k.dll", forge::bytes("both.dll"))]);
    let windows = write(folder.path().join("released/k-1-py3-none-win_amd64.whl"), windows);
    let shown = driver(["inspect", "--baseline=released"]).arg(windows).current_dir(&folder).ok();
    assert!(shown.contains("Nothing has changed"), "{shown}");
}

#[test]
fn a_baseline_without_kernels_is_compared_by_its_images() {
    let folder = tempfile::tempdir().unwrap();
    let with = |name: &str, list| {
        let files =
            [("a.so", linked(&[("sm_75 sm_80", "a"), (list, "b")])), ("b.so", linked(&[("sm_80", "c")]))];
        write(folder.path().join(name), wheel("k", "1", &files))
    };
    let (same, worse) = (with("same.whl", "sm_75 sm_80"), with("worse.whl", "sm_80"));
    // The release that wrote such baselines called this package `native` on sm_75.
    let mut report = driver(["inspect"]).arg(&same).json();
    report["packages"][0].as_object_mut().unwrap().remove("kernel_groups");
    report["packages"][0]["serves"][0]["verdict"] = json!("native");
    let saved = write(folder.path().join("saved.json"), report.to_string());
    driver(["inspect", "--baseline"]).args([&saved, &same]).ok();
    assert!(driver(["inspect", "--baseline"]).args([&saved, &worse]).fails(1).contains("sm_75 worse"));

    report["packages"][0]["serves"][0]["verdict"] = json!("maybe");
    write(&saved, report.to_string());
    assert!(
        driver(["inspect", "--baseline"]).args([&saved, &same]).fails(1).contains("unknown variant `maybe`")
    );
}
