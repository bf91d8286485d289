//! PTX text.

use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::binary::gpu_code::{GpuCode, ImageArch, ImageKind};
use crate::binary::kernels::Definition;
use crate::binary::read::io::budget::Budget;
use crate::binary::read::io::fault::Fault;
use crate::binary::read::io::region::Region;
use crate::binary::symbol::Symbol;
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

/// The PTX in a C string that starts at its `.version`. Compilers hold pieces of PTX as templates, so it counts only
/// if it is whole and has a kernel.
pub(crate) fn read_embedded(
    rest: Region<'_>,
    budget: &Budget<'_>,
) -> Result<Option<(GpuCode, Outline)>, Fault> {
    let Some(code) = from_head(&rest.prefix(256)?) else { return Ok(None) };
    let outline = Outline::of(rest)?;
    budget.spend(outline.length)?;
    // Without the zero that the driver needs at its end, it is rather an example in a source file.
    let is_c_string = outline.length < rest.len();
    Ok((is_c_string && outline.is_whole() && !outline.kernels.is_empty()).then_some((code, outline)))
}

/// What the lines up to the first zero byte amount to.
#[derive(Default)]
pub(crate) struct Outline {
    pub length: u64,
    pub kernels: Vec<Definition>,
    open_braces: i64,
    /// The kernel whose end has not been seen yet, and where it starts.
    open_kernel: Option<(Symbol, u64)>,
    /// The last line that is neither empty nor a comment.
    last_line: Vec<u8>,
}

impl Outline {
    /// An initialiser is one line, however long. It is taken in pieces.
    const LONGEST_PIECE: u64 = 1 << 20;
    const MOST_KERNELS: usize = 1_000_000;

    pub fn of(region: Region<'_>) -> Result<Self, Fault> {
        let (mut outline, mut reader, mut line) =
            (Self::default(), BufReader::new(region.reader()), Vec::new());
        while outline.kernels.len() < Self::MOST_KERNELS {
            if outline.open_braces > 0 {
                // In a function only the braces matter, so the lines before the next one are passed over at once.
                let ahead = reader.fill_buf().map_err(|error| Fault::behind(error, "PTX file"))?;
                let plain = &ahead[..memchr::memchr3(b'{', b'}', 0, ahead).unwrap_or(ahead.len())];
                let whole_lines = memchr::memrchr(b'\n', plain).map_or(0, |end| end + 1);
                outline.length += whole_lines as u64;
                reader.consume(whole_lines);
            }
            line.clear();
            let mut piece = reader.by_ref().take(Self::LONGEST_PIECE);
            piece.read_until(b'\n', &mut line).map_err(|error| Fault::behind(error, "PTX file"))?;
            let end_of_text = memchr::memchr(0, &line);
            outline.add(&line[..end_of_text.unwrap_or(line.len())]);
            if line.is_empty() || end_of_text.is_some() {
                return Ok(outline);
            }
        }
        Err(Fault::past_limit(format!("its PTX has more than {} kernels", Self::MOST_KERNELS)))
    }

    /// PTX does not give its length. But one that is cut short mostly ends inside a function or a statement.
    pub fn check_end(&self) -> Result<(), Fault> {
        if self.is_whole() {
            return Ok(());
        }
        Err(Fault::damaged("its PTX ends in the middle of a function or a statement"))
    }

    fn add(&mut self, line: &[u8]) {
        // Strings are file names and pragmas, and neither they nor comments count.
        let ends_code = |&at: &usize| line[at] == b'"' || matches!(line.get(at + 1), Some(b'/' | b'*'));
        let code =
            line[..memchr::memchr2_iter(b'/', b'"', line).find(ends_code).unwrap_or(line.len())].trim_ascii();
        if self.open_braces == 0
            && let Some(name) = kernel_named_in(code)
        {
            self.open_kernel = Some((Symbol::new(name), self.length));
        }
        self.length += line.len() as u64;
        for brace in memchr::memchr2_iter(b'{', b'}', code) {
            self.open_braces += if code[brace] == b'{' { 1 } else { -1 };
            if self.open_braces == 0
                && let Some((symbol, start)) = self.open_kernel.take()
            {
                self.kernels.push(Definition { symbol, bytes: self.length - start });
            }
        }
        // A kernel without a body is only declared.
        if self.open_braces == 0 && code.ends_with(b";") {
            self.open_kernel = None;
        }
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

/// From a line such as `.visible .entry saxpy(`.
fn kernel_named_in(code: &[u8]) -> Option<&[u8]> {
    let words = code.split(|byte| byte.is_ascii_whitespace() || b"({;".contains(byte));
    words.filter(|word| !word.is_empty()).skip_while(|word| *word != b".entry").nth(1)
}
