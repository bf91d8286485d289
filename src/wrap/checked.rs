//! How a checked command runs: split, whole, or through a cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::compiler::Wrapped;
use super::every_pass::{every_pass, identity_of_compiler};
use super::in_front::dry_run_with_warnings;
use super::split::split;
use super::stand_in::option_words;
use crate::base::{
    Code, Compiler, Diagnostic, Diagnostics, Environment, Family, Launcher, Memory, Reported, System, glued,
    shell,
};
use crate::pipeline::Pipeline;
use crate::plan::{BEHIND_CCACHE, Grain, Job, Layout, Plan, Task, WholeCommand, callback, whole_job};
use crate::record::{EntryFile, Handling, Heading, add_to_logs, unwritable};
use crate::request::Options;
use crate::request::args::{Flag, NvccSetting, Stop};

/// The role in which ccache calls us on a miss.
pub(crate) const CCACHE_MISS: &str = "miss";

/// What is to run in place of a compiler's command.
#[derive(Debug)]
pub struct WrappedCommand {
    pub(crate) argv: Vec<OsString>,
    pub(crate) plan: Option<Plan>,
    pub(crate) environment: Environment,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// How `wrap` was reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    /// `offload-driver wrap` stands in the build's command.
    Launcher,
    /// Through a link or a script with the compiler's name.
    StandIn,
    /// The ccache that we have started lacks the object. The command has been reviewed.
    CcacheMiss,
    /// That ccache wants the preprocessed text.
    EveryPass,
}

/// A command that has passed its checks.
pub(super) struct Checked<'a> {
    pub task: Task<'a>,
    pub pipeline: &'a Pipeline<'a>,
    pub compiler: &'a Compiler,
    pub wrapped: Option<Wrapped<'a>>,
    pub argv: Vec<OsString>,
    pub caller: Caller,
}

impl Checked<'_> {
    pub fn build(&self, diagnostics: &mut Diagnostics) -> Result<WrappedCommand, Reported> {
        let Task { system, request, layout } = self.task;
        let mut launcher = layout.launcher.clone();
        let mut variables = Vec::new();
        let is_gpu_compile =
            request.has_device_source() || (self.is_nvcc() && request.sources().next().is_some());
        if is_gpu_compile && self.compiler.family.builds_gpu_code() {
            let hides_device_passes = !self.is_nvcc() && !request.has_hip();
            let writes_depfile = request.all_flags.has(Flag::WriteDepfile);
            match (WholeCommand { is_nvcc: self.is_nvcc(), hides_device_passes, writes_depfile })
                .variables_for_cache(self.task)
            {
                Some(needed) => variables = needed,
                None => launcher.0.clear(),
            }
        }
        let calls_back = variables.iter().any(|(name, _)| name == BEHIND_CCACHE);

        let mut plan = None;
        if layout.grain == Grain::Steps
            && let Some(wrapped) = &self.wrapped
        {
            // On a miss the command comes back, and is split then.
            let mut unheard = Diagnostics::default();
            plan = split(
                wrapped,
                &self.argv,
                request,
                layout.clone(),
                if calls_back { &mut unheard } else { diagnostics },
            );
            diagnostics.stop_on_errors()?;
        }
        if plan.is_none() && launcher.is_empty() && !layout.launcher.is_empty() {
            let message = format!(
                "{} could miss a change to this command's device code, so it runs uncached",
                layout.launcher.cache().unwrap_or_default()
            );
            diagnostics.push(Code::CacheBypassed.note(message));
        }
        if calls_back {
            variables.extend(self.variables_for_miss());
        }
        self.log(
            match &plan {
                Some(_) => Handling::Split,
                None if calls_back => Handling::GivenToCcache,
                None if is_gpu_compile => Handling::Whole,
                None => Handling::PassedOn,
            },
            diagnostics,
        );
        let mut changes: Vec<_> =
            variables.iter().map(|(name, value)| (name.as_str(), Some(value.clone()))).collect();
        if calls_back {
            changes.splice(..0, [("CCACHE_DEPEND", None), ("CCACHE_NODEPEND", None)]);
        }
        let whole = self.whole(&launcher, &system.with_variables(changes));
        // A ccache that calls back starts no compiler itself.
        if plan.is_none() && !calls_back {
            plan = self.as_watched_plan(&launcher, &whole.environment, is_gpu_compile);
        }
        let policy = self.pipeline.options.policy.clone();
        Ok(WrappedCommand { plan: plan.map(|plan| Plan { policy, ..plan }), ..whole })
    }

    /// The whole command as one step, if it is to be recorded or to run within the memory budget.
    fn as_watched_plan(
        &self,
        launcher: &Launcher,
        environment: &Environment,
        is_gpu_compile: bool,
    ) -> Option<Plan> {
        let Task { system, request, layout } = self.task;
        let has_budget = match layout.limits.memory {
            Some(budget) => budget != Memory::Off,
            None => {
                layout.grain == Grain::Steps
                    && (is_gpu_compile || (self.is_nvcc() && !request.inputs.is_empty()))
            }
        };
        // CMake asks nvcc for its folders with a file that does not exist.
        let has_input = request.inputs.iter().any(|input| system.is_file(&input.path));
        let record = if has_input { self.task.record_place() } else { None };
        if !(has_budget || record.is_some()) || !self.can_be_a_step() {
            return None;
        }
        let memory = if has_budget { layout.limits.memory } else { Some(Memory::Off) };
        Some(Plan { memory, record, ..Plan::of_jobs(vec![self.as_one_step(launcher)], environment) })
    }

    /// The command must build something. It must also be safe to run twice, as a step that is killed for memory is.
    fn can_be_a_step(&self) -> bool {
        let Task { system, request, .. } = self.task;
        let is_stream = |path: &Path| system.exists(path) && !system.is_file(path) && !system.is_folder(path);
        let reads_stream =
            request.inputs.iter().any(|input| input.is_standard_input() || is_stream(&input.path))
                || request.command_line.lacks_words();
        let output = request.flags.last(Flag::Output).map(|arg| Path::new(&arg.value));
        let writes_stream = output.is_some_and(|path| is_stream(path) && path != Path::new("/dev/null"));
        let builds_nothing = request.flags.has(Flag::Query)
            || request.flags.has(Flag::DryRun)
            || request.flags.nvcc(NvccSetting::ListSteps).is_some();
        !reads_stream
            && !writes_stream
            && !builds_nothing
            && request.all_flags.nvcc(NvccSetting::Run).is_none()
    }

    fn as_one_step(&self, launcher: &Launcher) -> Job {
        let Task { system, request, .. } = self.task;
        let mut job =
            whole_job(self.argv.clone(), &request.all_flags, &request.inputs.iter().collect::<Vec<_>>());
        if !self.is_nvcc() {
            let named = |flag| request.flags.last(flag).map(|arg| PathBuf::from(&arg.value));
            job.outputs = named(Flag::Output).into_iter().collect();
            job.depfile = named(Flag::Depfile);
        }
        // The compiler has its own words for a folder that is missing.
        let has_folder = |file: &PathBuf| {
            file.parent().is_none_or(|folder| system.is_folder(&Path::new(".").join(folder)))
        };
        job.outputs.retain(has_folder);
        job.depfile = job.depfile.take().filter(has_folder);
        job.reads_standard_input = !self.compiler.family.builds_gpu_code();
        job.launch_with(launcher);
        job
    }

    /// Has ccache call us again on a miss, with the same options. A prefix of the user's, such as distcc, follows.
    fn variables_for_miss(&self) -> Vec<(String, OsString)> {
        const PREFIX: &str = "CCACHE_PREFIX";
        let Task { system, layout, .. } = self.task;
        let Some(helper) = &layout.helper else { return Vec::new() };
        let mut variables = callback(system, helper, PREFIX, CCACHE_MISS);
        if let (Some((_, ours)), Some(users)) = (variables.last_mut(), system.variable(PREFIX)) {
            ours.push(glued(" ", users));
        }
        let options = Options { policy: self.pipeline.options.policy.clone(), ..Options::default() };
        let words =
            option_words(system, &options, &Layout { launcher: Launcher::default(), ..layout.clone() });
        variables.push((BEHIND_CCACHE.to_owned(), shell::os_string(shell::line(&words))));
        variables
    }

    /// The answers to the questions of an sccache in front.
    pub fn for_sccache(&self, diagnostics: &mut Diagnostics) -> Result<WrappedCommand, Reported> {
        let Task { system, request, layout } = self.task;
        if !self.is_nvcc() {
            if request.stop != Stop::Preprocess {
                return self.build(diagnostics);
            }
            self.log(Handling::PassedOn, diagnostics);
            let options = option_words(system, &self.pipeline.options, layout);
            return self.print_every_pass(
                Some(identity_of_compiler(self.task, &self.compiler.path, &options)),
                diagnostics,
            );
        }
        // Of its two dry runs, the one with a folder gives the host compiler's steps.
        if request.flags.nvcc(NvccSetting::ListSteps).is_some()
            && request.flags.nvcc(NvccSetting::KeepFolder).is_some()
        {
            self.log(Handling::LeftToSccache, diagnostics);
            let warnings: Vec<&Diagnostic> = diagnostics.iter().collect();
            if layout.helper.is_some() && !warnings.is_empty() {
                return Ok(self.as_jobs(dry_run_with_warnings(layout, &self.argv, &warnings)));
            }
        }
        Ok(self.whole(&Launcher::default(), system))
    }

    pub fn print_every_pass(
        &self,
        more: Option<Job>,
        diagnostics: &mut Diagnostics,
    ) -> Result<WrappedCommand, Reported> {
        let jobs =
            every_pass(self.task, self.compiler, &self.argv).map_err(|error| diagnostics.refuse(error))?;
        Ok(self.as_jobs(jobs.into_iter().chain(more).collect()))
    }

    pub fn whole(&self, launcher: &Launcher, system: &System) -> WrappedCommand {
        let (argv, environment) = ([&launcher.0[..], &self.argv].concat(), system.environment().clone());
        WrappedCommand { argv, plan: None, environment, diagnostics: Vec::new() }
    }

    pub fn as_jobs(&self, jobs: Vec<Job>) -> WrappedCommand {
        let system = self.task.system;
        WrappedCommand {
            plan: Some(Plan { memory: Some(Memory::Off), ..Plan::of_jobs(jobs, system.environment()) }),
            ..self.whole(&Launcher::default(), system)
        }
    }

    /// Tells `exec` of the command. The record learns of it here only if a cache takes it, and else from its run.
    fn log(&self, handling: Handling, diagnostics: &mut Diagnostics) {
        let Task { system, request, .. } = self.task;
        let heading = || {
            let (source, step) = (request.sources().next(), self.as_one_step(&Launcher::default()));
            let (source, object) =
                (source.map(|input| &*input.path), step.outputs().first().map(AsRef::as_ref));
            Heading::new(system, source, object, handling, request.dialect_of_project())
        };
        add_to_logs(system, || match self.caller {
            Caller::CcacheMiss => heading(),
            _ => heading().with_command(&[&[self.compiler.path.clone().into()], &self.argv[1..]].concat()),
        });
        if matches!(handling, Handling::GivenToCcache | Handling::LeftToSccache)
            && let Some(place) = self.task.record_place()
            && let Err(error) = EntryFile::begin(system, &place.folder, heading())
        {
            diagnostics.push(unwritable(&place.folder, &error));
        }
    }

    fn is_nvcc(&self) -> bool {
        self.compiler.family == Family::Nvcc
    }
}
