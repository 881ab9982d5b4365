//! Instructions that need other invocations: barriers, derivatives and subgroup operations.

use rnir_ir::spv::GroupOperation;
use rnir_ir::{AluOp, Index, Intrinsic, Op, Type, float_to_bits};

use super::Machine;
use crate::scalar::{Data, Scalar, all_after, first_undefined};
use crate::{Cause, Error};

/// One invocation's view of those in its subgroup that run an instruction with it.
#[derive(Clone, Copy)]
pub(super) struct Subgroup<'s> {
    /// The arguments in each lane that is active.
    pub args: &'s [Option<Vec<Data>>],
    pub lane: usize,
}

impl<'s> Subgroup<'s> {
    /// The active lanes, with the first argument of each.
    fn active(self) -> impl Iterator<Item = (usize, &'s [Scalar])> {
        let first = |args: &'s Vec<Data>| args.first().map_or(&[][..], Vec::as_slice);
        self.args
            .iter()
            .enumerate()
            .filter_map(move |(lane, args)| Some((lane, first(args.as_ref()?))))
    }

    /// The arguments in the two lanes that a derivative along an axis subtracts, if both are active.
    pub fn pair(self, axis: usize, is_coarse: bool) -> Option<[&'s [Data]; 2]> {
        let low = self.lane & !if is_coarse { 3 } else { 1 << axis };
        Some([self.args[low].as_deref()?, self.args[low | 1 << axis].as_deref()?])
    }
}

impl Machine<'_, '_> {
    pub(super) fn cooperate(&mut self, group: Subgroup) -> Result<Data, Error> {
        use Intrinsic::*;
        let intrinsic = match self.op() {
            Op::Tex(id) => return self.texture(self.program.module.tex(id), Some(group)),
            op => op.intrinsic().expect("only textures and intrinsics wait"),
        };
        let lane = group.lane as u64;
        let first = group.active().next().map_or(0, |(lane, _)| lane as u64);
        let undefined = group.active().find_map(|(_, value)| first_undefined(value));
        let truth = |holds: bool| vec![Scalar { bits: holds.into(), undefined }];
        let holds = |(_, condition): &(usize, &[Scalar])| condition[0].bits != 0;
        Ok(match intrinsic {
            Ddx | DdxFine | DdxCoarse => self.derivative(group, 0, intrinsic == DdxCoarse),
            Ddy | DdyFine | DdyCoarse => self.derivative(group, 1, intrinsic == DdyCoarse),
            Fwidth | FwidthFine | FwidthCoarse => {
                let ty = self.result_type();
                let [x, y] = [0, 1].map(|axis| {
                    let derivative = self.derivative(group, axis, intrinsic == FwidthCoarse);
                    self.alu(AluOp::Fabs, ty, &[(ty, &derivative)])
                });
                self.alu(AluOp::Fadd, ty, &[(ty, &x), (ty, &y)])
            }
            Elect => truth(lane == first),
            VoteAll => truth(group.active().all(|member| holds(&member))),
            VoteAny => truth(group.active().any(|member| holds(&member))),
            VoteIeq | VoteFeq => {
                let (ty, ours) = (self.arg_type(0), self.arg_data(0));
                let op = if intrinsic == VoteIeq { AluOp::Ieq } else { AluOp::Feq };
                let bools = Type::BOOL.with_components(ty.components());
                let mut lanes = group
                    .active()
                    .flat_map(|(_, theirs)| self.alu(op, bools, &[(ty, &ours), (ty, theirs)]));
                truth(lanes.all(|equal| equal.bits != 0))
            }
            Ballot => {
                let ballot = group
                    .active()
                    .filter(holds)
                    .fold(0u128, |ballot, (lane, _)| ballot | 1 << lane);
                (0..self.result_type().components())
                    .map(|word| Scalar {
                        bits: u64::from((ballot >> (32 * word)) as u32),
                        undefined,
                    })
                    .collect()
            }
            InverseBallot | BallotBitExtract | BallotBitCount | BallotFindLsb | BallotFindMsb => {
                self.ballot_query(intrinsic, group)
            }
            ReadFirstInvocation => self.read_lane(group, Some(first)),
            QuadSwap => {
                self.read_lane(group, Some(lane ^ (u64::from(self.index(Index::Direction)) + 1)))
            }
            Reduce | InclusiveScan | ExclusiveScan => self.combine(intrinsic, group)?,
            ReadInvocation | Shuffle | ShuffleXor | ShuffleUp | ShuffleDown | QuadBroadcast => {
                let operand = self.scalar_arg(1);
                let source = match intrinsic {
                    ShuffleXor => Some(lane ^ operand.bits),
                    ShuffleUp => lane.checked_sub(operand.bits),
                    ShuffleDown => lane.checked_add(operand.bits),
                    QuadBroadcast => (operand.bits < 4).then_some(lane & !3 | operand.bits),
                    _ => Some(operand.bits),
                };
                all_after(self.read_lane(group, source), operand.undefined)
            }
            _ => return Err(self.unsupported(intrinsic.name())),
        })
    }

    fn derivative(&mut self, group: Subgroup, axis: usize, is_coarse: bool) -> Data {
        let ty = self.result_type();
        match group.pair(axis, is_coarse) {
            Some([low, high]) => self.alu(AluOp::Fsub, ty, &[(ty, &high[0]), (ty, &low[0])]),
            None => self.undefined_result(Cause::InactiveInvocation),
        }
    }

    fn read_lane(&mut self, group: Subgroup, lane: Option<u64>) -> Data {
        match group.active().find(|&(active, _)| Some(active as u64) == lane) {
            Some((_, value)) => value.to_vec(),
            None => self.undefined_result(Cause::InactiveInvocation),
        }
    }

    fn ballot_query(&mut self, intrinsic: Intrinsic, group: Subgroup) -> Data {
        let words = self.arg_data(0);
        let ballot =
            words.iter().rev().fold(0u128, |ballot, word| ballot << 32 | u128::from(word.bits));
        let mut set = (0..group.args.len() as u64).filter(|lane| ballot >> lane & 1 == 1);
        let lane = group.lane as u64;
        let result = match intrinsic {
            Intrinsic::InverseBallot => Some(set.any(|set| set == lane).into()),
            Intrinsic::BallotBitExtract => {
                let asked =
                    self.scalar_arg(1).defined().filter(|&asked| asked < group.args.len() as u64);
                asked.map(|asked| set.any(|set| set == asked).into())
            }
            Intrinsic::BallotFindLsb => set.next(),
            Intrinsic::BallotFindMsb => set.next_back(),
            _ => Some(match GroupOperation(self.index(Index::GroupOperation)) {
                GroupOperation::INCLUSIVE_SCAN => set.filter(|&set| set <= lane).count(),
                GroupOperation::EXCLUSIVE_SCAN => set.filter(|&set| set < lane).count(),
                _ => set.count(),
            } as u64),
        };
        match result {
            Some(bits) => vec![Scalar { bits, undefined: first_undefined(&words) }],
            None => self.undefined_result(Cause::Operands),
        }
    }

    fn combine(&mut self, intrinsic: Intrinsic, group: Subgroup) -> Result<Data, Error> {
        let ty = self.result_type();
        let op = match AluOp::from_number(self.index(Index::ReductionOp)) {
            // Extremes over a subgroup pass over NaN.
            Some(AluOp::Fmin) => AluOp::Nmin,
            Some(AluOp::Fmax) => AluOp::Nmax,
            Some(op) if op.is_associative() && op.check(ty, &[ty, ty]).is_ok() => op,
            _ => return Err(self.unsupported("a reduction by an opcode that is not associative")),
        };
        let cluster = self.index(Index::ClusterSize) as usize;
        let members = group.active().filter(|&(lane, _)| match intrinsic {
            Intrinsic::InclusiveScan => lane <= group.lane,
            Intrinsic::ExclusiveScan => lane < group.lane,
            _ => lane.checked_div(cluster) == group.lane.checked_div(cluster),
        });
        let values = members.map(|(_, value)| value.to_vec());
        let combined = values.reduce(|sum, value| self.alu(op, ty, &[(ty, &sum), (ty, &value)]));
        Ok(combined.unwrap_or_else(|| {
            vec![Scalar::new(identity(op, ty.bits())); ty.components() as usize]
        }))
    }
}

fn identity(op: AluOp, bits: u32) -> u64 {
    let ones = u64::MAX >> (64 - bits);
    match op {
        AluOp::Imul => 1,
        AluOp::Iand | AluOp::Umin => ones,
        AluOp::Imin => ones >> 1,
        AluOp::Imax => ones ^ ones >> 1,
        AluOp::Fmul => float_to_bits(1.0, bits),
        AluOp::Nmin => float_to_bits(f64::INFINITY, bits),
        AluOp::Nmax => float_to_bits(f64::NEG_INFINITY, bits),
        _ => 0,
    }
}
