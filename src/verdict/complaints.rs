//! The errors and warnings that verdicts amount to, which set the exit status of `inspect`.

use super::fleet::NamedGpu;
use super::judgement::Verdict;
use super::package::{PackageJudge, PackageJudgement, PackageVerdict, Part};
use super::survey::Survey;
use crate::base::{Code, Diagnostic, Severity, series};

/// What the user has said of verdicts that are neither good nor bad.
#[derive(Clone, Copy)]
pub(crate) struct Demands {
    /// Any partial cover is an error.
    pub is_strict: bool,
    pub allows_no_code: bool,
}

impl Survey<'_> {
    pub fn complaints(&self, gpu: &NamedGpu, demands: Demands) -> Vec<Diagnostic> {
        let judgements = self.judgements(gpu.platform);
        let of_all = self.complaint_of_all(gpu, &judgements, demands);
        let of_each =
            judgements.iter().filter_map(|(judge, found)| self.complaint_of(judge, found, gpu, demands));
        of_all.into_iter().chain(of_each).collect()
    }

    fn complaint_of_all(
        &self,
        gpu: &NamedGpu,
        judgements: &[(&PackageJudge<'_>, PackageJudgement)],
        demands: Demands,
    ) -> Option<Diagnostic> {
        let failed = judgements.iter().filter(|(_, found)| found.verdict() == PackageVerdict::No);
        let failed: Vec<String> = failed.map(|(judge, _)| self.label(judge.package)).collect();
        if !failed.is_empty() && !self.is_single_file() {
            return Some(Code::GpuNotServed.error(format!(
                "{} is not served by {}",
                gpu.label(),
                series(failed, "and")
            )));
        }
        let cannot_tell = |judge: &PackageJudge<'_>| judge.package.files.is_empty() || judge.has_only_tools();
        if demands.allows_no_code && self.judges.iter().all(cannot_tell) {
            return None;
        }
        let if_partial = if demands.is_strict { Severity::Error } else { Severity::Warning };
        if let [only] = &self.judges[..]
            && only.has_only_tools()
        {
            let message = format!("the files of {} cannot tell where it runs", only.package.label());
            return Some(Diagnostic::new(if_partial, Code::GpuNotServed, message));
        }
        let verdict = self.judge(gpu.platform).verdict();
        // Of a package, and of a file with a policy, only the parts that nothing excuses are worth a warning.
        let is_told_by_parts = !self.is_single_file() || !self.policy.optional.is_empty();
        if verdict == Verdict::Partial && is_told_by_parts && !demands.is_strict {
            return None;
        }
        gpu.complaint(verdict, if_partial)
    }

    fn complaint_of(
        &self,
        judge: &PackageJudge<'_>,
        found: &PackageJudgement,
        gpu: &NamedGpu,
        demands: Demands,
    ) -> Option<Diagnostic> {
        let is_required = self.policy.requires(gpu.platform.gpu);
        let (package, label) = (self.label(judge.package), gpu.label());
        match found.verdict() {
            PackageVerdict::Partial => {
                let lacking = found.parts().first().map(Part::to_string)?;
                let more = if found.parts().get(1).is_some_and(Part::is_lacking) { ", and more" } else { "" };
                let message = format!("{package} serves {label} only in part: it lacks {lacking}{more}");
                Some(match is_required {
                    true => Code::GpuPartlyServed.error(message).with_help("the policy requires this GPU"),
                    false => Code::GpuPartlyServed.warning(message),
                })
            }
            PackageVerdict::Jit if self.policy.wants_native(gpu.platform.gpu) => {
                let mut parts = found
                    .parts()
                    .iter()
                    .filter(|part| part.verdict() == Verdict::Jit && part.excuse().is_none());
                let message = format!("{package} has no machine code for {label} in {}", parts.next()?);
                Some(Code::GpuNotServed.error(message).with_help("the policy lists this GPU under `native`"))
            }
            PackageVerdict::Unknown if is_required && judge.is_whole() && !demands.allows_no_code => {
                let message = format!(
                    "the policy requires {label}, and the files of {package} cannot tell where it runs"
                );
                Some(
                    Code::NoGpuCode
                        .error(message)
                        .with_help("if it compiles at run time, give --allow=no-gpu-code"),
                )
            }
            _ => None,
        }
    }

    /// A warning for each pattern of the policy that fits nothing.
    pub fn unmatched_patterns(&self) -> Vec<Diagnostic> {
        let files = || self.inspection.packages().iter().flat_map(|package| &package.files);
        let mut warnings = Vec::new();
        for table in &self.policy.optional {
            let unused_files =
                table.files.iter().filter(|(_, fits)| !files().any(|member| fits(&member.name)));
            let symbols = || {
                let members = files().filter(|member| table.fits_file(&member.name));
                members.flat_map(|member| member.file.kernels.groups()).flat_map(|(_, group)| &group.symbols)
            };
            let unused_kernels = table.kernels.iter().filter(|(_, fits)| !symbols().any(fits));
            let unused = unused_files.map(|(origin, _)| (origin, "file with GPU code"));
            for (origin, what) in unused.chain(unused_kernels.map(|(origin, _)| (origin, "kernel"))) {
                let message = format!("the policy's `{}` fits no {what}", origin.value());
                warnings.push(Code::PolicyUnmatched.warning(message).at(origin));
            }
        }
        warnings
    }
}
