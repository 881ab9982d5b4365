//! The combinations of the values that `-D NAME=A,B` lists.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rnir::Limits;

/// The value of each macro in one compilation.
pub type Macros = BTreeMap<String, String>;

/// Every way to pick one value for each macro. The last macro changes fastest.
pub fn combinations(defines: &[String], limits: &Limits) -> Result<Vec<Macros>> {
    let mut all = vec![Macros::new()];
    for define in defines {
        let (name, values) = define.split_once('=').unwrap_or((define, ""));
        ensure!(!all[0].contains_key(name), "-D names `{name}` twice; give its values as one list");
        let values = split(values);
        check_count(all.len().saturating_mul(values.len()), limits)?;
        let extended = all.iter().flat_map(|start| {
            values.iter().map(move |&value| {
                start.clone().into_iter().chain([(name.into(), value.into())]).collect()
            })
        });
        all = extended.collect();
    }
    Ok(all)
}

pub fn check_count(count: usize, limits: &Limits) -> Result<()> {
    let limit = limits.variants;
    ensure!(count <= limit as usize, "the combinations pass the limit of {limit} variants");
    Ok(())
}

/// The macros as `NAME=VALUE`.
pub fn defines(macros: &Macros) -> Vec<String> {
    macros.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

/// Splits at the commas outside brackets, so that `vec2(0, 1)` is one value.
fn split(values: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    };
    values.split(is_separator).map(str::trim).collect()
}
