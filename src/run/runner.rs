//! The loop that starts jobs and waits for them. `plan/nvcc/split/head_start.rs` explains the jobs that guess.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use super::failure::Failure;
use super::own_steps::perform;
use super::process::running::{EarlierFiles, Ended, Running};
use super::process::supervisor::Supervisor;
use super::schedule::order::Schedule;
use super::schedule::slots::Slots;
use super::scratch::Scratch;
use crate::base::System;
use crate::plan::{HeadStart, OnFailure, Plan};

/// How often the loop looks for a signal or an idle core. On Unix the end of a job wakes it at once.
const LONGEST_SLEEP: Duration = Duration::from_millis(if cfg!(unix) { 50 } else { 1 });
/// While a job starts or ends, our own threads keep the cores busy. After this long, an idle core shows as idle.
const TIME_TO_SETTLE: Duration = Duration::from_millis(if cfg!(unix) { 4 } else { 1 });

pub(crate) fn run(plan: &Plan, slots: Slots, supervisor: &mut dyn Supervisor) -> Result<(), Failure> {
    let _scratch = Scratch::claim(plan, supervisor)?;
    for folder in plan.folders() {
        fs::create_dir_all(plan.environment.reach(folder)).map_err(|error| unwritable(folder, error))?;
    }
    let temporary_files = tempfile::Builder::new().prefix("offload-driver-").tempdir();
    let temporary_files = temporary_files.map_err(|error| unwritable(&std::env::temp_dir(), error))?;
    let mut runner = Runner {
        plan,
        temporary_files: temporary_files.path(),
        system: System::new(plan.environment.clone()),
        slots,
        supervisor,
        schedule: Schedule::new(plan.jobs()),
        running: BTreeMap::new(),
        unreported: BTreeMap::new(),
        reported: HashSet::new(),
        made: HashSet::new(),
        started: BTreeMap::new(),
    };
    let outcome = runner.run_all();
    if outcome.is_err() {
        runner.remove_what_is_unfinished();
    }
    outcome
}

/// Jobs are known by their index in the plan.
struct Runner<'a> {
    plan: &'a Plan,
    /// The TMPDIR of the jobs that do not clean up after themselves.
    temporary_files: &'a Path,
    system: System,
    slots: Slots,
    supervisor: &'a mut dyn Supervisor,
    schedule: Schedule,
    /// Dropping a job that still runs ends it.
    running: BTreeMap<usize, Running<'a>>,
    /// The jobs that have ended, while their messages wait for those of an earlier job.
    unreported: BTreeMap<usize, Ended>,
    /// The jobs that have succeeded, and whose messages have been passed on.
    reported: HashSet<usize>,
    /// The outputs of the jobs that have succeeded.
    made: HashSet<&'a Path>,
    started: BTreeMap<usize, EarlierFiles>,
}

impl<'a> Runner<'a> {
    fn run_all(&mut self) -> Result<(), Failure> {
        let mut running_before = Vec::new();
        loop {
            self.start_ready_jobs()?;
            if self.running.is_empty() {
                return self.report();
            }
            let running_now: Vec<usize> = self.running.keys().copied().collect();
            thread::park_timeout(if running_now == running_before { LONGEST_SLEEP } else { TIME_TO_SETTLE });
            running_before = running_now;
            self.slots.collect();
            if let Some(number) = self.supervisor.received_signal() {
                return Err(Failure::Signal(number));
            }
            while let Some(index) =
                self.running.iter_mut().find_map(|(&index, job)| job.has_ended().then_some(index))
            {
                if let Some(job) = self.running.remove(&index) {
                    self.record(index, job.finish()?);
                }
            }
            self.discard_wrong_guesses();
            self.report()?;
            self.slots.keep_for(self.running.len() + self.schedule.ready_count());
        }
    }

    fn start_ready_jobs(&mut self) -> Result<(), Failure> {
        while let Some(index) = self.schedule.first_ready() {
            let job = &self.plan.jobs()[index];
            let is_answered = job.head_start.as_ref().is_some_and(|guess| self.made.contains(&*guess.real));
            let would_guess = job.head_start.is_some() && !is_answered;
            if would_guess && !self.running.is_empty() && !self.slots.have_time_to_spare(&self.system) {
                // A token that was kept for this job may be wanted by another command.
                self.slots.keep_for(self.running.len());
                break;
            }
            if !self.slots.admit(self.running.len(), &self.system) {
                break;
            }
            self.schedule.start(index);
            self.supervisor.job_started(job);
            if job.head_start.is_some() {
                // The guess of an earlier build must not pass for this one's.
                for path in job.outputs() {
                    let _ = fs::remove_file(self.plan.environment.reach(path));
                }
            }
            self.started.insert(index, EarlierFiles::of(job, &self.plan.environment));
            if job.is_file_step {
                perform(&job.argv()[1..], &self.plan.environment)?;
            }
            if is_answered || job.is_file_step {
                self.record(index, Ended::in_silence());
            } else {
                self.running.insert(
                    index,
                    Running::start(job, &self.plan.environment, self.temporary_files, self.supervisor)?,
                );
            }
        }
        Ok(())
    }

    fn record(&mut self, index: usize, ended: Ended) {
        if ended.status == 0 {
            self.made.extend(self.plan.jobs()[index].outputs().iter().map(PathBuf::as_path));
            self.schedule.finish(index);
        } else {
            self.schedule.abandon_from(index);
            self.running.retain(|&other, _| other < index);
        }
        self.unreported.insert(index, ended);
    }

    /// A job that has guessed wrong is going to be run again, so it is ended early and its messages are dropped.
    fn discard_wrong_guesses(&mut self) {
        let has_guessed_wrong = |index: &&usize| {
            self.plan.jobs()[**index].head_start.as_ref().is_some_and(|guess| self.is_wrong(guess))
        };
        let wrong: Vec<usize> =
            self.running.keys().chain(self.unreported.keys()).filter(has_guessed_wrong).copied().collect();
        for index in wrong {
            if self.running.remove(&index).is_some() {
                self.record(index, Ended::in_silence());
            } else if let Some(ended) = self.unreported.get_mut(&index).filter(|ended| ended.status == 0) {
                *ended = Ended::in_silence();
            }
        }
    }

    fn is_wrong(&self, head_start: &HeadStart) -> bool {
        if !self.made.contains(&*head_start.real) {
            return false;
        }
        let read = |path: &Path| fs::read(self.plan.environment.reach(path)).unwrap_or_default();
        let guess = read(&head_start.guessed);
        !guess.is_empty() && guess != read(&head_start.real)
    }

    /// Passes on the messages whose turn it is, up to the first failure.
    fn report(&mut self) -> Result<(), Failure> {
        while let Some(next) = self.unreported.first_entry() {
            let are_all_earlier_reported = self.reported.len() == *next.key();
            if self.plan.on_failure == OnFailure::AsOneCompiler && !are_all_earlier_reported {
                break;
            }
            let (index, Ended { status, printed }) = next.remove_entry();
            let job = &self.plan.jobs()[index];
            let passed_on = self.supervisor.job_ended(&printed);
            if status != 0 {
                return Err(Failure::JobFailed { job: Box::new(job.clone()), status });
            }
            passed_on.map_err(|error| unwritable(Path::new("the output"), error))?;
            self.reported.insert(index);
        }
        Ok(())
    }

    /// A half-written output would pass for a finished one, and so would an object whose depfile is incomplete.
    fn remove_what_is_unfinished(&mut self) {
        self.running.clear();
        let mut unjoined: HashSet<&Path> = HashSet::new();
        for (index, job) in self.plan.jobs().iter().enumerate().rev() {
            let is_unfinished = !self.reported.contains(&index);
            if is_unfinished {
                unjoined.extend(job.inputs().iter().map(PathBuf::as_path));
            }
            if let Some(earlier) = self.started.get(&index)
                && (is_unfinished || job.depfile().is_some_and(|part| unjoined.contains(part)))
            {
                earlier.undo_changes();
            }
        }
    }
}

fn unwritable(path: &Path, error: io::Error) -> Failure {
    Failure::Unwritable { path: path.to_owned(), error }
}
