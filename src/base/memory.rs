//! A memory budget as the user writes it.

use std::fmt;
use std::str::FromStr;

use super::code::Code;
use super::diagnostic::Error;

/// The memory that the steps of all builds of one user may take together. It reads and prints as `--memory` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// What the machine or the container can give, beside what other programs use.
    Auto,
    /// No budget.
    Off,
    /// This many bytes.
    Bytes(u64),
    /// This many hundredths of the machine's or the container's memory.
    Percent(u8),
}

const UNITS: [&str; 4] = ["K", "M", "G", "T"];

impl FromStr for Memory {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let word = text.trim().to_uppercase();
        let (digits, unit) =
            word.split_at(word.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(word.len()));
        let unit = unit.trim_start();
        let power = UNITS
            .iter()
            .position(|known| ["", "B", "I", "IB"].iter().any(|ending| unit == format!("{known}{ending}")));
        let memory = match (&*word, digits.parse::<f64>(), power) {
            ("AUTO", ..) => Some(Self::Auto),
            ("OFF", ..) => Some(Self::Off),
            _ if unit == "%" => {
                digits.parse().ok().filter(|share| (1..=100).contains(share)).map(Self::Percent)
            }
            (_, Ok(number), Some(power)) => {
                let bytes = number * 1024_f64.powi(power as i32 + 1);
                (1024.0..u64::MAX as f64).contains(&bytes).then_some(Self::Bytes(bytes as u64))
            }
            _ => None,
        };
        // A bare number could mean bytes or gigabytes.
        let error = || Code::Usage.error(format!("`{text}` is not a memory budget"));
        memory.ok_or_else(|| {
            error()
                .with_help("write a size such as 12G or 1500M, a share from 1% to 100%, `auto` or `off`")
                .into()
        })
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Auto => f.pad("auto"),
            Self::Off => f.pad("off"),
            Self::Percent(share) => write!(f, "{share}%"),
            Self::Bytes(bytes) => {
                let (mut number, mut unit) = (bytes.div_ceil(1024).max(1), 0);
                while number.is_multiple_of(1024) && unit + 1 < UNITS.len() {
                    (number, unit) = (number / 1024, unit + 1);
                }
                write!(f, "{number}{}", UNITS[unit])
            }
        }
    }
}

/// In the units of `--memory`.
pub(crate) fn memory_size(bytes: u64) -> String {
    if bytes < 10 << 30 {
        format!("{} MiB", bytes.div_ceil(1 << 20))
    } else {
        format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_in_powers_of_1024_and_prints_as_it_reads() {
        for (text, printed) in [
            ("12G", "12G"),
            ("1.5g", "1536M"),
            (" 1500 MB", "1500M"),
            ("2Gi", "2G"),
            ("80%", "80%"),
            ("Off", "off"),
        ] {
            assert_eq!(text.parse::<Memory>().unwrap().to_string(), printed);
        }
        assert_eq!("1M".parse::<Memory>().unwrap(), Memory::Bytes(1 << 20));
        for text in ["", "12", "0G", "-1G", "G", "0%", "101%", "1e3G", "1,5G", "12X", "99999999999T"] {
            assert!(text.parse::<Memory>().is_err(), "{text}");
        }
    }
}
