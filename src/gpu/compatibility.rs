//! Which code runs on which GPU. Each rule is one function; `docs/inspecting.md` has their sources.
//!
//! | Code | Runs on | Rule |
//! |---|---|---|
//! | Machine code for `sm_80` or `sm_100f` | Its GPU, and later ones of that major | [`stays_in_family`] |
//! | Machine code for `sm_90a` | Its own GPU alone | [`stays_on_its_chip`] |
//! | PTX for `compute_80` | Its own and all later GPUs | [`carries_forward`] |
//! | PTX for `compute_100f` | The same GPUs as its machine code | [`stays_in_family`] |
//! | PTX for `compute_90a` | The same GPU as its machine code | [`stays_on_its_chip`] |
//! | Code for `gfx1100` | Its own processor alone | [`is_for_this_processor`] |
//! | Code for `gfx11-generic` | The members of that generic target | [`is_for_its_generic_target`] |
//!
//! Two rules narrow these: [`is_tegra`] for NVIDIA, and [`are_opposite`] for AMD's settings.

use super::arch::Arch;
use super::processor::Isa;
use super::sm::{Sm, Suffix};
use super::target_id::{Setting, TargetId};
use crate::base::Release;

/// The first release in which Jetson Orin shares machine code with its family.
pub(crate) const FIRST_WITH_UNIFIED_TEGRA: Release = Release::new(13, 2);

impl Arch {
    /// Whether a driver for the CUDA release `driver` loads this machine code on `gpu`. [`Self::runs_on`] has what holds
    /// under every driver, and this adds the two cases of Jetsons that only later drivers know.
    pub(crate) fn loads_on(self, gpu: Self, driver: Option<Release>) -> bool {
        let (Self::Nvidia(code), Self::Nvidia(gpu)) = (self, gpu) else { return self.runs_on(gpu) };
        let is_unified = driver >= Some(FIRST_WITH_UNIFIED_TEGRA);
        names_of(gpu).any(|gpu| code.runs_on(gpu)) || (is_unified && code.runs_on_unified_tegra(gpu))
    }

    /// Whether the driver compiles this architecture's PTX, or this SPIR-V, for `gpu`.
    pub(crate) fn is_compiled_at_load_for(self, gpu: Self) -> bool {
        match (self, gpu) {
            (Self::Nvidia(code), Self::Nvidia(gpu)) => names_of(gpu).any(|gpu| code.ptx_runs_on(gpu)),
            (Self::Amd(code), Self::Amd(gpu)) => code.isa() == Isa::SpirV && matches!(gpu.isa(), Isa::Gfx(_)),
            _ => false,
        }
    }

    /// Whether machine code for this architecture runs on `gpu`.
    ///
    /// Where an AMD GPU's xnack or sramecc setting is not given, code for either setting counts.
    pub fn runs_on(self, gpu: Self) -> bool {
        match (self, gpu) {
            (Self::Nvidia(code), Self::Nvidia(gpu)) => code.runs_on(gpu),
            (Self::Amd(code), Self::Amd(gpu)) => code.runs_on(gpu),
            // No code runs on the other vendor's GPUs.
            _ => false,
        }
    }
}

impl Sm {
    /// Whether machine code for this architecture runs on `gpu`.
    pub(crate) fn runs_on(self, gpu: Self) -> bool {
        match self.suffix() {
            Suffix::Plain | Suffix::Family => stays_in_family(self, gpu),
            Suffix::Arch => stays_on_its_chip(self, gpu),
        }
    }

    /// Whether the GPU driver can compile this architecture's PTX for `gpu`.
    ///
    /// The driver must also be new enough to read the PTX ISA version, which is not judged here.
    pub(crate) fn ptx_runs_on(self, gpu: Self) -> bool {
        match self.suffix() {
            Suffix::Plain => carries_forward(self, gpu),
            Suffix::Family => stays_in_family(self, gpu),
            Suffix::Arch => stays_on_its_chip(self, gpu),
        }
    }

    /// Whether machine code for this architecture runs on `gpu` from CUDA 13.2 on, and not before.
    ///
    /// That release put Jetson Orin on the driver of other Arm machines, and its nvlink takes Ampere's Tegras for
    /// members of their family.
    pub(crate) fn runs_on_unified_tegra(self, gpu: Self) -> bool {
        let is_in_family = self.major() == 8 && gpu.major() == 8 && self.number() < gpu.number();
        is_in_family && self.suffix() == Suffix::Plain && (is_tegra(self) || is_tegra(gpu))
    }

    /// Whether ptxas turns this architecture's PTX into machine code for the target `real`.
    pub(crate) fn assembles_for(self, real: Self) -> bool {
        match self.suffix() {
            Suffix::Plain | Suffix::Family => self.ptx_runs_on(real),
            // The target needs the `a` too. Plain sm_90 code would promise to run on later GPUs.
            Suffix::Arch => self == real,
        }
    }
}

/// Thor is sm_110, and runs what CUDA 12 built for it as sm_101.
fn names_of(gpu: Sm) -> impl Iterator<Item = Sm> {
    let earlier_name = gpu.other_name().filter(|other| other.number() < gpu.number());
    [gpu].into_iter().chain(earlier_name)
}

/// Code with the suffix `a` runs on the one chip that it names, as machine code and as PTX.
///
/// It may use instructions that later GPUs lack. Hopper's `wgmma` is not on Blackwell, for example, so sm_90a
/// code does not run on sm_120.
fn stays_on_its_chip(code: Sm, gpu: Sm) -> bool {
    code.number() == gpu.number()
}

/// Machine code runs on its own chip, and on later chips of the same major number.
///
/// The encoding of instructions changes with the major number, and a later minor number only adds to it. So
/// sm_80 code runs on sm_89, but not on sm_90. PTX with the suffix `f` has the same reach, because it may use
/// instructions that only this family has.
fn stays_in_family(code: Sm, gpu: Sm) -> bool {
    if code.number() == gpu.number() {
        return true;
    }
    if is_tegra(code) || is_tegra(gpu) {
        return false;
    }
    code.major() == gpu.major() && code.number() < gpu.number()
}

/// A Tegra chip, as in a Jetson, shares machine code with no other GPU. So sm_86 code does not run on sm_87.
fn is_tegra(sm: Sm) -> bool {
    sm.gpu().facts().is_some_and(|facts| facts.tegra)
}

/// PTX without a suffix runs on its own GPU and on every later one, because the driver compiles it there.
fn carries_forward(ptx: Sm, gpu: Sm) -> bool {
    ptx.virtual_arch().number() <= gpu.number()
}

impl TargetId {
    fn runs_on(self, gpu: Self) -> bool {
        let processor_fits = is_for_this_processor(self, gpu) || is_for_its_generic_target(self, gpu);
        processor_fits && self.agrees_with(gpu)
    }

    /// Whether no feature is on in one ID and off in the other.
    pub(crate) fn agrees_with(self, other: Self) -> bool {
        !are_opposite(self.sramecc(), other.sramecc()) && !are_opposite(self.xnack(), other.xnack())
    }
}

/// AMD code runs on the processor that it names alone. So gfx1030 code does not run on gfx1032.
fn is_for_this_processor(code: TargetId, gpu: TargetId) -> bool {
    code.bare() == gpu.bare()
}

/// Code for a generic target runs on each of its members, because it uses only what they all have.
fn is_for_its_generic_target(code: TargetId, gpu: TargetId) -> bool {
    gpu.generic() == Some(code.bare())
}

/// Code that was compiled with a feature on does not load on a GPU that has it off, nor the other way round.
fn are_opposite(code: Setting, gpu: Setting) -> bool {
    match code {
        Setting::On => gpu == Setting::Off,
        Setting::Off => gpu == Setting::On,
        Setting::Any => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(code: &str, gpu: &str) -> bool {
        code.parse::<Arch>().unwrap().runs_on(gpu.parse().unwrap())
    }

    fn ptx_runs(code: &str, gpu: &str) -> bool {
        code.parse::<Sm>().unwrap().ptx_runs_on(gpu.parse().unwrap())
    }

    #[test]
    fn machine_code_stays_in_its_family() {
        assert!(runs("sm_80", "sm_89"));
        assert!(runs("sm_100f", "sm_103"));
        assert!(runs("sm_120", "sm_121"));
        assert!(!runs("sm_86", "sm_80"));
        assert!(!runs("sm_89", "sm_90"));
    }

    #[test]
    fn code_with_the_suffix_a_stays_on_its_chip() {
        assert!(runs("sm_90a", "sm_90"));
        assert!(!runs("sm_90a", "sm_120"));
        assert!(!runs("sm_100a", "sm_103"));
        assert!(!ptx_runs("sm_90a", "sm_120"));
    }

    #[test]
    fn only_ptx_without_a_suffix_carries_forward() {
        assert!(ptx_runs("sm_90", "sm_120"));
        assert!(!ptx_runs("sm_90", "sm_89"));
        assert!(!ptx_runs("sm_100f", "sm_120"));
    }

    #[test]
    fn tegra_shares_machine_code_with_nothing() {
        assert!(runs("sm_87", "sm_87"));
        assert!(!runs("sm_86", "sm_87"));
        assert!(!runs("sm_87", "sm_89"));
        assert!(!runs("sm_100f", "sm_101"));
    }

    #[test]
    fn amd_code_needs_its_processor_or_a_member_of_its_generic_target() {
        assert!(runs("gfx9-generic", "gfx906"));
        assert!(!runs("gfx1030", "gfx1032"));
        assert!(!runs("gfx9-generic", "gfx90a"));
        assert!(!runs("gfx11-generic", "gfx1170"));
    }

    #[test]
    fn amd_code_does_not_run_with_the_opposite_setting() {
        assert!(runs("gfx90a", "gfx90a:xnack+"));
        assert!(runs("gfx9-generic:xnack-", "gfx906:sramecc+:xnack-"));
        assert!(!runs("gfx90a:xnack-", "gfx90a:xnack+"));
    }

    #[test]
    fn running_is_a_partial_order_on_gpus() {
        let gpus: Vec<Arch> = Arch::all().filter(|arch| arch.is_gpu()).collect();
        for &older in &gpus {
            assert!(older.runs_on(older));
            for &newer in &gpus {
                if older == newer || !older.runs_on(newer) {
                    continue;
                }
                assert!(!newer.runs_on(older), "{older} and {newer} run each other's code");
                for &newest in gpus.iter().filter(|&&gpu| newer.runs_on(gpu)) {
                    assert!(older.runs_on(newest), "{older} runs on {newer}, but not on {newest}");
                }
            }
        }
    }
}
