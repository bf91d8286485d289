//! The formats of GPU code, and the host files that embed it.

pub(super) mod bundle;
pub(super) mod cubin;
pub(super) mod elf_header;
pub(super) mod fatbin;
pub(super) mod host_file;
pub(super) mod imports;
pub(super) mod kpack;
pub(super) mod label;
pub(super) mod lone_elf;
pub(super) mod offload_binary;
pub(super) mod preview;
pub(super) mod ptx;
pub(super) mod sampling;
pub(super) mod sections;
pub(super) mod sweep;
pub(super) mod symbols;
