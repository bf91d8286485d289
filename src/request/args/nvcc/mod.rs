//! What a word is to nvcc.

pub(super) mod grammar;
pub(super) mod option;
pub(super) mod options;
