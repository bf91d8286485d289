//! Puts this machine's GPUs in the place of each `native` in a list.

use std::collections::HashMap;

use super::gpus::find_gpus;
use crate::base::{Code, Diagnostic, Diagnostics, System};
use crate::gpu::Vendor;
use crate::request::Options;
use crate::request::list::{Action, ArchList, Entry, Item};

/// Where there is no GPU, `--fallback` takes the place of `native`.
pub(crate) fn replace_native(
    system: &System,
    options: &Options,
    list: ArchList,
    diagnostics: &mut Diagnostics,
) -> ArchList {
    // It is read even where it is not needed, so that a slip shows on the machine that has a GPU too.
    let fallback = match &options.fallback {
        Some(text) => ArchList::parse(system, text, diagnostics),
        None => ArchList::default(),
    };
    let mut found_by_vendor = HashMap::new();
    let mut replaced = ArchList { entries: Vec::new(), has_unread_items: list.has_unread_items };
    for entry in list.entries {
        let Item::Native(vendor) = entry.item else {
            replaced.entries.push(entry);
            continue;
        };
        match found_by_vendor.entry(vendor).or_insert_with(|| find_gpus(system, vendor, diagnostics)) {
            Ok(gpus) => {
                for &gpu in &gpus.archs {
                    replaced.push(entry.action, Item::Arch(gpu), &entry.origin);
                }
            }
            // With no GPU, there is nothing for `--no-offload-arch=native` to remove.
            Err(_) if entry.action != Action::Add => {}
            Err(no_gpu) => {
                let instead = entries_for(&fallback, vendor);
                if instead.is_empty() {
                    let help = "give a list instead, such as sm_80,sm_90, or --fallback=LIST for machines without a GPU";
                    diagnostics.push(no_gpu.diagnostic().with_help(help).at(&entry.origin));
                    replaced.has_unread_items = true;
                } else {
                    let message = format!("{}; using the fallback", no_gpu.diagnostic().message());
                    diagnostics.push(Diagnostic::note(Code::NoGpu, message));
                    replaced.entries.extend(instead);
                }
            }
        }
    }
    replaced
}

/// As nvcc does with `-arch=native`: where there is no GPU, it warns and builds what the other flags or its default say.
pub(crate) fn drop_native_without_gpu(system: &System, list: &mut ArchList, diagnostics: &mut Diagnostics) {
    let is_native = |entry: &Entry| entry.item == Item::Native(Some(Vendor::Nvidia));
    if let Some(entry) = list.entries.iter().find(|entry| is_native(entry))
        && let Err(no_gpu) = find_gpus(system, Some(Vendor::Nvidia), diagnostics)
    {
        let help = "give a list instead, or --fallback=LIST for machines without a GPU";
        diagnostics.push(
            no_gpu
                .diagnostic()
                .demoted("nvcc builds its default architecture")
                .with_help(help)
                .at(&entry.origin),
        );
        list.entries.retain(|entry| !is_native(entry));
    }
}

/// The part of the fallback that can stand for the GPUs of `vendor`, or of both vendors.
fn entries_for(fallback: &ArchList, vendor: Option<Vendor>) -> Vec<Entry> {
    let mut entries = fallback.entries.clone();
    entries.retain(|entry| !matches!(entry.item, Item::Native(_)));
    if vendor.is_some() {
        entries.retain(|entry| entry.item.vendor() == vendor);
    }
    entries
}
