//! Turns the tree of what was found into files and the packages that own them.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::claims::{Claim, claims_in, is_one_package, own_identity};
use super::exclusions::Exclusions;
use super::linking::{HostFile, LinkGraph};
use super::tree::{Finding, Imports, Node, Tree, joined};
use crate::base::{Code, Diagnostic, Origin};
use crate::binary::gpu_file::GpuFile;
use crate::binary::package::{Identity, Inspection, LinkedLibrary, Package, PackageFile, Source};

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
        // It is listed even without GPU code.
        if source == Source::NamedArchive && !exclusions.has_package(&owner.identity.name) {
            sorting.drafts.insert(path.clone(), (owner.clone(), Vec::new()));
        }
        sorting.add(node, &path, &owner);
        sorting.finish(&path, &mut inspection);
    }
    inspection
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
    imports: Imports,
    is_bitcode: bool,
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
        let is_telling = node.tells_of_its_package();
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
            let Node { file, imports, is_bitcode, .. } = node;
            let found = Found { position: self.count, file: file.at(path), imports, is_bitcode, diagnostics };
            let (_, files) =
                self.drafts.entry(owner.path.clone()).or_insert_with(|| (owner.clone(), Vec::new()));
            files.push(found);
            self.count += 1;
        }
    }

    /// For each package in turn.
    fn linked_libraries(&self) -> Vec<Vec<LinkedLibrary>> {
        let mut files = Vec::new();
        for (owner, (_, found)) in self.drafts.values().enumerate() {
            files.extend(found.iter().map(|Found { file, imports, .. }| HostFile {
                owner,
                path: file.path(),
                imports,
                has_gpu_code: file.has_code(),
            }));
        }
        let graph = LinkGraph::new(&files);
        (0..self.drafts.len()).map(|owner| graph.gpu_libraries_of(owner)).collect()
    }

    fn finish(self, path: &str, inspection: &mut Inspection) {
        let (mut all, linked_libraries) = (Vec::new(), self.linked_libraries());
        for ((owner, mut found), linked_libraries) in self.drafts.into_values().zip(linked_libraries) {
            let name_of = |file: &GpuFile| match file.path().strip_prefix(&owner.base) {
                Some("") => owner.identity.name.clone(),
                Some(name) => name.trim_start_matches('/').to_owned(),
                None => file.path().to_owned(),
            };
            let listed = found.iter().map(|found| &found.file).filter(|file| is_listed(file));
            let files: Vec<PackageFile> =
                listed.map(|file| PackageFile { name: name_of(file), file: file.clone() }).collect();
            if !files.is_empty() || !linked_libraries.is_empty() || owner.source == Source::NamedArchive {
                let mut package = Package::new(owner.identity, owner.path, owner.source, files);
                package.largest_file = found.iter().map(|found| found.file.size).max().unwrap_or(0);
                package.has_bitcode = found.iter().any(|found| found.is_bitcode);
                package.linked_libraries = linked_libraries;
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
