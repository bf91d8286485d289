//! Which files the records in a folder or archive claim for their packages.

use indexmap::IndexMap;

use super::tree::{PathSet, Record, Tree, split_path};
use crate::binary::package::Identity;

/// An archive is one package if it says so, or if no packages are installed in it.
pub(super) fn is_one_package(tree: &Tree) -> bool {
    !tree.is_environment && (own_identity(tree).is_some() || !has_packages(tree))
}

fn has_packages(tree: &Tree) -> bool {
    tree.is_environment
        || !claims_in(tree).is_empty()
        || tree.nodes.iter().flat_map(|node| &node.tree).any(has_packages)
}

/// What a wheel, a conda package or a Debian package calls itself.
pub(super) fn own_identity(tree: &Tree) -> Option<Identity> {
    let at_top = |claim: &Claim<'_>| claim.base.is_empty() && !claim.is_conda_meta;
    match &claims_in(tree).into_iter().filter(at_top).collect::<Vec<_>>()[..] {
        [only] if !tree.is_environment => Some(only.identity.clone()),
        _ => None,
    }
}

/// What one record says that its package owns.
pub(super) struct Claim<'a> {
    pub identity: Identity,
    /// The record's path, and the folder that the package's paths start at.
    pub record: String,
    pub base: String,
    files: Owned<'a>,
    is_conda_meta: bool,
}

enum Owned<'a> {
    Listed(Option<&'a PathSet>),
    AllBelowBase,
}

impl Claim<'_> {
    pub fn owns(&self, path: &str) -> bool {
        match self.files {
            Owned::Listed(paths) => paths.is_some_and(|paths| paths.contains(path)),
            Owned::AllBelowBase => {
                self.base.is_empty()
                    || path.strip_prefix(&self.base).is_some_and(|rest| rest.starts_with('/'))
            }
        }
    }
}

/// conda's records come first: its Python packages have a `dist-info` too, which lists only some of their files.
pub(super) fn claims_in(tree: &Tree) -> Vec<Claim<'_>> {
    let mut claims: IndexMap<&str, Claim<'_>> = IndexMap::new();
    for node in &tree.nodes {
        let folder = split_path(&node.name).0;
        let claim = |identity: &Identity, record: &str, files| Claim {
            identity: identity.clone(),
            record: record.to_owned(),
            base: split_path(folder).0.to_owned(),
            files,
            is_conda_meta: matches!(node.record, Some(Record::InstalledConda(..))),
        };
        let dist_info = || claim(&identity_of_dist_info(folder), folder, Owned::Listed(None));
        match &node.record {
            Some(Record::PythonName(identity)) => {
                claims.entry(folder).or_insert_with(dist_info).identity = identity.clone()
            }
            Some(Record::PythonFiles(paths)) => {
                claims.entry(folder).or_insert_with(dist_info).files = Owned::Listed(Some(paths))
            }
            Some(Record::InstalledConda(identity, paths)) => {
                claims.insert(&node.name, claim(identity, &node.name, Owned::Listed(Some(paths))));
            }
            Some(Record::OwnName(identity)) if !folder.is_empty() => {
                claims.insert(&node.name, claim(identity, &node.name, Owned::AllBelowBase));
            }
            _ => {}
        }
    }
    let mut claims: Vec<Claim<'_>> = claims.into_values().collect();
    claims.sort_by_key(|claim| !claim.is_conda_meta);
    // An unpacked conda package is one package, whatever it holds.
    claims.sort_by_key(|claim| !matches!(claim.files, Owned::AllBelowBase));
    let is_conda_package = claims
        .first()
        .is_some_and(|first| first.base.is_empty() && matches!(first.files, Owned::AllBelowBase));
    if is_conda_package {
        claims.truncate(1);
    }
    claims
}

/// From a name such as `torch-2.5.1.dist-info`.
fn identity_of_dist_info(folder: &str) -> Identity {
    let stem = split_path(folder).1.trim_end_matches(".dist-info");
    match stem.split_once('-') {
        Some((name, version)) => Identity { name: name.to_owned(), version: Some(version.to_owned()) },
        None => Identity { name: stem.to_owned(), version: None },
    }
}
