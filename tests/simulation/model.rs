//! A build on a large machine, with no process and no clock. The rules of the budget decide in it as they do in a run.

#[allow(dead_code)]
#[path = "../../src/run/schedule/budget.rs"]
mod budget;

use budget::{Need, Step};

use crate::common::Random;

pub const CORES: usize = 64;
pub const GIGABYTE: u64 = 1 << 30;
const MEGABYTE: u64 = 1 << 20;
const ARCHITECTURES: usize = 4;
/// In milliseconds, as are all times here. A run looks at its steps at least this often.
const TICK: u64 = 50;

/// One step of a source.
#[derive(Clone, Copy)]
struct Work {
    time: u64,
    peak: u64,
    /// It takes this long to reach its peak, and then stays there.
    growth: u64,
}

impl Work {
    fn memory_after(&self, done: f64) -> u64 {
        (self.peak as f64 * (done / self.growth as f64).min(1.0)) as u64
    }
}

/// Each source has a device compile for each architecture, and then one host compile.
pub struct Project(Vec<Vec<Work>>);

pub struct Outcome {
    pub time: u64,
    pub peak: u64,
    pub restarts: usize,
}

impl Project {
    /// One source in ten takes gigabytes and up to a minute for each architecture. The others are small.
    pub fn seeded(seed: u64, sources: usize) -> Self {
        let mut random = Random(seed);
        let mut between = |least: u64, most: u64| least + random.below((most - least) as usize) as u64;
        let mut source = |_| {
            let (megabytes, time) = match between(0, 10) {
                0 => (between(2000, 8000), between(20_000, 60_000)),
                _ => (between(150, 700), between(1000, 12_000)),
            };
            let mut steps = Vec::new();
            for _ in 0..ARCHITECTURES {
                let (time, peak) =
                    (time * between(85, 115) / 100, megabytes * MEGABYTE * between(90, 110) / 100);
                steps.push(Work { time, peak, growth: time * between(30, 100) / 100 });
            }
            steps.push(Work { time: between(500, 3000), peak: between(100, 300) * MEGABYTE, growth: 500 });
            steps
        };
        Self((0..sources).map(&mut source).collect())
    }

    pub fn steps(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// No schedule that keeps each step's peak free for it, as one must that wastes nothing, can be faster.
    pub fn best_time(&self, budget: u64) -> u64 {
        self.time_to_fit(budget, |work| work.peak * work.time)
    }

    /// The same for a schedule that knows how each step will grow, and lends out what it has not taken yet.
    pub fn best_time_with_foresight(&self, budget: u64) -> u64 {
        self.time_to_fit(budget, |work| work.peak * (work.time - work.growth / 2))
    }

    /// The cores must do all work, and the budget must hold each byte for as long as it is `held`.
    fn time_to_fit(&self, budget: u64, held: impl Fn(&Work) -> u64) -> u64 {
        let steps = || self.0.iter().flatten();
        let of_cores = steps().map(|work| work.time).sum::<u64>() / CORES as u64;
        of_cores.max(steps().map(held).sum::<u64>() / budget)
    }

    /// The `-j` that cannot break the budget, for one who knows the largest step.
    pub fn safe_jobs(&self, budget: u64) -> usize {
        let largest = self.0.iter().flatten().map(|work| work.peak).max().unwrap();
        ((budget / largest) as usize).clamp(1, CORES)
    }

    /// The bare compiler, which runs its steps in turn.
    pub fn build_with_fixed_jobs(&self, jobs: usize) -> Outcome {
        self.build(jobs, None, false)
    }

    /// The build tool has all the cores.
    pub fn build_within(&self, budget: u64, has_history: bool) -> Outcome {
        self.build(CORES, Some(budget), has_history)
    }

    fn build(&self, jobs: usize, budget: Option<u64>, has_history: bool) -> Outcome {
        let mut outcome = Outcome { time: 0, peak: 0, restarts: 0 };
        let (mut to_come, mut commands) = (self.0.iter().zip(0..), Vec::<Command>::new());
        loop {
            let now = outcome.time;
            commands.retain(|command| command.tries.iter().any(|attempt| !attempt.has_ended));
            let free = jobs - commands.len();
            commands.extend(
                to_come
                    .by_ref()
                    .take(free)
                    .map(|(steps, owner)| Command::new(owner, steps, now, has_history)),
            );
            if commands.is_empty() {
                return outcome;
            }
            match budget {
                Some(budget) => outcome.restarts += apply_rules(&mut commands, budget, now),
                None => {
                    for command in &mut commands {
                        let next = command.tries.iter_mut().find(|attempt| !attempt.has_ended).unwrap();
                        next.started.get_or_insert(now);
                    }
                }
            }

            let running: usize = commands.iter().map(|command| command.running().count()).sum();
            assert!(running > 0, "the build stands still at {now}");
            let progress = TICK as f64 * (CORES as f64 / running as f64).min(1.0);
            outcome.peak =
                outcome.peak.max(commands.iter_mut().map(|command| command.advance(progress)).sum());
            outcome.time += TICK;
        }
    }
}

/// Gives the number of steps that were ended.
fn apply_rules(commands: &mut [Command], budget: u64, now: u64) -> usize {
    let ledger = |commands: &mut [Command]| {
        let has_idle_core = commands.iter().map(|command| command.running().count()).sum::<usize>() < CORES;
        commands
            .iter_mut()
            .flat_map(|command| command.listed_steps(budget, now, has_idle_core))
            .collect::<Vec<_>>()
    };
    fn attempt_of<'a>(commands: &'a mut [Command], step: &Step) -> &'a mut Try {
        &mut commands.iter_mut().find(|command| command.owner == step.owner).unwrap().tries[step.job]
    }

    let mut steps = ledger(commands);
    let ended = budget::evictions(&steps, budget, now);
    for step in &ended {
        let attempt = attempt_of(commands, step);
        (attempt.need, attempt.started, attempt.done) =
            (attempt.need.after_eviction(step.used).beside(&steps), None, 0.0);
    }
    if !ended.is_empty() {
        steps = ledger(commands);
    }
    // Each run decides on its own turn, when it sees what the others have started.
    while let Some(step) = budget::admissions(&steps, budget, CORES).first().copied() {
        attempt_of(commands, &step).started = Some(now);
        steps = ledger(commands);
    }
    ended.len()
}

/// One `wrap`.
struct Command {
    owner: u64,
    began: u64,
    has_history: bool,
    tries: Vec<Try>,
}

struct Try {
    work: Work,
    need: Need,
    rank: Option<u64>,
    started: Option<u64>,
    done: f64,
    has_ended: bool,
}

impl Command {
    fn new(owner: u64, steps: &[Work], began: u64, has_history: bool) -> Self {
        let attempt = |&work: &Work| {
            let need = if has_history { Need::Known(work.peak) } else { Need::Unknown };
            Try { work, need, rank: None, started: None, done: 0.0, has_ended: false }
        };
        Self { owner, began, has_history, tries: steps.iter().map(attempt).collect() }
    }

    fn running(&self) -> impl Iterator<Item = &Try> {
        self.tries.iter().filter(|attempt| attempt.started.is_some())
    }

    /// Those that run, and those that could start.
    fn listed_steps(&mut self, budget: u64, now: u64, has_idle_core: bool) -> Vec<Step> {
        let may_start = has_idle_core || self.running().count() == 0;
        let devices = &self.tries[..ARCHITECTURES];
        let ready = if devices.iter().all(|attempt| attempt.has_ended) {
            ARCHITECTURES..self.tries.len()
        } else {
            0..ARCHITECTURES
        };
        let siblings = &self.tries[ready.clone()];
        let finished =
            siblings.iter().filter(|attempt| attempt.has_ended).map(|attempt| attempt.work.peak).max();
        let reached = siblings.iter().filter(|attempt| !attempt.has_ended).map(Try::used).max().unwrap_or(0);

        let mut steps = Vec::new();
        for job in ready {
            let attempt = &mut self.tries[job];
            if attempt.has_ended || (attempt.started.is_none() && !may_start) {
                continue;
            }
            let chain = if self.has_history { attempt.work.time } else { 0 };
            steps.push(Step {
                owner: self.owner,
                job,
                rank: *attempt.rank.get_or_insert(budget::rank(self.began, now, chain)),
                claim: attempt.need.with_siblings(finished, reached, budget).claim(attempt.used(), budget),
                started: attempt.started,
                used: attempt.used(),
                is_busy: attempt.started.is_some(),
                is_stopped: false,
            });
        }
        steps
    }

    /// Gives the memory that its steps have then.
    fn advance(&mut self, progress: f64) -> u64 {
        let mut used = 0;
        for attempt in self.tries.iter_mut().filter(|attempt| attempt.started.is_some()) {
            attempt.done += progress;
            used += attempt.used();
            if attempt.done >= attempt.work.time as f64 {
                (attempt.started, attempt.has_ended) = (None, true);
            }
        }
        used
    }
}

impl Try {
    fn used(&self) -> u64 {
        self.work.memory_after(self.done)
    }
}
