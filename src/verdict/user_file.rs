//! The text of a fleet or a policy.

use std::path::Path;

use crate::base::{BYTE_ORDER_MARK, Code, Diagnostic, System, decode};

pub(super) fn read_text(system: &System, path: &Path, largest: u64) -> Result<String, Diagnostic> {
    let bytes = system
        .read_at_most(path, largest + 1)
        .map_err(|error| Code::FileUnreadable.error(format!("cannot read {}: {error}", path.display())))?;
    if bytes.len() as u64 > largest {
        let message = format!("{} is larger than {} MiB", path.display(), largest >> 20);
        return Err(Code::LimitExceeded.error(message));
    }
    // Files that are joined with `cat` have a byte order mark each.
    Ok(decode(&bytes).0.replace(BYTE_ORDER_MARK, ""))
}
