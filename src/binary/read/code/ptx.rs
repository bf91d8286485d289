//! PTX text.

use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::binary::gpu_code::{GpuCode, ImageArch, ImageKind};
use crate::binary::read::io::budget::Budget;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::gpu::{Arch, Sm};

/// A comment, a directive, white space or a byte order mark.
const POSSIBLE_FIRST_BYTES: &[u8] = b"/. \t\r\n\xef";

/// PTX starts with `.version` and `.target`, with nothing but comments before them.
static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"(?:\s|//[^\n]*\n|/\*(?s:.*?)\*/)*";
    let version = r"\.version\s+(?<isa>\d+\.\d+)";
    let target = r"\.target\s+(?:\w+\s*,\s*)*?(?:sm|compute)_(?<sm>\w+)";
    Regex::new(&format!(r"(?-u)\A(?:\xef\xbb\xbf)?{gap}{version}{gap}{target}"))
        .expect("the pattern is a constant")
});

/// `None` if the bytes are not PTX.
pub(crate) fn read(region: Region<'_>) -> Result<Option<GpuCode>, Fault> {
    match region.prefix(1)?.first() {
        Some(first) if POSSIBLE_FIRST_BYTES.contains(first) => Ok(from_head(&region.prefix(1 << 16)?)),
        _ => Ok(None),
    }
}

pub(crate) fn from_head(head: &[u8]) -> Option<GpuCode> {
    let found = HEAD.captures(head)?;
    let isa = str::from_utf8(&found["isa"]).ok()?.parse().ok()?;
    let sm = Sm::parse_bare(str::from_utf8(&found["sm"]).ok()?)?;
    Some(GpuCode { ptx_isa: Some(isa), ..GpuCode::new(ImageArch::Known(Arch::Nvidia(sm)), ImageKind::Ptx) })
}

/// PTX does not give its length. But one that is cut short mostly ends inside a function or a statement.
pub(crate) fn check_end(region: Region<'_>) -> Result<(), Fault> {
    if Outline::of(region, |_| Ok(()))?.is_whole() {
        return Ok(());
    }
    Err(Fault::damaged("its PTX ends in the middle of a function or a statement"))
}

/// The PTX in a C string that starts at its `.version`, and its length. Compilers hold pieces of PTX as templates,
/// so it counts only if it is whole and has a kernel.
pub(crate) fn read_embedded(rest: Region<'_>, budget: &Budget<'_>) -> Result<Option<(GpuCode, u64)>, Fault> {
    let Some(code) = from_head(&rest.prefix(256)?) else { return Ok(None) };
    let outline = Outline::of(rest, |bytes| budget.spend(bytes))?;
    Ok(if outline.is_whole() && outline.has_kernel { Some((code, outline.length)) } else { None })
}

/// What the lines up to the first zero byte amount to.
#[derive(Default)]
struct Outline {
    length: u64,
    open_braces: i64,
    has_kernel: bool,
    /// The last line that is neither empty nor a comment.
    last_line: Vec<u8>,
}

impl Outline {
    /// An initialiser is one line, however long. It is taken in pieces.
    const LONGEST_PIECE: u64 = 1 << 20;

    fn of(region: Region<'_>, mut on_bytes: impl FnMut(u64) -> Result<(), Fault>) -> Result<Self, Fault> {
        let (mut outline, mut reader, mut line) =
            (Self::default(), BufReader::new(region.reader()), Vec::new());
        loop {
            line.clear();
            let mut piece = reader.by_ref().take(Self::LONGEST_PIECE);
            piece.read_until(b'\n', &mut line).map_err(|error| Fault::behind(error, "PTX file"))?;
            on_bytes(line.len() as u64)?;
            let end_of_text = memchr::memchr(0, &line);
            outline.add(&line[..end_of_text.unwrap_or(line.len())]);
            if line.is_empty() || end_of_text.is_some() {
                return Ok(outline);
            }
        }
    }

    fn add(&mut self, line: &[u8]) {
        self.length += line.len() as u64;
        // Strings are file names and pragmas, and neither they nor comments count.
        let end_of_code = line.windows(2).position(|pair| pair == b"//" || pair == b"/*" || pair[0] == b'"');
        let code = line[..end_of_code.unwrap_or(line.len())].trim_ascii();
        self.open_braces += memchr::memchr_iter(b'{', code).count() as i64;
        self.open_braces -= memchr::memchr_iter(b'}', code).count() as i64;
        self.has_kernel |= code.windows(7).any(|word| word == b".entry ");
        if !code.is_empty() {
            code.clone_into(&mut self.last_line);
        }
    }

    fn is_whole(&self) -> bool {
        const WITHOUT_SEMICOLON: [&[u8]; 4] = [b".target", b".address_size", b".file", b".pragma"];
        let last = &self.last_line;
        let ends_well = [b";".as_slice(), b"}", b"*/"].iter().any(|end| last.ends_with(end))
            || WITHOUT_SEMICOLON.iter().any(|start| last.starts_with(start));
        self.open_braces <= 0 && ends_well
    }
}
