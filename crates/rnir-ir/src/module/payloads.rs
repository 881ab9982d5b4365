//! The parts of instructions that do not fit in their records. They are interned per module, so an
//! [`Op`](crate::Op) is small, compares by value and means the same in every function.

use crate::op::{MAX_INDICES, generic_effects};
use crate::storage::Interner;
use crate::{
    CustomId, CustomIntrinsic, Effects, Generic, GenericId, Index, IndicesId, Intrinsic, Location,
    LocationId, Module, Op, Swizzle, Tex, TexId,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Payloads {
    pub wide_swizzles: Interner<Box<[Swizzle]>>,
    indices: Interner<[u32; MAX_INDICES]>,
    textures: Interner<Tex>,
    generics: Interner<Generic>,
    generic_effects: Vec<Effects>,
    customs: Vec<CustomIntrinsic>,
    locations: Interner<Location>,
}

/// Instruction payloads.
impl Module {
    /// The id of a list of constant indices, in the order that the intrinsic declares them.
    ///
    /// # Panics
    /// If there are more than 8.
    #[inline]
    pub fn intern_indices(&mut self, values: &[u32]) -> IndicesId {
        if values.iter().all(|&value| value == 0) {
            return IndicesId::ZERO;
        }
        let mut padded = [0; MAX_INDICES];
        padded[..values.len()].copy_from_slice(values);
        IndicesId(self.payloads.indices.intern(padded) + 1)
    }

    /// The constant indices behind an id, followed by zeros.
    #[inline]
    pub fn indices(&self, id: IndicesId) -> &[u32] {
        id.0.checked_sub(1).map_or(&[0; MAX_INDICES], |number| self.payloads.indices.get(number))
    }

    /// The operation of an intrinsic with these constant indices. The others are zero.
    ///
    /// # Panics
    /// If the intrinsic has no such index.
    #[track_caller]
    pub fn intrinsic_op(&mut self, intrinsic: Intrinsic, indices: &[(Index, u32)]) -> Op {
        let mut values = [0; MAX_INDICES];
        for &(index, value) in indices {
            let position = intrinsic.index_position(index);
            values[position
                .unwrap_or_else(|| panic!("{} has no {}", intrinsic.name(), index.name()))] = value;
        }
        Op::Intrinsic(intrinsic, self.intern_indices(&values))
    }

    /// A constant index of an operation, or zero if it has none of that name.
    #[inline]
    pub fn index_of(&self, op: Op, index: Index) -> u32 {
        match op {
            Op::Intrinsic(intrinsic, id) if id != IndicesId::ZERO => {
                intrinsic.index_position(index).map_or(0, |position| self.indices(id)[position])
            }
            _ => 0,
        }
    }

    /// The id of a texture operation.
    pub fn intern_tex(&mut self, tex: Tex) -> TexId {
        TexId(self.payloads.textures.intern(tex))
    }

    /// The texture operation behind an id.
    #[inline]
    pub fn tex(&self, id: TexId) -> &Tex {
        self.payloads.textures.get(id.0)
    }

    /// The id of a generic instruction.
    pub fn intern_generic(&mut self, generic: Generic) -> GenericId {
        let effects = generic_effects(self, &generic);
        let number = self.payloads.generics.intern(generic);
        if number as usize == self.payloads.generic_effects.len() {
            self.payloads.generic_effects.push(effects);
        }
        GenericId(number)
    }

    /// The generic instruction behind an id.
    #[inline]
    pub fn generic(&self, id: GenericId) -> &Generic {
        self.payloads.generics.get(id.0)
    }

    /// Declares an intrinsic of the user's own, or finds an equal declaration.
    ///
    /// # Panics
    /// If it has more than 8 constant indices, or the module has 65,536 already.
    pub fn declare_intrinsic(&mut self, intrinsic: CustomIntrinsic) -> CustomId {
        assert!(
            intrinsic.indices.len() <= MAX_INDICES,
            "an intrinsic has at most {MAX_INDICES} indices"
        );
        let customs = &mut self.payloads.customs;
        let position = customs.iter().position(|known| *known == intrinsic).unwrap_or_else(|| {
            customs.push(intrinsic);
            customs.len() - 1
        });
        CustomId(position.try_into().expect("a module has at most 65,536 intrinsics of its own"))
    }

    /// The declaration of an intrinsic of the user's own.
    #[inline]
    pub fn custom_intrinsic(&self, id: CustomId) -> &CustomIntrinsic {
        &self.payloads.customs[id.index()]
    }

    /// The intrinsics that users have declared.
    pub fn custom_intrinsics(&self) -> impl ExactSizeIterator<Item = CustomId> + use<> {
        (0..self.payloads.customs.len()).map(|position| CustomId(position as u16))
    }

    /// The id of a source location.
    pub fn intern_location(&mut self, location: Location) -> LocationId {
        if location == Location::default() {
            return LocationId::NONE;
        }
        LocationId(self.payloads.locations.intern(location) + 1)
    }

    /// The source location behind an id.
    #[inline]
    pub fn location(&self, id: LocationId) -> Location {
        id.0.checked_sub(1)
            .map_or_else(Location::default, |number| *self.payloads.locations.get(number))
    }

    /// Whether the payloads that an operation names are in this module.
    #[inline]
    pub(crate) fn has_payload(&self, op: Op) -> bool {
        let payloads = &self.payloads;
        match op {
            Op::Intrinsic(_, indices) => indices.index() <= payloads.indices.len(),
            Op::Custom(id, indices) => {
                id.index() < payloads.customs.len() && indices.index() <= payloads.indices.len()
            }
            Op::Tex(id) => id.index() < payloads.textures.len(),
            Op::Generic(id) | Op::GenericTerminator(id) => id.index() < payloads.generics.len(),
            _ => true,
        }
    }

    /// What an operation does besides giving a result. Control flow and calls may do anything.
    #[inline]
    pub fn effects(&self, op: Op) -> Effects {
        match op {
            Op::Alu(alu, _) if alu.can_speculate() => Effects::empty(),
            Op::Alu(..) => Effects::GUARDED,
            Op::Intrinsic(intrinsic, _)
                if self.index_of(op, Index::Access) & crate::Access::VOLATILE.bits() != 0 =>
            {
                intrinsic.effects() | Effects::KEEP
            }
            Op::Intrinsic(intrinsic, _) => intrinsic.effects(),
            Op::Tex(id) => self.tex(id).effects(),
            Op::Generic(id) => self.payloads.generic_effects[id.index()],
            Op::Custom(id, _) => self.custom_intrinsic(id).effects,
            Op::Call(_) => Effects::all(),
            _ if op.is_terminator() || op.exit().is_some() => Effects::all(),
            _ => Effects::empty(),
        }
    }
}
