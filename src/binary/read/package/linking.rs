//! Follows what the packages of an environment link against, to the libraries with GPU code.

use std::collections::{HashMap, HashSet, VecDeque};

use super::tree::{Imports, split_path};
use crate::binary::package::LinkedLibrary;

/// A library or program in an environment.
pub(super) struct HostFile<'a> {
    /// The number of its package.
    pub owner: usize,
    pub path: &'a str,
    pub imports: &'a Imports,
    pub has_gpu_code: bool,
}

pub(super) struct LinkGraph<'a> {
    files: &'a [HostFile<'a>],
    /// The files that a loader may take for a name.
    by_name: HashMap<String, Vec<&'a HostFile<'a>>>,
}

impl<'a> LinkGraph<'a> {
    pub fn new(files: &'a [HostFile<'a>]) -> Self {
        let mut by_name: HashMap<String, Vec<&HostFile<'_>>> = HashMap::new();
        for file in files {
            let names: HashSet<String> =
                file.imports.own_name.as_deref().into_iter().chain([file.path]).map(key).collect();
            names.into_iter().for_each(|name| by_name.entry(name).or_default().push(file));
        }
        Self { files, by_name }
    }

    /// The libraries of other packages that those of `owner` load, each by its shortest chain.
    pub fn gpu_libraries_of(&self, owner: usize) -> Vec<LinkedLibrary> {
        let own = self.files.iter().filter(|file| file.owner == owner);
        let mut queue: VecDeque<_> =
            own.map(|file| (file, vec![split_path(file.path).1.to_owned()])).collect();
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some((file, chain)) = queue.pop_front() {
            for name in file.imports.needed.iter().filter(|name| seen.insert(key(name))) {
                let copies = self.copies(name, file);
                if copies.is_empty() || copies.iter().any(|copy| copy.owner == owner) {
                    continue;
                }
                let chain = [&chain[..], std::slice::from_ref(name)].concat();
                if copies.iter().all(|copy| copy.has_gpu_code) {
                    let paths = copies.iter().map(|copy| copy.path.to_owned()).collect();
                    found.push(LinkedLibrary { chain: chain.clone(), paths });
                }
                // Where several files have the name, it is not known whose links count.
                if let [only] = copies[..] {
                    queue.push_back((only, chain));
                }
            }
        }
        found
    }

    /// A package that brings a library along takes its own.
    fn copies(&self, name: &str, importer: &HostFile<'_>) -> Vec<&'a HostFile<'a>> {
        let mut copies = self.by_name.get(&key(name)).cloned().unwrap_or_default();
        if copies.iter().any(|copy| copy.owner == importer.owner) {
            copies.retain(|copy| copy.owner == importer.owner);
        }
        copies
    }
}

/// Windows ignores the case of a name.
fn key(path: &str) -> String {
    split_path(path).1.to_lowercase()
}
