//! What each build tool will use.

use schemars::JsonSchema;
use serde::Serialize;

use super::simple::VendorName;
use crate::gpu::Vendor;
use crate::request::BuildTool;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Tool")]
pub(crate) struct ToolRecord {
    /// `cmake`, `torch`, `make` or `cargo`. Null for a toolkit that none of them finds.
    tool: Option<&'static str>,
    vendor: VendorName,
    compiler: String,
    /// The variable or the kind of place that leads the tool to it.
    found_by: String,
    cuda: Option<String>,
    rocm: Option<String>,
    /// The host compiler of nvcc.
    host_compiler: Option<String>,
    /// Whether a tiny kernel compiled.
    compiles: bool,
}

#[cfg(feature = "run")]
impl ToolRecord {
    pub fn new(check: &crate::doctor::ToolCheck) -> Self {
        let release_of = |vendor| {
            if check.vendor == vendor { check.release.map(|release| release.to_string()) } else { None }
        };
        Self {
            tool: check.tool.map(BuildTool::name),
            vendor: check.vendor.into(),
            compiler: check.compiler.display().to_string(),
            found_by: check.found_by.clone(),
            cuda: release_of(Vendor::Nvidia),
            rocm: release_of(Vendor::Amd),
            host_compiler: check.host.as_ref().map(|host| host.path.display().to_string()),
            compiles: check.compiles,
        }
    }
}
