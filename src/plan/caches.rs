//! What a job needs behind a compiler cache, so that the cache never serves a stale object.
//!
//! A cache learns which text and which headers a command reads by running it with `-E`. For a whole GPU command that
//! shows one pass. So ccache gets the text of every pass from us, and sccache gets no such command that it does not take
//! apart itself.

use std::ffi::OsString;
use std::path::Path;

use clap_lex::OsStrExt;

use super::files::compilation::Draft;
use super::files::fingerprint::Fingerprint;
use super::job::{Job, JobKind};
use super::layout::Task;
use crate::base::{Compiler, Family, System, glued};
use crate::request::args::{Flag, Quirk, Stop};

/// The command through which ccache and the scripts of `shim` call `wrap`. Users store plans and shims, so its words
/// never change.
pub(crate) const INTERNAL_WRAP: &str = "internal-wrap";
pub(crate) const EVERY_PASS: &str = "every-pass";
/// Set for a ccache that we have started, so that what it calls does not take it for a ccache in front.
pub(crate) const BEHIND_CCACHE: &str = "OFFLOAD_DRIVER_BEHIND_CCACHE";

/// These change what a compiler builds, and no cache knows of all of them.
const STEERING_VARIABLES: [&str; 9] = [
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HCC_AMDGPU_TARGET",
    "HIP_COMPILE_CXX_AS_HIP",
    "HIP_CLANG_PATH",
    "HIP_PLATFORM",
    "CCC_OVERRIDE_OPTIONS",
];

pub(crate) type Variables = Vec<(String, OsString)>;

pub(super) fn prepare_for_cache(task: Task<'_>, draft: &mut Draft) {
    let Task { system, request, layout } = task;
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
    let Some(compilation) = compiles else {
        if job.kind == JobKind::Assemble && is_sccache {
            put_files_last(job);
            job.launch_with(&layout.launcher);
        }
        return;
    };
    if job.kind == JobKind::Compile && request.stop.generates_code() {
        let is_nvcc = Compiler::at(system, &job.argv[0]).family == Family::Nvcc;
        if is_nvcc && job.depfile.is_none() && layout.launcher.is_ccache() {
            let depfile = compilation.intermediate("d");
            job.args(["-MD", "-MF"]).arg(&depfile);
            job.depfile = Some(depfile);
        }
        let hides_device_passes = *hides_device_passes || request.is_openmp;
        let command = WholeCommand { is_nvcc, hides_device_passes, writes_depfile: job.depfile.is_some() };
        let Some(variables) = command.variables_for_cache(task) else { return };
        job.env.extend(variables);
    }
    job.launch_with(&layout.launcher);
}

/// A command in which the compiler runs all passes.
pub(crate) struct WholeCommand {
    pub is_nvcc: bool,
    /// With `-E`, this clang may print the host pass alone.
    pub hides_device_passes: bool,
    pub writes_depfile: bool,
}

impl WholeCommand {
    /// The variables under which the launcher sees all that the command reads. `None` if there are no such.
    pub fn variables_for_cache(&self, task: Task<'_>) -> Option<Variables> {
        let Task { system, request, layout } = task;
        let mut variables = Variables::new();
        if layout.launcher.is_sccache() {
            if !self.is_nvcc {
                variables.extend(with_steering(system, &[], "SCCACHE_C_CUSTOM_CACHE_BUSTER"));
            }
            return if self.hides_device_passes { None } else { Some(variables) };
        }
        if !layout.launcher.is_ccache() {
            return Some(variables);
        }
        // ccache leaves the flags behind `-Xarch_` out when it preprocesses.
        if !self.is_nvcc && request.flags.iter().any(|arg| arg.only_for.is_some()) {
            return None;
        }
        // nvcc's depfile names the headers of every pass, so ccache's depend mode spares a miss the preprocessing.
        let has_full_depfile = self.is_nvcc
            && self.writes_depfile
            && request.all_flags.last_with(Quirk::UserHeadersOnly).is_none();
        variables.push((
            if has_full_depfile { "CCACHE_DEPEND" } else { "CCACHE_NODEPEND" }.to_owned(),
            "1".into(),
        ));
        // ccache neither hashes `-dc` nor preprocesses with it, although it defines a macro.
        if self.is_nvcc && request.flags.has(Flag::Stop(Stop::RelocatableObject)) {
            let earlier = system.variable("NVCC_APPEND_FLAGS").unwrap_or_default();
            variables.push(("NVCC_APPEND_FLAGS".to_owned(), glued(earlier, " -rdc=true")));
        }
        variables.extend(with_steering(system, &variables, "CCACHE_NAMESPACE"));
        let Some(helper) = &layout.helper else {
            return if has_full_depfile { Some(variables) } else { None };
        };
        variables.push((BEHIND_CCACHE.to_owned(), OsString::new()));
        variables.extend(callback(system, helper, "CCACHE_PREFIX_CPP", EVERY_PASS));
        Some(variables)
    }
}

/// Sets `variable`, whose words ccache puts before the compiler, so that it calls `helper` in this `role`.
pub(crate) fn callback(system: &System, helper: &Path, variable: &str, role: &str) -> Variables {
    let (mut variables, mut program) = (Variables::new(), helper.as_os_str());
    // ccache splits the value at each space, and knows no quotes.
    if program.contains(" ")
        && let (Some(folder), Some(name)) = (helper.parent(), helper.file_name())
    {
        let folders = system.search_path().iter().map(AsRef::as_ref).chain([folder]);
        variables.extend(std::env::join_paths::<_, &Path>(folders).map(|path| ("PATH".to_owned(), path)));
        program = name;
    }
    variables.push((variable.to_owned(), glued(program, format!(" {INTERNAL_WRAP} {role}"))));
    variables
}

/// Adds a mark of the steering variables, if any is set, to a variable that the cache hashes.
fn with_steering(
    system: &System,
    changed: &[(String, OsString)],
    hashed: &str,
) -> Option<(String, OsString)> {
    let value_of = |name| {
        changed
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.clone())
            .or(system.variable(name))
    };
    let values = STEERING_VARIABLES.map(|name| value_of(name).unwrap_or_default());
    if values.iter().all(|value| value.is_empty()) {
        return None;
    }
    let mark = values.iter().fold(Fingerprint::EMPTY, Fingerprint::with);
    Some((hashed.to_owned(), glued(system.variable(hashed).unwrap_or_default(), format!("+{:016x}", mark.0))))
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
