//! Why a compiler must run a command whole. Its list of steps is no public interface, so a doubt is reason enough.

use std::ffi::OsString;
use std::fmt;

use crate::base::{Code, Diagnostic, System};

pub(crate) enum Unsplit {
    /// The compiler refuses the command, in these words.
    Refused(String),
    /// It ends the sentence "nvcc runs the command whole, since".
    Because(String),
}

impl Unsplit {
    pub fn because(reason: impl fmt::Display) -> Self {
        Self::Because(reason.to_string())
    }

    pub(super) fn not_understood(what: impl fmt::Display) -> Self {
        Self::Because(format!("this in its list of steps is not understood: {what}"))
    }

    pub(super) fn hides_work_of(flag: impl fmt::Display) -> Self {
        Self::Because(format!("its list of steps does not show what {flag} does"))
    }

    pub fn note(&self, compiler: &str) -> Diagnostic {
        let reason = match self {
            Self::Refused(message) => &format!("its dry run says: {message}"),
            Self::Because(reason) => reason,
        };
        Code::WholeJob.note(format!("{compiler} runs the command whole, since {reason}"))
    }

    /// The error for a plan that nvcc would refuse.
    pub(super) fn nvccs_refusal(&self) -> Option<Diagnostic> {
        if let Self::Refused(message) = self { Some(Code::FlagInvalid.error(message)) } else { None }
    }
}

/// What a compiler prints in a dry run, and whether it succeeds.
pub(super) fn dry_run(system: &System, argv: &[OsString]) -> Result<(String, bool), Unsplit> {
    let transcript =
        system.transcript(argv).map_err(|cause| Unsplit::Because(format!("its dry run {cause}")))?;
    let text = String::from_utf8(transcript.bytes)
        .map_err(|_| Unsplit::not_understood("bytes that are not UTF-8"))?;
    Ok((text, transcript.failure.is_none()))
}
