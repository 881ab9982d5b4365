//! Gives an operand the type that its use needs.

use rnir_ir::spv::Opcode;
use rnir_ir::{
    BaseType, Constant, Modes, Op, Src, Swizzle, Type, TypeKind, Value, float_from_bits,
    float_to_bits,
};

use super::{FunctionWriter, Written};
use crate::write::Id;
use crate::write::types::SpirvType;

/// Every source that these methods take is [resolved](super::plan::Plan::resolve).
impl FunctionWriter<'_, '_> {
    /// All of an argument.
    #[inline]
    pub(super) fn arg(&self, inst: Value, position: usize) -> Src {
        self.plan.whole(self.code, self.code.arg(inst, position))
    }

    /// An argument that is no number, and so has no swizzle.
    #[inline]
    pub(super) fn arg_value(&self, inst: Value, position: usize) -> Value {
        self.plan.value(self.code.arg(inst, position))
    }

    /// A source, resolved or not, if it is a written value or one of its components, and `fits` its base type.
    #[inline(always)]
    pub(super) fn at_hand(&mut self, src: Src, fits: impl FnOnce(BaseType) -> bool) -> Option<Id> {
        let Written { id, form: SpirvType { ty, .. } } = self.plan.slot(src.value).written;
        if id == 0 || !fits(ty.base()) || self.out.features.has_storage_only() {
            return None;
        }
        let (width, lane) = (ty.components(), src.swizzle.get(0));
        match src.swizzle.len() {
            1 if lane >= width => None,
            0 => Some(id),
            1 if width == 1 => Some(id),
            1 => Some(self.glue(Opcode::COMPOSITE_EXTRACT, ty.component(), &[id, lane]).id),
            _ => src.swizzle.is_identity(width).then_some(id),
        }
    }

    /// A whole value, in the type that it happens to have.
    #[inline]
    pub(super) fn written(&mut self, value: Value) -> Written {
        let written = self.plan.slot(value).written;
        if written.id != 0 { written } else { self.write_on_demand(value) }
    }

    fn write_on_demand(&mut self, value: Value) -> Written {
        match self.code.op(value) {
            Op::Variable(var) => {
                let form = SpirvType {
                    ty: self.module.address_type(var),
                    twin: self.out.variables.get(var).twin,
                };
                Written::new(self.out.use_variable(var), form)
            }
            // Nothing can be reached through an undefined address, but the null one is as good.
            Op::Constant if self.module.is_undef(value) && !self.code.modes(value).is_empty() => {
                let form = SpirvType::from(self.code.ty(value));
                if self.code.modes(value) == Modes::GLOBAL {
                    return Written::new(self.out.undefined(form), form);
                }
                self.can_choose(form);
                let type_id = self.out.type_id(form);
                Written::new(self.out.declare(Opcode::CONSTANT_NULL, type_id, &[]), form)
            }
            Op::Constant => {
                let form = self.out.constant_form(value);
                Written::new(self.out.constant(value, form), form)
            }
            Op::Extract(_) => self.extract(value, None),
            Op::DerefStruct(_) | Op::DerefArray | Op::DerefPtrAsArray => self.access_chain(value),
            Op::Intrinsic(..) => self.handle(value, false),
            Op::Alu(..) | Op::Insert(_) => self.write_absorbed(value),
            _ => Written::new(
                self.out.fail("a wildcard is used other than in a copy"),
                self.code.ty(value),
            ),
        }
    }

    /// The type that a source has without a cast.
    #[inline]
    pub(super) fn own_form(&mut self, src: Src) -> SpirvType {
        let slot = self.plan.slot(src.value);
        let (form, shape) = (slot.written.form, self.code.src_type(src));
        if !shape.is_numeric() {
            return if src.value.is_constant() {
                shape.into()
            } else {
                self.written(src.value).form
            };
        }
        let base = match slot.base {
            _ if slot.written.id != 0 => form.ty.base(),
            _ if src.value.is_constant() => self.out.constant_form(src.value).ty.base(),
            Some(base) => base,
            None => self.planned_type(src.value).base(),
        };
        shape.with_base(base).into()
    }

    /// A source in the type that it has without a cast.
    #[inline]
    pub(super) fn untouched(&mut self, src: Src) -> Written {
        let form = self.own_form(src);
        Written::new(self.typed(src, form), form)
    }

    /// A number with this base type, or a matrix.
    #[inline]
    pub(super) fn number(&mut self, src: Src, base: BaseType) -> Id {
        let ty = self.code.src_type(src);
        let ty = Type::try_vector(base, ty.bits(), ty.components())
            .filter(|_| ty.is_numeric())
            .unwrap_or(ty);
        self.typed(src, ty)
    }

    /// An integer of either sign, or a bool.
    #[inline]
    pub(super) fn integer(&mut self, src: Src) -> Id {
        if src.swizzle.len() == 1
            && let Some(lanes) = self.module.as_bits(src.value)
            && self.module.constant_type(src.value).bits() == 32
        {
            return self.out.any_integer(lanes[src.swizzle.get(0) as usize] as u32);
        }
        let mut ty = self.own_form(src).ty;
        if ty.base() == BaseType::Float
            || src.value.is_constant() && !self.module.is_open(src.value) && ty.bits() > 1
        {
            ty = self.out.cheapest_integer(ty);
        }
        self.typed(src, ty)
    }

    /// A source in exactly this type, which has its shape or is that of a widened number.
    #[inline]
    pub(super) fn typed(&mut self, src: Src, form: impl Into<SpirvType>) -> Id {
        let (form, written) = (form.into(), self.plan.slot(src.value).written);
        let is_whole = src.swizzle == Swizzle::identity(src.swizzle.len());
        if written.form == form && written.id != 0 && is_whole {
            written.id
        } else {
            self.adapt(src, form)
        }
    }

    fn adapt(&mut self, src: Src, form: SpirvType) -> Id {
        let ty = form.ty;
        if ty.is_scalar()
            && ty.bits() == self.plan.slot(src.value).written.form.ty.bits()
            && let Some(id) = self.at_hand(src, |base| base == ty.base())
        {
            return id;
        }
        match self.module.as_constant(src.value) {
            Some(_) if !ty.is_numeric() => return self.out.constant(src.value, form),
            Some(Constant::Bits(lanes))
                if ty.is_scalar()
                    && !self.out.features.has_storage_only()
                    && ty.bits() == self.module.constant_type(src.value).bits() =>
            {
                return self.out.scalar(ty, lanes[src.swizzle.get(0) as usize]);
            }
            Some(Constant::Bits(lanes)) => {
                let mut picked = [0; 16];
                picked
                    .iter_mut()
                    .zip(src.swizzle.iter())
                    .for_each(|(to, lane)| *to = lanes[lane as usize]);
                let bits = self.module.constant_type(src.value).bits();
                return self.known_number(ty, bits, &mut picked[..src.swizzle.len() as usize]);
            }
            Some(Constant::Undef) => {
                let wide = self.out.features.movable(ty);
                let undefined = Written::new(self.out.undefined(wide), wide);
                return self.convert(undefined, form);
            }
            Some(Constant::Composite(parts)) if src.swizzle.len() == 1 => {
                return self.adapt(Src::component(parts[src.swizzle.get(0) as usize], 0), form);
            }
            Some(Constant::Composite(_)) if !self.module.is_open(src.value) => {
                return self.swizzled_lanes(src, ty);
            }
            _ => {}
        }
        let picked = match ty.is_numeric() {
            true => self.swizzled(src, ty),
            false => self.written(src.value),
        };
        self.convert(picked, form)
    }

    /// A constant of this type, from lanes of `bits` bits.
    pub(super) fn known_number(&mut self, ty: Type, bits: u32, lanes: &mut [u64]) -> Id {
        let wide = self.out.features.movable(ty);
        if wide.bits() != bits && wide.base() == BaseType::Float {
            lanes
                .iter_mut()
                .for_each(|lane| *lane = float_to_bits(float_from_bits(*lane, bits), 32));
        }
        let id = self.out.number(wide, lanes);
        self.convert(Written::new(id, wide), ty.into())
    }

    /// A written value in another type.
    #[inline]
    pub(super) fn convert(&mut self, value: Written, to: SpirvType) -> Id {
        if value.form == to {
            value.id
        } else if to.ty.is_numeric() {
            self.cast(value, to.ty)
        } else if matches!(self.module.kind(to.ty), TypeKind::Array(_) | TypeKind::Struct(_)) {
            self.change_layout(value, to)
        } else if self.out.reaches_buffer_block(value.form) != self.out.reaches_buffer_block(to) {
            self.out.refuse_buffer_block()
        } else {
            value.id
        }
    }

    /// A number with another base type, and widened or narrowed if it is storage-only.
    fn cast(&mut self, mut value: Written, to: Type) -> Id {
        let (from, features) = (value.form.ty, &self.out.features);
        let is_float = |ty: Type| ty.base() == BaseType::Float;
        let storage_only = features.is_storage_only(from) || features.is_storage_only(to);
        if from.bits() == to.bits() && (!storage_only || is_float(from) != is_float(to)) {
            self.require_arithmetic(from);
            self.require_arithmetic(to);
            return self.glue(Opcode::BITCAST, to, &[value.id]).id;
        }
        let resize = |to: Type| match to.base() {
            BaseType::Float => Opcode::F_CONVERT,
            BaseType::Int => Opcode::S_CONVERT,
            _ => Opcode::U_CONVERT,
        };
        // The bits of a float are those of its narrow form, and signs change only in the wide one.
        let between = match is_float(from) == is_float(to) {
            true if from.bits() != to.bits() => return self.glue(resize(to), to, &[value.id]).id,
            true => to.with_bits(32),
            false if from.bits() > to.bits() => from.with_bits(to.bits()),
            false => to.with_bits(from.bits()),
        };
        value = Written::new(self.cast(value, between), between);
        self.cast(value, to)
    }

    /// Requires the capability to compute with a type, which may so far have been storage-only.
    #[inline]
    pub(super) fn require_arithmetic(&mut self, ty: Type) {
        if self.out.features.is_storage_only(ty)
            && let Some(capability) = crate::write::features::arithmetic_capability(ty)
        {
            self.out.require(capability);
        }
    }
}
