//! What holds for any package.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::common::{Run, driver, error_codes, items, write};
use crate::forge::{bytes, elf, fatbin, source, wheel};

const IMAGES: [&str; 9] =
    ["sm_70", "sm_75", "sm_80", "compute_80", "sm_87", "sm_90", "sm_90a", "sm_100a", "sm_120"];
const FILES: [&str; 6] = [
    "demo/_C.so",
    "demo/k_cuda118.so",
    "demo/k_cuda130.so",
    "demo/k_sm80.so",
    "demo/k_sm90.so",
    "demo.libs/libx-0a1b2c3d.so",
];
const KERNELS: [&str; 4] = ["demo::k*2", "other::k demo::k0", "plain", ""];
const GPUS: &str = "--gpu=V100,T4@470.57.02,A100@535.104.05,Orin@13.2,H100,B200,gfx1030";
const OPTIONS: [&str; 8] = [
    "--kernels",
    "--kernel=demo",
    "--files",
    "--strict",
    "--deny=warnings",
    "--gpu=L4",
    "--baseline=saved.json",
    "--policy=policy.toml",
];

fn any_fatbin() -> impl Strategy<Value = Vec<u8>> {
    let list = || subsequence(&IMAGES[..], 1..4).prop_map(|images| images.join(" "));
    prop_oneof![
        6 => (list(), select(&KERNELS[..])).prop_map(|(list, kernels)| source(&list, kernels)),
        // Of images that are this large, all but the first are opened only for a listing.
        1 => list().prop_map(|list| source(&list, &"k".repeat(260 << 10))),
        1 => list().prop_map(|list| fatbin(&list)),
        // These are of CUDA 12 and 13.
        2 => select(&["lz4.fatbin", "zstd.fatbin", "zstd.cuda12.fatbin", "plain.fatbin"][..]).prop_map(bytes),
    ]
}

fn any_library() -> impl Strategy<Value = Vec<u8>> {
    let section = select(&[".nv_fatbin", ".nv_fatbin", ".rodata"][..]);
    (vec(any_fatbin(), 1..4), section).prop_map(|(fatbins, section)| elf(&[(section, &fatbins.concat())]))
}

fn any_wheel() -> impl Strategy<Value = Vec<u8>> {
    (subsequence(&FILES[..], 1..4), vec(any_library(), 3)).prop_map(|(names, libraries)| {
        wheel("demo", "1", &names.into_iter().zip(libraries).collect::<Vec<_>>())
    })
}

/// All that a report says of the package, for the GPUs of `GPUS`.
fn facts(report: &Value) -> Value {
    let package = &report["packages"][0];
    json!([
        package["minimum_driver"],
        package["serves"],
        package["kernel_groups"],
        items(&package["gpus"])[..7],
        items(&report["gpus"])[..7]
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_option_changes_a_verdict_and_a_package_passes_against_its_own_json(
        contents in any_wheel(),
        mixes in vec(subsequence(&OPTIONS[..], 1..=OPTIONS.len()), 2),
        version in select(&["450.51.06", "12.2", "580.65.06"][..]),
    ) {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path().join("demo.whl"), contents);
        write(folder.path().join("policy.toml"), "require = [\"T4\"]\nnative = [\"H100\"]");
        let report = |options: &[&str]| driver(["inspect", "demo.whl"]).args(options).current_dir(&folder).json();
        let (bare, plain) = (report(&[]), report(&[GPUS]));
        write(folder.path().join("saved.json"), bare.to_string());

        for mix in mixes {
            let mixed = report(&[&[GPUS], &mix[..]].concat());
            prop_assert_eq!(facts(&mixed), facts(&plain), "{:?}", mix);
            prop_assert!(!error_codes(&mixed).contains(&"gpu-lost".to_owned()), "{:?}", mix);
        }
        let with_driver = report(&["--driver", version, "--baseline=saved.json"]);
        prop_assert_eq!(&with_driver["packages"], &bare["packages"]);
        prop_assert_eq!(error_codes(&with_driver), [""; 0]);
    }
}
