//! clang's flags in nvcc's spelling, escaped for its list syntax and for the shell that it hands them to.

use std::ffi::{OsStr, OsString};

use clap_lex::OsStrExt;

use crate::base::shell;
use crate::base::text::glued;
use crate::request::args::{Arg, Flag, Recipient, Switch};

/// Lets `-fPIC`, `-Wall` and their kin reach the host compiler, as they do under clang.
pub(super) const FORWARD_UNKNOWN: &str = "-forward-unknown-to-host-compiler";

/// One argument as nvcc takes it. That is no word at all if nvcc has no such thing.
pub(super) fn spell(arg: &Arg) -> Vec<OsString> {
    if is_for_host_compiler(arg) {
        return arg.own_words().iter().map(for_host_compiler).collect();
    }
    let forwarded = |flag: &str| arg.items().into_iter().map(|option| glued(flag, option)).collect();
    match arg.flag {
        Flag::Define => vec![glued("-D", escaped_definition(&arg.value))],
        Flag::On(Switch::FastMath) => vec!["--use_fast_math".into(), arg.words[0].clone()],
        Flag::On(Switch::DeviceLto) => vec!["-dlto".into()],
        Flag::On(Switch::Compress) => vec!["-Xfatbin=--compress-all".into()],
        Flag::DefaultStream => vec![glued("--default-stream=", &arg.value)],
        Flag::PtxasOption | Flag::FatbinaryOption if arg.nvcc.is_some() => arg.words.clone(),
        Flag::PtxasOption => forwarded("-Xptxas="),
        Flag::FatbinaryOption => forwarded("-Xfatbin="),
        _ if arg.route.only_nvcc => arg.words.clone(),
        _ if matches!(arg.route.recipient, Recipient::Planner | Recipient::Offload) => Vec::new(),
        _ => spell_common_flag(arg),
    }
}

/// A flag that both compilers have, though with small differences.
fn spell_common_flag(arg: &Arg) -> Vec<OsString> {
    // nvcc has no GNU dialects, so only its host compiler gets that one.
    if arg.flag == Flag::Standard
        && let Some(year) = arg.value.strip_prefix("gnu++")
    {
        return vec![glued("-std=c++", year), for_host_compiler(glued("-std=", &arg.value))];
    }
    if arg.value.contains(",")
        && !arg.value.starts_with("\"")
        && let Some(name) = arg.name_as_list_of_paths()
    {
        return vec![name.into(), glued(glued("\"", &arg.value), "\"")];
    }
    arg.words.clone()
}

/// Whether nvcc would misread the flag, or forward it unquoted.
pub(super) fn is_for_host_compiler(arg: &Arg) -> bool {
    let is_named_level = arg.flag == Flag::Optimize && !matches!(arg.text(), "0" | "1" | "2" | "3");
    // nvcc's own `-Werror` would take the next word for its value.
    let is_bare_werror = arg.flag == Flag::WarningsAsErrors && arg.value.is_empty();
    // nvcc hands a flag that it does not know to its shell as it is.
    let is_forwarded =
        arg.nvcc.is_none() && arg.route.recipient != Recipient::Planner && arg.route.vendor.is_none();
    let needs_quotes = is_forwarded && !arg.words.iter().all(|word| shell::is_plain(word.as_encoded_bytes()));
    arg.only_for.is_some() || is_named_level || is_bare_werror || needs_quotes
}

/// The value of `-Xcompiler` is a list, whose items reach the shell as they are.
pub(super) fn for_host_compiler(word: impl AsRef<OsStr>) -> OsString {
    let quoted = String::from_utf8_lossy(&shell::quoted(word)).into_owned();
    let escaped = quoted.replace('\\', r"\\").replace(',', r"\,").replace('"', "\\\"");
    format!("-Xcompiler={escaped}").into()
}

/// nvcc splits a value at commas, drops backslashes, and then puts it in double quotes for a shell.
fn escaped_definition(definition: &OsStr) -> OsString {
    let Some(text) = definition.to_str() else { return definition.to_owned() };
    let mut escaped = String::new();
    for c in text.chars() {
        escaped += match c {
            '\\' => r"\\\",
            '$' | '`' if !cfg!(windows) => r"\\",
            ',' | '"' => r"\",
            _ => "",
        };
        escaped.push(c);
    }
    escaped.into()
}

/// For a definition in nvcc's own language: escapes each `$` and backquote that the user has not. `None` if there is
/// none.
pub(super) fn without_expansions(definition: &OsStr) -> Option<String> {
    let text = definition.to_str()?;
    let mut escaped = String::new();
    for c in text.chars() {
        // nvcc halves the backslashes, and the shell needs an odd number of them.
        let backslashes = escaped.chars().rev().take_while(|&earlier| earlier == '\\').count();
        let is_escaped = backslashes / 2 % 2 == 1;
        if matches!(c, '$' | '`') && !is_escaped && !cfg!(windows) {
            escaped += r"\\";
        }
        escaped.push(c);
    }
    if escaped == text { None } else { Some(escaped) }
}
