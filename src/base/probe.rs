//! Asks another program a question, and gives up if it hangs.

use std::io::{self, PipeReader, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

/// How long a program or the GPU driver may take to answer.
pub(crate) const TIME_TO_ANSWER: Duration = Duration::from_secs(5);
const LONGEST_ANSWER: u64 = 16 << 20;

/// Why there is no answer to trust. It prints as the end of a sentence about the program.
#[derive(Clone, Debug)]
pub(crate) enum NoAnswer {
    NotStarted(String),
    TimedOut,
    Failed(ExitStatus),
}

impl fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotStarted(cause) => write!(f, "could not be started: {cause}"),
            Self::TimedOut => write!(f, "gave no answer in {} s", TIME_TO_ANSWER.as_secs()),
            Self::Failed(status) => write!(f, "failed ({status})"),
        }
    }
}

/// Runs `work` on a thread of its own, and abandons that thread if it takes too long. We avoid the wait-timeout crate:
/// it installs a handler for SIGCHLD, which crashes in a process that has inherited `SIG_IGN` for that signal.
pub(crate) fn in_time<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, NoAnswer> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work())).map_err(not_started)?;
    receiver.recv_timeout(limit).map_err(|_| NoAnswer::TimedOut)
}

/// Kills a child that `in_time` still waits for, and the process group that it may lead.
#[allow(unsafe_code)]
pub(crate) fn kill_late_child(id: u32) {
    #[cfg(unix)]
    for target in [-(id as libc::pid_t), id as libc::pid_t] {
        // SAFETY: `kill` reads no memory, and the id stays the child's until the wait has ended.
        unsafe { libc::kill(target, libc::SIGKILL) };
    }
    #[cfg(not(unix))]
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id.to_string()]).output();
}

pub(crate) struct Transcript {
    pub bytes: Vec<u8>,
    /// `None` for a command that succeeded.
    pub failure: Option<ExitStatus>,
}

/// What the command prints on its standard output.
pub(super) fn ask(mut command: Command) -> Result<String, NoAnswer> {
    let (reader, writer) = io::pipe().map_err(not_started)?;
    command.stdout(writer).stderr(Stdio::null());
    listen(command, reader)?.into_answer()
}

impl Transcript {
    pub(super) fn into_answer(self) -> Result<String, NoAnswer> {
        match self.failure {
            Some(status) => Err(NoAnswer::Failed(status)),
            None => Ok(String::from_utf8_lossy(&self.bytes).into_owned()),
        }
    }
}

pub(super) fn transcript(mut command: Command) -> Result<Transcript, NoAnswer> {
    let (reader, writer) = io::pipe().map_err(not_started)?;
    command.stdout(writer.try_clone().map_err(not_started)?).stderr(writer);
    listen(command, reader)
}

fn not_started(error: io::Error) -> NoAnswer {
    NoAnswer::NotStarted(error.to_string())
}

/// `reader` is the other end of the command's output.
fn listen(mut command: Command, reader: PipeReader) -> Result<Transcript, NoAnswer> {
    let mut child = command.stdin(Stdio::null()).spawn().map_err(not_started)?;
    // The command holds our copy of the writing end, which would keep the pipe open.
    drop(command);
    let id = child.id();
    let transcript = in_time(TIME_TO_ANSWER, move || {
        let mut bytes = Vec::new();
        let _ = reader.take(LONGEST_ANSWER).read_to_end(&mut bytes);
        // A process that ignores SIGCHLD gets no status, so the answer must speak for itself.
        Transcript { bytes, failure: child.wait().ok().filter(|status| !status.success()) }
    });
    transcript.inspect_err(|_| kill_late_child(id))
}

/// For a wait that nothing else can end. Parking would use up the token that says that a job has ended.
#[cfg(feature = "run")]
pub(crate) fn pause(time: Duration) {
    thread::sleep(time);
}
