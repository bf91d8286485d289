//! Runs a function in a child process, so that nothing that it loads or initialises stays in this one.

use std::ffi::{OsString, c_int};

use crate::base::{NoAnswer, TIME_TO_ANSWER, in_time};

/// The numbers that `work` gives with `variables` set or removed. A child that crashes gives none.
#[cfg(unix)]
#[allow(unsafe_code)]
pub(super) fn in_child_process(
    variables: &[(&str, Option<OsString>)],
    work: impl FnOnce() -> Vec<c_int> + Send + 'static,
) -> Result<Vec<c_int>, NoAnswer> {
    use std::ffi::CString;
    use std::io::{self, BufRead, BufReader, Write};

    use crate::base::text::join;

    let not_started = |error: io::Error| NoAnswer::NotStarted(error.to_string());
    let c_string = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let variables: Vec<(CString, Option<CString>)> = variables
        .iter()
        .map(|(name, value)| {
            (c_string(name.as_bytes()), value.as_ref().map(|value| c_string(value.as_encoded_bytes())))
        })
        .collect();
    let (reader, mut writer) = io::pipe().map_err(not_started)?;

    // SAFETY: the child has one thread, and ends in `_exit` without returning to the caller. If it waits for a
    // lock that another thread held at the fork, it runs out of time and is killed.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(not_started(io::Error::last_os_error()));
    }
    if child == 0 {
        for (name, value) in &variables {
            // SAFETY: both are C strings, and no other thread reads the environment.
            match value {
                Some(value) => unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 1) },
                None => unsafe { libc::unsetenv(name.as_ptr()) },
            };
        }
        let _ = writeln!(writer, "{}", join(work(), " "));
        // SAFETY: unlike `exit`, it runs none of the caller's handlers.
        unsafe { libc::_exit(0) }
    }
    drop(writer);
    // One line is read, not all: another thread's child may hold the pipe open.
    let line = in_time(TIME_TO_ANSWER, move || BufReader::new(reader).lines().next());
    // SAFETY: `child` is ours, and a child that has answered exits at once.
    unsafe {
        if line.is_err() {
            libc::kill(child, libc::SIGKILL);
        }
        // A process that hangs inside the GPU driver may not die, so it is not waited for.
        libc::waitpid(child, std::ptr::null_mut(), if line.is_err() { libc::WNOHANG } else { 0 });
    }
    let line = line?.and_then(Result::ok).unwrap_or_default();
    Ok(line.split(' ').filter_map(|number| number.parse().ok()).collect())
}

/// Windows has no `fork`, so no child can be harmed, and a thread will do. It sees this process's variables.
#[cfg(not(unix))]
pub(super) fn in_child_process(
    _variables: &[(&str, Option<OsString>)],
    work: impl FnOnce() -> Vec<c_int> + Send + 'static,
) -> Result<Vec<c_int>, NoAnswer> {
    in_time(TIME_TO_ANSWER, work)
}
