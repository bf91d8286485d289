//! `--cuda-version` and `--rocm-version` with a range of releases.

use serde_json::json;

use crate::common::{Run, error_codes, items, string, write};
use crate::machines::{Root, said};

fn with_three_toolkits() -> Root {
    let root = Root::new();
    for (release, version) in [("11.8", 11080), ("12.6", 12060), ("13.0", 13000)] {
        root.add_cuda(&format!("usr/local/cuda-{release}"), version, "");
    }
    write(root.path("k.cu"), "");
    root
}

#[test]
fn a_list_must_build_with_every_known_release_whatever_is_installed() {
    for root in [Root::new(), with_three_toolkits()] {
        let resolve = |line: &str| root.driver(&format!("resolve {line}")).json();
        let report = resolve("sm_70,sm_90 --cuda-version=>=12.4,<13");
        assert_eq!(error_codes(&report), [""; 0]);
        assert_eq!(report["cuda"]["releases"], json!(["12.4", "12.5", "12.6", "12.8", "12.9"]));

        let too_old = said(&resolve("sm_90,sm_120 --cuda-version=>=12.4,<13"), "cuda-too-old");
        assert!(too_old.starts_with("CUDA 12.4, 12.5 and 12.6 cannot build sm_120"), "{too_old}");
        let too_new = said(&resolve("sm_70 --cuda-version=>=12.8,<13.2"), "cuda-too-new");
        assert!(too_new.starts_with("CUDA 13.0 and 13.1 cannot build sm_70"), "{too_new}");

        let left = resolve("sm_70,sm_80,sm_120 --to=cmake --skip-unsupported --cuda-version=>=12.6,<=13.0");
        assert_eq!(left["output"], "80");
    }
}

#[test]
fn each_form_of_a_requirement_is_read_and_a_bare_number_is_one_release() {
    let root = Root::new();
    for (range, releases) in [
        ("~12.4", json!(["12.4"])),
        ("=12.4", json!(["12.4"])),
        (">=12.4.1, <12.6", json!(["12.4", "12.5"])),
        (">12.6,<13", json!(["12.8", "12.9"])),
        ("^12.8", json!(["12.8", "12.9"])),
        ("12.4", json!(null)),
        ("12.4.1", json!(null)),
    ] {
        let report = root.driver("resolve sm_80").arg(format!("--cuda-version={range}")).json();
        assert_eq!(report["cuda"]["releases"], releases, "{range}");
    }
}

#[test]
fn a_range_without_a_known_release_is_refused_by_every_command() {
    let root = with_three_toolkits();
    for command in ["resolve sm_80", "cover A100", "archs", "toolkits", "doctor", "--offload-arch=sm_80 k.cu"]
    {
        for range in [">=99", ">12.6,<12.8", ">=13,<12"] {
            let report = root.driver(&format!("{command} --cuda-version={range}")).json();
            assert_eq!(error_codes(&report), ["cuda-release-unknown"], "{command} {range}");
        }
        assert!(
            root.driver(&format!("{command} --cuda-version=>=12.x.y")).fails(2).contains("a range such as")
        );
    }
    assert_eq!(
        error_codes(&root.driver("resolve gfx90a --rocm-version=>=99").json()),
        ["rocm-release-unknown"]
    );
}

#[test]
fn cover_and_archs_keep_what_every_release_builds() {
    let root = Root::new();
    // CUDA 11.7 has no sm_89, and the machine code of sm_86 runs on that GPU.
    assert_eq!(root.driver("cover L4 --to=torch --cuda-version=>=11.7,<13").ok(), "8.6+PTX\n");
    let archs = |options: &str| -> Vec<String> {
        items(&root.driver(&format!("archs {options}")).json()["archs"])
            .iter()
            .map(|arch| string(&arch["arch"]))
            .collect()
    };
    let mut nvidia = archs("--cuda-version=>=11.8,<=13.0");
    nvidia.retain(|arch| arch.starts_with("sm_"));
    assert_eq!(nvidia, ["sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90"]);
    let amd = archs("--rocm-version=>=6.2,<7");
    assert!(amd.contains(&"gfx1201".to_owned()) && !amd.contains(&"gfx950".to_owned()), "{amd:?}");
}

#[test]
fn a_list_for_amd_must_build_with_every_rocm() {
    let root = Root::new();
    let report = root.driver("resolve gfx942 --rocm-version=>=6.2,<7").json();
    assert_eq!(report["rocm"]["releases"], json!(["6.2", "6.3", "6.4"]));
    let refusal = root.driver("resolve gfx950 --rocm-version=>=6.2,<7").fails(1);
    assert!(refusal.contains("ROCm 6.2 and 6.3"), "{refusal}");
}

#[test]
fn a_plan_toolkits_and_doctor_count_only_what_is_installed_in_the_range() {
    let root = with_three_toolkits();
    let ask = |command: &str, range: &str| root.driver(&format!("{command} --cuda-version={range}")).json();
    assert_eq!(ask("--offload-arch=sm_80 -c k.cu", ">=12.4,<13")["cuda"]["version"], "12.6");
    let toolkits = ask("toolkits", ">=12");
    let versions: Vec<String> =
        items(&toolkits["toolkits"]).iter().map(|found| string(&found["version"])).collect();
    assert_eq!(versions, ["13.0", "12.6"]);
    assert_eq!(ask("doctor", "<12")["tools"][0]["cuda"], "11.8");

    for command in ["--offload-arch=sm_80 -c k.cu", "toolkits", "doctor"] {
        let refusal = said(&ask(command, ">=12.8,<13"), "cuda-not-found");
        assert!(
            ["11.8", "12.6", "13.0"].iter().all(|release| refusal.contains(release)),
            "{command}: {refusal}"
        );
    }
}
