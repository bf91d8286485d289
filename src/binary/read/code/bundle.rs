//! clang's offload bundles, plain and compressed.

use super::label;
use super::sampling::{Purpose, Sampling, can_unpack};
use crate::binary::gpu_code::{Container, GpuCode, ImageArch, ImageKind, Size};
use crate::binary::read::effort::Effort;
use crate::binary::read::io::decompress::{self, Method};
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::scan::Scan;
use crate::gpu::{Arch, Isa, Packing, Vendor};

pub(crate) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(crate) const COMPRESSED_MAGIC: &[u8] = b"CCOB";

const MOST_ENTRIES: u64 = 1024;
const LONGEST_LABEL: u64 = 200;
/// How much of a compressed bundle is decompressed at first: the largest table, and in practice the first image's header.
const PEEK: u64 = 256 << 10;
/// The bytes that tell what an image is.
const IMAGE_HEADER_SIZE: u64 = 64;
pub(crate) const ALIGNMENT: u64 = 4096;

/// Reads bundles that follow each other.
pub(crate) fn read_all(scan: &mut Scan<'_>, mut rest: Region<'_>) -> Result<(), Fault> {
    loop {
        rest = rest.after_padding()?;
        if rest.is_empty() {
            return Ok(());
        }
        rest = rest.rest(read_one(scan, rest)?);
    }
}

/// Reads the bundle at the start of `rest`, and gives its length.
pub(crate) fn read_one(scan: &mut Scan<'_>, rest: Region<'_>) -> Result<u64, Fault> {
    let magic = rest.prefix(MAGIC.len())?;
    if magic == MAGIC {
        let table = Table::read(rest, rest.len(), scan.options.effort)?;
        read_images(scan, &table, rest, table.bundle_length)?;
        Ok(table.bundle_length)
    } else if magic.starts_with(COMPRESSED_MAGIC) {
        read_compressed(scan, rest)
    } else {
        Err(Fault::damaged("where an offload bundle should start, there is none"))
    }
}

/// What each version of a compressed bundle's header keeps in another place.
struct Sizes {
    header_size: u64,
    /// With the header.
    length: u64,
    plain_length: u64,
}

/// Gives the length of the compressed bundle.
fn read_compressed(scan: &mut Scan<'_>, rest: Region<'_>) -> Result<u64, Fault> {
    let header = rest.fields(0, 24, "a compressed bundle's header")?;
    let method = match header.u16(6) {
        0 => Method::Zlib,
        1 => Method::Zstd,
        method => {
            return Err(Fault::unreadable(format!(
                "its bundle is compressed by the unknown method {method}"
            )));
        }
    };
    let Sizes { header_size, length, plain_length } = match header.u16(4) {
        1 => Sizes {
            header_size: 20,
            length: offset_of_next_bundle(rest)?,
            plain_length: header.u32(8).into(),
        },
        2 => Sizes { header_size: 24, length: header.u32(8).into(), plain_length: header.u32(12).into() },
        3 => Sizes { header_size: 32, length: header.u64(8), plain_length: header.u64(16) },
        version => {
            return Err(Fault::unreadable(format!(
                "its compressed bundle has version {version}, and 1 to 3 are known"
            )));
        }
    };
    let data = rest.part(0, length, "a compressed bundle")?.rest(header_size);
    let mut start = decompress::prefix(data, method, plain_length.min(PEEK) as usize, scan.budget)?;
    if !start.starts_with(MAGIC) {
        return Err(Fault::damaged("its compressed bundle holds no bundle"));
    }
    let table = Table::read(Region::of_bytes(&start), plain_length, scan.options.effort)?;
    let ends = table.entries.iter().filter(|entry| entry.purpose.is_some()).map(Entry::end);
    if let Some(end) = ends.filter(|&end| end > PEEK && can_unpack(length, end)).max() {
        start = decompress::prefix(data, method, end as usize, scan.budget)?;
    }
    read_images(scan, &table, Region::of_bytes(&start), length)?;
    Ok(length)
}

/// Version 1 does not give its length, so it ends where the next bundle starts.
fn offset_of_next_bundle(rest: Region<'_>) -> Result<u64, Fault> {
    for offset in (ALIGNMENT..rest.len()).step_by(ALIGNMENT as usize) {
        let magic = rest.rest(offset).prefix(MAGIC.len())?;
        if magic == MAGIC || magic.starts_with(COMPRESSED_MAGIC) {
            return Ok(offset);
        }
    }
    Ok(rest.len())
}

/// Of the bundle, `start` is at hand. All of it takes `stored` bytes in the file.
fn read_images(scan: &mut Scan<'_>, table: &Table, start: Region<'_>, stored: u64) -> Result<(), Fault> {
    let mut sampling = Sampling::new(scan.options.effort);
    let mut container = Container::new(Vendor::Amd);
    let mut is_loadable = false;
    let mut previous: Option<GpuCode> = None;
    for entry in &table.entries {
        // So that no option changes a verdict, what is unpacked only for a listing tells nothing else.
        let is_seen = start.len() == stored || entry.purpose == Some(Purpose::Sample) || entry.offset < PEEK;
        let code = entry.code(if is_seen { start } else { start.rest(start.len()) }, previous)?;
        previous = if entry.is_spirv() { None } else { Some(code.clone()) };
        // The runtime compiles SPIR-V when it loads. Any other bitcode awaits a link.
        let relocatable = code.kind == ImageKind::Bitcode && !entry.is_spirv();
        let share = u128::from(entry.size) * u128::from(stored) / u128::from(table.bundle_length.max(1));
        scan.add_image(&code, Size { compressed: share as u64, ..Size::plain(entry.size) }, relocatable)?;
        if relocatable {
            scan.add_packing(Packing::Bundle);
        }
        is_loadable |= !relocatable;
        container.vendor = code.vendor();
        if !entry.is_true_label_of(&code) {
            // The runtime picks by label and then fails to load, so it serves neither GPU.
            let (real, claimed) = (code.name(), GpuCode::new(entry.label.clone(), code.kind).name());
            scan.warn(&format!("a bundle labels its {real} code as {claimed}, so no runtime can use it"));
        } else if !relocatable {
            if let Some(purpose) = entry.purpose.filter(|_| entry.end() <= start.len()) {
                // Entries may share an image.
                scan.budget.spend(entry.size)?;
                let image = start.part(entry.offset, entry.size, "a bundle's image")?;
                let real = label::read_image(image, &entry.label)?;
                sampling.add(&code, label::kernels_in(image, &real)?, purpose);
            }
            container.codes.insert(code);
        }
    }
    if is_loadable { scan.add_loadable(container, &sampling.images) } else { Ok(()) }
}

struct Table {
    /// Those that hold GPU code, in file order.
    entries: Vec<Entry>,
    bundle_length: u64,
}

impl Table {
    /// Of a bundle that has at most `room` bytes.
    fn read(start: Region<'_>, room: u64, effort: Effort) -> Result<Self, Fault> {
        let count = start.fields(24, 8, "a bundle's header")?.u64(0);
        if count > MOST_ENTRIES {
            return Err(Fault::damaged(format!(
                "a bundle claims {count} entries, past the limit of {MOST_ENTRIES}"
            )));
        }
        let (mut position, mut end_of_images, mut entries) = (32, 0, Vec::new());
        for _ in 0..count {
            let row = start.fields(position, 24, "a bundle's table")?;
            let (offset, size, label_length) = (row.u64(0), row.u64(8), row.u64(16));
            if label_length > LONGEST_LABEL {
                return Err(Fault::damaged(format!("a bundle entry's label claims {label_length} bytes")));
            }
            let text = start.fields(position + 24, label_length as usize, "a bundle entry's label")?;
            let text = String::from_utf8_lossy(text.bytes());
            position += 24 + label_length;
            match offset.checked_add(size) {
                Some(end) if end <= room => end_of_images = end_of_images.max(end),
                _ => return Err(Fault::damaged(format!("the bundle entry {text} reaches past the end"))),
            }
            if size > 0
                && !text.starts_with("host-")
                && let Some(label) = label::arch_in(&text)
            {
                entries.push(Entry { offset, size, label, purpose: None });
            }
        }
        entries.sort_by_key(|entry| entry.offset);
        let mut sampling = Sampling::new(effort);
        for (index, entry) in entries.iter_mut().filter(|entry| !entry.is_spirv()).enumerate() {
            entry.purpose = sampling.purpose(entry.size, index == 0);
        }
        Ok(Self { entries, bundle_length: end_of_images.max(position) })
    }
}

struct Entry {
    offset: u64,
    size: u64,
    label: ImageArch,
    /// Why its kernels are read, if they are.
    purpose: Option<Purpose>,
}

impl Entry {
    fn end(&self) -> u64 {
        self.offset + self.size
    }

    fn is_spirv(&self) -> bool {
        matches!(self.label, ImageArch::Known(Arch::Amd(id)) if id.isa() == Isa::SpirV)
    }

    /// One command made all images of a bundle, so one that lies beyond `start` is taken to be like the previous.
    fn code(&self, start: Region<'_>, previous: Option<GpuCode>) -> Result<GpuCode, Fault> {
        let label = self.label.clone();
        if self.offset + self.size.min(IMAGE_HEADER_SIZE) <= start.len() {
            let code = label::read_image(start.rest(self.offset), &label)?;
            // For a processor that is not known, the label is a better name than the ELF machine number.
            let is_unknown = matches!((&code.arch, &label), (ImageArch::NewAmd(_), ImageArch::NewAmd(_)));
            return Ok(if is_unknown { GpuCode { arch: label, ..code } } else { code });
        }
        Ok(match previous {
            _ if self.is_spirv() => GpuCode::new(label, ImageKind::Bitcode),
            Some(previous) => GpuCode { arch: label, ..previous },
            None => GpuCode::new(label, ImageKind::CodeObject),
        })
    }

    fn is_true_label_of(&self, code: &GpuCode) -> bool {
        match (&code.arch, &self.label) {
            (ImageArch::Known(real), ImageArch::Known(claimed)) => real.runs_on(*claimed),
            (ImageArch::Known(_), ImageArch::NewAmd(_)) => false,
            (ImageArch::NewAmd(_), _) => true,
        }
    }
}
