//! The words that clang's commands are made of.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::base::glued;
use crate::discover::CudaToolkit;
use crate::gpu::{Sm, Vendor};
use crate::plan::files::compilation::{Compilation, stem};
use crate::plan::job::Job;
use crate::plan::layout::{Destination, Layout};
use crate::request::Request;
use crate::request::args::{Arg, Flag, Side, Stop, Switch};
use crate::resolve::Toolchain;

/// The chosen clang. One that is assumed is left to PATH.
pub(super) fn program(toolchain: &Toolchain) -> OsString {
    toolchain.installed_clang().map_or("clang++".into(), |clang| clang.path.clone().into())
}

/// With `-o`, clang names the side files of all passes alike, even if the name is the one that it would choose.
pub(super) fn name_output(job: &mut Job, request: &Request<'_>, compilation: &Compilation) {
    let is_clangs_own_name = request.stop == Stop::Object
        && request.side == Side::Both
        && !request.flags.has(Flag::Output)
        && compilation.product.as_os_str() == glued(stem(&compilation.source), ".o");
    if is_clangs_own_name && request.flags.has(Flag::SideFile) {
        job.outputs.push(compilation.product.to_path_buf());
    } else {
        job.writes(compilation.output.as_deref());
    }
}

/// Where clang finds the toolkit's headers and libraries.
pub(super) fn toolkit_flags(request: &Request<'_>, toolchain: &Toolchain) -> Vec<OsString> {
    // hipcc adds its own.
    if toolchain.is_hipcc() && !request.flags.has(Flag::RocmPath) {
        return Vec::new();
    }
    let cuda = toolchain.toolkit().map(|toolkit| glued("--cuda-path=", &toolkit.clang_root));
    let rocm = toolchain.rocm.as_ref().map(|rocm| glued("--rocm-path=", &rocm.root));
    cuda.into_iter().chain(rocm).collect()
}

/// Where clang finds ptxas, when it runs that itself.
pub(super) fn assembler_flags(toolchain: &Toolchain) -> Vec<OsString> {
    let mut words = Vec::new();
    if let Some(toolkit) = toolchain.toolkit().filter(|toolkit| toolkit.keeps_tools_apart()) {
        words.push(glued("-B", &toolkit.bin));
    }
    if let Some(ptxas) = &toolchain.ptxas {
        words.push(glued("--ptxas-path=", &ptxas.path));
    }
    words
}

/// The flag for a PTX ISA that has these architectures, if clang needs one.
pub(super) fn ptx_isa_flag(
    request: &Request<'_>,
    toolchain: &Toolchain,
    archs: impl IntoIterator<Item = Sm>,
) -> Option<OsString> {
    // Only under `-nogpulib` does clang go on when it finds no toolkit.
    let goes_without_toolkit = toolchain.cuda.is_none() && request.flags.is_off(Switch::GpuLibraries);
    let flag = if goes_without_toolkit && !toolchain.is_nvcc() {
        Toolchain::ptx_isa_flag_without_toolkit(archs)
    } else {
        toolchain.ptx_isa_flag(archs)
    };
    flag.map(OsString::from)
}

/// `-Qunused-arguments`, if clang might call one of `args` unused in a job that is only a part of the build.
pub(super) fn quiet_flag<'a>(mut args: impl Iterator<Item = &'a Arg>) -> Option<OsString> {
    let is_always_used =
        |arg: &Arg| matches!(arg.flag, Flag::Define | Flag::Undefine | Flag::Optimize | Flag::Debug);
    if args.all(is_always_used) { None } else { Some("-Qunused-arguments".into()) }
}

/// What every command for a CUDA or HIP source has after its language.
pub(crate) fn common_flags(request: &Request<'_>, toolchain: &Toolchain, layout: &Layout) -> Vec<OsString> {
    let flags = &request.flags;
    let mut words = toolkit_flags(request, toolchain);
    if layout.destination == Destination::Wrap {
        return words;
    }
    if toolchain.vendor == Vendor::Nvidia {
        words.push("-Wno-unknown-cuda-version".into());
    }
    if let Some(toolkit) = toolchain.toolkit()
        && !flags.is_off(Switch::GpuIncludes)
    {
        for folder in headers_that_clang_misses(toolkit) {
            words.extend(["-isystem".into(), folder.into()]);
        }
    }
    words.extend(device_library_flag(request, toolchain));
    if !flags.has(Flag::CodeObjectVersion) {
        words.extend(toolchain.code_object_flag().map(OsString::from));
    }
    // nvcc's `-rdc=true` and `-dc` do not reach clang as they are.
    if request.relocatable && !flags.has(Flag::On(Switch::Rdc)) {
        words.push("-fgpu-rdc".into());
    }
    words
}

pub(super) fn device_library_flag(request: &Request<'_>, toolchain: &Toolchain) -> Option<OsString> {
    let flags = &request.flags;
    if flags.has(Flag::DeviceLibPath) || flags.is_off(Switch::GpuLibraries) || toolchain.is_hipcc() {
        return None;
    }
    Some(glued("--rocm-device-lib-path=", toolchain.rocm.as_ref()?.unusual_device_libraries()?))
}

/// The folders of headers that clang does not find from `--cuda-path`.
fn headers_that_clang_misses(toolkit: &CudaToolkit) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(include) = &toolkit.include {
        // CUDA 13 moved CUB and Thrust to a folder that only nvcc knows of.
        if toolkit.release().major() >= 13 {
            folders.push(include.join("cccl"));
        }
        // Naming `/usr/include` would put it before the C++ library's own headers.
        if *include != toolkit.clang_root.join("include") && include.as_os_str() != "/usr/include" {
            folders.push(include.clone());
        }
    }
    if toolkit.curand_include != toolkit.include {
        folders.extend(toolkit.curand_include.clone());
    }
    folders
}
