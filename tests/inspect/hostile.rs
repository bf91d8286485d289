//! Damaged and hostile files get an error that names the file and the cause, and never a clean verdict.

use offload_driver::inspect::{self, Verdict};

use crate::common::{Run, driver, text, write};
use crate::forge::{self, Member, archive, bytes, complaints, listing, patched, position, read, zip};

#[track_caller]
fn assert_refused(contents: Vec<u8>, code: &str, cause: &str) {
    let found = read(contents);
    let said = complaints(&found);
    assert!(said.starts_with(&format!("error[{code}]: cannot read file")) && said.contains(cause), "{said}");
    for gpu in ["sm_75", "gfx1030"] {
        assert!(matches!(
            found.judge(inspect::gpu(gpu).unwrap(), None).verdict(),
            Verdict::Partial | Verdict::No
        ));
    }
}

#[test]
fn a_truncated_file_is_an_error() {
    // Of a version 1 bundle only the start is read.
    for name in forge::fixtures().iter().filter(|name| *name != "zstd.v1.hipfb") {
        let whole = bytes(name);
        let lengths = match name.rsplit('.').next() {
            // Before its first lines are whole, PTX is any text. A tar file is padded with zeros.
            Some("ptx") => vec![whole.len() * 2 / 3, whole.len() - 5],
            Some("tar") => vec![30, 512, 1000, whole.len() / 2],
            Some("cubin") => vec![30, whole.len() / 2, whole.len() - 1],
            _ => vec![30, whole.len() / 3, whole.len() / 2, whole.len() * 9 / 10],
        };
        for length in lengths {
            let said = complaints(&inspect::read_bytes(name, whole[..length].to_vec()));
            assert!(
                said.starts_with(&format!("error[file-damaged]: cannot read {name}")),
                "{name} cut to {length}: {said}"
            );
        }
    }
}

#[test]
fn lying_sizes_and_offsets_are_errors() {
    let huge = (u64::MAX - 7).to_le_bytes();
    let damaged = |name: &str, offset: usize, with: &[u8], cause: &str| {
        assert_refused(patched(bytes(name), offset, with), "file-damaged", cause)
    };
    damaged("plain.fatbin", 8, &huge, "a fatbin (");
    damaged("plain.fatbin", 16 + 4, &[0; 4], "claims 0 bytes");
    damaged("plain.fatbin", 16 + 8, &huge, "a fatbin entry (");
    damaged("plain.hipfb", 24, &huge, "entries");
    damaged("plain.hipfb", 32, &huge, "reaches past the end");
    damaged("plain.hipfb", 48, &huge, "label claims");
    damaged("zstd.v3.hipfb", 8, &huge, "a compressed bundle (");
    damaged("zstd.v3.hipfb", 8, &[0; 8], "zstd");
    damaged("zstd.v3.hipfb", 16, &huge, "cannot be decompressed");
    damaged("cuda.o", 40, &huge, "tables");
    damaged(
        "rdc-hip.clang22.o",
        position(&bytes("rdc-hip.clang22.o"), b"\x10\xff\x10\xad") + 16,
        &huge,
        "in .llvm.offloading",
    );
}

#[test]
fn a_decompression_bomb_is_refused() {
    let claim = Member { length: u32::MAX - 1, ..Member::deflated("bomb", &[0; 4096]) };
    assert_refused(zip(&[claim]), "limit-exceeded", "200 to 1");
    // Each of these is under the limit for one member.
    let member = Member::deflated("zeros", &vec![0; 8 << 20]);
    let inner = zip(&(0..40)
        .map(|_| Member { name: member.name.clone(), data: member.data.clone(), ..member })
        .collect::<Vec<_>>());
    assert_refused(
        zip(&[Member::deflated("inner.zip", &inner)]),
        "limit-exceeded",
        "decompresses to more than",
    );
}

#[test]
fn a_compressed_tar_cannot_be_a_bomb() {
    let mut header = tar::Header::new_gnu();
    header.set_size(1 << 40);
    header.set_cksum();
    // A gzip file may have any number of parts.
    let zeros = forge::gzip(&vec![0; 4 << 20]);
    let bomb = [forge::gzip(header.as_bytes()), zeros.repeat(20)].concat();
    assert_refused(bomb, "limit-exceeded", "200 to 1");

    header.set_entry_type(tar::EntryType::GNULongName);
    header.set_cksum();
    assert_refused([forge::gzip(header.as_bytes()), zeros].concat(), "limit-exceeded", "headers of a member");
}

#[test]
fn deep_nesting_is_refused() {
    type Wrap = fn(&[u8]) -> Vec<u8>;
    let nested = |depth: usize, wrap: Wrap| (0..depth).fold(bytes("cuda.o"), |inner, _| wrap(&inner));
    let wrappers: [Wrap; 3] = [
        |inner| zip(&[Member::deflated("in", inner)]),
        |inner| archive(&[("in", inner)]),
        |inner| forge::gzip(&forge::tar(&[("in", inner)])),
    ];
    for wrap in wrappers {
        assert_eq!(listing(&read(nested(8, wrap))), "sm_75 sm_90");
        assert_refused(nested(9, wrap), "limit-exceeded", "nested past the limit of 8");
    }
}

#[test]
fn one_bad_member_does_not_hide_the_others() {
    let (good, bad) = (bytes("cuda.o"), bytes("hip.o")[..200].to_vec());
    let wrong_checksum = Member { checksum: 1, ..Member::deflated("bad.o", b"text") };
    let packages = [
        archive(&[("bad.o", &bad), ("good.o", &good)]),
        zip(&[Member::stored("bad.o", &bad), Member::deflated("good.o", &good)]),
        forge::tar(&[("bad.o", &bad), ("good.o", &good)]),
        zip(&[wrong_checksum, Member::stored("good.o", &good)]),
    ];
    for package in packages {
        assert_eq!(listing(&read(package.clone())), "sm_75 sm_90");
        assert_refused(package, "file-damaged", "bad.o");
    }
}

#[test]
fn code_that_is_kept_elsewhere_is_not_called_absent() {
    let library = bytes("hip.so");
    let bundle = position(&library, b"CCOB");
    assert_refused(patched(library, bundle, b"HIPK"), "file-unreadable", ".kpack");
    assert_refused(b"!<thin>\n".to_vec(), "file-unreadable", "thin archive");
    assert_refused(b"\xed\xab\xee\xdb\x03".to_vec(), "file-unreadable", "an RPM package");
    let installer = b"#!/bin/sh\n# This script was generated using Makeself 2.1.4\n";
    assert_refused(zip(&[Member::stored("cuda.run", installer)]), "file-unreadable", "self-extracting");
    assert_refused(
        zip(&[Member::stored("a.tar.gz", b"<html>Not found")]),
        "file-damaged",
        "name of an archive",
    );
}

#[test]
fn a_file_that_cannot_be_read_fails_the_command() {
    let errors = driver(["inspect", "--gpu=T4", "missing.so"]).arg(forge::path("cuda.o")).fails(1);
    assert!(errors.contains("error[file-unreadable]: cannot read missing.so"), "{errors}");
}

#[cfg(unix)]
#[test]
fn link_loops_and_pipes_end_at_once() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("lib/a.so"), bytes("hip.so"));
    symlink("a.so", folder.path().join("lib/same.so")).unwrap();
    symlink("..", folder.path().join("lib/up")).unwrap();
    symlink("self", folder.path().join("self")).unwrap();
    std::process::Command::new("mkfifo").arg(folder.path().join("pipe")).ok();
    let found = inspect::read(folder.path());
    assert_eq!(listing(&found), "gfx90a:xnack- gfx1030");
    let said = complaints(&found);
    assert!(
        said.contains("up: it is a link to a folder that holds it") && said.contains("self: Too many levels"),
        "{said}"
    );
    assert!(complaints(&inspect::read(folder.path().join("pipe"))).contains("not a regular file"));
}

#[test]
fn names_from_a_file_cannot_steer_the_terminal() {
    let name = "\x1b]0;title\x07\r\u{202e}\u{9b}2J.so";
    let bundle = bytes("plain.hipfb");
    let label = position(&bundle, b"gfx1030");
    let members = [
        Member::stored(name, &bytes("two-sources.so")),
        Member::stored(&format!("bad{name}"), &bytes("hip.so")[..99]),
        Member::stored("label", &patched(bundle, label, b"gfx\x1b]0;")),
    ];
    let folder = tempfile::tempdir().unwrap();
    let wheel = write(folder.path().join("a.whl"), zip(&members));
    for options in [&[][..], &["--gpu=H100,gfx1030"]] {
        let output = driver(["inspect"]).arg(&wheel).args(options).env("CLICOLOR_FORCE", "1").run();
        let shown = text(&[output.stdout, output.stderr].concat());
        assert!(shown.contains("\x1b[1m") && shown.contains("title"), "{shown}");
        assert!(
            !["\x1b]", "\x07", "\r", "\u{202e}", "\u{9b}"].iter().any(|raw| shown.contains(raw)),
            "{shown:?}"
        );
    }
}

#[test]
fn a_window_past_the_limit_is_no_damage() {
    let block_header = [2, 0, 0x21, 1, 40, 0, 0, 0];
    let flags = [0, 1];
    let with_sum = |bytes: &[u8]| [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat();
    assert_refused(
        [b"\xfd7zXZ\0".to_vec(), with_sum(&flags), with_sum(&block_header)].concat(),
        "limit-exceeded",
        "window",
    );
    assert_refused(b"\x28\xb5\x2f\xfd\0\xa0\x01\0\0".to_vec(), "limit-exceeded", "window");
}
