//! One running job: the programs that it starts in turn, and the files that it begins to write.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::time::SystemTime;

use super::supervisor::{Printed, Supervisor};
use crate::base::Environment;
use crate::plan::Job;
use crate::run::failure::Failure;

pub(crate) struct Ended {
    pub status: u8,
    pub printed: Printed,
}

impl Ended {
    /// For a job that had no process, or whose messages a later job is going to repeat.
    pub fn in_silence() -> Self {
        Self { status: 0, printed: Printed::default() }
    }
}

/// Unless it has been finished with success, dropping it ends the job.
pub(crate) struct Running<'a> {
    job: &'a Job,
    child: Child,
    /// It gets a message, or is closed, when the job has ended.
    #[cfg(unix)]
    exit: std::sync::mpsc::Receiver<()>,
    /// A process group of its own lets the job's own children be ended with it.
    has_own_group: bool,
    stdout: File,
    stderr: File,
    /// The exit status, once the job has ended.
    status: Option<u8>,
    has_succeeded: bool,
}

impl<'a> Running<'a> {
    /// When the job ends, the calling thread is unparked.
    pub fn start(
        job: &'a Job,
        environment: &Environment,
        temporary_files: &Path,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Failure> {
        let (stdout, child_stdout) = capture()?;
        let (stderr, child_stderr) = capture()?;
        let program = Path::new(&job.argv()[0]);
        let mut command = environment.command(program);
        command.args(&job.argv()[1..]).envs(job.env()).stdin(Stdio::null()).stderr(child_stderr);
        if job.leaves_temporary_files {
            command.env("TMPDIR", temporary_files);
        }
        // An output that is a link may be `/dev/stdout`. If that led to our plain file, clang would rename its
        // output over the link.
        let may_write_to_stdout = job.outputs().iter().any(|path| environment.reach(path).is_symlink());
        if !may_write_to_stdout {
            command.stdout(child_stdout);
        }
        let has_own_group = supervisor.catches_signals();
        #[cfg(unix)]
        if has_own_group {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        let child =
            command.spawn().map_err(|error| Failure::NotStarted { program: program.to_owned(), error })?;
        Ok(Self {
            job,
            #[cfg(unix)]
            exit: unpark_at_exit(&child),
            child,
            has_own_group,
            stdout,
            stderr,
            status: None,
            has_succeeded: false,
        })
    }

    pub fn has_ended(&mut self) -> bool {
        if self.status.is_none() {
            self.status = match self.child.try_wait() {
                Ok(status) => status.map(exit_code),
                // A process that ignores SIGCHLD learns no status, and must not take the job for a success.
                Err(_) => Some(1),
            };
        }
        self.status.is_some()
    }

    /// The job must have ended.
    pub fn finish(mut self) -> Result<Ended, Failure> {
        let mut printed = Printed { stdout: Vec::new(), stderr: self.job.preface.clone().into_bytes() };
        for (file, bytes) in
            [(&mut self.stdout, &mut printed.stdout), (&mut self.stderr, &mut printed.stderr)]
        {
            let read = file.rewind().and_then(|()| file.read_to_end(bytes));
            read.map_err(|error| Failure::Unreadable { path: std::env::temp_dir(), error })?;
        }
        let status = self.status.unwrap_or(1);
        self.has_succeeded = status == 0;
        Ok(Ended { status, printed })
    }

    /// Asks first, so that compilers remove their own temporary files.
    #[cfg(unix)]
    fn end(&mut self) {
        use std::time::Duration;

        use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

        const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(1);
        const TIME_FOR_ITS_CHILDREN: Duration = Duration::from_millis(200);
        if self.has_ended() && !self.has_own_group {
            return;
        }
        let pid = Pid::from_child(&self.child);
        let send = if self.has_own_group { kill_process_group } else { kill_process };
        let _ = send(pid, Signal::TERM);
        let _ = self.exit.recv_timeout(TIME_TO_CLEAN_UP);
        if self.has_ended() {
            if !self.has_own_group || test_kill_process_group(pid).is_err() {
                return;
            }
            std::thread::sleep(TIME_FOR_ITS_CHILDREN);
        }
        let _ = send(pid, Signal::KILL);
    }

    #[cfg(not(unix))]
    fn end(&mut self) {
        let _ = (self.has_own_group, self.child.kill());
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if !self.has_succeeded {
            self.end();
            let _ = self.child.wait();
        }
    }
}

/// Our end and the job's end of a file for one of its streams. A pipe would not do: a compiler cache's server can
/// outlive the job and hold it open.
fn capture() -> Result<(File, File), Failure> {
    let both_ends = || -> io::Result<(File, File)> {
        let file = tempfile::tempfile()?;
        Ok((file.try_clone()?, file))
    };
    both_ends().map_err(|error| Failure::Unwritable { path: std::env::temp_dir(), error })
}

/// The waiting thread leaves the status for `try_wait` to collect.
#[cfg(unix)]
fn unpark_at_exit(child: &Child) -> std::sync::mpsc::Receiver<()> {
    use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

    let (pid, runner) = (Pid::from_child(child), std::thread::current());
    let (sender, exit) = std::sync::mpsc::channel();
    // Without the thread, the runner still looks at its jobs from time to time.
    let _ = std::thread::Builder::new().spawn(move || {
        let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let _ = sender.send(());
        runner.unpark();
    });
    exit
}

/// The status as a shell would give it.
pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return crate::run::failure::status_of_signal(signal);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

/// The files that a job may write, as they were before it started.
pub(crate) struct EarlierFiles(Vec<Earlier>);

struct Earlier {
    path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
    /// The text of a depfile. An earlier object that stays is out of date only as long as its depfile says so.
    rule: Option<Vec<u8>>,
}

impl EarlierFiles {
    pub fn of(job: &Job, environment: &Environment) -> Self {
        let earlier = |name: &Path| {
            let path = environment.reach(name).into_owned();
            let stamp = stamp_of(&path);
            let rule =
                if stamp.is_some() && job.depfile() == Some(name) { fs::read(&path).ok() } else { None };
            Earlier { path, stamp, rule }
        };
        Self(job.written_files().map(earlier).collect())
    }

    pub fn undo_changes(&self) {
        for file in &self.0 {
            let _ = match (&file.rule, stamp_of(&file.path)) {
                (_, now) if now == file.stamp => continue,
                (Some(rule), _) => fs::write(&file.path, rule),
                (None, _) => fs::remove_file(&file.path),
            };
        }
    }
}

/// `None` unless it is a plain file: `/dev/null` and the link `/dev/stdout` can be outputs too.
fn stamp_of(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.modified().ok()?, metadata.len()))
}
