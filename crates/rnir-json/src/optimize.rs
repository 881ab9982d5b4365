//! Specializing and running passes.

use rnir::{
    Form, Module, Observer, OptimizeOptions, Optimizer, PassError, SpecKey, SpecValue,
    Specialization, inspect,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::reply::{Failure, Reply};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    passes: Option<String>,
    emit: Option<String>,
    entry: Option<String>,
    strip: bool,
    optimize_size: bool,
    fast_math: bool,
    keep_bindings: bool,
    keep_interface: bool,
    keep_spec_constants: bool,
    /// Keys and values as `--spec` spells them, since JSON's numbers do not hold every constant.
    constants: Vec<(String, String)>,
    freeze_rest: bool,
}

impl Options {
    fn read(&self, input: &[u8]) -> Result<(Optimizer, Module), Failure> {
        let mut options = OptimizeOptions::default();
        options.optimize_size = self.optimize_size;
        options.fast_math = self.fast_math;
        options.keep_bindings = self.keep_bindings;
        options.keep_interface = self.keep_interface;
        options.keep_spec_constants = self.keep_spec_constants;
        let form = self.emit.as_deref().unwrap_or("spv").parse::<Form>();
        let mut optimizer = Optimizer::new()
            .with_pipeline(self.passes.as_deref().unwrap_or("optimize").parse()?)
            .with_options(options)
            .with_strip(self.strip)
            .with_form(form.map_err(|error| Failure::new(error.to_string()))?);
        if let Some(name) = &self.entry {
            optimizer = optimizer.with_entry_point(name);
        }
        let module = optimizer.read(input)?;
        Ok((optimizer.with_specialization(self.specialization(&module)?), module))
    }

    fn specialization(&self, module: &Module) -> Result<Specialization, Failure> {
        let mut values = Specialization::new();
        for (key, value) in &self.constants {
            let key = SpecKey::from(&**key);
            if !key.is_in(module) {
                return Err(Failure::new(format!("there is no specialization constant `{key}`")));
            }
            values = values.set(key, value.parse::<SpecValue>()?);
        }
        Ok(if self.freeze_rest { values.freeze_rest() } else { values })
    }
}

pub fn run(options: &Options, input: &[u8]) -> Result<Reply, Failure> {
    let (mut optimizer, mut module) = options.read(input)?;
    optimizer.transform(&mut module, &mut [])?;
    Ok(Reply::new(Value::Null, optimizer.write(&module)?.to_vec()))
}

/// Lists the passes that run, and shows the shader after so many of them, or else at the end.
pub fn trace(options: &Options, input: &[u8], after: usize) -> Result<Reply, Failure> {
    let (mut optimizer, mut module) = options.read(input)?;
    let mut tracer = Tracer { after, passes: Vec::new(), shown: None };
    optimizer.transform(&mut module, &mut [&mut tracer])?;
    let (ir, svg) = tracer.shown.unwrap_or_else(|| show(&module));
    Ok(Reply::value(json!({ "passes": tracer.passes, "ir": ir, "svg": svg })))
}

fn show(module: &Module) -> (String, String) {
    (module.to_string(), inspect::graph(module))
}

struct Tracer {
    after: usize,
    passes: Vec<Value>,
    shown: Option<(String, String)>,
}

impl Observer for Tracer {
    fn before(&mut self, _: &str, module: &Module) -> Result<(), PassError> {
        if self.passes.len() == self.after {
            self.shown = Some(show(module));
        }
        Ok(())
    }

    fn after(&mut self, pass: &str, _: &mut Module, changed: bool) -> Result<(), PassError> {
        self.passes.push(json!({ "name": pass, "changed": changed }));
        Ok(())
    }
}
