//! The GPUs of this machine, which is what `native` means.

mod amd;
mod gpus;
mod libcuda;
mod nvidia;
mod visible;

pub(crate) use gpus::{NoGpu, drop_native_without_gpu, find_gpus, replace_native};
pub(crate) use nvidia::driver_version;
