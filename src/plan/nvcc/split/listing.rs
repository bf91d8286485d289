//! What `nvcc --dryrun` prints: nvcc's own warnings, the variables that it sets, and a line for each step.

use std::iter::Peekable;
use std::str::Chars;

use super::step::Step;
use crate::plan::unsplit::Unsplit;

const STEP: &str = "#$ ";
const FILTER: &str = "-- Filter Dependencies --";

#[derive(Default)]
pub(super) struct Listing {
    /// In order. A later value takes the place of an earlier one.
    pub variables: Vec<(String, String)>,
    pub lines: Vec<Line>,
    pub warnings: String,
}

pub(super) enum Line {
    /// A program with its arguments.
    Step(Step),
    /// The arguments for the archiver that this host compiler names.
    Archiver { host_compiler: String, arguments: Vec<String> },
    /// nvcc makes a make rule of the files that it has just preprocessed, and writes it here or prints it.
    Dependencies { output: Option<String> },
    /// nvcc deletes this file.
    Remove(String),
}

impl Listing {
    pub fn parse(text: &str) -> Result<Self, Unsplit> {
        let mut listing = Self::default();
        for line in text.lines().filter(|line| !line.is_empty()) {
            let not_understood = || Unsplit::not_understood(abridged(line));
            if line.starts_with("nvcc warning") {
                listing.warnings += &format!("{line}\n");
                continue;
            }
            let step = line.strip_prefix(STEP).ok_or_else(not_understood)?;
            match step.split_once('=') {
                Some((name, value)) if name.chars().all(is_name_character) => {
                    listing.variables.push((name.to_owned(), value.to_owned()));
                }
                _ => listing.lines.push(Line::parse(step, &listing.variables).ok_or_else(not_understood)?),
            }
        }
        Ok(listing)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

impl Line {
    pub fn step(&self) -> Option<&Step> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }

    fn parse(text: &str, variables: &[(String, String)]) -> Option<Self> {
        // nvcc does these two itself, so their paths are not quoted.
        if let Some(path) = text.strip_prefix("rm ") {
            return Some(Self::Remove(path.to_owned()));
        }
        if let Some(rest) = text.strip_prefix(FILTER) {
            let output = if rest.is_empty() { None } else { Some(rest.strip_prefix(" > ")?.to_owned()) };
            return Some(Self::Dependencies { output });
        }
        let text = without_redirections(text);
        if let Some((compiler, rest)) =
            text.strip_prefix("\"`").and_then(|rest| rest.split_once(" -print-prog-name=ar`\""))
        {
            let [host_compiler] = shell_words(compiler, variables)?.try_into().ok()?;
            return Some(Self::Archiver { host_compiler, arguments: shell_words(rest, variables)? });
        }
        Step::recognise(shell_words(text, variables)?).map(Self::Step)
    }
}

/// With `--threads`, nvcc collects what each step prints: `> /tmp/tmpxft_1_stdout 2>/tmp/tmpxft_1_stderr`.
fn without_redirections(text: &str) -> &str {
    match text.rsplit_once(" > ") {
        Some((command, files)) if files.contains("_stdout 2>") && files.trim_end().ends_with("_stderr") => {
            command
        }
        _ => text,
    }
}

/// A step has hundreds of characters, of which the program and the user's flags stand at the two ends.
fn abridged(line: &str) -> String {
    const AT_EACH_END: usize = 60;
    let chars: Vec<char> = line.trim_start_matches(STEP).trim_end().chars().collect();
    if chars.len() <= 3 * AT_EACH_END {
        return chars.into_iter().collect();
    }
    let (start, end) = (&chars[..AT_EACH_END], &chars[chars.len() - AT_EACH_END..]);
    format!("{} ... {}", String::from_iter(start), String::from_iter(end))
}

/// Outside quotes, each of these makes a shell do more than pass text on.
const ACTIVE: &str = "$`;&|<>()*?[{~#!";

/// `None` where a shell would do anything but remove quotes and put in one of `variables`.
pub(super) fn shell_words(line: &str, variables: &[(String, String)]) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            ' ' | '\t' => words.extend(word.take()),
            '"' => read_double_quoted(&mut chars, word.get_or_insert_default(), variables)?,
            '\'' => read_single_quoted(&mut chars, word.get_or_insert_default())?,
            '\\' => word.get_or_insert_default().push(chars.next()?),
            _ if ACTIVE.contains(c) => return None,
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    Some(words)
}

fn read_single_quoted(chars: &mut Peekable<Chars<'_>>, word: &mut String) -> Option<()> {
    loop {
        match chars.next()? {
            '\'' => return Some(()),
            c => word.push(c),
        }
    }
}

fn read_double_quoted(
    chars: &mut Peekable<Chars<'_>>,
    word: &mut String,
    variables: &[(String, String)],
) -> Option<()> {
    loop {
        match chars.next()? {
            '"' => return Some(()),
            '`' => return None,
            // Before any other character, a backslash is text.
            '\\' => word.push(chars.next_if(|next| "\"\\$`".contains(*next)).unwrap_or('\\')),
            '$' => {
                let name: String = std::iter::from_fn(|| chars.next_if(|&c| is_name_character(c))).collect();
                let (_, value) = variables.iter().rfind(|(known, _)| *known == name)?;
                word.push_str(value);
            }
            c => word.push(c),
        }
    }
}

pub(super) fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::shell_words;

    #[test]
    fn quotes_are_removed_and_known_variables_put_in() {
        let variables = [("CICC_PATH".to_owned(), "/my cuda".to_owned())];
        let line = r#""$CICC_PATH/cicc"  -D "A=\"x\" \$y \n" '$(z)' a\ b "" "/usr"/g++ "#;
        let expected = ["/my cuda/cicc", "-D", r#"A="x" $y \n"#, "$(z)", "a b", "", "/usr/g++"];
        assert_eq!(shell_words(line, &variables).unwrap(), expected);
    }

    #[test]
    fn whatever_a_shell_would_act_on_is_refused() {
        for line in
            ["a; b", "a > b", "a *.o", "\"$HOME\"", "\"$(b)\"", "\"`b`\"", "~/a", "a # b", "\"a", "'a", "a\\"]
        {
            assert_eq!(shell_words(line, &[]), None, "{line}");
        }
    }
}
