//! From names and releases to the architectures of the catalogue.

use super::resolving::Pipeline;
use crate::base::{Code, Diagnostic, Diagnostics, Origin, Reported};
use crate::gpu::{Arch, Vendor, clang, gpu_named, gpu_names, known_releases};
use crate::request::Options;
use crate::request::list::Item;
use crate::resolve::check_releases;

impl Pipeline<'_> {
    pub fn archs(&self, names: &[&str], diagnostics: &mut Diagnostics) -> Result<Vec<Arch>, Reported> {
        let mut archs = if names.is_empty() { Arch::all().collect() } else { Vec::new() };
        for name in names.iter().flat_map(|list| gpu_names(list)) {
            let named = archs_named(name).map_err(|error| error.at(&Origin::new(name)));
            archs.extend(diagnostics.take(named).unwrap_or_default());
        }
        let check = |vendor| check_releases(vendor, self.options.releases_of(vendor)?);
        diagnostics.extend(Vendor::ALL.into_iter().filter_map(check));
        diagnostics.stop_on_errors()?;
        archs.retain(|&arch| passes_filters(arch, &self.options));
        if archs.is_empty() {
            diagnostics.push(Code::NoTargets.warning("no architecture passes the filters"));
        }
        Ok(archs)
    }
}

fn passes_filters(arch: Arch, options: &Options) -> bool {
    let is_in_releases = match options.releases_of(arch.vendor()) {
        Some(wanted) => {
            let known = known_releases(arch.vendor()).into_iter().filter(|&release| wanted.contains(release));
            known.chain(wanted.single()).all(|release| arch.is_built_by(release))
        }
        None => options.cuda_version.is_none() && options.rocm_version.is_none(),
    };
    is_in_releases
        && options.compiler_version.is_none_or(|major| arch.is_taken_by(clang::nearest(major)))
        && options.require.iter().all(|&capability| arch.has(capability))
}

/// An item of a list in any spelling, or a product's name.
fn archs_named(name: &str) -> Result<Vec<Arch>, Diagnostic> {
    let cannot_be_product =
        ["sm_", "compute_", "lto_", "gfx"].iter().any(|start| name.to_lowercase().starts_with(start));
    let items = match Item::parse(name) {
        Ok(items) => items,
        Err(error) if cannot_be_product => return Err(error),
        Err(_) => Vec::new(),
    };
    let archs: Vec<Arch> = items.into_iter().filter_map(Item::target).map(|target| target.arch()).collect();
    if archs.is_empty() {
        return Ok(vec![gpu_named(name)?]);
    }
    let Some(unknown) = archs.iter().filter_map(|arch| arch.sm()).find(|sm| !sm.is_known()) else {
        return Ok(archs);
    };
    // `4090` also reads as a number of CMake's.
    match gpu_named(name) {
        Ok(gpu) if gpu.is_known() && !cannot_be_product => Ok(vec![gpu]),
        _ => Err(unknown.unknown(name)),
    }
}
