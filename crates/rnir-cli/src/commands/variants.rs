//! `rnir variants`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use rnir::{Form, Limits, Optimizer, SpecKey, SpecValue, Specialization, Specializer};
use serde_json::{Map, Value as Json, json};

use super::opt::OptimizeArgs;
use crate::files::{self, OutputFolder};
use crate::signals::Interrupts;
use crate::threads::Threads;

/// Specialize a shader for many values of its constants
///
/// Each distinct result is written once, and index.json maps the combinations to the files.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir variants lit.spv --spec 0=false,true --spec 3=1,2,4 -o lit/
  rnir variants lit.spv --list used.json --freeze --strip -o lit/")]
pub struct Variants {
    /// The shader
    shader: PathBuf,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The values of a constant, by its id or name; every combination is made
    #[arg(long, value_name = "ID=VALUE,...", value_parser = parse_choice)]
    #[arg(required_unless_present = "list", conflicts_with = "list")]
    spec: Vec<(SpecKey, Vec<SpecValue>)>,
    /// Make only the combinations in a JSON file: [{"0": false, "3": 1}, ...], or an index.json
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Fix the other constants at their defaults
    #[arg(long)]
    freeze: bool,
    /// The form to write: spv, nir or nirb
    #[arg(long, value_name = "FORM", default_value = "spv")]
    emit: Form,
    /// Drop names and source locations
    #[arg(long)]
    strip: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    optimization: OptimizeArgs,
}

struct Variant {
    values: Specialization,
    file: OnceLock<String>,
}

impl Variants {
    pub fn run(self) -> Result<()> {
        let module = files::load(&self.shader)?;
        let variants = self.variants(&module.limits)?;
        let keys = variants.iter().flat_map(|variant| variant.values.values());
        let mut checked = HashSet::new();
        for (key, _) in keys.filter(|&(key, _)| checked.insert(key)) {
            let shader = files::name(&self.shader);
            ensure!(key.is_in(&module), "{shader}: there is no specialization constant `{key}`");
        }
        let optimizer = Optimizer::new()
            .with_options(self.optimization.options())
            .with_form(self.emit)
            .with_strip(self.strip);
        let specializer = Specializer::with_optimizer(module, optimizer)
            .with_context(|| files::name(&self.shader))?;
        self.write(&specializer, &variants)
    }

    fn variants(&self, limits: &Limits) -> Result<Vec<Variant>> {
        let mut keys = HashSet::new();
        if let Some((key, _)) = self.spec.iter().find(|(key, _)| !keys.insert(key)) {
            bail!("--spec names `{key}` twice; give its values as one list");
        }
        let all = match &self.list {
            Some(list) => read_list(list, limits).with_context(|| files::name(list))?,
            None => rnir::combinations(&self.spec, limits)?,
        };
        let variants = all.into_iter().map(|values| Variant {
            values: if self.freeze { values.freeze_rest() } else { values },
            file: OnceLock::new(),
        });
        Ok(variants.collect())
    }

    /// A file is named for its contents, so the result does not depend on which thread came first.
    fn write(&self, specializer: &Specializer, variants: &[Variant]) -> Result<()> {
        let interrupts = Interrupts::defer();
        let folder = OutputFolder::open(&self.output)?;
        let written = Mutex::new(HashSet::new());
        let make = |variant: &Variant| {
            if interrupts.pending() {
                return Ok(());
            }
            let bytes = specializer.specialize(&variant.values).with_context(|| {
                format!("{} with {}", files::name(&self.shader), to_json(&variant.values))
            })?;
            let name =
                format!("{}.{}", &blake3::hash(&bytes).to_hex()[..32], self.emit.extension());
            if written.lock().expect("no thread has panicked").insert(name.clone()) {
                folder.write(name.as_ref(), &bytes)?;
            }
            variant.file.get_or_init(|| name);
            Ok(())
        };
        self.threads.for_each(variants, make)?;
        if interrupts.pending() {
            return Ok(());
        }
        folder.write("index.json".as_ref(), index(variants).as_bytes())?;
        folder.finish()
    }
}

/// A JSON array with a line for each variant.
fn index(variants: &[Variant]) -> String {
    let line = |variant: &Variant| {
        let (spec, file) = (to_json(&variant.values), json!(variant.file.get()));
        format!("\n  {{\"spec\": {spec}, \"file\": {file}}}")
    };
    format!("[{}\n]\n", variants.iter().map(line).collect::<Vec<_>>().join(","))
}

/// Infinities and NaN, which JSON lacks, become strings.
fn to_json(values: &Specialization) -> Json {
    let fields = values.values().map(|(key, value)| {
        let text = value.to_string();
        (key.to_string(), text.parse().unwrap_or(Json::String(text)))
    });
    Json::Object(fields.collect())
}

fn read_list(path: &Path, limits: &Limits) -> Result<Vec<Specialization>> {
    let mut text = Vec::new();
    files::read_into(path, &mut text)?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let list: Vec<Map<String, Json>> = serde_json::from_slice(text)?;
    let limit = limits.variants;
    ensure!(list.len() <= limit as usize, "the list passes the limit of {limit} variants");
    list.iter()
        .map(|item| from_json(item.get("spec").and_then(Json::as_object).unwrap_or(item)))
        .collect()
}

fn from_json(fields: &Map<String, Json>) -> Result<Specialization> {
    fields.iter().try_fold(Specialization::new(), |values, (key, value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        Ok(values.set(key.as_str(), text.parse::<SpecValue>()?))
    })
}

fn parse_choice(text: &str) -> Result<(SpecKey, Vec<SpecValue>)> {
    let (key, values) = text.rsplit_once('=').context("expected ID=VALUE,... or NAME=VALUE,...")?;
    let values = values.split(',').map(|value| value.trim().parse());
    Ok((key.into(), values.collect::<Result<_, _>>()?))
}
