//! A finished plan.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::defines::Defines;
use super::files::compilation::is_stream;
use super::job::Job;
use super::layout::RecordPlace;
use crate::base::{Diagnostic, Environment, Memory, Policy};
use crate::gpu::{Target, Vendor};
use crate::request::args::Side;
use crate::resolve::{Resolved, Toolchain};
use crate::verdict::{Judgement, NamedGpu};

/// The defines of every pass, and the jobs that build the sources.
///
/// The same input in the same folder gives the same plan.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) resolved: Resolved,
    pub(crate) targets: Vec<(Target, Defines)>,
    pub(crate) hosts: Vec<(Vendor, Defines)>,
    pub(crate) jobs: Vec<Job>,
    /// The variables and the folder for which it was made, and with which it runs.
    pub(crate) environment: Environment,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The folders for intermediate files, beside the outputs, which a run removes if it has made them.
    pub(crate) scratch_folders: Vec<PathBuf>,
    pub(crate) on_failure: OnFailure,
    /// `None` is the default budget.
    pub(crate) memory: Option<Memory>,
    pub(crate) record: Option<RecordPlace>,
    /// What becomes of the warnings of a run.
    pub(crate) policy: Policy,
    /// Some of its jobs are the steps that a compiler has listed.
    pub(crate) has_listed_steps: bool,
    pub(crate) question: Question,
    pub(crate) verdicts: Vec<(NamedGpu, Judgement)>,
    /// It holds the intermediate files, and goes with the last copy of the plan.
    #[cfg(feature = "run")]
    pub(crate) temporary_folder: Option<std::sync::Arc<tempfile::TempDir>>,
}

/// What the command line asks to have printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Question {
    #[default]
    Plan,
    /// `-###`
    Commands,
    /// `-dM -E`
    Defines(Side),
}

/// What a run does when a job fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum OnFailure {
    /// Messages appear as their jobs end, and the first failure ends every other job.
    #[default]
    EndAtOnce,
    /// The messages and the status are those of running the jobs in turn, as the compiler would have. So the jobs
    /// before a failed one are finished first, and nothing is left of those after it.
    AsOneCompiler,
}

impl Plan {
    /// For jobs that stand for one command, and that no planner has laid out.
    pub(crate) fn of_jobs(jobs: Vec<Job>, environment: &Environment) -> Self {
        Self {
            jobs,
            environment: environment.clone(),
            on_failure: OnFailure::AsOneCompiler,
            ..Self::default()
        }
    }

    /// The compiler and toolkit that were chosen for each vendor.
    pub fn toolchains(&self) -> &[Toolchain] {
        &self.resolved.toolchains
    }

    /// Each target with the macros of its device pass, in canonical order.
    pub fn targets(&self) -> impl Iterator<Item = (Target, &Defines)> {
        self.targets.iter().map(|(target, defines)| (*target, defines))
    }

    /// The macros of each vendor's host pass.
    pub fn hosts(&self) -> impl Iterator<Item = (Vendor, &Defines)> {
        self.hosts.iter().map(|(vendor, defines)| (*vendor, defines))
    }

    /// The jobs, in an order in which they can run one after another.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// The folders that the jobs write into, each once.
    pub(crate) fn folders(&self) -> IndexSet<&Path> {
        let files = self.jobs.iter().flat_map(Job::written_files).filter(|path| !is_stream(path));
        files.filter_map(Path::parent).filter(|folder| !folder.as_os_str().is_empty()).collect()
    }
}
