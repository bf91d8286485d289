//! Picks the rules of the toolchain's compiler.

use super::macros::Defines;
use super::{clang, nvcc};
use crate::gpu::Arch;
use crate::plan::pass::Pass;
use crate::resolve::{Resolved, Toolchain};

pub(in crate::plan) fn defines_of(toolchain: &Toolchain, pass: &Pass<'_>) -> Defines {
    let own = match toolchain.clang() {
        Some(release) => clang::defines(release, toolchain, pass),
        None if toolchain.is_nvcc() => nvcc::defines(toolchain, pass),
        None => of_every_compiler(pass.arch),
    };
    own.followed_by(pass)
}

/// The macros of each target when no flag is given.
pub(crate) fn defines_without_flags(resolved: &Resolved) -> Vec<Defines> {
    let mut all = Vec::new();
    for toolchain in &resolved.toolchains {
        for target in &toolchain.targets {
            let pass = Pass { arch: Some(target.source), ..Pass::default() };
            all.push(defines_of(toolchain, &pass));
        }
    }
    all
}

/// Where no compiler was chosen, only the macro that names the architecture is certain.
fn of_every_compiler(arch: Option<Arch>) -> Defines {
    let mut defines = Defines::default();
    match arch {
        Some(Arch::Nvidia(sm)) => defines.set("__CUDA_ARCH__", sm.macro_value()),
        Some(Arch::Amd(id)) => defines.set(format!("__{}__", clang::processor_identifier(id)), 1),
        None => {}
    }
    defines
}
