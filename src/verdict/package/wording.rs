//! From the findings on a package to its parts, its reason, and the policy that would settle it.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::evidence::Finding;
use super::judgement::{PackageJudgement, PackageVerdict};
use super::part::{Excuse, Part};
use super::reach::Reach;
use crate::base::{counted, join, series};
use crate::binary::Role;
use crate::gpu::{Arch, cuda};
use crate::verdict::judgement::{Grounds, Verdict};
use crate::verdict::platform::Platform;
use crate::verdict::service::service;

pub(in crate::verdict) const COMPILES_AT_RUN_TIME: &str =
    "if it compiles its kernels at run time, its files cannot tell where it runs";
/// A reason names no more parts than this.
const MOST_NAMED: usize = 3;

pub(super) fn explain(
    verdict: PackageVerdict,
    findings: &[Finding<'_>],
    platform: Platform,
) -> PackageJudgement {
    let parts = parts_of(findings);
    let telling = match verdict {
        PackageVerdict::Native => Verdict::Native,
        PackageVerdict::Jit => Verdict::Jit,
        _ => Verdict::No,
    };
    let importance = |found: &&Finding<'_>| {
        let Finding { piece, .. } = found;
        (
            found.verdict == telling,
            found.excuse.is_none(),
            piece.is_own,
            piece.weight(),
            piece.container.codes.len(),
        )
    };
    let Some(leading) = findings.iter().rev().max_by_key(importance) else {
        return PackageJudgement::new(platform.gpu, verdict, String::new());
    };
    let Grounds { mut reason, help } = grounds_of(leading, platform);
    let lacking: Vec<&Part> = parts.iter().filter(|part| part.is_lacking()).collect();
    let mut policy = None;
    if verdict == PackageVerdict::Partial {
        let more =
            (lacking.len() > MOST_NAMED).then(|| counted((lacking.len() - MOST_NAMED) as u64, "more part"));
        let named = lacking.iter().take(MOST_NAMED).map(ToString::to_string);
        reason = format!("it lacks {}; {reason}", series(named.chain(more), "and"));
        policy = Some(settling_policy(&parts, platform.gpu));
    } else if let Some(own) = lacking.first().filter(|part| part.is_own) {
        reason = format!("it lacks its own {}; {reason}", own.amount());
    }
    PackageJudgement {
        decided_by: Some(leading.file.member.name.clone()),
        extras_missing: if verdict == PackageVerdict::No {
            0
        } else {
            containers_missing(findings, platform)
        },
        parts,
        help,
        policy,
        ..PackageJudgement::new(platform.gpu, verdict, reason)
    }
}

fn grounds_of(found: &Finding<'_>, platform: Platform) -> Grounds {
    let judgement = found.file.member.file.judge_part([(found.piece.container, 1)], platform);
    let by_itself = Grounds { reason: judgement.reason, help: judgement.help };
    // A piece's own lack is the more telling than the release of the rest of its file.
    let toolkit = found.file.toolkit.filter(|_| judgement.verdict != Verdict::No);
    platform.obstacle(found.file.cpu, toolkit).unwrap_or(by_itself)
}

fn parts_of(findings: &[Finding<'_>]) -> Vec<Part> {
    let mut parts = IndexMap::new();
    for &Finding { file, piece, verdict, excuse } in findings {
        let part =
            parts.entry((&file.member.name, piece.namespace, verdict, excuse)).or_insert_with(|| Part {
                file: file.member.name.clone(),
                namespace: piece.namespace.map(str::to_owned),
                is_own: piece.is_own,
                kernels: 0,
                unread: 0,
                verdict,
                excuse,
            });
        part.kernels += piece.kernels;
        part.unread += piece.unread;
    }
    let mut parts: Vec<Part> = parts.into_values().collect();
    parts.sort_by_key(|part| Reverse((part.is_lacking(), part.is_own, part.kernels + part.unread)));
    parts
}

/// Of siblings only the best counts, since the others are not loaded.
fn containers_missing(findings: &[Finding<'_>], platform: Platform) -> u64 {
    let by_file = findings.chunk_by(|left, right| std::ptr::eq(left.file, right.file));
    let loaded = by_file.filter(|file| file.iter().any(|found| found.excuse != Some(Excuse::Alternative)));
    loaded
        .flat_map(|file| file[0].file.member.file.containers())
        .filter(|(container, _)| container.vendor == platform.gpu.vendor() && container.role != Role::Stub)
        .filter(|(container, _)| !service(container, platform).runs())
        .map(|(_, count)| count)
        .sum()
}

/// One table for the files that lack the GPU altogether, and one for each file that lacks it in some namespaces.
fn settling_policy(parts: &[Part], gpu: Arch) -> String {
    let mut namespaces: IndexMap<&str, Vec<Option<&str>>> = IndexMap::new();
    for part in parts.iter().filter(|part| part.is_lacking()) {
        namespaces.entry(&part.file).or_default().push(part.namespace());
    }
    let table = |files: &[String], kernels: &[String]| {
        let kernels =
            if kernels.is_empty() { String::new() } else { format!("kernels = {}\n", toml_value(kernels)) };
        format!(
            "[[tool.offload-driver.inspect.optional]]\nfiles = {}\n{kernels}gpus = [\"{gpu}\"]\n",
            toml_value(files)
        )
    };
    let (mut whole_files, mut tables) = (Vec::new(), Vec::new());
    for (file, namespaces) in namespaces {
        let runs_in_part = parts
            .iter()
            .any(|part| part.file == file && part.verdict != Verdict::No && part.excuse.is_none());
        let globs: Option<Vec<String>> =
            namespaces.iter().map(|name| Some(format!("{}::*", as_glob((*name)?)))).collect();
        match globs.filter(|_| runs_in_part) {
            Some(globs) => tables.push(table(&[glob_for_file(file)], &globs)),
            None => whole_files.push(glob_for_file(file)),
        }
    }
    whole_files.dedup();
    let of_whole_files = (!whole_files.is_empty()).then(|| table(&whole_files, &[]));
    join(of_whole_files.into_iter().chain(tables), "\n")
}

/// What follows the first dot of a file's name changes with Python's version, or the library's.
fn glob_for_file(path: &str) -> String {
    let start_of_name = path.rfind('/').map_or(0, |slash| slash + 1);
    match path[start_of_name..].split_once('.') {
        Some((stem, rest)) if !stem.is_empty() && rest.contains('.') => {
            format!("{}.*", as_glob(&path[..start_of_name + stem.len()]))
        }
        _ => as_glob(path),
    }
}

fn as_glob(text: &str) -> String {
    text.chars().map(|c| if "?*[]{}\\".contains(c) { format!("[{c}]") } else { c.to_string() }).collect()
}

fn toml_value(texts: &[String]) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() || !c.is_ascii() => format!("\\U{:08X}", u32::from(c)),
        _ => c.to_string(),
    };
    let quoted = |text: &String| format!("\"{}\"", text.chars().map(escaped).collect::<String>());
    match texts {
        [only] => quoted(only),
        _ => format!("[\n{}]", texts.iter().map(|text| format!("  {},\n", quoted(text))).collect::<String>()),
    }
}

/// For the user of a package that does not serve a GPU in whole.
pub(super) fn advice(verdict: PackageVerdict, reach: &Reach, platform: Platform) -> Option<String> {
    if verdict.runs() {
        return None;
    }
    let needed = reach.of(platform.gpu).and_then(|served| served.oldest_driver);
    if let Some(release) =
        needed.filter(|&needed| !platform.has_driver_for(needed) || verdict == PackageVerdict::No)
    {
        return Some(format!(
            "it needs driver {} or newer on {}",
            cuda::nearest(release).oldest_driver(),
            platform.gpu
        ));
    }
    if verdict == PackageVerdict::Partial {
        return None;
    }
    let driver = reach.minimum_driver().map(|version| format!(", with driver {version} or newer"));
    let other_build = build_to_look_for(platform.gpu).unwrap_or_default();
    Some(format!("it serves {reach}{}{other_build}", driver.unwrap_or_default()))
}

/// Which CUDA releases can have built a package for this GPU.
fn build_to_look_for(gpu: Arch) -> Option<String> {
    let sm = gpu.sm()?;
    Some(match sm.last_cuda() {
        Some(last) => format!("; a build for {sm} is made with CUDA {last} or older"),
        None => format!("; a build for {sm} is made with CUDA {} or newer", sm.first_cuda()?),
    })
}
