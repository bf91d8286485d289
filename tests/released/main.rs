//! What users of a release rely on: the interface that its docs show, and the files that it wrote.
//! Add to these tests when a release adds to the interface; never change what they expect.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod library;
mod stored;
