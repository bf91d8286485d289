//! One argument of a command line.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use super::flag::Flag;
use super::nvcc::option::NvccOption;
use super::route::Route;
use crate::base::Origin;

/// One flag with its value, or one input file.
#[derive(Clone, Debug)]
pub(crate) struct Arg {
    pub flag: Flag,
    pub route: Route,
    /// The option that nvcc takes it for. Where the compiler is another, only if that has no such flag.
    pub nvcc: Option<&'static NvccOption>,
    /// As the user wrote it.
    pub words: Vec<OsString>,
    pub value: OsString,
    /// For `-Xarch_NAME FLAG`, the NAME. The other fields then describe FLAG.
    pub only_for: Option<String>,
    /// For an unknown flag, the word after it, which may be its value.
    pub followed_by: Option<OsString>,
    /// The response file that held it.
    pub file: Option<Arc<str>>,
    /// The index of the command-line word that it starts in, or that named its response file.
    pub position: usize,
}

impl Arg {
    /// The value, for flags whose values are names. Bytes that are not UTF-8 match no name.
    pub fn text(&self) -> &str {
        self.value.to_str().unwrap_or("\u{fffd}")
    }

    /// The words without an `-Xarch_` in front.
    pub fn own_words(&self) -> &[OsString] {
        if self.only_for.is_some() { &self.words[1..] } else { &self.words }
    }

    /// Whether it is nvcc's option of this long name.
    pub fn is_nvccs(&self, long_name: &str) -> bool {
        self.nvcc.is_some_and(|option| option.long == long_name)
    }

    /// The whole argument, pointing at its value.
    pub fn origin(&self) -> Origin {
        let mut origin = Origin::new(self.words.join(OsStr::new(" ")).display());
        let value = self.value.to_string_lossy();
        if !value.is_empty() && origin.text.ends_with(&*value) {
            origin.span.start = origin.text.len() - value.len();
        }
        origin.file = self.file.clone();
        origin
    }
}
