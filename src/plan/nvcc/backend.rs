//! One nvcc command for each source of a command line in clang's style.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::products::{as_lto_ir, asks_for_lto};
use super::words::{FORWARD_UNKNOWN, for_host_compiler, refusals, spell};
use crate::base::{Code, Diagnostics, Release, glued};
use crate::gpu::{Kinds, Target, Vendor};
use crate::plan::backend::{Backend, add_link_arguments, flags_for_language, is_for_link, stop_flag};
use crate::plan::defines::arch_list_override;
use crate::plan::files::compilation::{Compilation, Draft, stem};
use crate::plan::job::{Job, JobKind};
use crate::plan::layout::Task;
use crate::plan::pass::Pass;
use crate::request::Request;
use crate::request::args::{Arg, Flag, Flags, NvccSetting, Recipient, Side, Stop, Switch};
use crate::request::list::gencode_flags;
use crate::resolve::Toolchain;

const FIRST_WITH_THREADS: Release = Release::new(11, 2);

pub(in crate::plan) struct NvccBackend<'a> {
    request: &'a Request<'a>,
    toolchain: &'a Toolchain,
    /// The user's flags for a compile.
    flags: Flags<'a>,
}

impl<'a> NvccBackend<'a> {
    pub fn new(task: Task<'a>, toolchain: &'a Toolchain, diagnostics: &mut Diagnostics) -> Self {
        let Task { request, layout, .. } = task;
        diagnostics.extend(refusals(request, toolchain, layout));
        let host = Pass::host(request, Vendor::Nvidia);
        let flags: Flags<'a> =
            host.flags.iter().filter(|arg| arg.route.recipient != Recipient::Link).collect();
        for arg in flags.iter().filter(|arg| is_missed(arg) && spell(arg).is_empty()) {
            let warning = Code::FlagUnused.warning("nvcc has no such flag, so it is left out");
            diagnostics.push(warning.at(&arg.origin()));
        }
        Self { request, toolchain, flags }
    }

    /// The flags of a compile in nvcc's spelling. `language` is the `-x` of a source without device code.
    fn words(&self, language: Option<&OsStr>) -> Vec<OsString> {
        // In a compile nvcc refuses `-dlto` beside `-gencode`, so there the targets ask for LTO-IR.
        let args = self.flags.iter().filter(|arg| {
            !matches!(arg.flag, Flag::On(Switch::DeviceLto) | Flag::Nvcc(NvccSetting::LinkTimeOptimization))
        });
        let mut words = [vec![FORWARD_UNKNOWN.into()], flags_for_language(language, args, spell)].concat();
        if self.request.relocatable || asks_for_lto(self.request) {
            words.push("-rdc=true".into());
        }
        words
    }

    fn program(&self) -> &Path {
        self.toolchain.compiler_path().unwrap_or(Path::new("nvcc"))
    }

    fn gencode_for_compile(&self) -> Vec<String> {
        if asks_for_lto(self.request) {
            return gencode_flags(&self.toolchain.targets.iter().map(as_lto_ir).collect::<Vec<_>>());
        }
        gencode_flags(&self.toolchain.targets)
    }

    /// A command with the same macros, which compiles a source that need not exist.
    pub fn command_for_defines(&self) -> Vec<OsString> {
        let mut job = Job::new(JobKind::Compile, None, self.program());
        job.args(self.gencode_for_compile()).args(self.words(None)).args(["-c", "defines.cu"]);
        job.argv.to_vec()
    }

    /// An object, or the list of headers for `-M`.
    fn all_passes(&self, compilation: &Compilation) -> Draft {
        let mut job = Job::new(JobKind::Compile, None, self.program());
        job.args(["-x", "cu"]).args(self.gencode_for_compile()).args(self.words(None));
        if let Some(threads) = self.threads() {
            job.arg("-t").arg(threads.to_string());
        }
        job.args(stop_flag(self.request.stop))
            .reads(&compilation.source)
            .writes(compilation.output.as_deref());
        Draft::compile(job, compilation)
    }

    /// One thread for each device pass, unless the user chose a number.
    fn threads(&self) -> Option<usize> {
        let is_chosen = self.request.flags.nvcc(NvccSetting::Threads).is_some();
        let is_supported = self.toolchain.cuda_version().is_none_or(|release| release >= FIRST_WITH_THREADS);
        let passes = self.toolchain.sources().collect::<HashSet<_>>().len();
        if passes > 1 && is_supported && !is_chosen { Some(passes) } else { None }
    }

    /// `-E`, `-ptx` and `-cubin` take one architecture at a time.
    fn each_architecture(&self, compilation: &Compilation) -> Vec<Draft> {
        let single = |target: &Target| {
            if self.request.stop == Stop::Object && target.machine_code() {
                Target { kinds: Kinds::MACHINE_CODE, ..*target }
            } else {
                Target::new(target.source, Kinds::PTX)
            }
        };
        let targets: IndexSet<Target> = self.toolchain.targets.iter().map(single).collect();
        targets.into_iter().map(|target| self.one_architecture(compilation, target)).collect()
    }

    fn one_architecture(&self, compilation: &Compilation, target: Target) -> Draft {
        let (stop, default_name) = if self.request.stop == Stop::Preprocess {
            ("-E", None)
        } else if target.machine_code() {
            ("-cubin", Some(self.default_name(compilation, target, "cubin")))
        } else {
            ("-ptx", Some(self.default_name(compilation, target, "ptx")))
        };
        let compilation = match compilation.output.as_deref().or(default_name.as_deref()) {
            Some(output) => compilation.making(output),
            None => compilation.clone(),
        };
        let mut job = Job::new(JobKind::DeviceCompile, Some(target.arch), self.program());
        job.args(["-x", "cu"]).args(gencode_flags(&[target])).args(self.words(None));
        job.args(arch_list_override(self.toolchain).iter().map(for_host_compiler));
        job.arg(stop).reads(&compilation.source).writes(compilation.output.as_deref());
        Draft::compile(job, &compilation)
    }

    /// `foo.ptx` as nvcc has it, or with several targets `foo.sm_80.ptx`.
    fn default_name(&self, compilation: &Compilation, target: Target, extension: &str) -> PathBuf {
        let ending = if self.toolchain.targets.len() > 1 {
            format!(".{}.{extension}", target.arch)
        } else {
            format!(".{extension}")
        };
        glued(stem(&compilation.source), ending).into()
    }
}

/// Whether the user would miss a flag that nvcc does not get. The others have done their work in the plan.
fn is_missed(arg: &Arg) -> bool {
    arg.route.recipient == Recipient::Offload
        && !matches!(arg.flag, Flag::On(Switch::Rdc) | Flag::Off(Switch::Rdc) | Flag::NoVersionCheck)
}

impl Backend for NvccBackend<'_> {
    fn compile_offloaded(&self, compilation: &Compilation) -> Vec<Draft> {
        if self.request.side == Side::Device || self.request.stop == Stop::Preprocess {
            return self.each_architecture(compilation);
        }
        vec![self.all_passes(compilation)]
    }

    fn compile_host_only(&self, compilation: &Compilation, language: Option<&OsStr>) -> Draft {
        let mut job = Job::new(JobKind::HostCompile, None, self.program());
        job.args(gencode_flags(&self.toolchain.targets)).args(self.words(language));
        job.args(stop_flag(self.request.stop))
            .reads(&compilation.source)
            .writes(compilation.output.as_deref());
        Draft::compile(job, compilation)
    }

    fn link(&self, objects: &[PathBuf], program: &Path) -> Job {
        let mut job = Job::new(JobKind::Link, None, self.program());
        job.arg(FORWARD_UNKNOWN).args(gencode_flags(&self.toolchain.targets));
        add_link_arguments(&mut job, self.request, objects, |arg| {
            if is_for_link(arg, self.toolchain) { spell(arg) } else { Vec::new() }
        });
        if let Some(lib) = self.toolchain.toolkit().and_then(|toolkit| toolkit.lib.as_ref()) {
            job.arg(glued("-L", lib));
        }
        job.writes(Some(program));
        job
    }
}
