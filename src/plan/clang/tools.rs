//! The jobs between clang's passes: ptxas, fatbinary and the bundler, with the flags that clang would give them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use crate::base::{Release, glued, join};
use crate::discover::CudaTool;
use crate::gpu::{Arch, Sm};
use crate::plan::job::{Job, JobKind};
use crate::request::args::{Arg, Flag, Flags, Switch};
use crate::resolve::Toolchain;

/// `--image3` came with this release, and CUDA 13 no longer takes `--image`.
const FIRST_WITH_IMAGE3: Release = Release::new(11, 0);

/// Runs a program in the folder `$0`. The program's own path is made absolute first.
const RUN_IN_FOLDER: &str =
    r#"tool=$1; case $tool in [!/]*/*) tool=$PWD/$tool;; esac; shift; cd -- "$0" && exec "$tool" "$@""#;

#[derive(PartialEq, Eq)]
enum DeviceDebug {
    None,
    LinesOnly,
    Full,
}

/// ptxas cannot debug optimized code, so clang gives it only line numbers there.
fn device_debug(flags: &Flags<'_>) -> DeviceDebug {
    let is_optimized = flags.last(Flag::Optimize).is_some_and(|arg| arg.value != "0")
        && !flags.is_on(Switch::UnoptimizedDeviceDebug);
    match flags.all(Flag::Debug).map(Arg::text).rfind(|value| sets_debug_level(value)) {
        None | Some("0" | "gdb0") => DeviceDebug::None,
        Some("line-directives-only") => DeviceDebug::LinesOnly,
        Some(_) if is_optimized => DeviceDebug::LinesOnly,
        Some(_) => DeviceDebug::Full,
    }
}

/// Whether `-gVALUE` turns debug information on or off, unlike flags such as `-gz`.
fn sets_debug_level(value: &str) -> bool {
    const LEVELS: [&str; 10] =
        ["gdb", "dwarf", "line-", "mlt", "lldb", "sce", "dbx", "full", "used", "modules"];
    if value == "dwarf-aranges" {
        return false;
    }
    value.bytes().all(|byte| byte.is_ascii_digit()) || LEVELS.iter().any(|level| value.starts_with(level))
}

pub(super) fn ptxas(toolchain: &Toolchain, flags: &Flags<'_>, arch: Arch, ptx: &Path, cubin: &Path) -> Job {
    let mut job = Job::new(JobKind::Assemble, Some(arch), toolchain.cuda_tool(CudaTool::Ptxas));
    // ptxas would default to -O3. These are the levels that clang passes.
    let level = match flags.last(Flag::Optimize).map(Arg::text) {
        None | Some("0") => "-O0",
        Some("" | "1") => "-O1",
        Some("3" | "4" | "fast") => "-O3",
        Some(_) => "-O2",
    };
    job.arg("-m64").args(match device_debug(flags) {
        DeviceDebug::None => vec![level],
        DeviceDebug::LinesOnly => vec![level, "-lineinfo"],
        DeviceDebug::Full => vec!["-g", "--dont-merge-basicblocks", "--return-at-end"],
    });
    job.arg("--gpu-name").arg(arch.to_string()).reads(ptx).writes(Some(cubin));
    job.args(flags.all(Flag::PtxasOption).flat_map(Arg::items));
    job
}

pub(super) enum FatbinImage {
    Cubin(Sm, PathBuf),
    Ptx(Sm, PathBuf),
}

impl FatbinImage {
    fn path(&self) -> &Path {
        match self {
            Self::Cubin(_, path) | Self::Ptx(_, path) => path,
        }
    }

    /// fatbinary's flag for it, up to the file.
    fn flag(&self, release: Option<Release>) -> String {
        let has_image3 = release.is_none_or(|release| release >= FIRST_WITH_IMAGE3);
        match self {
            Self::Cubin(sm, _) if has_image3 => format!("--image3=kind=elf,sm={},file=", sm.bare()),
            Self::Ptx(sm, _) if has_image3 => {
                format!("--image3=kind=ptx,sm={},file=", sm.virtual_arch().bare())
            }
            Self::Cubin(sm, _) => format!("--image=profile={sm},file="),
            Self::Ptx(sm, _) => format!("--image=profile={},file=", sm.virtual_name()),
        }
    }
}

pub(super) fn fatbinary<'a>(
    toolchain: &Toolchain,
    flags: &Flags<'_>,
    images: impl Iterator<Item = &'a FatbinImage>,
    output: &Path,
) -> Job {
    let mut job = Job::new(JobKind::Package, None, toolchain.cuda_tool(CudaTool::Fatbinary));
    // fatbinary has no way to read a `"` in an image's path, so there it runs inside the folder.
    let awkward_folder = output.parent().filter(|folder| folder.as_os_str().contains("\""));
    if let Some(folder) = awkward_folder {
        job.argv.splice(..0, ["sh".into(), "-c".into(), RUN_IN_FOLDER.into(), folder.into()]);
    }
    let as_argument = |path: &Path| match path.file_name() {
        Some(name) if awkward_folder.is_some() => name.to_owned(),
        _ => OsString::from(path),
    };
    job.args(["-64", "--create"]).arg(as_argument(output));
    job.outputs.push(output.to_owned());
    if device_debug(flags) == DeviceDebug::Full {
        job.arg("-g");
    }
    for image in images {
        let mut file = as_argument(image.path());
        if file.contains(",") {
            file = glued(glued("\"", file), "\"");
        }
        job.arg(glued(image.flag(toolchain.cuda_version()), file));
        job.inputs.push(image.path().to_owned());
    }
    if flags.is_on(Switch::Compress) {
        job.arg("--compress-all");
    }
    job.args(flags.all(Flag::FatbinaryOption).flat_map(Arg::items));
    job
}

pub(super) fn bundler(
    program: &Path,
    flags: &Flags<'_>,
    code_objects: &[(Arch, PathBuf)],
    output: &Path,
) -> Job {
    let is_old_format =
        flags.last(Flag::CodeObjectVersion).is_some_and(|arg| matches!(arg.text(), "2" | "3"));
    let kind = if is_old_format { "hip" } else { "hipv4" };
    let labels = join(code_objects.iter().map(|(arch, _)| format!("{kind}-amdgcn-amd-amdhsa--{arch}")), ",");
    let mut job = Job::new(JobKind::Package, None, program);
    job.args(["-type=o", "-bundle-align=4096"]);
    // The runtime looks for no host code in a bundle, but the bundler wants an entry for it, under any triple.
    job.arg(format!("-targets=host-x86_64-unknown-linux-gnu,{labels}"));
    job.arg(if cfg!(windows) { "-input=NUL" } else { "-input=/dev/null" });
    for (_, path) in code_objects {
        job.arg(glued("-input=", path));
        job.inputs.push(path.clone());
    }
    job.arg(glued("-output=", output));
    job.outputs.push(output.to_owned());
    if flags.is_on(Switch::Compress) {
        job.arg("--compress");
    }
    job
}
