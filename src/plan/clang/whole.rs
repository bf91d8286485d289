//! The modes in which each source is one clang command, because only clang can lay out their jobs.

use std::ffi::OsString;

use super::words::{assembler_flags, ptx_isa_flag};
use crate::base::{Code, Diagnostic, Diagnostics};
use crate::gpu::clang::{self, Milestone};
use crate::gpu::{Isa, Vendor};
use crate::request::Request;
use crate::request::args::{Arg, Flag, Side, Switch};
use crate::request::list::{self, Dialect};
use crate::resolve::Toolchain;

/// The mode or flag that keeps the build from being split into one job for each architecture.
pub(crate) fn reason_not_to_split(request: &Request<'_>, toolchain: &Toolchain) -> Option<String> {
    let flags = &request.flags;
    let mode = if request.relocatable {
        "relocatable device code"
    } else if flags.is_on(Switch::DeviceLto) || flags.is_on(Switch::HostLto) {
        "link-time optimization"
    } else if toolchain.vendor == Vendor::Amd && flags.is_on(Switch::NewDriver) {
        "HIP with --offload-new-driver"
    } else if toolchain.is_hipcc() {
        "hipcc's command"
    } else if toolchain.target_ids().any(|id| id.isa() == Isa::SpirV) {
        "SPIR-V"
    } else {
        let is_cause = |arg: &&Arg| {
            matches!(arg.flag, Flag::Unsplittable | Flag::EmitLlvm | Flag::SideFile)
                && arg.route.serves(toolchain.vendor)
        };
        return flags.iter().find(is_cause).map(|arg| arg.spelling());
    };
    Some(mode.to_owned())
}

/// The words of the one command for all passes.
pub(super) fn whole_command(
    request: &Request<'_>,
    toolchain: &Toolchain,
    diagnostics: &mut Diagnostics,
) -> Vec<OsString> {
    let mut words = assembler_flags(toolchain);
    let mut arch_flags = list::print(&toolchain.targets, Dialect::Clang, diagnostics);
    if toolchain.device_link {
        // No PTX is kept, so clang would call these unused.
        arch_flags.retain(|word| !word.contains("include-ptx"));
    }
    words.extend(arch_flags.into_iter().map(OsString::from));
    words.extend(ptx_isa_flag(request, toolchain, toolchain.sources()));
    if needs_new_driver_flag(request, toolchain) {
        words.push("--offload-new-driver".into());
    }
    if !toolchain.clang_has(Milestone::AlwaysPassesCuid) {
        words.push("-Qunused-arguments".into());
    }
    if request.side == Side::Device {
        words.push("--offload-device-only".into());
    } else {
        diagnostics.extend(fatbinary_mismatch(toolchain));
    }
    for arg in request.flags.iter().filter(|arg| toolchain.takes(arg.route)) {
        words.extend(spell(arg, toolchain.vendor));
    }
    words
}

/// Only clang's new offloading driver can link CUDA's device code.
fn needs_new_driver_flag(request: &Request<'_>, toolchain: &Toolchain) -> bool {
    toolchain.vendor == Vendor::Nvidia
        && request.relocatable
        && !toolchain.clang_has(Milestone::NewDriverForCuda)
        && request.flags.switch(Switch::NewDriver).is_none()
}

/// A clang that is too old for a toolkit's headers is too old for its fatbinary, even under `-nogpuinc`.
fn fatbinary_mismatch(toolchain: &Toolchain) -> Option<Diagnostic> {
    let release = toolchain.cuda_version()?;
    if toolchain.clang()?.reads_headers_of(release) {
        return None;
    }
    let message = format!("this clang calls fatbinary with `--image`, which CUDA {release} no longer takes");
    let help = format!("use clang {} or later, or --compiler=nvcc", clang::first_that_reads(release).major);
    Some(Code::CompilerUnsupported.error(message).with_help(help))
}

/// One of the user's flags, for a clang that runs the other tools itself.
fn spell(arg: &Arg, vendor: Vendor) -> Vec<OsString> {
    let forwarded = |flag: &str| arg.items().into_iter().flat_map(|option| [flag.into(), option]).collect();
    match (arg.flag, vendor) {
        (Flag::PtxasOption, Vendor::Nvidia) => forwarded("-Xcuda-ptxas"),
        (Flag::FatbinaryOption, Vendor::Nvidia) => forwarded("-Xcuda-fatbinary"),
        (Flag::On(Switch::Compress), Vendor::Amd) => arg.words.clone(),
        _ if arg.route.reaches_compiles() => arg.words.clone(),
        _ => Vec::new(),
    }
}
