//! The verdict on some code for one GPU. Lists, files and packages are all judged by [`judge_containers`].

use super::judgement::{Grounds, Judgement, Tally};
use super::platform::Platform;
use super::reason::explain;
use super::service::{JudgedContainer, Service, service};
use crate::binary::{Container, Role};
use crate::gpu::Cpu;

/// Judges each by itself: one source file without the architecture is what fails in the field. Each container
/// comes with the number of those that are like it. `cpu` is that of the host code around them.
pub(super) fn judge_containers<'a>(
    containers: impl IntoIterator<Item = (&'a Container, u64)>,
    cpu: Option<Cpu>,
    platform: Platform,
) -> Judgement {
    let gpu = platform.gpu;
    let mut containers: Vec<JudgedContainer<'_>> = containers
        .into_iter()
        .filter(|(container, _)| container.vendor == gpu.vendor())
        .map(|(container, count)| JudgedContainer { container, count, service: service(container, platform) })
        .collect();
    ignore_stubs(&mut containers);
    let tally = tally(&containers);
    if let Some(Grounds { reason, help }) = platform.obstacle(cpu, None) {
        let tally = Tally { missing: tally.total(), ..Tally::default() };
        return Judgement { gpu, verdict: tally.verdict(), tally, reason, help };
    }
    let Grounds { reason, help } = explain(&containers, tally, gpu);
    Judgement { gpu, verdict: tally.verdict(), tally, reason, help }
}

/// Nothing is ever launched from a stub. So beside real code, one that does not load does no harm, and one that
/// loads does not turn "no kernel runs" into "served in part".
fn ignore_stubs(containers: &mut Vec<JudgedContainer<'_>>) {
    let is_stub = |judged: &JudgedContainer<'_>| judged.container.role == Role::Stub;
    if containers.iter().all(is_stub) {
        return;
    }
    let has_kernel_that_runs = containers.iter().any(|judged| !is_stub(judged) && judged.service.runs());
    containers.retain(|judged| {
        !is_stub(judged) || (has_kernel_that_runs && matches!(judged.service, Service::Native(_)))
    });
}

fn tally(containers: &[JudgedContainer<'_>]) -> Tally {
    let mut tally = Tally::default();
    for judged in containers {
        match judged.service {
            Service::Native(_) => tally.native += judged.count,
            Service::Jit(_) => tally.jit += judged.count,
            Service::NeedsDriver(..) | Service::Nothing => tally.missing += judged.count,
        }
    }
    tally
}
