//! Finds GPU code in data. Programs that load their kernels themselves keep them in arrays and in sections of their own.
//!
//! A magic number is only a candidate. It counts if all its headers can be read without a fault.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::elf_header::{ElfHeader, ElfMachine};
use super::fatbin::{self, Linkage};
use super::{bundle, lone_elf, offload_binary, ptx};
use crate::binary::gpu_code::Container;
use crate::binary::read::effort::Effort;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::package::tree::Node;
use crate::binary::read::scan::Scan;

#[derive(Clone, Copy)]
enum Candidate {
    Fatbin,
    Elf,
    Bundle,
    OffloadBinary,
    Ptx,
}

/// Each magic number with the fields after it that never vary.
const MARKS: [(&[u8], Candidate); 6] = [
    (b"\x50\xed\x55\xba\x01\x00\x10\x00", Candidate::Fatbin),
    (b"\x7fELF\x02\x01\x01", Candidate::Elf),
    (bundle::MAGIC, Candidate::Bundle),
    (bundle::COMPRESSED_MAGIC, Candidate::Bundle),
    (offload_binary::MAGIC, Candidate::OffloadBinary),
    (b".version ", Candidate::Ptx),
];

static FINDERS: LazyLock<[Finder<'static>; MARKS.len()]> =
    LazyLock::new(|| MARKS.map(|(mark, _)| Finder::new(mark)));

/// What one thread searches at a time.
const BLOCK: u64 = 512 << 10;
/// Small enough to stay in the processor's cache between the read and the search.
const CHUNK: u64 = 64 << 10;
const BLOCKS_AT_ONCE: usize = 64;
/// So that a file of nothing but magic numbers runs out of budget.
const COST_OF_CANDIDATE: u64 = 16 << 10;

/// Some GPU code among data.
pub(crate) struct Find {
    pub place: Range<u64>,
    pub node: Node,
}

pub(crate) fn read(scan: &mut Scan<'_>, data: Region<'_>) -> Result<(), Fault> {
    each_find(scan, data, Linkage::Unknown, |scan, mut find| {
        find.node.file.mark_as_data();
        scan.absorb(find.node)
    })
}

/// `linkage` is what any fatbin is taken to have.
pub(crate) fn each_find(
    scan: &mut Scan<'_>,
    data: Region<'_>,
    linkage: Linkage,
    mut visit: impl FnMut(&mut Scan<'_>, Find) -> Result<(), Fault>,
) -> Result<(), Fault> {
    if scan.options.effort == Effort::UsualSections {
        return Ok(());
    }
    let blocks_at_once = if data.is_sequential() { 1 } else { BLOCKS_AT_ONCE };
    let mut position = 0;
    while position < data.len() {
        let starts: Vec<u64> = (position..data.len()).step_by(BLOCK as usize).take(blocks_at_once).collect();
        let end_of_search = position + BLOCK * starts.len() as u64;
        for block in scan.workers.map(&starts, |_| BLOCK, |&start| candidates_in(data, start..start + BLOCK))
        {
            for (offset, candidate) in block? {
                // An image that has been read may hold further magic numbers.
                if offset < position {
                    continue;
                }
                scan.budget.spend(COST_OF_CANDIDATE)?;
                let mut trial = scan.trial();
                if let Ok(Some(length)) = read_candidate(&mut trial, candidate, data.rest(offset), linkage) {
                    position = offset + length;
                    visit(scan, Find { place: offset..position, node: trial.node })?;
                }
            }
        }
        position = position.max(end_of_search);
    }
    scan.budget.check()
}

fn candidates_in(data: Region<'_>, Range { start, end }: Range<u64>) -> Result<Vec<(u64, Candidate)>, Fault> {
    // The longest mark may reach into the next chunk.
    let mut buffer = vec![0; data.rest(start).len().min(CHUNK) as usize + bundle::MAGIC.len()];
    let mut candidates = Vec::new();
    for chunk_start in (start..data.len().min(end)).step_by(CHUNK as usize) {
        let chunk = data.rest(chunk_start).prefix_into(&mut buffer)?;
        for (finder, (_, candidate)) in FINDERS.iter().zip(MARKS) {
            let offsets =
                finder.find_iter(chunk).map(|offset| offset as u64).take_while(|&offset| offset < CHUNK);
            candidates.extend(offsets.map(|offset| (chunk_start + offset, candidate)));
        }
    }
    candidates.sort_by_key(|(offset, _)| *offset);
    Ok(candidates)
}

/// Gives the length of the GPU code at the start of `rest`, if there is any.
fn read_candidate(
    trial: &mut Scan<'_>,
    candidate: Candidate,
    rest: Region<'_>,
    linkage: Linkage,
) -> Result<Option<u64>, Fault> {
    let budget = trial.budget;
    // Candidates that fail late could overlap, so the length that each one claims is paid for.
    let claimed = |length: u64| {
        let image = rest.part(0, length, "an image")?;
        budget.spend(length).map(|()| image)
    };
    let length = match candidate {
        Candidate::Fatbin => {
            let image = claimed(fatbin::length(rest)?)?;
            fatbin::read_all(trial, image, linkage)?;
            image.len()
        }
        Candidate::Elf => {
            let header = ElfHeader::read(rest)?;
            if matches!(header.machine, ElfMachine::Cpu(_)) || header.offset_of_sections == 0 {
                return Ok(None);
            }
            lone_elf::read(trial, claimed(header.end_of_tables)?, &header)?;
            header.end_of_tables
        }
        Candidate::Bundle => bundle::read_one(trial, rest)?,
        Candidate::OffloadBinary => {
            let image = claimed(offload_binary::length(rest)?)?;
            offload_binary::read_all(trial, image)?;
            image.len()
        }
        Candidate::Ptx => {
            let Some((code, outline)) = ptx::read_embedded(rest, budget)? else { return Ok(None) };
            trial.add_lone(Container::of_one(code), Some(outline.kernels), outline.length, false)?;
            outline.length
        }
    };
    Ok(if trial.node.file.has_code() { Some(length) } else { None })
}
