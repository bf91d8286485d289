//! The processor of the machine that a GPU sits in.

use crate::base::printed_as;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cpu {
    X86_64,
    Aarch64,
    Ppc64,
    Riscv64,
    LoongArch64,
}

impl Cpu {
    const ALL: [Self; 5] = [Self::X86_64, Self::Aarch64, Self::Ppc64, Self::Riscv64, Self::LoongArch64];

    /// As `uname -m` prints it.
    pub fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
            Self::Ppc64 => "ppc64le",
            Self::Riscv64 => "riscv64",
            Self::LoongArch64 => "loongarch64",
        }
    }

    /// Reads that name, or the first part of a target triple.
    pub fn parse(text: &str) -> Option<Self> {
        match text.split('-').next()? {
            "amd64" => Some(Self::X86_64),
            "arm64" => Some(Self::Aarch64),
            "powerpc64" | "powerpc64le" => Some(Self::Ppc64),
            name => Self::ALL.into_iter().find(|cpu| cpu.name() == name),
        }
    }

    pub fn of_this_machine() -> Option<Self> {
        Self::parse(std::env::consts::ARCH)
    }
}

printed_as!(Cpu::name);
