//! Why a part of a command line could not be read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::{Code, Diagnostic, Origin};

pub(super) const MOST_RESPONSE_BYTES: u64 = 16 << 20;
pub(super) const MOST_RESPONSE_DEPTH: usize = 32;
pub(super) const MOST_RESPONSE_FILES: usize = 10_000;
pub(super) const MOST_WORDS: usize = 200_000;

#[derive(Clone, Debug)]
pub(super) enum LexProblem {
    /// The flag is the last word, or its value is empty.
    MissingValue(Origin),
    /// `-Xarch_` stands before a flag that cannot be given to some passes only.
    BadXarch { flag: OsString, origin: Origin },
    /// The words of this file cannot be read.
    ResponseFile { path: PathBuf, cause: Unreadable, origin: Origin },
    /// The command line and its response files have more than `MOST_WORDS`.
    TooManyWords,
    /// They name more than `MOST_RESPONSE_FILES`.
    TooManyResponseFiles,
}

/// Why a response file gave no words.
#[derive(Clone, Debug)]
pub(super) enum Unreadable {
    Io(String),
    NotText,
    OpenQuote,
    IncludesItself,
    /// It can be read only once, and is meant for the compiler.
    Pipe,
    TooDeep,
    TooLarge,
}

impl LexProblem {
    /// Whether an unknown number of words is missing from the command line.
    pub fn loses_words(&self) -> bool {
        match self {
            Self::MissingValue(_) | Self::BadXarch { .. } => false,
            Self::ResponseFile { .. } | Self::TooManyWords | Self::TooManyResponseFiles => true,
        }
    }

    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::MissingValue(origin) => {
                Code::FlagInvalid.error(format!("`{}` needs a value", origin.text)).at(origin)
            }
            Self::BadXarch { flag, origin } => Code::FlagInvalid
                .error(format!("`{}` cannot follow `-Xarch_`", flag.display()))
                .with_help("-Xarch_ takes one word that the compiler's pass reads, such as -DNAME or -O3")
                .at(origin),
            Self::ResponseFile { path, cause, origin } => cause.diagnostic(path).at(origin),
            Self::TooManyWords => past_limit(format!("there are more than {MOST_WORDS} arguments")),
            Self::TooManyResponseFiles => {
                past_limit(format!("there are more than {MOST_RESPONSE_FILES} response files"))
            }
        }
    }
}

impl Unreadable {
    pub fn is_past_limit(&self) -> bool {
        matches!(self, Self::TooDeep | Self::TooLarge)
    }

    fn diagnostic(&self, path: &Path) -> Diagnostic {
        let path = path.display();
        let cannot_read =
            |cause: &str| Code::ResponseFile.error(format!("cannot read the response file {path}: {cause}"));
        match self {
            Self::Io(cause) => cannot_read(cause),
            Self::NotText => cannot_read("it is not UTF-8 text").with_help("save it as UTF-8"),
            Self::OpenQuote => cannot_read("a quote is never closed"),
            Self::Pipe => cannot_read("it is no regular file, so the compiler would find it empty"),
            Self::IncludesItself => {
                Code::ResponseFile.error(format!("the response file {path} includes itself"))
            }
            Self::TooDeep => {
                past_limit(format!("response files are nested past the limit of {MOST_RESPONSE_DEPTH}"))
            }
            Self::TooLarge => {
                let limit = MOST_RESPONSE_BYTES >> 20;
                past_limit(format!("with {path}, response files are past the limit of {limit} MiB"))
            }
        }
    }
}

fn past_limit(message: String) -> Diagnostic {
    Code::LimitExceeded.error(message)
}
