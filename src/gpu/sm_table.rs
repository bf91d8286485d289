//! What is known of each NVIDIA architecture. A new architecture is one row of [`ARCHITECTURES`].

use super::cuda::v;
use super::sm::Sm;
use super::sm::Suffix::{self, Arch, Family, Plain};
use crate::base::Release;

/// One row of the table.
#[derive(Debug)]
pub(crate) struct SmFacts {
    pub sm: Sm,
    /// Such as `Hopper`.
    pub family: &'static str,
    /// The oldest known CUDA release that builds it.
    pub first_cuda: Release,
    /// The last CUDA release that builds it, if it has been removed.
    pub last_cuda: Option<Release>,
    /// The CUDA release that announced its removal.
    pub deprecated_from: Option<Release>,
    /// The oldest PTX ISA version that can name it.
    pub lowest_ptx: Release,
    /// The oldest known clang that accepts the name, if any does.
    pub first_clang: Option<u16>,
    /// Whether it is a Jetson or another system on a chip.
    pub tegra: bool,
    /// The number under which later CUDA releases know the same chip.
    pub renamed_to: Option<u16>,
}

impl SmFacts {
    pub fn is_built_by(&self, release: Release) -> bool {
        let was_removed = self.last_cuda.is_some_and(|last| last < release);
        self.first_cuda <= release && !was_removed
    }
}

/// In canonical order. Columns: number, suffix, family, first CUDA release, lowest PTX ISA.
#[rustfmt::skip]
pub(super) static ARCHITECTURES: &[SmFacts] = &[
    sm(20,  Plain,  "Fermi",     v(7, 0),  v(2, 0)).since_clang(17).until_cuda(v(8, 0)),
    sm(21,  Plain,  "Fermi",     v(7, 0),  v(2, 0)).since_clang(17).until_cuda(v(8, 0)),
    sm(30,  Plain,  "Kepler",    v(7, 0),  v(3, 0)).since_clang(17).until_cuda(v(10, 2)),
    sm(32,  Plain,  "Kepler",    v(7, 0),  v(4, 0)).since_clang(17).until_cuda(v(10, 2)).tegra(),
    sm(35,  Plain,  "Kepler",    v(7, 0),  v(3, 1)).since_clang(17).until_cuda(v(11, 8)).deprecated_in(v(11, 0)),
    sm(37,  Plain,  "Kepler",    v(7, 0),  v(4, 1)).since_clang(17).until_cuda(v(11, 8)).deprecated_in(v(11, 0)),
    sm(50,  Plain,  "Maxwell",   v(7, 0),  v(4, 0)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)),
    sm(52,  Plain,  "Maxwell",   v(7, 0),  v(4, 1)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)),
    sm(53,  Plain,  "Maxwell",   v(7, 0),  v(4, 2)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)).tegra(),
    sm(60,  Plain,  "Pascal",    v(8, 0),  v(5, 0)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)),
    sm(61,  Plain,  "Pascal",    v(8, 0),  v(5, 0)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)),
    sm(62,  Plain,  "Pascal",    v(8, 0),  v(5, 0)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)).tegra(),
    sm(70,  Plain,  "Volta",     v(9, 0),  v(6, 0)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)),
    sm(72,  Plain,  "Volta",     v(9, 1),  v(6, 1)).since_clang(17).until_cuda(v(12, 9)).deprecated_in(v(12, 8)).tegra(),
    sm(75,  Plain,  "Turing",    v(10, 0), v(6, 3)).since_clang(17),
    sm(80,  Plain,  "Ampere",    v(11, 0), v(7, 0)).since_clang(17),
    sm(86,  Plain,  "Ampere",    v(11, 1), v(7, 1)).since_clang(17),
    sm(87,  Plain,  "Ampere",    v(11, 4), v(7, 4)).since_clang(17).tegra(),
    sm(88,  Plain,  "Ampere",    v(13, 0), v(9, 0)).since_clang(22).tegra(),
    sm(89,  Plain,  "Ada",       v(11, 8), v(7, 8)).since_clang(17),
    sm(90,  Plain,  "Hopper",    v(11, 8), v(7, 8)).since_clang(17),
    sm(90,  Arch,   "Hopper",    v(12, 0), v(8, 0)).since_clang(18),
    sm(100, Plain,  "Blackwell", v(12, 8), v(8, 6)).since_clang(20),
    sm(100, Arch,   "Blackwell", v(12, 8), v(8, 6)).since_clang(20),
    sm(100, Family, "Blackwell", v(12, 9), v(8, 8)).since_clang(23),
    sm(101, Plain,  "Blackwell", v(12, 8), v(8, 6)).since_clang(20).until_cuda(v(12, 9)).renamed_to(110).tegra(),
    sm(101, Arch,   "Blackwell", v(12, 8), v(8, 6)).since_clang(20).until_cuda(v(12, 9)).renamed_to(110).tegra(),
    sm(101, Family, "Blackwell", v(12, 9), v(8, 8)).since_clang(23).until_cuda(v(12, 9)).renamed_to(110).tegra(),
    sm(103, Plain,  "Blackwell", v(12, 9), v(8, 8)).since_clang(22),
    sm(103, Arch,   "Blackwell", v(12, 9), v(8, 8)).since_clang(22),
    sm(103, Family, "Blackwell", v(12, 9), v(8, 8)).since_clang(23),
    sm(107, Plain,  "Rubin",     v(13, 4), v(9, 4)),
    sm(107, Arch,   "Rubin",     v(13, 4), v(9, 4)),
    sm(107, Family, "Rubin",     v(13, 4), v(9, 4)),
    sm(110, Plain,  "Blackwell", v(13, 0), v(9, 0)).since_clang(22).tegra(),
    sm(110, Arch,   "Blackwell", v(13, 0), v(9, 0)).since_clang(22).tegra(),
    sm(110, Family, "Blackwell", v(13, 0), v(9, 0)).since_clang(23).tegra(),
    sm(120, Plain,  "Blackwell", v(12, 8), v(8, 7)).since_clang(20),
    sm(120, Arch,   "Blackwell", v(12, 8), v(8, 7)).since_clang(20),
    sm(120, Family, "Blackwell", v(12, 9), v(8, 8)).since_clang(23),
    sm(121, Plain,  "Blackwell", v(12, 9), v(8, 8)).since_clang(22),
    sm(121, Arch,   "Blackwell", v(12, 9), v(8, 8)).since_clang(22),
    sm(121, Family, "Blackwell", v(12, 9), v(8, 8)).since_clang(23),
];

/// Starts a row. The methods below add what only some rows have.
const fn sm(
    number: u16,
    suffix: Suffix,
    family: &'static str,
    first_cuda: Release,
    lowest_ptx: Release,
) -> SmFacts {
    SmFacts {
        sm: Sm::new(number, suffix),
        family,
        first_cuda,
        last_cuda: None,
        deprecated_from: None,
        lowest_ptx,
        first_clang: None,
        tegra: false,
        renamed_to: None,
    }
}

impl SmFacts {
    const fn since_clang(self, first: u16) -> Self {
        Self { first_clang: Some(first), ..self }
    }

    const fn until_cuda(self, last: Release) -> Self {
        Self { last_cuda: Some(last), ..self }
    }

    const fn deprecated_in(self, release: Release) -> Self {
        Self { deprecated_from: Some(release), ..self }
    }

    const fn tegra(self) -> Self {
        Self { tegra: true, ..self }
    }

    const fn renamed_to(self, number: u16) -> Self {
        Self { renamed_to: Some(number), ..self }
    }
}
