//! The library's doors, and nothing else. The command goes through the same ones.

pub mod build;
mod doors;
mod driver;
#[cfg(feature = "json")]
mod editing;
#[cfg(feature = "inspect")]
pub mod inspect;
mod results;
#[cfg(feature = "run")]
mod running;

pub use driver::Driver;
pub use results::{Catalogue, Inventory, Resolution};
