//! Version numbers as vendors write them.

use std::fmt;
use std::str::FromStr;

use super::code::Code;
use super::diagnostic::Error;

/// A `major.minor` number: a CUDA release such as 12.9, or a PTX ISA such as 8.8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    major: u16,
    minor: u16,
}

impl Release {
    /// The release `major.minor`.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }

    /// The number before the dot.
    pub const fn major(self) -> u16 {
        self.major
    }

    /// The number after the dot.
    pub const fn minor(self) -> u16 {
        self.minor
    }

    /// Decodes `CUDA_VERSION`, which is 12090 for 12.9.
    pub(crate) fn from_cuda_macro(value: u32) -> Option<Self> {
        Some(Self::new(u16::try_from(value / 1000).ok()?, (value % 1000 / 10) as u16))
    }

    pub(crate) fn cuda_macro(self) -> u32 {
        u32::from(self.major) * 1000 + u32::from(self.minor) * 10
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}", self.major, self.minor))
    }
}

/// Reads `12.8`; `13` is 13.0, and a third number is ignored.
impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Version::parse(text) {
            Some(version) => Ok(version.release()),
            None => {
                let message = format!("`{text}` is not a version such as 12.8");
                Err(Code::CudaReleaseUnknown.error(message).into())
            }
        }
    }
}

/// One release, such as `12.4`, or a range in the syntax of the `semver` crate, such as `>=12.4,<13`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Releases(OneOrRange);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum OneOrRange {
    One(Release),
    Range(semver::VersionReq),
}

impl Releases {
    /// Whether `release` is among them. It is if one of its updates is, so `>=12.4.1` has 12.4.
    pub fn contains(&self, release: Release) -> bool {
        let range = match &self.0 {
            OneOrRange::One(only) => return *only == release,
            OneOrRange::Range(range) => range,
        };
        let bounds = range.comparators.iter().filter_map(|comparator| comparator.patch);
        let mut updates = bounds.flat_map(|patch| [patch, patch.saturating_add(1)]).chain([0]);
        updates.any(|patch| {
            range.matches(&semver::Version::new(release.major.into(), release.minor.into(), patch))
        })
    }

    /// `None` for a range.
    pub(crate) fn single(&self) -> Option<Release> {
        if let OneOrRange::One(only) = self.0 { Some(only) } else { None }
    }
}

impl From<Release> for Releases {
    fn from(release: Release) -> Self {
        Self(OneOrRange::One(release))
    }
}

impl FromStr for Releases {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Some(version) = Version::parse(text) {
            return Ok(version.release().into());
        }
        text.parse().map(|range| Self(OneOrRange::Range(range))).map_err(|cause| {
            let message =
                format!("`{text}` is not a version such as 12.8, or a range such as >=12.4,<13: {cause}");
            Code::CudaReleaseUnknown.error(message).into()
        })
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            OneOrRange::One(only) => only.fmt(f),
            OneOrRange::Range(range) => range.fmt(f),
        }
    }
}

/// The version of something installed, with the one to three numbers that its files give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    major: u16,
    minor: Option<u16>,
    patch: Option<u64>,
}

impl Version {
    /// Reads `22`, `12.8` or `570.124.06`. A fourth number is ignored.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers: Vec<u64> = text.trim().split('.').map(decimal).collect::<Option<_>>()?;
        let (major, minor, patch) = match numbers[..] {
            [major] => (major, None, None),
            [major, minor] => (major, Some(minor), None),
            [major, minor, patch] | [major, minor, patch, _] => (major, Some(minor), Some(patch)),
            _ => return None,
        };
        let minor = minor.map(u16::try_from).transpose().ok()?;
        Some(Self { major: major.try_into().ok()?, minor, patch })
    }

    /// The first version that follows all of `markers`, in their order and in any letter case.
    pub fn after(text: &str, markers: &[&str]) -> Option<Self> {
        Self::parse(number_after(text, markers)?)
    }

    pub fn major(&self) -> u16 {
        self.major
    }

    pub fn release(&self) -> Release {
        Release::new(self.major, self.minor.unwrap_or(0))
    }

    pub fn patch(&self) -> Option<u64> {
        self.patch
    }
}

impl From<Release> for Version {
    fn from(release: Release) -> Self {
        Self { major: release.major, minor: Some(release.minor), patch: None }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.major)?;
        for number in self.minor.map(u64::from).into_iter().chain(self.patch) {
            write!(f, ".{number}")?;
        }
        Ok(())
    }
}

/// Parses digits alone; `str::parse` would also take a sign.
pub(crate) fn decimal<T: FromStr>(text: &str) -> Option<T> {
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    text.parse().ok()
}

/// The digits and dots that follow `markers`, which are in lower case. Only punctuation may stand between the
/// last marker and the number.
pub(crate) fn number_after<'a>(text: &'a str, markers: &[&str]) -> Option<&'a str> {
    let lower = text.to_ascii_lowercase().replace('\t', " ");
    let mut start = 0;
    for marker in markers {
        start += lower[start..].find(marker)? + marker.len();
    }
    let rest = text[start..].trim_start_matches(|c: char| !c.is_alphanumeric());
    let end = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
    let number = rest[..end].trim_end_matches('.');
    if number.is_empty() { None } else { Some(number) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minor_numbers_compare_as_numbers() {
        assert!("12.10".parse::<Release>().unwrap() > "12.9".parse().unwrap());
    }

    #[test]
    fn a_version_prints_the_numbers_that_it_was_given() {
        let shown = |text| Version::parse(text).map(|version| version.to_string());
        assert_eq!(shown("22").as_deref(), Some("22"));
        assert_eq!(shown("570.124.06").as_deref(), Some("570.124.6"));
        for bad in ["", "12.", "+12", "12.x", "99999999.1"] {
            assert_eq!(shown(bad), None, "{bad}");
        }
    }

    #[test]
    fn markers_are_followed_in_order() {
        let json = r#"{"cuda": {"version": "12.4.1"}, "CUDA_NVCC" : {"version" : "12.4.131"}}"#;
        assert_eq!(number_after(json, &["\"cuda_nvcc\"", "\"version\""]), Some("12.4.131"));
        assert_eq!(number_after("version unknown 3", &["version"]), None);
    }
}
