//! Writes a depfile as nvcc does, from the line markers of the preprocessed passes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexSet;

use super::failure::Failure;
use crate::plan::DependencyRule;

pub(super) fn write_rule(rule: &DependencyRule) -> Result<(), Failure> {
    let mut files = IndexSet::from([for_make(rule.source.as_os_str().as_encoded_bytes())]);
    for pass in &rule.preprocessed {
        let text = fs::read(pass).map_err(|error| Failure::Unreadable { path: pass.clone(), error })?;
        for marker in text.split(|&byte| byte == b'\n').filter_map(Marker::parse) {
            if !(marker.is_system_header && rule.leaves_out_system_headers) {
                files.insert(for_make(marker.file));
            }
        }
    }
    let files = Vec::from_iter(files);
    let mut text = [rule.target.as_encoded_bytes(), b" : ", &files.join(&b" \\\n    "[..]), b"\n"].concat();
    if rule.adds_empty_rules {
        for header in &files[1..] {
            text.extend([b"\n", &header[..], b":\n"].concat());
        }
    }
    let (path, written) = match &rule.output {
        Some(path) => (path.as_path(), fs::write(path, text)),
        None => (Path::new("the output"), io::stdout().write_all(&text)),
    };
    written.map_err(|error| Failure::Unwritable { path: path.to_owned(), error })
}

/// The start of a file, such as `# 1 "/usr/include/stdio.h" 1 3 4`.
struct Marker<'a> {
    file: &'a [u8],
    is_system_header: bool,
}

impl<'a> Marker<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let rest = line.strip_prefix(b"# 1 \"")?;
        let (file, flags) = rest.split_at(rest.iter().position(|&byte| byte == b'"')?);
        // `<built-in>`, and the working folder that `-g` adds.
        if file.starts_with(b"<") || file.ends_with(b"/") {
            return None;
        }
        Some(Self { file, is_system_header: flags.split(|&byte| byte == b' ').any(|flag| flag == b"3") })
    }
}

/// nvcc escapes spaces and nothing else, and takes a backslash, which a marker doubles, for Windows' separator.
fn for_make(mut name: &[u8]) -> Vec<u8> {
    let mut spelled = Vec::new();
    loop {
        name = match name {
            [] => return spelled,
            [b'\\', b'\\', rest @ ..] => {
                spelled.push(b'/');
                rest
            }
            [b' ', rest @ ..] => {
                spelled.extend(b"\\ ");
                rest
            }
            [byte, rest @ ..] => {
                spelled.push(*byte);
                rest
            }
        };
    }
}
