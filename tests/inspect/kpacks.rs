//! ROCm's `.kpack` files, and the libraries whose code lies in them.

use offload_driver::inspect;
use serde_json::json;

use crate::common::{Run, driver, write};
use crate::forge::{bytes, complaints, elf, listing, patched, read, wheel};

/// Each entry is its key, its processor and its code.
fn kpack(is_compressed: bool, entries: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let (mut file, mut toc, mut blobs) = (b"KPAK\x01\0\0\0".to_vec(), json!({}), Vec::new());
    file.resize(64, 0);
    if is_compressed {
        file.extend((entries.len() as u32).to_le_bytes());
    }
    for (ordinal, (key, processor, code)) in entries.iter().enumerate() {
        toc[key][processor] = json!({"type": "hsaco", "ordinal": ordinal, "original_size": code.len()});
        if is_compressed {
            let frame = ruzstd::encoding::compress_to_vec(*code, ruzstd::encoding::CompressionLevel::Fastest);
            file.extend([&(frame.len() as u32).to_le_bytes()[..], &frame].concat());
        } else {
            blobs.push(json!({"offset": file.len(), "size": code.len()}));
            file.extend(*code);
        }
    }
    let table = match is_compressed {
        true => {
            json!({"compression_scheme": "zstd-per-kernel", "toc": toc, "zstd_offset": 64, "zstd_size": file.len() - 64})
        }
        false => json!({"compression_scheme": "none", "toc": toc, "blobs": blobs}),
    };
    let offset = (file.len() as u64).to_le_bytes();
    [patched(file, 8, &offset), rmp_serde::to_vec(&table).unwrap()].concat()
}

fn library(name: &str) -> Vec<u8> {
    let marker = json!({"kernel_name": name, "kpack_search_paths": ["../.kpack/blas_@GFXARCH@.kpack"]});
    elf(&[
        (".hipFatBinSegment", b"HIPK"),
        (".hip_fatbin", b"__CLANG"),
        (".rocm_kpack_ref", &rmp_serde::to_vec(&marker).unwrap()),
    ])
}

fn installation() -> [(&'static str, Vec<u8>); 3] {
    let (navi, instinct) = (bytes("gfx1030.hsaco"), bytes("xnack-on.v4.hsaco"));
    [
        ("lib/libblas.so", library("lib/libblas.so")),
        (
            ".kpack/blas_gfx1030.kpack",
            kpack(true, &[("lib/libblas.so#0", "gfx1030", &navi), ("lib/libblas.so#1", "gfx1030", &navi)]),
        ),
        (".kpack/blas_gfx90a.kpack", kpack(false, &[("lib/libblas.so#0", "gfx90a:xnack+", &instinct)])),
    ]
}

#[test]
fn a_kpack_by_itself_lists_its_code() {
    for is_compressed in [false, true] {
        let found = read(kpack(
            is_compressed,
            &[("a#0", "gfx900", b"no ELF"), ("a#0", "gfx1030", &bytes("gfx1030.hsaco"))],
        ));
        assert_eq!((listing(&found), complaints(&found)), ("gfx900 gfx1030".to_owned(), String::new()));
    }
}

#[test]
fn a_library_gets_its_code_back_wherever_it_lies() {
    let folder = tempfile::tempdir().unwrap();
    for (path, contents) in installation() {
        write(folder.path().join("rocm").join(path), contents);
    }
    write(folder.path().join("blas.whl"), wheel("blas", "1", &installation()));
    for path in ["rocm", "rocm/lib/libblas.so", "blas.whl"] {
        let report =
            driver(["inspect", "--kernels", "--gpu=gfx1030,gfx90a,gfx942", path]).current_dir(&folder).json();
        let verdicts = [0, 1, 2].map(|gpu| &report["packages"][0]["gpus"][gpu]["verdict"]);
        assert_eq!(verdicts, ["native", "partial", "no"], "{path}");
        assert_eq!(report["kernels"][0]["archs"], json!(["gfx90a:xnack+", "gfx1030"]), "{path}");
        assert!(
            report["files"][1].is_null()
                && report["files"][0]["path"].as_str().unwrap().ends_with("libblas.so")
        );
    }
}

#[test]
fn a_library_without_its_kpack_has_no_clean_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let [_, pack, _] = installation();
    write(folder.path().join(pack.0), pack.1);
    let path = write(folder.path().join("lib/libother.so"), library("lib/libother.so"));
    for found in [inspect::read(&path), inspect::read(folder.path()), read(library("lib/libblas.so"))] {
        assert!(complaints(&found).contains("was moved to ../.kpack/blas_@GFXARCH@.kpack, and is not there"));
    }
}

#[test]
fn a_damaged_kpack_is_named() {
    let whole = kpack(true, &[("a#0", "gfx1030", &bytes("gfx1030.hsaco"))]);
    for (contents, cause) in [
        (whole[..whole.len() - 9].to_vec(), "table of contents"),
        (whole[..100].to_vec(), "table of contents"),
        (patched(whole.clone(), 4, &[2]), "version 2"),
        (patched(whole.clone(), 64, &[0xff; 4]), "reaches past the end"),
        (patched(whole.clone(), 72, b"junk"), "cannot be decompressed"),
    ] {
        let said = complaints(&read(contents));
        assert!(said.starts_with("error") && said.contains(cause), "{said}");
    }
}
