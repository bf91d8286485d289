//! Which images of one fatbin, bundle or `.kpack` entry are asked for their kernels.
//!
//! Unpacking every image of a large library takes several times as long as all the rest, and the images of one source
//! nearly always have the same kernels. So a verdict rests on a sample, and only a listing opens them all.

use crate::binary::gpu_code::GpuCode;
use crate::binary::kernels::{Definition, OpenedImage};
use crate::binary::read::effort::Effort;
use crate::binary::read::io::budget::check_expansion;

/// Beside the one that is needed, images are in the sample as long as they have no more bytes than this together.
const ALLOWANCE: u64 = 256 << 10;
/// An image is unpacked in memory.
const LARGEST_UNPACKED: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Sample,
    Listing,
}

pub(crate) struct Sampling {
    effort: Effort,
    bytes_so_far: u64,
    pub images: Vec<OpenedImage>,
}

impl Sampling {
    pub fn new(effort: Effort) -> Self {
        Self { effort, bytes_so_far: 0, images: Vec::new() }
    }

    /// Why the next image is to be opened, if it is. `is_needed` says that it is the one to speak for the rest.
    pub fn purpose(&mut self, bytes: u64, is_needed: bool) -> Option<Purpose> {
        self.bytes_so_far = self.bytes_so_far.saturating_add(bytes);
        match self.effort {
            Effort::UsualSections => None,
            _ if is_needed || self.bytes_so_far <= ALLOWANCE => Some(Purpose::Sample),
            Effort::WholeFile => None,
            Effort::EveryKernel => Some(Purpose::Listing),
        }
    }

    pub fn has_sample(&self) -> bool {
        self.images.iter().any(|image| image.is_sample)
    }

    pub fn add(&mut self, code: &GpuCode, kernels: Option<Vec<Definition>>, purpose: Purpose) {
        let is_sample = purpose == Purpose::Sample;
        self.images.extend(kernels.map(|kernels| OpenedImage { code: code.clone(), kernels, is_sample }));
    }
}

pub(crate) fn can_unpack(packed: u64, unpacked: u64) -> bool {
    unpacked <= LARGEST_UNPACKED && check_expansion(packed, unpacked).is_ok()
}
