//! What a word is to clang.

pub(super) mod grammar;
pub(super) mod options;
