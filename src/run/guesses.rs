//! The jobs of a plan that guess, and those that check them. `plan/nvcc/split/head_start.rs` says why there are such.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::plan::{HeadStart, Plan, guessers_of};

/// Jobs are known by their index in the plan.
pub(super) struct Guesses<'a> {
    plan: &'a Plan,
    /// For each job that checks a guess, that guess.
    checks: BTreeMap<usize, &'a HeadStart>,
    /// The outputs of the jobs that have succeeded.
    made: HashSet<&'a Path>,
}

impl<'a> Guesses<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let guess_of =
            |(check, guesser): (usize, usize)| Some((check, plan.jobs()[guesser].head_start.as_ref()?));
        let checks = guessers_of(plan.jobs()).into_iter().filter_map(guess_of).collect();
        Self { plan, checks, made: HashSet::new() }
    }

    pub fn note_success(&mut self, index: usize) {
        self.made.extend(self.plan.jobs()[index].outputs().iter().map(PathBuf::as_path));
    }

    pub fn is_check(&self, index: usize) -> bool {
        self.checks.contains_key(&index)
    }

    /// Whether the job would guess what is not known yet.
    pub fn would_guess(&self, index: usize) -> bool {
        self.plan.jobs()[index].head_start.as_ref().is_some_and(|guess| !self.made.contains(&*guess.real))
    }

    /// Whether a job that is ready has nothing to do: it would guess what is known, or check a guess that is right.
    pub fn is_needless(&self, index: usize) -> bool {
        match self.checks.get(&index) {
            Some(guess) => self.compare(guess) == Some(true),
            None => self.plan.jobs()[index].head_start.is_some() && !self.would_guess(index),
        }
    }

    pub fn has_guessed_wrong(&self, index: usize) -> bool {
        self.plan.jobs()[index].head_start.as_ref().is_some_and(|guess| self.compare(guess) == Some(false))
    }

    /// The checks whose guess has been made, and that wait for the answer.
    pub fn open_checks(&self) -> impl Iterator<Item = usize> {
        let is_open =
            |guess: &HeadStart| self.made.contains(&*guess.guessed) && !self.made.contains(&*guess.real);
        self.checks.iter().filter(move |(_, guess)| is_open(guess)).map(|(&index, _)| index)
    }

    /// `None` while either is missing.
    fn compare(&self, guess: &HeadStart) -> Option<bool> {
        if !self.made.contains(&*guess.real) {
            return None;
        }
        let read = |path: &Path| fs::read(self.plan.environment.reach(path)).ok().filter(|id| !id.is_empty());
        Some(read(&guess.guessed)? == read(&guess.real).unwrap_or_default())
    }
}
