//! `rnir variants`.

mod index;
mod macros;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use rnir::{Form, Limits, Optimizer, SpecKey, SpecValue, Specialization, Specializer};

use super::opt::OptimizeArgs;
use crate::files::{self, Input, OutputFolder, SourceArgs};
use crate::report::{self, Reported};
use crate::signals::Interrupts;
use crate::threads::Threads;
use macros::Macros;

/// Build a shader for many values of its constants and macros
///
/// Each distinct result is written once, and index.json maps the combinations to the files.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir variants lit.spv --spec 0=false,true --spec 3=1,2,4 -o lit/
  rnir variants lit.frag -D SHADOWS=0,1 -D LIGHTS=1,2,4 -o lit/
  rnir variants lit.spv --list used.json --freeze --strip -o lit/")]
#[command(mut_arg("defines", |arg| arg.value_name("NAME[=VALUE,...]").help(DEFINES_HELP)))]
pub struct Variants {
    /// The shader
    shader: PathBuf,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The values of a constant, by its id or name; every combination is made
    #[arg(long, value_name = "ID=VALUE,...", value_parser = parse_choice)]
    #[arg(required_unless_present_any = ["list", "defines"], conflicts_with = "list")]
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
    #[command(flatten)]
    source: SourceArgs,
}

const DEFINES_HELP: &str = "The values of a macro; every combination is made";

/// So many sets of macros are compiled at a time, which bounds the memory that their shaders take.
const SETS_IN_ROUND: usize = 512;

struct Variant {
    macros: Macros,
    values: Specialization,
    file: OnceLock<String>,
}

/// The variants that have the same macros, and so come from one compilation.
type Family<'a> = (&'a Macros, Vec<&'a Variant>);

/// Where the results go. Each is named for its contents, so it does not matter which thread came first.
struct Store {
    folder: OutputFolder,
    written: Mutex<HashSet<String>>,
}

impl Variants {
    pub fn run(self) -> Result<()> {
        let name = || files::name(&self.shader);
        let mut shader = Vec::new();
        files::read_into(&self.shader, &mut shader).with_context(name)?;
        let variants = self.variants(&Limits::default())?;
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for variant in &variants {
            families.entry(&variant.macros).or_default().push(variant);
        }
        let families: Vec<Family> = families.into_iter().collect();
        let has_macros = families.iter().any(|(macros, _)| !macros.is_empty());
        let is_source = self.source.is_source(&self.shader, &shader);
        ensure!(is_source || !has_macros, "{}: macros need source code", name());

        let keys = variants.iter().flat_map(|variant| variant.values.values());
        let missing = Mutex::new(keys.map(|(key, _)| key).collect::<HashSet<_>>());
        let interrupts = Interrupts::defer();
        let store = Store { folder: OutputFolder::open(&self.output)?, written: Mutex::default() };
        let mut rounds = families.chunks(SETS_IN_ROUND).peekable();
        while let Some(round) = rounds.next() {
            let specializers = self.compile_all(round, &shader, &missing, &interrupts)?;
            if interrupts.pending() {
                return Ok(());
            }
            // A constant may be declared under some macros only.
            let missing = missing.lock().expect("no thread has panicked");
            if let Some(key) = missing.iter().map(|key| key.to_string()).min()
                && rounds.peek().is_none()
            {
                bail!("{}: there is no specialization constant `{key}`", name());
            }
            let jobs = round.iter().zip(&specializers).flat_map(|((_, variants), specializer)| {
                variants.iter().map(move |&variant| (variant, specializer))
            });
            self.threads.for_each(&jobs.collect::<Vec<_>>(), |(variant, specializer)| {
                if interrupts.pending() { Ok(()) } else { self.make(variant, specializer, &store) }
            })?;
        }
        if interrupts.pending() {
            return Ok(());
        }
        store.folder.write("index.json".as_ref(), index::write(&variants).as_bytes())?;
        store.folder.finish()
    }

    fn variants(&self, limits: &Limits) -> Result<Vec<Variant>> {
        let mut keys = HashSet::new();
        if let Some((key, _)) = self.spec.iter().find(|(key, _)| !keys.insert(key)) {
            bail!("--spec names `{key}` twice; give its values as one list");
        }
        let rows = match &self.list {
            Some(list) => index::read_list(list, limits).with_context(|| files::name(list))?,
            None => {
                let all = rnir::combinations(&self.spec, limits)?;
                all.into_iter().map(|values| (Macros::new(), values)).collect()
            }
        };
        let sets = macros::combinations(&self.source.defines, limits)?;
        ensure!(sets.len() == 1 || self.list.is_none(), "with --list, -D takes a single value");
        macros::check_count(sets.len().saturating_mul(rows.len()), limits)?;
        let variants = sets.iter().flat_map(|set| {
            rows.iter().cloned().map(|(own, values)| Variant {
                macros: set.clone().into_iter().chain(own).collect(),
                values: if self.freeze { values.freeze_rest() } else { values },
                file: OnceLock::new(),
            })
        });
        Ok(variants.collect())
    }

    /// Compiles for each family, and takes the constants that it finds out of `missing`. Of the
    /// errors, which mostly repeat each other, it gives the first.
    fn compile_all(
        &self,
        families: &[Family],
        shader: &[u8],
        missing: &Mutex<HashSet<&SpecKey>>,
        interrupts: &Interrupts,
    ) -> Result<Vec<Specializer>> {
        let mut optimizer = Optimizer::new()
            .with_options(self.optimization.options())
            .with_form(self.emit)
            .with_strip(self.strip);
        if let Some(name) = &self.source.entry {
            optimizer = optimizer.with_entry_point(name);
        }
        let compile = |macros: &Macros| {
            let mut source = self.source.clone();
            source.defines = macros::defines(macros);
            let input = Input::new(&self.shader, shader.to_vec(), &source)?;
            let module = optimizer.clone().read(&input.bytes)?;
            missing.lock().expect("no thread has panicked").retain(|key| !key.is_in(&module));
            anyhow::Ok(Specializer::with_optimizer(module, optimizer.clone())?)
        };
        let jobs: Vec<_> = families.iter().map(|(macros, _)| (*macros, OnceLock::new())).collect();
        self.threads.for_each(&jobs, |(macros, result)| {
            if !interrupts.pending() {
                result.get_or_init(|| compile(macros));
            }
            Ok(())
        })?;
        let results = jobs.into_iter().filter_map(|(macros, result)| {
            Some(result.into_inner()?.map_err(|error| self.explain(error, macros)))
        });
        results.collect()
    }

    /// Says under which macros an error came.
    fn explain(&self, error: anyhow::Error, macros: &Macros) -> anyhow::Error {
        let error = error.context(files::name(&self.shader));
        if macros.is_empty() {
            return error;
        }
        report::error(&error);
        report::line(format_args!("note: with -D {}", macros::defines(macros).join(" -D ")));
        Reported.into()
    }

    fn make(&self, variant: &Variant, specializer: &Specializer, store: &Store) -> Result<()> {
        let bytes = specializer.specialize(&variant.values).with_context(|| {
            let mut choices = macros::defines(&variant.macros);
            choices.push(index::to_json(&variant.values).to_string());
            format!("{} with {}", files::name(&self.shader), choices.join(" "))
        })?;
        let name = format!("{}.{}", &blake3::hash(&bytes).to_hex()[..32], self.emit.extension());
        if store.written.lock().expect("no thread has panicked").insert(name.clone()) {
            store.folder.write(name.as_ref(), &bytes)?;
        }
        variant.file.get_or_init(|| name);
        Ok(())
    }
}

fn parse_choice(text: &str) -> Result<(SpecKey, Vec<SpecValue>)> {
    let (key, values) = text.rsplit_once('=').context("expected ID=VALUE,... or NAME=VALUE,...")?;
    let values = values.split(',').map(|value| value.trim().parse());
    Ok((key.into(), values.collect::<Result<_, _>>()?))
}
