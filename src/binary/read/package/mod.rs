//! Who owns a file: the tree of what was found, and the records that sort it into packages.

pub(super) mod exclusions;
pub(super) mod owners;
pub(super) mod records;
pub(super) mod tree;
