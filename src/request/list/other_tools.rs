//! The words by which the HPC SDK, Kokkos, Spack and TheRock name architectures. Each `name` is in lower case.

use crate::gpu::{Arch, FORMER_THEROCK_FAMILIES, Sm, THEROCK_FAMILIES, TargetId};

/// nvc++ takes a list in `-gpu=cc80,cc90`. The second is its older spelling.
const HPC_SDK_FLAGS: [&str; 2] = ["-gpu=", "-ta=tesla:"];

/// The variables that hold a list on CMake's command line.
const CMAKE_VARIABLES: [&str; 4] =
    ["CMAKE_CUDA_ARCHITECTURES", "CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"];

/// The items in a flag of nvc++ or CMake, such as `-gpu=cc80`, `-DKokkos_ARCH_AMPERE80=ON` or `-D GPU_TARGETS=gfx90a`.
pub(super) fn items_in_flag(word: &str) -> Option<&str> {
    let Some(definition) = word.strip_prefix("-D").map(str::trim_start) else {
        return HPC_SDK_FLAGS.into_iter().find_map(|flag| word.strip_prefix(flag));
    };
    let (name_and_type, value) = definition.split_once('=')?;
    let name = name_and_type.split(':').next()?;
    if CMAKE_VARIABLES.contains(&name) {
        return Some(value);
    }
    if name.starts_with("Kokkos_ARCH_") { Some(definition) } else { None }
}

/// The items after the variant's name mean what they mean in CMake. `==` and `:=` are Spack's other ways to assign.
pub(super) fn without_spack_variant(name: &str) -> &str {
    let Some((variant, item)) = name.split_once('=') else { return name };
    let item = item.trim_start_matches('=');
    match (variant.trim_end_matches(':'), item.starts_with("gfx")) {
        ("cuda_arch", false) | ("amdgpu_target", true) => item,
        _ => name,
    }
}

/// `cc80`
pub(super) fn of_hpc_sdk(name: &str) -> Option<Arch> {
    Sm::parse_bare(name.strip_prefix("cc")?).map(Arch::Nvidia)
}

/// `ampere80`, `amd_gfx90a` or `navi1030`, alone or as the option `kokkos_arch_ampere80=on`.
pub(super) fn of_kokkos(name: &str) -> Option<Arch> {
    let name = match name.strip_prefix("kokkos_arch_") {
        Some(option) => option.trim_end_matches("=on").trim_end_matches(":bool"),
        None => name,
    };
    let (family, number) = name.trim_end_matches("_apu").split_at(name.find(char::is_numeric)?);
    match (family, number) {
        ("amd_gfx", _) | ("vega", "906" | "908" | "90a") | ("navi", "1030" | "1100") => {
            TargetId::named(&format!("gfx{number}")).map(Arch::Amd)
        }
        _ => {
            let arch = Arch::Nvidia(Sm::parse_bare(number)?);
            if arch.family()?.eq_ignore_ascii_case(family) { Some(arch) } else { None }
        }
    }
}

/// The members of a family such as `gfx110x-all`, `gfx94x` or `dgpu-all`. There are none for any other word.
pub(super) fn of_therock(name: &str) -> Vec<Arch> {
    let (first, second) = name.split_once('-').unwrap_or((name, "all"));
    let by_family = THEROCK_FAMILIES
        .iter()
        .chain(FORMER_THEROCK_FAMILIES)
        .filter(|(family, kind, _)| first == *family && (second == *kind || second == "all"));
    let by_kind = THEROCK_FAMILIES.iter().filter(|(_, kind, _)| name == format!("{kind}-all"));
    by_family
        .chain(by_kind)
        .flat_map(|(_, _, members)| *members)
        .filter_map(|member| TargetId::named(member))
        .map(Arch::Amd)
        .collect()
}
