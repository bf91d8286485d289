//! The wrapped compiler: its own toolkit, and the stages that this command will reach.

use std::path::{Path, PathBuf};

use crate::base::{Code, Compiler, Diagnostic, Diagnostics, Family, Reported, System};
use crate::discover::{
    CompilerSource, CudaSource, CudaTool, CudaToolkit, FoundBy, HostChoice, InstalledClang, Machine, Ptxas,
    Rocm, Search, find_cuda_as_clang_does, toolkits_of_nvcc,
};
use crate::gpu::Vendor;
use crate::pipeline::Pipeline;
use crate::request::args::{Arg, Flag, NvccSetting, Stop, Switch};
use crate::request::list::ArchList;
use crate::request::{Options, Request};
use crate::resolve::{CompilerCheck, Demand, Purpose, Resolved, VersionCheck};

const BY_WRAP: FoundBy = FoundBy::Flag("wrap");

pub(super) struct Wrapped<'a> {
    pub pipeline: &'a Pipeline<'a>,
    /// It offers this compiler alone, and the toolkit that the compiler will use if that can be told.
    pub machine: Machine<'a>,
    pub demand: Demand,
    pub runs_ptxas_of_its_toolkit: bool,
}

impl<'a> Wrapped<'a> {
    /// `None` for a compiler, or a command, that there is nothing to say about.
    pub fn new(
        pipeline: &'a Pipeline<'a>,
        compiler: &Compiler,
        request: &Request<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let (system, flags) = (pipeline.system, &request.flags);
        if flags.has(Flag::Query) {
            return None;
        }
        let is_installed = compiler.real_path.is_some();
        let is_checked_clang =
            flags.names_archs() || (compiler.family == Family::Hipcc && request.has_offloaded_source());
        let reason = match compiler.family {
            _ if !request.command_line.is_understood() => {
                request.command_line.errors().next()?.message().to_owned()
            }
            _ if flags.has(Flag::OtherOffloading) => "SYCL's targets are not read".to_owned(),
            Family::Nvcc if is_installed => return Some(Self::nvcc(pipeline, &compiler.path, request)),
            Family::Clang | Family::Hipcc if is_installed && is_checked_clang => {
                match InstalledClang::at(system, &compiler.path, BY_WRAP) {
                    Some(clang) => return Some(Self::clang(pipeline, clang, request)),
                    None => format!("{} does not tell which clang it is", compiler.path.display()),
                }
            }
            Family::Clang if is_installed => "no flag names a target".to_owned(),
            _ => format!("{} is no nvcc, clang or hipcc that can be asked", compiler.path.display()),
        };
        if request.has_offloaded_source() || flags.names_archs() || request.command_line.lacks_words() {
            diagnostics.extend(unchecked(&pipeline.options, &reason));
        }
        None
    }

    fn nvcc(pipeline: &'a Pipeline<'a>, path: &Path, request: &Request<'_>) -> Self {
        let system = pipeline.system;
        let mut machine = Machine::with_nothing_named(system, &Search::from_flags(&request.flags), None);
        let mut demand = Demand::for_request(request, Purpose::Wrap { uses_its_targets: true });
        let mut toolkits = toolkits_of_nvcc(system, path, BY_WRAP);
        demand.version_check = VersionCheck::ClangAndTargets;
        // The HPC SDK's nvcc picks among several toolkits by rules of its own.
        if toolkits.len() != 1 {
            toolkits.clear();
            demand.version_check = VersionCheck::Off;
        }
        demand.code_object_version = None;
        demand.compiler_check = CompilerCheck::Targets;
        if request.has_offloaded_source() && request.flags.nvcc(NvccSetting::ListSteps).is_none() {
            demand.compiler_check = CompilerCheck::TargetsAndHeaders;
            machine.host_choice = HostChoice::of(system, &Options::default(), &request.flags);
        }
        machine.compiler = CompilerSource::Nvcc(path.to_owned());
        machine.cuda = CudaSource::Named(toolkits);
        Self { pipeline, machine, demand, runs_ptxas_of_its_toolkit: true }
    }

    fn clang(pipeline: &'a Pipeline<'a>, clang: InstalledClang, request: &Request<'_>) -> Self {
        let (system, search) = (pipeline.system, Search::from_flags(&request.flags));
        let uses_its_targets = compiles_for_its_targets(system, request);
        let mut demand = Demand::for_request(request, Purpose::Wrap { uses_its_targets });
        if !uses_its_targets || !clang.is_recorded(system) {
            demand.compiler_check = CompilerCheck::Skip;
        } else if !request.stop.parses() {
            demand.compiler_check = CompilerCheck::Targets;
        }
        if !reaches_back_end(request) {
            demand.code_object_version = None;
        }

        let mut toolkit = find_cuda_as_clang_does(system, &search);
        let (mut knows_its_ptxas, mut runs_ptxas_of_its_toolkit) = (false, false);
        if let Some(toolkit) = &mut toolkit {
            let ptxas = ptxas_of_clang(system, request, &search, toolkit);
            let real_path = |path: &Path| system.real_path(path);
            runs_ptxas_of_its_toolkit =
                ptxas.as_deref().and_then(real_path) == real_path(&toolkit.tool(CudaTool::Ptxas));
            knows_its_ptxas = take_version_of_ptxas(system, ptxas, toolkit);
        }
        let reaches_ptxas = reaches_back_end(request) && request.stop != Stop::Assembly;
        if !uses_its_targets {
            demand.version_check = VersionCheck::Off;
        } else if demand.version_check != VersionCheck::Off && !(reaches_ptxas && knows_its_ptxas) {
            demand.version_check = VersionCheck::ClangOnly;
        }
        let rocm = search.rocm_path.as_ref().and_then(|named| Rocm::at(system, &named.path, BY_WRAP));
        let mut machine = Machine::with_nothing_named(system, &search, rocm);
        machine.compiler = CompilerSource::Clang(clang);
        machine.cuda = CudaSource::Named(toolkit.into_iter().collect());
        Self { pipeline, machine, demand, runs_ptxas_of_its_toolkit }
    }

    pub fn is_nvcc(&self) -> bool {
        self.machine.compiler.is_nvcc()
    }

    pub fn uses_its_targets(&self) -> bool {
        matches!(self.demand.purpose, Purpose::Wrap { uses_its_targets: true })
    }

    /// Whether this architecture flag reaches the compiler as it is. The others are ours to translate.
    pub fn reads_itself(&self, arg: &Arg) -> bool {
        let options = &self.pipeline.options;
        // An option of ours can act on a shorthand only once it is spelled out.
        let is_ours_to_expand = match arg.text() {
            "native" => options.fallback.is_some(),
            "all" | "all-major" => arg.flag == Flag::NvccArch && !options.require.is_empty(),
            _ => false,
        };
        let is_in_its_dialect =
            if self.is_nvcc() { arg.flag.is_nvcc_arch() } else { arg.flag.is_clang_arch() };
        is_in_its_dialect && !is_ours_to_expand
    }

    /// Has the resolver hold `list` against this compiler, under `options`.
    pub fn resolve(
        &self,
        options: Options,
        list: &ArchList,
        vendors: &[Vendor],
        diagnostics: &mut Diagnostics,
    ) -> Result<Resolved, Reported> {
        let pipeline = Pipeline { system: self.pipeline.system, options };
        Ok(pipeline.resolve_on(&self.machine, list, vendors, &self.demand, diagnostics)?)
    }
}

/// The warning that the options which guard a build have had no say in this command.
pub(super) fn unchecked(options: &Options, reason: &str) -> Option<Diagnostic> {
    let names = match (!options.require.is_empty(), options.skip_unsupported) {
        (true, true) => "--require and --skip-unsupported are",
        (true, false) => "--require is",
        (false, true) => "--skip-unsupported is",
        (false, false) => return None,
    };
    Some(Code::Unchecked.warning(format!("{names} not applied: {reason}")))
}

/// Whether clang builds or links GPU code, with no flags but those that we can see.
fn compiles_for_its_targets(system: &System, request: &Request<'_>) -> bool {
    let flags = &request.flags;
    let has_unseen_flags =
        flags.has(Flag::Configuration) || system.variable("CCC_OVERRIDE_OPTIONS").is_some();
    let links_for_targets =
        request.stop == Stop::Link && (request.is_openmp || request.relocatable || flags.has(Flag::HipLink));
    (request.has_device_source() || links_for_targets)
        && !flags.has(Flag::DryRun)
        && flags.other_mode().is_none()
        && !has_unseen_flags
}

/// Whether clang's code generator sees the targets. It does not where bitcode is the result.
fn reaches_back_end(request: &Request<'_>) -> bool {
    request.generates_device_code() && !request.emits_llvm() && !request.flags.is_on(Switch::DeviceLto)
}

/// What builds is decided by the ptxas that clang will run, which need not be the toolkit's. So the toolkit gets the
/// version of that ptxas. Says whether it is known.
fn take_version_of_ptxas(system: &System, ptxas: Option<PathBuf>, toolkit: &mut CudaToolkit) -> bool {
    let Some(path) = ptxas else { return true };
    if path == toolkit.tool(CudaTool::Ptxas) {
        return true;
    }
    let Some(release) = Ptxas::at(system, path).release else { return false };
    toolkit.version = release.into();
    true
}

/// `--ptxas-path`, then the folders of `-B` and COMPILER_PATH, the toolkit's `bin`, and PATH.
fn ptxas_of_clang(
    system: &System,
    request: &Request<'_>,
    search: &Search,
    toolkit: &CudaToolkit,
) -> Option<PathBuf> {
    if let Some(named) = &search.ptxas_path {
        return Some(named.path.clone());
    }
    let by_flag = request.flags.all(Flag::ToolFolder).map(|arg| PathBuf::from(&arg.value));
    let mut folders =
        by_flag.chain(system.folders_in("COMPILER_PATH")).chain([toolkit.clang_root.join("bin")]);
    folders
        .find_map(|folder| system.program_at(folder.join("ptxas")))
        .or_else(|| system.find_program("ptxas"))
}
