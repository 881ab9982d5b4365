//! A bar chart as SVG.

use std::time::Duration;

const LABEL_WIDTH: f64 = 180.0;
const LONGEST_BAR: f64 = 440.0;
const ROW_HEIGHT: usize = 28;

/// One bar for each row, on a linear scale. The texts must hold no markup.
pub fn bars(title: &str, rows: &[(&str, Duration)]) -> String {
    let longest = rows.iter().map(|row| row.1).max().unwrap_or_default();
    let height = (rows.len() + 2) * ROW_HEIGHT;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" width="720" font-family="sans-serif" font-size="14">
<rect width="720" height="{height}" fill="#fff"/>
<text x="12" y="24" font-weight="bold">{title}: time on one thread, less is better</text>
"##
    );
    for (row, (name, time)) in (1..).zip(rows) {
        let (top, baseline) = (row * ROW_HEIGHT + 14, row * ROW_HEIGHT + 29);
        let width = (LONGEST_BAR * time.div_duration_f64(longest)).max(1.0);
        let (name_end, figure_start) = (LABEL_WIDTH - 8.0, LABEL_WIDTH + width + 8.0);
        let color = if name.starts_with("spirv-opt") { "#8c959f" } else { "#0969da" };
        let milliseconds = time.as_secs_f64() * 1e3;
        svg += &format!(
            r#"<text x="{name_end}" y="{baseline}" text-anchor="end">{name}</text>
<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.1}" height="20" fill="{color}"/>
<text x="{figure_start:.1}" y="{baseline}">{milliseconds:.1} ms</text>
"#
        );
    }
    svg + "</svg>\n"
}
