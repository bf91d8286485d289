//! The libraries that a host library or program links against.

use super::sections::{MOST_TABLE_BYTES, Section};
use super::symbols::string_at;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::package::tree::Imports;

pub(crate) const SECTIONS: [&str; 2] = [".dynamic", ".dynstr"];

const DT_NEEDED: u64 = 1;
const DT_SONAME: u64 = 14;
const MOST_ROWS: usize = 4096;
const ROW_SIZE: usize = 16;
const LONGEST_NAME: usize = 255;

/// Of a 64-bit ELF file. `sections` are in the order of the file.
pub(crate) fn of_elf(sections: &[Section<'_>]) -> Result<Imports, Fault> {
    let (mut rows, mut names) = (Vec::new(), Vec::new());
    for section in sections {
        match (section.name.as_str(), section.contents) {
            (".dynamic", Some(contents)) => rows = contents.prefix(MOST_ROWS * ROW_SIZE)?,
            (".dynstr", Some(contents)) => names = contents.prefix(MOST_TABLE_BYTES as usize)?,
            _ => {}
        }
    }
    let mut imports = Imports::default();
    for &[tag, value] in rows.as_chunks::<8>().0.as_chunks::<2>().0 {
        let name = || {
            let name =
                string_at(&names, u64::from_le_bytes(value)).filter(|name| name.len() <= LONGEST_NAME)?;
            Some(String::from_utf8_lossy(name).into_owned())
        };
        match u64::from_le_bytes(tag) {
            DT_NEEDED => imports.needed.extend(name()),
            DT_SONAME => imports.own_name = name(),
            _ => {}
        }
    }
    Ok(imports)
}
