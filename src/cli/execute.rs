//! Runs a plan from a terminal or a build tool: progress, messages and signals.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::Path;

use super::outcome::{Body, Outcome, show};
use super::scratch::Scratch;
use super::signals::Signals;
use super::status_line::StatusLine;
use crate::base::text::printable;
use crate::base::{Code, Diagnostic, Origin, System};
use crate::plan::{Job, Plan};
use crate::run::{self, Failure, Printed, Slots, Supervisor, describe};

/// It must be called before this process holds any file open.
pub(super) fn slots(jobs: Option<NonZeroUsize>) -> Slots {
    match jobs {
        Some(jobs) => Slots::Fixed(jobs.get()),
        None => Slots::from_parent(),
    }
}

/// The same for a launcher, beside which the build runs other commands.
pub(super) fn slots_within_a_build(jobs: Option<NonZeroUsize>) -> Slots {
    match jobs {
        Some(jobs) => Slots::Fixed(jobs.get()),
        None => Slots::from_parent().sparing_busy_cores(),
    }
}

/// The words of `--launcher`. A path with a space in it is one word.
pub(super) fn launcher_words(system: &System, command: Option<&str>) -> Result<Vec<OsString>, Diagnostic> {
    let Some(command) = command else { return Ok(Vec::new()) };
    if system.is_file(Path::new(command)) {
        return Ok(vec![command.into()]);
    }
    match shlex::split(command) {
        Some(words) => Ok(words.into_iter().map(OsString::from).collect()),
        None => {
            let error = Diagnostic::error(Code::Usage, "the launcher has a quote that is never closed");
            Err(error.at(&Origin::assignment("--launcher", command)))
        }
    }
}

/// Runs the plan and removes `scratch`. The diagnostics of `outcome` are shown first, unless they are for JSON.
pub(super) fn execute(
    system: &System,
    plan: &Plan,
    slots: Slots,
    mut scratch: Scratch,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let stdout_is_taken = matches!(outcome.body, Body::Json(_));
    if !stdout_is_taken {
        show(std::mem::take(&mut outcome.diagnostics).iter());
    }
    // Under make, other jobs write to the same terminal.
    let status_line = if system.raw_variable("MAKELEVEL").is_none() { StatusLine::open() } else { None };
    let mut terminal = Terminal {
        signals: Signals::catch(),
        status_line,
        jobs: plan.jobs().len(),
        jobs_ended: 0,
        last_started: String::new(),
        stdout_is_taken,
    };
    scratch.adopt_folders_of(plan);
    let result = run::run(plan, slots, &mut terminal);
    drop((terminal, scratch));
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
    /// Standard output holds one JSON object and nothing else.
    stdout_is_taken: bool,
}

impl Terminal {
    fn show_progress(&self) {
        if let Some(line) = &self.status_line {
            line.show(&format!("[{}/{}] {}", self.jobs_ended, self.jobs, self.last_started));
        }
    }
}

impl Supervisor for Terminal {
    fn catches_signals(&self) -> bool {
        true
    }

    fn received_signal(&self) -> Option<i32> {
        self.signals.received()
    }

    fn job_started(&mut self, job: &Job) {
        self.last_started = printable(&describe(job));
        self.show_progress();
    }

    fn job_ended(&mut self, _job: &Job, printed: &Printed) -> io::Result<()> {
        self.jobs_ended += 1;
        if let Some(line) = &self.status_line {
            line.clear();
        }
        if self.stdout_is_taken {
            printed.pass_on(&mut io::stderr())?;
        } else {
            printed.pass_on(&mut io::stdout())?;
        }
        self.show_progress();
        Ok(())
    }
}
