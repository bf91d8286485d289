//! OpenMP's device runtime, which distributions package apart from clang or leave out.

use std::path::PathBuf;

use super::clang::InstalledClang;
use super::lack::Lack;
use crate::base::System;
use crate::gpu::clang::{self, Milestone};
use crate::gpu::{Sm, Target, Vendor};
use crate::request::Request;
use crate::request::args::{Flag, Stop, Switch};

/// What one command needs of it.
#[derive(Clone, Debug)]
pub(crate) struct OpenMpRuntime {
    /// A compile for NVIDIA links bitcode in. One for AMD leaves that to the link.
    needs_bitcode: bool,
    needs_libraries: bool,
    /// The folders of `-L`.
    library_folders: Vec<PathBuf>,
}

impl OpenMpRuntime {
    /// `None` for a command that offloads no OpenMP.
    pub fn needed_by(request: &Request<'_>) -> Option<Self> {
        if !request.is_openmp {
            return None;
        }
        let flags = &request.flags;
        let is_wanted = !flags.is_off(Switch::GpuLibraries);
        Some(Self {
            needs_bitcode: is_wanted
                && request.generates_device_code()
                && !flags.has(Flag::OpenMpRuntimePath),
            needs_libraries: is_wanted && request.stop == Stop::Link && !flags.has(Flag::PartialLink),
            library_folders: flags.all(Flag::LibraryFolder).map(|arg| arg.value.clone().into()).collect(),
        })
    }

    /// The folder for `--libomptarget-nvptx-bc-path`. Debian's clang does not look in its own.
    pub fn find_bitcode_folder(&self, system: &System, clang: &InstalledClang, sm: Sm) -> Option<PathBuf> {
        if !self.needs_bitcode {
            return None;
        }
        system.folder_with(self.folders(system, clang, Vendor::Nvidia), &bitcode_name(clang, sm))
    }

    pub fn find_lacks(&self, system: &System, clang: &InstalledClang, targets: &[Target]) -> Vec<Lack> {
        let mut lacks = Vec::new();
        for target in targets {
            let mut files = Vec::new();
            if self.needs_bitcode {
                files.extend(target.arch.sm().map(|sm| bitcode_name(clang, sm)));
            }
            if self.needs_libraries {
                let is_renamed = clang::nearest(clang.major).has(Milestone::HasOpenMp6);
                files.push("libomptarget.so".to_owned());
                files.push(if is_renamed { "libompdevice.a" } else { "libomptarget.devicertl.a" }.to_owned());
            }
            for file in files {
                let remedy = format!(
                    "OpenMP's device runtime is in libomp-{0}-dev or liboffload-{0}-dev (Debian), where that release has one; -nogpulib -c compiles without it",
                    clang.major
                );
                let is_missing =
                    system.folder_with(self.folders(system, clang, target.vendor()), &file).is_none();
                let lack = Lack::new(file, remedy);
                if is_missing && !lacks.contains(&lack) {
                    lacks.push(lack);
                }
            }
        }
        lacks
    }

    fn folders(&self, system: &System, clang: &InstalledClang, vendor: Vendor) -> Vec<PathBuf> {
        let mut folders = system.folders_in("LIBRARY_PATH");
        if let Some(lib) = clang.lib_folder() {
            folders.extend([lib.join(vendor.triple()), lib.with_file_name("lib64")]);
            folders.extend(system.paths_in(&lib, std::env::consts::ARCH));
            folders.push(lib);
        }
        folders.extend(self.library_folders.iter().cloned());
        folders
    }
}

fn bitcode_name(clang: &InstalledClang, sm: Sm) -> String {
    if clang::nearest(clang.major).has(Milestone::SharesOpenMpBitcode) {
        "libomptarget-nvptx.bc".to_owned()
    } else {
        format!("libomptarget-nvptx-{sm}.bc")
    }
}
