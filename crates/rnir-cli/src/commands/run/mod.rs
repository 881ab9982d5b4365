//! `rnir run`.

mod picture;
mod reply;
mod request;
mod table;
mod trace;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rnir::interp::{Inputs, Interpreter, Outputs};
use rnir::{Module, Optimizer, Pipeline, SpecKey, SpecValue, Specialization};

use super::opt::parse_spec;
use crate::observers::ObserverArgs;
use crate::{files, report};
use request::Request;

/// Run a shader without a GPU
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  rnir run sum.comp --input in.json             Show the buffers afterwards
  rnir run shader.spv --seed 0                  Make up the inputs
  rnir run sum.comp --seed 0 --trace=0:3        Step through one invocation
  rnir run sky.frag --png sky.png --size 640x360
  rnir run shader.spv --seed 0 --passes classic --check-each-pass

An input file:
  {"workgroups": [2, 1, 1], "push_constants": {"f32": [0.5]},
   "buffers": [{"set": 0, "binding": 0, "u32": [1, 2, 3], "size": 64}]}"#)]
pub struct Run {
    /// The shader
    shader: PathBuf,
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// A JSON file of buffers, images and stage inputs, or - for standard input
    #[arg(long, value_name = "IN.json")]
    input: Option<PathBuf>,
    /// Make up whatever the input file does not give, from this seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Set a specialization constant, by its id or name
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_spec)]
    spec: Vec<(SpecKey, SpecValue)>,
    /// Passes to run first; see `rnir passes`
    #[arg(long, value_name = "LIST")]
    passes: Option<Pipeline>,
    #[command(flatten)]
    rules: super::check_rules::RulesArgs,
    /// Print the results as JSON, with buffers in hex
    #[arg(long)]
    json: bool,
    /// Write a fragment shader's colours, or else the first storage image, to a PNG file
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// The pixels that a fragment shader covers [default: 1x1, and 256x256 with --png]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Give mediump values 16 bits, as phones do
    #[arg(long)]
    mediump: bool,
    /// Print each source line that one invocation runs, and the variables that it changes
    ///
    /// ITEM numbers a vertex, pixel, patch or workgroup, and INVOCATION one within that.
    #[arg(long, value_name = "ITEM[:INVOCATION]", value_parser = trace::parse_invocation)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "0", conflicts_with = "json")]
    trace: Option<(usize, u32)>,
    /// Fail on undefined behaviour, and do not only warn
    #[arg(long)]
    strict: bool,
    /// Give up after so many instructions, over all invocations
    #[arg(long, value_name = "N", default_value_t = Interpreter::DEFAULT_STEP_LIMIT)]
    max_steps: u64,
    #[command(flatten)]
    observers: ObserverArgs,
}

impl Run {
    pub fn run(mut self) -> Result<()> {
        let mut declared = files::load_to_debug(&self.shader)?;
        let mut values = Specialization::new();
        for (key, value) in &self.spec {
            ensure!(key.is_in(&declared), "--spec: there is no specialization constant `{key}`");
            values = values.set(key.clone(), *value);
        }
        rnir::set_spec_defaults(&mut declared, &values)?;
        let inputs = self.inputs(&declared)?;

        let mut module = declared.clone();
        let pipeline = self.rules.add_to(self.passes.take().unwrap_or_default())?;
        let pipeline = self.observers.prepare(pipeline)?;
        let transformed =
            self.observers.transform(&mut Optimizer::new().with_pipeline(pipeline), &mut module);
        std::mem::take(&mut self.observers).finish();
        transformed?;
        let outputs = self.interpret(&module, &inputs)?;

        // Several instructions may share a source line.
        let mut said = BTreeSet::new();
        let warnings = outputs.undefined().iter().map(ToString::to_string);
        warnings.filter(|warning| said.insert(warning.clone())).for_each(report::warning);
        ensure!(
            !self.strict || outputs.undefined().is_empty(),
            "the shader's behaviour is undefined"
        );
        if let Some(path) = &self.png {
            files::write(path, &picture::render(&declared, &inputs, &outputs)?)?;
        }
        let mut out = io::BufWriter::new(io::stdout().lock());
        if self.json {
            writeln!(out, "{}", reply::to_json(&outputs))?;
        } else if self.png.is_none() {
            table::print(&mut out, &declared, &outputs)?;
        }
        Ok(out.flush()?)
    }

    fn interpret(&self, module: &Module, inputs: &Inputs) -> Result<Outputs> {
        let (mut listing, mut printed) = (trace::Listing::new(module), None);
        let mut interpreter = Interpreter::new().watch_races().with_step_limit(self.max_steps);
        if self.mediump {
            interpreter = interpreter.with_relaxed_precision();
        }
        if let Some((item, invocation)) = self.trace {
            interpreter = interpreter.on_line(item, invocation, |line| {
                if !matches!(printed, Some(Err(_))) {
                    printed = Some(writeln!(io::stdout(), "{}", listing.show(&line)));
                }
            });
        }
        let outputs = interpreter.run(module, inputs).with_context(|| files::name(&self.shader))?;
        drop(interpreter);
        ensure!(
            printed.transpose()?.is_some() || self.trace.is_none(),
            "--trace: no source line ran; the shader must be built with -g, and have that invocation"
        );
        Ok(outputs)
    }

    fn inputs(&self, module: &Module) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        inputs.entry = self.entry.clone();
        let entry = inputs.entry_point(module)?;
        if let Some(seed) = self.seed {
            inputs = Inputs::seeded(module, entry, seed)?;
        }
        if self.png.is_some() {
            inputs.extent = [256; 2];
        }
        let request = match &self.input {
            Some(path) => Request::read(path).with_context(|| files::name(path))?,
            None => Request::default(),
        };
        let gives_stage_inputs = request.gives_stage_inputs();
        request.apply(&mut inputs).context("--input")?;
        inputs.extent = self.size.unwrap_or(inputs.extent);
        if entry.stage == rnir::Stage::FRAGMENT && self.png.is_some() && !gives_stage_inputs {
            inputs.stage_inputs = picture::coordinates(module, inputs.extent)?;
        }
        Ok(inputs)
    }
}

fn parse_size(text: &str) -> Result<[u32; 2]> {
    let (width, height) = text.split_once('x').context("expected WIDTHxHEIGHT")?;
    Ok([width.parse()?, height.parse()?])
}
