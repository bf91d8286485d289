//! Tells a command line that is written for nvcc from one that is written in clang's style.

use super::args::{Arg, CommandLine, Flag, Flags, Grammar, NvccSetting, Recipient};
use crate::base::{Code, Diagnostic};

/// Whether nvcc can be given the command line as it is, but for single flags. Otherwise it is in clang's style, and
/// the plan writes nvcc's commands anew.
pub(super) fn is_written_for_nvcc(command_line: &CommandLine, flags: &Flags<'_>) -> bool {
    let has_word_that_only_clang_skips = command_line.argv.iter().any(|word| word.is_empty() || word == "--");
    if command_line.grammar != Grammar::Nvcc
        || has_word_that_only_clang_skips
        || flags.iter().any(shapes_clangs_jobs)
    {
        return false;
    }
    // `--offload-arch` brings clang's style with it, unless the command asks for something that clang has no word for.
    let has_clang_list = flags.has_clang_list();
    !has_clang_list || flags.other_mode().is_some() || flags.nvcc(NvccSetting::OutputFolder).is_some()
}

/// Whether it is a flag of clang that changes which jobs there are, such as `--offload-device-only`.
fn shapes_clangs_jobs(arg: &Arg) -> bool {
    if arg.nvcc.is_some() || arg.flag.is_clang_arch() || arg.flag.is_only_for_this_tool() {
        return false;
    }
    matches!(arg.route.recipient, Recipient::Planner | Recipient::Offload)
        || arg.only_for.is_some()
        || matches!(
            arg.flag,
            Flag::OtherMode(_) | Flag::OtherOffloading | Flag::ForOpenMpTarget | Flag::Stop(_)
        )
}

/// For a command line that is about to be planned for clang, and is plainly nvcc's.
pub(crate) fn note_if_meant_for_nvcc(flags: &Flags<'_>) -> Option<Diagnostic> {
    let has_clang_list = flags.has_clang_list();
    let gives_it_away = |arg: &&Arg| match arg.flag {
        Flag::Language => arg.value == "cu",
        _ => !has_clang_list && (arg.flag.is_nvcc_arch() || arg.nvcc.is_some()),
    };
    let arg = flags.iter().find(gives_it_away)?;
    let note =
        Diagnostic::note(Code::CompilerMismatch, "this is nvcc's command line, but the plan is for clang");
    Some(note.with_help("pass --compiler=nvcc, or --compiler=clang if clang is meant").at(&arg.origin()))
}
