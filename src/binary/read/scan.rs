//! Where the readers record what they find in one file.

use super::effort::Effort;
use super::io::budget::Budget;
use super::io::fault::Fault;
use super::io::workers::Workers;
use super::package::exclusions::Exclusions;
use super::package::records::RecordKind;
use super::package::tree::{Finding, Node};
use crate::binary::gpu_code::{Container, GpuCode, Size};
use crate::binary::kernels::{Definition, OpenedImage};
use crate::gpu::Packing;

/// No real file comes near this many different images, or differently composed fatbins.
const MOST_VARIETIES: usize = 4096;
/// The names of a file's kernels are held in memory.
const MOST_BYTES_OF_NAMES: u64 = 256 << 20;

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
    /// It may lie in an environment, where the libraries that it links against count.
    pub follows_links: bool,
}

impl<'a> Scan<'a> {
    pub fn new(name: String, budget: &'a Budget<'a>, workers: &'a Workers, options: ReadOptions<'a>) -> Self {
        Self { budget, workers, options, node: Node::named(name), follows_links: true }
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
        let mut scan = Scan { node: Node::named(path), ..*self };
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
        self.check_limits()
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
        self.check_limits()
    }

    pub fn add_packing(&mut self, packing: Packing) {
        self.node.file.packings.insert(packing);
    }

    /// A fatbin or bundle, with those of its images whose kernels were read.
    pub fn add_loadable(&mut self, container: Container, images: &[OpenedImage]) -> Result<(), Fault> {
        self.node.file.add_loadable(container, images);
        self.list_kernels(images, false)
    }

    /// The same for a relocatable fatbin.
    pub fn add_link_input(&mut self, container: Container, images: &[OpenedImage]) -> Result<(), Fault> {
        self.node.file.kernels.add_link_input(container, images);
        self.list_kernels(images, true)
    }

    pub fn list_kernels(&mut self, images: &[OpenedImage], relocatable: bool) -> Result<(), Fault> {
        if self.options.effort == Effort::EveryKernel {
            self.node.file.kernels.list(images, relocatable);
        }
        self.check_limits()
    }

    /// Adds an image that is in no fatbin or bundle, or is the only one of its container.
    pub fn add_lone(
        &mut self,
        container: Container,
        kernels: Option<Vec<Definition>>,
        bytes: u64,
        relocatable: bool,
    ) -> Result<(), Fault> {
        let Some(code) = container.codes.first().cloned() else { return Ok(()) };
        self.add_image(&code, Size::plain(bytes), relocatable)?;
        let opened = kernels.map(|kernels| OpenedImage { code, kernels, is_sample: true });
        if relocatable {
            self.list_kernels(opened.as_slice(), true)
        } else {
            self.add_loadable(container, opened.as_slice())
        }
    }

    fn check_limits(&self) -> Result<(), Fault> {
        if self.node.file.kernels.weight > MOST_BYTES_OF_NAMES {
            let limit = MOST_BYTES_OF_NAMES >> 20;
            return Err(Fault::past_limit(format!(
                "the names of its kernels are past the limit of {limit} MiB"
            )));
        }
        check_varieties(self.node.file.varieties())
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
