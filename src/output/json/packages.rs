//! Packages and their verdicts.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::{Release, join};
use crate::binary::Image;
use crate::gpu::cuda;
use crate::verdict::{
    FileSnapshot, GroupSnapshot, ID_DIGITS, NamedGpu, PackageJudge, PackageJudgement, Part, Served, Survey,
};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Package")]
pub(super) struct PackageRecord {
    name: String,
    version: Option<String>,
    /// Of its file, or of its `dist-info` or `conda-meta` record.
    path: String,
    /// Such as `x86_64` or `aarch64`, if it is known.
    cpu: Option<&'static str>,
    /// `linux` or `windows`, if it is known.
    system: Option<&'static str>,
    /// False if some of it could not be read.
    whole: bool,
    /// The oldest NVIDIA driver with which it runs on any GPU, if its code tells.
    minimum_driver: Option<String>,
    /// Its loadable images.
    totals: Vec<TotalRecord>,
    /// Every known GPU on which its own files run in whole or in part, whatever a policy says.
    serves: Vec<ServedRecord>,
    /// The GPUs that were named. In a folder, those of a vendor that it has no code for are left out.
    gpus: Vec<PackageVerdictRecord>,
    /// What `--baseline` compares.
    kernel_groups: Vec<GroupRecord>,
}

impl PackageRecord {
    pub fn new(survey: &Survey<'_>, judge: &PackageJudge<'_>, gpus: &[NamedGpu]) -> Self {
        let package = judge.package;
        let verdict = |gpu| Some(PackageVerdictRecord::new(gpu, &survey.judge_package(judge, gpu.platform)?));
        Self {
            name: package.name().to_owned(),
            version: package.version().map(str::to_owned),
            path: package.path().to_owned(),
            cpu: package.cpu(),
            system: package.system(),
            whole: judge.is_whole(),
            minimum_driver: judge.reach().minimum_driver(),
            totals: package.totals().map(TotalRecord::new).collect(),
            serves: judge.reach().0.iter().map(ServedRecord::new).collect(),
            gpus: gpus.iter().filter_map(verdict).collect(),
            kernel_groups: package
                .files
                .iter()
                .filter_map(FileSnapshot::of)
                .flat_map(GroupRecord::all_of)
                .collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Total")]
struct TotalRecord {
    arch: String,
    kind: String,
    count: u64,
    /// The sum of the `bytes` of its files' images.
    bytes: u64,
    /// What they take up in their files. Of a bundle that is compressed as a whole, each image is given its share.
    compressed_bytes: u64,
    /// What they take up once the runtime has unpacked them.
    uncompressed_bytes: u64,
}

impl TotalRecord {
    fn new(image: &Image) -> Self {
        Self {
            arch: image.name(),
            kind: image.kind().to_string(),
            count: image.count(),
            bytes: image.bytes(),
            compressed_bytes: image.compressed_bytes(),
            uncompressed_bytes: image.uncompressed_bytes(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Served")]
struct ServedRecord {
    gpu: String,
    #[schemars(extend("enum" = ["native", "jit", "partial"]))]
    verdict: String,
    minimum_driver: Option<String>,
}

impl ServedRecord {
    fn new(served: &Served) -> Self {
        Self {
            gpu: served.gpu.to_string(),
            verdict: served.verdict.to_string(),
            minimum_driver: served.oldest_driver.map(oldest_driver),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PackageVerdict")]
struct PackageVerdictRecord {
    gpu: String,
    /// What the GPU was called.
    name: String,
    /// The driver that was given for this GPU alone.
    driver: Option<String>,
    #[schemars(extend("enum" = ["native", "jit", "partial", "no", "unknown"]))]
    verdict: String,
    /// The file in the package that weighs most for the verdict.
    decided_by: Option<String>,
    /// Unless the verdict is `no`, how many fatbins or bundles do not run.
    extras_missing: u64,
    reason: String,
    help: Option<String>,
    /// All its code for the GPU's vendor. What counts against it comes first.
    parts: Vec<PartRecord>,
    /// If it fails through a library of another package: its own file, and each library on the way there.
    chain: Vec<String>,
    /// For `partial`, the TOML with which a policy would declare what is lacking as optional.
    policy: Option<String>,
}

impl PackageVerdictRecord {
    fn new(gpu: &NamedGpu, judgement: &PackageJudgement) -> Self {
        Self {
            gpu: judgement.gpu().to_string(),
            name: gpu.name.clone(),
            driver: gpu.own_driver.clone(),
            verdict: judgement.verdict().to_string(),
            decided_by: judgement.decided_by().map(str::to_owned),
            extras_missing: judgement.extras_missing(),
            reason: judgement.reason().to_owned(),
            help: judgement.help().map(str::to_owned),
            parts: judgement.parts().iter().map(PartRecord::new).collect(),
            chain: judgement.chain().to_vec(),
            policy: judgement.policy().map(str::to_owned),
        }
    }
}

/// Kernels of one file and one namespace that fare alike on a GPU.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Part")]
struct PartRecord {
    file: String,
    namespace: Option<String>,
    /// Whether the namespace is named like the package or the file.
    own: bool,
    kernels: u64,
    /// The number of fatbins or bundles whose kernels have no names that can be read.
    unread: u64,
    #[schemars(extend("enum" = ["native", "jit", "no"]))]
    verdict: String,
    /// Why it does not count: `optional`, `gpu-specific`, `alternative`, `linked-in`, `bundled`, `data` or `stranded`.
    excuse: Option<String>,
}

impl PartRecord {
    fn new(part: &Part) -> Self {
        Self {
            file: part.file().to_owned(),
            namespace: part.namespace().map(str::to_owned),
            own: part.is_own(),
            kernels: part.kernels(),
            unread: part.unread(),
            verdict: part.verdict().to_string(),
            excuse: part.excuse().map(|excuse| excuse.to_string()),
        }
    }
}

/// Kernels of one file that run on the same GPUs.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "KernelGroup")]
struct GroupRecord {
    file: String,
    /// The GPUs that have machine code for them, separated by spaces.
    native: String,
    native_driver: Option<String>,
    /// The GPUs for which the driver compiles them.
    jit: String,
    jit_driver: Option<String>,
    /// Whether every image was opened. Otherwise the others are taken to have the kernels of those that were.
    exact: bool,
    /// The number of fatbins or bundles whose kernels have no names that can be read.
    unread: u64,
    /// For each kernel, 12 hexadecimal digits of a hash of its symbol.
    ids: String,
}

impl GroupRecord {
    fn all_of(file: FileSnapshot) -> Vec<Self> {
        let record = |GroupSnapshot { cover, cover_of_container, kernels, unread }| Self {
            file: file.name.clone(),
            native: join(cover.native.list, " "),
            native_driver: cover.native.driver.map(oldest_driver),
            jit: join(cover.jit.list, " "),
            jit_driver: cover.jit.driver.map(oldest_driver),
            exact: cover_of_container.is_some(),
            unread,
            ids: join(kernels.iter().map(|(id, _)| format!("{id:0ID_DIGITS$x}")), ""),
        };
        file.groups.into_iter().map(record).collect()
    }
}

fn oldest_driver(release: Release) -> String {
    cuda::nearest(release).oldest_driver()
}
