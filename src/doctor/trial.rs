//! Compiles a tiny kernel, so that a fault whose cause is not known is still caught.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use super::checks::Checked;
use crate::base::{Code, Diagnostic, Diagnostics, Environment, Severity, glued, in_time, kill_late_child};
use crate::discover::GlibcClash;
use crate::gpu::Vendor;
use crate::request::list::{self, Dialect};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_LOG: u64 = 1 << 20;
const LONGEST_LINE: usize = 300;

/// It includes the C library's mathematics, where hosts and toolkits clash most.
const KERNEL: &str = "#include <math.h>\n__global__ void root(float *x) { *x = sqrtf(*x); }\n";

/// Columns: words in a compiler's output, the cause, and what to do.
const KNOWN_CAUSES: [(&str, &str, &str); 8] = [
    ("unsupported GNU version", "its host gcc is too new", "name an older one with -ccbin or NVCC_CCBIN"),
    ("unsupported clang version", "its host clang is too new", "name an older one with -ccbin or NVCC_CCBIN"),
    (
        "Unsupported .version",
        "its cicc writes PTX that its ptxas cannot read",
        "install all parts of the toolkit from one release",
    ),
    (
        "Failed to preprocess host compiler",
        "it cannot run a host compiler",
        "install g++, or name one with -ccbin or NVCC_CCBIN",
    ),
    (
        "cannot execute",
        "its host compiler has no C++ front end",
        "install the g++ of the same release as gcc",
    ),
    (
        "'hip/hip_runtime.h' file not found",
        "ROCm has no include/hip",
        "install hip-dev (AMD's packages) or libamdhip64-dev (Debian)",
    ),
    (
        "cannot find ROCm device library",
        "it has no device library for the target",
        "install rocm-device-libs, or set HIP_DEVICE_LIB_PATH",
    ),
    (
        "__AMDGCN_WAVEFRONT_SIZE",
        "HIP 5's headers use a macro that clang 22 no longer defines",
        "use an older clang, or pass -D__AMDGCN_WAVEFRONT_SIZE=64 (32 for RDNA)",
    ),
];

pub(crate) enum Trial {
    Compiled,
    /// What the compiler printed.
    Failed(ExitStatus, String),
    /// It ended well, and left no object.
    WroteNothing,
    TimedOut,
    NotStarted(io::Error),
}

impl Trial {
    pub(super) fn run(environment: &Environment, checked: &Checked) -> Self {
        compile(environment, checked.setup.vendor, &trial_command(checked)).unwrap_or_else(Self::NotStarted)
    }

    pub(super) fn finding(&self) -> Option<Diagnostic> {
        let error =
            |cause: String| Code::TrialFailed.error(format!("a tiny kernel does not compile: {cause}"));
        Some(match self {
            Self::Compiled => return None,
            Self::WroteNothing => error("the compiler wrote no object".to_owned()),
            Self::TimedOut => error(format!("the compiler did not end in {} s", TIME_LIMIT.as_secs())),
            Self::NotStarted(cause) => error(format!("the compiler could not be started: {cause}")),
            Self::Failed(status, log) => {
                if let Some(clash) = GlibcClash::behind(log) {
                    return Some(clash.diagnostic(Severity::Error, Code::TrialFailed));
                }
                match KNOWN_CAUSES.iter().find(|(words, ..)| log.contains(words)) {
                    Some((_, cause, help)) => error((*cause).to_owned()).with_help(help),
                    None => {
                        error(first_error(log).unwrap_or_else(|| format!("the compiler failed ({status})")))
                    }
                }
            }
        })
    }
}

fn first_error(log: &str) -> Option<String> {
    let lines = || log.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines()
        .find(|line| ["error", "fatal"].iter().any(|word| line.to_lowercase().contains(word)))
        .or_else(|| lines().next())?;
    Some(line.chars().take(LONGEST_LINE).collect())
}

fn compile(environment: &Environment, vendor: Vendor, words: &[OsString]) -> io::Result<Trial> {
    let folder = tempfile::tempdir()?;
    let (source, text) = match vendor {
        Vendor::Nvidia => ("kernel.cu", KERNEL.to_owned()),
        Vendor::Amd => ("kernel.hip", format!("#include <hip/hip_runtime.h>\n{KERNEL}")),
    };
    let [source, object, log] = [source, "kernel.o", "log"].map(|name| folder.path().join(name));
    fs::write(&source, text)?;
    let mut command = environment.command(&words[0]);
    command.args(&words[1..]).arg("-c").arg(&source).arg("-o").arg(&object);
    // Nothing may be left behind, in a cache or among temporary files, and messages must be in English.
    command.env("TMPDIR", folder.path()).env("CCACHE_DISABLE", "1").env("LC_ALL", "C");
    let output = File::create(&log)?;
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
    let id = child.id();
    let Ok(status) = in_time(TIME_LIMIT, move || child.wait()).inspect_err(|_| kill_late_child(id)) else {
        return Ok(Trial::TimedOut);
    };
    let status = status?;
    if status.success() {
        return Ok(if object.exists() { Trial::Compiled } else { Trial::WroteNothing });
    }
    let mut printed = Vec::new();
    File::open(log)?.take(LONGEST_LOG).read_to_end(&mut printed)?;
    let own_folder = format!("{}/", folder.path().display());
    Ok(Trial::Failed(status, String::from_utf8_lossy(&printed).replace(&own_folder, "")))
}

/// The compiler as its tools run it, for the newest target alone.
fn trial_command(Checked { setup, toolchain, .. }: &Checked) -> Vec<OsString> {
    let mut words = vec![setup.compiler.path.clone().into_os_string()];
    let newest: Vec<_> =
        toolchain.iter().filter_map(|toolchain| toolchain.targets().last().copied()).collect();
    let dialect = if setup.is_nvcc() { Dialect::Nvcc } else { Dialect::Clang };
    words.extend(list::print(&newest, dialect, &mut Diagnostics::default()).into_iter().map(OsString::from));
    if setup.is_nvcc() {
        words.extend(setup.compiler.host.iter().flat_map(|host| ["-ccbin".into(), host.into()]));
        if setup.compiler.allows_any_host {
            words.push("-allow-unsupported-compiler".into());
        }
        return words;
    }
    let Some(toolchain) = toolchain.as_ref().filter(|toolchain| !toolchain.is_hipcc()) else { return words };
    words.extend(toolchain.enabling_flags().map(OsString::from));
    if let Some(cuda) = toolchain.toolkit() {
        words.extend([glued("--cuda-path=", &cuda.clang_root), glued("-B", &cuda.bin)]);
    }
    if let Some(rocm) = &toolchain.rocm {
        words.push(glued("--rocm-path=", &rocm.root));
        words.extend(rocm.unusual_device_libraries().map(|folder| glued("--rocm-device-lib-path=", folder)));
    }
    words
}
