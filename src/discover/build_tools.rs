//! The compiler that each build tool will take. `docs/doctor.md` names the source that each rule follows.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::clang::InstalledClang;
use super::cuda::{CudaToolkit, toolkits_of_nvcc};
use super::host_compiler::check_is_off;
use super::search::FoundBy;
use crate::base::{Code, Compiler, Diagnostic, Origin, System, series};
use crate::gpu::Vendor;
use crate::request::args::{Flag, Flags, Grammar, flags_in};
use crate::request::{BuildTool, Options};

/// Unless one of these is set, the tools all start from PATH.
const STEERING_VARIABLES: [&str; 6] =
    ["CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT", "CUDACXX", "NVCC", "PYTORCH_NVCC"];

#[derive(Clone, Debug)]
pub(crate) struct ToolsCompiler {
    /// It need not exist, if a variable names it.
    pub path: PathBuf,
    pub found_by: FoundBy,
    /// What the tool passes to nvcc as `-ccbin`.
    pub host: Option<PathBuf>,
    /// The tool passes `-allow-unsupported-compiler`.
    pub allows_any_host: bool,
}

impl ToolsCompiler {
    /// `None` if the tool will find none.
    pub fn of(system: &System, tool: BuildTool, vendor: Vendor) -> Option<Self> {
        let named = |variable| named_by(system, variable);
        let on_path = |name| Some((system.find_program(name)?, FoundBy::Path));
        let (path, found_by) = match (tool, vendor) {
            (BuildTool::Cmake, Vendor::Nvidia) => named("CUDACXX").or_else(|| cmakes_nvcc(system)),
            (BuildTool::Cmake, Vendor::Amd) => named("HIPCXX").or_else(|| cmakes_hip_clang(system)),
            (BuildTool::Torch, _) => named("PYTORCH_NVCC").or_else(|| torchs_compiler(system, vendor)),
            (BuildTool::Make, Vendor::Nvidia) => named("NVCC").or_else(|| on_path("nvcc")),
            (BuildTool::Cargo, Vendor::Nvidia) => nvcc_named_for_cc(system)
                .map(|nvcc| (nvcc.path, FoundBy::Variable("NVCC")))
                .or_else(|| on_path("nvcc")),
            (BuildTool::Make, Vendor::Amd) => named("HIPCC").or_else(|| on_path("hipcc")),
            (BuildTool::Cargo, Vendor::Amd) => None,
        }?;
        let in_variable = || named(host_variable(tool)).map(|(path, _)| path);
        let own_flags = match (tool, vendor) {
            (BuildTool::Cmake, Vendor::Nvidia) => flags_in(system, "CUDAFLAGS", Grammar::Nvcc),
            _ => Vec::new(),
        };
        let own_flags: Flags<'_> = own_flags.iter().collect();
        let in_flags = own_flags.last(Flag::HostCompiler).map(|arg| PathBuf::from(&arg.value));
        let host = match (tool, vendor) {
            (_, Vendor::Amd) | (BuildTool::Make, _) => None,
            (BuildTool::Cmake, _) => in_flags.or_else(in_variable),
            (BuildTool::Torch, _) => in_variable(),
            (BuildTool::Cargo, _) => in_variable().or_else(|| system.find_program("c++")),
        };
        Some(Self { path, found_by, host, allows_any_host: check_is_off(&own_flags) })
    }

    /// The same, with an error that says how to give the tool a compiler.
    pub fn required(system: &System, tool: BuildTool, vendor: Vendor) -> Result<Self, Diagnostic> {
        let Some(compiler) = Self::of(system, tool, vendor) else {
            let error =
                Code::CompilerNotFound.error(format!("{tool} will find no compiler for {vendor} GPUs"));
            return Err(error.with_help(how_to_name_compiler(tool, vendor)));
        };
        if system.program_at(compiler.path.clone()).is_none() {
            let (path, found_by) = (compiler.path.display(), compiler.found_by);
            let message = format!("{tool} will run {path} ({found_by}), which does not exist");
            let help = format!("correct {found_by}, or install the compiler there");
            return Err(Code::CompilerNotFound.error(message).with_help(help));
        }
        if let Some(host) = &compiler.host
            && !system.is_folder(host)
            && system.find_program(host).is_none()
        {
            let message =
                format!("{tool} will give nvcc the host compiler {}, which does not exist", host.display());
            let or_flags = if tool == BuildTool::Cmake { " or CUDAFLAGS" } else { "" };
            let help = format!("correct {}{or_flags}", host_variable(tool));
            return Err(Code::CompilerNotFound.error(message).with_help(help));
        }
        Ok(compiler)
    }

    pub fn toolkit(&self, system: &System) -> Option<CudaToolkit> {
        toolkits_of_nvcc(system, &self.path, self.found_by).into_iter().next()
    }

    /// `options` with this compiler named.
    pub fn named_in(&self, options: &Options) -> Options {
        Options {
            compiler: Some(self.path.clone()),
            host_compiler: self.host.clone(),
            allows_any_host_compiler: self.allows_any_host,
            for_tool: None,
            ..options.clone()
        }
    }
}

/// What `--for` means for a list of these vendors. A build for both is checked against the tool's nvcc.
pub(crate) fn options_for_tool(
    system: &System,
    options: &Options,
    vendors: &[Vendor],
) -> Result<Options, Diagnostic> {
    let Some(tool) = options.for_tool else { return Ok(options.clone()) };
    let vendor = vendors.first().copied().unwrap_or(Vendor::Nvidia);
    let compiler = ToolsCompiler::required(system, tool, vendor)
        .map_err(|error| error.at(&Origin::assignment("--for", tool)))?;
    Ok(Options { is_compiler_of_tool: true, ..compiler.named_in(options) })
}

/// A warning if the build tools take different CUDA toolkits here, or another than the one that was `checked`.
pub(crate) fn disagreement(system: &System, checked: Option<&CudaToolkit>) -> Option<Diagnostic> {
    if STEERING_VARIABLES.iter().all(|name| system.variable(name).is_none()) {
        return None;
    }
    let mut groups: Vec<(CudaToolkit, Vec<BuildTool>)> = Vec::new();
    let is_same = |left: &CudaToolkit, right: &CudaToolkit| {
        system.real_path(&left.root) == system.real_path(&right.root)
    };
    for tool in BuildTool::ALL {
        let compiler = ToolsCompiler::of(system, tool, Vendor::Nvidia);
        let Some(toolkit) = compiler.and_then(|compiler| compiler.toolkit(system)) else { continue };
        match groups.iter_mut().find(|(known, _)| is_same(known, &toolkit)) {
            Some((_, tools)) => tools.push(tool),
            None => groups.push((toolkit, vec![tool])),
        }
    }
    let (first, _) = groups.first()?;
    if groups.len() == 1 && checked.is_none_or(|checked| is_same(checked, first)) {
        return None;
    }
    let choices = groups.iter().map(|(toolkit, tools)| {
        let (tools, release, root) = (series(tools, "and"), toolkit.release(), toolkit.root.display());
        format!("{tools} will take CUDA {release} in {root} ({})", toolkit.found_by)
    });
    let mut warning = Code::ToolkitMismatch.warning(series(choices, "but"));
    if let Some(checked) = checked {
        warning = warning.with_help(format!(
            "the list was checked against CUDA {}; --for=TOOL checks it against that tool's",
            checked.release()
        ));
    }
    Some(warning.with_help("to make them agree, set CUDA_HOME to one toolkit and put its bin first on PATH"))
}

pub(crate) fn how_to_name_compiler(tool: BuildTool, vendor: Vendor) -> &'static str {
    match (tool, vendor) {
        (BuildTool::Cmake, Vendor::Nvidia) => "put nvcc on PATH, or name it in CUDACXX",
        (BuildTool::Cmake, Vendor::Amd) => "put ROCm's hipconfig on PATH, or name a clang in HIPCXX",
        (BuildTool::Torch, Vendor::Nvidia) => "put nvcc on PATH, or name its toolkit in CUDA_HOME",
        (BuildTool::Torch, Vendor::Amd) => "put hipcc on PATH, or name its ROCm in ROCM_HOME",
        (BuildTool::Make | BuildTool::Cargo, Vendor::Nvidia) => "put nvcc on PATH, or name it in NVCC",
        (BuildTool::Make, Vendor::Amd) => "put hipcc on PATH, or name it in HIPCC",
        (BuildTool::Cargo, Vendor::Amd) => {
            "the cc crate builds only CUDA; name the HIP compiler with --compiler"
        }
    }
}

/// The variable from which the tool takes nvcc's host compiler.
fn host_variable(tool: BuildTool) -> &'static str {
    match tool {
        BuildTool::Cmake => "CUDAHOSTCXX",
        BuildTool::Torch => "CC",
        BuildTool::Make | BuildTool::Cargo => "CXX",
    }
}

/// The program in a variable, which may have a launcher before it and flags after it.
fn named_by(system: &System, variable: &'static str) -> Option<(PathBuf, FoundBy)> {
    Some((compiler_in(system, system.variable(variable)?).path, FoundBy::Variable(variable)))
}

fn compiler_in(system: &System, value: OsString) -> Compiler {
    let command = system.command_in(&value).filter(|words| !words.is_empty());
    Compiler::identify(system, &command.unwrap_or(vec![value]))
}

/// What the `cc` crate reads for nvcc. In a build script, a variable for the target comes before `NVCC` itself.
pub(crate) fn nvcc_named_for_cc(system: &System) -> Option<Compiler> {
    let mut names = Vec::new();
    if let Some(target) = system.environment().variable("TARGET") {
        let side =
            if system.environment().variable("HOST").as_ref() == Some(&target) { "HOST" } else { "TARGET" };
        let target = target.display().to_string();
        names = vec![
            format!("NVCC_{target}"),
            format!("NVCC_{}", target.replace(['-', '.'], "_")),
            format!("{side}_NVCC"),
        ];
    }
    names.push("NVCC".to_owned());
    Some(compiler_in(system, names.iter().find_map(|name| system.variable(name))?))
}

/// CMake looks beside the compilers that the project has already enabled, and only then where `find_program` looks.
fn cmakes_nvcc(system: &System) -> Option<(PathBuf, FoundBy)> {
    let in_folders = |folders: Vec<PathBuf>, found_by| {
        Some((system.find_program_in(&folders, Path::new("nvcc"))?, found_by))
    };
    let below =
        |variable, name: &str| system.folders_in(variable).iter().map(|folder| folder.join(name)).collect();
    let cxx = named_by(system, "CXX").map(|(path, _)| path).or_else(|| system.find_program("c++"));
    let beside_cxx =
        cxx.as_deref().and_then(Path::parent).filter(|folder| folder.is_absolute()).map(Path::to_owned);
    let system_folders = ["usr/local/bin", "usr/bin", "bin"].map(|folder| system.root().join(folder));
    in_folders(beside_cxx.into_iter().collect(), FoundBy::BesideCxx)
        .or_else(|| in_folders(below("CMAKE_PREFIX_PATH", "bin"), FoundBy::Variable("CMAKE_PREFIX_PATH")))
        .or_else(|| {
            in_folders(system.folders_in("CMAKE_PROGRAM_PATH"), FoundBy::Variable("CMAKE_PROGRAM_PATH"))
        })
        .or_else(|| in_folders(system.search_path().to_vec(), FoundBy::Path))
        .or_else(|| in_folders(system_folders.to_vec(), FoundBy::SystemFolder))
        .or_else(|| in_folders(below("CUDA_PATH", "bin"), FoundBy::Variable("CUDA_PATH")))
}

fn cmakes_hip_clang(system: &System) -> Option<(PathBuf, FoundBy)> {
    let of_rocm = || {
        let folder = system.ask(&system.find_program("hipconfig")?, &["--hipclangpath"]).ok()?;
        system.executable_at(Path::new(folder.trim()).join("clang++"))
    };
    let path = of_rocm().or_else(|| system.find_program("clang++"))?;
    let is_amds =
        InstalledClang::at(system, &path, FoundBy::Path).is_some_and(|clang| clang.is_amds_build(system));
    Some((path, if is_amds { FoundBy::Hipconfig } else { FoundBy::Path }))
}

/// PyTorch finds a home folder, and runs the compiler in its `bin` whether that is there or not.
fn torchs_compiler(system: &System, vendor: Vendor) -> Option<(PathBuf, FoundBy)> {
    let (variables, program, default) = match vendor {
        Vendor::Nvidia => (["CUDA_HOME", "CUDA_PATH"], "nvcc", "usr/local/cuda"),
        Vendor::Amd => (["ROCM_HOME", "ROCM_PATH"], "hipcc", "opt/rocm"),
    };
    let of_variable = variables
        .into_iter()
        .find_map(|name| Some((PathBuf::from(system.variable(name)?), FoundBy::Variable(name))));
    let above_program = || {
        let found = system.find_program(program)?;
        // It follows a link to hipcc, but not one to nvcc.
        let found = if vendor == Vendor::Amd { system.real_path(&found)? } else { found };
        Some((found.ancestors().nth(2)?.to_owned(), FoundBy::Path))
    };
    let by_default = || {
        Some((system.root().join(default), FoundBy::DefaultLocation))
            .filter(|(home, _)| system.is_folder(home))
    };
    let (home, found_by) = of_variable.or_else(above_program).or_else(by_default)?;
    Some((home.join("bin").join(program), found_by))
}
