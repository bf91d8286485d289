//! `ccache offload-driver wrap nvcc ...`, which a project gets when it puts ccache before every launcher.
//!
//! ccache takes this program for the compiler and nvcc for a second source, gives up, and becomes this program. Its
//! only trace is the variable that it sets, so that no ccache further down tries again.

use std::path::{Path, PathBuf};

use crate::base::{Code, Compiler, Diagnostics, System, program_name};

pub(crate) const CCACHE_SWITCH: &str = "CCACHE_DISABLE";

/// The ccache to put before the compiler, where it understands the command.
pub(crate) fn ccache_that_gave_up(
    system: &System,
    compiler: &Compiler,
    diagnostics: &mut Diagnostics,
) -> Option<PathBuf> {
    if system.variable(CCACHE_SWITCH)? != "1" || !was_set_in_this_process(system)? {
        return None;
    }
    // Before a link to ccache, the variable is the user's.
    if compiler.is_link_to_cache() || compiler.real_path.is_none() {
        return None;
    }
    // bash leaves the path of the program that it has started in `_`.
    let started = system.variable("_").map(PathBuf::from).filter(|path| program_name(path) == "ccache");
    let ccache = started.or_else(|| system.find_program("ccache"));
    if ccache.is_none() {
        let message = "ccache stands before `wrap`, where it caches nothing, and is not on PATH";
        diagnostics.push(Code::CacheBypassed.warning(message).with_help("put it after `wrap`"));
    }
    ccache
}

/// Whether the parent neither has the variable nor is a ccache at work. Only Linux tells.
fn was_set_in_this_process(system: &System) -> Option<bool> {
    let status = system.read_start(Path::new("/proc/self/status"))?;
    let parent = Path::new("/proc").join(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim());
    let is_ccache = system.read_start(&parent.join("comm"))?.trim() == "ccache";
    let variables = std::fs::read(parent.join("environ")).ok()?;
    let has_variable =
        variables.split(|&byte| byte == 0).any(|pair| pair.starts_with(CCACHE_SWITCH.as_bytes()));
    Some(!is_ccache && !has_variable)
}
