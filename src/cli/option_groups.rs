//! The options that several commands share.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum, ValueHint};

use crate::api::Driver;
use crate::base::{Code, Diagnostic, Error, Memory, Origin, Releases, Selector, System, Version, join};
use crate::gpu::{Capability, Vendor};
use crate::request::BuildTool;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
pub(crate) struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t, overrides_with = "format")]
    pub format: Format,
}

/// The error without its `error[code]:`, since clap writes its own.
pub(super) fn parsed<T: FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: Error| {
        let parts = error.diagnostics().iter().flat_map(|found| [Some(found.message()), found.help()]);
        join(parts.flatten(), "; ")
    })
}

pub(super) fn clang_major(text: &str) -> Result<u16, &'static str> {
    Version::parse(text).map(|version| version.major()).ok_or("give clang's release, such as 22")
}

#[derive(Args, Default)]
pub(crate) struct Warnings {
    /// Silence the warnings and notes with these codes
    #[arg(long, value_name = "CODE,...", value_delimiter = ',', value_parser = parsed::<Selector>)]
    allow: Vec<Selector>,
    /// Make the warnings with these codes errors; `warnings` is all that are not allowed
    #[arg(long, value_name = "CODE,...", value_delimiter = ',', value_parser = parsed::<Selector>)]
    deny: Vec<Selector>,
}

impl Warnings {
    pub fn apply(&self, mut driver: Driver) -> Driver {
        for selector in &self.allow {
            driver = if let Selector::Code(code) = *selector {
                driver.allow(code)
            } else {
                driver.allow_warnings()
            };
        }
        for selector in &self.deny {
            driver =
                if let Selector::Code(code) = *selector { driver.deny(code) } else { driver.deny_warnings() };
        }
        driver
    }
}

#[derive(Args, Default)]
pub(crate) struct Checks {
    /// Drop what the toolchain cannot build, with a warning each
    #[arg(long)]
    skip_unsupported: bool,
    /// Refuse targets that lack these capabilities, such as bf16 or wgmma (`archs NAME` lists them)
    #[arg(long, value_name = "CAP,...", value_delimiter = ',', value_parser = parsed::<Capability>)]
    require: Vec<Capability>,
    /// What `native` means where there is no GPU
    #[arg(long, value_name = "LIST")]
    fallback: Option<String>,
    #[command(flatten)]
    warnings: Warnings,
}

impl Checks {
    pub fn apply(&self, mut driver: Driver) -> Driver {
        driver = self.require.iter().copied().fold(driver, Driver::require);
        driver = self.fallback.as_deref().into_iter().fold(driver, Driver::fallback);
        self.warnings.apply(driver.skip_unsupported(self.skip_unsupported))
    }
}

#[derive(Args, Default)]
pub(crate) struct ReleaseOptions {
    /// This CUDA release, such as 12.8, or every one in a range such as '>=12.4,<13'
    #[arg(long, value_name = "X.Y|RANGE", value_parser = parsed::<Releases>)]
    cuda_version: Option<Releases>,
    /// The same for ROCm
    #[arg(long, value_name = "X.Y|RANGE", value_parser = parsed::<Releases>)]
    rocm_version: Option<Releases>,
}

impl ReleaseOptions {
    pub fn apply(&self, mut driver: Driver) -> Driver {
        for (vendor, releases) in [(Vendor::Nvidia, &self.cuda_version), (Vendor::Amd, &self.rocm_version)] {
            if let Some(releases) = releases {
                driver = driver.releases(vendor, releases.clone());
            }
        }
        driver
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Toolchain and targets")]
pub(crate) struct Selection {
    #[command(flatten)]
    releases: ReleaseOptions,
    /// Use the compiler and toolkit that this build tool will take on this machine
    #[arg(long = "for", value_name = "cmake|torch|make|cargo", value_parser = parsed::<BuildTool>, conflicts_with = "compiler")]
    for_tool: Option<BuildTool>,
    /// Use this compiler [default: the first clang that fits]
    #[arg(long, value_name = "clang|nvcc|hipcc|PATH", value_hint = ValueHint::CommandName)]
    compiler: Option<PathBuf>,
    /// Use this clang release: an installed one if there is one, else assume it
    #[arg(long, value_name = "N", value_parser = clang_major)]
    compiler_version: Option<u16>,
    #[command(flatten)]
    checks: Checks,
    /// Keep only what a kernel that supports LIST can be built for
    #[arg(long, value_name = "LIST")]
    within: Option<String>,
}

impl Selection {
    pub fn driver(&self) -> Driver {
        let mut driver = self.checks.apply(self.releases.apply(Driver::new()));
        driver = self.for_tool.into_iter().fold(driver, Driver::for_tool);
        driver = self.compiler.iter().fold(driver, Driver::compiler);
        driver = self.compiler_version.into_iter().fold(driver, Driver::compiler_version);
        self.within.as_deref().into_iter().fold(driver, Driver::within)
    }
}

/// The options of `wrap`, `shim` and `exec`.
#[derive(Args, Default)]
pub(crate) struct Wrapping {
    #[command(flatten)]
    checks: Checks,
    /// Run a command as one job for each architecture and step, side by side [default for `shim` and `exec`]
    #[arg(long, overrides_with = "no_split")]
    split: bool,
    /// Let the compiler run each command whole [default for `wrap`]
    #[arg(long, overrides_with = "split")]
    no_split: bool,
    /// Run this many jobs at once [default: as the build's jobserver allows, else one for each idle core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The memory for the steps of all your builds together: 12G, 1500M, 80%, auto or off [default: auto where commands are split]
    #[arg(long, value_name = "SIZE", value_parser = parsed::<Memory>, allow_hyphen_values = true)]
    memory: Option<Memory>,
    /// Keep what each step costs in this folder, for `report`
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    record: Option<PathBuf>,
    /// Put this command, such as sccache, before each compile job
    #[arg(long, value_name = "CMD", value_hint = ValueHint::CommandString)]
    launcher: Option<String>,
}

impl Wrapping {
    pub fn splits(&self, by_default: bool) -> bool {
        self.split || (by_default && !self.no_split)
    }

    pub fn driver(&self, splits_by_default: bool) -> Result<Driver, Diagnostic> {
        let mut driver = self.jobs.into_iter().fold(self.checks.apply(Driver::new()), Driver::jobs);
        driver = self.memory.into_iter().fold(driver, Driver::memory);
        driver = self.record.iter().fold(driver, Driver::record);
        with_launcher(driver.split(self.splits(splits_by_default)), self.launcher.as_deref())
    }
}

/// Gives a driver that makes jobs its `--launcher`, and this program as its helper.
pub(super) fn with_launcher(driver: Driver, command: Option<&str>) -> Result<Driver, Diagnostic> {
    let driver = std::env::current_exe().into_iter().fold(driver, Driver::helper);
    let Some(command) = command else { return Ok(driver) };
    let error = || {
        Code::Usage
            .error("the launcher has a quote that is never closed")
            .at(&Origin::assignment("--launcher", command))
    };
    Ok(driver.launcher(System::default().command_in(command.as_ref()).ok_or_else(error)?))
}

#[derive(Args, Default)]
#[command(next_help_heading = "Will it run")]
pub(crate) struct Judging {
    /// Judge for these GPUs: architectures, product names or `native`, each with an optional @DRIVER. One that is not served is an error
    #[arg(long, value_name = "GPU,...")]
    gpu: Vec<String>,
    /// Judge for the GPUs in the CSV of `nvidia-smi --query-gpu=name,driver_version --format=csv`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    fleet: Vec<PathBuf>,
    /// The NVIDIA driver on their machines, as 570.124.06 or 12.8 [default: new enough]
    #[arg(long, value_name = "VERSION")]
    driver: Option<String>,
    /// Make partial cover an error too
    #[arg(long)]
    strict: bool,
}

impl Judging {
    pub fn apply(&self, mut driver: Driver) -> Driver {
        driver = self.gpu.iter().map(String::as_str).fold(driver, Driver::gpu);
        driver = self.fleet.iter().fold(driver, Driver::fleet);
        self.driver.as_deref().into_iter().fold(driver, Driver::gpu_driver).strict(self.strict)
    }
}

#[derive(Args)]
pub(crate) struct Places {
    /// Use the CUDA toolkit in this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cuda_path: Option<OsString>,
    /// Use the ROCm in this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    rocm_path: Option<OsString>,
    /// Look for toolkits under this folder instead of /
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    sysroot: Option<OsString>,
    /// Look for CUDA in neither variables nor PATH
    #[arg(long)]
    cuda_path_ignore_env: bool,
}

impl Places {
    pub fn apply(&self, mut driver: Driver) -> Driver {
        driver = self.cuda_path.iter().fold(driver, Driver::cuda_path);
        driver = self.rocm_path.iter().fold(driver, Driver::rocm_path);
        driver = self.sysroot.iter().fold(driver, Driver::sysroot);
        if self.cuda_path_ignore_env { driver.cuda_path_ignore_env() } else { driver }
    }
}
