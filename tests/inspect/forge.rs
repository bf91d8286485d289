//! The fixtures, and files that no tool would write.

use std::io::Read;
use std::path::PathBuf;

use offload_driver::inspect::{self, Inspection};

pub fn path(name: &str) -> PathBuf {
    crate::common::project("testdata/binaries").join(name)
}

pub fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

/// Every built file's name, sorted.
pub fn fixtures() -> Vec<String> {
    let names =
        std::fs::read_dir(path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let fixtures = crate::common::sorted(names.filter(|name| name != "kernel.cu" && !name.starts_with('.')));
    assert!(fixtures.len() > 20, "fixtures are missing: {fixtures:?}");
    fixtures
}

pub fn read(bytes: Vec<u8>) -> Inspection {
    inspect::read_bytes("file", bytes)
}

pub fn patched(mut bytes: Vec<u8>, offset: usize, with: &[u8]) -> Vec<u8> {
    bytes[offset..][..with.len()].copy_from_slice(with);
    bytes
}

#[track_caller]
pub fn position(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

/// The images as `sm_75 2×sm_80 (compute_90)`, where brackets mark relocatable code.
pub fn listing(inspection: &Inspection) -> String {
    let images = inspection.files().iter().flat_map(|file| file.images()).map(|image| {
        let name =
            if image.count() > 1 { format!("{}×{}", image.count(), image.name()) } else { image.name() };
        if image.is_relocatable() { format!("({name} {})", image.kind()) } else { name }
    });
    images.collect::<Vec<_>>().join(" ")
}

pub fn complaints(inspection: &Inspection) -> String {
    inspection.diagnostics().map(|found| format!("{found}\n")).collect()
}

pub struct Member {
    pub name: String,
    pub method: u16,
    pub data: Vec<u8>,
    pub length: u32,
    pub checksum: u32,
}

impl Member {
    pub fn stored(name: &str, contents: &[u8]) -> Self {
        let (length, checksum) = (contents.len() as u32, crc32fast::hash(contents));
        Self { name: name.to_owned(), method: 0, data: contents.to_vec(), length, checksum }
    }

    pub fn deflated(name: &str, contents: &[u8]) -> Self {
        Self {
            method: 8,
            data: all_of(flate2::read::DeflateEncoder::new(contents, flate2::Compression::default())),
            ..Self::stored(name, contents)
        }
    }
}

pub fn zip(members: &[Member]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for member in members {
        let sizes = [member.checksum, member.data.len() as u32, member.length, member.name.len() as u32];
        let fields = [
            &[20, 0, 0, 0][..],
            &member.method.to_le_bytes(),
            &[0; 4],
            &sizes.map(u32::to_le_bytes).concat(),
        ]
        .concat();
        let offset = (file.len() as u32).to_le_bytes();
        directory
            .extend([b"PK\x01\x02\x14\0", &fields[..], &[0; 10], &offset, member.name.as_bytes()].concat());
        file.extend([b"PK\x03\x04", &fields[..], member.name.as_bytes(), &member.data].concat());
    }
    let count = (members.len() as u16).to_le_bytes();
    let place = [directory.len() as u32, file.len() as u32].map(u32::to_le_bytes).concat();
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &place, &[0; 2]].concat()
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let member = |(name, contents): &(&str, &[u8])| {
        let header =
            format!("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", format!("{name}/"), 0, 0, 0, 644, contents.len());
        [header.as_bytes(), contents, &b"\n"[..contents.len() % 2]].concat()
    };
    [b"!<arch>\n".to_vec()].into_iter().chain(members.iter().map(member)).flatten().collect()
}

fn all_of(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn gzip(contents: &[u8]) -> Vec<u8> {
    all_of(flate2::read::GzEncoder::new(contents, flate2::Compression::default()))
}

pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, contents) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        builder.append_data(&mut header, name, *contents).unwrap();
    }
    builder.into_inner().unwrap()
}

/// A fatbin with the entries of a list such as `sm_80 sm_90a compute_90`. They have headers and no code.
pub fn fatbin(list: &str) -> Vec<u8> {
    let entry = |name: &str| {
        let (kind, arch) = name.split_once('_').unwrap();
        let number: u32 = arch.trim_end_matches('a').parse().unwrap();
        let mut header =
            patched(vec![0; 72], 0, &[if kind == "sm" { 2 } else { 1 }, 0, 1, 1, 64, 0, 0, 0, 8]);
        header = patched(header, 0x1a, &[8]);
        header = patched(header, 0x1c, &number.to_le_bytes());
        patched(header, 0x2a, &[if arch.ends_with('a') { 0x10 } else { 0 }])
    };
    let entries: Vec<u8> = list.split(' ').flat_map(entry).collect();
    [&b"\x50\xed\x55\xba\x01\0\x10\0"[..], &(entries.len() as u64).to_le_bytes(), &entries].concat()
}

/// An x86-64 library with these sections of data.
pub fn elf(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let names: Vec<u8> = [""]
        .iter()
        .chain(sections.iter().map(|(name, _)| name))
        .flat_map(|name| [name.as_bytes(), b"\0"].concat())
        .collect();
    let (mut file, mut table, mut name_offset) = (vec![0; 64], vec![0; 64], 1);
    for (name, contents) in sections.iter().chain(&[("", &names[..])]) {
        let kind = if name.is_empty() { 3 } else { 1 };
        let own_name = if name.is_empty() { 0 } else { name_offset };
        table.extend(
            [own_name | kind << 32, 2, 0, file.len() as u64, contents.len() as u64, 0, 1, 0]
                .map(u64::to_le_bytes)
                .concat(),
        );
        file.extend(*contents);
        file.resize(file.len().next_multiple_of(8), 0);
        name_offset += name.len() as u64 + 1;
    }
    let (table_offset, count) = (file.len() as u64, sections.len() as u8 + 2);
    file = patched(file, 0, b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x3e\0\x01");
    file = patched(file, 40, &table_offset.to_le_bytes());
    [patched(file, 52, &[64, 0, 0, 0, 0, 0, 64, 0, count, 0, count - 1]), table].concat()
}

/// A library of about `kilobytes`, with so many fatbins of each list.
pub fn library(kilobytes: usize, fatbins: &[(usize, &str)]) -> Vec<u8> {
    let fatbins: Vec<u8> = fatbins.iter().flat_map(|(count, list)| fatbin(list).repeat(*count)).collect();
    elf(&[(".nv_fatbin", &fatbins), (".rodata", &vec![1; kilobytes * 1000])])
}

/// The files of a Python package, with its `dist-info` folder.
pub fn python_package(name: &str, version: &str, files: &[(&str, Vec<u8>)]) -> Vec<(String, Vec<u8>)> {
    let folder = format!("{}-{version}.dist-info", name.replace('-', "_"));
    let record: String = files.iter().map(|(path, _)| format!("\"{path}\",sha256=x,1\r\n")).collect();
    let mut all: Vec<_> = files.iter().map(|(path, contents)| (path.to_string(), contents.clone())).collect();
    all.push((
        format!("{folder}/METADATA"),
        format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n").into(),
    ));
    all.push((format!("{folder}/RECORD"), record.into()));
    all
}

pub fn wheel(name: &str, version: &str, files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let members = python_package(name, version, files);
    zip(&members.iter().map(|(path, contents)| Member::deflated(path, contents)).collect::<Vec<_>>())
}

/// `ns::name` as the symbol of a kernel without parameters. A name without a namespace stays as it is.
pub fn mangled(name: &str) -> String {
    if !name.contains("::") {
        return name.to_owned();
    }
    format!("_ZN{}Ev", name.split("::").map(|word| format!("{}{word}", word.len())).collect::<String>())
}

/// A cubin of CUDA 12.4 with nothing in it but the symbols of these kernels, of 128 bytes each.
pub fn cubin(sm: u32, kernels: &[String]) -> Vec<u8> {
    let (mut rows, mut names) = (vec![0; 24], vec![0]);
    for kernel in kernels {
        rows.extend(
            [&(names.len() as u32).to_le_bytes()[..], &[0x12, 0x10, 3, 0], &[0; 8], &128u64.to_le_bytes()]
                .concat(),
        );
        names.extend([mangled(kernel).as_bytes(), b"\0"].concat());
    }
    let file = elf(&[(".strtab", &names), (".symtab", &rows), (".text.k", &[0; 8])]);
    patched(patched(patched(file, 7, &[0x33, 7]), 18, &[190, 0, 124]), 48, &sm.to_le_bytes())
}

/// A fatbin for a list such as `sm_80 compute_90`. In `kernels`, `ns::k*3` stands for `ns::k0 ns::k1 ns::k2`.
pub fn source(list: &str, kernels: &str) -> Vec<u8> {
    fatbin_of(&list.split(' ').map(|name| (name, kernels)).collect::<Vec<_>>())
}

/// The same where each image has its own kernels.
pub fn fatbin_of(images: &[(&str, &str)]) -> Vec<u8> {
    let names = |kernels: &str| -> Vec<String> {
        let expand = |name: &str| match name.split_once('*') {
            Some((stem, count)) => {
                (0..count.parse::<u32>().unwrap()).map(|number| format!("{stem}{number}")).collect()
            }
            None => vec![name.to_owned()],
        };
        kernels.split_whitespace().flat_map(expand).collect()
    };
    let entry = |(name, kernels): &(&str, &str)| {
        let mut payload = match name.split_once('_').unwrap() {
            ("sm", arch) => cubin(arch.trim_end_matches('a').parse().unwrap(), &names(kernels)),
            (_, arch) => {
                let entry = |name: &String| format!(".visible .entry {}()\n{{\nret;\n}}\n", mangled(name));
                format!(
                    ".version 8.0\n.target sm_{arch}\n{}",
                    names(kernels).iter().map(entry).collect::<String>()
                )
                .into()
            }
        };
        payload.resize((payload.len() + 1).next_multiple_of(8), 0);
        [patched(fatbin(name)[16..80].to_vec(), 8, &(payload.len() as u64).to_le_bytes()), payload].concat()
    };
    let entries: Vec<u8> = images.iter().flat_map(entry).collect();
    [&b"\x50\xed\x55\xba\x01\0\x10\0"[..], &(entries.len() as u64).to_le_bytes(), &entries].concat()
}

/// A library with one fatbin for each list and its kernels.
pub fn linked(sources: &[(&str, &str)]) -> Vec<u8> {
    linking(&[], sources)
}

/// The same, which links against the `needed` libraries.
pub fn linking(needed: &[&str], sources: &[(&str, &str)]) -> Vec<u8> {
    let fatbins: Vec<u8> = sources.iter().flat_map(|(list, kernels)| source(list, kernels)).collect();
    let (mut rows, mut names) = (Vec::new(), vec![0]);
    for name in needed {
        rows.extend([1, names.len() as u64].map(u64::to_le_bytes).concat());
        names.extend([name.as_bytes(), b"\0"].concat());
    }
    elf(&[(".dynstr", &names), (".nv_fatbin", &fatbins), (".dynamic", &rows)])
}
