//! Reads the GPU code out of files, with no toolkit and in little memory.
//!
//! `walk.rs` finds the files on disk, and `contents.rs` hands each to the reader of its format. A reader gets a
//! `Region` of bytes, and records what it finds in a `Scan`. The scans form a tree, and `owners.rs` sorts that tree
//! into packages.

mod archive;
mod code;
mod contents;
mod effort;
mod format;
mod io;
mod package;
mod scan;
mod walk;

pub(crate) use effort::Effort;
pub(crate) use io::workers::Workers;
pub(crate) use package::exclusions::{Exclusions, PathGlob};
pub(crate) use scan::ReadOptions;
pub(crate) use walk::{read_bytes, read_object, read_paths};
