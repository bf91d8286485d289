//! Rules for the names of files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::text::glued;
use crate::gpu::Vendor;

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
