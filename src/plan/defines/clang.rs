//! What clang defines. `gpu/clang.rs` says which release brought each change.

use super::cuda::{define_arch, define_arch_list, define_suffix};
use super::macros::Defines;
use crate::gpu::clang::{ClangFacts, Milestone};
use crate::gpu::{Arch, Feature, Isa, Setting, Sm, TargetId, Vendor};
use crate::plan::pass::Pass;
use crate::request::args::{Flag, Flags, Switch};
use crate::resolve::Toolchain;

pub(super) fn defines(clang: &ClangFacts, toolchain: &Toolchain, pass: &Pass<'_>) -> Defines {
    let mut rules = Rules { clang, toolchain, pass, defines: Defines::default() };
    if pass.is_openmp {
        rules.openmp();
        return rules.defines;
    }
    if pass.relocatable {
        rules.defines.enable(&["__CLANG_RDC__"]);
    }
    rules.approximation();
    match toolchain.vendor {
        Vendor::Nvidia => rules.cuda(),
        Vendor::Amd => rules.hip(),
    }
    rules.defines
}

/// The processor's name as it stands in macros.
pub(super) fn processor_identifier(id: TargetId) -> String {
    id.processor_name().replace('-', "_")
}

struct Rules<'a> {
    clang: &'a ClangFacts,
    toolchain: &'a Toolchain,
    pass: &'a Pass<'a>,
    defines: Defines,
}

impl Rules<'_> {
    fn approximation(&mut self) {
        let flags = &self.pass.flags;
        let asked = flags.switch(Switch::ApproximateTranscendentals);
        if self.clang.has(Milestone::RenamesApproximationMacro) {
            if asked.unwrap_or(flags.is_on(Switch::FastMath)) {
                self.defines.enable(&["__CLANG_GPU_APPROX_TRANSCENDENTALS__"]);
            }
        } else if (asked == Some(true) && self.pass.arch.is_some()) || has_any_fast_math(flags) {
            self.defines.enable(&["__CLANG_CUDA_APPROX_TRANSCENDENTALS__"]);
        }
    }

    /// OpenMP's passes see the GPU's macros, and none of CUDA's or HIP's. The host's sees no GPU at all.
    fn openmp(&mut self) {
        let date = match self.pass.flags.last(Flag::OpenMpVersion).map(|arg| arg.text()) {
            Some("31") => 201107,
            Some("40") => 201307,
            Some("45") => 201511,
            Some("50") => 201811,
            Some("52") => 202111,
            Some("60") if self.clang.has(Milestone::HasOpenMp6) => 202411,
            _ => 202011,
        };
        self.defines.set("_OPENMP", date);
        if !self.clang.has(Milestone::RenamesApproximationMacro) {
            self.approximation();
        }
        match self.pass.arch {
            None => {}
            Some(Arch::Nvidia(sm)) => {
                self.defines.enable(&["__NVPTX__", "__PTX__"]);
                self.nvidia_names(sm);
            }
            Some(Arch::Amd(id)) => self.openmp_on_amd(id),
        }
    }

    fn openmp_on_amd(&mut self, id: TargetId) {
        self.defines.enable(&["__AMD__", "__AMDGPU__", "__AMDGCN__"]);
        self.any_amd_gpu();
        // Flags such as `-mwavefrontsize64` do not reach these passes.
        self.amd_hardware(id, &Flags::default());
        if self.clang.has(Milestone::GivesOpenMpAmdsOwnMacros) {
            self.amd_names(id);
        } else {
            self.amd_names(id.bare());
            self.defines.enable(&["__CUDA_ARCH__"]);
        }
    }

    fn nvidia_names(&mut self, sm: Sm) {
        define_arch(&mut self.defines, sm);
        if self.clang.has(Milestone::DefinesSuffixMacros) {
            define_suffix(&mut self.defines, sm);
        }
    }

    fn cuda(&mut self) {
        if let Some(Arch::Nvidia(sm)) = self.pass.arch {
            self.nvidia_names(sm);
        }
        let defines = &mut self.defines;
        defines.enable(&["__CUDA__", "__NVPTX__", "__PTX__"]);
        define_arch_list(defines, self.toolchain);
        // These two come from the headers that clang includes in every CUDA source.
        if !self.pass.flags.is_off(Switch::GpuIncludes) {
            defines.set("__CUDACC__", "");
            if let Some(release) = self.toolchain.header_release() {
                defines.set("CUDA_VERSION", release.cuda_macro());
            }
        }
    }

    fn hip(&mut self) {
        self.hip_language();
        let device = self.pass.arch.and_then(Arch::target_id);
        let is_for_spirv = match device {
            Some(id) => id.isa() == Isa::SpirV,
            None => self.toolchain.target_ids().all(|id| id.isa() == Isa::SpirV),
        };
        if is_for_spirv {
            self.defines.enable(&["__SPIRV__", "__SPIRV64__"]);
            return;
        }
        self.any_amd_gpu();
        match device {
            Some(id) => {
                self.amd_hardware(id, &self.pass.flags);
                if id.processor().has(Feature::NoImages) {
                    self.defines.enable(&["__HIP_NO_IMAGE_SUPPORT", "__HIP_NO_IMAGE_SUPPORT__"]);
                }
                self.amd_names(id);
            }
            None => self.amd_host(),
        }
    }

    fn hip_language(&mut self) {
        let defines = &mut self.defines;
        defines.enable(&["__HIP__", "__HIPCC__", "__AMD__", "__AMDGPU__", "__AMDGCN__"]);
        if self.pass.arch.is_some() {
            defines.enable(&["__HIP_DEVICE_COMPILE__"]);
        }
        let mut scopes = vec!["SINGLETHREAD", "WAVEFRONT", "WORKGROUP", "AGENT", "SYSTEM"];
        if self.clang.has(Milestone::DefinesClusterScope) {
            scopes.push("CLUSTER");
        }
        for (value, scope) in (1..).zip(scopes) {
            defines.set(format!("__HIP_MEMORY_SCOPE_{scope}"), value);
        }
        if self.pass.flags.value_is(Flag::DefaultStream, "per-thread") {
            defines.enable(&[
                "CUDA_API_PER_THREAD_DEFAULT_STREAM",
                "HIP_API_PER_THREAD_DEFAULT_STREAM",
                "__HIP_API_PER_THREAD_DEFAULT_STREAM__",
            ]);
        }
    }

    fn any_amd_gpu(&mut self) {
        self.defines.enable(&["FP_FAST_FMA", "__HAS_FMAF__", "__HAS_FP64__", "__HAS_LDEXPF__"]);
        if self.clang.has(Milestone::DefinesFastHalfFmaMacro) {
            self.defines.enable(&["FP_FAST_FMA_HALF"]);
        }
        let is_hips_device_pass = self.pass.arch.is_some() && !self.pass.is_openmp;
        let pass_sees_atomics = is_hips_device_pass || self.clang.has(Milestone::DefinesUnsafeAtomicsOnHost);
        if pass_sees_atomics && self.pass.flags.is_on(Switch::UnsafeAtomics) {
            self.defines.enable(&["__AMDGCN_UNSAFE_FP_ATOMICS__"]);
        }
    }

    /// The host pass sees the macros of an AMD GPU that is no processor in particular.
    fn amd_host(&mut self) {
        if !self.clang.has(Milestone::DropsHostFastFmaMacro) {
            self.defines.enable(&["FP_FAST_FMAF"]);
        }
        self.defines.enable(&["__AMDGCN_CUMODE__"]);
        self.wavefront_size(64);
    }

    fn amd_hardware(&mut self, id: TargetId, flags: &Flags<'_>) {
        let processor = id.processor();
        if processor.has(Feature::FastFmaF32) {
            self.defines.enable(&["FP_FAST_FMAF"]);
        }
        let is_in_cu_mode = flags.is_on(Switch::CuMode) || !processor.has(Feature::WorkGroupProcessor);
        self.defines.set("__AMDGCN_CUMODE__", u8::from(is_in_cu_mode));
        match processor.wavefront_sizes.first() {
            Some(&default) if !flags.is_on(Switch::Wavefront64) => self.wavefront_size(default),
            _ => self.wavefront_size(64),
        }
    }

    fn wavefront_size(&mut self, size: u8) {
        if !self.clang.has(Milestone::DropsWavefrontSizeMacro) {
            self.defines.set("__AMDGCN_WAVEFRONT_SIZE", size);
            self.defines.set("__AMDGCN_WAVEFRONT_SIZE__", size);
        }
    }

    fn amd_names(&mut self, id: TargetId) {
        let defines = &mut self.defines;
        let name = processor_identifier(id);
        defines.set(format!("__{name}__"), 1);
        defines.set("__amdgcn_processor__", format!("\"{name}\""));
        defines.set("__amdgcn_target_id__", format!("\"{id}\""));
        if let Isa::Gfx(major) = id.isa() {
            defines.set(format!("__GFX{major}__"), 1);
        }
        // clang leaves the features out for generic targets.
        if id.processor().is_generic() {
            return;
        }
        for (feature, setting) in [("sramecc", id.sramecc()), ("xnack", id.xnack())] {
            if setting != Setting::Any {
                defines.set(format!("__amdgcn_feature_{feature}__"), u8::from(setting == Setting::On));
            }
        }
    }
}

/// Whether the last flag that bears on it turns fast math on, in any of the ways that the older macro follows.
fn has_any_fast_math(flags: &Flags<'_>) -> bool {
    for arg in flags.iter().rev() {
        match arg.flag {
            Flag::On(Switch::FastMath) => return true,
            Flag::Off(Switch::FastMath | Switch::FiniteMath) => return false,
            Flag::FpModel => return arg.value == "fast",
            _ => {}
        }
    }
    flags.value_is(Flag::Optimize, "fast")
}
