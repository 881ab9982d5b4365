//! Lays the boxes out and writes them, in one walk: each is drawn at its corner, and tells its size.

use std::fmt::{self, Display, Write};

use super::{Arm, Frame, Segment};

/// Pixels. Monospaced fonts of 12 pixels are at most 7.25 wide.
const FOUR_CHARACTERS: u64 = 29;
const LINE: u64 = 16;
const PADDING: u64 = 8;
const ARROW: u64 = 16;
/// An arm goes below the others once they reach this far.
const ROW_WIDTH: u64 = 900;
/// A longer line is cut, and shows whole under the pointer.
const MAX_CHARACTERS: usize = 100;

const STYLE: &str = "\
text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1f2328}\
rect{stroke:#c4cad1;fill:#fff}path{stroke:#57606a;fill:none;marker-end:url(#tip)}\
.title,.jump{font-weight:bold}.caption{font-style:italic;fill:#57606a}\
.phi{fill:#6e7781}.effect{fill:#0550ae}.texture{fill:#8250df}.jump{fill:#b3261e}\
.function{fill:#f3f5f7;stroke:#8c959f}.if{fill:#e3effc;stroke:#7aa7d9}\
.loop{fill:#e4f5e6;stroke:#6fb67d}.switch{fill:#fdf2d9;stroke:#d4ab4a}";

#[derive(Clone, Copy)]
struct Point {
    x: u64,
    y: u64,
}

#[derive(Default)]
struct Canvas {
    /// Outer boxes first, so that inner ones lie on them.
    boxes: Vec<(&'static str, Point, Point)>,
    /// The text and the arrows.
    marks: String,
}

pub(super) fn draw(functions: &[Frame]) -> String {
    let (mut canvas, mut end) = (Canvas::default(), Point { x: 0, y: 0 });
    for function in functions {
        let corner = canvas.frame(function, Point { x: ARROW, y: end.y + ARROW });
        end = Point { x: end.x.max(corner.x), y: corner.y };
    }
    let (width, height) = (end.x + ARROW, end.y + ARROW);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n<style>{STYLE}</style>\n\
         <marker id=\"tip\" markerWidth=\"6\" markerHeight=\"6\" refX=\"6\" refY=\"3\" \
         orient=\"auto\"><polygon points=\"0,0 6,3 0,6\" fill=\"#57606a\"/></marker>\n\
         <rect width=\"{width}\" height=\"{height}\" style=\"stroke:none\"/>\n"
    );
    for (style, Point { x, y }, end) in canvas.boxes {
        let (width, height) = (end.x - x, end.y - y);
        _ = writeln!(
            svg,
            r#"<rect class="{style}" x="{x}" y="{y}" width="{width}" height="{height}" rx="4"/>"#
        );
    }
    svg + &canvas.marks + "</svg>\n"
}

/// Each method draws from a top left corner, and gives the bottom right one.
impl Canvas {
    fn frame(&mut self, frame: &Frame, start: Point) -> Point {
        let (slot, is_loop) = (self.boxes.len(), frame.kind == "loop");
        self.boxes.push((frame.kind, start, start));
        let mut end =
            self.text("title", frame.title, Point { x: start.x + PADDING, y: start.y + 4 });
        // A loop keeps a margin for its arrow.
        let left = start.x + PADDING + if is_loop { ARROW } else { 0 };
        let first = Point { x: left, y: end.y + 4 };
        let mut next = first;
        for arm in &frame.arms {
            if next.x > left && (is_loop || next.x - left > ROW_WIDTH) {
                next = Point { x: left, y: end.y + 4 };
            }
            let corner = self.arm(arm, next);
            end = Point { x: end.x.max(corner.x), y: end.y.max(corner.y) };
            next.x = corner.x + PADDING;
        }
        if is_loop && !frame.arms.is_empty() {
            let (from, to) = (end.y - PADDING, first.y + PADDING);
            _ = writeln!(self.marks, r#"<path d="M{left} {from}h-{ARROW}V{to}h{ARROW}"/>"#);
        }
        self.boxes[slot].2 = Point { x: end.x + PADDING, y: end.y + PADDING };
        self.boxes[slot].2
    }

    fn arm(&mut self, arm: &Arm, start: Point) -> Point {
        let mut end = start;
        if !arm.caption.is_empty() {
            end = self.text("caption", &arm.caption, start);
        }
        for (position, step) in arm.steps.iter().enumerate() {
            if position > 0 {
                _ = writeln!(self.marks, r#"<path d="M{} {}v{ARROW}"/>"#, start.x + ARROW, end.y);
                end.y += ARROW;
            }
            let top = Point { x: start.x, y: end.y };
            let corner = match step {
                Segment::Block(lines) => self.block(lines, top),
                Segment::Construct(frame) => self.frame(frame, top),
            };
            end = Point { x: end.x.max(corner.x), y: corner.y };
        }
        end
    }

    fn block(&mut self, lines: &[(&str, &str)], start: Point) -> Point {
        let mut end = Point { x: start.x, y: start.y + 4 };
        for (style, line) in lines {
            let corner = self.text(style, line, Point { x: start.x + PADDING, y: end.y });
            end = Point { x: end.x.max(corner.x), y: corner.y };
        }
        end = Point { x: end.x + PADDING, y: end.y + 4 };
        self.boxes.push(("block", start, end));
        end
    }

    fn text(&mut self, style: &str, text: &str, Point { x, y }: Point) -> Point {
        let cut = text.char_indices().nth(MAX_CHARACTERS).map_or(text, |(end, _)| &text[..end]);
        let baseline = y + LINE - 4;
        _ = write!(self.marks, r#"<text class="{style}" x="{x}" y="{baseline}">{}"#, Escaped(cut));
        if cut.len() < text.len() {
            _ = write!(self.marks, "…<title>{}</title>", Escaped(text));
        }
        self.marks += "</text>\n";
        // From Hangul on, most scripts take two cells for a character.
        let cells: u64 = cut.chars().map(|it| if it < '\u{1100}' { 1 } else { 2 }).sum();
        let cells = cells + u64::from(cut.len() < text.len());
        Point { x: x + (cells * FOUR_CHARACTERS).div_ceil(4), y: y + LINE }
    }
}

/// Text as the content of an XML element. The printer has escaped all control characters.
struct Escaped<'t>(&'t str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '\u{fffe}' | '\u{ffff}' => write!(f, "{}", character.escape_unicode()),
            _ => f.write_char(character),
        })
    }
}
