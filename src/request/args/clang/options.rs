//! Every option of clang 17 to 23, as `tools/record-clang-options` found them.

/// Each line has a name, and how many of the following words the option takes. A name that ends in `*` stands for
/// every word that starts with it. The lines are sorted.
const TABLE: &str = include_str!("options.txt");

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
        && let Some(separate_values) = values_of(text)
    {
        return Some(ClangOption { name: text, separate_values });
    }
    let starts = (2..=text.len()).filter_map(|length| text.get(..length));
    let possible_names = starts.take_while(|start| starts_some_name(start));
    possible_names
        .filter_map(|name| Some(ClangOption { name, separate_values: values_of(&format!("{name}*"))? }))
        .last()
}

fn starts_some_name(start: &str) -> bool {
    table_from(start).starts_with(start)
}

fn values_of(name: &str) -> Option<usize> {
    let line = table_from(name).lines().next()?;
    line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()
}

/// The table from its first line that does not sort before `name`. The search is in the text itself, since splitting
/// that into lines would be a quarter of a plan's work.
fn table_from(name: &str) -> &'static str {
    let (mut low, mut high) = (0, TABLE.len());
    while low < high {
        let middle = (low + high) / 2;
        let start = TABLE[..middle].rfind('\n').map_or(0, |end| end + 1);
        let line = TABLE[start..].split_inclusive('\n').next().unwrap_or_default();
        if line < name {
            low = start + line.len();
        } else {
            high = start;
        }
    }
    &TABLE[low..]
}

#[cfg(test)]
mod tests {
    use super::{TABLE, values_of};

    #[test]
    fn every_recorded_name_is_found() {
        assert!(TABLE.is_ascii() && TABLE.lines().count() > 3000);
        for (name, values) in TABLE.lines().map(|line| line.rsplit_once(' ').unwrap()) {
            assert_eq!(values_of(name), values.parse().ok(), "{name}");
        }
        assert_eq!(["", "-", "~", "--CLASS"].map(values_of), [None; 4]);
    }
}
