//! Where the parts of an input or output lie among the slots of a stage's interface.

use crate::spv::BuiltIn;
use crate::{Attributes, LayoutError, Modes, Module, Qualifiers, Stage, Type, TypeKind, Var};

const SLOT_COMPONENTS: u32 = 4;

/// A type at a place in an interface, counted from its variable's first slot.
///
/// A slot has four components. A 64-bit scalar takes two of them and any other scalar one, so a
/// `dvec3` or `dvec4` runs on into a second slot. Each member, element and column starts a new
/// slot, except that clip and cull distances and tessellation levels pack four to a slot.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{Module, Slots, Type};
///
/// let mut module = Module::new();
/// let doubles = module.array_of(Type::F64.with_components(3), 2);
/// assert_eq!(Slots::of(doubles).count(&module)?, 4);
/// assert_eq!(Slots::of(doubles).part(&module, 1)?.slot(), 2);
/// # Ok::<(), rnir_ir::LayoutError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slots {
    ty: Type,
    slot: u32,
    component: u32,
    compact: bool,
}

impl Slots {
    /// A type at the start of slot 0.
    pub const fn of(ty: Type) -> Self {
        Self { ty, slot: 0, component: 0, compact: false }
    }

    /// An input or output of a stage: one vertex's share, if it is
    /// [per vertex](Module::is_per_vertex).
    pub fn of_variable(module: &Module, var: Var, stage: Stage) -> Self {
        let variable = module.variable(var);
        let share = module.as_array(variable.ty()).filter(|_| module.is_per_vertex(var, stage));
        Self::placed(share.map_or(variable.ty(), |array| array.element), 0, &variable.attributes)
    }

    /// The type.
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// The first slot.
    pub const fn slot(self) -> u32 {
        self.slot
    }

    /// The first component in that slot.
    pub const fn component(self) -> u32 {
        self.component
    }

    /// Whether the parts lie side by side, as in a vector, and not each in slots of its own.
    pub const fn is_packed(self) -> bool {
        self.compact || self.ty.is_numeric()
    }

    /// The number of slots.
    pub fn count(self, module: &Module) -> Result<u32, LayoutError> {
        if module.scalar_count(self.ty) > module.limits.type_size {
            return Err(LayoutError::TooLarge);
        }
        let parts = match module.kind(self.ty) {
            TypeKind::Pointer(_) => return Ok(1),
            TypeKind::Numeric => self.ty.components(),
            TypeKind::Matrix => self.ty.columns(),
            TypeKind::Array(array) => array.length.known()?,
            TypeKind::Struct(definition) => {
                return self.members_before(module, definition.members.len());
            }
            _ => return Err(LayoutError::Opaque),
        };
        if self.is_packed() {
            return Ok((self.component + parts * self.width(module)).div_ceil(SLOT_COMPONENTS));
        }
        self.part(module, 0)?.count(module)?.checked_mul(parts).ok_or(LayoutError::TooLarge)
    }

    /// A member, element, column or component. Only a struct bounds `index`.
    pub fn part(self, module: &Module, index: u32) -> Result<Self, LayoutError> {
        let ty = module.part_type(self.ty, index).ok_or(LayoutError::Opaque)?;
        if let Some(definition) = module.as_struct(self.ty) {
            let slot = self.slot.wrapping_add(self.members_before(module, index as usize)?);
            return Ok(Self::placed(ty, slot, &definition.members[index as usize].attributes));
        }
        if self.is_packed() {
            let position = self.component.wrapping_add(index.wrapping_mul(self.width(module)));
            let slot = self.slot.wrapping_add(position / SLOT_COMPONENTS);
            return Ok(Self { ty, slot, component: position % SLOT_COMPONENTS, compact: false });
        }
        let first = Self { ty, ..self };
        let skipped = if index == 0 { 0 } else { first.count(module)?.wrapping_mul(index) };
        Ok(Self { slot: self.slot.wrapping_add(skipped), ..first })
    }

    /// The place of each scalar, in the order of the parts.
    pub fn scalars(self, module: &Module) -> Result<Vec<Self>, LayoutError> {
        self.count(module)?;
        let (mut scalars, mut pending) = (Vec::new(), vec![self]);
        while let Some(place) = pending.pop() {
            let Some(parts) = module.part_count(place.ty) else {
                scalars.push(place);
                continue;
            };
            for index in (0..parts).rev() {
                pending.push(place.part(module, index)?);
            }
        }
        Ok(scalars)
    }

    fn placed(ty: Type, slot: u32, attributes: &Attributes) -> Self {
        let compact = attributes.built_in.is_some_and(|built_in| {
            is_tess_level(built_in)
                || [BuiltIn::CLIP_DISTANCE, BuiltIn::CULL_DISTANCE].contains(&built_in)
        });
        let component = attributes.component.unwrap_or(0) % SLOT_COMPONENTS;
        Self { ty, slot, component, compact }
    }

    /// The components that each scalar of a packed type takes.
    fn width(self, module: &Module) -> u32 {
        module.innermost_element(self.ty).bits().div_ceil(32).max(1)
    }

    fn members_before(self, module: &Module, end: usize) -> Result<u32, LayoutError> {
        let members = module.as_struct(self.ty).map_or(&[][..], |found| &found.members[..end]);
        members
            .iter()
            .map(|member| Self::placed(member.ty, 0, &member.attributes).count(module))
            .sum()
    }
}

fn is_tess_level(built_in: BuiltIn) -> bool {
    [BuiltIn::TESS_LEVEL_OUTER, BuiltIn::TESS_LEVEL_INNER].contains(&built_in)
}

impl Module {
    /// Whether the outermost array of an input or output counts vertices or primitives in a
    /// stage, and so takes no slots.
    pub fn is_per_vertex(&self, var: Var, stage: Stage) -> bool {
        let variable = self.variable(var);
        let Some(array) = self.as_array(variable.ty()) else { return false };
        let per_patch = |attributes: &Attributes| {
            attributes.qualifiers.contains(Qualifiers::PATCH)
                || attributes.built_in.is_some_and(is_tess_level)
        };
        let members = self.as_struct(array.element).map_or(&[][..], |block| &block.members);
        let patch = per_patch(&variable.attributes)
            || members.iter().any(|member| per_patch(&member.attributes));
        let is_input = variable.mode() == Modes::INPUT;
        match stage {
            Stage::TESSELLATION_CONTROL => !patch,
            Stage::TESSELLATION_EVALUATION => is_input && !patch,
            Stage::GEOMETRY => is_input,
            Stage::MESH_EXT | Stage::MESH_NV => !is_input,
            _ => variable.attributes.qualifiers.contains(Qualifiers::PER_VERTEX),
        }
    }
}
