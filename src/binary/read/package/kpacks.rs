//! Gives the code in `.kpack` files back to the libraries that it was moved out of.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::tree::{KpackReference, Node, PackedBundle, joined, split_path};
use crate::base::series;
use crate::binary::gpu_code::Container;
use crate::binary::gpu_file::GpuFile;
use crate::binary::read::effort::Effort;
use crate::binary::read::io::fault::Fault;
use crate::gpu::Vendor;

/// In a search path, the runtime puts the GPU's name in place of this.
const ANY_PROCESSOR: &str = "@GFXARCH@";

/// For `node` and all that lies in it. What no library asks for stays with its `.kpack`.
pub(crate) fn unpack_all(node: &mut Node, effort: Effort) {
    if let Some(tree) = &mut node.tree {
        let (mut packs, mut others): (Vec<&mut Node>, Vec<&mut Node>) =
            tree.nodes.iter_mut().partition(|member| !member.packed.is_empty());
        let mut given = HashSet::new();
        for library in &mut others {
            given.extend(give_to(library, &packs, effort));
        }
        for (index, pack) in packs.iter_mut().enumerate() {
            pack.packed.retain(|key, _| !given.contains(&(index, key.clone())));
        }
        tree.nodes.iter_mut().for_each(|member| unpack_all(member, effort));
    }
    if !node.packed.is_empty() {
        std::mem::take(&mut node.packed).values().for_each(|bundle| add(&mut node.file, bundle, effort));
        node.file.close();
    }
}

/// Gives the number of each pack and the key in it whose code the library has taken.
pub(crate) fn give_to(library: &mut Node, packs: &[&mut Node], effort: Effort) -> Vec<(usize, String)> {
    let Some(reference) = library.kpack_reference.take() else { return Vec::new() };
    let (mut bundles, mut taken) = (IndexMap::<&str, PackedBundle>::new(), Vec::new());
    for (index, pack) in
        packs.iter().enumerate().filter(|(_, pack)| reference.leads_to(&library.name, &pack.name))
    {
        for (key, more) in pack.packed.iter().filter(|(key, _)| reference.owns(key)) {
            // Each processor's image of one bundle may be in a pack of its own.
            let bundle = bundles.entry(key).or_default();
            bundle.images.extend(more.images.iter().cloned());
            bundle.opened.extend(more.opened.iter().cloned());
            taken.push((index, key.clone()));
        }
    }
    if bundles.is_empty() {
        let paths = series(&reference.search_paths, "or");
        library.fail(Fault::unreadable(format!("its GPU code was moved to {paths}, and is not there")));
    }
    bundles.values().for_each(|bundle| add(&mut library.file, bundle, effort));
    library.file.close();
    taken
}

fn add(file: &mut GpuFile, bundle: &PackedBundle, effort: Effort) {
    let mut container = Container::new(Vendor::Amd);
    for (code, size) in &bundle.images {
        file.add_image(code, *size, false);
        container.codes.insert(code.clone());
    }
    file.add_loadable(container, &bundle.opened);
    if effort == Effort::EveryKernel {
        file.kernels.list(&bundle.opened, false);
    }
}

impl KpackReference {
    /// Whether the library at `own_path` looks for its code in the file at `path`.
    pub fn leads_to(&self, own_path: &str, path: &str) -> bool {
        let path = joined("", path);
        self.search_paths.iter().any(|search_path| {
            let pattern = joined(split_path(own_path).0, search_path);
            match pattern.split_once(ANY_PROCESSOR) {
                Some((start, end)) => path.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
                None => pattern == path,
            }
        })
    }

    /// The folders of its search paths, from the library's own.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.search_paths.iter().map(|path| split_path(path).0)
    }

    fn owns(&self, key: &str) -> bool {
        key.strip_prefix(&self.library).is_some_and(|number| number.is_empty() || number.starts_with('#'))
    }
}
