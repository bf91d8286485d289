//! The way through this stage: from a request and its resolved targets to a plan.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::backend::Backend;
use super::checks::flags::{check_flags, check_size};
use super::checks::outputs::{collisions, names_that_reach_shell, renamed_for_vendors, shared_output};
use super::clang::{ClangBackend, OpenMpBackend};
use super::defines::{Defines, defines_of};
use super::files::compilation::Draft;
use super::files::depfiles::{add_depfiles, unused_under_ninja, users_depfile};
use super::files::namer::Namer;
use super::finish::{Finished, Finisher};
use super::job::{Job, JobKind};
use super::layout::{Destination, Task, Wording};
use super::nvcc::{NvccBackend, OwnCommand, Passes, Splitter, keep_lto_ir};
use super::pass::Pass;
use super::result::{OnFailure, Plan};
use crate::base::{Diagnostics, Reported};
use crate::gpu::Arch;
use crate::request::Language;
use crate::request::args::{Flag, Stop};
use crate::resolve::{Resolved, Toolchain};

pub(crate) struct Planner<'a> {
    pub task: Task<'a>,
    pub wording: Wording<'a>,
}

#[derive(Default)]
struct Work {
    drafts: Vec<Draft>,
    /// The files that the user gets for each vendor, one vendor after the other.
    products: Vec<PathBuf>,
}

impl<'a> Planner<'a> {
    pub fn plan(&self, mut resolved: Resolved, diagnostics: &mut Diagnostics) -> Result<Plan, Reported> {
        let Task { system, request, layout } = self.task;
        for toolchain in &mut resolved.toolchains {
            keep_lto_ir(request, toolchain);
        }
        // A wrapped compiler has its own words for the flags that it does not use.
        let is_wrap = layout.destination == Destination::Wrap;
        diagnostics
            .extend(check_flags(request, &resolved).into_iter().filter(|found| !is_wrap || found.is_error()));
        diagnostics.extend(check_size(request, &resolved));
        diagnostics.stop_on_errors()?;
        let mut namer = Namer::new(self.task, resolved.has_both_vendors() && !request.is_openmp);
        let finished = if request.wants_defines_only() && !is_wrap {
            Finished { nvcc_passes: self.ask_for_defines(&resolved, diagnostics), ..Finished::default() }
        } else {
            let work = self.draft_jobs(&resolved, &mut namer, diagnostics);
            self.finish(&resolved, work, &mut namer, diagnostics)?
        };
        diagnostics.stop_on_errors()?;

        let (mut targets, mut hosts) = (Vec::new(), Vec::new());
        for toolchain in &resolved.toolchains {
            for &target in &toolchain.targets {
                targets.push((target, self.defines(toolchain, Some(target.source), &finished.nvcc_passes)));
            }
            hosts.push((toolchain.vendor, self.defines(toolchain, None, &finished.nvcc_passes)));
        }
        // The objects of the sources before a failed one are to stay, each with its depfile.
        let makes_several_objects = request.stop != Stop::Link && request.sources().count() > 1;
        let is_one_compiler = finished.has_steps || makes_several_objects || is_wrap;
        Ok(Plan {
            resolved,
            targets,
            hosts,
            jobs: Vec::from(finished.drafts).into_iter().map(|draft| draft.job).collect(),
            environment: system.environment().clone(),
            scratch_folders: if layout.removes_intermediates {
                namer.into_scratch_folders()
            } else {
                Vec::new()
            },
            on_failure: if is_one_compiler { OnFailure::AsOneCompiler } else { OnFailure::EndAtOnce },
            has_listed_steps: finished.has_steps,
            ..Plan::default()
        })
    }

    fn finish(
        &self,
        resolved: &Resolved,
        work: Work,
        namer: &mut Namer<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Finished, Reported> {
        let Task { system, request, layout } = self.task;
        if let Some(error) = shared_output(request, &work.drafts) {
            return Err(diagnostics.refuse(error));
        }
        diagnostics.extend(collisions(system, request, &work.drafts));
        diagnostics.extend(names_that_reach_shell(resolved, &work.drafts));
        diagnostics.extend(renamed_for_vendors(request, resolved, layout, work.products));
        diagnostics.stop_on_errors()?;
        let mut finished = Finisher { task: self.task, namer, diagnostics }.finish(resolved, work.drafts);
        if finished.has_steps || layout.destination == Destination::Ninja || !layout.launcher.is_empty() {
            diagnostics.extend(collisions(system, request, finished.drafts.make_contiguous()));
        }
        Ok(finished)
    }

    fn draft_jobs(&self, resolved: &Resolved, namer: &mut Namer<'_>, diagnostics: &mut Diagnostics) -> Work {
        diagnostics.extend(unused_under_ninja(self.task.request, self.task.layout));

        if let Some(command) = self.own_command(resolved) {
            let mut work = Work::default();
            for job in command.jobs(diagnostics) {
                work.drafts.push(namer.draft_of_own_command(job));
            }
            return work;
        }
        if let Wording::AsClangGotIt(argv) = self.wording {
            return Work { drafts: vec![self.clangs_own_command(argv, namer)], ..Work::default() };
        }
        let mut work = self.translate(resolved, namer, diagnostics);
        add_depfiles(self.task.request, self.task.layout, &mut work.drafts);
        work
    }

    fn own_command<'b>(&'b self, resolved: &'b Resolved) -> Option<OwnCommand<'b>> {
        let Self { task, wording } = *self;
        match &resolved.toolchains[..] {
            [toolchain] if task.request.is_nvccs_own && toolchain.is_nvcc() => {
                Some(OwnCommand { task, toolchain, wording })
            }
            _ => None,
        }
    }

    fn clangs_own_command(&self, argv: &[OsString], namer: &mut Namer<'_>) -> Draft {
        let compilation = namer.compilation(&self.task.request.inputs[0], self.task.request.default_vendor());
        let mut job = Job::new(JobKind::Compile, None, &argv[0]);
        job.args(&argv[1..]).outputs.extend(compilation.output.as_deref().map(Path::to_owned));
        if self.task.request.flags.has(Flag::WriteDepfile) {
            job.depfile = Some(users_depfile(&compilation));
        }
        Draft { can_be_listed: true, ..Draft::compile(job, &compilation) }
    }

    /// The jobs of a command line in clang's style.
    fn translate(&self, resolved: &Resolved, namer: &mut Namer<'_>, diagnostics: &mut Diagnostics) -> Work {
        let request = self.task.request;
        let mut work = Work::default();
        // For each input, the file to link. A later vendor replaces only the objects that hold device code.
        let mut objects: Vec<PathBuf> = request.inputs.iter().map(|input| input.path.clone()).collect();
        let builds = if request.is_openmp { &resolved.toolchains[..1] } else { &resolved.toolchains };
        let links = request.stop == Stop::Link;
        for (index, toolchain) in builds.iter().enumerate() {
            let backend: Box<dyn Backend> = if request.is_openmp {
                Box::new(OpenMpBackend::new(self.task.system, request, resolved))
            } else if toolchain.is_nvcc() {
                Box::new(NvccBackend::new(self.task, toolchain, diagnostics))
            } else {
                Box::new(ClangBackend::new(self.task, toolchain, diagnostics))
            };
            // Files such as a `.dwo` are named after the program, which only a command that links it knows.
            if links
                && request.flags.has(Flag::SideFile)
                && let Some(source) = request.sources().next()
                && let Some(job) = backend.compile_and_link(&namer.compilation(source, toolchain.vendor))
            {
                work.products.extend(job.outputs.clone());
                work.drafts.push(Draft::tool(job));
                continue;
            }
            for (input, object) in request.inputs.iter().zip(&mut objects) {
                let is_built_already = index > 0 && !input.is_offloaded();
                if input.language == Language::Linked || is_built_already {
                    continue;
                }
                let compilation = namer.compilation(input, toolchain.vendor);
                if let Language::HostOnly(language) = &input.language {
                    work.drafts.push(backend.compile_host_only(&compilation, language.as_deref()));
                } else {
                    work.drafts.extend(backend.compile_offloaded(&compilation));
                    if compilation.output.is_some() {
                        work.products.push(compilation.product.to_path_buf());
                    }
                }
                if let Some(output) = compilation.output {
                    *object = output.to_path_buf();
                }
            }
            if links {
                let program = namer.program(toolchain.vendor);
                work.drafts.push(Draft::tool(backend.link(&objects, &program)));
                work.products.push(program);
            }
        }
        work
    }

    /// For `-dM -E`, which makes no job that nvcc could be asked about.
    fn ask_for_defines(&self, resolved: &Resolved, diagnostics: &mut Diagnostics) -> Passes {
        let Some(toolchain) = resolved.installed_nvcc() else { return Passes::new() };
        let argv = match self.own_command(resolved) {
            Some(command) => command.command_for_defines(),
            None => NvccBackend::new(self.task, toolchain, &mut Diagnostics::default()).command_for_defines(),
        };
        Splitter(self.task).passes(&argv).unwrap_or_else(|unsplit| {
            diagnostics.extend(unsplit.nvccs_refusal());
            Passes::new()
        })
    }

    /// The macros of a device pass, or for `None` of the host pass: nvcc's answer if there is one, else our rules.
    fn defines(&self, toolchain: &Toolchain, arch: Option<Arch>, nvcc_passes: &Passes) -> Defines {
        let mut pass = Pass::new(self.task.request, toolchain.vendor, arch);
        if toolchain.is_nvcc() || toolchain.is_hipcc() {
            pass.flags = self.task.request.command_line.around(pass.flags.iter());
        }
        if !toolchain.is_nvcc() {
            return defines_of(toolchain, &pass);
        }
        let wanted = arch.and_then(Arch::sm).map(|sm| sm.virtual_arch());
        match nvcc_passes.iter().find(|(sm, _)| *sm == wanted) {
            Some((_, macros)) => Defines::as_given(macros, &pass),
            None => defines_of(toolchain, &pass),
        }
    }
}
