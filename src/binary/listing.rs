//! Files that are known only from a saved list of their images.

use super::gpu_code::{Container, GpuCode, ImageArch, ImageKind, Size};
use super::gpu_file::GpuFile;
use super::package::{Identity, Package, PackageFile, Source};
use crate::gpu::{Arch, Sm, Vendor};

/// An image that is this many times rarer than another is taken to be of a fatbin for one GPU.
const RAREST_COMMON: u64 = 20;

impl GpuFile {
    /// Each image is its name, kind, count and bytes. A list does not tell which fatbin had which, so the frequent
    /// ones are taken to have been in one.
    pub(crate) fn from_listing<'a>(
        path: &str,
        images: impl Iterator<Item = (&'a str, &'a str, u64, u64)> + Clone,
    ) -> Self {
        let most = images.clone().map(|(_, _, count, _)| count).max().unwrap_or(0);
        let mut file = Self::default().at(path);
        let mut containers = Vendor::ALL.map(Container::new);
        for (name, kind, count, bytes) in images {
            let code = GpuCode::named(name, kind);
            file.add_image(&code, Size::plain(bytes), false);
            file.size = file.size.saturating_add(bytes);
            let container = containers.iter_mut().find(|container| container.vendor == code.vendor());
            if let Some(container) = container.filter(|_| count.saturating_mul(RAREST_COMMON) >= most) {
                container.codes.insert(code);
            }
        }
        for container in containers.into_iter().filter(|container| !container.codes.is_empty()) {
            file.add_loadable(container, &[]);
        }
        file
    }
}

impl Package {
    pub(crate) fn of_files(files: Vec<GpuFile>) -> Self {
        let files =
            files.into_iter().map(|file| PackageFile { name: file.path().to_owned(), file }).collect();
        let identity = Identity { name: "the package".to_owned(), version: None };
        Self::new(identity, String::new(), Source::NamedArchive, files)
    }
}

impl GpuCode {
    /// By the words of the JSON, such as `compute_80` and `ptx`.
    pub(crate) fn named(name: &str, kind: &str) -> Self {
        Self::new(arch_named(name), kind_named(kind))
    }
}

fn arch_named(name: &str) -> ImageArch {
    let nvidia = Sm::parse(&name.replace("compute_", "sm_")).map(Arch::Nvidia);
    nvidia.or_else(|| name.parse().ok()).map_or_else(|| ImageArch::NewAmd(name.to_owned()), ImageArch::Known)
}

fn kind_named(name: &str) -> ImageKind {
    let kinds = [ImageKind::Cubin, ImageKind::Ptx, ImageKind::Lto, ImageKind::CodeObject];
    kinds.into_iter().find(|kind| kind.to_string() == name).unwrap_or(ImageKind::Bitcode)
}
