//! Judges one package for any number of GPUs.

use std::cell::OnceCell;

use super::file_core::{FileCore, is_bundled_tool};
use super::judgement::{PackageJudgement, PackageVerdict, Reach, Served};
use super::units::{Unit, deciding, units_of};
use crate::base::Release;
use crate::binary::{Container, Package, Role, Source};
use crate::gpu::{Arch, Vendor, cuda};
use crate::verdict::judgement::{Judgement, Verdict};
use crate::verdict::nvidia_driver::minimum_driver;
use crate::verdict::platform::Platform;
use crate::verdict::rule::judge_containers;
use crate::verdict::service::service;

pub(crate) const COMPILES_AT_RUN_TIME: &str =
    "if it compiles its kernels at run time, its files cannot tell where it runs";

impl Package {
    /// How its core code serves a GPU.
    pub fn judge(&self, platform: Platform) -> PackageJudgement {
        PackageJudge::new(self).judge(platform)
    }

    /// The version of the oldest NVIDIA driver with which it runs on any GPU, if its code tells.
    pub fn minimum_driver(&self) -> Option<String> {
        PackageJudge::new(self).reach().minimum_driver()
    }
}

pub(crate) struct PackageJudge<'a> {
    pub package: &'a Package,
    units: Vec<(Vendor, Unit<'a>)>,
    reach: OnceCell<Reach>,
}

/// How a unit serves a GPU, by the best of its files.
struct Decision<'u> {
    unit: &'u Unit<'u>,
    file: &'u FileCore<'u>,
    judgement: Judgement,
}

impl<'a> PackageJudge<'a> {
    pub fn new(package: &'a Package) -> Self {
        let mut units = Vec::new();
        for vendor in Vendor::ALL {
            let cores =
                package.files.iter().filter_map(|member| FileCore::of(package, member, vendor)).collect();
            units.extend(units_of(cores).into_iter().map(|unit| (vendor, unit)));
        }
        Self { package, units, reach: OnceCell::new() }
    }

    pub fn has_core_for(&self, vendor: Vendor) -> bool {
        self.units.iter().any(|(own, _)| *own == vendor)
    }

    pub fn is_whole(&self) -> bool {
        self.package.files().all(|file| file.is_whole())
    }

    pub fn has_only_bundled_tools(&self) -> bool {
        self.units.is_empty() && self.package.files.iter().any(|member| is_bundled_tool(self.package, member))
    }

    pub fn judge(&self, platform: Platform) -> PackageJudgement {
        let gpu = platform.gpu;
        let judgement = |verdict, decided_by: Option<&str>, reason: String| PackageJudgement {
            gpu,
            verdict,
            decided_by: decided_by.map(str::to_owned),
            extras_missing: 0,
            reason,
            help: None,
        };
        if let Some(unread) = self.package.files.iter().find(|member| !member.file.is_whole()) {
            let reason = "it could not be read whole".to_owned();
            return judgement(PackageVerdict::Unknown, Some(&unread.name), reason);
        }
        if self.has_only_bundled_tools() {
            let reason =
                "its main library has no GPU code, and its small side libraries say nothing of it".to_owned();
            let help = Some(COMPILES_AT_RUN_TIME.to_owned());
            return PackageJudgement { help, ..judgement(PackageVerdict::Unknown, None, reason) };
        }
        let Some(decision) = self.decide(platform) else {
            let relocatable = self.package.files().find(|file| file.has_code_of(gpu.vendor()));
            let found = relocatable
                .map_or_else(|| judge_containers([], None, platform), |file| file.judge_on(platform));
            let help = if relocatable.is_some() { found.help } else { self.advice(platform, found.help) };
            let verdict = PackageVerdict::of_core(found.verdict);
            return PackageJudgement { help, ..judgement(verdict, None, found.reason) };
        };
        let Judgement { verdict, reason, help, .. } = decision.judgement;
        let (verdict, name) = (PackageVerdict::of_core(verdict), decision.file.member.name.as_str());
        if verdict.runs() {
            let help = if self.package.source == Source::NamedFile { help } else { None };
            let extras_missing = self.extras_missing(platform);
            return PackageJudgement { extras_missing, help, ..judgement(verdict, Some(name), reason) };
        }
        let is_lacking = || {
            let with_any_driver = Platform::new(gpu, None);
            decision.unit.files.iter().all(|core| core.judge(with_any_driver).verdict == Verdict::No)
        };
        let refusal = match &decision.unit.folder {
            Some(folder) if is_lacking() => {
                judgement(verdict, Some(folder), format!("none of its files for single GPUs runs on {gpu}"))
            }
            _ => judgement(verdict, Some(name), reason),
        };
        PackageJudgement { help: self.advice(platform, help), ..refusal }
    }

    /// The worst of the units that are needed. Of two that are as bad, the main one.
    fn decide(&self, platform: Platform) -> Option<Decision<'_>> {
        let decisions =
            deciding(&self.units_for(platform)).into_iter().filter_map(|unit| best_of(unit, platform));
        decisions.rev().max_by_key(|decision| decision.judgement.verdict)
    }

    /// Some packages have libraries for several CPUs.
    fn units_for(&self, platform: Platform) -> Vec<&Unit<'a>> {
        let of_vendor = self.units.iter().filter(|(vendor, _)| *vendor == platform.gpu.vendor());
        let mut units: Vec<&Unit<'_>> = of_vendor.map(|(_, unit)| unit).collect();
        let fits =
            |unit: &&Unit<'_>| unit.files.iter().any(|core| core.cpu.is_some() && core.cpu == platform.cpu);
        if units.iter().any(fits) {
            units.retain(|unit| unit.files.iter().any(|core| platform.cpu_obstacle(core.cpu).is_none()));
        }
        units
    }

    /// Of siblings only the best counts, since the others are not loaded.
    fn extras_missing(&self, platform: Platform) -> u64 {
        let files = self.units_for(platform).into_iter().filter_map(|unit| best_of(unit, platform));
        let containers = files.flat_map(|decision| decision.file.member.file.containers());
        containers
            .filter(|(container, _)| {
                container.vendor == platform.gpu.vendor() && container.role != Role::Stub
            })
            .filter(|(container, _)| !service(container, platform).runs())
            .map(|(_, count)| count)
            .sum()
    }

    /// Whoever names one file has mostly built it, and gets `for_its_builder`. The user of a package cannot add a flag.
    fn advice(&self, platform: Platform, for_its_builder: Option<String>) -> Option<String> {
        let cpu = self.package.cpu();
        let is_obstructed = platform.driver_obstacle().is_some()
            || platform.cpu.is_some_and(|own| cpu.is_some_and(|cpu| cpu != own.name()));
        if self.package.source == Source::NamedFile || is_obstructed {
            return for_its_builder;
        }
        let reach = self.reach();
        if let Some(release) = reach.of(platform.gpu).and_then(|served| served.oldest_driver) {
            let driver = cuda::nearest(release).oldest_driver();
            return Some(format!("it needs driver {driver} or newer on {}", platform.gpu));
        }
        let driver = reach.minimum_driver().map(|version| format!(", with driver {version} or newer"));
        let other_build = build_to_look_for(platform.gpu).unwrap_or_default();
        Some(format!("it serves {reach}{}{other_build}", driver.unwrap_or_default()))
    }

    /// Of what was read of it.
    pub fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| {
            let gpus = Arch::all().filter(|gpu| gpu.is_gpu() && self.has_core_for(gpu.vendor()));
            Reach(gpus.filter_map(|gpu| self.served(gpu)).collect())
        })
    }

    fn served(&self, gpu: Arch) -> Option<Served> {
        let with_driver = |driver| {
            self.decide(Platform::new(gpu, driver))
                .filter(|decision| decision.judgement.verdict != Verdict::No)
        };
        let decision = with_driver(None)?;
        let tells_of_driver = |container: &Container| {
            container.codes.iter().any(|code| minimum_driver(code, container).is_some())
        };
        let mut oldest_driver: Option<Release> = None;
        if decision.file.containers.iter().any(|(container, _)| tells_of_driver(container)) {
            let mut releases = cuda::RELEASES.iter().map(|facts| facts.release);
            oldest_driver = releases.find(|&release| with_driver(Some(release)).is_some());
        }
        Some(Served { gpu, verdict: PackageVerdict::of_core(decision.judgement.verdict), oldest_driver })
    }
}

/// Of siblings that are as good, the last has the newest release.
fn best_of<'u>(unit: &'u Unit<'u>, platform: Platform) -> Option<Decision<'u>> {
    let decisions =
        unit.files.iter().rev().map(|file| Decision { unit, file, judgement: file.judge(platform) });
    decisions.min_by_key(|decision| decision.judgement.verdict)
}

/// Which CUDA releases can have built a package for this GPU.
fn build_to_look_for(gpu: Arch) -> Option<String> {
    let sm = gpu.sm()?;
    Some(match sm.last_cuda() {
        Some(last) => format!("; a build for {sm} is made with CUDA {last} or older"),
        None => format!("; a build for {sm} is made with CUDA {} or newer", sm.first_cuda()?),
    })
}
