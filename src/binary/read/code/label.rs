//! Images that LLVM's containers mark with a label.

use super::elf_header::{self, ElfHeader, ElfMachine};
use super::symbols::SymbolTable;
use super::{cubin, ptx, sections};
use crate::base::printable;
use crate::binary::gpu_code::{GpuCode, ImageArch, ImageKind};
use crate::binary::kernels::Definition;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::gpu::{Arch, Sm, TargetId};

/// LLVM bitcode, the same in a wrapper, and SPIR-V.
const BITCODE_MAGIC: [&[u8]; 3] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b", b"\x03\x02\x23\x07"];
const LONGEST_NAME: usize = 64;

/// The architecture in a label such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`; `None` for a CPU's.
pub(crate) fn arch_in(label: &str) -> Option<ImageArch> {
    let start = ["gfx", "sm_", "amdgcnspirv"].into_iter().filter_map(|prefix| label.find(prefix)).min()?;
    let name = &label[start..];
    if let Some(sm) = Sm::parse(name) {
        return Some(ImageArch::Known(Arch::Nvidia(sm)));
    }
    match TargetId::read(name) {
        Ok(id) => Some(ImageArch::Known(Arch::Amd(id))),
        Err(_) => Some(ImageArch::NewAmd(printable(&name.chars().take(LONGEST_NAME).collect::<String>()))),
    }
}

/// What an image that is labelled `arch` really is, by its first bytes.
pub(crate) fn read_image(region: Region<'_>, arch: &ImageArch) -> Result<GpuCode, Fault> {
    let magic = region.prefix(4)?;
    if BITCODE_MAGIC.contains(&magic.as_slice()) {
        return Ok(GpuCode::new(arch.clone(), ImageKind::Bitcode));
    }
    if magic == elf_header::MAGIC {
        let header = ElfHeader::read(region)?;
        match header.machine {
            ElfMachine::Amd => return Ok(elf_header::describe(&header)),
            ElfMachine::Nvidia => return Ok(GpuCode::new(arch.clone(), ImageKind::Cubin)),
            ElfMachine::Cpu(_) => {}
        }
    }
    ptx::read(region)?.ok_or_else(|| Fault::damaged(format!("what is labelled {arch} is no GPU code")))
}

/// The kernels of an image that holds `code`. `None` if its form does not tell them.
pub(crate) fn kernels_in(image: Region<'_>, code: &GpuCode) -> Result<Option<Vec<Definition>>, Fault> {
    match code.kind {
        ImageKind::Cubin => Ok(cubin::read(image)?.kernels),
        ImageKind::Ptx => Ok(Some(ptx::Outline::of(image)?.kernels)),
        ImageKind::CodeObject => {
            let sections = sections::of_elf(image, |heading| SymbolTable::needs(heading.name))?;
            // Only the HSA runtime's code objects mark their kernels.
            if code.code_object_version.is_none() || !elf_header::is_64_bit(image)? {
                return Ok(None);
            }
            SymbolTable::among(&sections.unwrap_or_default())?
                .map(|symbols| symbols.amd_kernels())
                .transpose()
        }
        ImageKind::Lto | ImageKind::Bitcode => Ok(None),
    }
}
