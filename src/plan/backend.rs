//! What the planner asks of a compiler's back end, and what the back ends share.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::files::compilation::{Compilation, Draft};
use super::job::Job;
use crate::request::Request;
use crate::request::args::{Arg, Flag, Stop};
use crate::resolve::Toolchain;

/// Returns the jobs of one vendor's compiler. It changes nothing, so the order of calls does not matter.
pub(super) trait Backend {
    /// The jobs of a CUDA or HIP source, in an order in which they can run.
    fn compile_offloaded(&self, compilation: &Compilation) -> Vec<Draft>;

    /// The job of a source that has no device code. `language` is the `-x` that it needs.
    fn compile_host_only(&self, compilation: &Compilation, language: Option<&OsStr>) -> Draft;

    /// `objects` has the file to link for each input of the request.
    fn link(&self, objects: &[PathBuf], program: &Path) -> Job;

    /// One job for the sources and the link, where the compiler must name some files after the program.
    fn compile_and_link(&self, _compilation: &Compilation) -> Option<Job> {
        None
    }
}

/// The flag that makes a compiler stop there. `-M` is among the user's flags already.
pub(super) fn stop_flag(stop: Stop) -> Option<&'static str> {
    match stop {
        Stop::Dependencies => None,
        Stop::Preprocess => Some("-E"),
        Stop::SyntaxOnly => Some("-fsyntax-only"),
        Stop::Assembly | Stop::Ptx => Some("-S"),
        Stop::Object | Stop::Cubin | Stop::RelocatableObject | Stop::Link => Some("-c"),
    }
}

/// `-x LANGUAGE`, and the words of those `args` that fit it. One command may hold both C and C++.
pub(super) fn flags_for_language<'a>(
    language: Option<&OsStr>,
    args: impl IntoIterator<Item = &'a Arg>,
    spell: impl Fn(&Arg) -> Vec<OsString>,
) -> Vec<OsString> {
    let is_c = language.is_some_and(|name| name == "c");
    let fitting = args.into_iter().filter(|arg| !(is_c && arg.is_cxx_standard()));
    let language_flag = language.into_iter().flat_map(|name| ["-x".into(), name.to_owned()]);
    language_flag.chain(fitting.flat_map(spell)).collect()
}

/// The flags that the link gets.
pub(super) fn is_for_link(arg: &Arg, toolchain: &Toolchain) -> bool {
    arg.route.reaches_link()
        && toolchain.takes(arg.route)
        && arg.only_for.as_deref().is_none_or(|name| name == "host")
}

/// Adds the files and the link's flags in the user's order, since a library resolves only what stands before it.
/// `spell` gives a flag's words for this compiler.
pub(super) fn add_link_arguments(
    job: &mut Job,
    request: &Request<'_>,
    objects: &[PathBuf],
    spell: impl Fn(&Arg) -> Vec<OsString>,
) {
    let mut objects = objects.iter();
    for arg in request.args {
        if arg.flag != Flag::Input {
            job.args(spell(arg));
        } else if let Some(object) = objects.next() {
            job.reads(object);
        }
    }
}
