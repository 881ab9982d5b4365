//! Places: what a variable with its members, indices and swizzle names, to be read or written.

use rnir_ir::spv::{Opcode, Scope};
use rnir_ir::{Access, AluOp, Flags, Index, Intrinsic, Modes, Op, Src, Swizzle, Type, Value};
use smallvec::SmallVec;

use super::{FunctionBuilder, features, relaxed};
use crate::qualifiers::{Key, Marks, Qualifiers};
use crate::report::Result;
use crate::token::Span;
use crate::tree::{ExprKind, Node};
use crate::types::{Contents, Ty};

#[derive(Clone, Copy)]
pub struct Place {
    /// An address, or the value itself if it lies in no memory.
    pub base: Value,
    pub is_address: bool,
    /// The components of the vector that are meant.
    swizzle: Option<Swizzle>,
    /// Behind a reference: its alignment and every offset on the way, ORed. The lowest bit counts.
    offsets: u32,
    /// Whether invocations may have chosen different resources.
    pub is_non_uniform: bool,
    pub is_volatile: bool,
}

impl Place {
    pub fn at(base: Value) -> Self {
        Self {
            base,
            is_address: true,
            swizzle: None,
            offsets: 0,
            is_non_uniform: false,
            is_volatile: false,
        }
    }

    pub fn of_value(base: Value) -> Self {
        Self { is_address: false, ..Self::at(base) }
    }

    pub fn flags(self) -> Flags {
        if self.is_non_uniform { Flags::NON_UNIFORM } else { Flags::empty() }
    }
}

/// The memory operands of one access.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct MemoryOperands {
    pub access: Access,
    pub align: u32,
    pub scope: u32,
}

const RESOURCES: Modes = Modes::UNIFORM.union(Modes::UBO).union(Modes::SSBO);

impl<'a> FunctionBuilder<'_, '_, 'a> {
    /// Evaluates the indices of an expression, and gives what it names.
    pub(super) fn place(&mut self, expr: Node<'a>) -> Result<Place> {
        match expr.kind {
            ExprKind::Variable(id) => self.variable(id),
            ExprKind::Member(whole, position) => self.member(whole, position, expr),
            ExprKind::Index(whole, index) => {
                let (place, value) = (self.place(whole)?, self.value(index)?);
                self.element(place, whole, value, index)
            }
            ExprKind::Swizzle(vector, swizzle) => {
                Ok(Place { swizzle: Some(swizzle), ..self.whole_place(vector)? })
            }
            ExprKind::NonUniform(operand) if expr.whole().is_some() => {
                let mut place = self.place(operand)?;
                if place.is_address
                    && RESOURCES.contains(self.b.modes(place.base))
                    && operand.whole().is_some()
                {
                    place.is_non_uniform = true;
                    let mode = self.b.modes(place.base);
                    features::require_indexing(self.b.module_mut(), mode, operand.ty, true);
                }
                Ok(place)
            }
            _ => self.value(expr).map(Place::of_value),
        }
    }

    /// As [`place`](Self::place), without a swizzle left to apply.
    fn whole_place(&mut self, expr: Node<'a>) -> Result<Place> {
        let place = self.place(expr)?;
        if place.swizzle.is_some() {
            self.read(place, expr).map(Place::of_value)
        } else {
            Ok(place)
        }
    }

    fn member(&mut self, whole: Node<'a>, position: u32, expr: Node<'a>) -> Result<Place> {
        let mut place = match whole.ty {
            Ty::Reference(block) => {
                let stated = self.types()[block]
                    .block
                    .and_then(|it| it.layout.get(Key::BufferReferenceAlign));
                let place =
                    Place { offsets: stated.unwrap_or(16), ..Place::at(self.value(whole)?) };
                self.shader.define_referents(self.b.module_mut())?;
                place
            }
            _ => self.place(whole)?,
        };
        if !place.is_address {
            let part = self.b.extract(place.base, position);
            return Ok(Place::of_value(self.add_flags(part, relaxed(expr))));
        }
        if let Some(member) = self
            .b
            .module()
            .as_struct(self.b.pointee(place.base))
            .map(|it| &it.members[position as usize])
        {
            place.offsets |= member.offset.unwrap_or(0);
            if let Some(built_in) = member.attributes.built_in {
                self.shader.require_built_in(self.b.module_mut(), built_in);
            }
        }
        let address = self.b.deref_struct(place.base, position);
        Ok(Place { base: self.add_flags(address, place.flags()), ..place })
    }

    /// An element, column or component of `whole`, which lies at `place`. `by` is the index's expression.
    pub(super) fn element(
        &mut self,
        mut place: Place,
        whole: Node<'a>,
        mut index: Value,
        by: Node<'a>,
    ) -> Result<Place> {
        if let Some(swizzle) = place.swizzle.take() {
            let lanes: SmallVec<[u64; 4]> = swizzle.iter().map(u64::from).collect();
            let lanes =
                self.b.module_mut().const_bits(Type::U32.with_components(swizzle.len()), &lanes);
            index = self.alu(AluOp::VectorExtract, Type::U32, Flags::empty(), &[lanes, index]);
        }
        let (known, is_cooperative) =
            (self.b.module().as_u32(index), matches!(whole.ty, Ty::Cooperative(_)));
        let part = self.types().part(whole.ty, 0).unwrap_or(Ty::Void);
        if !place.is_address {
            let is_counted = self.b.module().part_count(self.b.ty(place.base)).is_some();
            match (known, whole.ty, part) {
                (Some(known), ..) if is_counted => {
                    return Ok(Place::of_value(self.b.extract(place.base, known)));
                }
                (_, Ty::Number(vector), Ty::Number(scalar)) if vector.is_vector() => {
                    let component = self.alu(
                        AluOp::VectorExtract,
                        scalar,
                        relaxed(whole),
                        &[place.base, index],
                    );
                    return Ok(Place::of_value(component));
                }
                _ => place = Place::at(self.spill(place.base, whole)?),
            }
        }
        let (mode, pointee) = (self.b.modes(place.base), self.b.pointee(place.base));
        if is_cooperative {
            let (part, index_type) = (self.lower(part)?, self.lower(by.ty)?);
            let (pointer, operands) = (
                self.b.module_mut().pointer_to(part, mode),
                [(place.base, self.b.ty(place.base)), (index, index_type)],
            );
            return Ok(Place::at(self.generic(Opcode::ACCESS_CHAIN, pointer, &operands, &[])));
        }
        let element = self.types().innermost(part);
        if known.is_none()
            && RESOURCES.contains(mode)
            && (element.is_opaque() || self.types().block(element).is_some())
        {
            place.is_non_uniform |= by.marks.contains(Marks::NON_UNIFORM);
            features::require_indexing(self.b.module_mut(), mode, element, place.is_non_uniform);
        }
        if mode == Modes::GLOBAL {
            let stride = self.b.module().as_array(pointee).and_then(|array| array.stride);
            // The columns of a row-major matrix are only a scalar apart.
            place.offsets |= stride.unwrap_or(pointee.bits() / 8).wrapping_mul(known.unwrap_or(1));
        }
        let address = self.b.deref_array(place.base, index);
        Ok(Place { base: self.add_flags(address, place.flags()), ..place })
    }

    /// The address of a local that holds a value, since only memory can be indexed by a variable.
    fn spill(&mut self, value: Value, expr: Node<'a>) -> Result<Value> {
        if let Some(&table) = self.tables.get(&value) {
            return Ok(table);
        }
        let is_table = value.is_constant();
        // Equal constants share one table, so it must serve at any precision.
        let precision = if is_table { Default::default() } else { expr.precision.get() };
        let var = self.temporary(
            "indexable",
            expr.ty,
            &Qualifiers { precision, ..Qualifiers::default() },
        )?;
        if !is_table {
            self.b.store(var, value);
            return Ok(var.into());
        }
        let has_mark = self.shader.program.dialect.spirv >= 4;
        let variable = self.b.module_mut().variable_mut(var);
        variable.initializer = Some(value);
        variable.attributes.qualifiers.set(rnir_ir::Qualifiers::NON_WRITABLE, has_mark);
        self.tables.insert(value, var.into());
        Ok(var.into())
    }

    /// A place that is one component as the address of that.
    pub(super) fn narrowed(&mut self, place: Place) -> Place {
        match place.swizzle {
            Some(swizzle) if swizzle.len() == 1 && place.is_address => {
                self.component(place, swizzle.get(0))
            }
            _ => place,
        }
    }

    /// A place with all of its vector, and the components of that which were meant.
    pub(super) fn widened(place: Place) -> (Place, Option<Swizzle>) {
        (Place { swizzle: None, ..place }, place.swizzle)
    }

    fn component(&mut self, vector: Place, lane: u32) -> Place {
        // In a row-major matrix a component lies a whole stride on, which is a multiple of this.
        let offsets =
            vector.offsets | (self.b.pointee(vector.base).bits() / 8 * u32::from(lane != 0));
        let index = self.word(lane);
        let address = self.b.deref_array(vector.base, index);
        Place { base: self.add_flags(address, vector.flags()), swizzle: None, offsets, ..vector }
    }

    /// The value at a place, which `expr` names.
    pub(super) fn read(&mut self, mut place: Place, expr: Node<'a>) -> Result<Value> {
        let (ty, mut value) = (self.lower(expr.ty)?, place.base);
        if place.is_address {
            // A local's vector will become a value anyway.
            if place.swizzle.is_some() && !Modes::LOCAL.contains(self.b.modes(place.base)) {
                place = self.narrowed(place);
            }
            let (op, stored) =
                (self.access(Intrinsic::LoadDeref, place, expr), self.b.pointee(place.base));
            value = self.b.emit(op, stored, relaxed(expr) | place.flags(), &[place.base]);
            let whole =
                if place.swizzle.is_some() { ty.with_components(stored.components()) } else { ty };
            value = self.relayout(value, expr.ty, whole, expr.span)?;
        }
        Ok(match place.swizzle {
            Some(swizzle) => self.swizzled(value, swizzle, ty, relaxed(expr)),
            None => value,
        })
    }

    pub(super) fn swizzled(
        &mut self,
        vector: Value,
        swizzle: Swizzle,
        ty: Type,
        flags: Flags,
    ) -> Value {
        if swizzle.is_identity(self.b.ty(vector).components()) {
            return vector;
        }
        self.note_computed(ty);
        self.b.alu_with(AluOp::Mov, ty, flags, &[Src::new(vector, swizzle)])
    }

    /// Writes a value to a place, which `expr` names.
    pub(super) fn write(&mut self, place: Place, expr: Node<'a>, value: Value) -> Result {
        let (Some(swizzle), Ty::Number(ty)) = (place.swizzle, expr.ty) else {
            let (op, stored) =
                (self.access(Intrinsic::StoreDeref, place, expr), self.b.pointee(place.base));
            let value = self.relayout(value, expr.ty, stored, expr.span)?;
            self.b.emit(op, Type::VOID, place.flags(), &[place.base, value]);
            return Ok(());
        };
        // Other invocations may be writing the other components.
        for (from, to) in (0..).zip(swizzle.iter()) {
            let scalar =
                self.swizzled(value, Swizzle::single(from), ty.component(), Flags::empty());
            let component = self.component(place, to);
            self.write(component, expr, scalar)?;
        }
        Ok(())
    }

    fn access(&mut self, intrinsic: Intrinsic, place: Place, expr: Node<'a>) -> Op {
        let is_load = intrinsic == Intrinsic::LoadDeref;
        let operands = self.memory_operands(place, expr, is_load);
        if operands == MemoryOperands::default() {
            return if is_load { Op::LOAD } else { Op::STORE };
        }
        let indices = [
            (Index::Access, operands.access.bits()),
            (Index::Align, operands.align),
            (Index::Scope, operands.scope),
        ];
        self.b.module_mut().intrinsic_op(intrinsic, &indices)
    }

    #[inline]
    pub(super) fn memory_operands(
        &self,
        place: Place,
        expr: Node<'a>,
        is_load: bool,
    ) -> MemoryOperands {
        let mut operands = MemoryOperands::default();
        if place.offsets != 0 && self.b.modes(place.base) == Modes::GLOBAL {
            let sizes = [
                (Contents::BITS_64 | Contents::REFERENCE, 8),
                (Contents::BITS_32 | Contents::BOOL, 4),
                (Contents::BITS_16, 2),
            ];
            let widest = sizes
                .into_iter()
                .find(|row| self.types().has(expr.ty, row.0))
                .map_or(1, |row| row.1);
            operands.align = (1 << place.offsets.trailing_zeros()).max(widest);
        }
        if self.types().uses_vulkan_memory_model {
            let is_shared = self
                .b
                .modes(place.base)
                .intersects(Modes::UBO | Modes::SSBO | Modes::SHARED | Modes::GLOBAL);
            if is_shared {
                (operands.access, operands.scope) = ordering(expr.marks, is_load);
            }
            operands.access |= if place.is_volatile { Access::VOLATILE } else { Access::empty() };
        }
        operands
    }

    /// A value as another of the types that a GLSL type has in different memory.
    #[inline]
    fn relayout(&mut self, value: Value, ty: Ty, to: Type, span: Span) -> Result<Value> {
        if !to.is_numeric() {
            self.shader.computed |= self.types().summary(ty).contents;
        }
        if self.b.ty(value).same_shape(to) {
            Ok(value)
        } else {
            self.copy_logically(value, ty, to, span)
        }
    }

    fn copy_logically(&mut self, value: Value, ty: Ty, to: Type, span: Span) -> Result<Value> {
        if to.is_numeric() {
            let from = if to.bits() == 1 { Type::U32 } else { Type::BOOL };
            return Ok(self.convert_number(
                value,
                from.with_components(to.components()),
                to,
                Flags::empty(),
            ));
        }
        if !self.types().has(ty, Contents::BOOL) {
            return Ok(self.b.emit(Op::CopyLogical, to, Flags::empty(), &[value]));
        }
        self.check_size(span)?;
        let Some(count) = self.types().part_count(ty) else {
            bail!(
                span,
                "an array with `bool` in it and a specialized size cannot be copied to or from a block"
            );
        };
        let mut parts = Vec::with_capacity(count as usize);
        for index in 0..count {
            let (part, own) =
                (self.b.extract(value, index), self.types().part(ty, index).unwrap_or(Ty::Void));
            parts.push(self.relayout(
                part,
                own,
                self.b.module().part_type(to, index).unwrap_or_default(),
                span,
            )?);
        }
        Ok(self.b.construct(to, &parts))
    }
}

/// What memory qualifiers ask of an access under the Vulkan memory model, and in which scope.
pub fn ordering(marks: Marks, is_load: bool) -> (Access, u32) {
    let scopes = [
        (Marks::COHERENT | Marks::VOLATILE, Scope::QUEUE_FAMILY),
        (Marks::DEVICE_COHERENT, Scope::DEVICE),
        (Marks::QUEUE_FAMILY_COHERENT, Scope::QUEUE_FAMILY),
        (Marks::WORKGROUP_COHERENT, Scope::WORKGROUP),
        (Marks::SUBGROUP_COHERENT, Scope::SUBGROUP),
        (Marks::SHADER_CALL_COHERENT, Scope::SHADER_CALL_KHR),
    ];
    let scope = scopes.into_iter().find(|row| marks.intersects(row.0)).map(|row| row.1.0);
    let mut access = Access::empty();
    access
        .set(if is_load { Access::MAKE_VISIBLE } else { Access::MAKE_AVAILABLE }, scope.is_some());
    access.set(Access::NON_PRIVATE, marks.intersects(Marks::ORDERING));
    access.set(Access::VOLATILE, marks.contains(Marks::VOLATILE));
    (access, scope.unwrap_or(0))
}
