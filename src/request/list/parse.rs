//! Reads a list from text, which holds items (`sm_80,sm_90`) or a compiler's flags (`-arch=sm_80`).

use std::ffi::OsString;

use super::arch_list::{Action, ArchList};
use super::flags::{add_codes, each_word, invalid_flag, read_gencode};
use super::item::has_words;
use super::other_tools::items_in_flag;
use crate::base::{Code, Diagnostic, Diagnostics, Origin, System};
use crate::gpu::Sm;
use crate::request::args::{self, Arg, CommandLine, Flag, ToolOption, architecture_words};

impl ArchList {
    /// Reads the value of `origin`: items, the architecture flags of clang or nvcc, or a mix of them.
    pub fn parse(system: &System, origin: &Origin, diagnostics: &mut Diagnostics) -> Self {
        let text = origin.value();
        let has_flags = architecture_words(text).any(|word| word.starts_with('-'));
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

impl ArchList {
    /// Reads the value of `origin`, if it is such a list. Says whether it is.
    pub(super) fn read_groups(&mut self, origin: &Origin, diagnostics: &mut Diagnostics) -> bool {
        let text = origin.value();
        let is_rules_cuda = architecture_words(text).any(|word| split_source(word).is_some());
        if !is_rules_cuda && !is_gencode(text) {
            return false;
        }
        for group in groups(text) {
            let outcome = if is_gencode(group) {
                read_gencode(self, &origin.narrowed(group))
            } else if is_rules_cuda {
                read_rules_cuda(self, &origin.narrowed(group))
            } else {
                self.read_items(Action::Add, &origin.narrowed(group), diagnostics);
                Ok(())
            };
            if let Err(error) = outcome {
                self.report_unread(error, diagnostics);
                break;
            }
        }
        true
    }
}

/// CuPy hands each group to nvcc's `-gencode`.
fn is_gencode(text: &str) -> bool {
    architecture_words(text).any(|word| word.starts_with("arch="))
}

/// A `;` ends a group. So does white space, unless a comma or a colon stands beside it.
fn groups(text: &str) -> Vec<&str> {
    let (mut groups, mut start, mut last_visible) = (Vec::new(), 0, ';');
    for (at, character) in text.char_indices() {
        let follows_space = !character.is_whitespace() && text[..at].ends_with(char::is_whitespace);
        let is_joined = matches!(last_visible, ',' | ':' | '[') || matches!(character, ',' | ':' | ']');
        if character == ';' {
            groups.push(&text[start..at]);
            start = at + 1;
        } else if follows_space && !is_joined {
            groups.push(&text[start..at]);
            start = at;
        }
        if !character.is_whitespace() {
            last_visible = character;
        }
    }
    groups.push(&text[start..]);
    groups.into_iter().map(str::trim).filter(|group| has_words(group)).collect()
}

/// `compute_80:sm_80,sm_86`. Without the part before the colon, the oldest of the codes takes its place.
fn read_rules_cuda(list: &mut ArchList, group: &Origin) -> Result<(), Diagnostic> {
    let (source, codes) = match split_source(group.value()) {
        Some((source, codes)) => (each_word(source, group).pop(), each_word(codes, group)),
        None => {
            let codes = each_word(group.value(), group);
            let oldest =
                codes.iter().filter_map(|code| Sm::parse_bare(code.value().split_once('_')?.1)).min();
            (oldest.map(|sm| Origin::new(sm.virtual_name())), codes)
        }
    };
    match source {
        Some(source) if !codes.is_empty() => add_codes(list, &source, &codes),
        _ => Err(Code::ArchUnknown
            .error("this is no item of a rules_cuda list")
            .with_help("write compute_80:compute_80,sm_80, with a `;` between two such items")
            .at(group)),
    }
}

/// The virtual architecture before a colon, and what follows it.
fn split_source(text: &str) -> Option<(&str, &str)> {
    let (source, codes) = text.split_once(':')?;
    match architecture_words(source).collect::<Vec<_>>()[..] {
        [word] if word.starts_with("compute_") || word.starts_with("lto_") => Some((word, codes)),
        _ => None,
    }
}
