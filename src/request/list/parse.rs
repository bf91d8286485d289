//! Reads a list from text, which holds items (`sm_80,sm_90`) or a compiler's flags (`-arch=sm_80`).

use std::ffi::OsString;

use super::arch_list::{Action, ArchList};
use super::flags::invalid_flag;
use super::other_tools::items_in_flag;
use super::words::words;
use crate::base::{Diagnostics, Origin, System};
use crate::request::args::{self, Arg, CommandLine, Flag, ToolOption};

impl ArchList {
    /// Reads the value of `origin`: items, the architecture flags of clang or nvcc, or a mix of them.
    pub fn parse(system: &System, origin: &Origin, diagnostics: &mut Diagnostics) -> Self {
        let text = origin.value();
        let has_flags = words(text).any(|word| word.starts_with('-'));
        if has_flags {
            let command_line = CommandLine::read(system, &split_command_line(text), &[]);
            diagnostics.extend(command_line.errors());
            return Self::from_words(&command_line.args, diagnostics);
        }
        let mut list = Self::default();
        list.read_text(origin, diagnostics);
        list
    }

    fn read_text(&mut self, origin: &Origin, diagnostics: &mut Diagnostics) {
        if !self.read_groups(origin, diagnostics) {
            self.read_items(Action::Add, origin, diagnostics);
        }
    }

    /// Reads arguments that name no source files. Each argument that is not a flag holds items instead.
    pub fn from_words(args: &[Arg], diagnostics: &mut Diagnostics) -> Self {
        let mut list = Self::default();
        // Neighbouring flags are read together, because `-arch` and `-code` depend on each other.
        for group in args.chunk_by(|left, right| is_flag(left) && is_flag(right)) {
            match group {
                [items] if !is_flag(items) => list.read_text(&items_of(items), diagnostics),
                flags => list.append(Self::from_flags(flags, diagnostics)),
            }
        }
        for arg in args {
            if arg.flag == Flag::Unknown {
                list.report_if_misspelled(arg, diagnostics);
            }
        }
        list
    }

    /// Unknown flags are ignored, so that a whole command line can be pasted. But one that is nearly a known
    /// flag may have been meant to name a target.
    fn report_if_misspelled(&mut self, unknown: &Arg, diagnostics: &mut Diagnostics) {
        let spelled = unknown.spelling();
        if let Some(meant) = args::near_miss(&spelled, []) {
            let error = invalid_flag(&format!("unknown flag `{spelled}`"), &unknown.origin());
            self.report_unread(error.with_help(format!("did you mean {meant}?")), diagnostics);
        }
    }
}

fn is_flag(arg: &Arg) -> bool {
    arg.flag != Flag::Input && items_in_flag(&arg.origin().text).is_none()
}

fn items_of(arg: &Arg) -> Origin {
    let whole = Origin { file: arg.file.clone(), ..Origin::new(arg.origin().text) };
    whole.narrowed(items_in_flag(whole.value()).unwrap_or(whole.value()))
}

fn split_command_line(text: &str) -> Vec<OsString> {
    let mut arguments = split_like_a_shell(text);
    // A single argument may be a whole command line in quotes.
    if let [quoted] = arguments.as_slice() {
        arguments = split_like_a_shell(quoted);
    }
    arguments.into_iter().map(OsString::from).collect()
}

/// Text with an unclosed quote cannot be split, and stays one argument.
fn split_like_a_shell(text: &str) -> Vec<String> {
    args::split_words(text).unwrap_or_else(|| vec![text.to_owned()])
}

/// Reads the arguments of `resolve`. A script may have quoted several flags as one word.
pub(crate) fn command_line_of_list(
    system: &System,
    words: &[OsString],
    tool_options: &[ToolOption],
) -> CommandLine {
    let unquoted = |word: &OsString| match word
        .to_str()
        .filter(|text| args::holds_arch_flags(text))
        .and_then(args::split_words)
    {
        Some(flags) => flags.into_iter().map(OsString::from).collect(),
        None => vec![word.clone()],
    };
    CommandLine::read(system, &words.iter().flat_map(unquoted).collect::<Vec<_>>(), tool_options)
}
