//! The numbers that tell compilations apart: clang's `-cuid`, and a part of some file names.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use clap_lex::OsStrExt;

use crate::base::System;
use crate::request::Request;
use crate::request::args::Flag;

/// No source that a person wrote is longer, and a generated one differs from others before this.
const MOST_SOURCE_BYTES: u64 = 16 << 20;

/// FNV-1a, because the standard library's hashers may change between Rust releases and a plan must not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fingerprint(pub u64);

impl Fingerprint {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);
    const PRIME: u64 = 0x100_0000_01b3;

    /// The flags that shape the object. A cache must hit after an architecture is added and in another checkout, so
    /// the list is left out, and a path into the project counts as seen from the working folder. How the plan is shown or
    /// tracked is left out too.
    pub fn of_flags(request: &Request<'_>, working_folder: &Path) -> Self {
        let source = working_folder.join(request.inputs.first().map_or(Path::new(""), |input| &input.path));
        // The root of the file system is no project.
        let project = working_folder
            .ancestors()
            .find(|folder| lexically_plain(&source).starts_with(folder) && folder.parent().is_some());
        let mut fingerprint = Self::EMPTY;
        for arg in request.flags.iter() {
            let only_shows_or_tracks =
                arg.flag.is_about_depfiles() || matches!(arg.flag, Flag::DryRun | Flag::SaveTemps);
            if only_shows_or_tracks || arg.flag.is_arch() {
                continue;
            }
            let has_path = arg.flag != Flag::Define
                && arg.words.iter().any(|word| word.contains("/") || word.contains("\\"));
            let value = Path::new(&arg.value);
            if !has_path {
                fingerprint = arg.words.iter().fold(fingerprint, Self::with);
            } else if arg.flag != Flag::Output && !arg.flag.names_toolkit() && !arg.value.contains("=") {
                // A value with `=` maps one folder to another, and names the checkout.
                let is_in_project = project.is_some_and(|project| value.starts_with(project));
                fingerprint = fingerprint.with(if is_in_project {
                    seen_from(working_folder, value)
                } else {
                    value.to_owned()
                });
            }
        }
        fingerprint
    }

    /// Tells a source from one of the same name in another folder, and not from itself in another checkout. Recursive
    /// make builds `foo.cu` into `foo.o` in many folders, and HIP objects with one `-cuid` do not link.
    pub fn with_source(self, system: &System, absolute: &Path, checkout: Option<&Path>) -> Self {
        let mut text = Vec::new();
        let read = |file: File| file.take(MOST_SOURCE_BYTES).read_to_end(&mut text);
        // A source that the build is yet to generate has only its place.
        if !system.is_file(absolute) || system.open(absolute).and_then(read).is_err() {
            return self.with(absolute);
        }

        let place_in_checkout = checkout.and_then(|root| absolute.strip_prefix(root).ok());
        self.with(place_in_checkout.unwrap_or(Path::new(""))).with_bytes(&text)
    }

    pub fn with(self, word: impl AsRef<OsStr>) -> Self {
        self.with_bytes(word.as_ref().as_encoded_bytes())
    }

    pub fn with_bytes(self, bytes: &[u8]) -> Self {
        // The NUL keeps `ab c` apart from `a bc`.
        let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(Self::PRIME);
        Self(bytes.iter().chain(&[0]).fold(self.0, mix))
    }
}

/// The way from `folder` to `path`, which stays the same when both move. A relative `path` is that already.
pub(crate) fn seen_from(folder: &Path, path: &Path) -> PathBuf {
    if path.is_relative() {
        return path.to_owned();
    }
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// The path without its `..`, as if no folder on the way were a link.
fn lexically_plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
