//! All that is compared of a package. It is also what the JSON output keeps.

use indexmap::IndexMap;

use super::cover::Cover;
use crate::binary::{GpuCode, Home, KernelGroup, PackageFile, Symbol};
use crate::gpu::Cpu;
use crate::verdict::nvidia_driver::toolkit_of_file;
use crate::verdict::package::{PackageJudge, PackageVerdict, Reach};
use crate::verdict::platform::Platform;
use crate::verdict::service::could_run;

/// A kernel's id is saved as so many hexadecimal digits.
pub(crate) const ID_DIGITS: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub name: String,
    pub version: Option<String>,
    pub cpu: Option<Cpu>,
    pub system: Option<String>,
    pub reach: Reach,
    /// By architecture, such as `sm_80` or `compute_90`.
    pub bytes: IndexMap<String, u64>,
    /// The number of its loadable images of each sort.
    pub images: Vec<(GpuCode, u64)>,
    /// Those that have loadable code.
    pub files: Vec<FileSnapshot>,
}

#[derive(Clone)]
pub(crate) struct FileSnapshot {
    pub name: String,
    /// It is empty if the file has no kernels, and in a baseline of a release that read none.
    pub groups: Vec<GroupSnapshot>,
}

/// Kernels that run on the same GPUs.
#[derive(Clone)]
pub(crate) struct GroupSnapshot {
    pub cover: Cover,
    /// Where every image was opened, `cover` leaves out those that lack these kernels. This one does not.
    pub cover_of_container: Option<Cover>,
    /// By their ids. A saved baseline has no symbols.
    pub kernels: Vec<(u64, Option<Symbol>)>,
    /// The number of fatbins or bundles whose kernels cannot be read.
    pub unread: u64,
}

impl Snapshot {
    pub fn of(judge: &PackageJudge<'_>) -> Self {
        let package = judge.package;
        let mut snapshot = Self {
            name: package.name().to_owned(),
            version: package.version().map(str::to_owned),
            cpu: package.cpu().and_then(Cpu::parse),
            system: package.system().map(str::to_owned),
            reach: judge.reach().clone(),
            files: package.files.iter().filter_map(FileSnapshot::of).collect(),
            ..Self::default()
        };
        for image in package.totals() {
            snapshot.add_images(&image.name(), &image.kind().to_string(), image.count(), image.bytes());
        }
        snapshot
    }

    pub fn add_images(&mut self, arch: &str, kind: &str, count: u64, bytes: u64) {
        let sum = self.bytes.entry(arch.to_owned()).or_default();
        *sum = sum.saturating_add(bytes);
        self.images.push((GpuCode::named(arch, kind), count));
    }

    pub(super) fn verdict(&self, platform: Platform) -> PackageVerdict {
        let Some(served) = self.reach.of(platform.gpu) else { return PackageVerdict::No };
        let has_driver = served.oldest_driver.is_none_or(|needed| platform.has_driver_for(needed));
        if has_driver && platform.cpu_obstacle(self.cpu).is_none() {
            served.verdict
        } else {
            PackageVerdict::No
        }
    }

    /// Whether each kernel has a name by which it can be found again.
    pub(super) fn names_all_kernels(&self) -> bool {
        let groups = || self.files.iter().flat_map(|file| &file.groups);
        groups().next().is_some() && groups().all(|group| group.unread == 0)
    }

    pub(super) fn images_for(&self, platform: Platform) -> u64 {
        let fitting = self.images.iter().filter(|(code, _)| could_run(code, platform));
        fitting.map(|(_, count)| *count).fold(0, u64::saturating_add)
    }
}

impl FileSnapshot {
    pub fn of(member: &PackageFile) -> Option<Self> {
        let group_of = |(home, group): (&Home, &KernelGroup)| {
            let toolkit = toolkit_of_file(&member.file, home.container.vendor);
            let mut kernels: Vec<_> =
                group.symbols.iter().map(|symbol| (symbol.id(), Some(symbol.clone()))).collect();
            kernels.sort();
            let (whole, exact) = (Cover::of(&home.container, toolkit), home.images());
            let cover = exact.as_ref().map_or(whole.clone(), |images| Cover::of(images, toolkit));
            GroupSnapshot { cover, cover_of_container: exact.map(|_| whole), kernels, unread: group.unread }
        };
        let groups: Vec<GroupSnapshot> = member.file.kernels.groups().map(group_of).collect();
        member
            .file
            .images()
            .any(|image| !image.is_relocatable())
            .then(|| Self { name: member.name.clone(), groups })
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = u64> {
        self.groups.iter().flat_map(|group| &group.kernels).map(|(id, _)| *id)
    }
}
