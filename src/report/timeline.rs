//! The steps in the order of time, side by side. Times are in milliseconds since the first step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::built::Built;
use crate::record::Step;

/// A record may hold the builds of several days. A longer time in which no step ran is shown as this long.
const LONGEST_PAUSE: u64 = 10_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bar {
    /// The index of its entry, and that of the step in it.
    pub built: usize,
    pub step: usize,
    pub start: u64,
    /// No two steps of a lane run at once.
    pub lane: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Timeline {
    pub bars: Vec<Bar>,
    pub length: u64,
    /// Each time at which the memory of all steps changes, and the bytes from then on.
    pub memory: Vec<(u64, u64)>,
    /// The same for the budget.
    pub budget: Vec<(u64, Option<u64>)>,
}

impl Timeline {
    pub(super) fn of(all: &[Built]) -> Self {
        let mut steps: Vec<(&Step, usize, usize)> = Vec::new();
        for (built, Built { entry, .. }) in all.iter().enumerate() {
            steps.extend(entry.steps.iter().enumerate().map(|(index, step)| (step, built, index)));
        }
        steps.sort_by_key(|(step, ..)| step.start_ms);

        let (mut timeline, mut lanes, mut changes) = (Self::default(), Lanes::default(), Vec::new());
        let mut skipped = steps.first().map_or(0, |(step, ..)| step.start_ms);
        for (step, built, index) in steps {
            skipped +=
                (step.start_ms - skipped).saturating_sub(timeline.length.saturating_add(LONGEST_PAUSE));
            let start = step.start_ms - skipped;
            let end = start.saturating_add(step.time_ms);
            timeline.length = timeline.length.max(end);
            timeline.bars.push(Bar { built, step: index, start, lane: lanes.take(start, end) });
            changes.extend(changes_of_memory(step, start, end));
            if timeline.budget.last().map(|&(_, budget)| budget) != Some(step.budget) {
                timeline.budget.push((start, step.budget));
            }
        }
        changes.sort_unstable_by_key(|&(time, _)| time);
        let mut bytes = 0;
        for at_once in changes.chunk_by(|a, b| a.0 == b.0) {
            bytes += at_once.iter().map(|(_, change)| change).sum::<i128>();
            timeline.memory.push((at_once[0].0, u64::try_from(bytes.max(0)).unwrap_or(u64::MAX)));
        }
        timeline
    }

    pub fn peak_memory(&self) -> u64 {
        self.memory.iter().map(|&(_, bytes)| bytes).max().unwrap_or(0)
    }

    pub fn largest_budget(&self) -> Option<u64> {
        self.budget.iter().filter_map(|&(_, budget)| budget).max()
    }
}

fn changes_of_memory(step: &Step, start: u64, end: u64) -> Vec<(u64, i128)> {
    // A step that ended before it was sampled has only its peak.
    let samples = if step.memory.is_empty() { &[(0, step.peak_memory)][..] } else { &step.memory };
    let samples =
        samples.iter().map(|&(time, bytes)| (start.saturating_add(time).min(end), i128::from(bytes)));
    let mut before = 0;
    samples
        .chain([(end, 0)])
        .map(|(time, bytes)| (time, bytes - std::mem::replace(&mut before, bytes)))
        .collect()
}

#[derive(Default)]
struct Lanes {
    free: BinaryHeap<Reverse<usize>>,
    /// Each with the time at which it becomes free.
    busy: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Lanes {
    /// The first that is free at `start`, which must not be before that of an earlier call.
    fn take(&mut self, start: u64, end: u64) -> usize {
        while let Some(&Reverse((_, lane))) = self.busy.peek().filter(|Reverse((until, _))| *until <= start) {
            self.busy.pop();
            self.free.push(Reverse(lane));
        }
        let lane = self.free.pop().map_or(self.busy.len(), |Reverse(lane)| lane);
        self.busy.push(Reverse((end, lane)));
        lane
    }
}
