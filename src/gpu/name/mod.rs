//! Reads the name of a GPU. Every command uses this one matcher.
//!
//! A name is matched whole. `words.rs` takes it apart and drops what is known to be noise, and `product.rs` finds the
//! products that have exactly what is left. `lookup.rs` is the way in.

mod chip_table;
mod lookup;
mod product;
mod product_table;
mod words;

pub(crate) use lookup::{cpu_beside, cpu_of_product, gpu_named, gpu_names};
pub(crate) use product::products_of;
