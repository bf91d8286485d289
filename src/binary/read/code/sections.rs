//! Section tables and archive indexes, read with the `object` crate.

use std::cell::Cell;
use std::ops::Range;

use object::elf::{FileHeader32, FileHeader64, SHF_EXECINSTR, SHT_PROGBITS};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Architecture, Endianness, Object, ObjectSection, ReadCache, ReadRef, SectionKind};

use super::elf_header;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::{Region, RegionReader};
use crate::gpu::Cpu;

/// The most memory that the tables of one file may take. Half a million sections fit.
pub(crate) const MOST_TABLE_BYTES: u64 = 48 << 20;
const LONGEST_NAME: usize = 256;

/// Keeps a table's lying size from becoming an allocation.
struct Tables<'a> {
    cache: ReadCache<RegionReader<'a>>,
    bytes_left: Cell<u64>,
}

impl<'a> Tables<'a> {
    fn of(region: Region<'a>) -> Self {
        Self { cache: ReadCache::new(region.reader()), bytes_left: Cell::new(MOST_TABLE_BYTES) }
    }

    fn fault(&self, error: object::Error) -> Fault {
        match self.bytes_left.get() {
            0 => {
                Fault::past_limit(format!("its tables are past the limit of {} MiB", MOST_TABLE_BYTES >> 20))
            }
            _ => Fault::damaged(format!("it is truncated or its tables are wrong ({error})")),
        }
    }
}

impl<'t> ReadRef<'t> for &'t Tables<'_> {
    fn len(self) -> Result<u64, ()> {
        (&self.cache).len()
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'t [u8], ()> {
        if offset.checked_add(size).ok_or(())? > self.len()? {
            return Err(());
        }
        self.bytes_left.set(self.bytes_left.get().saturating_sub(size));
        if self.bytes_left.get() == 0 {
            return Err(());
        }
        (&self.cache).read_bytes_at(offset, size)
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'t [u8], ()> {
        (&self.cache).read_bytes_at_until(range, delimiter)
    }
}

pub(crate) struct Section<'a> {
    pub name: String,
    /// `None` where the section has no bytes in the file.
    pub contents: Option<Region<'a>>,
    pub offset: u64,
}

/// What a section is picked by.
pub(crate) struct Heading<'a> {
    pub name: &'a [u8],
    /// It holds the program's own data, and neither instructions nor a table for the linker.
    pub is_data: bool,
}

pub(crate) struct HostSections<'a> {
    pub cpu: Option<Cpu>,
    pub sections: Vec<Section<'a>>,
}

/// The sections that `wanted` picks, in file order; `None` if the file has no section table.
pub(crate) fn of_elf<'a>(
    region: Region<'a>,
    mut wanted: impl FnMut(&Heading<'_>) -> bool,
) -> Result<Option<Vec<Section<'a>>>, Fault> {
    if elf_header::is_64_bit(region)? {
        elf::<FileHeader64<Endianness>>(region, &mut wanted)
    } else {
        elf::<FileHeader32<Endianness>>(region, &mut wanted)
    }
}

fn elf<'a, Elf: FileHeader>(
    region: Region<'a>,
    wanted: &mut dyn FnMut(&Heading<'_>) -> bool,
) -> Result<Option<Vec<Section<'a>>>, Fault> {
    let tables = Tables::of(region);
    let fault = |error| tables.fault(error);
    let header = Elf::parse(&tables).map_err(fault)?;
    let endian = header.endian().map_err(fault)?;
    let headers = header.section_headers(endian, &tables).map_err(fault)?;
    if headers.is_empty() {
        return Ok(None);
    }
    // One read for all names: in a compressed stream, each step back can cost a pass.
    let Some(names_section) = headers.get(header.shstrndx(endian, &tables).map_err(fault)? as usize) else {
        return Err(Fault::damaged("it has no table of section names"));
    };
    let names = names_section.data(endian, &tables).map_err(fault)?;
    let mut sections = Vec::new();
    for section in headers {
        let name = names
            .get(section.sh_name(endian) as usize..)
            .ok_or_else(|| Fault::damaged("a section's name is outside its table"))?;
        let name = &name[..name.len().min(LONGEST_NAME)];
        let name = &name[..memchr::memchr(0, name).unwrap_or(name.len())];
        let is_code = section.sh_flags(endian).contains(SHF_EXECINSTR);
        if wanted(&Heading { name, is_data: section.sh_type(endian) == SHT_PROGBITS && !is_code }) {
            sections.push(located(region, name, section.file_range(endian))?);
        }
    }
    in_file_order(sections).map(Some)
}

/// The same for a Windows program, library or object.
pub(crate) fn of_coff<'a>(
    region: Region<'a>,
    wanted: impl Fn(&Heading<'_>) -> bool,
) -> Result<HostSections<'a>, Fault> {
    let tables = Tables::of(region);
    let file = object::File::parse(&tables).map_err(|error| tables.fault(error))?;
    let mut sections = Vec::new();
    for section in file.sections() {
        let name = section.name_bytes().map_err(|error| tables.fault(error))?;
        let is_data = matches!(section.kind(), SectionKind::Data | SectionKind::ReadOnlyData);
        if wanted(&Heading { name, is_data }) {
            sections.push(located(region, name, section.file_range())?);
        }
    }
    let cpu = match file.architecture() {
        Architecture::X86_64 => Some(Cpu::X86_64),
        Architecture::Aarch64 => Some(Cpu::Aarch64),
        _ => None,
    };
    Ok(HostSections { cpu, sections: in_file_order(sections)? })
}

/// The names of the libraries that a Windows program or library imports from.
pub(crate) fn imports_of_coff(region: Region<'_>) -> Vec<String> {
    let tables = Tables::of(region);
    let Ok(file) = object::File::parse(&tables) else { return Vec::new() };
    let libraries = file.import_libraries().into_iter().flatten().map_while(Result::ok);
    libraries.take(4096).map(|library| String::from_utf8_lossy(library.name()).into_owned()).collect()
}

pub(crate) fn is_coff(region: Region<'_>) -> bool {
    use object::FileKind::{Coff, CoffBig, Pe32, Pe64};
    matches!(object::FileKind::parse(&Tables::of(region)), Ok(Coff | CoffBig | Pe32 | Pe64))
}

fn located<'a>(region: Region<'a>, name: &[u8], range: Option<(u64, u64)>) -> Result<Section<'a>, Fault> {
    let name = String::from_utf8_lossy(name).into_owned();
    let Some((offset, size)) = range else { return Ok(Section { name, contents: None, offset: 0 }) };
    let contents = region.part(offset, size, &format!("the section {name}"))?;
    Ok(Section { name, contents: Some(contents), offset })
}

/// Sections that overlap would let a small file be read any number of times.
fn in_file_order(mut sections: Vec<Section<'_>>) -> Result<Vec<Section<'_>>, Fault> {
    sections.sort_by_key(|section| section.offset);
    let mut end = 0;
    for section in &sections {
        let length = section.contents.map_or(0, Region::len);
        if length == 0 {
            continue;
        }
        if section.offset < end {
            return Err(Fault::damaged(format!("the section {} overlaps another", section.name)));
        }
        end = section.offset + length;
    }
    Ok(sections)
}

/// Calls `visit` with the name and contents of each member of a static archive.
pub(crate) fn each_member(region: Region<'_>, mut visit: impl FnMut(&str, Region<'_>)) -> Result<(), Fault> {
    let tables = Tables::of(region);
    let archive = ArchiveFile::parse(&tables).map_err(|error| tables.fault(error))?;
    if archive.is_thin() {
        return Err(Fault::unreadable("it is a thin archive, whose members are other files: inspect those"));
    }
    for member in archive.members() {
        let member = member.map_err(|error| tables.fault(error))?;
        let (name, (offset, size)) = (String::from_utf8_lossy(member.name()), member.file_range());
        visit(&name, region.part(offset, size, &format!("the member {name}"))?);
    }
    Ok(())
}
