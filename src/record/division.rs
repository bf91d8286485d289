//! Which source and which architectures each job of a plan works for.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use indexmap::IndexMap;

use super::format::Handling;
use crate::gpu::Arch;
use crate::plan::{Job, JobKind, sources_of};

/// Jobs are known by their index in the plan.
pub(crate) struct Division<'a> {
    jobs: &'a [Job],
    /// The jobs of each source, and under `None` those of the link.
    pub groups: IndexMap<Option<&'a Path>, Vec<usize>>,
    /// For each job, the index of its group.
    pub group_of: Vec<usize>,
    /// For each job, those that read its files.
    readers: Vec<Vec<usize>>,
}

impl<'a> Division<'a> {
    pub fn of(jobs: &'a [Job]) -> Self {
        let mut division = Self {
            jobs,
            groups: IndexMap::new(),
            group_of: Vec::new(),
            readers: vec![Vec::new(); jobs.len()],
        };
        let (mut writers, mut is_of_link) = (HashMap::<&Path, usize>::new(), Vec::<bool>::new());
        for ((index, job), source) in jobs.iter().enumerate().zip(sources_of(jobs)) {
            let earlier: BTreeSet<usize> =
                job.inputs().iter().filter_map(|input| writers.get(&**input)).copied().collect();
            earlier.iter().for_each(|&writer| division.readers[writer].push(index));
            writers.extend(job.outputs().iter().map(|output| (&**output, index)));
            // nvcc packs and compiles what its device link has made.
            is_of_link.push(job.kind() == JobKind::Link || earlier.iter().any(|&writer| is_of_link[writer]));
            let group = division.groups.entry(if is_of_link[index] { None } else { Some(source) });
            division.group_of.push(group.index());
            group.or_default().push(index);
        }
        division
    }

    pub fn handling_of(&self, group: usize) -> Handling {
        let has_whole_compile =
            self.groups[group].iter().any(|&index| self.jobs[index].kind() == JobKind::Compile);
        // Such as a link, which is of its own kind also when it runs whole.
        let is_lone_command = matches!(self.jobs, [only] if only.arch().is_none());
        if has_whole_compile || is_lone_command { Handling::Whole } else { Handling::Split }
    }

    /// What a group leaves for the user or for the link, its last job's files first.
    pub fn products_of(&self, group: usize) -> Vec<&'a Path> {
        // The job that joins the depfiles waits for the object, and makes nothing of it.
        let goes_on = |&reader: &usize| self.group_of[reader] == group && !self.jobs[reader].is_file_step;
        let is_last = |index: &&usize| !self.readers[**index].iter().any(goes_on);
        let last_jobs = self.groups[group].iter().rev().filter(is_last).map(|&index| &self.jobs[index]);
        let products = |job: &'a Job| {
            job.outputs()
                .iter()
                .map(AsRef::as_ref)
                .filter(|output| !job.is_file_step && Some(*output) != job.depfile())
        };
        last_jobs.flat_map(products).collect()
    }

    /// The architectures whose code comes from this job. PTX serves each one that is assembled from it, and its own only
    /// if it is packed too.
    pub fn served_by(&self, index: usize) -> BTreeSet<Arch> {
        let Some(own) = self.jobs[index].arch() else { return BTreeSet::new() };
        let mut served = BTreeSet::new();
        for &reader in &self.readers[index] {
            match (self.jobs[reader].kind(), self.jobs[reader].arch()) {
                (JobKind::Package, _) => drop(served.insert(own)),
                (JobKind::Assemble, Some(_)) => served.extend(self.served_by(reader)),
                // Another architecture's compile may read a module id from it, and no code.
                (JobKind::DeviceCompile, Some(arch)) if arch == own => served.extend(self.served_by(reader)),
                _ => {}
            }
        }
        if served.is_empty() { [own].into() } else { served }
    }
}
