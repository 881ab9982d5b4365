//! Spreads a list of jobs over threads, with a progress bar.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::{self, Reported};

/// As much as a main thread usually has, which the default limits on nesting count on.
const STACK_SIZE: usize = 8 << 20;

/// The `-j` flag.
#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Threads {
    /// The number of threads [default: one per core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Threads {
    /// The number of threads for so many jobs.
    pub fn count(self, jobs: usize) -> usize {
        let wanted = || self.jobs.or_else(|| thread::available_parallelism().ok());
        if jobs < 2 { 1 } else { wanted().map_or(1, NonZeroUsize::get).min(jobs) }
    }

    /// Works through `jobs` in order, with one `state` per thread. The caller is one of the threads.
    ///
    /// A job that fails gets a line on standard error and stops no other; the result is then [`Reported`].
    pub fn for_each<Job: Sync, State>(
        self,
        jobs: &[Job],
        state: impl Fn() -> State + Sync,
        work: impl Fn(&mut State, &Job) -> Result<()> + Sync,
    ) -> Result<()> {
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let bar = progress_bar(jobs.len());
        let worker = || {
            let mut state = state();
            while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                if let Err(error) = work(&mut state, job) {
                    failed.store(true, Ordering::Relaxed);
                    match &bar {
                        Some(bar) => bar.suspend(|| report::error_line(&error)),
                        None => report::error_line(&error),
                    }
                }
                bar.iter().for_each(|bar| bar.inc(1));
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.count(jobs.len()) {
                // If the system grants no more threads, those that exist do the work.
                let _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, worker);
            }
            worker();
        });
        bar.iter().for_each(ProgressBar::finish_and_clear);
        if failed.into_inner() { Err(Reported.into()) } else { Ok(()) }
    }
}

fn progress_bar(jobs: usize) -> Option<ProgressBar> {
    (jobs > 1 && io::stderr().is_terminal()).then(|| {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {elapsed}");
        ProgressBar::new(jobs as u64).with_style(style.expect("a valid template"))
    })
}
