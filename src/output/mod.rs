//! Results as text for people (`text/`), and as files for other programs.

pub(crate) mod json;
#[cfg(feature = "run")]
mod page;
#[cfg(feature = "cli")]
pub(crate) mod scripts;
#[cfg(feature = "cli")]
pub(crate) mod text;
#[cfg(feature = "run")]
mod trace;
