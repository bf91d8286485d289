//! The result of reading some files, and the packages in which those are shipped together.

use super::gpu_file::{GpuFile, Image};
use crate::base::{Diagnostic, Diagnostics};
use crate::gpu::Cpu;

#[derive(Clone, Debug)]
pub(super) struct Identity {
    pub name: String,
    pub version: Option<String>,
}

/// How a package came to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    NamedFile,
    NamedArchive,
    /// It lies in a folder or an image, with others.
    Installed,
}

#[derive(Clone, Debug)]
pub(crate) struct PackageFile {
    /// Its path in the package.
    pub name: String,
    pub file: GpuFile,
}

/// A library with GPU code that a package loads from another package of its environment.
#[derive(Clone, Debug)]
pub(crate) struct LinkedLibrary {
    /// The names from one of the package's own files to that library.
    pub chain: Vec<String>,
    /// Of each file that has the library's name.
    pub paths: Vec<String>,
}

/// A file or archive that was named. Or, in a folder or image, what one `dist-info` or `conda-meta` record owns; the
/// files that no record owns form one more.
#[derive(Clone, Debug)]
pub struct Package {
    identity: Identity,
    path: String,
    pub(crate) source: Source,
    pub(crate) files: Vec<PackageFile>,
    /// The size of its largest library or program, with or without GPU code.
    pub(crate) largest_file: u64,
    /// It has a file of LLVM bitcode, such as NVIDIA's libdevice, which only a compiler can use.
    pub(crate) has_bitcode: bool,
    pub(crate) linked_libraries: Vec<LinkedLibrary>,
    /// The images of all its files, as if they were one.
    sum: GpuFile,
}

impl Package {
    pub(super) fn new(identity: Identity, path: String, source: Source, files: Vec<PackageFile>) -> Self {
        let mut sum = GpuFile::default();
        for image in
            files.iter().flat_map(|member| member.file.images()).filter(|image| !image.is_relocatable())
        {
            sum.add_images(image);
        }
        sum.close();
        Self {
            identity,
            path,
            source,
            files,
            largest_file: 0,
            has_bitcode: false,
            linked_libraries: Vec::new(),
            sum,
        }
    }

    /// The name that it gives itself, or else that of its file or folder.
    pub fn name(&self) -> &str {
        &self.identity.name
    }

    /// The version that it gives itself.
    pub fn version(&self) -> Option<&str> {
        self.identity.version.as_deref()
    }

    /// The path of its file, or of its record.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Those of its files that hold GPU code or are damaged.
    pub fn files(&self) -> impl Iterator<Item = &GpuFile> {
        self.files.iter().map(|member| &member.file)
    }

    /// The loadable images of all its files, by architecture and kind.
    pub fn totals(&self) -> impl Iterator<Item = &Image> {
        self.sum.images()
    }

    /// The CPU that it is built for, such as `x86_64` or `aarch64`, if that is known and there is just one.
    pub fn cpu(&self) -> Option<&'static str> {
        let mut cpus = self.files.iter().filter_map(|member| self.cpu_of(member));
        let first = cpus.next()?;
        if cpus.all(|cpu| cpu == first) { Some(first.name()) } else { None }
    }

    /// The operating system that it is built for, `linux` or `windows`, if that is known and there is just one.
    pub fn system(&self) -> Option<&'static str> {
        let mut systems = self.files().filter_map(|file| file.system);
        let Some(first) = systems.next() else { return system_of_wheel(&self.path) };
        systems.all(|system| system == first).then_some(first)
    }

    /// `torch 2.5.1`
    pub(crate) fn label(&self) -> String {
        self.version().map_or(self.name().to_owned(), |version| format!("{} {version}", self.name()))
    }

    /// GPU code by itself is for no CPU, but pip installs a wheel only on the one in its name.
    pub(crate) fn cpu_of(&self, member: &PackageFile) -> Option<Cpu> {
        let of_wheel = || {
            let tag = self.path.strip_suffix(".whl")?;
            let is_tag = |name: &&str| tag.ends_with(&format!("_{name}"));
            ["x86_64", "amd64", "aarch64", "arm64", "ppc64le"].into_iter().find(is_tag).and_then(Cpu::parse)
        };
        member.file.cpu.or_else(of_wheel)
    }
}

/// By the last tag in its name, such as `win_amd64`.
pub(crate) fn system_of_wheel(path: &str) -> Option<&'static str> {
    match path.strip_suffix(".whl")?.rsplit('-').next()? {
        tag if tag.starts_with("win") => Some("windows"),
        tag if tag.contains("linux") => Some("linux"),
        _ => None,
    }
}

/// The GPU code in some files, and whatever kept them from being read.
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    pub(super) files: Vec<GpuFile>,
    pub(super) packages: Vec<Package>,
    pub(super) diagnostics: Diagnostics,
}

impl Inspection {
    /// Each file that was named, and each member of an archive or folder that holds GPU code or is damaged.
    pub fn files(&self) -> &[GpuFile] {
        &self.files
    }

    /// The same files by the package that they belong to. One without GPU code is listed only if it is damaged,
    /// is an archive that was named, or links against a library with GPU code.
    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    /// An error for each file that could not be read whole, and warnings.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter()
    }
}
