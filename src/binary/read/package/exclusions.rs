//! The files and packages that the user leaves out.

use std::sync::atomic::{AtomicBool, Ordering};

use globset::{Glob, GlobMatcher};

use crate::base::{Code, Diagnostic, Origin};

#[derive(Default)]
pub(crate) struct Exclusions(Vec<Pattern>);

struct Pattern {
    origin: Origin,
    matcher: GlobMatcher,
    has_matched: AtomicBool,
}

impl Exclusions {
    pub fn new(globs: &[String]) -> Result<Self, Diagnostic> {
        let mut patterns = Vec::new();
        for text in globs {
            let origin = Origin::assignment("--exclude", text);
            let glob = Glob::new(text.trim_start_matches("./").trim_end_matches('/'))
                .map_err(|error| Code::Usage.error(error.to_string()).at(&origin))?;
            let matcher = glob.compile_matcher();
            patterns.push(Pattern { origin, matcher, has_matched: AtomicBool::new(false) });
        }
        Ok(Self(patterns))
    }

    /// A member of a folder or archive is left out if a glob fits its path or a folder above it, from any slash on.
    pub fn has_member(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        !self.0.is_empty() && folders.chain([path]).any(|path| self.has_path(path))
    }

    /// The same for the path alone, since the folders above what the user named are not meant.
    pub(crate) fn has_path(&self, path: &str) -> bool {
        let endings = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        !self.0.is_empty() && endings.chain([path]).any(|ending| self.has(ending))
    }

    /// Python's tools write one name with dashes or with underscores.
    pub fn has_package(&self, name: &str) -> bool {
        self.has(name) || self.has(&name.replace('-', "_")) || self.has(&name.replace('_', "-"))
    }

    fn has(&self, text: &str) -> bool {
        let mut is_excluded = false;
        for pattern in self.0.iter().filter(|pattern| pattern.matcher.is_match(text)) {
            pattern.has_matched.store(true, Ordering::Relaxed);
            is_excluded = true;
        }
        is_excluded
    }

    pub(crate) fn has_matched(&self) -> bool {
        self.0.iter().any(|pattern| pattern.has_matched.load(Ordering::Relaxed))
    }

    /// A warning for each glob that has fitted nothing so far.
    pub fn unused(&self) -> impl Iterator<Item = Diagnostic> {
        self.0.iter().filter(|pattern| !pattern.has_matched.load(Ordering::Relaxed)).map(|pattern| {
            let message = format!("no file or package is called `{}`", pattern.origin.value());
            Code::FlagUnused.warning(message).at(&pattern.origin)
        })
    }
}
