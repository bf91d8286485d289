//! `wrap --skip-unsupported`: rewrites each flag that names a target which did not pass, and no other.

use super::compiler::Wrapped;
use crate::base::{Code, Diagnostic, Diagnostics};
use crate::gpu::{Arch, Kinds, Target, Vendor};
use crate::request::Request;
use crate::request::args::{Arg, CommandLine, Edits, Flag};
use crate::request::list::{ArchList, Entry, gencode_flags};
use crate::resolve::Resolved;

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
    Some(
        Diagnostic::error(Code::FlagInvalid, message)
            .with_help("take it out of the variable")
            .at(&entry.origin),
    )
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
