//! From a token's position back to its file, line and column, and to the includes and macros that
//! brought it there.
//!
//! Each opening of a file takes the next range of one space of positions, so a position alone says
//! which `#include` led to it. Lines are counted only when something asks.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::include::Source;
use crate::lexer::Lexer;
use crate::names::Symbol;

/// A range of positions, and the use of a macro that copied it, or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub start: u32,
    pub end: u32,
    pub expansion: u32,
}

/// One use of a macro.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub name: Symbol,
    pub call: Place,
}

/// A file's text, however often it is included.
struct File<'a> {
    name: PathBuf,
    /// The text as it was saved, less a byte order mark.
    written: &'a str,
    /// The text with continued lines joined, which positions count in.
    joined: &'a str,
    /// For each join, its offset in `joined` and the bytes that have been removed up to there.
    joins: Vec<(u32, u32)>,
    line_starts: OnceCell<Vec<u32>>,
}

/// One opening of a file.
struct Opening<'a> {
    base: u32,
    file: usize,
    included_at: Option<Place>,
    line_directives: Vec<LineDirective<'a>>,
}

/// What a `#line` says of the lines after it.
#[derive(Clone, Copy, Default)]
pub struct LineDirective<'a> {
    /// What is added to the number of a line.
    shift: i64,
    position: u32,
    name: Option<&'a str>,
    /// The value of `__FILE__`, unless there is a name.
    string_number: u32,
}

/// A position in the terms of a message, after any `#line`.
pub struct Located<'m> {
    pub name: &'m Path,
    pub line: u32,
    /// The whole line.
    pub text: &'m str,
    /// The position's byte in that line.
    pub offset: usize,
}

impl Located<'_> {
    /// The column in characters, from 1.
    pub fn column(&self) -> u32 {
        self.text[..self.offset].chars().count() as u32 + 1
    }
}

#[derive(Default)]
pub struct SourceMap<'a> {
    files: Vec<File<'a>>,
    numbers: FxHashMap<PathBuf, usize>,
    openings: Vec<Opening<'a>>,
    expansions: Vec<Expansion>,
    /// The next free position.
    end: u32,
}

impl<'a> SourceMap<'a> {
    /// The number of a source's file, which is added unless its name is known.
    pub fn add_file(&mut self, arena: &'a Bump, source: &Source) -> usize {
        *self.numbers.entry(source.name.clone()).or_insert_with(|| {
            self.files.push(File::new(arena, source));
            self.files.len() - 1
        })
    }

    pub fn text(&self, file: usize) -> &'a str {
        self.files[file].written
    }

    pub fn name(&self, file: usize) -> &Path {
        &self.files[file].name
    }

    /// The name of each file, and its text as it was saved. The shader's own is the first.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &'a str)> {
        self.files.iter().map(|file| (&*file.name, file.written))
    }

    /// The bytes of all openings so far.
    pub fn bytes(&self) -> usize {
        self.end as usize
    }

    pub fn open(&mut self, file: usize, included_at: Option<Place>) -> Lexer<'a> {
        let (text, base) = (self.files[file].joined, self.end);
        self.openings.push(Opening { base, file, included_at, line_directives: Vec::new() });
        // The end of the file has a position too.
        self.end += text.len() as u32 + 1;
        Lexer::new(text, base)
    }

    /// The files that some `#include` has opened.
    pub fn included(&self) -> Vec<PathBuf> {
        let mut is_listed = vec![false; self.files.len()];
        let openings = self.openings.iter().filter(|opening| opening.included_at.is_some());
        let firsts = openings.filter(|it| !std::mem::replace(&mut is_listed[it.file], true));
        firsts.map(|opening| self.files[opening.file].name.clone()).collect()
    }

    /// The number, from 1, of a new use of a macro.
    pub fn add_expansion(&mut self, expansion: Expansion) -> u32 {
        self.expansions.push(expansion);
        self.expansions.len() as u32
    }

    /// The uses of macros that a place came through, from the innermost out.
    pub fn expansions(&self, place: Place) -> impl Iterator<Item = Expansion> {
        let find = |place: Place| Some(self.expansions[place.expansion.checked_sub(1)? as usize]);
        std::iter::successors(find(place), move |inner| find(inner.call))
    }

    /// Where the outermost macro that a place came through is used, or else the place itself.
    pub fn outside_macros(&self, place: Place) -> Place {
        self.expansions(place).last().map_or(place, |outermost| outermost.call)
    }

    /// The `#include` lines that lead to a position, from the innermost out.
    pub fn includes(&self, position: u32) -> impl Iterator<Item = Place> {
        let parent = |position| self.openings[self.opening(position)].included_at;
        std::iter::successors(parent(position), move |place| parent(place.start))
    }

    /// The number of the opening that a position lies in.
    pub fn opening(&self, position: u32) -> usize {
        self.openings.partition_point(|opening| opening.base <= position) - 1
    }

    /// Gives the line after a position a number, and perhaps its file another name or number.
    pub fn renumber(
        &mut self,
        position: u32,
        line: u32,
        name: Option<&'a str>,
        string: Option<u32>,
    ) {
        let (before, current) = (self.line_directive(position), self.locate(position).line);
        let shift = before.shift + i64::from(line) - i64::from(current) - 1;
        let name = name.or(before.name.filter(|_| string.is_none()));
        let string_number = string.unwrap_or(before.string_number);
        let opening = self.opening(position);
        let directive = LineDirective { shift, position, name, string_number };
        self.openings[opening].line_directives.push(directive);
    }

    /// The name that `#line` or `#include` has given the file at a position, or else its number.
    pub fn file_macro(&self, position: u32) -> Result<&Path, u32> {
        let directive = self.line_directive(position);
        let is_named = directive.name.is_some() || self.includes(position).next().is_some();
        if is_named { Ok(self.locate(position).name) } else { Err(directive.string_number) }
    }

    fn line_directive(&self, position: u32) -> LineDirective<'a> {
        let directives = &self.openings[self.opening(position)].line_directives;
        let count = directives.partition_point(|directive| directive.position < position);
        directives[..count].last().copied().unwrap_or_default()
    }

    pub fn locate(&self, position: u32) -> Located<'_> {
        self.locate_after(position, self.line_directive(position))
    }

    /// As [`locate`](Self::locate), but `#line` counts only where it names a file that is not at
    /// hand. A debugger shows the text that was compiled, so its lines are the true ones.
    pub fn locate_in_text(&self, position: u32) -> Located<'_> {
        let is_foreign = |name| !self.numbers.contains_key(Path::new(name));
        let directive =
            Some(self.line_directive(position)).filter(|it| it.name.is_some_and(is_foreign));
        self.locate_after(position, directive.unwrap_or_default())
    }

    fn locate_after(&self, position: u32, directive: LineDirective<'a>) -> Located<'_> {
        let opening = &self.openings[self.opening(position)];
        let file = &self.files[opening.file];
        let (offset, starts) = (file.written_offset(position - opening.base), file.line_starts());
        let line = starts.partition_point(|&start| start <= offset);
        let end = starts.get(line).map_or(file.written.len(), |&next| next as usize);
        let text = file.written[starts[line - 1] as usize..end].trim_end_matches(['\r', '\n']);
        Located {
            name: directive.name.map_or(&file.name, Path::new),
            line: (line as i64 + directive.shift).clamp(0, u32::MAX.into()) as u32,
            text,
            offset: text.floor_char_boundary((offset - starts[line - 1]) as usize),
        }
    }
}

impl<'a> File<'a> {
    fn new(arena: &'a Bump, source: &Source) -> Self {
        let bytes = source.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source.bytes);
        let written: &str = match str::from_utf8(bytes) {
            Ok(text) => arena.alloc_str(text),
            Err(_) => arena.alloc_str(&String::from_utf8_lossy(bytes)),
        };
        let (mut joined, mut joins, mut copied) = (String::new(), Vec::new(), 0);
        for backslash in memchr::memchr_iter(b'\\', written.as_bytes()) {
            let length = match written.as_bytes()[backslash + 1..] {
                [b'\r', b'\n', ..] => 3,
                [b'\r' | b'\n', ..] => 2,
                _ => continue,
            };
            joined.push_str(&written[copied..backslash]);
            copied = backslash + length;
            joins.push((joined.len() as u32, (copied - joined.len()) as u32));
        }
        let joined = if joins.is_empty() {
            written
        } else {
            arena.alloc_str(&(joined + &written[copied..]))
        };
        let name = source.name.clone();
        Self { name, written, joined, joins, line_starts: OnceCell::new() }
    }

    fn written_offset(&self, offset: u32) -> u32 {
        let count = self.joins.partition_point(|&(at, _)| at <= offset);
        offset + self.joins[..count].last().map_or(0, |&(_, removed)| removed)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.written.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }
}
