//! Compressed data that can be read at any offset, in constant memory.
//!
//! A decoder only goes forward, but an ELF file keeps its section table at its end. So a few decoders run through
//! the same data, one behind the other, and each keeps a window of recent bytes for short steps back.

use std::io::{ErrorKind, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::budget::{Budget, check_expansion};
use super::codec::{Codec, Decoder};
use super::fault::Fault;
use super::region::{RandomAccess, Region};

const WINDOW: usize = 1 << 20;
const FIRST_STEP: usize = 4 << 10;
const LARGEST_STEP: usize = 256 << 10;
/// A library in a wheel in a compressed tar needs three.
const MOST_CURSORS: usize = 4;
/// The length of a region whose end shows only when it is reached.
const ENDLESS: u64 = u64::MAX / 4;

struct Cursor<'a> {
    decoder: Decoder<'a>,
    produced: u64,
    /// The bytes just before `produced`.
    window: Vec<u8>,
}

impl Cursor<'_> {
    fn window_start(&self) -> u64 {
        self.produced - self.window.len() as u64
    }
}

#[derive(Default)]
struct Progress<'a> {
    /// The one that was used last stands last.
    cursors: Vec<Cursor<'a>>,
    checksum: crc32fast::Hasher,
    /// How many bytes the checksum covers. A second pass over them adds nothing to it.
    checked: u64,
    /// A decoder is not asked again after it has failed.
    fault: Option<Fault>,
}

pub(crate) struct Stream<'a> {
    compressed: Region<'a>,
    codec: Codec,
    budget: &'a Budget<'a>,
    progress: Mutex<Progress<'a>>,
}

/// What is known of a stream once it has been read to its end.
pub(crate) struct Measured {
    pub length: u64,
    pub crc32: u32,
}

impl<'a> Stream<'a> {
    pub fn new(compressed: Region<'a>, codec: Codec, budget: &'a Budget<'a>) -> Self {
        Self { compressed, codec, budget, progress: Mutex::default() }
    }

    /// All of it, for a reader that knows where to stop. Reading past the end is a fault.
    pub fn endless(&self) -> Region<'_> {
        Region::new(self, ENDLESS)
    }

    /// The first `most` bytes, or all if there are fewer.
    pub fn head(&self, most: usize) -> Result<Vec<u8>, Fault> {
        Region::new(self, self.available(0, most as u64)?).prefix(most)
    }

    /// Reads whatever has not been read yet, which makes the decoder verify its own checksum.
    pub fn measure(&self) -> Result<Measured, Fault> {
        let mut progress = self.progress();
        self.select_cursor(&mut progress, ENDLESS);
        while self.advance(&mut progress)? {}
        Ok(Measured { length: progress.checked, crc32: progress.checksum.clone().finalize() })
    }

    fn progress(&self) -> MutexGuard<'_, Progress<'a>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Puts last the cursor that has the shortest way to `offset`, or else a new one.
    fn select_cursor(&self, progress: &mut Progress<'a>, offset: u64) {
        let cursors = &mut progress.cursors;
        let behind = (0..cursors.len()).filter(|&index| cursors[index].window_start() <= offset);
        if let Some(nearest) = behind.max_by_key(|&index| cursors[index].produced) {
            cursors[nearest..].rotate_left(1);
            return;
        }
        if cursors.len() == MOST_CURSORS {
            cursors.remove(0);
        }
        let decoder = self.codec.decoder(self.compressed);
        cursors.push(Cursor { decoder, produced: 0, window: Vec::new() });
    }

    /// Decodes one more step into the selected cursor's window. Says whether there was any more.
    fn advance(&self, progress: &mut Progress<'a>) -> Result<bool, Fault> {
        if let Some(fault) = &progress.fault {
            return Err(fault.clone());
        }
        let outcome = self.decode_step(progress);
        progress.fault = outcome.as_ref().err().cloned();
        outcome
    }

    fn decode_step(&self, progress: &mut Progress<'a>) -> Result<bool, Fault> {
        let Some(cursor) = progress.cursors.last_mut() else { return Ok(false) };
        if cursor.window.len() >= 2 * WINDOW {
            cursor.window.drain(..cursor.window.len() - WINDOW);
        }
        // Most members of a package are small, and of most only the start is wanted.
        let step = cursor.window.len().clamp(FIRST_STEP, LARGEST_STEP);
        let old_length = cursor.window.len();
        cursor.window.resize(old_length + step, 0);
        let decoded = cursor.decoder.read(&mut cursor.window[old_length..]);
        cursor.window.truncate(old_length + decoded.as_ref().map_or(0, |length| *length));
        // The decoder may have failed because a stream around this one ran out of budget.
        self.budget.check()?;
        let produced = cursor.produced;
        let length = decoded.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => {
                Fault::past_limit("its compression needs a window past the limit of 128 MiB")
            }
            _ => Fault::damaged(format!("its compressed data fails after {produced} bytes ({error})")),
        })?;
        cursor.produced += length as u64;
        if cursor.produced > progress.checked {
            let fresh = (cursor.produced - progress.checked) as usize;
            progress.checksum.update(&cursor.window[cursor.window.len() - fresh..]);
            progress.checked = cursor.produced;
        }
        check_expansion(self.compressed.len(), cursor.produced)?;
        self.budget.spend(length as u64)?;
        Ok(length > 0)
    }
}

impl RandomAccess for Stream<'_> {
    fn read_at(&self, mut buffer: &mut [u8], mut offset: u64) -> Result<(), Fault> {
        if buffer.is_empty() {
            return Ok(());
        }
        let mut progress = self.progress();
        self.select_cursor(&mut progress, offset);
        while !buffer.is_empty() {
            let Some(cursor) = progress.cursors.last().filter(|cursor| offset < cursor.produced) else {
                if !self.advance(&mut progress)? {
                    return Err(Fault::damaged(format!(
                        "its compressed data ends early, after {} bytes",
                        progress.checked
                    )));
                }
                continue;
            };
            let available = &cursor.window[(offset - cursor.window_start()) as usize..];
            let length = available.len().min(buffer.len());
            let (filled, rest) = buffer.split_at_mut(length);
            filled.copy_from_slice(&available[..length]);
            (buffer, offset) = (rest, offset + length as u64);
        }
        Ok(())
    }

    fn available(&self, offset: u64, wanted: u64) -> Result<u64, Fault> {
        let mut progress = self.progress();
        if progress.checked < offset + wanted {
            self.select_cursor(&mut progress, ENDLESS);
            while progress.checked < offset + wanted && self.advance(&mut progress)? {}
        }
        Ok(progress.checked.saturating_sub(offset).min(wanted))
    }

    fn is_sequential(&self) -> bool {
        true
    }
}
