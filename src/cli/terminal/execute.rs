//! Runs a plan from a terminal or a build tool: progress, messages and signals.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;

use super::outcome::show;
use super::status_line::StatusLine;
use crate::base::{Diagnostic, printable};
use crate::plan::{Job, Plan};
use crate::run::{Failure, Printed, Slots, Supervisor, describe, run};

/// `prints_json` says that standard output is to hold one JSON object and nothing else. After a signal, it ends this
/// process.
pub(crate) fn execute(plan: &mut Plan, slots: Slots, prints_json: bool) -> Result<(), Failure> {
    // Under make, other jobs write to the same terminal.
    let status_line = if plan.environment.variable("MAKELEVEL").is_none() && plan.jobs().len() > 1 {
        StatusLine::open()
    } else {
        None
    };
    let jobs = plan.jobs().len();
    let mut terminal = Terminal {
        signals: Signals::catch(),
        status_line,
        jobs,
        jobs_ended: 0,
        last_started: String::new(),
        prints_json,
        warnings: Vec::new(),
    };
    let result = run(plan, slots, &mut terminal);
    plan.diagnostics.append(&mut terminal.warnings);
    drop((terminal, plan.temporary_folder.take()));
    if let Err(Failure::Signal(signal)) = result {
        // Dying of the signal tells make and the shell that this was no ordinary failure.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    result
}

struct Terminal {
    signals: Signals,
    status_line: Option<StatusLine>,
    jobs: usize,
    jobs_ended: usize,
    last_started: String,
    prints_json: bool,
    warnings: Vec<Diagnostic>,
}

impl Terminal {
    fn show_progress(&self) {
        if let Some(line) = &self.status_line {
            line.show(&format!("[{}/{}] {}", self.jobs_ended, self.jobs, self.last_started));
        }
    }
}

impl Supervisor for Terminal {
    fn owns_process(&self) -> bool {
        true
    }

    fn received_signal(&self) -> Option<i32> {
        self.signals.received()
    }

    #[cfg(unix)]
    fn is_asked_to_suspend(&self) -> bool {
        self.signals.suspension.swap(false, Ordering::Relaxed)
    }

    #[cfg(unix)]
    fn suspend(&self) {
        let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP);
    }

    fn warn(&mut self, warning: Diagnostic) {
        if let Some(line) = &self.status_line {
            line.clear();
        }
        show([&warning]);
        self.warnings.push(warning);
    }

    fn job_started(&mut self, job: &Job) {
        self.last_started = printable(&describe(job));
        self.show_progress();
    }

    fn job_ended(&mut self, printed: &Printed) -> io::Result<()> {
        self.jobs_ended += 1;
        if let Some(line) = &self.status_line {
            line.clear();
        }
        if self.prints_json {
            printed.pass_on(&mut io::stderr())?;
        } else {
            printed.pass_on(&mut io::stdout())?;
        }
        self.show_progress();
        Ok(())
    }
}

#[cfg(unix)]
const HANGUP: &[i32] = &[signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const HANGUP: &[i32] = &[];

pub(crate) struct Signals {
    /// The number of the last signal that asks for the end, or 0.
    last: Arc<AtomicUsize>,
    #[cfg_attr(not(unix), allow(dead_code))]
    suspension: Arc<AtomicBool>,
}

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
        let suspension = Arc::default();
        #[cfg(unix)]
        if !is_ignored(signal_hook::consts::SIGTSTP) {
            let _ = signal_hook::flag::register(signal_hook::consts::SIGTSTP, Arc::clone(&suspension));
        }
        Self { last, suspension }
    }

    pub fn received(&self) -> Option<i32> {
        match self.last.load(Ordering::Relaxed) {
            0 => None,
            number => Some(number as i32),
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
pub(super) fn is_ignored(signal: i32) -> bool {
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
