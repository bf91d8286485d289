//! What the symbol of a kernel tells: its C++ name, its namespace, and which kernel of another build it is.

use std::fmt;
use std::sync::Arc;

/// A kernel's name as the compiler has mangled it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Symbol(Arc<str>);

/// nvcc names an anonymous namespace, and the scope of what is `static`, with one of these and hashes.
const HASHED_SCOPES: [&str; 2] = ["_GLOBAL__N_", "_INTERNAL_"];
/// With `-rdc`, a kernel that is private to its source has this before its symbol, then a length and a module's id.
const STATIC_PREFIX: &str = "__nv_static_";
/// A few bytes of a symbol can stand for a name of any length.
const LONGEST_NAME: usize = 256 << 10;
/// The templates of CUTLASS nest deeper than the demangler's default allows.
const DEEPEST_NESTING: u32 = 400;

impl Symbol {
    pub fn new(bytes: &[u8]) -> Self {
        // The strict check is several times as fast.
        Self(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), Arc::from))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The C++ name, or else the symbol itself.
    #[cfg(feature = "inspect")]
    pub fn demangled(&self) -> String {
        use cpp_demangle::{DemangleOptions, ParseOptions};
        let symbol = self.without_static_prefix();
        // A plain `f` would be read as the type `float`.
        if !symbol.starts_with("_Z") {
            return symbol.to_owned();
        }
        let parsing = ParseOptions::default().recursion_limit(DEEPEST_NESTING);
        let printing = DemangleOptions::new().recursion_limit(DEEPEST_NESTING);
        let mut name = BoundedText(String::with_capacity(2 * symbol.len()));
        match cpp_demangle::Symbol::new_with_options(symbol, &parsing) {
            Ok(parsed) if parsed.structured_demangle(&mut name, &printing).is_ok() => name.0,
            _ => symbol.to_owned(),
        }
    }

    /// The outermost C++ namespace that has a name.
    pub fn namespace(&self) -> Option<&str> {
        let mut rest = self.without_static_prefix().strip_prefix("_ZN")?;
        loop {
            let (name, after) = counted_name(rest)?;
            rest = after;
            if !HASHED_SCOPES.iter().any(|scope| name.starts_with(scope)) {
                // A name that no other follows is the kernel's own. An `L` marks the next one as `static`.
                return counted_name(rest.trim_start_matches('L')).map(|_| name);
            }
        }
    }

    /// 48 bits that are the same in every build of this kernel. Saved baselines hold them, so they must never change.
    pub fn id(&self) -> u64 {
        // FNV-1a
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = self.without_marks_of_its_build().bytes().fold(0xcbf2_9ce4_8422_2325, step);
        (hash ^ hash >> 48) & 0xffff_ffff_ffff
    }

    /// The hashes in private scopes change with the build's folder. And a header library may name an inner namespace
    /// after its version and the list of architectures, as in `CUB_200802_SM_750_800`.
    fn without_marks_of_its_build(&self) -> String {
        let (mut plain, mut rest) = (String::new(), self.without_static_prefix());
        while let Some(start) = rest.find('_') {
            plain += &rest[..start];
            rest = &rest[start..];
            if let Some(scope) = hashed_scope(&plain, rest) {
                plain.truncate(plain.trim_end_matches(|c: char| c.is_ascii_digit()).len());
                plain.extend(
                    scope.split('_').filter(|word| !word.bytes().all(|byte| byte.is_ascii_hexdigit())),
                );
                rest = &rest[scope.len()..];
            } else if starts_with_version(rest) {
                let before_length = plain.trim_end_matches(|c: char| c.is_ascii_uppercase() || c == '_');
                plain.truncate(before_length.trim_end_matches(|c: char| c.is_ascii_digit()).len());
                rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "_SM".contains(c));
            } else {
                plain.push('_');
                rest = &rest[1..];
            }
        }
        plain + rest
    }

    fn without_static_prefix(&self) -> &str {
        let after_module = || {
            let (length, rest) = self.0.strip_prefix(STATIC_PREFIX)?.split_once('_')?;
            rest.get(length.parse().ok()?..)?.strip_prefix('_')
        };
        after_module().unwrap_or(&self.0)
    }
}

/// A mangled name is its length and then its text. Gives that text, and what follows.
fn counted_name(mangled: &str) -> Option<(&str, &str)> {
    let digits = mangled.bytes().take_while(u8::is_ascii_digit).count();
    mangled[digits..].split_at_checked(mangled[..digits].parse().ok()?)
}

/// The name of the scope at the start of `rest`. Its length ends `before`, perhaps behind the digits of another name.
fn hashed_scope<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    /// Each has two hashes and a file's name in it.
    const SHORTEST: usize = 30;
    if !HASHED_SCOPES.iter().any(|scope| rest.starts_with(scope)) {
        return None;
    }
    let length = |digits: usize| before.get(before.len().checked_sub(digits)?..)?.parse::<usize>().ok();
    rest.get(..length(2).filter(|length| *length >= SHORTEST).or(length(3).filter(|length| *length < 200))?)
}

/// Such as `_200802_`.
fn starts_with_version(text: &str) -> bool {
    matches!(text.as_bytes().first_chunk::<8>(), Some([b'_', digits @ .., b'_']) if digits.iter().all(u8::is_ascii_digit))
}

struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbol(text: &str) -> Symbol {
        Symbol::new(text.as_bytes())
    }

    #[test]
    fn the_namespace_is_the_outermost_that_has_a_name() {
        for (text, namespace) in [
            ("_ZN6open3d4core6kernelEv", Some("open3d")),
            ("_ZN2nsL6hiddenEv", Some("ns")),
            ("_ZN36_GLOBAL__N__5d0ce1a7_4_k_cu_8c1e04f22ns1kEv", Some("ns")),
            ("_ZN36_GLOBAL__N__5d0ce1a7_4_k_cu_8c1e04f21kIfEEvv", None),
            ("__nv_static_25__5d0ce1a7_4_k_cu_8c1e04f2__ZN2ns1kEv", Some("ns")),
            ("_Z5saxpyifPfS_", None),
            ("plain", None),
            ("_ZN99", None),
        ] {
            assert_eq!(symbol(text).namespace(), namespace, "{text}");
        }
    }

    #[test]
    fn a_kernel_keeps_its_id_from_build_to_build() {
        for (left, right, is_same) in [
            (
                "_ZN3c1036_GLOBAL__N__5d0ce1a7_4_k_cu_8c1e04f21kEv",
                "_ZN3c1041_GLOBAL__N__00aa11bb_4_k_cu_77e1d2c3_43211kEv",
                true,
            ),
            (
                "_ZN36_GLOBAL__N__5d0ce1a7_4_k_cu_8c1e04f21kEv",
                "_ZN36_GLOBAL__N__5d0ce1a7_4_m_cu_8c1e04f21kEv",
                false,
            ),
            ("_ZN3cub21CUB_200802_SM_750_8004SortEv", "_ZN3cub18CUB_300001_SM_12004SortEv", true),
            ("_ZN3cub21CUB_200200_700_800_NS4SortEv", "_ZN3cub17CUB_200200_800_NS4SortEv", true),
            ("_ZN3cub17CUB_200200_800_NS4SortEv", "_ZN3cub17CUB_200200_800_NS4ScanEv", false),
            ("__nv_static_25__5d0ce1a7_4_k_cu_8c1e04f2__Z1kv", "_Z1kv", true),
            ("_Z1kILi64EEvv", "_Z1kILi32EEvv", false),
        ] {
            assert_eq!(symbol(left).id() == symbol(right).id(), is_same, "{left}");
        }
        // The value of FNV-1a for `a` is 0xaf63dc4c8601ec8c.
        assert_eq!(symbol("a").id(), 0xdc4c_8601_43ef);
    }
}
