//! The name of an NVIDIA architecture, and how each tool spells it.
//!
//! `sm_table.rs` has what is known of each architecture, and `sm_lookup.rs` looks it up.

use std::fmt;
use std::str::FromStr;

use super::capability::{Capability, NvidiaRule};
use crate::base::{Code, Error, decimal, printed_as};

/// An NVIDIA architecture, such as `sm_86` or `sm_100f`. It may be newer than the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sm {
    number: u16,
    suffix: Suffix,
}

// The parts of a name.
impl Sm {
    pub(crate) const fn new(number: u16, suffix: Suffix) -> Self {
        Self { number, suffix }
    }

    pub(crate) const fn plain(number: u16) -> Self {
        Self::new(number, Suffix::Plain)
    }

    /// The compute capability without its dot: 86 for `sm_86`.
    pub fn number(self) -> u16 {
        self.number
    }

    /// The letter after the number, which says how widely the code runs.
    ///
    /// ```
    /// use offload_driver::{Sm, Suffix};
    ///
    /// assert_eq!("sm_90".parse::<Sm>()?.suffix(), Suffix::Plain);
    /// assert_eq!("sm_90a".parse::<Sm>()?.suffix(), Suffix::Arch);
    /// assert_eq!("sm_100f".parse::<Sm>()?.suffix(), Suffix::Family);
    /// # Ok::<(), offload_driver::Error>(())
    /// ```
    pub fn suffix(self) -> Suffix {
        self.suffix
    }

    /// 8 for sm_86.
    pub(crate) fn major(self) -> u16 {
        self.number / 10
    }

    /// 6 for sm_86.
    pub(super) fn minor(self) -> u16 {
        self.number % 10
    }

    pub(crate) fn with_suffix(self, suffix: Suffix) -> Self {
        Self { suffix, ..self }
    }

    /// The chip behind the name: sm_90 for sm_90a.
    pub(crate) fn gpu(self) -> Self {
        Self::plain(self.number)
    }

    /// The architecture whose PTX this one is built from. That is itself, but there is no `compute_21`.
    pub(crate) fn virtual_arch(self) -> Self {
        if self == Self::plain(21) { Self::plain(20) } else { self }
    }
}

// Reading and writing each tool's spelling. The readers take lower case, and do not ask the catalogue.
impl Sm {
    /// Reads `sm_90a` or `sm90a`.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let bare = name.strip_prefix("sm_").or(name.strip_prefix("sm"))?;
        Self::parse_bare(bare)
    }

    /// Reads `90a`.
    pub(crate) fn parse_bare(text: &str) -> Option<Self> {
        let (digits, suffix) = Suffix::split_off(text);
        if digits.starts_with('0') {
            return None;
        }
        Some(Self::new(decimal(digits)?, suffix))
    }

    /// Reads `9.0a`.
    pub(crate) fn parse_dotted(text: &str) -> Option<Self> {
        let (major, rest) = text.split_once('.')?;
        let (minor, suffix) = Suffix::split_off(rest);
        // Without its dot, `1.20` would pass for `12.0`.
        if major.is_empty() || minor.len() != 1 {
            return None;
        }
        Self::parse_bare(&format!("{major}{minor}{suffix}"))
    }

    /// `90a`, as CMake and fatbinary write it.
    pub(crate) fn bare(self) -> String {
        format!("{}{}", self.number, self.suffix)
    }

    /// `9.0a`, as PyTorch writes it.
    pub(crate) fn dotted(self) -> String {
        format!("{}.{}{}", self.major(), self.minor(), self.suffix)
    }

    /// `compute_90a`, the name of its PTX.
    pub(crate) fn virtual_name(self) -> String {
        format!("compute_{}", self.virtual_arch().bare())
    }

    /// 900, the value of `__CUDA_ARCH__`.
    pub(crate) fn macro_value(self) -> u32 {
        u32::from(self.number) * 10
    }
}

// What its code may use. This follows from the name, so it also holds beyond the catalogue.
impl Sm {
    pub(super) fn has(self, capability: Capability) -> bool {
        match capability.nvidia_rule() {
            NvidiaRule::SinceSm(first) => self.number >= first,
            NvidiaRule::WithSuffix(numbers) => self.suffix != Suffix::Plain && numbers.contains(&self.number),
        }
    }

    /// The most blocks that a grid can have in x, y and z.
    pub(crate) fn grid_limits(self) -> [u32; 3] {
        const SMALL: u32 = 65_535;
        const LARGE: u32 = 2_147_483_647;
        if self.has(Capability::LargeGrid) { [LARGE, SMALL, SMALL] } else { [SMALL, SMALL, SMALL] }
    }
}

impl fmt::Display for Sm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("sm_{}{}", self.number, self.suffix))
    }
}

/// Reads a name such as `sm_90a`, in any letter case.
///
/// The name need not be in the catalogue, since a newer toolkit may know it. To refuse such names, parse an
/// `Arch` instead.
///
/// ```
/// use offload_driver::Sm;
///
/// assert_eq!("SM_90a".parse::<Sm>()?.to_string(), "sm_90a");
/// assert_eq!("sm_190".parse::<Sm>()?.first_cuda(), None);
/// # Ok::<(), offload_driver::Error>(())
/// ```
impl FromStr for Sm {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase();
        if let Some(sm) = Self::parse(&name) {
            return Ok(sm);
        }
        let message = format!("`{text}` is not the name of an NVIDIA architecture");
        let help = "write a name such as sm_86, sm_90a or sm_100f";
        Err(Code::ArchUnknown.error(message).with_help(help).into())
    }
}

/// The letter at the end of a name such as `sm_90a`. It allows more instructions, but fewer GPUs.
///
/// It prints as that letter, and [`Suffix::Plain`] prints as nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Suffix {
    /// No letter, as in `sm_90`. The code uses only instructions that every later GPU has too.
    Plain,
    /// `a`, as in `sm_90a`. The code may use instructions of this architecture alone, and runs on no other.
    Arch,
    /// `f`, as in `sm_100f`. The code may use instructions that a family shares, and runs only within it.
    Family,
}

impl Suffix {
    /// Splits `90a` into `90` and its suffix.
    pub(super) fn split_off(text: &str) -> (&str, Self) {
        if let Some(number) = text.strip_suffix('a') {
            return (number, Self::Arch);
        }
        if let Some(number) = text.strip_suffix('f') {
            return (number, Self::Family);
        }
        (text, Self::Plain)
    }
}

printed_as!(Suffix {
    Plain => "",
    Arch => "a",
    Family => "f",
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reads_back_what_it_prints() {
        for sm in [Sm::plain(86), Sm::new(90, Suffix::Arch), Sm::new(100, Suffix::Family), Sm::plain(190)] {
            assert_eq!(sm.to_string().parse(), Ok(sm));
            assert_eq!(sm.to_string().to_uppercase().parse(), Ok(sm));
        }
    }

    #[test]
    fn a_malformed_name_is_refused() {
        for name in ["", "sm_", "sm_090", "sm_90af", "sm_99999", "sm_é", "gfx90a"] {
            assert!(name.parse::<Sm>().is_err(), "{name}");
        }
    }

    #[test]
    fn a_refusal_shows_what_would_work() {
        let error = "8.6".parse::<Sm>().unwrap_err();
        assert_eq!(error.diagnostics()[0].help(), Some("write a name such as sm_86, sm_90a or sm_100f"));
    }
}
