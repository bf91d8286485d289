//! What the readers found, in the shape of the folders and archives that it was found in.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::{IndexMap, IndexSet};

use crate::binary::gpu_code::{GpuCode, Size};
use crate::binary::gpu_file::GpuFile;
use crate::binary::kernels::OpenedImage;
use crate::binary::package::Identity;
use crate::binary::read::io::fault::Fault;

/// A file, an archive or a folder.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// Its path in what holds it.
    pub name: String,
    pub file: GpuFile,
    pub findings: IndexSet<Finding>,
    pub record: Option<Record>,
    /// The members of a folder or archive.
    pub tree: Option<Tree>,
    pub imports: Imports,
    pub is_bitcode: bool,
    /// The contents of a `.kpack`, by their keys.
    pub packed: IndexMap<String, PackedBundle>,
    pub kpack_reference: Option<KpackReference>,
}

/// What a library or program tells its loader.
#[derive(Clone, Default)]
pub(crate) struct Imports {
    pub own_name: Option<String>,
    pub needed: Vec<String>,
}

/// What a `.kpack` has of one bundle of a library.
#[derive(Clone, Default)]
pub(crate) struct PackedBundle {
    pub images: Vec<(GpuCode, Size)>,
    pub opened: Vec<OpenedImage>,
}

/// Where the GPU code of a library has been moved.
#[derive(Clone)]
pub(crate) struct KpackReference {
    /// What the library is called there.
    pub library: String,
    pub search_paths: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Finding {
    Fault(Fault),
    /// It leaves the file whole.
    Oddity(String),
    LinkToNothing,
}

/// What a small file says about the others.
#[derive(Clone)]
pub(crate) enum Record {
    /// A `dist-info` folder's `METADATA`.
    PythonName(Identity),
    /// Its `RECORD`.
    PythonFiles(PathSet),
    /// A file in `conda-meta`.
    InstalledConda(Identity, PathSet),
    /// A conda package's `info/index.json`, or a Debian package's `control`.
    OwnName(Identity),
    /// Docker's `manifest.json`.
    DockerImages(Vec<Layers>),
    /// OCI's `index.json`, or a blob like it: the paths of manifests and of further indexes.
    OciIndex(Vec<String>),
    /// The paths of an image's layers.
    OciManifest(Vec<String>),
}

#[derive(Clone)]
pub(crate) struct Layers {
    pub image: String,
    /// The lowest first.
    pub paths: Vec<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Tree {
    /// Only those of which there is something to say.
    pub nodes: Vec<Node>,
    /// Of every member but the folders. It tells what a layer replaces.
    pub paths: PathSet,
    /// In a layer, a folder replaces a file of its name.
    pub folders: PathSet,
    /// Symbolic links within it. A package may own a link, and not the file behind it.
    pub links: Vec<Link>,
    /// It is a folder or a container image, into which packages get installed.
    pub is_environment: bool,
}

#[derive(Clone)]
pub(crate) struct Link {
    pub path: String,
    pub target: String,
}

impl Node {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn fail(&mut self, fault: Fault) {
        self.file.is_damaged = true;
        self.findings.insert(Finding::Fault(fault));
    }

    /// Those of another file that is a `part` of this one.
    pub fn take_faults_of(&mut self, other: &Self, part: &str) {
        for finding in &other.findings {
            if let Finding::Fault(fault) = finding {
                self.fail(fault.clone().within(part));
            }
        }
    }

    /// `None` for most members of a package, which are neither GPU code nor about it.
    pub fn if_notable(self) -> Option<Box<Self>> {
        let is_notable = self.tells_of_its_package()
            || !self.packed.is_empty()
            || self.kpack_reference.is_some()
            || self.record.is_some()
            || self.tree.is_some();
        if is_notable { Some(Box::new(self)) } else { None }
    }

    /// A library or a compiler's bitcode tells something even without GPU code.
    pub fn tells_of_its_package(&self) -> bool {
        self.file.has_code() || self.file.cpu.is_some() || self.is_bitcode || !self.findings.is_empty()
    }

    /// Roughly the bytes that a copy of it takes.
    pub fn weight(&self) -> u64 {
        let paths = match &self.record {
            Some(Record::PythonFiles(paths) | Record::InstalledConda(_, paths)) => paths.0.len(),
            _ => self.tree.as_ref().map_or(0, |tree| tree.paths.0.len() + tree.folders.0.len()),
        };
        let members: u64 = self.tree.iter().flat_map(|tree| &tree.nodes).map(Self::weight).sum();
        let links = self.tree.iter().flat_map(|tree| &tree.links);
        let links: usize = links.map(|link| 48 + link.path.len() + link.target.len()).sum();
        members
            + links as u64
            + self.file.kernels.weight / 8
            + 16 * paths as u64
            + 2048 * (1 + self.file.varieties() as u64)
    }
}

impl Tree {
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().rfind(|node| node.name == name)
    }
}

/// Paths by their hashes, since an image has hundreds of thousands.
#[derive(Clone, Default)]
pub(crate) struct PathSet(HashSet<u64>);

impl PathSet {
    /// Says whether it is new.
    pub fn insert(&mut self, path: &str) -> bool {
        self.0.insert(hash_of(path))
    }

    pub fn extend(&mut self, paths: Vec<String>) {
        self.0.extend(paths.iter().map(|path| hash_of(path)));
    }

    pub fn contains(&self, path: &str) -> bool {
        self.0.contains(&hash_of(path))
    }
}

fn hash_of(path: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    hasher.finish()
}

/// `path` as seen from `folder`, without `.`, `..` and doubled slashes.
pub(crate) fn joined(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The folder, which is empty at the top, and the name in it.
pub(crate) fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
