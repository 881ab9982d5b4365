//! Intrinsics: barriers, derivatives, subgroup operations and system values. The rest is passed on.

use rnir_ir::spv::{BuiltIn, Capability, Glsl, GroupOperation, Opcode, Scope, StorageClass};
use rnir_ir::{AluOp, BaseType, Index, Intrinsic, IntrinsicClass, Type, Value, ValueKind};

use super::{FunctionWriter, GlueScope, Written};
use crate::write::section::Words;

impl FunctionWriter<'_, '_> {
    pub(super) fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) {
        use Intrinsic as I;
        match intrinsic {
            I::LoadDeref => self.load(inst),
            I::StoreDeref => self.store(inst),
            I::CopyDeref => self.copy(inst),
            I::DerefAtomic | I::DerefAtomicSwap | I::DerefAtomicLoad | I::DerefAtomicStore => {
                self.atomic(inst, intrinsic)
            }
            I::ArrayLength => self.array_length(inst),
            I::InterpDerefAtCentroid => self.interpolate(inst, Glsl::INTERPOLATE_AT_CENTROID),
            I::InterpDerefAtSample => self.interpolate(inst, Glsl::INTERPOLATE_AT_SAMPLE),
            I::InterpDerefAtOffset => self.interpolate(inst, Glsl::INTERPOLATE_AT_OFFSET),
            I::SampledImage | I::ImageOf => {}
            I::ControlBarrier | I::MemoryBarrier => self.barrier(inst, intrinsic),
            I::VoteIeq | I::VoteFeq => {
                self.subgroup(inst, intrinsic, Opcode::GROUP_NON_UNIFORM_ALL_EQUAL)
            }
            I::Reduce | I::InclusiveScan | I::ExclusiveScan => self.reduce(inst, intrinsic),
            I::LoadSystemValue => self.system_value(inst),
            I::Ballot if self.code.result_type(inst).components() != 4 => {
                self.out.fail("a `ballot` of fewer than four words is a lowered form");
            }
            I::LoadScratch | I::StoreScratch if self.code.index(inst, Index::Base) != 0 => {
                self.out.fail("an access to scratch memory with a `base` is a lowered form");
            }
            I::LoadScratch | I::LoadConstant => self.load_words(inst, intrinsic),
            I::StoreScratch => self.store_words(inst),
            _ => match intrinsic.opcode() {
                Some(opcode) if intrinsic.class() == IntrinsicClass::Subgroup => {
                    self.subgroup(inst, intrinsic, opcode)
                }
                Some(opcode) => self.plain(inst, intrinsic, opcode),
                None => _ = self.out.fail(format_args!("`{}` is a lowered form", intrinsic.name())),
            },
        }
    }

    /// An intrinsic that is one instruction with the same operands.
    fn plain(&mut self, inst: Value, intrinsic: Intrinsic, opcode: Opcode) {
        self.out.require_for(opcode.info());
        let operands: Words = (intrinsic.sources().iter().enumerate())
            .map(|(position, &kind)| match kind {
                ValueKind::Float => self.number(self.arg(inst, position), BaseType::Float),
                _ => self.integer(self.arg(inst, position)),
            })
            .collect();
        match intrinsic.result() {
            ValueKind::Void => self.statement(opcode, &operands),
            _ => {
                let ty = self.planned_type(inst);
                self.define(inst, opcode, ty, &operands);
            }
        }
    }

    fn barrier(&mut self, inst: Value, intrinsic: Intrinsic) {
        let code = self.code;
        let mut words = Words::new();
        let mut opcode = Opcode::MEMORY_BARRIER;
        if intrinsic == Intrinsic::ControlBarrier {
            opcode = Opcode::CONTROL_BARRIER;
            words.push(self.out.any_integer(code.index(inst, Index::ExecutionScope)));
        }
        words.push(self.scope(code.index(inst, Index::Scope)));
        words.push(self.out.any_integer(code.index(inst, Index::Semantics)));
        self.statement(opcode, &words);
    }

    fn interpolate(&mut self, inst: Value, instruction: Glsl) {
        self.out.require(Capability::INTERPOLATION_FUNCTION);
        let input = self.written(self.arg_value(inst, 0));
        let mut words = Words::from_slice(&[self.out.glsl(), instruction.0, input.id]);
        match instruction {
            Glsl::INTERPOLATE_AT_SAMPLE => words.push(self.integer(self.arg(inst, 1))),
            Glsl::INTERPOLATE_AT_OFFSET => {
                words.push(self.number(self.arg(inst, 1), BaseType::Float))
            }
            _ => {}
        }
        let ty = self.planned_type(inst);
        self.define(inst, Opcode::EXT_INST, ty, &words);
    }

    fn subgroup(&mut self, inst: Value, intrinsic: Intrinsic, mut opcode: Opcode) {
        // Before SPIR-V 1.5, a broadcast takes only a constant.
        if intrinsic == Intrinsic::ReadInvocation
            && self.out.minor_version < 5
            && !self.arg_value(inst, 1).is_constant()
        {
            opcode = Opcode::GROUP_NON_UNIFORM_SHUFFLE;
        }
        self.out.require_for(opcode.info());
        let mut words = Words::from_slice(&[self.out.any_integer(Scope::SUBGROUP.0)]);
        if intrinsic == Intrinsic::BallotBitCount {
            words.push(self.code.index(inst, Index::GroupOperation));
        }
        let ty = self.planned_type(inst);
        for (position, slot) in intrinsic.sources().iter().enumerate() {
            let arg = self.arg(inst, position);
            words.push(match slot {
                ValueKind::Float => self.number(arg, BaseType::Float),
                ValueKind::Numeric if intrinsic.result() == ValueKind::First => self.typed(arg, ty),
                ValueKind::Numeric | ValueKind::Bool => self.integer(arg),
                _ => self.number(arg, BaseType::Uint),
            });
        }
        if intrinsic == Intrinsic::QuadSwap {
            words.push(self.out.scalar(Type::U32, self.code.index(inst, Index::Direction).into()));
        }
        self.define(inst, opcode, ty, &words);
    }

    fn reduce(&mut self, inst: Value, intrinsic: Intrinsic) {
        use {AluOp as A, Opcode as O};
        let value = self.arg(inst, 0);
        let own = self.code.result_type(inst).base();
        let integer = if own == BaseType::Float { BaseType::Uint } else { own };
        let operation = A::from_number(self.code.index(inst, Index::ReductionOp));
        let (opcode, base) = match (operation, own == BaseType::Bool) {
            (Some(A::Iand), true) => (O::GROUP_NON_UNIFORM_LOGICAL_AND, own),
            (Some(A::Ior), true) => (O::GROUP_NON_UNIFORM_LOGICAL_OR, own),
            (Some(A::Ixor | A::Ine), true) => (O::GROUP_NON_UNIFORM_LOGICAL_XOR, own),
            (Some(A::Iand), _) => (O::GROUP_NON_UNIFORM_BITWISE_AND, integer),
            (Some(A::Ior), _) => (O::GROUP_NON_UNIFORM_BITWISE_OR, integer),
            (Some(A::Ixor), _) => (O::GROUP_NON_UNIFORM_BITWISE_XOR, integer),
            (Some(A::Iadd), false) => (O::GROUP_NON_UNIFORM_I_ADD, integer),
            (Some(A::Imul), false) => (O::GROUP_NON_UNIFORM_I_MUL, integer),
            (Some(A::Imin), false) => (O::GROUP_NON_UNIFORM_S_MIN, BaseType::Int),
            (Some(A::Imax), false) => (O::GROUP_NON_UNIFORM_S_MAX, BaseType::Int),
            (Some(A::Umin), false) => (O::GROUP_NON_UNIFORM_U_MIN, BaseType::Uint),
            (Some(A::Umax), false) => (O::GROUP_NON_UNIFORM_U_MAX, BaseType::Uint),
            (Some(A::Fadd), false) => (O::GROUP_NON_UNIFORM_F_ADD, BaseType::Float),
            (Some(A::Fmul), false) => (O::GROUP_NON_UNIFORM_F_MUL, BaseType::Float),
            (Some(A::Fmin | A::Nmin), false) => (O::GROUP_NON_UNIFORM_F_MIN, BaseType::Float),
            (Some(A::Fmax | A::Nmax), false) => (O::GROUP_NON_UNIFORM_F_MAX, BaseType::Float),
            _ => {
                self.out.fail("a subgroup reduction has an operation that SPIR-V lacks");
                return;
            }
        };
        let cluster = self.code.index(inst, Index::ClusterSize);
        let kind = match intrinsic {
            Intrinsic::InclusiveScan => GroupOperation::INCLUSIVE_SCAN,
            Intrinsic::ExclusiveScan => GroupOperation::EXCLUSIVE_SCAN,
            _ if cluster == 0 => GroupOperation::REDUCE,
            _ => GroupOperation::CLUSTERED_REDUCE,
        };
        self.out.require(match cluster {
            0 => Capability::GROUP_NON_UNIFORM_ARITHMETIC,
            _ => Capability::GROUP_NON_UNIFORM_CLUSTERED,
        });
        let shape = self.code.result_type(inst);
        let ty = Type::try_vector(base, shape.bits(), shape.components()).unwrap_or(shape);
        let mut words = Words::from_slice(&[
            self.out.any_integer(Scope::SUBGROUP.0),
            kind.0,
            self.typed(value, ty),
        ]);
        words.extend((cluster != 0).then(|| self.out.scalar(Type::U32, cluster.into())));
        self.define(inst, opcode, ty, &words);
    }

    fn system_value(&mut self, inst: Value) {
        let (built_in, shape) =
            (BuiltIn(self.code.index(inst, Index::BuiltIn)), self.code.result_type(inst));
        let value = match built_in {
            BuiltIn::WORKGROUP_SIZE => self.workgroup_size(),
            _ => {
                let input = self.out.system_value(built_in, shape);
                let mut address = input.variable;
                if input.is_indexed {
                    let operands =
                        [address, self.out.any_integer(self.code.index(inst, Index::Base))];
                    let part = self.out.type_id(input.part);
                    let pointer = self.out.pointer_id(StorageClass::INPUT, part);
                    address =
                        self.glue_as(Opcode::ACCESS_CHAIN, pointer, &operands, GlueScope::Region);
                }
                self.emit(Opcode::LOAD, input.part, &[address])
            }
        };
        let ty = value.form.ty;
        if ty.bits() != shape.bits() || ty.components() < shape.components() {
            self.out.fail(format_args!(
                "the system value {built_in} is a {ty:?}, but is read as a {shape:?}"
            ));
        }
        self.plan.slot_mut(inst).written = value;
    }

    /// SPIR-V has the workgroup size only as a constant.
    fn workgroup_size(&mut self) -> Written {
        let (module, ty) = (self.module, Type::U32.with_components(3));
        let mut sizes = module.entry_points.iter().map(|entry| module.workgroup_size_of(entry));
        let id = match (module.workgroup_size, sizes.next().flatten()) {
            (Some(size), _) => self.out.constant(size, ty.into()),
            (None, Some(size)) if sizes.all(|other| other == Some(size)) => {
                self.out.number(ty, &size.map(u64::from))
            }
            _ => self
                .out
                .fail("the workgroup size is read as a system value, but is not one known size"),
        };
        Written::new(id, ty)
    }
}
