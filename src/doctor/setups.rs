//! The distinct compilers that builds will run here.

use std::path::PathBuf;

use crate::base::{Code, Compiler, Diagnostics, Family, Release, System, series};
use crate::discover::{
    CudaTool, FoundBy, HostChoice, HostCompiler, InstalledClang, Machine, Rocm, ToolsCompiler,
    how_to_name_compiler,
};
use crate::gpu::Vendor;
use crate::request::{BuildTool, Options};

/// A compiler with its host compiler.
pub(crate) struct Setup {
    pub vendor: Vendor,
    family: Family,
    pub compiler: ToolsCompiler,
    /// The tools that take it, and how each finds it. It is empty for a toolkit that no tool finds.
    pub tools: Vec<(BuildTool, FoundBy)>,
    pub cuda: Option<Release>,
    pub host: Option<HostCompiler>,
}

impl Setup {
    fn new(system: &System, vendor: Vendor, compiler: ToolsCompiler) -> Self {
        let family = Compiler::at(system, &compiler.path).family;
        let mut setup = Self { vendor, family, compiler, tools: Vec::new(), cuda: None, host: None };
        if setup.is_nvcc() {
            setup.cuda = setup.compiler.toolkit(system).map(|toolkit| toolkit.release());
            let choice = setup.compiler.host.clone().map_or(HostChoice::Default, HostChoice::Named);
            setup.host = setup.cuda.and_then(|release| HostCompiler::find(system, &choice, release));
        }
        setup
    }

    /// The release of the toolkit that the compiler belongs to. A plain clang has none.
    fn own_release(&self, system: &System) -> Option<Release> {
        let of_rocm = || {
            let root = InstalledClang::at(system, &self.compiler.path, self.compiler.found_by)?
                .find_own_rocm(system)?;
            Rocm::at(system, &root, self.compiler.found_by)?.release()
        };
        if self.is_nvcc() { self.cuda } else { of_rocm() }
    }

    pub fn is_nvcc(&self) -> bool {
        self.family == Family::Nvcc
    }

    /// `gcc` and `c++` of one release count as one host compiler.
    fn is_same(&self, system: &System, other: &Self) -> bool {
        let is_same_host = match (&self.host, &other.host) {
            (Some(own), Some(others)) => (own.kind, own.major) == (others.kind, others.major),
            _ => self.compiler.host == other.compiler.host,
        };
        let real = |setup: &Self| Compiler::at(system, &setup.compiler.path).real_path;
        self.vendor == other.vendor
            && real(self) == real(other)
            && is_same_host
            && self.compiler.allows_any_host == other.compiler.allows_any_host
    }
}

/// What the tools take for `vendor`. If they take nothing, the toolkit that is installed is examined.
pub(super) fn setups(
    machine: &Machine<'_>,
    options: &Options,
    vendor: Vendor,
    findings: &mut Diagnostics,
) -> Vec<Setup> {
    let system = machine.system;
    let (mut found, mut without_compiler): (Vec<Setup>, Vec<BuildTool>) = Default::default();
    for tool in BuildTool::ALL.into_iter().filter(|tool| (*tool, vendor) != (BuildTool::Cargo, Vendor::Amd)) {
        // Without a ROCm of its own, the clang on PATH is there for other work.
        let is_by_chance = |compiler: &ToolsCompiler| {
            (tool, vendor, compiler.found_by) == (BuildTool::Cmake, Vendor::Amd, FoundBy::Path)
        };
        if ToolsCompiler::of(system, tool, vendor).is_none_or(|compiler| is_by_chance(&compiler)) {
            without_compiler.push(tool);
            continue;
        }
        let compiler = match ToolsCompiler::required(system, tool, vendor) {
            Ok(compiler) => compiler,
            // ROCM_PATH also serves clang, which needs no hipcc.
            Err(error)
                if vendor == Vendor::Amd
                    && system.variable("ROCM_PATH").is_some()
                    && tool == BuildTool::Torch =>
            {
                findings.push(error.demoted("an extension would not build"));
                continue;
            }
            Err(error) => {
                findings.push(error);
                continue;
            }
        };
        let use_by_tool = (tool, compiler.found_by);
        let setup = Setup::new(system, vendor, compiler);
        if let Some(release) =
            setup.own_release(system).filter(|&release| !options.admits(vendor, Some(release)))
        {
            let (name, option) = (vendor.toolkit(), vendor.version_option());
            let message = format!(
                "{tool} will take {name} {release}, which {option} leaves out, so that is not examined"
            );
            let help = format!("it is led there by {}", setup.compiler.found_by);
            findings.push(Code::ToolkitMismatch.warning(message).with_help(help));
            continue;
        }
        match found.iter_mut().find(|known| known.is_same(system, &setup)) {
            Some(known) => known.tools.push(use_by_tool),
            None => found.push(Setup { tools: vec![use_by_tool], ..setup }),
        }
    }
    if let Some(setup) =
        installed(machine, options, vendor).map(|compiler| Setup::new(system, vendor, compiler))
        && (found.is_empty() || setup.compiler.found_by.is_flag())
        && !found.iter().any(|known| known.is_same(system, &setup))
    {
        found.push(setup);
    }
    if !found.is_empty() && !without_compiler.is_empty() {
        let message = format!("{} will find no compiler for {vendor} GPUs", series(&without_compiler, "and"));
        let helps =
            without_compiler.iter().map(|&tool| format!("{tool}: {}", how_to_name_compiler(tool, vendor)));
        findings.push(Code::CompilerNotFound.warning(message).with_helps(helps));
    }
    found
}

fn installed(machine: &Machine<'_>, options: &Options, vendor: Vendor) -> Option<ToolsCompiler> {
    let (path, found_by): (PathBuf, FoundBy) = match vendor {
        Vendor::Nvidia => {
            let mut toolkits = machine
                .search_all_toolkits()
                .filter(|toolkit| options.admits(vendor, Some(toolkit.release())));
            toolkits.find_map(|toolkit| {
                Some((toolkit.installed_tool(CudaTool::Nvcc)?.to_owned(), toolkit.found_by))
            })?
        }
        Vendor::Amd => {
            let rocm = machine
                .pinned_rocm
                .clone()
                .or_else(|| machine.search_rocms().find(|rocm| options.admits(vendor, rocm.release())))?;
            let hipcc = machine.system.executable_at(rocm.root.join("bin/hipcc"));
            let clang = || {
                rocm.find_own_clang(machine.system)
                    .or_else(|| machine.search_clangs().max_by_key(|clang| clang.major))
            };
            (hipcc.or_else(|| Some(clang()?.path))?, rocm.found_by)
        }
    };
    Some(ToolsCompiler { path, found_by, host: None, allows_any_host: false })
}
