//! A cubin or code object that stands in no fatbin or bundle.

use super::elf_header::{self, ElfHeader, ElfMachine};
use super::{cubin, sections};
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::scan::Scan;

pub(crate) fn read(scan: &mut Scan<'_>, region: Region<'_>, header: &ElfHeader) -> Result<(), Fault> {
    if header.machine == ElfMachine::Nvidia {
        scan.add_lone(cubin::read(region)?.code, region.len(), header.is_relocatable)?;
    } else {
        scan.add_lone(elf_header::describe(header), region.len(), header.is_relocatable)?;
        sections::of_elf(region, |_| false)?;
    }
    // The tables stand last, so they show that the file is whole.
    region.part(0, header.end_of_tables, "its last table").map(drop)
}
