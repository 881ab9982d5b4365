//! spirv-opt's flags, as the command and the C library take them.

mod flags;
mod numbers;
mod step;

use rnir_spirv::salvage;

use crate::{Error, Limits, Module, OptimizeOptions, Optimizer, Pipeline};
use flags::{ENVIRONMENTS, FLAGS, LEGALIZE, Meaning, NEED_VALUES, TUNED};
use step::Step;

/// What a list of spirv-opt's flags asks for. The passes run in the order of their flags.
///
/// A long run of optimizations, such as a compiler lists one by one, becomes a single `optimize`.
///
/// ```
/// let mut recipe = rnir::Recipe::new();
/// for flag in ["-O", "--switch-descriptorset=0:2", "--strip-debug"] {
///     recipe.add(flag)?;
/// }
/// assert!(recipe.pipeline().names().eq(["optimize", "switch-descriptor-set"]));
/// # let spirv = std::fs::read("../../examples/shaders/lighting.frag.spv")?;
/// let module = rnir::read(recipe.optimizer().run(&spirv)?)?;
/// assert!(module.globals().iter().any(|&var| module.variable(var).set == Some(2)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    steps: Vec<Step>,
    options: OptimizeOptions,
    limits: Limits,
    target_env: Option<(&'static str, (u8, u8))>,
    skips_validation: bool,
    validates_each_pass: bool,
    strips_debug: bool,
    trims_capabilities: bool,
    canonicalizes_ids: bool,
}

impl Recipe {
    /// A recipe without flags, which only reads and writes.
    pub fn new() -> Self {
        Self::default()
    }

    /// The flags that there are, and what each becomes.
    pub fn help() -> String {
        flags::help()
    }

    /// Adds a flag, with any value after `=`.
    ///
    /// # Errors
    /// If the flag is unknown, its value is wrong, or rnir cannot give its effect.
    pub fn add(&mut self, flag: &str) -> Result<(), Error> {
        match flag.split_once('=') {
            Some((name, value)) if NEED_VALUES.contains(&name) => {
                self.add_with_value(name, value).map_err(|reason| format!("{flag}: {reason}"))
            }
            Some((name, _)) if TUNED.contains(&name) => self.add_plain(name),
            Some((name, _)) => Err(format!("unknown flag {name}=...; see --help")),
            None if NEED_VALUES.contains(&flag) => Err(format!("write {flag}=VALUE")),
            None => self.add_plain(flag),
        }
        .map_err(Error::Argument)
    }

    fn add_with_value(&mut self, flag: &str, value: &str) -> Result<(), String> {
        match flag {
            "--max-id-bound" => {
                self.limits.id_bound = value.parse().or(Err("expected a number"))?
            }
            "--target-env" => {
                let known = ENVIRONMENTS.iter().find(|(name, _)| *name == value);
                self.target_env =
                    Some(*known.ok_or("that is no Vulkan, SPIR-V or OpenGL environment")?);
            }
            _ => self.steps.extend(Step::parse(flag, value)?),
        }
        Ok(())
    }

    fn add_plain(&mut self, flag: &str) -> Result<(), String> {
        match flag {
            "--preserve-bindings" => self.options.keep_bindings = true,
            "--preserve-interface" => self.options.keep_interface = true,
            "--preserve-spec-constants" => self.options.keep_spec_constants = true,
            "--strip-debug" => self.strips_debug = true,
            "--trim-capabilities" => self.trims_capabilities = true,
            "--canonicalize-ids" => self.canonicalizes_ids = true,
            "--validate-after-all" => self.validates_each_pass = true,
            "--skip-validation" => self.skips_validation = true,
            "--eliminate-dead-const" => self.steps.push(Step::DropUnusedSpecConstants),
            "--eliminate-dead-variables" => self.steps.push(Step::DropUnusedVariables),
            "--remove-unused-interface-variables" => self.steps.push(Step::DropUnusedFromInterface),
            _ => self.steps.extend(listed_step(flag)?),
        }
        self.options.optimize_size |= flag == "-Os";
        self.canonicalizes_ids &= flag != "--compact-ids";
        Ok(())
    }

    /// The passes, with what they must keep.
    pub fn pipeline(&self) -> Pipeline {
        let pipeline = step::pipeline(&self.steps, &self.options);
        if self.validates_each_pass { pipeline.with_validation(true) } else { pipeline }
    }

    /// An optimizer with those passes, and with the flags that concern reading and writing.
    pub fn optimizer(&self) -> Optimizer {
        Optimizer::new()
            .with_pipeline(self.pipeline())
            .with_strip(self.strips_debug)
            .with_trim_capabilities(self.trims_capabilities)
            .with_canonical_ids(self.canonicalizes_ids)
            .with_limits(self.limits)
    }

    /// Reads an input with [its optimizer](Self::optimizer). For `--legalize-hlsl` it also takes
    /// what is invalid only in dead code or in its matrices of integers, as glslang writes it.
    ///
    /// # Errors
    /// Also if the SPIR-V is too new for `--target-env`, unless `--skip-validation` is given.
    pub fn read(&self, optimizer: &mut Optimizer, input: &[u8]) -> Result<Module, Error> {
        let module = optimizer.read(input).or_else(|error| {
            let OptimizeOptions { keep_bindings, keep_spec_constants, .. } = self.options;
            let legalizes = self.steps.iter().any(|step| matches!(step, Step::Pruning(LEGALIZE)));
            let may_salvage = legalizes && !keep_bindings && !keep_spec_constants;
            let mended = (may_salvage && matches!(error, Error::Read(_))).then(|| salvage(input));
            // The first error has the offsets of the user's own file.
            mended.flatten().and_then(|mended| optimizer.read(&mended).ok()).ok_or(error)
        })?;
        let (major, minor) = module.target.version;
        match self.target_env.filter(|_| !self.skips_validation) {
            Some((name, newest)) if (major, minor) > newest => {
                Err(Error::Argument(format!("SPIR-V {major}.{minor} is too new for {name}")))
            }
            _ => Ok(module),
        }
    }
}

fn listed_step(flag: &str) -> Result<Option<Step>, String> {
    let row = FLAGS.iter().find(|(_, names)| names.contains(&flag));
    Ok(match row.ok_or_else(|| format!("unknown flag {flag}; see --help"))?.0 {
        Meaning::Unsupported => {
            return Err(format!("rnir cannot give the effect of {flag}; use spirv-opt for it"));
        }
        Meaning::Implied | Meaning::Relaxation => None,
        Meaning::Optimizations(list) => Some(Step::Optimizations(list)),
        Meaning::Pruning(list) => Some(Step::Pruning(list)),
        Meaning::Transform(list) => Some(Step::Transform(list.into())),
    })
}
