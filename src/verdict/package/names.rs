//! What the names of files, packages and namespaces tell.

/// A namespace of such a name is not a package's own, even if the package has the word in its name.
const COMMON_WORDS: [&str; 9] = ["amd", "cuda", "gpu", "hip", "kernel", "kernels", "nvidia", "ops", "rocm"];
/// auditwheel writes so many digits of a hash into the name of each library that it copies, and delvewheel more.
const SHORTEST_HASH: usize = 8;

/// Whether `namespace` is the package's whole name or one of its words: `cusparselt` in `nvidia-cusparselt-cu12`.
pub(super) fn is_named_like_package(namespace: &str, package: &str) -> bool {
    let namespace = letters_and_digits(namespace);
    let mut words = package.split(|c: char| !c.is_alphanumeric()).chain([package]).map(letters_and_digits);
    !COMMON_WORDS.contains(&namespace.as_str())
        && words.any(|word| word == namespace || word.strip_prefix("lib") == Some(&namespace))
}

/// The same for a library: `cublasLt` in `lib/libcublasLt.so.12`.
pub(super) fn is_named_like_file(namespace: &str, path: &str) -> bool {
    is_named_like_package(namespace, &letters_and_digits(stem_of(path)))
}

/// Whether it is a library of another project that a tool has copied into the wheel, such as `libz-1a2b3c4d.so.1`.
pub(super) fn is_bundled(path: &str, package: &str) -> bool {
    let stem = stem_of(path);
    let has_hash = file_name(path).split(['-', '.']).skip(1).any(is_hash);
    has_hash
        && !stem
            .split('_')
            .chain([stem])
            .any(|word| is_named_like_package(word.trim_start_matches("lib"), package))
}

/// What stays of a file's name from one release, or one version of Python, to the next.
pub(in crate::verdict) fn without_hash_and_numbers(path: &str) -> String {
    let words = path.split(['-', '.', '/']).filter(|word| !is_hash(word));
    words.flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect()
}

/// The file's name up to its first dot or dash.
fn stem_of(path: &str) -> &str {
    file_name(path).split(['.', '-']).next().unwrap_or_default()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_hash(word: &str) -> bool {
    word.len() >= SHORTEST_HASH && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn letters_and_digits(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A number after one of these words is an architecture.
const BEFORE_ARCHITECTURE: [&str; 4] = ["sm", "compute", "cc", "gfx"];
/// A number after one of these is a release: `_cuda124`, `cu12`, `rocm6.3`, `.so.12`.
const BEFORE_RELEASE: [&str; 5] = ["cuda", "cu", "rocm", "hip", "so"];

/// `own_numbers` are those of the architectures in the file. They need no word before them, as in `k_80.cubin`.
pub(super) fn without_architecture(path: &str, own_numbers: &[String]) -> String {
    let mut bare = path.to_lowercase();
    for setting in ["-xnack+", "-xnack-", "-sramecc+", "-sramecc-"] {
        bare = bare.replace(setting, "");
    }
    let is_architecture = |word: &str, number: &str| {
        BEFORE_ARCHITECTURE.contains(&word) || own_numbers.iter().any(|own| own == number)
    };
    without_numbers(&bare, is_architecture)
}

pub(super) fn without_release(path: &str) -> String {
    without_numbers(&path.to_lowercase(), |word, _| BEFORE_RELEASE.contains(&word))
}

/// `is_meant` gets each number and the word before it. Such a number becomes a `*`, with its further parts and a
/// suffix of one letter.
fn without_numbers(path: &str, is_meant: impl Fn(&str, &str) -> bool) -> String {
    let (mut bare, mut rest) = (String::new(), path);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, number) = rest.split_at(start);
        let is_separator = |c: char| matches!(c, '_' | '-' | '.');
        let word =
            before.strip_suffix(is_separator).unwrap_or(before).rsplit(|c: char| !c.is_alphabetic()).next();
        let continues_number = bare.ends_with('*') && matches!(before, "." | "_");
        rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
        if continues_number {
            continue;
        }
        bare += before;
        let digits = &number[..number.len() - rest.len()];
        if is_meant(word.unwrap_or_default(), digits) {
            bare.push('*');
            rest = rest
                .strip_prefix(['a', 'c', 'f'])
                .filter(|after| !after.starts_with(char::is_alphabetic))
                .unwrap_or(rest);
        } else {
            bare += digits;
        }
    }
    bare + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_is_a_packages_own_by_a_word_of_its_name() {
        for (namespace, package, is_own) in [
            ("sparse", "vendor-sparse-cu12", true),
            ("FastKnn", "fast_knn", true),
            ("mesh", "libmesh.so.1", true),
            ("cuda", "mesh-cuda", false),
            ("mes", "mesh", false),
        ] {
            assert_eq!(is_named_like_package(namespace, package), is_own, "{namespace}");
        }
        assert!(is_bundled("mesh.libs/libsparse-0a1b2c3d.so.1", "mesh"));
        assert!(!is_bundled("mesh.libs/libmesh_gpu-0a1b2c3d.so.1", "mesh"));
        assert!(!is_bundled("mesh/_C.cpython-311-x86_64-linux-gnu.so", "mesh"));
    }

    #[test]
    fn only_the_number_of_an_architecture_or_release_goes() {
        assert_eq!(
            without_architecture("lib/Kernels.so-000-gfx90a-xnack-.hsaco", &[]),
            "lib/kernels.so-000-gfx*.hsaco"
        );
        assert_eq!(without_architecture("sm_100a/ops2.so", &[]), "sm_*/ops2.so");
        assert_eq!(without_architecture("prism80.so", &[]), "prism80.so");
        assert_eq!(without_architecture("k64.80.cubin", &["80".to_owned()]), "k64.*.cubin");
        assert_eq!(without_release("libq_cuda12.4.so.1.2"), "libq_cuda*.so.*");
        assert_eq!(without_release("_vllm_fa3_C.abi3.so"), "_vllm_fa3_c.abi3.so");
    }
}
