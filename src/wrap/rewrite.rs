//! Rewrites the architecture flags that the wrapped compiler cannot read, and under `--skip-unsupported` each that
//! names a target which did not pass.

use super::compiler::Wrapped;
use crate::base::{Code, Diagnostic, Diagnostics, Reported};
use crate::discover::native::replace_native;
use crate::gpu::{Arch, Kinds, Target, Vendor};
use crate::request::Request;
use crate::request::args::{Arg, CommandLine, Edits, Flag};
use crate::request::list::{self, ArchList, Dialect, Entry, gencode_flags};
use crate::resolve::{Resolved, Toolchain, nothing_left, vendors_of};

pub(super) fn drop_unsupported(
    wrapped: &Wrapped<'_>,
    request: &Request<'_>,
    accepted: &Resolved,
    edits: &mut Edits<'_>,
) {
    let mut for_ptx = flags_for_inherited_ptx(wrapped, accepted);
    for group in flag_groups(wrapped, request) {
        let list = ArchList::from_flags(group.iter().copied(), &mut Diagnostics::default());
        let (kept, dropped): (Vec<&Entry>, Vec<&Entry>) =
            list.added().partition(|entry| passes(entry, accepted));
        if dropped.is_empty() {
            continue;
        }
        let mut words = if wrapped.is_nvcc() {
            gencode_flags(&kept.iter().filter_map(|entry| entry.item.target()).collect::<Vec<Target>>())
        } else {
            offload_arch_without(group[0], &dropped)
        };
        words.append(&mut for_ptx);
        edits.replace(&group, words);
    }
}

fn flags_for_inherited_ptx(wrapped: &Wrapped<'_>, accepted: &Resolved) -> Vec<String> {
    let Some(sm) = accepted.of(Vendor::Nvidia).and_then(|toolchain| toolchain.inherited_ptx) else {
        return Vec::new();
    };
    if wrapped.is_nvcc() {
        return gencode_flags(&[Target::new(Arch::Nvidia(sm), Kinds::PTX)]);
    }
    vec![format!("--offload-arch={sm}"), format!("--cuda-include-ptx={sm}")]
}

pub(super) fn list_in_variables(command_line: &CommandLine) -> ArchList {
    let flags = command_line.around([]);
    let adding = flags.iter().filter(|arg| matches!(arg.flag, Flag::NvccGencode | Flag::OffloadArch));
    ArchList::from_flags(adding, &mut Diagnostics::default())
}

/// We cannot edit the list that a compiler reads from its variables.
pub(super) fn unskippable(list: &ArchList, accepted: &Resolved) -> Option<Diagnostic> {
    let entry = list.added().find(|entry| !passes(entry, accepted))?;
    let message = "a target in a variable such as NVCC_APPEND_FLAGS cannot be skipped";
    Some(Code::FlagInvalid.error(message).with_help("take it out of the variable").at(&entry.origin))
}

/// A shorthand such as `all` is the compiler's to expand, so it passes.
fn passes(entry: &Entry, accepted: &Resolved) -> bool {
    entry.item.target().is_none_or(|target| accepted.targets().any(|kept| kept.key() == target.key()))
}

/// The flags that name targets together. Each stands alone, except `-arch` with its `-code` flags.
fn flag_groups<'a>(wrapped: &Wrapped<'_>, request: &Request<'a>) -> Vec<Vec<&'a Arg>> {
    let mut groups = Vec::new();
    let mut arch_and_code = Vec::new();
    for arg in request.flags.iter().filter(|arg| wrapped.reads_itself(arg)) {
        match arg.flag {
            Flag::OffloadArch | Flag::NvccGencode => groups.push(vec![arg]),
            Flag::NvccArch | Flag::NvccCode => arch_and_code.push(arg),
            _ => {}
        }
    }
    groups.push(arch_and_code);
    groups
}

/// The other names keep their spelling, since the compiler may know some that we do not.
fn offload_arch_without(flag: &Arg, dropped: &[&Entry]) -> Vec<String> {
    let mut kept = flag.items();
    kept.retain(|name| dropped.iter().all(|entry| name != entry.origin.value()));
    if kept.is_empty() {
        Vec::new()
    } else {
        vec![format!("--offload-arch={}", kept.join(",".as_ref()).display())]
    }
}

/// Gives the targets that the rewritten flags name.
pub(super) fn translate(
    wrapped: &Wrapped<'_>,
    request: &Request<'_>,
    edits: &mut Edits<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Target>, Reported> {
    let (own, foreign): (Vec<&Arg>, Vec<&Arg>) =
        request.flags.iter().filter(|arg| names_gpus(arg)).partition(|arg| wrapped.reads_itself(arg));
    if foreign.is_empty() {
        return Ok(Vec::new());
    }
    let mut list = ArchList::from_flags(foreign.iter().copied(), diagnostics);
    if wrapped.is_nvcc() || !request.has_hip() {
        list.restrict_native(Vendor::Nvidia);
    }
    let options = &wrapped.pipeline.options;
    let list = replace_native(wrapped.pipeline.system, options, list, diagnostics);
    let vendors = vendors_of(&list);
    let resolved = if vendors.is_empty() {
        Resolved::default()
    } else {
        wrapped.resolve(options.clone(), &list, &vendors, diagnostics)?
    };
    let targets: Vec<Target> = resolved.targets().collect();
    // With no flag left, the compiler would build its default in silence.
    if targets.is_empty() && !vendors.is_empty() && own.is_empty() {
        diagnostics.push(nothing_left());
    }

    let dialect = if wrapped.is_nvcc() { Dialect::Nvcc } else { Dialect::Clang };
    let mut words = list::print(&targets, dialect, diagnostics);
    if dialect == Dialect::Clang && !own.is_empty() {
        // `all` would take the PTX of the compiler's own flags too.
        words.retain(|word| word != "--no-cuda-include-ptx=all");
        for target in targets.iter().filter(|target| !target.ptx()) {
            words.push(format!("--no-cuda-include-ptx={}", target.arch()));
        }
    }
    words.extend(resolved.toolchains.iter().flat_map(Toolchain::enabling_flags));
    edits.replace(&foreign, words);
    Ok(targets)
}

/// To clang on a Mac, `-arch` names a CPU.
fn names_gpus(arg: &Arg) -> bool {
    if arg.flag == Flag::NvccArch {
        return ["sm_", "compute_", "lto_", "all", "native"]
            .iter()
            .any(|start| arg.text().starts_with(start));
    }
    arg.flag.is_arch()
}
