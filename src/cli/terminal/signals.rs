//! The signals that end a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;

#[cfg(unix)]
const HANGUP: &[i32] = &[signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const HANGUP: &[i32] = &[];

/// Holds the number of the last signal, or 0.
pub(crate) struct Signals(Arc<AtomicUsize>);

impl Signals {
    /// From now on they are only noted, so that the jobs can be ended first.
    pub fn catch() -> Self {
        let last = Arc::default();
        for &number in TERM_SIGNALS.iter().chain(HANGUP) {
            // A build under `nohup`, or in a script's background, is meant to go on.
            if !is_ignored(number) {
                let _ = signal_hook::flag::register_usize(number, Arc::clone(&last), number as usize);
            }
        }
        // A handler undoes an inherited `SIG_IGN`, under which the system would discard the jobs' statuses.
        #[cfg(unix)]
        let _ = signal_hook::flag::register(signal_hook::consts::SIGCHLD, Arc::default());
        Self(last)
    }

    pub fn received(&self) -> Option<i32> {
        match self.0.load(Ordering::Relaxed) {
            0 => None,
            number => Some(number as i32),
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_signal: i32) -> bool {
    false
}
