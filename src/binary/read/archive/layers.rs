//! Saved Docker and OCI images. Their layers have been read in the order of the archive, and are stacked here.

use indexmap::IndexSet;

use crate::binary::read::io::budget::Budget;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::package::tree::{Layers, Link, Node, PathSet, Record, Tree, joined, split_path};

/// A file of this name and another's deletes that other one from the layers below.
const WHITEOUT: &str = ".wh.";
/// A file of this name deletes all that the layers below have in its folder.
const OPAQUE_FOLDER: &str = ".wh..wh..opq";

/// If `node` is a saved image, its members become the files that a container would see.
pub(crate) fn stack_if_image(node: &mut Node, budget: &Budget<'_>) -> Result<(), Fault> {
    let Some(saved) = &node.tree else { return Ok(()) };
    let Some(images) = images_in(saved) else { return Ok(()) };
    let mut stacked = Vec::new();
    for layers in images.iter().filter(|layers| !layers.paths.is_empty()) {
        stacked.push(stack(saved, layers, budget)?);
    }
    match <[Node; 1]>::try_from(stacked) {
        Ok([only]) => {
            node.file.is_damaged |= only.file.is_damaged;
            node.findings.extend(only.findings);
            node.tree = only.tree;
        }
        Err(none) if none.is_empty() => {
            return Err(Fault::damaged("it is a saved image whose manifests are missing"));
        }
        Err(nodes) => node.tree = Some(Tree { nodes, is_environment: true, ..Tree::default() }),
    }
    Ok(())
}

/// Docker 25 and later write both kinds of list.
fn images_in(saved: &Tree) -> Option<Vec<Layers>> {
    let record = |path: &str| saved.node(path).and_then(|node| node.record.as_ref());
    if let Some(Record::DockerImages(images)) = record("manifest.json")
        && !images.is_empty()
    {
        return Some(images.clone());
    }
    let Some(Record::OciIndex(listed)) = record("index.json") else { return None };
    // Each blob is visited once, so an index that lists itself ends.
    let mut blobs: IndexSet<&String> = listed.iter().collect();
    let (mut images, mut position) = (Vec::new(), 0);
    while let Some(&blob) = blobs.get_index(position) {
        match record(blob) {
            Some(Record::OciIndex(more)) => blobs.extend(more),
            Some(Record::OciManifest(paths)) => {
                let image = split_path(blob).1.chars().take(12).collect();
                images.push(Layers { image, paths: paths.clone() });
            }
            // An index lists every platform, and only those that were pulled are saved.
            _ => {}
        }
        position += 1;
    }
    Some(images)
}

fn stack(saved: &Tree, layers: &Layers, budget: &Budget<'_>) -> Result<Node, Fault> {
    let mut image = Node::named(&layers.image);
    let (mut files, mut links): (Vec<Node>, Vec<Link>) = Default::default();
    for path in &layers.paths {
        let layer = saved.node(path);
        if let Some(layer) = layer {
            image.take_faults_of(layer, &format!("the layer {path}"));
        }
        match layer {
            Some(layer @ Node { tree: Some(tree), .. }) => {
                budget.spend(layer.weight() + 64 * (files.len() + links.len()) as u64)?;
                let is_gone = |path: &str| hides(&tree.paths, path) || tree.folders.contains(path);
                files.retain(|file| !is_gone(&file.name));
                files.extend(tree.nodes.iter().cloned());
                links.retain(|link| !is_gone(&link.path));
                links.extend(tree.links.iter().cloned());
            }
            Some(layer) if !layer.file.is_whole() => {}
            _ if saved.paths.contains(path) => {
                image.fail(Fault::unreadable(format!("its layer {path} is no tar file")))
            }
            _ => image.fail(Fault::damaged(format!("its layer {path} is missing"))),
        }
    }
    image.tree = Some(Tree { nodes: files, links, is_environment: true, ..Tree::default() });
    Ok(image)
}

/// Whether a layer with these members replaces or deletes the file at `path`, or a folder above it.
fn hides(members: &PathSet, mut path: &str) -> bool {
    while !path.is_empty() {
        let (folder, name) = split_path(path);
        let markers = [name, &format!("{WHITEOUT}{name}"), OPAQUE_FOLDER];
        if markers.iter().any(|marker| members.contains(&joined(folder, marker))) {
            return true;
        }
        path = folder;
    }
    false
}
