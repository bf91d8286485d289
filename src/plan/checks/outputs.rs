//! Checks that no file of a plan destroys an input, and that each output has one writer and appears where the user
//! expects it.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::{Code, Diagnostic, Diagnostics, Locator, System, series, shell};
use crate::gpu::Vendor;
use crate::plan::files::compilation::{Draft, is_stream, with_vendor};
use crate::plan::files::depfiles::users_depfile;
use crate::plan::layout::Layout;
use crate::request::args::{Flag, NamedFiles};
use crate::request::list::{self, Dialect};
use crate::request::{Input, Language, Request};
use crate::resolve::{Resolved, Toolchain};

/// The error for an `-o` that several jobs would write.
pub(crate) fn shared_output(request: &Request<'_>, drafts: &[Draft]) -> Option<Diagnostic> {
    let arg = request.flags.last(Flag::Output)?;
    let named = Path::new(&arg.value);
    if is_stream(named) {
        return None;
    }
    for path in [named.to_owned(), with_vendor(named, Vendor::Nvidia), with_vendor(named, Vendor::Amd)] {
        let writers = drafts.iter().filter(|draft| draft.job.outputs.contains(&path)).count();
        if writers > 1 {
            let error =
                Code::OutputConflict.error(format!("-o names one file, and this command makes {writers}"));
            let help = "leave -o out, or build one source and architecture at a time";
            return Some(error.with_help(help).at(&arg.origin()));
        }
    }
    None
}

#[derive(PartialEq)]
enum Use {
    Read,
    Written,
}

/// Errors for the files that would destroy an input, by any path or link, and for those that two jobs write.
pub(crate) fn collisions(system: &System, request: &Request<'_>, drafts: &[Draft]) -> Vec<Diagnostic> {
    let mut named = NamedFiles::of(system, request.all_flags.iter());
    if request.all_flags.has(Flag::WriteDepfile) && !request.stop.generates_code() {
        // No job lists these, since the compiler writes them as it sees fit.
        named.written.extend(drafts.iter().filter_map(|draft| draft.compiles.as_ref()).map(users_depfile));
    }
    // A link may replace one of its objects, as `ld -r` does. The compiler can do that, but separate jobs cannot.
    let is_guarded = |input: &&Input<'_>| !drafts.is_empty() || input.language != Language::Linked;
    let inputs = request.inputs.iter().filter(is_guarded).map(|input| &input.path);
    let mut locator = Locator::new(system.working_folder());
    let inputs = inputs.chain(&named.read).chain(&request.command_line.response_files);
    let mut uses = HashMap::with_capacity(request.inputs.len() + drafts.len());
    uses.extend(inputs.filter(|path| !is_stream(path)).map(|path| (locator.locate(path), Use::Read)));

    let mut errors = Vec::new();
    let writers = drafts.iter().map(|draft| &draft.job).filter(|job| !job.appends);
    for path in writers.flat_map(|job| job.written_files()).filter(|path| !is_stream(path)) {
        match uses.entry(locator.locate(path)) {
            Entry::Vacant(unused) => _ = unused.insert(Use::Written),
            Entry::Occupied(used) if *used.get() == Use::Read => errors.push(overwrites_input(path)),
            Entry::Occupied(_) => errors.push(written_twice(path)),
        }
    }
    let harmful = named.written.iter().filter(|path| uses.get(&locator.locate(path)) == Some(&Use::Read));
    errors.extend(harmful.map(|path| overwrites_input(path)));
    errors
}

fn written_twice(path: &Path) -> Diagnostic {
    Code::OutputConflict
        .error(format!("{} would be written twice", path.display()))
        .with_help("build those sources in separate commands, each with its own -o")
}

pub(crate) fn overwrites_input(path: &Path) -> Diagnostic {
    Code::OutputConflict
        .error(format!("{} is an input, and would be overwritten", path.display()))
        .with_help("give the output another name")
}

/// With both vendors, each of `products` has its vendor in its name. A build must not go on without the file that
/// the user named, so there this is an error.
pub(crate) fn renamed_for_vendors(
    request: &Request<'_>,
    resolved: &Resolved,
    layout: &Layout,
    mut products: Vec<PathBuf>,
) -> Option<Diagnostic> {
    products.retain(|path| !is_stream(path));
    products.dedup();
    if !resolved.has_both_vendors() || request.is_openmp || products.is_empty() {
        return None;
    }
    if layout.destination.runs()
        && let Some(arg) = request.flags.last(Flag::Output).or(request.flags.last(Flag::Depfile))
    {
        let named = arg.value.display();
        let message = format!("a list of both vendors makes two outputs, so {named} would never appear");
        let commands = resolved.toolchains.iter().map(|toolchain| command_for(request, toolchain));
        let error = Code::MixedVendors.error(message).with_help("run one command for each vendor:");
        return Some(error.with_helps(commands).at(&arg.origin()));
    }
    // The first half is NVIDIA's, and the second AMD's.
    let examples = [products[0].display(), products[products.len() / 2].display()];
    let message =
        format!("one object cannot serve two vendors, so each has its own: {}", series(examples, "and"));
    Some(Code::MixedVendors.note(message))
}

/// The user's command line, for one vendor's targets alone.
fn command_for(request: &Request<'_>, toolchain: &Toolchain) -> String {
    let targets = list::print(&toolchain.targets, Dialect::List, &mut Diagnostics::default());
    let mut words: Vec<OsString> =
        vec!["offload-driver".into(), format!("--offload-arch={}", targets.join(",")).into()];
    for arg in request.args {
        let renamed = || with_vendor(Path::new(&arg.value), toolchain.vendor).into();
        match arg.flag {
            Flag::Output => words.extend(["-o".into(), renamed()]),
            Flag::Depfile => words.extend(["-MF".into(), renamed()]),
            flag if flag.is_arch() || !arg.route.serves(toolchain.vendor) => {}
            _ => words.extend_from_slice(&arg.words),
        }
    }
    String::from_utf8_lossy(&shell::line(&words)).into_owned()
}

/// hipcc puts the value of `-o` in double quotes, and hands it to a shell.
pub(crate) fn names_that_reach_shell(resolved: &Resolved, drafts: &[Draft]) -> Option<Diagnostic> {
    let hipcc = resolved.toolchains.iter().find(|toolchain| toolchain.is_hipcc())?.compiler_path()?;
    let mut outputs =
        drafts.iter().filter(|draft| draft.job.argv[0] == hipcc).flat_map(|draft| &draft.job.outputs);
    let path = outputs.find(|path| path.to_string_lossy().contains(['$', '`', '"', '\\']))?;
    let message = format!("hipcc hands {} to a shell, which would not take it as text", path.display());
    Some(Code::TextUnwritable.error(message).with_help("rename the file, or use --compiler=clang"))
}
