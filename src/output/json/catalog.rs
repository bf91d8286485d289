//! An architecture of the catalogue.

use schemars::JsonSchema;
use serde::Serialize;

use super::simple::VendorName;
use crate::gpu::{Arch, Capability, Feature, Sm, TargetId, clang, products_of};

/// All that is known of one architecture.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "Arch")]
pub(crate) struct ArchRecord {
    pub arch: String,
    vendor: VendorName,
    pub family: Option<&'static str>,
    pub r#virtual: Option<String>,
    pub first_cuda: Option<String>,
    pub last_cuda: Option<String>,
    pub deprecated_from_cuda: Option<String>,
    /// The first ROCm release that builds and loads it. Null for an AMD target that no known release has.
    pub first_rocm: Option<String>,
    pub last_rocm: Option<String>,
    /// The releases in which AMD supports it officially, such as `6.0 and later`.
    pub supported_by_amd: Option<String>,
    pub lowest_ptx_isa: Option<String>,
    /// The most blocks in x, y and z.
    pub grid_limits: Option<[u32; 3]>,
    /// The known clang releases that take the name.
    pub clang: Vec<u16>,
    /// AMD's code names, or what other CUDA releases call the same chip.
    pub other_names: Vec<String>,
    /// The generic target that serves this AMD processor.
    pub generic: Option<&'static str>,
    pub elf_machine: Option<u8>,
    /// The default first.
    pub wavefront_sizes: Vec<u8>,
    pub features: Vec<String>,
    pub capabilities: Vec<&'static str>,
    /// The GPUs that its machine code runs on.
    pub runs_on: Vec<String>,
    pub products: Vec<&'static str>,
}

impl ArchRecord {
    pub fn new(arch: Arch) -> Self {
        let gpus = Arch::all().filter(|&gpu| gpu.is_gpu() && arch.runs_on(gpu));
        let clangs = clang::RELEASES.iter().filter(|clang| arch.is_taken_by(clang));
        let capabilities = Capability::all().filter(|&capability| arch.has(capability));
        let mut record = Self {
            arch: arch.to_string(),
            vendor: arch.vendor().into(),
            family: arch.family(),
            clang: clangs.map(|clang| clang.major).collect(),
            capabilities: capabilities.map(Capability::name).collect(),
            runs_on: gpus.map(|gpu| gpu.to_string()).collect(),
            products: products_of(arch),
            ..Self::default()
        };
        match arch {
            Arch::Nvidia(sm) => record.add_nvidia_facts(sm),
            Arch::Amd(id) => record.add_amd_facts(id),
        }
        record
    }

    fn add_nvidia_facts(&mut self, sm: Sm) {
        self.r#virtual = Some(sm.virtual_name());
        self.grid_limits = Some(sm.grid_limits());
        self.other_names.extend(sm.other_name().map(|other| other.to_string()));
        self.wavefront_sizes = vec![32];
        let Some(facts) = sm.facts() else { return };
        self.first_cuda = Some(facts.first_cuda.to_string());
        self.last_cuda = facts.last_cuda.map(|release| release.to_string());
        self.deprecated_from_cuda = facts.deprecated_from.map(|release| release.to_string());
        self.lowest_ptx_isa = Some(facts.lowest_ptx.to_string());
        if facts.tegra {
            self.features.push("tegra".to_owned());
        }
    }

    fn add_amd_facts(&mut self, id: TargetId) {
        let processor = id.processor();
        self.other_names = processor.code_names.iter().map(ToString::to_string).collect();
        self.first_rocm = id.rocm_window().map(|window| window.first.to_string());
        self.last_rocm = id.rocm_window().and_then(|window| window.last).map(|release| release.to_string());
        self.supported_by_amd = id.official_support().map(|window| window.to_string());
        self.generic = processor.generic;
        self.elf_machine = processor.elf_machine;
        self.wavefront_sizes = processor.wavefront_sizes.to_vec();
        self.features = processor.features().map(feature_name).collect();
    }
}

fn feature_name(feature: Feature) -> String {
    match feature {
        Feature::Xnack => "xnack",
        Feature::Sramecc => "sramecc",
        Feature::FastFmaF32 => "fast-fma-f32",
        Feature::HalfRate64 => "half-rate-64",
        Feature::Fp64 => "fp64",
        Feature::WorkGroupProcessor => "wgp-mode",
        Feature::NoImages => "no-images",
        Feature::SgprInitBug => "sgpr-init-bug",
        Feature::LdsBanks(banks) => return format!("lds-banks-{banks}"),
        Feature::Vliw(width) => return format!("vliw{width}"),
        Feature::VertexCache => "vertex-cache",
        Feature::CfAluBug => "cf-alu-bug",
    }
    .to_owned()
}
