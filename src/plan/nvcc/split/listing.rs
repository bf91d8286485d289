//! What `nvcc --dryrun` prints: nvcc's own warnings, the variables that it sets, and a line for each step.

use super::shell_words::{is_name_character, shell_words};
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
    Step(Step),
    /// The arguments for the archiver that this host compiler names.
    Archiver {
        host_compiler: String,
        arguments: Vec<String>,
    },
    /// nvcc makes a make rule of the files that it has just preprocessed, and writes it here or prints it.
    Dependencies {
        output: Option<String>,
    },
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
