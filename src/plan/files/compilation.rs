//! One source on its way to one output.

use std::path::PathBuf;

use super::fingerprint::Fingerprint;
use super::names::portable;
use crate::base::text::glued;
use crate::plan::job::Job;

/// One source, compiled for one vendor.
#[derive(Clone)]
pub(crate) struct Compilation {
    pub source: PathBuf,
    /// What its last job writes. `None` where that is standard output, or each architecture has a file of its own.
    pub output: Option<PathBuf>,
    /// What the user asked for: `output`, or the program that it is linked into.
    pub product: PathBuf,
    /// The depfile that `-MF` names for it.
    pub named_depfile: Option<PathBuf>,
    /// The same in all its jobs, and different from that of any other compilation.
    pub id: Fingerprint,
    /// The folder and the first part of every intermediate file's name.
    pub scratch: PathBuf,
}

impl Compilation {
    /// The same compilation, for one of several files that the user asked for.
    pub fn making(&self, product: PathBuf) -> Self {
        Self { output: Some(product.clone()), product, ..self.clone() }
    }

    /// An intermediate file that all passes share, such as `foo.fatbin`.
    pub fn intermediate(&self, extension: &str) -> PathBuf {
        glued(&self.scratch, format!(".{extension}")).into()
    }

    /// An intermediate file of one pass or target, such as `foo.sm_80.ptx`.
    pub fn intermediate_for(&self, part: impl ToString, extension: &str) -> PathBuf {
        self.intermediate(&format!("{}.{extension}", portable(&part.to_string())))
    }
}

/// A job as a back end returns it, before it gets its depfile and its launcher.
pub(crate) struct Draft {
    pub job: Job,
    /// For a job that reads a source and its headers, what that source is compiled to.
    pub compiles: Option<Compilation>,
    /// The fatbin or bundle that a host job embeds.
    pub embeds: Option<PathBuf>,
    /// It compiles every pass, but shows only the host pass when a cache preprocesses it.
    pub hides_device_passes: bool,
    /// It is a whole command of an installed clang, whose steps clang can be asked for.
    pub can_be_listed: bool,
}

impl Draft {
    pub fn compile(job: Job, compilation: &Compilation) -> Self {
        Self { compiles: Some(compilation.clone()), ..Self::tool(job) }
    }

    pub fn tool(job: Job) -> Self {
        Self { job, compiles: None, embeds: None, hides_device_passes: false, can_be_listed: false }
    }
}
