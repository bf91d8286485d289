//! Keeps a flag that no known compiler has before the word that the user put after it.
//!
//! A later clang may take that word for its value. If the flag stood before one of our words, such as `-c`, it would
//! swallow that in silence. In a job that lacks the user's word the flag stands last, where a missing value is an error.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};

use clap_lex::OsStrExt;
use indexmap::IndexMap;

use super::job::Job;
use crate::request::Request;
use crate::request::args::{Flag, Grammar, takes_next_word};

/// Each such flag, with the word after it.
pub(super) struct UnknownFlags<'a>(HashMap<&'a OsStr, Option<&'a OsStr>>);

impl<'a> UnknownFlags<'a> {
    pub fn of(request: &Request<'a>) -> Self {
        let mut flags = HashMap::new();
        if request.command_line.grammar != Grammar::Nvcc {
            for arg in request.flags.all(Flag::Unknown) {
                if let [word] = &arg.words[..]
                    && !word.contains("=")
                {
                    flags.insert(word.as_os_str(), arg.followed_by.as_deref());
                }
            }
        }
        Self(flags)
    }

    pub fn put_in_place(&self, job: &mut Job) {
        if self.0.is_empty() {
            return;
        }
        let mut displaced: IndexMap<OsString, Vec<OsString>> = IndexMap::new();
        let mut kept: Vec<OsString> = Vec::new();
        // Unknown flags that follow each other move together.
        let mut run = Vec::new();
        let mut words = std::mem::take(&mut *job.argv).into_iter().peekable();
        while let Some(word) = words.next() {
            let is_value = || run.is_empty() && kept.last().is_some_and(|last| takes_next_word(last));
            let expected = match self.0.get(word.as_os_str()) {
                Some(&expected) if !is_value() => expected,
                _ => {
                    kept.append(&mut run);
                    kept.push(word);
                    continue;
                }
            };
            run.push(word);
            if expected.is_none() || words.peek().map(OsString::as_os_str) != expected {
                displaced.entry(expected.unwrap_or_default().to_owned()).or_default().append(&mut run);
            }
        }
        for word in kept {
            if let Some(flags) = displaced.get_mut(&word) {
                job.argv.append(flags);
            }
            job.argv.push(word);
        }
        job.argv.extend(displaced.into_values().flatten());
    }
}
