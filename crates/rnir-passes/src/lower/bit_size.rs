//! `lower-bit-size`: arithmetic of 8 and 16 bits is done in 32.
//!
//! ```text
//! u16 %0 = iadd %a, %b            =>  u32 %0 = iadd %a32, %b32
//! %1 = ult %0, 9                      u32 %1 = iand %0, 0xffff
//!                                     %2 = ult %1, 9
//! ```
//!
//! Each narrow result becomes a conversion from 32 bits, and each narrow source looks through such
//! a conversion, wrapping or rounding as it would have. So conversions stay only where something
//! else takes or gives the value, such as memory: `lower-mem-access` removes those.

use std::convert::Infallible;

use rnir_ir::analysis::Features;
use rnir_ir::{
    AluClass, AluOp, BaseType, Builder, Code, Flags, Intrinsic, IntrinsicClass, Module, Op,
    Rewrite, Src, Swizzle, TargetFeatures, Type, Value, float_from_bits, nest,
};
use smallvec::SmallVec;

use super::scalarize::{origin, scalarize_with};
use super::support::{
    FOR_TARGET, Splitting, gather, has_size, lower_bodies, rebuild, remove_unused, split_phis,
    target_of,
};
use crate::pass::{PassContext, PassInfo};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-bit-size",
    "Does arithmetic of 8 and 16 bits in 32",
    |module, context| Ok(run(module, &context)),
)
.with_options(&[FOR_TARGET])];

const NARROW: &[u32] = &[8, 16];

fn run(module: &mut Module, context: &PassContext) -> bool {
    let has = target_of(module, context).features;
    let sizes = [(8, TargetFeatures::BITS8), (16, TargetFeatures::BITS16)];
    let sizes: Vec<u32> = sizes.iter().filter(|it| !has.contains(it.1)).map(|it| it.0).collect();
    // SPIR-V can only convert a type that the module may store and not compute in.
    let features = Some(Features::of(module)).filter(|_| !context.settings.flag("for-target"));
    let can_compute = |ty| features.is_none_or(|features| features.can_compute(ty));
    let picks = |code: Code, inst| {
        has_size(code, inst, &sizes)
            && code.args(inst).chain([inst]).all(|it| can_compute(code.ty(it)))
    };
    let splitting = Widened(&|ty: Type| sizes.contains(&ty.bits()) && can_compute(ty));
    module.for_each_body(|b| split_phis(b, &splitting)) | lower_bit_size(module, picks)
}

/// Does the ALU instructions of 8 or 16 bits that `filter` picks in 32 bits, one component at a
/// time. Integers wrap and floats round after each, as they did.
///
/// A lowered input or output that it picks becomes the low bits of a word.
pub fn lower_bit_size(module: &mut Module, filter: impl Fn(Code, Value) -> bool) -> bool {
    let picks = |code: Code, inst| has_size(code, inst, NARROW) && filter(code, inst);
    let split = scalarize_with(module, picks);
    let Ok(progress) = lower_bodies(module, |b| {
        let progress = b.rewrite_each(|b, inst| {
            b.alu_flags &= Flags::FLOAT_RESTRICTIONS;
            match b.op(inst) {
                _ if !picks(b.code(), inst) => Rewrite::Keep,
                Op::Alu(AluOp::Bitcast, _) => bitcast(b, inst).into(),
                Op::Alu(op, _) => lower(b, inst, op).into(),
                Op::Intrinsic(intrinsic, _) => lower_intrinsic(b, inst, intrinsic),
                Op::DerefArray if b.ty(b.arg(inst, 1)).bits() < 32 => {
                    let index = extended(b, b.arg(inst, 1).x(), true);
                    b.set_arg(inst, 1, index);
                    Rewrite::Changed
                }
                _ => Rewrite::Keep,
            }
        });
        let is_narrow = |b: &Builder, inst| b.op(inst).alu().is_some() && picks(b.code(), inst);
        Ok::<_, Infallible>(remove_unused(b, is_narrow) | progress)
    });
    split | progress
}

/// The opcode and the source of the conversion from 32 bits that made a scalar, if one did.
fn narrowing(b: &mut Builder, src: Src) -> Option<(AluOp, Src)> {
    use AluOp::*;
    let src = origin(b, src);
    let op = b.op(src.value).alu().filter(|op| matches!(op, U2u | I2i | F2f | F2fRtne | F2fRtz))?;
    let wide = b.src(src.value, 0).then(src.swizzle);
    (b.ty(wide.value).bits() == 32).then_some((op, wide))
}

/// A word whose low bits are those of a narrow scalar. The others may be anything.
fn low_bits(b: &mut Builder, src: Src) -> Value {
    let src = origin(b, src);
    match narrowing(b, src) {
        Some((AluOp::U2u | AluOp::I2i, wide)) => b.src_value(wide),
        Some((op, wide)) => {
            let near = nest!(b.pack_half_2x16(b.concat(wide, 0.0)));
            if op != AluOp::F2fRtz {
                return near;
            }
            let is_beyond = nest!(b.flt(b.fabs(wide), b.fabs(b.unpack_half_2x16(near).x())));
            nest!(b.bcsel(is_beyond, b.iadd(near, -1), near))
        }
        None if b.module().is_undef(src.value) => b.imm(0),
        None => match b.module().as_u64(src.value) {
            Some(bits) => b.module_mut().const_u32(bits as u32),
            None => b.u2u(src, 32),
        },
    }
}

/// A scalar integer at 32 bits, if it has fewer.
fn extended(b: &mut Builder, src: Src, is_signed: bool) -> Value {
    let (src, spare) = (origin(b, src), 32u32.saturating_sub(b.ty(src.value).bits()));
    if spare == 0 {
        return b.src_value(src);
    }
    let is_foreign = narrowing(b, src).is_none() && !src.value.is_constant();
    let folds = std::mem::replace(&mut b.fold, true);
    let value = match (is_foreign, is_signed) {
        (true, true) => b.i2i(src, 32),
        (true, false) => b.u2u(src, 32),
        (false, true) => {
            let word = low_bits(b, src);
            nest!(b.ishr(b.ishl(word, spare), spare))
        }
        (false, false) => {
            let word = low_bits(b, src);
            b.iand(word, u32::MAX >> spare)
        }
    };
    b.fold = folds;
    value
}

/// A scalar float at 32 bits, if it has fewer.
fn as_float(b: &mut Builder, src: Src) -> Value {
    let src = origin(b, src);
    if b.ty(src.value).bits() >= 32 {
        b.src_value(src)
    } else if let Some(bits) = b.module().as_u64(src.value) {
        b.module_mut().const_u32((float_from_bits(bits, 16) as f32).to_bits())
    } else if narrowing(b, src).is_some() || b.module().is_undef(src.value) {
        let word = low_bits(b, src);
        nest!(b.imm(b.unpack_half_2x16(word).x()))
    } else {
        b.f2f(src, 32)
    }
}

fn widened(b: &mut Builder, op: AluOp, position: usize, src: Src) -> Value {
    use AluOp::*;
    let ignores_high_bits =
        matches!(op, Iadd | Isub | Imul | Ineg | Iand | Ior | Ixor | Inot | Bcsel)
            || matches!((op, position), (Ishl | BitfieldReverse, 0) | (BitfieldInsert, 0 | 1));
    let is_count = position > 0 && matches!(op, Ishr | IbitfieldExtract);
    match op.operand_class(position) {
        _ if !NARROW.contains(&b.ty(src.value).bits()) => b.src_value(src),
        AluClass::Float => as_float(b, src),
        _ if ignores_high_bits => low_bits(b, src),
        _ => extended(b, src, op == Ldexp || op.sign() == Some(BaseType::Int) && !is_count),
    }
}

fn lower(b: &mut Builder, inst: Value, op: AluOp) -> Option<Value> {
    use AluOp::*;
    let (ty, first) = (b.ty(inst), b.src(inst, 0));
    let (bits, from) = (ty.bits(), b.ty(first.value).bits());
    let is_resize = matches!(op, U2u | I2i | F2f | F2fRtne | F2fRtz);
    let is_computed = op.is_per_component() && op != Mov && ty.is_scalar();
    if !is_computed || is_resize && from == 32 {
        return None;
    }
    if is_resize
        && bits == 32
        && narrowing(b, first).is_none()
        && !origin(b, first).value.is_constant()
    {
        return None;
    }
    let srcs: SmallVec<[Src; 4]> = b.srcs(inst).collect();
    let wide: SmallVec<[Value; 4]> =
        srcs.iter().enumerate().map(|(position, &src)| widened(b, op, position, src)).collect();
    let (is_narrow, x) = (NARROW.contains(&bits), wide[0]);
    let result = match op {
        F2fRtne | F2fRtz if from == 64 => round_to_odd(b, x),
        _ if is_resize && from < 32 && bits <= 32 => x,
        UaddCarry => nest!(b.ushr(b.iadd(x, wide[1]), bits)),
        UmulHigh | ImulHigh => nest!(b.ushr(b.imul(x, wide[1]), bits)),
        BitfieldReverse => nest!(b.ushr(b.bitfield_reverse(x), 32 - bits)),
        _ => {
            let srcs: SmallVec<[Src; 4]> = wide.iter().map(|value| value.x()).collect();
            let ty = if op == Bcsel {
                Type::U32
            } else if is_narrow {
                ty.with_bits(32)
            } else {
                ty
            };
            let flags = b.alu_flags;
            b.alu_with(op, ty, flags, &srcs)
        }
    };
    let narrow = match op {
        _ if !is_narrow => return Some(result),
        F2fRtne | F2fRtz => op,
        _ if op.result_class() == AluClass::Float => F2f,
        _ => U2u,
    };
    let ty = if narrow == U2u { ty.shape() } else { ty };
    Some(b.alu_with(narrow, ty, Flags::empty(), &[result.x()]))
}

/// A double at 32 bits, whose last tells whether anything was lost, so that it can be rounded again.
fn round_to_odd(b: &mut Builder, double: Value) -> Value {
    let near = b.f2f(double, 32);
    let back = b.f2f(near, 64);
    let toward_zero = nest!(b.iadd(near, b.bcsel(b.flt(b.fabs(double), b.fabs(back)), -1, 0)));
    nest!(b.ior(toward_zero, b.bcsel(b.fneu(back, double), 1, 0)))
}

/// Regroups the bits through words.
fn bitcast(b: &mut Builder, inst: Value) -> Option<Value> {
    let (ty, src) = (b.ty(inst), b.src(inst, 0));
    let from = b.ty(src.value).bits();
    let lanes: Vec<Src> = (0..src.swizzle.len()).map(|it| src.then(Swizzle::single(it))).collect();
    let mut words = Vec::new();
    for group in lanes.chunks((32 / from).max(1) as usize) {
        if from == 64 {
            let pair = b.bitcast(group[0], 32);
            words.extend([b.channel(pair, 0), b.channel(pair, 1)]);
            continue;
        }
        let mut word = extended(b, group[0], false);
        for (position, &lane) in (1..).zip(&group[1..]) {
            let field = extended(b, lane, false);
            word = nest!(b.ior(word, b.ishl(field, position * from)));
        }
        words.push(word);
    }
    let part = |lane: u32| {
        let (word, shift) = ((lane * ty.bits() / 32) as usize, lane * ty.bits() % 32);
        match ty.bits() {
            32 => words[word],
            64 => {
                let pair = gather(b, &words[word..word + 2]);
                b.alu_with(AluOp::Bitcast, ty.component(), Flags::empty(), &[pair.swizzle("xy")])
            }
            bits if shift == 0 => b.u2u(words[word], bits),
            bits => nest!(b.u2u(b.ushr(words[word], shift), bits)),
        }
    };
    let parts: Vec<Value> = (0..ty.components()).map(part).collect();
    Some(gather(b, &parts))
}

fn each_lane(b: &mut Builder, value: Value, map: impl Fn(&mut Builder, Src) -> Value) -> Value {
    let lanes = 0..b.ty(value).components();
    let parts: Vec<_> = lanes.map(|lane| map(b, Src::component(value, lane))).collect();
    gather(b, &parts)
}

fn lower_intrinsic(b: &mut Builder, inst: Value, intrinsic: Intrinsic) -> Rewrite {
    use Intrinsic::*;
    let (ty, mut args) = (b.ty(inst), b.args(inst).collect::<Vec<_>>());
    match intrinsic {
        // Moving it by an offset is arithmetic on the type that the access has.
        LoadInterpolatedInput if b.op(args[0]).intrinsic() == Some(LoadBarycentricAtOffset) => {
            Rewrite::Keep
        }
        StoreOutput | StorePerVertexOutput => {
            let words = each_lane(b, args[0], |b, lane| extended(b, lane, false));
            b.set_arg(inst, 0, words);
            Rewrite::Changed
        }
        LoadInput
        | LoadPerVertexInput
        | LoadInterpolatedInput
        | LoadOutput
        | LoadPerVertexOutput => {
            let words = rebuild(b, inst, ty.shape().with_bits(32), &args);
            each_lane(b, words, |b, lane| b.u2u(lane, ty.bits())).into()
        }
        LoadBarycentricAtOffset => {
            let offset = each_lane(b, args[0], as_float);
            b.set_arg(inst, 0, offset);
            Rewrite::Changed
        }
        _ if intrinsic.class() == IntrinsicClass::Derivative => {
            args[0] = each_lane(b, args[0], as_float);
            let wide = rebuild(b, inst, Type::F32.with_components(ty.components()), &args);
            each_lane(b, wide, |b, lane| b.f2f(lane, 16)).into()
        }
        _ => Rewrite::Keep,
    }
}

/// Narrow values cross jumps as a word for each component.
struct Widened<'a>(&'a dyn Fn(Type) -> bool);

impl Splitting for Widened<'_> {
    fn piece_types(&self, _: &Builder, ty: Type) -> Option<Vec<Type>> {
        (ty.is_numeric() && self.0(ty)).then(|| vec![Type::U32; ty.components() as usize])
    }

    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>) {
        for lane in 0..b.ty(value).components() {
            pieces.push(b.u2u(Src::component(value, lane), 32));
        }
    }

    fn join(&self, b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value {
        let parts: Vec<_> = pieces.iter().map(|&word| b.u2u(word, ty.bits())).collect();
        gather(b, &parts)
    }
}
