//! `internal-step`, which only a plan's own jobs call.

use std::ffi::OsString;

use super::option_groups::Format;
use super::outcome::{Body, Outcome};
use crate::base::{Code, Diagnostic, Diagnostics};
use crate::plan::OwnStep;
use crate::run::perform;

pub(super) fn main(words: &[OsString]) -> Outcome {
    let mut outcome = Outcome::new(Body::nothing(Format::Text), Diagnostics::default());
    match OwnStep::parse(words).as_ref().map(perform) {
        Some(Ok(status)) => outcome.status = Some(status),
        Some(Err(failure)) => outcome.fail(&failure),
        None => {
            let error = Diagnostic::error(Code::Usage, "this is no step of a plan");
            outcome
                .diagnostics
                .push(error.with_help("if a later release wrote the plan, write it again with this one"));
        }
    }
    outcome
}
