//! The files and packages that the user leaves out.

use std::sync::atomic::{AtomicBool, Ordering};

use globset::{Glob, GlobMatcher};

use crate::base::{Code, Diagnostic, Origin};

/// A glob for the files and folders in a package.
pub(crate) struct PathGlob(GlobMatcher);

impl PathGlob {
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        Ok(Self(Glob::new(text.trim_start_matches("./").trim_end_matches('/'))?.compile_matcher()))
    }

    /// Whether it fits the path or a folder above it, from any slash on.
    pub fn fits_member(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([path]).any(|path| self.fits_path(path))
    }

    fn fits_path(&self, path: &str) -> bool {
        let endings = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        endings.chain([path]).any(|ending| self.0.is_match(ending))
    }
}

#[derive(Default)]
pub(crate) struct Exclusions(Vec<Pattern>);

struct Pattern {
    origin: Origin,
    glob: PathGlob,
    has_matched: AtomicBool,
}

impl Exclusions {
    pub fn new(globs: &[String]) -> Result<Self, Diagnostic> {
        let mut patterns = Vec::new();
        for text in globs {
            let origin = Origin::assignment("--exclude", text);
            let glob =
                PathGlob::new(text).map_err(|error| Code::Usage.error(error.to_string()).at(&origin))?;
            patterns.push(Pattern { origin, glob, has_matched: AtomicBool::new(false) });
        }
        Ok(Self(patterns))
    }

    /// For a member of a folder or archive.
    pub fn has_member(&self, path: &str) -> bool {
        self.has(|glob| glob.fits_member(path))
    }

    /// For the path alone, since the folders above what the user named are not meant.
    pub(crate) fn has_path(&self, path: &str) -> bool {
        self.has(|glob| glob.fits_path(path))
    }

    /// Python's tools write one name with dashes or with underscores.
    pub fn has_package(&self, name: &str) -> bool {
        self.has(|glob| {
            [name, &name.replace('-', "_"), &name.replace('_', "-")].iter().any(|name| glob.0.is_match(name))
        })
    }

    fn has(&self, fits: impl Fn(&PathGlob) -> bool) -> bool {
        let mut is_excluded = false;
        for pattern in self.0.iter().filter(|pattern| fits(&pattern.glob)) {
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
