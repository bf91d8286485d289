//! The loop that starts jobs and waits for them.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::capacity::Capacity;
use super::earlier_files::EarlierFiles;
use super::failure::Failure;
use super::guesses::Guesses;
use super::memory::governor::{Governor, Next};
use super::own_steps::perform;
use super::process::guardian::Guardian;
use super::process::running::{Ended, Running, Surroundings};
use super::process::supervisor::Supervisor;
use super::recording::Recording;
use super::schedule::order::Schedule;
use super::schedule::slots::{Cores, Slots};
use super::scratch::Scratch;
use crate::base::{Diagnostic, Diagnostics, System};
use crate::plan::{JobKind, OnFailure, Plan};
use crate::record::Outcome;

/// On Unix the end of a job wakes the loop at once.
const LONGEST_SLEEP: Duration = Duration::from_millis(if cfg!(unix) { 50 } else { 1 });
/// While a job starts or ends, our own threads keep the cores busy. After this long, an idle core shows as idle.
const TIME_TO_SETTLE: Duration = Duration::from_millis(4);
/// So many of the ready jobs are considered at a time, so that a small one can start while a large one waits for memory.
const LOOKAHEAD: usize = 16;

pub(crate) fn run(plan: &Plan, slots: Slots, supervisor: &mut dyn Supervisor) -> Result<(), Failure> {
    let _scratch = Scratch::claim(plan, supervisor)?;
    for folder in plan.folders() {
        fs::create_dir_all(plan.environment.reach(folder)).map_err(|error| unwritable(folder, error))?;
    }
    let temporary_files = tempfile::Builder::new().prefix("offload-driver-").tempdir();
    let temporary_files = temporary_files.map_err(|error| unwritable(&std::env::temp_dir(), error))?;
    let temporary_folders: Vec<&Path> = plan
        .temporary_folder
        .as_deref()
        .into_iter()
        .chain([&temporary_files])
        .map(|folder| folder.path())
        .collect();

    let system = System::new(plan.environment.clone());
    let capacity = &Capacity::of(&system);
    let cores = Cores { capacity, allowed: capacity.cores(), busy_steps: 0 };
    let (governor, guesses) = (Governor::new(plan, &system, capacity, cores.allowed), Guesses::new(plan));
    let mut runner = Runner {
        plan,
        surroundings: Surroundings {
            environment: &plan.environment,
            temporary_files: temporary_files.path(),
            gives_own_groups: supervisor.owns_process(),
        },
        slots,
        cores,
        supervisor,
        // A check nearly always has nothing to do.
        schedule: Schedule::new(plan.jobs(), |index| {
            if guesses.is_check(index) { 0 } else { governor.time_of(index) }
        }),
        guesses,
        running: BTreeMap::new(),
        ahead: BTreeMap::new(),
        unreported: BTreeMap::new(),
        reported: HashSet::new(),
        started: BTreeMap::new(),
        governor,
        recording: Recording::of(plan, &system),
        guardian: Guardian::start(&temporary_folders),
    };
    let outcome = runner.run_all();
    if outcome.is_err() {
        runner.stop_jobs_from(0);
        runner.remove_what_is_unfinished();
    }
    let fault =
        runner.recording.take().and_then(|recording| recording.finish(runner.supervisor.owns_process()));
    outcome.and(runner.warn(fault))
}

/// Jobs are known by their index in the plan.
struct Runner<'a> {
    plan: &'a Plan,
    surroundings: Surroundings<'a>,
    slots: Slots,
    cores: Cores<'a>,
    supervisor: &'a mut dyn Supervisor,
    schedule: Schedule,
    guesses: Guesses<'a>,
    /// Dropping a job that still runs ends it.
    running: BTreeMap<usize, Running<'a>>,
    /// The jobs that were started on the files of a guess before its check, with the result of those that have ended.
    ahead: BTreeMap<usize, Option<Ended>>,
    /// The jobs that have ended, while their messages wait for those of an earlier job.
    unreported: BTreeMap<usize, Ended>,
    /// The jobs that have succeeded, and whose messages have been passed on.
    reported: HashSet<usize>,
    started: BTreeMap<usize, EarlierFiles>,
    governor: Governor<'a>,
    recording: Option<Recording<'a>>,
    guardian: Option<Guardian>,
}

impl Runner<'_> {
    fn run_all(&mut self) -> Result<(), Failure> {
        let mut running_before = Vec::new();
        loop {
            self.start_ready_jobs()?;
            if self.running.is_empty() && self.schedule.ready().next().is_none() {
                return self.report();
            }
            let running_now: Vec<usize> = self.running.keys().copied().collect();
            let sleep = if running_now == running_before { self.governor.interval() } else { TIME_TO_SETTLE };
            thread::park_timeout(sleep.min(LONGEST_SLEEP));
            running_before = running_now;
            self.slots.collect();
            if let Some(number) = self.supervisor.received_signal() {
                return Err(Failure::Signal(number));
            }
            #[cfg(unix)]
            if self.supervisor.is_asked_to_suspend() {
                self.governor.take_census(&mut self.running);
                self.running.values().for_each(|job| _ = job.signal(libc::SIGTSTP));
                self.supervisor.suspend();
                self.running.values().for_each(|job| _ = job.signal(libc::SIGCONT));
            }
            while let Some(index) =
                self.running.iter_mut().find_map(|(&index, job)| job.has_ended().then_some(index))
            {
                if let Some(job) = self.running.remove(&index) {
                    self.after_process(index, job.finish()?)?;
                }
            }
            self.discard_wrong_guesses();
            self.report()?;
        }
    }

    fn start_ready_jobs(&mut self) -> Result<(), Failure> {
        loop {
            while self.finish_job_without_process()? {}
            let mut candidates = self.candidates();
            if !candidates.is_empty() && !self.slots.admit(self.running.len(), &self.cores) {
                candidates.clear();
            }
            let ruling = self.governor.consult(&mut self.running, &candidates);
            self.cores.busy_steps = self.governor.busy_steps();
            for index in ruling.end {
                if let Some(job) = self.running.get_mut(&index) {
                    job.hurry();
                }
                self.stop(index, Outcome::RunAgain);
                self.governor.note_eviction(index);
                self.start_over(index);
            }
            if let Some(index) = ruling.start {
                if !self.schedule.is_due(index) {
                    self.ahead.insert(index, None);
                }
                self.begin(index);
                if let Some(recording) = &mut self.recording {
                    recording.note_start(index);
                }
                let job = Running::start(
                    &self.plan.jobs()[index],
                    &self.surroundings,
                    self.governor.mark_of(index),
                )?;
                self.running.insert(index, job);
            }
            if let Some(guardian) = &mut self.guardian {
                guardian.watch(self.running.values().flat_map(Running::targets));
            }
            if ruling.start.is_none() {
                // A token that no job is waiting for may be wanted by another command.
                self.slots.keep_for(self.running.len() + candidates.len().min(1));
                return Ok(());
            }
        }
    }

    /// The jobs that could start now, each with its chain. Work that may be wasted is among them only with time to spare.
    fn candidates(&mut self) -> Vec<(usize, u64)> {
        let (mut may_be_wasted, mut candidates): (Vec<_>, Vec<_>) =
            self.schedule.ready().take(LOOKAHEAD).partition(|&(index, _)| self.guesses.would_guess(index));
        let behind_guesses =
            self.guesses.open_checks().flat_map(|check| self.schedule.waiting_only_for(check));
        may_be_wasted.extend(behind_guesses.filter(|(index, _)| {
            self.plan.jobs()[*index].kind() == JobKind::Assemble && !self.ahead.contains_key(index)
        }));
        let has_nothing_else = self.running.is_empty() && candidates.is_empty();
        if !may_be_wasted.is_empty()
            && (has_nothing_else || (!self.running.is_empty() && self.slots.have_time_to_spare(&self.cores)))
        {
            candidates.append(&mut may_be_wasted);
        }
        candidates
    }

    /// Says whether there was such a job.
    fn finish_job_without_process(&mut self) -> Result<bool, Failure> {
        let jobs = self.plan.jobs();
        let needs_none = |index: &usize| {
            self.ahead.contains_key(index) || jobs[*index].is_file_step || self.guesses.is_needless(*index)
        };
        let ready = self
            .ahead
            .keys()
            .copied()
            .filter(|&index| self.schedule.is_due(index))
            .chain(self.schedule.ready().take(LOOKAHEAD).map(|(index, _)| index));
        let Some(index) = ready.into_iter().find(needs_none) else { return Ok(false) };
        if let Some(result) = self.ahead.remove(&index) {
            self.schedule.start(index);
            result.into_iter().for_each(|ended| self.settle(index, ended));
            return Ok(true);
        }
        self.begin(index);
        if jobs[index].is_file_step {
            perform(&jobs[index].argv()[1..], &self.plan.environment)?;
        } else if self.guesses.is_check(index) {
            let stamp = self.plan.environment.reach(&jobs[index].outputs()[0]);
            fs::write(&stamp, "").map_err(|error| unwritable(&stamp, error))?;
        }
        self.settle(index, Ended::in_silence());
        Ok(true)
    }

    fn begin(&mut self, index: usize) {
        let job = &self.plan.jobs()[index];
        self.schedule.start(index);
        self.supervisor.job_started(job);
        if job.head_start.is_some() {
            // The guess of an earlier build must not pass for this one's.
            for path in job.outputs() {
                let _ = fs::remove_file(self.plan.environment.reach(path));
            }
        }
        self.started.insert(index, EarlierFiles::of(job, &self.plan.environment));
    }

    /// Says whether the job was running.
    fn stop(&mut self, index: usize, outcome: Outcome) -> bool {
        let Some(used) = self.running.remove(&index).map(|mut job| job.stop()) else { return false };
        if let Some(recording) = &mut self.recording {
            recording.note_try(index, self.governor.course_of(index), used, outcome);
        }
        true
    }

    fn stop_jobs_from(&mut self, first: usize) {
        self.governor.take_census(&mut self.running);
        while let Some((&index, _)) = self.running.range(first..).next() {
            self.stop(index, Outcome::Stopped);
        }
    }

    /// For a job that was ended before its time. Its messages have been dropped, and what it began to write is removed.
    fn start_over(&mut self, index: usize) {
        self.started.remove(&index).inspect(EarlierFiles::undo_changes);
        self.ahead.remove(&index);
        self.schedule.put_back(index);
    }

    fn after_process(&mut self, index: usize, ended: Ended) -> Result<(), Failure> {
        let (course, next) = (self.governor.course_of(index), self.governor.note_end(index, &ended));
        if let Some(recording) = &mut self.recording {
            let outcome = match next {
                Ok(Next::RunAgain) => Outcome::RunAgain,
                _ if ended.status == 0 => Outcome::Done,
                _ => Outcome::Failed,
            };
            recording.note_try(index, course, ended.used, outcome);
        }
        let next = next.inspect_err(|_| _ = self.supervisor.job_ended(&ended.printed))?;
        let Next::Done(warning) = next else {
            self.start_over(index);
            return Ok(());
        };
        self.warn(warning)?;
        match self.ahead.get_mut(&index) {
            Some(result) => *result = Some(ended),
            None => self.settle(index, ended),
        }
        Ok(())
    }

    fn warn(&mut self, warning: Option<Diagnostic>) -> Result<(), Failure> {
        let mut diagnostics = Diagnostics::under(&self.plan.policy);
        diagnostics.extend(warning);
        for diagnostic in diagnostics {
            if diagnostic.is_error() {
                return Err(Failure::Denied(diagnostic));
            }
            self.supervisor.warn(diagnostic);
        }
        Ok(())
    }

    fn settle(&mut self, index: usize, ended: Ended) {
        if ended.status == 0 {
            self.guesses.note_success(index);
            self.schedule.finish(index);
            if let Some(recording) = &mut self.recording {
                recording.note_success(index);
            }
        } else {
            self.schedule.abandon_from(index);
            self.stop_jobs_from(index);
            self.ahead.retain(|&other, _| other < index);
        }
        self.unreported.insert(index, ended);
    }

    /// A job that has guessed wrong is going to be run again, so it is ended early and its messages are dropped. So are
    /// the jobs that have started on its files.
    fn discard_wrong_guesses(&mut self) {
        let wrong: Vec<usize> = self
            .running
            .keys()
            .chain(self.unreported.keys())
            .copied()
            .filter(|&index| self.guesses.has_guessed_wrong(index))
            .collect();
        for index in wrong {
            if self.stop(index, Outcome::Stopped) {
                self.settle(index, Ended::in_silence());
            } else if let Some(ended) = self.unreported.get_mut(&index).filter(|ended| ended.status == 0) {
                *ended = Ended::in_silence();
            }
        }
        if self.ahead.is_empty() {
            return;
        }
        let failing_checks = self
            .schedule
            .ready()
            .filter(|&(index, _)| self.guesses.is_check(index) && !self.guesses.is_needless(index));
        let on_wrong_files: Vec<usize> = failing_checks
            .flat_map(|(check, _)| self.schedule.waiting_only_for(check))
            .map(|(index, _)| index)
            .collect();
        for index in on_wrong_files {
            if self.ahead.contains_key(&index) {
                self.stop(index, Outcome::Stopped);
                self.start_over(index);
            }
        }
    }

    /// Passes on the messages whose turn it is, up to the first failure.
    fn report(&mut self) -> Result<(), Failure> {
        while let Some(next) = self.unreported.first_entry() {
            let are_all_earlier_reported = self.reported.len() == *next.key();
            if self.plan.on_failure == OnFailure::AsOneCompiler && !are_all_earlier_reported {
                break;
            }
            let (index, Ended { status, printed, .. }) = next.remove_entry();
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
