//! Questions about the flags of a command line.

use super::arg::Arg;
use super::flag::{Flag, NvccSetting, Side, Stop, Switch};
use super::row::Quirk;

/// Some arguments in their order, with clang's rule that the last of a kind wins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags<'a>(Vec<&'a Arg>);

impl<'a> FromIterator<&'a Arg> for Flags<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Arg>>(args: I) -> Self {
        Self(args.into_iter().collect())
    }
}

impl<'a> Flags<'a> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &'a Arg> {
        self.0.iter().copied()
    }

    pub fn all(&self, flag: Flag) -> impl DoubleEndedIterator<Item = &'a Arg> {
        self.iter().filter(move |arg| arg.flag == flag)
    }

    pub fn last(&self, flag: Flag) -> Option<&'a Arg> {
        self.all(flag).next_back()
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.last(flag).is_some()
    }

    pub fn nvcc(&self, setting: NvccSetting) -> Option<&'a Arg> {
        self.last(Flag::Nvcc(setting))
    }

    pub fn last_with(&self, quirk: Quirk) -> Option<&'a Arg> {
        self.iter().rfind(|arg| arg.has(quirk))
    }

    pub fn other_mode(&self) -> Option<&'a Arg> {
        self.iter().rfind(|arg| arg.flag.is_other_mode())
    }

    /// Whether some flag is about the architectures.
    pub fn names_archs(&self) -> bool {
        self.iter().any(|arg| arg.flag.is_arch())
    }

    /// The same, in clang's words.
    pub fn has_clang_list(&self) -> bool {
        self.iter().any(|arg| arg.flag.is_clang_arch())
    }

    /// Whether the last such flag has this value.
    pub fn value_is(&self, flag: Flag, value: &str) -> bool {
        self.last(flag).is_some_and(|arg| arg.value == value)
    }

    /// `None` if no flag turns it on or off.
    pub fn switch(&self, switch: Switch) -> Option<bool> {
        self.iter().rev().find_map(|arg| match arg.flag {
            Flag::On(found) if found == switch => Some(true),
            Flag::Off(found) if found == switch => Some(false),
            Flag::Rdc if switch == Switch::Rdc => Some(arg.text() == "true"),
            _ => None,
        })
    }

    pub fn is_on(&self, switch: Switch) -> bool {
        self.switch(switch) == Some(true)
    }

    pub fn is_off(&self, switch: Switch) -> bool {
        self.switch(switch) == Some(false)
    }

    pub fn side(&self) -> Side {
        for arg in self.iter().rev() {
            if let Flag::Side(side) = arg.flag {
                return side;
            }
        }
        Side::Both
    }

    /// The earliest stop that is asked for wins, wherever it stands.
    pub fn stop(&self) -> Stop {
        let asked = Stop::EARLIEST_FIRST.into_iter().find(|&stop| self.has(Flag::Stop(stop)));
        asked.unwrap_or(Stop::Link)
    }
}
