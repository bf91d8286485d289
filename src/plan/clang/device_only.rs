//! `--offload-device-only`: device code alone, under the names that clang would give it.

use std::path::PathBuf;

use super::commands::Commands;
use super::images::{assembled_from, package_jobs};
use super::tools::ptxas;
use crate::base::text::glued;
use crate::gpu::{Arch, Vendor};
use crate::plan::backend::stop_flag;
use crate::plan::files::compilation::{Compilation, Draft};
use crate::plan::files::names::stem;
use crate::request::args::{Stop, Switch};

pub(super) fn device_only_jobs(commands: &Commands<'_>, compilation: &Compilation) -> Vec<Draft> {
    if !is_bundled(commands) {
        return commands.archs().flat_map(|arch| jobs_for_arch(commands, compilation, arch)).collect();
    }
    let file_name = compilation.source.file_name().unwrap_or_default();
    let default_name = glued(file_name, format!("-{}.hipfb", offload_triple(Vendor::Amd)));
    let bundling = compilation.making(compilation.output.clone().unwrap_or(default_name.into()));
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
    let has_machine_code = assembled_from(commands, arch).next().is_some();
    let (stop, extension) = match request.stop {
        Stop::Assembly if request.emits_llvm() => ("-S", "ll"),
        Stop::Assembly => ("-S", "s"),
        Stop::Object if request.emits_llvm() => ("-c", "bc"),
        Stop::Object if !has_machine_code => ("-S", "s"),
        Stop::Object if arch.vendor() == Vendor::Amd => ("-c", "out"),
        Stop::Object if commands.can_split() => return cubin_jobs(commands, compilation, arch),
        Stop::Object => ("-c", "o"),
        stop => {
            return vec![commands.device_job(
                compilation,
                arch,
                stop_flag(stop),
                compilation.output.as_deref(),
            )];
        }
    };
    let making = compilation.making(output_name(compilation, arch, extension));
    vec![commands.device_job(&making, arch, Some(stop), Some(&making.product))]
}

/// The PTX for `arch`, and each cubin that is assembled from it.
fn cubin_jobs(commands: &Commands<'_>, compilation: &Compilation, arch: Arch) -> Vec<Draft> {
    let ptx = compilation.intermediate_for(arch, "ptx");
    let making = compilation.making(output_name(compilation, arch, "o"));
    let mut drafts = vec![commands.device_job(&making, arch, Some("-S"), Some(&ptx))];
    for target in assembled_from(commands, arch) {
        let cubin = output_name(compilation, target.arch, "o");
        drafts.push(Draft::tool(ptxas(
            commands.toolchain,
            commands.flags_of(arch),
            target.arch,
            &ptx,
            &cubin,
        )));
    }
    drafts
}

/// The name of `-o`, else one such as `foo-cuda-nvptx64-nvidia-cuda-sm_80.s`.
fn output_name(compilation: &Compilation, arch: Arch, extension: &str) -> PathBuf {
    if let Some(named) = &compilation.output {
        return named.clone();
    }
    glued(stem(&compilation.source), format!("-{}-{arch}.{extension}", offload_triple(arch.vendor()))).into()
}

fn offload_triple(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "cuda-nvptx64-nvidia-cuda",
        Vendor::Amd => "hip-amdgcn-amd-amdhsa",
    }
}
