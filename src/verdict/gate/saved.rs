//! Reads what `inspect --format=json` once printed, as a baseline.

use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use super::cover::{Cover, Gpus};
use super::snapshot::{FileSnapshot, GroupSnapshot, ID_DIGITS, Snapshot};
use crate::base::{Code, Diagnostic, Origin, Release, System, decode};
use crate::binary::{Exclusions, GpuFile, Package, system_of_wheel};
use crate::gpu::{Cpu, cuda};
use crate::verdict::package::{PackageJudge, PackageVerdict, Reach, Served};
use crate::verdict::policy::Policy;

const LARGEST_REPORT: u64 = 256 << 20;

#[derive(Deserialize)]
struct SavedReport {
    schema: u32,
    files: Vec<SavedFile>,
    /// A report of the first format has only `files`, from which its one package is made anew.
    packages: Option<Vec<SavedPackage>>,
}

#[derive(Deserialize)]
struct SavedFile {
    path: String,
    whole: bool,
    images: Vec<SavedImage>,
}

#[derive(Deserialize)]
struct SavedImage {
    arch: String,
    kind: String,
    count: u64,
    bytes: u64,
    #[serde(default)]
    relocatable: bool,
}

#[derive(Deserialize)]
struct SavedPackage {
    name: String,
    version: Option<String>,
    #[serde(default)]
    path: String,
    cpu: Option<String>,
    system: Option<String>,
    totals: Vec<SavedImage>,
    serves: Vec<SavedGpu>,
    /// A report of the second format has no kernels.
    kernel_groups: Option<Vec<SavedGroup>>,
}

#[derive(Deserialize)]
struct SavedGroup {
    file: String,
    native: String,
    native_driver: Option<String>,
    jit: String,
    jit_driver: Option<String>,
    exact: bool,
    unread: u64,
    ids: String,
}

#[derive(Deserialize)]
struct SavedGpu {
    gpu: String,
    verdict: SavedVerdict,
    minimum_driver: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedVerdict {
    Native,
    Jit,
    Partial,
}

/// The packages in the report at `path`. `None` if it is no JSON object, and so may be a package itself.
pub(crate) fn read_saved_baseline(
    system: &System,
    path: &Path,
    exclusions: &Exclusions,
) -> Option<Result<Vec<Snapshot>, Diagnostic>> {
    let mut start = Vec::new();
    let mut file = system.open(path).ok()?;
    file.by_ref().take(64).read_to_end(&mut start).ok()?;
    if !decode(&start).0.trim_start().starts_with('{') {
        return None;
    }
    let refusal = |cause: String| {
        let message = format!("cannot use {} as a baseline: {cause}", path.display());
        Code::FileDamaged.error(message).at(&Origin::assignment("--baseline", path.display()))
    };
    let bytes = file.take(LARGEST_REPORT).read_to_end(&mut start).map_err(|error| error.to_string());
    let snapshots = bytes.and_then(|_| snapshots(&decode(&start).0, exclusions));
    Some(snapshots.map_err(refusal))
}

fn snapshots(text: &str, exclusions: &Exclusions) -> Result<Vec<Snapshot>, String> {
    let report: SavedReport =
        serde_json::from_str(text).map_err(|error| format!("it is not the JSON of `inspect` ({error})"))?;
    if report.schema != 1 {
        return Err(format!("its schema is {}, and only 1 is known", report.schema));
    }
    if let Some(file) = report.files.iter().find(|file| !file.whole && !exclusions.has_member(&file.path)) {
        return Err(format!("{} was not read whole", file.path));
    }
    let Some(packages) = report.packages else {
        let files =
            report.files.iter().filter(|file| !exclusions.has_member(&file.path)).map(SavedFile::rebuilt);
        let package = Package::of_files(files.collect());
        // Its files have the paths under which they were once found, so they cannot be looked for.
        return Ok(vec![Snapshot {
            files: Vec::new(),
            ..Snapshot::of(&PackageJudge::new(&package, &Policy::default()))
        }]);
    };
    // The second format does not say who owns a file. Its path tells, unless other packages lie below the same one.
    let paths: Vec<String> = packages.iter().map(|package| package.path.clone()).collect();
    let files_below = |own: &str| {
        let holds_others = paths.iter().any(|path| path != own && Path::new(path).starts_with(own));
        if holds_others { &[] } else { &report.files[..] }
    };
    let kept = packages.into_iter().filter(|package| !exclusions.has_package(&package.name));
    let snapshot = |package: SavedPackage| {
        let files = files_below(&package.path);
        package.snapshot(files, exclusions)
    };
    kept.map(snapshot).collect()
}

impl SavedFile {
    fn rebuilt(&self) -> GpuFile {
        let loadable = self.images.iter().filter(|image| !image.relocatable);
        GpuFile::from_listing(
            &self.path,
            loadable.map(|image| (image.arch.as_str(), image.kind.as_str(), image.count, image.bytes)),
        )
    }
}

impl SavedPackage {
    fn snapshot(self, all_files: &[SavedFile], exclusions: &Exclusions) -> Result<Snapshot, String> {
        let mut files: IndexMap<&str, Vec<GroupSnapshot>> = IndexMap::new();
        for group in self.kernel_groups.iter().flatten() {
            files.entry(&group.file).or_default().push(group.snapshot()?);
        }
        if self.kernel_groups.is_none() {
            let loadable = all_files.iter().filter(|file| file.images.iter().any(|image| !image.relocatable));
            let names = loadable.filter_map(|file| file.path.strip_prefix(&self.path)?.strip_prefix('/'));
            files.extend(names.map(|name| (name, Vec::new())));
        }
        files.retain(|name, _| !exclusions.has_member(name));
        let mut snapshot = Snapshot {
            name: self.name,
            version: self.version,
            cpu: self.cpu.as_deref().and_then(Cpu::parse),
            system: self.system.or_else(|| system_of_wheel(&self.path).map(str::to_owned)),
            reach: Reach(self.serves.iter().filter_map(SavedGpu::served).collect()),
            files: files
                .into_iter()
                .map(|(name, groups)| FileSnapshot { name: name.to_owned(), groups })
                .collect(),
            ..Snapshot::default()
        };
        for total in self.totals {
            snapshot.add_images(&total.arch, &total.kind, total.count, total.bytes);
        }
        Ok(snapshot)
    }
}

impl SavedGroup {
    fn snapshot(&self) -> Result<GroupSnapshot, String> {
        let gpus = |list: &str, driver: &Option<String>| Gpus {
            // A later release may know GPUs that this one does not.
            list: list.split_whitespace().filter_map(|gpu| gpu.parse().ok()).collect(),
            driver: driver.as_deref().and_then(release_of_driver),
        };
        let id = |digits: &[u8]| {
            let text = str::from_utf8(digits).ok().filter(|text| text.len() == ID_DIGITS)?;
            Some((u64::from_str_radix(text, 16).ok()?, None))
        };
        let kernels: Option<Vec<_>> = self.ids.as_bytes().chunks(ID_DIGITS).map(id).collect();
        let cover =
            Cover { native: gpus(&self.native, &self.native_driver), jit: gpus(&self.jit, &self.jit_driver) };
        Ok(GroupSnapshot {
            cover_of_container: self.exact.then(|| cover.clone()),
            cover,
            kernels: kernels.ok_or_else(|| format!("the ids of the kernels in {} are damaged", self.file))?,
            unread: self.unread,
        })
    }
}

impl SavedGpu {
    fn served(&self) -> Option<Served> {
        Some(Served {
            gpu: self.gpu.parse().ok()?,
            verdict: match self.verdict {
                SavedVerdict::Native => PackageVerdict::Native,
                SavedVerdict::Jit => PackageVerdict::Jit,
                SavedVerdict::Partial => PackageVerdict::Partial,
            },
            oldest_driver: self.minimum_driver.as_deref().and_then(release_of_driver),
        })
    }
}

fn release_of_driver(version: &str) -> Option<Release> {
    let branch: u16 = version.split('.').next()?.parse().ok()?;
    cuda::RELEASES.iter().find(|facts| facts.driver_branch == branch).map(|facts| facts.release)
}
