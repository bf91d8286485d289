//! The doors to compilation databases. They need the feature `json`.

use std::ffi::OsString;
use std::path::Path;

use super::driver::Driver;
use crate::base::{Error, System};
use crate::editor::{Database, database_of_commands, database_of_plan, rewrite_database};
use crate::gpu::Arch;
use crate::request::args::CommandLine;

impl Driver {
    /// Rewrites a build's `compile_commands.json`, or that in a folder, for clangd. It shows the device pass of `arch`,
    /// or else the host pass. [`Self::compiler_version`] names the release of clangd. Needs the feature `json`.
    pub fn compile_commands(
        &self,
        database: impl AsRef<Path>,
        arch: Option<Arch>,
    ) -> Result<Database, Error> {
        self.answer(&self.system(), |pipeline, _, diagnostics| {
            rewrite_database(pipeline, database.as_ref(), arch, diagnostics)
        })
    }

    /// A database with an entry for each pass of the build that [`Self::plan`] would plan. Needs the feature `json`.
    pub fn plan_for_editor(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Database, Error> {
        let system = self.system();
        self.database_of_command_line(&system, self.command_line(&system, args))
    }

    /// A database of the commands that a build has run, with the entries that the file `earlier` has for other sources.
    /// Needs the features `json` and `run`.
    #[cfg(feature = "run")]
    pub fn compile_commands_of(
        &self,
        build: &crate::shim::WrappedBuild,
        earlier: impl AsRef<Path>,
    ) -> Result<Database, Error> {
        let headings = build.entries().into_iter().map(|entry| entry.heading);
        let seen: Vec<_> = headings.map(|heading| (heading.folder(), heading.command())).collect();
        let commands = seen
            .iter()
            .filter(|(_, command)| !command.is_empty())
            .map(|(folder, command)| (Path::new(folder), &command[..]));
        self.answer(&self.system(), |pipeline, _, diagnostics| {
            database_of_commands(pipeline, earlier.as_ref(), commands, diagnostics)
        })
    }

    pub(crate) fn database_of_command_line(
        &self,
        system: &System,
        command_line: CommandLine,
    ) -> Result<Database, Error> {
        self.answer(system, |pipeline, _, diagnostics| {
            let fleet = pipeline.fleet(&self.gpus, diagnostics);
            database_of_plan(pipeline, command_line, &fleet, diagnostics)
        })
    }
}

impl Database {
    /// The text of the file.
    pub fn to_json(&self) -> &str {
        &self.json
    }
}
