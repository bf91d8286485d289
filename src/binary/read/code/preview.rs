//! What passes by on the way to the section table of a compressed library.
//!
//! That table stands last, and going back to the sections would decompress the library a second time. So the GPU code
//! is collected on the way there, and is given to its sections afterwards.

use std::ops::Range;

use super::fatbin::Linkage;
use super::sweep::{self, Find};
use crate::binary::read::effort::Effort;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::scan::Scan;

/// A smaller file is still in the decoder's window when its table has been read.
const SMALLEST_FILE: u64 = 1 << 20;
/// A file with more is read twice, in constant memory.
const MOST_FINDS: usize = 8192;

#[derive(Default)]
pub(crate) struct Preview {
    /// In file order.
    finds: Vec<Find>,
    /// How far it has looked.
    end: u64,
}

impl Preview {
    /// Looks at the bytes before `end`, if that saves time. The later reading of the sections reports any fault.
    pub fn of(scan: &Scan<'_>, file: Region<'_>, end: u64) -> Self {
        let is_worth_it =
            file.is_sequential() && end > SMALLEST_FILE && scan.options.effort != Effort::UsualSections;
        let Some(bytes) = file.part(0, end, "").ok().filter(|_| is_worth_it) else { return Self::default() };
        let mut finds = Vec::new();
        let outcome = sweep::each_find(&mut scan.trial(), bytes, Linkage::Loadable, |_, find| {
            finds.push(find);
            if finds.len() > MOST_FINDS { Err(Fault::past_limit("")) } else { Ok(()) }
        });
        if outcome.is_ok() { Self { finds, end } } else { Self::default() }
    }

    pub fn saw_nothing_in(&self, section: &Range<u64>) -> bool {
        section.end <= self.end && self.indexes_in(section).is_empty()
    }

    /// The loadable code in `section`, if it fills the section up to gaps smaller than `alignment`.
    pub fn take_filling(&mut self, section: &Range<u64>, alignment: u64) -> Option<Vec<Find>> {
        let indexes = self.indexes_in(section);
        let mut end = section.start;
        for find in &self.finds[indexes.clone()] {
            if find.place.start.checked_sub(end)? >= alignment || !find.node.file.packings.is_empty() {
                return None;
            }
            end = find.place.end;
        }
        if indexes.is_empty() || section.end.checked_sub(end)? >= alignment {
            return None;
        }
        Some(self.finds.drain(indexes).collect())
    }

    fn indexes_in(&self, section: &Range<u64>) -> Range<usize> {
        let first = self.finds.partition_point(|find| find.place.end <= section.start);
        first..self.finds.partition_point(|find| find.place.start < section.end).max(first)
    }
}
