//! One of nvcc's options, and how nvcc recognises it in a word. `nvcc/options.rs` lists them all.

use std::ffi::OsStr;

use clap_lex::OsStrExt;

/// How an option's value attaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Without,
    /// `-o FILE` or `-o=FILE`
    Separate,
    /// The same, but it may be left out.
    Optional,
    /// Also `-O3`.
    Joinable,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NvccOption {
    pub long: &'static str,
    pub(crate) short: &'static str,
    pub(crate) value: Value,
}

impl NvccOption {
    pub(crate) const fn new(long: &'static str, short: &'static str, value: Value) -> Self {
        Self { long, short, value }
    }

    /// What follows the option's name in `word`, if that is nothing or `=VALUE`.
    pub(crate) fn after_name<'a>(&self, word: &'a OsStr) -> Option<&'a OsStr> {
        let mut rests = [self.long, self.short].into_iter().filter_map(|name| word.strip_prefix(name));
        rests.find(|rest| rest.is_empty() || (self.value != Value::Without && rest.starts_with("=")))
    }

    /// The `3` of `-O3`.
    pub(crate) fn joined_value<'a>(&self, word: &'a OsStr) -> Option<&'a OsStr> {
        if self.value == Value::Joinable { word.strip_prefix(self.short) } else { None }
    }
}
