//! Other tools' names for architectures: those of PyTorch's `cpp_extension`, and the families in TheRock's
//! `therock_amdgpu_targets.cmake`.

/// Those of PyTorch 2.16. An older release takes only some of them.
#[rustfmt::skip]
pub(crate) static TORCH_NAMES: &[&str] = &[
    "3.5", "3.7", "5.0", "5.2", "5.3", "6.0", "6.1", "6.2", "7.0", "7.2", "7.5", "8.0", "8.6", "8.7", "8.9", "9.0", "9.0a",
    "10.0", "10.0a", "10.3", "10.3a", "10.7", "10.7a", "11.0", "11.0a", "12.0", "12.0a", "12.1", "12.1a",
];

/// Columns: family name, the list items that it stands for. Both are in lower case.
pub(crate) static TORCH_FAMILIES: &[(&str, &[&str])] = &[
    ("kepler+tesla", &["3.7"]),
    ("kepler", &["3.5+ptx"]),
    ("maxwell+tegra", &["5.3"]),
    ("maxwell", &["5.0", "5.2+ptx"]),
    ("pascal", &["6.0", "6.1+ptx"]),
    ("volta+tegra", &["7.2"]),
    ("volta", &["7.0+ptx"]),
    ("turing", &["7.5+ptx"]),
    ("ampere+tegra", &["8.7"]),
    ("ampere", &["8.0", "8.6+ptx"]),
    ("ada", &["8.9+ptx"]),
    ("hopper", &["9.0+ptx"]),
    ("blackwell+tegra", &["11.0"]),
    ("blackwell", &["10.0", "10.3", "12.0", "12.1+ptx"]),
    ("rubin", &["10.7+ptx"]),
];

/// Columns: family, kind of GPU, members. `gfx110X-dgpu` is one row, `gfx110X-all` every row of that family, and
/// `dgpu-all` every row of that kind.
pub(crate) static THEROCK_FAMILIES: &[(&str, &str, &[&str])] = &[
    ("gfx900", "dgpu", &["gfx900"]),
    ("gfx906", "dgpu", &["gfx906"]),
    ("gfx908", "dcgpu", &["gfx908"]),
    ("gfx90a", "dcgpu", &["gfx90a"]),
    ("gfx90c", "igpu", &["gfx90c"]),
    ("gfx94x", "dcgpu", &["gfx942"]),
    ("gfx950", "dcgpu", &["gfx950"]),
    ("gfx101x", "dgpu", &["gfx1010", "gfx1011", "gfx1012"]),
    ("gfx103x", "dgpu", &["gfx1030", "gfx1031", "gfx1032", "gfx1034"]),
    ("gfx103x", "igpu", &["gfx1033", "gfx1035", "gfx1036"]),
    ("gfx110x", "dgpu", &["gfx1100", "gfx1101", "gfx1102"]),
    ("gfx110x", "igpu", &["gfx1103"]),
    ("gfx115x", "igpu", &["gfx1150", "gfx1151", "gfx1152", "gfx1153"]),
    ("gfx120x", "dgpu", &["gfx1200", "gfx1201"]),
    ("gfx125x", "dcgpu", &["gfx1250"]),
];

/// A family that TheRock has since split up, and under which ROCm 7.10 and 7.11 were published. It adds to no `-all` of a kind.
pub(crate) static FORMER_THEROCK_FAMILIES: &[(&str, &str, &[&str])] =
    &[("gfx90x", "dcgpu", &["gfx906", "gfx908", "gfx90a"]), ("gfx90x", "dgpu", &["gfx906"])];
