//! `wrap --split`: the jobs that build exactly what a compiler's command would.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::compiler::Wrapped;
use crate::base::{Diagnostic, Diagnostics, Origin, System};
use crate::discover::{CompilerSource, CudaTool, LinkInputs};
use crate::gpu::Vendor;
use crate::gpu::clang::{self, Milestone};
use crate::pipeline::about_link;
use crate::plan::{Layout, Plan, Unsplit, Wording, reason_not_to_split};
use crate::request::args::{Flag, NamedFiles, NvccSetting, Side, Stop, Switch};
use crate::request::list::{Action, ArchList, Item};
use crate::request::{Options, Request};
use crate::resolve::{CompilerCheck, Resolved, vendors_of};

/// `argv` starts with the compiler. `None` means that the compiler is to run it whole. Where that is a GPU compile, a
/// note says why.
pub(super) fn split(
    wrapped: &Wrapped<'_>,
    argv: &[OsString],
    request: &Request<'_>,
    layout: Layout,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let is_clangs_compile =
        request.stop == Stop::Object && request.side == Side::Both && wrapped.uses_its_targets();
    if !(wrapped.is_nvcc() || is_clangs_compile) || !has_its_files(wrapped.pipeline.system, request) {
        return None;
    }
    let plan = if wrapped.is_nvcc() {
        // The steps follow from nvcc's own words, so any list leads to them.
        resolve(wrapped, &ArchList::default(), Vendor::Nvidia)
            .and_then(|resolved| {
                lay_out(wrapped, request, resolved, layout, Wording::WithOwnArchFlags, diagnostics)
            })
            .map(|plan| Some(plan).filter(|plan| plan.has_listed_steps))
    } else {
        split_clang_command(wrapped, argv, request, layout, diagnostics)
    };
    plan.unwrap_or_else(|reason| {
        diagnostics.push(Unsplit::Because(reason).note(if wrapped.is_nvcc() { "nvcc" } else { "clang" }));
        None
    })
}

/// The warning for a device link by nvcc that lacks an architecture of its objects.
pub(super) fn incomplete_device_link(wrapped: &Wrapped<'_>, request: &Request<'_>) -> Option<Diagnostic> {
    let system = wrapped.pipeline.system;
    let inputs = if wrapped.is_nvcc() { LinkInputs::read(system, request) } else { LinkInputs::default() };
    if inputs.packings().is_empty() {
        return None;
    }
    let list = request.list(&mut Diagnostics::default());
    let resolved = resolve(wrapped, &list, Vendor::Nvidia).ok()?;
    let is_default_unknown = list.is_empty() && resolved.of(Vendor::Nvidia)?.cuda.is_none();
    let is_up_to_nvcc =
        list.has_unread_items || list.added().any(|entry| matches!(entry.item, Item::Native(_)));
    if is_default_unknown || is_up_to_nvcc { None } else { about_link(request, &inputs, &resolved) }
}

/// Here and below, an error ends the sentence "it runs the command whole, since".
fn resolve(wrapped: &Wrapped<'_>, list: &ArchList, vendor: Vendor) -> Result<Resolved, String> {
    let mut findings = Diagnostics::default();
    wrapped.resolve(Options::default(), list, &[vendor], &mut findings).map_err(|_| first_error(findings))
}

fn lay_out(
    wrapped: &Wrapped<'_>,
    request: &Request<'_>,
    resolved: Resolved,
    layout: Layout,
    wording: Wording<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Plan, String> {
    let mut findings = Diagnostics::default();
    let Ok(plan) = wrapped.pipeline.lay_out(request, resolved, layout, wording, &mut findings) else {
        return Err(first_error(findings));
    };
    diagnostics.extend(findings);
    Ok(plan)
}

fn first_error(findings: Diagnostics) -> String {
    findings.into_errors().next().map(|error| error.message().to_owned()).unwrap_or_default()
}

/// Our own jobs where they do what clang does, and else the steps that clang lists.
fn split_clang_command(
    wrapped: &Wrapped<'_>,
    argv: &[OsString],
    request: &Request<'_>,
    layout: Layout,
    diagnostics: &mut Diagnostics,
) -> Result<Option<Plan>, String> {
    let own_jobs = resolve_as_clang_does(wrapped, request).and_then(|resolved| {
        lay_out(wrapped, request, resolved, layout.clone(), Wording::WithNewArchFlags, diagnostics)
    });
    // A cache takes the whole command, and none of the steps that clang lists.
    let keeps_files =
        request.flags.has(Flag::SaveTemps) || writes_side_file(wrapped.pipeline.system, request).is_some();
    if own_jobs.is_ok() || request.inputs.len() > 1 || !layout.launcher.is_empty() || keeps_files {
        return own_jobs.map(Some);
    }
    let plan =
        lay_out(wrapped, request, Resolved::default(), layout, Wording::AsClangGotIt(argv), diagnostics)?;
    Ok(Some(plan).filter(|plan| plan.has_listed_steps))
}

/// The targets and the toolkit that clang itself would take, with none of a plan's own defaults.
fn resolve_as_clang_does(wrapped: &Wrapped<'_>, request: &Request<'_>) -> Result<Resolved, String> {
    let (flags, vendor) = (&request.flags, request.default_vendor());
    if let Some(input) = request.inputs.iter().find(|input| !input.is_offloaded()) {
        return Err(format!("{} is no GPU source", input.path.display()));
    }
    if let Some(arg) = flags.iter().find(|arg| is_read_otherwise_by_clang(arg.flag) || arg.route.only_nvcc) {
        return Err(format!("jobs could not do what it does with {}", arg.spelling()));
    }
    if let Some(file) = writes_side_file(wrapped.pipeline.system, request) {
        return Err(format!("several jobs would write {}", file.display()));
    }
    let named = list_that_clang_reads_alike(request)?;
    let clang = match &wrapped.machine.compiler {
        CompilerSource::Clang(clang) if wrapped.demand.compiler_check != CompilerCheck::Skip => {
            clang::nearest(clang.major)
        }
        _ => return Err("it is not a release whose jobs are known".to_owned()),
    };
    // clang's old offloading driver keeps the PTX of every target, and the new one of none.
    let has_new_driver = flags.switch(Switch::NewDriver).unwrap_or(clang.has(Milestone::NewDriverForCuda));
    let mut list = ArchList::default();
    let by_default = if has_new_driver { Action::ExcludePtx } else { Action::IncludePtx };
    list.push(by_default, Item::All, &Origin::new("clang's default"));
    list.append(named);

    let resolved = resolve(wrapped, &list, vendor)?;
    let toolchain = &resolved.toolchains[0];
    let has_fatbinary =
        toolchain.toolkit().is_some_and(|toolkit| toolkit.installed_tool(CudaTool::Fatbinary).is_some());
    match (vendor, reason_not_to_split(request, toolchain)) {
        (Vendor::Nvidia, _) if !(wrapped.runs_ptxas_of_its_toolkit && has_fatbinary) => {
            Err("it is not known which ptxas and fatbinary it will run".to_owned())
        }
        (Vendor::Amd, _) if flags.has(Flag::RocmPath) && toolchain.rocm.is_none() => {
            Err("there is no ROCm in its --rocm-path".to_owned())
        }
        (_, Some(mode)) => Err(format!("{mode} is laid out by clang alone")),
        (_, None) => Ok(resolved),
    }
}

fn list_that_clang_reads_alike(request: &Request<'_>) -> Result<ArchList, String> {
    let mut findings = Diagnostics::default();
    let list = ArchList::from_flags(request.flags.iter(), &mut findings);
    findings.stop_on_errors().map_err(|_| first_error(findings))?;
    for entry in &list.entries {
        let word = entry.origin.value();
        let is_plain_name = matches!(entry.item, Item::Arch(arch) if arch.to_string() == word);
        let is_all_of_a_flag = word == "all" && entry.action != Action::Add;
        let is_in_ptx_list = matches!(entry.action, Action::IncludePtx | Action::ExcludePtx)
            && entry.origin.text.contains(',');
        if !(is_plain_name || is_all_of_a_flag) || is_in_ptx_list {
            return Err(format!("only clang knows what it makes of `{word}`"));
        }
    }
    let has_one_language = request.inputs.iter().all(|input| input.language == request.inputs[0].language);
    if vendors_of(&list) != [request.default_vendor()] || !has_one_language {
        return Err("its targets are not those of one language".to_owned());
    }
    Ok(list)
}

/// A file that a flag names, and that each pass would write.
fn writes_side_file(system: &System, request: &Request<'_>) -> Option<PathBuf> {
    let others = request.flags.iter().filter(|arg| !matches!(arg.flag, Flag::Output | Flag::Depfile));
    NamedFiles::of(system, others).written.pop()
}

/// A pipe cannot be read by each pass, and the compiler has its own words for a file or folder that is missing.
fn has_its_files(system: &System, request: &Request<'_>) -> bool {
    let named_files = [Flag::Output, Flag::Depfile].into_iter().filter_map(|flag| request.flags.last(flag));
    let named_folders = [NvccSetting::OutputFolder, NvccSetting::KeepFolder]
        .into_iter()
        .filter_map(|name| request.flags.nvcc(name));
    let mut folders = named_files
        .filter_map(|arg| Path::new(&arg.value).parent())
        .chain(named_folders.map(|arg| Path::new(&arg.value)));
    !request.inputs.is_empty()
        && request.inputs.iter().all(|input| system.is_file(&input.path) && !input.is_standard_input())
        && folders.all(|folder| folder.as_os_str().is_empty() || system.is_folder(folder))
}

fn is_read_otherwise_by_clang(flag: Flag) -> bool {
    let is_other_offloading =
        matches!(flag, Flag::OtherOffloading | Flag::OpenMpTriples | Flag::ForOpenMpTarget);
    is_other_offloading
        || flag.is_nvcc_arch()
        || matches!(flag, Flag::SaveTemps | Flag::Rdc | Flag::DumpMacros)
}
