//! Reads the values of nvcc's `-gencode`, `-arch` and `-code`.
//!
//! nvcc compiles the source to PTX for a virtual architecture, the `arch`. From that it makes each `code`:
//! machine code for `sm_N`, the PTX itself for `compute_N`, or LTO-IR for `lto_N`.

use super::arch_list::{Action, ArchList};
use super::item::{Item, has_words};
use crate::base::{Code, Diagnostic, Diagnostics, Origin};
use crate::gpu::{Arch, Kinds, Sm, Suffix, Target, Vendor};
use crate::request::args::{Arg, Flag, architecture_words};

/// Reads the value of `-gencode`, such as `arch=compute_75,code=[sm_75,compute_75]`.
pub(super) fn read_gencode(list: &mut ArchList, flag: &Origin) -> Result<(), Diagnostic> {
    let Some(gencode) = Gencode::parse(flag) else {
        return Err(Code::FlagInvalid
            .error("-gencode takes one arch= and a code=")
            .with_help("write arch=compute_80,code=sm_80")
            .at(flag));
    };
    add_codes(list, &gencode.arch, &gencode.codes)
}

/// Reads the value of `-arch`, together with those of all `-code` flags.
pub(super) fn read_arch(list: &mut ArchList, arch: &Origin, code_flags: &[Origin]) -> Result<(), Diagnostic> {
    if code_flags.is_empty() {
        for item in items_of_lone_arch(arch)? {
            list.push(Action::Add, item, arch);
        }
        return Ok(());
    }
    let mut codes = Vec::new();
    for flag in code_flags {
        codes.extend(each_word(flag.value(), flag));
    }
    add_codes(list, arch, &codes)
}

/// The parts of one `-gencode`. Each origin points at a single name.
struct Gencode {
    arch: Origin,
    codes: Vec<Origin>,
}

impl Gencode {
    /// The keys may come in either order. Gives `None` unless there is one arch, some code, and nothing else.
    fn parse(flag: &Origin) -> Option<Self> {
        let mut archs = Vec::new();
        let mut codes = Vec::new();
        let mut is_after_code = false;
        for word in architecture_words(flag.value()) {
            let (key, value) = match word.split_once('=') {
                Some(key_and_value) => key_and_value,
                // `code=[sm_75,compute_75]` was split at its comma, so this word continues the codes.
                None if is_after_code => ("code", word),
                None => return None,
            };
            if key.eq_ignore_ascii_case("arch") {
                archs.extend(each_word(value, flag));
                is_after_code = false;
            } else if key.eq_ignore_ascii_case("code") {
                codes.extend(each_word(value, flag));
                is_after_code = true;
            } else {
                return None;
            }
        }
        if archs.len() != 1 || codes.is_empty() {
            return None;
        }
        Some(Self { arch: archs.pop()?, codes })
    }
}

/// An origin for each word of `text`, which is a slice of the value of `flag`.
pub(super) fn each_word(text: &str, flag: &Origin) -> Vec<Origin> {
    architecture_words(text).map(|word| flag.narrowed(word)).collect()
}

/// Adds a target for each of `codes`, built from the PTX of `arch`.
pub(super) fn add_codes(list: &mut ArchList, arch: &Origin, codes: &[Origin]) -> Result<(), Diagnostic> {
    let source = NvccName::parse(arch)?;
    if source.kinds.machine_code {
        let message = "with a code, the arch must be a virtual architecture";
        let help = format!("write {}", source.sm.virtual_name());
        return Err(Code::FlagInvalid.error(message).with_help(help).at(arch));
    }
    for code in codes {
        let target = target_from(source.sm, code)?;
        list.push(Action::Add, Item::Exact(target), code);
    }
    Ok(())
}

/// The target that `code` asks for, if it can be built from the PTX of `source`.
fn target_from(source: Sm, code: &Origin) -> Result<Target, Diagnostic> {
    let NvccName { sm: mut real, kinds } = NvccName::parse(code)?;
    // PTX is kept as it was compiled, so it cannot become another architecture's.
    let can_be_built = if kinds.ptx { real == source } else { source.assembles_for(real) };
    if !can_be_built {
        let message = format!("{} cannot be built from {}", code.value(), source.virtual_name());
        let help = format!("write arch={},code={}", real.virtual_name(), code.value());
        return Err(Code::ArchConflict.error(message).with_help(help).at(code));
    }
    // Family PTX makes family machine code, even if the code is written without the `f`.
    if source.suffix() == Suffix::Family && real.suffix() == Suffix::Plain {
        real = real.with_suffix(Suffix::Family);
    }
    Ok(Target::pair(source, real, kinds))
}

/// What `-arch` means when there is no `-code`.
fn items_of_lone_arch(arch: &Origin) -> Result<Vec<Item>, Diagnostic> {
    match unquoted(arch).to_ascii_lowercase().as_str() {
        "all" => return Ok(vec![Item::All]),
        "all-major" => return Ok(vec![Item::AllMajor]),
        "native" => return Ok(vec![Item::Native(Some(Vendor::Nvidia))]),
        _ => {}
    }
    let NvccName { sm, kinds } = NvccName::parse(arch)?;
    // `-arch=sm_90a` is short for sm_90a, compute_90a and compute_90, and `-arch=compute_90a` for the last two.
    // The code without a suffix is for later GPUs.
    let portable = if kinds == Kinds::LTO { Kinds::LTO } else { Kinds::PTX };
    Ok(vec![exact_item(sm, kinds | portable), exact_item(sm.gpu(), portable)])
}

fn exact_item(sm: Sm, kinds: Kinds) -> Item {
    Item::Exact(Target::new(Arch::Nvidia(sm), kinds))
}

/// `sm_N`, `compute_N` or `lto_N`: an architecture, and the kind of code that the prefix stands for.
struct NvccName {
    sm: Sm,
    kinds: Kinds,
}

impl NvccName {
    fn parse(origin: &Origin) -> Result<Self, Diagnostic> {
        let word = unquoted(origin);
        let lower = word.to_ascii_lowercase();
        for (prefix, kinds) in [("sm_", Kinds::MACHINE_CODE), ("compute_", Kinds::PTX), ("lto_", Kinds::LTO)]
        {
            if let Some(sm) = lower.strip_prefix(prefix).and_then(Sm::parse_bare) {
                return Ok(Self { sm, kinds });
            }
        }
        let message = format!("`{word}` is not an architecture as nvcc names them");
        let help = "write one name, such as sm_80 or compute_80";
        Err(Code::ArchUnknown.error(message).with_help(help).at(origin))
    }
}

fn unquoted(origin: &Origin) -> &str {
    origin.value().trim_matches(['"', '\''])
}

impl ArchList {
    /// The list that a compiler's command line asks for. Other arguments are ignored.
    pub fn from_flags<'a>(args: impl IntoIterator<Item = &'a Arg>, diagnostics: &mut Diagnostics) -> Self {
        let args: Vec<&Arg> = args.into_iter().collect();
        // nvcc uses only the last `-arch`, and combines it with every `-code`.
        let last_arch = args.iter().rposition(|arg| arg.flag == Flag::NvccArch);
        let code_flags: Vec<Origin> =
            args.iter().filter(|arg| arg.flag == Flag::NvccCode).map(|arg| arg.origin()).collect();

        let mut list = Self::default();
        for (index, arg) in args.into_iter().enumerate() {
            if let Some(action) = clang_action(arg.flag) {
                list.read_clang_flag(action, &arg.origin(), diagnostics);
                continue;
            }
            let outcome = match arg.flag {
                Flag::NvccGencode => read_gencode(&mut list, &arg.origin()),
                Flag::NvccArch if Some(index) == last_arch => {
                    read_arch(&mut list, &arg.origin(), &code_flags)
                }
                Flag::NvccArch => {
                    diagnostics.push(overridden_arch(&arg.origin()));
                    continue;
                }
                Flag::NvccCode if last_arch.is_none() => {
                    Err(invalid_flag("-code needs -arch=compute_N beside it", &arg.origin()))
                }
                _ => continue,
            };
            if let Err(error) = outcome {
                list.report_unread(error, diagnostics);
            }
        }
        list
    }

    fn read_clang_flag(&mut self, action: Action, flag: &Origin, diagnostics: &mut Diagnostics) {
        if has_words(flag.value()) {
            self.read_items(action, flag, diagnostics);
        } else {
            self.report_unread(invalid_flag("the flag names no architecture", flag), diagnostics);
        }
    }
}

/// What one of clang's architecture flags does with its items. `None` for every other flag.
fn clang_action(flag: Flag) -> Option<Action> {
    match flag {
        Flag::OffloadArch => Some(Action::Add),
        Flag::NoOffloadArch => Some(Action::Remove),
        Flag::IncludePtx => Some(Action::IncludePtx),
        Flag::NoIncludePtx => Some(Action::ExcludePtx),
        _ => None,
    }
}

fn overridden_arch(flag: &Origin) -> Diagnostic {
    Code::FlagUnused
        .warning("only the last -arch counts, as in nvcc")
        .with_help("give each architecture a -gencode, or list them in --offload-arch")
        .at(flag)
}

pub(super) fn invalid_flag(message: &str, flag: &Origin) -> Diagnostic {
    Code::FlagInvalid.error(message).at(flag)
}
