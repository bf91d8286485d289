//! Finds the products that a name may mean.
//!
//! `product_table.rs` has the well-known products. `recorded.txt` has every name in the vendors' lists and in pci.ids.

use std::cmp::Reverse;
use std::sync::LazyLock;

use indexmap::IndexSet;

use super::chip_table::{Chip, chip_described};
use super::product_table::{OTHER_NAMES, PRODUCTS};
use super::words::{Words, is_number};
use crate::base::nearest;
use crate::gpu::arch::Arch;
use crate::gpu::sm::Sm;
use crate::gpu::vendor::Vendor;

const MOST_SUGGESTIONS: usize = 3;

pub(super) struct Product {
    pub name: &'static str,
    pub chip: Chip,
    vendor: Vendor,
    words: Words,
}

static WELL_KNOWN: LazyLock<Vec<Product>> = LazyLock::new(|| {
    let mut products = Vec::new();
    for &(arch, names) in PRODUCTS.iter().chain(OTHER_NAMES) {
        let vendor = if arch.starts_with("sm_") { Vendor::Nvidia } else { Vendor::Amd };
        products.extend(names.iter().map(|name| Product::new(name, Chip::Of(arch), vendor)));
    }
    products
});

static RECORDED: LazyLock<Vec<Product>> =
    LazyLock::new(|| include_str!("recorded.txt").lines().filter_map(Product::of_row).collect());

/// The names of the well-known products that have the chip behind `arch`, the best known first.
pub(crate) fn products_of(arch: Arch) -> Vec<&'static str> {
    let chip = match arch {
        Arch::Nvidia(sm) => sm.gpu().to_string(),
        Arch::Amd(id) => id.processor_name().to_owned(),
    };
    PRODUCTS.iter().filter(|(own, _)| *own == chip).flat_map(|(_, names)| names.iter().copied()).collect()
}

/// The well-known products of just this name. If there is none, all products whose names it shortens.
pub(super) fn matching_products(typed: &Words) -> Vec<&'static Product> {
    let mut products = well_known_products(typed);
    if products.is_empty() {
        products = all_products().filter(|product| product.fits(typed)).collect();
    }
    // `Quadro RTX 5000 Mobile` is not the later RTX 5000 for laptops, which is of no line.
    let is_of_typed_line = |product: &&Product| typed.line.is_some() && product.words.line == typed.line;
    if products.iter().any(is_of_typed_line) {
        products.retain(is_of_typed_line);
    }
    products
}

/// A rare board may carry the name of a well-known one over another chip, so these come first.
pub(super) fn well_known_products(typed: &Words) -> Vec<&'static Product> {
    WELL_KNOWN.iter().filter(|product| product.fits(typed) && product.is_named_in_full(typed)).collect()
}

/// The names that share the most with the start of the typed model, or else one that is a typing error away.
pub(super) fn nearest_names(name: &str, typed: &Words) -> Vec<&'static str> {
    let known = || all_products().filter(|product| matches!(product.chip, Chip::Of(_)));
    let mut near: Vec<&Product> = known().filter(|product| product.shared_start(typed) > 0).collect();
    near.sort_by_key(|product| (Reverse(product.shared_start(typed)), product.words.model.len()));
    if near.is_empty() {
        let lower = name.to_lowercase();
        // Two edits would turn a short name into almost any other.
        let most_edits = if lower.len() > 7 { 2 } else { 1 };
        let nearest = nearest(&lower, known().map(|product| product.name.to_lowercase()), most_edits);
        near.extend(known().find(|product| Some(product.name.to_lowercase()) == nearest));
    }
    let mut seen = IndexSet::new();
    near.retain(|product| seen.insert((&product.words.model, product.chip)));
    near.into_iter().take(MOST_SUGGESTIONS).map(|product| product.name).collect()
}

pub(super) fn all_products() -> impl Iterator<Item = &'static Product> {
    WELL_KNOWN.iter().chain(RECORDED.iter())
}

impl Product {
    fn new(name: &'static str, chip: Chip, vendor: Vendor) -> Self {
        Self { name, chip, vendor, words: Words::of(name) }
    }

    fn of_row(row: &'static str) -> Option<Self> {
        let (vendor, rest) = row.split_once('\t')?;
        let (chip, name) = rest.split_once('\t')?;
        let vendor = vendor.parse().ok()?;
        Some(Self::new(name, chip_described(vendor, chip), vendor))
    }

    /// It has the same model, and nothing that was typed speaks against it.
    fn fits(&self, typed: &Words) -> bool {
        let is_other_line = typed.line.zip(self.words.line).is_some_and(|(typed, own)| typed != own);
        !typed.model.is_empty()
            && typed.model == self.words.model
            && typed.vendors.iter().all(|vendor| *vendor == self.vendor)
            && !is_other_line
            && typed.qualifiers.is_subset(&self.words.qualifiers)
            && typed.family.is_none_or(|family| Some(family) == self.family())
    }

    /// No part of its name was left out.
    fn is_named_in_full(&self, typed: &Words) -> bool {
        typed.qualifiers == self.words.qualifiers
            && (self.words.line.is_none() || self.words.line == typed.line)
            && (self.words.family.is_none() || typed.family.is_some())
    }

    fn family(&self) -> Option<&'static str> {
        match self.chip {
            Chip::Of(arch) => Sm::parse(arch)?.family(),
            Chip::TooOld | Chip::Unknown => None,
        }
    }

    /// How many tokens at the start of the two models are the same, if a number is among them.
    fn shared_start(&self, typed: &Words) -> usize {
        let length =
            self.words.model.iter().zip(&typed.model).take_while(|(own, typed)| own == typed).count();
        let is_its_vendor = typed.vendors.iter().all(|vendor| *vendor == self.vendor);
        if is_its_vendor && typed.model[..length].iter().any(|token| is_number(token)) { length } else { 0 }
    }
}
