//! Reads spirv-opt's command line, whose flags are passes in order, and which clap cannot describe.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use rnir::{Limits, OptimizeOptions, Pipeline};

use super::flags::{ENVIRONMENTS, FLAGS, Meaning, help};
use super::numbers::SpecDefaults;
use crate::observers::ObserverArgs;

enum RecipeStep {
    Passes(&'static str),
    SetSpecDefaults(SpecDefaults),
    DropUnusedSpecConstants,
    DropUnusedVariables,
    DropUnusedFromInterface,
}

#[derive(Default)]
pub struct Request {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// The text that `--help` or `--version` asks for, in place of any work.
    pub answer: Option<String>,
    pub target_env: Option<(&'static str, (u8, u8))>,
    pub skips_validation: bool,
    pub strips_debug: bool,
    pub strips_nonsemantic: bool,
    pub trims_capabilities: bool,
    pub limits: Limits,
    pub observers: ObserverArgs,
    steps: Vec<RecipeStep>,
    options: OptimizeOptions,
    prunes: bool,
}

impl Request {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self> {
        let mut request = Self::default();
        request.add_all(arguments, false)?;
        Ok(request)
    }

    fn add_all(&mut self, arguments: Vec<OsString>, in_file: bool) -> Result<()> {
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy();
            let mut value = || arguments.next().with_context(|| format!("{text} needs a value"));
            if text == "-o" {
                self.output = Some(value()?.into());
            } else if text == "--set-spec-const-default-value" {
                self.add(&text, Some(&value()?.to_string_lossy()))?;
            } else if let Some(path) = text.strip_prefix("-Oconfig=") {
                ensure!(!in_file, "-Oconfig cannot be used inside a configuration file");
                let flags = fs::read_to_string(path).map_err(Into::into);
                flags
                    .and_then(|flags| self.add_all(words(&flags), true))
                    .with_context(|| path.to_owned())?;
            } else if text.starts_with('-') && text != "-" {
                let (flag, value) =
                    text.split_once('=').map_or((&*text, None), |(f, v)| (f, Some(v)));
                self.add(flag, value)?;
            } else {
                ensure!(self.input.is_none(), "more than one input file is given");
                self.input = Some(argument.into());
            }
        }
        Ok(())
    }

    fn add(&mut self, flag: &str, value: Option<&str>) -> Result<()> {
        match (flag, value) {
            ("-h" | "--help", None) => self.answer = Some(help()),
            ("--version", None) => {
                self.answer = Some(format!("rnir {}\n", env!("CARGO_PKG_VERSION")))
            }
            ("--preserve-bindings", None) => self.options.keep_bindings = true,
            ("--preserve-interface", None) => self.options.keep_interface = true,
            ("--preserve-spec-constants", None) => self.options.keep_spec_constants = true,
            ("--strip-debug", None) => self.strips_debug = true,
            ("--trim-capabilities", None) => self.trims_capabilities = true,
            ("--skip-validation", None) => self.skips_validation = true,
            ("--validate-after-all", None) => self.observers.validate_each_pass = true,
            ("--time-report", None) => self.observers.time_passes = true,
            ("--print-all", None) => self.observers.print_after = vec!["all".into()],
            ("--eliminate-dead-const", None) => {
                self.steps.push(RecipeStep::DropUnusedSpecConstants)
            }
            ("--eliminate-dead-variables", None) => {
                self.steps.push(RecipeStep::DropUnusedVariables)
            }
            ("--remove-unused-interface-variables", None) => {
                self.steps.push(RecipeStep::DropUnusedFromInterface)
            }
            ("--set-spec-const-default-value", Some(pairs)) => {
                let values =
                    SpecDefaults::parse(pairs).with_context(|| format!("{flag} \"{pairs}\""))?;
                self.steps.push(RecipeStep::SetSpecDefaults(values));
            }
            ("--max-id-bound", Some(bound)) => {
                self.limits.id_bound = bound.parse().with_context(|| format!("{flag}={bound}"))?;
            }
            ("--target-env", Some(name)) => {
                let known = ENVIRONMENTS.iter().find(|(known, _)| *known == name);
                let what =
                    || format!("{flag}: `{name}` is no Vulkan, SPIR-V or OpenGL environment");
                self.target_env = Some(*known.with_context(what)?);
            }
            ("--target-env" | "--max-id-bound" | "-Oconfig", None) => bail!("write {flag}=VALUE"),
            _ => self.add_listed(flag, value)?,
        }
        Ok(())
    }

    fn add_listed(&mut self, flag: &str, value: Option<&str>) -> Result<()> {
        let meaning = FLAGS.iter().find(|(_, names)| names.contains(&flag)).map(|row| row.0);
        // These values only tune how eager a pass is, and rnir has its own measure.
        let may_have_value = matches!(flag, "--scalar-replacement" | "--reduce-load-size");
        match meaning {
            Some(Meaning::Unsupported) => {
                bail!("rnir cannot give the effect of {flag}; use spirv-opt for it")
            }
            _ if value.is_some() && !may_have_value => bail!("unknown flag {flag}=...; see --help"),
            None => bail!("unknown flag {flag}; see --help"),
            Some(Meaning::Implied | Meaning::Relaxation) => {}
            Some(Meaning::Passes(list)) => self.steps.push(RecipeStep::Passes(list)),
            Some(Meaning::PruningPasses(list)) => {
                self.steps.push(RecipeStep::Passes(list));
                self.prunes = true;
            }
        }
        self.options.optimize_size |= flag == "-Os";
        self.strips_nonsemantic |= matches!(flag, "--strip-nonsemantic" | "--strip-reflect");
        Ok(())
    }

    pub fn pipeline(&self) -> Pipeline {
        let OptimizeOptions { keep_interface, keep_spec_constants, .. } = self.options;
        let pipeline = self.steps.iter().fold(Pipeline::new(), |pipeline, step| match step {
            RecipeStep::Passes(list) => pipeline.then_named(list).expect("registered passes"),
            RecipeStep::SetSpecDefaults(values) => {
                let values = values.clone();
                pipeline.then("set-spec-defaults", move |module| values.apply(module))
            }
            RecipeStep::DropUnusedSpecConstants if keep_spec_constants => pipeline,
            RecipeStep::DropUnusedSpecConstants => pipeline.then("dead-spec-constants", |module| {
                !std::mem::take(&mut module.spec_constants).is_empty()
            }),
            RecipeStep::DropUnusedVariables => {
                let mut options = self.options.clone();
                (options.keep_interface, options.keep_spec_constants) = (true, true);
                pipeline.then("dead-variables", move |module| {
                    rnir::passes::remove_dead_variables(module, &options)
                })
            }
            RecipeStep::DropUnusedFromInterface if keep_interface => pipeline,
            RecipeStep::DropUnusedFromInterface => pipeline.then("unused-interface", |module| {
                let entries = module.entry_points.iter_mut();
                entries.map(|entry| std::mem::take(&mut entry.interface).len()).sum::<usize>() > 0
            }),
        });
        let mut options = self.options.clone();
        options.keep_bindings |= !self.prunes;
        options.keep_interface |= !self.prunes;
        options.keep_spec_constants |= !self.prunes;
        pipeline.with_options(options)
    }
}

/// The flags in a configuration file.
fn words(text: &str) -> Vec<OsString> {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(str::split_whitespace).map(OsString::from).collect()
}
