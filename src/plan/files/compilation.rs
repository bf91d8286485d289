//! One source on its way to one output, and the rules for the names of its files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::fingerprint::Fingerprint;
use crate::base::text::glued;
use crate::gpu::Vendor;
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

const LONGEST_PART: usize = 100;

/// A part of a file name that Windows, make and fatbinary all take.
pub(crate) fn portable(name: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "._+-".contains(c);
    name.chars().take(LONGEST_PART).map(|c| if is_safe(c) { c } else { '_' }).collect()
}

pub(crate) fn stem(source: &Path) -> &OsStr {
    source.file_stem().unwrap_or(source.as_os_str())
}

/// Standard output or a device, beside which nothing can be put.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-" || path.parent() == Some(Path::new("/dev")) || path.as_os_str() == "NUL"
}

/// `foo.o` becomes `foo.cuda.o`.
pub(crate) fn with_vendor(path: &Path, vendor: Vendor) -> PathBuf {
    if is_stream(path) {
        return path.to_owned();
    }
    let mut name = glued(path.with_extension(""), format!(".{}", vendor.language()));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    name.into()
}

/// The same path, in a form that no program takes for a flag or a response file.
pub(crate) fn unlike_flag(path: PathBuf) -> PathBuf {
    if matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]) {
        Path::new(".").join(path)
    } else {
        path
    }
}
