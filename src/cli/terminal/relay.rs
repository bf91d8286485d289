//! Runs a build as if this process were not there: a signal that is sent to us goes on to it.

use std::io;
use std::process::{Command, ExitStatus};

#[cfg(not(unix))]
pub(crate) fn run_relaying_signals(command: &mut Command) -> io::Result<ExitStatus> {
    command.status()
}

#[cfg(unix)]
#[allow(unsafe_code)]
pub(crate) fn run_relaying_signals(command: &mut Command) -> io::Result<ExitStatus> {
    use std::os::unix::process::CommandExt;
    use std::sync::atomic::{AtomicI32, Ordering};

    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

    use super::execute::is_ignored;

    static CHILD: AtomicI32 = AtomicI32::new(0);
    /// A signal that came while the build was being started.
    static EARLY: AtomicI32 = AtomicI32::new(0);

    extern "C" fn relay(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the system passes a valid `info`, and `kill` may be called in a handler.
        unsafe {
            // The terminal sends its keys to the build itself, and a second Ctrl-C can cut its clean-up short.
            let is_from_keyboard = matches!(signal, SIGINT | SIGQUIT) && (*info).si_pid() == 0;
            match CHILD.load(Ordering::SeqCst) {
                0 => EARLY.store(signal, Ordering::SeqCst),
                child if !is_from_keyboard => drop(libc::kill(child, signal)),
                _ => {}
            }
        }
    }

    for signal in
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter().filter(|&signal| !is_ignored(signal))
    {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = relay as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    // Under an inherited `SIG_IGN`, the system would discard the build's status.
    let _ = signal_hook::flag::register(libc::SIGCHLD, std::sync::Arc::default());
    let ends_with_us = || {
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::TERM))?;
        Ok(())
    };
    // SAFETY: the closure makes one system call.
    let mut child = unsafe { command.pre_exec(ends_with_us) }.spawn()?;
    CHILD.store(child.id() as i32, Ordering::SeqCst);
    // SAFETY: `kill` reads no memory, and signal 0 is none.
    unsafe { libc::kill(child.id() as i32, EARLY.load(Ordering::SeqCst)) };
    let status = child.wait();
    CHILD.store(0, Ordering::SeqCst);
    status
}
