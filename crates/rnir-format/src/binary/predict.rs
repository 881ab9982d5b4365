//! The type that an instruction has unless the file says otherwise.
//!
//! These rules are part of the format. They need not be right, and give some type for any input.

use rnir_ir::{
    AluClass, AluOp, BaseType, Code, Module, NarrowSwizzle, Op, PointerType, TexOp, Type, TypeKind,
    Value, ValueKind,
};

/// A type, which for a pointer the module need not have yet.
pub enum Prediction {
    Type(Type),
    Pointer(PointerType),
}

/// The swizzle that reads the component after the only one that this one reads.
#[inline]
pub fn next_component(swizzle: NarrowSwizzle) -> Option<NarrowSwizzle> {
    (swizzle.count() == 1 && swizzle.pairs() < 3)
        .then(|| NarrowSwizzle::new(1, swizzle.pairs() + 1))
}

/// The type of an ALU instruction, given the type of what each source reads.
///
/// It follows the first source that is no constant, as those have no base type, or else the last.
/// The condition of `bcsel` does not count.
#[inline(always)]
pub fn alu(op: AluOp, args: &[Value], reads: &[Type]) -> Type {
    let mut lead = reads[args.len() - 1];
    for position in (0..args.len() - 1).rev() {
        if !args[position].is_constant() && (position > 0 || op != AluOp::Bcsel) {
            lead = reads[position];
        }
    }
    let ty = match op {
        AluOp::MatTimesVec => return lead.column(),
        _ if !lead.is_numeric() => return lead,
        AluOp::Vec => lead.try_with_components(args.len() as u32).unwrap_or(lead),
        AluOp::Fdot | AluOp::Flength | AluOp::Fdistance | AluOp::Any | AluOp::All => {
            lead.try_with_components(1).unwrap_or(lead)
        }
        _ => lead,
    };
    let (base, bits) = match op.result_class() {
        AluClass::Float if ty.base() != BaseType::Float => (BaseType::Float, ty.bits()),
        AluClass::Bool => (BaseType::Bool, 1),
        AluClass::Signed => (BaseType::Int, ty.bits()),
        AluClass::Unsigned => (BaseType::Uint, ty.bits()),
        _ => return ty,
    };
    Type::try_vector(base, bits, ty.components()).unwrap_or(ty)
}

/// The type of a member, element or wildcard deref, if its parent has such a part.
#[inline(always)]
pub fn deref(module: &Module, op: Op, parent: Type) -> Option<PointerType> {
    let PointerType { pointee, modes, .. } = module.as_pointer(parent)?;
    let part = match (op, module.kind(pointee)) {
        (Op::DerefStruct(member), TypeKind::Struct(whole)) => {
            whole.members.get(member as usize)?.ty
        }
        (Op::DerefStruct(_), _) => return None,
        (_, TypeKind::Array(array)) => array.element,
        (_, TypeKind::Matrix) => pointee.column(),
        _ => pointee.is_vector().then(|| pointee.component())?,
    };
    Some(PointerType::new(part, modes))
}

/// The type of an instruction that is no ALU instruction, phi or parameter.
#[inline]
pub fn other(code: Code, op: Op, args: impl ExactSizeIterator<Item = Value> + Clone) -> Prediction {
    let module = code.module();
    let arg = |position: usize| args.clone().nth(position).map_or(Type::VOID, |arg| code.ty(arg));
    let part = |ty, index| module.part_type(ty, index).unwrap_or(Type::VOID);
    Prediction::Type(match op {
        Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard => {
            return deref(module, op, arg(0))
                .map_or(Prediction::Type(Type::VOID), Prediction::Pointer);
        }
        Op::Extract(index) => part(arg(0), index),
        Op::Insert(_) | Op::DerefPtrAsArray => arg(0),
        Op::Select => arg(1),
        Op::Construct => Type::try_matrix(arg(0), args.len() as u32).unwrap_or(Type::VOID),
        Op::Intrinsic(intrinsic, _) => match intrinsic.result() {
            ValueKind::Pointee => module.as_pointer(arg(0)).map_or(Type::VOID, |to| to.pointee),
            ValueKind::First => arg(0),
            ValueKind::Bool => Type::BOOL,
            _ => Type::VOID,
        },
        Op::Tex(id) => match module.tex(id) {
            tex if tex.op == TexOp::ImageStore => Type::VOID,
            tex if tex.is_shadow => tex.texel,
            tex => Type::try_vector(tex.texel.base(), tex.texel.bits(), 4).unwrap_or(Type::VOID),
        },
        _ => Type::VOID,
    })
}
