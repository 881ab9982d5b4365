//! From GLSL to optimized SPIR-V, beside `glslc -O`.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use rnir::glsl::Source;
use rnir::{Optimizer, SourceFiles, SourceOptions};

use crate::{Arguments, process_time, timed};

const PHASES: [&str; 2] = ["compile", "optimize"];

type Times = [Duration; PHASES.len()];

pub fn is_shader(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    rnir::glsl::stages().any(|(_, stage)| extension == stage)
}

/// Prints the times for the files that both compilers take.
pub fn time(arguments: &Arguments, paths: &[PathBuf]) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    // It runs in the scratch folder, where a relative path would mean something else.
    let program = arguments.glslc.canonicalize().unwrap_or_else(|_| arguments.glslc.clone());
    let glslc = || {
        let mut command = Command::new(&program);
        command.current_dir(&scratch).args(["-O", "--target-env=vulkan1.3", "-c"]);
        command
    };
    let compares = !arguments.alone && process_time(glslc().arg("--version")).is_ok();
    if !compares && !arguments.alone {
        eprintln!("cannot run glslc, so the front end is timed alone; give --glslc");
    }

    let (files, mut optimizer) = (SourceFiles::new(), Optimizer::new().with_strip(true));
    let mut build = |source: &Source, [compile, optimize]: &mut Times| {
        let compiled = timed(compile, || files.compile(source, &SourceOptions::default()))?;
        timed(optimize, || optimizer.run(&compiled.spirv).map(drop))
    };
    let (mut sources, mut one_by_one) = (Vec::new(), Duration::ZERO);
    for path in paths {
        let source = Source::new(path::absolute(path)?, fs::read(path)?);
        let theirs = || process_time(glslc().arg(&source.name));
        let taken = build(&source, &mut Times::default()).map_err(anyhow::Error::from);
        match taken.and_then(|()| if compares { theirs() } else { Ok(Duration::ZERO) }) {
            Ok(time) => {
                one_by_one += time;
                sources.push(source);
            }
            Err(error) => {
                let error = error.to_string();
                eprintln!("left out {}: {}", path.display(), error.lines().next().unwrap_or(""));
            }
        }
    }
    ensure!(!sources.is_empty(), "no usable sources in {}", arguments.folder.display());

    let mut best = [Duration::MAX; PHASES.len()];
    for _ in 0..arguments.rounds {
        let mut times = Times::default();
        sources.iter().try_for_each(|source| build(source, &mut times))?;
        best = std::array::from_fn(|phase| best[phase].min(times[phase]));
    }
    let ours = best.iter().sum();
    let mut rows = Vec::new();
    if compares {
        let together = process_time(glslc().args(sources.iter().map(|source| &source.name)))?;
        rows.extend([("glslc -O, one by one", one_by_one), ("glslc -O, all at once", together)]);
    }
    rows.push(("rnir, GLSL to SPIR-V", ours));
    rows.extend(PHASES.into_iter().zip(best));

    println!("\n{} sources\n\n{:24}{:>12}{:>18}", sources.len(), "", "ms", "ms/source");
    for (name, time) in &rows {
        let milliseconds = time.as_secs_f64() * 1e3;
        println!("{name:24}{milliseconds:12.2}{:18.3}", milliseconds / sources.len() as f64);
    }
    if compares {
        println!(
            "\nrnir is {:.1} times as fast as glslc at its best",
            rows[1].1.div_duration_f64(ours)
        );
    }
    Ok(())
}
