//! LLVM's offload binaries, which carry relocatable code from clang's new driver to its linker, and the linked
//! code of OpenMP programs.

use super::elf_header::{self, ElfHeader};
use super::label;
use crate::binary::gpu_code::{Container, Role};
use crate::binary::read::effort::Effort;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::scan::Scan;
use crate::gpu::Packing;

pub(crate) const MAGIC: &[u8] = b"\x10\xff\x10\xad";

const HEADER_SIZE: usize = 32;
const ENTRY_SIZE: u64 = 40;
const MOST_STRINGS: u64 = 256;
const LONGEST_STRING: usize = 128;
const MOST_ENTRIES: u64 = 1024;
const KIND_OPENMP: u16 = 1;

/// Reads offload binaries that follow each other.
pub(crate) fn read_all(scan: &mut Scan<'_>, mut rest: Region<'_>) -> Result<(), Fault> {
    loop {
        rest = rest.after_padding()?;
        if rest.is_empty() {
            return Ok(());
        }
        let header = rest.fields(0, HEADER_SIZE, "an offload binary's header")?;
        let (version, size, first_entry) = (header.u32(4), header.u64(8), header.u64(16));
        if !header.bytes().starts_with(MAGIC) || size < HEADER_SIZE as u64 {
            return Err(Fault::damaged("where an offload binary should start, there is none"));
        }
        let binary = rest.part(0, size, "an offload binary")?;
        for index in 0..entry_count(version, header.u64(24))? {
            read_entry(scan, binary, first_entry.saturating_add(index * ENTRY_SIZE), version)?;
        }
        rest = rest.rest(size);
    }
}

/// The length of the offload binary at the start of `rest`.
pub(crate) fn length(rest: Region<'_>) -> Result<u64, Fault> {
    Ok(rest.fields(0, HEADER_SIZE, "an offload binary's header")?.u64(8))
}

/// The header's last field is the one entry's size in version 1, and the number of entries in version 2.
fn entry_count(version: u32, last_field: u64) -> Result<u64, Fault> {
    match version {
        1 => Ok(1),
        2 if last_field <= MOST_ENTRIES => Ok(last_field),
        2 => Err(Fault::damaged(format!("an offload binary claims {last_field} entries"))),
        _ => {
            Err(Fault::unreadable(format!("its offload binary has version {version}, and 1 and 2 are known")))
        }
    }
}

/// An entry has an image and pairs of strings, one of which names the architecture.
fn read_entry(scan: &mut Scan<'_>, binary: Region<'_>, offset: u64, version: u32) -> Result<(), Fault> {
    let entry = binary.fields(offset, ENTRY_SIZE as usize, "an offload binary's entry")?;
    let (first_pair, pairs) = (entry.u64(8), entry.u64(16));
    if pairs > MOST_STRINGS {
        return Err(Fault::damaged(format!("an offload binary claims {pairs} strings")));
    }
    // Version 2 adds each value's length to its pair of offsets.
    let pair_size = if version == 1 { 16 } else { 24 };
    for index in 0..pairs {
        let pair =
            binary.fields(first_pair.saturating_add(index * pair_size), 16, "an offload binary's strings")?;
        if string_at(binary, pair.u64(0))? == "arch"
            && let Some(arch) = label::arch_in(&string_at(binary, pair.u64(8))?)
        {
            let image = binary.part(entry.u64(24), entry.u64(32), "an offload binary's image")?;
            let code = label::read_image(image, &arch)?;
            let is_linked = is_linked(image)?;
            if !is_linked {
                let is_openmp = entry.u16(2) == KIND_OPENMP;
                scan.add_packing(if is_openmp { Packing::OpenMp } else { Packing::OffloadBinary });
            }
            // Entries may share an image.
            scan.budget.spend(image.len())?;
            let is_asked = scan.options.effort != Effort::UsualSections;
            let kernels = if is_asked { label::kernels_in(image, &code)? } else { None };
            // A program has one linked image for each architecture, and the runtime picks among them.
            let container = Container { role: Role::Choice, ..Container::of_one(code) };
            return scan.add_lone(container, kernels, image.len(), !is_linked);
        }
    }
    Ok(())
}

fn is_linked(image: Region<'_>) -> Result<bool, Fault> {
    Ok(image.prefix(elf_header::MAGIC.len())? == elf_header::MAGIC && !ElfHeader::read(image)?.is_relocatable)
}

fn string_at(binary: Region<'_>, offset: u64) -> Result<String, Fault> {
    let bytes = binary.rest(offset).prefix(LONGEST_STRING)?;
    let before_nul = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(String::from_utf8_lossy(before_nul).into_owned())
}
