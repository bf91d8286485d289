//! Runs a plan from a terminal or a build tool: progress, messages and signals.

use std::io;

use super::signals::Signals;
use super::status_line::StatusLine;
use crate::base::text::printable;
use crate::plan::{Job, Plan};
use crate::run::{Failure, Printed, Slots, Supervisor, describe, run};

/// `prints_json` says that standard output is to hold one JSON object and nothing else. After a signal, it ends this
/// process.
pub(crate) fn execute(plan: &mut Plan, slots: Slots, prints_json: bool) -> Result<(), Failure> {
    // Under make, other jobs write to the same terminal.
    let status_line =
        if plan.environment.variable("MAKELEVEL").is_none() { StatusLine::open() } else { None };
    let jobs = plan.jobs().len();
    let mut terminal = Terminal {
        signals: Signals::catch(),
        status_line,
        jobs,
        jobs_ended: 0,
        last_started: String::new(),
        prints_json,
    };
    let result = run(plan, slots, &mut terminal);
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
        if self.prints_json {
            printed.pass_on(&mut io::stderr())?;
        } else {
            printed.pass_on(&mut io::stdout())?;
        }
        self.show_progress();
        Ok(())
    }
}
