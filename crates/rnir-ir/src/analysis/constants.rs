//! Operations on constants. One function, [`can_evaluate`], decides what the host may compute for
//! the device, so that the folder, the rules, the specializer and the trip counter agree.

use smallvec::SmallVec;

use super::Features;
use crate::spv::Opcode;
use crate::{
    AluOp, Builder, Code, Constant, Flags, Generic, Lanes, Module, Operand, Src, Type, Value,
};

type Parts = SmallVec<[Value; 16]>;

/// Whether the evaluator's result is one that the device may give for an operation with these marks.
///
/// It is not for floats under a mode that flushes or rounds toward zero. Nor is it for a `precise`
/// operation that devices only approximate, since that must give the same bits wherever it stands.
#[inline]
pub fn can_evaluate(features: Features, op: AluOp, flags: Flags) -> bool {
    !op.is_float()
        || !features.has_float_modes()
            && (op.is_correctly_rounded() || !flags.contains(Flags::EXACT))
}

/// The result of an operation, if it [can be evaluated](can_evaluate) and is defined.
#[inline]
pub fn evaluate(
    features: Features,
    op: AluOp,
    flags: Flags,
    result: Type,
    sources: &[Lanes],
) -> Option<Lanes> {
    can_evaluate(features, op, flags).then(|| op.evaluate(result, sources).defined())?
}

/// The components that a source reads, if they are known.
#[inline]
pub fn known_lanes(code: Code, src: Src) -> Option<Lanes> {
    Some(code.module().as_lanes(src.value)?.swizzled(src.swizzle))
}

/// The constant that an ALU instruction comes to, if its sources are known and it can be
/// [evaluated](evaluate). The instruction stays as it is.
pub fn fold_alu(b: &mut Builder, features: Features, inst: Value) -> Option<Value> {
    let (op, ty) = (b.op(inst).alu()?, b.result_type(inst));
    if !features.can_compute(ty) {
        return None;
    }
    let sources: SmallVec<[Lanes; 3]> =
        b.srcs(inst).map(|src| known_lanes(b.code(), src)).collect::<Option<_>>()?;
    let result = evaluate(features, op, b.flags(inst), ty, &sources)?;
    Some(b.module_mut().const_lanes(&result))
}

/// The ALU operation that a SPIR-V instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AluForm {
    /// The opcode.
    pub op: AluOp,
    /// Whether it takes the operands in reverse order, as `flt` does those of OpFOrdGreaterThan.
    pub is_swapped: bool,
}

impl AluForm {
    /// That of an instruction with these types, if it has one and the types fit.
    pub fn of(opcode: Opcode, result: Type, operands: &[Type]) -> Option<Self> {
        let (op, is_swapped) = match AluOp::from_spirv(opcode.0) {
            Some(AluOp::Bitcast) if operands.first()?.same_shape(result) => (AluOp::Mov, false),
            Some(op) => (op, false),
            None if opcode == Opcode::FMA_KHR => (AluOp::Ffma, false),
            None => (AluOp::from_spirv_swapped(opcode.0)?, true),
        };
        // The swapped opcodes are comparisons, whose operands have one shape.
        op.check(result, operands).is_ok().then_some(Self { op, is_swapped })
    }
}

/// What a [`Constant::Operation`] comes to, if its arguments settle it. The operation may be of
/// any module; the arguments and the type are of this one.
pub fn fold_operation(
    module: &mut Module,
    features: Features,
    ty: Type,
    operation: &Generic,
    args: &[Value],
) -> Option<Value> {
    let literals: SmallVec<[u32; 4]> = (operation.operands.iter())
        .filter_map(|operand| if let Operand::Literal(word) = *operand { Some(word) } else { None })
        .collect();
    let folded = match (operation.opcode, args) {
        (Opcode::COMPOSITE_EXTRACT, &[whole]) => {
            literals.iter().try_fold(whole, |whole, &index| module.constant_part(whole, index))
        }
        (Opcode::COMPOSITE_INSERT, &[part, whole]) => insert(module, whole, &literals, part),
        (Opcode::VECTOR_SHUFFLE, &[first, second]) => shuffle(module, ty, first, second, &literals),
        (Opcode::SELECT, &[condition, if_true, if_false]) if module.as_u64(condition).is_some() => {
            Some(if module.as_u64(condition)? != 0 { if_true } else { if_false })
        }
        (
            Opcode::SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT
            | Opcode::CONSTANT_COMPOSITE_REPLICATE_EXT,
            &[part],
        ) => replicate(module, ty, part),
        // The reader leaves an array as an operation while its length is open.
        (Opcode::SPEC_CONSTANT_COMPOSITE | Opcode::CONSTANT_COMPOSITE, parts) => {
            composite(module, ty, parts)
        }
        (opcode, _) => arithmetic(module, features, opcode, ty, args),
    };
    // An operand list is only checked against the grammar, so it may not fit the result's type.
    folded.filter(|&folded| module.constant_type(folded).same_shape(ty))
}

fn arithmetic(
    module: &mut Module,
    features: Features,
    opcode: Opcode,
    ty: Type,
    args: &[Value],
) -> Option<Value> {
    let lanes = |&arg: &Value| {
        let ty = module.constant_type(arg);
        match module.constant(arg) {
            Constant::Bits(bits) => Some(Lanes::new(ty, bits.iter().copied())),
            Constant::Undef if ty.is_numeric() => Some(Lanes::zero(ty)),
            _ => None,
        }
    };
    let mut sources = args.iter().map(lanes).collect::<Option<SmallVec<[Lanes; 3]>>>()?;
    let types: SmallVec<[Type; 3]> = sources.iter().map(Lanes::ty).collect();
    let AluForm { op, is_swapped } = AluForm::of(opcode, ty, &types)?;
    if is_swapped {
        sources.reverse();
    }
    // A lane that SPIR-V leaves undefined may hold anything, so the evaluator's bits will do.
    (ty.is_numeric() && can_evaluate(features, op, Flags::empty()))
        .then(|| module.const_bits(ty, op.evaluate(ty, &sources).value.as_slice()))
}

fn replicate(module: &mut Module, ty: Type, part: Value) -> Option<Value> {
    // A few words of input spell any number of parts, so all such constants share one allowance.
    let count = module.part_count(ty)?;
    let fits = module.constant_parts() + count as usize <= module.limits.instructions as usize;
    if !fits || module.scalar_count(ty) > module.limits.type_size {
        return None;
    }
    composite(module, ty, &vec![part; count as usize])
}

fn insert(module: &mut Module, whole: Value, path: &[u32], part: Value) -> Option<Value> {
    let Some((&index, rest)) = path.split_first() else { return Some(part) };
    let ty = module.constant_type(whole);
    // A null or an undef is one record, however many parts spelling it out would take.
    const MOST_SCALARS: u32 = 4096;
    if module.scalar_count(ty) > MOST_SCALARS {
        return None;
    }
    let mut parts = parts_of(module, whole)?;
    let slot = parts.get_mut(index as usize)?;
    *slot = insert(module, *slot, rest, part)?;
    composite(module, ty, &parts)
}

fn shuffle(
    module: &mut Module,
    ty: Type,
    first: Value,
    second: Value,
    picks: &[u32],
) -> Option<Value> {
    if !ty.is_vector() || ![first, second].iter().all(|&v| module.constant_type(v).is_vector()) {
        return None;
    }
    let mut components = parts_of(module, first)?;
    components.extend(parts_of(module, second)?);
    let any = module.const_null(ty.component());
    let parts: Parts =
        picks.iter().map(|&pick| components.get(pick as usize).copied().unwrap_or(any)).collect();
    composite(module, ty, &parts)
}

fn parts_of(module: &mut Module, whole: Value) -> Option<Parts> {
    let count = module.part_count(module.constant_type(whole))?;
    (0..count).map(|index| module.constant_part(whole, index)).collect()
}

/// A composite, if the parts fit its type.
fn composite(module: &mut Module, ty: Type, parts: &[Value]) -> Option<Value> {
    let fits = |(index, &part)| {
        module.part_type(ty, index).is_some_and(|ty| ty.same_shape(module.constant_type(part)))
    };
    (module.part_count(ty) == Some(parts.len() as u32) && (0..).zip(parts).all(fits))
        .then(|| module.const_composite(ty, parts))
}
