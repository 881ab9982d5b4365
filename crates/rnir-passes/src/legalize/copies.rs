//! `forward-copies`: a local copy of uniforms or descriptors is read from the original.
//!
//! ```text
//! loop { store @copy[%i], load @bones[%i] }    =>    %0 = load @bones[%j]
//! %0 = load @copy[%j]
//! ```
//!
//! A store that keeps the tail of its path says that a whole part of the local mirrors a part of
//! the original. If all stores there agree, each element either equals the original's or is
//! undefined, so it does not matter which of them have run, or in what order.

use rnir_ir::analysis::{AccessQualifiers, AddressUse, DerefPath, DerefStep, is_constant_memory};
use rnir_ir::{Builder, Code, Cursor, Flags, Modes, Module, Op, Type, Value, Var};
use rustc_hash::FxHashMap;

use super::resources::resource_in;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "forward-copies",
    "Reads local copies of uniforms and descriptors from the originals",
    |module, _| Ok(forward_copies(module)),
)];

/// The most parts of one variable that are told apart, which keeps the pass linear.
const MAX_PARTS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Known(u32),
    Dynamic(Value),
}

/// A variable, and the way to a part of it.
#[derive(Clone, PartialEq)]
struct Path {
    var: Var,
    steps: Vec<Step>,
}

/// What the stores to one part of a local put there.
#[derive(PartialEq)]
struct Mirror {
    /// All are known.
    steps: Vec<Step>,
    original: Option<Path>,
}

/// Sends the loads from locals that only ever hold copies of uniform buffers or descriptors to the
/// originals, also where the copy is made in a loop or element by element. `dce` then removes it.
pub fn forward_copies(module: &mut Module) -> bool {
    module.for_each_body(|b| !b.locals().is_empty() && forward(b))
}

fn forward(b: &mut Builder) -> bool {
    let is_blank = |var: &&Var| b.module().variable(**var).initializer.is_none();
    let mut mirrors: FxHashMap<Var, Vec<Mirror>> =
        b.locals().iter().filter(is_blank).map(|&var| (var, Vec::new())).collect();
    let (mut loads, code) = (Vec::new(), b.code());
    for user in code.definitions() {
        for (position, arg) in code.args(user).enumerate() {
            let var = code.deref_root(arg).as_var();
            let Some((var, known)) = var.and_then(|var| Some((var, mirrors.get_mut(&var)?))) else {
                continue;
            };
            let is_understood = match AddressUse::of(code, user, position) {
                _ if matches!(code.op(user), Op::DerefStruct(_) | Op::DerefArray) => true,
                AddressUse::Load if code.op(user) == Op::LOAD => {
                    loads.push(user);
                    true
                }
                AddressUse::Store if code.op(user) == Op::STORE => Path::of(code, arg)
                    .is_some_and(|mut to| note_store(code, &mut to, code.arg(user, 1), known)),
                _ => false,
            };
            if !is_understood {
                mirrors.remove(&var);
            }
        }
    }
    loads.into_iter().fold(false, |progress, load| redirect(b, load, &mirrors).is_some() | progress)
}

/// Notes what a store says, and tells whether there was room for it.
fn note_store(code: Code, to: &mut Path, value: Value, known: &mut Vec<Mirror>) -> bool {
    if code.op(value) == Op::Construct {
        return code.args(value).zip(0..).all(|(part, index)| {
            to.steps.push(Step::Known(index));
            let has_room = note_store(code, to, part, known);
            to.steps.pop();
            has_room
        });
    }
    if code.module().is_undef(value) {
        return true;
    }
    let mirror = Mirror::of(code, to.clone(), value);
    if !known.contains(&mirror) {
        known.push(mirror);
    }
    known.len() <= MAX_PARTS
}

impl Mirror {
    fn of(code: Code, mut to: Path, value: Value) -> Self {
        let module = code.module();
        let mut original = Path::read_by(code, value);
        while let Some(from) = &mut original
            && to.steps.last().is_some_and(|last| from.steps.last() == Some(last))
            && module.are_alike(to.ty(module, 1), from.ty(module, 1))
        {
            to.steps.pop();
            from.steps.pop();
        }
        let is_known = |step: &Step| matches!(step, Step::Known(_));
        let known = to.steps.iter().copied().take_while(is_known).count();
        let original = original.filter(|from| {
            // Each invocation may index the copy as it likes, which an array of buffers forbids.
            let is_buffer_array = module.variable(from.var).mode() == Modes::UBO
                && module.as_array(module.variable(from.var).ty()).is_some();
            known == to.steps.len()
                && from.steps.iter().all(is_known)
                && !(is_buffer_array && from.steps.is_empty())
                && module.are_alike(to.ty(module, 0), from.ty(module, 0))
        });
        to.steps.truncate(known);
        Self { steps: to.steps, original }
    }

    fn overlaps(&self, path: &Path) -> bool {
        let may_meet = |(a, b): (&Step, &Step)| a == b || matches!(b, Step::Dynamic(_));
        self.steps.iter().zip(&path.steps).all(may_meet)
    }
}

impl Path {
    fn of(code: Code, address: Value) -> Option<Self> {
        let path = DerefPath::of(code, address);
        let step = |(step, &deref): (DerefStep, &Value)| match step.known_index(code) {
            Some(index) => Some(Step::Known(index)),
            None => (code.op(deref) == Op::DerefArray).then(|| Step::Dynamic(code.arg(deref, 1))),
        };
        let steps = path.steps(code).zip(path.derefs()).map(step).collect::<Option<_>>()?;
        Some(Self { var: path.variable()?, steps })
    }

    /// The part of a uniform buffer or of the descriptors that a value is.
    fn read_by(code: Code, value: Value) -> Option<Self> {
        match code.op(value) {
            Op::CopyLogical => Self::read_by(code, code.arg(value, 0)),
            Op::Extract(index) => {
                let mut path = Self::read_by(code, code.arg(value, 0))?;
                path.steps.push(Step::Known(index));
                Some(path)
            }
            Op::LOAD => Self::of(code, code.arg(value, 0)).filter(|path| {
                let module = code.module();
                (Modes::UBO | Modes::UNIFORM).contains(module.variable(path.var).mode())
                    && !code.flags(value).intersects(Flags::NON_UNIFORM | Flags::RELAXED_PRECISION)
                    && is_constant_memory(module, path.var)
                    && AccessQualifiers::default().of_variable(module, path.var).is_empty()
            }),
            _ => None,
        }
    }

    /// The type of the part, without the last few steps.
    fn ty(&self, module: &Module, omitted: usize) -> Type {
        let steps = &self.steps[..self.steps.len() - omitted];
        steps.iter().fold(module.variable(self.var).ty(), |ty, step| {
            let index = if let Step::Known(index) = *step { index } else { 0 };
            module.part_type(ty, index).unwrap_or_default()
        })
    }
}

fn redirect(b: &mut Builder, load: Value, mirrors: &FxHashMap<Var, Vec<Mirror>>) -> Option<()> {
    let old = b.arg(load, 0);
    let path = Path::of(b.code(), old)?;
    let mut overlapping = mirrors.get(&path.var)?.iter().filter(|mirror| mirror.overlaps(&path));
    let (Some(mirror), None) = (overlapping.next(), overlapping.next()) else { return None };
    let (original, rest) = (mirror.original.as_ref()?, path.steps.strip_prefix(&mirror.steps[..])?);

    b.cursor = Cursor::Before(load);
    let mut marks = b.flags(load) | b.flags(old);
    let mut address = Value::from(original.var);
    for &step in original.steps.iter().chain(rest) {
        address = match step {
            Step::Known(index) => b.deref_part(address, index),
            Step::Dynamic(index) => {
                marks |= b.flags(index);
                b.deref_array(address, index)
            }
        };
    }
    let (expected, found) = (b.ty(load), b.pointee(address));
    let mut flags = b.flags(load);
    if resource_in(b.module(), found).is_some() && address.is_instruction() {
        flags |= marks & Flags::NON_UNIFORM;
        b.set_flags(address, marks & Flags::NON_UNIFORM);
    }
    let mut value =
        b.emit(Op::LOAD, if found.is_numeric() { expected } else { found }, flags, &[address]);
    if !found.same_shape(expected) {
        value = b.emit(Op::CopyLogical, expected, Flags::empty(), &[value]);
    }
    b.replace_and_remove(load, value);
    Some(())
}
