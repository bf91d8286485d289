//! How the jobs are to be laid out, which the compiler's flags do not say.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::base::{Diagnostic, Error, Launcher, Memory, Origin, System};
use crate::request::Request;
use crate::request::list::Dialect;

pub(crate) const RECORD_VARIABLE: &str = "OFFLOAD_DRIVER_RECORD";
const MEMORY_VARIABLE: &str = "OFFLOAD_DRIVER_MEMORY";

/// What every part of the planner works from.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub system: &'a System,
    pub request: &'a Request<'a>,
    pub layout: &'a Layout,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub destination: Destination,
    pub grain: Grain,
    /// Where intermediate files go, if not beside the output.
    pub build_dir: Option<PathBuf>,
    /// The command, such as ccache, that stands before each compile job.
    pub launcher: Launcher,
    /// The `offload-driver` command, which does the steps of `own_step.rs`.
    pub helper: Option<PathBuf>,
    /// A run removes the folders that it has made for intermediate files.
    pub removes_intermediates: bool,
    pub limits: Limits,
    /// `--record`
    pub record: Option<PathBuf>,
}

impl Layout {
    /// Takes the budget and the record's folder from their variables, unless the options have given them.
    pub fn with_variables(mut self, system: &System) -> Result<Self, Diagnostic> {
        let record = self.record.or(system.variable(RECORD_VARIABLE).map(PathBuf::from));
        self.record = record.map(|folder| system.working_folder().join(folder));
        if let (None, Some(value)) = (self.limits.memory, system.variable(MEMORY_VARIABLE)) {
            let origin = Origin::assignment(MEMORY_VARIABLE, value.display());
            let located = |mut error: Error| error.diagnostics.remove(0).at(&origin);
            self.limits.memory = Some(value.to_string_lossy().parse().map_err(located)?);
        }
        Ok(self)
    }
}

/// Where a run keeps what its steps cost.
#[derive(Clone, Debug)]
pub(crate) struct RecordPlace {
    pub folder: PathBuf,
    /// That in which a report is to suggest a list.
    pub dialect: Dialect,
}

impl Task<'_> {
    pub fn record_place(self) -> Option<RecordPlace> {
        let folder = self.system.working_folder().join(self.layout.record.as_ref()?);
        Some(RecordPlace { folder, dialect: self.request.dialect_of_project() })
    }
}

/// What a run may use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    /// `-j`
    pub jobs: Option<NonZeroUsize>,
    /// `--memory`
    pub memory: Option<Memory>,
}

/// Who gets the jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Destination {
    /// A person or a program that reads them.
    #[default]
    Print,
    /// They are about to run, so a file that the user named must really appear.
    Run,
    /// They run in place of a compiler's command, so they get no flag that the compiler would not have added.
    Wrap,
    /// Ninja, for which every compile job writes a depfile of its own.
    Ninja,
}

impl Destination {
    pub fn runs(self) -> bool {
        matches!(self, Self::Run | Self::Wrap)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Grain {
    /// A job for each architecture and step, where that can be done safely.
    #[default]
    Steps,
    /// `--no-split`
    WholeCommands,
}

/// How much of the user's own wording the jobs keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wording<'a> {
    /// A command line that is written for nvcc keeps its architecture flags.
    WithOwnArchFlags,
    /// The user asked for another list than those flags say.
    WithNewArchFlags,
    /// This whole command of clang's, with one source, is split as clang lists it.
    AsClangGotIt(&'a [OsString]),
}
