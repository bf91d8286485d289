//! `inspect --kernels`.

use super::table::{BAD, BOLD, NAME, styled};
use crate::base::{file_size, join, printable, series};
use crate::verdict::Kernel;

/// Under each file, the kernels that have the same architectures stand together. A name is never cut or wrapped, so
/// that it can be searched for.
pub(crate) fn listing(kernels: &[Kernel]) -> String {
    let is_same_block = |left: &Kernel, right: &Kernel| {
        (left.path(), left.missing().is_empty()) == (right.path(), right.missing().is_empty())
    };
    join(kernels.chunk_by(is_same_block).map(of_file), "\n")
}

fn of_file(kernels: &[Kernel]) -> String {
    let mut text = styled(BOLD, printable(kernels[0].path())) + "\n";
    let mut sorted: Vec<&Kernel> = kernels.iter().collect();
    sorted.sort_by_key(|kernel| kernel.archs());
    for alike in
        sorted.chunk_by(|left, right| (left.archs(), left.missing()) == (right.archs(), right.missing()))
    {
        text += &format!("  {}", styled(NAME, printable(&join(alike[0].archs(), " "))));
        if !alike[0].missing().is_empty() {
            text +=
                &format!(", {}", styled(BAD, format!("missing on {}", series(alike[0].missing(), "and"))));
        }
        text.push('\n');
        for kernel in alike {
            text += &format!("  {:>10}  {}\n", file_size(kernel.bytes()), printable(kernel.name()));
        }
    }
    text
}
