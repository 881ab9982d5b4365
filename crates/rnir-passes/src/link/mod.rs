//! Optimizes across the stages of a graphics pipeline.
//!
//! ```text
//! // vertex                  // fragment                 // vertex        // fragment
//! store uv, %0               %0 = load uv                store uv, %0     %0 = load uv
//! store copy, %0             %1 = load copy        ->                     %1 = load uv
//! store alpha, 1.0           %2 = load alpha                              %2 = 1.0
//! store unread, %1
//! ```
//!
//! Values first move forwards through all stages, and then unread outputs go, backwards, so each
//! step may enable the next. Built-ins and outputs that transform feedback captures always stay,
//! and no location changes.

mod access;
mod forward;
mod interface;
mod unread;

use rnir_ir::{Modes, Module, Stage};

use crate::{OptimizeOptions, Optimizer, PassError};
use interface::Interface;

/// What [`link`] achieved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkReport {
    /// The output variables that are gone, for any reason.
    pub removed_outputs: usize,
    /// The components that a stage now has as constants, and no longer reads.
    pub constant_components: usize,
    /// The components in whose place a stage now reads an equal one.
    pub duplicate_components: usize,
}

/// Optimizes the stages of one graphics pipeline together. They come in any order, each as a
/// module with one entry point, and afterwards fit only each other.
///
/// Outputs that the next stage never reads go, with the work behind them. Constant and duplicate
/// outputs move into the next stage. [`keep_interface`](OptimizeOptions::keep_interface) holds for
/// the inputs of the first stage only.
///
/// # Errors
/// If the stages make no pipeline, or one reads a location that the one before does not write with
/// the same type. The modules then still do what they did.
pub fn link(stages: &mut [Module], options: &OptimizeOptions) -> Result<LinkReport, PassError> {
    let mut stages = in_pipeline_order(stages)?;
    let mut optimizer = Optimizer::new();
    let mut optimize = |position: usize, module: &mut Module| {
        let mut options = options.clone();
        options.keep_interface &= position == 0;
        optimizer.run(module, &options)
    };
    for (position, module) in stages.iter_mut().enumerate() {
        optimize(position, module)?;
    }
    for [producer, consumer] in stages.array_windows() {
        let (outputs, inputs) = between(producer, consumer)?;
        outputs.check_supplies(&inputs)?;
    }

    let mut report = LinkReport::default();
    for position in 1..stages.len() {
        let (outputs, inputs) = between(stages[position - 1], stages[position])?;
        let known = forward::known_values(stages[position - 1], &outputs);
        if forward::substitute(stages[position], &inputs, &known, &mut report) {
            optimize(position, stages[position])?;
        }
    }
    for position in (1..stages.len()).rev() {
        let (outputs, inputs) = between(stages[position - 1], stages[position])?;
        if unread::remove(stages[position - 1], &outputs, &inputs, &mut report) {
            optimize(position - 1, stages[position - 1])?;
        }
    }
    Ok(report)
}

fn between(producer: &Module, consumer: &Module) -> Result<(Interface, Interface), PassError> {
    Ok((Interface::of(producer, Modes::OUTPUT)?, Interface::of(consumer, Modes::INPUT)?))
}

/// The graphics stages in the order in which they run, with their names.
const STAGES: [(Stage, &str); 9] = [
    (Stage::VERTEX, "vertex"),
    (Stage::TESSELLATION_CONTROL, "tessellation control"),
    (Stage::TESSELLATION_EVALUATION, "tessellation evaluation"),
    (Stage::GEOMETRY, "geometry"),
    (Stage::TASK_NV, "task"),
    (Stage::TASK_EXT, "task"),
    (Stage::MESH_NV, "mesh"),
    (Stage::MESH_EXT, "mesh"),
    (Stage::FRAGMENT, "fragment"),
];

fn rank(stage: Stage) -> Option<usize> {
    STAGES.iter().position(|&(listed, _)| listed == stage)
}

fn stage_name(stage: Stage) -> &'static str {
    rank(stage).map_or("other", |rank| STAGES[rank].1)
}

fn can_feed(producer: Stage, consumer: Stage) -> bool {
    matches!(
        (producer, consumer),
        (Stage::VERTEX, Stage::TESSELLATION_CONTROL)
            | (Stage::TESSELLATION_CONTROL, Stage::TESSELLATION_EVALUATION)
            | (Stage::VERTEX | Stage::TESSELLATION_EVALUATION, Stage::GEOMETRY | Stage::FRAGMENT)
            | (Stage::TASK_EXT, Stage::MESH_EXT)
            | (Stage::TASK_NV, Stage::MESH_NV)
            | (Stage::GEOMETRY | Stage::MESH_EXT | Stage::MESH_NV, Stage::FRAGMENT)
    )
}

fn in_pipeline_order(modules: &mut [Module]) -> Result<Vec<&mut Module>, PassError> {
    for (number, module) in (1..).zip(&*modules) {
        let problem = match &module.entry_points[..] {
            [entry] if rank(entry.stage).is_some() => continue,
            [entry] => format!("is a {} shader, which is no graphics stage", entry.stage),
            entries => format!("has {} entry points, and needs exactly one", entries.len()),
        };
        return Err(error(format!("shader {number} {problem}")));
    }
    let mut stages: Vec<_> = modules.iter_mut().collect();
    stages.sort_by_key(|module| rank(module.entry_points[0].stage));
    for pair in stages.array_windows() {
        let [producer, consumer] = pair.each_ref().map(|module| module.entry_points[0].stage);
        if !can_feed(producer, consumer) {
            let [producer, consumer] = [producer, consumer].map(stage_name);
            return Err(error(format!("a {consumer} shader cannot follow a {producer} shader")));
        }
    }
    Ok(stages)
}

fn error(reason: String) -> PassError {
    PassError::new("link", reason)
}
