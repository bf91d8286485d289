//! OpenMP offloading: one clang command for each source, and one link, whatever the vendors.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::link::{add_sources_and_flags, name_program};
use super::words::{assembler_flags, device_library_flag, name_output, program, ptx_isa_flag, toolkit_flags};
use crate::base::{System, glued};
use crate::discover::OpenMpRuntime;
use crate::gpu::{Target, Vendor};
use crate::plan::backend::{Backend, add_link_arguments, flags_for_language, stop_flag};
use crate::plan::files::compilation::{Compilation, Draft};
use crate::plan::job::{Job, JobKind};
use crate::request::args::{Arg, Flag, Side};
use crate::request::{Request, openmp_target_flags};
use crate::resolve::Resolved;

pub(in crate::plan) struct OpenMpBackend<'a> {
    system: &'a System,
    request: &'a Request<'a>,
    resolved: &'a Resolved,
    /// What names the targets and the toolkits, for the compiles and the link alike.
    common: Vec<OsString>,
}

impl<'a> OpenMpBackend<'a> {
    pub fn new(system: &'a System, request: &'a Request<'a>, resolved: &'a Resolved) -> Self {
        let targets: Vec<Target> = resolved.targets().collect();
        let mut common: Vec<OsString> =
            openmp_target_flags(&request.flags, &targets).into_iter().map(OsString::from).collect();
        for toolchain in &resolved.toolchains {
            common.extend(toolkit_flags(request, toolchain));
            common.extend(assembler_flags(toolchain));
            common.extend(device_library_flag(request, toolchain));
            common.extend(ptx_isa_flag(request, toolchain, toolchain.sources()));
            if !request.flags.has(Flag::CodeObjectVersion) {
                common.extend(toolchain.code_object_flag().map(OsString::from));
            }
        }
        // The user's flags are spread over the compiles and the link, and each uses only some of ours.
        common.extend(["-Wno-unknown-cuda-version".into(), "-Qunused-arguments".into()]);
        Self { system, request, resolved, common }
    }

    fn start(&self, kind: JobKind) -> Job {
        let mut job = Job::new(kind, None, program(&self.resolved.toolchains[0]));
        job.args(&self.common);
        job
    }

    fn start_link(&self, kind: JobKind) -> Job {
        let mut job = self.start(kind);
        // clang's linker wrapper looks for nvlink under `--cuda-path` and on PATH, and not in `-B`.
        let toolkit = self.resolved.of(Vendor::Nvidia).and_then(|toolchain| toolchain.toolkit());
        if let Some(toolkit) = toolkit.filter(|toolkit| toolkit.keeps_tools_apart())
            && let Ok(path) =
                std::env::join_paths([&toolkit.bin].into_iter().chain(self.system.search_path()))
        {
            job.env.push(("PATH".to_owned(), path));
        }
        job
    }

    fn bitcode_flag(&self) -> Option<OsString> {
        let toolchain = self.resolved.of(Vendor::Nvidia)?;
        let runtime = OpenMpRuntime::needed_by(self.request)?;
        let (clang, sm) = (toolchain.installed_clang()?, toolchain.sources().next()?);
        let folder = runtime.find_bitcode_folder(self.system, clang, sm)?;
        Some(glued("--libomptarget-nvptx-bc-path=", folder))
    }
}

fn spell(arg: &Arg, is_for_job: bool) -> Vec<OsString> {
    if arg.flag == Flag::PtxasOption {
        return arg.items().into_iter().flat_map(|option| ["-Xcuda-ptxas".into(), option]).collect();
    }
    if is_for_job && !arg.route.only_nvcc { arg.words.clone() } else { Vec::new() }
}

impl Backend for OpenMpBackend<'_> {
    fn compile_offloaded(&self, compilation: &Compilation) -> Vec<Draft> {
        vec![self.compile_host_only(compilation, None)]
    }

    /// To OpenMP, a source in C or C++ has device code too.
    fn compile_host_only(&self, compilation: &Compilation, language: Option<&OsStr>) -> Draft {
        let request = self.request;
        let flags = flags_for_language(language, request.flags.iter(), |arg| {
            spell(arg, arg.route.reaches_compiles())
        });
        let mut job = self.start(JobKind::Compile);
        job.args(self.bitcode_flag()).args(flags);
        job.args(match request.side {
            Side::Both => None,
            Side::Device => Some("--offload-device-only"),
            Side::Host => Some("--offload-host-only"),
        });
        job.args(stop_flag(request.stop)).reads(&compilation.source);
        name_output(&mut job, request, compilation);
        let can_be_listed = self.resolved.toolchains[0].installed_clang().is_some();
        Draft { hides_device_passes: true, can_be_listed, ..Draft::compile(job, compilation) }
    }

    fn link(&self, objects: &[PathBuf], output: &Path) -> Job {
        let mut job = self.start_link(JobKind::Link);
        add_link_arguments(&mut job, self.request, objects, |arg| {
            spell(
                arg,
                arg.route.reaches_link()
                    || matches!(
                        arg.flag,
                        Flag::Off(_) | Flag::DeviceLibPath | Flag::CodeObjectVersion | Flag::CudaFeature
                    ),
            )
        });
        job.writes(Some(output));
        job
    }

    fn compile_and_link(&self, compilation: &Compilation) -> Option<Job> {
        let request = self.request;
        let mut job = self.start_link(JobKind::Compile);
        job.args(self.bitcode_flag());
        add_sources_and_flags(&mut job, request, Vendor::Nvidia, |arg| {
            spell(
                arg,
                arg.route.reaches_compiles() || arg.route.reaches_link() || arg.flag.is_about_depfiles(),
            )
        });
        name_program(&mut job, request, &compilation.product);
        Some(job)
    }
}
