//! The jobs that compile every target and pack the results into a fatbin or a bundle.

use std::path::Path;

use super::commands::Commands;
use super::tools::{FatbinImage, bundler, fatbinary, ptxas};
use crate::gpu::{Arch, Kinds, Target, Vendor};
use crate::plan::files::compilation::{Compilation, Draft};

/// All jobs up to the one that writes `output`.
pub(super) fn package_jobs(commands: &Commands<'_>, compilation: &Compilation, output: &Path) -> Vec<Draft> {
    // The flags of the packing job are the same in every pass.
    let Some(any_arch) = commands.archs().next() else { return Vec::new() };
    match commands.toolchain.vendor {
        Vendor::Nvidia => fatbin_jobs(commands, compilation, any_arch, output),
        Vendor::Amd => bundle_jobs(commands, compilation, any_arch, output),
    }
}

/// The targets whose machine code is assembled from the PTX of `arch`.
pub(super) fn assembled_from<'a>(
    commands: &Commands<'a>,
    arch: Arch,
) -> impl Iterator<Item = Target> + use<'a> {
    commands
        .toolchain
        .targets
        .iter()
        .copied()
        .filter(move |target| target.source == arch && target.machine_code())
}

fn fatbin_jobs(
    commands: &Commands<'_>,
    compilation: &Compilation,
    any_arch: Arch,
    output: &Path,
) -> Vec<Draft> {
    let toolchain = commands.toolchain;
    let ptx_of = |arch: Arch| compilation.intermediate_for(arch, "ptx");
    let cubin_of = |target: Target| {
        compilation.intermediate_for(Target { kinds: Kinds::MACHINE_CODE, ..target }, "cubin")
    };
    let mut drafts = Vec::new();
    for arch in commands.archs() {
        let ptx = ptx_of(arch);
        drafts.push(commands.device_job(compilation, arch, Some("-S"), Some(&ptx)));
        for target in assembled_from(commands, arch) {
            drafts.push(Draft::tool(ptxas(
                toolchain,
                commands.flags_of(arch),
                target.arch,
                &ptx,
                &cubin_of(target),
            )));
        }
    }
    let mut images = Vec::new();
    for &target in &toolchain.targets {
        let Some(sm) = target.arch.sm() else { continue };
        if target.machine_code() {
            images.push(FatbinImage::Cubin(sm, cubin_of(target)));
        }
        if target.ptx() {
            images.push(FatbinImage::Ptx(sm, ptx_of(target.source)));
        }
    }
    drafts.push(Draft::tool(fatbinary(toolchain, commands.flags_of(any_arch), &images, output)));
    drafts
}

fn bundle_jobs(
    commands: &Commands<'_>,
    compilation: &Compilation,
    any_arch: Arch,
    output: &Path,
) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut code_objects = Vec::new();
    for arch in commands.archs() {
        let code_object = compilation.intermediate_for(arch, "hsaco");
        drafts.push(commands.device_job(compilation, arch, Some("-c"), Some(&code_object)));
        code_objects.push((arch, code_object));
    }
    drafts.push(Draft::tool(bundler(&commands.bundler, commands.flags_of(any_arch), &code_objects, output)));
    drafts
}
