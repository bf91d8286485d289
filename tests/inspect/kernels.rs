//! `--kernels` and `--kernel`.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::{Run, driver, items, string, strings, write};
use crate::forge::{self, Member, bytes, elf, fatbin_of, linked, source, wheel, zip};

fn rows(report: &Value) -> Vec<String> {
    let row =
        |kernel: &Value| format!("{}: {}", string(&kernel["name"]), strings(&kernel["archs"]).join(" "));
    items(&report["kernels"]).iter().map(row).collect()
}

fn kernels_of(path: &Path) -> Vec<String> {
    rows(&driver(["inspect", "--kernels"]).arg(path).json())
}

#[test]
fn each_kind_of_image_names_its_kernels() {
    for (file, expected) in [
        ("plain.fatbin", "twice: sm_75 compute_80 sm_90a sm_100f"),
        ("sm_120f.cuda13.cubin", "twice: sm_120f"),
        ("compute_90a.ptx", "twice: compute_90a"),
        ("gfx1030.hsaco", "twice: gfx1030"),
        ("xnack-on.v4.hsaco", "twice: gfx90a:xnack+"),
        ("relocatable.cubin", "twice: sm_80"),
    ] {
        assert_eq!(kernels_of(&forge::path(file)), [expected], "{file}");
    }
}

#[test]
fn a_compressed_container_has_its_kernel_in_every_image() {
    for file in [
        "lz4.fatbin",
        "zstd.fatbin",
        "zstd.v1.hipfb",
        "zstd.v3.hipfb",
        "zlib.v2.hipfb",
        "large.hipfb",
        "hip.so",
    ] {
        let report = driver(["inspect", "--kernels"]).arg(forge::path(file)).json();
        let images: Vec<String> =
            items(&report["files"][0]["images"]).iter().map(|image| string(&image["arch"])).collect();
        assert_eq!(strings(&report["kernels"][0]["archs"]), images, "{file}");
    }
}

#[test]
fn what_a_gpu_lacks_comes_first() {
    let folder = tempfile::tempdir().unwrap();
    let library = linked(&[("sm_75 sm_80", "a::early"), ("sm_80 compute_90", "z::late")]);
    write(folder.path().join("k.so"), library);
    let inspect = |options: &str| {
        let mut command = driver(["inspect", "k.so"]);
        command.args(options.split(' ')).current_dir(&folder);
        command
    };
    let first = &inspect("--kernels --gpu=T4,A100").json()["kernels"][0];
    let bytes = 128 + ".visible .entry _ZN1z4lateEv()\n{\nret;\n}\n".len();
    assert_eq!(
        *first,
        json!({"name": "z::late()", "symbol": "_ZN1z4lateEv", "path": "k.so", "archs": ["sm_80", "compute_90"],
               "bytes": bytes, "missing": ["sm_75"]})
    );
    assert!(inspect("--kernels --gpu=T4").ok().starts_with("k.so\n  sm_80 compute_90, missing on sm_75\n"));
    assert_eq!(rows(&inspect("--kernel=a::e").json()), ["a::early(): sm_75 sm_80"]);
    inspect("--kernel=early --gpu=T4").ok();
    inspect("--kernel=nothing").ok();
    assert!(inspect("--kernel=late --gpu=T4").fails(1).contains("T4 (sm_75) lacks 1 kernel of --kernel"));
    assert!(inspect("--kernel=nothing --gpu=A100").fails(1).contains("error[kernel-not-found]"));
}

#[test]
fn a_kernel_that_only_a_large_later_image_has_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let many = "a_name_that_is_long_enough_to_make_a_large_image*5000";
    let fatbin = fatbin_of(&[("sm_75", many), ("sm_90", "only::here")]);
    let path = write(
        folder.path().join("k.whl"),
        zip(&[Member::deflated("k.so", &elf(&[(".nv_fatbin", &fatbin)]))]),
    );
    let report = driver(["inspect", "--kernel=only", "--gpu=T4,H100"]).arg(path).json();
    assert_eq!(
        (rows(&report), &report["kernels"][0]["missing"]),
        (vec!["only::here(): sm_90".to_owned()], &json!(["sm_75"]))
    );
}

#[test]
fn a_kernel_need_not_run_in_a_file_that_is_not_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("k_cuda118.so", linked(&[("sm_70", "k")])), ("k_cuda130.so", linked(&[("sm_90", "k")]))];
    let path = write(folder.path().join("k.whl"), wheel("k", "1", &files));
    driver(["inspect", "--kernel=k", "--gpu=V100,H100"]).arg(&path).ok();
    driver(["inspect", "--kernel=k", "--gpu=A100"]).arg(&path).fails(1);
}

#[test]
fn ptx_has_the_kernels_that_it_defines() {
    let folder = tempfile::tempdir().unwrap();
    let text = ".version 8.0\n.target sm_80\n// .entry comment() {}\n.extern .entry declared(\n.param .u32 a\n);\n\
                .func helper()\n{\nret;\n}\n.entry\tshort(){ { ret; } }\n.weak .entry _Z1kIfEvv\n.maxntid 32\n{\nret;\n}\n";
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let path = write(folder.path().join("k.ptx"), text);
        assert_eq!(kernels_of(&path), ["void k<float>(): compute_80", "short: compute_80"]);
    }
}

#[test]
fn a_name_stays_text_and_bounded() {
    let folder = tempfile::tempdir().unwrap();
    // Each parameter is a template of the two before it, so the name doubles with each.
    let doubling: String = (0..30)
        .map(|step| format!("S_IS{0}_S{0}_E", char::from_digit(step, 36).unwrap().to_ascii_uppercase()))
        .collect();
    let path =
        write(folder.path().join("k.fatbin"), source("sm_80", &format!("\x1b[31mred _Z1k1tIiiE{doubling}")));
    let shown = driver(["inspect", "--kernels"]).arg(&path).ok();
    assert!(shown.contains("[31mred") && !shown.contains('\x1b') && shown.len() < 2000, "{shown}");
}

#[test]
fn a_symbol_outside_its_table_is_damage() {
    let cubin = forge::cubin(80, &["k".to_owned()]);
    let row = forge::position(&cubin, &[0x12, 0x10, 3, 0]) - 4;
    let said = forge::complaints(&forge::read(forge::patched(cubin, row, &[0xff, 0xff])));
    assert!(said.contains("file-damaged") && said.contains("outside its table"), "{said}");
    assert_eq!(forge::complaints(&forge::read(bytes("sm_75.cuda12.cubin"))), "");
}
