//! Makes a job of each line of the listing.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::head_start::give_head_start;
use super::listing::Listing;
use super::reproducible::{Seed, hide_folder};
use super::step::{
    EMBEDDED_FATBIN, GENERATED_SOURCE, MAKES_MODULE_ID, MODULE_ID, STUB, Step, Tool, paths_in,
};
use crate::base::System;
use crate::gpu::Arch;
use crate::plan::files::depfiles::add_depfile_for_ninja;
use crate::plan::files::own_step::{DependencyRule, OwnStep};
use crate::plan::job::{Job, JobKind};
use crate::plan::layout::{Destination, Layout, Task};
use crate::plan::nvcc::products::rule_target;
use crate::plan::unsplit::Unsplit;
use crate::request::args::{Flag, Flags, Quirk};

/// nvcc's variables that are already spelled out in its commands, beside those that start with `_`.
const SPELLED_OUT: [&str; 5] = ["INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES", "CUDAFE_FLAGS", "PTXAS_FLAGS"];

/// The jobs of one nvcc command, as they are added in the listing's order.
pub(super) struct JobList<'a> {
    system: &'a System,
    layout: &'a Layout,
    /// Where the intermediate files go, unless the user has chosen a folder to keep them in.
    folder: &'a Path,
    seed: Seed,
    env: Vec<(String, OsString)>,
    search_path: Vec<PathBuf>,
    /// The user's inputs, and what the steps so far have written.
    files: HashSet<String>,
    steps: Vec<Step>,
    /// For each file of a cicc with a head start, the file that says that it has been checked.
    stamps: HashMap<PathBuf, PathBuf>,
    /// How many of `steps` came before the last make rule.
    steps_in_earlier_rules: usize,
    pub jobs: Vec<Job>,
}

impl<'a> JobList<'a> {
    pub fn new(task: Task<'a>, folder: &'a Path, listing: &Listing, inputs: &[PathBuf], seed: Seed) -> Self {
        let Task { system, layout, .. } = task;
        let is_for_tools = |name: &str| !name.starts_with('_') && !SPELLED_OUT.contains(&name);
        let variables: IndexMap<_, _> =
            listing.variables.iter().filter(|(name, _)| is_for_tools(name)).cloned().collect();
        Self {
            system,
            layout,
            folder,
            seed,
            env: variables.into_iter().map(|(name, value)| (name, value.into())).collect(),
            search_path: match listing.variable("PATH") {
                Some(path) => std::env::split_paths(path).collect(),
                None => system.search_path().to_vec(),
            },
            files: inputs.iter().map(|input| input.display().to_string()).collect(),
            steps: Vec::new(),
            stamps: HashMap::new(),
            steps_in_earlier_rules: 0,
            jobs: Vec::new(),
        }
    }

    /// The file that a shell would run for `name`, with nvcc's PATH.
    pub fn find_program(&self, name: &str) -> Result<PathBuf, Unsplit> {
        let missing = || Unsplit::not_understood(format!("the program {name}, which is not installed"));
        self.system.find_program_in(&self.search_path, Path::new(name)).ok_or_else(missing)
    }

    /// The step's command, without its files.
    pub fn job_of(&self, step: &Step) -> Result<Job, Unsplit> {
        let mut job =
            Job::new(kind_of(step), step.arch().map(Arch::Nvidia), self.find_program(&step.argv[0])?);
        job.args(&step.argv[1..]);
        job.env.clone_from(&self.env);
        job.effort = effort_of(step.tool);
        job.leaves_temporary_files = step.tool == Tool::Cicc && self.layout.launcher.is_empty();
        Ok(job)
    }

    pub fn add(&mut self, step: Step) -> Result<(), Unsplit> {
        let mut job = self.job_of(&step)?;
        job.inputs = self.inputs_of(&step)?;
        for output in step.outputs() {
            if !self.files.insert(output.to_owned()) {
                return Err(Unsplit::not_understood(format!("{output} is written twice")));
            }
            job.outputs.push(output.into());
        }
        self.check_that_files_are_known(&step)?;

        let reads_users_source = step.source().is_some() && self.cudafe_behind(&step).is_none();
        if reads_users_source && self.layout.destination == Destination::Ninja {
            add_depfile_for_ninja(&mut job);
        }
        if step.tool == Tool::Archiver {
            // `ar` would keep the members of an earlier archive.
            let afresh =
                OwnStep::Afresh { output: job.outputs[0].clone(), command: std::mem::take(&mut job.argv) };
            job.arg(self.helper()?).args(afresh.arguments());
        }
        self.make_reproducible(&step, &mut job);
        // A cache needs the same command every time, and has no use for a second try.
        let check = if self.layout.launcher.is_empty() { self.try_head_start(&step, &mut job) } else { None };
        if can_be_cached(&step) {
            job.launch_with(&self.layout.launcher);
        }
        self.jobs.push(job);
        self.jobs.extend(check);
        self.steps.push(step);
        Ok(())
    }

    /// Adds the job that makes a make rule of the files that were preprocessed since the last one.
    pub fn add_dependency_rule(&mut self, output: Option<String>, flags: &Flags<'_>) -> Result<(), Unsplit> {
        let steps = &self.steps[self.steps_in_earlier_rules..];
        let passes: Vec<&Step> = steps
            .iter()
            .filter(|step| step.tool == Tool::Preprocessor && self.cudafe_behind(step).is_none())
            .collect();
        let Some(source) = passes.last().and_then(|pass| pass.source()).map(PathBuf::from) else {
            return Err(Unsplit::not_understood("a make rule with no source"));
        };

        let rule = DependencyRule {
            target: rule_target(flags, &source),
            preprocessed: passes.iter().flat_map(|pass| pass.outputs()).map(PathBuf::from).collect(),
            source,
            output: output.map(PathBuf::from),
            leaves_out_system_headers: flags.last_with(Quirk::UserHeadersOnly).is_some(),
            adds_empty_rules: flags.has(Flag::DepfileOption),
        };
        let mut job = Job::new(JobKind::HostCompile, None, self.helper()?);
        job.effort = 1;
        job.inputs = [std::slice::from_ref(&rule.source), &rule.preprocessed].concat();
        job.outputs.extend(rule.output.clone());
        if self.layout.destination != Destination::Ninja {
            job.depfile.clone_from(&rule.output);
        }
        job.args(OwnStep::Dependencies(rule).arguments());
        // Where sources share a depfile, nvcc overwrites it for each, so only the last of those jobs counts.
        if let Some(depfile) = job.outputs.first() {
            self.jobs.retain(|earlier| earlier.tool() != job.tool() || !earlier.outputs.contains(depfile));
        }
        self.jobs.push(job);
        self.steps_in_earlier_rules = self.steps.len();
        Ok(())
    }

    fn make_reproducible(&self, step: &Step, job: &mut Job) {
        if step.tool == Tool::HostCompiler && self.layout.removes_intermediates {
            job.argv.splice(1..1, hide_folder(step, self.folder).map(OsString::from));
        }
        if let (Seed::ToSettle(seed), Some(file), Ok(helper)) =
            (&self.seed, step.value(MODULE_ID), self.helper())
            && step.has(MAKES_MODULE_ID)
            && self.layout.launcher.is_empty()
        {
            let command = std::mem::take(&mut *job.argv);
            job.arg(helper)
                .args(OwnStep::SettleModuleId { file: file.into(), seed: seed.into(), command }.arguments());
        }
    }

    fn helper(&self) -> Result<&'a Path, Unsplit> {
        self.layout.helper.as_deref().ok_or_else(|| {
            Unsplit::because("a step needs the offload-driver command, which `Driver::helper` names")
        })
    }

    fn inputs_of(&self, step: &Step) -> Result<Vec<PathBuf>, Unsplit> {
        let mut inputs: IndexSet<PathBuf> =
            step.named_among(&self.files).into_iter().map(PathBuf::from).collect();
        if let Some(cudafe) = self.cudafe_behind(step) {
            let included = self.included_by(cudafe);
            inputs
                .extend(included.ok_or_else(|| Unsplit::not_understood("where the host's stub comes from"))?);
        }
        let stamps: Vec<PathBuf> =
            inputs.iter().filter_map(|input| self.stamps.get(input)).cloned().collect();
        inputs.extend(stamps);
        Ok(inputs.into_iter().collect())
    }

    /// The cudafe++ that wrote the step's source.
    fn cudafe_behind(&self, step: &Step) -> Option<&Step> {
        let source = step.source()?;
        self.steps
            .iter()
            .find(|earlier| earlier.tool == Tool::Cudafe && earlier.value(GENERATED_SOURCE) == Some(source))
    }

    /// The source of cudafe++ includes the stub of one cicc, and that includes the fatbin. They lie in one folder.
    fn included_by(&self, cudafe: &Step) -> Option<[PathBuf; 2]> {
        let stub = Path::new(cudafe.value(GENERATED_SOURCE)?).with_file_name(cudafe.value(STUB)?);
        let cicc = self
            .steps
            .iter()
            .find(|step| step.tool == Tool::Cicc && step.value(STUB).map(Path::new) == Some(&stub))?;
        let fatbin = stub.with_file_name(cicc.value(EMBEDDED_FATBIN)?);
        if self.files.contains(fatbin.to_str()?) { Some([stub, fatbin]) } else { None }
    }

    /// An intermediate file that no step is known to write would be an order that we cannot see.
    fn check_that_files_are_known(&self, step: &Step) -> Result<(), Unsplit> {
        let inside_folder = format!("{}/", self.folder.display());
        let is_known = |word: &str| paths_in(word).any(|path| self.files.contains(path));
        match step.argv.iter().find(|word| word.contains(&inside_folder) && !is_known(word)) {
            Some(word) => Err(Unsplit::not_understood(word)),
            None => Ok(()),
        }
    }

    /// Gives the job that must follow.
    fn try_head_start(&mut self, step: &Step, cicc: &mut Job) -> Option<Job> {
        if step.tool != Tool::Cicc || step.has(MAKES_MODULE_ID) || cicc.outputs.is_empty() {
            return None;
        }
        let outputs = cicc.outputs.clone();
        let check =
            give_head_start(cicc, Path::new(step.value(MODULE_ID)?), self.folder, self.helper().ok()?);
        self.stamps.extend(outputs.into_iter().map(|output| (output, check.outputs[0].clone())));
        Some(check)
    }
}

/// A cache would not restore LTO-IR, and expects an output even where ptxas only checks some PTX.
fn can_be_cached(step: &Step) -> bool {
    let is_compile = matches!(step.tool, Tool::Cudafe | Tool::Cicc | Tool::Ptxas | Tool::HostCompiler);
    is_compile && !step.has("-olto") && !step.outputs().is_empty()
}

fn kind_of(step: &Step) -> JobKind {
    match step.tool {
        Tool::Preprocessor if step.arch().is_some() => JobKind::DeviceCompile,
        Tool::Preprocessor | Tool::Cudafe | Tool::HostCompiler => JobKind::HostCompile,
        Tool::Cicc => JobKind::DeviceCompile,
        Tool::Ptxas => JobKind::Assemble,
        Tool::Fatbinary => JobKind::Package,
        Tool::Nvlink | Tool::HostLinker | Tool::Archiver => JobKind::Link,
    }
}

/// Rough seconds for a source with heavy templates. cudafe++ ranks above cicc, so that with one free core the module
/// id is there first, and no head start is tried.
fn effort_of(tool: Tool) -> u32 {
    match tool {
        Tool::Cudafe => 5,
        Tool::Cicc => 4,
        Tool::HostCompiler => 3,
        _ => 1,
    }
}
