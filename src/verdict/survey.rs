//! The verdict on everything that `inspect` was given.

use std::collections::HashMap;

use super::files::judge_files;
use super::judgement::{Judgement, Verdict};
use super::package::{COMPILES_AT_RUN_TIME, PackageJudge, PackageJudgement, PackageVerdict};
use super::platform::Platform;
use super::policy::Policy;
use crate::base::{Release, printable};
use crate::binary::{Inspection, LinkedLibrary, Package, Source};
use crate::gpu::Arch;

impl Inspection {
    /// How all files together serve `gpu`. It is `No` if any package's verdict is. Otherwise the files are judged by
    /// the rule of [`GpuFile::judge`](crate::inspect::GpuFile::judge), and those with no loadable code of the GPU's
    /// vendor do not count.
    pub fn judge(&self, gpu: Arch, driver: Option<Release>) -> Judgement {
        self.judge_on(Platform::new(gpu, driver))
    }

    /// The same for a GPU with its driver and CPU.
    pub fn judge_on(&self, platform: Platform) -> Judgement {
        Survey::of(self, &Policy::default()).judge(platform)
    }
}

pub(crate) struct Survey<'a> {
    pub inspection: &'a Inspection,
    pub policy: &'a Policy,
    pub judges: Vec<PackageJudge<'a>>,
    /// The number of each file's package, by the file's path.
    owners: HashMap<&'a str, usize>,
}

impl<'a> Survey<'a> {
    pub fn of(inspection: &'a Inspection, policy: &'a Policy) -> Self {
        let packages = inspection.packages().iter();
        let judges = packages.clone().map(|package| PackageJudge::new(package, policy)).collect();
        let paths =
            |(number, package): (usize, &'a Package)| package.files().map(move |file| (file.path(), number));
        Self { inspection, policy, judges, owners: packages.enumerate().flat_map(paths).collect() }
    }

    /// One library, program or image, as opposed to packages.
    pub fn is_single_file(&self) -> bool {
        matches!(self.inspection.packages(), [only] if only.source == Source::NamedFile)
    }

    /// With its path, if another package has the same name and version.
    pub fn label(&self, package: &Package) -> String {
        let is_namesake =
            |other: &&Package| (other.name(), other.version()) == (package.name(), package.version());
        if self.inspection.packages().iter().filter(is_namesake).count() > 1 {
            return format!("{} ({})", package.label(), package.path());
        }
        package.label()
    }

    /// `None` for a package that is not meant for the GPU's vendor, and stands beside others.
    pub fn judge_package(&self, judge: &PackageJudge<'_>, platform: Platform) -> Option<PackageJudgement> {
        let judgement = judge.judge(platform);
        let is_meant = self.is_meant_for(judge, platform.gpu);
        if judge.is_whole() && !(is_meant && judgement.verdict() == PackageVerdict::No) {
            for library in &judge.package.linked_libraries {
                if let Some((owner, reason)) = self.failure_of(library, platform) {
                    return Some(judgement.failing_through(&library.chain, &owner.label(), &reason));
                }
            }
        }
        is_meant.then_some(judgement)
    }

    pub fn is_meant_for(&self, judge: &PackageJudge<'_>, gpu: Arch) -> bool {
        let must_serve_any_vendor = match judge.package.source {
            Source::NamedArchive => true,
            Source::NamedFile => !self.judges.iter().any(|other| other.has_code_for(gpu.vendor())),
            Source::Installed => false,
        };
        must_serve_any_vendor
            || judge.has_code_for(gpu.vendor())
            || judge.has_only_tools()
            || !judge.is_whole()
    }

    /// A library's package, and why it fails. Of several files with its name, the loader may take any that works.
    fn failure_of(&self, library: &LinkedLibrary, platform: Platform) -> Option<(&'a Package, String)> {
        let failure = |path: &String| {
            let judge = &self.judges[*self.owners.get(path.as_str())?];
            Some((judge.package, judge.failure_of(path, platform)?))
        };
        library.paths.iter().map(failure).collect::<Option<Vec<_>>>()?.into_iter().next()
    }

    /// Of each package that has one for this GPU.
    pub fn judgements(&self, platform: Platform) -> Vec<(&PackageJudge<'a>, PackageJudgement)> {
        self.judges.iter().filter_map(|judge| Some((judge, self.judge_package(judge, platform)?))).collect()
    }

    pub fn judge(&self, platform: Platform) -> Judgement {
        let by_files = judge_files(self.inspection.files(), platform);
        let failure =
            self.judgements(platform).into_iter().find(|(_, found)| found.verdict() == PackageVerdict::No);
        let help_of = |judgement: &PackageJudgement| judgement.help().map(str::to_owned);
        let with_code: Vec<_> = self.judges.iter().filter(|judge| !judge.package.files.is_empty()).collect();
        match (failure, &with_code[..]) {
            _ if self.is_single_file() && by_files.verdict == Verdict::No => by_files,
            (Some((PackageJudge { package, .. }, failure)), _) => {
                let place = match failure.decided_by() {
                    _ if self.is_single_file() => String::new(),
                    Some(file) if file != package.name() => format!("in {file} of {}, ", package.label()),
                    _ => format!("in {}, ", package.label()),
                };
                let reason = printable(&format!("{place}{}", failure.reason()));
                Judgement { verdict: Verdict::No, reason, help: help_of(&failure), ..by_files }
            }
            (None, []) => Judgement { help: Some(COMPILES_AT_RUN_TIME.to_owned()), ..by_files },
            (None, all @ [first, ..]) if all.iter().all(|judge| judge.has_only_tools()) => {
                let unknown = first.judge(platform);
                let reason = unknown.reason().to_owned();
                Judgement { verdict: Verdict::Partial, reason, help: help_of(&unknown), ..by_files }
            }
            (None, all) if all.iter().all(|judge| judge.package.source == Source::NamedFile) => by_files,
            // That advice is for whoever builds the file.
            (None, _) => Judgement { help: None, ..by_files },
        }
    }
}
