//! What a build did, and what each step cost. `format.rs` has the lines that are stored, and `division.rs` says which
//! source and which architectures a job works for.

mod division;
mod format;
mod reader;
mod writer;

pub(crate) use division::Division;
pub(crate) use format::{Ending, Handling, Heading, ImageSize, Line, Outcome, Step};
pub(crate) use reader::{Entry, is_file_of_record, read_folder, read_log};
pub(crate) use writer::{EntryFile, LOG_VARIABLE, add_to_logs, check_folder, unwritable};
