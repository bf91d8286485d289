//! Turns a whole clang command into a job for each step of its listing.
//!
//! This serves the modes whose jobs only clang can lay out: relocatable code, LTO, OpenMP and hipcc. The steps are
//! clang's own, with two changes. Its temporary files get lasting names. And each pass gets a depfile of its own, where
//! clang has each overwrite the one before.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::{System, program_name};
use crate::gpu::Arch;
use crate::plan::files::compilation::{Compilation, is_stream};
use crate::plan::files::own_step::join_depfiles;
use crate::plan::job::{Job, JobKind};
use crate::plan::layout::{Destination, Task};
use crate::plan::unsplit::{Unsplit, dry_run};
use crate::request::args::{Flag, Quirk};

const DEPFILE: &str = "-dependency-file";

pub(in crate::plan) struct StepLister<'a>(pub Task<'a>);

impl StepLister<'_> {
    pub fn split(&self, whole: &Job, compilation: &Compilation) -> Result<Vec<Job>, Unsplit> {
        self.check_command(whole, compilation)?;
        let Listing { mut steps, warnings } = Listing::ask(self.0.system, &whole.argv)?;
        let intermediates = rename_temporary_files(&mut steps, whole, compilation)?;
        // Steps may write one side file, such as a `.dwo`, of which the last must stay.
        let runs_in_turn = self.0.request.flags.has(Flag::SideFile);

        let mut jobs: Vec<Job> = Vec::new();
        for (number, step) in steps.iter().enumerate() {
            let mut job = job_of(step, &intermediates, compilation);
            if runs_in_turn
                && let Some(earlier) =
                    jobs.last().and_then(|job| job.outputs.first()).filter(|file| !job.inputs.contains(file))
            {
                job.inputs.push(earlier.clone());
            }
            if whole.depfile.is_some() && step.iter().any(|word| word == "-MT") {
                self.give_own_depfile(&mut job, compilation.intermediate(&format!("{number}.d")));
            }
            jobs.push(job);
        }
        jobs[0].preface = warnings;
        if let Some(depfile) = &whole.depfile
            && self.0.layout.destination != Destination::Ninja
        {
            let parts: Vec<PathBuf> = jobs.iter().rev().filter_map(|job| job.depfile.clone()).collect();
            let mut join = join_depfiles(self.0.layout, depfile.clone(), parts);
            join.inputs.extend(whole.outputs.first().cloned());
            jobs.push(join);
        }
        Ok(jobs)
    }

    fn check_command(&self, whole: &Job, compilation: &Compilation) -> Result<(), Unsplit> {
        if let Some(arg) = self.0.request.flags.last_with(Quirk::UnlistedWork) {
            return Err(Unsplit::hides_work_of(arg.spelling()));
        }
        if whole.outputs.is_empty() || whole.written_files().any(is_stream) {
            return Err(Unsplit::because("it writes to a stream"));
        }
        // The tools that pack the images read lists of `NAME=VALUE`.
        if compilation.scratch.to_str().is_none_or(|name| name.contains([',', '"', '='])) {
            let name = compilation.scratch.display();
            return Err(Unsplit::Because(format!("its tools would misread {name}")));
        }
        Ok(())
    }

    fn give_own_depfile(&self, job: &mut Job, part: PathBuf) {
        match job.argv.iter().position(|word| word == DEPFILE) {
            Some(flag) => job.argv[flag + 1] = part.clone().into(),
            // clang 20 and later leave it out of HIP's device passes.
            None => drop(job.argv.splice(2..2, [DEPFILE.into(), part.clone().into()])),
        }
        if self.0.layout.destination != Destination::Ninja {
            job.outputs.push(part.clone());
        }
        job.depfile = Some(part);
    }
}

/// Gives the new names. Whatever a step writes, unless the user asked for it, must be read by a later step.
fn rename_temporary_files(
    steps: &mut [Vec<String>],
    whole: &Job,
    compilation: &Compilation,
) -> Result<Vec<String>, Unsplit> {
    let mut names = Vec::new();
    for number in 0..steps.len() {
        let step = &steps[number];
        let old = output_of(step)
            .ok_or_else(|| Unsplit::not_understood(format!("what {} writes", step[0])))?
            .to_owned();
        if whole.outputs.iter().any(|output| output.as_os_str() == &*old) {
            continue;
        }
        if !steps[number + 1..].iter().flatten().any(|word| word.contains(&old)) {
            return Err(Unsplit::not_understood(&old));
        }
        let extension = Path::new(&old).extension().unwrap_or_default().display();
        let part = arch_of(step).map_or(number.to_string(), |arch| format!("{number}.{arch}"));
        let new = compilation.intermediate_for(part, &extension.to_string()).display().to_string();
        let old_stem = Path::new(&old).with_extension("").display().to_string();
        for word in steps.iter_mut().flatten() {
            *word = word.replace(&old, &new);
            // A side file that is named after a temporary one would be lost with it.
            if word.contains(&old_stem) {
                return Err(Unsplit::not_understood(word));
            }
        }
        names.push(new);
    }
    Ok(names)
}

fn value_of<'a>(step: &'a [String], flags: &[&str]) -> Option<&'a str> {
    step.windows(2).rfind(|pair| flags.contains(&&*pair[0])).map(|pair| &*pair[1])
}

fn output_of(step: &[String]) -> Option<&str> {
    value_of(step, &["-o", "--output-file", "--create"])
        .or_else(|| step.iter().find_map(|word| word.strip_prefix("-output=")))
}

fn arch_of(step: &[String]) -> Option<Arch> {
    let of_linker = || step.iter().find_map(|word| word.strip_prefix("-plugin-opt=mcpu="));
    let name = value_of(step, &["-target-cpu", "--gpu-name"]).or_else(of_linker)?;
    if name.starts_with("sm_") || name.starts_with("gfx") { name.parse().ok() } else { None }
}

fn job_of(step: &[String], intermediates: &[String], compilation: &Compilation) -> Job {
    let arch = arch_of(step);
    let is_compiler = step.get(1).is_some_and(|word| word.starts_with("-cc1"));
    let kind = match (is_compiler, arch) {
        (true, Some(_)) => JobKind::DeviceCompile,
        (true, None) if value_of(step, &["-triple"]).is_some_and(|triple| triple.starts_with("spirv")) => {
            JobKind::DeviceCompile
        }
        (true, None) => JobKind::HostCompile,
        (false, Some(_)) => JobKind::Assemble,
        (false, None) if program_name(Path::new(&step[0])) == "as" => JobKind::Assemble,
        (false, None) => JobKind::Package,
    };
    let mut job = Job::new(kind, arch, &step[0]);
    job.args(&step[1..]);
    let output = output_of(step);
    job.outputs.extend(output.map(PathBuf::from));
    if step.last().is_some_and(|last| compilation.source.as_os_str() == &**last) {
        job.inputs.push(compilation.source.to_path_buf());
    }
    let is_read =
        |file: &&String| Some(file.as_str()) != output && step.iter().any(|word| word.contains(*file));
    job.inputs.extend(intermediates.iter().filter(is_read).map(PathBuf::from));
    job
}

const BANNER: [&str; 6] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    " (in-process)",
];

pub(super) struct Listing {
    pub steps: Vec<Vec<String>>,
    pub warnings: String,
}

impl Listing {
    pub fn ask(system: &System, argv: &[OsString]) -> Result<Self, Unsplit> {
        let (text, has_succeeded) = dry_run(system, &[&argv[..1], &["-###".into()], &argv[1..]].concat())?;
        let mut listing = Self { steps: Vec::new(), warnings: String::new() };
        for line in text.lines() {
            if line.starts_with(" \"") {
                // clang quotes every word as a shell would.
                listing.steps.push(
                    shlex::split(line).ok_or_else(|| Unsplit::not_understood("a line break in a word"))?,
                );
            } else if line.contains(" error: ") {
                return Err(Unsplit::Refused(line.to_owned()));
            } else if !is_banner(line) {
                listing.warnings += &format!("{line}\n");
            }
        }
        if !has_succeeded || listing.steps.is_empty() {
            return Err(Unsplit::because("`-###` lists no steps"));
        }
        Ok(listing)
    }
}

fn is_banner(line: &str) -> bool {
    line.contains("clang version ")
        || line.contains(" configuration file directory: ")
        || BANNER.iter().any(|start| line.starts_with(start))
}
