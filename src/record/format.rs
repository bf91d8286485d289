//! The lines of a record, each one JSON object. Users keep records, so within a version fields are only added.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::{System, shell};
use crate::request::list::Dialect;

pub(super) const VERSION: u64 = 1;
pub(super) const FILE_ENDING: &str = ".jsonl";

/// An entry is a version, a heading, and the lines up to the next version.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Line {
    Version(u64),
    Command(Heading),
    Step(Step),
    End(Ending),
    /// The CPU time outside the steps: our own, and that of the compiler's dry run.
    OwnCpuUs(u64),
}

/// What became of a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Handling {
    #[default]
    Split,
    Whole,
    /// On a miss, a second entry says how it was then built.
    GivenToCcache,
    /// An sccache in front runs its steps.
    LeftToSccache,
    /// It builds no GPU code.
    PassedOn,
}

/// One source on its way into one object, or one link. Its paths are absolute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// A link has none.
    pub source: Option<String>,
    pub object: Option<String>,
    pub handling: Handling,
    /// How the project seems to spell its list.
    pub dialect: String,
    folder: Word,
    /// It starts with the real compiler. A command may hold a secret, so only the private log of `exec` has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    command: Vec<Word>,
}

impl Heading {
    pub fn new(
        system: &System,
        source: Option<&Path>,
        object: Option<&Path>,
        handling: Handling,
        dialect: Dialect,
    ) -> Self {
        let folder = system.working_folder();
        // The object may not be there yet, and a source that is a link keeps its own name.
        let absolute = |path: &Path| {
            let path = folder.join(path);
            let real = path.parent().and_then(|parent| system.real_path(parent));
            real.zip(path.file_name())
                .map_or(path.clone(), |(real, name)| real.join(name))
                .display()
                .to_string()
        };
        Self {
            source: source.map(absolute),
            object: object.map(absolute),
            handling,
            dialect: dialect.to_string(),
            folder: Word::new(folder.as_os_str()),
            command: Vec::new(),
        }
    }

    pub fn with_command(self, command: &[OsString]) -> Self {
        Self { command: command.iter().map(|word| Word::new(word)).collect(), ..self }
    }

    pub fn folder(&self) -> OsString {
        self.folder.to_os_string()
    }

    /// It is empty where ccache has called back.
    pub fn command(&self) -> Vec<OsString> {
        self.command.iter().map(Word::to_os_string).collect()
    }
}

/// One try of a job. `_ms` and `_us` are milliseconds and microseconds, and memory is in bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub kind: String,
    pub tool: String,
    /// The one that the tool was told.
    pub arch: Option<String>,
    /// Those whose code in the object comes from this step.
    pub serves: Vec<String>,
    /// Since 1970.
    pub start_ms: u64,
    pub time_ms: u64,
    pub cpu_us: u64,
    pub peak_memory: u64,
    /// Each time since its start at which its memory had changed much, and that memory.
    pub memory: Vec<(u64, u64)>,
    pub budget: Option<u64>,
    /// For memory, before it could start.
    pub waited_ms: u64,
    pub output_bytes: u64,
    pub outcome: Outcome,
    /// A cache may have found it done, or have given it to a server, whose time is not seen.
    pub is_behind_cache: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Done,
    Failed,
    /// It was ended or killed for memory.
    RunAgain,
    /// It was a wrong head start, or the build ended.
    Stopped,
}

/// What was built. An entry without it has failed, was killed or still runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub images: Vec<ImageSize>,
    /// For each architecture, a hash of its PTX without the line that names the target.
    pub ptx: BTreeMap<String, String>,
}

/// As `inspect` gives it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ImageSize {
    pub arch: String,
    pub kind: String,
    pub bytes: u64,
}

/// JSON holds only UTF-8, and a command may hold any bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Word {
    Text(String),
    Bytes(Vec<u8>),
}

impl Word {
    fn new(word: &OsStr) -> Self {
        word.to_str()
            .map_or_else(|| Self::Bytes(word.as_encoded_bytes().to_vec()), |text| Self::Text(text.to_owned()))
    }

    fn to_os_string(&self) -> OsString {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => shell::os_string(bytes.clone()),
        }
    }
}

impl Default for Word {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

/// The folders and files of a record are named by a hash. Whatever else lies beside them is not ours.
pub(super) fn is_hash(name: &str) -> bool {
    name.len() == 16 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
