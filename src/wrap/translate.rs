//! Rewrites the architecture flags that the wrapped compiler cannot read.

use super::compiler::Wrapped;
use crate::base::{Diagnostics, Reported};
use crate::discover::native::replace_native;
use crate::gpu::{Target, Vendor};
use crate::request::Request;
use crate::request::args::{Arg, Edits, Flag};
use crate::request::list::{self, ArchList, Dialect};
use crate::resolve::{Resolved, Toolchain, nothing_left, vendors_of};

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
