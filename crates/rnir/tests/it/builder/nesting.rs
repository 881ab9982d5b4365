//! Formulas as expressions, and the methods that are shorthand for others.

use rnir::{Type, args, nest};

use super::{integer_of, shader_of, value_of};
use crate::support::floats;

#[test]
fn nested_calls_build_what_a_column_of_lets_does() {
    let nested = shader_of(Type::F32, |b| {
        nest!(b.fsub(b.fmul(b.fneg(2.0), b.fabs(3.0)), b.vec([b.fsqrt(4.0), b.fexp2(5.0)]).y()))
    });
    let flat = shader_of(Type::F32, |b| {
        let (first, second) = (b.fneg(2.0), b.fabs(3.0));
        let product = b.fmul(first, second);
        let parts = [b.fsqrt(4.0), b.fexp2(5.0)];
        let vector = b.vec(parts);
        b.fsub(product, vector.y())
    });
    assert_eq!(nested.to_string(), flat.to_string());
}

#[test]
fn lists_and_closures_may_be_arguments() {
    let found = value_of(Type::VEC4, |b| {
        let pair = nest!(b.construct(Type::VEC2, &[b.fneg(b.imm(1.5)), b.imm(2.0)]));
        let picked = nest!(b.if_else(b.fgt(pair.y(), pair.x()), |b| b.imm(8.0), |b| b.imm(9.0)));
        nest!(b.vec(args![pair.x(), b.fadd(b.vec([1.0; 2]).x(), picked), -3, picked,]))
    });
    assert_eq!(found, floats(&[-1.5, 9.0, -3.0, 8.0]));
}

#[test]
fn swapped_comparisons_hold_where_their_names_say() {
    // Each gives the digits of its results on a lesser, an equal and a greater operand.
    macro_rules! digits {
        ($method:ident: $($a:expr),* => $b:expr) => {
            integer_of(|b| {
                let mut all = b.imm(0);
                $(all = nest!(b.iadd(b.imul(all, 10), b.bcsel(b.$method($a, $b), 1, 0)));)*
                all
            })
        };
    }
    assert_eq!([digits!(igt: -1, 1, 2 => 1), digits!(ile: -1, 1, 2 => 1)], [1, 110]);
    assert_eq!([digits!(ugt: 0, 1, -1 => 1), digits!(ule: 0, 1, -1 => 1)], [1, 110]);
    assert_eq!(
        [digits!(fgt: 0, 1, 2, f32::NAN => 1), digits!(fle: 0, 1, 2, f32::NAN => 1)],
        [10, 1100]
    );
    assert_eq!(
        [digits!(fgtu: 0, 1, 2, f32::NAN => 1), digits!(fleu: 0, 1, 2, f32::NAN => 1)],
        [11, 1101]
    );
}

#[test]
fn a_member_is_loaded_and_stored_by_name() {
    let found = integer_of(|b| {
        let ty = b.struct_of("Range", &[("start", Type::I32), ("end", Type::I32)]);
        let range = b.local("range", ty);
        b.store_member(range, "start", 3);
        b.store_member(range, "end", 10);
        nest!(b.isub(b.load_member(range, "end"), b.load_member(range, "start")))
    });
    assert_eq!(found, 7);
}
