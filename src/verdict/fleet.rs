//! The GPUs that a list or a binary must serve: what `--gpu`, `--fleet` and `cover` name.

use std::path::PathBuf;

use super::judgement::{Judgement, Verdict};
use super::list::judge_list;
use super::nvidia_driver::NvidiaDriver;
use super::platform::{Platform, split_driver};
use crate::base::{Code, Diagnostic, Diagnostics, Origin, Release, Severity, System};
use crate::discover::native::{NoGpu, driver_version, find_gpus};
use crate::gpu::{Arch, Cpu, Vendor, cpu_of_product, gpu_named, gpu_names};
use crate::request::list::{Action, ArchList, Item};
use crate::resolve::Resolved;

/// After so many errors, no more names are read: looking for the nearest known name is slow.
const MOST_ERRORS: usize = 10;

/// A GPU, with the name that the user gave it.
#[derive(Clone, Debug)]
pub(crate) struct NamedGpu {
    pub platform: Platform,
    pub name: String,
    /// The version that was given for this GPU alone.
    pub own_driver: Option<String>,
    origin: Origin,
}

impl NamedGpu {
    /// One that the user did not name, under its architecture or a well-known product's name.
    pub fn unnamed(name: &str, platform: Platform) -> Self {
        Self { platform, name: name.to_owned(), own_driver: None, origin: Origin::new(name) }
    }

    /// `RTX 4090 (sm_89)`, `A100 (sm_80, driver 535.104.05)`, or just `sm_89`.
    pub fn label(&self) -> String {
        let (name, arch) = (&self.name, self.platform.gpu.to_string());
        match &self.own_driver {
            Some(driver) if *name == arch => format!("{arch} (driver {driver})"),
            Some(driver) => format!("{name} ({arch}, driver {driver})"),
            None if *name == arch => arch,
            None => format!("{name} ({arch})"),
        }
    }

    /// The error or warning that a verdict on a binary amounts to. `if_partial` says how much partial cover matters.
    pub fn complaint(&self, verdict: Verdict, if_partial: Severity) -> Option<Diagnostic> {
        let (severity, extent) = match verdict {
            Verdict::Native | Verdict::Jit => return None,
            Verdict::Partial => (if_partial, "served only in part"),
            Verdict::No => (Severity::Error, "not served"),
        };
        Some(Diagnostic::new(severity, Code::GpuNotServed, format!("{} is {extent}", self.label())))
    }

    /// For a GPU whose driver should have been known: without one, any driver counts as new enough.
    pub(super) fn warning_if_driver_is_missing(&self) -> Option<Diagnostic> {
        if self.platform.gpu.vendor() != Vendor::Nvidia || self.platform.driver.is_some() {
            return None;
        }
        let message = format!("the driver of {} is not known, so it is not checked", self.label());
        Some(Code::DriverUnknown.warning(message).with_help("give it with --driver").at(&self.origin))
    }

    /// A list has no table of verdicts, so each is told as a diagnostic with its reason.
    fn report_on_list(&self, judgement: &Judgement) -> Diagnostic {
        let (verdict, reason) = (judgement.verdict(), judgement.reason());
        let report = match self.complaint(verdict, Severity::Error) {
            Some(error) => {
                Code::GpuNotServed.error(format!("{}: {reason}", error.message())).at(&self.origin)
            }
            None => Code::GpuServed.note(format!("{}: {verdict}; {reason}", self.label())),
        };
        report.with_helps(judgement.help().map(str::to_owned))
    }
}

/// Whether one target of a list may serve several GPUs.
#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    WherePossible,
    Never,
}

/// `--gpu`, `--fleet` and `--driver` as they were given.
#[derive(Clone, Debug, Default)]
pub(crate) struct FleetOptions {
    /// Each names one GPU or several.
    pub lists: Vec<Origin>,
    pub files: Vec<PathBuf>,
    pub nvidia_driver: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fleet {
    pub gpus: Vec<NamedGpu>,
    /// That of `--driver`. It holds for each GPU without a driver of its own.
    driver: Option<NvidiaDriver>,
    errors: usize,
}

impl Fleet {
    /// The names that are not understood are reported and left out. It reads no file.
    pub(crate) fn of_names(system: &System, options: &FleetOptions, diagnostics: &mut Diagnostics) -> Self {
        let mut fleet = Self::default();
        if let Some(text) = &options.nvidia_driver {
            let driver = NvidiaDriver::read(&Origin::assignment("--driver", text), diagnostics);
            fleet.driver = diagnostics.take(driver);
        }
        options.lists.iter().for_each(|list| fleet.add_list(system, list, diagnostics));
        fleet
    }

    /// The CUDA release that `--driver` implements.
    pub fn nvidia_driver(&self) -> Option<Release> {
        self.driver.map(|driver| driver.release)
    }

    /// For a GPU that was not named.
    pub fn platform_of(&self, gpu: Arch) -> Platform {
        Platform::new(gpu, None).with_driver(self.driver)
    }

    pub(super) fn without_gpus(&self) -> Self {
        Self { driver: self.driver, ..Self::default() }
    }

    /// Whether so many names or drivers were wrong that the rest is not read.
    pub(super) fn has_given_up(&self) -> bool {
        self.errors > MOST_ERRORS
    }

    pub(super) fn add_list(&mut self, system: &System, list: &Origin, diagnostics: &mut Diagnostics) {
        let names = gpu_names(list.value());
        if names.is_empty() {
            diagnostics.push(Code::GpuUnknown.error("an empty text names no GPU").at(list));
        }
        for text in names {
            if !self.has_given_up() {
                let (name, driver) = split_driver(text);
                let driver = driver.map(|version| list.narrowed(version));
                self.add(system, name, driver.as_ref(), &list.narrowed(text), diagnostics);
            }
        }
    }

    fn report(&mut self, error: Diagnostic, diagnostics: &mut Diagnostics) {
        self.errors += 1;
        diagnostics.push(match self.has_given_up() {
            true => Code::GpuUnknown
                .error(format!("more than {MOST_ERRORS} GPUs are not understood, and the rest was not read")),
            false => error,
        });
    }

    /// Gives the GPUs that were added. `native` can be several.
    pub(super) fn add(
        &mut self,
        system: &System,
        name: &str,
        driver: Option<&Origin>,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> &[NamedGpu] {
        let known_before = self.gpus.len();
        let added = if name.eq_ignore_ascii_case("native") {
            let help = "name the GPUs instead, such as H100 or gfx90a";
            self.add_native(system, driver, origin, diagnostics)
                .map_err(|no_gpu| no_gpu.diagnostic().with_help(help))
        } else {
            gpu_named(name).map(|gpu| {
                let platform = Platform { cpu: cpu_of_product(name, gpu), ..Platform::new(gpu, None) };
                self.push(platform, name, driver, origin, diagnostics);
            })
        };
        if let Err(error) = added {
            self.report(error.at(origin), diagnostics);
        }
        &self.gpus[known_before..]
    }

    pub fn add_native(
        &mut self,
        system: &System,
        driver: Option<&Origin>,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), NoGpu> {
        let found = find_gpus(system, None, diagnostics)?;
        let mut release = found.nvidia_driver;
        // Only the driver's library tells its CUDA release, and nvidia-smi may have found the GPUs.
        if release.is_none() && found.archs.iter().any(|gpu| gpu.vendor() == Vendor::Nvidia) {
            release = driver_version(system)
                .and_then(|version| NvidiaDriver::read(&Origin::new(version), diagnostics).ok())
                .map(|driver| driver.release);
        }
        for gpu in found.archs {
            let platform = Platform { cpu: Cpu::of_this_machine(), ..Platform::new(gpu, release) };
            self.push(platform, "native", driver, origin, diagnostics);
            if driver.is_none() {
                diagnostics.extend(self.gpus.last().and_then(NamedGpu::warning_if_driver_is_missing));
            }
        }
        Ok(())
    }

    fn push(
        &mut self,
        mut platform: Platform,
        name: &str,
        driver: Option<&Origin>,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        let mut own_driver = None;
        // The version of AMD's driver decides nothing here.
        if platform.gpu.sm().is_some() {
            platform = platform.with_driver(self.driver);
            match driver.map(|version| NvidiaDriver::read(version, diagnostics)).transpose() {
                Ok(own) => platform = platform.with_driver(own),
                Err(error) => self.report(error, diagnostics),
            }
            own_driver = driver.map(|version| version.value().to_owned());
        }
        self.gpus.push(NamedGpu { platform, name: name.to_owned(), own_driver, origin: origin.clone() });
    }

    /// With those of `more` for whose architecture it has none.
    pub fn joined_by(mut self, more: &[NamedGpu]) -> Self {
        for gpu in more {
            let is_covered = |own: &NamedGpu| {
                own.platform == gpu.platform
                    || (own.platform.gpu == gpu.platform.gpu && gpu.own_driver.is_none())
            };
            if !self.gpus.iter().any(is_covered) {
                self.gpus.push(gpu.clone());
            }
        }
        self
    }

    pub fn of_vendor(&self, vendor: Vendor) -> Self {
        let gpus = self.gpus.iter().filter(|gpu| gpu.platform.gpu.vendor() == vendor).cloned().collect();
        Self { gpus, ..self.without_gpus() }
    }

    /// The list that asks for machine code for each GPU.
    pub fn as_list(&self, sharing: Sharing) -> ArchList {
        let mut list = ArchList::default();
        for gpu in &self.gpus {
            let item = match (sharing, gpu.platform.gpu) {
                (Sharing::WherePossible, arch) => Item::Serving(arch),
                // Code for the bare processor runs with any xnack and sramecc setting.
                (Sharing::Never, Arch::Amd(id)) => Item::Arch(Arch::Amd(id.bare())),
                (Sharing::Never, arch) => Item::Arch(arch),
            };
            list.push(Action::Add, item, &gpu.origin);
        }
        list
    }

    /// Judges a list before anything is built, with a diagnostic for each GPU.
    pub fn judge_list(
        &self,
        resolved: &Resolved,
        diagnostics: &mut Diagnostics,
    ) -> Vec<(NamedGpu, Judgement)> {
        if resolved.targets().next().is_none()
            && let Some(gpu) = self.gpus.first()
        {
            let error =
                Code::NoTargets.error("this command compiles no GPU code, so there is no list to judge");
            diagnostics
                .push(error.with_help("`offload-driver inspect` judges what it links").at(&gpu.origin));
            return Vec::new();
        }
        let mut judgements = Vec::new();
        for gpu in &self.gpus {
            let judgement = judge_list(resolved, gpu.platform);
            diagnostics.push(gpu.report_on_list(&judgement));
            judgements.push((gpu.clone(), judgement));
        }
        judgements
    }
}
