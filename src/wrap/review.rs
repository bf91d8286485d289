//! Checks a command's architecture flags, and changes those that must be translated or skipped.

use std::ffi::OsString;

use clap_lex::OsStrExt;

use super::compiler::{Wrapped, unchecked};
use super::rewrite::{drop_unsupported, list_in_variables, translate, unskippable};
use crate::base::{Code, Diagnostic, Diagnostics, Reported};
use crate::gpu::{Target, Vendor};
use crate::request::args::{Edits, Flag, Grammar, SpellOut};
use crate::request::list::{Action, ArchList, Item, hipccs_default_list};
use crate::request::{Options, Request};
use crate::resolve::{Resolved, Toolchain, VersionCheck, nothing_left, vendors_of};

/// The arguments that the compiler is to get.
pub(super) fn review(
    wrapped: &Wrapped<'_>,
    request: &Request<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<OsString>, Reported> {
    let mut edits = Edits::new(request.command_line);
    let translated = translate(wrapped, request, &mut edits, diagnostics)?;
    if !wrapped.uses_its_targets() {
        if request.has_device_source() && !request.flags.has(Flag::DryRun) {
            let reason = "its mode, a configuration file or CCC_OVERRIDE_OPTIONS may change the targets";
            diagnostics.extend(unchecked(&wrapped.pipeline.options, reason));
        }
    } else if request.flags.names_archs() || request.has_offloaded_source() {
        check_own_flags(wrapped, request, &translated, &mut edits, diagnostics)?;
    }
    if wrapped.is_nvcc() {
        diagnostics.extend(edits.unrewritable_file(wrapped.pipeline.system));
    }
    Ok(edits.apply(if wrapped.is_nvcc() { SpellOut::None } else { SpellOut::OptionsFiles }))
}

/// Checks the architecture flags that reach the compiler as they are.
fn check_own_flags(
    wrapped: &Wrapped<'_>,
    request: &Request<'_>,
    translated: &[Target],
    edits: &mut Edits<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let (system, options, grammar) =
        (wrapped.pipeline.system, &wrapped.pipeline.options, request.command_line.grammar);
    let own_flags = request.all_flags.iter().filter(|arg| wrapped.reads_itself(arg));
    let mut list = ArchList::from_flags(own_flags, &mut Diagnostics::default());
    let takes_hipccs_default = grammar == Grammar::Hipcc && list.is_empty() && translated.is_empty();
    if takes_hipccs_default {
        list = hipccs_default_list(system, &mut Diagnostics::default());
    }
    if let Some(entry) = list.added().find(|entry| matches!(entry.item, Item::Native(_))) {
        let word = entry.origin.value();
        let reason = format!("the compiler decides what `{word}` means; with --fallback, `wrap` does");
        diagnostics.extend(unchecked(options, &reason));
    } else if list.has_unread_items {
        diagnostics.extend(unchecked(options, "only the compiler knows one of the targets"));
    }
    let has_shorthand =
        list.added().any(|entry| matches!(entry.item, Item::Native(_) | Item::All | Item::AllMajor));
    let has_other_targets = !translated.is_empty() || has_shorthand || list.has_unread_items;
    // The shorthands are the compiler's to expand.
    list.entries.retain(|entry| entry.action != Action::Add || entry.item.target().is_some());

    let mut vendors = vendors_of(&list);
    let mut for_own_flags = options.clone();
    if vendors.is_empty() {
        if !wrapped.is_nvcc() {
            return Ok(());
        }
        // nvcc's limit on gcc holds whatever the targets. Its default target is built only if there is no other.
        vendors.push(Vendor::Nvidia);
        if has_other_targets {
            for_own_flags.require.clear();
        }
    }
    let accepted = wrapped.resolve(for_own_flags, &list, &vendors, diagnostics)?;
    if accepted.targets().next().is_none() && !has_other_targets {
        diagnostics.push(nothing_left());
    }
    diagnostics.extend(missing_ptx_flag(wrapped, request, &accepted));
    if options.skip_unsupported {
        let in_variables = if takes_hipccs_default { list } else { list_in_variables(request.command_line) };
        diagnostics.extend(unskippable(&in_variables, &accepted));
        let is_unknown = |toolchain: &Toolchain| match toolchain.vendor {
            Vendor::Nvidia => toolchain.cuda.is_none(),
            Vendor::Amd => toolchain.compiler.is_none(),
        };
        if accepted.toolchains.iter().filter(|toolchain| !toolchain.targets.is_empty()).any(is_unknown) {
            let skipping = Options { skip_unsupported: true, ..Options::default() };
            diagnostics.extend(unchecked(&skipping, "it is not known which release will build the targets"));
        }
        drop_unsupported(wrapped, request, &accepted, edits);
    }
    Ok(())
}

/// The flag without which clang's back end would die. A plan adds it, but `wrap` adds nothing unasked.
fn missing_ptx_flag(wrapped: &Wrapped<'_>, request: &Request<'_>, accepted: &Resolved) -> Option<Diagnostic> {
    let is_given = request.flags.iter().any(|arg| arg.value.contains("+ptx"));
    if is_given || wrapped.demand.version_check != VersionCheck::ClangAndTargets {
        return None;
    }
    let toolchain = accepted.of(Vendor::Nvidia)?;
    let flag = toolchain.ptx_isa_flag(toolchain.sources())?;
    let message = format!("{} cannot build these targets without {flag}", toolchain.compiler.as_ref()?);
    Some(Code::CompilerUnsupported.error(message).with_help("add that flag to the command"))
}
