//! Which steps may start within the memory budget, and which must end. It knows no process and no clock: every process
//! applies it to the same ledger, and acts on its own steps. `tests/simulation` drives it alone.

/// Steps start while their claims fit in this many hundredths of the budget.
const FULL: u64 = 90;
/// Steps are ended once they use more than this. The rest is for what they gain between two samples.
const BRIM: u64 = 95;
/// What a small compile takes.
const SMALL_STEP: u64 = 200 << 20;

/// A step that runs or waits, in any process. Times are in milliseconds, and memory is in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Step {
    /// The run that it belongs to.
    pub owner: u64,
    pub job: usize,
    /// Its place in the queue: the lower, the sooner. See [`rank`].
    pub rank: u64,
    /// The memory that is kept for it.
    pub claim: u64,
    /// `None` while it waits.
    pub started: Option<u64>,
    pub used: u64,
    /// It wants a core, and does not wait for another machine.
    pub is_busy: bool,
    /// Its owner is suspended. It keeps its memory, but will neither end nor start.
    pub is_stopped: bool,
}

/// Older commands go first, and a long chain of work goes ahead of the short ones that came a little earlier. Both
/// leads are bounded, so each step becomes the first in the end.
pub(crate) fn rank(command_started: u64, became_ready: u64, chain: u64) -> u64 {
    const LEAD_OF_OLDER_COMMAND: u64 = 10_000;
    const LONGEST_LEAD_OF_CHAIN: u64 = 3_600_000;
    let age = command_started.max(became_ready.saturating_sub(LEAD_OF_OLDER_COMMAND));
    age + LONGEST_LEAD_OF_CHAIN - chain.saturating_mul(8).min(LONGEST_LEAD_OF_CHAIN)
}

/// What is known of the memory that a step will take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Unknown,
    /// It, or the same step of another architecture, has run to its end.
    Known(u64),
    /// It was ended while it grew.
    Above {
        reached: u64,
        expected: u64,
    },
    /// The kernel has killed it.
    WholeMachine,
}

impl Need {
    /// `used` is the most that it has had in this try.
    pub fn claim(self, used: u64, budget: u64) -> u64 {
        let expected = match self {
            Self::Unknown => SMALL_STEP.min(budget / 8),
            Self::Known(peak) if used <= peak.saturating_add(peak / 20) => return peak.max(used),
            Self::Known(expected) | Self::Above { expected, .. } => expected,
            Self::WholeMachine => u64::MAX,
        };
        expected.max(used.saturating_add(used / 8))
    }

    /// `finished` is the peak of the same step for another architecture, and `reached` the most that one has which runs.
    pub fn with_siblings(self, finished: Option<u64>, reached: u64, budget: u64) -> Self {
        match (self, finished) {
            (Self::Unknown, Some(peak)) => Self::Known(peak),
            (Self::Above { reached, .. }, Some(peak)) if peak > reached => Self::Known(peak),
            (Self::Unknown, None) => Self::Above { reached, expected: self.claim(reached, budget) },
            _ => self,
        }
    }

    /// For a step that was ended at `reached`. Each try claims more than the last, so there are few.
    pub fn after_eviction(self, reached: u64) -> Self {
        match self {
            Self::Known(peak) if reached <= peak => self,
            Self::Above { expected, .. } if reached <= expected => self,
            Self::WholeMachine => self,
            _ => Self::Above { reached, expected: reached.saturating_add(reached / 2) },
        }
    }

    /// A step that was ended is probably like the larger ones that were left running.
    pub fn beside(self, steps: &[Step]) -> Self {
        let Self::Above { reached, expected } = self else { return self };
        let alike = steps.iter().map(|step| step.used).filter(|&used| used / 4 <= reached);
        Self::Above { reached, expected: alike.fold(expected, u64::max) }
    }
}

/// The steps to end, so that the others stay within the budget. The oldest is never among them, so the build goes on.
pub(crate) fn evictions(steps: &[Step], budget: u64, now: u64) -> Vec<Step> {
    let mut excess = sum(steps.iter().map(|step| step.used)).saturating_sub(share(budget, BRIM));
    if excess == 0 {
        return Vec::new();
    }
    let mut candidates: Vec<Step> =
        steps.iter().filter(|step| step.started.is_some() && !step.is_stopped).copied().collect();
    candidates.sort_by_key(|step| (step.started, step.owner, step.job));
    candidates.drain(..candidates.len().min(1));
    candidates.retain(|step| step.used > 0);
    // The time that is lost for each byte. A step that frees little would have to be followed by others.
    let worthwhile = (budget / 16).max(excess);
    let loss = |step: &Step| {
        (now.saturating_sub(step.started.unwrap_or(now)) + 100) as f64 / step.used.min(worthwhile) as f64
    };
    candidates.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    let mut ended = Vec::new();
    for step in candidates {
        if excess == 0 {
            break;
        }
        excess = excess.saturating_sub(step.used);
        ended.push(step);
    }
    ended
}

/// The waiting steps that may start now, at most one of each owner.
pub(crate) fn admissions(steps: &[Step], budget: u64, cores: usize) -> Vec<Step> {
    let room = share(budget, FULL);
    // A step that is larger than the budget claims all of it, and so runs alone.
    let claim = |step: &Step| step.claim.clamp(1, room.max(1));
    let (running, mut waiting): (Vec<&Step>, Vec<&Step>) =
        steps.iter().partition(|step| step.started.is_some());
    waiting.retain(|step| !step.is_stopped);
    waiting.sort_by_key(|step| (step.rank, step.owner, step.job));

    let held = |step: &&Step| if step.is_stopped { step.used } else { claim(step) };
    let mut claimed = sum(running.iter().map(held));
    let mut is_idle = running.iter().all(|step| step.is_stopped);
    // Where memory is short, more steps than cores would only hold it for longer.
    let is_short = claimed.saturating_add(sum(waiting.iter().map(|step| claim(step)))) > room;
    let busy = running.iter().filter(|step| step.is_busy && !step.is_stopped).count();
    let free_cores = if is_short { cores.saturating_sub(busy) } else { usize::MAX };

    let mut admitted: Vec<Step> = Vec::new();
    // Others may pass the first step that does not fit, as long as all that have done so leave room for it.
    let mut room_to_pass = None;
    for step in waiting {
        if admitted.len() >= free_cores {
            break;
        }
        if admitted.iter().any(|other| other.owner == step.owner) {
            continue;
        }
        let fits = is_idle || claimed.saturating_add(claim(step)) <= room;
        match &mut room_to_pass {
            None if !fits => {
                let have_passed = running.iter().filter(|other| other.rank > step.rank).map(held);
                room_to_pass = Some(room.saturating_sub(claim(step)).saturating_sub(sum(have_passed)));
                continue;
            }
            None => {}
            Some(left) if fits && claim(step) <= *left => *left -= claim(step),
            Some(_) => continue,
        }
        (claimed, is_idle) = (claimed.saturating_add(claim(step)), false);
        admitted.push(*step);
    }
    admitted
}

fn share(budget: u64, hundredths: u64) -> u64 {
    budget / 100 * hundredths
}

fn sum(sizes: impl Iterator<Item = u64>) -> u64 {
    sizes.fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waiting(owner: u64, claim: u64) -> Step {
        Step { owner, rank: owner, claim, ..Step::default() }
    }

    fn running(owner: u64, used: u64, started: u64) -> Step {
        Step { started: Some(started), used, is_busy: true, ..waiting(owner, used) }
    }

    fn owners(steps: Vec<Step>) -> Vec<u64> {
        steps.iter().map(|step| step.owner).collect()
    }

    #[test]
    fn small_steps_pass_a_large_one_only_as_far_as_they_leave_it_room() {
        let steps = [running(1, 500, 0), waiting(2, 700), waiting(3, 150), waiting(4, 150), waiting(5, 50)];
        assert_eq!(owners(admissions(&steps, 1000, 8)), [3, 5]);
        let steps = [running(1, 500, 0), waiting(2, 700), running(3, 150, 0), waiting(4, 150)];
        assert_eq!(owners(admissions(&steps, 1000, 8)), [0_u64; 0]);
    }

    #[test]
    fn a_step_that_is_larger_than_the_budget_runs_alone() {
        assert_eq!(owners(admissions(&[waiting(1, 5000), waiting(2, 0)], 1000, 8)), [1]);
        assert_eq!(
            owners(admissions(&[running(1, 10, 0), waiting(2, 5000), waiting(3, 1)], 1000, 8)),
            [0_u64; 0]
        );
        assert_eq!(owners(evictions(&[running(1, 5000, 0), running(2, 10, 5)], 1000, 9)), [2]);
    }

    #[test]
    fn cores_count_only_where_memory_is_short() {
        assert_eq!(
            owners(admissions(&[running(1, 100, 0), waiting(2, 100), waiting(3, 100)], 1000, 1)),
            [2, 3]
        );
        assert_eq!(
            owners(admissions(
                &[running(1, 100, 0), waiting(2, 100), waiting(3, 100), waiting(4, 800)],
                1000,
                2
            )),
            [2]
        );
    }

    #[test]
    fn a_suspended_build_holds_up_no_other() {
        let stopped = |step| Step { is_stopped: true, ..step };
        assert_eq!(
            owners(admissions(
                &[stopped(running(1, 900, 0)), stopped(waiting(2, 900)), waiting(3, 500), waiting(4, 1)],
                1000,
                2
            )),
            [3]
        );
    }

    #[test]
    fn the_step_that_has_done_least_is_ended() {
        let steps = [running(1, 400, 0), running(2, 300, 1000), running(3, 280, 8000), running(4, 1, 8900)];
        assert_eq!(owners(evictions(&steps, 1000, 9000)), [3]);
        assert_eq!(owners(evictions(&steps, 1100, 9000)), [0_u64; 0]);
    }
}
