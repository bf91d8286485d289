//! NVIDIA's fatbins. Listing them needs only their headers.

use super::cubin::{self, Cubin};
use super::elf_header;
use crate::base::Release;
use crate::binary::gpu_code::{Container, GpuCode, ImageArch, ImageKind, Role, Size};
use crate::binary::read::io::decompress::{self, Method};
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::scan::{Effort, Scan, check_varieties};
use crate::gpu::{Arch, Sm, Suffix, Vendor};

pub(crate) const MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();

/// No fatbin fits into a gap that is smaller.
pub(crate) const LARGEST_ALIGNMENT: u64 = 64;

const HEADER_SIZE: usize = 16;
const ENTRY_HEADER_SIZE: usize = 64;

// The flags of an entry.
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const ARCH_SPECIFIC: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

/// A cubin without a function is about a kilobyte.
const LARGEST_STUB: u64 = 4096;
const LARGEST_DECOMPRESSED: u64 = 8 << 20;

/// Whether a fatbin's code awaits device linking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linkage {
    Loadable,
    Relocatable,
    /// A fatbin in no section, whose cubins must tell.
    Unknown,
}

/// Reads fatbins that follow each other.
pub(crate) fn read_all(scan: &mut Scan<'_>, mut rest: Region<'_>, linkage: Linkage) -> Result<(), Fault> {
    loop {
        rest = rest.after_padding()?;
        if rest.is_empty() {
            return Ok(());
        }
        let header = rest.fields(0, HEADER_SIZE, "a fatbin's header")?;
        let header_size = u64::from(header.u16(6));
        if !header.bytes().starts_with(MAGIC) || header_size < HEADER_SIZE as u64 {
            return Err(Fault::damaged("where a fatbin should start, there is none"));
        }
        let entries = rest.part(header_size, header.u64(8), "a fatbin")?;
        read_one(scan, entries, linkage)?;
        rest = rest.rest(header_size + entries.len());
    }
}

/// The length of the fatbin at the start of `rest`.
pub(crate) fn length(rest: Region<'_>) -> Result<u64, Fault> {
    let header = rest.fields(0, HEADER_SIZE, "a fatbin's header")?;
    Ok(header.u64(8).saturating_add(header.u16(6).into()))
}

fn read_one(scan: &mut Scan<'_>, mut entries: Region<'_>, linkage: Linkage) -> Result<(), Fault> {
    let mut images: Vec<(GpuCode, Size)> = Vec::new();
    // One command made all entries, so the first cubin speaks for the fatbin.
    let mut sample: Option<Cubin> = None;
    let mut has_seen_cubin = false;
    // The stub that nvcc adds to each link has an empty cubin for each architecture, and never any PTX.
    let mut is_stub = true;
    while !entries.is_empty() {
        let entry = Entry::take(&mut entries)?;
        let Some(kind) = entry.kind() else {
            let number = entry.kind_number;
            scan.warn(&format!(
                "it has fatbin entries of kind {number}, which are neither listed nor judged"
            ));
            continue;
        };
        images.push((entry.code(kind)?, entry.size()));
        check_varieties(images.len())?;
        let is_first_cubin = kind == ImageKind::Cubin && !has_seen_cubin;
        has_seen_cubin |= is_first_cubin;
        let is_of_interest = is_first_cubin || (is_stub && kind == ImageKind::Cubin);
        let cubin =
            if is_of_interest && is_worth_opening(scan, &entry, linkage) { entry.open(scan)? } else { None };
        is_stub &= cubin.as_ref().is_some_and(|cubin| cubin.is_stub);
        if is_first_cubin {
            sample = cubin;
        }
    }
    let relocatable = match linkage {
        Linkage::Loadable => false,
        Linkage::Relocatable => true,
        Linkage::Unknown => sample.as_ref().is_some_and(|cubin| cubin.is_relocatable),
    };
    // Where this fatbin was not asked, it is taken to be like the one before it.
    scan.toolkit = sample.as_ref().and_then(|cubin| cubin.code.made_by).or(scan.toolkit);
    let mut container = Container::new(Vendor::Nvidia);
    for (code, size) in images {
        scan.add_image(&code, size, relocatable)?;
        container.codes.insert(GpuCode { made_by: scan.toolkit, ..code });
    }
    if relocatable || container.codes.is_empty() {
        return Ok(());
    }
    if is_stub {
        container.role = Role::Stub;
    }
    scan.add_container(container)
}

/// Opening a cubin takes time, so it is done only where that can change an answer.
fn is_worth_opening(scan: &Scan<'_>, entry: &Entry<'_>, linkage: Linkage) -> bool {
    let size = entry.uncompressed_size();
    if size > LARGEST_DECOMPRESSED && entry.compression().is_some() {
        return false;
    }
    match (linkage, scan.options.effort) {
        (Linkage::Relocatable, _) => false,
        (Linkage::Unknown, _) | (Linkage::Loadable, Effort::WholeFile) => true,

        (Linkage::Loadable, Effort::UsualSections) => size <= LARGEST_STUB,
    }
}

struct Entry<'a> {
    kind_number: u16,
    sm_number: u32,
    ptx_isa: Release,
    flags: u64,
    /// These two sizes count only if the payload is compressed.
    packed_size: u32,
    unpacked_size: u64,
    payload: Region<'a>,
}

impl<'a> Entry<'a> {
    /// Takes the first entry off `entries`.
    fn take(entries: &mut Region<'a>) -> Result<Self, Fault> {
        let header = entries.fields(0, ENTRY_HEADER_SIZE, "a fatbin entry's header")?;
        let (header_size, payload_size) = (u64::from(header.u32(0x04)), header.u64(0x08));
        if header_size < ENTRY_HEADER_SIZE as u64 {
            return Err(Fault::damaged(format!("a fatbin entry's header claims {header_size} bytes")));
        }
        let payload = entries.part(header_size, payload_size, "a fatbin entry")?;
        *entries = entries.rest(header_size + payload_size);
        Ok(Self {
            kind_number: header.u16(0x00),
            packed_size: header.u32(0x10),
            ptx_isa: Release::new(header.u16(0x1a), header.u16(0x18)),
            sm_number: header.u32(0x1c),
            flags: header.u64(0x28),
            unpacked_size: header.u64(0x38),
            payload,
        })
    }

    fn kind(&self) -> Option<ImageKind> {
        match self.kind_number {
            1 => Some(ImageKind::Ptx),
            2 => Some(ImageKind::Cubin),
            8 => Some(ImageKind::Lto),
            _ => None,
        }
    }

    fn has_flag(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    fn code(&self, kind: ImageKind) -> Result<GpuCode, Fault> {
        let number = self.sm_number;
        let Ok(number) = u16::try_from(number) else {
            return Err(Fault::damaged(format!("a fatbin entry claims the architecture {number}")));
        };
        let suffix = if self.has_flag(ARCH_SPECIFIC) {
            Suffix::Arch
        } else if self.has_flag(FAMILY) {
            Suffix::Family
        } else {
            Suffix::Plain
        };
        let mut code = GpuCode::new(ImageArch::Known(Arch::Nvidia(Sm::new(number, suffix))), kind);
        code.is_zstd = self.has_flag(ZSTD);
        if kind == ImageKind::Ptx {
            code.ptx_isa = Some(self.ptx_isa);
        }
        Ok(code)
    }

    fn compression(&self) -> Option<Method> {
        if self.has_flag(ZSTD) {
            Some(Method::Zstd)
        } else if self.has_flag(LZ4) {
            Some(Method::Lz4Block)
        } else {
            None
        }
    }

    fn size(&self) -> Size {
        Size { uncompressed: self.uncompressed_size(), ..Size::plain(self.payload.len()) }
    }

    fn uncompressed_size(&self) -> u64 {
        if self.compression().is_some() { self.unpacked_size } else { self.payload.len() }
    }

    /// The cubin in it. `None` for the encodings that NVIDIA's own libraries use, which are not public.
    fn open(&self, scan: &Scan<'_>) -> Result<Option<Cubin>, Fault> {
        let size = self.uncompressed_size() as usize;
        let bytes = match self.compression() {
            Some(method) => {
                let compressed = self.payload.part(0, self.packed_size.into(), "a compressed cubin")?;
                decompress::prefix(compressed, method, size, scan.budget)?
            }
            // A cubin is read from both ends, and going back in a stream is slow.
            None if self.payload.is_sequential() && self.payload.len() <= LARGEST_DECOMPRESSED => {
                self.payload.prefix(size)?
            }
            None => return cubin_in(self.payload),
        };
        cubin_in(Region::of_bytes(&bytes))
    }
}

fn cubin_in(region: Region<'_>) -> Result<Option<Cubin>, Fault> {
    if region.prefix(elf_header::MAGIC.len())? != elf_header::MAGIC {
        return Ok(None);
    }
    cubin::read(region).map(Some)
}
