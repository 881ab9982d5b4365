//! SPIR-V as C source text.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};

/// The words in hexadecimal with commas between them, in lines that start with `indent`.
pub fn word_list(spirv: &[u8], words_in_line: usize, indent: &str) -> String {
    let mut text = String::with_capacity(spirv.len() * 3);
    for (index, &word) in spirv.as_chunks().0.iter().enumerate() {
        if index > 0 {
            text.push_str(if index % words_in_line == 0 { ",\n" } else { "," });
        }
        if index % words_in_line == 0 {
            text.push_str(indent);
        }
        write!(text, "{:#010x}", u32::from_le_bytes(word)).expect("a string takes anything");
    }
    text
}

/// A header for C and C++ that defines one array.
pub fn header(name: &str, spirv: &[u8]) -> String {
    let words = word_list(spirv, 8, "    ");
    format!(
        "/* SPIR-V, written by rnir. */\n#pragma once\n#include <stdint.h>\n\n\
         static const uint32_t {name}[] = {{\n{words}\n}};\n"
    )
}

/// The array's name for a header's path. It ends in `_spv`, so `default.h` gives no keyword.
pub fn array_name_for(header: &Path) -> String {
    let stem = header.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let start =
        if name.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "shader_" };
    format!("{start}{}_spv", name.strip_suffix("_spv").unwrap_or(&name))
}

/// Checks a name that the user gives.
pub fn parse_array_name(name: &str) -> Result<String> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(
        is_word && name.starts_with(|first: char| !first.is_ascii_digit()),
        "expected a C name"
    );
    Ok(name.into())
}
