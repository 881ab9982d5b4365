//! Building intrinsics, ours and the user's.

use super::Sources;
use super::{Arg, Builder};
use crate::spv::{Scope, memory_semantics as semantics};
use crate::{
    AluClass, AluOp, CustomId, Flags, Index, Intrinsic, Op, Type, TypeKind, Value, ValueKind,
};

/// Declares the methods of intrinsics without constant indices.
macro_rules! methods {
    ($($name:ident($($source:ident),*) = $variant:ident;)*) => {$(
        #[doc = concat!("[`Intrinsic::", stringify!($variant), "`].")]
        #[track_caller]
        pub fn $name(&mut self, $($source: impl Into<Arg>),*) -> Value {
            let sources = [$(self.imm($source)),*];
            self.inferred(Intrinsic::$variant, &sources, &[])
        }
    )*};
}

/// Intrinsics.
impl Builder<'_> {
    /// Any intrinsic, with a result of type `ty`. The constant indices that are not given are zero.
    ///
    /// # Panics
    /// If the sources, the result or the indices are not those that it declares.
    #[track_caller]
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        sources: &[Value],
        indices: &[(Index, u32)],
    ) -> Value {
        let (name, names) = (intrinsic.name(), intrinsic.source_names());
        assert!(
            names.len() == sources.len(),
            "{name} takes the sources ({}), and was given {}",
            names.join(", "),
            sources.len()
        );
        let first = sources.first().copied();
        for ((&slot, &source), role) in intrinsic.sources().iter().zip(sources).zip(names) {
            let found = self.ty(source);
            assert!(
                self.fills(slot, found, first),
                "the {role} of {name} must be {slot}, not a {}",
                self.type_text(found)
            );
            match (slot, first) {
                (ValueKind::Float, _) => self.expect_floats(self.whole(source)),
                (ValueKind::Pointee, Some(address)) => {
                    self.check_spelling(self.pointee(address), source)
                }
                _ => {}
            }
        }
        let slot = intrinsic.result();
        assert!(
            self.fills(slot, ty, first),
            "the result of {name} must be {slot}, not a {}",
            self.type_text(ty)
        );
        let op = self.module.intrinsic_op(intrinsic, indices);
        self.emit(op, ty, Flags::empty(), sources)
    }

    /// An intrinsic of the user's own, with its constant indices in the order of their declaration.
    ///
    /// # Panics
    /// If the sources or the number of indices are not those that it declares.
    #[track_caller]
    pub fn custom(&mut self, id: CustomId, sources: impl Sources, indices: &[u32]) -> Value {
        let mut values = smallvec::SmallVec::<[Value; 4]>::new();
        for (position, source) in sources.into_args().enumerate() {
            values.push(match self.module.custom_intrinsic(id).sources.get(position) {
                Some(&ty) => self.imm_as(ty, source),
                None => self.imm(source),
            });
        }
        let sources = &values[..];
        let declared = self.module.custom_intrinsic(id);
        self.expect_shapes("sources", declared.sources.iter().copied(), sources);
        let (ty, count) = (declared.result, declared.indices.len());
        assert!(
            count == indices.len(),
            "expected {count} constant indices, found {}",
            indices.len()
        );
        let op = Op::Custom(id, self.module.intern_indices(indices));
        self.emit(op, ty, Flags::empty(), sources)
    }

    /// Waits for the workgroup, and makes its writes to shared memory visible: GLSL's `barrier()`.
    pub fn barrier(&mut self) -> Value {
        let order = semantics::ACQUIRE_RELEASE | semantics::WORKGROUP_MEMORY;
        self.control_barrier(Scope::WORKGROUP, Scope::WORKGROUP, order)
    }

    /// Waits for the invocations of one scope, and orders memory in another by
    /// [semantics](crate::spv::memory_semantics).
    pub fn control_barrier(&mut self, execution: Scope, memory: Scope, semantics: u32) -> Value {
        let indices = [
            (Index::ExecutionScope, execution.0),
            (Index::Scope, memory.0),
            (Index::Semantics, semantics),
        ];
        self.inferred(Intrinsic::ControlBarrier, &[], &indices)
    }

    /// Orders memory in a scope by [semantics](crate::spv::memory_semantics).
    pub fn memory_barrier(&mut self, scope: Scope, semantics: u32) -> Value {
        let indices = [(Index::Scope, scope.0), (Index::Semantics, semantics)];
        self.inferred(Intrinsic::MemoryBarrier, &[], &indices)
    }

    /// The values of all active invocations of the subgroup, combined by an associative opcode.
    #[track_caller]
    pub fn reduce(&mut self, op: AluOp, value: impl Into<Arg>) -> Value {
        self.combine(Intrinsic::Reduce, op, value.into())
    }

    /// As [`reduce`](Self::reduce), of the invocations up to this one.
    #[track_caller]
    pub fn inclusive_scan(&mut self, op: AluOp, value: impl Into<Arg>) -> Value {
        self.combine(Intrinsic::InclusiveScan, op, value.into())
    }

    /// As [`reduce`](Self::reduce), of the invocations below this one.
    #[track_caller]
    pub fn exclusive_scan(&mut self, op: AluOp, value: impl Into<Arg>) -> Value {
        self.combine(Intrinsic::ExclusiveScan, op, value.into())
    }

    methods! {
        demote() = Demote;
        is_helper_invocation() = IsHelperInvocation;
        emit_vertex() = EmitVertex;
        end_primitive() = EndPrimitive;
        sparse_texels_resident(code) = SparseTexelsResident;
        ddx(value) = Ddx;
        ddy(value) = Ddy;
        fwidth(value) = Fwidth;
        ddx_fine(value) = DdxFine;
        ddy_fine(value) = DdyFine;
        ddx_coarse(value) = DdxCoarse;
        ddy_coarse(value) = DdyCoarse;
        elect() = Elect;
        vote_all(condition) = VoteAll;
        vote_any(condition) = VoteAny;
        vote_ieq(value) = VoteIeq;
        vote_feq(value) = VoteFeq;
        read_invocation(value, invocation) = ReadInvocation;
        read_first_invocation(value) = ReadFirstInvocation;
        ballot(condition) = Ballot;
        inverse_ballot(ballot) = InverseBallot;
        shuffle(value, invocation) = Shuffle;
        shuffle_xor(value, mask) = ShuffleXor;
        shuffle_up(value, delta) = ShuffleUp;
        shuffle_down(value, delta) = ShuffleDown;
        quad_broadcast(value, invocation) = QuadBroadcast;
    }

    #[track_caller]
    fn combine(&mut self, intrinsic: Intrinsic, op: AluOp, value: Arg) -> Value {
        assert!(op.is_associative(), "expected an associative opcode, found {op}");
        let value = self.imm(value);
        if op.operand_class(0) == AluClass::Float {
            self.expect_floats(self.whole(value));
        }
        self.inferred(intrinsic, &[value], &[(Index::ReductionOp, op.number())])
    }

    /// An intrinsic whose declaration settles the type of its result.
    #[track_caller]
    fn inferred(
        &mut self,
        intrinsic: Intrinsic,
        sources: &[Value],
        indices: &[(Index, u32)],
    ) -> Value {
        let ty = match intrinsic.result() {
            ValueKind::First => self.ty(sources[0]),
            ValueKind::Bool => Type::BOOL,
            ValueKind::Words(count) => Type::U32.with_components(count.into()),
            ValueKind::Ballot => Type::UVEC4,
            _ => Type::VOID,
        };
        self.intrinsic(intrinsic, ty, sources, indices)
    }

    fn fills(&self, slot: ValueKind, ty: Type, first: Option<Value>) -> bool {
        match slot {
            ValueKind::Void => ty.is_void(),
            ValueKind::Pointer => self.module.as_pointer(ty).is_some(),
            ValueKind::Pointee => first
                .map(|address| self.pointee(address))
                .is_some_and(|pointee| pointee.is_void() || pointee.same_shape(ty)),
            ValueKind::Handle => matches!(
                self.module.kind(ty),
                TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_)
            ),
            ValueKind::Numeric => ty.is_numeric(),
            ValueKind::Float => ty.is_numeric() && ty.bits() >= 16,
            ValueKind::Int => ty.is_scalar() && ty.bits() >= 8,
            ValueKind::Bool => ty == Type::BOOL,
            ValueKind::Words(count) => ty.same_shape(Type::U32.with_components(count.into())),
            ValueKind::First => first.is_some_and(|first| self.ty(first).same_shape(ty)),
            ValueKind::Address | ValueKind::Buffer | ValueKind::Ballot => slot.has_form(ty),
            ValueKind::Any | ValueKind::Register => !ty.is_void(),
        }
    }
}
