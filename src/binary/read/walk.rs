//! From the paths that the user names to the files on disk.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rawzip::FileReader;
use walkdir::{DirEntry, WalkDir};

use super::archive::layers;
use super::contents;
use super::effort::Effort;
use super::io::budget::Budget;
use super::io::fault::Fault;
use super::io::region::Region;
use super::io::workers::Workers;
use super::package::exclusions::Exclusions;
use super::package::tree::{Finding, Link, Node, Tree, split_path};
use super::package::{kpacks, owners};
use super::scan::{ReadOptions, Scan};
use crate::base::{Environment, join};
use crate::binary::gpu_file::GpuFile;
use crate::binary::package::Inspection;

/// Each file keeps its path as it is given, though a relative one is reached from the working folder of `environment`.
pub(crate) fn read_paths(
    environment: &Environment,
    paths: &[impl AsRef<Path>],
    options: ReadOptions<'_>,
) -> Inspection {
    let walk = Walk { options, workers: Workers::for_this_machine() };
    let mut paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    paths.retain(|path| !options.exclusions.has_path(&path.display().to_string()));
    let size = |path: &&Path| size_of_file(&environment.reach(path));
    let nodes = walk
        .workers
        .map(&paths, size, |path| walk.named(path.display().to_string(), &environment.reach(path)));
    owners::inspection_of(nodes, options.exclusions)
}

pub(crate) fn read_bytes(name: &str, bytes: Vec<u8>, options: ReadOptions<'_>) -> Inspection {
    let walk = Walk { options, workers: Workers::for_this_machine() };
    let region = Region::of_bytes(&bytes);
    let mut node = walk.scan(name.to_owned(), region.len(), |scan| contents::read(scan, region, 0));
    kpacks::give_to(&mut node, &[], options.effort);
    kpacks::unpack_all(&mut node, options.effort);
    owners::inspection_of(vec![node], options.exclusions)
}

/// An object or a static archive, as quickly as it can be read.
pub(crate) fn read_object(path: &Path) -> Option<GpuFile> {
    let exclusions = &Exclusions::default();
    let options = ReadOptions { effort: Effort::UsualSections, exclusions, on_progress: &|_| {} };
    read_paths(&Environment::default(), &[path], options).files.pop()
}

struct Walk<'a> {
    options: ReadOptions<'a>,
    workers: Workers,
}

/// Something in a folder, and its path from there.
struct Entry {
    name: String,
    file: Result<PathBuf, Finding>,
}

impl Walk<'_> {
    fn named(&self, name: String, path: &Path) -> Node {
        let mut node = if path.is_dir() { self.folder(name, path) } else { self.file(name, path) };
        if node.kpack_reference.is_some() {
            self.fetch_moved_code(&mut node, path);
        }
        kpacks::unpack_all(&mut node, self.options.effort);
        node
    }

    fn file(&self, name: String, path: &Path) -> Node {
        self.scan(name, size_of_file(path), |scan| {
            with_contents(path, |region| contents::read(scan, region, 0))
        })
    }

    /// For a library that is named by itself, from the `.kpack` files in which its runtime would look.
    fn fetch_moved_code(&self, library: &mut Node, path: &Path) {
        let (Some(reference), Ok(real)) = (&library.kpack_reference, dunce::canonicalize(path)) else {
            return;
        };
        let as_name = |path: &Path| join(path.iter().map(|part| part.display()), "/");
        let folders = reference.folders().filter_map(|folder| real.parent()?.join(folder).read_dir().ok());
        let paths: BTreeSet<PathBuf> = folders.flatten().flatten().map(|entry| entry.path()).collect();
        let wanted = paths.iter().filter(|pack| reference.leads_to(&as_name(&real), &as_name(pack)));
        let mut packs: Vec<Node> = wanted.map(|pack| self.file(as_name(pack), pack)).collect();
        for pack in &packs {
            library.take_faults_of(pack, split_path(&pack.name).1);
        }
        let name = std::mem::replace(&mut library.name, as_name(&real));
        kpacks::give_to(library, &packs.iter_mut().collect::<Vec<_>>(), self.options.effort);
        library.name = name;
    }

    fn folder(&self, name: String, folder: &Path) -> Node {
        let (entries, links) = entries_of(folder);
        let size = |entry: &Entry| entry.file.as_deref().map_or(0, size_of_file);
        let nodes = self.workers.map(&entries, size, |entry| self.member(entry, size(entry)));
        let nodes = nodes.into_iter().flatten().map(|node| *node).collect();
        let mut tree = Tree { nodes, links, is_environment: true, ..Tree::default() };
        for entry in &entries {
            tree.paths.insert(&entry.name);
        }
        // skopeo and podman can save an image as a folder.
        self.scan(name, 0, |scan| {
            scan.node.tree = Some(tree);
            layers::stack_if_image(&mut scan.node, scan.budget)
        })
    }

    fn member(&self, entry: &Entry, size: u64) -> Option<Box<Node>> {
        let budget = Budget::for_size(size, self.options.on_progress);
        (self.options.on_progress)(size);
        Scan::new(String::new(), &budget, &self.workers, self.options).member(entry.name.clone(), |scan| {
            match &entry.file {
                Ok(path) => with_contents(path, |region| contents::read_member(scan, region, 1)),
                Err(Finding::Fault(fault)) => Err(fault.clone()),
                Err(other) => {
                    scan.node.findings.insert(other.clone());
                    Ok(())
                }
            }
        })
    }

    fn scan(&self, name: String, size: u64, read: impl FnOnce(&mut Scan<'_>) -> Result<(), Fault>) -> Node {
        let budget = Budget::for_size(size, self.options.on_progress);
        let mut scan = Scan::new(name, &budget, &self.workers, self.options);
        let outcome = read(&mut scan);
        scan.finish(outcome)
    }
}

/// Follows links out of the folder, since build systems fill folders with them, but lists each file once.
fn entries_of(folder: &Path) -> (Vec<Entry>, Vec<Link>) {
    let name_of =
        |path: &Path| join(path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.display()), "/");
    let real_folder = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let (mut seen, mut loops, mut entries, mut links) = (HashSet::new(), Vec::new(), Vec::new(), Vec::new());
    let is_new = |entry: &DirEntry| {
        let Ok(real) = fs::canonicalize(entry.path()) else { return true };
        if entry.depth() == 0 || !entry.path_is_symlink() {
            return seen.insert(real);
        }
        let parent = entry.path().parent().and_then(|parent| fs::canonicalize(parent).ok());
        if parent.is_some_and(|parent| parent.starts_with(&real)) {
            let fault = Fault::unreadable("it is a link to a folder that holds it");
            loops.push(Entry { name: name_of(entry.path()), file: Err(Finding::Fault(fault)) });
            return false;
        }
        // What lies in the folder is listed under its own name.
        if let Ok(inside) = real.strip_prefix(&real_folder) {
            links.push(Link { path: name_of(entry.path()), target: name_of(&folder.join(inside)) });
            return false;
        }
        seen.insert(real)
    };
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_new)
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                entries.push(Entry { name: name_of(entry.path()), file: Ok(entry.into_path()) });
            }
            Ok(_) => {}
            Err(error) => entries
                .push(Entry { name: name_of(error.path().unwrap_or(folder)), file: Err(finding_of(&error)) }),
        }
    }
    entries.extend(loops);
    (entries, links)
}

fn finding_of(error: &walkdir::Error) -> Finding {
    match error.io_error() {
        Some(cause) if cause.kind() == io::ErrorKind::NotFound => Finding::LinkToNothing,
        Some(cause) => Finding::Fault(Fault::unreadable(cause)),
        None => Finding::Fault(Fault::unreadable(error)),
    }
}

fn size_of_file(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// Anything but a regular file is refused unopened, since opening a pipe would wait for its writer.
fn with_contents(path: &Path, read: impl FnOnce(Region<'_>) -> Result<(), Fault>) -> Result<(), Fault> {
    let metadata = path.metadata().map_err(Fault::unreadable)?;
    if !metadata.is_file() {
        return Err(Fault::unreadable("it is not a regular file"));
    }
    let file = FileReader::from(File::open(path).map_err(Fault::unreadable)?);
    read(Region::new(&file, metadata.len()))
}
