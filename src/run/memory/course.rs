//! How one try of a job went, as far as watching it tells.

/// A job's memory is noted again when it has changed by this part.
const NOTABLE_CHANGE: u64 = 16;
/// So that the record of a job whose memory swings stays small.
const MOST_NOTES: usize = 500;

/// Times are in milliseconds, and memory is in bytes.
#[derive(Clone, Default)]
pub(crate) struct Course {
    pub started: u64,
    pub time: u64,
    /// For memory, before its start.
    pub waited: u64,
    pub peak: u64,
    /// Each is a time since its start, and its memory from then on.
    pub memory: Vec<(u64, u64)>,
    pub budget: Option<u64>,
}

impl Course {
    pub(super) fn add_sample(&mut self, now: u64, resident: u64) {
        self.peak = self.peak.max(resident);
        let last = self.memory.last().map_or(0, |&(_, bytes)| bytes);
        if resident.abs_diff(last) > last / NOTABLE_CHANGE && self.memory.len() < MOST_NOTES {
            self.memory.push((now.saturating_sub(self.started), resident));
        }
    }
}
