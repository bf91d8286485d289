//! Tar files, read in one pass from their start.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use indexmap::IndexMap;
use tar::{Archive, Entry, EntryType};

use crate::binary::read::io::budget::Budget;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::{Region, RegionReader};
use crate::binary::read::package::tree::{Link, Node, Tree, joined, split_path};

const BLOCK: u64 = 512;
/// GNU tar pads a file to this length, even an empty one.
const RECORD: usize = 10_240;
/// Enough of a file's start to tell whether it is a tar file.
pub(crate) const HEAD: usize = RECORD + 1;
/// The long names and attributes of one member are held in memory.
const MOST_HEADER_BYTES: u64 = 1 << 20;
const LONGEST_PATH: usize = 4096;

pub(crate) fn is_tar(head: &[u8]) -> bool {
    // Images have layers without a single member.
    let is_empty = (1024..=RECORD).contains(&head.len())
        && head.len().is_multiple_of(BLOCK as usize)
        && head.iter().all(|&byte| byte == 0);
    is_empty || head.get(..BLOCK as usize).is_some_and(has_its_checksum)
}

/// The oldest tar files have no magic number, but every header has the sum of its bytes.
fn has_its_checksum(block: &[u8]) -> bool {
    const FIELD: std::ops::Range<usize> = 148..156;
    let bytes =
        block.iter().enumerate().map(|(index, &byte)| if FIELD.contains(&index) { b' ' } else { byte });
    tar::Header::from_byte_slice(block).cksum().is_ok_and(|sum| sum == bytes.map(u32::from).sum::<u32>())
}

/// Fills `tree` with what `read_member` makes of each file. After a fault, it has the members before it.
pub(crate) fn read(
    region: Region<'_>,
    budget: &Budget<'_>,
    tree: &mut Tree,
    read_member: impl Fn(String, Result<Region<'_>, Fault>) -> Option<Box<Node>>,
) -> Result<(), Fault> {
    let mut members = Members::default();
    let outcome = each_entry(region, budget, |path, kind| {
        // A folder need not have a member of its own.
        let mut folder = if matches!(kind, Kind::Folder) { &path } else { split_path(&path).0 };
        while !folder.is_empty() && tree.folders.insert(folder) {
            folder = split_path(folder).0;
        }
        // A later member of the same name takes an earlier one's place.
        if !matches!(kind, Kind::Folder) && !tree.paths.insert(&path) {
            members.nodes.shift_remove(&path);
        }
        match kind {
            Kind::File(contents) => {
                members.nodes.extend(read_member(path.clone(), contents).map(|node| (path, *node)))
            }
            Kind::SameAs(target) => members.links.push((path, target)),
            Kind::LinkTo(target) => tree.links.push(Link { path, target }),
            Kind::Folder | Kind::Other => {}
        }
    });
    let linked = members.copy_linked(budget);
    tree.nodes = members.nodes.into_values().collect();
    outcome.and(linked)
}

#[derive(Default)]
struct Members {
    nodes: IndexMap<String, Node>,
    /// The link's path, and its target's.
    links: Vec<(String, String)>,
}

impl Members {
    /// Another package may own the link than its target, and a later layer may delete just one of them.
    fn copy_linked(&mut self, budget: &Budget<'_>) -> Result<(), Fault> {
        for (path, target) in self.links.drain(..) {
            if let Some(original) = self.nodes.get(&target) {
                budget.spend(original.weight())?;
                let copy = Node { name: path.clone(), ..original.clone() };
                self.nodes.insert(path, copy);
            }
        }
        Ok(())
    }
}

enum Kind<'a> {
    File(Result<Region<'a>, Fault>),
    SameAs(String),
    /// A symbolic link, whose target is read under its own name.
    LinkTo(String),
    Folder,
    Other,
}

/// Calls `visit` with each member.
fn each_entry<'a>(
    region: Region<'a>,
    budget: &Budget<'_>,
    mut visit: impl FnMut(String, Kind<'a>),
) -> Result<(), Fault> {
    let broken = |error| Fault::behind(error, "tar file");
    let allowance = Cell::new(MOST_HEADER_BYTES);
    let mut archive = Archive::new(Headers { reader: region.reader(), allowance: &allowance });
    let mut end = 0;
    for (count, entry) in archive.entries_with_seek().map_err(broken)?.enumerate() {
        let mut entry = entry.map_err(broken)?;
        let path = joined("", &String::from_utf8_lossy(&entry.path_bytes()));
        if path.len() > LONGEST_PATH {
            return Err(Fault::past_limit(format!("a member's path is longer than {LONGEST_PATH} bytes")));
        }
        budget.admit_member(count)?;
        // Each folder above it is kept in memory too.
        budget.spend(path.matches('/').count() as u64 * 64)?;
        budget.spend(MOST_HEADER_BYTES - allowance.replace(MOST_HEADER_BYTES))?;
        let is_sparse = is_sparse(&mut entry);
        let size = if is_sparse { entry.header().entry_size().map_err(broken)? } else { entry.size() };
        let contents = region.part(entry.raw_file_position(), size, &format!("the member {path}"))?;
        end = entry.raw_file_position() + size;
        let target = entry
            .link_name_bytes()
            .map(|name| String::from_utf8_lossy(&name).into_owned())
            .unwrap_or_default();
        let kind = match entry.header().entry_type() {
            EntryType::XGlobalHeader => continue,
            EntryType::Directory => Kind::Folder,
            _ if is_sparse => {
                Kind::File(Err(Fault::unreadable("it is stored as a sparse file: unpack it first")))
            }
            EntryType::Regular | EntryType::Continuous => Kind::File(Ok(contents)),
            EntryType::Link => Kind::SameAs(joined("", &target)),
            // `docker save` writes a layer that two images share only once.
            EntryType::Symlink if path.ends_with("/layer.tar") => {
                Kind::SameAs(joined(split_path(&path).0, &target))
            }
            EntryType::Symlink if target.starts_with('/') => Kind::LinkTo(joined("", &target)),
            EntryType::Symlink => Kind::LinkTo(joined(split_path(&path).0, &target)),
            _ => Kind::Other,
        };
        visit(path, kind);
    }
    if region.is_vouched_for() {
        // Some tools, such as umoci, end a layer with its last member's last byte.
        return region.fields(end.saturating_sub(1), 1, "its last member").map(drop);
    }
    // Without the block of zeros that ends it, the file may have been cut between two members.
    region.fields(end.next_multiple_of(BLOCK), BLOCK as usize, "the tar file's last block").map(drop)
}

fn is_sparse(entry: &mut Entry<'_, Headers<'_>>) -> bool {
    let kind = entry.header().entry_type();
    if !kind.is_file() {
        return kind.is_gnu_sparse();
    }
    let mut attributes = entry.pax_extensions().ok().flatten().into_iter().flatten().flatten();
    attributes.any(|attribute| attribute.key_bytes().starts_with(b"GNU.sparse."))
}

/// What the `tar` crate reads through. It skips the members' contents, so all that it reads is headers.
struct Headers<'a> {
    reader: RegionReader<'a>,
    allowance: &'a Cell<u64>,
}

impl Read for Headers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        let Some(left) = self.allowance.get().checked_sub(length as u64) else {
            let cause =
                format!("the headers of a member are past the limit of {} MiB", MOST_HEADER_BYTES >> 20);
            return Err(io::Error::other(Fault::past_limit(cause)));
        };
        self.allowance.set(left);
        Ok(length)
    }
}

impl Seek for Headers<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}
