//! The words of a job. A plan for many sources has a hundred thousand, and mostly only prints them. So they stand in one
//! string until someone asks for them as a list.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use clap_lex::OsStrExt;

const USUAL_BYTES: usize = 256;

/// It reads and changes like a `Vec<OsString>`.
#[derive(Clone)]
pub(crate) struct Argv {
    /// The words with a NUL between them. It counts only while there is no `list`.
    packed: OsString,
    list: OnceLock<Vec<OsString>>,
}

impl Argv {
    pub fn new(program: &OsStr) -> Self {
        let mut argv = Self { packed: OsString::with_capacity(USUAL_BYTES), list: OnceLock::new() };
        argv.packed.push(program);
        if has_nul(program) {
            argv.list = vec![program.to_owned()].into();
        }
        argv
    }

    pub fn add(&mut self, word: &OsStr) {
        if self.list.get().is_some() || has_nul(word) {
            self.push(word.to_owned());
        } else {
            self.packed.extend([OsStr::new("\0"), word]);
        }
    }

    /// The bytes of each word, without making the list.
    pub fn bytes(&self) -> Box<dyn Iterator<Item = &[u8]> + '_> {
        match self.list.get() {
            Some(list) => Box::new(list.iter().map(|word| word.as_encoded_bytes())),
            None => Box::new(self.packed.as_encoded_bytes().split(|&byte| byte == 0)),
        }
    }

    /// Whether it is sure to be far below every system's limit.
    pub fn is_short(&self) -> bool {
        self.list.get().is_none() && self.packed.len() < 8 * USUAL_BYTES
    }
}

fn has_nul(word: &OsStr) -> bool {
    word.as_encoded_bytes().contains(&0)
}

impl Deref for Argv {
    type Target = Vec<OsString>;

    fn deref(&self) -> &Vec<OsString> {
        self.list.get_or_init(|| self.packed.split("\0").map(OsStr::to_owned).collect())
    }
}

impl DerefMut for Argv {
    fn deref_mut(&mut self) -> &mut Vec<OsString> {
        let _ = Self::deref(self);
        self.list.get_mut().expect("`deref` has made the list")
    }
}

impl PartialEq for Argv {
    fn eq(&self, other: &Self) -> bool {
        self.bytes().eq(other.bytes())
    }
}

impl Eq for Argv {}

impl fmt::Debug for Argv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_as_they_were_added_before_and_after_the_list_is_made() {
        for words in [["cc", "", "a b", ""], ["cc", "-c", "a\0b", "d"], ["", "", "", "-"]] {
            for words_before_list in 1..=words.len() {
                let mut argv = Argv::new(words[0].as_ref());
                for (index, word) in words.iter().enumerate().skip(1) {
                    if index == words_before_list {
                        assert_eq!(argv.len(), index);
                    }
                    argv.add(word.as_ref());
                }
                assert!(argv.bytes().eq(words.map(str::as_bytes)));
                assert_eq!(*argv, words);
            }
        }
    }
}
