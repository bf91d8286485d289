//! Divides the code that one file has for a vendor's GPUs into pieces, each of which fares alike on any GPU.

use std::collections::BTreeMap;

use super::names::{is_bundled, is_named_like_file, is_named_like_package};
use crate::base::Release;
use crate::binary::{Container, Package, PackageFile, Role, Symbol};
use crate::gpu::{Arch, Cpu, Suffix, Vendor};
use crate::verdict::nvidia_driver::toolkit_of_file;
use crate::verdict::platform::Platform;
use crate::verdict::policy::{Optional, Policy};
use crate::verdict::service::service;

/// The kernels of one namespace in fatbins or bundles that are alike.
pub(super) struct Piece<'a> {
    pub container: &'a Container,
    pub is_among_data: bool,
    pub namespace: Option<&'a str>,
    /// The namespace is named like the package or the file.
    pub is_own: bool,
    pub kernels: u64,
    /// The number of fatbins or bundles whose kernels cannot be read.
    pub unread: u64,
    /// The tables of the policy that fit all its kernels.
    optional_by: Vec<&'a Optional>,
}

impl Piece<'_> {
    pub fn weight(&self) -> u64 {
        self.kernels + self.unread
    }

    /// All its targets have the suffix `a` or `f`, so it uses instructions that other GPUs lack.
    pub fn is_gpu_specific(&self) -> bool {
        let mut targets = self.container.codes.iter().map(|code| code.known_arch().and_then(Arch::sm));
        !self.container.codes.is_empty()
            && targets.all(|sm| sm.is_some_and(|sm| sm.suffix() != Suffix::Plain))
    }

    /// It is an image for one GPU that lies apart, so the program must pick it.
    pub fn is_picked(&self) -> bool {
        self.container.role == Role::Choice || (self.is_among_data && self.container.gpus().len() == 1)
    }

    pub fn is_optional_on(&self, gpu: Arch) -> bool {
        self.optional_by.iter().any(|optional| optional.holds_on(gpu))
    }
}

pub(super) struct FileParts<'a> {
    pub member: &'a PackageFile,
    pub cpu: Option<Cpu>,
    pub pieces: Vec<Piece<'a>>,
    /// The newest CUDA release that made any of it.
    pub toolkit: Option<Release>,
    pub is_bundled: bool,
    /// Some of its kernels are in the sections that a compiler writes.
    pub has_registered_code: bool,
    /// No GPU can run all its kernels, even without the GPU-specific ones. So its host code must choose.
    pub picks_by_gpu: bool,
}

/// What a file with fatbins or bundles, but without a single kernel, is judged by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WithoutKernels {
    Nothing,
    ItsContainers,
}

impl<'a> FileParts<'a> {
    /// `None` if the file has nothing to launch on the GPUs of `vendor`.
    pub fn of(
        package: &Package,
        member: &'a PackageFile,
        vendor: Vendor,
        policy: &'a Policy,
        without_kernels: WithoutKernels,
    ) -> Option<Self> {
        let tables: Vec<&Optional> =
            policy.optional.iter().filter(|table| table.fits_file(&member.name)).collect();
        let mut pieces = pieces_of(package, member, vendor, &tables);
        if pieces.is_empty() && without_kernels == WithoutKernels::ItsContainers {
            pieces = containers_as_pieces(member, vendor, &tables);
        }
        if pieces.is_empty() {
            return None;
        }
        let registered = || pieces.iter().filter(|piece| !piece.is_among_data);
        let runs_all = |gpu: Arch| {
            let mut common = registered().filter(|piece| !piece.is_gpu_specific());
            common.all(|piece| service(piece.container, Platform::new(gpu, None)).runs())
        };
        Some(Self {
            member,
            cpu: package.cpu_of(member),
            toolkit: toolkit_of_file(&member.file, vendor),
            is_bundled: is_bundled(&member.name, package.name()),
            has_registered_code: registered().next().is_some(),
            picks_by_gpu: !Arch::all().filter(|gpu| gpu.is_gpu() && gpu.vendor() == vendor).any(runs_all),
            pieces,
        })
    }
}

fn pieces_of<'a>(
    package: &Package,
    member: &'a PackageFile,
    vendor: Vendor,
    tables: &[&'a Optional],
) -> Vec<Piece<'a>> {
    let fitting = |symbol: Option<&Symbol>| -> Vec<usize> {
        (0..tables.len()).filter(|&number| tables[number].fits_kernel(symbol)).collect()
    };
    let is_own =
        |name: &str| is_named_like_package(name, package.name()) || is_named_like_file(name, &member.name);
    let mut pieces = Vec::new();
    for (home, group) in member.file.kernels.groups().filter(|(home, _)| home.container.vendor == vendor) {
        // The numbers of kernels and of unread containers, by the namespace and the tables that fit.
        let mut counts: BTreeMap<_, (u64, u64)> = BTreeMap::new();
        for symbol in &group.symbols {
            counts.entry((symbol.namespace(), fitting(Some(symbol)))).or_default().0 += 1;
        }
        if group.unread > 0 {
            counts.entry((None, fitting(None))).or_default().1 += group.unread;
        }
        pieces.extend(counts.into_iter().map(|((namespace, numbers), (kernels, unread))| Piece {
            container: &home.container,
            is_among_data: home.is_among_data,
            namespace,
            is_own: namespace.is_some_and(is_own),
            kernels,
            unread,
            optional_by: numbers.into_iter().map(|number| tables[number]).collect(),
        }));
    }
    pieces
}

fn containers_as_pieces<'a>(
    member: &'a PackageFile,
    vendor: Vendor,
    tables: &[&'a Optional],
) -> Vec<Piece<'a>> {
    // A stub is all that is left of relocatable code whose device link was for another architecture.
    let stubs_count = member.file.images().any(|image| image.is_relocatable());
    let containers = member.file.containers();
    containers
        .filter(|(container, _)| container.vendor == vendor && (container.role != Role::Stub || stubs_count))
        .map(|(container, count)| Piece {
            container,
            is_among_data: false,
            namespace: None,
            is_own: false,
            kernels: 0,
            unread: count,
            optional_by: tables.iter().copied().filter(|table| table.fits_kernel(None)).collect(),
        })
        .collect()
}
