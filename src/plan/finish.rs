//! The last changes to the jobs: whole commands become their steps, and each job gets what Ninja, the launcher or the
//! system needs.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use super::clang::StepLister;
use super::files::compilation::{Compilation, Draft};
use super::files::depfiles::add_depfile_for_ninja;
use super::files::long_commands::{is_too_long, shorten};
use super::files::namer::Namer;
use super::job::{Job, JobKind};
use super::layout::{Destination, Grain, Layout, Task};
use super::nvcc::{Passes, Splitter};
use super::unknown_flags::UnknownFlags;
use super::unsplit::Unsplit;
use crate::base::{Code, Diagnostic, Diagnostics, System};
use crate::request::args::Stop;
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
        let Task { system, request, layout } = self.task;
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
            prepare_for_cache(system, layout, request.stop, &mut draft);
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
            let help =
                "with --no-split it gets whole commands, whose depfiles lack the device passes' headers";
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

pub(super) fn prepare_for_cache(system: &System, layout: &Layout, stop: Stop, draft: &mut Draft) {
    let Draft { job, compiles, embeds, hides_device_passes, .. } = draft;
    let is_sccache = layout.launcher.is_sccache();
    if let Some(images) = embeds {
        // The fatbin or bundle is in no depfile, so a cache must be told to hash it. Even with no launcher, the
        // compiler may be a link to ccache.
        add_to_file_list(system, job, "CCACHE_EXTRAFILES", images);
        if is_sccache {
            // sccache's server reads it from another folder.
            add_to_file_list(system, job, "SCCACHE_EXTRAFILES", &system.working_folder().join(images));
        }
    }
    if layout.launcher.is_empty() {
        return;
    }
    // sccache has nothing like the depend mode below, and would miss a change to device code.
    if is_sccache && *hides_device_passes {
        return;
    }
    if let Some(compilation) = compiles {
        if job.kind == JobKind::Compile && stop.generates_code() {
            use_depend_mode(job, compilation);
        }
        job.launch_with(&layout.launcher);
    } else if job.kind == JobKind::Assemble && is_sccache {
        put_files_last(job);
        job.launch_with(&layout.launcher);
    }
}

/// sccache expects ptxas's command to end in `INPUT -o OUTPUT`.
fn put_files_last(job: &mut Job) {
    if let Some(input) = job.argv.iter().position(|word| job.inputs.iter().any(|input| input == word)) {
        job.argv[input..].rotate_left(3);
    }
}

fn add_to_file_list(system: &System, job: &mut Job, variable: &'static str, file: &Path) {
    let mut files = OsString::new();
    if let Some(earlier) = system.variable(variable) {
        files.push(earlier);
        files.push(if cfg!(windows) { ";" } else { ":" });
    }
    files.push(file);
    job.env.push((variable.to_owned(), files));
}

/// A cache that preprocesses a whole-compiler job sees one pass, and misses a kernel that only another
/// pass compiles. In depend mode ccache hashes the source and its headers instead, for which it needs a depfile.
fn use_depend_mode(job: &mut Job, compilation: &Compilation) {
    job.env.push(("CCACHE_DEPEND".to_owned(), "1".into()));
    if job.depfile.is_none() {
        let depfile = compilation.intermediate("d");
        job.args(["-MD", "-MF"]).arg(&depfile);
        job.depfile = Some(depfile);
    }
}
