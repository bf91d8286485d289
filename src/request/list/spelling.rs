//! Reads a list in the dialect that it is said to be in, and checks its spelling.

use super::arch_list::{Action, ArchList, Entry};
use super::dialect::Dialect;
use super::item::Item;
use crate::base::{Code, Diagnostics};
use crate::gpu::{Kinds, Sm, Target, Vendor};

impl ArchList {
    pub fn read_as(&mut self, dialect: Dialect, diagnostics: &mut Diagnostics) {
        self.check_spelling(dialect, diagnostics);
        if dialect == Dialect::Bazel {
            for entry in self.entries.iter_mut().filter(|entry| entry.action == Action::Add) {
                entry.item = meaning_in_bazel(entry);
            }
        }
    }

    /// Warns of each item that the tool behind `dialect` would spell differently.
    fn check_spelling(&self, dialect: Dialect, diagnostics: &mut Diagnostics) {
        for entry in self.added() {
            if is_spelled_in(dialect, entry) {
                continue;
            }
            let word = entry.origin.value();
            let message =
                format!("`{word}` is not spelled in the {dialect} dialect; it is read as in any list");
            diagnostics.push(Code::DialectMismatch.warning(message).at(&entry.origin));
        }
    }
}

/// It is the one dialect that gives a spelling another meaning: `compute_80` has machine code too, and `sm_80` never
/// gets PTX by default.
fn meaning_in_bazel(entry: &Entry) -> Item {
    match entry.item.target() {
        Some(target) if is_bazel_item(entry.origin.value()) && !target.is_pair() => {
            Item::Exact(Target::new(target.arch, target.kinds | Kinds::MACHINE_CODE))
        }
        _ => entry.item,
    }
}

fn is_bazel_item(word: &str) -> bool {
    let word = word.to_lowercase();
    word.strip_prefix("sm_").or(word.strip_prefix("compute_")).and_then(Sm::parse_bare).is_some()
}

fn is_spelled_in(dialect: Dialect, entry: &Entry) -> bool {
    // `native` is accepted in every dialect.
    if matches!(entry.item, Item::Native(_)) {
        return true;
    }
    // AMD targets have one spelling, which every tool but nvcc uses.
    if entry.item.vendor() == Some(Vendor::Amd) {
        return dialect != Dialect::Nvcc;
    }
    is_nvidia_spelling(dialect, entry.item, entry.origin.value())
}

/// Whether `word`, which was read as `item`, is how `dialect` names NVIDIA targets.
fn is_nvidia_spelling(dialect: Dialect, item: Item, word: &str) -> bool {
    let is_all = matches!(item, Item::All | Item::AllMajor);
    match dialect {
        Dialect::List => true,
        Dialect::Clang => matches!(item, Item::Arch(_)),
        Dialect::Nvcc => is_all || looks_like_nvcc(word),
        Dialect::Cmake => is_all || looks_like_cmake(word),
        Dialect::Torch => matches!(item, Item::Exact(_)) && looks_like_torch(word),
        Dialect::Bazel => is_bazel_item(word),
        Dialect::Hip => false,
    }
}

/// `sm_80` or `compute_80`.
fn looks_like_nvcc(word: &str) -> bool {
    word.contains('_')
}

/// `80` or `80-real`.
fn looks_like_cmake(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && !word.contains('.')
}

/// `8.0` or `Ampere`.
fn looks_like_torch(word: &str) -> bool {
    let is_family_name = !word.contains(char::is_numeric);
    word.contains('.') || is_family_name
}
