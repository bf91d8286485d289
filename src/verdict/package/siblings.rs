//! The files of a package of which a program loads only the one that fits.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;

use super::file_parts::FileParts;
use super::names::{without_architecture, without_release};

#[derive(PartialEq, Eq, Hash)]
enum Kin {
    /// Bare images that are named for an architecture, by their folder. Each GPU has a different set of them.
    Images(String),
    /// The path, without architectures.
    Architectures(String),
    /// The path, without releases. A file without siblings is alone under it.
    Releases(String),
}

/// Each group has the numbers of its `files`.
pub(super) fn sibling_groups(files: &[FileParts<'_>]) -> Vec<Vec<usize>> {
    let patterns: Vec<String> = files.iter().map(pattern_of).collect();
    let mut namesakes: HashMap<&String, usize> = HashMap::new();
    for pattern in &patterns {
        *namesakes.entry(pattern).or_default() += 1;
    }
    let mut groups: IndexMap<Kin, Vec<usize>> = IndexMap::new();
    for (number, (file, pattern)) in files.iter().zip(&patterns).enumerate() {
        let kin = if pattern.contains('*') && file.member.file.system.is_none() {
            Kin::Images(pattern.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned())
        } else if pattern.contains('*') && namesakes[pattern] > 1 {
            Kin::Architectures(pattern.clone())
        } else {
            Kin::Releases(without_release(&file.member.name))
        };
        groups.entry(kin).or_default().push(number);
    }
    groups.into_values().collect()
}

fn pattern_of(file: &FileParts<'_>) -> String {
    let archs = file.member.file.images().filter_map(|image| image.arch()?.sm());
    let numbers: BTreeSet<String> = archs.map(|sm| sm.number().to_string()).collect();
    without_architecture(&file.member.name, &Vec::from_iter(numbers))
}
