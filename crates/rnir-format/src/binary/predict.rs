//! The type that an instruction has unless the file says otherwise.
//!
//! These rules are part of the format. They need not be right, and give some type for any input.

use rnir_ir::{
    AluClass, AluOp, BaseType, Code, Module, Op, PointerType, Slot, Src, Swizzle, TexOp, Type,
    TypeKind, Value,
};

/// A type, which for a pointer the module need not have yet.
pub enum Prediction {
    Type(Type),
    Pointer(PointerType),
}

/// The swizzle of a source that states none.
#[inline]
pub fn whole(ty: Type) -> Swizzle {
    Swizzle::identity(if ty.is_numeric() { ty.components() } else { 0 })
}

/// The source that reads the component after the only one that `src` reads.
#[inline]
pub fn next_component(src: Src) -> Option<Src> {
    let next = src.swizzle.get(0) + 1;
    (src.swizzle.len() == 1 && next < 16).then(|| Src::component(src.value, next))
}

/// The source that an ALU instruction's type follows: the first that is no constant, as those
/// have no base type, or else the last. The condition of `bcsel` does not count.
pub struct Lead {
    op: AluOp,
    ty: Type,
    width: u32,
    is_settled: bool,
}

impl Lead {
    #[inline]
    pub fn new(op: AluOp) -> Self {
        Self { op, ty: Type::VOID, width: 0, is_settled: false }
    }

    /// Takes each source in turn, with the type of its value.
    #[inline]
    pub fn offer(&mut self, position: usize, src: Src, ty: Type) {
        if !self.is_settled {
            (self.ty, self.width) = (ty, src.swizzle.len());
            self.is_settled = !src.value.is_constant() && (position > 0 || self.op != AluOp::Bcsel);
        }
    }

    /// The type of the instruction, which has `count` sources.
    #[inline(always)]
    pub fn result(&self, count: usize) -> Type {
        let ty = self.ty;
        let components = match self.op {
            AluOp::MatTimesVec => return ty.column(),
            _ if !ty.is_numeric() => return ty,
            AluOp::Vec => count as u32,
            AluOp::Fdot | AluOp::Flength | AluOp::Fdistance | AluOp::Any | AluOp::All => 1,
            _ => self.width,
        };
        let class = self.op.result_class();
        let keeps_base = class == AluClass::Float && ty.base() == BaseType::Float;
        if keeps_base || matches!(class, AluClass::Int | AluClass::Any) {
            return ty.try_with_components(components).unwrap_or(ty);
        }
        let (base, bits) = match class {
            AluClass::Bool => (BaseType::Bool, 1),
            AluClass::Float => (BaseType::Float, ty.bits()),
            AluClass::Signed => (BaseType::Int, ty.bits()),
            AluClass::Unsigned => (BaseType::Uint, ty.bits()),
            _ => (ty.base(), ty.bits()),
        };
        Type::try_vector(base, bits, components).unwrap_or(ty)
    }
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
            Slot::Pointee => module.as_pointer(arg(0)).map_or(Type::VOID, |to| to.pointee),
            Slot::First => arg(0),
            Slot::Bool => Type::BOOL,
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
