//! Wheels and other zip files, streamed member by member.

use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use crate::binary::read::io::budget::{Budget, check_expansion};
use crate::binary::read::io::codec::Codec;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::read::io::stream::Stream;
use crate::binary::read::package::tree::joined;

pub(crate) const MAGIC: &[u8] = b"PK\x03\x04";

pub(crate) struct Zip<'a> {
    region: Region<'a>,
    archive: ZipArchive<Region<'a>>,
    /// All but the folders.
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub name: String,
    /// Its length once it is unpacked.
    pub length: u64,
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
    checksum: u32,
}

impl<'a> Zip<'a> {
    pub fn open(region: Region<'a>, budget: &Budget<'_>) -> Result<Self, Fault> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = ZipLocator::new()
            .locate_in_reader(region, &mut buffer, region.len())
            .map_err(|(_, error)| broken(error))?;
        let mut entries = archive.entries(&mut buffer);
        let (mut members, mut count) = (Vec::new(), 0);
        while let Some(entry) = entries.next_entry().map_err(broken)? {
            budget.admit_member(count)?;
            count += 1;
            let name = joined("", &String::from_utf8_lossy(entry.file_path().as_ref()));
            budget.spend(name.len() as u64)?;
            if !entry.is_dir() {
                members.push(Member {
                    name,
                    length: entry.uncompressed_size_hint(),
                    place: entry.wayfinder(),
                    method: entry.compression_method(),
                    is_encrypted: entry.flags().is_encrypted(),
                    checksum: entry.crc32(),
                });
            }
        }
        if (count as u64) < archive.entries_hint() {
            return Err(Fault::damaged("its list of members ends early"));
        }
        Ok(Self { region, archive, members })
    }

    /// Gives a member's contents to `read`, and then checks all of them against the checksum.
    pub fn unpack(
        &self,
        member: &Member,
        budget: &Budget<'_>,
        read: impl FnOnce(Region<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (start, end) = self.archive.get_entry(member.place).map_err(broken)?.compressed_data_range();
        let data = self.region.part(start, end.saturating_sub(start), "its data")?;
        if member.is_encrypted {
            return Err(Fault::unreadable("it is encrypted"));
        }
        let checksum = if member.method == CompressionMethod::STORE {
            read(data)?;
            budget.spend(data.len())?;
            checksum_of(data)?
        } else {
            check_expansion(data.len(), member.length)?;
            // Members may share their data, so even the compressed bytes are paid for.
            budget.spend(data.len())?;
            let stream = Stream::new(data, codec_of(member.method)?, budget);
            read(Region::new(&stream, member.length))?;
            let measured = stream.measure()?;
            if measured.length != member.length {
                return Err(Fault::damaged(format!(
                    "it has {} bytes, not {}",
                    measured.length, member.length
                )));
            }
            measured.crc32
        };
        if checksum != member.checksum {
            return Err(Fault::damaged("its checksum does not match its contents"));
        }
        Ok(())
    }
}

fn codec_of(method: CompressionMethod) -> Result<Codec, Fault> {
    match method.as_u16() {
        8 => Ok(Codec::Deflate),
        12 => Ok(Codec::Bzip2),
        93 => Ok(Codec::Zstd),
        95 => Ok(Codec::Xz),
        _ => Err(Fault::unreadable(format!("it is compressed by {method}, which this tool cannot read"))),
    }
}

fn broken(error: rawzip::Error) -> Fault {
    Fault::damaged(format!("it is a truncated or broken zip file ({error})"))
}

fn checksum_of(mut data: Region<'_>) -> Result<u32, Fault> {
    let mut hasher = crc32fast::Hasher::new();
    let mut buffer = vec![0; data.len().min(1 << 18) as usize];
    while !data.is_empty() {
        let bytes = data.prefix_into(&mut buffer)?;
        hasher.update(bytes);
        data = data.rest(bytes.len() as u64);
    }
    Ok(hasher.finalize())
}
