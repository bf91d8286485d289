//! A list as it was asked for, before any toolkit or GPU has been consulted.

use super::item::Item;
use crate::base::{Code, Diagnostic, Diagnostics, Origin};
use crate::gpu::Vendor;
use crate::request::args::architecture_words;

/// After this many unknown items, the text is probably no list at all, and reading stops.
const MOST_UNKNOWN_ITEMS: usize = 100;

/// What an entry does with its item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Builds it. This is what a plain list and most flags ask for.
    Add,
    /// `--no-offload-arch`: takes back what earlier entries added.
    Remove,
    /// `--cuda-include-ptx`: keeps its PTX in the binary.
    IncludePtx,
    /// `--no-cuda-include-ptx`: leaves its PTX out.
    ExcludePtx,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub action: Action,
    pub item: Item,
    /// The word that asked for it, so that a later diagnostic can point there.
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ArchList {
    /// From left to right. The order matters, because an entry can undo an earlier one.
    pub entries: Vec<Entry>,
    /// Something was asked for that could not be read. A list without entries then does not mean "the default".
    pub has_unread_items: bool,
}

impl ArchList {
    /// The entries that add an item.
    pub fn added(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.action == Action::Add)
    }

    /// Whether no architecture was asked for, not even a misspelled one.
    pub fn is_empty(&self) -> bool {
        let adds_nothing = self.added().next().is_none();
        adds_nothing && !self.has_unread_items
    }

    /// Whether it adds an item that can only be `vendor`'s.
    pub fn names(&self, vendor: Vendor) -> bool {
        self.added().any(|entry| entry.item.vendor() == Some(vendor))
    }

    pub fn push(&mut self, action: Action, item: Item, origin: &Origin) {
        self.entries.push(Entry { action, item, origin: origin.clone() });
    }

    pub fn append(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.has_unread_items |= other.has_unread_items;
    }

    /// Makes `native` mean the GPUs of one vendor.
    pub fn restrict_native(&mut self, vendor: Vendor) {
        for entry in &mut self.entries {
            if entry.item == Item::Native(None) {
                entry.item = Item::Native(Some(vendor));
            }
        }
    }

    /// Appends an entry for each item in the value of `origin`, and reports the words that are not items.
    pub(super) fn read_items(&mut self, action: Action, origin: &Origin, diagnostics: &mut Diagnostics) {
        let mut unknown_items = 0;
        for word in architecture_words(origin.value()) {
            let word_origin = origin.narrowed(word);
            match Item::parse(word) {
                Ok(items) => {
                    for item in items {
                        self.push(action, item, &word_origin);
                    }
                }
                Err(error) => {
                    self.report_unread(error.at(&word_origin), diagnostics);
                    unknown_items += 1;
                }
            }
            if unknown_items == MOST_UNKNOWN_ITEMS {
                let message =
                    format!("the list was not read past its first {MOST_UNKNOWN_ITEMS} unknown items");
                diagnostics.push(Code::LimitExceeded.error(message));
                return;
            }
        }
    }

    /// Reports something that could not be read, and remembers that the list is incomplete.
    pub(super) fn report_unread(&mut self, error: Diagnostic, diagnostics: &mut Diagnostics) {
        self.has_unread_items = true;
        diagnostics.push(error);
    }
}
