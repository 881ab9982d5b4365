//! `rnir opt`.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use rnir::{OptimizeOptions, Optimizer, Pipeline, SpecKey, SpecValue, Specialization};

use super::convert::Convert;
use crate::cache::CacheArgs;
use crate::observers::ObserverArgs;
use crate::report;

/// Optimize a shader, or a folder of them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir opt shader.spv -o out.spv
  rnir opt shaders/ -o out/ --strip -Os
  rnir opt lit.frag -D SHADOWS=1 -I include -o lit.spv --depfile lit.d
  rnir opt shader.spv --spec 0=true --spec SAMPLES=4 -o out.spv
  rnir opt shader.spv --passes optimize,scalarize --emit nir")]
pub struct Opt {
    #[command(flatten)]
    convert: Convert,
    #[command(flatten)]
    optimization: OptimizeArgs,
    /// Fix a specialization constant, by its id or name; the others stay open
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_spec)]
    spec: Vec<(SpecKey, SpecValue)>,
    /// The passes to run, as name:key=value:flag,name; see `rnir passes`
    #[arg(long, value_name = "LIST", default_value = "optimize")]
    passes: Pipeline,
    #[command(flatten)]
    rules: super::check_rules::RulesArgs,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    observers: ObserverArgs,
}

/// The flags that say what the optimizer must keep and may assume.
#[derive(clap::Args)]
#[command(next_help_heading = "Optimization")]
pub struct OptimizeArgs {
    /// -Os prefers small code to fast code
    #[arg(short = 'O', value_name = "s", value_parser = ["s"], hide_possible_values = true)]
    goal: Option<String>,
    /// Allow float rewrites that Vulkan does not, except in `precise` code
    #[arg(long)]
    fast_math: bool,
    /// Keep unused descriptor bindings
    #[arg(long)]
    keep_bindings: bool,
    /// Keep unused inputs
    #[arg(long)]
    keep_interface: bool,
    /// Keep unused specialization constants
    #[arg(long)]
    keep_spec_constants: bool,
}

impl OptimizeArgs {
    pub fn options(&self) -> OptimizeOptions {
        let mut options = OptimizeOptions::default();
        options.optimize_size = self.goal.is_some();
        options.fast_math = self.fast_math;
        options.keep_bindings = self.keep_bindings;
        options.keep_interface = self.keep_interface;
        options.keep_spec_constants = self.keep_spec_constants;
        options
    }
}

impl Opt {
    pub fn run(self) -> Result<()> {
        let pipeline = self.observers.prepare(self.rules.add_to(self.passes)?)?;
        let values = self.spec.iter().cloned();
        let values = values.fold(Specialization::new(), |all, (key, value)| all.set(key, value));
        let optimizer = Optimizer::new()
            .with_pipeline(pipeline)
            .with_options(self.optimization.options())
            .with_specialization(values);
        let keys: Vec<_> = self.spec.iter().map(|(key, _)| (key, AtomicBool::new(false))).collect();
        let optimize = |optimizer: &mut Optimizer, input: &[u8]| {
            let mut module = optimizer.read(input)?;
            for (_, is_used) in keys.iter().filter(|(key, _)| key.is_in(&module)) {
                is_used.store(true, Ordering::Relaxed);
            }
            self.observers.transform(optimizer, &mut module).map(|()| module)
        };
        let (cache, skipped_any) = (self.cache.open()?, AtomicBool::new(false));
        let result = self.convert.run_with(optimizer, &|optimizer, input| {
            let Some(cache) = &cache else {
                let module = optimize(optimizer, input)?;
                return Ok(optimizer.write(&module)?.into());
            };
            let mut is_hit = true;
            let output = cache.get_or_build(&[input, &optimizer.cache_key()], || {
                is_hit = false;
                let module = optimize(optimizer, input)?;
                anyhow::Ok(optimizer.write(&module)?.to_vec())
            });
            skipped_any.fetch_or(is_hit, Ordering::Relaxed);
            Ok(output?.into())
        });
        self.observers.finish();
        result?;
        // An input that was not read may have had any constant.
        if skipped_any.into_inner() {
            return Ok(());
        }
        for (key, _) in keys.iter().filter(|(_, is_used)| !is_used.load(Ordering::Relaxed)) {
            report::warning(format_args!("--spec: no input has a specialization constant `{key}`"));
        }
        Ok(())
    }
}

pub fn parse_spec(text: &str) -> Result<(SpecKey, SpecValue)> {
    let (key, value) = text.rsplit_once('=').context("expected ID=VALUE or NAME=VALUE")?;
    Ok((key.into(), value.parse()?))
}
