//! One entry of a record, with its words read.

use std::collections::BTreeMap;
use std::path::Path;

use crate::binary::{GpuCode, ImageArch, ImageKind};
use crate::gpu::{Arch, Kinds, Target};
use crate::record::{Entry, Handling, ImageSize};

/// Where CMake and Meson try a compiler out, with architectures that the project never builds.
const FOLDERS_OF_TRIALS: [&str; 2] = ["CMakeFiles", "meson-private"];

/// A source in one object, or a link.
#[derive(Clone, Debug)]
pub(crate) struct Built {
    pub entry: Entry,
    /// The path of its source, or else of what it links. Below the working folder it is relative.
    pub path: String,
    /// What its object holds. It is empty where that is not known.
    pub(super) targets: Vec<Target>,
}

impl Built {
    /// `None` for a build tool's trial.
    pub(super) fn new(entry: Entry, working_folder: &Path) -> Option<Self> {
        let heading = &entry.heading;
        if Path::new(&heading.folder())
            .iter()
            .any(|name| FOLDERS_OF_TRIALS.iter().any(|trials| name == *trials))
        {
            return None;
        }
        let path = Path::new(heading.source.as_deref().or(heading.object.as_deref()).unwrap_or("(unknown)"));
        let path = path.strip_prefix(working_folder).unwrap_or(path).display().to_string();
        let mut built = Self { entry, path, targets: Vec::new() };
        built.targets = built.targets_of_images();
        Some(built)
    }

    pub fn is_source(&self) -> bool {
        self.entry.heading.source.is_some()
    }

    pub fn is_undivided(&self) -> bool {
        self.is_source() && self.entry.heading.handling == Handling::Whole
    }

    pub(super) fn images(&self) -> impl Iterator<Item = (GpuCode, u64)> {
        let images = self.entry.ending.iter().flat_map(|ending| &ending.images);
        images.map(|ImageSize { arch, kind, bytes }| (GpuCode::named(arch, kind), *bytes))
    }

    fn targets_of_images(&self) -> Vec<Target> {
        merged(self.images().filter_map(|(code, _)| {
            let kinds = match code.kind {
                ImageKind::Ptx => Kinds::PTX,
                ImageKind::Lto => Kinds::LTO,
                _ => Kinds::MACHINE_CODE,
            };
            Some(Target::new(code.known_arch()?, kinds))
        }))
    }
}

/// One target for each architecture, with all its kinds of code, in canonical order.
pub(super) fn merged(targets: impl Iterator<Item = Target>) -> Vec<Target> {
    let mut kinds: BTreeMap<Arch, Kinds> = BTreeMap::new();
    for target in targets {
        let known = kinds.entry(target.arch()).or_default();
        *known = *known | target.kinds;
    }
    kinds.into_iter().map(|(arch, kinds)| Target::new(arch, kinds)).collect()
}

/// It need not be in the catalogue.
pub(super) fn arch_named(name: &str) -> ImageArch {
    GpuCode::named(name, "").arch
}

pub(super) fn seconds(microseconds: u64) -> f64 {
    microseconds as f64 / 1e6
}
