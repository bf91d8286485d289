//! The clang command of each pass. The words that all sources share are put together once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::whole::{reason_not_to_split, whole_command};
use super::words::{assembler_flags, common_flags, name_output, program, ptx_isa_flag, quiet_flag};
use crate::base::{Code, Diagnostics, glued};
use crate::gpu::clang::Milestone;
use crate::gpu::{Arch, Target, Vendor};
use crate::plan::backend::stop_flag;
use crate::plan::defines::arch_list_override;
use crate::plan::files::compilation::{Compilation, Draft};
use crate::plan::job::{Job, JobKind};
use crate::plan::layout::{Grain, Task};
use crate::plan::pass::{Pass, words_of};
use crate::request::Request;
use crate::request::args::{Flag, Flags, Side};
use crate::resolve::Toolchain;

/// sccache would send a HIP job to a build server, which has neither lld nor the device libraries. It keeps a command
/// with the word `-v` on this machine, and clang ignores what is meant for its analyzer.
const STAY_ON_THIS_MACHINE: [&str; 3] = ["-Qunused-arguments", "-Xanalyzer", "-v"];

pub(super) struct Commands<'a> {
    pub request: &'a Request<'a>,
    pub toolchain: &'a Toolchain,
    /// The bundler must be of the compiler's release.
    pub bundler: PathBuf,
    common: Vec<OsString>,
    host: Vec<OsString>,
    /// For each architecture that the source is compiled for.
    devices: IndexMap<Arch, DevicePass<'a>>,
    /// The words of the one command for all passes, where the mode cannot be split.
    whole: Option<Vec<OsString>>,
    /// sccache takes some flags only in one of their spellings.
    is_behind_sccache: bool,
}

struct DevicePass<'a> {
    flags: Flags<'a>,
    words: Vec<OsString>,
}

impl<'a> Commands<'a> {
    pub fn new(task: Task<'a>, toolchain: &'a Toolchain, diagnostics: &mut Diagnostics) -> Self {
        let Task { system, request, layout } = task;
        let is_behind_sccache = layout.launcher.is_sccache();
        let reason = reason_not_to_split(request, toolchain);
        let is_whole = reason.is_some() || layout.grain == Grain::WholeCommands;
        let mut driver_choice = Vec::new();
        if !is_whole && toolchain.vendor == Vendor::Amd && toolchain.clang_has(Milestone::NewDriverForHip) {
            driver_choice.push(OsString::from("--no-offload-new-driver"));
        }
        let mut devices = IndexMap::new();
        for arch in toolchain.targets.iter().map(|target| target.source) {
            let pass = Pass::device(request, arch);
            let words = [
                driver_choice.clone(),
                device_selection(request, toolchain, arch, is_behind_sccache),
                users_flags(&pass),
            ]
            .concat();
            devices.insert(arch, DevicePass { flags: pass.flags, words });
        }
        let mut host = driver_choice;
        host.extend(devices.keys().map(|arch| format!("--offload-arch={arch}").into()));
        host.push("--offload-host-only".into());
        host.extend(users_flags(&Pass::host(request, toolchain.vendor)));

        let mut whole = None;
        if is_whole && request.generates_device_code() {
            if let Some(reason) = reason
                && layout.grain == Grain::Steps
                && toolchain.installed_clang().is_none()
            {
                let message = format!(
                    "only an installed clang can list the steps of {reason}, so each source is one job"
                );
                diagnostics.push(Code::WholeJob.note(message));
            }
            whole = Some(whole_command(request, toolchain, diagnostics));
        }
        let bundler = match toolchain.installed_clang() {
            Some(clang) if toolchain.vendor == Vendor::Amd => clang.find_bundler(system),
            _ => "clang-offload-bundler".into(),
        };
        let mut common = common_flags(request, toolchain, layout);
        if is_behind_sccache && toolchain.vendor == Vendor::Amd {
            common.extend(STAY_ON_THIS_MACHINE.map(OsString::from));
        }
        Self { request, toolchain, bundler, common, host, devices, whole, is_behind_sccache }
    }

    /// The architectures that the source is compiled for.
    pub fn archs(&self) -> impl Iterator<Item = Arch> {
        self.devices.keys().copied()
    }

    /// The user's flags that reach the pass for `arch`.
    pub fn flags_of(&self, arch: Arch) -> &Flags<'a> {
        &self.devices[&arch].flags
    }

    /// The flags for fatbinary or the bundler, which are the same in every pass. `None` if there is nothing to pack.
    pub fn packing_flags(&self) -> Option<&Flags<'a>> {
        Some(&self.devices.first()?.1.flags)
    }

    /// The targets whose machine code is assembled from the PTX of `arch`.
    pub fn assembled_from(&self, arch: Arch) -> impl Iterator<Item = &Target> {
        self.toolchain.targets.iter().filter(move |target| target.source == arch && target.machine_code())
    }

    pub fn can_split(&self) -> bool {
        self.whole.is_none()
    }

    pub fn device_job(
        &self,
        compilation: &Compilation,
        arch: Arch,
        stop: Option<&str>,
        output: Option<&Path>,
    ) -> Draft {
        let mut job = self.start(JobKind::DeviceCompile, Some(arch), compilation);
        job.args(&self.devices[&arch].words);
        if !self.can_split() {
            job.args(assembler_flags(self.toolchain));
        }
        if self.is_behind_sccache && stop == Some("-S") && output.is_some() {
            // To sccache only `-c` is a compilation. clang stops at the earlier of the two.
            job.args(["-Qunused-arguments", "-c"]);
        }
        job.args(stop).reads(&compilation.source).writes(output);
        Draft::compile(job, compilation)
    }

    /// `images` is the fatbin or bundle to embed.
    pub fn host_job(&self, compilation: &Compilation, images: Option<&Path>) -> Draft {
        let mut job = self.start(JobKind::HostCompile, None, compilation);
        job.args(&self.host);
        if !self.toolchain.clang_has(Milestone::AlwaysPassesCuid) && self.request.side == Side::Both {
            // Without it, every HIP object would define the same symbol, and no two would link.
            let users = self.request.flags.last(Flag::Cuid).map(|arg| arg.words[0].clone());
            job.arg(glued("-Xclang=", users.unwrap_or_else(|| cuid_flag(compilation).into())));
        }
        match images {
            // sccache refuses an `-Xclang FLAG` that it does not know, and passes `-Xclang=FLAG` on.
            Some(images) if self.is_behind_sccache => {
                job.arg("-Xclang=-fcuda-include-gpubinary").arg(glued("-Xclang=", images));
            }
            Some(images) => {
                job.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang"]).arg(images);
            }
            None => {}
        }
        self.finish(&mut job, compilation);
        job.inputs.extend(images.map(Path::to_owned));
        Draft { embeds: images.map(Path::to_owned), ..Draft::compile(job, compilation) }
    }

    /// The one job for all passes, where the mode cannot be split.
    pub fn whole_job(&self, compilation: &Compilation) -> Option<Draft> {
        let mut job = self.start(JobKind::Compile, None, compilation);
        job.args(self.whole.as_ref()?);
        self.finish(&mut job, compilation);
        Some(Draft {
            hides_device_passes: self.toolchain.vendor == Vendor::Nvidia,
            can_be_listed: self.toolchain.installed_clang().is_some(),
            ..Draft::compile(job, compilation)
        })
    }

    /// The words of that job without its language, for a command that has other inputs too.
    pub fn whole_words(&self) -> Option<Vec<OsString>> {
        Some([&self.common[..], self.whole.as_ref()?].concat())
    }

    fn start(&self, kind: JobKind, arch: Option<Arch>, compilation: &Compilation) -> Job {
        let mut job = Job::new(kind, arch, program(self.toolchain));
        // clang's own `-cuid` would differ between the jobs of one object. One of the user's comes later, and wins.
        job.args(["-x", self.toolchain.vendor.language()]).args(&self.common).arg(cuid_flag(compilation));
        job
    }

    fn finish(&self, job: &mut Job, compilation: &Compilation) {
        job.args(stop_flag(self.request.stop)).reads(&compilation.source);
        name_output(job, self.request, compilation);
    }
}

fn cuid_flag(compilation: &Compilation) -> String {
    format!("-cuid={:016x}", compilation.id.0)
}

/// The words that make clang compile for `arch` alone, as it would among the others.
fn device_selection(
    request: &Request<'_>,
    toolchain: &Toolchain,
    arch: Arch,
    is_behind_sccache: bool,
) -> Vec<OsString> {
    let mut words: Vec<OsString> =
        vec![format!("--offload-arch={arch}").into(), "--offload-device-only".into()];
    if arch.vendor() == Vendor::Amd {
        words.push("--no-gpu-bundle-output".into());
    }
    words.extend(ptx_isa_flag(request, toolchain, arch.sm()));
    for flag in arch_list_override(toolchain) {
        // sccache hashes a `-D`, but of these only what they do to the source. A pass that does not use the list is
        // then found again when the list has grown.
        if is_behind_sccache {
            words.push("-Xpreprocessor".into());
        }
        words.push(flag.into());
    }
    words
}

fn users_flags(pass: &Pass<'_>) -> Vec<OsString> {
    let mut words: Vec<OsString> = quiet_flag(pass.passed_on()).into_iter().collect();
    words.extend(words_of(pass.passed_on().filter(|arg| !arg.route.only_nvcc)));
    words
}
