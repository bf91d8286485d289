//! Locks that the system releases when their holder dies.

use std::fs::File;

#[derive(PartialEq, Eq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) enum Attempt {
    Locked,
    /// Another holds it.
    Taken,
    /// It has been removed since it was opened, so it must be opened again.
    Gone,
    /// This system or file system has no such locks.
    Unsupported,
}

/// The lock lasts until the file is closed. It may be a folder.
#[cfg(unix)]
pub(crate) fn try_lock(file: &File) -> Attempt {
    use std::os::unix::fs::MetadataExt;

    match rustix::fs::flock(file, rustix::fs::FlockOperation::NonBlockingLockExclusive) {
        Err(rustix::io::Errno::WOULDBLOCK) => Attempt::Taken,
        Err(_) => Attempt::Unsupported,
        Ok(()) if file.metadata().is_ok_and(|metadata| metadata.nlink() == 0) => Attempt::Gone,
        Ok(()) => Attempt::Locked,
    }
}

#[cfg(not(unix))]
pub(crate) fn try_lock(_file: &File) -> Attempt {
    Attempt::Unsupported
}
