//! What a clang-style command line can ask for, and nvcc cannot do.

use std::ffi::OsStr;

use clap_lex::OsStrExt;

use super::products::asks_for_lto;
use super::words::is_for_host_compiler;
use crate::base::{Code, Diagnostic, Origin};
use crate::gpu::Vendor;
use crate::plan::layout::Layout;
use crate::plan::pass::Pass;
use crate::request::Request;
use crate::request::args::{Arg, Flag, Side, Stop};
use crate::resolve::Toolchain;

pub(super) fn refusals(request: &Request<'_>, toolchain: &Toolchain, layout: &Layout) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = missing_mode(request).into_iter().collect();
    for arg in flags_for_some_passes(request, toolchain) {
        errors.push(nvcc_has_no("way to give this flag to some passes only").at(&arg.origin()));
    }
    errors.extend(lto_without_relocation(request, toolchain));
    errors.extend(paths_that_reach_shell(request, layout));
    errors
}

pub(super) fn paths_that_reach_shell(request: &Request<'_>, layout: &Layout) -> Vec<Diagnostic> {
    unescapable(request, layout).iter().map(reaches_shell).collect()
}

fn nvcc_has_no(what: &str) -> Diagnostic {
    Diagnostic::error(Code::CompilerUnsupported, format!("nvcc has no {what}"))
        .with_help("use --compiler=clang")
}

fn missing_mode(request: &Request<'_>) -> Option<Diagnostic> {
    match (request.side, request.stop) {
        (Side::Host, _) => Some(nvcc_has_no("host-only compile")),
        (_, Stop::SyntaxOnly) => Some(nvcc_has_no("-fsyntax-only")),
        (Side::Both, Stop::Assembly) => {
            Some(nvcc_has_no("-S for host code").with_help("--offload-device-only -S gives PTX"))
        }
        _ => None,
    }
}

/// The `-Xarch_` flags that `-Xcompiler` cannot stand in for. nvcc's host compiler also preprocesses the device
/// passes, so it cannot be given a macro for the host alone.
fn flags_for_some_passes<'a>(request: &Request<'a>, toolchain: &Toolchain) -> Vec<&'a Arg> {
    let mut args = Vec::new();
    for target in &toolchain.targets {
        args.extend(Pass::device(request, target.source).flags.iter());
    }
    let host = Pass::host(request, Vendor::Nvidia);
    args.extend(host.flags.iter().filter(|arg| matches!(arg.flag, Flag::Define | Flag::Undefine)));
    args.retain(|arg| arg.only_for.is_some());
    args
}

fn lto_without_relocation(request: &Request<'_>, toolchain: &Toolchain) -> Option<Diagnostic> {
    if request.relocatable || asks_for_lto(request) {
        return None;
    }
    let target = toolchain.targets.iter().find(|target| target.lto())?;
    let message = format!("LTO-IR for {} is relocatable device code", target.arch);
    Some(Diagnostic::error(Code::FlagInvalid, message).with_help("pass -rdc=true"))
}

/// The paths that nvcc would hand to a shell, with no way to escape them.
fn unescapable(request: &Request<'_>, layout: &Layout) -> Vec<Origin> {
    let mut origins = Vec::new();
    for arg in request.args {
        if !is_escaped(arg) && arg.words.iter().any(|word| shell_acts_on(word)) {
            origins.push(arg.origin());
        }
    }
    if let Some(folder) = layout.build_dir.as_ref().filter(|folder| shell_acts_on(folder.as_os_str())) {
        origins.push(Origin::assignment("--build-dir", folder.display()));
    }
    origins
}

/// Whether we escape it, or it is one of nvcc's own options and so in nvcc's language already.
fn is_escaped(arg: &Arg) -> bool {
    let is_nvccs_own = arg.route.vendor.is_some() || (arg.nvcc.is_some() && arg.hands_on_options());
    is_nvccs_own || matches!(arg.flag, Flag::Define | Flag::Tool) || is_for_host_compiler(arg)
}

fn shell_acts_on(word: &OsStr) -> bool {
    !cfg!(windows) && (word.contains("$") || word.contains("`"))
}

fn reaches_shell(origin: &Origin) -> Diagnostic {
    let message = "nvcc hands this argument to a shell, which would act on its `$` or backquote";
    Diagnostic::error(Code::TextUnwritable, message)
        .with_help("rename the file, or use --compiler=clang")
        .at(origin)
}
