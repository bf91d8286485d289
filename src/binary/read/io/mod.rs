//! Bytes: bounded reading from files, memory and compressed streams.

pub(super) mod budget;
pub(super) mod codec;
pub(super) mod decompress;
pub(super) mod fault;
pub(super) mod region;
pub(super) mod stream;
pub(super) mod workers;
