//! `relax-precision` marks all float arithmetic as mediump, and `relaxed-to-half` computes what is
//! so marked with 16 bits.
//!
//! ```text
//! f32 %2 = fmul %0, %1 relaxed_precision    =>    f16 %2 = f2f %0
//!                                                 f16 %3 = f2f %1
//!                                                 f16 %4 = fmul %2, %3
//!                                                 f32 %5 = f2f %4
//! ```

use rnir_ir::spv::Capability;
use rnir_ir::{
    AluClass, AluOp, BaseType, Builder, Flags, Intrinsic, Module, Op, Rewrite, Src, TexOp, Type,
    Value,
};
use rustc_hash::FxHashMap;

use super::support::add_capability;
use crate::lower::support::{part_of, remove_unused};
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "relax-precision",
        "Marks every operation on 32-bit floats as RelaxedPrecision",
        |module, _| Ok(relax_precision(module)),
    ),
    PassInfo::new(
        "relaxed-to-half",
        "Computes RelaxedPrecision arithmetic with 16-bit floats",
        |module, _| Ok(relaxed_to_half(module)),
    ),
];

fn is_single(ty: Type) -> bool {
    ty.bits() == 32 && ty.base() == BaseType::Float
}

/// Whether an ALU instruction computes with 32-bit floats, and means the same with shorter ones.
fn can_narrow(b: &Builder, inst: Value, op: AluOp) -> bool {
    use AluOp::{Bitcast, F2f, F2fRtne, F2fRtz, Fquantize2f16, FrexpExp, FrexpSig};
    let is_comparison = op.result_class() == AluClass::Bool && op.is_float();
    !op.is_packing()
        && !matches!(op, Bitcast | F2f | F2fRtne | F2fRtz | Fquantize2f16 | FrexpExp | FrexpSig)
        && if is_comparison { b.ty(b.arg(inst, 0)).bits() == 32 } else { is_single(b.ty(inst)) }
}

/// Lets the device compute every operation on 32-bit floats with 16 bits: arithmetic, comparisons,
/// loads, samples and phis. Variables keep their precision.
pub fn relax_precision(module: &mut Module) -> bool {
    let is_relaxable = |b: &Builder, value: Value| match b.op(value) {
        Op::Alu(op, _) => can_narrow(b, value, op),
        Op::Tex(id) => b.module().tex(id).op != TexOp::Lod && is_single(b.ty(value)),
        Op::Intrinsic(Intrinsic::LoadDeref, _) | Op::Phi(_) => is_single(b.ty(value)),
        Op::Construct | Op::Extract(_) | Op::Insert(_) | Op::Select => is_single(b.ty(value)),
        _ => false,
    };
    module.for_each_body(|b| {
        let is_full = |&value: &Value| !b.flags(value).contains(Flags::RELAXED_PRECISION);
        let values: Vec<Value> =
            b.definitions().filter(is_full).filter(|&value| is_relaxable(b, value)).collect();
        for &value in &values {
            let flags = b.flags(value) | Flags::RELAXED_PRECISION;
            b.set_flags(value, flags);
        }
        !values.is_empty()
    })
}

/// Computes each RelaxedPrecision operation on 32-bit floats with 16-bit ones, and declares the
/// capability Float16. Memory, textures, derivatives and phis keep their types.
pub fn relaxed_to_half(module: &mut Module) -> bool {
    let progress = module.for_each_body(|b| {
        let (first_new, mut halves) = (Some(b.bound()), FxHashMap::default());
        let progress = b.rewrite_each(|b, inst| narrow(b, inst, &mut halves));
        remove_unused(b, |_, inst| inst.index() >= first_new);
        progress
    });
    if progress {
        add_capability(module, Capability::FLOAT16);
    }
    progress
}

/// `halves` has, for each value that was widened, the one that it was widened from.
fn narrow(b: &mut Builder, inst: Value, halves: &mut FxHashMap<Value, Value>) -> Rewrite {
    let Some(op) = b.op(inst).alu().filter(|&op| can_narrow(b, inst, op)) else {
        return Rewrite::Keep;
    };
    let mut sources: Vec<Src> = b.srcs(inst).collect();
    let is_moved = matches!(op, AluOp::Mov | AluOp::Vec)
        && sources.iter().all(|source| halves.contains_key(&source.value));
    if !b.flags(inst).contains(Flags::RELAXED_PRECISION) && !is_moved {
        return Rewrite::Keep;
    }
    b.alu_flags = Flags::empty();
    for (position, source) in sources.iter_mut().enumerate() {
        if matches!(op.operand_class(position), AluClass::Float | AluClass::Any) {
            // Only the texel of a sparse result is a float, and SPIR-V has no vector of all five.
            if b.ty(source.value).components() > 4 {
                let texel = b.src_value(*source);
                *source = b.whole(texel);
            }
            let known = halves.get(&source.value).copied();
            source.value = known.unwrap_or_else(|| resize(b, source.value, 16));
        }
    }
    let (ty, flags) = (b.ty(inst), b.flags(inst) - Flags::RELAXED_PRECISION);
    if !is_single(ty) {
        return b.alu_with(op, ty, flags, &sources).into();
    }
    let half = b.alu_with(op, with_float_bits(ty, 16), flags, &sources);
    let single = resize(b, half, 32);
    halves.insert(single, half);
    single.into()
}

fn with_float_bits(ty: Type, bits: u32) -> Type {
    if ty.is_matrix() {
        Type::matrix(ty.column().with_bits(bits), ty.columns())
    } else {
        ty.with_bits(bits)
    }
}

/// Converts a scalar, vector or matrix of floats.
fn resize(b: &mut Builder, value: Value, bits: u32) -> Value {
    let ty = b.ty(value);
    if !ty.is_matrix() {
        let folds = std::mem::replace(&mut b.fold, true);
        let resized = b.f2f(value, bits);
        b.fold = folds;
        return resized;
    }
    let resize_column = |index| {
        let column = part_of(b, value, index);
        resize(b, column, bits)
    };
    let columns: Vec<Value> = (0..ty.columns()).map(resize_column).collect();
    b.construct(with_float_bits(ty, bits), &columns)
}
