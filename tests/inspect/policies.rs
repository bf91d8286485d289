//! `--policy`.

use std::process::Command;

use tempfile::TempDir;

use crate::common::{Run, driver, string, text, write};
use crate::forge::{linked, wheel};

const HEAD: &str = "[tool.offload-driver.inspect]\n";
const OPTIONAL: &str = "[[tool.offload-driver.inspect.optional]]\n";

fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let main = linked(&[("sm_75 sm_80 compute_80", "demo::k*3"), ("sm_80 compute_80", "flash::k*2")]);
    let files =
        [("demo/_C.abi3.so", main), ("demo/odd [\"*\"]/attention.so", linked(&[("sm_80 sm_90", "attend")]))];
    write(folder.path().join("demo.whl"), wheel("demo", "1", &files));
    folder
}

fn under(folder: &TempDir, name: &str, policy: impl AsRef<[u8]>) -> Command {
    write(folder.path().join(name), policy);
    let mut command = driver(["inspect", "demo.whl", "--policy", name]);
    command.current_dir(folder);
    command
}

#[test]
fn partial_is_a_warning_that_names_what_is_lacking() {
    let folder = project();
    let output = driver(["inspect", "demo.whl", "--gpu=T4"]).current_dir(&folder).run();
    let expected = "warning[gpu-partly-served]: demo 1 serves T4 (sm_75) only in part: it lacks 2 kernels of flash:: in demo/_C.abi3.so, and more\n";
    assert_eq!((output.status.code(), text(&output.stderr).as_str()), (Some(0), expected));
    driver(["inspect", "demo.whl", "--gpu=T4", "--deny=gpu-partly-served"]).current_dir(&folder).fails(1);
}

#[test]
fn the_printed_lines_settle_it() {
    let folder = project();
    let shown = driver(["inspect", "demo.whl", "--gpu=T4,B200"]).current_dir(&folder).ok();
    let required = format!("{HEAD}require = [\"T4\", \"B200\"]\n");
    assert!(under(&folder, "p.toml", &required).fails(1).contains("error[gpu-partly-served]"));
    let settled = required + &shown[shown.find(OPTIONAL).unwrap()..];
    let report = under(&folder, "p.toml", &settled).arg("--deny=warnings").json();
    assert_eq!(report["diagnostics"], serde_json::json!([]));
    let package = &report["packages"][0];
    assert_eq!([0, 1].map(|gpu| string(&package["gpus"][gpu]["verdict"])), ["native", "jit"]);
    // What it serves is a fact of the files.
    assert_eq!([&package["serves"][0]["gpu"], &package["serves"][0]["verdict"]], ["sm_75", "partial"]);
}

#[test]
fn each_key_narrows_what_is_optional() {
    let folder = project();
    let attention = format!("{OPTIONAL}files = \"attention.so\"\n");
    for (table, passes) in [
        ("kernels = \"flash::*\"", true),
        ("kernels = [\"flash::k0\", \"*k1()\"]", true),
        ("kernels = \"flash::k0\"", false),
        ("kernels = \"flash::*\"\nfiles = \"attention.so\"", false),
        ("files = \"demo\"\ngpus = [\"Tesla T4\"]", true),
        ("files = \"demo\"\ngpus = [\"V100\"]", false),
    ] {
        let policy = format!("{HEAD}require = [\"T4\"]\n{attention}{OPTIONAL}{table}\n");
        assert_eq!(under(&folder, "p.toml", policy).accepts(), passes, "{table}");
    }
    // Where nothing runs, nothing is optional.
    under(&folder, "p.toml", format!("{HEAD}require = \"V100\"\n{OPTIONAL}files = \"*\"\n")).fails(1);
}

#[test]
fn ptx_is_not_enough_for_the_gpus_under_native() {
    let folder = project();
    under(&folder, "p.toml", "require = [\"H100\"]\nnative = [\"A100\"]").ok();
    let errors = under(&folder, "p.toml", "native = [\"H100\"]").fails(1);
    assert!(errors.contains("no machine code for H100 (sm_90) in 3 kernels of demo::"), "{errors}");
}

#[test]
fn a_policy_is_read_as_people_save_it() {
    let folder = project();
    let plain =
        format!("[project]\nname = \"demo\"\n[tool.ruff]\nline-length = 9\n{HEAD}require = [\"T4\"] # née\n");
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [plain.clone().into(), format!("\u{feff}{}", plain.replace('\n', "\r\n")).into(), utf16] {
        let contents: Vec<u8> = contents;
        assert!(under(&folder, "pyproject.toml", contents).fails(1).contains("the policy requires this GPU"));
    }
}

#[test]
fn a_wrong_policy_is_refused_before_anything_is_judged() {
    let folder = project();
    for (name, policy, cause) in [
        ("p.toml", "require = [\"T4\"".to_owned(), "in line 1"),
        ("p.toml", "\nrequires = [\"T4\"]".to_owned(), "in line 2, unknown field `requires`"),
        ("p.toml", format!("{HEAD}require = 75"), "a string or a list of strings"),
        ("p.toml", format!("{HEAD}require = [\"T5\"]"), "`T5` is not a known GPU"),
        ("p.toml", format!("{OPTIONAL}file = \"a\""), "unknown field `file`"),
        ("p.toml", format!("{OPTIONAL}gpus = [\"T4\"]"), "neither `files` nor `kernels`"),
        ("p.toml", format!("{OPTIONAL}files = []"), "empty list of `files`"),
        ("p.toml", format!("{OPTIONAL}kernels = \"[a\""), "[a"),
        ("p.toml", format!("require = {}", "[".repeat(100_000)), "policy-invalid"),
        ("p.toml", "#".repeat(2 << 20), "limit-exceeded"),
        ("p.toml", String::new(), "no table"),
        ("pyproject.toml", "[tool.offload_driver.inspect]\nrequire = [\"T4\"]".to_owned(), "no table"),
    ] {
        let output = under(&folder, name, policy).run();
        assert!(text(&output.stderr).contains(cause), "{cause}: {output:?}");
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), String::new()));
    }
}

#[test]
fn a_glob_that_fits_nothing_is_reported() {
    let policy = format!("{OPTIONAL}files = [\"gone/*\", \"demo/*\"]\nkernels = [\"flash::*\", \"flsh::*\"]");
    let warnings = text(&under(&project(), "p.toml", policy).run().stderr);
    assert_eq!(warnings.matches("warning[policy-unmatched]").count(), 2, "{warnings}");
    assert!(warnings.contains("`gone/*` fits no file") && warnings.contains("`flsh::*` fits no kernel"));
}
