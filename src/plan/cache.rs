//! Puts a compiler cache before the compile jobs, and keeps it from returning a stale object.

use std::ffi::OsString;
use std::path::Path;

use super::files::compilation::{Compilation, Draft};
use super::job::{Job, JobKind};
use super::layout::Layout;
use crate::base::System;
use crate::request::args::Stop;

pub(super) fn prepare_for_cache(system: &System, layout: &Layout, stop: Stop, draft: &mut Draft) {
    let Draft { job, compiles, embeds, hides_device_passes, .. } = draft;
    let is_sccache = layout.launcher.is_sccache();
    if let Some(images) = embeds {
        // The fatbin or bundle is in no depfile, so a cache must be told to hash it. Even with no launcher, the
        // compiler may be a link to ccache.
        add_to_file_list(system, job, "CCACHE_EXTRAFILES", images);
        if is_sccache {
            // sccache's server reads it from another folder.
            add_to_file_list(system, job, "SCCACHE_EXTRAFILES", &system.working_folder().join(images));
        }
    }
    if layout.launcher.is_empty() {
        return;
    }
    // sccache has nothing like the depend mode below, and would miss a change to device code.
    if is_sccache && *hides_device_passes {
        return;
    }
    if let Some(compilation) = compiles {
        if job.kind == JobKind::Compile && stop.generates_code() {
            use_depend_mode(job, compilation);
        }
        job.launch_with(&layout.launcher);
    } else if job.kind == JobKind::Assemble && is_sccache {
        put_files_last(job);
        job.launch_with(&layout.launcher);
    }
}

/// sccache expects ptxas's command to end in `INPUT -o OUTPUT`.
fn put_files_last(job: &mut Job) {
    if let Some(input) = job.argv.iter().position(|word| job.inputs.iter().any(|input| input == word)) {
        job.argv[input..].rotate_left(3);
    }
}

fn add_to_file_list(system: &System, job: &mut Job, variable: &'static str, file: &Path) {
    let mut files = OsString::new();
    if let Some(earlier) = system.variable(variable) {
        files.push(earlier);
        files.push(if cfg!(windows) { ";" } else { ":" });
    }
    files.push(file);
    job.env.push((variable.to_owned(), files));
}

/// A cache that preprocesses a whole-compiler job sees one pass, and misses a kernel that only another
/// pass compiles. In depend mode ccache hashes the source and its headers instead, for which it needs a depfile.
fn use_depend_mode(job: &mut Job, compilation: &Compilation) {
    job.env.push(("CCACHE_DEPEND".to_owned(), "1".into()));
    if job.depfile.is_none() {
        let depfile = compilation.intermediate("d");
        job.args(["-MD", "-MF"]).arg(&depfile);
        job.depfile = Some(depfile);
    }
}
