//! What a compiler-style command line asks for.

use std::path::Path;

use super::args::{Arg, CommandLine, Flag, Flags, Grammar, Side, Stop, Switch, extensions};
use super::input::{Input, Language};
use super::list::ArchList;
use super::nvcc_command::is_written_for_nvcc;
use super::openmp::{apply_triples, asks_for_openmp};
use crate::base::Diagnostics;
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
