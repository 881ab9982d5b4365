//! The walks that users' passes are written with.

use rnir::interp::Inputs;
use rnir::{AluOp, Flags, Intrinsic, Module, Rewrite, Type};

use super::shader_of;
use crate::support::{count, floats, output_of};

/// `(8 - 1) - 2`, the second step exact and inside an `if`.
fn differences() -> Module {
    shader_of(Type::F32, |b| {
        let (first, always) = (b.fsub(8.0, 1.0), b.imm(true));
        b.alu_flags = Flags::EXACT;
        b.if_else(always, |b| b.fsub(first, 2.0), |_| first)
    })
}

#[track_caller]
fn assert_gives(module: &Module, expected: f64) {
    assert_eq!(output_of(module, &Inputs::default(), Type::F32), floats(&[expected]));
}

#[test]
fn replacements_keep_restrictions_and_are_not_visited() {
    let (mut module, mut visited) = (differences(), 0);
    assert!(module.lower_alu(|b, inst, _| {
        visited += 1;
        let negated = b.fneg(b.src(inst, 1));
        b.fadd(b.src(inst, 0), negated)
    }));
    assert_eq!(
        (visited, count(&module, "fsub"), module.to_string().matches("(exact)").count()),
        (2, 0, 2)
    );
    assert_gives(&module, 5.0);
    assert!(!module.lower_alu(|_, _, op| op == AluOp::Fsub));
}

#[test]
fn wrapping_redirects_every_use_but_its_own() {
    let mut module = differences();
    assert!(module.lower_alu(|b, inst, _| {
        b.wrap(inst, |b, difference| b.fmul(difference, 10.0));
        Rewrite::Changed
    }));
    assert_gives(&module, 680.0);
}

#[test]
fn intrinsics_can_be_removed() {
    let mut module = shader_of(Type::F32, |b| {
        b.demote();
        b.imm(1.0)
    });
    assert!(
        module.lower_intrinsics(|_, _, op| (op == Intrinsic::Demote).then_some(Rewrite::Remove))
    );
    assert_gives(&module, 1.0);
}

#[test]
fn textures_can_be_replaced() {
    let mut module = shader_of(Type::F32, |b| {
        let (texture, uv) = (b.texture_2d("missing", 0, 0), b.vec([0.5, 0.5]));
        let texel = b.sample(texture, uv);
        b.channel(texel, 3)
    });
    assert!(module.lower_textures(|b, _, _| b.vec([1.0, 0.0, 1.0, 0.25])));
    assert_gives(&module, 0.25);
}

#[test]
fn a_walk_stops_at_the_first_error() {
    let mut visited = 0;
    let outcome = differences().try_for_each_body(|b| {
        b.try_rewrite_each(|_, _| {
            visited += 1;
            Err::<bool, _>("refused")
        })
    });
    assert_eq!((outcome, visited), (Err("refused"), 1));
}
