//! What a job has begun to write, so that nothing half-written stays.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::Environment;
use crate::plan::Job;

/// The files that a job may write, as they were before it started.
pub(crate) struct EarlierFiles(Vec<Earlier>);

struct Earlier {
    path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
    /// The text of a depfile. An earlier object that stays is out of date only as long as its depfile says so.
    rule: Option<Vec<u8>>,
}

impl EarlierFiles {
    pub fn of(job: &Job, environment: &Environment) -> Self {
        let earlier = |name: &Path| {
            let path = environment.reach(name).into_owned();
            let stamp = stamp_of(&path);
            let rule =
                if stamp.is_some() && job.depfile() == Some(name) { fs::read(&path).ok() } else { None };
            Earlier { path, stamp, rule }
        };
        Self(job.written_files().map(earlier).collect())
    }

    pub fn undo_changes(&self) {
        for file in &self.0 {
            let _ = match (&file.rule, stamp_of(&file.path)) {
                (_, now) if now == file.stamp => continue,
                (Some(rule), _) => fs::write(&file.path, rule),
                (None, _) => fs::remove_file(&file.path),
            };
        }
    }
}

/// `None` unless it is a plain file: `/dev/null` and the link `/dev/stdout` can be outputs too.
fn stamp_of(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.modified().ok()?, metadata.len()))
}
