//! Takes out of nvcc's steps the two things that would make an object differ from run to run.

use std::path::Path;

use super::step::{Step, Tool};
use crate::base::{Release, program_name};
use crate::plan::files::fingerprint::Fingerprint;
use crate::plan::job::Job;
use crate::plan::layout::Task;

const SEED: &str = "--frandom-seed";
const FIRST_WITH_SEED: Release = Release::new(12, 9);

/// The module id of a source with no external definition holds a process number, unless there is a seed.
pub(super) enum Seed {
    /// The steps have it.
    Given,
    /// This release takes none, so a step of ours must put it into the id.
    ToSettle(String),
}

pub(super) fn give_seed(task: Task<'_>, whole: &Job, steps: &mut [&mut Step]) -> Seed {
    let mut mark = whole.inputs.iter().chain(&whole.outputs).fold(Fingerprint::EMPTY, Fingerprint::with);
    // Two objects with one id do not link, but a cache is to hit in another build folder.
    if task.layout.launcher.is_empty() {
        mark = mark.with(task.system.working_folder());
    }
    let seed = (mark.0 >> 32).to_string();
    if steps.iter().find_map(|step| step.release()).is_none_or(|release| release < FIRST_WITH_SEED) {
        return Seed::ToSettle(seed);
    }
    for step in
        steps.iter_mut().filter(|step| matches!(step.tool, Tool::Cudafe | Tool::Cicc) && !step.has(SEED))
    {
        step.argv.splice(1..1, [SEED.to_owned(), seed.clone()]);
    }
    Seed::Given
}

/// Debug information names the generated source. It is to read as if nvcc had kept that in the working folder.
pub(super) fn hide_folder(host_compile: &Step, folder: &Path) -> Option<String> {
    let has_debug_information = host_compile.argv.iter().any(|word| word.starts_with("-g"));
    // The HPC SDK's compilers do not have the flag.
    let takes_flag = !program_name(Path::new(&host_compile.argv[0])).starts_with("nvc");
    let folder = folder.to_str().filter(|name| !name.contains('='))?;
    (has_debug_information && takes_flag).then(|| format!("-fdebug-prefix-map={folder}/="))
}
