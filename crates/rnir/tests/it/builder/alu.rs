//! ALU instructions, vectors, comparisons and conversions.

use rnir::BaseType::{Bool, Float, Int, Uint};
use rnir::{AluOp, Builder, Comparison, Flags, Lanes, Rounding, Type};

use super::{assert_panics, integer_of, shader_of, value_of};
use crate::support::{count, floats};

#[test]
fn a_short_source_repeats_its_last_component() {
    let sum = value_of(Type::VEC4, |b| {
        let (long, short) = (b.vec([1.0, 2.0, 3.0, 4.0]), b.vec([10.0, 20.0]));
        let sum = b.fadd(short, long);
        b.fmul(sum, 2)
    });
    assert_eq!(sum, floats(&[22.0, 44.0, 46.0, 48.0]));
}

#[test]
fn results_and_literals_take_the_bits_of_the_sources() {
    let wide = value_of(Type::U64, |b| {
        let one = b.imm_as(Type::U64, 1);
        let high = b.ishl(one, 40);
        assert_eq!(b.ty(b.arg(high, 1)), Type::U32);
        b.iadd(high, -1)
    });
    assert_eq!(wide.get(0), (1 << 40) - 1);
    let half = value_of(Type::F16, |b| {
        let x = b.imm_as(Type::F16, 2048.0);
        let (is_large, count) = (b.flt(1.0, x), b.f2u(x, 32));
        assert_eq!([b.ty(is_large), b.ty(count)], [Type::BOOL, Type::U32]);
        b.fadd(x, 1.0)
    });
    assert_eq!(half.float(0), 2048.0);
}

#[test]
fn instructions_take_the_builders_restrictions() {
    shader_of(Type::F32, |b| {
        let loose = b.fadd(1.0, 2.0);
        b.alu_flags = Flags::EXACT | Flags::KEEP_NAN;
        let strict = b.fmul(loose, loose);
        assert_eq!(
            [b.flags(loose), b.flags(strict)],
            [Flags::empty(), Flags::EXACT | Flags::KEEP_NAN]
        );
        strict
    });
}

#[test]
fn folding_gives_constants_and_no_instructions() {
    let build = |b: &mut Builder| {
        b.fold = true;
        let (first, second) = (b.vec([1.0, 2.0]), b.vec([3.0, 4.0]));
        let matrix = b.outer_product(first, second);
        let product = b.mat_times_vec(matrix, first.swizzle("yx"));
        assert!(product.is_constant());
        // What is undefined has no constant.
        assert!(b.udiv(1, 0).is_instruction());
        product
    };
    let module = shader_of(Type::VEC2, build);
    assert_eq!(count(&module, "mat_times_vec") + count(&module, "outer_product"), 0);
    assert!(module.to_string().contains("[10.0, 20.0]"), "{module}");
}

#[test]
fn components_give_one_vec_or_a_mov() {
    let mixed = value_of(Type::VEC4, |b| {
        let source = b.vec([1.0, 2.0, 3.0]);
        let source = b.fneg(source);
        let (one, whole) = (b.vec([source.z()]), b.src_value(b.whole(source)));
        assert_eq!((b.op(one).alu(), whole), (Some(AluOp::Mov), source));
        let mixed = b.vec3(source.swizzle("yx"), 7, one);
        assert_eq!((b.op(mixed).alu(), b.arg_count(mixed)), (Some(AluOp::Vec), 4));
        mixed
    });
    assert_eq!(mixed, floats(&[-2.0, -1.0, 7.0, -3.0]));
}

#[test]
fn comparisons_of_less_equal_greater_and_nan() {
    use Comparison::*;
    let table = [
        (Never, [0, 0, 0, 0]),
        (Less, [1, 0, 0, 0]),
        (Equal, [0, 1, 0, 0]),
        (LessEqual, [1, 1, 0, 0]),
        (Greater, [0, 0, 1, 0]),
        (NotEqual, [1, 0, 1, 1]),
        (GreaterEqual, [0, 1, 1, 0]),
        (Always, [1, 1, 1, 1]),
    ];
    for (comparison, expected) in table {
        let found = value_of(Type::U32.with_components(4), |b| {
            b.alu_flags = Flags::KEEP_NAN;
            let left = b.vec([1.0, 2.0, 3.0, f64::NAN]);
            let holds = b.compare(comparison, left, 2.0);
            b.convert(holds, Bool, Uint, 32)
        });
        assert_eq!(found.as_slice(), expected, "{comparison:?}");
    }
}

#[test]
fn conversions() {
    let byte = Type::U32.with_bits(8);
    let nan = Lanes::from_floats(Type::F32, [f64::NAN]).get(0);
    let table = [
        (byte, 0xfe, Int, Uint, Type::U32, 0xffff_fffe),
        (byte, 0xfe, Uint, Int, Type::U32, 0xfe),
        (byte, 0xfe, Int, Float, Type::F32, 0xc000_0000),
        (byte, 0xfe, Uint, Float, Type::F32, 0x437e_0000),
        (Type::U32, 0x1234, Int, Int, byte, 0x34),
        (Type::F32, 0xc020_0000, Float, Int, Type::U32, 0xffff_fffe),
        (Type::F32, nan, Float, Bool, Type::U32, 0xffff_ffff),
        (Type::F32, 0x8000_0000, Float, Bool, Type::U32, 0),
        (Type::U32, 2, Uint, Bool, byte, 0xff),
        (Type::U32, 0xffff_ffff, Bool, Float, Type::F16, 0x3c00),
        (Type::BOOL, 1, Bool, Int, Type::U64, 1),
    ];
    for (ty, bits, from, to, result, expected) in table {
        let found = value_of(result, |b| {
            let value = b.module_mut().const_bits(ty, &[bits]);
            assert_eq!(b.convert(value, from, from, ty.bits()), value);
            b.convert(value, from, to, result.bits())
        });
        assert_eq!(found.get(0), expected, "{bits:#x} from {from:?} to {to:?}");
    }
}

#[test]
fn narrowing_rounds_as_it_is_told() {
    for (rounding, expected) in [(Rounding::NearestEven, 2052.0), (Rounding::TowardZero, 2050.0)] {
        let narrow = value_of(Type::F16, |b| {
            let between = b.imm(2051.0);
            b.convert_float(between, 16, rounding)
        });
        assert_eq!(narrow.float(0), expected);
    }
}

#[test]
fn composites_are_built_and_taken_apart() {
    let picked = integer_of(|b| {
        let pair = b.struct_of("Pair", &[("scale", Type::F32), ("count", Type::I32)]);
        let (parts, nine) = ([b.imm(0.5), b.imm(4)], b.imm(9));
        let old = b.construct(pair, &parts);
        let (new, is_new) = (b.with_part(old, 1, nine), b.ult(1, 2));
        let picked = b.select(is_new, new, old);
        b.extract(picked, 1)
    });
    assert_eq!(picked, 9);
}

#[test]
fn a_wrong_shape_says_what_was_expected() {
    assert_panics("operand `b` of fadd must be shaped like", |b| {
        let (single, double) = (b.imm(1.0), b.imm_as(Type::F64, 1.0));
        b.fadd(single, double)
    });
    assert_panics("has no components [2]", |b| {
        let pair = b.vec([1.0, 2.0]);
        b.fneg(pair.z())
    });
    assert_panics("expected a u32, found the literal 0.5", |b| b.iadd(1, 0.5));
    assert_panics("2 to 5, 8 or 16 operands, not 6", |b| b.vec([1; 6]));
}
