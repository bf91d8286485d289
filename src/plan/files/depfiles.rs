//! Gives each compile job its depfile flags.
//!
//! A header that only device code includes is in no host depfile. So the last pass writes the depfile that the user
//! asked for, each earlier pass writes a part, and one more job appends the parts.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::compilation::{Compilation, Draft, is_stream};
use super::own_step::append_depfiles;
use crate::base::{Code, Diagnostic, glued};
use crate::gpu::Vendor;
use crate::plan::job::Job;
use crate::plan::layout::{Destination, Layout};
use crate::plan::pass::words_of;
use crate::request::Request;
use crate::request::args::{Arg, Flag, Flags, Quirk};

pub(crate) fn add_depfiles(request: &Request<'_>, layout: &Layout, drafts: &mut Vec<Draft>) {
    let flags: Flags<'_> = request.flags.iter().filter(|arg| arg.flag.is_about_depfiles()).collect();
    if !request.stop.generates_code() {
        // With no object to keep up to date, the flags mean whatever the compiler makes of them.
        for draft in drafts.iter_mut().filter(|draft| draft.compiles.is_some()) {
            draft.job.args(words_of(flags.iter()));
        }
    } else if let Some(kind) = flags.last(Flag::WriteDepfile)
        && layout.destination != Destination::Ninja
    {
        *drafts = with_depfiles(std::mem::take(drafts), layout, kind, &flags);
    }
}

pub(crate) fn unused_under_ninja(request: &Request<'_>, layout: &Layout) -> Option<Diagnostic> {
    if layout.destination != Destination::Ninja || !request.stop.generates_code() {
        return None;
    }
    let arg = request.flags.last(Flag::WriteDepfile)?;
    let message = "Ninja keeps track of headers itself, so no depfile is left";
    Some(Code::FlagUnused.warning(message).at(&arg.origin()))
}

/// The depfile that the user gets: that of `-MF`, else one named after the product.
pub(crate) fn users_depfile(compilation: &Compilation) -> PathBuf {
    if let Some(named) = &compilation.named_depfile {
        return named.clone();
    }
    if is_stream(&compilation.product) {
        return Path::new(compilation.source.file_name().unwrap_or_default()).with_extension("d");
    }
    compilation.product.with_extension("d")
}

/// A job that appends the parts follows the last of the jobs that share a depfile.
fn with_depfiles(drafts: Vec<Draft>, layout: &Layout, kind: &Arg, flags: &Flags<'_>) -> Vec<Draft> {
    let mut writers: HashMap<PathBuf, usize> = HashMap::new();
    for compilation in drafts.iter().filter_map(|draft| draft.compiles.as_ref()) {
        *writers.entry(users_depfile(compilation)).or_default() += 1;
    }
    let mut all_parts: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
    let mut finished = Vec::new();
    for mut draft in drafts {
        let mut append = None;
        if let Some(compilation) = &draft.compiles {
            let job = &mut draft.job;
            let whole = users_depfile(compilation);
            let mut depfile = whole.clone();
            if writers[&whole] > 1 && !is_stream(&whole) {
                let parts = all_parts.entry(whole.clone()).or_default();
                if parts.len() + 1 == writers[&whole] {
                    append = Some(append_depfiles(layout, job, whole, std::mem::take(parts)));
                } else {
                    depfile = compilation
                        .intermediate_for(job.arch.map_or("host".to_owned(), |arch| arch.to_string()), "d");
                    job.outputs.push(depfile.clone());
                    parts.push(depfile.clone());
                }
            }
            job.args(&kind.words).arg("-MF").arg(&depfile);
            for target in rule_targets(job, compilation, flags) {
                job.arg("-MT").arg(target);
            }
            job.args(words_of(flags.all(Flag::DepfileOption)));
            set_depfile(job, depfile);
        }
        finished.push(draft);
        finished.extend(append.map(Draft::tool));
    }
    finished
}

/// The targets of the make rule: the user's, else the product. None is needed if the job writes the product itself.
fn rule_targets(job: &Job, compilation: &Compilation, flags: &Flags<'_>) -> Vec<OsString> {
    if flags.has(Flag::DepfileTarget) {
        let spelled = |arg: &Arg| {
            if arg.has(Quirk::QuotedForMake) {
                quoted_for_make(Path::new(&arg.value))
            } else {
                arg.value.clone()
            }
        };
        return flags.all(Flag::DepfileTarget).map(spelled).collect();
    }
    if job.outputs.contains(&compilation.product.to_path_buf()) {
        return Vec::new();
    }
    vec![quoted_for_make(&compilation.product)]
}

/// What `-MQ` does. nvcc lacks that flag.
fn quoted_for_make(path: &Path) -> OsString {
    match path.to_str() {
        Some(text) => text.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ").into(),
        None => path.into(),
    }
}

pub(crate) fn add_depfile_for_ninja(job: &mut Job) {
    let Some(output) = job.outputs.first() else { return };
    let depfile = PathBuf::from(glued(output, ".d"));
    job.args(["-MD", "-MF"]).arg(&depfile);
    set_depfile(job, depfile);
}

fn set_depfile(job: &mut Job, depfile: PathBuf) {
    // clang ignores `-MF` in a HIP device pass. That flag stays all the same, since a compiler cache must see it.
    if job.arch.is_some_and(|arch| arch.vendor() == Vendor::Amd) {
        job.args(["-Qunused-arguments", "-Xclang", "-dependency-file", "-Xclang"]).arg(&depfile);
    }
    job.depfile = Some(depfile);
}
