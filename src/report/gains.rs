//! What an architecture buys: what its GPUs would run without it, and whether its PTX is its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;

use super::built::{Built, arch_named};
use crate::binary::ImageArch;
use crate::gpu::{Arch, Target};
use crate::verdict::{Verdict, loaded_target};

/// What some GPUs would run in place of an architecture's code.
#[derive(Clone, Debug)]
pub(crate) struct Fallback {
    pub gpus: Vec<Arch>,
    /// `None` is nothing.
    pub instead: Option<(Arch, Verdict)>,
    /// In how many objects.
    pub objects: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct SamePtx {
    pub lower: String,
    /// In how many objects it is the same, and how many have PTX of the higher architecture.
    pub objects: u64,
    pub of: u64,
}

/// Each different list among the objects, and how many have it.
pub(super) struct Lists<'a>(HashMap<&'a [Target], u64>);

impl<'a> Lists<'a> {
    pub fn of(all: &'a [Built]) -> Self {
        let mut lists = HashMap::new();
        for built in all.iter().filter(|built| !built.targets.is_empty()) {
            *lists.entry(&built.targets[..]).or_default() += 1;
        }
        Self(lists)
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.0.keys().copied().flatten()
    }

    /// For each list, the architecture that `gpu` loads and the number of objects.
    pub fn loaded_by(&self, gpu: Arch) -> impl Iterator<Item = (Option<Arch>, u64)> {
        let has_vendor = move |list: &[Target]| list.iter().any(|target| target.vendor() == gpu.vendor());
        let lists = self.0.iter().filter(move |(list, _)| has_vendor(list));
        lists.map(move |(list, &objects)| (loaded_target(list, gpu).map(|(arch, _)| arch), objects))
    }

    /// For the GPUs of the catalogue that load the code of `arch`, with the oldest first.
    pub fn fallbacks_of(&self, arch: Arch) -> Vec<Fallback> {
        let mut alike: IndexMap<_, Vec<Arch>> = IndexMap::new();
        for gpu in Arch::all().filter(|gpu| gpu.is_gpu() && gpu.vendor() == arch.vendor()) {
            let mut counts: BTreeMap<Option<(Arch, Verdict)>, u64> = BTreeMap::new();
            for (list, objects) in &self.0 {
                if loaded_target(list, gpu).is_some_and(|(loaded, _)| loaded == arch) {
                    let others: Vec<Target> =
                        list.iter().copied().filter(|target| target.arch() != arch).collect();
                    *counts.entry(loaded_target(&others, gpu)).or_default() += objects;
                }
            }
            counts.into_iter().for_each(|fate| alike.entry(fate).or_default().push(gpu));
        }
        alike.into_iter().map(|((instead, objects), gpus)| Fallback { gpus, instead, objects }).collect()
    }
}

/// For each architecture, the lower one whose PTX equals its own most often.
pub(super) fn same_ptx(all: &[Built]) -> BTreeMap<ImageArch, SamePtx> {
    let (mut compiled, mut equal) = (BTreeMap::<ImageArch, u64>::new(), BTreeMap::<_, u64>::new());
    for ending in all.iter().filter_map(|built| built.entry.ending.as_ref()) {
        let hashes: BTreeMap<ImageArch, &String> =
            ending.ptx.iter().map(|(name, hash)| (arch_named(name), hash)).collect();
        for (arch, hash) in &hashes {
            *compiled.entry(arch.clone()).or_default() += 1;
            for (lower, _) in hashes.range(..arch).filter(|(_, other)| *other == hash) {
                *equal.entry((arch.clone(), lower.clone())).or_default() += 1;
            }
        }
    }
    let mut pairs: Vec<_> = equal.into_iter().collect();
    pairs.sort_by_key(|(_, objects)| Reverse(*objects));
    let mut best = BTreeMap::new();
    for ((arch, lower), objects) in pairs {
        let of = compiled[&arch];
        best.entry(arch).or_insert(SamePtx { lower: lower.to_string(), objects, of });
    }
    best
}
