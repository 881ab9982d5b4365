//! Takes the files of a folder from input to output, a batch at a time.
//!
//! The kernel and the optimizer push each other's code out of the processor's caches. So a thread
//! reads many files, then transforms them all, then writes them all.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files::{self, OutputFolder};
use crate::signals::Interrupts;
use crate::threads::Queue;

/// A batch ends with the file that takes its inputs, or its outputs, past this many bytes.
const BATCH_SIZE: usize = 512 << 10;

/// One file to transform.
pub struct Job {
    pub input: PathBuf,
    /// Relative to the output folder.
    pub output: PathBuf,
}

/// Does jobs until none is left or an interrupt comes. `transform` appends an input's output to a buffer.
pub fn work_through(
    queue: &Queue<Job>,
    folder: &OutputFolder,
    interrupts: &Interrupts,
    mut transform: impl FnMut(&Path, &[u8], &mut Vec<u8>) -> Result<()>,
) {
    let (mut inputs, mut outputs) = (Batch::default(), Batch::default());
    while !interrupts.pending() && inputs.read(queue) {
        for (job, input) in inputs.files.drain(..).take_while(|_| !interrupts.pending()) {
            outputs.add(job, |bytes| transform(&job.input, &inputs.bytes[input?], bytes));
            if outputs.is_full() {
                outputs.write(queue, folder);
            }
        }
        outputs.write(queue, folder);
    }
}

/// The contents of some files, end to end.
#[derive(Default)]
struct Batch<'a> {
    bytes: Vec<u8>,
    files: Vec<(&'a Job, Result<Range<usize>>)>,
}

impl<'a> Batch<'a> {
    fn add(&mut self, job: &'a Job, append: impl FnOnce(&mut Vec<u8>) -> Result<()>) {
        let start = self.bytes.len();
        let contents = append(&mut self.bytes).map(|()| start..self.bytes.len());
        self.files.push((job, contents));
    }

    fn is_full(&self) -> bool {
        self.bytes.len() >= BATCH_SIZE
    }

    /// Takes the next inputs, and returns whether there were any.
    fn read(&mut self, queue: &Queue<'a, Job>) -> bool {
        self.bytes.clear();
        let share = queue.fair_share();
        while self.files.len() < share
            && !self.is_full()
            && let Some(job) = queue.take()
        {
            self.add(job, |bytes| Ok(files::read_into(&job.input, bytes)?));
        }
        !self.files.is_empty()
    }

    fn write(&mut self, queue: &Queue<Job>, folder: &OutputFolder) {
        for (job, output) in self.files.drain(..) {
            let written = output.and_then(|output| folder.write(&job.output, &self.bytes[output]));
            queue.finish(written.with_context(|| files::name(&job.input)));
        }
        self.bytes.clear();
    }
}
