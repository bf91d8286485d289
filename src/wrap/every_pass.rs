//! The answer to a cache that runs a command with `-E`: all that the compile would read, and not just one pass.

use std::ffi::OsString;
use std::path::Path;

use crate::base::{Code, Compiler, Diagnostic, Family};
use crate::plan::{Job, JobKind, Splitter, Task, print_lines};
use crate::request::args::{Edits, Flag, Side, SpellOut, Stop};

/// A cache cannot hash a header that does not exist. It then does not trust its list of headers, and asks every time.
const MISSING_HEADER: &str = "# 1 \"/offload-driver/ask/every/time\"";

/// The jobs that print it. `argv` starts with the compiler, and `task` has the rest.
pub(super) fn every_pass(
    task: Task<'_>,
    compiler: &Compiler,
    argv: &[OsString],
) -> Result<Vec<Job>, Diagnostic> {
    let Task { request, layout, .. } = task;
    let job_with = |flag: Option<&str>| {
        let mut job = Job::new(JobKind::Compile, None, &argv[0]);
        job.args(flag).args(&argv[1..]);
        job
    };
    let mut jobs = if !request.has_device_source() || request.side != Side::Both {
        vec![job_with(None)]
    } else if compiler.family == Family::Nvcc {
        let mut edits = Edits::new(request.command_line);
        edits.replace(&request.flags.all(Flag::Stop(Stop::Preprocess)).collect::<Vec<_>>(), ["-c"]);
        let compile = [&argv[..1], &edits.apply(SpellOut::None)].concat();
        Splitter(task).preprocessors(&compile).map_err(|unsplit| unsplit.note("nvcc").promoted())?
    } else {
        vec![job_with(Some("--offload-host-only")), job_with(Some("--offload-device-only"))]
    };
    if jobs.is_empty() {
        return Err(Code::CacheBypassed.error("nvcc lists no pass for this command"));
    }
    // ccache takes flags such as `-Xcompiler` to act on the text alone, and does not hash them.
    let flags = request.all_flags.iter().filter(|arg| !matches!(arg.flag, Flag::Define | Flag::Undefine));
    jobs.push(print_lines(layout, flags.map(|arg| format!("// {:?}", arg.words).into()).collect()));
    Ok(jobs)
}

/// For a cache in front, which hashes this program in place of the real compiler.
pub(super) fn identity_of_compiler(task: Task<'_>, compiler: &Path, options: &[OsString]) -> Job {
    let stamp = task.system.stamp_of(compiler);
    print_lines(
        task.layout,
        vec![format!("// {compiler:?} {stamp} {options:?}").into(), MISSING_HEADER.into()],
    )
}
