//! The kernels of one file, by the fatbins or bundles that hold them.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use super::gpu_code::{Container, GpuCode, ImageKind};
use super::symbol::Symbol;

/// A kernel in one image.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub symbol: Symbol,
    /// Of its machine code, or of its PTX.
    pub bytes: u64,
}

/// An image whose kernels have been read.
#[derive(Clone, Debug)]
pub(crate) struct OpenedImage {
    pub code: GpuCode,
    pub kernels: Vec<Definition>,
    /// It is opened whatever the options are. Verdicts rest on these alone, so that no option can change one.
    pub is_sample: bool,
}

/// Where some kernels lie.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Home {
    pub container: Container,
    /// The container's codes in which the source leaves these kernels out. It is known only if all were opened.
    absent_from: Option<BTreeSet<GpuCode>>,
    /// The compiler has not registered the container, so the program loads it itself, if at all.
    pub is_among_data: bool,
}

impl Home {
    /// The container as far as it has these kernels, if that is known.
    pub fn images(&self) -> Option<Container> {
        Some(Container {
            codes: &self.container.codes - self.absent_from.as_ref()?,
            ..self.container.clone()
        })
    }
}

/// The kernels of all fatbins or bundles that are alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct KernelGroup {
    pub symbols: BTreeSet<Symbol>,
    /// The number of fatbins or bundles whose kernels cannot be read.
    pub unread: u64,
}

/// One kernel in all the images of a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct ListedKernel {
    pub codes: BTreeSet<GpuCode>,
    pub bytes: u64,
}

type Listing = BTreeMap<Symbol, ListedKernel>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Kernels {
    groups: IndexMap<Home, KernelGroup>,
    /// The fatbins that a device link takes as its input, and their kernels.
    link_inputs: IndexSet<Container>,
    linked_symbols: BTreeSet<Symbol>,
    /// These two are filled only where kernels are to be listed.
    loadable: Listing,
    relocatable: Listing,
    /// An upper bound of the memory that the symbols take.
    pub(super) weight: u64,
}

impl Kernels {
    pub fn groups(&self) -> impl Iterator<Item = (&Home, &KernelGroup)> {
        self.groups.iter()
    }

    /// Each kernel with a container that has all its loadable images. A linked file keeps the relocatable code that
    /// went into it, so that is listed only where there is no other.
    pub fn listed(&self) -> impl Iterator<Item = (&Symbol, &ListedKernel, Option<Container>)> {
        let is_loadable = !self.loadable.is_empty();
        let listing = if is_loadable { &self.loadable } else { &self.relocatable };
        listing.iter().map(move |(symbol, kernel)| {
            let container = kernel.codes.first().filter(|_| is_loadable).map(|code| Container {
                codes: kernel.codes.clone(),
                link_inputs: if self.linked_symbols.contains(symbol) {
                    self.relinkable()
                } else {
                    Vec::new()
                },
                ..Container::new(code.vendor())
            });
            (symbol, kernel, container)
        })
    }

    /// Without PTX among them, the driver has nothing from which to link anew.
    fn relinkable(&self) -> Vec<Container> {
        let has_ptx =
            self.link_inputs.iter().flat_map(|input| &input.codes).any(|code| code.kind == ImageKind::Ptx);
        if has_ptx { self.link_inputs.iter().cloned().collect() } else { Vec::new() }
    }
}

/// What the readers fill it with.
impl Kernels {
    pub(super) fn add_loadable(&mut self, container: &Container, images: &[OpenedImage]) {
        let home = |absent_from| Home { container: container.clone(), absent_from, is_among_data: false };
        let samples: Vec<&OpenedImage> = images.iter().filter(|image| image.is_sample).collect();
        if samples.is_empty() {
            self.groups.entry(home(None)).or_default().unread += 1;
            return;
        }
        let mut holders: BTreeMap<&Symbol, BTreeSet<&GpuCode>> = BTreeMap::new();
        for sample in &samples {
            for kernel in &sample.kernels {
                holders.entry(&kernel.symbol).or_default().insert(&sample.code);
            }
        }
        let mut by_holders: BTreeMap<BTreeSet<&GpuCode>, Vec<Symbol>> = BTreeMap::new();
        for (symbol, codes) in holders {
            by_holders.entry(codes).or_default().push(symbol.clone());
        }
        let is_opened = |code: &GpuCode| samples.iter().any(|sample| sample.code == *code);
        let is_exact = container.codes.iter().all(is_opened);
        for (codes, symbols) in by_holders {
            let absent = || container.codes.iter().filter(|code| !codes.contains(code)).cloned().collect();
            self.add_symbols(home(is_exact.then(absent)), symbols);
        }
    }

    fn add_symbols(&mut self, home: Home, symbols: impl IntoIterator<Item = Symbol>) {
        let group = self.groups.entry(home).or_default();
        self.weight += symbols.into_iter().map(|symbol| insert(&mut group.symbols, symbol)).sum::<u64>();
    }

    pub(super) fn add_link_input(&mut self, container: Container, images: &[OpenedImage]) {
        self.link_inputs.insert(container);
        for kernel in images.iter().filter(|image| image.is_sample).flat_map(|image| &image.kernels) {
            self.weight += insert(&mut self.linked_symbols, kernel.symbol.clone());
        }
    }

    pub(super) fn list(&mut self, images: &[OpenedImage], is_relocatable: bool) {
        for image in images {
            for Definition { symbol, bytes } in &image.kernels {
                let kernel = ListedKernel { codes: [image.code.clone()].into(), bytes: *bytes };
                self.add_listed(symbol.clone(), kernel, is_relocatable);
            }
        }
    }

    fn add_listed(&mut self, symbol: Symbol, more: ListedKernel, is_relocatable: bool) {
        let listing = if is_relocatable { &mut self.relocatable } else { &mut self.loadable };
        let weight = weight_of(&symbol);
        let kernel = listing.entry(symbol).or_default();
        if kernel.codes.is_empty() {
            self.weight += weight;
        }
        kernel.codes.extend(more.codes);
        kernel.bytes = kernel.bytes.saturating_add(more.bytes);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (home, group) in other.groups {
            self.groups.entry(home.clone()).or_default().unread += group.unread;
            self.add_symbols(home, group.symbols);
        }
        self.link_inputs.extend(other.link_inputs);
        for symbol in other.linked_symbols {
            self.weight += insert(&mut self.linked_symbols, symbol);
        }
        for (listing, is_relocatable) in [(other.loadable, false), (other.relocatable, true)] {
            listing.into_iter().for_each(|(symbol, kernel)| self.add_listed(symbol, kernel, is_relocatable));
        }
    }

    pub(super) fn mark_as_data(&mut self) {
        let groups = std::mem::take(&mut self.groups).into_iter();
        self.groups = groups.map(|(home, group)| (Home { is_among_data: true, ..home }, group)).collect();
        // The driver knows only of the link inputs that the compiler has registered.
        self.link_inputs.clear();
        self.linked_symbols.clear();
    }

    /// A fatbin that has the kernels of the link inputs is their link's result. Gives each such one, with and without
    /// those inputs.
    pub(super) fn attach_link_inputs(&mut self) -> IndexMap<Container, Container> {
        let (link_inputs, mut moves, mut results) = (self.relinkable(), Vec::new(), IndexMap::new());
        if link_inputs.is_empty() {
            return results;
        }
        for (home, group) in self.groups.iter_mut().filter(|(home, _)| !home.is_among_data) {
            let linked = &group.symbols & &self.linked_symbols;
            if !linked.is_empty() {
                group.symbols.retain(|symbol| !linked.contains(symbol));
                let container = Container { link_inputs: link_inputs.clone(), ..home.container.clone() };
                results.insert(home.container.clone(), container.clone());
                moves.push((Home { container, ..home.clone() }, linked));
            }
        }
        self.groups.retain(|_, group| !group.symbols.is_empty() || group.unread > 0);
        moves.into_iter().for_each(|(home, symbols)| self.add_symbols(home, symbols));
        results
    }

    pub(super) fn varieties(&self) -> usize {
        self.groups.len().max(self.link_inputs.len())
    }
}

/// Gives the weight that this adds.
fn insert(symbols: &mut BTreeSet<Symbol>, symbol: Symbol) -> u64 {
    let weight = weight_of(&symbol);
    if symbols.insert(symbol) { weight } else { 0 }
}

fn weight_of(symbol: &Symbol) -> u64 {
    symbol.as_str().len() as u64 + 64
}
