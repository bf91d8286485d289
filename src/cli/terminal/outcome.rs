//! What a command has to say, and the one place that says it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anstream::AutoStream;
use anstream::stream::RawStream;

use crate::base::{Code, Diagnostic, Error, join};
use crate::cli::option_groups::Format;
use crate::output::text::diagnostics::render;
use crate::run::Failure;

/// What goes to standard output.
pub(crate) enum Body {
    /// For a person: colours are kept only on a terminal.
    Styled(String),
    /// For a program: every byte is kept.
    Raw(Vec<u8>),
    /// It holds the diagnostics too.
    Json(String),
}

pub(crate) struct Outcome {
    pub body: Body,
    pub diagnostics: Vec<Diagnostic>,
    /// The exit status, where the diagnostics do not imply it.
    pub status: Option<u8>,
}

impl Outcome {
    pub fn new(body: Body, diagnostics: &[Diagnostic]) -> Self {
        Self { body, diagnostics: diagnostics.to_vec(), status: None }
    }

    pub fn of_status(status: u8) -> Self {
        Self { status: Some(status), ..Self::new(Body::Raw(Vec::new()), &[]) }
    }

    pub fn of_failure(failure: &Failure) -> Self {
        Self { diagnostics: vec![failure.diagnostic()], ..Self::of_status(failure.status()) }
    }

    /// The outcome of a command, which has only errors if the library refuses its input.
    pub fn or_refusal(format: Format, result: Result<Self, Error>) -> Self {
        result.unwrap_or_else(|error| match format {
            Format::Text => Self::new(Body::Raw(Vec::new()), error.diagnostics()),
            Format::Json => Self::new(Body::Json(error.to_json()), error.diagnostics()),
        })
    }

    /// The help and the version are errors to clap too, though it prints them on standard output.
    pub fn of_usage_error(error: &clap::Error, argv: &[OsString]) -> Self {
        let is_misuse = error.use_stderr();
        if is_misuse && asks_for_json(argv) {
            let text = error.render().to_string();
            let first_paragraph = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let error = Code::Usage.error(join(first_paragraph.split_whitespace(), " "));
            return Self::or_refusal(Format::Json, Err(error.into()));
        }
        let _ = error.print();
        Self::of_status(if is_misuse { Code::Usage.exit_status() } else { 0 })
    }

    pub fn deliver(self) -> ExitCode {
        let errors = || self.diagnostics.iter().filter(|found| found.is_error());
        let implied_status = errors().map(|error| error.code().exit_status()).max().unwrap_or(0);
        match self.body {
            // The report holds them all, but a build log should show why the command failed.
            Body::Json(_) => show(errors()),
            Body::Raw(_) | Body::Styled(_) => show(self.diagnostics.iter()),
        }
        let bytes = match self.body {
            Body::Json(report) => report.into_bytes(),
            Body::Raw(bytes) => bytes,
            Body::Styled(text) => for_stream(&text, &io::stdout()),
        };
        match io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()) {
            // A reader that has seen enough, such as `head`, is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                show([&Code::FileUnreadable.error(format!("cannot write the output: {error}"))]);
                ExitCode::FAILURE
            }
            _ => self.status.unwrap_or(implied_status).into(),
        }
    }
}

fn asks_for_json(argv: &[OsString]) -> bool {
    argv.iter().any(|word| word == "--format=json")
        || argv.windows(2).any(|pair| pair == ["--format", "json"])
}

/// Prints diagnostics to standard error, errors first. It is one write, so that parallel builds do not mix them up.
pub(crate) fn show<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    let (errors, others): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(|found| found.is_error());
    let text: String = errors.into_iter().chain(others).map(render).collect();
    let _ = io::stderr().write_all(&for_stream(&text, &io::stderr()));
}

/// The text with its styles if the stream is a terminal that wants them, else without.
fn for_stream(text: &str, stream: &impl RawStream) -> Vec<u8> {
    if text.is_empty() {
        return Vec::new();
    }
    let mut buffer = AutoStream::new(Vec::new(), AutoStream::choice(stream));
    let _ = buffer.write_all(text.as_bytes());
    buffer.into_inner()
}
