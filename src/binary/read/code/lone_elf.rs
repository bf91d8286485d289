//! A cubin or code object that stands in no fatbin or bundle.

use super::elf_header::{self, ElfHeader, ElfMachine};
use super::{cubin, label};
use crate::binary::gpu_code::Container;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::scan::Scan;

pub(crate) fn read(scan: &mut Scan<'_>, region: Region<'_>, header: &ElfHeader) -> Result<(), Fault> {
    let (code, kernels) = if header.machine == ElfMachine::Nvidia {
        let cubin = cubin::read(region)?;
        (cubin.code, cubin.kernels)
    } else {
        let code = elf_header::describe(header);
        let kernels = label::kernels_in(region, &code)?;
        (code, kernels)
    };
    scan.add_lone(Container::of_one(code), kernels, region.len(), header.is_relocatable)?;
    // The tables stand last, so they show that the file is whole.
    region.part(0, header.end_of_tables, "its last table").map(drop)
}
