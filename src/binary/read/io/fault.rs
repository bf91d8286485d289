//! Why a file could not be read whole.

use std::{error, fmt, io};

use crate::base::{Code, Diagnostic, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum FaultKind {
    Damaged,
    Unreadable,
    PastLimit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault {
    kind: FaultKind,
    /// The end of a sentence about the file.
    cause: String,
}

impl Fault {
    pub fn damaged(cause: impl ToString) -> Self {
        Self { kind: FaultKind::Damaged, cause: cause.to_string() }
    }

    pub fn unreadable(cause: impl ToString) -> Self {
        Self { kind: FaultKind::Unreadable, cause: cause.to_string() }
    }

    pub fn past_limit(cause: impl ToString) -> Self {
        Self { kind: FaultKind::PastLimit, cause: cause.to_string() }
    }

    /// The fault that a library's reader has passed on as an I/O error, or else damage to a file of this `format`.
    pub fn behind(error: io::Error, format: &str) -> Self {
        match error.downcast::<Self>() {
            Ok(fault) => fault,
            Err(error) => Self::damaged(format!("it is a truncated or broken {format} ({error})")),
        }
    }

    /// Names the section or member in which it lies.
    pub fn within(self, part: &str) -> Self {
        Self { cause: format!("in {part}, {}", self.cause), ..self }
    }

    pub fn diagnostic(&self, path: &str) -> Diagnostic {
        let code = match self.kind {
            FaultKind::Damaged => Code::FileDamaged,
            FaultKind::Unreadable => Code::FileUnreadable,
            FaultKind::PastLimit => Code::LimitExceeded,
        };
        code.error(format!("cannot read {path}: {}", self.cause)).at(&Origin::new(path))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl error::Error for Fault {}
