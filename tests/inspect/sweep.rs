//! GPU code outside the usual sections.

use crate::common::Random;
use crate::forge::{Member, bytes, complaints, elf, fatbin, listing, read, zip};

fn noise(length: usize) -> Vec<u8> {
    let mut random = Random(7);
    (0..length).map(|_| random.below(256) as u8).collect()
}

#[test]
fn every_kind_of_image_is_found_among_data() {
    for name in [
        "plain.fatbin",
        "sm_90a.cuda12.cubin",
        "sm_120f.cuda13.cubin",
        "gfx1030.hsaco",
        "plain.hipfb",
        "zstd.v3.hipfb",
        "compute_90a.ptx",
    ] {
        // The search goes by chunks of 64 KiB, and a magic number may lie across two.
        for before in [13, (64 << 10) - 2] {
            let data = [noise(before), bytes(name), vec![0], noise(999)].concat();
            for file in [elf(&[(".rodata", &data)]), elf(&[(".own_resources", &data)]), data] {
                let found = read(file);
                assert_eq!(
                    (listing(&found), complaints(&found)),
                    (listing(&read(bytes(name))), String::new()),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn a_magic_number_alone_is_no_image() {
    let mut data = b"__CLANG_OFFLOAD_BUNDLE__\0.version 8.0\n.target sm_90\n\0.version 8.0\n.target sm_80\n.entry k() {\0".to_vec();
    for name in ["plain.fatbin", "sm_90a.cuda12.cubin", "gfx1030.hsaco", "plain.hipfb", "zstd.v3.hipfb"] {
        for length in [4, 8, 16, 64] {
            data.extend([&bytes(name)[..length], &noise(20_000)].concat());
        }
    }
    let said = complaints(&read(elf(&[(".rodata", &data)])));
    assert!(said.starts_with("warning[no-gpu-code]"), "{said}");
}

#[test]
fn ptx_that_a_source_file_quotes_is_no_image() {
    let source = [b"auto text = R\"(\n", &bytes("compute_90a.ptx")[..], b")\";\n"].concat();
    assert_eq!(listing(&read(zip(&[Member::stored("example.h", &source)]))), "");
}

#[test]
fn a_program_picks_among_its_loose_images() {
    let cubins = [bytes("sm_75.cuda12.cubin"), bytes("sm_90.cuda12.cubin")].concat();
    let found = read(elf(&[(".data", &cubins)]));
    let verdict = |gpu: &str| found.judge_on(gpu.parse().unwrap()).verdict().to_string();
    assert_eq!(["T4", "H100", "A100"].map(verdict), ["native", "native", "no"]);
}

#[test]
fn an_image_is_found_anywhere_in_a_large_array_and_in_a_file_of_no_known_kind() {
    for before in [1 << 20, 5_555_555, 9 << 20] {
        let data = [vec![1; before], bytes("sm_90.cuda12.cubin"), vec![1; (10 << 20) - before]].concat();
        assert_eq!(
            listing(&read(elf(&[(".rodata", &data), (".nv_fatbin", &fatbin("sm_75"))]))),
            "sm_75 sm_90"
        );
        assert_eq!(listing(&read(zip(&[Member::stored("resources.bin", &data)]))), "sm_90");
    }
}

#[test]
fn a_large_library_gives_the_same_in_a_wheel_as_on_disk() {
    let filler = vec![1; 3 << 20];
    let damaged = [fatbin("sm_70"), vec![9; 80], fatbin("sm_72")].concat();
    for fatbins in [[bytes("lz4.fatbin"), bytes("zstd.fatbin")].concat(), damaged] {
        let library = elf(&[
            (".rodata", &[&filler[..], &bytes("sm_90.cuda12.cubin")].concat()),
            (".nv_fatbin", &fatbins),
            ("__nv_relfatbin", &fatbin("compute_86")),
            (".hip_fatbin", &bytes("plain.hipfb")),
            (".debug_info", &[fatbin("sm_50"), filler.clone()].concat()),
        ]);
        let (plain, packed) = (read(library.clone()), read(zip(&[Member::deflated("a.so", &library)])));
        assert_eq!(listing(&packed), listing(&plain));
        assert_eq!(packed.files()[0].is_whole(), plain.files()[0].is_whole());
        assert!(listing(&plain).contains("sm_90") && !listing(&plain).contains("sm_50"));
    }
}
