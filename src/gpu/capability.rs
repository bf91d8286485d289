//! Hardware features that source code may use, and the rule for which GPUs have each.

use std::ops::RangeInclusive;
use std::str::FromStr;

use AmdRule::{SinceGfx, WhereListed, WithImages};
use NvidiaRule::{SinceSm, WithSuffix};

use crate::base::{Code, Error, nearest, printed_as, series};

/// Which NVIDIA architectures have a capability.
pub(super) enum NvidiaRule {
    /// The architecture of this number, and every later one.
    SinceSm(u16),
    /// Only the `a` and `f` forms of these numbers: sm_90a, but not sm_90.
    WithSuffix(RangeInclusive<u16>),
}

/// Which AMD processors have a capability.
pub(super) enum AmdRule {
    /// Every processor from this major number on: 7 means gfx700 and later.
    SinceGfx(u8),
    /// Those whose row or generation in `processor_table.rs` lists it.
    WhereListed,
    /// Those from GCN on that have instructions for images.
    WithImages,
}

/// Makes the enum and its accessors from one table, so that a capability cannot lack a name or a rule.
macro_rules! capabilities {
    ($($variant:ident $name:literal $nvidia:expr, $amd:expr, $description:literal;)*) => {
        /// A hardware feature that source code guards on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Capability {
            $(#[doc = $description] $variant,)*
        }

        impl Capability {
            /// Every capability, oldest first.
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant),*].into_iter()
            }

            /// The name that `--require` takes, such as `atomic-add-f64`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)* }
            }

            pub(super) fn nvidia_rule(self) -> NvidiaRule {
                match self { $(Self::$variant => $nvidia,)* }
            }

            pub(super) fn amd_rule(self) -> AmdRule {
                match self { $(Self::$variant => $amd,)* }
            }
        }
    };
}

// Columns: variant, name, NVIDIA rule, AMD rule, description.
capabilities! {
    Breakpoint      "breakpoint"        SinceSm(11),           SinceGfx(6), "Breakpoints";
    AtomicGlobal32  "atomic-global-32"  SinceSm(11),           SinceGfx(6), "32-bit atomics on global memory";
    AtomicShared32  "atomic-shared-32"  SinceSm(12),           SinceGfx(6), "32-bit atomics on shared memory";
    AtomicGlobal64  "atomic-global-64"  SinceSm(12),           SinceGfx(6), "64-bit atomics on global memory";
    WarpVote        "warp-vote"         SinceSm(12),           SinceGfx(6), "Votes across a warp";
    AtomicShared64  "atomic-shared-64"  SinceSm(20),           SinceGfx(6), "64-bit atomics on shared memory";
    AtomicGeneric   "atomic-generic"    SinceSm(20),           SinceGfx(7), "32- and 64-bit atomics on generic addresses";
    AtomicAddF32    "atomic-add-f32"    SinceSm(20),           WhereListed, "f32 atomic add";
    ImageHandles    "image-handles"     SinceSm(30),           WithImages,  "Texture and surface handles";
    LargeGrid       "large-grid"        SinceSm(30),           SinceGfx(6), "More than 65,535 blocks in a grid's x dimension";
    AtomicBitwise64 "atomic-bitwise-64" SinceSm(32),           SinceGfx(6), "64-bit and, or and xor atomics";
    AtomicMinMax64  "atomic-min-max-64" SinceSm(32),           SinceGfx(6), "64-bit min and max atomics";
    Ldg             "ldg"               SinceSm(32),           WhereListed, "Loads through the read-only cache";
    Rotate32        "rotate-32"         SinceSm(32),           SinceGfx(6), "32-bit rotate in hardware";
    Fp16            "fp16"              SinceSm(53),           WhereListed, "fp16 arithmetic";
    AtomicAddF64    "atomic-add-f64"    SinceSm(60),           WhereListed, "f64 atomic add";
    ScopedAtomics   "scoped-atomics"    SinceSm(60),           SinceGfx(7), "Atomics scoped to a block or the system";
    Dp4a            "dp4a"              SinceSm(61),           WhereListed, "Dot products of four 8-bit integers";
    TensorCores     "tensor-cores"      SinceSm(70),           WhereListed, "Matrix instructions (MFMA or WMMA on AMD)";
    Bf16            "bf16"              SinceSm(80),           WhereListed, "bfloat16 instructions";
    Tf32            "tf32"              SinceSm(80),           WhereListed, "TensorFloat-32";
    AsyncCopy       "async-copy"        SinceSm(80),           WhereListed, "Asynchronous copies to shared memory";
    Fp8             "fp8"               SinceSm(89),           WhereListed, "fp8 conversions";
    Clusters        "clusters"          SinceSm(90),           WhereListed, "Thread block clusters";
    Tma             "tma"               SinceSm(90),           WhereListed, "Bulk copies by the tensor memory accelerator";
    Wgmma           "wgmma"             WithSuffix(90..=90),   WhereListed, "Warp-group matrix instructions";
    Tcgen05         "tcgen05"           WithSuffix(100..=110), WhereListed, "Fifth-generation tensor core instructions";
    Fp4BlockScaling "fp4-block-scaling" WithSuffix(100..=129), WhereListed, "Block-scaled FP4 matrix instructions";
}

printed_as!(Capability::name);

/// Reads a [`Capability::name`], in any letter case and with `_` or `-`.
impl FromStr for Capability {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        if let Some(capability) = Self::all().find(|capability| capability.name() == name) {
            return Ok(capability);
        }
        let known_names: Vec<&str> = Self::all().map(Self::name).collect();
        let help = match nearest(&name, &known_names, 2) {
            Some(nearest) => format!("did you mean {nearest}?"),
            None => format!("there are {}", series(&known_names, "and")),
        };
        Err(Code::Usage.error(format!("`{text}` is not a capability")).with_help(help).into())
    }
}
