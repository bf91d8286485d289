//! NVIDIA's cubins, which are ELF files.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::elf_header::{self, ElfHeader};
use super::sections::{self, Heading, Section};
use super::symbols::SymbolTable;
use crate::base::{Release, Version};
use crate::binary::gpu_code::{GpuCode, ImageArch, ImageKind};
use crate::binary::kernels::Definition;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::gpu::{Arch, Sm, Suffix};

/// From this ABI version on, the header's flags are laid out anew.
const FIRST_NEW_ABI: u8 = 8;
const OLD_ARCH_SPECIFIC_FLAG: u32 = 0x800;
const NEW_ARCH_SPECIFIC_FLAG: u32 = 0x8;
const COMPATIBILITY_SECTION: &str = ".nv.compat";
/// The text that the tools leave about their run.
const TOOLS_SECTION: &str = ".note.nv.tkinfo";
/// The sections of functions and variables start with these.
const CONTENT_SECTIONS: [&[u8]; 3] = [b".text.", b".nv.global", b".nv.constant"];

pub(crate) struct Cubin {
    pub code: GpuCode,
    pub is_relocatable: bool,
    /// It has sections, and none of them holds a function or a variable.
    pub is_stub: bool,
    /// `None` if it has no symbols that can be read.
    pub kernels: Option<Vec<Definition>>,
}

pub(crate) fn read(region: Region<'_>) -> Result<Cubin, Fault> {
    let header = ElfHeader::read(region)?;
    let mut has_content = false;
    let sections = sections::of_elf(region, |Heading { name, .. }| {
        has_content |= CONTENT_SECTIONS.iter().any(|prefix| name.starts_with(prefix));
        *name == COMPATIBILITY_SECTION.as_bytes()
            || *name == TOOLS_SECTION.as_bytes()
            || SymbolTable::needs(name)
    })?;
    let is_stub = sections.is_some() && !has_content;
    let sections = sections.unwrap_or_default();
    let symbols = if elf_header::is_64_bit(region)? { SymbolTable::among(&sections)? } else { None };
    let kernels = symbols.map(|symbols| symbols.nvidia_kernels()).transpose()?;
    let (sm, made_by) = if header.abi_version < FIRST_NEW_ABI {
        of_old_abi(&header)
    } else {
        of_new_abi(&header, &sections)?
    };
    let code = GpuCode { made_by, ..GpuCode::new(ImageArch::Known(Arch::Nvidia(sm)), ImageKind::Cubin) };
    Ok(Cubin { code, is_relocatable: header.is_relocatable, is_stub, kernels })
}

/// The architecture, and the CUDA release that made the cubin.
fn of_old_abi(header: &ElfHeader) -> (Sm, Option<Release>) {
    let suffix = if header.flags & OLD_ARCH_SPECIFIC_FLAG != 0 { Suffix::Arch } else { Suffix::Plain };
    // The header's version is 124 for CUDA 12.4.
    let made_by = match header.version {
        number @ 20..200 => Some(Release::new(number as u16 / 10, number as u16 % 10)),
        _ => None,
    };
    (Sm::new((header.flags & 0xff) as u16, suffix), made_by)
}

/// The same. Here the `f` suffix and the release are only in the tools' text.
fn of_new_abi(header: &ElfHeader, sections: &[Section<'_>]) -> Result<(Sm, Option<Release>), Fault> {
    static FAMILY_FLAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:-arch|gpu-name)[ =]sm_\d+f").expect("the pattern is a constant")
    });
    let tools = start_of(sections, TOOLS_SECTION)?;
    let suffix = if header.flags & NEW_ARCH_SPECIFIC_FLAG != 0
        || says_arch_specific(&start_of(sections, COMPATIBILITY_SECTION)?)
    {
        Suffix::Arch
    } else if FAMILY_FLAG.is_match(&tools) {
        Suffix::Family
    } else {
        Suffix::Plain
    };
    let made_by =
        Version::after(&String::from_utf8_lossy(&tools), &["release"]).map(|version| version.release());
    Ok((Sm::new((header.flags >> 8 & 0xff) as u16, suffix), made_by))
}

/// A missing section is as good as an empty one.
fn start_of(sections: &[Section<'_>], name: &str) -> Result<Vec<u8>, Fault> {
    match sections.iter().find(|section| section.name == name).and_then(|section| section.contents) {
        Some(contents) => contents.prefix(1 << 16),
        None => Ok(Vec::new()),
    }
}

/// A record is a format, an attribute and two bytes, which in format 4 count the data that follows.
fn says_arch_specific(mut records: &[u8]) -> bool {
    // Attribute 9 with the value 1.
    const ARCH_SPECIFIC: [u8; 4] = [2, 9, 1, 0];
    while let Some((&record, rest)) = records.split_first_chunk::<4>() {
        if record == ARCH_SPECIFIC {
            return true;
        }
        let [format, _, low, high] = record;
        let data_length = if format == 4 { u16::from_le_bytes([low, high]) } else { 0 };
        records = rest.get(data_length.into()..).unwrap_or_default();
    }
    false
}
