//! Asks each vendor for its GPUs, and puts them in the place of each `native` in a list.

use std::collections::HashMap;

use super::{amd, nvidia};
use crate::base::{Code, Diagnostic, Diagnostics, Release, System};
use crate::gpu::{Arch, Vendor};
use crate::request::Options;
use crate::request::list::{Action, ArchList, Entry, Item};

#[derive(Clone, Debug, Default)]
pub(crate) struct NativeGpus {
    /// Each kind of GPU once, in canonical order. There is at least one.
    pub archs: Vec<Arch>,
    /// The CUDA release that NVIDIA's GPU driver implements.
    pub nvidia_driver: Option<Release>,
}

/// Why each vendor had none.
pub(crate) struct NoGpu(pub String);

impl NoGpu {
    pub fn diagnostic(&self) -> Diagnostic {
        Code::NoGpu.error(format!("`native` found no GPU ({})", self.0))
    }
}

/// The visible GPUs of `only`, or of both vendors.
pub(crate) fn find_gpus(
    system: &System,
    only: Option<Vendor>,
    diagnostics: &mut Diagnostics,
) -> Result<NativeGpus, NoGpu> {
    let mut gpus = NativeGpus::default();
    let mut reasons = Vec::new();
    for vendor in only.map_or(Vendor::ALL.to_vec(), |vendor| vec![vendor]) {
        let archs = match vendor {
            Vendor::Nvidia => nvidia::find_gpus(system).map(|found| {
                gpus.nvidia_driver = found.driver;
                found.archs
            }),
            Vendor::Amd => amd::find_gpus(system, diagnostics),
        };
        match archs {
            Ok(archs) if archs.is_empty() => reasons.push(format!("{vendor}: no GPU is visible")),
            Ok(archs) => gpus.archs.extend(archs),
            Err(reason) => reasons.push(format!("{vendor}: {reason}")),
        }
    }
    if gpus.archs.is_empty() {
        return Err(NoGpu(reasons.join("; ")));
    }
    gpus.archs.sort();
    gpus.archs.dedup();
    Ok(gpus)
}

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
                    diagnostics.push(Code::NoGpu.note(message));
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
        let warning = no_gpu.diagnostic().demoted("nvcc builds its default architecture");
        diagnostics.push(warning.with_help(help).at(&entry.origin));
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
