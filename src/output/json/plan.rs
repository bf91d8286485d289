//! The host passes and jobs of a plan.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::rc::Rc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::resolution::as_map;
use super::simple::{VendorName, all_utf8, utf8};
use crate::base::Diagnostic;
use crate::gpu::Vendor;
use crate::plan::{Defines, Job};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Host")]
pub(super) struct HostRecord {
    vendor: VendorName,
    defines: IndexMap<String, String>,
}

impl HostRecord {
    pub fn new(vendor: Vendor, defines: &Defines) -> Self {
        Self { vendor: vendor.into(), defines: as_map(defines) }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Job")]
pub(super) struct JobRecord {
    #[schemars(extend("enum" = ["device-compile", "assemble", "package", "host-compile", "compile", "link"]))]
    kind: String,
    /// The plain name of the program that does the work, whatever stands before it in `argv`.
    tool: String,
    arch: Option<String>,
    #[schemars(with = "Vec<String>")]
    argv: Vec<Rc<str>>,
    /// Variables to set on top of the caller's.
    env: IndexMap<String, String>,
    inputs: Vec<String>,
    /// Their folders must exist before the job runs.
    outputs: Vec<String>,
    depfile: Option<String>,
}

impl JobRecord {
    /// Most words stand in every job, so `words` keeps one copy of each.
    pub fn new<'a>(job: &'a Job, words: &mut HashMap<&'a OsStr, Rc<str>>) -> Result<Self, Diagnostic> {
        let mut env = IndexMap::new();
        for (name, value) in job.env() {
            env.insert(name.to_owned(), utf8(value)?);
        }
        let mut argv = Vec::with_capacity(job.argv().len());
        for word in job.argv() {
            argv.push(match words.entry(word) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(utf8(word)?.into()).clone(),
            });
        }
        Ok(Self {
            kind: job.kind().to_string(),
            tool: job.tool().to_owned(),
            arch: job.arch().map(|arch| arch.to_string()),
            argv,
            env,
            inputs: all_utf8(job.inputs())?,
            outputs: all_utf8(job.outputs())?,
            depfile: job.depfile().map(utf8).transpose()?,
        })
    }
}
