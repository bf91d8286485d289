//! The sections of host objects, programs and libraries that hold GPU code.

use super::elf_header::{self, ElfHeader, ElfMachine};
use super::fatbin::{self, Linkage};
use super::preview::Preview;
use super::sections::{self, Heading, HostSections, Section};
use super::{bundle, imports, kpack, label, lone_elf, offload_binary, sweep};
use crate::binary::gpu_code::Container;
use crate::binary::read::effort::Effort;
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

const SECTIONS: [(&str, Holds); 7] = [
    (".nv_fatbin", Holds::Fatbins(Linkage::Loadable)),
    ("__nv_relfatbin", Holds::Fatbins(Linkage::Relocatable)),
    (".hip_fatbin", Holds::Bundles),
    (".llvm.offloading", Holds::OffloadBinaries),
    (".hipFatBinSegment", Holds::HipWrappers),
    (".rocm_kpack_ref", Holds::KpackReference),
    (".kpackrf", Holds::KpackReference),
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

pub(crate) fn is_wanted(heading: &Heading<'_>) -> bool {
    let is_for_tools = TOOLS_DATA.iter().any(|start| heading.name.starts_with(start));
    holds(heading.name).is_some() || (heading.is_data && !is_for_tools)
}

pub(crate) fn read_elf(scan: &mut Scan<'_>, region: Region<'_>) -> Result<(), Fault> {
    let header = ElfHeader::read(region)?;
    let ElfMachine::Cpu(cpu) = header.machine else { return lone_elf::read(scan, region, &header) };
    let preview = Preview::of(scan, region, header.offset_of_sections);
    let is_for_loader = |name: &[u8]| imports::SECTIONS.iter().any(|own| own.as_bytes() == name);
    let Some(sections) =
        sections::of_elf(region, |heading| is_wanted(heading) || is_for_loader(heading.name))?
    else {
        // Such a file may be packed, so what a search finds need not be all.
        sweep::read(scan, region)?;
        return Err(Fault::unreadable("it has no section table, so not all of its GPU code can be found"));
    };
    let (for_loader, sections): (Vec<_>, Vec<_>) =
        sections.into_iter().partition(|section| is_for_loader(section.name.as_bytes()));
    scan.node.file.system = Some("linux");
    read_sections(scan, HostSections { cpu, sections }, preview)?;
    if scan.follows_links && elf_header::is_64_bit(region)? {
        scan.node.imports = imports::of_elf(&for_loader)?;
    }
    Ok(())
}

pub(crate) fn read_coff(
    scan: &mut Scan<'_>,
    region: Region<'_>,
    host: HostSections<'_>,
) -> Result<(), Fault> {
    scan.node.file.system = Some("windows");
    if scan.follows_links {
        scan.node.imports.needed = sections::imports_of_coff(region);
    }
    read_sections(scan, host, Preview::default())
}

/// One bad section does not hide the others. The first fault is the one that is reported.
fn read_sections(scan: &mut Scan<'_>, mut host: HostSections<'_>, mut preview: Preview) -> Result<(), Fault> {
    let kind_of = |section: &Section<'_>| holds(section.name.as_bytes());
    // What is left of bundles that were moved is their first and last pages.
    if host.sections.iter().any(|section| kind_of(section) == Some(Holds::KpackReference)) {
        host.sections
            .retain(|section| !matches!(kind_of(section), Some(Holds::Bundles | Holds::HipWrappers)));
    }
    scan.node.file.cpu = scan.node.file.cpu.or(host.cpu);
    let mut outcome = Ok(());
    for section in host.sections {
        let Some(contents) = section.contents else { continue };
        let place = section.offset..section.offset + contents.len();
        let seen = match kind_of(&section) {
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
        Some(Holds::KpackReference) => {
            scan.node.kpack_reference = Some(kpack::read_reference(contents)?);
            Ok(())
        }
        Some(Holds::Bundles | Holds::HipWrappers) if is_marked_as_moved(contents)? => {
            Err(Fault::unreadable("its GPU code was moved to a .kpack file, and it does not say to which"))
        }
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
                let code = label::read_image(contents, &arch)?;
                let is_asked = scan.options.effort != Effort::UsualSections;
                let kernels = if is_asked { label::kernels_in(contents, &code)? } else { None };
                scan.add_lone(Container::of_one(code), kernels, contents.len(), true)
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
    scan.node.is_bitcode = true;
    Ok(())
}
