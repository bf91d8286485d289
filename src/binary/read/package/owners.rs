//! Turns the tree of what was found into files and the packages that own them.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::exclusions::Exclusions;
use super::tree::{Finding, Node, PathSet, Record, Tree, joined, split_path};
use crate::base::{Code, Diagnostic, Origin};
use crate::binary::gpu_file::GpuFile;
use crate::binary::package::{Identity, Inspection, Package, PackageFile, Source};

/// `named` has a node for each path that the user gave.
pub(crate) fn inspection_of(named: Vec<Node>, exclusions: &Exclusions) -> Inspection {
    let mut inspection = Inspection::default();
    for node in named {
        let path = node.name.clone();
        let source = match &node.tree {
            None => Source::NamedFile,
            Some(tree) if is_one_package(tree) => Source::NamedArchive,
            Some(_) => Source::Installed,
        };
        let file_name =
            std::path::Path::new(&path).file_name().map_or(path.clone(), |name| name.display().to_string());
        let identity =
            node.tree.as_ref().and_then(own_identity).unwrap_or(Identity { name: file_name, version: None });
        let mut sorting = Sorting { exclusions, drafts: IndexMap::new(), count: 0 };
        let owner = Owner { identity, path: path.clone(), base: path.clone(), source };
        sorting.add(node, &path, &owner);
        sorting.finish(&path, &mut inspection);
    }
    inspection
}

/// An archive is one package if it says so, or if no packages are installed in it.
fn is_one_package(tree: &Tree) -> bool {
    !tree.is_environment && (own_identity(tree).is_some() || !has_packages(tree))
}

fn has_packages(tree: &Tree) -> bool {
    tree.is_environment
        || !claims_in(tree).is_empty()
        || tree.nodes.iter().flat_map(|node| &node.tree).any(has_packages)
}

/// What a wheel, a conda package or a Debian package calls itself.
fn own_identity(tree: &Tree) -> Option<Identity> {
    let at_top = |claim: &Claim<'_>| claim.base.is_empty() && !claim.is_conda_meta;
    match &claims_in(tree).into_iter().filter(at_top).collect::<Vec<_>>()[..] {
        [only] if !tree.is_environment => Some(only.identity.clone()),
        _ => None,
    }
}

/// What one record says that its package owns.
struct Claim<'a> {
    identity: Identity,
    /// The record's path, and the folder that the package's paths start at.
    record: String,
    base: String,
    files: Owned<'a>,
    is_conda_meta: bool,
}

enum Owned<'a> {
    Listed(Option<&'a PathSet>),
    AllBelowBase,
}

impl Claim<'_> {
    fn owns(&self, path: &str) -> bool {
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
fn claims_in(tree: &Tree) -> Vec<Claim<'_>> {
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

#[derive(Clone)]
struct Owner {
    identity: Identity,
    path: String,
    /// The path that the names of its files start at.
    base: String,
    source: Source,
}

struct Found {
    /// Its place among all files.
    position: usize,
    file: GpuFile,
    diagnostics: Vec<Diagnostic>,
}

/// The files below one named path, by the path of their package.
struct Sorting<'a> {
    exclusions: &'a Exclusions,
    drafts: IndexMap<String, (Owner, Vec<Found>)>,
    count: usize,
}

impl Sorting<'_> {
    /// What no record in `node` claims belongs to `owner`.
    fn add(&mut self, node: Node, path: &str, owner: &Owner) {
        let is_telling = node.file.has_code() || node.is_large_program() || !node.findings.is_empty();
        if let Some(tree) = node.tree {
            let owners = owners_of_members(&tree, path, owner);
            for (member, owner) in tree.nodes.into_iter().zip(owners) {
                let member_path = below(path, &member.name);
                self.add(member, &member_path, &owner);
            }
        }
        let is_excluded =
            || self.exclusions.has_package(&owner.identity.name) || self.exclusions.has_path(path);
        if is_telling && !is_excluded() {
            let diagnostics = node.findings.iter().map(|finding| diagnostic(finding, path)).collect();
            let found = Found { position: self.count, file: node.file.at(path), diagnostics };
            let (_, files) =
                self.drafts.entry(owner.path.clone()).or_insert_with(|| (owner.clone(), Vec::new()));
            files.push(found);
            self.count += 1;
        }
    }

    fn finish(self, path: &str, inspection: &mut Inspection) {
        let mut all = Vec::new();
        for (owner, mut found) in self.drafts.into_values() {
            let name_of = |file: &GpuFile| match file.path().strip_prefix(&owner.base) {
                Some("") => owner.identity.name.clone(),
                Some(name) => name.trim_start_matches('/').to_owned(),
                None => file.path().to_owned(),
            };
            let listed = found.iter().map(|found| &found.file).filter(|file| is_listed(file));
            let files: Vec<PackageFile> =
                listed.map(|file| PackageFile { name: name_of(file), file: file.clone() }).collect();
            if !files.is_empty() {
                let mut package = Package::new(owner.identity, owner.path, owner.source, files);
                package.largest_file = found.iter().map(|found| found.file.size).max().unwrap_or(0);
                inspection.packages.push(package);
            }
            all.append(&mut found);
        }
        all.sort_by_key(|found| found.position);
        let files_before = inspection.files.len();
        for found in all {
            inspection.diagnostics.extend(found.diagnostics);
            inspection.files.extend(Some(found.file).filter(is_listed));
        }
        if inspection.files.len() == files_before {
            if !std::path::Path::new(path).is_dir() {
                inspection.files.push(GpuFile::default().at(path));
            }
            let scope = if self.exclusions.has_matched() { " outside what --exclude leaves out" } else { "" };
            let warning = Code::NoGpuCode.warning(format!("{path} holds no GPU code{scope}"));
            inspection.diagnostics.push(warning.at(&Origin::new(path)));
        }
    }
}

fn is_listed(file: &GpuFile) -> bool {
    file.has_code() || !file.is_whole()
}

/// The owner of each member of `tree`, which lies at `path`.
fn owners_of_members(tree: &Tree, path: &str, outer: &Owner) -> Vec<Owner> {
    // The packages that a wheel has vendored are part of it.
    let is_sealed = outer.source != Source::Installed || (outer.path == path && own_identity(tree).is_some());
    let claims = if is_sealed { Vec::new() } else { claims_in(tree) };
    let installed = |identity: Identity, path: String, base: String| Owner {
        identity,
        path,
        base,
        source: Source::Installed,
    };
    let claim_on = |name: &str| claims.iter().find(|claim| claim.owns(name));
    let through_link: HashMap<&str, &Claim<'_>> =
        tree.links.iter().filter_map(|link| Some((link.target.as_str(), claim_on(&link.path)?))).collect();
    let owner_of = |member: &Node| {
        if let Some(claim) = claim_on(&member.name).or(through_link.get(member.name.as_str()).copied()) {
            return installed(claim.identity.clone(), below(path, &claim.record), below(path, &claim.base));
        }
        match member.tree.as_ref().and_then(own_identity) {
            Some(identity) if !is_sealed => {
                installed(identity, below(path, &member.name), below(path, &member.name))
            }
            _ => outer.clone(),
        }
    };
    tree.nodes.iter().map(owner_of).collect()
}

fn below(path: &str, name: &str) -> String {
    if name.is_empty() {
        path.to_owned()
    } else {
        format!("{}/{}", path.trim_end_matches('/'), joined("", name))
    }
}

fn diagnostic(finding: &Finding, path: &str) -> Diagnostic {
    match finding {
        Finding::Fault(fault) => fault.diagnostic(path),
        Finding::Oddity(oddity) => {
            Code::FileDamaged.warning(format!("{path}: {oddity}")).at(&Origin::new(path))
        }
        Finding::LinkToNothing => Code::FileUnreadable.warning(format!("{path} is a link to nothing")),
    }
}
