//! The memory and the cores that the machine, and the container that we are in, can give. Only Linux tells of the memory.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;

use indexmap::IndexSet;

use super::process::lineage::{Process, field};
use crate::base::System;

pub(crate) struct Capacity {
    /// `/proc`
    processes: PathBuf,
    /// Our cgroup and those above it, in each hierarchy. Any of them may have a limit.
    groups: Vec<PathBuf>,
}

/// One limit on memory, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pool {
    pub size: u64,
    /// With the cached files that the kernel would drop.
    pub available: u64,
}

/// The files of cgroup v2 and of v1: the limits, the usage, and the prefix of the statistics that count the groups below.
const MEMORY_FILES: [(&[&str], &str, &str); 2] = [
    (&["memory.max", "memory.high"], "memory.current", ""),
    (&["memory.limit_in_bytes"], "memory.usage_in_bytes", "total_"),
];

impl Capacity {
    pub fn of(system: &System) -> Self {
        let (root, mut groups) = (system.working_folder().join(system.root()), IndexSet::new());
        let mounts = root.join("sys/fs/cgroup");
        let memberships =
            read(&root.join("proc/self/cgroup")).unwrap_or("0::/\n1:memory:/\n2:cpu:/".to_owned());
        for line in memberships.lines() {
            let [_, controllers, path] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
            for controller in controllers.split(',').filter(|name| ["", "memory", "cpu"].contains(name)) {
                // In a container the mount may start below the root, so that only the shorter paths exist.
                for group in Path::new(path.trim_start_matches('/')).ancestors() {
                    groups.extend([controller, controllers].map(|mount| mounts.join(mount).join(group)));
                }
            }
        }
        Self {
            processes: root.join("proc"),
            groups: groups.into_iter().filter(|group| group.is_dir()).collect(),
        }
    }

    /// `None` if nothing tells.
    pub fn memory(&self) -> Option<Pool> {
        let of_machine = read(&self.processes.join("meminfo")).and_then(|text| {
            let size = field(&text, "MemTotal:")?.saturating_mul(1024);
            Some(Pool {
                size,
                available: field(&text, "MemAvailable:").map_or(size, |free| free.saturating_mul(1024)),
            })
        });
        let of_groups = self.groups.iter().filter_map(|group| memory_of_group(group));
        of_groups
            .chain(of_machine)
            .reduce(|a, b| Pool { size: a.size.min(b.size), available: a.available.min(b.available) })
    }

    /// As many as the affinity and every quota allow.
    pub fn cores(&self) -> usize {
        let allowed = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.groups.iter().filter_map(|group| cores_of_group(group)).fold(allowed, usize::min)
    }

    /// How many processes of the machine want a core, and how many cores it has.
    pub fn load(&self) -> Option<(usize, usize)> {
        let statistics = read(&self.processes.join("stat"))?;
        let cores = statistics.lines().filter(|line| line.starts_with("cpu") && !line.starts_with("cpu "));
        Some((field(&statistics, "procs_running ")? as usize, cores.count()))
    }

    /// The processes that share the tightest quota with us. Without a quota there are none.
    pub fn neighbours(&self) -> Vec<Process> {
        let tightest = self.groups.iter().filter_map(|group| Some((cores_of_group(group)?, group))).min();
        let ids = tightest.and_then(|(_, group)| read(&group.join("cgroup.procs"))).unwrap_or_default();
        ids.lines().filter_map(|id| id.parse().ok()).map(Process).collect()
    }
}

fn memory_of_group(group: &Path) -> Option<Pool> {
    // Without a limit, v2 has `max`, and v1 a number beyond any machine.
    const NO_LIMIT: u64 = 1 << 60;
    MEMORY_FILES.into_iter().find_map(|(limits, usage, prefix)| {
        let size = limits
            .iter()
            .filter_map(|name| number_in(&group.join(name)))
            .min()
            .filter(|&size| size < NO_LIMIT)?;
        let statistics = read(&group.join("memory.stat")).unwrap_or_default();
        let cached = ["inactive_file", "active_file"]
            .map(|name| field(&statistics, &format!("{prefix}{name} ")).unwrap_or(0));
        let used = cached.into_iter().fold(number_in(&group.join(usage)).unwrap_or(0), u64::saturating_sub);
        Some(Pool { size, available: size.saturating_sub(used) })
    })
}

/// A part of a core counts as one.
fn cores_of_group(group: &Path) -> Option<usize> {
    let of_v2 = || {
        let text = read(&group.join("cpu.max"))?;
        let (quota, period) = text.trim().split_once(' ')?;
        Some((quota.parse().ok()?, period.parse().ok()?))
    };
    let of_v1 =
        || Some((number_in(&group.join("cpu.cfs_quota_us"))?, number_in(&group.join("cpu.cfs_period_us"))?));
    let (quota, period): (u64, u64) = of_v2().or_else(of_v1)?;
    usize::try_from(quota.div_ceil(period.max(1)).max(1)).ok()
}

fn read(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok()
}

fn number_in(path: &Path) -> Option<u64> {
    read(path)?.trim().parse().ok()
}
