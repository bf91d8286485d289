//! One of nvcc's options, and how nvcc recognises it in a word. `nvcc/options.rs` lists them all.

/// How an option's value attaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Without,
    /// `-o FILE` or `-o=FILE`
    Separate,
    /// The same, but it may be left out.
    Optional,
    /// Also `-O3`.
    Joinable,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NvccOption {
    pub(in crate::request::args) long: &'static str,
    pub(in crate::request::args) short: &'static str,
    pub(crate) value: Value,
}

impl NvccOption {
    pub(crate) const fn new(long: &'static str, short: &'static str, value: Value) -> Self {
        Self { long, short, value }
    }
}
