//! The kernels in the symbol table of a cubin or an AMD code object.

use std::collections::HashMap;

use super::sections::{MOST_TABLE_BYTES, Section};
use crate::binary::kernels::Definition;
use crate::binary::read::io::fault::Fault;
use crate::binary::symbol::Symbol;

/// Each table of symbols with that of its names. A stripped code object has only the second pair.
const TABLES: [[&str; 2]; 2] = [[".symtab", ".strtab"], [".dynsym", ".dynstr"]];
const ROW_SIZE: usize = 24;
const STT_FUNC: u8 = 2;
/// A kernel of code object version 2.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const STO_CUDA_ENTRY: u8 = 0x10;
/// From code object version 3 on, each kernel has a descriptor with this after its name.
const DESCRIPTOR_ENDING: &[u8] = b".kd";

struct Row<'a> {
    name: &'a [u8],
    kind: u8,
    other: u8,
    size: u64,
}

impl Row<'_> {
    fn definition(&self) -> Definition {
        Definition { symbol: Symbol::new(self.name), bytes: self.size }
    }
}

/// Those of a 64-bit file.
pub(crate) struct SymbolTable {
    rows: Vec<u8>,
    names: Vec<u8>,
}

impl SymbolTable {
    pub fn needs(section: &[u8]) -> bool {
        TABLES.as_flattened().iter().any(|name| name.as_bytes() == section)
    }

    pub fn among(sections: &[Section<'_>]) -> Result<Option<Self>, Fault> {
        let contents = |name| sections.iter().find(|section| section.name == name)?.contents;
        let Some((rows, names)) =
            TABLES.iter().find_map(|[rows, names]| contents(*rows).zip(contents(*names)))
        else {
            return Ok(None);
        };
        if rows.len() + names.len() > MOST_TABLE_BYTES {
            return Err(too_large());
        }
        Ok(Some(Self { names: names.prefix(usize::MAX)?, rows: rows.prefix(usize::MAX)? }))
    }

    pub fn nvidia_kernels(&self) -> Result<Vec<Definition>, Fault> {
        let kernels = self.defined(|row| row.kind == STT_FUNC && row.other & STO_CUDA_ENTRY != 0)?;
        Ok(kernels.iter().map(Row::definition).collect())
    }

    pub fn amd_kernels(&self) -> Result<Vec<Definition>, Fault> {
        let rows = self.defined(|_| true)?;
        let by_name: HashMap<&[u8], &Row<'_>> = rows.iter().map(|row| (row.name, row)).collect();
        let kernel_of = |row| match row {
            &Row { kind: STT_AMDGPU_HSA_KERNEL, .. } => Some(row),
            _ => by_name.get(row.name.strip_suffix(DESCRIPTOR_ENDING)?).copied(),
        };
        Ok(rows.iter().filter_map(kernel_of).map(Row::definition).collect())
    }

    /// `is_wanted` sees each row without its name.
    fn defined(&self, is_wanted: impl Fn(&Row<'_>) -> bool) -> Result<Vec<Row<'_>>, Fault> {
        let (mut rows, mut bytes_of_names) = (Vec::new(), 0);
        for bytes in self.rows.as_chunks::<ROW_SIZE>().0 {
            let &[n0, n1, n2, n3, info, other, section_low, section_high, _, _, _, _, _, _, _, _, size @ ..] =
                bytes;
            let mut row = Row { name: &[], kind: info & 0xf, other, size: u64::from_le_bytes(size) };
            if [section_low, section_high] == [0, 0] || !is_wanted(&row) {
                continue;
            }
            row.name = string_at(&self.names, u32::from_le_bytes([n0, n1, n2, n3]).into())
                .ok_or_else(|| Fault::damaged("a symbol's name is outside its table"))?;
            // Many rows may share one long name.
            bytes_of_names += row.name.len() as u64;
            if bytes_of_names > MOST_TABLE_BYTES {
                return Err(too_large());
            }
            rows.push(row);
        }
        Ok(rows)
    }
}

/// From a table of strings that each end in a zero.
pub(crate) fn string_at(table: &[u8], offset: u64) -> Option<&[u8]> {
    let rest = table.get(usize::try_from(offset).ok()?..)?;
    Some(&rest[..memchr::memchr(0, rest)?])
}

fn too_large() -> Fault {
    Fault::past_limit(format!("its symbols are past the limit of {} MiB", MOST_TABLE_BYTES >> 20))
}
