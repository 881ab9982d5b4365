//! The flags that look at a shader between passes.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rnir::interp::CheckEachPass;
use rnir::{Module, Observer, Optimizer, PassError, Pipeline, RoundTrip};

use crate::report;

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Debugging")]
pub struct ObserverArgs {
    /// Print the IR to standard error after this pass, or after `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub print_after: Vec<String>,
    /// Print the time of each pass to standard error, summed over all files
    #[arg(long)]
    pub time_passes: bool,
    /// Validate the IR after each pass
    #[arg(long)]
    pub validate_each_pass: bool,
    /// Replace the shader after each pass by what its nirb or nir reads back as, or by a clone
    #[arg(long, value_name = "nirb|nir|clone", value_parser = parse_round_trip)]
    pub round_trip_each_pass: Option<RoundTrip>,
    /// Interpret the shader after each pass, and stop at the first that changes a result
    #[arg(long)]
    pub check_each_pass: bool,
    #[arg(skip)]
    times: Mutex<Vec<PassTime>>,
}

impl ObserverArgs {
    /// Checks the flags against a pipeline, and sets it up for them.
    pub fn prepare(&self, pipeline: Pipeline) -> Result<Pipeline> {
        for wanted in self.print_after.iter().filter(|wanted| *wanted != "all") {
            ensure!(
                pipeline.names().any(|name| name == wanted),
                "--print-after: `{wanted}` is not among the passes that run: {pipeline}"
            );
        }
        Ok(if self.validate_each_pass { pipeline.with_validation(true) } else { pipeline })
    }

    /// Runs the optimizer's passes on a module, under the observers that the flags ask for.
    pub fn transform(&self, optimizer: &mut Optimizer, module: &mut Module) -> Result<()> {
        let mut printer = Printer(&self.print_after);
        let mut timer =
            self.time_passes.then(|| Timer { times: &self.times, start: Instant::now() });
        let mut round_trip = self.round_trip_each_pass;
        let mut check = self.check_each_pass.then(CheckEachPass::default);
        let mut observers: Vec<&mut dyn Observer> = Vec::new();
        observers.extend(check.as_mut().map(|check| check as &mut dyn Observer));
        if !self.print_after.is_empty() {
            observers.push(&mut printer);
        }
        observers.extend(round_trip.as_mut().map(|copier| copier as &mut dyn Observer));
        // Innermost, so that it times none of the others.
        observers.extend(timer.as_mut().map(|timer| timer as &mut dyn Observer));
        optimizer.transform(module, &mut observers)?;
        let useless =
            check.as_ref().and_then(CheckEachPass::baseline).filter(|baseline| baseline.is_empty());
        if let Some(reason) = useless.and_then(|baseline| baseline.skipped().next()) {
            report::warning(format_args!("--check-each-pass could not check a shader: {reason}"));
        }
        Ok(())
    }

    /// Prints what was gathered over all files.
    pub fn finish(self) {
        let times = self.times.into_inner().expect("no thread has panicked");
        if self.time_passes {
            report::line(format_args!("{:>10} {:>7} {:>7}  pass", "ms", "runs", "changed"));
        }
        for PassTime { name, time, runs, changes } in times {
            let milliseconds = time.as_secs_f64() * 1e3;
            report::line(format_args!("{milliseconds:10.3} {runs:7} {changes:7}  {name}"));
        }
    }
}

fn parse_round_trip(text: &str) -> Result<RoundTrip> {
    Ok(match text {
        "nirb" => RoundTrip::Nirb,
        "nir" => RoundTrip::Nir,
        "clone" => RoundTrip::Clone,
        _ => bail!("expected nirb, nir or clone"),
    })
}

struct Printer<'a>(&'a [String]);

impl Observer for Printer<'_> {
    fn after(&mut self, pass: &str, module: &mut Module, changed: bool) -> Result<(), PassError> {
        if self.0.iter().any(|wanted| wanted == pass || wanted == "all") {
            let verdict = if changed { "" } else { " (no change)" };
            report::line(format_args!("// after {pass}{verdict}\n{module}"));
        }
        Ok(())
    }
}

#[derive(Debug, Default)]
struct PassTime {
    name: String,
    time: Duration,
    runs: u64,
    changes: u64,
}

struct Timer<'a> {
    times: &'a Mutex<Vec<PassTime>>,
    start: Instant,
}

impl Observer for Timer<'_> {
    fn before(&mut self, _: &str, _: &Module) -> Result<(), PassError> {
        self.start = Instant::now();
        Ok(())
    }

    fn after(&mut self, pass: &str, _: &mut Module, changed: bool) -> Result<(), PassError> {
        let elapsed = self.start.elapsed();
        let mut times = self.times.lock().expect("no thread has panicked");
        let index = times.iter().position(|row| row.name == pass).unwrap_or_else(|| {
            times.push(PassTime { name: pass.into(), ..PassTime::default() });
            times.len() - 1
        });
        let row = &mut times[index];
        row.time += elapsed;
        row.runs += 1;
        row.changes += u64::from(changed);
        Ok(())
    }
}
