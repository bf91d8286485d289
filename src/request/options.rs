//! The tool's own settings, as opposed to the compiler's flags.

use std::path::PathBuf;

use super::args::Grammar;
use super::build_tool::BuildTool;
use crate::base::{Origin, Policy, Release};
use crate::gpu::Capability;

/// Each field is the command's option of the same name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub cuda_version: Option<Release>,
    pub rocm_version: Option<Release>,
    /// `--for`
    pub for_tool: Option<BuildTool>,
    /// `compiler` is what `--for` has led to.
    pub is_compiler_of_tool: bool,
    /// What that tool passes to nvcc as `-ccbin`.
    pub host_compiler: Option<PathBuf>,
    /// That tool passes `-allow-unsupported-compiler`.
    pub allows_any_host_compiler: bool,
    /// `clang`, `nvcc`, or a program's name or path.
    pub compiler: Option<PathBuf>,
    pub compiler_version: Option<u16>,
    pub skip_unsupported: bool,
    pub require: Vec<Capability>,
    /// A list that has not been parsed yet.
    pub within: Option<Origin>,
    /// A list that has not been parsed yet.
    pub fallback: Option<Origin>,
    /// `--allow` and `--deny`
    pub policy: Policy,
}

impl Options {
    pub fn grammar(&self) -> Grammar {
        self.compiler.as_deref().map_or(Grammar::Clang, Grammar::of_compiler)
    }

    pub fn names_a_compiler(&self) -> bool {
        self.compiler.is_some() || self.compiler_version.is_some()
    }
}
