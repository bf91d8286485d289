//! The processes that work for each job, and the memory that they hold. Only Linux tells.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;

use super::lineage::{BUSY, Process, field};

/// Each job has it, with a value of its own. It marks a compiler that sccache's server starts for the job, and tells an
/// `offload-driver` further down that its memory is counted already.
pub(crate) const STEP_VARIABLE: &str = "OFFLOAD_DRIVER_STEP";

/// In bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub resident: u64,
    /// The part that is no file's, and that the kernel therefore cannot drop.
    pub private: u64,
    pub is_busy: bool,
}

pub(crate) struct Family {
    /// The job's own process stands first.
    pub members: Vec<Process>,
    /// The value of [`STEP_VARIABLE`], if a server may work for the job.
    mark: Option<OsString>,
}

impl Family {
    pub fn new(leader: Process, mark: Option<OsString>) -> Self {
        Self { members: vec![leader], mark }
    }

    /// Forgets the members that have gone.
    pub fn sample(&mut self) -> Usage {
        let (mut usage, leader) = (Usage::default(), self.members[0]);
        self.members.retain(|&member| {
            let Some(status) = member.status() else { return member == leader };
            let bytes = |name| field(&status, name).unwrap_or(0) * 1024;
            usage.resident += bytes("VmRSS:") + bytes("VmSwap:");
            usage.private += bytes("RssAnon:");
            usage.is_busy |= status.contains(BUSY);
            true
        });
        usage
    }
}

/// Finds the new processes of the machine. Not every kernel lists a process's children, and reading all processes at each
/// sample would cost too much.
pub(crate) struct Census {
    /// Each process, with how many more times it is looked at. Until a child has become its program, it has its parent's
    /// variables.
    seen: BTreeMap<Process, u8>,
    newest: Option<String>,
}

const LOOKS: u8 = 2;

impl Census {
    pub fn new() -> Self {
        Self { newest: newest_process(), seen: all_processes().map(|process| (process, 0)).collect() }
    }

    pub fn update(&mut self, families: &mut [&mut Family]) {
        let newest = newest_process();
        if newest.is_none() || newest != self.newest {
            self.seen = all_processes()
                .map(|process| (process, self.seen.get(&process).copied().unwrap_or(LOOKS)))
                .collect();
            self.newest = newest;
        }
        let has_marks = families.iter().any(|family| family.mark.is_some());
        for (&process, looks) in self.seen.iter_mut().filter(|(_, looks)| **looks > 0) {
            *looks -= 1;
            if families.iter().any(|family| family.members.contains(&process)) {
                continue;
            }
            let Some(status) = process.status() else { continue };
            let [parent, group] =
                ["PPid:", "NSpgid:"].map(|name| field(&status, name).map(|id| Process(id as u32)));
            let mark = if has_marks { process.variable(STEP_VARIABLE) } else { None };
            let is_its_family = |family: &&mut &mut Family| {
                parent.is_some_and(|parent| family.members.contains(&parent))
                    || group == Some(family.members[0])
                    || (mark.is_some() && mark == family.mark)
            };
            if let Some(family) = families.iter_mut().find(is_its_family)
                && !process.is_sccache_server()
            {
                family.members.push(process);
            }
        }
    }
}

fn all_processes() -> impl Iterator<Item = Process> {
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok().map(Process))
}

fn newest_process() -> Option<String> {
    Some(fs::read_to_string("/proc/loadavg").ok()?.split_whitespace().last()?.to_owned())
}
