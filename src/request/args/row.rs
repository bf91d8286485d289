//! The columns of the flag table, among them which jobs get an argument.

use Attach::*;

use super::flag::Flag;
use crate::base::BYTE_ORDER_MARK;
use crate::gpu::Vendor;

/// How a flag's value attaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attach {
    Bare,
    /// `-O2`; the value may be empty.
    Joined,
    /// `-Xclang VALUE`
    Separate,
    /// `-DX` or `-D X`
    JoinedOrSeparate,
    /// `--sysroot=DIR` or `--sysroot DIR`
    EqualsOrSeparate,
    /// `-Xarch_host VALUE`
    JoinedAndSeparate,
    /// Takes the next word only if it is one of these.
    Keyword(&'static [&'static str]),
    /// As `clang/options.txt` says.
    AsRecorded,
    /// As `nvcc/options.rs` says of this long name. A flag of clang with the same name is not meant.
    OfNvcc,
}

impl Attach {
    /// Whether a word can be this flag, given what follows the flag's name in it.
    pub fn allows(self, rest: &[u8]) -> bool {
        match self {
            Bare | Separate | Keyword(_) => rest.is_empty(),
            EqualsOrSeparate => rest.is_empty() || rest.starts_with(b"="),
            Joined | JoinedOrSeparate | JoinedAndSeparate => true,
            AsRecorded | OfNvcc => false,
        }
    }

    pub fn needs_value(self) -> bool {
        !matches!(self, Bare | Joined | Keyword(_) | AsRecorded | OfNvcc)
    }
}

/// What a flag's value names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    Text,
    /// A folder to search, or a library.
    Place,
    FileToRead,
    FileToWrite,
    OptionsFor(Subtool),
}

/// The program that a flag such as `-Xlinker` hands its value to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subtool {
    HostCompiler,
    /// The preprocessor, or clang's `-cc1`.
    FrontEnd,
    Assembler,
    Linker,
    /// ptxas, fatbinary, and nvcc's other tools.
    DeviceTool,
}

/// Whether a value is several items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    Never,
    /// Every comma separates.
    Commas,
    /// In any tool's spelling, as [`architecture_words`] reads it.
    Architectures,
    /// By nvcc's rules, which know quotes.
    Nvccs,
    /// By those rules where nvcc reads the flag. To clang it is one item.
    ToNvcc,
}

/// What sets a flag apart from the others of its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quirk {
    /// The compiler does work for it that its list of steps does not show.
    UnlistedWork,
    /// `-MM` and `-MMD`
    UserHeadersOnly,
    /// `-MQ`
    QuotedForMake,
    /// It is of use only where OpenMP offloads.
    OpenMpOnly,
    /// `--debug=VALUE`
    IgnoresValue,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    /// The first is the one that we write.
    pub names: &'static [&'static str],
    pub attach: Attach,
    pub flag: Flag,
    pub route: Route,
    pub holds: Holds,
    pub list: List,
    pub quirk: Option<Quirk>,
}

pub(super) const fn row(names: &'static [&'static str], attach: Attach, flag: Flag, route: Route) -> Row {
    Row { names, attach, flag, route, holds: Holds::Text, list: List::Never, quirk: None }
}

impl Row {
    pub(super) const fn holds(self, holds: Holds) -> Self {
        Self { holds, ..self }
    }

    pub(super) const fn list(self, list: List) -> Self {
        Self { list, ..self }
    }

    pub(super) const fn quirk(self, quirk: Quirk) -> Self {
        Self { quirk: Some(quirk), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recipient {
    /// No job gets it unchanged. The planner acts on it, and writes whatever the jobs need.
    Planner,
    /// Every compile job.
    Compile,
    /// Only the passes of CUDA and HIP sources.
    Offload,
    Link,
    CompileAndLink,
}

/// The jobs that get an argument unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Route {
    pub recipient: Recipient,
    /// `None` if it is for both vendors.
    pub vendor: Option<Vendor>,
    /// clang would refuse the flag, or take it for something else.
    pub only_nvcc: bool,
}

impl Route {
    pub const fn to(recipient: Recipient) -> Self {
        Self { recipient, vendor: None, only_nvcc: false }
    }

    pub const fn of(self, vendor: Vendor) -> Self {
        Self { vendor: Some(vendor), ..self }
    }

    pub const fn of_nvcc(self) -> Self {
        Self { only_nvcc: true, ..self.of(Vendor::Nvidia) }
    }

    pub fn serves(self, vendor: Vendor) -> bool {
        self.vendor.is_none_or(|own| own == vendor)
    }

    pub fn reaches_compiles(self) -> bool {
        matches!(self.recipient, Recipient::Compile | Recipient::Offload | Recipient::CompileAndLink)
    }

    pub fn reaches_link(self) -> bool {
        matches!(self.recipient, Recipient::Link | Recipient::CompileAndLink)
    }
}

/// What stays around a word when a list is copied from a script, from JSON or from a web page.
const QUOTES_AND_BRACKETS: [char; 6] = ['"', '\'', '[', ']', '“', '”'];

/// The items of an architecture list, as slices of `text`. Every tool's separator is accepted, and empty words are skipped.
pub(crate) fn architecture_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator)
        .map(|word| word.trim_matches(QUOTES_AND_BRACKETS))
        .filter(|word| !word.is_empty())
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | BYTE_ORDER_MARK)
}
