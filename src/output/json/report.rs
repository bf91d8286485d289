//! The one object that each command prints.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

use super::catalog::ArchRecord;
use super::doctor::ToolRecord;
use super::inspection::{FileRecord, GpuVerdictRecord};
use super::packages::{ChangeRecord, PackageRecord};
use super::plan::{HostRecord, JobRecord};
use super::resolution::ResolutionRecord;
use super::simple::{DiagnosticRecord, ExplanationRecord, InstallationRecord, pretty};
use crate::api::Resolution;
use crate::base::Diagnostic;
use crate::discover::Installation;
use crate::plan::{Plan, defines_without_flags};
use crate::verdict::{Judgement, NamedGpu, Survey};

/// What `offload-driver --format=json` prints: always one object with `schema` and `diagnostics`. Which other
/// fields it has depends on the command, and on how far the command got.
#[derive(Serialize, JsonSchema, Default)]
#[schemars(title = "offload-driver output")]
pub(crate) struct Report {
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    schema: u32,
    #[serde(flatten)]
    resolution: Option<ResolutionRecord>,
    /// `resolve`, `cover` and `generate`: what the text format prints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The items or flags of a list in `output`, one word each.
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<Vec<String>>,
    /// A plan: the macros of each vendor's host pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    hosts: Option<Vec<HostRecord>>,
    /// A plan: its jobs, in an order in which they can run.
    #[serde(skip_serializing_if = "Option::is_none")]
    jobs: Option<Vec<JobRecord>>,
    /// `inspect`
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<FileRecord>>,
    /// `inspect`: those that have GPU code, or parts that could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    packages: Option<Vec<PackageRecord>>,
    /// `inspect --baseline`: how each package differs from the baseline's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ChangeRecord>>,
    /// `inspect`, `cover` and `--gpu`: the verdict for each GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    gpus: Option<Vec<GpuVerdictRecord>>,
    /// `archs`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archs: Option<Vec<ArchRecord>>,
    /// `archs`: every known CUDA release, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cuda_releases: Option<Vec<String>>,
    /// `archs`: the same for ROCm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rocm_releases: Option<Vec<String>>,
    /// `toolkits`
    #[serde(skip_serializing_if = "Option::is_none")]
    toolkits: Option<Vec<InstallationRecord>>,
    /// `doctor`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<ToolRecord>>,
    /// `explain`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub codes: Option<Vec<ExplanationRecord>>,
    diagnostics: Vec<DiagnosticRecord>,
}

impl Report {
    pub fn of_resolution(resolution: &Resolution) -> Result<Self, Diagnostic> {
        let defines = defines_without_flags(&resolution.resolved);
        Ok(Self {
            resolution: Some(ResolutionRecord::new(
                resolution.toolchains(),
                resolution.targets().zip(&defines),
            )?),
            output: Some(resolution.to_string()),
            words: Some(resolution.words().to_vec()),
            ..Self::default()
        })
    }

    pub fn of_plan(plan: &Plan) -> Result<Self, Diagnostic> {
        let mut words = std::collections::HashMap::new();
        let jobs = plan.jobs().iter().map(|job| JobRecord::new(job, &mut words)).collect::<Result<_, _>>()?;
        Ok(Self {
            resolution: Some(ResolutionRecord::new(plan.toolchains(), plan.targets())?),
            hosts: Some(plan.hosts().map(|(vendor, defines)| HostRecord::new(vendor, defines)).collect()),
            jobs: Some(jobs),
            ..Self::default()
        })
    }

    pub fn of_survey(survey: &Survey<'_>, gpus: &[NamedGpu]) -> Self {
        Self {
            files: Some(survey.inspection.files().iter().map(|file| FileRecord::new(file, gpus)).collect()),
            packages: Some(
                survey.judges.iter().map(|judge| PackageRecord::new(survey, judge, gpus)).collect(),
            ),
            gpus: Some(
                gpus.iter().map(|gpu| GpuVerdictRecord::new(gpu, &survey.judge(gpu.platform))).collect(),
            ),
            ..Self::default()
        }
    }

    pub fn of_installations(installations: &[Installation]) -> Self {
        Self {
            toolkits: Some(installations.iter().map(InstallationRecord::new).collect()),
            ..Self::default()
        }
    }

    /// Adds the verdicts on a list or a plan, if any GPU was named.
    pub fn add_verdicts(&mut self, gpus: &[NamedGpu], verdicts: &[Judgement]) {
        if !verdicts.is_empty() {
            self.gpus = Some(
                gpus.iter().zip(verdicts).map(|(gpu, verdict)| GpuVerdictRecord::new(gpu, verdict)).collect(),
            );
        }
    }

    pub fn finish<'a>(mut self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> String {
        self.schema = 1;
        self.diagnostics = diagnostics.into_iter().map(DiagnosticRecord::new).collect();
        pretty(&self)
    }
}

pub(crate) fn schema() -> String {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    pretty(&generator.into_root_schema_for::<Report>())
}
