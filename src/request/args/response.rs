//! Response files: `@file` and nvcc's `--options-file`.

use std::path::Path;

use super::problem::Unreadable;
use crate::base::System;
use crate::base::text::decode_utf8;

/// Whose rules split a file into words.
#[derive(Clone, Copy)]
pub(super) enum Quoting {
    Clang,
    Nvcc,
}

/// The words of a file. Its size is taken from `bytes_left`.
pub(super) fn read(
    system: &System,
    path: &Path,
    quoting: Quoting,
    bytes_left: &mut u64,
) -> Result<Vec<String>, Unreadable> {
    let bytes =
        system.read_at_most(path, *bytes_left + 1).map_err(|error| Unreadable::Io(error.to_string()))?;
    *bytes_left = bytes_left.checked_sub(bytes.len() as u64).ok_or(Unreadable::TooLarge)?;
    let text = decode_utf8(&bytes).filter(|text| !text.contains('\0')).ok_or(Unreadable::NotText)?;
    let words = match quoting {
        Quoting::Clang => split_words(text),
        Quoting::Nvcc => split_as_nvcc(text),
    };
    words.ok_or(Unreadable::OpenQuote)
}

/// A single quote is text to nvcc. It unquotes each word twice, so `\"` is dropped, and only `\\\"` leaves a quote.
fn split_as_nvcc(text: &str) -> Option<Vec<String>> {
    let words = split_at_quotes(text, &['"'])?;
    let unquoted =
        |word: &String| word.split("\\\"").map(|part| part.replace('"', "")).collect::<Vec<_>>().join("\\\"");
    Some(words.iter().map(unquoted).collect())
}

/// Splits as clang does, which is not as a shell does: `#` and `$` are text, and a backslash escapes
/// inside both kinds of quotes. `None` means that a quote is left open.
pub(crate) fn split_words(text: &str) -> Option<Vec<String>> {
    split_at_quotes(text, &['"', '\''])
}

fn split_at_quotes(text: &str, quotes: &[char]) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut open_quote = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let continues_line = c == '\\' && matches!(chars.peek(), Some('\r' | '\n'));
        if continues_line {
            chars.next_if_eq(&'\r');
            chars.next_if_eq(&'\n');
        } else if c == '\\' {
            word.get_or_insert_default().push(chars.next().unwrap_or('\\'));
        } else if open_quote == Some(c) {
            open_quote = None;
        } else if open_quote.is_none() && quotes.contains(&c) {
            open_quote = Some(c);
            // `""` is a word too.
            word.get_or_insert_default();
        } else if open_quote.is_none() && matches!(c, ' ' | '\t' | '\r' | '\n') {
            words.extend(word.take());
        } else {
            word.get_or_insert_default().push(c);
        }
    }
    if open_quote.is_some() {
        return None;
    }
    words.extend(word);
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::{split_as_nvcc, split_words};

    /// nvcc 12.9's dry run shows these macros.
    #[test]
    fn an_options_file_is_split_as_nvcc_splits_it() {
        let words = split_as_nvcc(r#"-DA='q' -DB="a b" -DC=\"s\" -DD=\\\"s\\\" -DE=it's"#).unwrap();
        assert_eq!(words, ["-DA='q'", "-DB=a b", "-DC=s", r#"-DD=\"s\""#, "-DE=it's"]);
    }

    #[test]
    fn words_are_split_as_clang_splits_them() {
        let words = split_words("-DA='x y' \"-DB=\\\"q\\\"\"\r\n\r\n\t-DC=#$ a\\ b \\\r\n -c\r\n").unwrap();
        assert_eq!(words, ["-DA=x y", "-DB=\"q\"", "-DC=#$", "a b", "-c"]);
        assert_eq!(split_words("-DA='open"), None);
        assert_eq!(split_words("-DA=1\u{a0}2\u{2003}3").unwrap().len(), 1);
    }
}
