//! Which job starts next: of those whose inputs have been made, the one with the longest chain of work behind it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::plan::Job;

/// Jobs are known by their index in the plan.
pub(crate) struct Schedule {
    /// Each job with its chain. Among equals the earlier job goes first.
    ready: BTreeSet<(Reverse<u64>, usize)>,
    /// For each job, the time from its start to the end of the longest chain of jobs that wait for it.
    chains: Vec<u64>,
    /// For each job, how many others it still waits for.
    waiting_for: Vec<usize>,
    /// For each job, those that wait for it.
    followers: Vec<Vec<usize>>,
    /// No job from this one on is started any more.
    end: usize,
}

impl Schedule {
    pub fn new(jobs: &[Job], time_of: impl Fn(usize) -> u64) -> Self {
        let mut followers = vec![Vec::new(); jobs.len()];
        let mut waiting_for = Vec::new();
        for (index, earlier_jobs) in prerequisites(jobs).into_iter().enumerate() {
            waiting_for.push(earlier_jobs.len());
            for earlier in earlier_jobs {
                followers[earlier].push(index);
            }
        }
        let mut chains = vec![0; jobs.len()];
        for index in (0..jobs.len()).rev() {
            chains[index] =
                time_of(index) + followers[index].iter().map(|&follower| chains[follower]).max().unwrap_or(0);
        }
        let ready = (0..jobs.len())
            .filter(|&index| waiting_for[index] == 0)
            .map(|index| (Reverse(chains[index]), index))
            .collect();
        Self { ready, chains, waiting_for, followers, end: jobs.len() }
    }

    /// Each with its chain, the longest first.
    pub fn ready(&self) -> impl Iterator<Item = (usize, u64)> {
        self.ready.iter().map(|&(Reverse(chain), index)| (index, chain))
    }

    /// The jobs that wait for nothing but `index`, each with its chain.
    pub fn waiting_only_for(&self, index: usize) -> impl Iterator<Item = (usize, u64)> {
        let followers = self.followers[index]
            .iter()
            .filter(|&&follower| self.waiting_for[follower] == 1 && follower < self.end);
        followers.map(|&follower| (follower, self.chains[follower]))
    }

    /// For a job that was ended before its time. One that had started ahead of its turn goes on waiting for that.
    pub fn put_back(&mut self, index: usize) {
        if self.waiting_for[index] == 0 && index < self.end {
            self.ready.insert((Reverse(self.chains[index]), index));
        }
    }

    pub fn is_due(&self, index: usize) -> bool {
        self.waiting_for[index] == 0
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
        earlier.sort_unstable();
        earlier.dedup();
        // Jobs whose result is their standard output keep the plan's order.
        if job.outputs().is_empty() {
            earlier.extend(last_to_print.replace(index));
        }
        makers.extend(job.outputs().iter().map(|output| (output, index)));
        all.push(earlier);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::JobKind;

    /// Two passes, the second with a step after it, and a job that needs both.
    fn schedule() -> Schedule {
        let job = |inputs: &[&str], output: &str| {
            let mut job = Job::new(JobKind::Compile, None, "tool");
            job.inputs.extend(inputs.iter().map(Into::into));
            job.outputs.push(output.into());
            job
        };
        Schedule::new(&[job(&[], "a"), job(&[], "b"), job(&["b"], "c"), job(&["a", "c"], "all")], |_| 1)
    }

    fn run_in_turn(mut schedule: Schedule) -> Vec<usize> {
        let mut order = Vec::new();
        loop {
            let Some((index, _)) = schedule.ready().next() else { return order };
            schedule.start(index);
            schedule.finish(index);
            order.push(index);
        }
    }

    #[test]
    fn the_longest_chain_starts_first_and_no_job_before_its_inputs() {
        assert_eq!(run_in_turn(schedule()), [1, 0, 2, 3]);
    }

    #[test]
    fn after_a_failure_only_earlier_jobs_start() {
        let mut schedule = schedule();
        schedule.abandon_from(2);
        assert_eq!(run_in_turn(schedule), [1, 0]);
    }
}
