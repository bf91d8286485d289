//! From a name to a GPU, or to a refusal that says what would work.

use indexmap::{IndexMap, IndexSet};

use super::chip_table::{self, Chip, Device, chip_named};
use super::product::{Product, matching_products, nearest_names, well_known_products};
use super::product_table::product_in_machine;
use super::words::{Words, is_number};
use crate::base::{Code, Diagnostic, nearest, series};
use crate::gpu::arch::Arch;
use crate::gpu::cpu::Cpu;
use crate::gpu::processor::Isa;
use crate::gpu::sm::Sm;
use crate::gpu::target_id::TargetId;

const ASK_THE_GPU: &str =
    "its architecture always works: nvidia-smi --query-gpu=compute_cap, or rocminfo, tells it";

/// What tools print before a name: rocminfo, and the labels of Kubernetes.
const LABELS: [&str; 7] = [
    "Marketing Name:",
    "Name:",
    "amdgcn-amd-amdhsa--",
    "nvidia.com/gpu.product=",
    "amd.com/gpu.product-name=",
    "cloud.google.com/gke-accelerator=",
    "node.kubernetes.io/instance-type=",
];

/// These GPUs share their board with an Arm CPU, as Tegras and GB10 share their chip with one.
const GRACE_SUPERCHIPS: [[&str; 2]; 3] = [["gh", "200"], ["gb", "200"], ["gb", "300"]];
/// The T4G is made for AWS's Arm machines alone.
const BESIDE_GRAVITON: [&str; 3] = ["t", "4", "g"];
const GB10: Sm = Sm::plain(121);

/// The GPU behind an architecture (`sm_89`, `8.9`, `gfx90a:xnack-`) or a product name (`RTX 4090`).
pub(crate) fn gpu_named(text: &str) -> Result<Arch, Diagnostic> {
    let name = bare_name(text);
    let lower = name.to_lowercase();
    if let Some(sm) = nvidia_architecture(&lower) {
        return nvidia_gpu(sm, name);
    }
    if TargetId::starts_with_processor(&lower) {
        return amd_gpu(TargetId::read(&lower)?, name);
    }
    let arch = match chip_table::read(name) {
        Some(device) => arch_of_device(name, &device)?,
        None => arch_of_product(without_count(name))?,
    };
    arch.parse().map_err(|_| Arch::unknown(arch))
}

/// The CPU that the product `name`, which is a `gpu`, always comes with. An architecture's name tells of none.
pub(crate) fn cpu_of_product(name: &str, gpu: Arch) -> Option<Cpu> {
    let lower = bare_name(name).to_lowercase();
    if gpu.sm().is_none() || nvidia_architecture(&lower).is_some() {
        return None;
    }
    let model = Words::of(product_in_machine(&lower).unwrap_or(&lower)).model;
    let is_superchip = model.windows(2).any(|pair| GRACE_SUPERCHIPS.iter().any(|chip| pair == chip));
    if is_superchip || model == BESIDE_GRAVITON { Some(Cpu::Aarch64) } else { cpu_beside(gpu) }
}

/// The CPU of every machine with this GPU, where the two are one chip.
pub(crate) fn cpu_beside(gpu: Arch) -> Option<Cpu> {
    let sm = gpu.sm()?;
    (sm == GB10 || sm.facts().is_some_and(|facts| facts.tegra)).then_some(Cpu::Aarch64)
}

/// Without what a tool prints around it, as in `GPU 0: Tesla T4 (UUID: GPU-1f2e)`.
fn bare_name(text: &str) -> &str {
    let mut name = text.trim();
    if let Some((number, rest)) = name.strip_prefix("GPU ").and_then(|rest| rest.split_once(':'))
        && is_number(number)
    {
        name = rest.split("(UUID").next().unwrap_or(rest).trim();
    }
    for label in LABELS {
        name = name.strip_prefix(label).unwrap_or(name).trim();
    }
    name
}

/// Schedulers write `A100:8` for eight of them.
fn without_count(name: &str) -> &str {
    match name.rsplit_once(':') {
        Some((product, count)) if is_number(count) => product,
        _ => name,
    }
}

fn nvidia_architecture(lower: &str) -> Option<Sm> {
    if let Some(sm) = Sm::parse(lower).or(Sm::parse_dotted(lower)) {
        return Some(sm);
    }
    // A bare number is an architecture only if the catalogue has it: 89 is one, but 4090 is a product.
    Sm::parse_bare(lower).filter(|sm| sm.is_known())
}

fn nvidia_gpu(sm: Sm, name: &str) -> Result<Arch, Diagnostic> {
    let chip = sm.gpu();
    // The rules of compatibility also hold for a GPU newer than the catalogue. But sm_128 is a mistake.
    if chip.is_known() || chip.is_of_future_generation() {
        return Ok(Arch::Nvidia(chip));
    }
    Err(sm.unknown(name))
}

fn amd_gpu(id: TargetId, name: &str) -> Result<Arch, Diagnostic> {
    let arch = Arch::Amd(id);
    if arch.is_gpu() {
        return Ok(arch);
    }
    let help = if id.isa() == Isa::SpirV {
        "name a processor, such as gfx942".to_owned()
    } else {
        let members = id.processor().members().map(|member| member.name);
        format!("name {}", series(members, "or"))
    };
    Err(Code::GpuUnknown.error(format!("`{name}` is a target, not a GPU")).with_help(help))
}

fn arch_of_device(line: &str, device: &Device<'_>) -> Result<&'static str, Diagnostic> {
    let arch = match device.chip {
        Chip::Of(arch) => arch,
        Chip::TooOld => return Err(too_old(line)),
        Chip::Unknown => {
            let message = format!("`{}` in `{line}` is no GPU's chip that is known", device.description);
            return Err(Code::GpuUnknown.error(message).with_help(ASK_THE_GPU));
        }
    };
    // pci.ids files some new products under their forerunner's chip.
    if let [product] = well_known_products(&Words::of(device.product))[..]
        && let Chip::Of(usual) = product.chip
        && usual != arch
    {
        let message = format!("`{line}` has a chip of {arch}, but {} is {usual}", product.name);
        return Err(Code::GpuUnknown.error(message).with_help(ASK_THE_GPU));
    }
    Ok(arch)
}

fn arch_of_product(name: &str) -> Result<&'static str, Diagnostic> {
    let words = Words::of(name);
    let products = matching_products(&words);
    if !products.is_empty() {
        let arch = common_arch(name, &products)?;
        // `Vega 10` is both.
        if let Some(of_chip) = chip_named(name).filter(|of_chip| *of_chip != arch) {
            let message = format!("`{name}` could be the chip ({of_chip}) or {} ({arch})", products[0].name);
            return Err(Code::GpuUnknown.error(message).with_help(ASK_THE_GPU));
        }
        return Ok(arch);
    }
    if let Some(arch) = chip_named(name) {
        return Ok(arch);
    }
    if let Some(product) = product_in_machine(&name.to_lowercase()) {
        return arch_of_product(product);
    }
    if name.contains('/') {
        return arch_of_alternatives(name);
    }
    Err(unknown_product(name, &words))
}

/// A driver prints `MI60 / MI50` for a chip that is sold under both names.
fn arch_of_alternatives(name: &str) -> Result<&'static str, Diagnostic> {
    let archs: IndexSet<&str> =
        name.split('/').map(|part| arch_of_product(part.trim())).collect::<Result<_, _>>()?;
    if archs.len() == 1 {
        return Ok(archs[0]);
    }
    let message = format!("`{name}` names GPUs of {}", series(archs, "and"));
    Err(Code::GpuUnknown.error(message).with_help("put a comma between two GPUs"))
}

/// Several products may fit the name, as long as they all have the same architecture.
fn common_arch(name: &str, products: &[&Product]) -> Result<&'static str, Diagnostic> {
    let mut first_of_each_chip: IndexMap<Chip, &str> = IndexMap::new();
    for product in products {
        first_of_each_chip.entry(product.chip).or_insert(product.name);
    }
    let message = match first_of_each_chip.keys().collect::<Vec<_>>()[..] {
        [Chip::Of(arch)] => return Ok(arch),
        [Chip::TooOld] => return Err(too_old(name)),
        [Chip::Unknown] => format!("`{name}` has a chip whose architecture is not known"),
        _ => format!("`{name}` could be {}", series(first_of_each_chip.iter().map(choice), "or")),
    };
    Err(Code::GpuUnknown
        .error(message)
        .with_help("give the architecture, or the whole name if you shortened it"))
}

fn choice((chip, product): (&Chip, &&str)) -> String {
    match chip {
        Chip::Of(arch) => format!("{product} ({arch})"),
        Chip::TooOld | Chip::Unknown => format!("{product} (with another chip)"),
    }
}

fn too_old(name: &str) -> Diagnostic {
    Code::GpuUnknown.error(format!("`{name}` is too old: no known CUDA release builds for it"))
}

fn unknown_product(name: &str, words: &Words) -> Diagnostic {
    if words.model.is_empty() && !words.qualifiers.is_empty() {
        let message = format!("`{name}` is only a part of many GPUs' names");
        return Code::GpuUnknown.error(message).with_help("put a name with spaces in quotes: 'RTX 4090'");
    }
    let mut close: Vec<String> = nearest_names(name, words).into_iter().map(str::to_owned).collect();
    if close.is_empty() {
        close.extend(nearest(&name.to_lowercase(), Arch::all().map(|arch| arch.to_string()), 1));
    }
    let mut error = Code::GpuUnknown.error(format!("`{name}` is not a known GPU"));
    if !close.is_empty() {
        error = error.with_help(format!("did you mean {}?", series(close, "or")));
    }
    error.with_help(ASK_THE_GPU)
}

/// lspci prints this comma in the middle of a name.
const COMMA_IN_A_NAME: &str = ", Inc.";

/// The names in `list`. Each may end in `@DRIVER`.
pub(crate) fn gpu_names(list: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut start = 0;
    for (position, separator) in list.match_indices([',', ';', '\n']).chain([(list.len(), "")]) {
        if !list[position..].starts_with(COMMA_IN_A_NAME) {
            names.extend(names_in_item(list[start..position].trim()));
            start = position + separator.len();
        }
    }
    names
}

/// White space stands inside a product's name. It separates names only where each word is one, as in `h100 a100`.
fn names_in_item(item: &str) -> Vec<&str> {
    let is_known = |text: &str| gpu_named(text.split('@').next().unwrap_or_default()).is_ok();
    let is_whole_name = |word: &&str| word.len() > 1 && word.contains(char::is_numeric) && is_known(word);
    let words: Vec<&str> = item.split_whitespace().collect();
    if words.len() <= 1 || words.iter().all(is_whole_name) { words } else { vec![item] }
}
