//! Computes the operations of the graph of specialization constants.

use rnir_ir::spv::Opcode;
use rnir_ir::{AluOp, Constant, Generic, Lanes, Module, Operand, Type, Value};
use smallvec::SmallVec;

type Parts = SmallVec<[Value; 16]>;

/// What an operation of any module comes to, if its arguments in this one settle it.
pub(super) fn fold(
    module: &mut Module,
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
        (opcode, _) => arithmetic(module, opcode, ty, args),
    };
    // An operand list is only checked against the grammar, so it may not fit the result's type.
    folded.filter(|&folded| module.constant_type(folded).same_shape(ty))
}

fn arithmetic(module: &mut Module, opcode: Opcode, ty: Type, args: &[Value]) -> Option<Value> {
    let lanes = |&arg: &Value| {
        let ty = module.constant_type(arg);
        match module.constant(arg) {
            Constant::Bits(bits) => Some(Lanes::new(ty, bits.iter().copied())),
            Constant::Undef if ty.is_numeric() => Some(Lanes::zero(ty)),
            _ => None,
        }
    };
    let mut sources = args.iter().map(lanes).collect::<Option<SmallVec<[Lanes; 3]>>>()?;
    let op = match AluOp::from_spirv(opcode.0) {
        Some(AluOp::Bitcast) if sources.first()?.ty().same_shape(ty) => AluOp::Mov,
        Some(op) => op,
        None => AluOp::from_spirv_swapped(opcode.0).inspect(|_| sources.reverse())?,
    };
    let types: SmallVec<[Type; 3]> = sources.iter().map(Lanes::ty).collect();
    // A lane that SPIR-V leaves undefined may hold anything, so the evaluator's bits will do.
    (ty.is_numeric() && op.check(ty, &types).is_ok())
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
