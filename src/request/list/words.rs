//! Splits the text of a list into words.

use crate::base::text::BYTE_ORDER_MARK;

/// What stays around a word when a list is copied from a script, from JSON or from a web page.
const QUOTES_AND_BRACKETS: [char; 6] = ['"', '\'', '[', ']', '“', '”'];

/// The words of a list, as slices of `text`. Every tool's separator is accepted, and empty words are skipped.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator)
        .map(|word| word.trim_matches(QUOTES_AND_BRACKETS))
        .filter(|word| !word.is_empty())
}

pub(super) fn has_words(text: &str) -> bool {
    words(text).next().is_some()
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | BYTE_ORDER_MARK)
}
