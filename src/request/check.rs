//! What is wrong with a command line whatever the toolchain.

use clap_lex::OsStrExt;

use super::args::{Arg, Flag, Quirk, Recipient, Stop, Switch, near_miss};
use super::compile::{Input, Language, Request};
use crate::base::{Code, Diagnostic, Diagnostics, Reported, join, series};

const MOST_INPUTS: usize = 50_000;
const MOST_UNUSED_SHOWN: usize = 5;

/// Reports the problems, and fails only where it makes no sense to look for more.
pub(crate) fn check_request(request: &Request<'_>, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
    let tool_options: &[&str] =
        &request.command_line.tool_options.iter().map(|option| &*option.name).collect::<Vec<_>>();
    diagnostics.extend(request.flags.iter().filter_map(|arg| bad_flag(arg, tool_options)));
    if !request.is_nvccs_own {
        diagnostics.extend(unsupported_modes(request));
    }
    if request.wants_defines_only() {
        let unlistable = request.flags.all(Flag::Define).find(|arg| arg.value.to_str().is_none());
        let error = || Code::TextUnwritable.error("a macro that is not UTF-8 cannot be listed");
        diagnostics.extend(unlistable.map(|arg| error().at(&arg.origin())));
        return Ok(());
    }
    if request.inputs.len() > MOST_INPUTS {
        let message = format!("there are more than {MOST_INPUTS} input files");
        return Err(diagnostics.refuse(Code::LimitExceeded.error(message)));
    }
    // After another error, the source may be what a flag has swallowed.
    let needs_no_input = request.is_nvccs_own && request.flags.has(Flag::Query);
    if request.inputs.is_empty() && !needs_no_input && !diagnostics.has_errors() {
        let help = "name a source such as foo.cu; `offload-driver resolve` checks a list alone";
        diagnostics.push(Code::SourceMissing.error("there are no input files").with_help(help));
    }
    if let Some(input) = request.inputs.iter().find(|input| input.is_standard_input()) {
        let message = "a plan cannot read its source from standard input";
        diagnostics.push(invalid(input.arg, message).with_help("save it to a file"));
    }
    diagnostics.extend(unused_link_arguments(request));
    Ok(())
}

fn bad_flag(arg: &Arg, tool_options: &[&str]) -> Option<Diagnostic> {
    match arg.flag {
        Flag::Unknown => misspelt_flag(arg, tool_options),
        Flag::Rdc => bad_value(arg, &["true", "false"]),
        Flag::DefaultStream => bad_value(arg, &["legacy", "per-thread", "null"]),
        // To nvcc the value is a list, with quotes of its own.
        Flag::Define | Flag::Undefine if !arg.value.starts_with("\"") => bad_macro_name(arg),
        Flag::CodeObjectVersion if arg.text().parse::<u8>().is_err() => {
            let message = format!("`{}` is not a code object version", arg.value.display());
            Some(invalid(arg, &message).with_help("use 4, 5 or 6"))
        }
        _ => None,
    }
}

/// An unknown flag is passed on to the compiler, unless it is nearly one that we act on.
fn misspelt_flag(arg: &Arg, tool_options: &[&str]) -> Option<Diagnostic> {
    let word = arg.spelling();
    let meant = near_miss(&word, tool_options.iter().copied())?;
    let code = if tool_options.contains(&meant) { Code::Usage } else { Code::FlagInvalid };
    let help = match word.split_once('=') {
        Some((name, _)) if name == meant => format!("{meant} takes no value"),
        Some((_, value)) => format!("did you mean {meant}={value}?"),
        None => format!("did you mean {meant}?"),
    };
    Some(code.error(format!("unknown flag `{word}`")).with_help(help).at(&arg.origin()))
}

fn bad_value(arg: &Arg, allowed: &[&str]) -> Option<Diagnostic> {
    if allowed.contains(&arg.text()) {
        return None;
    }
    let message = format!("`{}` is not a value of this flag", arg.value.display());
    Some(invalid(arg, &message).with_help(format!("use {}", series(allowed, "or"))))
}

fn bad_macro_name(arg: &Arg) -> Option<Diagnostic> {
    let starts_a_name = |c: char| c.is_alphabetic() || matches!(c, '_' | '$');
    if arg.value.to_string_lossy().trim_start().starts_with(starts_a_name) {
        return None;
    }
    Some(invalid(arg, "a macro's name must be an identifier").with_help("write -DNAME or -DNAME=VALUE"))
}

fn invalid(arg: &Arg, message: &str) -> Diagnostic {
    Code::FlagInvalid.error(message).at(&arg.origin())
}

/// What the compilers can build, and a plan has no jobs for.
fn unsupported_modes(request: &Request<'_>) -> Vec<Diagnostic> {
    let refusal = |arg: &Arg, what: &str| {
        Code::OffloadUnplanned
            .error(format!("a plan has no jobs for {what}"))
            .with_help("`offload-driver wrap` passes such commands on to the compiler")
            .at(&arg.origin())
    };
    let mut refusals = Vec::new();
    if let Some(arg) = request.flags.last(Flag::OtherOffloading) {
        refusals.push(refusal(arg, "SYCL offloading"));
    }
    if let Some(arg) = stray_openmp_flag(request) {
        refusals.push(refusal(arg, "OpenMP offloading, except with clang, -fopenmp and sources in C or C++"));
    }
    if let Some(arg) = request.flags.other_mode() {
        let help = "if the flag is nvcc's, pass --compiler=nvcc and none of clang's own flags";
        refusals.push(refusal(arg, "this kind of output").with_help(help));
    }
    if let Some(input) = request.inputs.iter().find(|input| is_preprocessed_gpu_source(input)) {
        refusals.push(refusal(input.arg, "a preprocessed GPU source"));
    }
    refusals
}

/// A flag that asks for OpenMP offloading where there can be none.
fn stray_openmp_flag<'a>(request: &Request<'a>) -> Option<&'a Arg> {
    if request.is_openmp {
        return None;
    }
    let flags = &request.flags;
    let has_only_host_sources = request.sources().next().is_some() && !request.has_offloaded_source();
    if has_only_host_sources && flags.is_on(Switch::OpenMp) && flags.has_clang_list() {
        return flags.last(Flag::On(Switch::OpenMp));
    }
    flags.iter().find(|arg| arg.has(Quirk::OpenMpOnly))
}

fn is_preprocessed_gpu_source(input: &Input<'_>) -> bool {
    let extension = input.path.extension().unwrap_or_default();
    input.language == Language::Linked && (extension == "cui" || extension == "hipi")
}

fn unused_link_arguments(request: &Request<'_>) -> Option<Diagnostic> {
    if request.stop == Stop::Link || request.is_nvccs_own {
        return None;
    }
    let files =
        request.inputs.iter().filter(|input| input.language == Language::Linked).map(|input| input.arg);
    let flags = request.flags.iter().filter(|arg| arg.route.recipient == Recipient::Link);
    let unused: Vec<&Arg> = files.chain(flags).collect();
    let first = unused.first()?;
    let mut names = join(unused.iter().take(MOST_UNUSED_SHOWN).map(|arg| arg.origin().text), " ");
    if unused.len() > MOST_UNUSED_SHOWN {
        names += " ...";
    }
    let message = format!("nothing is linked, so this is not used: {names}");
    Some(Code::FlagUnused.warning(message).at(&first.origin()))
}
