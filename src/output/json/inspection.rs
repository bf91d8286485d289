//! Files, their images, and verdicts.

use schemars::JsonSchema;
use serde::Serialize;

use crate::binary::{GpuFile, Image};
use crate::verdict::{Judgement, NamedGpu};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "File")]
pub(super) struct FileRecord {
    path: String,
    /// False if some of it could not be read.
    whole: bool,
    images: Vec<ImageRecord>,
    gpus: Vec<FileVerdictRecord>,
}

impl FileRecord {
    pub fn new(file: &GpuFile, gpus: &[NamedGpu]) -> Self {
        Self {
            path: file.path().to_owned(),
            whole: file.is_whole(),
            images: file.images().map(ImageRecord::new).collect(),
            gpus: gpus.iter().map(|gpu| FileVerdictRecord::new(&file.judge_on(gpu.platform))).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Image")]
struct ImageRecord {
    /// PTX is named `compute_N`.
    arch: String,
    #[schemars(extend("enum" = ["cubin", "ptx", "lto", "code-object", "bitcode"]))]
    kind: String,
    count: u64,
    bytes: u64,
    relocatable: bool,
    ptx_isa: Option<String>,
    code_object_version: Option<u8>,
}

impl ImageRecord {
    fn new(image: &Image) -> Self {
        Self {
            arch: image.name(),
            kind: image.kind().to_string(),
            count: image.count(),
            bytes: image.bytes(),
            relocatable: image.is_relocatable(),
            ptx_isa: image.ptx_isa().map(|isa| isa.to_string()),
            code_object_version: image.code_object_version(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Verdict")]
#[schemars(extend("enum" = ["native", "jit", "partial", "no"]))]
struct VerdictRecord(String);

/// The numbers count the file's fatbins or bundles of the GPU's vendor.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "FileVerdict")]
struct FileVerdictRecord {
    gpu: String,
    verdict: VerdictRecord,
    native: u64,
    jit: u64,
    missing: u64,
}

impl FileVerdictRecord {
    fn new(judgement: &Judgement) -> Self {
        Self {
            gpu: judgement.gpu().to_string(),
            verdict: VerdictRecord(judgement.verdict().to_string()),
            native: judgement.tally.native,
            jit: judgement.tally.jit,
            missing: judgement.tally.missing,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GpuVerdict")]
pub(super) struct GpuVerdictRecord {
    gpu: String,
    /// What the GPU was called.
    name: String,
    /// The driver that was given for this GPU alone.
    driver: Option<String>,
    verdict: VerdictRecord,
    reason: String,
    help: Option<String>,
}

impl GpuVerdictRecord {
    pub fn new(gpu: &NamedGpu, judgement: &Judgement) -> Self {
        Self {
            gpu: judgement.gpu().to_string(),
            name: gpu.name.clone(),
            driver: gpu.own_driver.clone(),
            verdict: VerdictRecord(judgement.verdict().to_string()),
            reason: judgement.reason().to_owned(),
            help: judgement.help().map(str::to_owned),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Kernel")]
pub(super) struct KernelRecord {
    /// Its C++ name, or its symbol if that is no mangled name.
    name: String,
    symbol: String,
    /// Of its file.
    path: String,
    /// Those of the images that have it.
    archs: Vec<String>,
    /// Its machine code and its PTX in all images, once they are unpacked.
    bytes: u64,
    /// The named GPUs for which no image of it can be loaded.
    missing: Vec<String>,
}

#[cfg(feature = "inspect")]
impl KernelRecord {
    pub fn new(kernel: &crate::verdict::Kernel) -> Self {
        Self {
            name: kernel.name().to_owned(),
            symbol: kernel.symbol().to_owned(),
            path: kernel.path().to_owned(),
            archs: kernel.archs().to_vec(),
            bytes: kernel.bytes(),
            missing: kernel.missing().iter().map(ToString::to_string).collect(),
        }
    }
}
