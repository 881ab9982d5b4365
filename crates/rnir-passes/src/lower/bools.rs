//! `lower-bool-to-int32`: a bool is a word of all ones or all zeros.
//!
//! ```text
//! %0 = flt %a, %b                 =>  %0 = flt %a, %b
//! %1 = iand %0, %c                    u32 %1 = bcsel %0, -1, 0
//! if %1 {                             u32 %2 = iand %1, %c32
//!                                     %3 = ine %2, 0
//!                                     if %3 {
//! ```
//!
//! Logic and phis then have 32 bits. A bool lives only from what gives it to the `bcsel` just after,
//! or from an `ine` to what takes it just after, and a back end makes one instruction of each pair.

use rnir_ir::{AluOp, Builder, Flags, Module, Op, Src, TargetFeatures, Type, Value};
use smallvec::SmallVec;

use super::support::{FOR_TARGET, Splitting, remove_unused, split_phis, target_of};
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("lower-bool-to-int32", "Keeps bools as 32-bit masks", |module, context| {
        let has = target_of(module, &context).features.contains(TargetFeatures::BOOLS);
        Ok(!(has && context.settings.flag("for-target")) && lower_bool_to_int32(module))
    })
    .with_options(&[FOR_TARGET])];

/// Turns logic on bools, and their phis, into that of 32-bit masks.
pub fn lower_bool_to_int32(module: &mut Module) -> bool {
    module.for_each_body(|b| {
        let first_new = b.bound();
        let progress = split_phis(b, &Masks) | b.rewrite_each(|b, inst| lower(b, inst, first_new));
        if progress {
            remove_unused(b, |b, inst| b.ty(inst).bits() == 1);
        }
        progress
    })
}

fn mask_type(ty: Type) -> Type {
    Type::U32.with_components(ty.components())
}

/// The mask that a value tests, if this run made it: the shader's own `ine` may test any word.
fn tested_mask(b: &Builder, value: Value, first_new: usize) -> Option<Src> {
    let is_test = b.op(value).alu() == Some(AluOp::Ine) && value.index() >= Some(first_new);
    is_test.then(|| b.src(value, 0))
}

fn test(b: &mut Builder, mask: Src) -> Value {
    b.ine(mask, 0)
}

fn spread(b: &mut Builder, truth: Src) -> Value {
    let ty = mask_type(b.src_type(truth));
    let (ones, zeros) = (b.imm_as(ty, -1), b.imm_as(ty, 0));
    let folds = std::mem::replace(&mut b.fold, true);
    let mask = b.bcsel(truth, ones, zeros);
    b.fold = folds;
    mask
}

fn mask_of(b: &mut Builder, src: Src, first_new: usize) -> Src {
    match tested_mask(b, src.value, first_new) {
        Some(mask) => mask.then(src.swizzle),
        None => {
            let mask = spread(b, src);
            b.whole(mask)
        }
    }
}

fn lower(b: &mut Builder, inst: Value, first_new: usize) -> rnir_ir::Rewrite {
    use AluOp::*;
    let ty = b.ty(inst);
    let is_bool = |b: &Builder, value| b.ty(value).bits() == 1;
    let is_logic = matches!(b.op(inst).alu(), Some(Iand | Ior | Ixor | Inot | Mov | Vec | Bcsel));
    let mut changed = false;
    if tested_mask(b, inst, first_new).is_some() {
        return false.into();
    }
    if let (Op::Alu(op, _), true) = (b.op(inst), is_logic && ty.bits() == 1) {
        let mut srcs: SmallVec<[Src; 4]> = b.srcs(inst).collect();
        srcs.iter_mut().for_each(|src| *src = mask_of(b, *src, first_new));
        if op == Bcsel {
            let condition = test(b, srcs[0]);
            srcs[0] = b.whole(condition);
        }
        let mask = b.alu_with(op, mask_type(ty), Flags::empty(), &srcs);
        return test(b, b.whole(mask)).into();
    }
    if matches!(b.op(inst).alu(), Some(Ieq | Ine)) && is_bool(b, b.arg(inst, 0)) {
        for position in 0..2 {
            let mask = mask_of(b, b.src(inst, position), first_new);
            b.set_src(inst, position, mask);
        }
        changed = true;
    }
    if is_spread(b, inst) && tested_mask(b, b.arg(inst, 0), first_new).is_some() {
        let mask = mask_of(b, b.src(inst, 0), first_new);
        return b.src_value(mask).into();
    }
    for position in 0..b.arg_count(inst) {
        let arg = b.arg(inst, position);
        if let Some(mask) = tested_mask(b, arg, first_new).filter(|_| b.previous(inst) != Some(arg))
        {
            let truth = test(b, mask);
            b.set_arg(inst, position, truth);
            changed = true;
        }
    }
    if is_bool(b, inst) {
        // The id that it had becomes the test's, so a comparison's new one is never asked about.
        b.wrap(inst, |b, truth| {
            let mask = spread(b, b.whole(truth));
            test(b, b.whole(mask))
        });
        changed = true;
    }
    changed.into()
}

fn is_spread(b: &Builder, inst: Value) -> bool {
    let is_all = |position, bits| {
        let lanes = b.module().as_bits(b.arg(inst, position));
        lanes.is_some_and(|lanes| lanes.iter().all(|&lane| lane == bits))
    };
    b.op(inst).alu() == Some(AluOp::Bcsel)
        && b.ty(inst).bits() == 32
        && is_all(1, u32::MAX.into())
        && is_all(2, 0)
}

struct Masks;

impl Splitting for Masks {
    fn piece_types(&self, _: &Builder, ty: Type) -> Option<Vec<Type>> {
        (ty.bits() == 1).then(|| vec![mask_type(ty)])
    }

    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>) {
        pieces.push(spread(b, b.whole(value)));
    }

    fn join(&self, b: &mut Builder, _: Type, pieces: &mut &[Value]) -> Value {
        test(b, b.whole(pieces[0]))
    }
}
