//! The folders beside the outputs in which a run keeps its intermediate files.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use super::failure::Failure;
use super::lock::{Attempt, try_lock};
use super::process::supervisor::Supervisor;
use crate::plan::Plan;

/// Dropping it removes the folders that this run has made. A folder that was there already is not ours to remove.
pub(super) struct Scratch {
    made: Vec<PathBuf>,
    _lock: Option<File>,
}

impl Scratch {
    /// A cache hashes the folders' names, so two builds of one output cannot each have their own. They take turns.
    pub fn claim(plan: &Plan, supervisor: &dyn Supervisor) -> Result<Self, Failure> {
        let mut folders =
            plan.scratch_folders.iter().map(|folder| plan.environment.reach(folder).into_owned());
        let mut scratch = Self { made: Vec::new(), _lock: None };
        if let Some(first) = folders.next() {
            let mut has_made_it = false;
            scratch._lock = loop {
                has_made_it |= !first.exists();
                let _ = fs::create_dir_all(&first);
                let Ok(folder) = File::open(&first) else { break None };
                if matches!(try_lock(&folder), Attempt::Locked | Attempt::Unsupported) {
                    break Some(folder);
                }
                thread::park_timeout(Duration::from_millis(20));
                if let Some(number) = supervisor.received_signal() {
                    return Err(Failure::Signal(number));
                }
            };
            if has_made_it {
                scratch.made.push(first);
            }
        }
        scratch.made.extend(folders.filter(|folder| !folder.exists()));
        Ok(scratch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for folder in self.made.iter().rev() {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
