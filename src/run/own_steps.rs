//! Does the steps of `plan/files/own_step.rs`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::dependency_rule::write_rule;
use super::failure::Failure;
use super::process::running::exit_code;
use crate::base::Environment;
use crate::plan::OwnStep;

/// `words` follow the program's name. Gives the exit status. A program that fails has said why.
pub(crate) fn perform(words: &[OsString], environment: &Environment) -> Result<u8, Failure> {
    match &OwnStep::parse(words).ok_or(Failure::UnknownStep)? {
        OwnStep::Dependencies(rule) => write_rule(rule).map(|()| 0),
        OwnStep::CheckModuleId { guessed, real, stamp, cicc } => {
            let status = redo_unless_same(guessed, real, cicc)?;
            if status == 0 {
                write(stamp, b"")?;
            }
            Ok(status)
        }
        OwnStep::Afresh { output, command } => match fs::remove_file(output) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Failure::Unwritable { path: output.clone(), error })
            }
            _ => execute(command),
        },
        OwnStep::Join { output, parts } => join(environment, output, parts),
        OwnStep::Append { output, parts } => join(environment, output, std::iter::once(output).chain(parts)),
        OwnStep::Write { output, lines } => {
            write(&environment.reach(output), lines.join(OsStr::new("\n")).as_encoded_bytes()).map(|()| 0)
        }
    }
}

fn join<'a>(
    environment: &Environment,
    output: &Path,
    parts: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<u8, Failure> {
    let mut text = Vec::new();
    for part in parts.into_iter().map(|part| environment.reach(part)).filter(|part| part.exists()) {
        text.extend(fs::read(&part).map_err(|error| Failure::Unreadable { path: part.into_owned(), error })?);
    }
    write(&environment.reach(output), &text).map(|()| 0)
}

/// At all times the file `guessed` is empty, missing, or has the id that is in cicc's files. An incremental build
/// may run this step again without the cicc before it.
fn redo_unless_same(guessed: &Path, real: &Path, cicc: &[OsString]) -> Result<u8, Failure> {
    let id = fs::read(real).map_err(|error| Failure::Unreadable { path: real.to_owned(), error })?;
    if !id.is_empty() && fs::read(guessed).is_ok_and(|guess| guess == id) {
        return Ok(0);
    }
    write(guessed, b"")?;
    let status = execute(cicc)?;
    if status == 0 {
        write(guessed, &id)?;
    }
    Ok(status)
}

fn write(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    fs::write(path, contents).map_err(|error| Failure::Unwritable { path: path.to_owned(), error })
}

fn execute(argv: &[OsString]) -> Result<u8, Failure> {
    let status = Command::new(&argv[0]).args(&argv[1..]).status();
    status.map(exit_code).map_err(|error| Failure::NotStarted { program: (&argv[0]).into(), error })
}
