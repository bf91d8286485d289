//! What one fatbin or bundle offers a GPU.

use super::judgement::Verdict;
use super::nvidia_driver::{minimum_driver, toolkit_of};
use super::platform::Platform;
use crate::base::Release;
use crate::binary::{Container, GpuCode, ImageKind};
use crate::gpu::{Arch, Vendor};

#[derive(Clone, Copy)]
pub(super) enum Service<'a> {
    Native(&'a GpuCode),
    Jit(&'a GpuCode),
    /// This code would run, with a driver for this CUDA release.
    NeedsDriver(&'a GpuCode, Release),
    Nothing,
}

impl Service<'_> {
    pub fn runs(self) -> bool {
        self.verdict() != Verdict::No
    }

    pub fn verdict(self) -> Verdict {
        match self {
            Self::Native(_) => Verdict::Native,
            Self::Jit(_) => Verdict::Jit,
            Self::NeedsDriver(..) | Self::Nothing => Verdict::No,
        }
    }
}

/// Some fatbins or bundles that are alike, and what each of them offers.
pub(super) struct JudgedContainer<'a> {
    pub container: &'a Container,
    pub count: u64,
    pub service: Service<'a>,
}

/// The runtime prefers machine code to code that it must compile, and of each the newest architecture.
pub(super) fn service(container: &Container, platform: Platform) -> Service<'_> {
    let newest_first = || container.codes.iter().rev();
    let native =
        newest_first().filter(|code| runs_natively(code, platform)).map(|code| (code, Service::Native(code)));
    let jit = newest_first().filter(|code| compiles_at_load(code, platform.gpu));
    let jit = jit.chain(std::iter::once_with(|| relinked(container, platform)).flatten());

    let mut held_back = None;
    for (code, service) in native.chain(jit.map(|code| (code, Service::Jit(code)))) {
        let of_own_minor = toolkit_of(container).filter(|_| platform.driver_knows_only_its_minor);
        match minimum_driver(code, container).max(of_own_minor) {
            Some(needed) if !platform.has_driver_for(needed) => {
                held_back.get_or_insert(Service::NeedsDriver(code, needed));
            }
            _ => return service,
        }
    }
    held_back.unwrap_or(Service::Nothing)
}

/// The driver links a fatbin anew if each of its inputs has code for the GPU. Gives the newest PTX that it compiles.
fn relinked(container: &Container, platform: Platform) -> Option<&GpuCode> {
    let mut newest_ptx: Option<&GpuCode> = None;
    for input in &container.link_inputs {
        let has_cubin = input.codes.iter().any(|code| runs_natively(code, platform));
        let ptx = input.codes.iter().rev().find(|code| compiles_at_load(code, platform.gpu));
        if !has_cubin && ptx.is_none() {
            return None;
        }
        newest_ptx = newest_ptx.into_iter().chain(ptx).max_by_key(|code| code.ptx_isa);
    }
    newest_ptx
}

/// With a driver that is new enough.
pub(super) fn could_run(code: &GpuCode, platform: Platform) -> bool {
    runs_natively(code, platform) || compiles_at_load(code, platform.gpu)
}

fn runs_natively(code: &GpuCode, platform: Platform) -> bool {
    // Where the driver is not known, it is at least that of the toolkit.
    let driver = platform.driver.or(code.made_by);
    matches!(code.kind, ImageKind::Cubin | ImageKind::CodeObject)
        && code.known_arch().is_some_and(|arch| arch.loads_on(platform.gpu, driver))
}

fn compiles_at_load(code: &GpuCode, gpu: Arch) -> bool {
    (code.kind == ImageKind::Ptx || gpu.vendor() == Vendor::Amd)
        && code.known_arch().is_some_and(|arch| arch.is_compiled_at_load_for(gpu))
}
