//! What the tool has to say besides its result, and what `--allow` and `--deny` make of that.

use std::ffi::OsStr;
use std::fmt;
use std::str::FromStr;

use indexmap::IndexSet;

use super::code::Code;
use super::origin::Origin;
use super::text::{join, nearest, printable, printed_as, series};

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused, or a check failed.
    Error,
    /// There is a result, but it may not be the one that was meant.
    Warning,
    /// A decision that was made on the user's behalf.
    Note,
}

printed_as!(Severity {
    Error => "error",
    Warning => "warning",
    Note => "note",
});

/// One problem or decision, with its cause and what would work.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic(Box<Contents>);

/// Boxed, so that a `Result` with a diagnostic in it stays small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Contents {
    severity: Severity,
    code: Code,
    message: String,
    help: Option<String>,
    origins: Vec<Origin>,
}

impl Code {
    pub(crate) fn error(self, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::new(Severity::Error, self, message)
    }

    pub(crate) fn warning(self, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, self, message)
    }

    pub(crate) fn note(self, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::new(Severity::Note, self, message)
    }
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, code: Code, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref());
        Self(Box::new(Contents { severity, code, message, help: None, origins: Vec::new() }))
    }

    /// Adds one line of advice.
    pub(crate) fn with_help(mut self, line: impl AsRef<str>) -> Self {
        let line = printable(line.as_ref());
        self.0.help = Some(match self.0.help.take() {
            Some(earlier) => format!("{earlier}\n{line}"),
            None => line,
        });
        self
    }

    pub(crate) fn with_helps(self, lines: impl IntoIterator<Item = String>) -> Self {
        lines.into_iter().fold(self, Self::with_help)
    }

    pub(crate) fn at<'a>(mut self, origin: impl Into<Option<&'a Origin>>) -> Self {
        self.0.origins.extend(origin.into().cloned());
        self
    }

    /// The same finding as a warning that says what was done about it.
    pub(crate) fn demoted(mut self, action: &str) -> Self {
        self.0.severity = Severity::Warning;
        self.0.message = format!("{action}: {}", self.0.message);
        self
    }

    /// The same finding, with what it is about before it.
    pub(crate) fn about(mut self, subject: &str) -> Self {
        self.0.message = format!("{}: {}", printable(subject), self.0.message);
        self
    }

    /// The same finding as an error.
    pub(crate) fn promoted(mut self) -> Self {
        self.0.severity = Severity::Error;
        self
    }

    pub(crate) fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    pub(crate) fn origins(&self) -> &[Origin] {
        &self.0.origins
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The kind of finding. Codes are stable; messages are not.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What happened, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What would work, one suggestion to a line.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The argument, variable or file that it is about.
    pub fn origin(&self) -> Option<String> {
        self.0.origins.first().map(Origin::to_string)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity(), self.code(), self.message())?;
        for origin in self.origins() {
            write!(f, "\n  from: {}", printable(&origin.to_string()))?;
        }
        for line in self.help().unwrap_or_default().lines() {
            write!(f, "\n  help: {line}")?;
        }
        Ok(())
    }
}

/// Says that a step failed, and that its [`Diagnostics`] already hold the errors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported(());

/// The diagnostics of one run, in order, each once. A run goes on after an error where it can, so that the user
/// hears of all problems at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnostics {
    found: IndexSet<Diagnostic>,
    policy: Policy,
}

impl Diagnostics {
    pub fn under(policy: &Policy) -> Self {
        Self { found: IndexSet::new(), policy: policy.clone() }
    }

    pub fn push(&mut self, mut diagnostic: Diagnostic) {
        if diagnostic.severity() != Severity::Error {
            match self.policy.ruling(diagnostic.code(), diagnostic.severity() == Severity::Warning) {
                Ruling::Keep => {}
                Ruling::Allow => return,
                Ruling::Deny => diagnostic = diagnostic.promoted().with_help("--deny makes this an error"),
            }
        }
        self.found.insert(diagnostic);
    }

    /// Whether the user has allowed this code by its name.
    pub fn allows(&self, code: Code) -> bool {
        self.policy.ruling(code, false) == Ruling::Allow
    }

    /// Records an error that ends the step at hand.
    pub fn refuse(&mut self, error: Diagnostic) -> Reported {
        self.push(error);
        Reported(())
    }

    /// The value, or `None` once the failure is recorded.
    pub fn take<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.found.iter()
    }

    pub fn has_errors(&self) -> bool {
        self.iter().any(Diagnostic::is_error)
    }

    /// Ends the step at hand if there has been an error.
    pub fn stop_on_errors(&self) -> Result<(), Reported> {
        if self.has_errors() { Err(Reported(())) } else { Ok(()) }
    }

    /// The result with its diagnostics. Where there is no result, they are the error.
    pub fn finish<T>(self, result: Result<T, Reported>) -> Result<(T, Vec<Diagnostic>), Error> {
        let diagnostics = self.into_iter().collect();
        match result {
            Ok(value) => Ok((value, diagnostics)),
            Err(Reported(())) => Err(Error { diagnostics }),
        }
    }

    pub fn into_errors(self) -> impl Iterator<Item = Diagnostic> {
        self.into_iter().filter(Diagnostic::is_error)
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        for diagnostic in diagnostics {
            self.push(diagnostic);
        }
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = indexmap::set::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.found.into_iter()
    }
}

/// A refusal: every diagnostic of the run, at least one of them an error.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// All findings, in the order in which they were made.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether one of the errors has this code.
    pub fn has(&self, code: Code) -> bool {
        self.diagnostics.iter().any(|found| found.code() == code && found.is_error())
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&join(&self.diagnostics, "\n"))
    }
}

// A build script's `main` shows its error with `Debug`, and a person reads that.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// JSON holds only Unicode, and a lossy copy would name another file.
pub(crate) fn as_utf8(text: &OsStr) -> Result<&str, Diagnostic> {
    text.to_str().ok_or_else(|| {
        Code::TextUnwritable
            .error(format!("{text:?} is not UTF-8, so JSON cannot hold it"))
            .with_help("--format=shell and --run keep such bytes as they are")
    })
}

/// Reads a name such as `cuda-too-new`.
impl FromStr for Code {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // People paste `error[cuda-too-new]:` whole.
        let name = text.split(['[', ']']).nth(1).unwrap_or(text).trim().to_lowercase().replace('_', "-");
        if let Some(&code) = Self::ALL.iter().find(|code| code.name() == name) {
            return Ok(code);
        }
        let help = match nearest(&name, Self::ALL.iter().map(|code| code.name()), 3) {
            Some(meant) => format!("did you mean {meant}?"),
            None => "`offload-driver explain` lists them all".to_owned(),
        };
        Err(Self::Usage.error(format!("`{name}` is not a diagnostic code")).with_help(help).into())
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text == "warnings" { Ok(Self::AllWarnings) } else { text.parse().map(Self::Code) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selector {
    /// The warnings and notes of one code.
    Code(Code),
    AllWarnings,
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if let Self::Code(code) = self { code.name() } else { "warnings" })
    }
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

/// The one of `choices` that prints as `text`, in any letter case. `kind` is what the error calls them.
pub(crate) fn choice_named<T: Copy + fmt::Display>(
    choices: &[T],
    text: &str,
    kind: &str,
) -> Result<T, Error> {
    let found = choices.iter().find(|choice| choice.to_string().eq_ignore_ascii_case(text.trim()));
    let error = || Code::Usage.error(format!("`{text}` is not {kind}"));
    found.copied().ok_or_else(|| error().with_help(format!("write {}", series(choices, "or"))).into())
}
