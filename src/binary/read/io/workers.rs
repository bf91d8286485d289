//! Shares work between the cores.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Each thread has decoders and tables of its own, so more of them would cost too much memory.
const MOST_THREADS: usize = 4;
/// Less work than this is done before a thread has started.
const SMALLEST_SHARED_WORK: u64 = 4 << 20;

/// The threads that may still be started. Files, the members of an archive and the parts of a section all draw on it.
pub(crate) struct Workers {
    idle: AtomicUsize,
}

impl Workers {
    pub fn for_this_machine() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self { idle: AtomicUsize::new(cores.min(MOST_THREADS) - 1) }
    }

    /// `work` for each item, in the items' order. The largest in `bytes` are begun first, so that all end together.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        bytes: impl Fn(&T) -> u64,
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        if items.iter().map(&bytes).fold(0, u64::saturating_add) < SMALLEST_SHARED_WORK {
            return items.iter().map(work).collect();
        }
        let mut order: Vec<usize> = (0..items.len()).collect();
        order.sort_by_key(|&index| Reverse(bytes(&items[index])));
        let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let take_item = || order.get(next.fetch_add(1, Ordering::Relaxed)).copied();
        let finish = |index: usize| {
            let result = work(&items[index]);
            results.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push((index, result));
        };
        let help = || {
            std::iter::from_fn(take_item).for_each(finish);
            self.idle.fetch_add(1, Ordering::Relaxed);
        };
        let lead = || {
            thread::scope(|scope| {
                while let Some(index) = take_item() {
                    // A thread may have become idle since the last item.
                    while next.load(Ordering::Relaxed) < items.len() && self.claim_thread() {
                        let _ = thread::Builder::new().spawn_scoped(scope, help);
                    }
                    finish(index);
                }
            })
        };
        // This thread has freed the results of earlier helpers. glibc would hand it that memory again, and it would
        // then wait for the helpers' lock on it. If no thread can be started, this one does it all.
        if thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, lead).is_err()) {
            lead();
        }
        let mut results = results.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn claim_thread(&self) -> bool {
        self.idle.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |idle| idle.checked_sub(1)).is_ok()
    }
}
