//! The architecture of each chip, by the code name that pci.ids and lspci use.
//!
//! The sources are NVIDIA's list of compute capabilities, and the table of processors in LLVM's AMDGPU guide.

use crate::gpu::vendor::Vendor;

/// Columns: architecture, and what its chips' codes start with. The first row that fits decides.
#[rustfmt::skip]
static NVIDIA: &[(&str, &[&str])] = &[
    ("sm_20", &["GF100", "GF110"]),
    ("sm_21", &["GF10", "GF11"]),
    ("sm_30", &["GK104", "GK106", "GK107"]),
    ("sm_35", &["GK110", "GK180", "GK208"]),
    ("sm_37", &["GK210"]),
    ("sm_50", &["GM107", "GM108"]),
    ("sm_52", &["GM200", "GM204", "GM206"]),
    ("sm_60", &["GP100"]),
    ("sm_61", &["GP102", "GP104", "GP106", "GP107", "GP108"]),
    ("sm_70", &["GV100"]),
    ("sm_75", &["TU102", "TU104", "TU106", "TU116", "TU117"]),
    ("sm_80", &["GA100"]),
    ("sm_86", &["GA102", "GA103", "GA104", "GA106", "GA107"]),
    ("sm_89", &["AD102", "AD103", "AD104", "AD106", "AD107"]),
    ("sm_90", &["GH100"]),
    ("sm_100", &["GB100", "GB102"]),
    ("sm_103", &["GB110"]),
    ("sm_110", &["GB10B"]),
    ("sm_120", &["GB202", "GB203", "GB205", "GB206", "GB207"]),
    ("sm_121", &["GB20B"]),
];

/// Compute capability 1.x, or no CUDA at all.
const NVIDIA_BEFORE_FERMI: [&str; 6] = ["NV", "G7", "G8", "G9", "GT2", "MCP"];

/// The letters after a code mark the mobile and workstation parts of one chip.
const NVIDIA_VARIANTS: [&str; 7] = ["", "M", "GL", "GLM", "B", "BM", "BGL"];

/// Columns: processor, and the words that its chips' names start with. The first row that fits decides.
#[rustfmt::skip]
static AMD: &[(&str, &[&str])] = &[
    ("gfx600", &["Tahiti"]),
    ("gfx601", &["Pitcairn", "Curacao", "Cape Verde"]),
    ("gfx602", &["Oland"]),
    ("gfx704", &["Bonaire"]),
    ("gfx803", &["Fiji", "Ellesmere", "Baffin", "Lexa", "Polaris12", "Polaris 20", "Polaris 22"]),
    ("gfx900", &["Vega 10"]),
    ("gfx902", &["Raven Ridge", "Picasso"]),
    ("gfx904", &["Vega 12"]),
    ("gfx906", &["Vega 20"]),
    ("gfx908", &["Arcturus"]),
    ("gfx90a", &["Aldebaran"]),
    ("gfx90c", &["Renoir", "Lucienne", "Cezanne", "Barcelo"]),
    ("gfx942", &["Aqua Vanjaram"]),
    ("gfx1010", &["Navi 10"]),
    ("gfx1011", &["Navi 12"]),
    ("gfx1012", &["Navi 14"]),
    ("gfx1013", &["Cyan Skillfish"]),
    ("gfx1030", &["Navi 21"]),
    ("gfx1031", &["Navi 22"]),
    ("gfx1032", &["Navi 23"]),
    ("gfx1033", &["VanGogh", "Sephiroth"]),
    ("gfx1034", &["Navi 24"]),
    ("gfx1035", &["Rembrandt"]),
    ("gfx1036", &["Raphael", "Granite Ridge", "Mendocino"]),
    ("gfx1100", &["Navi 31"]),
    ("gfx1101", &["Navi 32"]),
    ("gfx1102", &["Navi 33"]),
    ("gfx1103", &["Phoenix", "Phoenix1", "Phoenix2", "HawkPoint1", "HawkPoint2"]),
    ("gfx1151", &["Strix Halo"]),
    ("gfx1150", &["Strix", "Strix Point"]),
    ("gfx1152", &["Krackan"]),
    ("gfx1153", &["Krackan2"]),
    ("gfx1200", &["Navi 44"]),
    ("gfx1201", &["Navi 48"]),
];

/// What a chip's code says of its architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Chip {
    Of(&'static str),
    TooOld,
    Unknown,
}

/// `description` starts with the chip, as in `GA107BM / GN20-P0` or `Navi 21 GL-XL`.
pub(super) fn chip_described(vendor: Vendor, description: &str) -> Chip {
    match vendor {
        Vendor::Nvidia => nvidia_chip(description.split([' ', '/']).next().unwrap_or_default()),
        Vendor::Amd => first_row(AMD, |name| starts_with_words(description, name)),
    }
}

/// The architecture of a chip that is named by itself, such as `AD102` or `Strix Halo`.
pub(super) fn chip_named(name: &str) -> Option<&'static str> {
    // `GF10` is only the start of some codes.
    let is_whole_code = |code: &&str| code.len() >= 5;
    let name = name.replace(' ', "");
    let fits = |codes: &[&str]| {
        codes
            .iter()
            .copied()
            .filter(is_whole_code)
            .any(|code| code.replace(' ', "").eq_ignore_ascii_case(&name))
    };
    NVIDIA.iter().chain(AMD).find(|(_, codes)| fits(codes)).map(|(arch, _)| *arch)
}

fn nvidia_chip(code: &str) -> Chip {
    if NVIDIA_BEFORE_FERMI.iter().any(|start| code.starts_with(start)) {
        return Chip::TooOld;
    }
    match code.split_at_checked(5) {
        Some((chip, variant)) if NVIDIA_VARIANTS.contains(&variant) => {
            first_row(NVIDIA, |start| chip.starts_with(start))
        }
        _ => Chip::Unknown,
    }
}

fn first_row(table: &[(&'static str, &[&str])], fits: impl Fn(&str) -> bool) -> Chip {
    match table.iter().find(|(_, chips)| chips.iter().any(|chip| fits(chip))) {
        Some((arch, _)) => Chip::Of(arch),
        None => Chip::Unknown,
    }
}

fn starts_with_words(text: &str, words: &str) -> bool {
    text.strip_prefix(words).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

const VENDOR_MARKS: [(&str, Vendor); 2] =
    [("NVIDIA Corporation ", Vendor::Nvidia), ("[AMD/ATI] ", Vendor::Amd)];

/// A graphics card has other PCI functions beside its GPU, and several chips may share one of those.
const OTHER_FUNCTIONS: [&str; 7] = ["Audio", "USB", "bridge", "host", "Port", "Controller", "Coprocessor"];

pub(super) struct Device<'a> {
    /// Such as `GA100`.
    pub description: &'a str,
    pub chip: Chip,
    /// What stands in the brackets.
    pub product: &'a str,
}

/// `None` if the text is no such line, nor the end of one.
pub(super) fn read(line: &str) -> Option<Device<'_>> {
    for (mark, vendor) in VENDOR_MARKS {
        if let Some((_, rest)) = line.split_once(mark) {
            // `lspci -nn` puts the vendor's number after its name.
            return Some(device(vendor, rest.trim_start_matches("[10de] ").trim_start_matches("[1002] ")));
        }
    }
    if !line.contains(" [") {
        return None;
    }
    Vendor::ALL.into_iter().map(|vendor| device(vendor, line)).find(|device| device.chip != Chip::Unknown)
}

fn device(vendor: Vendor, text: &str) -> Device<'_> {
    let description = text.split(['[', '(']).next().unwrap_or_default().trim();
    let product = text.split(['[', ']']).nth(1).unwrap_or_default();
    let is_other_function = OTHER_FUNCTIONS.iter().any(|function| description.contains(function));
    let chip = if is_other_function { Chip::Unknown } else { chip_described(vendor, description) };
    Device { description, chip, product }
}
