//! Holds the direction of the source: each stage uses only earlier ones, and no files use each other in a circle.

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use common::{project, sorted};
use regex::Regex;

/// Such as `["plan", "clang", "link"]`. A folder's `mod.rs` has the folder's name.
type Module = Vec<String>;

/// The folders in the order of the table in docs/architecture.md.
fn stages() -> Vec<String> {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)/` \|").unwrap();
    row.captures_iter(&page).map(|found| found[1].to_owned()).collect()
}

/// The code of each module below `folder`, without comments and unit tests.
fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let mut module = parent.to_vec();
        if !path.ends_with("mod.rs") {
            module.push(path.file_stem().unwrap().display().to_string());
        }
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") && !parent.is_empty() {
            // A visibility names a module without using it.
            let text = fs::read_to_string(&path).unwrap().replace("pub(in crate::", "pub(in ");
            let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
            modules.insert(module, lines.filter(|line| !line.trim_start().starts_with("//")).collect());
        }
    }
}

/// The paths in `a::b` or `a::{b, c::{d, e}}`, up to the end of that tree.
fn expand(tree: &str) -> Vec<Module> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+|::|\S").unwrap());
    let (mut paths, mut path, mut open_groups) = (Vec::new(), Module::new(), Vec::new());
    for token in TOKEN.find_iter(tree).map(|found| found.as_str()) {
        match token {
            "::" => {}
            "{" => open_groups.push(path.len()),
            "," | "}" if !open_groups.is_empty() => {
                let start_of_item = open_groups[open_groups.len() - 1];
                if path.len() > start_of_item {
                    paths.push(path.clone());
                }
                path.truncate(start_of_item);
                if token == "}" {
                    open_groups.pop();
                }
                if open_groups.is_empty() {
                    return paths;
                }
            }
            _ if token.starts_with(|c: char| c.is_alphabetic()) => path.push(token.to_owned()),
            _ => break,
        }
    }
    paths.push(path);
    paths
}

/// For each module, the modules that its paths lead into.
fn uses() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut modules = BTreeMap::new();
    read_modules(&project("src"), &[], &mut modules);
    let start_of_path = Regex::new(r"\b(crate::|(?:super::)+)").unwrap();
    let mut uses = BTreeMap::new();
    for (module, code) in &modules {
        let mut used = BTreeSet::new();
        for start in start_of_path.find_iter(code) {
            let depth = match start.as_str() {
                "crate::" => 0,
                supers => module.len() - supers.matches("super").count(),
            };
            for path in expand(&code[start.end()..]) {
                let mut path = [&module[..depth], &path].concat();
                while !modules.contains_key(&path) && path.pop().is_some() {}
                used.insert(path);
            }
        }
        uses.insert(module.clone(), used);
    }
    uses
}

/// The nodes that lie on a circle or lead into one.
fn circles(mut edges: BTreeMap<Module, BTreeSet<Module>>) -> Vec<String> {
    while let Some(leaf) = edges.keys().find(|node| edges[*node].iter().all(|to| !edges.contains_key(to))) {
        edges.remove(&leaf.clone());
    }
    edges.keys().map(|module| module.join("/")).collect()
}

#[test]
fn the_source_has_the_folders_of_the_architecture_page() {
    let found =
        fs::read_dir(project("src")).unwrap().map(|entry| entry.unwrap().file_name().display().to_string());
    assert_eq!(sorted(found), sorted(stages().into_iter().chain(["lib.rs".into(), "main.rs".into()])));
}

#[test]
fn each_stage_uses_only_those_before_it() {
    let stages = stages();
    let rank = |module: &Module| stages.iter().position(|stage| Some(stage) == module.first());
    let uses = uses();
    assert!(uses[&vec!["pipeline".to_owned(), "planning".to_owned()]].contains(&vec!["plan".to_owned()]));
    for (module, used) in &uses {
        for other in used {
            // A name that the crate's root exports again has no rank, and would hide which stage it is from.
            assert!(rank(other).is_some() && rank(other) <= rank(module), "{module:?} uses {other:?}");
        }
    }
}

#[test]
fn no_files_or_folders_use_each_other_in_a_circle() {
    // A use counts between the two files or folders that stand side by side on the way to its ends.
    let mut between_siblings: BTreeMap<Module, BTreeSet<Module>> = BTreeMap::new();
    for (module, used) in uses() {
        for other in used {
            let shared = module.iter().zip(&other).take_while(|(a, b)| a == b).count();
            if other == module || module.len() == shared {
                continue;
            }
            assert!(
                other.len() > shared,
                "{module:?} goes through {other:?}, which uses it; name the file instead"
            );
            between_siblings.entry(module[..=shared].to_vec()).or_default().insert(other[..=shared].to_vec());
        }
    }
    assert_eq!(circles(between_siblings), [""; 0]);
}

#[test]
fn a_circle_is_found() {
    let node = |name: &str| vec![name.to_owned()];
    let edges = [("a", "b"), ("b", "a"), ("c", "d")].map(|(from, to)| (node(from), [node(to)].into()));
    assert_eq!(circles(edges.into()), ["a", "b"]);
}

/// The files whose code has `pattern`.
fn files_with(pattern: &str) -> Vec<String> {
    let (mut modules, pattern) = (BTreeMap::new(), Regex::new(pattern).unwrap());
    read_modules(&project("src"), &[], &mut modules);
    modules.iter().filter(|(_, code)| pattern.is_match(code)).map(|(module, _)| module.join("/")).collect()
}

#[test]
fn each_question_is_answered_in_one_place() {
    // Which compiler a name stands for.
    assert_eq!(files_with(r#"(contains|starts_with|ends_with)\("(nvcc|hipcc|clang)""#), ["base/compiler"]);
    // How text is decoded, and how long a question or a job is waited for.
    assert_eq!(files_with("feff|encoding_rs"), ["base/text"]);
    assert_eq!(
        files_with(r"recv_timeout|try_wait|sleep\("),
        ["base/probe", "run/process/consumption", "run/process/running"]
    );
    // What a fatbin offers a GPU, and which verdict follows.
    assert_eq!(files_with(r"\.loads_on\(|\.is_compiled_at_load_for\("), ["verdict/service"]);
    assert_eq!(files_with(r"tally\.verdict\("), ["verdict/rule"]);
    // Which row a flag has, and which items its value has.
    let outside_the_lexer = |pattern| {
        files_with(pattern).into_iter().filter(|file| !file.starts_with("request/args/")).collect::<Vec<_>>()
    };
    assert_eq!(outside_the_lexer(r"\bROWS\b|NVCC_OPTIONS|nvcc_items"), [""; 0]);
    assert_eq!(outside_the_lexer(r#"(\.value|\.value\(\)|\.text\(\))\.split\(["'],"#), [""; 0]);
}

#[test]
fn the_command_reaches_the_engine_only_through_the_library() {
    for (module, used) in uses().iter().filter(|(module, _)| module[0] == "cli") {
        for stage in ["binary", "discover", "resolve", "pipeline", "doctor", "editor"] {
            assert!(used.iter().all(|other| other[0] != stage), "{module:?} uses {stage}");
        }
    }
}
