//! Columns and colours. The styles are always written; the output stream strips them where they are not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::base::printable;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const FAIR: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const NAME: Style = AnsiColor::Cyan.on_default();

pub(crate) const WIDTH: usize = 100;
const GAP_BETWEEN_COLUMNS: usize = 2;

pub(crate) fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Its text is made printable, so it may come from a user or a file.
pub(crate) struct Cell {
    style: Style,
    lines: Vec<String>,
}

pub(crate) fn cell(style: Style, text: impl Display) -> Cell {
    Cell { style, lines: vec![printable(&text.to_string())] }
}

/// `items` on as few lines of `width` as will do. An item is never broken, even if it has spaces in it.
pub(crate) fn wrapped(style: Style, items: impl IntoIterator<Item = impl Display>, width: usize) -> Cell {
    let mut lines: Vec<String> = Vec::new();
    for item in items.into_iter().map(|item| printable(&item.to_string())) {
        match lines.last_mut() {
            Some(line) if line.width() + item.width() < width => *line += &format!(" {item}"),
            _ => lines.push(item),
        }
    }
    Cell { style, lines }
}

pub(crate) fn paragraph(indent: &str, style: Style, text: &str) -> String {
    table(indent, &[vec![wrapped(style, text.split(' '), WIDTH - indent.len())]])
}

pub(crate) fn header(titles: &[&str]) -> Vec<Cell> {
    titles.iter().map(|title| cell(DIM, title)).collect()
}

/// Aligns the cells of `rows`, each line starting with `indent`.
pub(crate) fn table(indent: &str, rows: &[Vec<Cell>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns).map(|column| column_width(rows, column)).collect();
    let mut text = String::new();
    for row in rows {
        let height = row.iter().map(|cell| cell.lines.len()).max().unwrap_or(0);
        for line_number in 0..height {
            let line = indent.to_owned() + &line_of_row(row, line_number, &widths);
            text += line.trim_end();
            text.push('\n');
        }
    }
    text
}

/// The width with the gap after it. An empty column takes no room.
fn column_width(rows: &[Vec<Cell>], column: usize) -> usize {
    // A row's last cell may run on without pushing the other rows' columns.
    let cells = rows.iter().filter(|row| column + 1 < row.len()).map(|row| &row[column]);
    match cells.flat_map(|cell| &cell.lines).map(|line| line.width()).max() {
        None | Some(0) => 0,
        Some(widest) => widest + GAP_BETWEEN_COLUMNS,
    }
}

fn line_of_row(row: &[Cell], line_number: usize, widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in row.iter().zip(widths) {
        let content = cell.lines.get(line_number).map_or("", String::as_str);
        if !content.is_empty() {
            line += &styled(cell.style, content);
        }
        line += &" ".repeat(width.saturating_sub(content.width()));
    }
    line
}
