//! Tells whether a shader still does what it did, by running both versions on seeded inputs.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use rnir_ir::{BaseType, Lanes, Module, Type, float_from_bits};

use crate::interpreter::Floats;
use crate::scalar::Scalar;
use crate::{Binding, Inputs, Interpreter, Outputs, Port};

/// The steps that the first version may take on one seed. Later ones may take far more.
const STEP_LIMIT: u64 = 1 << 20;
const JITTERED_RUNS: u64 = 6;

/// Checks on four seeds that `after` does what `before` does, and returns the number of values
/// compared. See [`Baseline`].
pub fn compare(before: &Module, after: &Module) -> Result<usize, Difference> {
    Baseline::new(Interpreter::new(), before, 0..4).check(after)
}

/// What every entry point of a module does on [seeded inputs](Inputs::seeded), to hold later
/// versions of it to.
///
/// Nothing is held against a later version that Vulkan would let a driver do too. So results that
/// were undefined, infinite or NaN do not count, floats may differ by rounding, and so may whatever
/// moves when the first version's floats are nudged by a few units in the last place.
#[derive(Debug)]
pub struct Baseline<'h> {
    interpreter: Interpreter<'h>,
    module: Module,
    cases: Vec<(Inputs, Outputs)>,
    skipped: Vec<String>,
    is_exact: bool,
}

impl<'h> Baseline<'h> {
    /// Runs a module on each seed, with the handlers of `interpreter`.
    pub fn new(mut interpreter: Interpreter<'h>, module: &Module, seeds: Range<u64>) -> Self {
        (interpreter.step_limit, interpreter.floats) =
            (interpreter.step_limit.min(STEP_LIMIT), Floats::Finite);
        let (mut cases, mut skipped) = (Vec::new(), Vec::new());
        for (entry, seed) in module
            .entry_points
            .iter()
            .flat_map(|entry| seeds.clone().map(move |seed| (entry, seed)))
        {
            let case = Inputs::seeded(module, entry, seed)
                .and_then(|inputs| Ok((interpreter.run(module, &inputs)?, inputs)));
            match case {
                Ok((outputs, inputs)) => match spoiler(&outputs) {
                    None => cases.push((inputs, outputs)),
                    Some(reason) => skipped.push(reason),
                },
                Err(error) => skipped.push(error.to_string()),
            }
        }
        Self { interpreter, module: module.clone(), cases, skipped, is_exact: false }
    }

    /// Demands equal bits of every defined result.
    pub fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    /// Why some seeds are of no use: the shader met undefined behaviour, ran too long or could not run.
    pub fn skipped(&self) -> impl ExactSizeIterator<Item = &str> {
        self.skipped.iter().map(String::as_str)
    }

    /// Whether every seed was skipped, so that a check can find nothing.
    pub fn is_empty(&self) -> bool {
        self.cases.is_empty()
    }

    /// Runs another version on the same inputs, and returns the number of values compared. If that
    /// is 0, nothing is known.
    pub fn check(&mut self, module: &Module) -> Result<usize, Difference> {
        let mut compared = 0;
        for (inputs, before) in &self.cases {
            self.interpreter.step_limit = 64 * before.steps + STEP_LIMIT;
            self.interpreter.floats = Floats::Exact;
            let after = self.interpreter.run(module, inputs).map_err(|error| error.to_string());
            // A load at an undefined index may become branches on that index.
            if before.has_stray_load && after.as_ref().is_ok_and(|after| spoiler(after).is_some()) {
                continue;
            }
            let after = after.and_then(|after| spoiler(&after).map_or(Ok(after), Err));
            let mut jittered = None;
            let mut variants = || {
                let run = |seed| {
                    self.interpreter.floats = Floats::Jittered(seed);
                    self.interpreter.run(&self.module, inputs).ok()
                };
                (0..if self.is_exact { 0 } else { JITTERED_RUNS })
                    .filter_map(run)
                    .collect::<Vec<_>>()
            };
            let differ = |what| Difference {
                entry: inputs.entry.clone().unwrap_or_default(),
                seed: inputs.seed.unwrap_or(0),
                what,
            };
            let after = after.map_err(differ)?;
            for (spot, ty) in spots(&after).chain(spots(before)).collect::<BTreeMap<_, _>>() {
                let Some(expected) = spot.read(before, ty) else { continue };
                let found = spot.read(&after, ty);
                if found == Some(expected) || !self.is_exact && is_close(ty, expected, found) {
                    compared += 1;
                    continue;
                }
                let others = jittered
                    .get_or_insert_with(&mut variants)
                    .iter()
                    .map(|outputs| spot.read(outputs, ty));
                if !is_unstable(ty, expected, found, others) {
                    let show = |bits| format!("{:?}", Lanes::splat(ty, bits));
                    return Err(differ(format!(
                        "{spot} was {} and is {}",
                        show(expected),
                        found.map_or("undefined".into(), show)
                    )));
                }
            }
        }
        Ok(compared)
    }
}

/// The first result in which two versions of a shader differ.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("entry point {entry}, seed {seed}: {what}")]
#[non_exhaustive]
pub struct Difference {
    /// The name of the entry point.
    pub entry: String,
    /// The seed of the inputs.
    pub seed: u64,
    what: String,
}

fn spoiler(outputs: &Outputs) -> Option<String> {
    outputs.undefined.iter().find(|undefined| undefined.spoils_the_run()).map(ToString::to_string)
}

/// How far apart two floats are. Other scalars have no distance.
fn distance(ty: Type, a: u64, b: Option<u64>) -> Option<f64> {
    let [a, b] = [a, b?].map(|bits| float_from_bits(bits, ty.bits()));
    (ty.base() == BaseType::Float).then_some(if a.is_nan() && b.is_nan() {
        0.0
    } else {
        (a - b).abs()
    })
}

fn is_close(ty: Type, expected: u64, found: Option<u64>) -> bool {
    let (absolute, relative) = if ty.bits() == 16 { (1e-3, 4e-3) } else { (1e-6, 1e-5) };
    let magnitude = float_from_bits(expected, ty.bits()).abs().min(f64::MAX);
    distance(ty, expected, found)
        .is_some_and(|distance| distance <= absolute + relative * magnitude)
}

/// Whether rounding alone moves a result about as far as it has moved.
fn is_unstable(
    ty: Type,
    expected: u64,
    found: Option<u64>,
    mut others: impl Iterator<Item = Option<u64>>,
) -> bool {
    others.any(|other| match (distance(ty, expected, found), distance(ty, expected, other)) {
        (Some(moved), Some(nudged)) => moved <= 8.0 * nudged,
        (None, Some(_)) => false,
        _ => other != Some(expected),
    })
}

/// Where a run leaves one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    Discarded(usize),
    Buffer(Binding, u32),
    DeviceMemory(usize, u32),
    Texel(Binding, usize),
    Output(usize, Port),
    StripLength(usize, usize),
    Emitted(usize, usize, usize, Port),
    EffectCount(usize),
    Effect(usize, usize),
}

/// The spots that a run has written, with their types.
fn spots(outputs: &Outputs) -> impl Iterator<Item = (Spot, Type)> {
    let mut spots = Vec::new();
    for (&binding, memory) in &outputs.buffers {
        spots.extend(memory.written().map(|(offset, ty)| (Spot::Buffer(binding, offset), ty)));
    }
    for (block, memory) in outputs.device_memory.iter().enumerate() {
        spots.extend(memory.written().map(|(offset, ty)| (Spot::DeviceMemory(block, offset), ty)));
    }
    for &(binding, texel) in &outputs.written_texels {
        spots.extend(
            (4 * texel..4 * texel + 4)
                .map(|scalar| (Spot::Texel(binding, scalar), outputs.images[&binding].texel)),
        );
    }
    for (item, stage) in outputs.stage_outputs.iter().enumerate() {
        spots.extend(stage.discarded.then_some((Spot::Discarded(item), Type::BOOL)));
        spots.extend(
            stage.values.scalars.iter().map(|&(port, ty, _)| (Spot::Output(item, port), ty)),
        );
        for (number, strip) in stage.strips.iter().enumerate() {
            spots.push((Spot::StripLength(item, number), Type::U32));
            for (vertex, values) in strip.iter().enumerate() {
                spots.extend(
                    values
                        .scalars
                        .iter()
                        .map(|&(port, ty, _)| (Spot::Emitted(item, number, vertex, port), ty)),
                );
            }
        }
        spots.extend((!stage.effects.is_empty()).then_some((Spot::EffectCount(item), Type::U32)));
        spots.extend(
            stage
                .effects
                .iter()
                .enumerate()
                .map(|(number, &(ty, _))| (Spot::Effect(item, number), ty)),
        );
    }
    spots.into_iter()
}

impl Spot {
    /// The bits there, if they are defined.
    fn read(self, outputs: &Outputs, ty: Type) -> Option<u64> {
        let item = |item: usize| outputs.stage_outputs.get(item);
        let count = |count: usize| Scalar::new(count as u64);
        let scalar = match self {
            Self::Discarded(number) => count(item(number)?.discarded.into()),
            Self::Buffer(binding, offset) => outputs.buffers.get(&binding)?.read(offset, ty)?,
            Self::DeviceMemory(block, offset) => {
                outputs.device_memory.get(block)?.read(offset, ty)?
            }
            Self::Texel(binding, scalar) => {
                *outputs.images.get(&binding)?.texels.as_flattened().get(scalar)?
            }
            Self::Output(number, port) => item(number)?.values.scalar(port)?,
            Self::StripLength(number, strip) => {
                count(item(number)?.strips.get(strip).map_or(0, Vec::len))
            }
            Self::Emitted(number, strip, vertex, port) => {
                item(number)?.strips.get(strip)?.get(vertex)?.scalar(port)?
            }
            Self::EffectCount(number) => count(item(number)?.effects.len()),
            Self::Effect(number, effect) => item(number)?.effects.get(effect)?.1,
        };
        scalar.defined()
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Discarded(item) => write!(f, "the discarding of pixel {item}"),
            Self::Buffer(binding, offset) => write!(f, "byte {offset} of {binding}"),
            Self::DeviceMemory(block, offset) => {
                write!(f, "byte {offset} of device memory {block}")
            }
            Self::Texel(binding, scalar) => {
                write!(f, "texel {} component {} of {binding}", scalar / 4, scalar % 4)
            }
            Self::Output(item, port) => write!(f, "{port} of invocation {item}"),
            Self::StripLength(item, strip) => {
                write!(f, "the length of strip {strip} of primitive {item}")
            }
            Self::Emitted(item, strip, vertex, port) => {
                write!(f, "{port} of vertex {vertex} in strip {strip} of primitive {item}")
            }
            Self::EffectCount(item) => {
                write!(f, "the number of generic operands in invocation {item}")
            }
            Self::Effect(item, number) => {
                write!(f, "generic operand {number} in invocation {item}")
            }
        }
    }
}
