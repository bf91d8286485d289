//! Which of clang's jobs a source gets.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::commands::Commands;
use super::images::{device_only_jobs, package_jobs};
use super::link::{compile_and_link_job, link_job};
use super::words::program;
use crate::base::Diagnostics;
use crate::gpu::Vendor;
use crate::plan::backend::{Backend, flags_for_language, stop_flag};
use crate::plan::files::compilation::{Compilation, Draft};
use crate::plan::job::{Job, JobKind};
use crate::plan::layout::Task;
use crate::plan::pass::{Pass, words_of};
use crate::request::args::{Arg, Flags, Recipient, Side, Stop};
use crate::resolve::Toolchain;

pub(in crate::plan) struct ClangBackend<'a> {
    commands: Commands<'a>,
    /// The user's flags for a source without device code.
    host_only_flags: Flags<'a>,
}

impl<'a> ClangBackend<'a> {
    pub fn new(task: Task<'a>, toolchain: &'a Toolchain, diagnostics: &mut Diagnostics) -> Self {
        let is_for_any_source =
            |arg: &&Arg| arg.route.recipient != Recipient::Offload && arg.route.vendor.is_none();
        Self {
            commands: Commands::new(task, toolchain, diagnostics),
            host_only_flags: Pass::host(task.request, toolchain.vendor)
                .passed_on()
                .filter(is_for_any_source)
                .collect(),
        }
    }

    /// One job for each pass, and nothing between them.
    fn passes_alone(&self, compilation: &Compilation) -> Vec<Draft> {
        let (commands, request) = (&self.commands, self.commands.request);
        let mut drafts = Vec::new();
        if request.side != Side::Device {
            drafts.push(commands.host_job(compilation, None));
        }
        if request.side != Side::Host {
            let stop = stop_flag(request.stop);
            drafts.extend(commands.archs().map(|arch| commands.device_job(compilation, arch, stop, None)));
        }
        drafts
    }

    /// The device jobs, the job that packs their results, and the host job that embeds those.
    fn split_jobs(&self, compilation: &Compilation) -> Vec<Draft> {
        let images = compilation.intermediate(match self.commands.toolchain.vendor {
            Vendor::Nvidia => "fatbin",
            Vendor::Amd => "hipfb",
        });
        let mut drafts = package_jobs(&self.commands, compilation, &images);
        drafts.push(self.commands.host_job(compilation, Some(&images)));
        drafts
    }
}

impl Backend for ClangBackend<'_> {
    fn compile_offloaded(&self, compilation: &Compilation) -> Vec<Draft> {
        let request = self.commands.request;
        if request.stop == Stop::SyntaxOnly {
            return self.passes_alone(compilation);
        }
        if request.side == Side::Device {
            return device_only_jobs(&self.commands, compilation);
        }
        if request.side == Side::Host || !request.stop.generates_code() {
            return vec![self.commands.host_job(compilation, None)];
        }
        match self.commands.whole_job(compilation) {
            Some(whole) => vec![whole],
            None => self.split_jobs(compilation),
        }
    }

    fn compile_host_only(&self, compilation: &Compilation, language: Option<&OsStr>) -> Draft {
        let mut job = Job::new(JobKind::HostCompile, None, program(self.commands.toolchain));
        job.args(flags_for_language(language, self.host_only_flags.iter(), |arg| arg.own_words().to_vec()))
            .args(stop_flag(self.commands.request.stop));
        job.reads(&compilation.source).writes(compilation.output.as_deref());
        Draft::compile(job, compilation)
    }

    fn link(&self, objects: &[PathBuf], program: &Path) -> Job {
        link_job(self.commands.request, self.commands.toolchain, objects, program)
    }

    fn compile_and_link(&self, compilation: &Compilation) -> Option<Job> {
        let request = self.commands.request;
        let words = match self.commands.whole_words() {
            Some(words) => words,
            None if request.has_offloaded_source() => return None,
            None => words_of(self.host_only_flags.iter()),
        };
        Some(compile_and_link_job(request, self.commands.toolchain, words, compilation))
    }
}
