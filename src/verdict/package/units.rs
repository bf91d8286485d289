//! Which of a package's files decide its verdict.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::file_core::FileCore;
use crate::binary::ImageArch;

/// A file that is built for this many GPUs has the package's own list. An optional module has one or two.
const NARROWEST_LIST: usize = 3;
/// Beside such a file, one this many times smaller is a side library, however wide its list.
const SIDE_LIBRARY_RATIO: u64 = 10;

/// One file, or siblings of which the best counts.
pub(super) struct Unit<'a> {
    pub files: Vec<FileCore<'a>>,
    /// For siblings with one architecture each, the folder that they lie in.
    pub folder: Option<String>,
    /// The number of GPUs that its files are built for together.
    width: usize,
    size: u64,
}

impl<'a> Unit<'a> {
    fn new(files: Vec<FileCore<'a>>, folder: Option<String>) -> Self {
        let width = files.iter().flat_map(|core| &core.gpus).collect::<BTreeSet<_>>().len();
        let size = files.iter().map(|core| core.member.file.size).max().unwrap_or(0);
        Self { files, folder, width, size }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Kin {
    /// The folder, without architectures.
    Architectures(String),
    /// The path, without releases. A file without siblings is alone under it.
    Releases(String),
}

pub(super) fn units_of(files: Vec<FileCore<'_>>) -> Vec<Unit<'_>> {
    let patterns: Vec<String> = files.iter().map(pattern_of).collect();
    let mut namesakes: IndexMap<&String, usize> = IndexMap::new();
    for pattern in &patterns {
        *namesakes.entry(pattern).or_default() += 1;
    }
    let mut groups: IndexMap<Kin, Vec<FileCore<'_>>> = IndexMap::new();
    for (core, pattern) in files.into_iter().zip(&patterns) {
        let kin = if namesakes[pattern] > 1 && pattern.contains('*') {
            Kin::Architectures(folder_of(pattern).to_owned())
        } else {
            Kin::Releases(without_release(&core.member.name))
        };
        groups.entry(kin).or_default().push(core);
    }
    let unit = |(kin, files): (Kin, Vec<_>)| match kin {
        Kin::Architectures(_) => {
            let folder = common_folder(&files);
            Unit::new(files, Some(folder))
        }
        Kin::Releases(_) => Unit::new(files, None),
    };
    groups.into_iter().map(unit).collect()
}

fn pattern_of(core: &FileCore<'_>) -> String {
    let number = |gpu: &ImageArch| Some(gpu.to_string().strip_prefix("sm_")?.to_owned());
    without_architecture(&core.member.name, &core.gpus.iter().filter_map(number).collect::<Vec<_>>())
}

/// The units that must serve a GPU, the main one first.
///
/// The main one is the largest of those with a wide list. Size alone misleads, since an optional module can be the
/// largest file. So does width alone, since a side library may have a wider list than the main one.
pub(super) fn deciding<'u, 'a>(units: &[&'u Unit<'a>]) -> Vec<&'u Unit<'a>> {
    let Some(largest) = units.iter().max_by_key(|unit| unit.size) else { return Vec::new() };
    let is_side_library =
        |unit: &Unit<'_>| largest.width >= NARROWEST_LIST && unit.size < largest.size / SIDE_LIBRARY_RATIO;
    let main_ones = || units.iter().copied().filter(|unit| !is_side_library(unit));
    let widest = main_ones().map(|unit| unit.width).max().unwrap_or(0);
    let wide_ones = || main_ones().filter(|unit| unit.width * 2 > widest || widest == 0);

    let mut needed: Vec<&Unit<'_>> = wide_ones().rev().max_by_key(|unit| unit.size).into_iter().collect();
    needed.extend(wide_ones().filter(|unit| unit.folder.is_none() && unit.files.len() > 1));
    // A library that loads one file for each GPU fails without it. A second, narrower set of such files is extras.
    // So are a few modules beside the main library, for a small part of its GPUs.
    let main_folder = needed.first().map(|main| common_folder(&main.files));
    let is_optional = |unit: &Unit<'_>| unit.folder == main_folder && unit.width * 2 < widest;
    let sets = units.iter().copied().filter(|unit| unit.folder.is_some() && !is_optional(unit));
    needed.extend(sets.max_by_key(|unit| unit.width));
    needed
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn common_folder(files: &[FileCore<'_>]) -> String {
    let mut folder = files.first().map_or("", |core| folder_of(&core.member.name));
    while !folder.is_empty() && !files.iter().all(|core| core.member.name.starts_with(&format!("{folder}/")))
    {
        folder = folder_of(folder);
    }
    if folder.is_empty() { ".".to_owned() } else { folder.to_owned() }
}

/// A number after one of these words is an architecture.
const BEFORE_ARCHITECTURE: [&str; 4] = ["sm", "compute", "cc", "gfx"];
/// A number after one of these is a release: `_cuda124`, `cu12`, `rocm6.3`, `.so.12`.
const BEFORE_RELEASE: [&str; 5] = ["cuda", "cu", "rocm", "hip", "so"];

/// `own_numbers` are those of the architectures in the file. They need no word before them, as in `k_80.cubin`.
pub(super) fn without_architecture(path: &str, own_numbers: &[String]) -> String {
    let mut bare = path.to_lowercase();
    for setting in ["-xnack+", "-xnack-", "-sramecc+", "-sramecc-"] {
        bare = bare.replace(setting, "");
    }
    let is_architecture = |word: &str, number: &str| {
        BEFORE_ARCHITECTURE.contains(&word) || own_numbers.iter().any(|own| own == number)
    };
    without_numbers(&bare, is_architecture)
}

pub(super) fn without_release(path: &str) -> String {
    without_numbers(&path.to_lowercase(), |word, _| BEFORE_RELEASE.contains(&word))
}

/// `is_meant` gets each number and the word before it. Such a number becomes a `*`, with its further parts and a
/// suffix of one letter.
fn without_numbers(path: &str, is_meant: impl Fn(&str, &str) -> bool) -> String {
    let (mut bare, mut rest) = (String::new(), path);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, number) = rest.split_at(start);
        let is_separator = |c: char| matches!(c, '_' | '-' | '.');
        let word =
            before.strip_suffix(is_separator).unwrap_or(before).rsplit(|c: char| !c.is_alphabetic()).next();
        let continues_number = bare.ends_with('*') && matches!(before, "." | "_");
        rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
        if continues_number {
            continue;
        }
        bare += before;
        let digits = &number[..number.len() - rest.len()];
        if is_meant(word.unwrap_or_default(), digits) {
            bare.push('*');
            rest = rest
                .strip_prefix(['a', 'c', 'f'])
                .filter(|after| !after.starts_with(char::is_alphabetic))
                .unwrap_or(rest);
        } else {
            bare += digits;
        }
    }
    bare + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_number_of_an_architecture_or_release_goes() {
        assert_eq!(
            without_architecture("lib/Kernels.so-000-gfx90a-xnack-.hsaco", &[]),
            "lib/kernels.so-000-gfx*.hsaco"
        );
        assert_eq!(without_architecture("sm_100a/ops2.so", &[]), "sm_*/ops2.so");
        assert_eq!(without_architecture("prism80.so", &[]), "prism80.so");
        assert_eq!(without_architecture("k64.80.cubin", &["80".to_owned()]), "k64.*.cubin");
        assert_eq!(without_release("libq_cuda12.4.so.1.2"), "libq_cuda*.so.*");
        assert_eq!(without_release("_vllm_fa3_C.abi3.so"), "_vllm_fa3_c.abi3.so");
    }
}
