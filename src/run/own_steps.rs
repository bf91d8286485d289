//! Does the steps of `plan/files/own_step.rs`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use indexmap::IndexSet;

use super::failure::Failure;
use super::process::running::exit_code;
use crate::base::{Environment, glued};
use crate::plan::{DependencyRule, MAKES_MODULE_ID, OwnStep};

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
        OwnStep::SettleModuleId { file, seed, command } => settle_module_id(file, seed, command),
        OwnStep::Print { lines } => print(lines, &mut io::stdout()),
        OwnStep::Warn { lines } => print(lines, &mut io::stderr()),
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

/// Such an id ends in a checksum of the source's time and in the process number. The seed takes the place of both.
fn settle_module_id(file: &Path, seed: &OsStr, command: &[OsString]) -> Result<u8, Failure> {
    let not_started = |error| Failure::NotStarted { program: (&command[0]).into(), error };
    let mut first = Command::new(&command[0]).args(&command[1..]).spawn().map_err(not_started)?;
    let status = exit_code(first.wait().map_err(not_started)?);
    let id = fs::read_to_string(file).unwrap_or_default();
    let lasting_part = id.strip_suffix(&format!("_{}", first.id())).and_then(|rest| rest.rsplit_once('_'));
    let (0, Some((lasting_part, _))) = (status, lasting_part) else { return Ok(status) };
    write(file, format!("{lasting_part}_{}", seed.display()).as_bytes())?;
    // It has printed its warnings already.
    let arguments = command[1..].iter().filter(|word| *word != MAKES_MODULE_ID);
    let again = Command::new(&command[0]).args(arguments).output().map_err(not_started)?;
    if !again.status.success() {
        let _ = io::stderr().write_all(&again.stderr);
    }
    Ok(exit_code(again.status))
}

fn print(lines: &[OsString], stream: &mut dyn Write) -> Result<u8, Failure> {
    let text = glued(lines.join(OsStr::new("\n")), "\n");
    let written = stream.write_all(text.as_encoded_bytes()).and_then(|()| stream.flush());
    written.map(|()| 0).map_err(|error| Failure::Unwritable { path: "the output".into(), error })
}

fn write(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    fs::write(path, contents).map_err(|error| Failure::Unwritable { path: path.to_owned(), error })
}

fn execute(argv: &[OsString]) -> Result<u8, Failure> {
    let status = Command::new(&argv[0]).args(&argv[1..]).status();
    status.map(exit_code).map_err(|error| Failure::NotStarted { program: (&argv[0]).into(), error })
}

pub(super) fn write_rule(rule: &DependencyRule) -> Result<(), Failure> {
    let mut files = IndexSet::from([for_make(rule.source.as_os_str().as_encoded_bytes())]);
    for pass in &rule.preprocessed {
        let text = fs::read(pass).map_err(|error| Failure::Unreadable { path: pass.clone(), error })?;
        for marker in text.split(|&byte| byte == b'\n').filter_map(Marker::parse) {
            if !(marker.is_system_header && rule.leaves_out_system_headers) {
                files.insert(for_make(marker.file));
            }
        }
    }
    let files = Vec::from_iter(files);
    let mut text = [rule.target.as_encoded_bytes(), b" : ", &files.join(&b" \\\n    "[..]), b"\n"].concat();
    if rule.adds_empty_rules {
        for header in &files[1..] {
            text.extend([b"\n", &header[..], b":\n"].concat());
        }
    }
    let (path, written) = match &rule.output {
        Some(path) => (path.as_path(), fs::write(path, text)),
        None => (Path::new("the output"), io::stdout().write_all(&text)),
    };
    written.map_err(|error| Failure::Unwritable { path: path.to_owned(), error })
}

/// The start of a file, such as `# 1 "/usr/include/stdio.h" 1 3 4`.
struct Marker<'a> {
    file: &'a [u8],
    is_system_header: bool,
}

impl<'a> Marker<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let rest = line.strip_prefix(b"# 1 \"")?;
        let (file, flags) = rest.split_at(rest.iter().position(|&byte| byte == b'"')?);
        // `<built-in>`, and the working folder that `-g` adds.
        if file.starts_with(b"<") || file.ends_with(b"/") {
            return None;
        }
        Some(Self { file, is_system_header: flags.split(|&byte| byte == b' ').any(|flag| flag == b"3") })
    }
}

/// nvcc escapes spaces and nothing else, and takes a backslash, which a marker doubles, for Windows' separator.
fn for_make(mut name: &[u8]) -> Vec<u8> {
    let mut spelled = Vec::new();
    loop {
        name = match name {
            [] => return spelled,
            [b'\\', b'\\', rest @ ..] => {
                spelled.push(b'/');
                rest
            }
            [b' ', rest @ ..] => {
                spelled.extend(b"\\ ");
                rest
            }
            [byte, rest @ ..] => {
                spelled.push(*byte);
                rest
            }
        };
    }
}
