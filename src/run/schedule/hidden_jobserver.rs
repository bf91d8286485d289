//! Reaches the jobserver of a GNU make before 4.4 from a recipe that is not marked with `+`.
//!
//! Such a make names its pipe in MAKEFLAGS, and closes it before the recipe runs. CMake's recipes are of that kind.
//! Linux still shows the pipe under `/proc`; on other systems nothing is found.

use std::fs;
use std::path::PathBuf;

use jobserver::Client;

use crate::run::process::lineage::Process;

/// The `jobserver` crate reads this variable before MAKEFLAGS.
const OVERRIDE: &str = "CARGO_MAKEFLAGS";

/// It must be called before this process starts a thread.
#[allow(unsafe_code)]
pub(crate) fn connect() -> Option<Client> {
    let pipe = pipe_of_make(&std::env::var("MAKEFLAGS").ok()?)?;
    if std::env::var_os(OVERRIDE).is_some() {
        return None;
    }
    // SAFETY: there is no other thread, and a client for a path takes over no descriptor.
    unsafe {
        std::env::set_var(OVERRIDE, format!("--jobserver-auth=fifo:{}", pipe.display()));
        let client = Client::from_env();
        std::env::remove_var(OVERRIDE);
        client
    }
}

/// The pipe, as the nearest make above this process holds it.
fn pipe_of_make(makeflags: &str) -> Option<PathBuf> {
    let (_, descriptors) = makeflags.rsplit_once("--jobserver-auth=")?;
    let (read_end, write_end) = descriptors.split(' ').next()?.split_once(',')?;
    let is_make = |process: &Process| {
        fs::read_to_string(process.file("comm")).is_ok_and(|name| matches!(name.trim_end(), "make" | "gmake"))
    };
    let make = Process::this().ancestors().find(is_make)?;
    let end = |number: &str| Some(make.file(&format!("fd/{}", number.parse::<u32>().ok()?)));
    let (read_end, write_end) = (end(read_end)?, end(write_end)?);
    let pipe = fs::read_link(&read_end).ok()?;
    let is_one_pipe = pipe.to_str()?.starts_with("pipe:") && fs::read_link(write_end).ok()? == pipe;
    if is_one_pipe { Some(read_end) } else { None }
}
