//! Every CUDA, ROCm and clang of this machine, for a person to look at.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::clang::find_clangs;
use super::cuda::{CudaPart, CudaToolkit, find_cuda, named_by_variables};
use super::lack::Lack;
use super::named::toolkits_in;
use super::rocm::{all_rocms, named_rocms};
use super::search::{FoundBy, NamedPath, Search};
use crate::base::{Diagnostic, Diagnostics, Release, System, printed_as};

/// What an [`Installation`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstallationKind {
    /// A CUDA toolkit.
    Cuda,
    /// ROCm, or the part of it that HIP needs.
    Rocm,
    /// A clang compiler.
    Clang,
}

printed_as!(InstallationKind {
    Cuda => "CUDA",
    Rocm => "ROCm",
    Clang => "clang",
});

/// A toolkit or compiler that is installed.
#[derive(Clone, Debug)]
pub struct Installation {
    kind: InstallationKind,
    version: Option<String>,
    /// `None` for clang.
    pub(crate) release: Option<Release>,
    path: PathBuf,
    found_by: FoundBy,
    lacks: Vec<Lack>,
}

impl Installation {
    /// What it is.
    pub fn kind(&self) -> InstallationKind {
        self.kind
    }

    /// A toolkit's release, such as `12.9`, or clang's, such as `22`.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// A toolkit's root, or the compiler.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The flag, variable or kind of place that led to it.
    pub fn found_by(&self) -> String {
        self.found_by.to_string()
    }

    /// The files that it lacks.
    pub fn lacks(&self) -> &[Lack] {
        &self.lacks
    }
}

/// CUDA, then ROCm, then clang, each in the order of preference.
pub(crate) fn list_installations(
    system: &System,
    search: &Search,
    diagnostics: &mut Diagnostics,
) -> Vec<Installation> {
    let mut found = Vec::new();
    for cuda in all_toolkits(system, search, diagnostics) {
        found.push(Installation {
            kind: InstallationKind::Cuda,
            release: Some(cuda.release()),
            version: Some(cuda.release().to_string()),
            lacks: cuda.lacks(&CudaPart::ALL),
            path: cuda.root,
            found_by: cuda.found_by,
        });
    }
    let (named, missing) = named_rocms(system, search);
    diagnostics.extend(missing.iter().map(|missing| about_stale_name(missing.diagnostic(), &missing.0)));
    let rocms: Vec<_> = all_rocms(system, search, named).collect();
    for rocm in &rocms {
        found.push(Installation {
            kind: InstallationKind::Rocm,
            release: rocm.release(),
            version: rocm.version.map(|version| version.release().to_string()),
            lacks: rocm.lacks(),
            path: rocm.root.clone(),
            found_by: rocm.found_by,
        });
    }
    for clang in find_clangs(system, rocms.first().map(|rocm| rocm.root.as_path())) {
        found.push(Installation {
            kind: InstallationKind::Clang,
            release: None,
            version: Some(clang.major.to_string()),
            lacks: clang.find_lacks(system),
            path: clang.path,
            found_by: clang.found_by,
        });
    }
    found
}

fn all_toolkits(system: &System, search: &Search, diagnostics: &mut Diagnostics) -> Vec<CudaToolkit> {
    let mut names: Vec<NamedPath> = search.cuda_path.iter().cloned().collect();
    if !search.ignore_environment {
        names.extend(named_by_variables(system));
    }
    let mut toolkits = Vec::new();
    for named in &names {
        match toolkits_in(system, named) {
            Ok(found) => toolkits.extend(found),
            Err(error) => diagnostics.push(about_stale_name(error, named)),
        }
    }
    toolkits.extend(find_cuda(system, search));
    let mut seen = HashSet::new();
    toolkits.retain(|toolkit| seen.insert(system.real_path(&toolkit.root)));
    toolkits
}

/// A stale variable is one of the things that a listing is there to show, so it is only a warning.
fn about_stale_name(error: Diagnostic, named: &NamedPath) -> Diagnostic {
    if named.found_by.is_flag() { error } else { error.demoted("a build would fail") }
}
