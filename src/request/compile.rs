//! What a compiler-style command line asks for: its inputs, their languages, and whose style it is in.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use super::args::{
    Arg, CommandLine, Flag, Flags, Grammar, NvccSetting, Recipient, Side, Stop, Switch, extensions,
};
use super::list::{ArchList, Dialect};
use super::openmp::{apply_triples, asks_for_openmp};
use crate::base::{Code, Diagnostic, Diagnostics};
use crate::gpu::{Packing, Vendor};

#[derive(Debug)]
pub(crate) struct Request<'a> {
    pub command_line: &'a CommandLine,
    pub args: &'a [Arg],
    /// Every argument but the inputs and the tool's own options.
    pub flags: Flags<'a>,
    /// The same, with those that the compiler takes from its variables.
    pub all_flags: Flags<'a>,
    pub inputs: Vec<Input<'a>>,
    /// In clang's terms: nvcc's `-ptx`, `-cubin` and `-dc` have become a stop, a side and `relocatable`.
    pub stop: Stop,
    pub side: Side,
    pub relocatable: bool,
    /// The compiler is nvcc, and the command line is written for it. It then reaches nvcc as it is.
    pub is_nvccs_own: bool,
    /// It offloads OpenMP's target regions, so one object or program serves both vendors.
    pub is_openmp: bool,
    /// How the objects and archives that are linked carry device code that awaits a link. Only reading them tells.
    pub packings: Vec<Packing>,
    /// The language of the last `-x`, for `-dM -E` without a file.
    last_language: Option<Language>,
}

impl<'a> Request<'a> {
    pub fn new(command_line: &'a CommandLine) -> Self {
        let args = &command_line.args;
        let flags: Flags<'a> =
            args.iter().filter(|arg| !matches!(arg.flag, Flag::Input | Flag::Tool)).collect();
        let (mut inputs, last_language) =
            inputs_in(args, command_line.takes_cxx_for_hip && !flags.has(Flag::OpenMpTriples));
        let is_nvccs_own = if command_line.is_for_compiler {
            command_line.grammar == Grammar::Nvcc
        } else {
            is_written_for_nvcc(command_line, &flags)
                && inputs.iter().all(|input| input.language != Language::Hip)
        };
        if is_nvccs_own {
            // nvcc's last `-x` holds for every input, wherever it stands.
            inputs = inputs.iter().map(|input| Input::new(input.arg, last_language.clone())).collect();
        }
        let relocatable = flags.is_on(Switch::Rdc) || flags.has(Flag::Stop(Stop::RelocatableObject));
        let (stop, side) = match (flags.stop(), flags.side()) {
            (Stop::Link, _) if is_nvccs_own && flags.other_mode().is_some() => (Stop::Object, Side::Both),
            (Stop::Ptx, _) => (Stop::Assembly, Side::Device),
            (Stop::Cubin, _) => (Stop::Object, Side::Device),
            (Stop::RelocatableObject, side) => (Stop::Object, side),
            // Device code alone cannot be linked into a program.
            (Stop::Link, Side::Device) => (Stop::Object, Side::Device),
            other => other,
        };
        let has_kernel_language = inputs.iter().any(Input::is_offloaded)
            || (inputs.is_empty() && matches!(last_language, Some(Language::Cuda | Language::Hip)));
        let is_openmp =
            command_line.grammar != Grammar::Nvcc && !has_kernel_language && asks_for_openmp(&flags);
        Self {
            command_line,
            args,
            all_flags: command_line.around(flags.iter()),
            flags,
            inputs,
            stop,
            side,
            relocatable,
            is_nvccs_own,
            is_openmp,
            packings: Vec::new(),
            last_language,
        }
    }

    /// Takes in what the objects and archives of a link were found to hold.
    pub fn learn_packings(&mut self, packings: Vec<Packing>) {
        let links_openmp = packings.contains(&Packing::OpenMp) && self.flags.is_on(Switch::OpenMp);
        self.is_openmp |= links_openmp && !self.has_offloaded_source() && !self.is_nvccs_own;
        self.packings = packings;
    }

    /// `-dM -E` is answered without a job, unless the answer is to go to a file.
    pub fn wants_defines_only(&self) -> bool {
        let names_file = self.flags.last(Flag::Output).is_some_and(|arg| arg.value != "-");
        self.flags.has(Flag::DumpMacros)
            && self.stop == Stop::Preprocess
            && (!names_file || self.inputs.is_empty())
    }

    pub fn emits_llvm(&self) -> bool {
        self.flags.has(Flag::EmitLlvm)
    }

    /// The inputs' languages, or without an input that of `-x`.
    pub(super) fn languages(&self) -> Vec<&Language> {
        if self.inputs.is_empty() {
            return self.last_language.iter().collect();
        }
        self.inputs.iter().map(|input| &input.language).collect()
    }

    pub fn has_hip(&self) -> bool {
        self.languages().contains(&&Language::Hip)
    }

    pub fn has_offloaded_source(&self) -> bool {
        self.inputs.iter().any(Input::is_offloaded)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Input<'a>> {
        self.inputs.iter().filter(|input| input.language != Language::Linked)
    }

    /// Whether some source has device passes, by its language or through OpenMP.
    pub fn has_device_source(&self) -> bool {
        self.has_offloaded_source() || (self.is_openmp && self.sources().next().is_some())
    }

    /// Whether a compile includes the headers of CUDA or HIP.
    pub fn reads_gpu_headers(&self) -> bool {
        self.has_offloaded_source() && !self.flags.is_off(Switch::GpuIncludes)
    }

    /// Whether a device pass gets as far as PTX, assembly or bitcode.
    pub fn generates_device_code(&self) -> bool {
        self.has_device_source() && self.side != Side::Host && self.stop.generates_code()
    }

    /// Whether the device code is finished only by a link.
    pub fn needs_device_link(&self) -> bool {
        self.relocatable
            || self.flags.is_on(Switch::DeviceLto)
            || self.is_openmp
            || self.links_clangs_device_code()
    }

    /// nvcc's relocatable code does not count: clang cannot link it.
    pub fn links_clangs_device_code(&self) -> bool {
        self.packings.iter().any(|&packing| packing != Packing::Fatbin)
    }

    /// The vendor whose default architecture is built when the list is empty.
    pub fn default_vendor(&self) -> Vendor {
        let is_for_amd =
            self.has_hip() || self.command_line.grammar == Grammar::Hipcc || self.flags.has(Flag::HipLink);
        if is_for_amd { Vendor::Amd } else { Vendor::Nvidia }
    }

    /// How the project spells its list, by the marks that its build tool leaves on a command.
    pub fn dialect_of_project(&self) -> Dialect {
        let is_torchs = self.flags.all(Flag::Define).any(|arg| arg.value.starts_with("TORCH_EXTENSION_NAME"));
        let is_cmakes = self.flags.last(Flag::Output).is_some_and(|arg| arg.value.contains("CMakeFiles"));
        if is_torchs {
            Dialect::Torch
        } else if is_cmakes {
            Dialect::Cmake
        } else if self.flags.iter().any(|arg| arg.flag.is_nvcc_arch()) {
            Dialect::Nvcc
        } else if self.command_line.is_for_compiler {
            Dialect::Clang
        } else {
            Dialect::List
        }
    }

    pub fn list(&self, diagnostics: &mut Diagnostics) -> ArchList {
        let flags = &self.all_flags;
        let mut list = ArchList::from_flags(flags.iter(), diagnostics);
        if self.default_vendor() == Vendor::Amd {
            list.restrict_native(Vendor::Amd);
        }
        if self.is_openmp {
            apply_triples(flags, &mut list, diagnostics);
        }
        list
    }
}

/// The inputs, each in the language of the `-x` before it, and the language of the last `-x`.
fn inputs_in(args: &[Arg], takes_cxx_for_hip: bool) -> (Vec<Input<'_>>, Option<Language>) {
    let mut language = None;
    let mut inputs = Vec::new();
    for arg in args {
        match arg.flag {
            Flag::Language => language = Language::named(&arg.value),
            Flag::Input
                if language.is_none()
                    && takes_cxx_for_hip
                    && extensions::HIP_TO_HIPCC.contains(&extensions::of(Path::new(&arg.value))) =>
            {
                inputs.push(Input::new(arg, Some(Language::Hip)));
            }
            Flag::Input => inputs.push(Input::new(arg, language.clone())),
            _ => {}
        }
    }
    (inputs, language)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    /// Compiled as CUDA for NVIDIA and as HIP for AMD.
    Cuda,
    Hip,
    /// A source that is neither CUDA nor HIP, with the `-x` that it needs. Only OpenMP gives it device code.
    HostOnly(Option<OsString>),
    /// An object or a library.
    Linked,
}

impl Language {
    /// The language that `-x NAME` sets. `-x none` sets none.
    pub(super) fn named(name: &OsStr) -> Option<Self> {
        match name.to_str() {
            Some("none") => None,
            Some("cuda" | "cu") => Some(Self::Cuda),
            Some("hip") => Some(Self::Hip),
            _ => Some(Self::HostOnly(Some(name.to_owned()))),
        }
    }

    fn of_file(path: &Path) -> Self {
        match extensions::of(path) {
            extension if extensions::CUDA.contains(&extension) => Self::Cuda,
            extension if extensions::HIP.contains(&extension) => Self::Hip,
            // clang++ would take it for C++.
            "c" => Self::HostOnly(Some("c".into())),
            extension if extensions::HOST.contains(&extension) => Self::HostOnly(None),
            _ => Self::Linked,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Input<'a> {
    pub path: PathBuf,
    pub language: Language,
    pub arg: &'a Arg,
}

impl<'a> Input<'a> {
    /// `forced` is the language of the `-x` before it.
    pub(super) fn new(arg: &'a Arg, forced: Option<Language>) -> Self {
        // After `--` a file's name can look like a flag, and the jobs have no `--`.
        let looks_like_flag = arg.value != "-" && arg.value.starts_with("-");
        let path = if looks_like_flag { Path::new(".").join(&arg.value) } else { PathBuf::from(&arg.value) };
        Self { language: forced.unwrap_or_else(|| Language::of_file(&path)), path, arg }
    }

    /// Each pass reads the source anew, and no job is given standard input.
    pub fn is_standard_input(&self) -> bool {
        ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].iter().any(|name| self.path.as_os_str() == *name)
    }

    /// Whether it is a CUDA or HIP source.
    pub fn is_offloaded(&self) -> bool {
        matches!(self.language, Language::Cuda | Language::Hip)
    }
}

/// Whether nvcc can be given the command line as it is, but for single flags. Otherwise it is in clang's style, and
/// the plan writes nvcc's commands anew.
pub(super) fn is_written_for_nvcc(command_line: &CommandLine, flags: &Flags<'_>) -> bool {
    if command_line.grammar != Grammar::Nvcc
        || command_line.has_word_that_only_clang_skips()
        || flags.iter().any(shapes_clangs_jobs)
    {
        return false;
    }
    // `--offload-arch` brings clang's style with it, unless the command asks for something that clang has no word for.
    let has_clang_list = flags.has_clang_list();
    !has_clang_list || flags.other_mode().is_some() || flags.nvcc(NvccSetting::OutputFolder).is_some()
}

/// Whether it is a flag of clang that changes which jobs there are, such as `--offload-device-only`.
fn shapes_clangs_jobs(arg: &Arg) -> bool {
    if arg.nvcc.is_some() || arg.flag.is_clang_arch() || arg.flag.is_only_for_this_tool() {
        return false;
    }
    matches!(arg.route.recipient, Recipient::Planner | Recipient::Offload)
        || arg.only_for.is_some()
        || matches!(
            arg.flag,
            Flag::OtherMode(_) | Flag::OtherOffloading | Flag::ForOpenMpTarget | Flag::Stop(_)
        )
}

/// For a command line that is about to be planned for clang, and is plainly nvcc's.
pub(crate) fn note_if_meant_for_nvcc(flags: &Flags<'_>) -> Option<Diagnostic> {
    let has_clang_list = flags.has_clang_list();
    let gives_it_away = |arg: &&Arg| match arg.flag {
        Flag::Language => arg.value == "cu",
        _ => !has_clang_list && (arg.flag.is_nvcc_arch() || arg.nvcc.is_some()),
    };
    let arg = flags.iter().find(gives_it_away)?;
    let note = Code::CompilerMismatch.note("this is nvcc's command line, but the plan is for clang");
    Some(note.with_help("pass --compiler=nvcc, or --compiler=clang if clang is meant").at(&arg.origin()))
}
