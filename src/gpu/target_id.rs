//! AMD target IDs: a processor with settings for xnack and sramecc.
//!
//! Both are modes that a GPU is switched into, and code can be compiled for either mode or for both. With
//! xnack, the GPU retries a memory access after a page fault. With sramecc, it corrects errors in its SRAM.

use std::fmt;
use std::str::FromStr;

use super::processor::{Feature, Isa, Processor};
use super::processor_table::PROCESSORS;
use crate::base::{Code, Diagnostic, Error, nearest};

/// What a [`TargetId`] says of xnack or of sramecc.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Setting {
    /// The ID does not name the feature. Such code runs either way; such a GPU may be in either mode.
    #[default]
    Any,
    /// `+`, as in `gfx90a:xnack+`.
    On,
    /// `-`, as in `gfx90a:xnack-`.
    Off,
}

impl Setting {
    fn is_given(self) -> bool {
        self != Self::Any
    }

    fn or(self, fallback: Self) -> Self {
        if self.is_given() { self } else { fallback }
    }
}

/// An AMD processor with its settings, such as `gfx90a:xnack+`.
///
/// ```
/// use offload_driver::{Setting, TargetId};
///
/// let id: TargetId = "gfx90a:xnack+".parse()?;
/// assert_eq!(id.processor_name(), "gfx90a");
/// assert_eq!(id.xnack(), Setting::On);
/// assert_eq!(id.sramecc(), Setting::Any);
/// # Ok::<(), offload_driver::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId {
    /// The processor's index in the table, so that IDs sort in the table's order.
    row: usize,
    sramecc: Setting,
    xnack: Setting,
}

// The processor.
impl TargetId {
    /// Generic targets, such as gfx11-generic, need at least this code object version.
    pub(crate) const GENERIC_CODE_OBJECT_VERSION: u8 = 6;

    /// Every processor of the catalogue, without settings, in canonical order.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..PROCESSORS.len()).map(|row| Self { row, sramecc: Setting::Any, xnack: Setting::Any })
    }

    /// The processor with this `gfx` name or code name.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|id| id.processor().is_named(name))
    }

    /// The processor's name, without settings.
    pub fn processor_name(self) -> &'static str {
        self.processor().name
    }

    pub(crate) fn processor(self) -> &'static Processor {
        &PROCESSORS[self.row]
    }

    pub(crate) fn isa(self) -> Isa {
        self.processor().generation.isa
    }

    /// The generic target whose code runs on this processor.
    pub(crate) fn generic(self) -> Option<Self> {
        Self::named(self.processor().generic?)
    }

    /// Whether the clang of this major release accepts the ID, with its settings.
    pub(crate) fn is_taken_by(self, clang: u16) -> bool {
        let processor = self.processor();
        if self.sramecc.is_given() && clang < processor.sramecc_clang {
            return false;
        }
        processor.is_taken_by(clang)
    }
}

// The settings.
impl TargetId {
    /// Whether the GPU retries a memory access after a page fault, which unified memory relies on.
    ///
    /// It is [`Setting::Any`] if the ID does not say, and for a processor that has no such mode.
    pub fn xnack(self) -> Setting {
        self.xnack
    }

    /// Whether the GPU corrects errors in its SRAM.
    ///
    /// It is [`Setting::Any`] if the ID does not say, and for a processor that has no such mode.
    pub fn sramecc(self) -> Setting {
        self.sramecc
    }

    /// The name, the feature and the setting of sramecc and of xnack, in the order that an ID prints.
    pub(crate) fn settings(self) -> [(&'static str, Feature, Setting); 2] {
        [("sramecc", Feature::Sramecc, self.sramecc), ("xnack", Feature::Xnack, self.xnack)]
    }

    /// The same processor with these settings. A setting for a feature that it lacks is left out.
    pub(crate) fn with_settings(self, sramecc: Setting, xnack: Setting) -> Self {
        let mut id = self.bare();
        if self.processor().has(Feature::Sramecc) {
            id.sramecc = sramecc;
        }
        if self.processor().has(Feature::Xnack) {
            id.xnack = xnack;
        }
        id
    }

    /// The same processor without settings.
    pub(crate) fn bare(self) -> Self {
        Self { row: self.row, sramecc: Setting::Any, xnack: Setting::Any }
    }

    /// This ID, with `other`'s settings where it has none of its own.
    pub(crate) fn narrowed_by(self, other: Self) -> Self {
        self.with_settings(self.sramecc.or(other.sramecc), self.xnack.or(other.xnack))
    }

    /// The feature that one ID of a processor names and the other does not.
    ///
    /// One binary cannot hold both `gfx90a` and `gfx90a:xnack+`. Both fit a GPU with xnack on, so the runtime
    /// could not choose.
    pub(crate) fn ambiguity_with(self, other: Self) -> Option<&'static str> {
        if self.bare() != other.bare() {
            return None;
        }
        if self.sramecc.is_given() != other.sramecc.is_given() {
            return Some("sramecc");
        }
        if self.xnack.is_given() != other.xnack.is_given() {
            return Some("xnack");
        }
        None
    }
}

// Reading an ID. All of these take lower case.
impl TargetId {
    /// Whether `text` is meant as a target ID. Its settings may still be wrong.
    pub(crate) fn starts_with_processor(text: &str) -> bool {
        Self::named(processor_part(text)).is_some()
    }

    /// Reads an ID such as `gfx90a:sramecc+:xnack-`.
    pub(crate) fn read(text: &str) -> Result<Self, Diagnostic> {
        let name = processor_part(text);
        let Some(mut id) = Self::named(name) else {
            return Err(unknown_processor(name));
        };
        for part in text.split(':').skip(1) {
            if let Err(cause) = id.read_setting(part) {
                let message = format!("`{text}` is not a valid target ID: {cause}");
                let help = format!("a valid one is {}", id.with_settings(Setting::On, Setting::On));
                return Err(Code::ArchUnknown.error(message).with_help(help));
            }
        }
        Ok(id)
    }

    /// Takes in one setting, such as `xnack+`, or says what is wrong with it.
    fn read_setting(&mut self, part: &str) -> Result<(), String> {
        let (name, setting) = if let Some(name) = part.strip_suffix('+') {
            (name, Setting::On)
        } else if let Some(name) = part.strip_suffix('-') {
            (name, Setting::Off)
        } else {
            return Err(format!("`{part}` lacks a `+` or `-`"));
        };

        let processor = self.processor();
        let field = match name {
            "xnack" if processor.has(Feature::Xnack) => &mut self.xnack,
            "sramecc" if processor.has(Feature::Sramecc) => &mut self.sramecc,
            _ => return Err(format!("{} has no feature `{name}`", processor.name)),
        };
        if field.is_given() {
            return Err(format!("it names {name} twice"));
        }
        *field = setting;
        Ok(())
    }
}

/// `gfx90a` of `gfx90a:xnack+`.
fn processor_part(text: &str) -> &str {
    text.split_once(':').map_or(text, |(processor, _settings)| processor)
}

fn unknown_processor(name: &str) -> Diagnostic {
    let known_names = PROCESSORS.iter().map(|processor| processor.name);
    let help = match nearest(name, known_names, 2) {
        Some(nearest) => format!("did you mean {nearest}?"),
        None => "write a target ID such as gfx1100 or gfx90a:xnack+".to_owned(),
    };
    Code::ArchUnknown.error(format!("`{name}` is not an AMD processor")).with_help(help)
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut id = self.processor_name().to_owned();
        for (name, _feature, setting) in self.settings() {
            match setting {
                Setting::Any => {}
                Setting::On => id += &format!(":{name}+"),
                Setting::Off => id += &format!(":{name}-"),
            }
        }
        f.pad(&id)
    }
}

// The derived form would show a row number, which tells a reader nothing.
impl fmt::Debug for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads an ID such as `gfx90a:xnack+`, in any letter case. A code name such as `fiji` can stand for its
/// processor, and the settings can come in either order.
impl FromStr for TargetId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(Self::read(&text.trim().to_ascii_lowercase())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn help_for(text: &str) -> String {
        let error = text.parse::<TargetId>().unwrap_err();
        error.diagnostics()[0].help().unwrap().to_owned()
    }

    #[test]
    fn an_id_reads_back_what_it_prints() {
        for bare in TargetId::all() {
            for id in [bare, bare.with_settings(Setting::On, Setting::Off)] {
                assert_eq!(id.to_string().parse(), Ok(id));
                assert_eq!(id.to_string().to_uppercase().parse(), Ok(id));
            }
        }
    }

    #[test]
    fn settings_come_in_either_order() {
        let id: TargetId = "gfx90a:xnack-:sramecc+".parse().unwrap();
        assert_eq!(id.xnack(), Setting::Off);
        assert_eq!(id.sramecc(), Setting::On);
    }

    #[test]
    fn a_refusal_shows_what_would_work() {
        assert_eq!(help_for("gxf90a:xnack+"), "did you mean gfx90a?");
        assert_eq!(help_for("gfx90a:xnack"), "a valid one is gfx90a:sramecc+:xnack+");
        assert_eq!(help_for("gfx1100:xnack+"), "a valid one is gfx1100");
        assert_eq!(help_for(""), "write a target ID such as gfx1100 or gfx90a:xnack+");
    }

    #[test]
    fn every_generic_target_that_a_row_names_has_a_row_itself() {
        for id in TargetId::all() {
            assert_eq!(id.generic().map(TargetId::processor_name), id.processor().generic, "{id}");
        }
    }
}
