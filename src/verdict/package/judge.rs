//! Judges one package for any number of GPUs.

use std::cell::OnceCell;

use super::evidence::{Finding, WithPolicy, findings_in, weight_of};
use super::file_parts::{FileParts, WithoutKernels};
use super::judgement::{PackageJudgement, PackageVerdict};
use super::part::Excuse;
use super::reach::{Reach, Served};
use super::siblings::sibling_groups;
use super::wording::{self, COMPILES_AT_RUN_TIME};
use crate::binary::{Package, Source};
use crate::gpu::{Arch, Vendor, cuda};
use crate::verdict::judgement::Verdict;
use crate::verdict::nvidia_driver::minimum_driver;
use crate::verdict::platform::Platform;
use crate::verdict::policy::Policy;
use crate::verdict::rule::judge_containers;

impl Package {
    /// How its own files serve a GPU. [`Audit`](crate::inspect::Audit) adds a policy, and the libraries that the
    /// package links against.
    pub fn judge(&self, platform: Platform) -> PackageJudgement {
        PackageJudge::new(self, &Policy::default()).judge(platform)
    }

    /// The version of the oldest NVIDIA driver with which it runs on any GPU, if its code tells.
    pub fn minimum_driver(&self) -> Option<String> {
        PackageJudge::new(self, &Policy::default()).reach().minimum_driver()
    }
}

pub(crate) struct PackageJudge<'a> {
    pub package: &'a Package,
    code: [VendorCode<'a>; 2],
    reach: OnceCell<Reach>,
}

/// What a package has for the GPUs of one vendor.
struct VendorCode<'a> {
    vendor: Vendor,
    files: Vec<FileParts<'a>>,
    /// Each file is in one of these groups, mostly alone.
    siblings: Vec<Vec<usize>>,
}

impl<'a> PackageJudge<'a> {
    pub fn new(package: &'a Package, policy: &'a Policy) -> Self {
        let code_of = |vendor| {
            let divide = |without_kernels| -> Vec<FileParts<'_>> {
                let parts_of = |member| FileParts::of(package, member, vendor, policy, without_kernels);
                package.files.iter().filter_map(parts_of).collect()
            };
            let mut files = divide(WithoutKernels::Nothing);
            if files.is_empty() {
                files = divide(WithoutKernels::ItsContainers);
            }
            VendorCode { vendor, siblings: sibling_groups(&files), files }
        };
        Self { package, code: Vendor::ALL.map(code_of), reach: OnceCell::new() }
    }

    fn files(&self) -> impl Iterator<Item = &FileParts<'a>> {
        self.code.iter().flat_map(|code| &code.files)
    }

    pub fn has_code_for(&self, vendor: Vendor) -> bool {
        self.code.iter().any(|code| code.vendor == vendor && !code.files.is_empty()) && !self.has_only_tools()
    }

    pub fn is_whole(&self) -> bool {
        self.package.files().all(|file| file.is_whole())
    }

    /// A compiler or a framework may bundle a profiler, which has a few kernels among its data. They say nothing of it.
    pub fn has_only_tools(&self) -> bool {
        let is_only_data =
            self.files().all(|file| !file.has_registered_code && file.member.file.system.is_some());
        let Some(largest) = self.files().map(|file| file.member.file.size).max() else { return false };
        is_only_data && (self.package.has_bitcode || largest < self.package.largest_file)
    }

    pub fn judge(&self, platform: Platform) -> PackageJudgement {
        let unknown =
            |reason: &str| PackageJudgement::new(platform.gpu, PackageVerdict::Unknown, reason.to_owned());
        if let Some(unread) = self.package.files.iter().find(|member| !member.file.is_whole()) {
            return PackageJudgement {
                decided_by: Some(unread.name.clone()),
                ..unknown("it could not be read whole")
            };
        }
        if self.package.files.is_empty() || self.has_only_tools() {
            let reason = match (self.package.has_bitcode, self.package.files.is_empty()) {
                (true, _) => "it has LLVM bitcode for a compiler, and no kernels of its own",
                (false, true) => "it has no GPU code",
                (false, false) => {
                    "its largest library has no GPU code, and the others have some only as data"
                }
            };
            return PackageJudgement { help: Some(COMPILES_AT_RUN_TIME.to_owned()), ..unknown(reason) };
        }
        let findings = self.findings(platform, WithPolicy::Yes);
        let mut judgement = match findings.is_empty() {
            true => self.without_kernels(platform),
            false => wording::explain(verdict_of(&findings), &findings, platform),
        };
        // Whoever names one file has mostly built it, and gets the flag to add. The user of a package cannot add one.
        let is_obstructed = self.files().any(|file| platform.obstacle(file.cpu, None).is_some());
        let awaits_link =
            findings.is_empty() && self.package.files().any(|file| file.has_code_of(platform.gpu.vendor()));
        if self.package.source != Source::NamedFile && !is_obstructed && !awaits_link {
            judgement.help = wording::advice(judgement.verdict, self.reach(), platform);
        }
        judgement
    }

    /// It has nothing for this vendor, or only stubs or relocatable code.
    fn without_kernels(&self, platform: Platform) -> PackageJudgement {
        let file = self.package.files().find(|file| file.has_code_of(platform.gpu.vendor()));
        let found = file.map_or_else(|| judge_containers([], None, platform), |file| file.judge_on(platform));
        let verdict =
            if found.verdict == Verdict::Native { PackageVerdict::Native } else { PackageVerdict::No };
        PackageJudgement { help: found.help, ..PackageJudgement::new(platform.gpu, verdict, found.reason) }
    }

    /// Why nothing runs of the file at `path`, if that is so and counts against the package.
    pub fn failure_of(&self, path: &str, platform: Platform) -> Option<String> {
        let code = self.code.iter().find(|code| code.vendor == platform.gpu.vendor())?;
        let file = code
            .files
            .iter()
            .find(|file| file.member.file.path() == path && !code.is_excused_as_bundled(file))?;
        let findings = findings_in(file, platform, WithPolicy::Yes);
        let fails = verdict_of(&findings) == PackageVerdict::No && weight_of(&findings, Verdict::No) > 0;
        (fails && !self.has_only_tools())
            .then(|| wording::explain(PackageVerdict::No, &findings, platform).reason)
    }

    /// The paths of the files in whose place a sibling is loaded.
    pub fn passed_over(&self, platform: Platform) -> Vec<&str> {
        let findings = self.findings(platform, WithPolicy::No);
        let by_file = findings.chunk_by(|left, right| std::ptr::eq(left.file, right.file));
        let passed_over =
            by_file.filter(|file| file.iter().all(|found| found.excuse == Some(Excuse::Alternative)));
        passed_over.map(|file| file[0].file.member.file.path()).collect()
    }

    fn findings(&self, platform: Platform, policy: WithPolicy) -> Vec<Finding<'_>> {
        let code = self.code.iter().filter(|code| code.vendor == platform.gpu.vendor());
        code.flat_map(|code| code.findings(platform, policy)).collect()
    }

    /// Of what was read of it.
    pub fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| {
            let gpus = Arch::all().filter(|gpu| gpu.is_gpu() && self.has_code_for(gpu.vendor()));
            Reach(gpus.filter_map(|gpu| self.served(gpu)).collect())
        })
    }

    fn served(&self, gpu: Arch) -> Option<Served> {
        let with_driver = |driver| {
            Some(self.findings(Platform::new(gpu, driver), WithPolicy::No))
                .filter(|findings| verdict_of(findings) != PackageVerdict::No)
        };
        let findings = with_driver(None)?;
        let tells_of_driver = findings
            .iter()
            .map(|found| found.piece.container)
            .any(|container| container.codes.iter().any(|code| minimum_driver(code, container).is_some()));
        let is_enough = |release| {
            with_driver(Some(release))
                .is_some_and(|own| weight_of(&own, Verdict::No) <= weight_of(&findings, Verdict::No))
        };
        let mut releases = cuda::RELEASES.iter().map(|facts| facts.release).filter(|_| tells_of_driver);
        Some(Served {
            gpu,
            verdict: verdict_of(&findings),
            oldest_driver: releases.find(|&release| is_enough(release)),
        })
    }
}

impl VendorCode<'_> {
    fn findings(&self, platform: Platform, policy: WithPolicy) -> Vec<Finding<'_>> {
        // Some packages have libraries for several CPUs.
        let has_own_cpu = self.files.iter().any(|file| file.cpu.is_some() && file.cpu == platform.cpu);
        let is_for_this_cpu =
            |file: &&FileParts<'_>| !has_own_cpu || platform.cpu_obstacle(file.cpu).is_none();
        let mut all = Vec::new();
        for group in &self.siblings {
            let files = group.iter().map(|&number| &self.files[number]).filter(is_for_this_cpu);
            let mut by_file: Vec<Vec<Finding<'_>>> =
                files.map(|file| findings_in(file, platform, policy)).collect();
            // Of siblings that are as good, the last has the newest release.
            let running =
                (0..by_file.len()).rev().filter(|&number| by_file[number].iter().any(Finding::is_of_use));
            let best = running.min_by_key(|&number| {
                [Verdict::No, Verdict::Jit].map(|verdict| weight_of(&by_file[number], verdict))
            });
            for (number, findings) in by_file.iter_mut().enumerate() {
                let is_bundled = self.is_excused_as_bundled(findings[0].file);
                for found in findings {
                    if best.is_some_and(|best| best != number) {
                        found.excuse = Some(Excuse::Alternative);
                    } else if is_bundled {
                        found.excuse = Some(Excuse::Bundled);
                    }
                }
            }
            all.extend(by_file.into_iter().flatten());
        }
        all
    }

    /// Where a package has no kernels of its own, the libraries that it bundles decide.
    fn is_excused_as_bundled(&self, file: &FileParts<'_>) -> bool {
        file.is_bundled && self.files.iter().any(|other| !other.is_bundled && other.has_registered_code)
    }
}

fn verdict_of(findings: &[Finding<'_>]) -> PackageVerdict {
    let has = |verdict| findings.iter().any(|found| found.counts_as(verdict));
    if !findings.iter().any(Finding::is_of_use) {
        PackageVerdict::No
    } else if has(Verdict::No) {
        PackageVerdict::Partial
    } else if has(Verdict::Jit) || !has(Verdict::Native) {
        PackageVerdict::Jit
    } else {
        PackageVerdict::Native
    }
}
