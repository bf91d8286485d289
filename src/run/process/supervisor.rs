//! Whoever watches a run.

use std::io::{self, Write};

use crate::base::Diagnostic;
use crate::plan::Job;

/// What a job that has ended wrote to its standard streams.
#[derive(Default)]
pub(crate) struct Printed {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Printed {
    /// Copies the messages to our standard error, and the job's result to `stdout`. Only a lost result is an error.
    pub fn pass_on(&self, stdout: &mut dyn Write) -> io::Result<()> {
        let _ = io::stderr().write_all(&self.stderr);
        match stdout.write_all(&self.stdout).and_then(|()| stdout.flush()) {
            // A reader that has seen enough, such as `head`, is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => Ok(()),
        }
    }
}

pub(crate) trait Supervisor {
    /// Whether this process is there for the run alone, and catches Ctrl-C for it. Only then may the jobs leave the
    /// terminal's process group, and does the process's own time count as the run's.
    fn owns_process(&self) -> bool {
        false
    }

    /// The signal that has asked the run to end, if any.
    fn received_signal(&self) -> Option<i32> {
        None
    }

    /// Whether Ctrl-Z has been pressed since the last call.
    #[cfg(unix)]
    fn is_asked_to_suspend(&self) -> bool {
        false
    }

    /// Returns when the process is continued.
    #[cfg(unix)]
    fn suspend(&self) {}

    fn warn(&mut self, warning: Diagnostic) {
        let _ = writeln!(io::stderr(), "{warning}");
    }

    fn job_started(&mut self, _job: &Job) {}

    fn job_ended(&mut self, printed: &Printed) -> io::Result<()> {
        printed.pass_on(&mut io::stdout())
    }
}

/// Passes the jobs' output on, and leaves signals to the program that has called the library.
pub(crate) struct PassOn;

impl Supervisor for PassOn {}
