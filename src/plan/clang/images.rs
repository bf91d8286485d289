//! The jobs that compile every target: packed into a fatbin or a bundle, or for `--offload-device-only` alone, under
//! the names that clang would give them.

use std::path::{Path, PathBuf};

use super::commands::Commands;
use super::tools::{FatbinImage, bundler, fatbinary, ptxas};
use crate::base::glued;
use crate::gpu::{Arch, Kinds, Target, Vendor};
use crate::plan::backend::stop_flag;
use crate::plan::files::compilation::{Compilation, Draft, stem};
use crate::request::args::{Stop, Switch};

/// All jobs up to the one that writes `output`.
pub(super) fn package_jobs(commands: &Commands<'_>, compilation: &Compilation, output: &Path) -> Vec<Draft> {
    match commands.toolchain.vendor {
        Vendor::Nvidia => fatbin_jobs(commands, compilation, output),
        Vendor::Amd => bundle_jobs(commands, compilation, output),
    }
}

fn fatbin_jobs(commands: &Commands<'_>, compilation: &Compilation, output: &Path) -> Vec<Draft> {
    let toolchain = commands.toolchain;
    let mut drafts = Vec::with_capacity(2 * toolchain.targets.len() + 2);
    let mut images = Vec::new();
    for arch in commands.archs() {
        let (ptx, flags) = (compilation.intermediate_for(arch, "ptx"), commands.flags_of(arch));
        drafts.push(commands.device_job(compilation, arch, Some("-S"), Some(&ptx)));
        for (place, &target) in
            toolchain.targets.iter().enumerate().filter(|(_, target)| target.source == arch)
        {
            let Some(sm) = target.arch.sm() else { continue };
            if target.machine_code() {
                let cubin =
                    compilation.intermediate_for(Target { kinds: Kinds::MACHINE_CODE, ..target }, "cubin");
                drafts.push(Draft::tool(ptxas(toolchain, flags, target.arch, &ptx, &cubin)));
                images.push((place, FatbinImage::Cubin(sm, cubin)));
            }
            if target.ptx() {
                images.push((place, FatbinImage::Ptx(sm, ptx.clone())));
            }
        }
    }
    // The fatbin has them in the order of the targets.
    images.sort_by_key(|(place, _)| *place);
    let images = images.iter().map(|(_, image)| image);
    drafts.extend(
        commands.packing_flags().map(|flags| Draft::tool(fatbinary(toolchain, flags, images, output))),
    );
    drafts
}

fn bundle_jobs(commands: &Commands<'_>, compilation: &Compilation, output: &Path) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut code_objects = Vec::new();
    for arch in commands.archs() {
        let code_object = compilation.intermediate_for(arch, "hsaco");
        drafts.push(commands.device_job(compilation, arch, Some("-c"), Some(&code_object)));
        code_objects.push((arch, code_object));
    }
    let job = commands.packing_flags().map(|flags| bundler(&commands.bundler, flags, &code_objects, output));
    drafts.extend(job.map(Draft::tool));
    drafts
}

pub(super) fn device_only_jobs(commands: &Commands<'_>, compilation: &Compilation) -> Vec<Draft> {
    if !is_bundled(commands) {
        return commands.archs().flat_map(|arch| jobs_for_arch(commands, compilation, arch)).collect();
    }
    let file_name = compilation.source.file_name().unwrap_or_default();
    let default_name = glued(file_name, format!("-hip-{}.hipfb", Vendor::Amd.triple()));
    let bundling = compilation.making(compilation.output.as_deref().unwrap_or(default_name.as_ref()));
    match commands.whole_job(&bundling) {
        Some(whole) => vec![whole],
        None => package_jobs(commands, &bundling, &bundling.product),
    }
}

/// HIP's code objects go into one bundle by default. Bitcode and assembly do not.
fn is_bundled(commands: &Commands<'_>) -> bool {
    let request = commands.request;
    commands.toolchain.vendor == Vendor::Amd
        && request.stop == Stop::Object
        && request.flags.switch(Switch::BundleOutput).unwrap_or(!request.emits_llvm())
}

fn jobs_for_arch(commands: &Commands<'_>, compilation: &Compilation, arch: Arch) -> Vec<Draft> {
    let request = commands.request;
    let has_machine_code = commands.assembled_from(arch).next().is_some();
    let (stop, extension) = match request.stop {
        Stop::Assembly if request.emits_llvm() => ("-S", "ll"),
        Stop::Assembly => ("-S", "s"),
        Stop::Object if request.emits_llvm() => ("-c", "bc"),
        Stop::Object if !has_machine_code => ("-S", "s"),
        Stop::Object if arch.vendor() == Vendor::Amd => ("-c", "out"),
        Stop::Object if commands.can_split() => return cubin_jobs(commands, compilation, arch),
        Stop::Object => ("-c", "o"),
        stop => {
            let output = compilation.output.as_deref();
            return vec![commands.device_job(compilation, arch, stop_flag(stop), output)];
        }
    };
    let making = compilation.making(&output_name(compilation, arch, extension));
    vec![commands.device_job(&making, arch, Some(stop), Some(&making.product))]
}

/// The PTX for `arch`, and each cubin that is assembled from it.
fn cubin_jobs(commands: &Commands<'_>, compilation: &Compilation, arch: Arch) -> Vec<Draft> {
    let (ptx, flags) = (compilation.intermediate_for(arch, "ptx"), commands.flags_of(arch));
    let making = compilation.making(&output_name(compilation, arch, "o"));
    let mut drafts = vec![commands.device_job(&making, arch, Some("-S"), Some(&ptx))];
    for target in commands.assembled_from(arch) {
        let cubin = output_name(compilation, target.arch, "o");
        drafts.push(Draft::tool(ptxas(commands.toolchain, flags, target.arch, &ptx, &cubin)));
    }
    drafts
}

/// The name of `-o`, else one such as `foo-cuda-nvptx64-nvidia-cuda-sm_80.s`.
fn output_name(compilation: &Compilation, arch: Arch, extension: &str) -> PathBuf {
    if let Some(named) = &compilation.output {
        return named.to_path_buf();
    }
    let (language, triple) = (arch.vendor().language(), arch.vendor().triple());
    glued(stem(&compilation.source), format!("-{language}-{triple}-{arch}.{extension}")).into()
}
