//! `--fleet`: what `nvidia-smi --query-gpu=name,driver_version --format=csv` printed on many machines.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::fleet::{Fleet, NamedGpu};
use super::user_file::read_text;
use crate::base::{Code, Diagnostic, Diagnostics, Origin, System};
use crate::gpu::gpu_named;

const LARGEST_FILE: u64 = 64 << 20;
/// Spreadsheets save with these too.
const SEPARATORS: [u8; 3] = [b';', b'\t', b','];
/// What nvidia-smi prints for a value that it lacks.
const NO_VALUE: [&str; 4] = ["", "N/A", "[N/A]", "[Not Supported]"];

/// Where the fields stand in a row.
#[derive(Clone, Copy)]
struct Columns {
    name: usize,
    driver: Option<usize>,
    compute_capability: Option<usize>,
}

impl Columns {
    const WITHOUT_HEADER: Self = Self { name: 0, driver: Some(1), compute_capability: None };

    fn of_header(row: &StringRecord) -> Option<Self> {
        // A spreadsheet's user may have made `Driver Version` of `driver_version`.
        let as_title = |field: &str| field.to_lowercase().replace([' ', '-'], "_");
        let column =
            |titles: &[&str]| row.iter().position(|field| titles.contains(&as_title(field).as_str()));
        let compute_capability = column(&["compute_cap"]);
        let name = column(&["name", "gpu_name"]).or(compute_capability)?;
        Some(Self { name, driver: column(&["driver_version", "driver"]), compute_capability })
    }

    /// Whether a header of `width` columns may have the drivers under a title that is not known.
    fn may_hide_drivers(self, width: usize) -> bool {
        let known = 1 + usize::from(self.compute_capability.is_some_and(|column| column != self.name));
        self.driver.is_none() && width > known
    }
}

impl Fleet {
    /// Adds each different pair of GPU and driver once.
    pub fn with_file(mut self, system: &System, path: &Path, diagnostics: &mut Diagnostics) -> Self {
        let Some(text) = diagnostics.take(read_text(system, path, LARGEST_FILE)) else { return self };
        let (mut columns, mut seen) = (Columns::WITHOUT_HEADER, HashSet::new());
        let mut rows: HashMap<&str, StringRecord> = HashMap::new();
        let (mut tells_drivers, mut without_driver) = (false, Vec::new());
        for line in text.split(['\n', '\r']) {
            if self.has_given_up() {
                break;
            }
            // Most lines of a large fleet are alike.
            let row = &*rows.entry(line).or_insert_with(|| fields(line));
            if let Some(header) = Columns::of_header(row) {
                columns = header;
                tells_drivers |= header.driver.is_some();
                if header.may_hide_drivers(row.len()) && self.nvidia_driver().is_none() {
                    diagnostics.push(no_driver_column(path));
                }
                continue;
            }
            if row.iter().all(str::is_empty) || line.starts_with("sep=") {
                continue;
            }
            let field = |column: Option<usize>| row.get(column?).filter(|value| !NO_VALUE.contains(value));
            let (name, driver) = (field(Some(columns.name)).unwrap_or_default(), field(columns.driver));
            let capability = field(columns.compute_capability);
            tells_drivers |= columns.driver.is_some_and(|column| column < row.len());
            if !seen.insert([Some(name), driver, capability].map(|field| field.map(str::to_owned))) {
                continue;
            }
            // The compute capability is the surer answer, but only a product's name tells of its CPU.
            let name = capability.filter(|_| gpu_named(name).is_err()).unwrap_or(name);
            let file = Some(path.display().to_string().into());
            let in_file = |text: &str| Origin { file: file.clone(), ..Origin::new(text) };
            let added = self.add(system, name, driver.map(in_file).as_ref(), &in_file(name), diagnostics);
            if driver.is_none() && columns.driver.is_some() {
                without_driver.extend(added.iter().filter_map(NamedGpu::warning_if_driver_is_missing));
            }
        }
        // A plain list of names is not expected to have drivers.
        if tells_drivers {
            diagnostics.extend(without_driver);
        }
        if seen.is_empty() {
            diagnostics.push(Code::GpuUnknown.error(format!("{} names no GPU", path.display())));
        }
        self
    }
}

fn no_driver_column(path: &Path) -> Diagnostic {
    let message =
        format!("{} has no column `driver_version`, so its drivers are not checked", path.display());
    Code::DriverUnknown.warning(message)
}

/// Each line is read by itself, since the file may be joined from parts with different separators.
fn fields(line: &str) -> StringRecord {
    let separator = SEPARATORS
        .into_iter()
        .find(|separator| line.trim_end().as_bytes().contains(separator))
        .unwrap_or(b',');
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).delimiter(separator).trim(Trim::All).buffer_capacity(line.len() + 1);
    let row = builder.from_reader(line.as_bytes()).into_records().flatten().next().unwrap_or_default();
    row.iter().map(|field| field.trim_matches('"')).collect()
}
