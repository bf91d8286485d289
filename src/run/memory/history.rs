//! The memory and the time that steps took in earlier builds. It only improves guesses, so whatever cannot be read or
//! written is passed over.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::{join, write_whole};
use crate::plan::{Fingerprint, Job, guessers_of};

/// The steps of a source are in one of this many files, each of which keeps its newest lines.
const FILES: u64 = 256;
const MOST_LINES: usize = 2000;
const LONGEST_FILE: u64 = 1 << 20;

/// Tells a step from all others, and finds it again in the next build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    /// The source with what it is built into. pip builds in a new folder each time, so only the end of its path counts.
    source: u64,
    /// The same for the steps that differ only in their architecture.
    pub siblings: u64,
    arch: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    pub peak: u64,
    pub milliseconds: u64,
}

impl Cost {
    /// So close that it is not worth writing down.
    fn is_like(self, other: Self) -> bool {
        self.peak.abs_diff(other.peak) < other.peak / 100 + (1 << 20)
            && self.milliseconds.abs_diff(other.milliseconds) < other.milliseconds / 4 + 50
    }
}

pub(super) struct History {
    folder: Option<PathBuf>,
    /// For each group of siblings, the cost of each architecture.
    costs: HashMap<u64, HashMap<u64, Cost>>,
    learnt: Vec<(Identity, Cost)>,
}

impl History {
    pub fn load(folder: Option<PathBuf>, identities: &[Identity]) -> Self {
        let mut costs: HashMap<u64, HashMap<u64, Cost>> =
            identities.iter().map(|identity| (identity.siblings, HashMap::new())).collect();
        let files: HashSet<u64> = identities.iter().map(|identity| identity.source % FILES).collect();
        for [siblings, arch, peak, milliseconds] in
            folder.iter().flat_map(|folder| files.iter().flat_map(|&file| read(&file_in(folder, file))))
        {
            if let Some(of_siblings) = costs.get_mut(&siblings) {
                of_siblings.insert(arch, Cost { peak, milliseconds });
            }
        }
        Self { folder, costs, learnt: Vec::new() }
    }

    /// Its own, or else that of its largest sibling.
    pub fn cost_of(&self, identity: Identity) -> Option<Cost> {
        let of_siblings = self.costs.get(&identity.siblings)?;
        of_siblings.get(&identity.arch).or_else(|| of_siblings.values().max_by_key(|cost| cost.peak)).copied()
    }

    pub fn learn(&mut self, identity: Identity, cost: Cost) {
        let earlier = self.costs.entry(identity.siblings).or_default().insert(identity.arch, cost);
        if !earlier.is_some_and(|earlier| earlier.is_like(cost)) {
            self.learnt.push((identity, cost));
        }
    }
}

impl Drop for History {
    fn drop(&mut self) {
        let Some(folder) = &self.folder else { return };
        self.learnt.sort_by_key(|(identity, _)| identity.source % FILES);
        for learnt in self.learnt.chunk_by(|(a, _), (b, _)| a.source % FILES == b.source % FILES) {
            let path = file_in(folder, learnt[0].0.source % FILES);
            let new = learnt
                .iter()
                .map(|(identity, cost)| [identity.siblings, identity.arch, cost.peak, cost.milliseconds]);
            let mut lines: Vec<[u64; 4]> = read(&path).into_iter().chain(new).rev().collect();
            let mut seen = HashSet::new();
            lines.retain(|&[siblings, arch, ..]| seen.insert((siblings, arch)));
            let text: String =
                lines.iter().take(MOST_LINES).rev().map(|numbers| join(numbers, " ") + "\n").collect();
            if path.is_file() || !path.exists() {
                let _ = write_whole(&path, text.as_bytes(), 0o600);
            }
        }
    }
}

fn file_in(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number:02x}"))
}

fn read(path: &Path) -> Vec<[u64; 4]> {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(LONGEST_FILE).read_to_end(&mut bytes));
    }
    let numbers = |line: &str| {
        line.split(' ').map(|word| word.parse().ok()).collect::<Option<Vec<u64>>>()?.try_into().ok()
    };
    String::from_utf8_lossy(&bytes).lines().filter_map(numbers).collect()
}

pub(super) fn identities_of(jobs: &[Job], sources: &[&Path], working_folder: &Path) -> Vec<Identity> {
    let products: HashMap<&Path, &PathBuf> = sources
        .iter()
        .copied()
        .zip(jobs)
        .filter_map(|(source, job)| Some((source, job.outputs().first()?)))
        .collect();
    let (mut identities, mut counts) = (Vec::new(), HashMap::new());
    for (job, &source) in jobs.iter().zip(sources) {
        let absolute = working_folder.join(source);
        let product = products.get(source).map(|path| path.iter().rev().take(2)).into_iter().flatten();
        let of_source =
            absolute.iter().rev().take(3).chain(product).fold(Fingerprint::EMPTY, Fingerprint::with);
        let of_kind = of_source.with(job.tool()).with(job.kind().to_string());
        let arch = Fingerprint::EMPTY.with(job.arch().map(|arch| arch.to_string()).unwrap_or_default()).0;
        // The host compiler first preprocesses, and later compiles.
        let count = counts.entry((of_kind.0, arch)).and_modify(|count| *count += 1).or_insert(0_u32);
        identities.push(Identity {
            source: of_source.0 >> 32,
            siblings: of_kind.with(count.to_string()).0,
            arch,
        });
    }
    // The job that checks a guess does the same work again, if it does any.
    for (check, guesser) in guessers_of(jobs) {
        identities[check] = identities[guesser];
    }
    identities
}
