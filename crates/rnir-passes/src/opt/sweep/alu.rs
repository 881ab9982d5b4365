//! ALU instructions: sources read through moves and vectors, and then folding and the rules.

use rnir_ir::analysis::fold_alu;
use rnir_ir::{AluOp, Builder, Constant, Flags, Op, Src, Swizzle, Value, ValueMap};
use smallvec::SmallVec;

use super::{Simplifications, Simplified, Sweep};
use crate::rules;

pub(super) type Srcs = SmallVec<[Src; 4]>;

impl Sweep {
    #[inline]
    pub(super) fn alu(
        &mut self,
        b: &mut Builder,
        inst: Value,
        op: AluOp,
        has_new_args: bool,
    ) -> Simplified {
        if op == AluOp::Bcsel
            && self.enabled.contains(Simplifications::BRANCHES)
            && let Some(truth) = self.truth(b, b.arg(inst, 0))
        {
            return become_src(b, inst, b.src(inst, if truth { 1 } else { 2 }));
        }
        if self.worklist.visit(b, inst, has_new_args)
            && let outcome @ (Simplified::Becomes(_) | Simplified::Changed) =
                self.simplify_alu(b, inst, op)
        {
            return outcome;
        }
        self.number(b, inst, 0)
    }

    fn simplify_alu(&mut self, b: &mut Builder, inst: Value, op: AluOp) -> Simplified {
        if self.enabled.contains(Simplifications::COPIES) {
            self.forward_sources(b, inst, op);
        }
        if self.enabled.contains(Simplifications::FOLDING)
            && b.stored_args(inst).iter().all(|arg| arg.is_constant())
            && let Some(constant) = fold_alu(b, self.features, inst)
        {
            return Simplified::Becomes(constant);
        }
        match op {
            AluOp::Mov if self.enabled.contains(Simplifications::COPIES) => {
                simplify_mov(b, inst, &self.worklist.uses)
            }
            AluOp::Vec if self.enabled.contains(Simplifications::COPIES) => simplify_vec(b, inst),
            AluOp::Mov | AluOp::Vec => Simplified::Stays,
            _ => self.apply_rules(b, inst, op),
        }
    }

    #[inline]
    fn forward_sources(&mut self, b: &mut Builder, inst: Value, op: AluOp) {
        let mut changed = false;
        for position in 0..b.arg_count(inst) {
            if let Some(origin) = origin(b, inst, position) {
                self.worklist.add_uses(origin.value, 1);
                b.set_src(inst, position, origin);
                changed = true;
            }
        }
        let is_known = |value| b.module().as_bits(value).is_some();
        if let [first, second, ..] = *b.stored_args(inst)
            && is_known(first)
            && op.is_commutative()
            && !is_known(second)
        {
            let (first, second) = (b.src(inst, 0), b.src(inst, 1));
            b.set_src(inst, 0, second);
            b.set_src(inst, 1, first);
            changed = true;
        }
        if changed {
            self.worklist.visit(b, inst, true);
            self.progress = true;
        }
    }

    #[inline]
    fn apply_rules(&mut self, b: &mut Builder, inst: Value, op: AluOp) -> Simplified {
        if !self.enabled.contains(Simplifications::RULES)
            || b.stored_args(inst).iter().all(|&arg| b.module().as_bits(arg).is_some())
        {
            return Simplified::Stays;
        }
        if self.rewrites_left == 0 || !self.features.can_compute(b.result_type(inst)) {
            return Simplified::Stays;
        }
        let context = rules::RuleContext {
            fast_math: self.fast_math,
            features: self.features,
            uses: &self.worklist.uses,
        };
        let Some(src) = rules::rewrite(b, inst, &context) else { return Simplified::Stays };
        self.rewrites_left -= 1;
        debug_assert!(self.rewrites_left > 0, "rules undo each other at {op:?} in\n{}", b.code());
        become_src(b, inst, src)
    }
}

/// Replaces an instruction by a source, or turns it into a move of that.
pub(super) fn become_src(b: &mut Builder, inst: Value, src: Src) -> Simplified {
    if src == b.whole(src.value) {
        return Simplified::Becomes(src.value);
    }
    become_move(b, inst, AluOp::Mov, &[src])
}

/// Turns an instruction into a `mov` or `vec`, which keeps its precision and no other mark but NonUniform.
pub(super) fn become_move(b: &mut Builder, inst: Value, op: AluOp, srcs: &[Src]) -> Simplified {
    let mut flags = b.flags(inst) & (Flags::RELAXED_PRECISION | Flags::NON_UNIFORM);
    if b.op(inst).alu().is_none() {
        flags -= Flags::NON_UNIFORM;
    }
    b.rewrite_alu(inst, op, srcs);
    b.set_flags(inst, flags);
    Simplified::Changed
}

/// Where the components of a source come from, if that is one other value.
#[inline(always)]
fn origin(b: &mut Builder, inst: Value, position: usize) -> Option<Src> {
    let value = b.stored_args(inst)[position];
    let inner = match b.op(value) {
        Op::Alu(AluOp::Mov, _) => {
            let inner = b.src(value, 0).then(b.src(inst, position).swizzle);
            keep_non_uniform(b, value, inner.value);
            inner
        }
        Op::Alu(AluOp::Vec, _) => match b.src(inst, position).swizzle {
            lane if lane.len() == 1 => b.src(value, lane.get(0) as usize),
            // A vector that is read whole has been simplified itself.
            lanes if lanes.is_identity(b.result_type(value).components()) => return None,
            lanes => common_source(
                b,
                &lanes.iter().map(|lane| b.src(value, lane as usize)).collect::<Srcs>(),
            )?,
        },
        Op::Constant => {
            let src = b.src(inst, position);
            return (src != b.whole(value))
                .then(|| swizzle_constant(b, src))
                .filter(|&folded| folded != src);
        }
        _ => return None,
    };
    Some(if inner.value.is_constant() { swizzle_constant(b, inner) } else { inner })
}

/// Scalars as one swizzled value, if they come from one value or are all known. Undefs fit any.
fn common_source(b: &mut Builder, lanes: &[Src]) -> Option<Src> {
    let module = b.module();
    let ty = b.ty(lanes[0].value).with_components(lanes.len() as u32);
    let is_undef = |lane: &Src| module.is_undef(lane.value);
    let Some(first) = lanes.iter().find(|lane| !is_undef(lane)) else {
        let undef = b.undef(ty);
        return Some(b.whole(undef));
    };
    if !first.value.is_constant() || module.is_open(first.value) {
        let width = b.ty(first.value).components();
        let pick = |(lane, own): (&Src, u32)| {
            if is_undef(lane) { own.min(width - 1) } else { lane.swizzle.get(0) }
        };
        let is_common = lanes.iter().all(|lane| lane.value == first.value || is_undef(lane));
        return is_common.then(|| Src::new(first.value, lanes.iter().zip(0..).map(pick).collect()));
    }
    let bits_of = |lane: &Src| Some(module.as_bits(lane.value)?[lane.swizzle.get(0) as usize]);
    let bits: SmallVec<[u64; 4]> = lanes
        .iter()
        .map(|lane| bits_of(if is_undef(lane) { first } else { lane }))
        .collect::<Option<_>>()?;
    let constant = b.module_mut().const_bits(ty, &bits);
    Some(b.whole(constant))
}

/// A swizzled constant as a constant of its own. Other sources stay as they are.
fn swizzle_constant(b: &mut Builder, src: Src) -> Src {
    if !src.value.is_constant() || src == b.whole(src.value) {
        return src;
    }
    let ty = b.src_type(src);
    let constant = match b.module().constant(src.value) {
        Constant::Bits(lanes) => {
            let bits: SmallVec<[u64; 4]> =
                src.swizzle.iter().map(|lane| lanes[lane as usize]).collect();
            b.module_mut().const_bits(ty, &bits)
        }
        Constant::Undef => b.undef(ty),
        Constant::Composite(parts)
            if src.swizzle.is_splat()
                && let part = parts[src.swizzle.get(0) as usize] =>
        {
            return swizzle_constant(b, Src::new(part, Swizzle::splat(0, src.swizzle.len())));
        }
        _ => return src,
    };
    b.whole(constant)
}

fn simplify_mov(b: &mut Builder, inst: Value, uses: &ValueMap<u32>) -> Simplified {
    let src = b.src(inst, 0);
    if src == b.whole(src.value) {
        keep_non_uniform(b, inst, src.value);
        return Simplified::Becomes(src.value);
    }
    // A vector that others use too is cheaper to shuffle than to put together again.
    if b.op(src.value).alu() == Some(AluOp::Vec) && src.swizzle.len() > 1 && uses[src.value] == 1 {
        let lanes: Srcs = src.swizzle.iter().map(|lane| b.src(src.value, lane as usize)).collect();
        return become_move(b, inst, AluOp::Vec, &lanes);
    }
    Simplified::Stays
}

fn simplify_vec(b: &mut Builder, inst: Value) -> Simplified {
    if let [first, second, ..] = *b.stored_args(inst)
        && first != second
        && first.is_instruction()
        && second.is_instruction()
    {
        return Simplified::Stays;
    }
    let lanes: Srcs = b.srcs(inst).collect();
    common_source(b, &lanes)
        .map_or(Simplified::Stays, |common| become_move(b, inst, AluOp::Mov, &[common]))
}

/// A copy may be there only to carry the NonUniform mark, which must outlive it.
#[inline]
pub(super) fn keep_non_uniform(b: &mut Builder, copy: Value, original: Value) {
    if b.flags(copy).contains(Flags::NON_UNIFORM) && original.is_instruction() {
        let flags = b.flags(original) | Flags::NON_UNIFORM;
        b.set_flags(original, flags);
    }
}
