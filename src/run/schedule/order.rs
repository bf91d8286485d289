//! Which job starts next: of those whose inputs have been made, the one with the longest chain of work behind it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::plan::Job;

/// Jobs are known by their index in the plan.
pub(crate) struct Schedule {
    /// Each job with its chain. Among equals the earlier job goes first.
    ready: BTreeSet<(Reverse<u32>, usize)>,
    /// For each job, the effort from its start to the end of the longest chain of jobs that wait for it.
    chains: Vec<u32>,
    /// For each job, how many others it still waits for.
    waiting_for: Vec<usize>,
    /// For each job, those that wait for it.
    followers: Vec<Vec<usize>>,
    /// No job from this one on is started any more.
    end: usize,
}

impl Schedule {
    pub fn new(jobs: &[Job]) -> Self {
        let mut followers = vec![Vec::new(); jobs.len()];
        let mut waiting_for = Vec::new();
        for (index, earlier_jobs) in prerequisites(jobs).into_iter().enumerate() {
            waiting_for.push(earlier_jobs.len());
            for earlier in earlier_jobs {
                followers[earlier].push(index);
            }
        }
        let mut chains = vec![0; jobs.len()];
        for (index, job) in jobs.iter().enumerate().rev() {
            chains[index] =
                job.effort + followers[index].iter().map(|&follower| chains[follower]).max().unwrap_or(0);
        }
        let ready = (0..jobs.len())
            .filter(|&index| waiting_for[index] == 0)
            .map(|index| (Reverse(chains[index]), index))
            .collect();
        Self { ready, chains, waiting_for, followers, end: jobs.len() }
    }

    pub fn first_ready(&self) -> Option<usize> {
        self.ready.first().map(|&(_, index)| index)
    }

    pub fn ready_count(&self) -> usize {
        self.ready.len()
    }

    pub fn start(&mut self, index: usize) {
        self.ready.remove(&(Reverse(self.chains[index]), index));
    }

    pub fn finish(&mut self, index: usize) {
        for &follower in &self.followers[index] {
            self.waiting_for[follower] -= 1;
            if self.waiting_for[follower] == 0 && follower < self.end {
                self.ready.insert((Reverse(self.chains[follower]), follower));
            }
        }
    }

    pub fn abandon_from(&mut self, index: usize) {
        self.end = self.end.min(index);
        self.ready.retain(|&(_, ready)| ready < index);
    }
}

/// For each job, the earlier jobs that must end before it starts.
fn prerequisites(jobs: &[Job]) -> Vec<Vec<usize>> {
    let mut makers = HashMap::new();
    let mut last_to_print = None;
    let mut all = Vec::new();
    for (index, job) in jobs.iter().enumerate() {
        let mut earlier: Vec<usize> =
            job.inputs().iter().filter_map(|input| makers.get(input).copied()).collect();
        // Jobs whose result is their standard output keep the plan's order.
        if job.outputs().is_empty() {
            earlier.extend(last_to_print.replace(index));
        }
        makers.extend(job.outputs().iter().map(|output| (output, index)));
        all.push(earlier);
    }
    all
}
