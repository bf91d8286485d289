//! The start of a compressed fatbin entry or bundle.

use std::io::{BufReader, Read};

use flate2::bufread::ZlibDecoder;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::budget::Budget;
use super::fault::Fault;
use super::region::Region;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Zlib,
    Zstd,
    /// Has no way to stop early, so `length` must be all of it.
    Lz4Block,
}

/// The first `length` bytes of what `data` decompresses to.
pub(crate) fn prefix(
    data: Region<'_>,
    method: Method,
    length: usize,
    budget: &Budget<'_>,
) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    prefix_in(&mut bytes, data, method, length, budget)?;
    Ok(bytes)
}

/// The same in a buffer that serves many images, since fresh memory costs a good part of what LZ4 does.
pub(crate) fn prefix_in<'a>(
    buffer: &'a mut Vec<u8>,
    data: Region<'_>,
    method: Method,
    length: usize,
    budget: &Budget<'_>,
) -> Result<Region<'a>, Fault> {
    budget.spend(length as u64)?;
    buffer.reserve_exact(length.saturating_sub(buffer.len()));
    buffer.resize(length.max(buffer.len()), 0);
    let bytes = &mut buffer[..length];
    // None of the three methods grows its input by this much.
    let input = || data.prefix(length * 2 + 4096);
    let is_filled = match method {
        Method::Zstd => zstd(data, bytes)?,
        Method::Lz4Block => lz4_flex::block::decompress_into(&input()?, bytes).ok() == Some(length),
        Method::Zlib => ZlibDecoder::new(&input()?[..]).read_exact(bytes).is_ok(),
    };
    if !is_filled {
        return Err(Fault::damaged("its compressed data cannot be decompressed"));
    }
    Region::of_bytes(buffer).part(0, length as u64, "a compressed image")
}

const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// A decoder holds back a whole window of output until the frame ends, and LLVM sets the window to the size of
/// the bundle. The first blocks can only refer to each other, so they are decoded as a small frame of their own.
fn zstd(data: Region<'_>, bytes: &mut [u8]) -> Result<bool, Fault> {
    let header = data.fields(0, 5, "a zstd header")?;
    let descriptor = header.u8(4);
    let needs_dictionary = descriptor & 3 != 0;
    if !header.bytes().starts_with(ZSTD_MAGIC) || needs_dictionary {
        return Ok(false);
    }
    // The rest of the frame's header is its window and its size, each of which may be left out.
    let is_single_segment = descriptor & 0x20 != 0;
    let window_field = if is_single_segment { 0 } else { 1 };
    let size_field = match descriptor >> 6 {
        0 if is_single_segment => 1,
        0 => 0,
        exponent => 1 << exponent,
    };
    Ok(first_zstd_blocks(data.rest(5 + window_field + size_field), bytes).is_some())
}

fn first_zstd_blocks(blocks: Region<'_>, bytes: &mut [u8]) -> Option<()> {
    const LARGEST_BLOCK: usize = 128 << 10;
    const EMPTY_LAST_BLOCK: &[u8] = &[1, 0, 0];
    let length = bytes.len();
    let window_exponent = (length + LARGEST_BLOCK).next_power_of_two().ilog2() as u8 - 10;
    let small_header = [ZSTD_MAGIC, &[0, window_exponent << 3]].concat();

    let mut decoder = FrameDecoder::new();
    decoder.reset(small_header.as_slice()).ok()?;
    let has_ended = decoder
        .decode_blocks(BufReader::new(blocks.reader()), BlockDecodingStrategy::UptoBytes(length))
        .ok()?;
    if !has_ended {
        decoder.decode_blocks(EMPTY_LAST_BLOCK, BlockDecodingStrategy::All).ok()?;
    }
    decoder.read_exact(bytes).ok()
}
