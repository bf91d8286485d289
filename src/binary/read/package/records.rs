//! The files that say which package owns what, and which layers make an image. These are known by their names.

use std::io::{BufReader, Read};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::tree::{Layers, PathSet, Record, joined, split_path};
use crate::binary::package::Identity;
use crate::binary::read::io::region::Region;

const LARGEST_RECORD: u64 = 64 << 20;
/// The limit that registries put on a manifest.
const LARGEST_MANIFEST: u64 = 4 << 20;
/// How many folders above the one that is read an absolute path may start.
const MOST_FOLDERS: usize = 16;
/// A package's name and version stand in its first lines.
const LENGTH_OF_HEADERS: usize = 16 << 10;

#[derive(Clone, Copy)]
pub(crate) enum RecordKind {
    PythonMetadata,
    PythonFiles,
    CondaMeta,
    CondaIndex,
    DebianControl,
    DockerManifest,
    Oci,
}

impl RecordKind {
    /// What a member at this path may be.
    pub fn at(path: &str) -> Option<Self> {
        let (folder, name) = split_path(path);
        match (split_path(folder).1, name) {
            (parent, "METADATA") if parent.ends_with(".dist-info") => Some(Self::PythonMetadata),
            (parent, "RECORD") if parent.ends_with(".dist-info") => Some(Self::PythonFiles),
            ("conda-meta", _) if name.ends_with(".json") => Some(Self::CondaMeta),
            ("info", "index.json") => Some(Self::CondaIndex),
            ("", "control") => Some(Self::DebianControl),
            ("", "manifest.json") => Some(Self::DockerManifest),
            ("", "index.json") => Some(Self::Oci),
            _ if split_path(folder).0 == "blobs" => Some(Self::Oci),
            _ => None,
        }
    }

    /// `None` if the member is no such record after all. The files that it would own then belong to no package.
    pub fn read(self, path: &str, contents: Region<'_>) -> Option<Record> {
        // Paths in a record start at the folder that holds the record's own.
        let base = split_path(split_path(path).0).0;
        match self {
            Self::PythonMetadata => identity_in_headers(contents, "Name:").map(Record::PythonName),
            Self::PythonFiles => python_files(base, contents).map(Record::PythonFiles),
            Self::CondaMeta => {
                let package: CondaPackage = json(contents, LARGEST_RECORD)?;
                let files = owned_paths(base, package.files.iter().map(String::as_str));
                Some(Record::InstalledConda(package.identity(), files))
            }
            Self::CondaIndex => {
                Some(Record::OwnName(json::<CondaPackage>(contents, LARGEST_MANIFEST)?.identity()))
            }
            Self::DebianControl => identity_in_headers(contents, "Package:").map(Record::OwnName),
            Self::DockerManifest => {
                let images: Vec<DockerImage> = json(contents, LARGEST_MANIFEST)?;
                Some(Record::DockerImages(images.into_iter().map(DockerImage::layers).collect()))
            }
            Self::Oci => json::<OciDocument>(contents, LARGEST_MANIFEST)?.record(),
        }
    }
}

fn json<T: DeserializeOwned>(contents: Region<'_>, largest: u64) -> Option<T> {
    if contents.len() > largest {
        return None;
    }
    serde_json::from_reader(BufReader::new(contents.reader())).ok()
}

fn identity_in_headers(contents: Region<'_>, name_field: &str) -> Option<Identity> {
    let bytes = contents.prefix(LENGTH_OF_HEADERS).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let field = |name: &str| {
        text.lines().find_map(|line| line.strip_prefix(name)).map(|value| value.trim().to_owned())
    };
    Some(Identity { name: field(name_field)?, version: field("Version:") })
}

fn python_files(base: &str, contents: Region<'_>) -> Option<PathSet> {
    let input = contents.reader().take(LARGEST_RECORD);
    let mut paths = PathSet::default();
    for row in csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(input).byte_records() {
        paths.extend(meanings_of(base, &String::from_utf8_lossy(row.ok()?.get(0)?)));
    }
    Some(paths)
}

fn owned_paths<'a>(base: &str, listed: impl Iterator<Item = &'a str>) -> PathSet {
    let mut paths = PathSet::default();
    for path in listed {
        paths.extend(meanings_of(base, path));
    }
    paths
}

/// On Windows a record may have backslashes.
fn meanings_of(base: &str, listed: &str) -> Vec<String> {
    let path = listed.replace('\\', "/");
    if !path.starts_with('/') && path.get(1..3) != Some(":/") {
        return vec![joined(base, &path)];
    }
    // An absolute path starts somewhere above the folder that is read, so each of its endings may be meant. One that
    // goes through the record's own folder tells where that is.
    let path = format!("/{}", joined("", &path));
    match path.rfind(&format!("/{base}/")) {
        Some(start) => vec![path[start + 1..].to_owned()],
        None => path
            .match_indices('/')
            .take(MOST_FOLDERS)
            .map(|(slash, _)| path[slash + 1..].to_owned())
            .collect(),
    }
}

#[derive(Deserialize)]
struct CondaPackage {
    name: String,
    version: Option<String>,
    #[serde(default)]
    files: Vec<String>,
}

impl CondaPackage {
    fn identity(self) -> Identity {
        Identity { name: self.name, version: self.version }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DockerImage {
    config: Option<String>,
    repo_tags: Option<Vec<String>>,
    layers: Vec<String>,
}

impl DockerImage {
    fn layers(self) -> Layers {
        let image = self.repo_tags.into_iter().flatten().chain(self.config).next().unwrap_or_default();
        Layers { image, paths: self.layers.iter().map(|path| joined("", path)).collect() }
    }
}

#[derive(Deserialize)]
struct OciDocument {
    manifests: Option<Vec<OciDescriptor>>,
    layers: Option<Vec<OciDescriptor>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OciDescriptor {
    #[serde(default)]
    media_type: String,
    digest: String,
}

impl OciDocument {
    fn record(self) -> Option<Record> {
        let path = |blob: &OciDescriptor| format!("blobs/{}", blob.digest.replace(':', "/"));
        if let Some(manifests) = self.manifests {
            return Some(Record::OciIndex(manifests.iter().map(path).collect()));
        }
        // The layers of an attestation or a signature are JSON, and hold no files.
        let layers = self.layers?.into_iter().filter(|layer| !layer.media_type.ends_with("json"));
        Some(Record::OciManifest(layers.map(|layer| path(&layer)).collect()))
    }
}
