//! Results as text for people (`text/`), and as files for other programs.

pub(crate) mod json;
#[cfg(feature = "cli")]
pub(crate) mod ninja;
#[cfg(feature = "cli")]
pub(crate) mod shell;
#[cfg(feature = "cli")]
pub(crate) mod text;
