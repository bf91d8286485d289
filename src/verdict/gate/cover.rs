//! Where some kernels run, in a form that can be saved.

use crate::base::Release;
use crate::binary::Container;
use crate::gpu::Arch;
use crate::verdict::judgement::Verdict;
use crate::verdict::nvidia_driver::{minimum_driver, oldest_driver_for_toolkit};
use crate::verdict::platform::Platform;
use crate::verdict::service::{Service, service};

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Cover {
    pub native: Gpus,
    pub jit: Gpus,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Gpus {
    pub list: Vec<Arch>,
    /// The CUDA release of the oldest driver that will do for all of them.
    pub driver: Option<Release>,
}

impl Cover {
    /// `toolkit` is the newest CUDA release that made any of the container's file.
    pub(super) fn of(container: &Container, toolkit: Option<Release>) -> Self {
        let mut cover = Self::default();
        for gpu in Arch::all().filter(|gpu| gpu.is_gpu() && gpu.vendor() == container.vendor) {
            let (gpus, code) = match service(container, Platform::new(gpu, None)) {
                Service::Native(code) => (&mut cover.native, code),
                Service::Jit(code) => (&mut cover.jit, code),
                Service::NeedsDriver(..) | Service::Nothing => continue,
            };
            gpus.list.push(gpu);
            gpus.driver =
                gpus.driver.max(minimum_driver(code, container)).max(toolkit.map(oldest_driver_for_toolkit));
        }
        cover
    }

    /// `Native`, `Jit` or `No`.
    pub(super) fn verdict(&self, platform: Platform) -> Verdict {
        let chip = platform.gpu.target_id().map_or(platform.gpu, |id| Arch::Amd(id.bare()));
        let has = |gpus: &Gpus| {
            gpus.list.contains(&chip) && gpus.driver.is_none_or(|needed| platform.has_driver_for(needed))
        };
        if has(&self.native) {
            Verdict::Native
        } else if has(&self.jit) {
            Verdict::Jit
        } else {
            Verdict::No
        }
    }
}
