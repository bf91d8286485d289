//! What one fatbin or bundle offers a GPU.

use super::nvidia_driver::minimum_driver;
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
        matches!(self, Self::Native(_) | Self::Jit(_))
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
    let Platform { gpu, driver, .. } = platform;
    let newest_first = || container.codes.iter().rev();
    let native =
        newest_first().filter(|code| runs_natively(code, platform)).map(|code| (code, Service::Native(code)));
    let jit =
        newest_first().filter(|code| compiles_at_load(code, gpu)).map(|code| (code, Service::Jit(code)));

    let mut held_back = None;
    for (code, service) in native.chain(jit) {
        match (minimum_driver(code, container), driver) {
            (Some(needed), Some(driver)) if driver < needed => {
                held_back.get_or_insert(Service::NeedsDriver(code, needed));
            }
            _ => return service,
        }
    }
    held_back.unwrap_or(Service::Nothing)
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
