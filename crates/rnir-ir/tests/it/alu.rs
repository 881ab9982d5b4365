//! The opcode table: values worked out by hand, shapes, and the properties that entries claim.

use std::f64::consts::{E, FRAC_PI_2, FRAC_PI_4, PI};
use std::vec::Vec;

use rnir_ir::AluOp::*;
use rnir_ir::spv::{Glsl, Opcode};
use rnir_ir::{AluOp, AluSpirv, BaseType, Evaluated, Lanes, Type, float_to_bits};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;
const MIN: i64 = i32::MIN as i64;
const MAT2: Type = Type::matrix(Type::VEC2, 2);

fn int(bits: u32, lanes: &[i64]) -> Lanes {
    let ty = Type::vector(BaseType::Int, bits, lanes.len() as u32);
    Lanes::new(ty, lanes.iter().map(|&lane| lane as u64))
}

fn vector(lanes: &[f64]) -> Lanes {
    Lanes::from_floats(Type::F32.with_components(lanes.len() as u32), lanes.iter().copied())
}

fn matrix(rows: u32, lanes: &[f64]) -> Lanes {
    let ty = Type::matrix(Type::F32.with_components(rows), lanes.len() as u32 / rows);
    Lanes::from_floats(ty, lanes.iter().copied())
}

fn types(sources: &[Lanes]) -> Vec<Type> {
    sources.iter().map(Lanes::ty).collect()
}

fn convert(op: AluOp, result: Type, sources: &[Lanes]) -> Evaluated {
    op.check(result, &types(sources)).unwrap();
    op.evaluate(result, sources)
}

fn run(op: AluOp, sources: &[Lanes]) -> Evaluated {
    convert(op, op.infer(&types(sources)).unwrap(), sources)
}

fn on_ints(op: AluOp, bits: u32, operands: &[i64]) -> Option<i64> {
    let sources: Vec<_> = operands.iter().map(|&a| int(bits, &[a])).collect();
    run(op, &sources).defined().map(|value| value.signed(0))
}

fn on_floats(op: AluOp, operands: &[f64]) -> Option<Lanes> {
    let sources: Vec<_> = operands.iter().map(|&a| vector(&[a])).collect();
    run(op, &sources).defined()
}

#[test]
fn integers() {
    #[rustfmt::skip]
    let cases: &[(AluOp, &[i64], i64)] = &[
        (Iadd, &[-MIN - 1, 1], MIN), (Isub, &[3, 5], -2), (Imul, &[65536, 65537], 65536),
        (Ineg, &[MIN], MIN), (Iabs, &[-7], 7), (Iabs, &[MIN], MIN), (Isign, &[-7], -1),
        (Udiv, &[-2, 2], -MIN - 1), (Idiv, &[-7, 2], -3), (Umod, &[-1, 10], 5),
        (Irem, &[-7, 3], -1), (Imod, &[-7, 3], 2), (Imod, &[7, -3], -2), (Imod, &[6, -3], 0),
        (Imin, &[-1, 1], -1), (Imax, &[-1, 1], 1), (Umin, &[-1, 1], 1), (Umax, &[-1, 1], -1),
        (Iclamp, &[-9, -2, 4], -2), (Uclamp, &[-9, 2, 4], 4),
        (UaddCarry, &[-1, 1], 1), (UaddCarry, &[-2, 1], 0), (UsubBorrow, &[1, 2], 1),
        (UmulHigh, &[-1, -1], -2), (ImulHigh, &[-1, 1], -1), (ImulHigh, &[MIN, MIN], 1 << 30),
        (Iand, &[12, 10], 8), (Ior, &[12, 10], 14), (Ixor, &[12, 10], 6), (Inot, &[0], -1),
        (Ieq, &[2, 2], -1), (Ine, &[2, 2], 0), (Ilt, &[-1, 0], -1), (Ult, &[-1, 0], 0),
        (Ige, &[-1, 0], 0), (Uge, &[-1, 0], -1),
        (Ishl, &[1, 31], MIN), (Ishr, &[MIN, 31], -1), (Ushr, &[MIN, 31], 1),
        (BitfieldInsert, &[0xfff, 0x35, 4, 4], 0xf5f), (BitfieldInsert, &[1, 2, 0, 32], 2),
        (BitfieldInsert, &[1, 2, 32, 0], 1), (IbitfieldExtract, &[0xe0, 4, 4], -2),
        (IbitfieldExtract, &[-1, 4, 0], 0), (UbitfieldExtract, &[0xfe0, 4, 4], 14),
        (BitfieldReverse, &[1], MIN), (BitCount, &[-1], 32), (FindLsb, &[24], 3),
        (FindLsb, &[0], -1), (IfindMsb, &[-5], 2), (IfindMsb, &[-1], -1), (UfindMsb, &[-1], 31),
    ];
    for &(op, operands, expected) in cases {
        assert_eq!(on_ints(op, 32, operands), Some(expected), "{op} {operands:?}");
    }
}

#[test]
fn integers_of_every_size() {
    for bits in [8, 16, 32, 64] {
        let (min, size) = (-1 << (bits - 1), i64::from(bits));
        assert_eq!(on_ints(Iadd, bits, &[!min, 1]), Some(min));
        assert_eq!(on_ints(UmulHigh, bits, &[-1, -1]), Some(-2));
        assert_eq!(on_ints(UaddCarry, bits, &[min, min]), Some(1));
        assert_eq!(on_ints(Ushr, bits, &[min, size - 1]), Some(1));
        assert_eq!(on_ints(BitfieldReverse, bits, &[1]), Some(min));
        assert_eq!(on_ints(IbitfieldExtract, bits, &[min, 0, size]), Some(min));
        for op in [Idiv, Irem, Imod] {
            assert_eq!(on_ints(op, bits, &[min, -1]), None, "{op}");
        }
        for op in [Udiv, Umod, Idiv, Irem, Imod] {
            assert_eq!(on_ints(op, bits, &[1, 0]), None, "{op}");
        }
        for op in [Ishl, Ishr, Ushr] {
            assert_eq!(on_ints(op, bits, &[1, size]), None, "{op}");
        }
        assert_eq!(on_ints(UbitfieldExtract, bits, &[1, 1, size]), None);
        assert_eq!(on_ints(BitfieldInsert, bits, &[1, 1, -1, 2]), None);
    }
}

#[test]
fn floats() {
    #[rustfmt::skip]
    let cases: &[(AluOp, &[f64], f64)] = &[
        (Fadd, &[16777216.0, 1.0], 16777216.0), (Fsub, &[1.0, 1.0], 0.0), (Fmul, &[-1.0, 0.0], -0.0),
        (Fdiv, &[1.0, -0.0], -INF), (Frem, &[-5.5, 2.0], -1.5), (Fmod, &[-5.5, 2.0], 0.5),
        (Fneg, &[0.0], -0.0), (Ffma, &[4097.0, 4097.0, -16785408.0], 1.0), (Fabs, &[-0.0], 0.0),
        (Fsign, &[-3.0], -1.0), (Ffloor, &[-1.5], -2.0), (Fceil, &[-1.5], -1.0),
        (Ftrunc, &[-1.5], -1.0), (Fround, &[1.6], 2.0), (FroundEven, &[2.5], 2.0),
        (Ffract, &[-0.25], 0.75), (Fsqrt, &[9.0], 3.0), (Frsq, &[4.0], 0.5), (Fexp, &[1.0], E),
        (Fexp2, &[-1.0], 0.5), (Flog, &[2.0], 2f64.ln()), (Flog2, &[8.0], 3.0),
        (Fpow, &[4.0, 1.5], 8.0), (Fradians, &[180.0], PI), (Fdegrees, &[PI], 180.0),
        (Fsin, &[1.0], 1f64.sin()), (Fcos, &[1.0], 1f64.cos()), (Ftan, &[1.0], 1f64.tan()),
        (Fasin, &[1.0], FRAC_PI_2), (Facos, &[-1.0], PI), (Fatan, &[1.0], FRAC_PI_4),
        (Fatan2, &[1.0, 0.0], FRAC_PI_2), (Fsinh, &[1.0], 1f64.sinh()), (Fcosh, &[1.0], 1f64.cosh()),
        (Ftanh, &[1.0], 1f64.tanh()), (Fasinh, &[0.75], 2f64.ln()), (Facosh, &[1.25], 2f64.ln()),
        (Fatanh, &[0.5], 3f64.ln() / 2.0), (Fmin, &[0.0, -0.0], -0.0), (Fmax, &[-0.0, 0.0], 0.0),
        (Nmin, &[NAN, 2.0], 2.0), (Nmax, &[2.0, NAN], 2.0), (Fclamp, &[3.0, 0.0, 1.0], 1.0),
        (Nclamp, &[NAN, 1.0, 2.0], 1.0), (Flrp, &[2.0, 6.0, 0.25], 3.0), (Fstep, &[1.0, 1.0], 1.0),
        (Fstep, &[1.0, 0.5], 0.0), (Fsmoothstep, &[1.0, 5.0, 2.0], 0.15625), (FrexpSig, &[-6.0], -0.75),
        (ModfFract, &[-2.25], -0.25), (ModfWhole, &[-2.25], -2.0), (Flength, &[-1e30], 1e30),
        (Fquantize2f16, &[2049.0], 2048.0), (Fquantize2f16, &[-1e-5], -0.0), (Fquantize2f16, &[1e5], INF),
    ];
    for &(op, operands, expected) in cases {
        assert_eq!(on_floats(op, operands), Some(vector(&[expected])), "{op} {operands:?}");
    }
    assert_eq!(run(Ldexp, &[vector(&[0.75]), int(32, &[3])]).defined(), Some(vector(&[6.0])));
    assert_eq!(on_floats(FrexpExp, &[-6.0]), Some(int(32, &[3])));
}

#[test]
fn floats_outside_their_domain_are_undefined() {
    #[rustfmt::skip]
    let cases: &[(AluOp, &[f64])] = &[
        (Fmod, &[1.0, 0.0]), (Fsqrt, &[-1.0]), (Frsq, &[0.0]), (Flog2, &[0.0]), (Fpow, &[-2.0, 2.0]),
        (Fpow, &[0.0, 0.0]), (Fasin, &[1.5]), (Fatan2, &[0.0, 0.0]), (Facosh, &[0.5]),
        (Fatanh, &[1.0]), (Fmin, &[NAN, 1.0]), (Fclamp, &[0.0, 2.0, 1.0]), (FrexpSig, &[INF]),
        (Fsmoothstep, &[1.0, 1.0, 0.0]), (F2u, &[-1.0]), (F2i, &[2147483648.0]), (F2i, &[NAN]),
    ];
    for &(op, operands) in cases {
        assert_eq!(on_floats(op, operands), None, "{op} {operands:?}");
    }
    assert_eq!(run(Fsqrt, &[vector(&[1.0, -1.0, 0.0])]).undefined, 0b010);
}

#[test]
fn comparisons_with_nan() {
    let (a, b) = (vector(&[1.0, 2.0, 3.0, NAN]), vector(&[2.0; 4]));
    #[rustfmt::skip]
    let cases = [
        (Flt, [1, 0, 0, 0]), (Fge, [0, 1, 1, 0]), (Feq, [0, 1, 0, 0]), (Fneo, [1, 0, 1, 0]),
        (Fltu, [1, 0, 0, 1]), (Fgeu, [0, 1, 1, 1]), (Fequ, [0, 1, 0, 1]), (Fneu, [1, 0, 1, 1]),
    ];
    for (op, expected) in cases {
        assert_eq!(run(op, &[a, b]).value.as_slice(), expected, "{op}");
    }
    assert_eq!(run(Fisnan, &[vector(&[NAN, INF])]).value.as_slice(), [1, 0]);
    assert_eq!(run(Fisinf, &[vector(&[NAN, -INF])]).value.as_slice(), [0, 1]);
}

#[test]
fn conversions_round_once() {
    let to = |op, result, source| convert(op, result, &[source]).defined().unwrap();
    let double = |value| Lanes::from_floats(Type::F64, [value]);
    let above_tie = 2049.0 + 2f64.powi(-30);
    assert_eq!(to(F2f, Type::F16, double(above_tie)).float(0), 2050.0);
    assert_eq!(to(F2fRtne, Type::F16, double(2049.0)).float(0), 2048.0);
    assert_eq!(to(F2fRtz, Type::F16, double(-2051.9)).float(0), -2050.0);
    assert_eq!(to(F2fRtz, Type::F16, double(1e300)).float(0), 65504.0);
    assert_eq!(float_to_bits(1e300, 16), 0x7c00);
    let long = int(64, &[(1 << 60) + (1 << 36) + 1]);
    assert_eq!(to(U2f, Type::F32, long).float(0), 2f64.powi(60) + 2f64.powi(37));
    assert_eq!(to(I2f, Type::F32, int(8, &[-1])).float(0), -1.0);
    assert_eq!(to(U2f, Type::F32, int(8, &[-1])).float(0), 255.0);
    assert_eq!(to(F2u, Type::U32, double(-0.9)).get(0), 0);
    assert_eq!(to(F2i, Type::I32, double(-2147483648.9)).signed(0), MIN);
    assert_eq!(to(I2i, Type::I32, int(8, &[-2])).signed(0), -2);
    assert_eq!(to(U2u, Type::U32, int(8, &[-2])).get(0), 254);
}

#[test]
fn moves() {
    let (a, b) = (int(16, &[1, 2]), int(16, &[3, 4]));
    let condition = Lanes::new(Type::BOOL.with_components(2), [0, 1]);
    assert_eq!(run(Bcsel, &[condition, a, b]).value, int(16, &[3, 2]));
    assert_eq!(run(AluOp::Vec, &[int(16, &[1]), int(16, &[2])]).value, a);
    assert_eq!(run(VectorExtract, &[a, int(32, &[1])]).value, int(16, &[2]));
    assert_eq!(run(VectorExtract, &[a, int(32, &[2])]).defined(), None);
    assert_eq!(run(VectorInsert, &[a, int(16, &[9]), int(32, &[0])]).value, int(16, &[9, 2]));
    assert_eq!(run(Bitcast, &[a]).value, int(32, &[0x2_0001]));
    assert_eq!(run(Bitcast, &[int(64, &[5 << 32 | 6])]).value, int(32, &[6, 5]));
    assert_eq!((run(Any, &[condition]).value.get(0), run(All, &[condition]).value.get(0)), (1, 0));
    assert_eq!(run(Inot, &[condition]).value.as_slice(), [1, 0]);
}

#[test]
fn packing() {
    let cases: [(_, _, &[f64], _); 5] = [
        (PackSnorm4x8, UnpackSnorm4x8, &[1.0, -1.0, 0.0, 64.0 / 127.0], 0x4000_817f),
        (PackUnorm4x8, UnpackUnorm4x8, &[1.0, 0.2, 0.0, 0.4], 0x6600_33ff),
        (PackSnorm2x16, UnpackSnorm2x16, &[-1.0, 1.0], 0x7fff_8001),
        (PackUnorm2x16, UnpackUnorm2x16, &[0.2, 1.0], 0xffff_3333),
        (PackHalf2x16, UnpackHalf2x16, &[1.0, -2.0], 0xc000_3c00),
    ];
    for (pack, unpack, floats, word) in cases {
        let (floats, word) = (vector(floats), Lanes::splat(Type::U32, word));
        assert_eq!(run(pack, &[floats]).value, word, "{pack}");
        assert_eq!(run(unpack, &[word]).value, floats, "{unpack}");
    }
    assert_eq!(run(PackUnorm2x16, &[vector(&[-3.0, 3.0])]).value.get(0), 0xffff_0000);
    assert_eq!(run(UnpackSnorm4x8, &[int(32, &[0x80])]).value.float(0), -1.0);
    let one = run(PackDouble2x32, &[int(32, &[0, 0x3ff0_0000])]).value;
    assert_eq!(one.float(0), 1.0);
    assert_eq!(run(UnpackDouble2x32, &[one]).value.as_slice(), [0, 0x3ff0_0000]);
}

#[test]
fn geometry_and_matrices() {
    let (a, b, up) = (vector(&[1.0, 2.0, 3.0]), vector(&[4.0, 6.0, 3.0]), vector(&[0.0, 1.0]));
    let (down, scalar) = (vector(&[1.0, -2.0]), |x| vector(&[x]));
    let wide = matrix(2, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let tall = matrix(3, &[1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
    let square = matrix(3, &[1.0, 0.0, 5.0, 2.0, 1.0, 6.0, 3.0, 4.0, 0.0]);
    let cases: &[(AluOp, &[Lanes], Lanes)] = &[
        (Fdot, &[a, b], scalar(25.0)),
        (Fdistance, &[a, b], scalar(5.0)),
        (Fcross, &[a, b], vector(&[-12.0, 9.0, -2.0])),
        (Fnormalize, &[vector(&[3.0, 4.0])], vector(&[0.6, 0.8])),
        (Ffaceforward, &[down, up, up], vector(&[-1.0, 2.0])),
        (Freflect, &[down, up], vector(&[1.0, 2.0])),
        (Frefract, &[vector(&[1.0, 0.0]), up, scalar(2.0)], vector(&[0.0, 0.0])),
        (Frefract, &[vector(&[1.0, 0.0]), up, scalar(0.5)], vector(&[0.5, -(0.75f64.sqrt())])),
        (Determinant, &[square], scalar(1.0)),
        (Inverse, &[square], matrix(3, &[-24.0, 20.0, -5.0, 18.0, -15.0, 4.0, 5.0, -4.0, 1.0])),
        (MatTimesScalar, &[wide, scalar(2.0)], matrix(2, &[2.0, 4.0, 6.0, 8.0, 10.0, 12.0])),
        (MatTimesVec, &[wide, a], vector(&[22.0, 28.0])),
        (VecTimesMat, &[down, wide], vector(&[-3.0, -5.0, -7.0])),
        (MatTimesMat, &[wide, tall], matrix(2, &[35.0, 44.0, 44.0, 56.0])),
        (OuterProduct, &[a, down], matrix(3, &[1.0, 2.0, 3.0, -2.0, -4.0, -6.0])),
        (Transpose, &[wide], tall),
    ];
    for (op, sources, expected) in cases {
        assert_eq!(run(*op, sources).defined(), Some(*expected), "{op}");
    }
    assert_eq!(run(Inverse, &[Lanes::zero(MAT2)]).defined(), None);
}

#[test]
fn shape_errors_say_what_was_expected() {
    let message =
        |op: AluOp, result, sources: &[Type]| op.check(result, sources).unwrap_err().to_string();
    let (f32, vec3) = (Type::F32, Type::VEC3);
    assert_eq!(message(Fadd, f32, &[f32]), "fadd takes 2 operands, not 1");
    assert_eq!(
        message(Fmul, vec3, &[vec3, f32]),
        "operand `b` of fmul must be shaped like f32x3, but is f32"
    );
    assert_eq!(
        message(Flt, f32, &[f32, f32]),
        "the result of flt must be shaped like bool, but is f32"
    );
    assert!(message(Iadd, Type::BOOL, &[Type::BOOL; 2]).contains("integers of 8"));
    assert!(message(F2f, f32, &[f32]).contains("another bit size"));
    assert!(message(Bitcast, Type::U64, &[vec3]).contains("as many bits"));
    assert!(message(MatTimesVec, Type::VEC2, &[MAT2, vec3]).contains("f32x2"));
    assert_eq!(Iadd.infer(&[f32, Type::I32]), Ok(Type::I32));
}

/// Whatever shapes an opcode accepts it can compute, and it has the properties that it claims.
#[test]
fn random_operands_bear_out_the_table() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut shapes =
        vec![Type::VOID, MAT2, Type::matrix(Type::VEC4, 4), Type::matrix(Type::VEC3, 2)];
    for scalar in [Type::BOOL, Type::U32.with_bits(8), Type::F16, Type::F32, Type::U64] {
        shapes.extend([1, 2, 3, 4, 16].map(|components| scalar.with_components(components)));
    }
    for &op in AluOp::ALL {
        let mut accepted = 0;
        for (&first, &other) in shapes.iter().flat_map(|a| shapes.iter().map(move |b| (a, b))) {
            let arity = op.arity().unwrap_or(3);
            let leading = random.usize(1..=arity);
            let types: Vec<_> =
                (0..arity).map(|i| if i < leading { first } else { other }).collect();
            let Some(result) =
                op.infer(&types).ok().or(op.check(other, &types).ok().map(|()| other))
            else {
                continue;
            };
            assert_eq!(op.check(result, &types), Ok(()));
            let mut draw =
                |ty| Lanes::new(ty, (0..16).map(|_| (random.i64(..) >> random.u32(..64)) as u64));
            let mut sources: Vec<_> = types.iter().copied().map(&mut draw).collect();
            let value = op.evaluate(result, &sources);
            if op.is_commutative() {
                sources.swap(0, 1);
                assert_eq!(op.evaluate(result, &sources), value, "{op} {sources:?}");
            }
            if op.is_associative() && !matches!(op, Fadd | Fmul) {
                let (a, b, c) = (sources[0], sources[1], draw(first));
                let apply = |a, b| op.evaluate(result, &[a, b]).value;
                assert_eq!(apply(apply(a, b), c), apply(a, apply(b, c)), "{op}");
            }
            accepted += 1;
        }
        assert!(accepted > 0, "{op}");
    }
}

#[test]
fn names_numbers_and_spirv_agree() {
    for &op in AluOp::ALL {
        assert_eq!(AluOp::from_name(op.name()), Some(op));
        assert_eq!(AluOp::from_number(op.number()), Some(op));
        match op.spirv() {
            _ if matches!(op, F2fRtne | F2fRtz) => {}
            AluSpirv::Core(opcode) => assert_eq!(AluOp::from_spirv(opcode), Some(op)),
            AluSpirv::Glsl(instruction) => {
                assert_eq!(AluOp::from_glsl(instruction), Some(op));
                assert_eq!(Some(Glsl(instruction).info().unwrap().operands().len()), op.arity());
            }
            _ => {}
        }
    }
    assert_eq!(AluOp::from_spirv(Opcode::LOGICAL_NOT_EQUAL.0), Some(Ine));
    assert_eq!(AluOp::from_spirv_swapped(Opcode::F_ORD_GREATER_THAN.0), Some(Flt));
    assert_eq!(AluOp::from_spirv(Opcode::LOAD.0), None);
}
