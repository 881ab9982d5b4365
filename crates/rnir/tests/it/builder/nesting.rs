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

#[test]
fn conditions_and_arms_take_swizzles_and_literals() {
    let found = value_of(Type::VEC4, |b| {
        let pair = b.vec([0.25, 4.0]);
        let is_small = b.flt(pair, 1);
        let first = b.if_else(is_small.x(), |_| pair.y(), |_| 7);
        let [second, third] = b.if_else(is_small.y(), |_| args![pair.x(), 0.5], |_| [3, 5]);
        let last = b.switch(2, &[&[1], &[2]], |_, case| case.map_or(0.0, |at| at as f32 + 0.5));
        b.vec([first, second, third, last])
    });
    assert_eq!(found, floats(&[4.0, 3.0, 5.0, 1.5]));
}

#[test]
fn a_custom_intrinsic_gives_literals_its_declared_types() {
    shader_of(Type::F32, |b| {
        let name = b.module_mut().intern_name("scale");
        let declared = rnir::CustomIntrinsic::new(name, [Type::F32, Type::F32], Type::F32);
        let (scale, pair) = (b.module_mut().declare_intrinsic(declared), b.vec([0.25, 4.0]));
        let scaled = b.custom(scale, args![pair.y(), 2], &[]);
        assert_eq!(b.module().as_u32(b.arg(scaled, 1)), Some(2.0f32.to_bits()));
        scaled
    });
}

#[test]
fn methods_that_take_any_arg_keep_their_signatures_for_values() {
    use rnir::{Builder, CustomId, CustomIntrinsic, Module, Stage, Value};

    let module = Module::build_shader(Stage::GL_COMPUTE, "signatures", |b| {
        let _: fn(_, Value) -> Value = Builder::push_if;
        let _: fn(_, Value) -> Value = Builder::push_switch;
        let _: fn(_, Value) = Builder::break_if;
        let _: fn(_, Value, Value, Value) -> Value = Builder::select;
        let _: fn(_, CustomId, &'static [Value], _) -> Value = Builder::custom;
        let name = b.module_mut().intern_name("clock");
        let clock = b.module_mut().declare_intrinsic(CustomIntrinsic::new(name, [], Type::U32));
        b.custom(clock, &[], &[]);
    });
    assert!(module.to_string().contains("clock"));
}
