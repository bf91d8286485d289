//! Reads a record, as far as it can be read.

use std::fs;
use std::path::{Path, PathBuf};

use super::format::{Ending, FILE_ENDING, Heading, Line, Step, VERSION, is_hash};
use crate::base::{Code, Diagnostic, Diagnostics, Reported, System, counted, decode};

const MOST_WARNINGS: usize = 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    /// It is empty if its line is damaged.
    pub heading: Heading,
    pub steps: Vec<Step>,
    pub ending: Option<Ending>,
    pub own_cpu_us: u64,
}

pub(crate) fn read_folder(
    system: &System,
    folder: &Path,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Entry>, Reported> {
    let no_record = |message: String| {
        Code::NoRecord.error(message).with_help("`offload-driver exec --record=DIR -- COMMAND` writes one")
    };
    if let Err(error) = fs::read_dir(system.environment().reach(folder)) {
        return Err(
            diagnostics.refuse(no_record(format!("cannot read the folder {}: {error}", folder.display())))
        );
    }
    let (mut entries, mut warnings) = (Vec::new(), Vec::new());
    for name in system.names_in(folder, "").iter().filter(|name| is_hash(name)) {
        for path in files_of_source(system, &folder.join(name)) {
            warnings.extend(read_file(system, &path, &mut entries));
        }
    }
    let more = warnings.len().saturating_sub(MOST_WARNINGS);
    diagnostics.extend(warnings.into_iter().take(MOST_WARNINGS));
    if more > 0 {
        let files = counted(more as u64, "more file");
        diagnostics.push(Code::FileDamaged.warning(format!("{files} of the record could not be read whole")));
    }
    if entries.is_empty() {
        return Err(diagnostics.refuse(no_record(format!("{} holds no record of a build", folder.display()))));
    }
    Ok(entries)
}

/// The entries of one file, with no word of those that cannot be read.
pub(crate) fn read_log(system: &System, path: &Path) -> Vec<Entry> {
    let mut entries = Vec::new();
    read_file(system, path, &mut entries);
    entries
}

/// `real_path` has no link in it.
pub(crate) fn is_file_of_record(system: &System, folder: &Path, real_path: &Path) -> bool {
    real_path.as_os_str().as_encoded_bytes().ends_with(FILE_ENDING.as_bytes())
        && system.real_path(folder).is_some_and(|record| real_path.starts_with(record))
}

pub(super) fn files_of_source(system: &System, folder: &Path) -> Vec<PathBuf> {
    let names = system.names_in(folder, "").into_iter();
    let ours = names.filter(|name| name.strip_suffix(FILE_ENDING).is_some_and(is_hash));
    ours.map(|name| folder.join(name)).filter(|path| system.is_file(path)).collect()
}

/// Gives the warning for what it had to leave out.
fn read_file(system: &System, path: &Path, entries: &mut Vec<Entry>) -> Option<Diagnostic> {
    let bytes = match fs::read(system.environment().reach(path)) {
        Ok(bytes) => bytes,
        Err(error) => {
            return Some(Code::FileUnreadable.warning(format!("cannot read {}: {error}", path.display())));
        }
    };
    let (mut entry, mut damaged_lines) = (None::<Entry>, Vec::new());
    for (index, line) in decode(&bytes).0.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(Line::Version(VERSION)) => entries.extend(entry.take()),
            Ok(Line::Version(other)) => {
                let message = format!("{} is a record of version {other}, so it is left out", path.display());
                return Some(
                    Code::FileUnreadable.warning(message).with_help("read it with a newer offload-driver"),
                );
            }
            Ok(Line::Command(heading)) => entry.get_or_insert_default().heading = heading,
            Ok(Line::Step(step)) => entry.get_or_insert_default().steps.push(step),
            Ok(Line::End(ending)) => entry.get_or_insert_default().ending = Some(ending),
            Ok(Line::OwnCpuUs(time)) => entry.get_or_insert_default().own_cpu_us = time,
            Err(_) => damaged_lines.push(index + 1),
        }
    }
    let is_empty = entry.is_none();
    entries.extend(entry);
    let what = match damaged_lines[..] {
        [] if is_empty => "it has no entry".to_owned(),
        [] => return None,
        [number] => format!("line {number} is left out"),
        [first, ..] => format!("{} lines are left out, from line {first} on", damaged_lines.len()),
    };
    Some(Code::FileDamaged.warning(format!("{} is damaged: {what}", path.display())))
}
