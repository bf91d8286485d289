//! `--allow` and `--deny`: which warnings are silenced, and which are errors.

use super::code::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selector {
    /// The warnings and notes of one code.
    Code(Code),
    AllWarnings,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub allowed: Vec<Selector>,
    pub denied: Vec<Selector>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ruling {
    Keep,
    Allow,
    Deny,
}

impl Policy {
    /// A code that is named counts before `warnings`, and a denial before an allowance.
    pub(super) fn ruling(&self, code: Code, is_warning: bool) -> Ruling {
        let as_warning = if is_warning { Some(Selector::AllWarnings) } else { None };
        for selector in [Selector::Code(code)].iter().chain(&as_warning) {
            if self.denied.contains(selector) {
                return Ruling::Deny;
            }
            if self.allowed.contains(selector) {
                return Ruling::Allow;
            }
        }
        Ruling::Keep
    }
}
