//! Tells a format by its first bytes.

use super::archive::{tar, zip};
use super::code::{bundle, elf_header, fatbin, kpack, offload_binary};
use super::io::codec::Codec;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Elf,
    Fatbins,
    Bundles,
    OffloadBinaries,
    Bitcode,
    StaticArchive,
    Debian,
    Zip,
    Tar,
    Compressed(Codec),
    Kpack,
    /// It may hold GPU code, and there is no reader for it. The text ends a sentence about the file.
    Unread(&'static str),
}

/// The first that fits decides.
const MAGIC_NUMBERS: [(&[u8], Format); 24] = [
    (elf_header::MAGIC, Format::Elf),
    (fatbin::MAGIC, Format::Fatbins),
    (bundle::MAGIC, Format::Bundles),
    (bundle::COMPRESSED_MAGIC, Format::Bundles),
    (offload_binary::MAGIC, Format::OffloadBinaries),
    (b"BC\xc0\xde", Format::Bitcode),
    (b"!<arch>\ndebian-binary", Format::Debian),
    (b"!<arch>\n", Format::StaticArchive),
    (b"!<thin>\n", Format::StaticArchive),
    (zip::MAGIC, Format::Zip),
    (b"\x1f\x8b\x08", Format::Compressed(Codec::Gzip)),
    (b"\xfd7zXZ\0", Format::Compressed(Codec::Xz)),
    (b"\x28\xb5\x2f\xfd", Format::Compressed(Codec::Zstd)),
    // pzstd starts with a skippable frame.
    (b"\x50\x2a\x4d\x18", Format::Compressed(Codec::Zstd)),
    (kpack::MAGIC, Format::Kpack),
    (b"\xed\xab\xee\xdb", Format::Unread("an RPM package")),
    (b"7z\xbc\xaf\x27\x1c", Format::Unread("a 7-Zip archive")),
    (b"Rar!\x1a\x07", Format::Unread("a RAR archive")),
    (b"MSCF\0\0\0\0", Format::Unread("a cabinet file")),
    (b"hsqs", Format::Unread("a SquashFS image")),
    (b"07070100", Format::Unread("a cpio archive")),
    (b"LZIP\x01", Format::Unread("compressed by lzip")),
    (b"\x04\x22\x4d\x18", Format::Unread("compressed by LZ4")),
    (b"#!/usr/bin/env run-singularity", Format::Unread("a Singularity image")),
];

/// What the script at the start of CUDA's and conda's installers says of itself.
const INSTALLER_MARKS: [&[u8]; 2] =
    [b"# This script was generated using Makeself", b"# Created by constructor"];

/// A file with such a name that is of no known format has lost its start.
const ARCHIVE_ENDINGS: [&str; 9] =
    [".whl", ".conda", ".deb", ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2"];

impl Format {
    /// How many bytes [`Format::of`] wants.
    pub const HEAD: usize = tar::HEAD;

    /// PTX and Windows files have no magic number to go by.
    pub fn of(head: &[u8]) -> Option<Self> {
        // A tar file starts with its first member's name, which could be any magic number.
        if tar::is_tar(head) {
            return Some(Self::Tar);
        }
        if let Some((_, format)) = MAGIC_NUMBERS.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Some(*format);
        }
        if let [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] = head {
            return Some(Self::Compressed(Codec::Bzip2));
        }
        let starts_a_line =
            |mark: &&[u8]| head.split(|&byte| byte == b'\n').take(4).any(|line| line.starts_with(mark));
        if head.starts_with(b"#!") && INSTALLER_MARKS.iter().any(starts_a_line) {
            return Some(Self::Unread("a self-extracting installer"));
        }
        None
    }
}

pub(super) fn is_named_as_archive(name: &str) -> bool {
    ARCHIVE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
