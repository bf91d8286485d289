//! One source on its way to one output, and the rules for the names of its files.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::fingerprint::Fingerprint;
use crate::base::glued;
use crate::gpu::Vendor;
use crate::plan::job::Job;

/// One source, compiled for one vendor. Each of its jobs keeps a copy, so the paths are shared.
#[derive(Clone)]
pub(crate) struct Compilation {
    pub source: Rc<Path>,
    /// What its last job writes. `None` where that is standard output, or each architecture has a file of its own.
    pub output: Option<Rc<Path>>,
    /// What the user asked for: `output`, or the program that it is linked into.
    pub product: Rc<Path>,
    /// The depfile that `-MF` names for it.
    pub named_depfile: Option<PathBuf>,
    /// The same in all its jobs, and different from that of any other compilation.
    pub id: Fingerprint,
    /// The folder and the first part of every intermediate file's name.
    pub scratch: Rc<Path>,
}

impl Compilation {
    /// The same compilation, for one of several files that the user asked for.
    pub fn making(&self, product: &Path) -> Self {
        Self { output: Some(product.into()), product: product.into(), ..self.clone() }
    }

    /// An intermediate file that all passes share, such as `foo.fatbin`.
    pub fn intermediate(&self, extension: &str) -> PathBuf {
        self.scratch_with(&[".", extension])
    }

    /// An intermediate file of one pass or target, such as `foo.sm_80.ptx`.
    pub fn intermediate_for(&self, part: impl ToString, extension: &str) -> PathBuf {
        self.scratch_with(&[".", &portable(&part.to_string()), ".", extension])
    }

    fn scratch_with(&self, parts: &[&str]) -> PathBuf {
        glued(&*self.scratch, parts.concat()).into()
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
pub(crate) fn portable(name: &str) -> Cow<'_, str> {
    let is_safe = |c: char| c.is_alphanumeric() || "._+-".contains(c);
    if name.len() <= LONGEST_PART && name.chars().all(is_safe) {
        return name.into();
    }
    name.chars().take(LONGEST_PART).map(|c| if is_safe(c) { c } else { '_' }).collect()
}

pub(crate) fn stem(source: &Path) -> &OsStr {
    source.file_stem().unwrap_or(source.as_os_str())
}

/// Standard output or a device, beside which nothing can be put.
pub(crate) fn is_stream(path: &Path) -> bool {
    let is_device = path.has_root() && path.parent() == Some(Path::new("/dev"));
    is_device || path.as_os_str() == "-" || path.as_os_str() == "NUL"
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
