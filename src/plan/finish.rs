//! The last changes to the jobs: whole commands become their steps, and each job gets what Ninja, the launcher or the
//! system needs.

use std::collections::VecDeque;

use super::caches::prepare_for_cache;
use super::clang::StepLister;
use super::files::compilation::Draft;
use super::files::depfiles::add_depfile_for_ninja;
use super::files::long_commands::{is_too_long, shorten};
use super::files::namer::Namer;
use super::job::Job;
use super::layout::{Destination, Grain, Task};
use super::nvcc::{Passes, Splitter};
use super::unknown_flags::UnknownFlags;
use super::unsplit::Unsplit;
use crate::base::{Code, Diagnostic, Diagnostics};
use crate::resolve::{Resolved, Toolchain};

/// Asking a compiler for its steps takes a moment for each command, and gains no time where there are so many.
const MOST_NVCC_COMMANDS: usize = 200;
const MOST_CLANG_COMMANDS: usize = 100;

#[derive(Default)]
pub(super) struct Finished {
    pub drafts: VecDeque<Draft>,
    /// What nvcc has said of the macros.
    pub nvcc_passes: Passes,
    /// Some jobs are the steps that a compiler has listed.
    pub has_steps: bool,
}

pub(super) struct Finisher<'a, 'b> {
    pub task: Task<'a>,
    pub namer: &'a mut Namer<'b>,
    pub diagnostics: &'a mut Diagnostics,
}

impl Finisher<'_, '_> {
    pub fn finish(mut self, resolved: &Resolved, drafts: Vec<Draft>) -> Finished {
        let Task { request, layout, .. } = self.task;
        let may_split = layout.grain == Grain::Steps;
        let nvcc = resolved.installed_nvcc().and_then(Toolchain::compiler_path);
        let is_nvccs = |draft: &Draft| may_split && nvcc.is_some_and(|path| draft.job.argv[0] == path);
        let generates_code = request.stop.generates_code();
        let is_clangs = |draft: &Draft| may_split && draft.can_be_listed && generates_code;
        let nvcc_commands = drafts.iter().filter(|draft| is_nvccs(draft)).count();
        let clang_commands = drafts.iter().filter(|draft| is_clangs(draft)).count();

        let unknown_flags = UnknownFlags::of(request);
        // Each draft leaves the queue at its front and returns at its back, so a large plan is not held twice.
        let mut finished = Finished { drafts: drafts.into(), ..Finished::default() };
        for _ in 0..finished.drafts.len() {
            let Some(mut draft) = finished.drafts.pop_front() else { break };
            if is_nvccs(&draft)
                && let Some(jobs) = self.nvcc_steps(&draft.job, nvcc_commands, &mut finished.nvcc_passes)
            {
                self.add_steps(jobs, &mut finished);
                continue;
            }
            if layout.destination == Destination::Ninja && generates_code && draft.compiles.is_some() {
                add_depfile_for_ninja(&mut draft.job);
            }
            unknown_flags.put_in_place(&mut draft.job);
            if is_clangs(&draft)
                && let Some(jobs) = self.clang_steps(&draft, clang_commands)
            {
                self.add_steps(jobs, &mut finished);
                continue;
            }
            prepare_for_cache(self.task, &mut draft);
            self.add(draft, &mut finished);
        }
        finished
    }

    fn nvcc_steps(&mut self, whole: &Job, commands: usize, passes: &mut Passes) -> Option<Vec<Job>> {
        let steps = if commands > MOST_NVCC_COMMANDS {
            Err(Unsplit::because("there are enough sources to keep the cores busy"))
        } else {
            Splitter(self.task).split(whole, &self.namer.folder_for_steps(whole))
        };
        let steps = steps
            .map_err(|unsplit| self.report(&unsplit, unsplit.nvccs_refusal().unwrap_or(unsplit.note("nvcc"))))
            .ok()?;
        passes.extend(steps.passes);
        Some(steps.jobs)
    }

    fn clang_steps(&mut self, whole: &Draft, commands: usize) -> Option<Vec<Job>> {
        let steps = if commands > MOST_CLANG_COMMANDS {
            Err(Unsplit::Because(format!("there are more than {MOST_CLANG_COMMANDS} sources")))
        } else {
            StepLister(self.task).split(&whole.job, whole.compiles.as_ref()?)
        };
        let jobs = steps.map_err(|unsplit| self.report(&unsplit, unsplit.note("clang"))).ok()?;
        if !self.task.layout.launcher.is_empty() {
            let message = "no cache takes the steps that clang lists, so they run without the launcher";
            let help = "with --no-split, ccache takes the whole commands";
            self.diagnostics.push(Code::CacheBypassed.note(message).with_help(help));
        }
        Some(jobs)
    }

    /// A command that is about to run is left for the compiler to refuse, with its own words and status.
    fn report(&mut self, unsplit: &Unsplit, diagnostic: Diagnostic) {
        if !(matches!(unsplit, Unsplit::Refused(_)) && self.task.layout.destination.runs()) {
            self.diagnostics.push(diagnostic);
        }
    }

    fn add(&mut self, mut draft: Draft, finished: &mut Finished) {
        if is_too_long(&draft.job, self.task.layout) {
            let scratch = self.namer.response_files_of(&draft.job);
            let writers = shorten(self.task.system, &mut draft.job, self.task.layout, &scratch);
            finished.drafts.extend(writers.into_iter().map(Draft::tool));
        }
        finished.drafts.push_back(draft);
    }

    fn add_steps(&mut self, mut jobs: Vec<Job>, finished: &mut Finished) {
        // A compiler warns once for a command line, however many sources it has.
        if finished.has_steps {
            jobs[0].preface.clear();
        }
        finished.has_steps = true;
        for job in jobs {
            self.add(Draft::tool(job), finished);
        }
    }
}
