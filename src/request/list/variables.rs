//! Reads a list from environment variables.

use std::collections::HashSet;

use super::arch_list::{Action, ArchList};
use super::item::{Item, has_words};
use crate::base::{Code, Diagnostic, Diagnostics, Origin, System, series};
use crate::gpu::Vendor;
use crate::request::args::Arg;

/// This tool's own variable. It takes the targets of both vendors, and overrides all other variables.
const OWN_VARIABLE: &str = "OFFLOAD_ARCH";

/// The variables that other build tools read for this vendor. The first of them that is set is used.
fn variables_of(vendor: Vendor) -> [&'static str; 3] {
    match vendor {
        Vendor::Nvidia => ["CUDAARCHS", "TORCH_CUDA_ARCH_LIST", "CUDA_COMPUTE_CAP"],
        Vendor::Amd => ["GPU_TARGETS", "AMDGPU_TARGETS", "PYTORCH_ROCM_ARCH"],
    }
}

/// The list that the environment asks for, else `default`. It is an error if neither names an architecture.
pub(crate) fn from_variables(
    system: &System,
    default: Option<&Origin>,
    diagnostics: &mut Diagnostics,
) -> ArchList {
    let mut list = from_environment(system, diagnostics);
    if list.is_empty()
        && let Some(default) = default
    {
        list = ArchList::parse(system, default, diagnostics);
    }
    if list.is_empty() {
        diagnostics.push(no_list_given());
    }
    list
}

fn from_environment(system: &System, diagnostics: &mut Diagnostics) -> ArchList {
    if let Some(own) = Variable::get(system, OWN_VARIABLE) {
        return own.read_and_announce(system, diagnostics);
    }
    let mut list = ArchList::default();
    for vendor in Vendor::ALL {
        list.append(from_variables_of(vendor, system, diagnostics));
    }
    list
}

fn from_variables_of(vendor: Vendor, system: &System, diagnostics: &mut Diagnostics) -> ArchList {
    let set: Vec<Variable> =
        variables_of(vendor).into_iter().filter_map(|name| Variable::get(system, name)).collect();
    let Some((used, ignored)) = set.split_first() else {
        return ArchList::default();
    };

    let mut list = used.read_and_announce(system, diagnostics);
    for other in ignored {
        if architectures(&other.read_quietly(system)) != architectures(&list) {
            diagnostics.push(disagreement(used, other));
        }
    }

    list.restrict_native(vendor);
    if let Some(foreign) = list.added().find(|entry| entry.item.vendor() != Some(vendor)) {
        diagnostics.push(wrong_vendor(used, vendor, &foreign.origin));
    }
    list
}

/// An environment variable that holds at least one word.
struct Variable {
    name: &'static str,
    origin: Origin,
}

impl Variable {
    /// An empty variable counts as not set.
    fn get(system: &System, name: &'static str) -> Option<Self> {
        let origin = Origin::assignment(name, system.variable(name)?.display());
        if !has_words(origin.value()) {
            return None;
        }
        Some(Self { name, origin })
    }

    /// Reads its list and says so, because a variable is easily forgotten.
    fn read_and_announce(&self, system: &System, diagnostics: &mut Diagnostics) -> ArchList {
        let message = format!("the architectures come from {}={}", self.name, self.origin.value().trim());
        diagnostics.push(Code::ListSource.note(message));
        ArchList::parse(system, &self.origin, diagnostics)
    }

    /// Reads its list only for comparison. Mistakes in a variable that is not used do not matter.
    fn read_quietly(&self, system: &System) -> ArchList {
        ArchList::parse(system, &self.origin, &mut Diagnostics::default())
    }
}

/// The items of `list`, without their kinds of code.
///
/// CMake's `80` has PTX and PyTorch's `8.0` has none, but nobody who set both would call that a disagreement.
fn architectures(list: &ArchList) -> HashSet<Item> {
    list.added().map(|entry| without_kinds(entry.item)).collect()
}

fn without_kinds(item: Item) -> Item {
    match item {
        Item::Exact(target) => Item::Arch(target.arch()),
        other => other,
    }
}

fn disagreement(used: &Variable, ignored: &Variable) -> Diagnostic {
    let message = format!("{} and {} disagree; {} is used", used.name, ignored.name, used.name);
    Code::ListSource.warning(message).at(&used.origin).at(&ignored.origin)
}

fn wrong_vendor(variable: &Variable, vendor: Vendor, word: &Origin) -> Diagnostic {
    let message = format!("{} is for {vendor} targets, and `{}` is none", variable.name, word.value());
    let help = format!("{OWN_VARIABLE} takes the targets of both vendors");
    Code::ArchUnknown.error(message).with_help(help).at(word)
}

fn no_list_given() -> Diagnostic {
    let other_variables = series(Vendor::ALL.into_iter().flat_map(variables_of), "or");
    let help = format!("give one, such as sm_80,sm_90, or set {OWN_VARIABLE}, {other_variables}");
    Code::NoTargets.error("no architecture list was given").with_help(help)
}

/// The list that `args` give, else that of the environment, else `default`.
pub(crate) fn from_words_or_variables(
    system: &System,
    args: &[Arg],
    default: Option<&Origin>,
    diagnostics: &mut Diagnostics,
) -> ArchList {
    let named = ArchList::from_words(args, diagnostics);
    if !named.is_empty() || diagnostics.has_errors() {
        return named;
    }
    let mut list = from_variables(system, default, diagnostics);
    // `--no-` flags act on a list from the environment too.
    list.append(named);
    list
}

/// What hipcc builds when no flag names a target.
pub(crate) fn hipccs_default_list(system: &System, diagnostics: &mut Diagnostics) -> ArchList {
    const VARIABLE: &str = "HCC_AMDGPU_TARGET";
    if let Some(names) = system.variable(VARIABLE) {
        return ArchList::parse(system, &Origin::assignment(VARIABLE, names.display()), diagnostics);
    }
    let mut list = ArchList::default();
    list.push(Action::Add, Item::Native(Some(Vendor::Amd)), &Origin::new("hipcc's default, native"));
    list
}
