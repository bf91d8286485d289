//! The fields of an ELF header that name a GPU. For AMD's code objects they say all that a verdict needs.

use crate::binary::gpu_code::{GpuCode, ImageArch, ImageKind};
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::gpu::{Arch, Cpu, Setting, TargetId};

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

const OS_ABI_HSA: u8 = 64;

pub(crate) fn describe(header: &ElfHeader) -> GpuCode {
    // The ABI's version 0 is code object version 2.
    let version = (header.os_abi == OS_ABI_HSA).then(|| header.abi_version.saturating_add(2));
    let (sramecc, xnack) = match version {
        Some(4..) => (two_bit_setting(header.flags >> 10), two_bit_setting(header.flags >> 8)),
        _ => (one_bit_setting(header.flags >> 9, version), one_bit_setting(header.flags >> 8, version)),
    };
    let machine = header.flags as u8;
    let arch = match TargetId::all().find(|id| id.processor().elf_machine == Some(machine)) {
        Some(id) => ImageArch::Known(Arch::Amd(id.with_settings(sramecc, xnack))),
        None => ImageArch::NewAmd(format!("amdgcn-{machine:#04x}")),
    };
    GpuCode { code_object_version: version, ..GpuCode::new(arch, ImageKind::CodeObject) }
}

fn two_bit_setting(bits: u32) -> Setting {
    match bits & 3 {
        2 => Setting::Off,
        3 => Setting::On,
        _ => Setting::Any,
    }
}

/// Before version 4 a feature has one bit. Only in version 3 does a clear bit mean "off".
fn one_bit_setting(bits: u32, version: Option<u8>) -> Setting {
    match (bits & 1, version) {
        (1, _) => Setting::On,
        (_, Some(3)) => Setting::Off,
        _ => Setting::Any,
    }
}
