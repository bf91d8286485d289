//! Examines each setup: against the list and the GPUs, and then by a trial compile.

use std::path::PathBuf;
use std::thread;

use super::checks::{Checked, Checker};
use super::setups::setups;
use super::trial::Trial;
use crate::base::{Code, Diagnostic, Diagnostics, Origin, Release, Severity, System, series};
use crate::discover::native::{NoGpu, driver_version};
use crate::discover::{FoundBy, HostCompiler, Machine, disagreement};
use crate::gpu::Vendor;
use crate::pipeline::Pipeline;
use crate::request::BuildTool;
use crate::request::args::Flags;
use crate::request::list::ArchList;
use crate::resolve::{Toolchain, vendors_of};
use crate::verdict::{Fleet, FleetOptions};

/// What each build tool will use on this machine, and whether that works.
#[derive(Debug, Default)]
pub struct Checkup {
    pub(crate) tools: Vec<ToolCheck>,
    pub(crate) fleet: Fleet,
    /// The version of this machine's NVIDIA driver.
    pub(crate) driver: Option<String>,
    /// Why this machine has no GPU.
    pub(crate) no_gpu: Option<String>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// The compiler that one build tool will take for one vendor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCheck {
    /// `None` for a toolkit that no tool finds.
    pub tool: Option<BuildTool>,
    /// Whose GPUs the compiler builds for.
    pub vendor: Vendor,
    /// The compiler as the tool calls it.
    pub compiler: PathBuf,
    /// The variable or the kind of place that leads the tool to it.
    pub found_by: String,
    /// The release of its CUDA or ROCm.
    pub release: Option<Release>,
    /// Whether a tiny kernel compiled.
    pub compiles: bool,
    pub(crate) host: Option<HostCompiler>,
}

/// Without a list, the setups are checked against the GPUs of `fleet`, or else against those of this machine.
pub(crate) fn examine(
    pipeline: &Pipeline<'_>,
    flags: &Flags<'_>,
    list: &ArchList,
    fleet: Fleet,
    findings: &mut Diagnostics,
) -> Checkup {
    let system = pipeline.system;
    let mut checkup = with_gpus(system, fleet, findings);
    let checker =
        Checker { pipeline, flags, fleet: &checkup.fleet, list: Some(list).filter(|list| !list.is_empty()) };
    let machine = Machine::survey(system, &pipeline.options, flags, &Vendor::ALL, findings);
    let mut checked = Vec::new();
    for vendor in Vendor::ALL {
        let found = setups(&machine, &pipeline.options, vendor, findings);
        if found.is_empty() && vendors_of(&checker.list()).contains(&vendor) {
            findings.push(no_toolchain(&format!("for {vendor} GPUs")));
        }
        checked.extend(found.into_iter().map(|setup| checker.check(setup)));
    }
    if checked.is_empty() && !findings.has_errors() {
        findings.push(no_toolchain("at all"));
    }
    findings.extend(disagreement(system, None));
    if list.is_empty() {
        findings.extend(checked.iter().flat_map(|one| checker.check_lists_of_tools(&one.setup)));
    }

    let environment = system.environment();
    let trials: Vec<Trial> = thread::scope(|scope| {
        let start = |one| scope.spawn(move || Trial::run(environment, one));
        let running: Vec<_> = checked.iter().map(start).collect();
        running.into_iter().map(|trial| trial.join().unwrap_or(Trial::TimedOut)).collect()
    });
    checkup.tools =
        checked.into_iter().zip(trials).flat_map(|(one, trial)| conclude(one, &trial, findings)).collect();
    checkup
}

/// A machine that only builds needs no GPU.
fn with_gpus(system: &System, named: Fleet, findings: &mut Diagnostics) -> Checkup {
    if !named.gpus.is_empty() {
        return Checkup { fleet: named, ..Checkup::default() };
    }
    let (driver, mut said) = (driver_version(system), Diagnostics::default());
    let nvidia_driver = named.nvidia_driver().map(|release| release.to_string()).or(driver.clone());
    let mut fleet =
        Fleet::of_names(system, &FleetOptions { nvidia_driver, ..FleetOptions::default() }, &mut said);
    let no_gpu = fleet.add_native(system, None, &Origin::new("native"), &mut said).err();
    if no_gpu.is_none() {
        findings.extend(said);
    }
    Checkup { fleet, driver, no_gpu: no_gpu.map(|NoGpu(reasons)| reasons), ..Checkup::default() }
}

fn no_toolchain(scope: &str) -> Diagnostic {
    Code::CompilerNotFound
        .error(format!("no compiler was found {scope}"))
        .with_help("install a CUDA toolkit or ROCm, and put its bin folder on PATH")
        .with_help("`offload-driver toolkits` shows any parts that are installed")
}

fn conclude(checked: Checked, trial: &Trial, findings: &mut Diagnostics) -> Vec<ToolCheck> {
    let Checked { setup, toolchain, has_toolchain_problem, findings: mut own } = checked;
    if !has_toolchain_problem {
        own.extend(trial.finding());
    }
    let tools = series(setup.tools.iter().map(|(tool, _)| tool), "and");
    let subject = if tools.is_empty() { setup.compiler.path.display().to_string() } else { tools };
    findings.extend(
        own.into_iter().filter(|found| found.severity() != Severity::Note).map(|found| found.about(&subject)),
    );

    let row = |tool, found_by: FoundBy| ToolCheck {
        tool,
        vendor: setup.vendor,
        compiler: setup.compiler.path.clone(),
        found_by: found_by.to_string(),
        release: setup.cuda.or(toolchain.as_ref().and_then(Toolchain::rocm_version)),
        compiles: matches!(trial, Trial::Compiled),
        host: setup.host.clone(),
    };
    if setup.tools.is_empty() {
        return vec![row(None, setup.compiler.found_by)];
    }
    setup.tools.iter().map(|&(tool, found_by)| row(Some(tool), found_by)).collect()
}
