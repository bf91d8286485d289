//! What nvcc passes to its preprocessor.

use super::cuda::{define_arch, define_arch_list, define_suffix};
use super::macros::Defines;
use crate::base::Release;
use crate::gpu::{Arch, cuda};
use crate::plan::pass::Pass;
use crate::request::args::{Flag, NvccSetting, Switch};
use crate::resolve::Toolchain;

pub(crate) fn defines(toolchain: &Toolchain, pass: &Pass<'_>) -> Defines {
    let release = toolchain.cuda_version().unwrap_or(cuda::newest().release);
    let mut defines = Defines::default();
    define_release(&mut defines, release);
    define_version(&mut defines, toolchain);
    define_arch_list(&mut defines, toolchain);
    if let Some(Arch::Nvidia(sm)) = pass.arch {
        defines.enable(&["CUDA_DOUBLE_MATH_FUNCTIONS"]);
        define_arch(&mut defines, sm.virtual_arch());
        if release >= Release::new(12, 9) {
            define_suffix(&mut defines, sm);
        }
    }
    if pass.relocatable || pass.flags.is_on(Switch::Rdc) {
        defines.enable(&["__CUDACC_RDC__"]);
    }
    if pass.flags.value_is(Flag::DefaultStream, "per-thread") {
        defines.enable(&["CUDA_API_PER_THREAD_DEFAULT_STREAM"]);
    }
    for arg in pass.flags.iter() {
        match arg.flag {
            // Device code that is optimized is no debug build, even with `-G`.
            Flag::Nvcc(NvccSetting::DeviceDebug)
                if pass.flags.nvcc(NvccSetting::OptimizedDebug).is_some() => {}
            Flag::Nvcc(setting) => defines.enable(macro_of(setting).as_slice()),
            _ => {}
        }
    }
    defines
}

/// The macros that every pass of a release gets.
fn define_release(defines: &mut Defines, release: Release) {
    defines.enable(&["__CUDACC__", "__NVCC__"]);
    if release >= Release::new(11, 5) {
        defines.enable(&["__NVCC_DIAG_PRAGMA_SUPPORT__"]);
    }
    if (Release::new(12, 4)..Release::new(13, 0)).contains(&release) {
        defines.enable(&["__NV_LEGACY_LAUNCH"]);
    }
    if release >= Release::new(12, 8) {
        defines.enable(&["__CUDACC_DEVICE_ATOMIC_BUILTINS__"]);
    }
}

fn define_version(defines: &mut Defines, toolchain: &Toolchain) {
    let Some(release) = toolchain.cuda_version() else { return };
    for prefix in ["__CUDACC_VER", "__CUDA_API_VER"] {
        defines.set(format!("{prefix}_MAJOR__"), release.major());
        defines.set(format!("{prefix}_MINOR__"), release.minor());
    }
    let installed_build = toolchain.toolkit().and_then(|toolkit| toolkit.version.patch());
    if let Some(build) = installed_build.or_else(|| cuda::exactly(release)?.nvcc_build) {
        defines.set("__CUDACC_VER_BUILD__", build);
    }
}

fn macro_of(setting: NvccSetting) -> Option<&'static str> {
    Some(match setting {
        NvccSetting::DeviceDebug => "__CUDACC_DEBUG__",
        NvccSetting::LinkTimeOptimization => "__CUDACC_RDC__",
        NvccSetting::ExtensibleWholeProgram => "__CUDACC_EWP__",
        NvccSetting::ExtendedLambda => "__CUDACC_EXTENDED_LAMBDA__",
        NvccSetting::RelaxedConstexpr => "__CUDACC_RELAXED_CONSTEXPR__",
        _ => return None,
    })
}
