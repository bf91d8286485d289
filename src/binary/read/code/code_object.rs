//! AMD's code objects. The ELF header says all that a verdict needs.

use super::elf_header::ElfHeader;
use crate::binary::gpu_code::{GpuCode, ImageArch, ImageKind};
use crate::gpu::{Arch, Setting, TargetId};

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
