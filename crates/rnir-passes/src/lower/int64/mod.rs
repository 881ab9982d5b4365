//! `lower-int64`: a 64-bit integer becomes two words, in arithmetic and in phis.
//!
//! ```text
//! u64 %0 = iadd %a, %b            =>  %0 = uadd_carry %a_low, %b_low
//!                                     %1 = iadd %a_high, %b_high
//!                                     %2 = iadd %1, %0
//!                                     %3 = iadd %a_low, %b_low
//! ```
//!
//! Each result becomes a `bitcast` of two words, and each source looks through such a cast. So casts
//! stay only where something else takes or gives the value, such as memory or a double.

mod pair;

use std::convert::Infallible;

use rnir_ir::{
    AluClass, AluOp, BaseType, Builder, Code, Flags, Module, Op, Rewrite, Src, Swizzle,
    TargetFeatures, Type, Value, nest,
};
use smallvec::SmallVec;

use super::scalarize::{origin, scalarize_with};
use super::support::{
    FOR_TARGET, Splitting, gather, has_instruction, has_size, lower_bodies, remove_unused,
    split_phis, target_of, until_settled,
};
use crate::PassError;
use crate::pass::PassInfo;
use crate::rules::lowering;
use pair::Pair;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-int64",
    "Turns 64-bit integers and their phis into pairs of words",
    |module, context| {
        if target_of(module, &context).features.contains(TargetFeatures::INT64) {
            return Ok(false);
        }
        Ok(lower_64bit_phis(module) | lower_int64(module, |_, _| true)?)
    },
)
.with_options(&[FOR_TARGET])];

/// Splits each phi of 64-bit integers into phis of words.
pub fn lower_64bit_phis(module: &mut Module) -> bool {
    module.for_each_body(|b| split_phis(b, &Words))
}

/// Does the ALU instructions on 64-bit integers that `filter` picks on their words, one component
/// at a time.
pub fn lower_int64(
    module: &mut Module,
    filter: impl Fn(Code, Value) -> bool,
) -> Result<bool, PassError> {
    let picks = |code: Code, inst| has_int64(code, inst) && filter(code, inst);
    let is_derived = |code: Code, inst| {
        use AluOp::*;
        let op = code.op(inst).alu();
        picks(code, inst)
            && !matches!(op, Some(Isub | Ineg | Inot | Ixor | Ine | Ige | Uge | UfindMsb | Udiv))
    };
    if !has_instruction(module, picks) {
        return Ok(false);
    }
    let prepared = until_settled(module, |module| {
        Ok(scalarize_with(module, picks) | lowering::expand("lower-int64", module, is_derived)?)
    })?;
    let Ok(progress) = lower_bodies(module, |b| {
        let progress = b.rewrite_each(|b, inst| {
            (b.alu_flags, b.fold) = (b.alu_flags & Flags::FLOAT_RESTRICTIONS, true);
            match b.op(inst) {
                _ if !picks(b.code(), inst) => Rewrite::Keep,
                Op::Alu(op, _) => lower(b, inst, op).into(),
                _ => {
                    let index = words(b, b.arg(inst, 1).x()).low;
                    b.set_arg(inst, 1, index);
                    Rewrite::Changed
                }
            }
        });
        let is_wide =
            |b: &Builder, inst| b.op(inst).alu().is_some() && has_size(b.code(), inst, &[64]);
        Ok::<_, Infallible>(remove_unused(b, is_wide) | progress)
    });
    Ok(prepared | progress)
}

fn has_int64(code: Code, inst: Value) -> bool {
    let is_wide = |value| code.ty(value).bits() == 64;
    let op = match code.op(inst) {
        Op::Alu(AluOp::Bitcast, _) => return has_size(code, inst, &[64]),
        Op::Alu(op, _) => op,
        // An index into global memory may need all its bits.
        Op::DerefArray => {
            return is_wide(code.arg(inst, 1)) && !code.modes(inst).may_be(rnir_ir::Modes::GLOBAL);
        }
        _ => return false,
    };
    let is_integer = |class| match class {
        AluClass::Any => code.ty(inst).base() != BaseType::Float,
        class => class != AluClass::Float,
    };
    let mut operands = code.args(inst).enumerate();
    is_wide(inst) && is_integer(op.result_class())
        || operands.any(|(position, arg)| is_wide(arg) && is_integer(op.operand_class(position)))
}

/// The words that a cast made a scalar of, if one did.
fn cast_words(b: &mut Builder, src: Src) -> Option<Pair> {
    let src = origin(b, src);
    let [low, high] = if let Some(bits) = b.module().as_u64(src.value) {
        [bits, bits >> 32].map(|word| b.module_mut().const_u32(word as u32))
    } else if b.module().is_undef(src.value) {
        [b.undef(Type::U32); 2]
    } else {
        let is_cast = b.op(src.value).alu() == Some(AluOp::Bitcast);
        let words =
            is_cast.then(|| b.src(src.value, 0)).filter(|it| b.ty(it.value).bits() == 32)?;
        [0, 1].map(|word| {
            let word = origin(b, words.then(Swizzle::single(2 * src.swizzle.get(0) + word)));
            b.src_value(word)
        })
    };
    Some(Pair { low, high })
}

fn words(b: &mut Builder, src: Src) -> Pair {
    cast_words(b, src).unwrap_or_else(|| {
        let src = origin(b, src);
        let both = b.alu_with(AluOp::Bitcast, Type::UVEC2, Flags::empty(), &[src]);
        Pair { low: b.channel(both, 0), high: b.channel(both, 1) }
    })
}

fn joined(b: &mut Builder, Pair { low, high }: Pair, ty: Type) -> Value {
    let both = b.alu_with(AluOp::Vec, Type::UVEC2, Flags::empty(), &[low.x(), high.x()]);
    b.alu_with(AluOp::Bitcast, ty, Flags::empty(), &[both.swizzle("xy")])
}

/// A cast from 64 bits reads the words of what was cast to them, and any other goes through words.
fn bitcast(b: &mut Builder, inst: Value) -> Option<Value> {
    let (ty, src) = (b.ty(inst), b.src(inst, 0));
    let from = b.ty(src.value).bits();
    if from == 64 {
        let lanes = (0..src.swizzle.len()).map(|lane| src.then(Swizzle::single(lane)));
        let pairs: Vec<_> = lanes.map(|lane| cast_words(b, lane)).collect::<Option<_>>()?;
        let words: Vec<_> = pairs.iter().flat_map(|pair| [pair.low, pair.high]).collect();
        Type::U32.try_with_components(words.len() as u32)?;
        let words = gather(b, &words);
        return Some(if ty.bits() == 32 { words } else { b.bitcast(words, ty.bits()) });
    }
    Type::U32.try_with_components(2 * ty.components()).filter(|_| from != 32)?;
    let words = b.bitcast(src, 32);
    let words = b.whole(words);
    Some(b.alu_with(AluOp::Bitcast, ty, Flags::empty(), &[words]))
}

fn lower(b: &mut Builder, inst: Value, op: AluOp) -> Option<Value> {
    use AluOp::*;
    let (ty, srcs) = (b.ty(inst), b.srcs(inst).collect::<SmallVec<[Src; 4]>>());
    let is_wide = |b: &Builder, position: usize| b.ty(srcs[position].value).bits() == 64;
    let of = |b: &mut Builder, position: usize| words(b, srcs[position]);
    let word = |b: &mut Builder, position: usize, base| {
        let value =
            if is_wide(b, position) { of(b, position).low } else { b.src_value(srcs[position]) };
        b.convert(value, base, base, 32)
    };
    let result = match op {
        Bitcast => return bitcast(b, inst),
        Mov | Vec => return None,
        Ieq | Ine | Ilt | Ige | Ult | Uge => {
            let (x, y) = (of(b, 0), of(b, 1));
            let holds = match op {
                Ieq | Ine => x.equals(b, y),
                Ilt | Ige => x.is_less(b, Ilt, y),
                _ => x.is_less(b, Ult, y),
            };
            return Some(if matches!(op, Ieq | Ilt | Ult) { holds } else { b.inot(holds) });
        }
        U2f => return Some(of(b, 0).to_float(b, ty.bits())),
        I2f => {
            let x = of(b, 0);
            let is_negative = b.ilt(x.high, 0);
            let magnitude = x.negated_if(b, is_negative).to_float(b, ty.bits());
            return Some(nest!(b.bcsel(is_negative, b.fneg(magnitude), magnitude)));
        }
        U2u | I2i if ty.bits() != 64 => {
            let low = of(b, 0).low;
            return Some(b.convert(low, BaseType::Uint, BaseType::Uint, ty.bits()));
        }
        Ishl | Ishr | Ushr if ty.bits() != 64 => {
            let count = word(b, 1, BaseType::Uint);
            return Some(b.alu(op, &[srcs[0].into(), count.into()]));
        }
        BitCount => {
            let count = if is_wide(b, 0) {
                let x = of(b, 0);
                nest!(b.iadd(b.bit_count(x.low, 32), b.bit_count(x.high, 32)))
            } else {
                b.bit_count(srcs[0], 32)
            };
            if ty.bits() != 64 {
                return Some(b.convert(count, BaseType::Uint, BaseType::Uint, ty.bits()));
            }
            Pair::unsigned(b, count)
        }
        U2u => {
            let low = word(b, 0, BaseType::Uint);
            Pair::unsigned(b, low)
        }
        I2i | FrexpExp => {
            let low = if op == I2i { word(b, 0, BaseType::Int) } else { b.frexp_exp(srcs[0], 32) };
            Pair::signed(b, low)
        }
        F2u | F2i => {
            let float = b.src_value(srcs[0]);
            let is_negative = if op == F2i { b.flt(float, 0.0) } else { b.imm(false) };
            Pair::from_float(b, float).negated_if(b, is_negative)
        }
        Bcsel => {
            let (condition, x, y) = (b.src_value(srcs[0]), of(b, 1), of(b, 2));
            Pair::select(b, condition, x, y)
        }
        Ishl | Ishr | Ushr => {
            let count = word(b, 1, BaseType::Uint);
            of(b, 0).shifted(b, op, count)
        }
        Ineg => of(b, 0).negated(b),
        Inot | BitfieldReverse | UfindMsb => {
            let Pair { low, high } = of(b, 0);
            match op {
                Inot => Pair { low: b.inot(low), high: b.inot(high) },
                BitfieldReverse => {
                    Pair { low: b.bitfield_reverse(high), high: b.bitfield_reverse(low) }
                }
                _ => {
                    let in_high = nest!(b.iadd(b.ufind_msb(high), 32));
                    let position = nest!(b.bcsel(b.ine(high, 0), in_high, b.ufind_msb(low)));
                    Pair::signed(b, position)
                }
            }
        }
        Iadd | Isub | Imul | Udiv | Iand | Ior | Ixor => {
            let (x, y) = (of(b, 0), of(b, 1));
            match op {
                Iadd => x.add(b, y),
                Isub => x.subtract(b, y),
                Imul => x.multiply(b, y),
                Udiv => x.divide(b, y),
                _ => x.bitwise(b, op, y),
            }
        }
        _ => return None,
    };
    Some(joined(b, result, ty))
}

/// 64-bit integers cross jumps as two words for each component.
struct Words;

impl Splitting for Words {
    fn piece_types(&self, _: &Builder, ty: Type) -> Option<Vec<Type>> {
        (ty.is_numeric() && ty.bits() == 64 && ty.base() != BaseType::Float)
            .then(|| vec![Type::U32; 2 * ty.components() as usize])
    }

    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>) {
        for lane in 0..b.ty(value).components() {
            let Pair { low, high } = words(b, Src::component(value, lane));
            pieces.extend([low, high]);
        }
    }

    fn join(&self, b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value {
        let pairs = pieces.chunks(2).map(|pair| Pair { low: pair[0], high: pair[1] });
        let parts: Vec<_> = pairs.map(|pair| joined(b, pair, ty.component())).collect();
        gather(b, &parts)
    }
}
