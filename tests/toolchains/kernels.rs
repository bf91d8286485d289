//! The kernels that `inspect` finds, against the vendors' own tools.

use std::collections::BTreeSet;

use regex::Regex;

use crate::common::{Run, items, string, strings};
use crate::kit::{Workspace, installed, nvcc};

/// Each kernel's symbol with each of its architectures.
fn ours(workspace: &Workspace, file: &str) -> BTreeSet<(String, String)> {
    let report = workspace.driver("inspect --kernels").arg(file).json();
    let pairs = |kernel| {
        let kernel: &serde_json::Value = kernel;
        strings(&kernel["archs"]).into_iter().map(move |arch| (string(&kernel["symbol"]), arch))
    };
    items(&report["kernels"]).iter().flat_map(pairs).collect()
}

fn of_cuobjdump(workspace: &Workspace, file: &str) -> BTreeSet<(String, String)> {
    let listing =
        workspace.command(installed("cuda-13.2/bin/cuobjdump")).args(["-symbols", "-ptx", file]).ok();
    let (mut kind, mut arch, mut pairs) = ("", "", BTreeSet::new());
    for line in listing.lines() {
        let words: Vec<&str> = line.split([' ', '\t', '(']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["Fatbin", "elf", "code:"] => kind = "sm",
            ["Fatbin", "ptx", "code:"] => kind = "compute",
            ["arch", "=", name] => arch = name.trim_start_matches("sm_"),
            ["STT_FUNC", _, "STO_ENTRY", symbol] | [".entry", symbol, ..] | [_, ".entry", symbol, ..] => {
                pairs.insert((symbol.to_owned(), format!("{kind}_{arch}")));
            }
            _ => {}
        }
    }
    pairs
}

#[test]
#[ignore = "needs real toolchains"]
fn three_libraries_have_the_kernels_that_cuobjdump_finds() {
    let workspace = Workspace::new();
    workspace
        .command("unzip")
        .args(["-q", &format!("{}/torch*.whl", installed("small-wheels")), "*.so*"])
        .ok();
    let curand = installed("cuda-12.9/targets/x86_64-linux/lib/libcurand.so");
    for library in [&curand, "torchvision/_C.so", "torchaudio/lib/libctc_prefix_decoder.so"] {
        let theirs = of_cuobjdump(&workspace, library);
        assert!(theirs.len() > 50, "{library}");
        assert_eq!(ours(&workspace, library), theirs, "{library}");
    }
}

#[test]
#[ignore = "needs real toolchains"]
fn rocrand_has_the_kernels_that_llvm_readelf_finds() {
    let workspace = Workspace::new();
    std::fs::copy(installed("rocrand-deb/usr/lib/x86_64-linux-gnu/librocrand.so.1"), workspace.path("f"))
        .unwrap();
    let extracted = workspace.command("llvm-objdump-22").args(["--offloading", "f"]).ok();
    let mut theirs = BTreeSet::new();
    for image in Regex::new(r"f\.\d+\.\S+amdhsa--(gfx\S+)").unwrap().captures_iter(&extracted) {
        let symbols = workspace.command("llvm-readelf-22").args(["--dyn-syms", &image[0]]).ok();
        let kernels = symbols.split_whitespace().filter_map(|word| word.strip_suffix(".kd"));
        theirs.extend(kernels.map(|symbol| (symbol.to_owned(), image[1].to_owned())));
    }
    assert!(theirs.len() > 500);
    assert_eq!(ours(&workspace, "f"), theirs);
}

#[test]
#[ignore = "needs real toolchains"]
fn a_device_link_keeps_its_kernels_ids_and_runs_later_gpus_through_the_objects_ptx() {
    let workspace = Workspace::new();
    let source = "namespace mesh { static __global__ void a() {} namespace { __global__ void b() {} } }\n\
                  static void launch() { mesh::a<<<1, 1>>>(); mesh::b<<<1, 1>>>(); }\nstatic void (*volatile keep)() = launch;\n";
    workspace.write("wide.cu", "__global__ void wide() {}");
    workspace.command(nvcc("12.9")).args(["-c", "-Xcompiler=-fPIC", "-arch=sm_75", "wide.cu"]).ok();
    for (folder, arch) in [("old", "sm_75"), ("new", "sm_80")] {
        workspace.write(&format!("{folder}/k.cu"), source);
        let line =
            format!("-rdc=true -arch={arch} -shared -Xcompiler=-fPIC {folder}/k.cu wide.o -o {folder}/k.so");
        workspace.command(nvcc("12.9")).args(line.split(' ')).ok();
    }
    let report = workspace.driver("inspect new/k.so --gpu=H100 --kernel=mesh::").json();
    let names: Vec<String> = items(&report["kernels"]).iter().map(|kernel| string(&kernel["name"])).collect();
    assert_eq!(names, ["mesh::(anonymous namespace)::b()", "mesh::a()"]);
    assert_eq!([&report["gpus"][0]["verdict"], &report["packages"][0]["gpus"][0]["verdict"]], ["jit", "jit"]);
    let plan = format!("--compiler={} --gpu=H100 -rdc=true -arch=sm_80 -shared new/k.cu", nvcc("12.9"));
    assert_eq!(workspace.driver(&plan).json()["gpus"][0]["verdict"], "jit");
    let errors = workspace.driver("inspect new/k.so --baseline=old/k.so").fails(1);
    assert!(errors.contains("sm_75 worse than the baseline does, as with 2 kernels of mesh::"), "{errors}");
}
