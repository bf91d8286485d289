//! The resolver's result.

use super::toolchain::{ChosenCompiler, Toolchain};
use crate::gpu::{Target, Vendor};
use crate::request::BinaryForm;

/// One toolchain for each vendor, with its targets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Resolved {
    pub toolchains: Vec<Toolchain>,
    pub binary_form: BinaryForm,
}

impl Resolved {
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.toolchains.iter().flat_map(|toolchain| toolchain.targets.iter().copied())
    }

    pub fn of(&self, vendor: Vendor) -> Option<&Toolchain> {
        self.toolchains.iter().find(|toolchain| toolchain.vendor == vendor)
    }

    pub fn installed_nvcc(&self) -> Option<&Toolchain> {
        self.of(Vendor::Nvidia)
            .filter(|toolchain| matches!(toolchain.compiler, Some(ChosenCompiler::Nvcc(_))))
    }

    pub fn has_both_vendors(&self) -> bool {
        self.toolchains.len() > 1
    }
}
