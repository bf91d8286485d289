//! What the driver and the CPU change about a verdict, for a file and for a plan.

use crate::common::{Run, driver, string, write};
use crate::forge::{self, bytes, fatbin, patched, read};

fn verdict(contents: Vec<u8>, platform: &str) -> String {
    let judgement = read(contents).judge_on(platform.parse().unwrap());
    format!("{}: {}: {}", judgement.verdict(), judgement.reason(), judgement.help().unwrap_or_default())
}

#[test]
fn each_rule_holds_for_a_file() {
    let for_arm = || patched(bytes("two-sources.so"), 18, &[183]);
    let of_cuda_11 = |minor: u8| patched(forge::cubin(75, &["k".to_owned()]), 20, &[110 + minor]);
    for (contents, platform, start, part) in [
        (bytes("zstd.cuda12.fatbin"), "A100@535.104.05", "no", "550 or newer"),
        (bytes("zstd.cuda12.fatbin"), "A100@550.54.14", "native", ""),
        (bytes("lz4.fatbin"), "A100@535.104.05", "native", ""),
        (bytes("lz4.fatbin"), "V100@580.65.06", "native", ""),
        (bytes("lz4.fatbin"), "V100@590.44.01", "no", "580 is the last driver branch"),
        (of_cuda_11(8), "T4@450.51.06", "no", "needs driver 450.80.02"),
        (of_cuda_11(8), "T4@451.48", "no", "needs driver 450.80.02"),
        (of_cuda_11(8), "T4@450.80.02", "native", ""),
        (of_cuda_11(8), "T4@450", "native", ""),
        (of_cuda_11(0), "T4@450.51.06", "native", ""),
        (fatbin("sm_35"), "K40@495.29", "no", "470 is the last"),
        (fatbin("sm_100"), "B200@535.104.05", "no", "570 or newer"),
        (fatbin("sm_100"), "B200@570.26", "native", ""),
        (fatbin("sm_80"), "Orin@13.2", "native", ""),
        (fatbin("sm_80"), "Orin@13.1", "no", "from CUDA 13.2 on"),
        (fatbin("sm_89"), "Orin@13.2", "no", ""),
        (bytes("zstd.cuda12.fatbin"), "Jetson Thor", "native", "sm_101"),
        (fatbin("sm_100"), "Jetson Thor@13.2", "no", ""),
        (bytes("lz4.fatbin"), "Orin@540.4.0", "jit", "PTX ISA 8.4"),
        (bytes("lz4.fatbin"), "Orin@540.3.0", "no", "PTX ISA 8.4"),
        (forge::library(1, &[(1, "sm_120")]), "DGX Spark", "no", "built for x86_64"),
        (forge::library(1, &[(1, "sm_120")]), "sm_121", "native", ""),
        (bytes("two-sources.so"), "g5g.xlarge", "no", "aarch64"),
        (forge::library(1, &[(1, "sm_100")]), "a4x-highgpu-4g", "no", "aarch64"),
        (bytes("two-sources.so"), "GH200", "no", "aarch64"),
        (for_arm(), "GH200", "partial", ""),
        (bytes("mislinked.so"), "H100", "no", "the device link may be the cause"),
        (bytes("mislinked.so"), "A100", "no", "add --offload-arch=sm_80"),
        (bytes("openmp"), "T4", "native", ""),
        (bytes("openmp"), "gfx1030", "native", ""),
    ] {
        let line = verdict(contents, platform);
        assert!(line.starts_with(start) && line.contains(part), "{platform}: {line}");
    }
}

#[test]
fn a_wheel_is_for_the_cpu_in_its_name() {
    let folder = tempfile::tempdir().unwrap();
    for (cpu, runs) in [("x86_64", false), ("aarch64", true)] {
        let wheel = forge::wheel("k", "1", &[("k.fatbin", fatbin("sm_120"))]);
        let path = write(folder.path().join(format!("k-1-py3-none-linux_{cpu}.whl")), wheel);
        assert_eq!(driver(["inspect", "--gpu=DGX Spark"]).arg(path).accepts(), runs);
    }
}

#[test]
fn each_rule_holds_for_a_plan() {
    for (flags, gpu, expected) in [
        ("--compiler=nvcc --cuda-version=12.9 -arch=sm_80 -compress-mode=size", "A100@535.104.05", "no"),
        (
            "--compiler=nvcc --cuda-version=12.9 -arch=sm_80 -Xfatbin=-compress-mode=size",
            "A100@535.104.05",
            "no",
        ),
        ("--compiler=nvcc --cuda-version=12.9 -arch=sm_80 -compress-mode=speed", "A100@535.104.05", "native"),
        ("--cuda-version=12.9 --offload-arch=sm_70", "V100@590.44.01", "no"),
        ("--cuda-version=12.9 --offload-arch=sm_100", "B200@535.104.05", "no"),
        ("--cuda-version=13.2 --offload-arch=sm_80", "Orin", "native"),
        ("--cuda-version=13.1 --offload-arch=sm_80", "Orin", "jit"),
        ("--cuda-version=13.0 --offload-arch=sm_121 --target=x86_64-linux-gnu", "DGX Spark", "no"),
        ("--cuda-version=13.0 --offload-arch=sm_121 --target=aarch64-linux-gnu", "DGX Spark", "native"),
    ] {
        let report = driver(flags.split(' ')).args(["-c", "k.cu", "--gpu", gpu]).json();
        assert_eq!(string(&report["gpus"][0]["verdict"]), expected, "{flags} on {gpu}");
    }
}
