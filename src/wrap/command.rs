//! The steps of `wrap`: identify the compiler, review its architecture flags, and hand the command to `checked.rs`.

use std::ffi::OsString;

use super::checked::{Caller, Checked, WrappedCommand};
use super::compiler::Wrapped;
use super::in_front::{CCACHE_SWITCH, InFront, make_ccache_give_up};
use super::review::review;
use super::split::incomplete_device_link;
use crate::base::{Compiler, Diagnostics, Family, Launcher, Reported, System};
use crate::pipeline::Pipeline;
use crate::plan::{Destination, Layout, Task, collisions};
use crate::request::Request;
use crate::request::args::{CommandLine, Flag, Grammar};

/// Names a cache that stood before a script of `exec`, and has stepped behind it.
pub(crate) const LAUNCHER_VARIABLE: &str = "OFFLOAD_DRIVER_EXEC_LAUNCHER";

/// `command` has at least one word, and may start with caches.
pub(crate) fn wrap(
    pipeline: &Pipeline<'_>,
    layout: &Layout,
    caller: Caller,
    command: &[OsString],
    diagnostics: &mut Diagnostics,
) -> Result<WrappedCommand, Reported> {
    let (compiler, mut argv) = identify(pipeline.system, command);
    let mut launcher = Launcher([&layout.launcher.0[..], &compiler.launcher.0].concat());
    let in_front = InFront::find(pipeline.system, caller == Caller::Launcher, diagnostics);
    let mut used_up = vec![(LAUNCHER_VARIABLE, None)];
    let mut moved_behind = pipeline.system.variable(LAUNCHER_VARIABLE).map(|cache| Launcher(vec![cache]));
    if let InFront::CcacheThatGaveUp(ccache) = &in_front {
        used_up.push((CCACHE_SWITCH, None));
        moved_behind = Some(ccache.clone());
    }
    if launcher.is_empty() {
        launcher = moved_behind.unwrap_or_default();
    }
    // One cache is enough.
    if matches!(in_front, InFront::Sccache) {
        launcher.0.clear();
    }
    let system = &pipeline.system.with_variables(used_up);
    let pipeline = Pipeline { system, ..pipeline.clone() };

    let grammar = Grammar::of(compiler.family);
    let mut command_line = CommandLine::read_for_compiler(grammar, system, &argv[1..]);
    let request = Request::new(&command_line);
    let wrapped = Wrapped::new(&pipeline, &compiler, &request, diagnostics);
    let is_callback = matches!(caller, Caller::CcacheMiss | Caller::EveryPass);
    if !is_callback && let Some(wrapped) = &wrapped {
        let edited = review(wrapped, &request, diagnostics)?;
        if edited != argv[1..] {
            command_line = CommandLine::read_for_compiler(grammar, system, &edited);
            argv.splice(1.., edited);
        }
    }
    let request = &Request::new(&command_line);
    if compiler.family.builds_gpu_code() && !request.flags.has(Flag::Query) {
        diagnostics.extend(collisions(system, request, &[]));
    }
    if !is_callback {
        diagnostics.extend(wrapped.as_ref().and_then(|wrapped| incomplete_device_link(wrapped, request)));
    }
    diagnostics.stop_on_errors()?;

    let layout = layout.clone().with_variables(system).map_err(|error| diagnostics.refuse(error))?;
    let layout = &Layout { destination: Destination::Wrap, launcher, ..layout };
    let checked = Checked {
        task: Task { system, request, layout },
        pipeline: &pipeline,
        compiler: &compiler,
        wrapped,
        argv,
        caller,
    };
    match in_front {
        // The stand-in does the rest, and counts the command.
        _ if compiler.leads_to_this_program() => Ok(checked.whole(&layout.launcher, system)),
        _ if caller == Caller::EveryPass => checked.print_every_pass(None, diagnostics),
        InFront::Ccache(ccache)
            if compiler.family.builds_gpu_code()
                && make_ccache_give_up(system, ccache, request, diagnostics)? =>
        {
            Ok(checked.as_jobs(Vec::new()))
        }
        InFront::Sccache => checked.for_sccache(diagnostics),
        _ => checked.build(diagnostics),
    }
}

/// The compiler, and its command without the launcher. A link to a cache counts as that launcher.
fn identify(system: &System, command: &[OsString]) -> (Compiler, Vec<OsString>) {
    let compiler = Compiler::identify(system, command);
    if !compiler.launcher.has_only_caches() {
        // A program such as `env` may change what the compiler does.
        return (Compiler { family: Family::Other, ..Compiler::at(system, &command[0]) }, command.to_vec());
    }
    let mut argv = command[compiler.launcher.0.len()..].to_vec();
    let cache = Launcher(compiler.stand_in.iter().map(OsString::from).collect());
    if (cache.is_ccache() || cache.is_sccache())
        && compiler.real_path.is_some()
        && compiler.launcher.is_empty()
    {
        argv[0] = compiler.behind.into();
        return (Compiler { launcher: cache, ..Compiler::at(system, &argv[0]) }, argv);
    }
    (compiler, argv)
}
