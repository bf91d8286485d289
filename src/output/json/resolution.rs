//! The toolchains and targets of a list or a plan, and a plan's jobs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::rc::Rc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::simple::{VendorName, all_utf8, utf8};
use crate::base::Diagnostic;
use crate::gpu::{Target, Vendor};
use crate::plan::{Defines, Job};
use crate::resolve::Toolchain;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Resolution")]
pub(super) struct ResolutionRecord {
    /// Empty where a list was checked against no compiler.
    compilers: Vec<CompilerRecord>,
    /// Null where no release was found or assumed.
    cuda: Option<ToolkitRecord>,
    rocm: Option<ToolkitRecord>,
    targets: Vec<TargetRecord>,
}

impl ResolutionRecord {
    pub fn new<'a>(
        toolchains: &[Toolchain],
        targets: impl Iterator<Item = (Target, &'a Defines)>,
    ) -> Result<Self, Diagnostic> {
        let targets = targets.map(|(target, defines)| TargetRecord::new(target, defines)).collect();
        let mut record = Self { compilers: Vec::new(), cuda: None, rocm: None, targets };
        for toolchain in toolchains {
            if toolchain.compiler.is_some() {
                record.compilers.push(CompilerRecord::new(toolchain)?);
            }
            let releases: Vec<String> = toolchain.range.iter().map(ToString::to_string).collect();
            if let Some(release) = toolchain.cuda_version() {
                let path = toolchain.cuda_path().map(utf8).transpose()?;
                record.cuda = Some(ToolkitRecord { version: Some(release.to_string()), path, releases });
            } else if toolchain.rocm_path().is_some() || toolchain.rocm_version().is_some() {
                let version = toolchain.rocm_version().map(|release| release.to_string());
                let path = toolchain.rocm_path().map(utf8).transpose()?;
                record.rocm = Some(ToolkitRecord { version, path, releases });
            }
        }
        Ok(record)
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Compiler")]
struct CompilerRecord {
    vendor: VendorName,
    #[schemars(extend("enum" = ["clang", "nvcc"]))]
    kind: &'static str,
    /// clang's major release, or nvcc's CUDA release.
    version: Option<String>,
    /// Null for a compiler that is assumed.
    path: Option<String>,
}

impl CompilerRecord {
    fn new(toolchain: &Toolchain) -> Result<Self, Diagnostic> {
        let (kind, version) = match toolchain.clang_version() {
            Some(major) => ("clang", Some(major.to_string())),
            None => ("nvcc", toolchain.cuda_version().map(|release| release.to_string())),
        };
        let path = toolchain.compiler_path().map(utf8).transpose()?;
        Ok(Self { vendor: toolchain.vendor().into(), kind, version, path })
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Toolkit")]
struct ToolkitRecord {
    version: Option<String>,
    /// Null for a release that is assumed.
    path: Option<String>,
    /// `resolve` and `cover` with a range: every release that the list was checked against.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    releases: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Target")]
struct TargetRecord {
    /// A target with PTX alone has its `sm_` name too.
    arch: String,
    vendor: VendorName,
    /// The virtual architecture that the source is compiled for; null for AMD.
    r#virtual: Option<String>,
    machine_code: bool,
    ptx: bool,
    lto: bool,
    /// Each macro's replacement text. Where no compiler was chosen, only the macro that names the architecture.
    defines: IndexMap<String, String>,
}

impl TargetRecord {
    fn new(target: Target, defines: &Defines) -> Self {
        Self {
            arch: target.arch().to_string(),
            vendor: target.vendor().into(),
            r#virtual: target.virtual_arch(),
            machine_code: target.machine_code(),
            ptx: target.ptx(),
            lto: target.lto(),
            defines: as_map(defines),
        }
    }
}

pub(super) fn as_map(defines: &Defines) -> IndexMap<String, String> {
    defines.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Host")]
pub(super) struct HostRecord {
    vendor: VendorName,
    defines: IndexMap<String, String>,
}

impl HostRecord {
    pub fn new(vendor: Vendor, defines: &Defines) -> Self {
        Self { vendor: vendor.into(), defines: as_map(defines) }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Job")]
pub(super) struct JobRecord {
    #[schemars(extend("enum" = ["device-compile", "assemble", "package", "host-compile", "compile", "link"]))]
    kind: String,
    /// The plain name of the program that does the work, whatever stands before it in `argv`.
    tool: String,
    arch: Option<String>,
    #[schemars(with = "Vec<String>")]
    argv: Vec<Rc<str>>,
    /// Variables to set on top of the caller's.
    env: IndexMap<String, String>,
    inputs: Vec<String>,
    /// Their folders must exist before the job runs.
    outputs: Vec<String>,
    depfile: Option<String>,
}

impl JobRecord {
    /// Most words stand in every job, so `words` keeps one copy of each.
    pub fn new<'a>(job: &'a Job, words: &mut HashMap<&'a OsStr, Rc<str>>) -> Result<Self, Diagnostic> {
        let mut env = IndexMap::new();
        for (name, value) in job.env() {
            env.insert(name.to_owned(), utf8(value)?);
        }
        let mut argv = Vec::with_capacity(job.argv().len());
        for word in job.argv() {
            argv.push(match words.entry(word) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(utf8(word)?.into()).clone(),
            });
        }
        Ok(Self {
            kind: job.kind().to_string(),
            tool: job.tool().to_owned(),
            arch: job.arch().map(|arch| arch.to_string()),
            argv,
            env,
            inputs: all_utf8(job.inputs())?,
            outputs: all_utf8(job.outputs())?,
            depfile: job.depfile().map(utf8).transpose()?,
        })
    }
}
