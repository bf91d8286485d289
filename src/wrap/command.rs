//! The steps of `wrap`: identify the compiler, review its architecture flags, and split the command that results.

use std::ffi::OsString;
use std::path::Path;

use super::ccache::{CCACHE_SWITCH, ccache_that_gave_up};
use super::compiler::Wrapped;
use super::review::review;
use super::split::{incomplete_device_link, split};
use crate::base::{
    CALLED_VARIABLE, Code, Compiler, Diagnostic, Diagnostics, Environment, Family, Launcher, Origin,
    REAL_COMPILER_VARIABLE, Reported, System, behind_link, program_name,
};
use crate::pipeline::Pipeline;
use crate::plan::{Destination, Grain, Layout, Plan, collisions};
use crate::request::Request;
use crate::request::args::{CommandLine, Flag, Grammar};

/// What is to run in place of a compiler's command.
#[derive(Debug)]
pub struct WrappedCommand {
    pub(crate) argv: Vec<OsString>,
    pub(crate) plan: Option<Plan>,
    pub(crate) environment: Environment,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// `command` has at least one word, and may start with caches.
pub(crate) fn wrap(
    pipeline: &Pipeline<'_>,
    layout: &Layout,
    command: &[OsString],
    diagnostics: &mut Diagnostics,
) -> Result<WrappedCommand, Reported> {
    let mut system = pipeline.system;
    let mut compiler = Compiler::identify(system, command);
    if !compiler.launcher.has_only_caches() {
        // A program such as `env` may change what the compiler does.
        compiler = Compiler { family: Family::Other, ..Compiler::at(system, &command[0]) };
    }
    let mut launcher = Launcher([&layout.launcher.0[..], &compiler.launcher.0].concat());
    let without_ccaches_switch;
    if launcher.is_empty()
        && let Some(ccache) = ccache_that_gave_up(system, &compiler, diagnostics)
    {
        launcher.0.push(ccache.into());
        without_ccaches_switch = system.with_variables([(CCACHE_SWITCH, None)]);
        system = &without_ccaches_switch;
    }

    let pipeline = Pipeline { system, ..pipeline.clone() };
    let (grammar, mut argv) = (Grammar::of(compiler.family), command[compiler.launcher.0.len()..].to_vec());
    let mut command_line = CommandLine::read_for_compiler(grammar, system, &argv[1..]);
    let request = Request::new(&command_line);
    let wrapped = Wrapped::new(&pipeline, &compiler, &request, diagnostics);
    if let Some(wrapped) = &wrapped {
        let edited = review(wrapped, &request, diagnostics)?;
        if edited != argv[1..] {
            command_line = CommandLine::read_for_compiler(grammar, system, &edited);
            argv.splice(1.., edited);
        }
    }
    let request = Request::new(&command_line);
    if compiler.family.builds_gpu_code() && !request.flags.has(Flag::Query) {
        diagnostics.extend(collisions(system, &request, &[]));
    }
    diagnostics.extend(wrapped.as_ref().and_then(|wrapped| incomplete_device_link(wrapped, &request)));
    diagnostics.stop_on_errors()?;

    let mut plan = None;
    if layout.grain == Grain::Steps {
        let layout = Layout { destination: Destination::Wrap, launcher: launcher.clone(), ..layout.clone() };
        plan = wrapped.and_then(|wrapped| split(&wrapped, &argv, &request, layout, diagnostics));
        diagnostics.stop_on_errors()?;
        // sccache would see only the host pass of clang's whole command, and miss a change to device code.
        if launcher.is_sccache()
            && grammar == Grammar::Clang
            && request.has_device_source()
            && !request.has_hip()
        {
            launcher.0.clear();
        }
    }
    let environment = system.environment().clone();
    Ok(WrappedCommand { argv: [launcher.0, argv].concat(), plan, environment, diagnostics: Vec::new() })
}

/// The real compiler behind a link to this program, and the variables with which it runs.
pub(crate) fn command_behind_link(
    system: &System,
    link: &Path,
) -> Result<(System, Vec<OsString>), Diagnostic> {
    let command = behind_link(system, link, false).ok_or_else(|| no_compiler_behind(system, link))?;
    let mut called = system.folders_in(CALLED_VARIABLE);
    called.extend(command.last().and_then(|program| system.real_path(program)));
    // The variable names the compiler of this link, and not that of one which nvcc may call for host code.
    let system = system.with_variables([
        (REAL_COMPILER_VARIABLE, None),
        (CALLED_VARIABLE, std::env::join_paths(called).ok()),
    ]);
    Ok((system, command.into_iter().map(OsString::from).collect()))
}

fn no_compiler_behind(system: &System, link: &Path) -> Diagnostic {
    let named = system.variable(REAL_COMPILER_VARIABLE);
    if let Some(named) = named.as_ref().filter(|named| system.find_program(named).is_none()) {
        let error = Code::CompilerNotFound.error(format!("the compiler {} does not exist", named.display()));
        return error.at(&Origin::assignment(REAL_COMPILER_VARIABLE, named.display()));
    }
    let name = program_name(named.as_ref().map_or(link, Path::new));
    let message = format!("{} stands in for a compiler, and PATH has no other {name}", link.display());
    Code::CompilerNotFound
        .error(message)
        .with_help(format!("name the real one with {REAL_COMPILER_VARIABLE}"))
}
