//! `rnir convert`, and the way from input files to output files that `rnir opt` shares.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rnir::{Form, Optimizer, Pipeline};

use crate::batches::{self, Job};
use crate::files::{self, Input, Kind, OutputFolder, SourceArgs};
use crate::report::{self, Reported};
use crate::signals::Interrupts;
use crate::threads::Threads;

/// Write a shader, or a folder of them, in another form, without optimizing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir convert shader.spv -o shader.nir
  rnir convert shader.spv --emit nir | less
  rnir convert shaders/ -o stored/ --emit nirb --strip")]
pub struct Convert {
    /// A shader, a source file, - for standard input, or a folder of shaders or of sources
    input: PathBuf,
    /// A file or a folder. With - or none, standard output. A .h file gets a C array
    #[arg(short, long, required_unless_present = "emit")]
    output: Option<PathBuf>,
    /// The form to write: spv, nir or nirb [default: by the output's extension, else spv]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Write a C header with an array of this name [default for a .h file: lit_spv in lit.h]
    #[arg(long, value_name = "NAME", conflicts_with = "emit", value_parser = files::parse_array_name)]
    array: Option<String>,
    /// Compile a folder's sources, even if it has compiled shaders too
    #[arg(long)]
    sources: bool,
    /// Drop names and source locations
    #[arg(long)]
    strip: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    source: SourceArgs,
    /// Write a Makefile rule with the files that the output depends on
    #[arg(long, value_name = "FILE", requires = "output")]
    depfile: Option<PathBuf>,
}

/// Turns the bytes of one input into those of its output.
type Transform<'a> = dyn for<'o> Fn(&'o mut Optimizer, &[u8]) -> Result<Cow<'o, [u8]>> + Sync + 'a;

impl Convert {
    pub fn run(self) -> Result<()> {
        let optimizer = Optimizer::new().with_pipeline(Pipeline::new());
        self.run_with(optimizer, &|optimizer, input| Ok(optimizer.run(input)?.into()))
    }

    pub fn run_with(&self, optimizer: Optimizer, transform: &Transform) -> Result<()> {
        let mut optimizer = optimizer.with_strip(self.strip);
        if let Some(name) = &self.source.entry {
            optimizer = optimizer.with_entry_point(name);
        }
        let output = self.output.as_deref().unwrap_or("-".as_ref());
        if !files::is_stream(&self.input) && self.input.is_dir() {
            self.folder(output, optimizer, transform)
        } else {
            self.file(output, optimizer, transform).with_context(|| files::name(&self.input))
        }
    }

    fn file(&self, output: &Path, optimizer: Optimizer, transform: &Transform) -> Result<()> {
        let array = self.array_name(output);
        let form = if array.is_some() {
            Form::Spv
        } else {
            self.emit.map_or_else(|| form_for(output), Ok)?
        };
        let is_text = form == Form::Nir || array.is_some();
        ensure!(
            is_text || !files::is_stream(output) || !io::stdout().is_terminal(),
            "will not write binary data to a terminal; give -o FILE or --emit nir"
        );
        let input = Input::open(&self.input, &self.source)?;
        files::check_is_no_source(output)?;
        let mut optimizer = optimizer.with_form(form);
        let mut bytes = transform(&mut optimizer, &input.bytes)?;
        if let Some(name) = array {
            bytes = files::header(&name, &bytes).into_bytes().into();
        }
        // First, so that no output is ever newer than a stale rule.
        if let Some(depfile) = &self.depfile {
            let is_taken = [&self.input, output].iter().any(|it| files::is_same_file(depfile, it));
            ensure!(!is_taken, "the depfile {} is also the input or output", depfile.display());
            files::write(depfile, &files::make_rule(output, &input.dependencies)?)?;
        }
        files::write(output, &bytes)?;
        self.note_losses(&optimizer, &self.input);
        Ok(())
    }

    /// The name of the C array, if the output is a header.
    fn array_name(&self, output: &Path) -> Option<String> {
        let is_header = output.extension().is_some_and(|it| it.eq_ignore_ascii_case("h"));
        let named_for_file =
            || (is_header && self.emit.is_none()).then(|| files::array_name_for(output));
        self.array.clone().or_else(named_for_file)
    }

    fn folder(&self, output: &Path, optimizer: Optimizer, transform: &Transform) -> Result<()> {
        for (flag, is_given) in
            [("--depfile", self.depfile.is_some()), ("--array", self.array.is_some())]
        {
            ensure!(
                !is_given,
                "{flag} needs a single input, and {} is a folder",
                self.input.display()
            );
        }
        let form = self.emit.unwrap_or_default();
        let (kind, found) = if self.sources {
            (Kind::Source, files::shaders_in(&self.input, Kind::Source, Some(output)))
        } else {
            files::compiled_or_sources_in(&self.input, Some(output))
        };
        let (jobs, is_complete) = self.plan(found, output, |name| kind.output_name(name, form));
        if jobs.is_empty() && is_complete {
            return Err(files::no_shaders_in(&self.input, kind));
        }
        let optimizer = optimizer.with_form(form);
        let interrupts = Interrupts::defer();
        let folder = OutputFolder::open(output)?;
        let result = self.threads.share(&jobs, |queue| {
            let mut optimizer = optimizer.clone();
            batches::work_through(queue, &folder, &interrupts, |path, input, output| {
                let input = match kind {
                    Kind::Compiled => Cow::from(input),
                    Kind::Source => Input::new(path, input.to_vec(), &self.source)?.bytes.into(),
                };
                output.extend_from_slice(&transform(&mut optimizer, &input)?);
                self.note_losses(&optimizer, path);
                Ok(())
            });
        });
        folder.finish()?;
        if is_complete { result } else { Err(Reported.into()) }
    }

    fn note_losses(&self, optimizer: &Optimizer, input: &Path) {
        if optimizer.dropped_debug_info() && !self.strip {
            report::dropped_debug_info(files::name(input), "--strip");
        }
    }

    /// The work for a folder, and whether it covers everything. What it leaves out has been reported.
    fn plan(
        &self,
        found: Vec<Result<PathBuf>>,
        output: &Path,
        output_name: impl Fn(&Path) -> PathBuf,
    ) -> (Vec<Job>, bool) {
        let mut is_complete = true;
        let mut refuse = |error: anyhow::Error| {
            report::error_line(&error);
            is_complete = false;
        };
        let mut jobs = Vec::new();
        for found in found {
            match found {
                Ok(input) => {
                    let name = input.strip_prefix(&self.input).expect("found in the input folder");
                    jobs.push(Job { output: output_name(name), input });
                }
                Err(error) => refuse(error),
            }
        }

        jobs.sort_by_cached_key(|job| files::identity(&job.output));
        let mut contested = HashSet::new();
        for [a, b] in jobs.array_windows() {
            if files::identity(&a.output) == files::identity(&b.output) {
                let target = output.join(&a.output);
                let [first, second] = [&a.input, &b.input].map(|path| path.display());
                refuse(anyhow!("{first} and {second} have one output, {}", target.display()));
                contested.extend([a.output.clone(), b.output.clone()]);
            }
        }
        jobs.retain(|job| !contested.contains(&job.output));

        // A large shader that starts last would keep the other threads waiting.
        if self.threads.count(jobs.len()) > 1 {
            jobs.sort_by_cached_key(|job| {
                Reverse(job.input.metadata().map_or(0, |file| file.len()))
            });
        }
        (jobs, is_complete)
    }
}

/// The form that an output's name asks for.
fn form_for(output: &Path) -> Result<Form> {
    const OTHER_LANGUAGES: [&str; 6] = ["glsl", "hlsl", "metal", "msl", "spvasm", "wgsl"];
    let extension = output.extension().unwrap_or_default();
    ensure!(
        !OTHER_LANGUAGES.iter().any(|other| extension.eq_ignore_ascii_case(other)),
        "cannot write {}: rnir writes SPIR-V, .nir and .nirb, and no .{}",
        output.display(),
        extension.display()
    );
    Ok(Form::of_path(output).unwrap_or_default())
}
