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
    pub(in crate::request::args) long: &'static str,
    pub(in crate::request::args) short: &'static str,
    pub(crate) value: Value,
}

impl NvccOption {
    pub(crate) const fn new(long: &'static str, short: &'static str, value: Value) -> Self {
        Self { long, short, value }
    }

    /// Whether `name` is one of its two. The word has a value after `=` if `has_value`.
    pub(crate) fn is_named(&self, name: &OsStr, has_value: bool) -> bool {
        (name == self.long || name == self.short) && !(has_value && self.value == Value::Without)
    }

    /// The `3` of `-O3`.
    pub(crate) fn joined_value<'a>(&self, word: &'a OsStr) -> Option<&'a OsStr> {
        if self.value == Value::Joinable { word.strip_prefix(self.short) } else { None }
    }
}
