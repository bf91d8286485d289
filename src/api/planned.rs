//! What the later stages add to a [`Plan`]: judging it and running it.

use crate::base::{Error, Release};
use crate::gpu::Arch;
use crate::plan::Plan;
use crate::run::{PassOn, Slots, run};
use crate::verdict::{Judgement, Platform, judge_list};

impl Plan {
    /// How the binary will serve `gpu`. `nvidia_driver` is the CUDA release that the GPU's driver implements;
    /// without one, the driver is taken to be new enough.
    pub fn judge(&self, gpu: Arch, nvidia_driver: Option<Release>) -> Judgement {
        self.judge_on(Platform::new(gpu, nvidia_driver))
    }

    /// The same for a GPU with its driver and CPU, as in `"Orin@540.4.0".parse()`.
    pub fn judge_on(&self, platform: Platform) -> Judgement {
        judge_list(&self.resolved, platform)
    }

    /// Runs the jobs, `jobs_at_once` at a time or else one for each core. Needs the feature `run`.
    ///
    /// What the jobs print goes to this process's standard output and error. After a failure the other jobs are
    /// ended, and their outputs are removed. No signal handler is installed.
    #[cfg(feature = "run")]
    pub fn run(&self, jobs_at_once: Option<std::num::NonZeroUsize>) -> Result<(), Error> {
        let slots = jobs_at_once.map_or_else(Slots::one_for_each_core, |jobs| Slots::Fixed(jobs.get()));
        run(self, slots, &mut PassOn).map_err(|failure| failure.diagnostic().into())
    }
}
