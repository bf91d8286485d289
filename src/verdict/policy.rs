//! What a project says once of its package: what is optional, and which GPUs must be served.

use std::panic::{RefUnwindSafe, UnwindSafe};

use super::fleet::NamedGpu;
use crate::base::Origin;
use crate::binary::Symbol;
use crate::gpu::Arch;

pub(super) type Pattern<T> = Box<dyn Fn(&T) -> bool + Send + Sync + RefUnwindSafe + UnwindSafe>;

#[derive(Default)]
pub(crate) struct Policy {
    /// These include the next.
    pub required: Vec<NamedGpu>,
    /// For these, PTX is not enough.
    pub(super) native: Vec<Arch>,
    pub(super) optional: Vec<Optional>,
}

/// One `[[optional]]` table. It holds for the kernels that fit all of its lists; an empty list fits all.
pub(super) struct Optional {
    pub files: Vec<(Origin, Pattern<str>)>,
    pub kernels: Vec<(Origin, Pattern<Symbol>)>,
    pub gpus: Vec<Arch>,
}

impl Policy {
    pub(super) fn requires(&self, gpu: Arch) -> bool {
        self.required.iter().any(|named| is_same_chip(named.platform.gpu, gpu))
    }

    pub(super) fn wants_native(&self, gpu: Arch) -> bool {
        self.native.iter().any(|&own| is_same_chip(own, gpu))
    }
}

impl Optional {
    pub fn fits_file(&self, name: &str) -> bool {
        self.files.is_empty() || self.files.iter().any(|(_, fits)| fits(name))
    }

    /// `None` stands for kernels whose names cannot be read.
    pub fn fits_kernel(&self, symbol: Option<&Symbol>) -> bool {
        self.kernels.is_empty()
            || symbol.is_some_and(|symbol| self.kernels.iter().any(|(_, fits)| fits(symbol)))
    }

    pub fn holds_on(&self, gpu: Arch) -> bool {
        self.gpus.is_empty() || self.gpus.iter().any(|&own| is_same_chip(own, gpu))
    }
}

/// `gfx90a` means that processor with any setting.
fn is_same_chip(named: Arch, gpu: Arch) -> bool {
    named == gpu || gpu.target_id().is_some_and(|id| Arch::Amd(id.bare()) == named)
}
