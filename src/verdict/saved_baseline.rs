//! Reads what `inspect --format=json` once printed, as a baseline.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use super::baseline::Snapshot;
use super::package::{PackageJudge, PackageVerdict, Reach, Served};
use crate::base::{Code, Diagnostic, Origin, System, decode};
use crate::binary::{Exclusions, GpuFile, Package};
use crate::gpu::{Cpu, cuda};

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
    cpu: Option<String>,
    totals: Vec<SavedImage>,
    serves: Vec<SavedGpu>,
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
        return Ok(vec![Snapshot::of(&PackageJudge::new(&Package::of_files(files.collect())))]);
    };
    let kept = packages.into_iter().filter(|package| !exclusions.has_package(&package.name));
    Ok(kept.map(SavedPackage::snapshot).collect())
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
    fn snapshot(self) -> Snapshot {
        let mut snapshot = Snapshot {
            name: self.name,
            version: self.version,
            cpu: self.cpu.as_deref().and_then(Cpu::parse),
            // A later release may know GPUs that this one does not.
            reach: Reach(self.serves.iter().filter_map(SavedGpu::served).collect()),
            ..Snapshot::default()
        };
        for total in self.totals {
            snapshot.add_bytes(total.arch, total.bytes);
        }
        snapshot
    }
}

impl SavedGpu {
    fn served(&self) -> Option<Served> {
        let branch: Option<u16> =
            self.minimum_driver.as_ref().and_then(|version| version.split('.').next()?.parse().ok());
        let facts = cuda::RELEASES.iter().find(|facts| Some(facts.driver_branch) == branch);
        Some(Served {
            gpu: self.gpu.parse().ok()?,
            verdict: match self.verdict {
                SavedVerdict::Native => PackageVerdict::Native,
                SavedVerdict::Jit => PackageVerdict::Jit,
            },
            oldest_driver: facts.map(|facts| facts.release),
        })
    }
}
