//! The published schema is the command's, and real output fits it.

use serde_json::json;

use crate::common::{Run, driver, input, project};

#[test]
fn real_output_fits_the_published_schema() {
    let schema = driver(["generate", "schema"]).ok();
    crate::assert_current(&project("docs/schema.json"), &schema);
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    let lines = [
        "--offload-arch=sm_75,gfx1030 -MD --gpu=T4 k.cu",
        "--offload-arch=lto_80,compute_90 --compiler=nvcc -dc k.cu",
        "--offload-arch=sm_81 k.cu",
        "--cuda-version=banana k.cu",
        "resolve 8.0 gfx90a --to=cmake",
        "cover H100 MI300X",
        "inspect testdata/binaries missing --gpu=T4,gfx1030",
        "report testdata/released/record --gpu=A100",
        "archs",
        "toolkits",
        "explain",
        "generate cmake",
    ];
    for line in lines {
        for root in ["nothing", "linux"] {
            let report = driver(line.split(' '))
                .current_dir(project(""))
                .env("OFFLOAD_DRIVER_ROOT", input(root))
                .json();
            validator.validate(&report).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
    let plan = driver(["k.cu"]).json();
    for (field, wrong) in [
        ("/schema", json!(2)),
        ("/jobs/0/kind", json!("bake")),
        ("/targets/0/ptx", json!("yes")),
        ("/diagnostics", json!(null)),
    ] {
        let mut report = plan.clone();
        *report.pointer_mut(field).unwrap() = wrong;
        assert!(!validator.is_valid(&report), "{field}");
    }
}
