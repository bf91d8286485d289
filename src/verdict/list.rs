//! The verdict on a list, before anything is built.

use super::judgement::{Judgement, Verdict};
use super::platform::Platform;
use super::rule::judge_containers;
use super::service::{Service, service};
use crate::binary::{Container, GpuCode, ImageArch, ImageKind};
use crate::gpu::{Arch, Cpu, Isa, Target};
use crate::request::Zstd;
use crate::resolve::{Resolved, Toolchain};

/// How the binary that a list builds will serve a GPU.
pub(crate) fn judge_list(resolved: &Resolved, platform: Platform) -> Judgement {
    let form = resolved.binary_form;
    let container =
        resolved.of(platform.gpu.vendor()).map(|toolchain| future_container(toolchain, form.zstd));
    let mut judgement =
        judge_containers(container.iter().map(|container| (container, 1)), form.cpu, platform);
    // A cross compiler need not be told its CPU, so this machine's is only a hint.
    if form.cpu.is_none()
        && judgement.verdict != Verdict::No
        && let Some(cpu) = platform.cpu.filter(|cpu| Some(*cpu) != Cpu::of_this_machine())
    {
        let hint = format!("the host code must be built for {cpu}");
        judgement.help = Some(judgement.help.map_or(hint.clone(), |help| format!("{help}; {hint}")));
    }
    judgement
}

/// Which of the targets of one source a GPU runs, and how, with a driver that is new enough.
pub(crate) fn loaded_target(targets: &[Target], gpu: Arch) -> Option<(Arch, Verdict)> {
    let mut container = Container::new(gpu.vendor());
    for target in targets.iter().filter(|target| target.vendor() == gpu.vendor()) {
        container.codes.extend(codes_of(target));
    }
    let offer = service(&container, Platform::new(gpu, None));
    let (Service::Native(code) | Service::Jit(code)) = offer else { return None };
    Some((code.known_arch()?, offer.verdict()))
}

/// The fatbin or bundle that the toolchain will make of each source.
fn future_container(toolchain: &Toolchain, zstd: Zstd) -> Container {
    let mut container = Container::new(toolchain.vendor());
    for target in toolchain.targets() {
        for mut code in codes_of(target) {
            if code.kind == ImageKind::Ptx {
                // After nvcc's device link, the driver links anew from the PTX of the objects. clang's leaves none.
                if toolchain.loses_ptx() {
                    continue;
                }
                code.ptx_isa = target.arch().sm().and_then(|sm| toolchain.ptx_isa(sm));
            }
            code.made_by = toolchain.cuda_version();
            code.is_zstd = matches!(
                (zstd, code.kind),
                (Zstd::All, ImageKind::Cubin) | (Zstd::All | Zstd::Ptx, ImageKind::Ptx)
            );
            container.codes.insert(code);
        }
    }
    container
}

/// The code that a target becomes in a linked binary.
fn codes_of(target: &Target) -> Vec<GpuCode> {
    let mut kinds = Vec::new();
    // LTO-IR becomes machine code when it is linked.
    if target.machine_code() || target.lto() {
        kinds.push(kind_of_machine_code(target.arch()));
    }
    if target.ptx() {
        kinds.push(ImageKind::Ptx);
    }
    kinds.into_iter().map(|kind| GpuCode::new(ImageArch::Known(target.arch()), kind)).collect()
}

fn kind_of_machine_code(arch: Arch) -> ImageKind {
    match arch {
        Arch::Nvidia(_) => ImageKind::Cubin,
        Arch::Amd(id) if id.isa() == Isa::SpirV => ImageKind::Bitcode,
        Arch::Amd(_) => ImageKind::CodeObject,
    }
}
