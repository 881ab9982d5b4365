//! What several lowering passes share.

mod access;
mod job;
mod phis;
mod retype;
mod target;
mod usage;

pub use access::{Copying, split_access, store_initializers};
pub use job::Job;
pub use phis::{Splitting, redirect_uses, split_phis};
pub use retype::{replace_capability, retype_images};
use rnir_ir::spv::Opcode;
use rnir_ir::{Builder, Flags, Generic, Modes, Module, Op, Operand, Type, Value, ValueMap};
pub use target::{
    FOR_TARGET, gather, has_instruction, has_size, is_in_continue, moved, rebuild, split_constant,
    target_of, until_settled,
};
pub use usage::{Usage, VariableUses, is_plain_data};

/// The number of parts of a matrix, a struct or an array of known length.
pub fn composite_parts(module: &Module, ty: Type) -> Option<u32> {
    module.part_count(ty).filter(|_| !ty.is_numeric())
}

/// A part of a composite. It makes no instruction where the part is at hand.
pub fn part_of(b: &mut Builder, whole: Value, index: u32) -> Value {
    let known = match b.op(whole) {
        Op::Construct => Some(b.arg(whole, index as usize)),
        Op::Constant => b.module_mut().constant_part(whole, index),
        _ => None,
    };
    known.unwrap_or_else(|| b.extract(whole, index))
}

/// The shape in which lowered code keeps a pointer: an address if it may point to global memory,
/// and else an offset and a buffer.
pub fn pointer_bits_type(modes: Modes) -> Type {
    let is_address = modes.may_be(Modes::GLOBAL) || !modes.bits().is_power_of_two();
    if is_address { Type::U64 } else { Type::U32.with_components(2) }
}

/// The bits of a pointer, which a `deref_cast` turns back into it.
pub fn pointer_bits(b: &mut Builder, pointer: Value) -> Value {
    let (cast, ty) = (
        Generic::new(Opcode::BITCAST, [Operand::Arg(b.ty(pointer))]),
        pointer_bits_type(b.modes(pointer)),
    );
    let op = Op::Generic(b.module_mut().intern_generic(cast));
    b.emit(op, ty, Flags::empty(), &[pointer])
}

/// Removes the instructions that nothing uses, among those without side effects that `may_go`.
pub fn remove_unused(b: &mut Builder, may_go: impl Fn(&Builder, Value) -> bool) -> bool {
    let (mut uses, mut progress) = (ValueMap::<u32>::new(), false);
    let all: Vec<Value> = b.definitions().collect();
    for &user in &all {
        b.args(user).filter(|arg| arg.is_instruction()).for_each(|arg| uses[arg] += 1);
    }
    for &inst in all.iter().rev() {
        let is_unused = uses[inst] == 0 && b.region_of(inst).is_some();
        if is_unused && b.effects(inst).is_removable() && may_go(b, inst) {
            b.args(inst).filter(|arg| arg.is_instruction()).for_each(|arg| uses[arg] -= 1);
            b.remove(inst);
            progress = true;
        }
    }
    progress
}

/// Runs `lower` on each body. Where it made progress, the derefs and the new instructions that
/// nothing uses are removed.
pub fn lower_bodies<E>(
    module: &mut Module,
    mut lower: impl FnMut(&mut Builder) -> Result<bool, E>,
) -> Result<bool, E> {
    module.try_for_each_body(|b| {
        let first_new = Some(b.bound());
        let progress = lower(b)?;
        if progress {
            remove_unused(b, |b, inst| inst.index() >= first_new || is_scaffolding(b.op(inst)));
        }
        Ok(progress)
    })
}

fn is_scaffolding(op: Op) -> bool {
    use rnir_ir::AluOp::{Mov, Vec};
    op.is_deref() || matches!(op, Op::Construct | Op::Extract(_) | Op::Alu(Mov | Vec, _))
}
