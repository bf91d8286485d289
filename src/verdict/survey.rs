//! The verdict on everything that `inspect` was given.

use super::files::judge_files;
use super::fleet::NamedGpu;
use super::judgement::{Judgement, Verdict};
use super::package::{COMPILES_AT_RUN_TIME, PackageJudge, PackageJudgement, PackageVerdict};
use super::platform::Platform;
use crate::base::{Code, Diagnostic, Release, Severity, printable, series};
use crate::binary::{Inspection, Package, Source};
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
        Survey::of(self).judge(platform)
    }
}

pub(crate) struct Survey<'a> {
    pub inspection: &'a Inspection,
    pub judges: Vec<PackageJudge<'a>>,
}

impl<'a> Survey<'a> {
    pub fn of(inspection: &'a Inspection) -> Self {
        Self { inspection, judges: inspection.packages().iter().map(PackageJudge::new).collect() }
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
        let vendor = platform.gpu.vendor();
        let must_serve_any_vendor = match judge.package.source {
            Source::NamedArchive => true,
            Source::NamedFile => !self.judges.iter().any(|other| other.has_core_for(vendor)),
            Source::Installed => false,
        };
        if must_serve_any_vendor
            || judge.has_core_for(vendor)
            || judge.has_only_bundled_tools()
            || !judge.is_whole()
        {
            return Some(judge.judge(platform));
        }
        None
    }

    /// The packages that do not run on a GPU.
    pub fn failures(&self, platform: Platform) -> Vec<(&'a Package, PackageJudgement)> {
        let judged = self
            .judges
            .iter()
            .filter_map(|judge| Some((judge.package, self.judge_package(judge, platform)?)));
        judged.filter(|(_, judgement)| judgement.verdict() == PackageVerdict::No).collect()
    }

    pub fn judge(&self, platform: Platform) -> Judgement {
        let by_files = judge_files(self.inspection.files(), platform);
        let failure = self.failures(platform).into_iter().next();
        let help_of = |judgement: &PackageJudgement| judgement.help().map(str::to_owned);
        match (failure, &self.judges[..]) {
            _ if self.is_single_file() && by_files.verdict == Verdict::No => by_files,
            (Some((package, failure)), _) => {
                let place = match failure.decided_by() {
                    _ if self.is_single_file() => "in its core code".to_owned(),
                    Some(file) if file != package.name() => format!("in {file} of {}", package.label()),
                    _ => format!("in {}", package.label()),
                };
                let reason = printable(&format!("{place}, {}", failure.reason()));
                Judgement { verdict: Verdict::No, reason, help: help_of(&failure), ..by_files }
            }
            (None, []) => Judgement { help: Some(COMPILES_AT_RUN_TIME.to_owned()), ..by_files },
            (None, all @ [first, ..]) if all.iter().all(PackageJudge::has_only_bundled_tools) => {
                let unknown = first.judge(platform);
                let reason = unknown.reason().to_owned();
                Judgement { verdict: Verdict::Partial, reason, help: help_of(&unknown), ..by_files }
            }
            (None, all) if all.iter().all(|judge| judge.package.source == Source::NamedFile) => by_files,
            // That advice is for whoever builds the file.
            (None, _) => Judgement { help: None, ..by_files },
        }
    }

    /// The error or warning that the verdict on a GPU amounts to. `if_partial` says how much partial cover matters.
    pub fn complaint(&self, gpu: &NamedGpu, if_partial: Severity) -> Option<Diagnostic> {
        let verdict = self.judge(gpu.platform).verdict();
        if self.is_single_file() {
            return gpu.complaint(verdict, if_partial);
        }
        let failed: Vec<String> =
            self.failures(gpu.platform).iter().map(|(package, _)| self.label(package)).collect();
        if !failed.is_empty() {
            let message = format!("{} is not served by {}", gpu.label(), series(failed, "and"));
            return Some(Code::GpuNotServed.error(message));
        }
        if let [only] = &self.judges[..]
            && only.has_only_bundled_tools()
        {
            let message = format!("the files of {} cannot tell where it runs", only.package.label());
            return Some(Diagnostic::new(if_partial, Code::GpuNotServed, message));
        }
        // Extras that lack a GPU are usual in a package.
        if verdict == Verdict::Partial && if_partial != Severity::Error {
            return None;
        }
        gpu.complaint(verdict, if_partial)
    }
}
