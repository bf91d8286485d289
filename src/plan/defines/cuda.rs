//! The CUDA macros that clang and nvcc share.

use std::collections::BTreeSet;

use super::macros::Defines;
use crate::base::{Release, join};
use crate::gpu::clang::Milestone;
use crate::gpu::{Sm, Suffix};
use crate::resolve::Toolchain;

const FIRST_NVCC_WITH_ARCH_LIST: Release = Release::new(11, 5);

/// The value of `__CUDA_ARCH_LIST__`, if the compiler defines it.
fn arch_list(toolchain: &Toolchain) -> Option<String> {
    let is_defined = match toolchain.clang() {
        Some(clang) => clang.has(Milestone::DefinesArchList),
        None => toolchain.cuda_version().is_none_or(|release| release >= FIRST_NVCC_WITH_ARCH_LIST),
    };
    let values: BTreeSet<u32> = toolchain.sources().map(Sm::macro_value).collect();
    if is_defined && !values.is_empty() { Some(join(values, ",")) } else { None }
}

/// The flags that give a job for one architecture the whole `__CUDA_ARCH_LIST__`. Every pass must see the same
/// value: CUB puts it in kernel names, and the host would never find a kernel under another name.
pub(crate) fn arch_list_override(toolchain: &Toolchain) -> Vec<String> {
    match arch_list(toolchain) {
        Some(list) if list.contains(',') => {
            vec!["-U__CUDA_ARCH_LIST__".to_owned(), format!("-D__CUDA_ARCH_LIST__={list}")]
        }
        _ => Vec::new(),
    }
}

pub(super) fn define_arch_list(defines: &mut Defines, toolchain: &Toolchain) {
    if let Some(list) = arch_list(toolchain) {
        defines.set("__CUDA_ARCH_LIST__", list);
    }
}

pub(super) fn define_arch(defines: &mut Defines, sm: Sm) {
    defines.set("__CUDA_ARCH__", sm.macro_value());
    if sm.suffix() == Suffix::Arch {
        defines.set(format!("__CUDA_ARCH_FEAT_SM{}_ALL", sm.number()), 1);
    }
}

/// The two macros that came with the suffix `f`. Code for `a` has the family's features too.
pub(super) fn define_suffix(defines: &mut Defines, sm: Sm) {
    if sm.suffix() == Suffix::Arch {
        defines.set("__CUDA_ARCH_SPECIFIC__", sm.macro_value());
    }
    if sm.suffix() != Suffix::Plain {
        defines.set("__CUDA_ARCH_FAMILY_SPECIFIC__", sm.macro_value());
    }
}
