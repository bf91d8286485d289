//! The core of one file: the fatbins or bundles that are built for its widest list.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::binary::{Container, ImageArch, Package, PackageFile, Role};
use crate::gpu::{Cpu, Vendor};
use crate::verdict::judgement::{Judgement, Verdict};
use crate::verdict::platform::Platform;
use crate::verdict::service::service;

/// A list counts if at least one in this many of the fatbins with several GPUs has it, or a wider one. Fewer have
/// come from a static library.
const RAREST_CORE: u64 = 20;

pub(super) struct FileCore<'a> {
    pub member: &'a PackageFile,
    pub cpu: Option<Cpu>,
    /// Those that the core is built for.
    pub gpus: BTreeSet<ImageArch>,
    pub containers: Vec<(&'a Container, u64)>,
    /// No fatbin has a list, so each is for one GPU and the program picks among them.
    is_choice: bool,
}

impl<'a> FileCore<'a> {
    /// `None` if the file has nothing to launch on the GPUs of `vendor`.
    pub fn of(package: &Package, member: &'a PackageFile, vendor: Vendor) -> Option<Self> {
        if is_bundled_tool(package, member) {
            return None;
        }
        let with_role = |role: Role| -> Vec<(&Container, u64)> {
            let containers = member.file.containers();
            containers.filter(|(container, _)| container.vendor == vendor && container.role == role).collect()
        };
        let mut containers = with_role(Role::Source);
        if containers.is_empty() {
            containers = with_role(Role::Choice);
        }
        // A stub is all that is left of relocatable code whose device link was for another architecture.
        if containers.is_empty() && member.file.images().any(|image| image.is_relocatable()) {
            containers = with_role(Role::Stub);
        }
        let width = width_of_core(&containers)?;
        containers.retain(|(container, _)| container.gpus().len() >= width);
        let gpus = containers.iter().flat_map(|(container, _)| container.gpus()).collect();
        Some(Self { member, cpu: package.cpu_of(member), gpus, containers, is_choice: width <= 1 })
    }

    /// The core serves a GPU if most of it does. The verdict is never `Partial`.
    pub fn judge(&self, platform: Platform) -> Judgement {
        let file = &self.member.file;
        let mut whole = file.judge_part(self.containers.iter().copied(), platform);
        if let Some(obstacle) = platform.cpu_obstacle(self.cpu) {
            return Judgement { verdict: Verdict::No, reason: obstacle.reason, help: obstacle.help, ..whole };
        }
        if whole.verdict != Verdict::Partial {
            return whole;
        }
        if self.is_choice || whole.tally.missing * 2 < whole.tally.total() {
            let running = self.containers.iter().filter(|(container, _)| service(container, platform).runs());
            return file.judge_part(running.copied(), platform);
        }
        whole.verdict = Verdict::No;
        whole
    }
}

/// A compiler or a framework may bundle a profiler, which has a few kernels among its data. They say nothing of it.
pub(super) fn is_bundled_tool(package: &Package, member: &PackageFile) -> bool {
    let file = &member.file;
    let code: u64 = file.images().map(|image| image.compressed_bytes()).fold(0, u64::saturating_add);
    file.has_code()
        && file.has_code_only_among_data()
        && file.size < package.largest_file / 2
        && code < package.largest_file / 100
}

/// The fewest GPUs that a container of the core is built for.
fn width_of_core(containers: &[(&Container, u64)]) -> Option<usize> {
    let mut widths: Vec<(usize, u64)> =
        containers.iter().map(|(container, count)| (container.gpus().len(), *count)).collect();
    widths.sort_by_key(|(width, _)| Reverse(*width));
    let with_a_list: u64 = widths.iter().filter(|(width, _)| *width > 1).map(|(_, count)| count).sum();
    let mut at_least_as_wide = 0;
    for (width, count) in widths {
        at_least_as_wide += count;
        if at_least_as_wide * RAREST_CORE >= with_a_list {
            return Some(width);
        }
    }
    None
}
