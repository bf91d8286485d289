//! The resolver's result: the toolkit and compiler for each vendor's targets.

use std::fmt;
use std::path::{Path, PathBuf};

use super::demand::{Demand, Parts};
use crate::base::{Release, System};
use crate::discover::{CudaPart, CudaTool, CudaToolkit, InstalledClang, Lack, Ptxas, Rocm};
use crate::gpu::clang::{self, ClangFacts, Milestone};
use crate::gpu::{Sm, Target, TargetId, Vendor, cuda};
use crate::request::BinaryForm;
use crate::request::args::Route;

#[derive(Clone, Debug)]
pub(crate) enum Cuda {
    Installed(Box<CudaToolkit>),
    Assumed(Release),
}

#[derive(Clone, Debug)]
pub(crate) enum ChosenCompiler {
    Clang(InstalledClang),
    AssumedClang(u16),
    Nvcc(PathBuf),
    AssumedNvcc,
}

impl ChosenCompiler {
    pub fn clang_major(&self) -> Option<u16> {
        match self {
            Self::Clang(clang) => Some(clang.major),
            Self::AssumedClang(major) => Some(*major),
            Self::Nvcc(_) | Self::AssumedNvcc => None,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Clang(clang) => Some(&clang.path),
            Self::Nvcc(path) => Some(path),
            Self::AssumedClang(_) | Self::AssumedNvcc => None,
        }
    }
}

impl fmt::Display for ChosenCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.clang_major() {
            Some(major) => write!(f, "clang {major}"),
            None => f.write_str("nvcc"),
        }
    }
}

/// The compiler and toolkit that were chosen for one vendor's targets.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub(crate) vendor: Vendor,
    /// `None` where a list is checked against no compiler.
    pub(crate) compiler: Option<ChosenCompiler>,
    pub(crate) cuda: Option<Cuda>,
    /// The ptxas of `--ptxas-path`, which takes the place of the toolkit's.
    pub(crate) ptxas: Option<Ptxas>,
    pub(crate) rocm: Option<Rocm>,
    /// The release of `--rocm-version`, where it is not installed.
    pub(crate) assumed_rocm: Option<Release>,
    /// The known releases of a range, oldest first, if each of them must build the list.
    pub(crate) range: Vec<Release>,
    /// In canonical order.
    pub(crate) targets: Vec<Target>,
    /// The device code is linked before it runs, and no PTX survives that.
    pub(crate) device_link: bool,
    /// The architecture that has PTX only because the target that was to have it is skipped.
    pub(crate) inherited_ptx: Option<Sm>,
}

impl Toolchain {
    /// Whose GPUs it builds for.
    pub fn vendor(&self) -> Vendor {
        self.vendor
    }

    /// What it builds, in canonical order.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Whether the compiler is nvcc.
    pub fn is_nvcc(&self) -> bool {
        matches!(self.compiler, Some(ChosenCompiler::Nvcc(_) | ChosenCompiler::AssumedNvcc))
    }

    /// clang's major release, found or assumed, if the compiler is clang.
    pub fn clang_version(&self) -> Option<u16> {
        self.compiler.as_ref()?.clang_major()
    }

    /// The compiler, if it is installed.
    pub fn compiler_path(&self) -> Option<&Path> {
        self.compiler.as_ref()?.path()
    }

    /// The CUDA release, found or assumed.
    pub fn cuda_version(&self) -> Option<Release> {
        match self.cuda.as_ref()? {
            Cuda::Installed(toolkit) => Some(toolkit.release()),
            Cuda::Assumed(release) => Some(*release),
        }
    }

    /// The root of the CUDA toolkit, if it is installed.
    pub fn cuda_path(&self) -> Option<&Path> {
        Some(&self.toolkit()?.root)
    }

    /// The ROCm release, found or assumed.
    pub fn rocm_version(&self) -> Option<Release> {
        self.rocm.as_ref().and_then(Rocm::release).or(self.assumed_rocm)
    }

    /// The root of ROCm, if it is installed.
    pub fn rocm_path(&self) -> Option<&Path> {
        Some(&self.rocm.as_ref()?.root)
    }
}

impl Toolchain {
    /// A toolchain with no toolkit and no targets yet.
    pub(crate) fn new(vendor: Vendor, compiler: Option<ChosenCompiler>) -> Self {
        Self {
            vendor,
            compiler,
            cuda: None,
            ptxas: None,
            rocm: None,
            assumed_rocm: None,
            range: Vec::new(),
            targets: Vec::new(),
            device_link: false,
            inherited_ptx: None,
        }
    }

    pub(crate) fn toolkit(&self) -> Option<&CudaToolkit> {
        match self.cuda.as_ref()? {
            Cuda::Installed(toolkit) => Some(toolkit),
            Cuda::Assumed(_) => None,
        }
    }

    /// The release that `cuda.h` declares.
    pub(crate) fn header_release(&self) -> Option<Release> {
        self.toolkit().and_then(|toolkit| toolkit.header_release).or(self.cuda_version())
    }

    pub(crate) fn ptxas_release(&self) -> Option<Release> {
        self.ptxas.as_ref().and_then(|ptxas| ptxas.release).or(self.cuda_version())
    }

    /// Where a tool of the toolkit is. With no toolkit, it is left to PATH.
    pub(crate) fn cuda_tool(&self, tool: CudaTool) -> PathBuf {
        match (&self.ptxas, self.toolkit()) {
            (Some(ptxas), _) if tool == CudaTool::Ptxas => ptxas.path.clone(),
            (_, Some(toolkit)) => toolkit.tool(tool),
            (_, None) => tool.name().into(),
        }
    }

    /// The known clang release that the compiler is treated as.
    pub(crate) fn clang(&self) -> Option<&'static ClangFacts> {
        Some(clang::nearest(self.clang_version()?))
    }

    /// Whether the compiler is a clang that has this milestone.
    pub(crate) fn clang_has(&self, milestone: Milestone) -> bool {
        self.clang().is_some_and(|clang| clang.has(milestone))
    }

    pub(crate) fn installed_clang(&self) -> Option<&InstalledClang> {
        match &self.compiler {
            Some(ChosenCompiler::Clang(clang)) => Some(clang),
            _ => None,
        }
    }

    /// Whether even the objects lack PTX. nvcc's keep theirs until the device link, but clang's never get any.
    pub(crate) fn loses_ptx(&self) -> bool {
        self.device_link && !self.is_nvcc()
    }

    /// Whether a flag with this route is for this vendor and compiler.
    pub(crate) fn takes(&self, route: Route) -> bool {
        route.serves(self.vendor) && (self.is_nvcc() || !route.only_nvcc)
    }

    /// The NVIDIA architectures that the source is compiled for.
    pub(crate) fn sources(&self) -> impl Iterator<Item = Sm> {
        self.targets.iter().filter_map(|target| target.source.sm())
    }

    pub(crate) fn target_ids(&self) -> impl Iterator<Item = TargetId> {
        self.targets.iter().filter_map(|target| target.arch.target_id())
    }

    pub(super) fn openmp_lacks(&self, system: &System, demand: &Demand) -> Vec<Lack> {
        match (&demand.openmp, self.installed_clang()) {
            (Some(runtime), Some(clang)) => runtime.find_lacks(system, clang, &self.targets),
            _ => Vec::new(),
        }
    }

    /// Whether its ROCm builds and loads `id`. Without a ROCm, nothing speaks against it.
    pub(super) fn rocm_has(&self, system: &System, id: TargetId) -> bool {
        match &self.rocm {
            Some(rocm) => rocm.has_target(system, id),
            None => self.assumed_rocm.is_none_or(|release| id.is_in_rocm(release)),
        }
    }

    pub(crate) fn is_hipcc(&self) -> bool {
        self.installed_clang().is_some_and(InstalledClang::is_hipcc)
    }

    /// The files of the CUDA toolkit that jobs which use `parts` need, and that are missing.
    pub(super) fn cuda_lacks(&self, parts: Parts) -> Vec<Lack> {
        let Some(toolkit) = self.toolkit() else { return Vec::new() };
        let is_needed = |part: &CudaPart| match part {
            CudaPart::Tool(CudaTool::Nvcc) => self.is_nvcc(),
            CudaPart::Tool(CudaTool::Ptxas) => parts.assembler && self.ptxas.is_none(),
            CudaPart::Tool(CudaTool::Fatbinary) => parts.assembler,
            CudaPart::Headers => parts.headers,
            CudaPart::CurandHeader => parts.headers && !self.is_nvcc(),
            CudaPart::Libdevice => parts.device_libraries,
            CudaPart::Runtime => parts.runtime,
        };
        toolkit.lacks(&CudaPart::ALL.into_iter().filter(is_needed).collect::<Vec<_>>())
    }
}

/// The flags without which clang cannot build some targets.
impl Toolchain {
    /// What clang must be told besides the targets, for them to build.
    pub(crate) fn enabling_flags(&self) -> impl Iterator<Item = String> {
        self.ptx_isa_flag(self.sources()).into_iter().chain(self.code_object_flag())
    }

    /// The PTX ISA that the compiler writes unasked: its own newest, or the toolkit's if that is older.
    fn default_ptx_isa(&self) -> Option<Release> {
        let of_toolkit = self.header_release().map(|release| cuda::nearest(release).newest_ptx);
        let of_clang = self.clang().map(|clang| clang.default_ptx);
        of_toolkit.into_iter().chain(of_clang).min()
    }

    /// The PTX ISA of the code for `sm`: the default, lowered to what ptxas reads and raised to what has `sm`.
    pub(crate) fn ptx_isa(&self, sm: Sm) -> Option<Release> {
        let mut isa = self.default_ptx_isa()?;
        if let Some(release) = self.ptxas_release() {
            isa = isa.min(cuda::nearest(release).newest_ptx);
        }
        if let Some(facts) = sm.facts() {
            isa = isa.max(facts.lowest_ptx);
        }
        Some(isa)
    }

    /// The flag that clang needs to write PTX for these architectures, if its default will not do.
    pub(crate) fn ptx_isa_flag(&self, archs: impl IntoIterator<Item = Sm>) -> Option<String> {
        self.clang()?;
        let isa = archs.into_iter().filter_map(|sm| self.ptx_isa(sm)).max()?;
        if Some(isa) == self.default_ptx_isa() { None } else { Some(flag_for_ptx_isa(isa)) }
    }

    /// The same for a clang that finds no toolkit. It then falls back to an ISA that has no current GPU.
    pub(crate) fn ptx_isa_flag_without_toolkit(archs: impl IntoIterator<Item = Sm>) -> Option<String> {
        let needed = archs.into_iter().filter_map(|sm| Some(sm.facts()?.lowest_ptx)).max()?;
        Some(flag_for_ptx_isa(needed.max(cuda::RELEASES[0].newest_ptx)))
    }

    /// The flag that AMD's generic targets need, if this clang's default is too old for them.
    pub(crate) fn code_object_flag(&self) -> Option<String> {
        let needed = TargetId::GENERIC_CODE_OBJECT_VERSION;
        let has_generic = self.target_ids().any(|id| id.processor().is_generic());
        if !has_generic || self.clang()?.default_code_object_version >= needed {
            return None;
        }
        Some(format!("-mcode-object-version={needed}"))
    }
}

fn flag_for_ptx_isa(isa: Release) -> String {
    format!("--cuda-feature=+ptx{}{}", isa.major(), isa.minor())
}

/// One toolchain for each vendor, with its targets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Resolved {
    pub toolchains: Vec<Toolchain>,
    pub binary_form: BinaryForm,
}

impl Resolved {
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.toolchains.iter().flat_map(|toolchain| toolchain.targets.iter().copied())
    }

    pub fn of(&self, vendor: Vendor) -> Option<&Toolchain> {
        self.toolchains.iter().find(|toolchain| toolchain.vendor == vendor)
    }

    pub fn installed_nvcc(&self) -> Option<&Toolchain> {
        self.of(Vendor::Nvidia)
            .filter(|toolchain| matches!(toolchain.compiler, Some(ChosenCompiler::Nvcc(_))))
    }

    pub fn has_both_vendors(&self) -> bool {
        self.toolchains.len() > 1
    }
}
