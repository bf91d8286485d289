//! The sections of host objects, programs and libraries that hold GPU code.

use super::elf_header::{ElfHeader, ElfMachine};
use super::fatbin::{self, Linkage};
use super::preview::Preview;
use super::sections::{self, Heading, HostSections, Section};
use super::{bundle, label, lone_elf, offload_binary, sweep};
use crate::binary::gpu_code::Size;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::scan::Scan;
use crate::gpu::Packing;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Fatbins(Linkage),
    Bundles,
    OffloadBinaries,
    /// One image, whose label is the rest of the section's name.
    BundleEntry,
    /// The records that point at the bundles, or mark them as moved.
    HipWrappers,
    KpackReference,
}

const SECTIONS: [(&str, Holds); 6] = [
    (".nv_fatbin", Holds::Fatbins(Linkage::Loadable)),
    ("__nv_relfatbin", Holds::Fatbins(Linkage::Relocatable)),
    (".hip_fatbin", Holds::Bundles),
    (".llvm.offloading", Holds::OffloadBinaries),
    (".hipFatBinSegment", Holds::HipWrappers),
    (".rocm_kpack_ref", Holds::KpackReference),
];

/// A Windows program keeps only the start of a section's name.
const WINDOWS_NAME_LENGTH: usize = 8;

fn holds(name: &[u8]) -> Option<Holds> {
    if name.starts_with(bundle::MAGIC) {
        return Some(Holds::BundleEntry);
    }
    let is_named = |full: &[u8]| name == full || name == &full[..WINDOWS_NAME_LENGTH];
    SECTIONS.into_iter().find(|(full, _)| is_named(full.as_bytes())).map(|(_, holds)| holds)
}

/// The sections whose names start so are written by the compiler for the debugger and the unwinder.
const TOOLS_DATA: [&[u8]; 6] =
    [b".debug", b".zdebug", b".eh_frame", b".gcc_except_table", b".gnu.lto_", b".pdata"];

/// The names that a library takes from others.
const IMPORTS: &str = ".dynstr";
/// A library needs one of these to load GPU code that the compiler has not registered.
const LOADERS: [&[u8]; 6] = [
    b"cuModuleLoad",
    b"cuLibraryLoad",
    b"cudaLibraryLoad",
    b"cudaGetDriverEntryPoint",
    b"cuGetProcAddress",
    b"hipModuleLoad",
];
/// Searching this much takes as long as all the rest of a large library.
const LARGE_SECTION: u64 = 8 << 20;
const LARGEST_IMPORTS: usize = 48 << 20;

pub(crate) fn is_wanted(heading: &Heading<'_>) -> bool {
    let is_for_tools = TOOLS_DATA.iter().any(|start| heading.name.starts_with(start));
    holds(heading.name).is_some() || heading.name == IMPORTS.as_bytes() || (heading.is_data && !is_for_tools)
}

pub(crate) fn read_elf(scan: &mut Scan<'_>, region: Region<'_>, depth: usize) -> Result<(), Fault> {
    let header = ElfHeader::read(region)?;
    let ElfMachine::Cpu(cpu) = header.machine else { return lone_elf::read(scan, region, &header) };
    let preview = Preview::of(scan, region, header.offset_of_sections);
    if let Some(mut sections) = sections::of_elf(region, is_wanted)? {
        if depth == 0 && seems_to_load_no_data(&sections)? {
            sections.retain(|section| {
                !is_large_array_section(section) || section.contents.is_some_and(sweep::has_mark_in_sample)
            });
        }
        sections.retain(|section| section.name != IMPORTS);
        return read_sections(scan, HostSections { cpu, sections }, preview);
    }
    // Such a file may be packed, so what a search finds need not be all.
    sweep::read(scan, region)?;
    Err(Fault::unreadable("it has no section table, so not all of its GPU code can be found"))
}

/// Whether a library has its GPU code in the usual place, and imports nothing that could load more. Its large arrays
/// are then mostly tables, so whoever names that one file waits only for a sample of them.
fn seems_to_load_no_data(sections: &[Section<'_>]) -> Result<bool, Fault> {
    let has_usual_code = sections
        .iter()
        .any(|section| matches!(holds(section.name.as_bytes()), Some(Holds::Fatbins(_) | Holds::Bundles)));
    let imports =
        sections.iter().find(|section| section.name == IMPORTS).and_then(|section| section.contents);
    let Some(imports) = imports.filter(|_| has_usual_code && sections.iter().any(is_large_array_section))
    else {
        return Ok(false);
    };
    let names = imports.prefix(LARGEST_IMPORTS)?;
    Ok(LOADERS.iter().all(|loader| memchr::memmem::find(&names, loader).is_none()))
}

fn is_large_array_section(section: &Section<'_>) -> bool {
    [".rodata", ".data"].contains(&section.name.as_str())
        && section.contents.is_some_and(|contents| contents.len() > LARGE_SECTION)
}

pub(crate) fn moved_to_kpack() -> Fault {
    Fault::unreadable("its GPU code is kept in ROCm's .kpack format, which this tool cannot read")
}

/// One bad section does not hide the others. The first fault is the one that is reported.
pub(crate) fn read_sections(
    scan: &mut Scan<'_>,
    host: HostSections<'_>,
    mut preview: Preview,
) -> Result<(), Fault> {
    scan.node.file.cpu = scan.node.file.cpu.or(host.cpu);
    let mut outcome = Ok(());
    for section in host.sections {
        let Some(contents) = section.contents else { continue };
        let place = section.offset..section.offset + contents.len();
        let seen = match holds(section.name.as_bytes()) {
            None if preview.saw_nothing_in(&place) => continue,
            Some(Holds::Fatbins(Linkage::Loadable)) => {
                preview.take_filling(&place, fatbin::LARGEST_ALIGNMENT)
            }
            Some(Holds::Bundles) => preview.take_filling(&place, bundle::ALIGNMENT),
            _ => None,
        };
        if let Some(finds) = seen {
            outcome = outcome.and(finds.into_iter().try_for_each(|find| scan.absorb(find.node)));
            continue;
        }
        let of_section =
            read_section(scan, &section.name, contents).map_err(|fault| fault.within(&section.name));
        outcome = outcome.and(of_section);
    }
    outcome
}

fn read_section(scan: &mut Scan<'_>, name: &str, contents: Region<'_>) -> Result<(), Fault> {
    match holds(name.as_bytes()) {
        Some(Holds::KpackReference) => Err(moved_to_kpack()),
        Some(Holds::Bundles | Holds::HipWrappers) if is_marked_as_moved(contents)? => Err(moved_to_kpack()),
        Some(Holds::Fatbins(linkage)) => {
            if linkage == Linkage::Relocatable {
                scan.add_packing(Packing::Fatbin);
            }
            fatbin::read_all(scan, contents, linkage)
        }
        Some(Holds::Bundles) => bundle::read_all(scan, contents),
        Some(Holds::OffloadBinaries) => offload_binary::read_all(scan, contents),
        Some(Holds::BundleEntry) => match label::arch_in(name) {
            Some(arch) => {
                scan.add_packing(Packing::Bundle);
                scan.add_image(&label::read_image(contents, &arch)?, Size::plain(contents.len()), true)
            }
            None => Ok(()),
        },
        Some(Holds::HipWrappers) => Ok(()),
        None => sweep::read(scan, contents),
    }
}

fn is_marked_as_moved(contents: Region<'_>) -> Result<bool, Fault> {
    Ok(matches!(contents.prefix(4)?.as_slice(), b"HIPK" | b"KPIH"))
}

/// An object of `-flto` is bitcode, in which the device code is one variable. Only its name can be seen, at the end.
pub(crate) fn read_bitcode(scan: &mut Scan<'_>, region: Region<'_>) -> Result<(), Fault> {
    const NAME: &[u8] = b"llvm.embedded.object";
    const NAMES_LENGTH: usize = 4 << 20;
    let names = region.rest(region.len().saturating_sub(NAMES_LENGTH as u64)).prefix(NAMES_LENGTH)?;
    if memchr::memmem::find(&names, NAME).is_some() {
        scan.add_packing(Packing::OffloadBinary);
        return Err(Fault::unreadable("its GPU code is inside LLVM bitcode: inspect what it is linked into"));
    }
    Ok(())
}
