//! Which package of the baseline, and which of its files, has become which.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::snapshot::{FileSnapshot, Snapshot};
use crate::verdict::package::without_hash_and_numbers;

/// Packages are paired by name. A single package on each side is one, whatever it is called. One that came or went is
/// paired with an empty one.
pub(super) fn package_pairs(before: Vec<Snapshot>, now: Vec<Snapshot>) -> Vec<(Snapshot, Snapshot)> {
    let is_one_pair = before.len() == 1 && now.len() == 1;
    let plain = |snapshot: &Snapshot| snapshot.name.to_lowercase().replace('_', "-");
    let nothing = |other: &Snapshot| Snapshot { name: other.name.clone(), ..Snapshot::default() };
    let mut is_paired = vec![false; before.len()];
    let mut pairs = Vec::new();
    for now in now {
        // A release often has a wheel for each system, CPU and Python. They share a baseline if it has fewer.
        let namesakes =
            (0..before.len()).filter(|&index| is_one_pair || plain(&before[index]) == plain(&now));
        let distance = |&index: &usize| {
            (before[index].system != now.system, before[index].cpu != now.cpu, is_paired[index])
        };
        let earlier = namesakes.min_by_key(distance);
        if let Some(index) = earlier {
            is_paired[index] = true;
        }
        pairs.push((earlier.map_or_else(|| nothing(&now), |index| before[index].clone()), now));
    }
    // The wheels for another operating system are built and checked on another machine.
    let is_for_another_system = |gone: &Snapshot| {
        let systems: Vec<_> =
            pairs.iter().filter(|(_, now)| plain(now) == plain(gone)).map(|(_, now)| &now.system).collect();
        gone.system.is_some()
            && !systems.is_empty()
            && systems.iter().all(|own| own.is_some() && **own != gone.system)
    };
    let left_over =
        before.iter().zip(is_paired).filter(|(gone, is_paired)| !is_paired && !is_for_another_system(gone));
    let left_over: Vec<_> = left_over.map(|(gone, _)| (gone.clone(), nothing(gone))).collect();
    pairs.extend(left_over);
    pairs
}

/// For each file of `before`, the number of the one in `now` that it has become.
pub(super) fn file_pairs(before: &[FileSnapshot], now: &[FileSnapshot]) -> Vec<Option<usize>> {
    let mut pairing = FilePairing { before, now, pairs: vec![None; before.len()], taken: HashSet::new() };
    let file_name = |file: &FileSnapshot| file.name.rsplit('/').next().unwrap_or_default().to_owned();
    pairing.by(|file| vec![file.name.clone()]);
    pairing.by(|file| vec![without_hash_and_numbers(&file.name)]);
    pairing.by(|file| vec![file_name(file)]);
    // A file that was renamed still has kernels of the old one.
    pairing.by(|file| file.ids().collect());
    if before.len() == 1 && now.len() == 1 {
        pairing.by(|_| vec![()]);
    }
    pairing.pairs
}

struct FilePairing<'a> {
    before: &'a [FileSnapshot],
    now: &'a [FileSnapshot],
    pairs: Vec<Option<usize>>,
    taken: HashSet<usize>,
}

impl FilePairing<'_> {
    /// Pairs each file that is still single with the single one that shares the most `marks` with it.
    fn by<T: Eq + Hash>(&mut self, marks: impl Fn(&FileSnapshot) -> Vec<T>) {
        let mut holders: HashMap<T, VecDeque<usize>> = HashMap::new();
        for (number, file) in self.now.iter().enumerate().filter(|(number, _)| !self.taken.contains(number)) {
            marks(file).into_iter().for_each(|mark| holders.entry(mark).or_default().push_back(number));
        }
        for (file, pair) in self.before.iter().zip(&mut self.pairs).filter(|(_, pair)| pair.is_none()) {
            let mut votes: HashMap<usize, usize> = HashMap::new();
            for mark in marks(file) {
                let Some(numbers) = holders.get_mut(&mark) else { continue };
                while numbers.front().is_some_and(|number| self.taken.contains(number)) {
                    numbers.pop_front();
                }
                if let Some(&number) = numbers.front() {
                    *votes.entry(number).or_default() += 1;
                }
            }
            *pair =
                votes.into_iter().max_by_key(|&(number, votes)| (votes, number)).map(|(number, _)| number);
            self.taken.extend(*pair);
        }
    }
}
