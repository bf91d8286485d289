//! The GPUs of this machine, which is what `native` means.

mod amd;
mod gpus;
mod isolated;
mod libcuda;
mod nvidia;
mod replace;
mod visible;

pub(crate) use gpus::{NoGpu, find_gpus};
pub(crate) use nvidia::driver_version;
pub(crate) use replace::{drop_native_without_gpu, replace_native};
