//! The plan for one command that `wrap --split` has been handed, with nothing checked or translated.

use std::ffi::OsString;

use super::checks::outputs::collisions;
use super::clang::{StepLister, Unlisted};
use super::files::compilation::Draft;
use super::files::depfiles::users_depfile;
use super::files::namer::Namer;
use super::job::{Job, JobKind};
use super::layout::Layout;
use super::nvcc::{Splitter, whole_job};
use super::result::{OnFailure, Plan};
use crate::base::{Diagnostics, System};
use crate::discover::FlagVariables;
use crate::request::Request;
use crate::request::args::{Flag, Grammar};

/// `argv` is nvcc with the words of `request`. `None` means that nvcc is to run it whole.
pub(crate) fn plan_nvcc_command(
    system: &System,
    argv: &[OsString],
    request: &Request<'_>,
    layout: &Layout,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let variables = FlagVariables::read(system, Grammar::Nvcc);
    let whole = whole_job(
        argv.to_vec(),
        &variables.around(&request.flags),
        &request.inputs.iter().collect::<Vec<_>>(),
    );
    let mut namer = Namer::new(system, request, false, layout);
    let steps = match (Splitter { system, layout, variables: &variables })
        .split(&whole, &namer.folder_for_steps(&whole))
    {
        Ok(steps) => steps,
        Err(unsplit) => {
            // nvcc will give its refusal itself.
            if unsplit.refusal().is_none() {
                diagnostics.push(unsplit.note());
            }
            return None;
        }
    };
    plan_of_steps(system, request, steps.jobs, namer)
}

/// The same for clang or hipcc, with `-c` and one source.
pub(crate) fn plan_listed_clang_command(
    system: &System,
    argv: &[OsString],
    request: &Request<'_>,
    layout: &Layout,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let mut namer = Namer::new(system, request, false, layout);
    let compilation = namer.compilation(request.inputs.first()?, request.default_vendor());
    let mut whole = Job::new(JobKind::Compile, None, &argv[0]);
    whole.args(&argv[1..]).outputs.extend(compilation.output.clone());
    if request.flags.has(Flag::WriteDepfile) {
        whole.depfile = Some(users_depfile(&compilation));
    }
    match (StepLister { system, request, layout }).split(&whole, &compilation) {
        Ok(jobs) => plan_of_steps(system, request, jobs, namer),
        Err(Unlisted::Refused(_)) => None,
        Err(unlisted) => {
            diagnostics.push(unlisted.note());
            None
        }
    }
}

fn plan_of_steps(system: &System, request: &Request<'_>, jobs: Vec<Job>, namer: Namer<'_>) -> Option<Plan> {
    let drafts: Vec<Draft> = jobs.into_iter().map(Draft::tool).collect();
    if !collisions(system, request, &drafts).is_empty() {
        return None;
    }
    let mut plan = Plan::of_jobs(system, drafts.into_iter().map(|draft| draft.job).collect());
    plan.on_failure = OnFailure::AsOneCompiler;
    plan.scratch_folders = namer.into_scratch_folders();
    Some(plan)
}
