//! Asks nvcc for the steps of a command, if they can be trusted to be all that it does.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use super::jobs::JobList;
use super::listing::{Line, Listing};
use super::renames::{give_stubs_lasting_names, separate_registrations};
use super::step::{Step, Tool, arch_of_pass};
use super::unsplit::Unsplit;
use crate::base::{Compiler, System};
use crate::discover::FlagVariables;
use crate::gpu::Sm;
use crate::plan::defines::Macro;
use crate::plan::job::Job;
use crate::plan::layout::Layout;
use crate::request::args::{
    Arg, CommandLine, Edits, Flag, Flags, Grammar, NamedFiles, NvccSetting, Quirk, SpellOut, Stop,
};

/// nvcc's commands would misread a folder with one of these in its name.
const AWKWARD_IN_FOLDER: [char; 6] = [',', '"', '\\', '$', '`', '\n'];

pub(in crate::plan) struct Splitter<'a> {
    pub system: &'a System,
    pub layout: &'a Layout,
    pub variables: &'a FlagVariables,
}

pub(in crate::plan) struct Steps {
    pub jobs: Vec<Job>,
    pub passes: Passes,
}

/// The macros of each pass. The host pass has no architecture.
pub(in crate::plan) type Passes = Vec<(Option<Sm>, Vec<Macro>)>;

impl Splitter<'_> {
    /// `folder` is for the intermediate files.
    pub fn split(&self, whole: &Job, folder: &Path) -> Result<Steps, Unsplit> {
        if let Some(name) = self.layout.launcher.cache()
            && !self.layout.launcher.is_sccache()
        {
            return Err(Unsplit::LauncherNeedsWhole(name.to_owned()));
        }
        let command_line = CommandLine::read_for_compiler(Grammar::Nvcc, self.system, &whole.argv[1..]);
        let flags = self.variables.around(&command_line.args.iter().collect());
        if !command_line.is_understood() {
            return Err(Unsplit::HiddenWork("a response file or a flag without its value".to_owned()));
        }
        let mut listing = self.ask(&whole.argv[0], &command_line, &flags, folder)?;
        check_host_flags(self.system, &listing, &flags)?;
        let passes = passes_in(&listing);

        let mut steps = steps_in(&mut listing);
        separate_registrations(&mut steps, folder);
        if !self.layout.launcher.is_empty() {
            give_stubs_lasting_names(&mut steps);
        }
        let mut list = JobList::new(self.system, self.layout, folder, &listing, &whole.inputs);
        let mut to_remove = Vec::new();
        for line in listing.lines {
            match line {
                Line::Step(step) => list.add(step)?,
                Line::Archiver { host_compiler, arguments } => {
                    list.add(self.archiver(&list, &host_compiler, arguments)?)?
                }
                Line::Dependencies { output } => list.add_dependency_rule(output, &flags)?,
                Line::Remove(path) => to_remove.push(PathBuf::from(path)),
            }
        }
        let mut jobs = list.jobs;
        // nvcc removes a file before it writes it anew, which our jobs need not or do themselves.
        let is_ours =
            |path: &PathBuf| path.starts_with(folder) || jobs.iter().any(|job| job.outputs.contains(path));
        if let Some(path) = to_remove.iter().find(|path| !is_ours(path)) {
            return Err(Unsplit::NotUnderstood(format!("rm {}", path.display())));
        }
        let first = jobs.first_mut().ok_or_else(|| Unsplit::NotUnderstood("it is empty".to_owned()))?;
        first.preface = listing.warnings;
        Ok(Steps { jobs, passes })
    }

    /// The macros of each pass of a command that is not going to run.
    pub fn passes(&self, argv: &[OsString]) -> Result<Passes, Unsplit> {
        let command_line = CommandLine::read_for_compiler(Grammar::Nvcc, self.system, &argv[1..]);
        let flags = self.variables.around(&command_line.args.iter().collect());
        Ok(passes_in(&self.ask(&argv[0], &command_line, &flags, Path::new("."))?))
    }

    fn ask(
        &self,
        nvcc: &OsString,
        command_line: &CommandLine,
        flags: &Flags<'_>,
        folder: &Path,
    ) -> Result<Listing, Unsplit> {
        self.check_program(Path::new(nvcc))?;
        check_flags(flags)?;
        if folder.to_str().is_none_or(|name| name.contains(AWKWARD_IN_FOLDER)) {
            return Err(Unsplit::AwkwardText(folder.display().to_string()));
        }
        // Ours come first, where no flag of the user's can take them for its value.
        let mut dry_run = vec![nvcc.clone(), "--dryrun".into()];
        if !keeps_files(flags) {
            dry_run.extend(["--keep".into(), "--keep-dir".into(), folder.into()]);
        }
        // The jobs take the place of nvcc's threads, with which a dry run of CUDA 12 can fail.
        let mut edits = Edits::new(command_line);
        for arg in command_line
            .args
            .iter()
            .filter(|arg| arg.flag == Flag::Nvcc(NvccSetting::Threads) && arg.file.is_none())
        {
            edits.remove(arg);
        }
        dry_run.extend(edits.apply(SpellOut::None));
        let transcript = self.system.transcript(&dry_run).map_err(Unsplit::NoListing)?;
        let text = String::from_utf8(transcript.bytes)
            .map_err(|_| Unsplit::NotUnderstood("bytes that are not UTF-8".to_owned()))?;
        // For a long command, nvcc writes a file of arguments even in a dry run.
        if text.contains("host compiler response file") || text.contains(".optf\"") {
            return Err(Unsplit::HiddenWork("a command that needs a response file".to_owned()));
        }
        if transcript.failure.is_some() {
            return Err(Unsplit::Refused(text.lines().last().unwrap_or("nothing, and fails").to_owned()));
        }
        Listing::parse(&text)
    }

    /// Only nvcc itself is known to do nothing in a dry run, and nothing but its steps in a real one.
    fn check_program(&self, nvcc: &Path) -> Result<(), Unsplit> {
        if cfg!(windows) {
            return Err(Unsplit::Windows);
        }
        Compiler::at(self.system, nvcc)
            .before_real_nvcc()
            .map_or(Ok(()), |program| Err(Unsplit::NotNvccItself(program)))
    }

    fn archiver(
        &self,
        list: &JobList<'_>,
        host_compiler: &str,
        arguments: Vec<String>,
    ) -> Result<Step, Unsplit> {
        let answer = self.system.ask(&list.find_program(host_compiler)?, &["-print-prog-name=ar"]);
        let program = answer.map_err(Unsplit::NoListing)?.trim_end().to_owned();
        Step::recognise([vec![program], arguments].concat())
            .ok_or_else(|| Unsplit::NotUnderstood("the archiver".to_owned()))
    }
}

fn keeps_files(flags: &Flags<'_>) -> bool {
    flags.nvcc(NvccSetting::Keep).is_some() || flags.has(Flag::SaveTemps)
}

fn check_flags(flags: &Flags<'_>) -> Result<(), Unsplit> {
    for arg in flags.iter() {
        // A line break would start a new line of the listing.
        if let Some(word) = arg.words.iter().find(|word| word.contains("\n") || word.contains("\r")) {
            return Err(Unsplit::AwkwardText(word.display().to_string()));
        }
        let is_second_keep_dir = arg.flag == Flag::Nvcc(NvccSetting::KeepFolder) && !keeps_files(flags);
        if arg.flag == Flag::Query || is_second_keep_dir || arg.has(Quirk::UnlistedWork) {
            return Err(Unsplit::HiddenWork(arg.spelling()));
        }
    }
    Ok(())
}

/// A flag that we do not know must have been passed on to a step. Else it is a new option of nvcc, with any effect.
fn check_host_flags(system: &System, listing: &Listing, flags: &Flags<'_>) -> Result<(), Unsplit> {
    let steps: Vec<&Step> = listing.lines.iter().filter_map(Line::step).collect();
    let is_passed_on =
        |arg: &Arg| steps.iter().any(|step| step.argv.iter().any(|word| arg.words[0] == **word));
    if let Some(arg) = flags.iter().find(|arg| arg.flag.is_only_passed_on() && !is_passed_on(arg)) {
        return Err(Unsplit::HiddenWork(arg.spelling()));
    }
    let Some(preprocessor) = steps.iter().find(|step| step.tool == Tool::Preprocessor) else { return Ok(()) };
    let words: Vec<OsString> = preprocessor.argv[1..].iter().map(OsString::from).collect();
    let mut args = CommandLine::read_for_compiler(Grammar::Clang, system, &words).args;
    args.retain(|arg| arg.flag != Flag::Output);
    let by_flag = args.iter().find(|arg| {
        matches!(arg.flag, Flag::WriteDepfile | Flag::Stop(Stop::Dependencies) | Flag::SaveTemps)
    });
    let by_name = || NamedFiles::of(system, &args).written.pop().map(|file| file.display().to_string());
    by_flag.map(Arg::spelling).or_else(by_name).map_or(Ok(()), |cause| Err(Unsplit::SharedSideFile(cause)))
}

fn steps_in(listing: &mut Listing) -> Vec<&mut Step> {
    let mut steps = Vec::new();
    for line in &mut listing.lines {
        if let Line::Step(step) = line {
            steps.push(step);
        }
    }
    steps
}

fn passes_in(listing: &Listing) -> Passes {
    let macros = listing.lines.iter().filter_map(|line| line.step()?.macros());
    macros.map(|macros| (arch_of_pass(&macros), macros)).collect()
}
