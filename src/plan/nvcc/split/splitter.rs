//! Asks nvcc for the steps of a command, if they can be trusted to be all that it does.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use super::jobs::JobList;
use super::listing::{Line, Listing};
use super::reproducible::{Seed, give_seed};
use super::step::{MODULE_ID, REGISTRATIONS, STUB, Step, Tool, arch_of_pass};
use crate::base::{Compiler, System};
use crate::gpu::Sm;
use crate::plan::defines::Macro;
use crate::plan::job::Job;
use crate::plan::layout::Task;
use crate::plan::unsplit::{Unsplit, dry_run};
use crate::request::args::{
    Arg, CommandLine, Edits, Flag, Flags, Grammar, NamedFiles, NvccSetting, Quirk, SpellOut, Stop,
};

/// nvcc's commands would misread a folder with one of these in its name.
const AWKWARD_IN_FOLDER: [char; 6] = [',', '"', '\\', '$', '`', '\n'];

pub(crate) struct Splitter<'a>(pub Task<'a>);

pub(in crate::plan) struct Steps {
    pub jobs: Vec<Job>,
    pub passes: Passes,
}

/// The macros of each pass. The host pass has no architecture.
pub(in crate::plan) type Passes = Vec<(Option<Sm>, Vec<Macro>)>;

impl Splitter<'_> {
    /// `folder` is for the intermediate files.
    pub(in crate::plan) fn split(&self, whole: &Job, folder: &Path) -> Result<Steps, Unsplit> {
        if let Some(name) = self.0.layout.launcher.cache()
            && !self.0.layout.launcher.is_sccache()
        {
            return Err(Unsplit::Because(format!("{name} takes nvcc's commands, and not its steps")));
        }
        let command_line = CommandLine::read_for_compiler(Grammar::Nvcc, self.0.system, &whole.argv[1..]);
        let flags = command_line.around(&command_line.args);
        if !command_line.is_understood() {
            return Err(Unsplit::hides_work_of("a response file or a flag without its value"));
        }
        let mut listing = self.ask(&whole.argv[0], &command_line, &flags, folder)?;
        check_host_flags(self.0.system, &listing, &flags)?;
        let passes = passes_in(&listing);

        let mut steps = steps_in(&mut listing);
        separate_registrations(&mut steps, folder);
        if !self.0.layout.launcher.is_empty() {
            give_stubs_lasting_names(&mut steps);
        }
        let seed = give_seed(self.0, whole, &mut steps);
        let mut list = JobList::new(self.0, folder, &listing, &whole.inputs, seed);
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
            return Err(Unsplit::not_understood(format!("rm {}", path.display())));
        }
        let first = jobs.first_mut().ok_or_else(|| Unsplit::not_understood("it is empty"))?;
        first.preface = listing.warnings;
        Ok(Steps { jobs, passes })
    }

    /// The macros of each pass of a command that is not going to run.
    pub(in crate::plan) fn passes(&self, argv: &[OsString]) -> Result<Passes, Unsplit> {
        let command_line = CommandLine::read_for_compiler(Grammar::Nvcc, self.0.system, &argv[1..]);
        let flags = command_line.around(&command_line.args);
        Ok(passes_in(&self.ask(&argv[0], &command_line, &flags, Path::new("."))?))
    }

    /// A job for each pass of a compile, which prints its preprocessed text.
    pub fn preprocessors(&self, argv: &[OsString]) -> Result<Vec<Job>, Unsplit> {
        let command_line = CommandLine::read_for_compiler(Grammar::Nvcc, self.0.system, &argv[1..]);
        let (flags, folder) = (command_line.around(&command_line.args), Path::new("."));
        let listing = self.ask(&argv[0], &command_line, &flags, folder)?;
        let list = JobList::new(self.0, folder, &listing, &[], Seed::Given);
        let mut jobs = Vec::new();
        for step in listing.lines.iter().filter_map(Line::step).filter(|step| step.macros().is_some()) {
            let mut step = step.clone();
            step.set_value("-o", "-");
            jobs.push(list.job_of(&step)?);
        }
        Ok(jobs)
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
            return Err(awkward(folder.as_os_str()));
        }
        // Ours come first, where no flag of the user's can take them for its value.
        let mut argv = vec![nvcc.clone(), "--dryrun".into()];
        if !keeps_files(flags) {
            argv.extend(["--keep".into(), "--keep-dir".into(), folder.into()]);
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
        argv.extend(edits.apply(SpellOut::None));
        let (text, has_succeeded) = dry_run(self.0.system, &argv)?;
        // For a long command, nvcc writes a file of arguments even in a dry run.
        if text.contains("host compiler response file") || text.contains(".optf\"") {
            return Err(Unsplit::hides_work_of("a command that needs a response file"));
        }
        if !has_succeeded {
            let message = text.lines().last().unwrap_or("nothing, and fails");
            // A host compiler that nvcc cannot run may be installed by the time that the plan runs.
            let is_final = message.starts_with("nvcc fatal") && !message.contains("host compiler properties");
            return Err(if is_final {
                Unsplit::Refused(message.to_owned())
            } else {
                Unsplit::Because(format!("its dry run says: {message}"))
            });
        }
        Listing::parse(&text)
    }

    /// Only nvcc itself is known to do nothing in a dry run, and nothing but its steps in a real one.
    fn check_program(&self, nvcc: &Path) -> Result<(), Unsplit> {
        if cfg!(windows) {
            return Err(Unsplit::because("its steps are not read on Windows"));
        }
        Compiler::at(self.0.system, nvcc)
            .before_real_nvcc()
            .map_or(Ok(()), |program| Err(Unsplit::Because(format!("{program} stands before the real nvcc"))))
    }

    fn archiver(
        &self,
        list: &JobList<'_>,
        host_compiler: &str,
        arguments: Vec<String>,
    ) -> Result<Step, Unsplit> {
        let answer = self.0.system.ask(&list.find_program(host_compiler)?, &["-print-prog-name=ar"]);
        let program = answer
            .map_err(|cause| Unsplit::Because(format!("its host compiler {cause}")))?
            .trim_end()
            .to_owned();
        Step::recognise([vec![program], arguments].concat())
            .ok_or_else(|| Unsplit::not_understood("the archiver"))
    }
}

fn awkward(text: &OsStr) -> Unsplit {
    Unsplit::Because(format!("its list of steps cannot show {text:?} unmistakably"))
}

fn keeps_files(flags: &Flags<'_>) -> bool {
    flags.nvcc(NvccSetting::Keep).is_some() || flags.has(Flag::SaveTemps)
}

fn check_flags(flags: &Flags<'_>) -> Result<(), Unsplit> {
    for arg in flags.iter() {
        // A line break would start a new line of the listing.
        if let Some(word) = arg.words.iter().find(|word| word.contains("\n") || word.contains("\r")) {
            return Err(awkward(word));
        }
        let is_second_keep_dir = arg.flag == Flag::Nvcc(NvccSetting::KeepFolder) && !keeps_files(flags);
        if arg.flag == Flag::Query || is_second_keep_dir || arg.has(Quirk::UnlistedWork) {
            return Err(Unsplit::hides_work_of(arg.spelling()));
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
        return Err(Unsplit::hides_work_of(arg.spelling()));
    }
    let Some(preprocessor) = steps.iter().find(|step| step.tool == Tool::Preprocessor) else { return Ok(()) };
    let words: Vec<OsString> = preprocessor.argv[1..].iter().map(OsString::from).collect();
    let mut args = CommandLine::read_for_compiler(Grammar::Clang, system, &words).args;
    args.retain(|arg| arg.flag != Flag::Output);
    let by_flag = args.iter().find(|arg| {
        matches!(arg.flag, Flag::WriteDepfile | Flag::Stop(Stop::Dependencies) | Flag::SaveTemps)
    });
    let by_name = || NamedFiles::of(system, &args).written.pop().map(|file| file.display().to_string());
    by_flag.map(Arg::spelling).or_else(by_name).map_or(Ok(()), |cause| {
        Err(Unsplit::Because(format!("with {cause}, several steps would write one file")))
    })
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

/// Every nvlink of a device link writes the same list of objects. All but the last get a file of their own, so that
/// they can run at once.
pub(super) fn separate_registrations(steps: &mut [&mut Step], folder: &Path) {
    let mut links: Vec<_> = steps.iter_mut().filter(|step| step.tool == Tool::Nvlink).collect();
    links.pop();
    for (number, link) in links.into_iter().enumerate() {
        link.set_value(REGISTRATIONS, &format!("{}/unused-{number}.reg.c", folder.display()));
    }
}

/// cudafe++ writes the name of the newest architecture's stub into its output, and sccache does not hash that name.
/// After a change of the list, a cached output would include a stale stub. So the stub gets a name that never changes.
pub(super) fn give_stubs_lasting_names(steps: &mut [&mut Step]) {
    let mut renamed = HashMap::new();
    for step in steps {
        let Some(stub) = step.value(STUB).map(PathBuf::from) else { continue };
        let name = stub.file_name().unwrap_or_default().to_owned();
        if step.tool == Tool::Cudafe
            && let Some(id_file) = step.value(MODULE_ID).map(Path::new).and_then(Path::file_name)
        {
            renamed.insert(name.clone(), Path::new(id_file).with_extension("cudafe1.stub.c"));
        }
        if let Some(lasting) = renamed.get(&name) {
            step.set_value(STUB, &stub.with_file_name(lasting).display().to_string());
        }
    }
}
