//! Writes a record. Each entry has a file of its own, so no process waits for another, and each line is one write.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::format::{FILE_ENDING, Handling, Heading, Line, VERSION};
use super::reader::{files_of_source, read_log};
use crate::base::{Code, Diagnostic, System, write_whole};
use crate::plan::Fingerprint;

/// The files in which `exec` collects the headings of its build. It is a list, since one `exec` may run under another.
pub(crate) const LOG_VARIABLE: &str = "OFFLOAD_DRIVER_EXEC_LOG";

/// A log that cannot be written does not fail the build.
pub(crate) fn add_to_logs(system: &System, heading: impl Fn() -> Heading) {
    for log in system.folders_in(LOG_VARIABLE) {
        let _ = append(&log, &start_of_entry(heading()));
    }
}

pub(crate) struct EntryFile(PathBuf);

impl EntryFile {
    /// Replaces what the record in `folder` had of this source and object.
    pub fn begin(system: &System, folder: &Path, heading: Heading) -> io::Result<Self> {
        let hash = |text: &str| format!("{:016x}", Fingerprint::EMPTY.with(text).0);
        let object = heading.object.as_deref().unwrap_or_default();
        let name_of_link = Path::new(object).file_name().unwrap_or_default().to_string_lossy();
        let of_source = folder.join(hash(heading.source.as_deref().unwrap_or(&name_of_link)));
        let path = of_source.join(hash(object) + FILE_ENDING);
        fs::create_dir_all(&of_source)?;
        for other in files_of_source(system, &of_source).iter().filter(|other| **other != path) {
            if read_log(system, other).iter().any(|entry| is_outdated(system, &entry.heading)) {
                let _ = fs::remove_file(other);
            }
        }
        write_whole(&path, &start_of_entry(heading), 0o666)?;
        Ok(Self(path))
    }

    pub fn add(&self, line: &Line) -> io::Result<()> {
        append(&self.0, &as_text(line))
    }
}

/// Whether an entry of the same source is an earlier build's, although its object had another name.
fn is_outdated(system: &System, heading: &Heading) -> bool {
    match heading.object.as_deref().map(Path::new).and_then(Path::parent) {
        // pip and `--run` build in a new folder each time.
        Some(folder) => !system.is_folder(folder),
        // ccache names the object only when it calls back.
        None => heading.handling == Handling::GivenToCcache,
    }
}

/// So that a folder which cannot be written is refused before a build, and not by each compile.
pub(crate) fn check_folder(folder: &Path) -> Result<(), Diagnostic> {
    let trial = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    trial.map(drop).map_err(|error| unwritable(folder, &error).promoted())
}

pub(crate) fn unwritable(folder: &Path, error: &io::Error) -> Diagnostic {
    Code::FileUnreadable.warning(format!("cannot write the record in {}: {error}", folder.display()))
}

fn start_of_entry(heading: Heading) -> Vec<u8> {
    [as_text(&Line::Version(VERSION)), as_text(&Line::Command(heading))].concat()
}

fn as_text(line: &Line) -> Vec<u8> {
    // Writing into memory cannot fail, and every map has string keys.
    let mut text = serde_json::to_vec(line).unwrap_or_default();
    text.push(b'\n');
    text
}

fn append(path: &Path, text: &[u8]) -> io::Result<()> {
    OpenOptions::new().append(true).open(path)?.write_all(text)
}
