//! What `clang -###` prints: a banner, clang's own warnings, and a line of quoted words for each step.

use std::ffi::OsString;

use crate::base::System;
use crate::plan::unsplit::{Unsplit, dry_run};

const BANNER: [&str; 6] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    " (in-process)",
];

pub(super) struct Listing {
    pub steps: Vec<Vec<String>>,
    pub warnings: String,
}

impl Listing {
    pub fn ask(system: &System, argv: &[OsString]) -> Result<Self, Unsplit> {
        let (text, has_succeeded) = dry_run(system, &[&argv[..1], &["-###".into()], &argv[1..]].concat())?;
        let mut listing = Self { steps: Vec::new(), warnings: String::new() };
        for line in text.lines() {
            if line.starts_with(" \"") {
                // clang quotes every word as a shell would.
                listing.steps.push(
                    shlex::split(line).ok_or_else(|| Unsplit::not_understood("a line break in a word"))?,
                );
            } else if line.contains(" error: ") {
                return Err(Unsplit::Refused(line.to_owned()));
            } else if !is_banner(line) {
                listing.warnings += &format!("{line}\n");
            }
        }
        if !has_succeeded || listing.steps.is_empty() {
            return Err(Unsplit::because("`-###` lists no steps"));
        }
        Ok(listing)
    }
}

fn is_banner(line: &str) -> bool {
    line.contains("clang version ")
        || line.contains(" configuration file directory: ")
        || BANNER.iter().any(|start| line.starts_with(start))
}
