//! The flags that ask for OpenMP offloading.

use super::args::{Flag, Flags, Switch};
use super::list::{Action, ArchList, Item};
use crate::base::{Code, Diagnostics};
use crate::gpu::{Target, Vendor};

/// `-fopenmp` alone is for the CPU's threads, and clang offloads with no runtime but its own.
pub(super) fn asks_for_openmp(flags: &Flags<'_>) -> bool {
    let has_own_runtime = !flags.value_is(Flag::On(Switch::OpenMp), "libgomp");
    let names_targets = flags.has(Flag::OpenMpTriples) || flags.names_archs();
    flags.is_on(Switch::OpenMp) && has_own_runtime && names_targets && !flags.has(Flag::HipLink)
}

/// Holds the list against `-fopenmp-targets`. As in clang, a triple without an architecture means `native`.
pub(super) fn apply_triples(flags: &Flags<'_>, list: &mut ArchList, diagnostics: &mut Diagnostics) {
    let mut vendors = Vec::new();
    for arg in flags.all(Flag::OpenMpTriples) {
        let origin = arg.origin();
        for triple in
            arg.items().iter().filter_map(|item| origin.value().matches(&*item.to_string_lossy()).next())
        {
            let Some(vendor) = vendor_of_triple(triple) else {
                let error = Code::OffloadUnplanned.error(format!("a plan has no jobs for `{triple}`"));
                let help = "it has them for nvptx64-nvidia-cuda and amdgcn-amd-amdhsa";
                diagnostics.push(error.with_help(help).at(&origin.narrowed(triple)));
                list.has_unread_items = true;
                continue;
            };
            vendors.push(vendor);
            if !list.names(vendor) {
                list.restrict_native(vendor);
            }
            if !list.names(vendor) && !list.has_unread_items {
                list.push(Action::Add, Item::Native(Some(vendor)), &origin.narrowed(triple));
            }
        }
    }
    let has_no_triple = |item: Item| item.vendor().is_some_and(|vendor| !vendors.contains(&vendor));
    if let Some(entry) = list.added().find(|entry| !vendors.is_empty() && has_no_triple(entry.item)) {
        let message = format!("-fopenmp-targets has no triple for {}", entry.origin.value());
        let error = Code::ArchConflict.error(message).at(&entry.origin);
        diagnostics.push(error.with_help("--offload-arch needs no -fopenmp-targets beside it"));
    }
}

fn vendor_of_triple(triple: &str) -> Option<Vendor> {
    match triple.split('-').next()? {
        "nvptx64" => Some(Vendor::Nvidia),
        "amdgcn" => Some(Vendor::Amd),
        _ => None,
    }
}

/// The words that ask for these targets, in place of the user's architecture flags and `-fopenmp-targets`.
pub(crate) fn openmp_target_flags(flags: &Flags<'_>, targets: &[Target]) -> Vec<String> {
    let mut words: Vec<String> =
        targets.iter().map(|target| format!("--offload-arch={}", target.arch)).collect();
    words.dedup();
    // An `-Xopenmp-target` that names no triple needs the one of this flag.
    let first_vendor = targets.first().map(|target| target.vendor());
    if flags.has(Flag::OpenMpTriples) && targets.iter().all(|target| Some(target.vendor()) == first_vendor) {
        words.extend(first_vendor.map(|vendor| format!("-fopenmp-targets={}", vendor.triple())));
    }
    words
}
