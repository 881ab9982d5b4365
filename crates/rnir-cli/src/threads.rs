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

/// Runs the main thread's work. On Windows that thread has only 1 MiB of stack, so another does it.
pub fn with_full_stack(work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    if !cfg!(windows) {
        return work();
    }
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work)?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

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

    /// Works through `jobs` in order, one at a time on each thread.
    pub fn for_each<Job: Sync>(
        self,
        jobs: &[Job],
        work: impl Fn(&Job) -> Result<()> + Sync,
    ) -> Result<()> {
        self.share(jobs, |queue| {
            while let Some(job) = queue.take() {
                queue.finish(work(job));
            }
        })
    }

    /// Runs `worker` on each thread, of which the caller is one. If a job fails, the result is [`Reported`].
    pub fn share<Job: Sync>(self, jobs: &[Job], worker: impl Fn(&Queue<Job>) + Sync) -> Result<()> {
        let queue = Queue {
            jobs,
            threads: self.count(jobs.len()),
            next: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            bar: progress_bar(jobs.len()),
        };
        thread::scope(|scope| {
            for _ in 1..queue.threads {
                // If the system grants no more threads, those that exist do the work.
                let builder = thread::Builder::new().stack_size(STACK_SIZE);
                let _ = builder.spawn_scoped(scope, || worker(&queue));
            }
            worker(&queue);
        });
        queue.bar.iter().for_each(ProgressBar::finish_and_clear);
        if queue.failed.into_inner() { Err(Reported.into()) } else { Ok(()) }
    }
}

/// The jobs that threads share.
pub struct Queue<'a, Job> {
    jobs: &'a [Job],
    threads: usize,
    next: AtomicUsize,
    failed: AtomicBool,
    bar: Option<ProgressBar>,
}

impl<'a, Job> Queue<'a, Job> {
    /// The next job that no thread has taken.
    pub fn take(&self) -> Option<&'a Job> {
        self.jobs.get(self.next.fetch_add(1, Ordering::Relaxed))
    }

    /// How many jobs a thread may take at once. It shrinks with what is left, so that all end together.
    pub fn fair_share(&self) -> usize {
        let left = self.jobs.len().saturating_sub(self.next.load(Ordering::Relaxed));
        (left / (4 * self.threads)).max(1)
    }

    /// Counts a job as done. One that failed gets a line on standard error, and stops no other.
    pub fn finish(&self, result: Result<()>) {
        if let Err(error) = result {
            self.failed.store(true, Ordering::Relaxed);
            match &self.bar {
                Some(bar) => bar.suspend(|| report::error_line(&error)),
                None => report::error_line(&error),
            }
        }
        self.bar.iter().for_each(|bar| bar.inc(1));
    }
}

fn progress_bar(jobs: usize) -> Option<ProgressBar> {
    (jobs > 1 && io::stderr().is_terminal()).then(|| {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {elapsed}");
        ProgressBar::new(jobs as u64).with_style(style.expect("a valid template"))
    })
}
