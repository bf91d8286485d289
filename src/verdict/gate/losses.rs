//! The kernels that a GPU ran in the baseline, and now runs worse or not at all.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;

use super::pairing::file_pairs;
use super::snapshot::{FileSnapshot, GroupSnapshot, Snapshot};
use crate::verdict::judgement::Verdict;
use crate::verdict::platform::Platform;

/// Kernels of one file and namespace that have fared alike.
pub(crate) struct Loss {
    pub file: String,
    pub namespace: Option<String>,
    /// It is 0 where the file as a whole is served worse, and none of its kernels could be found again.
    pub kernels: u64,
    pub before: Verdict,
    pub now: Verdict,
}

/// The number of a file in its package, and of a group in that file.
type Place = (usize, usize);

/// A kernel of the new build.
struct Present<'a> {
    namespace: Option<&'a str>,
    /// By the number of each file that has it.
    places: BTreeMap<usize, Vec<Place>>,
}

/// What kernels have in common that lay in the same groups before, and do so now.
#[derive(PartialEq, Eq, Hash)]
struct Journey<'a> {
    before: Vec<Place>,
    now: Vec<Place>,
    namespace: Option<&'a str>,
}

/// The kernels that two builds of a package share.
pub(super) struct Survivors<'a> {
    before: &'a Snapshot,
    now: &'a Snapshot,
    file_pairs: Vec<Option<usize>>,
    journeys: IndexMap<Journey<'a>, u64>,
}

impl<'a> Survivors<'a> {
    pub fn of(before: &'a Snapshot, now: &'a Snapshot) -> Self {
        let file_pairs = file_pairs(&before.files, &now.files);
        let mut present: HashMap<u64, Present<'_>> = HashMap::new();
        for (file, snapshot) in now.files.iter().enumerate() {
            for (group, kernels) in snapshot.groups.iter().map(|group| &group.kernels).enumerate() {
                for (id, symbol) in kernels {
                    let namespace = symbol.as_ref().and_then(|symbol| symbol.namespace());
                    let kernel =
                        present.entry(*id).or_insert_with(|| Present { namespace, places: BTreeMap::new() });
                    kernel.places.entry(file).or_default().push((file, group));
                }
            }
        }
        let mut journeys: IndexMap<Journey<'_>, u64> = IndexMap::new();
        for (file, snapshot) in before.files.iter().enumerate() {
            for (id, earlier) in places_in(file, snapshot) {
                let Some(Present { namespace, places }) = present.get(&id) else { continue };
                // A kernel that has left its file may have moved to any other.
                let in_own_file = file_pairs[file].and_then(|own| places.get(&own)).cloned();
                let now = in_own_file.unwrap_or_else(|| places.values().flatten().copied().collect());
                *journeys.entry(Journey { before: earlier, now, namespace: *namespace }).or_default() += 1;
            }
        }
        Self { before, now, file_pairs, journeys }
    }

    /// The files of the baseline that have become none of the package's.
    pub fn vanished_files(&self) -> Vec<String> {
        let files = self.before.files.iter().zip(&self.file_pairs);
        files.filter(|(_, pair)| pair.is_none()).map(|(file, _)| file.name.clone()).collect()
    }

    pub fn losses(&self, platform: Platform) -> Vec<Loss> {
        let mut counts: IndexMap<(usize, Option<&str>, Verdict, Verdict), u64> = IndexMap::new();
        let mut has_running_survivor = vec![false; self.before.files.len()];
        for (journey, kernels) in &self.journeys {
            let earlier = || journey.before.iter().map(|&place| group_at(self.before, place));
            let before = best(self.before, platform, earlier().map(|group| group.cover.verdict(platform)));
            // Which images lack a kernel can be compared only if both sides have opened them all.
            let is_exact = earlier().all(|group| group.cover_of_container.is_some());
            let verdict_now = |&place: &Place| {
                let group = group_at(self.now, place);
                group
                    .cover_of_container
                    .as_ref()
                    .filter(|_| !is_exact)
                    .unwrap_or(&group.cover)
                    .verdict(platform)
            };
            let now = best(self.now, platform, journey.now.iter().map(verdict_now));
            has_running_survivor[journey.before[0].0] |= before != Verdict::No;
            if now > before {
                *counts.entry((journey.now[0].0, journey.namespace, before, now)).or_default() += kernels;
            }
        }
        for (file, pair) in
            self.file_pairs.iter().enumerate().filter(|(file, _)| !has_running_survivor[*file])
        {
            let Some(pair) = *pair else { continue };
            let of_file = |snapshot: &Snapshot, file: usize| {
                best(
                    snapshot,
                    platform,
                    snapshot.files[file].groups.iter().map(|group| group.cover.verdict(platform)),
                )
            };
            let (before, now) = (of_file(self.before, file), of_file(self.now, pair));
            if now > before {
                counts.insert((pair, None, before, now), 0);
            }
        }
        counts.sort_by(|_, left, _, right| right.cmp(left));
        let loss = |((file, namespace, before, now), kernels): ((usize, Option<&str>, _, _), u64)| Loss {
            file: self.now.files[file].name.clone(),
            namespace: namespace.map(str::to_owned),
            kernels,
            before,
            now,
        };
        counts.into_iter().map(loss).collect()
    }
}

/// Where each kernel of one file lies, by its id.
fn places_in(file: usize, snapshot: &FileSnapshot) -> BTreeMap<u64, Vec<Place>> {
    let mut places: BTreeMap<u64, Vec<Place>> = BTreeMap::new();
    for (number, group) in snapshot.groups.iter().enumerate() {
        group.kernels.iter().for_each(|(id, _)| places.entry(*id).or_default().push((file, number)));
    }
    places
}

fn group_at(snapshot: &Snapshot, (file, group): Place) -> &GroupSnapshot {
    &snapshot.files[file].groups[group]
}

fn best(snapshot: &Snapshot, platform: Platform, verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    let is_obstructed = platform.obstacle(snapshot.cpu, None).is_some();
    verdicts.filter(|_| !is_obstructed).min().unwrap_or(Verdict::No)
}
