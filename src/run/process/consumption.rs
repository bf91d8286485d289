//! What the kernel says that a process has used. Only Unix tells.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::Duration;

/// Of a process, with the children that it has waited for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Consumption {
    /// The most memory that the largest of them had, in bytes. Samples would miss the peak of a short job.
    pub peak: u64,
    pub cpu: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    No,
    UntilItEnds,
}

#[cfg(unix)]
#[allow(unsafe_code)]
impl Consumption {
    /// With the status of the child, if it has ended.
    pub(super) fn collect(child: &mut Child, wait: Wait) -> io::Result<Option<(ExitStatus, Self)>> {
        let flags = if wait == Wait::No { libc::WNOHANG } else { 0 };
        // SAFETY: zeros are a valid `rusage`.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        // SAFETY: both pointers are to values of the types that the call fills.
        match unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, flags, &mut usage) } {
            0 => Ok(None),
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(Some((std::os::unix::process::ExitStatusExt::from_raw(status), Self::of(&usage)))),
        }
    }

    pub fn cpu_of_this_process_and_children() -> Duration {
        let cpu_of = |whom| {
            // SAFETY: zeros are a valid `rusage`, which the call fills.
            unsafe {
                let mut usage: libc::rusage = std::mem::zeroed();
                libc::getrusage(whom, &mut usage);
                Self::of(&usage).cpu
            }
        };
        cpu_of(libc::RUSAGE_SELF) + cpu_of(libc::RUSAGE_CHILDREN)
    }

    fn of(usage: &libc::rusage) -> Self {
        const UNIT: u64 = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        Self { peak: usage.ru_maxrss as u64 * UNIT, cpu: duration(usage.ru_utime) + duration(usage.ru_stime) }
    }
}

#[cfg(not(unix))]
impl Consumption {
    pub(super) fn collect(child: &mut Child, wait: Wait) -> io::Result<Option<(ExitStatus, Self)>> {
        let status = if wait == Wait::No { child.try_wait()? } else { Some(child.wait()?) };
        Ok(status.map(|status| (status, Self::default())))
    }

    pub fn cpu_of_this_process_and_children() -> Duration {
        Duration::ZERO
    }
}
