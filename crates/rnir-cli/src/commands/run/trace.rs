//! Prints the source lines that an invocation runs.

use std::collections::HashMap;

use anyhow::Result;
use rnir::interp::TraceLine;
use rnir::{Module, Name};

/// Reads `ITEM` or `ITEM:INVOCATION`.
pub fn parse_invocation(text: &str) -> Result<(usize, u32)> {
    let (item, invocation) = text.split_once(':').unwrap_or((text, "0"));
    Ok((item.parse()?, invocation.parse()?))
}

/// Turns traced lines into text, with the source where the module holds it.
pub struct Listing<'a> {
    module: &'a Module,
    files: HashMap<Name, Vec<&'a str>>,
}

impl<'a> Listing<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, files: HashMap::new() }
    }

    pub fn show(&mut self, line: &TraceLine) -> String {
        let (module, number) = (self.module, line.location.line);
        let file = line.location.file.map_or("<source>", |file| module.text(file));
        let source = line.location.file.and_then(|file| {
            let lines = || numbered_lines(module.source_text(file).unwrap_or_default());
            self.files.entry(file).or_insert_with(lines).get(number as usize - 1).copied()
        });
        let indent = "  ".repeat(line.depth);
        let heading = format!("{indent}{file}:{number}  {}", source.unwrap_or_default().trim());
        let changes = line.changes.iter().map(|change| format!("\n{indent}    {change}"));
        let text = heading.trim_end().to_owned() + &changes.collect::<String>();
        // A shader's text must not drive the terminal.
        text.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), "\u{fffd}")
    }
}

/// glslang puts remarks before the text, and a `#line 1` after them.
fn numbered_lines(text: &str) -> Vec<&str> {
    let has_remarks = text.starts_with("// OpModuleProcessed");
    let own = text.split_once("\n#line 1\n").filter(|_| has_remarks).map_or(text, |it| it.1);
    own.lines().collect()
}
