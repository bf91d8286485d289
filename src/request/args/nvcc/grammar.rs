//! Reads a word as nvcc does.

use std::ffi::OsStr;

use clap_lex::OsStrExt;

use super::option::{NvccOption, Value};
use super::options::NVCC_OPTIONS;

pub(crate) struct NvccFlag<'a> {
    pub option: &'static NvccOption,
    pub value: ValueAt<'a>,
}

pub(crate) enum ValueAt<'a> {
    Nowhere,
    SameWord(&'a OsStr),
    NextWord,
}

/// `None` for a word that nvcc does not take for one of its options. It may still be a flag of clang.
pub(crate) fn recognise<'a>(word: &'a OsStr, next: Option<&OsStr>) -> Option<NvccFlag<'a>> {
    let flag = by_whole_name(word, next).or_else(|| with_joined_value(word))?;
    let value = match flag.value {
        ValueAt::Nowhere => return Some(flag),
        ValueAt::SameWord(value) => value,
        ValueAt::NextWord => next.unwrap_or_default(),
    };
    if is_meant_as_clangs(flag.option, value.to_str().unwrap_or_default()) { None } else { Some(flag) }
}

fn by_whole_name<'a>(word: &'a OsStr, next: Option<&OsStr>) -> Option<NvccFlag<'a>> {
    let (name, joined) = word.split_once("=").map_or((word, None), |(name, value)| (name, Some(value)));
    let option = NVCC_OPTIONS.iter().find(|option| option.is_named(name, joined.is_some()))?;
    let value = match (joined, option.value) {
        (Some(value), _) => ValueAt::SameWord(value),
        (None, Value::Without) => ValueAt::Nowhere,
        (None, Value::Optional) if next.is_none_or(|next| next.starts_with("-")) => ValueAt::Nowhere,
        (None, _) => ValueAt::NextWord,
    };
    Some(NvccFlag { option, value })
}

fn with_joined_value(word: &OsStr) -> Option<NvccFlag<'_>> {
    NVCC_OPTIONS
        .iter()
        .find_map(|option| Some(NvccFlag { option, value: ValueAt::SameWord(option.joined_value(word)?) }))
}

/// Both compilers have these names, and nvcc would refuse the value: `-Os`, `-target`, `-x cuda`, `-Werror -c`.
fn is_meant_as_clangs(option: &NvccOption, value: &str) -> bool {
    match option.long {
        "--optimize" | "--threads" => value.parse::<u32>().is_err(),
        "--x" => !matches!(value, "c" | "c++" | "cu"),
        "--std" => !value.starts_with("c++"),
        "--Werror" => value.is_empty() || value.starts_with('-') || value.contains(['.', '/']),
        _ => false,
    }
}
