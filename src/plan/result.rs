//! A finished plan.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::defines::Defines;
use super::files::names::is_stream;
use super::job::Job;
use crate::base::{Diagnostic, Environment, System};
use crate::gpu::{Target, Vendor};
use crate::resolve::{Resolved, Toolchain};

/// The defines of every pass, and the jobs that build the sources.
///
/// The same input in the same folder gives the same plan.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) resolved: Resolved,
    pub(super) targets: Vec<(Target, Defines)>,
    pub(super) hosts: Vec<(Vendor, Defines)>,
    pub(super) jobs: Vec<Job>,
    /// The variables and the folder for which it was made, and with which it runs.
    pub(crate) environment: Environment,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The folders that it has named for intermediate files, beside its outputs.
    pub(crate) scratch_folders: Vec<PathBuf>,
    pub(crate) on_failure: OnFailure,
    /// Some of its jobs are the steps that a compiler has listed.
    pub(crate) has_listed_steps: bool,
}

/// What a run does when a job fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnFailure {
    /// Messages appear as their jobs end, and the first failure ends every other job.
    EndAtOnce,
    /// The messages and the status are those of running the jobs in turn, as the compiler would have. So the jobs
    /// before a failed one are finished first, and nothing is left of those after it.
    AsOneCompiler,
}

impl Plan {
    pub(super) fn of_jobs(system: &System, jobs: Vec<Job>) -> Self {
        Self {
            resolved: Resolved::default(),
            targets: Vec::new(),
            hosts: Vec::new(),
            jobs,
            environment: system.environment().clone(),
            diagnostics: Vec::new(),
            scratch_folders: Vec::new(),
            on_failure: OnFailure::EndAtOnce,
            has_listed_steps: false,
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

    /// The warnings and notes.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The folders that the jobs write into, each once.
    pub(crate) fn folders(&self) -> IndexSet<&Path> {
        let files = self.jobs.iter().flat_map(Job::written_files).filter(|path| !is_stream(path));
        files.filter_map(Path::parent).filter(|folder| !folder.as_os_str().is_empty()).collect()
    }
}
