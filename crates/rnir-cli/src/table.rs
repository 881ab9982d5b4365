//! Columns of text for people.

use std::io::{self, Write};

/// Writes rows with their cells lined up: the first `left` to the left, and the rest to the right.
pub fn write(out: &mut impl Write, rows: &[Vec<String>], left: usize) -> io::Result<()> {
    /// A longer cell pushes only its own row out of line.
    const MAX_WIDTH: usize = 100;
    let mut widths = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().clamp(*width, MAX_WIDTH);
        }
    }
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column < left { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        // Names come from files, and must not steer the terminal.
        let line = cells.collect::<Vec<_>>().join("  ").replace(char::is_control, "?");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
