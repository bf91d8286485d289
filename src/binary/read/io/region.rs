//! Bounds-checked reading from files, memory and compressed streams alike.

use std::io::{self, Read, Seek, SeekFrom};

use rawzip::{FileReader, ReaderAt};

use super::fault::Fault;

/// Bytes that can be read at any offset. Callers stay within its length.
pub(crate) trait RandomAccess: Sync {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Fault>;

    /// How many of the `wanted` bytes at `offset` are there. Only a stream can end before its region does.
    fn available(&self, _offset: u64, wanted: u64) -> Result<u64, Fault> {
        Ok(wanted)
    }

    /// Whether going back is slow, so that it should be read in order and by one thread.
    fn is_sequential(&self) -> bool {
        false
    }
}

// We avoid mmap: every page that it touches, and its neighbours, would count as resident memory.
impl RandomAccess for FileReader {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Fault> {
        self.read_exact_at(buffer, offset).map_err(Fault::unreadable)
    }
}

impl RandomAccess for Vec<u8> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Fault> {
        buffer.copy_from_slice(&self[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

/// A run of bytes. Nothing outside it can be read through it.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    source: &'a dyn RandomAccess,
    start: u64,
    length: u64,
}

impl<'a> Region<'a> {
    pub fn new(source: &'a dyn RandomAccess, length: u64) -> Self {
        Self { source, start: 0, length }
    }

    pub fn of_bytes(bytes: &'a Vec<u8>) -> Self {
        Self::new(bytes, bytes.len() as u64)
    }

    pub fn len(self) -> u64 {
        self.length
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// Whether an archive around it, or a checksum, shows that it has its full length.
    pub fn is_vouched_for(self) -> bool {
        self.start > 0 || self.is_sequential()
    }

    pub fn is_sequential(self) -> bool {
        self.source.is_sequential()
    }

    /// The part that the file calls `what`, if it is really there.
    pub fn part(self, offset: u64, length: u64, what: &str) -> Result<Self, Fault> {
        match offset.checked_add(length) {
            Some(end) if end <= self.length => Ok(Self { start: self.start + offset, length, ..self }),
            _ => Err(Fault::damaged(format!(
                "{what} ({length} bytes at offset {offset}) reaches past the end, at {}",
                self.length
            ))),
        }
    }

    /// Everything from `offset` on.
    pub fn rest(self, offset: u64) -> Self {
        let offset = offset.min(self.length);
        Self { start: self.start + offset, length: self.length - offset, ..self }
    }

    /// The first `most` bytes, or all if there are fewer.
    pub fn prefix(self, most: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; self.length.min(most as u64) as usize];
        self.source.read_at(&mut bytes, self.start)?;
        Ok(bytes)
    }

    /// The same into a buffer that is used again and again.
    pub fn prefix_into(self, buffer: &mut [u8]) -> Result<&[u8], Fault> {
        let length = self.length.min(buffer.len() as u64) as usize;
        self.source.read_at(&mut buffer[..length], self.start)?;
        Ok(&buffer[..length])
    }

    /// A header or a record, which the file calls `what`.
    pub fn fields(self, offset: u64, length: usize, what: &str) -> Result<Fields, Fault> {
        Ok(Fields(self.part(offset, length as u64, what)?.prefix(length)?))
    }

    /// Everything after the zeros that a linker puts between the pieces of a section.
    pub fn after_padding(mut self) -> Result<Self, Fault> {
        let mut step = 16;
        while self.length > 0 {
            let bytes = self.prefix(step)?;
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            self = self.rest(zeros as u64);
            if zeros < bytes.len() {
                break;
            }
            step = (step * 16).min(1 << 16);
        }
        Ok(self)
    }

    pub fn reader(self) -> RegionReader<'a> {
        RegionReader { region: self, position: 0 }
    }

    fn read_some(self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let rest = self.rest(offset);
        let wanted = rest.length.min(buffer.len() as u64);
        let length = self.source.available(rest.start, wanted).map_err(io::Error::other)? as usize;
        self.source.read_at(&mut buffer[..length], rest.start).map_err(io::Error::other)?;
        Ok(length)
    }
}

impl ReaderAt for Region<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.read_some(buffer, offset)
    }
}

/// Little-endian fields at fixed offsets within bytes of a known length.
pub(crate) struct Fields(Vec<u8>);

impl Fields {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn u8(&self, offset: usize) -> u8 {
        self.0[offset]
    }

    pub fn u16(&self, offset: usize) -> u16 {
        u16::from_le_bytes(self.array(offset))
    }

    pub fn u32(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.array(offset))
    }

    pub fn u64(&self, offset: usize) -> u64 {
        u64::from_le_bytes(self.array(offset))
    }

    fn array<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[offset + index])
    }
}

pub(crate) struct RegionReader<'a> {
    region: Region<'a>,
    position: u64,
}

impl Read for RegionReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.region.read_some(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for RegionReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(delta) => self.region.length.checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
