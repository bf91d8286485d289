//! Holds one setup against the list, the GPUs, and what its build tools demand.

use std::path::PathBuf;

use super::setups::Setup;
use crate::base::{Code, Diagnostic, Diagnostics, Origin, Release, System, Version};
use crate::discover::native::replace_native;
use crate::gpu::{Vendor, cuda};
use crate::pipeline::Pipeline;
use crate::request::BuildTool;
use crate::request::args::Flags;
use crate::request::list::ArchList;
use crate::resolve::{CompilerCheck, Demand, Purpose, Resolved, Toolchain, Unresolved, vendors_of};
use crate::verdict::{Fleet, Sharing, oldest_driver_for_toolkit};

/// A setup with what the pipeline makes of it.
pub(super) struct Checked {
    pub setup: Setup,
    /// For the list, or else for the default target.
    pub toolchain: Option<Toolchain>,
    /// A finding names a fault of the toolchain itself, on which a trial will stumble too.
    pub has_toolchain_problem: bool,
    pub findings: Diagnostics,
}

pub(super) struct Checker<'a> {
    pub pipeline: &'a Pipeline<'a>,
    /// They may name toolkits.
    pub flags: &'a Flags<'a>,
    pub fleet: &'a Fleet,
    /// `None` stands for the architectures of the GPUs.
    pub list: Option<&'a ArchList>,
}

impl Checker<'_> {
    pub fn list(&self) -> ArchList {
        self.list.cloned().unwrap_or_else(|| self.fleet.as_list(Sharing::WherePossible))
    }

    pub fn check(&self, setup: Setup) -> Checked {
        let mut findings = Diagnostics::default();
        let resolved = self.resolve(&setup, &self.list(), CompilerCheck::TargetsAndHeaders, &mut findings);
        if let Some(release) = setup.cuda {
            findings.extend(check_driver_alone(self.fleet, release));
            if setup.tools.iter().any(|(tool, _)| *tool == BuildTool::Torch) {
                findings.extend(check_torch_release(self.pipeline.system, release));
            }
        }
        // The trial shows whether the toolchain itself is sound, so it is made even if the list is refused.
        let (no_list, mut unheard) = (ArchList::default(), Diagnostics::default());
        let resolved = resolved
            .or_else(|_| self.resolve(&setup, &no_list, CompilerCheck::TargetsAndHeaders, &mut unheard));
        let has_toolchain_problem =
            resolved.as_ref().is_err_and(|unresolved| unresolved.has_toolchain_problem);
        let toolchain = resolved.ok().and_then(|mut resolved| resolved.toolchains.pop());
        Checked { setup, toolchain, has_toolchain_problem, findings }
    }

    /// The errors with the list that each tool of the setup reads from the environment.
    pub fn check_lists_of_tools(&self, setup: &Setup) -> Vec<Diagnostic> {
        let system = self.pipeline.system;
        let mut errors = Vec::new();
        for &(tool, _) in &setup.tools {
            let Some(origin) = list_of(system, tool, setup.vendor) else { continue };
            let mut said = Diagnostics::default();
            let mut list = ArchList::parse(system, &origin, &mut said);
            list.restrict_native(setup.vendor);
            let list = replace_native(system, &self.pipeline.options, list, &mut said);
            // What is wrong with the headers and the host compiler has been said of the setup itself.
            let _ = self.resolve(setup, &list, CompilerCheck::Targets, &mut said);
            errors
                .extend(said.into_errors().map(|error| error.about(&format!("{tool} with {}", origin.text))));
        }
        errors
    }

    fn resolve(
        &self,
        setup: &Setup,
        list: &ArchList,
        compiler_check: CompilerCheck,
        diagnostics: &mut Diagnostics,
    ) -> Result<Resolved, Unresolved> {
        let pipeline =
            Pipeline { options: setup.compiler.named_in(&self.pipeline.options), ..*self.pipeline };
        // A toolkit that a flag names is not the one that a build tool takes.
        let flags = if setup.tools.is_empty() { self.flags } else { &Flags::default() };
        // Nobody has asked for the GPUs' own architectures.
        let demand = Demand {
            purpose: Purpose::Trial,
            is_quiet_on_deprecation: self.list.is_none(),
            ..Demand::for_list(flags, compiler_check)
        };
        let resolved = pipeline.resolve(flags, list, &[setup.vendor], &demand, diagnostics)?;
        if vendors_of(list).contains(&setup.vendor) {
            self.fleet.of_vendor(setup.vendor).judge_list(&resolved, diagnostics);
        }
        Ok(resolved)
    }
}

fn list_of(system: &System, tool: BuildTool, vendor: Vendor) -> Option<Origin> {
    let name = match (tool, vendor) {
        (BuildTool::Cmake, Vendor::Nvidia) => "CUDAARCHS",
        (BuildTool::Torch, Vendor::Nvidia) => "TORCH_CUDA_ARCH_LIST",
        (BuildTool::Torch, Vendor::Amd) => "PYTORCH_ROCM_ARCH",
        _ => return None,
    };
    // With `OFF`, CMake passes no architecture.
    let value = system.variable(name).filter(|value| !value.eq_ignore_ascii_case("off"))?;
    Some(Origin::assignment(name, value.display()))
}

/// Where there are GPUs, the verdict on each of them says this.
fn check_driver_alone(fleet: &Fleet, toolkit: Release) -> Option<Diagnostic> {
    let (driver, needed) = (fleet.nvidia_driver()?, oldest_driver_for_toolkit(toolkit));
    if driver >= needed || !fleet.of_vendor(Vendor::Nvidia).gpus.is_empty() {
        return None;
    }
    let message = format!("a driver for CUDA {driver} cannot load what CUDA {toolkit} builds");
    let help = format!("update the driver ({} or newer)", cuda::nearest(needed).oldest_driver());
    Some(Code::GpuNotServed.error(message).with_help(help))
}

/// The PyTorch of the active environment refuses to build an extension with an nvcc of another major release.
fn check_torch_release(system: &System, nvcc: Release) -> Option<Diagnostic> {
    let prefix = PathBuf::from(system.variable("VIRTUAL_ENV").or_else(|| system.variable("CONDA_PREFIX"))?);
    let mut pythons = system.paths_in(&prefix.join("lib"), "python").into_iter().chain([prefix.join("Lib")]);
    let versions =
        pythons.find_map(|python| system.read_start(&python.join("site-packages/torch/version.py")))?;
    // The line reads `cuda: Optional[str] = '12.4'`.
    let own = Version::after(versions.lines().find(|line| line.starts_with("cuda"))?, &["="])?.release();
    if own.major() == nvcc.major() {
        return None;
    }
    let message = format!(
        "the installed PyTorch was built with CUDA {own}, and refuses to build extensions with CUDA {nvcc}"
    );
    let help =
        format!("set CUDA_HOME to a CUDA {}, or install a PyTorch for CUDA {}", own.major(), nvcc.major());
    Some(Code::ToolkitMismatch.error(message).with_help(help))
}
