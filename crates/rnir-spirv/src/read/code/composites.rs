//! Putting vectors, matrices, arrays and structs together, and taking them apart.

use rnir_ir::{AluOp, Flags, Op, Src, Swizzle, Type, Value};
use smallvec::SmallVec;

use crate::read::error::{ensure, error, operands};
use crate::read::generic::Values;
use crate::read::ids::Typed;
use crate::read::input::Instruction;
use crate::read::{Context, Result};

/// Where each component of a new vector comes from.
#[derive(Default)]
struct LaneSources {
    values: Values,
    components: [u8; 16],
}

impl LaneSources {
    #[inline(always)]
    fn push(&mut self, value: Value, component: u32) -> Result {
        let lane = self.components.get_mut(self.values.len());
        *lane.ok_or_else(|| error!(Invalid, "there are too many components"))? = component as u8;
        self.values.push(value);
        Ok(())
    }
}

/// The number of components that a value offers to a vector of this type.
#[inline(always)]
fn components(source: Typed, vector: Type) -> Result<u32> {
    let fits = source.ty.is_numeric() && source.ty.bits() == vector.bits();
    ensure!(fits, "a vector is made of scalars and vectors of its own bit size");
    Ok(source.ty.components())
}

/// The component of a shuffle that is undefined.
const NO_COMPONENT: u32 = u32::MAX;

impl<'a> Context<'a> {
    pub(super) fn construct(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, ref parts @ ..] = inst.operands);
        let ty = self.value_type(ty)?;
        if self.has_open_size(ty) {
            return self.generic_instruction(inst);
        }
        if !ty.is_numeric() {
            return self.emit_on_ids(id, Op::Construct, ty, parts);
        }
        let mut lanes = LaneSources::default();
        for &part in parts {
            let part = self.typed(part)?;
            for lane in 0..components(part, ty)? {
                lanes.push(part.value, lane)?;
            }
        }
        self.define_vector(id, ty, &lanes)
    }

    pub(super) fn replicate(&mut self, words: &[u32]) -> Result<bool> {
        operands!([ty, id, part] = words);
        let (ty, part) = (self.ty(ty)?, self.value(part)?);
        let Some(count) = self.module.part_count(ty) else { return Ok(false) };
        self.spend(count as usize)?;
        let value = match ty.is_numeric() {
            true => self.emit_alu(
                AluOp::Mov,
                ty,
                self.flags(id),
                &[Src::new(part, Swizzle::splat(0, count))],
            )?,
            false => self.emit(
                Op::Construct,
                ty,
                self.flags(id),
                &Values::from_elem(part, count as usize),
            )?,
        };
        self.define_result(id, ty, value)?;
        Ok(true)
    }

    pub(super) fn shuffle(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, first, second, ref selected @ ..] = inst.operands);
        let (ty, first, second) = (self.ty(ty)?, self.typed(first)?, self.typed(second)?);
        if !(ty.is_numeric() && first.ty.is_numeric() && second.ty.is_numeric()) {
            let is_generic = [ty, first.ty, second.ty].into_iter().any(|ty| self.is_generic(ty));
            ensure!(is_generic, "only vectors can be shuffled");
            return self.generic_instruction(inst);
        }
        let (counts, mut lanes) =
            ([components(first, ty)?, components(second, ty)?], LaneSources::default());
        for &component in selected {
            match component.checked_sub(counts[0]) {
                None => lanes.push(first.value, component)?,
                Some(lane) if lane < counts[1] => lanes.push(second.value, lane)?,
                _ if component == NO_COMPONENT => {
                    lanes.push(self.module.undef(ty.component()), 0)?
                }
                _ => return Err(error!(Invalid, "the vectors have no component {component}")),
            }
        }
        self.define_vector(id, ty, &lanes)
    }

    fn define_vector(&mut self, id: u32, ty: Type, lanes: &LaneSources) -> Result {
        let (expected, found) = (ty.components() as usize, lanes.values.len());
        ensure!(expected == found, "the result has {expected} components, not {found}");
        let value = self.append_vector(ty, self.flags(id), lanes);
        self.define_result(id, ty, value)
    }

    /// A `mov` if all lanes come from one value, and else a `vec`.
    #[inline]
    fn append_vector(&mut self, ty: Type, flags: Flags, lanes: &LaneSources) -> Value {
        let (values, components) = (
            &lanes.values[..],
            lanes.components.iter().map(|&lane| u32::from(lane)).take(lanes.values.len()),
        );
        if values.iter().all(|&value| value == values[0]) {
            return self.append_swizzle(ty, flags, values[0], components.collect());
        }
        let op = self.module.alu_op(AluOp::Vec, components.map(Swizzle::single));
        self.append(op, ty, flags, values)
    }

    pub(super) fn extract(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, whole, ref path @ ..] = inst.operands);
        let (ty, mut part, flags) = (self.ty(ty)?, self.typed(whole)?, self.flags(id));
        if !part.ty.is_numeric() && self.leads_into_generic(part.ty, path) {
            return self.generic_instruction(inst);
        }
        for &index in path {
            part = self.part(part, index, flags)?;
        }
        ensure!(ty.same_shape(part.ty), "the part does not have the result's type");
        self.define_result(id, ty, part.value)
    }

    pub(super) fn insert(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, new, whole, ref path @ ..] = inst.operands);
        let (ty, new, whole) = (self.ty(ty)?, self.typed(new)?, self.typed(whole)?);
        if self.leads_into_generic(whole.ty, path) {
            return self.generic_instruction(inst);
        }
        ensure!(ty.same_shape(whole.ty), "the composite does not have the result's type");
        operands!([ref outer @ .., last] = path);
        let (flags, mut levels) = (self.flags(id), SmallVec::<[Typed; 4]>::from_elem(whole, 1));
        for (level, &index) in outer.iter().enumerate() {
            levels.push(self.part(levels[level], index, flags)?);
        }
        let expected = self.part_type(levels[outer.len()].ty, last)?;
        ensure!(expected.same_shape(new.ty), "the object does not have the type of the part");
        let mut value = new.value;
        for (level, &index) in levels.into_iter().zip(path).rev() {
            value = if level.ty.is_numeric() {
                let mut lanes = LaneSources::default();
                for lane in 0..level.ty.components() {
                    let (source, component) =
                        if lane == index { (value, 0) } else { (level.value, lane) };
                    lanes.push(source, component)?;
                }
                self.append_vector(level.ty, flags, &lanes)
            } else {
                self.append(Op::Insert(index), level.ty, flags, &[level.value, value])
            };
        }
        self.define_result(id, ty, value)
    }

    #[inline(always)]
    fn part(&mut self, whole: Typed, index: u32, flags: Flags) -> Result<Typed> {
        let ty = self.part_type(whole.ty, index)?;
        let value = match whole.ty.is_numeric() {
            true => self.append_swizzle(ty, flags, whole.value, Swizzle::single(index)),
            false => self.append(Op::Extract(index), ty, flags, &[whole.value]),
        };
        Ok(Typed { value, ty })
    }

    #[inline(always)]
    fn part_type(&self, ty: Type, index: u32) -> Result<Type> {
        if ty.is_vector() && index < ty.components() {
            return Ok(ty.component());
        }
        let in_range = self.module.part_count(ty).is_none_or(|count| index < count);
        let part = self.module.part_type(ty, index).filter(|_| in_range);
        part.ok_or_else(|| error!(Invalid, "the composite has no part {index}"))
    }

    /// Whether a path of indices goes into a cooperative matrix or the like.
    fn leads_into_generic(&self, mut ty: Type, path: &[u32]) -> bool {
        for &index in path {
            match self.module.part_type(ty, index) {
                Some(part) => ty = part,
                None => return self.is_generic(ty),
            }
        }
        false
    }

    pub(super) fn copy_object(&mut self, words: &[u32]) -> Result {
        operands!([ty, id, source] = words);
        let (ty, copy) = (self.value_type(ty)?, self.typed(source)?);
        let is_marked = self.flags(id).contains(Flags::NON_UNIFORM);
        self.inherit_non_uniform(id, source)?;
        if self.module.as_pointer(ty).is_some() || !ty.is_numeric() && ty == copy.ty {
            // A callee sees only the value, so the mark moves there.
            if is_marked && (self.body.op(copy.value).is_deref() || self.is_handle(copy.ty)) {
                self.mark_non_uniform(copy.value);
            }
            return self.define_result(id, copy.ty, copy.value);
        }
        ensure!(ty.same_shape(copy.ty), "the object does not have the result's type");
        if is_marked {
            let value = self.emit_alu(AluOp::Mov, ty, self.flags(id), &[copy.whole()])?;
            return self.define_result(id, ty, value);
        }
        self.define_result(id, ty, copy.value)
    }

    pub(super) fn copy_logical(&mut self, words: &[u32]) -> Result {
        operands!([ty, id, source] = words);
        let (ty, source) = (self.value_type(ty)?, self.typed(source)?);
        // Array types that SPIR-V tells apart only by their ids are one type here.
        if ty == source.ty {
            return self.define_result(id, ty, source.value);
        }
        self.emit_result(id, Op::CopyLogical, ty, self.flags(id), &[source.value])
    }
}
