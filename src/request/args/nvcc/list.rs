//! nvcc's syntax for the values that are lists.

use std::ffi::OsString;

use crate::request::args::row::Holds;

/// A comma separates two items, unless it stands in double quotes. In a path the quotes are dropped. In any other item
/// they stay, and a backslash takes away the meaning of the next character.
pub(crate) fn nvcc_items(list: &str, holds: Holds) -> Vec<OsString> {
    let is_path = matches!(holds, Holds::Place | Holds::FileToRead | Holds::FileToWrite);
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = list.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if !is_path && !cfg!(windows) => item.extend(characters.next()),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            '"' if is_path => {}
            _ => item.push(character),
        }
        is_quoted ^= character == '"';
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    // Options reach their program through a shell, which splits them again.
    if matches!(holds, Holds::OptionsFor(_))
        && let Some(words) = shlex::split(&items.join(" "))
    {
        items = words;
    }
    items.into_iter().map(OsString::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::request::args::row::Subtool;

    /// The dry run of nvcc 12.9 shows these.
    #[test]
    fn a_list_is_split_as_nvcc_splits_it() {
        let macros = nvcc_items(r#"A="a,b",B\,C,,D='e,f',G\\h\i"#, Holds::Text);
        assert_eq!(macros, [r#"A="a,b""#, "B,C", "D='e", "f'", r"G\hi"]);
        assert_eq!(nvcc_items(r#""a,b",c\,d e"#, Holds::Place), ["a,b", r"c\", "d e"]);
        let options = nvcc_items(r#"-MD -MF,"a b",-Wl\,-s"#, Holds::OptionsFor(Subtool::HostCompiler));
        assert_eq!(options, ["-MD", "-MF", "a b", "-Wl,-s"]);
    }
}
