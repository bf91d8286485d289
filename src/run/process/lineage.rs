//! What Linux tells of other processes. On other systems nothing is found.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use crate::base::program_name;
use clap_lex::OsStrExt;

use crate::base::shell::os_string;

pub(super) const BUSY: &str = "\nState:\tR";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Process(pub u32);

impl Process {
    pub fn this() -> Self {
        Self(std::process::id())
    }

    pub fn parent(&self) -> Option<Self> {
        Some(Self(field(&self.status()?, "PPid:")? as u32))
    }

    /// `None` once it has gone.
    pub fn status(self) -> Option<String> {
        // Its name need not be text.
        Some(String::from_utf8_lossy(&fs::read(self.file("status")).ok()?).into_owned())
    }

    /// Whether it has a core, or waits for one.
    pub fn is_busy(self) -> bool {
        self.status().is_some_and(|status| status.contains(BUSY))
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
        self.variable(variable).is_some()
    }

    pub fn variable(self, name: &str) -> Option<OsString> {
        let start = format!("{name}=");
        self.words_in("environ").iter().find_map(|pair| pair.strip_prefix(&start).map(OsString::from))
    }

    /// It outlives the command that has started it, and runs the compilers of all others.
    pub fn is_sccache_server(self) -> bool {
        self.started_with("SCCACHE_START_SERVER")
            && self.program().is_some_and(|program| program_name(&program) == "sccache")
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

/// The number after `name` at the start of a line, as the kernel's files have it.
pub(crate) fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
