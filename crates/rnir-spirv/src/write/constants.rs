//! Constants. The IR's numbers have no type, so each is declared in the types that its uses need.

use rnir_ir::spv::{Capability, Class, Decoration, Info, Opcode};
use rnir_ir::{BaseType, Constant, GenericId, Type, Value};
use rustc_hash::FxHashMap;

use super::decorations::Subject;
use super::features::arithmetic_capability;
use super::section::Words;
use super::types::SpirvType;
use super::{Id, ModuleWriter};
use crate::read::may_be_specialized;

#[derive(Clone, Copy)]
struct DeclaredScalar {
    id: Id,
    /// `None` for a 32-bit integer whose uses so far take either sign.
    ty: Option<Type>,
    bits: u64,
}

/// The constants that are declared so far.
#[derive(Default)]
pub(super) struct Constants {
    /// Written last, when each has its type.
    scalars: Vec<DeclaredScalar>,
    /// Positions in `scalars`. One without a type is listed as unsigned.
    positions: FxHashMap<(Type, u64), u32>,
    /// Whatever is no known scalar, by the id of its type.
    others: FxHashMap<(Value, Id), Id>,
    /// Whether a composite is all zeros. Parts are shared, so asking anew could take exponential time.
    zeros: FxHashMap<Value, bool>,
}

impl Constants {
    pub fn reset(&mut self) {
        self.scalars.clear();
        self.positions.clear();
        self.positions.shrink_to(1024);
        self.others.clear();
        self.others.shrink_to(1024);
        self.zeros.clear();
    }
}

impl ModuleWriter<'_> {
    /// A scalar of exactly this type.
    pub(super) fn scalar(&mut self, ty: Type, bits: u64) -> Id {
        let Constants { scalars, positions, .. } = self.constants;
        let mut known = positions.get(&(ty, bits)).copied();
        if known.is_none()
            && ty == Type::I32
            && let Some(&position) = positions.get(&(Type::U32, bits))
            && scalars[position as usize].ty.is_none()
        {
            positions.remove(&(Type::U32, bits));
            positions.insert((ty, bits), position);
            known = Some(position);
        }
        let Some(position) = known else { return self.new_scalar(Some(ty), bits) };
        let scalar = &mut scalars[position as usize];
        let id = scalar.id;
        if scalar.ty.replace(ty).is_none() {
            self.type_id(ty);
        }
        id
    }

    /// A 32-bit integer for a use that takes either sign.
    pub(super) fn any_integer(&mut self, number: u32) -> Id {
        let (Constants { scalars, positions, .. }, bits) = (&*self.constants, number.into());
        match positions.get(&(Type::U32, bits)).or_else(|| positions.get(&(Type::I32, bits))) {
            Some(&position) => scalars[position as usize].id,
            None => self.new_scalar(None, bits),
        }
    }

    /// The length of an array type. Of two signs it takes the one that came first, since arrays
    /// match only if their lengths have one id.
    pub(super) fn array_length(&mut self, length: u32) -> Id {
        let (Constants { scalars, positions, .. }, bits) = (&*self.constants, length.into());
        let declared = [Type::U32, Type::I32].map(|ty| positions.get(&(ty, bits)));
        match declared.into_iter().flatten().min() {
            Some(&position) => scalars[position as usize].id,
            None => self.new_scalar(None, bits),
        }
    }

    fn new_scalar(&mut self, ty: Option<Type>, bits: u64) -> Id {
        if let Some(ty) = ty {
            self.type_id(ty);
        }
        let (id, Constants { scalars, positions, .. }) = (self.new_id(), &mut *self.constants);
        positions.insert((ty.unwrap_or(Type::U32), bits), scalars.len() as u32);
        scalars.push(DeclaredScalar { id, ty, bits });
        id
    }

    /// Gives the integers whose uses take either sign their type, so that no later use can choose it.
    pub(super) fn settle_scalar_types(&mut self) {
        let either = self.cheapest_integer(Type::I32);
        for position in 0..self.constants.scalars.len() {
            if let DeclaredScalar { ty: None, bits, .. } = self.constants.scalars[position] {
                self.scalar(either, bits);
            }
        }
    }

    /// Whether a constant of this type needs nothing of the device that the module does not.
    pub(super) fn may_declare_constant(&self, ty: Type) -> bool {
        match ty.is_numeric() || ty.is_matrix() {
            true => arithmetic_capability(ty).is_none_or(|capability| self.declares(capability)),
            false => self.module.as_pointer(ty).is_none() && !self.features.has_storage_only(),
        }
    }

    pub(super) fn write_scalar_constants(&mut self) {
        let either = self.cheapest_integer(Type::I32);
        for position in 0..self.constants.scalars.len() {
            let DeclaredScalar { id, ty, bits } = self.constants.scalars[position];
            let ty = ty.unwrap_or(either);
            let head = [self.type_id(ty), id];
            let scalars = &mut self.sections.scalars;
            match (ty, bits) {
                (Type::BOOL, 0) => scalars.add(Opcode::CONSTANT_FALSE, head, &[]),
                (Type::BOOL, _) => scalars.add(Opcode::CONSTANT_TRUE, head, &[]),
                _ => scalars.add(Opcode::CONSTANT, head, &literal(ty, bits)),
            }
        }
    }

    /// A scalar or vector of exactly this type.
    #[inline]
    pub(super) fn number(&mut self, ty: Type, lanes: &[u64]) -> Id {
        if let &[bits] = lanes {
            return self.scalar(ty, bits);
        }
        let (type_id, component) = (self.type_id(ty), ty.component());
        if lanes.iter().all(|&bits| bits == 0) {
            return self.declare(Opcode::CONSTANT_NULL, type_id, &[]);
        }
        let parts: Words = lanes.iter().map(|&bits| self.scalar(component, bits)).collect();
        self.declare(Opcode::CONSTANT_COMPOSITE, type_id, &parts)
    }

    pub(super) fn undefined(&mut self, form: impl Into<SpirvType>) -> Id {
        let type_id = self.type_id(form);
        self.declare(Opcode::UNDEF, type_id, &[])
    }

    /// An integer constant of either sign.
    pub(super) fn integer_constant(&mut self, value: Value) -> Id {
        let ty = self.constant_form(value).ty;
        match self.module.as_u32(value) {
            Some(number) if ty.bits() == 32 => self.any_integer(number),
            _ => self.constant(value, ty.into()),
        }
    }

    /// The type of a constant where its use does not care. An open one has no other.
    pub(super) fn constant_form(&self, value: Value) -> SpirvType {
        let ty = self.module.constant_type(value);
        match self.module.constant(value) {
            Constant::Bits(_) | Constant::Undef if ty.is_numeric() && ty.bits() > 1 => {
                let float = Type::try_vector(BaseType::Float, ty.bits(), ty.components());
                let allowed = |ty| arithmetic_capability(ty).is_none_or(|c| self.declares(c));
                match float {
                    Some(float) if !allowed(ty) && allowed(float) => float.into(),
                    _ => self.cheapest_integer(ty).into(),
                }
            }
            Constant::Composite(parts) if ty.is_numeric() => {
                let open = parts.iter().find(|&&part| self.module.is_open(part));
                open.map_or(ty, |&part| ty.with_base(self.module.constant_type(part).base())).into()
            }
            _ => ty.into(),
        }
    }

    /// The integer type of this shape that adds the fewest declarations. If neither is declared
    /// it is the signed one, which GLSL ES 1.00 has too.
    pub(super) fn cheapest_integer(&self, shape: Type) -> Type {
        let (unsigned, signed) = (shape.with_base(BaseType::Uint), shape.with_base(BaseType::Int));
        let saved = |ty: Type| (self.types.is_declared(ty), self.types.is_declared(ty.component()));
        if saved(signed) >= saved(unsigned) { signed } else { unsigned }
    }

    /// Any constant as a declaration of this type, whose shape it has.
    pub(super) fn constant(&mut self, value: Value, form: SpirvType) -> Id {
        let constant = self.module.constant(value);
        if let Constant::Bits(&[bits]) = constant {
            return self.scalar(form.ty, bits);
        }
        let type_id = self.type_id(form);
        if let Some(&id) = self.constants.others.get(&(value, type_id)) {
            return id;
        }
        let own = self.module.constant_type(value);
        let id = match constant {
            Constant::Bits(lanes) => self.number(form.ty, lanes),
            Constant::Undef => self.declare(Opcode::UNDEF, type_id, &[]),
            Constant::Composite(parts) if !self.is_zero(value) => {
                self.composite(value, parts, form, type_id)
            }
            Constant::Null | Constant::Composite(_) => {
                self.declare(Opcode::CONSTANT_NULL, type_id, &[])
            }
            _ if own != form.ty => self.reinterpret(value, own, form.ty),
            Constant::Spec { id, default } => self.specialization(value, own, id, default),
            Constant::Operation(operation, args) => self.operation(value, operation, args, type_id),
            _ => self.fail("it has a constant of an unknown kind"),
        };
        self.constants.others.insert((value, type_id), id);
        id
    }

    pub(super) fn is_zero(&mut self, value: Value) -> bool {
        match self.module.as_constant(value) {
            Some(Constant::Bits(lanes)) => lanes.iter().all(|&bits| bits == 0),
            Some(Constant::Composite(parts)) => {
                let known = self.constants.zeros.get(&value).copied();
                let is_zero = known.unwrap_or_else(|| parts.iter().all(|&part| self.is_zero(part)));
                self.constants.zeros.insert(value, is_zero);
                is_zero
            }
            constant => constant == Some(Constant::Null),
        }
    }

    fn composite(&mut self, value: Value, parts: &[Value], form: SpirvType, type_id: Id) -> Id {
        let is_replicated = self.declares(Capability::REPLICATED_COMPOSITES_EXT)
            && self.module.as_array(form.ty).is_some()
            && parts.iter().all(|&part| part == parts[0]);
        let (parts, open, fixed) = match is_replicated {
            true => (
                &parts[..1],
                Opcode::SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT,
                Opcode::CONSTANT_COMPOSITE_REPLICATE_EXT,
            ),
            false => (parts, Opcode::SPEC_CONSTANT_COMPOSITE, Opcode::CONSTANT_COMPOSITE),
        };
        if is_replicated {
            self.require(Capability::REPLICATED_COMPOSITES_EXT);
        }
        let mut ids = Words::new();
        for (index, &part) in (0..).zip(parts) {
            let part_form = self.part_form(form, index);
            ids.push(self.constant(part, part_form));
        }
        if self.module.is_open(value) {
            self.new_open_constant(value, open, type_id, &ids)
        } else {
            self.declare(fixed, type_id, &ids)
        }
    }

    fn specialization(&mut self, value: Value, ty: Type, spec_id: Option<u32>, default: u64) -> Id {
        let (opcode, operands) = match (ty, default) {
            (Type::BOOL, 0) => (Opcode::SPEC_CONSTANT_FALSE, Words::new()),
            (Type::BOOL, _) => (Opcode::SPEC_CONSTANT_TRUE, Words::new()),
            _ => (Opcode::SPEC_CONSTANT, literal(ty, default)),
        };
        let type_id = self.type_id(ty);
        let id = self.new_open_constant(value, opcode, type_id, &operands);
        self.decorate_with(Subject::Id(id), Decoration::SPEC_ID, spec_id);
        id
    }

    fn operation(&mut self, value: Value, operation: GenericId, args: &[Value], type_id: Id) -> Id {
        let generic = self.module.generic(operation);
        self.require_for_generic(generic);
        let stands_alone = generic.opcode.info().map(Info::class) == Some(Class::ConstantCreation)
            || generic.opcode.name().is_some_and(|name| name.contains("Constant"));
        self.needs_proofreading |= !may_be_specialized(generic.opcode);
        let mut words = Words::new();
        words.extend((!stands_alone).then_some(generic.opcode.0.into()));
        let mut args = args.iter();
        for &operand in &generic.operands {
            match (operand, args.as_slice()) {
                (rnir_ir::Operand::Arg(ty), [arg, ..]) => {
                    words.push(self.constant(*arg, ty.into()));
                    args.next();
                }
                _ => self.add_operand(&mut words, operand),
            }
        }
        let opcode = if stands_alone { generic.opcode } else { Opcode::SPEC_CONSTANT_OP };
        let id = self.new_open_constant(value, opcode, type_id, &words);
        self.annotate(Subject::Id(id), &generic.annotations);
        id
    }

    /// An open integer with the other sign. Shaders have no bitcast among constants, but a sum may mix signs.
    fn reinterpret(&mut self, value: Value, own: Type, wanted: Type) -> Id {
        if [own, wanted].iter().any(|ty| ty.base() == BaseType::Float || !ty.is_numeric()) {
            let [own, wanted] = [own, wanted].map(|ty| self.module.type_text(ty));
            return self.fail(format_args!(
                "a specialization constant of type {own} is part of a constant of type {wanted}"
            ));
        }
        let zeros = &[0; 16][..own.components() as usize];
        let operands =
            [Opcode::I_ADD.0.into(), self.constant(value, own.into()), self.number(wanted, zeros)];
        let type_id = self.type_id(wanted);
        self.declare(Opcode::SPEC_CONSTANT_OP, type_id, &operands)
    }

    fn new_open_constant(
        &mut self,
        value: Value,
        opcode: Opcode,
        type_id: Id,
        words: &[u32],
    ) -> Id {
        let id = self.new_id();
        self.sections.declarations.add(opcode, [type_id, id], words);
        self.name(id, self.module.constant_name(value));
        id
    }
}

/// A number as SPIR-V spells it: a narrow signed one is sign-extended to a word.
#[inline]
pub(super) fn literal(ty: Type, bits: u64) -> Words {
    let unused = if ty.base() == BaseType::Int { 64 - ty.bits() } else { 0 };
    let extended = (bits << unused) as i64 >> unused;
    let mut words = Words::new();
    words.push(extended as u32);
    if ty.bits() == 64 {
        words.push((extended >> 32) as u32);
    }
    words
}
