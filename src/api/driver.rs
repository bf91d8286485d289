//! The settings of a [`Driver`]. Each is an option of the command, and `doors.rs` has what it can then be asked.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::base::{Code, Environment, Launcher, Memory, Origin, Release, Releases, Selector, glued};
use crate::gpu::{Capability, Vendor};
use crate::plan::{Grain, Layout};
use crate::request::list::Dialect;
use crate::request::{BuildTool, Options};
use crate::verdict::FleetOptions;

/// Does all that the command does, with the toolkits of this machine.
///
/// ```
/// use offload_driver::{Code, Dialect, Driver, Release};
///
/// let driver = Driver::new().cuda_version(Release::new(13, 0));
/// assert_eq!(driver.resolve("8.0;9.0+PTX", Dialect::Cmake)?.to_string(), "80-real;90");
/// assert!(driver.resolve("sm_70", Dialect::Cmake).unwrap_err().has(Code::CudaTooNew));
///
/// let plan = driver.plan(["--offload-arch=sm_90a", "-c", "kernel.cu"])?;
/// let (_, defines) = plan.targets().next().unwrap();
/// assert_eq!(defines.get("__CUDA_ARCH__"), Some("900"));
/// # Ok::<(), offload_driver::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Driver {
    pub(super) options: Options,
    /// The compiler's flags that say where toolkits are.
    pub(super) places: Vec<OsString>,
    pub(super) gpus: FleetOptions,
    pub(super) default_list: Option<Origin>,
    pub(super) from: Option<Dialect>,
    pub(super) layout: Layout,
    #[cfg(feature = "inspect")]
    pub(super) audit: crate::pipeline::AuditOptions,
    pub(super) environment: Environment,
}

impl Driver {
    /// A driver that chooses the toolkit and compiler itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses the CUDA toolkit in this folder.
    pub fn cuda_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.places.push(glued("--cuda-path=", folder.into()));
        self
    }

    /// Uses the ROCm in this folder.
    pub fn rocm_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.places.push(glued("--rocm-path=", folder.into()));
        self
    }

    /// Looks for toolkits under this folder instead of `/`. A plan's jobs get it as `--sysroot`.
    pub fn sysroot(mut self, folder: impl Into<PathBuf>) -> Self {
        self.places.push(glued("--sysroot=", folder.into()));
        self
    }

    /// Looks for CUDA in neither variables nor PATH.
    pub fn cuda_path_ignore_env(mut self) -> Self {
        self.places.push("--cuda-path-ignore-env".into());
        self
    }

    /// Uses this CUDA release: an installed one if there is one, else assumes it.
    pub fn cuda_version(self, release: Release) -> Self {
        self.releases(Vendor::Nvidia, release.into())
    }

    /// The same for ROCm.
    pub fn rocm_version(self, release: Release) -> Self {
        self.releases(Vendor::Amd, release.into())
    }

    /// Uses these releases of CUDA or ROCm, such as `">=12.4,<13".parse()?`. A list must build with every known release
    /// of a range, and a plan takes an installed one from it.
    pub fn releases(mut self, vendor: Vendor, releases: Releases) -> Self {
        match vendor {
            Vendor::Nvidia => self.options.cuda_version = Some(releases),
            Vendor::Amd => self.options.rocm_version = Some(releases),
        }
        self
    }

    /// Uses the compiler and toolkit that this build tool will take, in place of any that is named.
    pub fn for_tool(mut self, tool: BuildTool) -> Self {
        self.options.for_tool = Some(tool);
        self
    }

    /// Uses `clang`, `nvcc`, `hipcc`, or the compiler at a path.
    pub fn compiler(mut self, compiler: impl Into<PathBuf>) -> Self {
        self.options.compiler = Some(compiler.into());
        self
    }

    /// Uses this clang release: an installed one if there is one, else assumes it.
    pub fn compiler_version(mut self, major: u16) -> Self {
        self.options.compiler_version = Some(major);
        self
    }

    /// Drops what the toolchain cannot build, with a warning each.
    pub fn skip_unsupported(mut self, skip: bool) -> Self {
        self.options.skip_unsupported = skip;
        self
    }

    /// Refuses targets that lack this capability.
    pub fn require(mut self, capability: Capability) -> Self {
        self.options.require.push(capability);
        self
    }

    /// Keeps only what a kernel that supports `list` can be built for.
    pub fn within(mut self, list: &str) -> Self {
        self.options.within = Some(Origin::assignment("--within", list));
        self
    }

    /// Says what `native` means where there is no GPU.
    pub fn fallback(mut self, list: &str) -> Self {
        self.options.fallback = Some(Origin::assignment("--fallback", list));
        self
    }

    /// The list that [`Self::resolve_args`] takes when neither its arguments nor a variable give one.
    pub fn default_list(mut self, list: &str) -> Self {
        self.default_list = Some(Origin::assignment("--default", list));
        self
    }

    /// Warns of the items of a list that are not spelled in this dialect. A list of Bazel's needs it.
    pub fn from_dialect(mut self, dialect: Dialect) -> Self {
        self.from = Some(dialect);
        self
    }

    /// Judges each result for these GPUs, such as `T4,A100@535.104.05`. One that is not served is no refusal: the
    /// result then has its verdicts, and its `passes` is false.
    pub fn gpu(mut self, list: &str) -> Self {
        self.gpus.lists.push(Origin::assignment("--gpu", list));
        self
    }

    /// The same for the GPUs in the CSV of `nvidia-smi --query-gpu=name,driver_version`. Needs the feature `inspect`.
    #[cfg(feature = "inspect")]
    pub fn fleet(mut self, file: impl Into<PathBuf>) -> Self {
        self.gpus.files.push(file.into());
        self
    }

    /// The NVIDIA driver of those GPUs that have none of their own, as `570.124.06` or `12.8`.
    pub fn gpu_driver(mut self, version: &str) -> Self {
        self.gpus.nvidia_driver = Some(version.to_owned());
        self
    }

    /// Silences the warnings and notes of this code. Errors stay.
    pub fn allow(mut self, code: Code) -> Self {
        self.options.policy.allowed.push(Selector::Code(code));
        self
    }

    /// Silences every warning whose code is not denied.
    pub fn allow_warnings(mut self) -> Self {
        self.options.policy.allowed.push(Selector::AllWarnings);
        self
    }

    /// Makes the warnings and notes of this code errors.
    pub fn deny(mut self, code: Code) -> Self {
        self.options.policy.denied.push(Selector::Code(code));
        self
    }

    /// Makes every warning an error, unless its code is allowed.
    pub fn deny_warnings(mut self) -> Self {
        self.options.policy.denied.push(Selector::AllWarnings);
        self
    }

    /// Puts a plan's intermediate files in this folder, not beside the output.
    pub fn build_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.layout.build_dir = Some(folder.into());
        self
    }

    /// Puts this command, such as `["sccache"]`, before each compile job.
    pub fn launcher(mut self, command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.layout.launcher = Launcher(command.into_iter().map(Into::into).collect());
        self
    }

    /// With `false`, a plan has one job for each source, as the compiler would run it, and `wrap` only checks.
    pub fn split(mut self, split: bool) -> Self {
        self.layout.grain = if split { Grain::Steps } else { Grain::WholeCommands };
        self
    }

    /// Has the commands of a shim run this many jobs at once, as `-j` does.
    pub fn jobs(mut self, jobs: NonZeroUsize) -> Self {
        self.layout.limits.jobs = Some(jobs);
        self
    }

    /// Sets the memory budget, which the steps of all this user's runs share. It is [`Memory::Auto`] for a run and for a
    /// split command, unless `OFFLOAD_DRIVER_MEMORY` names another.
    pub fn memory(mut self, budget: Memory) -> Self {
        self.layout.limits.memory = Some(budget);
        self
    }

    /// Has each run keep what its steps cost in this folder, for `Driver::report`. Without it, `OFFLOAD_DRIVER_RECORD`
    /// names the folder.
    pub fn record(mut self, folder: impl Into<PathBuf>) -> Self {
        self.layout.record = Some(folder.into());
        self
    }

    /// Names the `offload-driver` command, which does the few steps that no compiler has a program for. Without it, nvcc
    /// runs a command with `-MD`, `-M` or `-lib` whole, and cicc waits for cudafe++. The jobs that join depfiles or write
    /// response files then name the command without a path; `Plan::run` does those itself.
    pub fn helper(mut self, command: impl Into<PathBuf>) -> Self {
        self.layout.helper = Some(command.into());
        self
    }

    /// Uses exactly these variables in place of this process's own: for finding toolkits, and for the programs
    /// that are started.
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        self.environment.variables = Some(variables.collect());
        self
    }

    /// Reads relative paths from this folder, and starts programs in it.
    pub fn working_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        self.environment.working_folder = Some(std::path::absolute(&folder).unwrap_or(folder));
        self
    }
}
