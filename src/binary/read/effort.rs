//! How much time is spent on a file.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Only the usual sections, which is all that a linker looks at.
    UsualSections,
    /// Data is searched too, and each fatbin or bundle is asked for its kernels.
    WholeFile,
    /// Each of their images is asked, for a listing of the kernels.
    EveryKernel,
}
