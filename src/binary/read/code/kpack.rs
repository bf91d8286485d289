//! ROCm's `.kpack` files, which hold the code objects that a build has moved out of its libraries.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::sampling::{Sampling, can_unpack};
use super::{elf_header, label};
use crate::binary::gpu_code::{GpuCode, ImageArch, ImageKind, Size};
use crate::binary::read::io::decompress::{self, Method};
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::package::tree::{KpackReference, PackedBundle};
use crate::binary::read::scan::{Scan, check_varieties};

pub(crate) const MAGIC: &[u8] = b"KPAK";

const LARGEST_TABLE: u64 = 16 << 20;

#[derive(Deserialize)]
struct Table {
    compression_scheme: String,
    /// By a library's name with the number of one of its bundles, such as `lib/x.so#0`, and then by processor.
    toc: BTreeMap<String, BTreeMap<String, Entry>>,
    #[serde(default)]
    blobs: Vec<Blob>,
    #[serde(default)]
    zstd_offset: u64,
    #[serde(default)]
    zstd_size: u64,
}

#[derive(Deserialize)]
struct Entry {
    /// Which blob or frame it is.
    ordinal: usize,
    original_size: u64,
}

#[derive(Deserialize)]
struct Blob {
    offset: u64,
    size: u64,
}

pub(crate) fn read(scan: &mut Scan<'_>, file: Region<'_>) -> Result<(), Fault> {
    let header = file.fields(0, 16, "a .kpack header")?;
    if header.u32(4) != 1 {
        return Err(Fault::unreadable(format!(
            "it is a .kpack of version {}, and 1 is known",
            header.u32(4)
        )));
    }
    let table: Table = message_pack(file.rest(header.u64(8)), "its table of contents")?;
    let (payloads, is_compressed) = match table.compression_scheme.as_str() {
        "none" => {
            let blobs = table.blobs.iter().map(|blob| file.part(blob.offset, blob.size, "a code object"));
            (blobs.collect::<Result<_, _>>()?, false)
        }
        "zstd-per-kernel" => {
            (frames(file.part(table.zstd_offset, table.zstd_size, "its code")?, scan)?, true)
        }
        other => return Err(Fault::unreadable(format!("it is compressed by the unknown scheme `{other}`"))),
    };
    let mut entries: Vec<(&String, &String, &Entry)> = table
        .toc
        .iter()
        .flat_map(|(key, codes)| codes.iter().map(move |(arch, entry)| (key, arch, entry)))
        .collect();
    // In the order of the file, since it may lie in a compressed stream.
    entries.sort_by_key(|(_, _, entry)| entry.ordinal);
    let mut bundles: IndexMap<&String, (PackedBundle, Sampling)> = IndexMap::new();
    for (key, label, entry) in entries {
        let (Some(&payload), Some(arch)) = (payloads.get(entry.ordinal), label::arch_in(label)) else {
            return Err(Fault::damaged(format!("its table of contents is wrong about {label} of {key}")));
        };
        let (bundle, sampling) = bundles
            .entry(key)
            .or_insert_with(|| (PackedBundle::default(), Sampling::new(scan.options.effort)));
        let size = Size { uncompressed: entry.original_size, ..Size::plain(payload.len()) };
        bundle.images.push((code_of(scan, payload, size, is_compressed, arch, sampling)?, size));
        check_varieties(bundle.images.len())?;
    }
    for (key, (bundle, sampling)) in bundles {
        scan.node.packed.insert(key.clone(), PackedBundle { opened: sampling.images, ..bundle });
    }
    Ok(())
}

/// The runtime picks by the label alone. So that stands, and the image adds only its kernels and its version.
fn code_of(
    scan: &Scan<'_>,
    payload: Region<'_>,
    size: Size,
    is_compressed: bool,
    arch: ImageArch,
    sampling: &mut Sampling,
) -> Result<GpuCode, Fault> {
    let mut code = GpuCode::new(arch, ImageKind::CodeObject);
    let purpose = sampling.purpose(size.uncompressed, !sampling.has_sample());
    let Some(purpose) = purpose.filter(|_| can_unpack(payload.len(), size.uncompressed)) else {
        return Ok(code);
    };
    let unpacked;
    let image = if is_compressed {
        unpacked = decompress::prefix(payload, Method::Zstd, size.uncompressed as usize, scan.budget)?;
        Region::of_bytes(&unpacked)
    } else {
        // Entries may share a blob.
        scan.budget.spend(payload.len())?;
        payload
    };
    if image.prefix(elf_header::MAGIC.len())? == elf_header::MAGIC {
        let real = label::read_image(image, &code.arch)?;
        code.code_object_version = real.code_object_version;
        sampling.add(&code, label::kernels_in(image, &real)?, purpose);
    }
    Ok(code)
}

/// A count, and then each frame behind its length.
fn frames<'a>(mut rest: Region<'a>, scan: &Scan<'_>) -> Result<Vec<Region<'a>>, Fault> {
    let count = rest.fields(0, 4, "its number of code objects")?.u32(0);
    rest = rest.rest(4);
    let mut frames = Vec::new();
    for _ in 0..count {
        scan.budget.admit_member(frames.len())?;
        let length = rest.fields(0, 4, "a code object's length")?.u32(0).into();
        frames.push(rest.part(4, length, "a code object")?);
        rest = rest.rest(4 + length);
    }
    Ok(frames)
}

/// The section by which a library finds its code again.
pub(crate) fn read_reference(section: Region<'_>) -> Result<KpackReference, Fault> {
    #[derive(Deserialize)]
    struct Marker {
        kernel_name: String,
        kpack_search_paths: Vec<String>,
    }
    let marker: Marker = message_pack(section, "its reference to a .kpack")?;
    Ok(KpackReference { library: marker.kernel_name, search_paths: marker.kpack_search_paths })
}

fn message_pack<T: DeserializeOwned>(bytes: Region<'_>, what: &str) -> Result<T, Fault> {
    let mut reader = rmp_serde::Deserializer::new(BufReader::new(bytes.reader().take(LARGEST_TABLE)));
    reader.set_max_depth(32);
    T::deserialize(&mut reader).map_err(|error| match bytes.len() {
        ..=LARGEST_TABLE => Fault::damaged(format!("{what} cannot be read ({error})")),
        _ => Fault::past_limit(format!("{what} is past the limit of {} MiB", LARGEST_TABLE >> 20)),
    })
}
