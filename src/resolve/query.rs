//! The question that is put to the resolver, and a target on its way through it.

use super::demand::{Demand, Purpose};
use crate::base::{Origin, Release};
use crate::discover::Machine;
use crate::gpu::{Arch, Target, Vendor, known_releases};
use crate::request::Options;
use crate::request::list::ArchList;

pub(crate) struct Query<'a> {
    /// For a vendor of which it has no target, that vendor's default is built.
    pub list: &'a ArchList,
    pub within: Option<&'a ArchList>,
    pub options: &'a Options,
    pub demand: &'a Demand,
    pub machine: &'a Machine<'a>,
}

impl Query<'_> {
    /// The known releases of the range that a list must build with. A plan takes one toolkit of the range instead.
    pub(super) fn range_of(&self, vendor: Vendor) -> Vec<Release> {
        match (self.options.releases_of(vendor), &self.demand.purpose) {
            (Some(releases), Purpose::List) if releases.single().is_none() => {
                known_releases(vendor).into_iter().filter(|&release| releases.contains(release)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn has_all_required(&self, arch: Arch) -> bool {
        self.options.require.iter().all(|&capability| arch.has(capability))
    }
}

/// A target that the list asks for.
#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub target: Target,
    pub origin: Origin,
    /// `cover` chose it, and would take any target that runs on the same GPU.
    pub replaceable: bool,
}
