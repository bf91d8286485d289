//! What Linux tells of the processes above this one. On other systems nothing is found.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use crate::base::shell::os_string;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Process(pub u32);

impl Process {
    pub fn this() -> Self {
        Self(std::process::id())
    }

    pub fn parent(&self) -> Option<Self> {
        let status = fs::read_to_string(self.file("status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok().map(Self)
    }

    /// Its parent, and so on upwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// The file that it runs, whichever link started it.
    pub fn program(self) -> Option<PathBuf> {
        fs::read_link(self.file("exe")).ok()
    }

    pub fn arguments(self) -> Vec<OsString> {
        self.words_in("cmdline").into_iter().skip(1).collect()
    }

    /// Whether it had this variable when it was started.
    pub fn started_with(self, variable: &str) -> bool {
        let start = format!("{variable}=");
        self.words_in("environ").iter().any(|pair| pair.as_encoded_bytes().starts_with(start.as_bytes()))
    }

    pub fn file(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }

    fn words_in(self, name: &str) -> Vec<OsString> {
        let bytes = fs::read(self.file(name)).unwrap_or_default();
        bytes
            .strip_suffix(b"\0")
            .unwrap_or(&bytes)
            .split(|&byte| byte == 0)
            .map(|word| os_string(word.into()))
            .collect()
    }
}
