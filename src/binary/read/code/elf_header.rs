//! The fields of an ELF header that name a GPU.

use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::gpu::Cpu;

pub(crate) const MAGIC: &[u8] = b"\x7fELF";

const EM_CUDA: u16 = 190;
const EM_AMDGPU: u16 = 224;
const ET_REL: u16 = 1;
const ELFCLASS64: u8 = 2;
const LITTLE_ENDIAN: u8 = 1;
const CPUS: [(u16, Cpu); 5] =
    [(62, Cpu::X86_64), (183, Cpu::Aarch64), (21, Cpu::Ppc64), (243, Cpu::Riscv64), (258, Cpu::LoongArch64)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ElfMachine {
    Nvidia,
    Amd,
    /// `None` for one that no GPU driver runs on.
    Cpu(Option<Cpu>),
}

pub(crate) struct ElfHeader {
    pub machine: ElfMachine,
    pub is_relocatable: bool,
    pub os_abi: u8,
    pub abi_version: u8,
    pub version: u32,
    pub flags: u32,
    /// It is 0 if there is none, and in a 32-bit file.
    pub offset_of_sections: u64,
    /// Where the later of the section table and the program headers ends. It is 0 in a 32-bit file.
    pub end_of_tables: u64,
}

impl ElfHeader {
    pub fn read(region: Region<'_>) -> Result<Self, Fault> {
        let header = region.fields(0, 52, "the ELF header")?;
        let machine = match header.u16(18) {
            EM_CUDA => ElfMachine::Nvidia,
            EM_AMDGPU => ElfMachine::Amd,
            number => ElfMachine::Cpu(CPUS.into_iter().find(|(own, _)| *own == number).map(|(_, cpu)| cpu)),
        };
        let (mut offset_of_sections, mut end_of_tables) = (0, 0);
        if header.u8(4) == ELFCLASS64 && header.u8(5) == LITTLE_ENDIAN {
            let long = region.fields(0, 64, "the ELF header")?;
            let end = |offset, size, count| {
                long.u64(offset).saturating_add(u64::from(long.u16(size)) * u64::from(long.u16(count)))
            };
            offset_of_sections = long.u64(40);
            end_of_tables = end(32, 54, 56).max(end(40, 58, 60));
        }
        let offset_of_flags = if header.u8(4) == ELFCLASS64 { 48 } else { 36 };
        Ok(Self {
            machine,
            is_relocatable: header.u16(16) == ET_REL,
            os_abi: header.u8(7),
            abi_version: header.u8(8),
            version: header.u32(20),
            flags: header.u32(offset_of_flags),
            offset_of_sections,
            end_of_tables,
        })
    }
}

pub(crate) fn is_64_bit(region: Region<'_>) -> Result<bool, Fault> {
    Ok(region.fields(0, 16, "the ELF header")?.u8(4) == ELFCLASS64)
}
