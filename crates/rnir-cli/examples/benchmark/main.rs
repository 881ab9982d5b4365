//! Times each phase of rnir on a folder: SPIR-V beside `spirv-opt -O`, and GLSL beside `glslc -O`.
//!
//! ```sh
//! cargo run --release --example benchmark -- path/to/shaders --svg chart.svg
//! ```
//!
//! rnir is timed in this process, on one thread, with the files in memory. Each figure is the best
//! of several rounds over all files.

mod chart;
mod sources;
mod variants;

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rnir::{Form, Optimizer};

/// Times each phase of rnir on a folder: SPIR-V beside `spirv-opt -O`, and GLSL beside `glslc -O`
#[derive(Parser)]
struct Arguments {
    /// A folder with .spv files or GLSL sources at any depth
    folder: PathBuf,
    /// How often rnir goes through the files
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The spirv-opt to compare with
    #[arg(long, value_name = "PROGRAM", default_value = "spirv-opt")]
    spirv_opt: PathBuf,
    /// The glslc to compare with, if it can be run
    #[arg(long, value_name = "PROGRAM", default_value = "glslc")]
    glslc: PathBuf,
    /// Time rnir alone
    #[arg(long)]
    alone: bool,
    /// Draw the times for SPIR-V as a chart
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

/// The first three take a shader from SPIR-V to SPIR-V. The others work on the stripped result.
const PHASES: [&str; 6] = ["read", "optimize", "write", "serialize", "deserialize", "clone"];

type Times = [Duration; PHASES.len()];

struct Shader {
    bytes: Vec<u8>,
    spirv_opt: Duration,
}

/// The two objects that a program would keep for its thread.
struct Bench {
    to_spirv: Optimizer,
    to_nirb: Optimizer,
}

impl Bench {
    fn add(&mut self, bytes: &[u8], times: &mut Times) -> Result<(), rnir::Error> {
        let [read, optimize, write, serialize, deserialize, clone] = times;
        let mut module = timed(read, || self.to_spirv.read(bytes))?;
        timed(optimize, || self.to_spirv.transform(&mut module, &mut []))?;
        timed(write, || self.to_spirv.write(&module))?;
        module.strip();
        let stored = timed(serialize, || self.to_nirb.write(&module))?.to_vec();
        let loaded = timed(deserialize, || self.to_nirb.read(&stored))?;
        timed(clone, || drop(black_box(loaded.clone())));
        // Freeing a module is part of the cost of having read it.
        timed(read, || drop(module));
        timed(deserialize, || drop(loaded));
        Ok(())
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    *total += start.elapsed();
    result
}

/// The time of a whole process, which must succeed.
fn process_time(command: &mut Command) -> Result<Duration> {
    let mut time = Duration::ZERO;
    let status = timed(&mut time, || command.stdout(Stdio::null()).stderr(Stdio::null()).status())?;
    ensure!(status.success(), "{command:?} fails");
    Ok(time)
}

/// The files that both optimizers take, each with spirv-opt's time less that of starting it.
fn gather(arguments: &Arguments, paths: &[PathBuf], bench: &mut Bench) -> Result<Vec<Shader>> {
    let spirv_opt = || Command::new(&arguments.spirv_opt);
    let mut start_up = Duration::MAX;
    for _ in 0..if arguments.alone { 0 } else { 20 } {
        let time = process_time(spirv_opt().arg("--version"));
        start_up = start_up.min(time.context("cannot run spirv-opt; give --spirv-opt or --alone")?);
    }
    let mut load = |path: &Path| -> Result<Shader> {
        let mut shader = Shader { bytes: fs::read(path)?, spirv_opt: Duration::ZERO };
        bench.add(&shader.bytes, &mut Times::default())?;
        if !arguments.alone {
            let flags = ["-O", "--skip-validation", "-o", "-"];
            shader.spirv_opt =
                process_time(spirv_opt().args(flags).arg(path))?.saturating_sub(start_up);
        }
        Ok(shader)
    };
    let mut shaders = Vec::new();
    for path in paths {
        match load(path) {
            Ok(shader) => shaders.push(shader),
            Err(error) => eprintln!("left out {}: {error}", path.display()),
        }
    }
    ensure!(!shaders.is_empty(), "no usable .spv files in {}", arguments.folder.display());
    Ok(shaders)
}

fn instruction_count(spirv: &[u8]) -> usize {
    let word = if spirv[0] == 3 { u32::from_le_bytes } else { u32::from_be_bytes };
    let words = spirv.as_chunks().0;
    let starts =
        std::iter::successors(Some(5), |&at| Some(at + (word(*words.get(at)?) >> 16) as usize));
    starts.count() - 1
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if cfg!(debug_assertions) {
        eprintln!("this is a debug build, whose times mean nothing: run it with --release");
    }
    let (mut compiled, mut glsl) = (Vec::new(), Vec::new());
    for entry in walkdir::WalkDir::new(&arguments.folder).sort_by_file_name() {
        let path = entry?.into_path();
        if Form::of_path(&path) == Some(Form::Spv) {
            compiled.push(path);
        } else if sources::is_shader(&path) {
            glsl.push(path);
        }
    }
    ensure!(compiled.len() + glsl.len() > 0, "no shaders in {}", arguments.folder.display());
    if !compiled.is_empty() {
        time_spirv(&arguments, &compiled)?;
    }
    if !glsl.is_empty() {
        sources::time(&arguments, &glsl)?;
    }
    Ok(())
}

fn time_spirv(arguments: &Arguments, paths: &[PathBuf]) -> Result<()> {
    let mut bench =
        Bench { to_spirv: Optimizer::new(), to_nirb: Optimizer::new().with_form(Form::Nirb) };
    let shaders = gather(arguments, paths, &mut bench)?;

    let (mut best, mut by_file) =
        ([Duration::MAX; PHASES.len()], vec![Duration::MAX; shaders.len()]);
    for _ in 0..arguments.rounds {
        let mut times = Times::default();
        for (shader, least) in shaders.iter().zip(&mut by_file) {
            let before: Duration = times[..3].iter().sum();
            bench.add(&shader.bytes, &mut times)?;
            *least = (*least).min(times[..3].iter().sum::<Duration>() - before);
        }
        best = std::array::from_fn(|phase| best[phase].min(times[phase]));
    }
    let ours: Duration = best[..3].iter().sum();
    let theirs: Duration = shaders.iter().map(|shader| shader.spirv_opt).sum();
    let mut rows = vec![("rnir, SPIR-V to SPIR-V", ours)];
    rows.extend(PHASES.into_iter().zip(best));
    if !arguments.alone {
        rows.insert(0, ("spirv-opt -O", theirs));
    }

    let instructions: usize = shaders.iter().map(|shader| instruction_count(&shader.bytes)).sum();
    let title = format!("{} shaders, {instructions} instructions", shaders.len());
    println!("{title}\n\n{:24}{:>12}{:>18}", "", "ms", "ns/instruction");
    for (name, time) in &rows {
        let seconds = time.as_secs_f64();
        println!("{name:24}{:12.2}{:18.1}", seconds * 1e3, seconds * 1e9 / instructions as f64);
    }
    if !arguments.alone {
        let ratios =
            shaders.iter().zip(by_file).map(|(it, ours)| it.spirv_opt.div_duration_f64(ours));
        let mut ratios: Vec<_> = ratios.collect();
        ratios.sort_by(f64::total_cmp);
        let (total, median, worst) =
            (theirs.div_duration_f64(ours), ratios[ratios.len() / 2], ratios[0]);
        println!(
            "\nrnir is {total:.1} times as fast: {median:.1} on the median file, {worst:.1} on the worst"
        );
    }
    variants::time(shaders.iter().map(|shader| &shader.bytes[..]), arguments.rounds)?;
    if let Some(path) = &arguments.svg {
        fs::write(path, chart::bars(&title, &rows))?;
    }
    Ok(())
}
