//! `index.json`, and the lists of combinations that have its shape.

use std::path::Path;

use anyhow::{Result, ensure};
use rnir::{Limits, SpecValue, Specialization};
use serde_json::{Map, Value as Json, json};

use super::Variant;
use super::macros::Macros;
use crate::files;

/// A JSON array with a line for each variant.
pub(super) fn write(variants: &[Variant]) -> String {
    let line = |variant: &Variant| {
        let (spec, file) = (to_json(&variant.values), json!(variant.file.get()));
        let defines = if variant.macros.is_empty() {
            String::new()
        } else {
            format!("\"defines\": {}, ", json!(variant.macros))
        };
        format!("\n  {{{defines}\"spec\": {spec}, \"file\": {file}}}")
    };
    format!("[{}\n]\n", variants.iter().map(line).collect::<Vec<_>>().join(","))
}

/// Infinities and NaN, which JSON lacks, become strings.
pub fn to_json(values: &Specialization) -> Json {
    let fields = values.values().map(|(key, value)| {
        let text = value.to_string();
        (key.to_string(), text.parse().unwrap_or(Json::String(text)))
    });
    Json::Object(fields.collect())
}

pub fn read_list(path: &Path, limits: &Limits) -> Result<Vec<(Macros, Specialization)>> {
    let mut text = Vec::new();
    files::read_into(path, &mut text)?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let list: Vec<Map<String, Json>> = serde_json::from_slice(text)?;
    let limit = limits.variants;
    ensure!(list.len() <= limit as usize, "the list passes the limit of {limit} variants");
    list.iter().map(read_row).collect()
}

/// A row without the objects `defines` and `spec` is itself the values of constants.
fn read_row(row: &Map<String, Json>) -> Result<(Macros, Specialization)> {
    let [defines, spec] = ["defines", "spec"].map(|key| row.get(key).and_then(Json::as_object));
    let spec = spec.or(defines.is_none().then_some(row));
    let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), String::from);
    let macros = defines.into_iter().flatten().map(|(name, value)| (name.clone(), text(value)));
    let values =
        spec.into_iter().flatten().try_fold(Specialization::new(), |values, (key, value)| {
            anyhow::Ok(values.set(key.as_str(), text(value).parse::<SpecValue>()?))
        });
    Ok((macros.collect(), values?))
}
