//! Runs each `tests/passes/**/NAME.nir` through passes, and compares the result with
//! `NAME.expected.nir`. Comments in the file say what to do:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `// passes: a,b` | the pipeline, as for `--passes` |
//! | `// fast-math: yes` | as `--fast-math` |
//! | `// gone: op op` | these instructions are in the input, and not in the result |
//! | `// error: text` | the pipeline fails with this text, and there is no expected file |
//! | `// interpret: no` | the interpreter cannot compare the result with the input |
//!
//! `RNIR_BLESS=1` writes the expected files, and `RNIR_FILTER=text` runs only the files with that
//! text in their path.

use std::error::Error;
use std::path::Path;
use std::{env, fs, thread};

use rnir::interp::{Baseline, Interpreter};
use rnir::{Module, Observer, OptimizeOptions, PassError, Pipeline, RoundTrip};
use similar::TextDiff;
use walkdir::WalkDir;

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

#[test]
fn pass_files() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let filter = env::var("RNIR_FILTER").unwrap_or_default();
    let (mut count, mut failures) = (0, Vec::new());
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        if let Some(stem) = name.strip_suffix(".expected.nir") {
            assert!(root.join(format!("{stem}.nir")).exists(), "{name} has no input");
        } else if name.ends_with(".nir") && name.contains(&filter) {
            count += 1;
            // On a thread of its name, a file that panics is named and stops no other.
            let run = thread::Builder::new().name(name.clone()).spawn(move || check(&path));
            let outcome = run.unwrap().join().unwrap_or_else(|_| Err("a panic".into()));
            failures.extend(outcome.err().map(|error| format!("{name}: {error}")));
        }
    }
    assert!(count > 0, "no file has `{filter}` in its path");
    assert!(
        failures.is_empty(),
        "{} of {count} failed\n\n{}",
        failures.len(),
        failures.join("\n\n")
    );
}

fn check(path: &Path) -> Outcome {
    let source = fs::read_to_string(path)?;
    let comment = |key: &str| {
        let prefix = format!("// {key}:");
        source.lines().find_map(|line| line.strip_prefix(&prefix)).map(str::trim)
    };
    let passes = comment("passes").ok_or("there is no `// passes:` comment")?;
    let mut options = OptimizeOptions::default();
    options.fast_math = comment("fast-math") == Some("yes");
    let mut pipeline = passes.parse::<Pipeline>()?.with_options(options).with_validation(true);
    let input = rnir::read(source.as_bytes())?;

    let mut output = input.clone();
    let result = pipeline.run_observed(&mut output, &mut [&mut Progress::default()]);
    if let Some(expected) = comment("error") {
        let error = result.err().ok_or("the passes did not fail")?.to_string();
        return if error.contains(expected) { Ok(()) } else { Err(error.into()) };
    }
    result?;
    let text = output.to_string();

    for mut round_trip in [RoundTrip::Nir, RoundTrip::Nirb, RoundTrip::Clone] {
        let mut copy = input.clone();
        pipeline.run_observed(&mut copy, &mut [&mut round_trip])?;
        same(
            &text,
            &copy.to_string(),
            &format!("{round_trip:?} between passes changes the result"),
        )?;
    }
    for op in comment("gone").unwrap_or_default().split_whitespace() {
        match (uses(&input.to_string(), op), uses(&text, op)) {
            (false, _) => Err(format!("the input has no {op}"))?,
            (_, true) => Err(format!("{op} is not gone:\n{text}"))?,
            _ => {}
        }
    }
    if comment("interpret") != Some("no") {
        interpret(&input, &output).map_err(|error| format!("{error}\n{text}"))?;
    }

    let expected = path.with_extension("expected.nir");
    if env::var_os("RNIR_BLESS").is_some() {
        return Ok(fs::write(expected, text)?);
    }
    let expected = fs::read_to_string(expected).unwrap_or_default().replace("\r\n", "\n");
    same(&expected, &text, "the result is not as expected (RNIR_BLESS=1 accepts it)")
}

fn interpret(input: &Module, output: &Module) -> Outcome {
    let mut baseline = Baseline::new(Interpreter::new(), input, 0..4);
    if baseline.check(output)? == 0 {
        let why = baseline.skipped().next().unwrap_or("no entry point has a defined result");
        Err(format!("nothing was compared, and there is no `// interpret: no`: {why}"))?;
    }
    Ok(())
}

fn uses(text: &str, op: &str) -> bool {
    let statements = text.lines().map(|line| line.split_once(" = ").map_or(line, |(_, rest)| rest));
    statements.filter_map(|statement| statement.split_whitespace().next()).any(|first| first == op)
}

fn same(expected: &str, found: &str, complaint: &str) -> Outcome {
    if expected != found {
        Err(format!("{complaint}\n{}", TextDiff::from_lines(expected, found).unified_diff()))?;
    }
    Ok(())
}

/// Catches a pass that changes the module and says that it did not.
#[derive(Default)]
struct Progress {
    before: String,
}

impl Observer for Progress {
    fn before(&mut self, _: &str, module: &Module) -> Result<(), PassError> {
        self.before = module.to_string();
        Ok(())
    }

    fn after(&mut self, pass: &str, module: &mut Module, changed: bool) -> Result<(), PassError> {
        if !changed && self.before != module.to_string() {
            return Err(PassError::new(pass, "it changed the module, and reported no progress"));
        }
        Ok(())
    }
}
