//! `lower-subgroups`: subgroup operations from `ballot`, `shuffle`, `elect` and
//! `read_first_invocation`, on scalars of 32 bits.
//!
//! ```text
//! %0 = vote_any %c                =>  u32 %0 = ballot %c
//!                                     %1 = ine %0, 0
//! ```
//!
//! A reduction or scan becomes a loop over the bits of a ballot, so it takes a round for each active
//! invocation and never reads an inactive one. A subgroup must fit in the target's ballot.

mod ballot;

use rnir_ir::spv::{BuiltIn, GroupOperation};
use rnir_ir::{
    AluOp, BaseType, Builder, CompilerOptions, Flags, Index, Intrinsic, IntrinsicClass, Module,
    TargetFeatures, Type, Value, ValueKind, float_to_bits, nest,
};

use super::support::{FOR_TARGET, gather, rebuild, target_of};
use crate::pass::PassInfo;
use ballot::{Ballot, own_lane};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-subgroups",
    "Spells subgroup operations in ballots and shuffles of words",
    |module, context| Ok(lower_subgroups(module, &target_of(module, &context))),
)
.with_options(&[FOR_TARGET])
.leaving_spirv()];

/// Lowers the subgroup operations, operand types, masks and ballot words that a target lacks.
pub fn lower_subgroups(module: &mut Module, target: &CompilerOptions) -> bool {
    let lowering = Lowering { target, words: target.ballot_words.into() };
    module.lower_intrinsics(|b, inst, intrinsic| {
        b.alu_flags = Flags::empty();
        match intrinsic.class() {
            IntrinsicClass::Subgroup => lowering.operation(b, inst, intrinsic),
            _ if intrinsic == Intrinsic::LoadSystemValue => lowering.mask(b, inst),
            _ => None,
        }
    })
}

struct Lowering<'a> {
    target: &'a CompilerOptions,
    words: u32,
}

fn word(b: &mut Builder, integer: Value) -> Value {
    b.convert(integer, BaseType::Uint, BaseType::Uint, 32)
}

impl Lowering<'_> {
    fn takes(&self, ty: Type) -> bool {
        ty.same_shape(Type::U32) || self.target.features.contains(TargetFeatures::SUBGROUP_TYPES)
    }

    /// Moves a value between invocations by doing so with each of its words.
    fn by_words(
        &self,
        b: &mut Builder,
        value: Value,
        send: &dyn Fn(&mut Builder, Value) -> Value,
    ) -> Value {
        let ty = b.ty(value);
        match ty.bits() {
            _ if self.takes(ty) => send(b, value),
            _ if ty.is_vector() => {
                let lanes: Vec<_> = (0..ty.components()).map(|it| b.channel(value, it)).collect();
                let parts: Vec<_> = lanes.iter().map(|&it| self.by_words(b, it, send)).collect();
                gather(b, &parts)
            }
            64 => {
                let words = b.alu_with(AluOp::Bitcast, Type::UVEC2, Flags::empty(), &[value.x()]);
                let sent = self.by_words(b, words, send);
                b.alu_with(AluOp::Bitcast, ty, Flags::empty(), &[sent.swizzle("xy")])
            }
            bits => {
                let base = if bits == 1 { BaseType::Bool } else { BaseType::Uint };
                let wide = b.convert(value, base, BaseType::Uint, 32);
                let sent = send(b, wide);
                b.convert(sent, BaseType::Uint, base, bits)
            }
        }
    }

    fn shuffle(&self, b: &mut Builder, value: Value, lane: Value) -> Value {
        self.by_words(b, value, &|b, word| b.shuffle(word, lane))
    }

    fn operation(&self, b: &mut Builder, inst: Value, intrinsic: Intrinsic) -> Option<Value> {
        use Intrinsic::*;
        let (ty, args) = (b.ty(inst), b.args(inst).collect::<Vec<_>>());
        let &value = args.first()?;
        let combines = intrinsic.index_position(Index::ReductionOp).is_some();
        let is_number = matches!(intrinsic.sources()[0], ValueKind::Numeric | ValueKind::Float);
        let is_kept = self.target.has_intrinsic(intrinsic)
            || matches!(intrinsic, Shuffle | ReadFirstInvocation);
        if intrinsic == Ballot {
            let is_wider = ty.components() > self.words;
            return is_wider.then(|| ballot::Ballot::of(b, value, self.words).to_value(b, ty));
        }
        if is_kept && (!is_number || self.takes(b.ty(value))) {
            return None;
        }
        if is_kept && intrinsic.result() == ValueKind::First && !combines {
            let send = |b: &mut Builder, word| {
                rebuild(b, inst, b.ty(word), &[&[word], &args[1..]].concat())
            };
            return Some(self.by_words(b, value, &send));
        }
        Some(match intrinsic {
            VoteAny | VoteAll | VoteIeq | VoteFeq => self.vote(b, intrinsic, value),
            _ if combines => self.combine(b, inst, intrinsic)?,
            _ if !is_number => {
                let result = self.query(b, inst, intrinsic);
                b.convert(result, ty.base(), ty.base(), ty.bits())
            }
            _ => {
                let operand = match args.get(1) {
                    Some(&operand) => word(b, operand),
                    None => b.imm(b.index(inst, Index::Direction) + 1),
                };
                let own = if intrinsic == ReadInvocation { operand } else { own_lane(b) };
                let lane = match intrinsic {
                    ShuffleXor | QuadSwap => b.ixor(own, operand),
                    ShuffleUp => b.isub(own, operand),
                    ShuffleDown => b.iadd(own, operand),
                    QuadBroadcast => nest!(b.ior(b.iand(own, -4), operand)),
                    _ => operand,
                };
                self.shuffle(b, value, lane)
            }
        })
    }

    fn vote(&self, b: &mut Builder, intrinsic: Intrinsic, value: Value) -> Value {
        let objects = match intrinsic {
            Intrinsic::VoteAny => value,
            Intrinsic::VoteAll => b.inot(value),
            _ => {
                let first = self.by_words(b, value, &|b, word| b.read_first_invocation(word));
                let is_float = intrinsic == Intrinsic::VoteFeq;
                let differs = if is_float { b.fneu(value, first) } else { b.ine(value, first) };
                if b.ty(differs).is_vector() { b.any(differs) } else { differs }
            }
        };
        let is_none = Ballot::of(b, objects, self.words).is_empty(b);
        if intrinsic == Intrinsic::VoteAny { b.inot(is_none) } else { is_none }
    }

    /// The invocations up to this one, or below it.
    fn so_far(&self, b: &mut Builder, includes_own: bool) -> Ballot {
        let own = own_lane(b);
        let end = if includes_own { b.iadd(own, 1) } else { own };
        Ballot::below(b, end, self.words)
    }

    /// What an intrinsic says of a ballot that it is given.
    fn query(&self, b: &mut Builder, inst: Value, intrinsic: Intrinsic) -> Value {
        let ballot = Ballot::from_value(b, b.arg(inst, 0), self.words);
        let lane = match intrinsic {
            Intrinsic::InverseBallot => Some(own_lane(b)),
            _ => b.source(inst, "invocation").map(|lane| word(b, lane)),
        };
        if let Some(lane) = lane {
            return ballot.has(b, lane);
        }
        let counted = match GroupOperation(b.index(inst, Index::GroupOperation)) {
            GroupOperation::INCLUSIVE_SCAN => self.so_far(b, true),
            GroupOperation::EXCLUSIVE_SCAN => self.so_far(b, false),
            _ => Ballot::all(b, self.words),
        };
        let ballot = ballot.and(b, &counted);
        match intrinsic {
            Intrinsic::BallotFindLsb => ballot.lowest(b),
            Intrinsic::BallotFindMsb => ballot.highest(b),
            _ => ballot.count(b),
        }
    }

    fn mask(&self, b: &mut Builder, inst: Value) -> Option<Value> {
        use BuiltIn as B;
        // Each is the invocations below one bound, without those below another.
        let (ends_after_own, starts_after_own) = match B(b.index(inst, Index::BuiltIn)) {
            _ if self.target.features.contains(TargetFeatures::SUBGROUP_MASKS) => return None,
            B::SUBGROUP_EQ_MASK => (Some(true), Some(false)),
            B::SUBGROUP_GE_MASK => (None, Some(false)),
            B::SUBGROUP_GT_MASK => (None, Some(true)),
            B::SUBGROUP_LE_MASK => (Some(true), None),
            B::SUBGROUP_LT_MASK => (Some(false), None),
            _ => return None,
        };
        let mut mask = match ends_after_own {
            Some(includes_own) => self.so_far(b, includes_own),
            None => Ballot::all(b, self.words),
        };
        if let Some(includes_own) = starts_after_own {
            let below = self.so_far(b, includes_own);
            mask = mask.without(b, &below);
        }
        Some(mask.to_value(b, b.ty(inst)))
    }

    /// Every invocation goes through all active ones in order, and takes those that count for it.
    fn combine(&self, b: &mut Builder, inst: Value, intrinsic: Intrinsic) -> Option<Value> {
        let (value, ty, cluster) = (b.arg(inst, 0), b.ty(inst), b.index(inst, Index::ClusterSize));
        let op = AluOp::from_number(b.index(inst, Index::ReductionOp))?;
        let (own, yes) = (own_lane(b), b.imm(true));
        // Extremes over a subgroup pass over NaN.
        let (op, identity) = match op {
            AluOp::Fmin => (AluOp::Nmin, float_to_bits(f64::INFINITY, ty.bits())),
            AluOp::Fmax => (AluOp::Nmax, float_to_bits(f64::NEG_INFINITY, ty.bits())),
            AluOp::Fmul => (op, float_to_bits(1.0, ty.bits())),
            AluOp::Imul => (op, 1),
            AluOp::Iand | AluOp::Umin => (op, u64::MAX),
            AluOp::Imin => (op, (1 << (ty.bits() - 1)) - 1),
            AluOp::Imax => (op, 1 << (ty.bits() - 1)),
            _ => (op, 0),
        };
        let mut total = b.module_mut().const_splat(ty, identity);
        for (word, active) in (0u32..).zip(Ballot::of(b, yes, self.words).0) {
            [_, total] = b.repeat_with([active, total], |b, [left, total]| {
                nest!(b.break_if(b.ieq(left, 0)));
                let lane = nest!(b.iadd(b.find_lsb(left), 32 * word));
                let theirs = self.shuffle(b, value, lane);
                let combined = b.alu(op, &[total.into(), theirs.into()]);
                let counts = match intrinsic {
                    Intrinsic::InclusiveScan => b.uge(own, lane),
                    Intrinsic::ExclusiveScan => b.ult(lane, own),
                    _ if cluster == 0 => yes,
                    _ => nest!(b.ult(b.ixor(lane, own), cluster)),
                };
                let next = if counts == yes { combined } else { b.bcsel(counts, combined, total) };
                [nest!(b.iand(left, b.iadd(left, -1))), next]
            });
        }
        Some(total)
    }
}
