//! The database of the commands that `exec` has seen.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::database::{Database, Fields, field, new_entry};
use super::translator::Translator;
use crate::base::{
    Code, Compiler, Diagnostic, Diagnostics, Environment, Reported, System, decode, file_error,
};
use crate::pipeline::Pipeline;
use crate::request::Request;
use crate::request::args::{CommandLine, Grammar};

/// The entries of the database in `path` that are still of use, each under its source. A missing file has none.
pub(crate) fn earlier_entries(system: &System, path: &Path) -> Result<IndexMap<PathBuf, String>, Diagnostic> {
    if !system.is_file(path) {
        return Ok(IndexMap::new());
    }
    let bytes =
        fs::read(system.environment().reach(path)).map_err(|error| file_error("read", path, &error))?;
    let (text, is_malformed) = decode(&bytes);
    let invalid = || {
        Code::DatabaseInvalid
            .error(format!("{} is not a compilation database, so it is not replaced", path.display()))
    };
    let text = if text.trim().is_empty() { "[]" } else { &text };
    let entries: Vec<&RawValue> =
        serde_json::from_str(text).ok().filter(|_| !is_malformed).ok_or_else(invalid)?;
    let source_of = |entry: &RawValue| {
        let fields: Fields<'_> = serde_json::from_str(entry.get()).ok()?;
        Some(field::<PathBuf>(&fields, "directory").ok()?.join(field::<PathBuf>(&fields, "file").ok()?))
    };
    let mut by_source: IndexMap<PathBuf, String> = IndexMap::new();
    for entry in entries {
        let source = system.working_folder().join(path).with_file_name(source_of(entry).ok_or_else(invalid)?);
        if let Some(source) = system.real_path(&source) {
            by_source
                .entry(source)
                .and_modify(|texts| *texts += &format!(",\n{}", entry.get()))
                .or_insert_with(|| entry.get().to_owned());
        }
    }
    Ok(by_source)
}

/// An entry for each source of `commands`, which each ran in a folder. A build compiles only what has changed, so the
/// entries that `path` has for other sources stay. A source that has gone was a build tool's trial.
pub(crate) fn database_of_commands<'a>(
    pipeline: &Pipeline<'_>,
    path: &Path,
    commands: impl Iterator<Item = (&'a Path, &'a [OsString])>,
    diagnostics: &mut Diagnostics,
) -> Result<Database, Reported> {
    let system = pipeline.system;
    let mut entries = earlier_entries(system, path).map_err(|error| diagnostics.refuse(error))?;
    let mut translator = Translator::new(pipeline, None);
    for (folder, words) in commands {
        let working_folder = Some(folder.to_owned());
        let there = &System::new(Environment { working_folder, ..system.environment().clone() });
        let command_line = CommandLine::read_for_compiler(
            Grammar::of(Compiler::at(there, &words[0]).family),
            there,
            &words[1..],
        );
        let request = Request::new(&command_line);
        for source in request.sources().filter(|_| request.stop.generates_code()) {
            let Some(file) = there.real_path(&source.path).filter(|file| system.is_file(file)) else {
                continue;
            };
            // pip removes its build folder, and clangd drops an entry whose folder has gone.
            let folder = folder.ancestors().find(|folder| system.is_folder(folder)).unwrap_or(folder);
            let translated = translator.translate(folder, &source.path, words.to_vec());
            match translated
                .and_then(|arguments| new_entry(folder, &source.path, arguments.as_deref().unwrap_or(words)))
            {
                Ok(entry) => drop(entries.insert(file, entry)),
                Err(error) => diagnostics.push(Code::EntryKept.warning(format!(
                    "{} gets no entry: {}",
                    file.display(),
                    error.message()
                ))),
            }
        }
    }
    entries.sort_keys();
    let mut database = Database::default();
    entries.values().for_each(|entry| database.push(entry));
    database.finish(translator, system, diagnostics)
}
