//! nvcc's flags in clang's words.

use std::ffi::OsString;

use clap_lex::OsStrExt;

use super::arg::Arg;
use super::clang::grammar::classify;
use super::flag::{Flag, NvccFeature};
use super::lexer::{CommandLine, Grammar};
use super::table;
use crate::base::System;
use crate::base::text::glued;
use crate::gpu::Vendor;

/// Flags for the host compiler that nvcc also uses when it preprocesses device code.
const FOR_EVERY_PASS: [&str; 8] = ["-D", "-U", "-I", "-W", "-std=", "-isystem", "-include", "-iquote"];

const FLUSH_DENORMALS: &str = "-fgpu-flush-denormals-to-zero";

impl CommandLine {
    /// The same command line, with each of nvcc's flags replaced by what does the same in clang. A flag that has no
    /// equivalent stays, and is reported when no job takes it.
    pub fn with_nvcc_flags_translated(self, system: &System) -> Self {
        if self.grammar == Grammar::Nvcc { self } else { self.for_clang(system) }
    }

    /// The same, even if the command line was written for nvcc.
    pub fn for_clang(mut self, system: &System) -> Self {
        if self.grammar == Grammar::Nvcc {
            self.grammar = Grammar::Clang;
        }
        let has_device_debug = self.args.iter().any(|arg| arg.flag == Flag::Nvcc(NvccFeature::DeviceDebug));
        let translated = |arg: &Arg| read_in_place_of(system, arg, &equivalent(arg)?);
        let mut args = std::mem::take(&mut self.args).into_iter().peekable();
        while let Some(arg) = args.next() {
            // To nvcc, line information adds nothing to `-G`. To clang it would take the place of `-g`.
            if has_device_debug && arg.is_nvccs("--generate-line-info") {
                continue;
            }
            if let Some(in_place) = translated(&arg) {
                self.args.extend(in_place);
            } else if let Some(in_place) = args.peek().and_then(|next| translated(&joined(&arg, next)?)) {
                self.args.extend(in_place);
                args.next();
            } else {
                self.args.push(arg);
            }
        }
        self
    }
}

/// `-Xcompiler -isystem -Xcompiler DIR` is `-Xcompiler -isystem,DIR`.
fn joined(flag: &Arg, value: &Arg) -> Option<Arg> {
    if !flag.is_nvccs("--compiler-options") || !value.is_nvccs("--compiler-options") {
        return None;
    }
    Some(Arg { value: [flag.value.as_os_str(), &value.value].join(",".as_ref()), ..flag.clone() })
}

fn read_in_place_of(system: &System, original: &Arg, words: &[OsString]) -> Option<Vec<Arg>> {
    let read = CommandLine::read_for_compiler(Grammar::Clang, system, words);
    if !read.is_understood() {
        return None;
    }
    let mut args = read.args;
    for arg in &mut args {
        (arg.position, arg.file) = (original.position, original.file.clone());
        if arg.flag == Flag::PtxasOption || arg.text().starts_with("-nvptx-") {
            arg.route = arg.route.of(Vendor::Nvidia);
        }
    }
    Some(args)
}

/// No words at all means that clang always does what the flag asks for.
fn equivalent(arg: &Arg) -> Option<Vec<OsString>> {
    if arg.words[0] == "-Werror" && arg.words.len() == 2 {
        return errors_for(arg.text());
    }
    let option = arg.nvcc?;
    let words = |words: &[&str]| Some(words.iter().map(OsString::from).collect());
    let value = arg.text();
    match (option.long, value) {
        ("--compiler-options", _) => for_host_compiler(arg),
        ("--linker-options", _) => Some(each_item(arg, "-Xlinker")),
        ("--Werror", _) => errors_for(value),

        ("--use_fast_math", _) => words(&[
            FLUSH_DENORMALS,
            "-fcuda-approx-transcendentals",
            "-mllvm=-nvptx-prec-divf32=0",
            "-mllvm=-nvptx-prec-sqrtf32=0",
        ]),
        ("--ftz", "true") => words(&[FLUSH_DENORMALS]),
        ("--ftz", "false") => words(&["-fno-gpu-flush-denormals-to-zero"]),
        ("--prec-div", "true") => words(&["-mllvm=-nvptx-prec-divf32=2"]),
        ("--prec-div", "false") => words(&["-mllvm=-nvptx-prec-divf32=1"]),
        ("--prec-sqrt", "true") => words(&["-mllvm=-nvptx-prec-sqrtf32=1"]),
        ("--prec-sqrt", "false") => words(&["-mllvm=-nvptx-prec-sqrtf32=0"]),
        ("--fmad", "true") => words(&["-Xarch_device", "-ffp-contract=fast", "-Xcuda-ptxas", "--fmad=true"]),
        ("--fmad", "false") => words(&["-Xarch_device", "-ffp-contract=off", "-Xcuda-ptxas", "--fmad=false"]),

        ("--maxrregcount", _) => words(&["-Xcuda-ptxas", &format!("-maxrregcount={value}")]),
        ("--resource-usage", _) => words(&["-Xcuda-ptxas", "-v"]),
        ("--generate-line-info", _) => words(&["-Xarch_device", "-gline-directives-only"]),
        ("--device-debug", _) => words(&["-Xarch_device", "-g", "--cuda-noopt-device-debug"]),
        ("--dlink-time-opt" | "--lto", _) => words(&["-fgpu-rdc", "-foffload-lto"]),
        ("--default-stream", "per-thread") => {
            words(&["-fgpu-default-stream=per-thread", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"])
        }
        ("--default-stream", "legacy" | "null") => words(&["-fgpu-default-stream=legacy"]),
        ("--cudart", "shared") => words(&["-lcudart"]),
        ("--cudart", "static") => words(&[]),

        ("--std" | "--ftemplate-depth" | "--ftemplate-backtrace-limit", _) => {
            words(&[&format!("{}={value}", option.short)])
        }
        ("--optimize" | "--machine", _) => words(&[&format!("{}{value}", option.short)]),
        ("--disable-warnings" | "--profile" | "--relocatable-link", _) => words(&[option.short]),
        ("--no-exceptions", _) => words(&["-fno-exceptions"]),
        ("--keep", _) => words(&["-save-temps"]),
        ("--define-macro" | "--undefine-macro", _) => {
            Some(macros_in(arg.value.to_str()?).iter().map(|item| glued(option.short, item)).collect())
        }
        ("--include-path" | "--system-include" | "--pre-include" | "--library" | "--library-path", _) => {
            Some(each_item(arg, option.short))
        }
        (
            "--extended-lambda"
            | "--expt-extended-lambda"
            | "--expt-relaxed-constexpr"
            | "--forward-unknown-to-host-compiler"
            | "--forward-unknown-to-host-linker"
            | "--forward-unknown-opts"
            | "--threads",
            _,
        ) => words(&[]),

        // Both compilers have the short name, and only nvcc has the long one.
        _ if table::named(option.short).is_some_and(|row| !row.route.only_nvcc) => {
            let value = if arg.value.is_empty() { None } else { Some(arg.value.clone()) };
            Some([option.short.into()].into_iter().chain(value).collect())
        }
        _ => None,
    }
}

/// nvcc's values are comma-separated lists.
fn each_item(arg: &Arg, flag: &str) -> Vec<OsString> {
    let items = arg.value.split(",").filter(|item| !item.is_empty());
    items.flat_map(|item| [flag.into(), item.to_owned()]).collect()
}

/// A comma separates two macros, unless it stands in double quotes or after a backslash.
fn macros_in(list: &str) -> Vec<String> {
    let (mut macros, mut current, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = list.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => current.push(characters.next_if(|next| matches!(next, ',' | '"')).unwrap_or('\\')),
            ',' if !is_quoted => macros.push(std::mem::take(&mut current)),
            _ => current.push(character),
        }
        is_quoted ^= character == '"';
    }
    macros.into_iter().chain([current]).filter(|item| !item.is_empty()).collect()
}

/// `-Xcompiler -ffast-math` or `-O3` must not change the device code.
fn for_host_compiler(arg: &Arg) -> Option<Vec<OsString>> {
    let mut words = Vec::new();
    for word in host_words(arg.value.to_str()?)? {
        let is_one_word_flag = word.starts_with('-')
            && classify(word.as_ref(), None)
                .is_some_and(|found| found.separate_values == 0 && found.route.reaches_compiles());
        if is_one_word_flag && !FOR_EVERY_PASS.iter().any(|start| word.starts_with(start)) {
            words.push("-Xarch_host".into());
        }
        words.push(word.into());
    }
    Some(words)
}

/// nvcc turns each comma without a backslash into a space, and then has a shell split the result.
fn host_words(list: &str) -> Option<Vec<String>> {
    let parts: Vec<String> = list.split("\\,").map(|part| part.replace(',', " ")).collect();
    shlex::split(&parts.join(","))
}

fn errors_for(kinds: &str) -> Option<Vec<OsString>> {
    let mut words = Vec::new();
    for kind in kinds.split(',') {
        match kind {
            "all-warnings" => words.push("-Werror".into()),
            "reorder" | "deprecated-declarations" => words.push(glued("-Werror=", kind)),
            // clang always refuses such a call.
            "cross-execution-space-call" => {}
            _ => return None,
        }
    }
    Some(words)
}
