//! Where the readers record what they find in one file.

use super::io::budget::Budget;
use super::io::fault::Fault;
use super::io::workers::Workers;
use super::package::exclusions::Exclusions;
use super::package::records::RecordKind;
use super::package::tree::{Finding, Node};
use crate::base::Release;
use crate::binary::gpu_code::{Container, GpuCode, Role, Size};
use crate::gpu::Packing;

/// No real file comes near this many different images, or differently composed fatbins.
const MOST_VARIETIES: usize = 4096;

/// How much time is spent on a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Only the usual sections, which is all that a linker looks at.
    UsualSections,
    /// Data sections are searched too, and each fatbin is asked which CUDA release made it.
    WholeFile,
}

#[derive(Clone, Copy)]
pub(crate) struct ReadOptions<'a> {
    pub effort: Effort,
    pub exclusions: &'a Exclusions,
    /// Is told of bytes as they are worked through.
    pub on_progress: &'a (dyn Fn(u64) + Sync),
}

/// The reading of one file on disk, or of one member of an archive.
pub(super) struct Scan<'a> {
    pub budget: &'a Budget<'a>,
    pub workers: &'a Workers,
    pub options: ReadOptions<'a>,
    pub node: Node,
    /// The CUDA release that made the last fatbin that was asked.
    pub toolkit: Option<Release>,
}

impl<'a> Scan<'a> {
    pub fn new(name: String, budget: &'a Budget<'a>, workers: &'a Workers, options: ReadOptions<'a>) -> Self {
        Self { budget, workers, options, node: Node::named(name), toolkit: None }
    }

    /// What `read` finds in the member at `path`, unless the user leaves it out.
    pub fn member(
        &self,
        path: String,
        read: impl FnOnce(&mut Scan<'_>) -> Result<(), Fault>,
    ) -> Option<Box<Node>> {
        if RecordKind::at(&path).is_none() && self.options.exclusions.has_member(&path) {
            return None;
        }
        let mut scan = Scan::new(path, self.budget, self.workers, self.options);
        let outcome = read(&mut scan);
        scan.finish(outcome).if_notable()
    }

    /// A scan for bytes that may turn out to be no GPU code.
    pub fn trial(&self) -> Self {
        Self { node: Node::default(), ..*self }
    }

    /// Adds what a trial has found.
    pub fn absorb(&mut self, found: Node) -> Result<(), Fault> {
        self.node.file.absorb(found.file);
        self.node.findings.extend(found.findings);
        check_varieties(self.node.file.varieties())
    }

    pub fn finish(mut self, outcome: Result<(), Fault>) -> Node {
        if let Err(fault) = outcome {
            self.node.fail(fault);
        }
        self.node.file.close();
        self.node
    }

    pub fn add_image(&mut self, code: &GpuCode, size: Size, relocatable: bool) -> Result<(), Fault> {
        self.node.file.add_image(code, size, relocatable);
        check_varieties(self.node.file.varieties())
    }

    pub fn add_packing(&mut self, packing: Packing) {
        self.node.file.packings.insert(packing);
    }

    pub fn add_container(&mut self, container: Container) -> Result<(), Fault> {
        self.node.file.add_container(container, 1);
        check_varieties(self.node.file.varieties())
    }

    /// Adds code that stands by itself. A runtime loads it as it would a fatbin with one entry.
    pub fn add_lone(&mut self, code: GpuCode, bytes: u64, relocatable: bool) -> Result<(), Fault> {
        self.add_image(&code, Size::plain(bytes), relocatable)?;
        if relocatable {
            return Ok(());
        }
        self.add_container(Container { vendor: code.vendor(), codes: [code].into(), role: Role::Source })
    }

    /// Records an oddity that leaves the file whole.
    pub fn warn(&mut self, oddity: &str) {
        self.node.findings.insert(Finding::Oddity(oddity.to_owned()));
    }
}

pub(super) fn check_varieties(varieties: usize) -> Result<(), Fault> {
    if varieties > MOST_VARIETIES {
        return Err(Fault::past_limit(format!("it has more than {MOST_VARIETIES} different kinds of image")));
    }
    Ok(())
}
