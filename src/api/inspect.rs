//! The GPU code in a binary, and where it runs. Needs the feature `inspect`.
//!
//! ```
//! use offload_driver::inspect::{self, Verdict};
//!
//! let ptx = b".version 8.0\n.target sm_90a\n.address_size 64\n";
//! let found = inspect::read_bytes("kernel.ptx", ptx.to_vec());
//! assert_eq!(found.judge(inspect::gpu("H100")?, None).verdict(), Verdict::Jit);
//! assert_eq!(found.judge(inspect::gpu("RTX 5090")?, None).verdict(), Verdict::No);
//! # Ok::<(), offload_driver::Error>(())
//! ```

use std::path::{Path, PathBuf};

use super::driver::Driver;
use crate::base::{Environment, Error};
use crate::binary::{self, Effort, Exclusions, ReadOptions};
use crate::gpu::{Arch, gpu_named};
use crate::pipeline::audit;

pub use crate::binary::{GpuFile, Image, ImageKind, Inspection, Package};
pub use crate::pipeline::Audit;
pub use crate::verdict::{
    Excuse, Judgement, Kernel, PackageJudgement, PackageVerdict, Part, Platform, Verdict,
};

/// Reads a file, a package, an image or a folder. What cannot be read is among the result's diagnostics.
pub fn read(path: impl AsRef<Path>) -> Inspection {
    binary::read_paths(&Environment::default(), &[path], thorough(&Exclusions::default()))
}

/// Reads several, without the files and packages that fit the globs of `excluded`. It fails if a glob is malformed.
pub fn read_all(paths: &[impl AsRef<Path>], excluded: &[String]) -> Result<Inspection, Error> {
    Ok(binary::read_paths(&Environment::default(), paths, thorough(&Exclusions::new(excluded)?)))
}

/// Reads a file that is in memory.
pub fn read_bytes(name: &str, bytes: Vec<u8>) -> Inspection {
    binary::read_bytes(name, bytes, thorough(&Exclusions::default()))
}

/// The GPU behind an architecture's or a product's name, such as `sm_89` or `RTX 4090`.
pub fn gpu(name: &str) -> Result<Arch, Error> {
    Ok(gpu_named(name)?)
}

/// The door of `inspect`, with its options. It needs the feature `inspect`.
impl Driver {
    /// Leaves out the files and packages that fit this glob.
    pub fn exclude(mut self, glob: &str) -> Self {
        self.audit.excluded.push(glob.to_owned());
        self
    }

    /// Compares with an earlier package or its saved JSON. Kernels that a GPU has lost are an error.
    pub fn baseline(mut self, path: impl Into<PathBuf>) -> Self {
        self.audit.baseline = Some(path.into());
        self
    }

    /// Reads from a TOML file or a `pyproject.toml` what is optional, and which GPUs must be served.
    pub fn policy(mut self, path: impl Into<PathBuf>) -> Self {
        self.audit.policy = Some(path.into());
        self
    }

    /// Opens every image, for [`Audit::kernels`].
    pub fn kernels(mut self, lists_kernels: bool) -> Self {
        self.audit.lists_kernels = lists_kernels;
        self
    }

    /// Lists the kernels with this text in their names. It is an error if one of them does not run on a GPU.
    pub fn kernel(mut self, text: &str) -> Self {
        self.audit.kernel_texts.push(text.to_owned());
        self
    }

    /// Makes partial cover an error too.
    pub fn strict(mut self, is_strict: bool) -> Self {
        self.audit.is_strict = is_strict;
        self
    }

    /// Reads files, packages, images or folders, and judges them for this driver's GPUs and against its baseline. A GPU
    /// that is not served, or a file that cannot be read, makes the result's `passes` false.
    pub fn inspect(&self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Audit, Error> {
        self.inspect_with_progress(paths, &|_| {})
    }

    /// The same. `on_progress` is called from several threads, with the bytes that were read since the last call.
    pub fn inspect_with_progress(
        &self,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
        on_progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Audit, Error> {
        let paths: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
        self.answer(&self.system(), |pipeline, _, diagnostics| {
            let fleet = pipeline.fleet(&self.gpus, diagnostics);
            audit(pipeline.system, &paths, fleet, &self.audit, on_progress, diagnostics)
        })
    }
}

impl Audit {
    /// What the files hold.
    pub fn inspection(&self) -> &Inspection {
        &self.inspection
    }

    /// The verdict on all files together for each GPU that the driver was given, with its name.
    pub fn verdicts(&self) -> impl Iterator<Item = (&str, Judgement)> {
        let survey = self.survey();
        self.fleet.gpus.iter().map(move |gpu| (gpu.name.as_str(), survey.judge(gpu.platform)))
    }

    /// The verdict on each package for one GPU, under the policy and with the libraries that the package links against.
    pub fn package_verdicts(&self, platform: Platform) -> Vec<(&Package, PackageJudgement)> {
        let survey = self.survey();
        survey.judgements(platform).into_iter().map(|(judge, found)| (judge.package, found)).collect()
    }

    /// Those that [`Driver::kernels`] or [`Driver::kernel`] has asked for. The ones that a GPU lacks come first.
    pub fn kernels(&self) -> &[Kernel] {
        self.kernels.as_deref().unwrap_or_default()
    }
}

fn thorough(exclusions: &Exclusions) -> ReadOptions<'_> {
    ReadOptions { effort: Effort::WholeFile, exclusions, on_progress: &|_| {} }
}
