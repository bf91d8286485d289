//! Changes some arguments of a command line, and keeps every other byte.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::ptr::from_ref;

use clap_lex::OsStrExt;

use super::arg::Arg;
use super::lexer::CommandLine;
use crate::base::{Code, Diagnostic, System};

/// Which response files are replaced by their words even if nothing in them changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SpellOut {
    None,
    /// Those of `--options-file`, which clang cannot read.
    OptionsFiles,
    /// Those of `@FILE`, which nvcc cannot read.
    AtFiles,
    All,
}

pub(crate) struct Edits<'a> {
    argv: &'a [OsString],
    args: &'a [Arg],
    /// The key is an address, because two arguments can be equal in every field.
    replacements: HashMap<*const Arg, Vec<OsString>>,
}

impl<'a> Edits<'a> {
    pub fn new(command_line: &'a CommandLine) -> Self {
        Self { argv: &command_line.argv, args: &command_line.args, replacements: HashMap::new() }
    }

    /// Puts `words` in the place of the first of `group`, and removes the others.
    pub fn replace(&mut self, group: &[&Arg], words: impl IntoIterator<Item = impl Into<OsString>>) {
        let Some((&first, others)) = group.split_first() else { return };
        self.replacements.insert(from_ref(first), words.into_iter().map(Into::into).collect());
        for &other in others {
            self.remove(other);
        }
    }

    pub fn remove(&mut self, arg: &Arg) {
        self.replacements.insert(from_ref(arg), Vec::new());
    }

    /// Whether `arg` can be changed without changing its neighbours. The words of a changed options file move to the
    /// command line, where nvcc would read a backslash or a single quote differently.
    pub fn can_change(&self, system: &System, arg: &Arg) -> bool {
        if !self.is_from_options_file(arg) {
            return true;
        }
        let path = Path::new(arg.file.as_deref().unwrap_or_default());
        !(system.is_file(path) && system.read_start(path).is_some_and(|text| text.contains(['\\', '\''])))
    }

    /// The error for a change that was made all the same, in a command line for nvcc.
    pub fn unrewritable_file(&self, system: &System) -> Option<Diagnostic> {
        let arg =
            self.args.iter().find(|arg| self.replacement(arg).is_some() && !self.can_change(system, arg))?;
        let (file, flag) = (arg.file.as_deref()?, arg.words[0].display());
        let message = format!("{file} has a backslash or a single quote, so its {flag} cannot be rewritten");
        let help = "move such flags to the command line, or to a file of their own";
        Some(Code::ResponseFile.error(message).with_help(help))
    }

    /// The new command line. A response file in which something changes is replaced by its words.
    pub fn apply(&self, spell_out: SpellOut) -> Vec<OsString> {
        let mut result = Vec::new();
        let mut copied = 0;
        // Each group is one argument of the command line, or all the arguments of one response file.
        for group in self.args.chunk_by(|a, b| a.position == b.position) {
            let first = &group[0];
            if !self.must_spell_out(first, spell_out)
                && group.iter().all(|arg| self.replacement(arg).is_none())
            {
                continue;
            }
            result.extend_from_slice(self.argv.get(copied..first.position).unwrap_or_default());
            for arg in group {
                result.extend_from_slice(self.replacement(arg).unwrap_or(&arg.words));
            }
            copied = first.position + self.words_on_command_line(first);
        }
        result.extend_from_slice(self.argv.get(copied..).unwrap_or_default());
        result
    }

    fn replacement(&self, arg: &Arg) -> Option<&Vec<OsString>> {
        self.replacements.get(&from_ref(arg))
    }

    fn must_spell_out(&self, arg: &Arg, spell_out: SpellOut) -> bool {
        match spell_out {
            SpellOut::None => false,
            SpellOut::OptionsFiles => self.is_from_options_file(arg),
            SpellOut::AtFiles => arg.file.is_some() && !self.is_from_options_file(arg),
            SpellOut::All => arg.file.is_some(),
        }
    }

    fn is_from_options_file(&self, arg: &Arg) -> bool {
        arg.file.is_some() && !self.argv[arg.position].starts_with("@")
    }

    /// How many words the argument takes, or the flag that names its file: two for `--options-file FILE`, and one
    /// for `--options-file=FILE` or `@FILE`.
    fn words_on_command_line(&self, arg: &Arg) -> usize {
        if arg.file.is_none() {
            return arg.words.len();
        }
        let has_separate_value = self.is_from_options_file(arg) && !self.argv[arg.position].contains("=");
        if has_separate_value { 2 } else { 1 }
    }
}
