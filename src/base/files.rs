//! Writing files that another process may be reading, and the error for a file that fails.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::code::Code;
use super::diagnostic::Diagnostic;

/// Writes the file whole or not at all. `mode` gives its permissions on Unix, of which the umask takes some away.
pub(crate) fn write_whole(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    // A pipe or a device must not be replaced.
    if path.exists() && !path.is_file() {
        return fs::write(path, contents);
    }
    let mut options = fs::OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    #[cfg(not(unix))]
    let _ = mode;
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new().make_in(folder, |name| options.open(name))?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

/// `verb` is `read` or `write`.
pub(crate) fn file_error(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Code::FileUnreadable.error(format!("cannot {verb} {}: {error}", path.display()))
}
