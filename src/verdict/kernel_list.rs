//! `--kernels`: each kernel by its name, with the GPUs that lack it.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::fleet::NamedGpu;
use super::nvidia_driver::toolkit_of_file;
use super::service::service;
use super::survey::Survey;
use crate::base::{Code, Diagnostic, Origin, counted};
use crate::binary::{Container, GpuCode, GpuFile, Symbol, Workers};
use crate::gpu::{Arch, Cpu};

/// Demangling a name takes about as long as unpacking this many bytes.
const COST_OF_NAME: u64 = 32 << 10;

/// A kernel of one file.
#[derive(Clone, Debug)]
pub struct Kernel {
    name: String,
    symbol: String,
    path: String,
    archs: Vec<String>,
    bytes: u64,
    missing: Vec<Arch>,
}

impl Kernel {
    /// Its C++ name, or its symbol if that is no mangled name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its name in the file.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// That of its file.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Those of the images that have it, such as `sm_80` and `compute_90`.
    pub fn archs(&self) -> &[String] {
        &self.archs
    }

    /// Its machine code and its PTX in all images, once they are unpacked.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The named GPUs for which no image of it can be loaded.
    pub fn missing(&self) -> &[Arch] {
        &self.missing
    }
}

/// The kernels whose names hold one of `texts`, or all if there is none. Those that a GPU lacks come first. Where
/// kernels are picked, the diagnostics say which of them do not run.
pub(crate) fn list_kernels(
    survey: &Survey<'_>,
    gpus: &[NamedGpu],
    texts: &[String],
) -> (Vec<Kernel>, Vec<Diagnostic>) {
    let (mut kernels, mut failures) = (Vec::new(), vec![(0, String::new()); gpus.len()]);
    let workers = Workers::for_this_machine();
    for judge in &survey.judges {
        // A kernel need not run in a file that is not loaded on that GPU.
        let loaded_files = |gpu: &NamedGpu| -> HashSet<&str> {
            let passed_over: HashSet<&str> = judge.passed_over(gpu.platform).into_iter().collect();
            let is_meant = survey.is_meant_for(judge, gpu.platform.gpu);
            judge
                .package
                .files()
                .map(GpuFile::path)
                .filter(|path| is_meant && !passed_over.contains(path))
                .collect()
        };
        let loaded: Vec<HashSet<&str>> = gpus.iter().map(loaded_files).collect();
        for member in &judge.package.files {
            let (file, runs_on) = (&member.file, loader(&member.file, judge.package.cpu_of(member), gpus));
            let symbols: Vec<&Symbol> = file.kernels.listed().map(|(symbol, ..)| symbol).collect();
            let names = workers.map(&symbols, |_| COST_OF_NAME, |symbol| symbol.demangled());
            for ((symbol, listed, container), name) in file.kernels.listed().zip(names) {
                if !texts.is_empty()
                    && !texts.iter().any(|text| name.contains(text) || symbol.as_str() == text)
                {
                    continue;
                }
                let mut missing = IndexSet::new();
                for (number, gpu) in
                    gpus.iter().enumerate().filter(|(number, _)| !runs_on(container.as_ref(), *number))
                {
                    missing.insert(gpu.platform.gpu);
                    if loaded[number].contains(file.path()) {
                        failures[number] = (failures[number].0 + 1, member.name.clone());
                    }
                }
                let archs: IndexSet<String> = listed.codes.iter().map(GpuCode::name).collect();
                kernels.push(Kernel {
                    name,
                    symbol: symbol.as_str().to_owned(),
                    path: file.path().to_owned(),
                    archs: archs.into_iter().collect(),
                    bytes: listed.bytes,
                    missing: missing.into_iter().collect(),
                });
            }
        }
    }
    let mut diagnostics = unmatched(&kernels, gpus, texts);
    for (gpu, (count, file)) in
        gpus.iter().zip(failures).filter(|(_, (count, _))| *count > 0 && !texts.is_empty())
    {
        let message =
            format!("{} lacks {} of --kernel, such as in {file}", gpu.label(), counted(count, "kernel"));
        diagnostics.push(Code::GpuNotServed.error(message));
    }
    kernels.sort_by(|left, right| order_of(left).cmp(&order_of(right)));
    (kernels, diagnostics)
}

fn order_of(kernel: &Kernel) -> (bool, &str, &str) {
    (kernel.missing.is_empty(), &kernel.path, kernel.name.strip_prefix("void ").unwrap_or(&kernel.name))
}

/// Tells whether a container of `file` can be loaded on the GPU of this number.
fn loader(file: &GpuFile, cpu: Option<Cpu>, gpus: &[NamedGpu]) -> impl Fn(Option<&Container>, usize) -> bool {
    let is_open = |gpu: &NamedGpu| {
        gpu.platform.obstacle(cpu, toolkit_of_file(file, gpu.platform.gpu.vendor())).is_none()
    };
    let platforms: Vec<_> = gpus.iter().map(|gpu| is_open(gpu).then_some(gpu.platform)).collect();
    move |container, number| {
        container.zip(platforms[number]).is_some_and(|(own, platform)| service(own, platform).runs())
    }
}

/// A check for a kernel that is not there must not pass.
fn unmatched(kernels: &[Kernel], gpus: &[NamedGpu], texts: &[String]) -> Vec<Diagnostic> {
    let is_matched =
        |text: &String| kernels.iter().any(|kernel| kernel.name.contains(text) || kernel.symbol == *text);
    let complaint = |text: &String| {
        let warning = Code::KernelNotFound.warning(format!("no kernel has `{text}` in its name"));
        (if gpus.is_empty() { warning } else { warning.promoted() }).at(&Origin::assignment("--kernel", text))
    };
    texts.iter().filter(|text| !is_matched(text)).map(complaint).collect()
}
