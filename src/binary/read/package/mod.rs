//! Who owns a file: the tree of what was found, and the records that sort it into packages.

mod claims;
pub(super) mod exclusions;
pub(super) mod kpacks;
mod linking;
pub(super) mod owners;
pub(super) mod records;
pub(super) mod tree;
