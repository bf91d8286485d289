//! The guard against decompression bombs.

use std::sync::atomic::{AtomicU64, Ordering};

use super::fault::Fault;

const BASE: u64 = 256 << 20;
const RATIO: u64 = 100;
/// Each member of an archive is charged this much, so that the budget also ends a great many empty ones.
pub(crate) const COST_OF_MEMBER: u64 = 1024;
pub(crate) const MOST_MEMBERS: usize = 1_000_000;

/// Libraries shrink to a third or so, and none to a two-hundredth; a bomb shrinks to a thousandth.
const MOST_EXPANSION: u64 = 200;
const SIZE_OF_NO_CONCERN: u64 = 64 << 20;

/// How many more bytes may be decompressed for one file on disk. It stops bombs however they are nested.
pub(crate) struct Budget<'a> {
    limit: u64,
    spent: AtomicU64,
    on_progress: &'a (dyn Fn(u64) + Sync),
}

impl<'a> Budget<'a> {
    pub fn for_size(size: u64, on_progress: &'a (dyn Fn(u64) + Sync)) -> Self {
        Self { limit: size.saturating_mul(RATIO).saturating_add(BASE), spent: AtomicU64::new(0), on_progress }
    }

    pub fn spend(&self, bytes: u64) -> Result<(), Fault> {
        (self.on_progress)(bytes);
        self.spent.fetch_add(bytes.min(self.limit), Ordering::Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<(), Fault> {
        if self.spent.load(Ordering::Relaxed) >= self.limit {
            let cause =
                format!("it decompresses to more than {RATIO} times its size plus {} MiB", BASE >> 20);
            return Err(Fault::past_limit(cause));
        }
        Ok(())
    }

    /// Pays for one more member of an archive that has `count` so far.
    pub fn admit_member(&self, count: usize) -> Result<(), Fault> {
        if count >= MOST_MEMBERS {
            return Err(Fault::past_limit(format!("it has more than {MOST_MEMBERS} members")));
        }
        self.spend(COST_OF_MEMBER)
    }
}

pub(crate) fn check_expansion(packed: u64, unpacked: u64) -> Result<(), Fault> {
    if unpacked > SIZE_OF_NO_CONCERN && unpacked / MOST_EXPANSION > packed {
        let cause = format!(
            "it would grow from {packed} to {unpacked} bytes, past the limit of {MOST_EXPANSION} to 1"
        );
        return Err(Fault::past_limit(cause));
    }
    Ok(())
}
