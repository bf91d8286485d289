//! The last changes to the jobs: whole commands become their steps, and each job gets what Ninja, the launcher or the
//! system needs.

use super::cache::prepare_for_cache;
use super::clang::{StepLister, Unlisted};
use super::files::compilation::Draft;
use super::files::depfiles::add_depfile_for_ninja;
use super::files::long_commands::{is_too_long, shorten};
use super::files::namer::Namer;
use super::job::Job;
use super::layout::{Destination, Grain, Layout};
use super::nvcc::{Passes, Splitter, Unsplit};
use super::unknown_flags::UnknownFlags;
use crate::base::{Code, Diagnostic, Diagnostics, System};
use crate::discover::FlagVariables;
use crate::request::Request;
use crate::resolve::{Resolved, Toolchain};

/// Asking a compiler for its steps takes a moment for each command, and gains no time where there are so many.
const MOST_NVCC_COMMANDS: usize = 200;
const MOST_CLANG_COMMANDS: usize = 100;

#[derive(Default)]
pub(super) struct Finished {
    pub drafts: Vec<Draft>,
    /// What nvcc has said of the macros.
    pub nvcc_passes: Passes,
    /// Some jobs are the steps that a compiler has listed.
    pub has_steps: bool,
}

pub(super) struct Finisher<'a, 'b> {
    pub system: &'a System,
    pub request: &'a Request<'a>,
    pub variables: &'a FlagVariables,
    pub layout: &'a Layout,
    pub namer: &'a mut Namer<'b>,
    pub diagnostics: &'a mut Diagnostics,
}

impl Finisher<'_, '_> {
    pub fn finish(mut self, resolved: &Resolved, drafts: Vec<Draft>) -> Finished {
        let may_split = self.layout.grain == Grain::Steps;
        let nvcc = resolved.installed_nvcc().and_then(Toolchain::compiler_path);
        let is_nvccs = |draft: &Draft| may_split && nvcc.is_some_and(|path| draft.job.argv[0] == path);
        let generates_code = self.request.stop.generates_code();
        let is_clangs = |draft: &Draft| may_split && draft.can_be_listed && generates_code;
        let nvcc_commands = drafts.iter().filter(|draft| is_nvccs(draft)).count();
        let clang_commands = drafts.iter().filter(|draft| is_clangs(draft)).count();

        let unknown_flags = UnknownFlags::of(self.request);
        let mut finished = Finished::default();
        for mut draft in drafts {
            if is_nvccs(&draft)
                && let Some(jobs) = self.nvcc_steps(&draft.job, nvcc_commands, &mut finished.nvcc_passes)
            {
                self.add_steps(jobs, &mut finished);
                continue;
            }
            if self.layout.destination == Destination::Ninja && generates_code && draft.compiles.is_some() {
                add_depfile_for_ninja(&mut draft.job);
            }
            unknown_flags.put_in_place(&mut draft.job);
            if is_clangs(&draft)
                && let Some(jobs) = self.clang_steps(&draft, clang_commands)
            {
                self.add_steps(jobs, &mut finished);
                continue;
            }
            prepare_for_cache(self.system, self.layout, self.request.stop, &mut draft);
            self.add(draft, &mut finished);
        }
        finished
    }

    fn add(&mut self, mut draft: Draft, finished: &mut Finished) {
        if is_too_long(&draft.job, self.layout) {
            let scratch = self.namer.response_files_of(&draft.job);
            finished.drafts.extend(
                shorten(self.system, &mut draft.job, self.layout, &scratch).into_iter().map(Draft::tool),
            );
        }
        finished.drafts.push(draft);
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

    fn nvcc_steps(&mut self, whole: &Job, commands: usize, passes: &mut Passes) -> Option<Vec<Job>> {
        let Self { system, layout, variables, .. } = *self;
        let steps = if commands > MOST_NVCC_COMMANDS {
            Err(Unsplit::TooManyCommands)
        } else {
            Splitter { system, layout, variables }.split(whole, &self.namer.folder_for_steps(whole))
        };
        let unsplit = match steps {
            Ok(steps) => {
                passes.extend(steps.passes);
                return Some(steps.jobs);
            }
            Err(unsplit) => unsplit,
        };
        match unsplit.refusal() {
            // A command that is about to run is left for nvcc to refuse, with its own words and status.
            Some(_) if layout.destination.runs() => {}
            Some(error) => self.diagnostics.push(error),
            None => self.diagnostics.push(unsplit.note()),
        }
        None
    }

    fn clang_steps(&mut self, whole: &Draft, commands: usize) -> Option<Vec<Job>> {
        let Self { system, request, layout, .. } = *self;
        let steps = if commands > MOST_CLANG_COMMANDS {
            Err(Unlisted::Because(format!("there are more than {MOST_CLANG_COMMANDS} sources")))
        } else {
            StepLister { system, request, layout }.split(&whole.job, whole.compiles.as_ref()?)
        };
        match steps {
            Ok(jobs) => {
                if !layout.launcher.is_empty() {
                    let message =
                        "no cache takes the steps that clang lists, so they run without the launcher";
                    let help = "with --no-split it gets whole commands, whose depfiles lack the device passes' headers";
                    self.diagnostics.push(Diagnostic::note(Code::CacheBypassed, message).with_help(help));
                }
                Some(jobs)
            }
            Err(Unlisted::Refused(_)) if layout.destination.runs() => None,
            Err(unlisted) => {
                self.diagnostics.push(unlisted.note());
                None
            }
        }
    }
}
