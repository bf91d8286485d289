//! The way through this stage: from a request and its resolved targets to a plan.

use std::path::PathBuf;

use super::backend::Backend;
use super::checks::flags::{check_flags, check_size};
use super::checks::outputs::{collisions, names_that_reach_shell, renamed_for_vendors, shared_output};
use super::clang::{ClangBackend, OpenMpBackend};
use super::defines::{Defines, defines_of};
use super::files::compilation::Draft;
use super::files::depfiles::{add_depfiles, unused_under_ninja};
use super::files::namer::Namer;
use super::finish::{Finished, Finisher};
use super::layout::{ArchFlags, Destination, Layout};
use super::nvcc::{NvccBackend, OwnCommand, Passes, Splitter, keep_lto_ir};
use super::pass::Pass;
use super::result::{OnFailure, Plan};
use crate::base::{Diagnostics, Reported, System};
use crate::discover::FlagVariables;
use crate::gpu::{Arch, Vendor};
use crate::request::args::{Flag, Flags, Stop};
use crate::request::{Language, Request};
use crate::resolve::{Resolved, Toolchain};

pub(crate) struct Planner<'a> {
    pub system: &'a System,
    pub request: &'a Request<'a>,
    /// Empty unless the compiler is nvcc or hipcc.
    pub variables: &'a FlagVariables,
    pub layout: &'a Layout,
    pub arch_flags: ArchFlags,
}

#[derive(Default)]
struct Work {
    drafts: Vec<Draft>,
    /// The files that the user gets for each vendor, one vendor after the other.
    products: Vec<PathBuf>,
}

impl<'a> Planner<'a> {
    pub fn plan(&self, mut resolved: Resolved, diagnostics: &mut Diagnostics) -> Result<Plan, Reported> {
        let Self { system, request, variables, layout, .. } = *self;
        for toolchain in &mut resolved.toolchains {
            keep_lto_ir(self.request, toolchain);
        }
        diagnostics.extend(check_flags(request, &resolved));
        diagnostics.extend(check_size(request, &resolved));
        diagnostics.stop_on_errors()?;
        let mut namer =
            Namer::new(system, request, resolved.has_both_vendors() && !request.is_openmp, layout);
        let finished = if request.wants_defines_only() {
            Finished { nvcc_passes: self.ask_for_defines(&resolved, diagnostics), ..Finished::default() }
        } else {
            let work = self.draft_jobs(&resolved, &mut namer, diagnostics);
            self.check_outputs(&resolved, &work, diagnostics);
            diagnostics.stop_on_errors()?;
            let finisher = Finisher { system, request, variables, layout, namer: &mut namer, diagnostics };
            finisher.finish(&resolved, work.drafts)
        };
        let has_new_files =
            finished.has_steps || layout.destination == Destination::Ninja || !layout.launcher.is_empty();
        if has_new_files && layout.destination != Destination::Editor {
            diagnostics.extend(collisions(system, request, &finished.drafts));
        }
        diagnostics.stop_on_errors()?;

        let mut plan = Plan::of_jobs(system, finished.drafts.into_iter().map(|draft| draft.job).collect());
        for toolchain in &resolved.toolchains {
            for &target in &toolchain.targets {
                plan.targets
                    .push((target, self.defines(toolchain, Some(target.source), &finished.nvcc_passes)));
            }
            plan.hosts.push((toolchain.vendor, self.defines(toolchain, None, &finished.nvcc_passes)));
        }
        // The objects of the sources before a failed one are to stay, each with its depfile.
        let makes_several_objects = request.stop != Stop::Link && request.sources().count() > 1;
        if finished.has_steps || makes_several_objects || layout.destination == Destination::Wrap {
            plan.on_failure = OnFailure::AsOneCompiler;
        }
        plan.has_listed_steps = finished.has_steps;
        plan.scratch_folders = namer.into_scratch_folders();
        plan.resolved = resolved;
        Ok(plan)
    }

    fn draft_jobs(&self, resolved: &Resolved, namer: &mut Namer<'_>, diagnostics: &mut Diagnostics) -> Work {
        diagnostics.extend(unused_under_ninja(self.request, self.layout));
        let flags = self.variables.around(&self.request.flags);
        if let Some(command) = self.own_command(resolved, &flags) {
            let mut work = Work::default();
            for job in command.jobs(diagnostics) {
                work.drafts.push(namer.draft_of_own_command(job));
            }
            return work;
        }
        let mut work = self.translate(resolved, namer, diagnostics);
        add_depfiles(self.request, self.layout, &mut work.drafts);
        work
    }

    fn own_command<'b>(&'b self, resolved: &'b Resolved, flags: &'b Flags<'b>) -> Option<OwnCommand<'b>> {
        let Self { system, request, layout, arch_flags, .. } = *self;
        match &resolved.toolchains[..] {
            [toolchain] if request.is_nvccs_own && self.builds_with_nvcc(toolchain) => {
                Some(OwnCommand { system, request, flags, toolchain, layout, arch_flags })
            }
            _ => None,
        }
    }

    /// The jobs of a command line in clang's style.
    fn translate(&self, resolved: &Resolved, namer: &mut Namer<'_>, diagnostics: &mut Diagnostics) -> Work {
        let request = self.request;
        let mut work = Work::default();
        // For each input, the file to link. A later vendor replaces only the objects that hold device code.
        let mut objects: Vec<PathBuf> = request.inputs.iter().map(|input| input.path.clone()).collect();
        let builds = if request.is_openmp { &resolved.toolchains[..1] } else { &resolved.toolchains };
        let links = request.stop == Stop::Link && self.layout.destination != Destination::Editor;
        for (index, toolchain) in builds.iter().enumerate() {
            let backend: Box<dyn Backend> = if request.is_openmp {
                Box::new(OpenMpBackend::new(self.system, request, resolved))
            } else if self.builds_with_nvcc(toolchain) {
                Box::new(NvccBackend::new(request, toolchain, self.layout, diagnostics))
            } else {
                Box::new(ClangBackend::new(self.system, request, toolchain, self.layout, diagnostics))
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
                        work.products.push(compilation.product);
                    }
                }
                if let Some(output) = compilation.output {
                    *object = output;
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

    /// An editor reads sources with clang, whichever compiler builds them.
    fn builds_with_nvcc(&self, toolchain: &Toolchain) -> bool {
        toolchain.is_nvcc() && self.layout.destination != Destination::Editor
    }

    fn installed_nvcc<'b>(&self, resolved: &'b Resolved) -> Option<&'b Toolchain> {
        resolved
            .of(Vendor::Nvidia)
            .filter(|toolchain| self.builds_with_nvcc(toolchain) && toolchain.compiler_path().is_some())
    }

    fn splitter(&self) -> Splitter<'a> {
        Splitter { system: self.system, layout: self.layout, variables: self.variables }
    }

    fn check_outputs(&self, resolved: &Resolved, work: &Work, diagnostics: &mut Diagnostics) {
        // An editor runs no job.
        if self.layout.destination == Destination::Editor || work.drafts.is_empty() {
            return;
        }
        if let Some(error) = shared_output(self.request, &work.drafts) {
            diagnostics.push(error);
            return;
        }
        diagnostics.extend(collisions(self.system, self.request, &work.drafts));
        diagnostics.extend(names_that_reach_shell(&work.drafts));
        diagnostics.extend(renamed_for_vendors(self.request, resolved, self.layout, work.products.clone()));
    }

    /// For `-dM -E`, which makes no job that nvcc could be asked about.
    fn ask_for_defines(&self, resolved: &Resolved, diagnostics: &mut Diagnostics) -> Passes {
        let Some(toolchain) = self.installed_nvcc(resolved) else { return Passes::new() };
        let flags = self.variables.around(&self.request.flags);
        let argv = match self.own_command(resolved, &flags) {
            Some(command) => command.command_for_defines(),
            None => NvccBackend::new(self.request, toolchain, self.layout, &mut Diagnostics::default())
                .command_for_defines(),
        };
        self.splitter().passes(&argv).unwrap_or_else(|unsplit| {
            diagnostics.extend(unsplit.refusal());
            Passes::new()
        })
    }

    /// The macros of a device pass, or for `None` of the host pass: nvcc's answer if there is one, else our rules.
    fn defines(&self, toolchain: &Toolchain, arch: Option<Arch>, nvcc_passes: &Passes) -> Defines {
        let mut pass = Pass::new(self.request, toolchain.vendor, arch);
        if toolchain.is_nvcc() || toolchain.is_hipcc() {
            pass.flags = self.variables.around(&pass.flags);
        }
        if !toolchain.is_nvcc() {
            return defines_of(toolchain, &pass);
        }
        let wanted = arch.and_then(Arch::sm).map(|sm| sm.virtual_arch());
        match nvcc_passes.iter().find(|(sm, _)| *sm == wanted) {
            Some((_, macros)) => Defines::as_given(macros, &pass.flags),
            None => defines_of(toolchain, &pass),
        }
    }
}
