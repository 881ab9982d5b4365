//! Reads glslc's command line, where some flags hold for the files after them, which clap cannot describe.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use rnir::{OptimizeOptions, Optimizer, SourceOptions, TargetEnv};

const HELP: &str = "\
Compiles shaders to SPIR-V, with the command line of glslc.

Usage: glslc [FLAGS] FILE...     (- is standard input)

  -c                      Compile each file to NAME.spv in this folder
  -o FILE                 The output, or - for standard output [default: a.spv]
  -E                      Only preprocess
  -O, -Os, -O0            Optimize for speed, for size, or not at all [default: -O0]
  -g                      Embed the source and its lines, and keep names when optimizing
  -DNAME[=VALUE]          Define a macro, which is empty without a value
  -I DIR                  Search a folder for included files
  -fshader-stage=STAGE    The stage of the files that follow: vert, frag, comp, ...
  -fentry-point=NAME      The entry function of the HLSL files that follow
  --target-env=ENV        vulkan1.0 to vulkan1.4 [default: vulkan1.0]
  --target-spv=VERSION    spv1.0 to spv1.6 [default: the newest of the environment]
  -MD                     Also write a Makefile rule, to the output's name with .d added
  -MF FILE, -MT TARGET    The rule's file and its target
  -mfmt=FORMAT            bin, num for a list of words, or c for a C initializer
  -w, -Werror             Hide warnings, or make them errors
  -fauto-bind-uniforms    Give a binding to each resource that has none
  -fauto-map-locations    Give a location to each input and output that has none
  -fpreserve-bindings     Keep unused descriptor bindings when optimizing
  --help, --version
";

#[derive(Clone, Copy, Default)]
pub enum Format {
    #[default]
    Binary,
    Numbers,
    Initializer,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Goal {
    #[default]
    None,
    Speed,
    Size,
}

/// A file, with the flags that came before it.
#[derive(Clone, Default)]
pub struct InputFile {
    pub path: PathBuf,
    pub stage: Option<String>,
    pub entry: Option<String>,
}

#[derive(Default)]
pub struct Request {
    pub inputs: Vec<InputFile>,
    pub output: Option<PathBuf>,
    /// The text that `--help` or `--version` asks for, in place of any work.
    pub answer: Option<String>,
    pub source: SourceOptions,
    pub format: Option<Format>,
    pub compiles_each: bool,
    pub only_preprocesses: bool,
    pub hides_warnings: bool,
    pub refuses_warnings: bool,
    pub writes_rule: bool,
    pub rule_file: Option<PathBuf>,
    pub rule_target: Option<OsString>,
    goal: Goal,
    keeps_bindings: bool,
    next_input: InputFile,
}

impl Request {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self> {
        let mut request = Self::default();
        request.source.target_env = TargetEnv::Vulkan1_0;
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            if argument == "-" || !argument.as_encoded_bytes().starts_with(b"-") {
                let input = InputFile { path: argument.into(), ..request.next_input.clone() };
                request.inputs.push(input);
                continue;
            }
            let text = argument.to_str().with_context(|| format!("{argument:?} is not UTF-8"))?;
            let Some(flag) =
                ["-o", "-I", "-MF", "-MT"].into_iter().find(|&it| text.starts_with(it))
            else {
                request.add(text).with_context(|| text.to_owned())?;
                continue;
            };
            let value = match &text[flag.len()..] {
                "" => arguments.next().with_context(|| format!("{flag} needs a value"))?,
                joined => joined.into(),
            };
            match flag {
                "-o" => request.output = Some(value.into()),
                "-I" => request.source.include_folders.push(value.into()),
                "-MF" => request.rule_file = Some(value.into()),
                _ => request.rule_target = Some(value),
            }
        }
        if request.answer.is_none() {
            request.check()?;
        }
        Ok(request)
    }

    /// Takes a flag that is one word.
    fn add(&mut self, text: &str) -> Result<()> {
        let (flag, value) = text.split_once('=').map_or((text, None), |(f, v)| (f, Some(v)));
        match (flag, value) {
            ("-h" | "--help", None) => self.answer = Some(HELP.into()),
            ("--version", None) => {
                self.answer = Some(format!("rnir {}\n", env!("CARGO_PKG_VERSION")))
            }
            ("-c", None) => self.compiles_each = true,
            ("-E", None) => self.only_preprocesses = true,
            ("-O", None) => self.goal = Goal::Speed,
            ("-Os", None) => self.goal = Goal::Size,
            ("-O0", None) => self.goal = Goal::None,
            ("-g", None) => self.source.source_lines = true,
            ("-w", None) => self.hides_warnings = true,
            ("-Werror", None) => self.refuses_warnings = true,
            ("-MD", None) => self.writes_rule = true,
            ("-fauto-bind-uniforms", None) => self.source.auto_bind_uniforms = true,
            ("-fauto-map-locations", None) => self.source.auto_map_locations = true,
            ("-fpreserve-bindings", None) => self.keeps_bindings = true,
            ("-fentry-point", Some(name)) => self.next_input.entry = Some(name.into()),
            ("-fshader-stage", Some(name)) => {
                ensure!(rnir::glsl::stage_of_name(name).is_some(), "there is no such stage");
                self.next_input.stage = Some(name.into());
            }
            ("-mfmt", Some("bin")) => self.format = Some(Format::Binary),
            ("-mfmt", Some("num")) => self.format = Some(Format::Numbers),
            ("-mfmt", Some("c")) => self.format = Some(Format::Initializer),
            ("-mfmt", Some(_)) => bail!("the formats are bin, num and c"),
            ("--target-env", Some("vulkan")) => self.source.target_env = TargetEnv::Vulkan1_0,
            ("--target-env", Some(name)) => self.source.target_env = name.parse()?,
            ("--target-spv", Some(name)) => {
                let minor = (0..=6).find(|minor| name == format!("spv1.{minor}"));
                let minor = minor.context("the versions are spv1.0 to spv1.6")?;
                self.source.spirv_version = Some((1, minor));
            }
            _ => match flag.strip_prefix("-D") {
                Some("") => bail!("the macro's name must follow without a space"),
                Some(name) => self.define(name, value.unwrap_or_default()),
                None => {
                    bail!("rnir does not take this flag of glslc; --help lists those that it takes")
                }
            },
        }
        Ok(())
    }

    /// Of two definitions, the later holds.
    fn define(&mut self, name: &str, value: &str) {
        let start = format!("{name}=");
        self.source.defines.retain(|define| !define.starts_with(&start));
        self.source.defines.push(start + value);
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.inputs.is_empty(), "no input files");
        let shapes_rule = self.rule_file.is_some() || self.rule_target.is_some();
        ensure!(self.writes_rule || !shapes_rule, "-MF and -MT need -MD");
        ensure!(self.format.is_none() || !self.only_preprocesses, "-mfmt cannot go with -E");
        if self.inputs.len() > 1 {
            let is_apart = self.compiles_each || self.only_preprocesses;
            ensure!(is_apart, "files cannot be linked; -c compiles each by itself");
            ensure!(self.output.is_none() && !shapes_rule, "-o, -MF and -MT need a single input");
        }
        Ok(())
    }

    /// The optimizer that the flags ask for, if any.
    pub fn optimizer(&self) -> Option<Optimizer> {
        let mut options = OptimizeOptions::default();
        options.optimize_size = self.goal == Goal::Size;
        options.keep_bindings = self.keeps_bindings;
        let strips = !self.source.source_lines;
        (self.goal != Goal::None).then(|| Optimizer::new().with_options(options).with_strip(strips))
    }
}
