//! Atomics, barriers and subgroup operations.
//!
//! The IR holds their scopes and semantics as numbers. Each method tells whether it has read the
//! instruction: where a specialization constant leaves one open, the generic path does.

use rnir_ir::spv::{Class, GroupOperation, Opcode, Scope};
use rnir_ir::{AluOp, AtomicOp, BaseType, Flags, Index, Intrinsic, Op};

use crate::read::error::{ensure, operands};
use crate::read::generic::Values;
use crate::read::input::Instruction;
use crate::read::{Context, Result};

fn atomic_op(opcode: Opcode) -> Option<AtomicOp> {
    Some(match opcode {
        Opcode::ATOMIC_EXCHANGE => AtomicOp::Exchange,
        Opcode::ATOMIC_I_ADD | Opcode::ATOMIC_I_INCREMENT => AtomicOp::Iadd,
        Opcode::ATOMIC_I_SUB | Opcode::ATOMIC_I_DECREMENT => AtomicOp::Isub,
        Opcode::ATOMIC_S_MIN => AtomicOp::Imin,
        Opcode::ATOMIC_U_MIN => AtomicOp::Umin,
        Opcode::ATOMIC_S_MAX => AtomicOp::Imax,
        Opcode::ATOMIC_U_MAX => AtomicOp::Umax,
        Opcode::ATOMIC_AND => AtomicOp::Iand,
        Opcode::ATOMIC_OR => AtomicOp::Ior,
        Opcode::ATOMIC_XOR => AtomicOp::Ixor,
        Opcode::ATOMIC_F_ADD_EXT => AtomicOp::Fadd,
        Opcode::ATOMIC_F_MIN_EXT => AtomicOp::Fmin,
        Opcode::ATOMIC_F_MAX_EXT => AtomicOp::Fmax,
        _ => return None,
    })
}

fn reduction_op(opcode: Opcode) -> Option<AluOp> {
    Some(match opcode {
        Opcode::GROUP_NON_UNIFORM_I_ADD => AluOp::Iadd,
        Opcode::GROUP_NON_UNIFORM_F_ADD => AluOp::Fadd,
        Opcode::GROUP_NON_UNIFORM_I_MUL => AluOp::Imul,
        Opcode::GROUP_NON_UNIFORM_F_MUL => AluOp::Fmul,
        Opcode::GROUP_NON_UNIFORM_S_MIN => AluOp::Imin,
        Opcode::GROUP_NON_UNIFORM_U_MIN => AluOp::Umin,
        Opcode::GROUP_NON_UNIFORM_F_MIN => AluOp::Fmin,
        Opcode::GROUP_NON_UNIFORM_S_MAX => AluOp::Imax,
        Opcode::GROUP_NON_UNIFORM_U_MAX => AluOp::Umax,
        Opcode::GROUP_NON_UNIFORM_F_MAX => AluOp::Fmax,
        Opcode::GROUP_NON_UNIFORM_BITWISE_AND | Opcode::GROUP_NON_UNIFORM_LOGICAL_AND => {
            AluOp::Iand
        }
        Opcode::GROUP_NON_UNIFORM_BITWISE_OR | Opcode::GROUP_NON_UNIFORM_LOGICAL_OR => AluOp::Ior,
        Opcode::GROUP_NON_UNIFORM_BITWISE_XOR | Opcode::GROUP_NON_UNIFORM_LOGICAL_XOR => {
            AluOp::Ixor
        }
        _ => return None,
    })
}

impl<'a> Context<'a> {
    /// An intrinsic whose indices are `fixed` and then the numbers behind `ids`, if all are known.
    fn with_known(&mut self, intrinsic: Intrinsic, fixed: &[u32], ids: &[u32]) -> Option<Op> {
        let known = ids.iter().map(|&id| self.known(id));
        let indices = fixed.iter().copied().map(Some).chain(known);
        let indices: smallvec::SmallVec<[u32; 4]> = indices.collect::<Option<_>>()?;
        Some(Op::Intrinsic(intrinsic, self.module.intern_indices(&indices)))
    }

    pub(super) fn barrier(&mut self, intrinsic: Intrinsic, words: &[u32]) -> Result<bool> {
        if words.len() != intrinsic.indices().len() {
            return Ok(false);
        }
        let Some(op) = self.with_known(intrinsic, &[], words) else { return Ok(false) };
        self.emit_effect(op, Flags::empty(), &[]).map(|()| true)
    }

    pub(super) fn atomic(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let (op, address, data) = match (inst.opcode, inst.operands) {
            (Opcode::ATOMIC_STORE, &[address, scope, semantics, data]) => {
                let op = self.with_known(Intrinsic::DerefAtomicStore, &[], &[scope, semantics]);
                let Some(op) = op else { return Ok(false) };
                let args = self.values(&[address, data])?;
                return self.emit_effect(op, self.non_uniform(address), &args).map(|()| true);
            }
            (Opcode::ATOMIC_LOAD, &[_, _, address, scope, semantics]) => {
                let op = self.with_known(Intrinsic::DerefAtomicLoad, &[], &[scope, semantics]);
                (op, address, Values::new())
            }
            (
                Opcode::ATOMIC_COMPARE_EXCHANGE,
                &[_, _, address, scope, equal, unequal, new, old],
            ) => {
                let op = self.with_known(Intrinsic::DerefAtomicSwap, &[], &[scope, equal, unequal]);
                (op, address, self.values(&[old, new])?)
            }
            (opcode, &[ty, _, address, scope, semantics, ref data @ ..]) => {
                let Some(kind) = atomic_op(opcode) else { return Ok(false) };
                let op =
                    self.with_known(Intrinsic::DerefAtomic, &[kind.number()], &[scope, semantics]);
                let mut data = self.values(data)?;
                if matches!(opcode, Opcode::ATOMIC_I_INCREMENT | Opcode::ATOMIC_I_DECREMENT) {
                    let ty = self.ty(ty)?;
                    ensure!(ty.is_scalar(), "only a scalar can be counted up or down");
                    data.push(self.module.const_bits(ty, &[1]));
                }
                (op, address, data)
            }
            _ => return Ok(false),
        };
        let Some(op) = op else { return Ok(false) };
        operands!([ty, id, ..] = inst.operands);
        let mut args = data;
        args.insert(0, self.value(address)?);
        self.emit_result(id, op, self.value_type(ty)?, self.non_uniform(address), &args)?;
        Ok(true)
    }

    pub(super) fn subgroup(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let is_subgroup = inst.opcode.info().is_some_and(|info| info.class() == Class::NonUniform);
        let [ty, id, scope, ref words @ ..] = *inst.operands else { return Ok(false) };
        if !is_subgroup || self.known(scope) != Some(Scope::SUBGROUP.0) {
            return Ok(false);
        }
        let ty = self.value_type(ty)?;
        let (op, sources) = match (inst.opcode, words) {
            _ if self.is_generic(ty) => return Ok(false),
            (Opcode::GROUP_NON_UNIFORM_ALL_EQUAL, &[value]) => {
                let ty = self.typed(value)?.ty;
                let is_float = ty.base() == BaseType::Float;
                let vote = if is_float { Intrinsic::VoteFeq } else { Intrinsic::VoteIeq };
                (self.with_known(vote, &[], &[]).filter(|_| ty.is_numeric()), words)
            }
            (Opcode::GROUP_NON_UNIFORM_BALLOT_BIT_COUNT, &[operation, _]) => {
                (self.with_known(Intrinsic::BallotBitCount, &[operation], &[]), &words[1..])
            }
            (Opcode::GROUP_NON_UNIFORM_QUAD_SWAP, &[_, direction]) => {
                (self.with_known(Intrinsic::QuadSwap, &[], &[direction]), &words[..1])
            }
            (opcode, &[operation, _, ref cluster @ ..]) if let Some(op) = reduction_op(opcode) => {
                (self.reduction(op, GroupOperation(operation), cluster), &words[1..2])
            }
            (opcode, _) => {
                let plain = Intrinsic::from_opcode(opcode).filter(|it| it.indices().is_empty());
                (plain.and_then(|intrinsic| self.with_known(intrinsic, &[], &[])), words)
            }
        };
        let Some(op) = op else { return Ok(false) };
        self.emit_on_ids(id, op, ty, sources).map(|()| true)
    }

    fn reduction(&mut self, op: AluOp, operation: GroupOperation, cluster: &[u32]) -> Option<Op> {
        let by = (Index::ReductionOp, op.number());
        let intrinsic = match (operation, cluster) {
            (GroupOperation::REDUCE, []) => Intrinsic::Reduce,
            (GroupOperation::INCLUSIVE_SCAN, []) => Intrinsic::InclusiveScan,
            (GroupOperation::EXCLUSIVE_SCAN, []) => Intrinsic::ExclusiveScan,
            (GroupOperation::CLUSTERED_REDUCE, &[size]) => {
                let size = (Index::ClusterSize, self.known(size).filter(|&size| size != 0)?);
                return Some(self.module.intrinsic_op(Intrinsic::Reduce, &[by, size]));
            }
            _ => return None,
        };
        Some(self.module.intrinsic_op(intrinsic, &[by]))
    }
}
