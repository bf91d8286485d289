//! Asks the library of NVIDIA's GPU driver which GPUs there are. That happens in a child process, so that nothing which
//! it loads or initialises stays in ours.

use std::ffi::{OsString, c_int};
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::base::{NoAnswer, System, TIME_TO_ANSWER, in_time};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The variables that decide which GPUs the library shows.
const SELECTIONS: [&str; 2] = ["CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"];

// From `cuda.h`.
const SUCCESS: c_int = 0;
const ERROR_NOT_INITIALIZED: c_int = 3;
const ERROR_NO_DEVICE: c_int = 100;
const ATTRIBUTE_MAJOR: c_int = 75;
const ATTRIBUTE_MINOR: c_int = 76;

/// A status of our own, for a library that is missing or lacks a function.
const NOT_LOADED: c_int = -1;
const MOST_DEVICES: c_int = 1024;

#[derive(Default)]
pub(super) struct Answer {
    /// Such as 12080 for CUDA 12.8, or 0 if the library does not tell.
    pub driver_version: c_int,
    /// The major and minor number of each visible GPU.
    pub capabilities: Vec<[c_int; 2]>,
}

pub(super) enum Failure {
    Unavailable,
    Status(c_int),
    Silent(NoAnswer),
}

/// Once a process has called `cuInit`, no child that it forks can use CUDA. So a child of ours makes the call.
pub(super) fn ask(system: &System) -> Result<Answer, Failure> {
    let library = match system.redirected_root() {
        Some(root) => system.environment().reach(&root.join("usr/lib").join(LIBRARY)).into_owned(),
        None => PathBuf::from(LIBRARY),
    };
    let variables = SELECTIONS.map(|name| (name, system.raw_variable(name)));
    let numbers = in_child_process(&variables, move || query(&library).unwrap_or_else(|status| vec![status]))
        .map_err(Failure::Silent)?;
    match numbers[..] {
        [SUCCESS, driver_version, ref capabilities @ ..] => {
            Ok(Answer { driver_version, capabilities: capabilities.as_chunks().0.to_vec() })
        }
        [ERROR_NO_DEVICE] => Ok(Answer::default()),
        // The child inherits a caller's own use of CUDA, and then cannot initialise it.
        [NOT_LOADED | ERROR_NOT_INITIALIZED] => Err(Failure::Unavailable),
        [status] => Err(Failure::Status(status)),
        // The child crashed.
        _ => Err(Failure::Unavailable),
    }
}

/// [`SUCCESS`], the driver's version, and then the major and minor number of each GPU. The error is a status.
#[allow(unsafe_code)]
fn query(path: &Path) -> Result<Vec<c_int>, c_int> {
    type Init = unsafe extern "system" fn(u32) -> c_int;
    type GetNumber = unsafe extern "system" fn(*mut c_int) -> c_int;
    type GetDevice = unsafe extern "system" fn(*mut c_int, c_int) -> c_int;
    type GetAttribute = unsafe extern "system" fn(*mut c_int, c_int, c_int) -> c_int;

    // SAFETY: the signatures are those of `cuda.h`, and each pointer is to a live `c_int`. The library is
    // never unloaded, since the driver keeps threads of its own.
    unsafe {
        let library: &Library = Box::leak(Box::new(Library::new(path).map_err(|_| NOT_LOADED)?));
        let init = library.get::<Init>("cuInit").map_err(|_| NOT_LOADED)?;
        let get_count = library.get::<GetNumber>("cuDeviceGetCount").map_err(|_| NOT_LOADED)?;
        let get_device = library.get::<GetDevice>("cuDeviceGet").map_err(|_| NOT_LOADED)?;
        let get_attribute = library.get::<GetAttribute>("cuDeviceGetAttribute").map_err(|_| NOT_LOADED)?;

        checked(init(0))?;
        let version = match library.get::<GetNumber>("cuDriverGetVersion") {
            Ok(get_version) => output_of(|version| get_version(version)).unwrap_or(0),
            Err(_) => 0,
        };
        let mut numbers = vec![SUCCESS, version];
        for ordinal in 0..output_of(|count| get_count(count))?.min(MOST_DEVICES) {
            let device = output_of(|device| get_device(device, ordinal))?;
            for attribute in [ATTRIBUTE_MAJOR, ATTRIBUTE_MINOR] {
                numbers.push(output_of(|value| get_attribute(value, attribute, device))?);
            }
        }
        Ok(numbers)
    }
}

fn checked(status: c_int) -> Result<(), c_int> {
    if status == SUCCESS { Ok(()) } else { Err(status) }
}

/// What a function of the library writes through its pointer.
fn output_of(call: impl FnOnce(*mut c_int) -> c_int) -> Result<c_int, c_int> {
    let mut value = 0;
    checked(call(&mut value))?;
    Ok(value)
}

/// The numbers that `work` gives with `variables` set or removed. A child that crashes gives none.
#[cfg(unix)]
#[allow(unsafe_code)]
pub(super) fn in_child_process(
    variables: &[(&str, Option<OsString>)],
    work: impl FnOnce() -> Vec<c_int> + Send + 'static,
) -> Result<Vec<c_int>, NoAnswer> {
    use std::ffi::CString;
    use std::io::{self, BufRead, BufReader, Write};

    use crate::base::join;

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
