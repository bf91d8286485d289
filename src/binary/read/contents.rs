//! Hands bytes to the reader of their format, and opens the archives among them.

use super::archive::zip::{Member, Zip};
use super::archive::{layers, tar};
use super::code::fatbin::{self, Linkage};
use super::code::{bundle, host_file, kpack, offload_binary, ptx, sections, sweep};
use super::format::{Format, is_named_as_archive};
use super::io::codec::Codec;
use super::io::fault::Fault;
use super::io::region::Region;
use super::io::stream::Stream;
use super::package::records::RecordKind;
use super::package::tree::{Node, Record, Tree};
use super::scan::Scan;
use crate::binary::gpu_code::Container;

/// A wheel in a zip in a zip is three deep.
const MOST_DEPTH: usize = 8;

/// `depth` counts the folders and archives around the bytes. It is 0 for a file that the user named.
pub(super) fn read(scan: &mut Scan<'_>, region: Region<'_>, depth: usize) -> Result<(), Fault> {
    if depth > MOST_DEPTH {
        return Err(Fault::past_limit(format!("it is nested past the limit of {MOST_DEPTH} archives")));
    }
    scan.node.file.size = scan.node.file.size.max(region.len());
    let head = region.prefix(Format::HEAD)?;
    match Format::of(&head) {
        Some(Format::Elf) => host_file::read_elf(scan, region),
        Some(Format::Fatbins) => fatbin::read_all(scan, region, Linkage::Unknown),
        Some(Format::Bundles) => bundle::read_all(scan, region),
        Some(Format::OffloadBinaries) => offload_binary::read_all(scan, region),
        Some(Format::Bitcode) => host_file::read_bitcode(scan, region),
        Some(Format::StaticArchive) => static_archive(scan, region, depth),
        Some(Format::Debian) => debian_package(scan, region, depth),
        Some(Format::Zip) => zip_file(scan, region, depth),
        Some(Format::Tar) => tar_file(scan, region, depth),
        Some(Format::Compressed(codec)) => compressed(scan, region, codec, depth),
        Some(Format::Kpack) => kpack::read(scan, region),
        Some(Format::Unread(what)) => {
            Err(Fault::unreadable(format!("it is {what}: unpack it, and inspect the folder")))
        }
        None => without_magic_number(scan, region, &head, depth),
    }
}

/// The same for a file in a folder or archive, which may also be a record about the others.
pub(super) fn read_member(scan: &mut Scan<'_>, region: Region<'_>, depth: usize) -> Result<(), Fault> {
    let path = &scan.node.name;
    scan.node.record = RecordKind::at(path).and_then(|kind| kind.read(path, region));
    if scan.node.record.is_some() {
        return Ok(());
    }
    read(scan, region, depth)
}

/// PTX, a Windows file, or data.
fn without_magic_number(
    scan: &mut Scan<'_>,
    region: Region<'_>,
    head: &[u8],
    depth: usize,
) -> Result<(), Fault> {
    if let Some(code) = ptx::read(region)? {
        let outline = ptx::Outline::of(region)?;
        let end = outline.check_end();
        scan.add_lone(Container::of_one(code), Some(outline.kernels), region.len(), false)?;
        return end;
    }
    if head.len() >= 16 && sections::is_coff(region) {
        // Only two bytes mark an object file, and data files can start with them by chance.
        let may_be_data = !head.starts_with(b"MZ") && depth > 0 && !scan.node.name.ends_with(".lib");
        return match sections::of_coff(region, host_file::is_wanted) {
            Ok(table) => host_file::read_coff(scan, region, table),
            Err(_) if may_be_data => sweep::read(scan, region),
            Err(fault) => Err(fault),
        };
    }
    if head.starts_with(b"MZ\x90\0") || head.starts_with(b"MZx\0") {
        return Err(Fault::damaged("it is a Windows program that ends before its headers do"));
    }
    if is_named_as_archive(&scan.node.name) {
        return Err(Fault::damaged("it has the name of an archive, but does not start like one"));
    }
    sweep::read(scan, region)
}

fn compressed(scan: &mut Scan<'_>, region: Region<'_>, codec: Codec, depth: usize) -> Result<(), Fault> {
    let stream = Stream::new(region, codec, scan.budget);
    let head = stream.head(Format::HEAD)?;
    let format = Format::of(&head);
    if matches!(format, Some(Format::Tar)) {
        tar_file(scan, stream.endless(), depth)?;
        return stream.measure().map(drop);
    }
    // Packages are full of compressed manuals and data.
    let may_hold_code = format.is_some() || head.starts_with(b"MZ") || ptx::from_head(&head).is_some();
    if depth > 0 && !may_hold_code && !is_named_as_archive(&scan.node.name) {
        return Ok(());
    }
    let length = stream.measure()?.length;
    let inner_depth = if matches!(format, Some(Format::Compressed(_))) { depth + 1 } else { depth };
    read(scan, Region::new(&stream, length), inner_depth)
}

/// The members of a static archive count as one file, since they are linked together.
fn static_archive(scan: &mut Scan<'_>, region: Region<'_>, depth: usize) -> Result<(), Fault> {
    sections::each_member(region, |name, member| {
        if let Err(fault) = read(scan, member, depth + 1) {
            scan.node.fail(fault.within(name));
        }
    })
}

fn tar_file(scan: &mut Scan<'_>, region: Region<'_>, depth: usize) -> Result<(), Fault> {
    let mut tree = scan.node.tree.take().unwrap_or_default();
    let outcome = tar::read(region, scan.budget, &mut tree, |path, contents| {
        scan.member(path, |member| read_member(member, contents?, depth + 1))
    });
    scan.node.tree = Some(tree);
    // Only now is it known whether the members are an image's layers.
    outcome.and(layers::stack_if_image(&mut scan.node, scan.budget))
}

fn zip_file(scan: &mut Scan<'_>, region: Region<'_>, depth: usize) -> Result<(), Fault> {
    // A wheel is no environment, and going back in its libraries for their links would inflate them twice.
    scan.follows_links = false;
    let (budget, outer) = (scan.budget, &*scan);
    let zip = Zip::open(region, budget)?;
    let read_one = |member: &Member| {
        budget.check().ok()?;
        outer.member(member.name.clone(), |scan| {
            zip.unpack(member, budget, |contents| read_member(scan, contents, depth + 1))
        })
    };
    let shared_bytes = |member: &Member| if region.is_sequential() { 0 } else { member.length };
    let nodes = scan.workers.map(&zip.members, shared_bytes, read_one);
    let mut tree = Tree { nodes: nodes.into_iter().flatten().map(|node| *node).collect(), ..Tree::default() };
    if zip.members.iter().any(|member| member.name.starts_with("pkg-") && member.name.ends_with(".tar.zst")) {
        tree.nodes = tree.nodes.into_iter().flat_map(in_place_of_its_tar).collect();
    }
    scan.node.tree = Some(tree);
    budget.check()
}

/// A `.deb` is two tar files: the package's record, and its files.
fn debian_package(scan: &mut Scan<'_>, region: Region<'_>, depth: usize) -> Result<(), Fault> {
    let (mut tree, mut has_data) = (Tree::default(), false);
    let outcome = sections::each_member(region, |name, contents| {
        has_data |= name.starts_with("data.tar");
        let Some(part) = scan.member(name.to_owned(), |part| read(part, contents, depth + 1)) else {
            if name.starts_with("data.tar") {
                scan.node.fail(Fault::unreadable(format!("its {name} is in no known format")));
            }
            return;
        };
        let mut nodes = in_place_of_its_tar(*part);
        for control in nodes
            .iter_mut()
            .filter(|node| matches!(node.record, Some(Record::OwnName(_))) && node.name == "control")
        {
            // That is where `dpkg-deb -R` puts it.
            "DEBIAN/control".clone_into(&mut control.name);
        }
        tree.nodes.extend(nodes);
    });
    scan.node.tree = Some(tree);
    outcome?;
    if has_data { Ok(()) } else { Err(Fault::damaged("it is a Debian package that ends before its files")) }
}

/// Users know the files of a `.conda` or `.deb` by their own paths. The tar around them stays only if it has a fault.
fn in_place_of_its_tar(mut part: Node) -> Vec<Node> {
    let mut nodes = part.tree.take().unwrap_or_default().nodes;
    nodes.extend(part.if_notable().map(|part| *part));
    nodes
}
