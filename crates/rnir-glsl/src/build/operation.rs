//! The built-in functions that are neither arithmetic nor of textures.

use rnir_ir::spv::{Capability, Opcode, Scope, memory_access, memory_semantics as semantics};
use rnir_ir::{
    Access, AluOp, BaseType, Flags, Generic, Index, Intrinsic, Modes, Op, Operand, Stage, Type,
    Value,
};
use smallvec::SmallVec;

use super::features::require;
use super::{FunctionBuilder, relaxed};
use crate::builtins::{ALL_MEMORY, Atomic, Operation};
use crate::qualifiers::Marks;
use crate::report::Result;
use crate::tree::{ExprKind, Node, VariableId};
use crate::types::Ty;

/// Values with the types that SPIR-V is to see them in.
type Arguments = SmallVec<[(Value, Type); 12]>;

impl<'a> FunctionBuilder<'_, '_, 'a> {
    #[inline(never)]
    pub(super) fn operation(
        &mut self,
        expr: Node<'a>,
        operation: Operation,
        arguments: &[Node<'a>],
    ) -> Result<Value> {
        let first = arguments.first().and_then(|first| first.ty.number()).unwrap_or(Type::BOOL);
        match operation {
            Operation::Texture(op, roles) => self.texture(expr, op, roles, arguments),
            Operation::Pair(result, output) => self.pair(expr, first, [result, output], arguments),
            Operation::MultiplyExtended => self.multiply_extended(first, arguments),
            Operation::IntegerDot => self.integer_dot(expr, arguments),
            Operation::Intrinsic(intrinsic) => self.intrinsic(expr, intrinsic, arguments, &[]),
            Operation::AllEqual if first.base() == BaseType::Float => {
                self.intrinsic(expr, Intrinsic::VoteFeq, arguments, &[])
            }
            Operation::AllEqual => self.intrinsic(expr, Intrinsic::VoteIeq, arguments, &[]),
            Operation::Indexed(intrinsic, index) => {
                self.intrinsic(expr, intrinsic, arguments, &[(intrinsic.indices()[0], index)])
            }
            Operation::Group(intrinsic, ops) => {
                let op = (Index::ReductionOp, ops.pick(first.base()).number());
                let cluster = arguments.get(1).map(|size| (Index::ClusterSize, self.known(size)));
                self.intrinsic(
                    expr,
                    intrinsic,
                    &arguments[..1],
                    &[op].into_iter().chain(cluster).collect::<Vec<_>>(),
                )
            }
            Operation::Interpolate(intrinsic) => self.interpolate(expr, intrinsic, arguments),
            Operation::Generic(opcode) => self.instruction(expr, opcode, None, arguments),
            Operation::Scoped(opcode, scope) => {
                self.instruction(expr, opcode, Some(scope), arguments)
            }
            Operation::WithPayload(opcode) => self.with_payload(opcode, arguments),
            Operation::EmitMeshTasks => self.emit_mesh_tasks(arguments),
            Operation::Atomic(atomic) => self.atomic(expr, atomic, arguments),
            Operation::Printf => self.printf(arguments),
            Operation::CooperativeLoad => self.cooperative_access(arguments, true),
            Operation::CooperativeStore => self.cooperative_access(arguments, false),
            Operation::CooperativeMulAdd => self.cooperative_mul_add(arguments),
            _ => Ok(self.barrier(operation, arguments)),
        }
    }

    /// An argument that the checker has found to be a known constant.
    fn known(&self, expr: Node<'a>) -> u32 {
        expr.constant().and_then(|value| self.b.module().as_u32(value)).unwrap_or(0)
    }

    fn typed(&mut self, all: &[Node<'a>]) -> Result<Arguments> {
        let mut arguments = Arguments::new();
        for expr in all {
            arguments.push(match expr.ty {
                Ty::RayQuery => {
                    self.place(expr).map(|place| (place.base, self.b.ty(place.base)))?
                }
                ty => (self.value(expr)?, self.lower(ty)?),
            });
        }
        Ok(arguments)
    }

    fn intrinsic(
        &mut self,
        expr: Node<'a>,
        intrinsic: Intrinsic,
        arguments: &[Node<'a>],
        indices: &[(Index, u32)],
    ) -> Result<Value> {
        let (values, ty) = (self.values(arguments)?, self.lower(expr.ty)?);
        arguments
            .iter()
            .filter_map(|argument| argument.ty.number())
            .for_each(|ty| self.note_computed(ty));
        let result = self.b.intrinsic(intrinsic, ty, &values, indices);
        Ok(self.add_flags(result, relaxed(expr)))
    }

    /// Writes a result of a built-in function to its argument.
    fn give(&mut self, argument: Node<'a>, value: Value, ty: Ty) -> Result {
        let (place, value) =
            (self.place(argument)?, self.convert(value, ty, argument.ty, Flags::empty())?);
        self.write(place, argument, value)
    }

    fn pair(
        &mut self,
        expr: Node<'a>,
        ty: Type,
        [result, output]: [AluOp; 2],
        arguments: &[Node<'a>],
    ) -> Result<Value> {
        let inputs = self.values(&arguments[..arguments.len() - 1])?;
        let written =
            if output == AluOp::FrexpExp { Type::I32.with_components(ty.components()) } else { ty };
        self.note_computed(ty);
        let (result, output) = (
            self.alu(result, ty, relaxed(expr), &inputs),
            self.alu(output, written, Flags::empty(), &inputs),
        );
        self.give(arguments[arguments.len() - 1], output, written.into()).map(|()| result)
    }

    fn multiply_extended(&mut self, ty: Type, arguments: &[Node<'a>]) -> Result<Value> {
        let factors = self.values(&arguments[..2])?;
        let high = if ty.base() == BaseType::Int { AluOp::ImulHigh } else { AluOp::UmulHigh };
        let [high, low] = [high, AluOp::Imul].map(|op| self.alu(op, ty, Flags::empty(), &factors));
        self.give(arguments[2], high, ty.into())?;
        self.give(arguments[3], low, ty.into()).map(|()| low)
    }

    fn integer_dot(&mut self, expr: Node<'a>, arguments: &[Node<'a>]) -> Result<Value> {
        let (mut operands, ty) = (self.typed(arguments)?, self.lower(expr.ty)?);
        let (input, signs) =
            (operands[0].1, [0, 1].map(|at| operands[at].1.base() == BaseType::Int));
        let opcodes = match signs {
            [true, true] => [Opcode::S_DOT, Opcode::S_DOT_ACC_SAT],
            [false, false] => [Opcode::U_DOT, Opcode::U_DOT_ACC_SAT],
            _ => [Opcode::SU_DOT, Opcode::SU_DOT_ACC_SAT],
        };
        if signs == [false, true] {
            operands.swap(0, 1);
        }
        let (capability, format): (_, &[u32]) = match (input.bits(), input.components()) {
            (_, 1) => (Capability::DOT_PRODUCT_INPUT4X8_BIT_PACKED, &[0]),
            (8, 4) => (Capability::DOT_PRODUCT_INPUT4X8_BIT, &[]),
            _ => (Capability::DOT_PRODUCT_INPUT_ALL, &[]),
        };
        require(self.b.module_mut(), capability);
        Ok(self.generic(opcodes[operands.len() - 2], ty, &operands, format))
    }

    fn interpolate(
        &mut self,
        expr: Node<'a>,
        intrinsic: Intrinsic,
        arguments: &[Node<'a>],
    ) -> Result<Value> {
        let (place, swizzle) = Self::widened(self.place(arguments[0])?);
        let mut sources = self.values(&arguments[1..])?;
        sources.insert(0, place.base);
        let (whole, ty) = (self.b.pointee(place.base), self.lower(expr.ty)?);
        self.note_computed(ty);
        let value = self.b.intrinsic(intrinsic, whole, &sources, &[]);
        self.add_flags(value, relaxed(expr));
        Ok(swizzle.map_or(value, |swizzle| self.swizzled(value, swizzle, ty, relaxed(expr))))
    }

    fn instruction(
        &mut self,
        expr: Node<'a>,
        opcode: Opcode,
        scope: Option<Scope>,
        arguments: &[Node<'a>],
    ) -> Result<Value> {
        let has_output = opcode == Opcode::RAY_QUERY_GET_INTERSECTION_TRIANGLE_VERTEX_POSITIONS_KHR;
        let (inputs, output) = arguments.split_at(arguments.len() - usize::from(has_output));
        let mut operands = self.typed(inputs)?;
        if let ([query, committed], [_, slot]) = (inputs, &mut operands[..])
            && (query.ty, committed.ty) == (Ty::RayQuery, Ty::BOOL)
        {
            let number = self.known(committed);
            *slot = (self.word(number), Type::I32);
        }
        if let Some(scope) = scope {
            operands.insert(0, (self.word(scope.0), Type::U32));
        }
        let ty = self.lower(output.first().map_or(expr.ty, |output| output.ty))?;
        let result = self.generic(opcode, ty, &operands, &[]);
        output.iter().try_for_each(|output| self.give(output, result, output.ty))?;
        Ok(result)
    }

    fn address_of(&mut self, id: VariableId) -> Result<(Value, Type)> {
        self.variable(id).map(|place| (place.base, self.b.ty(place.base)))
    }

    fn with_payload(&mut self, opcode: Opcode, arguments: &[Node<'a>]) -> Result<Value> {
        let (mut operands, location) =
            (self.typed(&arguments[..arguments.len() - 1])?, arguments[arguments.len() - 1]);
        let payload = self.shader.program.payload(opcode, self.known(location));
        operands.push(self.address_of(payload.expect("the checker has found it"))?);
        Ok(self.generic(opcode, Type::VOID, &operands, &[]))
    }

    fn emit_mesh_tasks(&mut self, arguments: &[Node<'a>]) -> Result<Value> {
        let mut operands = self.typed(arguments)?;
        if let Some(payload) =
            self.shader.program.variables.iter().position(|it| it.mode == Modes::TASK_PAYLOAD)
        {
            operands.push(self.address_of(VariableId(payload as u32))?);
        }
        let generic = Generic::new(
            Opcode::EMIT_MESH_TASKS_EXT,
            operands.iter().map(|&(_, ty)| Operand::Arg(ty)),
        );
        let op = Op::GenericTerminator(self.b.module_mut().intern_generic(generic));
        Ok(self.terminate(op, &operands.iter().map(|&(value, _)| value).collect::<Vec<_>>()))
    }

    fn printf(&mut self, arguments: &[Node<'a>]) -> Result<Value> {
        let ExprKind::String(format) = arguments[0].kind else {
            bail!(arguments[0].span, "the format must be a string")
        };
        let (operands, module) = (self.typed(&arguments[1..])?, self.b.module_mut());
        let head = [Operand::Literal(1), Operand::String(module.intern_name(format))];
        let mut generic = Generic::new(
            Opcode::EXT_INST,
            head.into_iter().chain(operands.iter().map(|&(_, ty)| Operand::Arg(ty))),
        );
        generic.set = Some(module.intern_name("NonSemantic.DebugPrintf"));
        Ok(self.emit_generic(generic, Type::VOID, &operands))
    }

    /// The scope of an atomic or a memory barrier that states none.
    fn widest_scope(&self) -> Scope {
        if self.types().uses_vulkan_memory_model { Scope::QUEUE_FAMILY } else { Scope::DEVICE }
    }

    fn atomic(&mut self, expr: Node<'a>, atomic: Atomic, arguments: &[Node<'a>]) -> Result<Value> {
        let (place, rest) = match arguments[0].ty {
            Ty::Image(image) => (
                self.texel_place(image, arguments)?,
                &arguments[2 + usize::from(image.is_multisampled)..],
            ),
            _ => (self.place(arguments[0]).map(|place| self.narrowed(place))?, &arguments[1..]),
        };
        let (data, stated) = rest.split_at(atomic.data_count());
        let mut sources = self.values(data)?;
        sources.insert(0, place.base);
        let number = |position: usize| stated.get(position).map(|expr| self.known(expr));
        let is_volatile =
            self.types().uses_vulkan_memory_model && arguments[0].marks.contains(Marks::VOLATILE);
        let order = |first| {
            number(first).unwrap_or(0)
                | number(first + 1).unwrap_or(0)
                | if is_volatile { semantics::VOLATILE } else { 0 }
        };
        let mut indices = vec![
            (Index::Scope, number(0).unwrap_or(self.widest_scope().0)),
            (Index::Semantics, order(1)),
        ];
        let intrinsic = match atomic {
            Atomic::Combine(ops) => {
                indices
                    .push((Index::AtomicOp, ops.pick(self.b.pointee(place.base).base()).number()));
                Intrinsic::DerefAtomic
            }
            Atomic::CompareSwap => {
                indices.push((Index::UnequalSemantics, order(3)));
                Intrinsic::DerefAtomicSwap
            }
            Atomic::Load => Intrinsic::DerefAtomicLoad,
            Atomic::Store => Intrinsic::DerefAtomicStore,
        };
        let ty = self.lower(expr.ty)?;
        let result = self.b.intrinsic(intrinsic, ty, &sources, &indices);
        Ok(self.add_flags(result, place.flags()))
    }

    fn barrier(&mut self, operation: Operation, arguments: &[Node<'a>]) -> Value {
        const BOTH: u32 = semantics::ACQUIRE_RELEASE;
        let is_control = self.shader.program.dialect.stage == Stage::TESSELLATION_CONTROL;
        let numbers: SmallVec<[u32; 4]> =
            arguments.iter().map(|argument| self.known(argument)).collect();
        match (operation, &numbers[..]) {
            (Operation::MemoryBarrier(scope, storage), _) => {
                let scope = scope.unwrap_or(self.widest_scope());
                self.b.memory_barrier(scope, storage | BOTH)
            }
            (Operation::SubgroupBarrier, _) => {
                self.b.control_barrier(Scope::SUBGROUP, Scope::SUBGROUP, ALL_MEMORY | BOTH)
            }
            (_, &[execution, memory, storage, order]) => {
                self.b.control_barrier(Scope(execution), Scope(memory), storage | order)
            }
            (_, &[memory, storage, order]) => self.b.memory_barrier(Scope(memory), storage | order),
            _ if is_control && self.types().uses_vulkan_memory_model => self.b.control_barrier(
                Scope::WORKGROUP,
                Scope::WORKGROUP,
                semantics::OUTPUT_MEMORY | BOTH,
            ),
            // In the older memory model, this stage's barrier orders its outputs without being told.
            _ if is_control => self.b.control_barrier(Scope::WORKGROUP, Scope::INVOCATION, 0),
            _ => self.b.barrier(),
        }
    }

    /// `coopMatLoad` or `coopMatStore`.
    fn cooperative_access(&mut self, arguments: &[Node<'a>], is_load: bool) -> Result<Value> {
        let &[matrix, buffer, element, stride, layout] = arguments else {
            unreachable!("the overloads take five")
        };
        let mut values = if is_load { Arguments::new() } else { self.typed(&[matrix])? };
        let (array, index) = (self.place(buffer)?, self.value(element)?);
        let place = self.element(array, buffer, index, element)?;
        values.insert(0, (place.base, self.b.ty(place.base)));
        values.extend(self.typed(&[layout, stride])?);
        // Beyond rows and columns there are only Arm's layouts.
        if self.known(layout) > 1 {
            require(self.b.module_mut(), Capability::COOPERATIVE_MATRIX_LAYOUTS_ARM);
        }

        let memory = self.memory_operands(place, buffer, is_load);
        let bits = [
            (memory.access.contains(Access::VOLATILE), memory_access::VOLATILE),
            (memory.align != 0, memory_access::ALIGNED),
            (memory.access.contains(Access::MAKE_AVAILABLE), memory_access::MAKE_POINTER_AVAILABLE),
            (memory.access.contains(Access::MAKE_VISIBLE), memory_access::MAKE_POINTER_VISIBLE),
            (memory.access.contains(Access::NON_PRIVATE), memory_access::NON_PRIVATE_POINTER),
        ];
        let mut operands: Vec<Operand> = values.iter().map(|&(_, ty)| Operand::Arg(ty)).collect();
        operands.push(Operand::Literal(bits.iter().filter(|bit| bit.0).map(|bit| bit.1).sum()));
        operands.extend((memory.align != 0).then_some(Operand::Literal(memory.align)));
        if memory.access.intersects(Access::MAKE_AVAILABLE | Access::MAKE_VISIBLE) {
            operands.push(Operand::Arg(Type::U32));
            values.push((self.word(memory.scope), Type::U32));
        }
        if !is_load {
            return Ok(self.emit_generic(
                Generic::new(Opcode::COOPERATIVE_MATRIX_STORE_KHR, operands),
                Type::VOID,
                &values,
            ));
        }
        let ty = self.lower(matrix.ty)?;
        let loaded = self.emit_generic(
            Generic::new(Opcode::COOPERATIVE_MATRIX_LOAD_KHR, operands),
            ty,
            &values,
        );
        self.give(matrix, loaded, matrix.ty).map(|()| loaded)
    }

    fn cooperative_mul_add(&mut self, arguments: &[Node<'a>]) -> Result<Value> {
        let matrices = self.typed(&arguments[..3])?;
        let is_signed = |at: usize| {
            self.types()
                .as_cooperative(arguments[at].ty)
                .is_some_and(|it| it.component.base() == BaseType::Int)
        };
        // The operands have a bit for each of the three matrices, and one for the result.
        let signs: u32 = [0, 1, 2, 2]
            .into_iter()
            .zip(0..)
            .map(|(at, bit)| u32::from(is_signed(at)) << bit)
            .sum();
        let mask = signs | arguments.get(3).map_or(0, |operands| self.known(operands));
        Ok(self.generic(Opcode::COOPERATIVE_MATRIX_MUL_ADD_KHR, matrices[2].1, &matrices, &[mask]))
    }
}
