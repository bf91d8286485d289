//! Every option of clang 17 to 23, as `tools/record-clang-options` found them.

/// Each line has a name, and how many of the following words the option takes. A name that ends in `*` stands for
/// every word that starts with it. The lines are sorted.
const TABLE: &str = include_str!("options.txt");

/// Where each line starts. The compiler finds that, since it would be a quarter of a plan's work.
static LINE_STARTS: [u32; MOST_LINES] = {
    let (mut starts, mut line, mut at) = ([TABLE.len() as u32; MOST_LINES], 0, 0);
    while at < TABLE.len() {
        if at == 0 || TABLE.as_bytes()[at - 1] == b'\n' {
            (starts[line], line) = (at as u32, line + 1);
        }
        at += 1;
    }
    starts
};

const MOST_LINES: usize = 4096;
const LONGEST_NAME: usize = 80;

pub(crate) struct ClangOption<'a> {
    /// The part of the word that is not a joined value.
    pub name: &'a str,
    pub separate_values: usize,
}

/// As in clang, the longest name that fits wins.
pub(crate) fn find(word: &[u8]) -> Option<ClangOption<'_>> {
    let text = word[..word.len().min(LONGEST_NAME)].utf8_chunks().next()?.valid();
    if text.len() == word.len()
        && !text.ends_with('*')
        && let Some(separate_values) = values_of(text, " ")
    {
        return Some(ClangOption { name: text, separate_values });
    }
    let starts = (2..=text.len()).filter_map(|length| text.get(..length));
    let possible_names = starts.take_while(|start| table_from(start).starts_with(start));
    possible_names
        .filter_map(|name| Some(ClangOption { name, separate_values: values_of(name, "* ")? }))
        .last()
}

/// `ending` stands between the name and its number.
fn values_of(name: &str, ending: &str) -> Option<usize> {
    let line = table_from(&[name, ending].concat()).strip_prefix(name)?.strip_prefix(ending)?;
    line.lines().next()?.parse().ok()
}

/// The table from its first line that does not sort before `name`.
fn table_from(name: &str) -> &'static str {
    let line = LINE_STARTS.partition_point(|&at| (at as usize) < TABLE.len() && &TABLE[at as usize..] < name);
    &TABLE[LINE_STARTS[line] as usize..]
}

#[cfg(test)]
mod tests {
    use super::{TABLE, values_of};

    #[test]
    fn every_recorded_name_is_found() {
        assert!(TABLE.is_ascii() && TABLE.lines().count() > 3000);
        for (name, values) in TABLE.lines().map(|line| line.rsplit_once(' ').unwrap()) {
            assert_eq!(values_of(name, " "), values.parse().ok(), "{name}");
        }
        assert_eq!(["", "-", "~", "--CLASS"].map(|name| values_of(name, " ")), [None; 4]);
    }
}
