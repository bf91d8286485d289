//! The ways in which a whole file, or a member of a zip file, is compressed.

use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::region::Region;

/// Twice what `xz -9` needs. zstd's decoder has the same limit by default.
const MOST_XZ_KIBIBYTES: u32 = 130 << 10;
const INPUT_BUFFER: u64 = 64 << 10;

pub(crate) type Decoder<'a> = Box<dyn Read + Send + 'a>;

#[derive(Clone, Copy)]
pub(crate) enum Codec {
    Deflate,
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Codec {
    pub fn decoder(self, compressed: Region<'_>) -> Decoder<'_> {
        let input =
            BufReader::with_capacity(compressed.len().min(INPUT_BUFFER) as usize, compressed.reader());
        match self {
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(input)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Zstd => Box::new(ZstdFrames { input, frame: FrameDecoder::new() }),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(input, true, MOST_XZ_KIBIBYTES)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        }
    }
}

/// ruzstd reads one frame. Container tools write one for each file, and skippable ones for their index.
struct ZstdFrames<R> {
    input: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.input, one_block).map_err(io::Error::other)?;
                continue;
            }
            if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(io::Error::other("its checksum does not match"));
            }
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_frame()?;
        }
        self.frame.read(buffer)
    }
}

impl<R: BufRead> ZstdFrames<R> {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length, ..
            })) => io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink()).map(drop),
            Err(FrameDecoderError::WindowSizeTooBig { .. }) => Err(io::ErrorKind::OutOfMemory.into()),
            other => other.map_err(io::Error::other),
        }
    }
}
