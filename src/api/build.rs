//! For a `build.rs`: the targets that the environment asks for, as compiler flags and `cfg`s.
//!
//! ```no_run
//! use offload_driver::{Dialect, Driver, build};
//!
//! fn main() -> Result<(), offload_driver::Error> {
//!     let gpu = build::configure(&Driver::new().compiler("nvcc"), Dialect::Nvcc, Some("sm_80"))?;
//!     // With the `cc` crate: cc::Build::new().cuda(true).flags(gpu.words()).file("k.cu").compile("k");
//!     println!("{gpu}");
//!     Ok(())
//! }
//! ```
//!
//! The crate can then ask `#[cfg(gpu_has = "bf16")]` for what every target has, `gpu_any_has` for what
//! at least one has, and `gpu_arch = "sm_80"` or `gpu_vendor = "nvidia"`.

use super::driver::Driver;
use super::results::Resolution;
use crate::base::{Code, Diagnostic, Error, Origin, Releases, Severity, System, join};
use crate::discover::{CudaTool, ToolsCompiler, nvcc_named_for_cc};
use crate::gpu::{Capability, Target, Vendor};
use crate::request::args::{CommandLine, Flag};
use crate::request::list::{self, Dialect};
use crate::request::{BuildTool, Options};

/// Resolves the list in `OFFLOAD_ARCH` or the ecosystem's variables, else `default`, and tells Cargo the
/// `cfg`s, the warnings, and the variables and files on which the answer depends.
///
/// Flags for nvcc are checked against the one that the `cc` crate takes, unless `driver` names a toolkit.
pub fn configure(driver: &Driver, to: Dialect, default: Option<&str>) -> Result<Resolution, Error> {
    let (system, mut driver, mut warning) = (driver.system(), driver.clone(), None);
    // The flags are for the nvcc that `cc` will run, so no other toolkit may stand in for its own.
    if to == Dialect::Nvcc
        && names_no_toolkit(&system, &driver)
        && let Some(nvcc) = ToolsCompiler::of(&system, BuildTool::Cargo, Vendor::Nvidia)
    {
        driver = driver.compiler(nvcc.path);
        warning = launcher_in_variable(&system);
    }
    let result = driver.resolve_with(&system, &[], to, |_, diagnostics| {
        diagnostics.extend(warning);
        let mut list = list::from_variables(&system, default.map(Origin::new).as_ref(), diagnostics);
        if let Some(vendor) = to.vendor() {
            list.restrict_native(vendor);
        }
        list
    });
    // PATH differs between an editor and a shell, which would then rebuild each other's work. The toolkit
    // that it led to is watched instead.
    for name in system.variables_read().into_iter().filter(|name| name != "PATH") {
        println!("cargo::rerun-if-env-changed={name}");
    }
    let resolution = result?;
    if !resolution.passes() {
        return Err(Error { diagnostics: resolution.diagnostics });
    }
    print_cfgs(&resolution, to);
    watch_toolkit(&resolution);
    print_warnings(&resolution);
    Ok(resolution)
}

fn names_no_toolkit(system: &System, driver: &Driver) -> bool {
    let Options { compiler, cuda_version, .. } = &driver.options;
    compiler.as_ref().is_none_or(|compiler| compiler.as_os_str() == "nvcc")
        && cuda_version.as_ref().and_then(Releases::single).is_none()
        && CommandLine::read(system, &driver.places, &[]).args.iter().all(|arg| arg.flag != Flag::CudaPath)
}

fn launcher_in_variable(system: &System) -> Option<Diagnostic> {
    if nvcc_named_for_cc(system)?.launcher.is_empty() {
        return None;
    }
    let message = "the list is checked against the nvcc behind the launcher in NVCC, but the cc crate takes all of NVCC for one program's name";
    Some(Code::CacheBypassed.warning(message).with_help("cc takes a cache from RUSTC_WRAPPER"))
}

fn print_cfgs(resolution: &Resolution, to: Dialect) {
    let capabilities = join(Capability::all().map(|capability| format!("\"{capability}\"")), ", ");
    println!("cargo::rustc-check-cfg=cfg(gpu_has, gpu_any_has, values({capabilities}))");
    println!("cargo::rustc-check-cfg=cfg(gpu_vendor, values(\"nvidia\", \"amd\"))");
    println!("cargo::rustc-check-cfg=cfg(gpu_arch, values(any()))");

    let is_in_dialect = |target: &Target| to.vendor().is_none_or(|vendor| vendor == target.vendor());
    let targets: Vec<Target> = resolution.targets().filter(is_in_dialect).collect();
    for capability in Capability::all() {
        if targets.iter().all(|target| target.has(capability)) {
            println!("cargo::rustc-cfg=gpu_has=\"{capability}\"");
        }
        if targets.iter().any(|target| target.has(capability)) {
            println!("cargo::rustc-cfg=gpu_any_has=\"{capability}\"");
        }
    }
    for vendor in Vendor::ALL {
        if targets.iter().any(|target| target.vendor() == vendor) {
            println!("cargo::rustc-cfg=gpu_vendor=\"{}\"", vendor.to_string().to_lowercase());
        }
    }
    for target in targets {
        println!("cargo::rustc-cfg=gpu_arch=\"{}\"", target.arch());
    }
}

/// An upgrade of the toolkit replaces its ptxas.
fn watch_toolkit(resolution: &Resolution) {
    let toolkit = resolution.resolved.of(Vendor::Nvidia).and_then(|toolchain| toolchain.toolkit());
    let ptxas = toolkit.and_then(|toolkit| toolkit.installed_tool(CudaTool::Ptxas)?.to_str());
    // A line break in a path would start an instruction of its own.
    if let Some(path) = ptxas.filter(|path| !path.contains(char::is_control)) {
        println!("cargo::rerun-if-changed={path}");
    }
}

fn print_warnings(resolution: &Resolution) {
    for warning in resolution.diagnostics().iter().filter(|found| found.severity() == Severity::Warning) {
        // Cargo writes the word "warning" itself.
        for line in warning.to_string().lines() {
            println!("cargo::warning={}", line.trim_start_matches("warning"));
        }
    }
}
