//! The steps that no compiler has a program for, as jobs of `offload-driver internal-step`. Stored plans hold these
//! commands, so a step's words never change. `run/own_steps.rs` does the work.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::plan::job::{Job, JobKind};
use crate::plan::layout::Layout;

pub(crate) fn join_depfiles(layout: &Layout, output: PathBuf, parts: Vec<PathBuf>) -> Job {
    let mut job = file_job(layout, OwnStep::Join { output: output.clone(), parts: parts.clone() });
    job.inputs = parts;
    job.outputs.push(output.clone());
    job.depfile = Some(output);
    job
}

/// Adds `parts` to the depfile `output`, once `writer` has written that.
pub(crate) fn append_depfiles(layout: &Layout, writer: &Job, output: PathBuf, parts: Vec<PathBuf>) -> Job {
    let mut job = file_job(layout, OwnStep::Append { output: output.clone(), parts: parts.clone() });
    job.inputs = [parts, writer.outputs.clone()].concat();
    job.outputs.push(output);
    job.appends = true;
    job
}

pub(crate) fn write_lines(layout: &Layout, output: PathBuf, lines: Vec<OsString>) -> Job {
    let mut job = file_job(layout, OwnStep::Write { output: output.clone(), lines });
    job.outputs.push(output);
    job
}

pub(crate) fn print_lines(layout: &Layout, lines: Vec<OsString>) -> Job {
    file_job(layout, OwnStep::Print { lines })
}

pub(crate) fn warn(layout: &Layout, lines: Vec<OsString>) -> Job {
    file_job(layout, OwnStep::Warn { lines })
}

/// A run does such a step itself, so only a program that starts the jobs on its own needs the helper.
fn file_job(layout: &Layout, step: OwnStep) -> Job {
    let helper = layout.helper.as_deref().unwrap_or(Path::new("offload-driver"));
    let mut job = Job::new(JobKind::Package, None, helper);
    job.args(step.arguments());
    job.is_file_step = true;
    job
}

pub(crate) const OWN_STEP_COMMAND: &str = "internal-step";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OwnStep {
    /// Writes a depfile as nvcc does.
    Dependencies(DependencyRule),
    /// Runs `cicc` unless the two ids are the same, and then writes `stamp`.
    CheckModuleId { guessed: PathBuf, real: PathBuf, stamp: PathBuf, cicc: Vec<OsString> },
    /// Removes `output`, and then runs the command that would have added to it.
    Afresh { output: PathBuf, command: Vec<OsString> },
    /// Joins the depfiles of the passes. make merges several rules for one target. A part may be missing.
    Join { output: PathBuf, parts: Vec<PathBuf> },
    /// The same, after what `output` already holds.
    Append { output: PathBuf, parts: Vec<PathBuf> },
    /// Runs `command`, which makes up a module id. If that holds a process number, runs it again with a lasting id.
    SettleModuleId { file: PathBuf, seed: OsString, command: Vec<OsString> },
    /// Prints lines to standard output.
    Print { lines: Vec<OsString> },
    /// Prints lines to standard error. Its words end in two flags for which sccache takes it for a step of nvcc.
    Warn { lines: Vec<OsString> },
    /// Writes a response file.
    Write { output: PathBuf, lines: Vec<OsString> },
}

/// A make rule with the files that some preprocessed passes came from, as nvcc writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DependencyRule {
    pub target: OsString,
    pub source: PathBuf,
    pub preprocessed: Vec<PathBuf>,
    /// `None` is standard output.
    pub output: Option<PathBuf>,
    /// `-MM` and `-MMD`
    pub leaves_out_system_headers: bool,
    /// `-MP`
    pub adds_empty_rules: bool,
}

impl OwnStep {
    /// What follows the program's name. Every value has a fixed place, so that none can be taken for an option.
    pub fn arguments(self) -> Vec<OsString> {
        let mut words = vec![OsString::from(OWN_STEP_COMMAND)];
        match self {
            Self::Dependencies(rule) => {
                let headers = if rule.leaves_out_system_headers { "user-headers" } else { "all-headers" };
                let rules = if rule.adds_empty_rules { "empty-rules" } else { "one-rule" };
                words.extend(["dependencies".into(), headers.into(), rules.into()]);
                words.extend([rule.output.unwrap_or("-".into()).into(), rule.target, rule.source.into()]);
                words.extend(rule.preprocessed.into_iter().map(OsString::from));
            }
            Self::CheckModuleId { guessed, real, stamp, cicc } => {
                words.extend(["check-module-id".into(), guessed.into(), real.into(), stamp.into()]);
                words.extend(cicc);
            }
            Self::Afresh { output, command } => {
                words.extend(["afresh".into(), output.into()]);
                words.extend(command);
            }
            Self::Join { output, parts } => {
                words.extend(["join".into(), output.into()]);
                words.extend(parts.into_iter().map(OsString::from));
            }
            Self::Append { output, parts } => {
                words.extend(["append".into(), output.into()]);
                words.extend(parts.into_iter().map(OsString::from));
            }
            Self::SettleModuleId { file, seed, command } => {
                words.extend(["settle-module-id".into(), file.into(), seed]);
                words.extend(command);
            }
            Self::Print { lines } => {
                words.push("print".into());
                words.extend(lines);
            }
            Self::Warn { lines } => {
                words.push("warn".into());
                words.extend(lines);
                words.extend(["-E".into(), "-D__NVCC__".into()]);
            }
            Self::Write { output, lines } => {
                words.extend(["write".into(), output.into()]);
                words.extend(lines);
            }
        }
        words
    }

    /// Reads what [`Self::arguments`] gives.
    pub fn parse(words: &[OsString]) -> Option<Self> {
        let (name, values) = words.get(1..)?.split_first()?;
        Some(match (name.to_str()?, values) {
            ("dependencies", [headers, rules, output, target, source, preprocessed @ ..]) => {
                Self::Dependencies(DependencyRule {
                    target: target.clone(),
                    source: source.into(),
                    preprocessed: preprocessed.iter().map(PathBuf::from).collect(),
                    output: if output == "-" { None } else { Some(output.into()) },
                    leaves_out_system_headers: headers == "user-headers",
                    adds_empty_rules: rules == "empty-rules",
                })
            }
            ("check-module-id", [guessed, real, stamp, cicc @ ..]) if !cicc.is_empty() => {
                let [guessed, real, stamp] = [guessed, real, stamp].map(PathBuf::from);
                Self::CheckModuleId { guessed, real, stamp, cicc: cicc.to_vec() }
            }
            ("afresh", [output, command @ ..]) if !command.is_empty() => {
                Self::Afresh { output: output.into(), command: command.to_vec() }
            }
            ("join", [output, parts @ ..]) => {
                Self::Join { output: output.into(), parts: parts.iter().map(PathBuf::from).collect() }
            }
            ("append", [output, parts @ ..]) => {
                Self::Append { output: output.into(), parts: parts.iter().map(PathBuf::from).collect() }
            }
            ("settle-module-id", [file, seed, command @ ..]) if !command.is_empty() => {
                Self::SettleModuleId { file: file.into(), seed: seed.clone(), command: command.to_vec() }
            }
            ("print", lines) => Self::Print { lines: lines.to_vec() },
            ("warn", [lines @ .., _, _]) => Self::Warn { lines: lines.to_vec() },
            ("write", [output, lines @ ..]) => Self::Write { output: output.into(), lines: lines.to_vec() },
            _ => return None,
        })
    }
}
