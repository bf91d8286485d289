//! The commands that `wrap` has seen under one `exec`. Each process adds one entry with one write.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::base::{System, printed_as, shell};

/// A list like PATH, since one `exec` may run under another.
pub(crate) const LOG_VARIABLE: &str = "OFFLOAD_DRIVER_EXEC_LOG";

/// What became of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handling {
    Split,
    Whole,
    /// On a miss, a second entry says how it was then built.
    GivenToCcache,
    /// An sccache in front runs its steps.
    LeftToSccache,
    /// It builds no GPU code.
    PassedOn,
}

printed_as!(Handling {
    Split => "split",
    Whole => "whole",
    GivenToCcache => "ccache",
    LeftToSccache => "sccache",
    PassedOn => "other",
});

pub(crate) struct Entry {
    pub handling: Handling,
    pub folder: PathBuf,
    /// It starts with the real compiler. It is empty where ccache has called back.
    pub command: Vec<OsString>,
}

/// A log that cannot be written does not fail the build.
pub(super) fn append(system: &System, handling: Handling, command: &[OsString]) {
    let logs = system.folders_in(LOG_VARIABLE);
    if logs.is_empty() {
        return;
    }
    let mut line =
        shell::line(&[&[handling.to_string().into(), system.working_folder().into()], command].concat());
    // No word holds a NUL.
    line.push(0);
    for log in logs {
        let _ = OpenOptions::new().append(true).open(log).and_then(|mut file| file.write_all(&line));
    }
}

pub(crate) fn read(path: &Path) -> Vec<Entry> {
    use Handling::*;

    let entry = |line: &[u8]| {
        let mut words = shell::words(line)?.into_iter();
        let name = words.next()?;
        let handling = [Split, Whole, GivenToCcache, LeftToSccache, PassedOn]
            .into_iter()
            .find(|known| name == *known.to_string())?;
        Some(Entry { handling, folder: words.next()?.into(), command: words.collect() })
    };
    fs::read(path).unwrap_or_default().split(|&byte| byte == 0).filter_map(entry).collect()
}
