//! Reports flags that no pass gets, flags that a pass cannot take, and so many that the plan would be too large.

use crate::base::{Code, Diagnostic};
use crate::gpu::clang::{self, Milestone};
use crate::gpu::{Arch, Vendor};
use crate::plan::pass::{Pass, xarch_selects};
use crate::request::Request;
use crate::request::args::{Arg, Flag, NvccSetting, Switch};
use crate::resolve::{Resolved, Toolchain};

pub(crate) fn check_flags(request: &Request<'_>, resolved: &Resolved) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if resolved.of(Vendor::Nvidia).is_some_and(|toolchain| !toolchain.is_nvcc()) {
        let is_acted_on = |arg: &Arg| {
            arg.flag == Flag::QuietDeprecation
                || (arg.flag == Flag::Nvcc(NvccSetting::Runtime) && arg.value == "none")
        };
        let only_nvccs = request.flags.iter().filter(|arg| arg.route.only_nvcc && !is_acted_on(arg));
        found.extend(only_nvccs.map(left_out_for_clang));
    }
    if request.has_offloaded_source() {
        found.extend(request.flags.iter().filter_map(|arg| unused_flag(arg, resolved)));
    }
    if let Some(amd) = resolved.of(Vendor::Amd) {
        found.extend(missing_wavefront_macro(request, amd));
        found.extend(impossible_wavefront_sizes(request, amd));
    }
    found
}

fn left_out_for_clang(arg: &Arg) -> Diagnostic {
    Code::FlagUnused
        .warning("clang has no such flag, so it is left out")
        .with_help("it is nvcc's: pass --compiler=nvcc")
        .at(&arg.origin())
}

fn unused_flag(arg: &Arg, resolved: &Resolved) -> Option<Diagnostic> {
    let warning = |cause: String| {
        Some(Code::FlagUnused.warning(format!("a flag is not used: {cause}")).at(&arg.origin()))
    };
    if let Some(name) = &arg.only_for {
        let mut passes = resolved.targets().map(|target| Some(target.source)).chain([None]);
        if !passes.any(|arch| xarch_selects(name, arch)) {
            return warning(format!("no target is `{name}`"));
        }
    }
    // Paths and checks of the other vendor are harmless, and common in flags that both builds share.
    let is_harmless = matches!(
        arg.flag,
        Flag::HipPath | Flag::DeviceLibPath | Flag::NoVersionCheck | Flag::QuietDeprecation
    );
    match arg.route.vendor {
        Some(vendor) if resolved.of(vendor).is_none() && !is_harmless => {
            warning(format!("it is for {vendor} targets"))
        }
        _ => None,
    }
}

fn missing_wavefront_macro(request: &Request<'_>, toolchain: &Toolchain) -> Option<Diagnostic> {
    const SIZE: &str = "__AMDGCN_WAVEFRONT_SIZE";
    let headers_use_it = toolchain.rocm.as_ref()?.version?.major() < 6 && request.reads_gpu_headers();
    let user_defines_it = request.flags.all(Flag::Define).any(|arg| arg.text().starts_with(SIZE));
    if !headers_use_it || user_defines_it || !toolchain.clang_has(Milestone::DropsWavefrontSizeMacro) {
        return None;
    }
    let last_with_it = clang::first_with(Milestone::DropsWavefrontSizeMacro).major - 1;
    let message = format!("HIP 5's headers use {SIZE}, which this clang no longer defines");
    let help = format!("pass -D{SIZE}=32 for RDNA or =64 for CDNA, or use clang {last_with_it} or older");
    Some(Code::CompilerUnsupported.warning(message).with_help(help))
}

fn impossible_wavefront_sizes(request: &Request<'_>, toolchain: &Toolchain) -> Vec<Diagnostic> {
    if !toolchain.clang_has(Milestone::RefusesMissingWavefrontSize) {
        return Vec::new();
    }
    let mut errors = Vec::new();
    for id in toolchain.target_ids().filter(|id| id.processor().wavefront_sizes == [32]) {
        let flags = Pass::device(request, Arch::Amd(id)).flags;
        if flags.is_on(Switch::Wavefront64) {
            let origin = flags.last(Flag::On(Switch::Wavefront64)).map(Arg::origin);
            let error = Code::FlagInvalid.error(format!("{id} has only wavefronts of 32"));
            errors.push(error.with_help("give it to the other targets alone, with -Xarch_NAME").at(&origin));
        }
    }
    errors
}

/// What a word takes in memory besides its text.
const COST_OF_WORD: usize = 64;
const COST_OF_OWN_WORDS: usize = 4096;
const MOST_BYTES: usize = 1 << 30;

/// Every pass of every source repeats the flags, so it is their product that counts.
pub(crate) fn check_size(request: &Request<'_>, resolved: &Resolved) -> Option<Diagnostic> {
    let words = || request.flags.iter().filter(|arg| arg.route.reaches_compiles()).flat_map(|arg| &arg.words);
    // A word is held once in the plan and once in the output.
    let each_job = COST_OF_OWN_WORDS + words().map(|word| 2 * word.len() + COST_OF_WORD).sum::<usize>();
    let passes = resolved.targets().count() + resolved.toolchains.len();
    let offloaded = request.sources().filter(|source| source.is_offloaded() || request.is_openmp).count();
    // The flags and macros of each pass are kept too, which costs as much as a few more sources.
    let jobs = (offloaded + 4) * passes + request.sources().count() - offloaded;
    if each_job.saturating_mul(jobs) <= MOST_BYTES {
        return None;
    }
    let message = format!(
        "{} sources with {} words of flags in {passes} passes make a plan past the limit of 1 GiB",
        request.sources().count(),
        words().count()
    );
    Some(Code::LimitExceeded.error(message).with_help("plan the sources in several commands"))
}
