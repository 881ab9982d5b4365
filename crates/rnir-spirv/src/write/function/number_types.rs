//! Chooses the number types of results that SPIR-V leaves free, so that few casts are needed.
//!
//! An integer sum may have either sign. A phi, a select and a constructor may have any type, but it
//! must be that of their operands, which ties them into a *family*. Each family counts the casts
//! that each base type would cost, and takes the cheapest.

use rnir_ir::{AluClass, BaseType, Src, Type, Value};

use super::FunctionWriter;
use super::plan::{Plan, Planner};

/// The base types that a use takes without a cast.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Want {
    Any = 0,
    Unsigned = 1,
    Signed = 2,
    Float = 4,
    Integer = 8,
}

impl Want {
    #[inline]
    pub fn exactly(ty: Type) -> Self {
        Self::base(ty.base())
    }

    #[inline]
    pub fn base(base: BaseType) -> Self {
        match base {
            BaseType::Bool => Self::Any,
            BaseType::Uint => Self::Unsigned,
            BaseType::Int => Self::Signed,
            BaseType::Float => Self::Float,
        }
    }

    #[inline]
    pub fn of(class: AluClass) -> Self {
        match class {
            AluClass::Float => Self::Float,
            AluClass::Int => Self::Integer,
            AluClass::Signed => Self::Signed,
            AluClass::Unsigned => Self::Unsigned,
            _ => Self::Any,
        }
    }

    /// The casts that it costs if the value is unsigned, signed or a float.
    #[inline]
    fn casts(self) -> [u32; 3] {
        match self {
            Self::Any => [0, 0, 0],
            Self::Unsigned => [0, 1, 1],
            Self::Signed => [1, 0, 1],
            Self::Float => [1, 1, 0],
            Self::Integer => [0, 0, 1],
        }
    }
}

/// A node of the union-find forest of families. Only a root's fields but `parent` count.
#[derive(Clone, Copy)]
pub(super) struct Family {
    parent: u32,
    casts: [u32; 3],
    /// Whether a member is the result of integer arithmetic.
    is_integer: bool,
    chosen: Option<BaseType>,
}

impl Plan {
    #[inline]
    fn root(&mut self, family: u32) -> usize {
        let mut at = family as usize - 1;
        loop {
            let parent = self.families[at].parent as usize;
            if parent == at {
                return at;
            }
            self.families[at].parent = self.families[parent].parent;
            at = parent;
        }
    }

    #[inline(never)]
    fn charge(&mut self, family: u32, casts: [u32; 3]) {
        let root = self.root(family);
        let sums = &mut self.families[root].casts;
        *sums = std::array::from_fn(|base| sums[base] + casts[base]);
    }
}

impl Planner<'_> {
    /// Notes what a use wants. One cast serves all that want the same.
    #[inline(always)]
    pub fn demand(&mut self, value: Value, want: Want) {
        if !value.is_instruction() {
            return;
        }
        let slot = self.plan.slot_mut(value);
        let (is_new, family) = (slot.wanted & want as u8 != want as u8, slot.family);
        slot.wanted |= want as u8;
        if is_new && family != 0 {
            self.plan.charge(family, want.casts());
        }
    }

    /// Starts a family for a result that may be of any base type that `choice` takes.
    pub fn free(&mut self, inst: Value, choice: Want) {
        let parent = self.plan.families.len() as u32;
        let is_integer = choice == Want::Integer;
        self.plan.families.push(Family { parent, casts: [0; 3], is_integer, chosen: None });
        self.plan.slot_mut(inst).family = parent + 1;
    }

    /// Plans a result that has the type of its sources. It is a float if most of them are.
    pub fn carry(&mut self, inst: Value, sources: &[Src]) {
        let hint = self.code.result_type(inst);
        let mut lead = 0;
        for &source in sources {
            self.count(source);
            if self.plan.slot(source.value).family != 0 {
                lead -= 1;
            } else if let Some(base) = self.fixed_base(source.value) {
                lead += if base == BaseType::Float { 1 } else { -1 };
            }
        }
        if !hint.is_numeric() || hint.bits() == 1 {
            self.plan.slot_mut(inst).base = Some(hint.base());
        } else if lead > 0 || lead == 0 && hint.base() == BaseType::Float {
            self.plan.slot_mut(inst).base = Some(BaseType::Float);
            sources.iter().for_each(|source| self.demand(source.value, Want::Float));
        } else {
            self.free(inst, Want::Any);
            sources.iter().for_each(|source| self.tie(inst, source.value));
        }
    }

    /// Adds to a loop's phi the source that comes back from the loop's end.
    pub fn carry_back(&mut self, phi: Value, source: Src) {
        self.count(source);
        match self.plan.slot(phi).base {
            Some(base) => self.demand(source.value, Want::base(base)),
            None => self.tie(phi, source.value),
        }
    }

    /// Notes that a source needs a cast unless it has the type of `inst`, which has a family.
    pub fn tie(&mut self, inst: Value, source: Value) {
        let (ours, theirs) = (self.plan.slot(inst).family, self.plan.slot(source).family);
        if theirs != 0 {
            let (ours, root) = (self.plan.root(ours), self.plan.root(theirs));
            if ours != root {
                let Family { casts, is_integer, .. } = self.plan.families[ours];
                self.plan.families[ours].parent = root as u32;
                self.plan.families[root].is_integer |= is_integer;
                self.plan.charge(theirs, casts);
            }
        } else if let Some(base) = self.fixed_base(source) {
            self.plan.charge(ours, Want::base(base).casts());
        }
    }

    fn fixed_base(&self, value: Value) -> Option<BaseType> {
        let module = self.code.module();
        self.plan
            .slot(value)
            .base
            .or_else(|| module.is_open(value).then(|| module.constant_type(value).base()))
    }
}

impl FunctionWriter<'_, '_> {
    /// The type that the plan gives the result of an instruction or phi.
    #[inline(always)]
    pub(super) fn planned_type(&mut self, inst: Value) -> Type {
        let hint = self.code.result_type(inst);
        if self.plan.slot(inst).base == Some(hint.base()) { hint } else { self.retyped(inst, hint) }
    }

    fn retyped(&mut self, inst: Value, hint: Type) -> Type {
        if !hint.is_numeric() {
            return hint;
        }
        let base = self.plan.slot(inst).base.unwrap_or_else(|| self.family_base(inst, hint));
        Type::try_vector(base, hint.bits(), hint.components()).unwrap_or(hint)
    }

    fn family_base(&mut self, inst: Value, shape: Type) -> BaseType {
        let root = self.plan.root(self.plan.slot(inst).family);
        let family = &mut self.plan.families[root];
        let [unsigned, signed, float] = family.casts;
        *family.chosen.get_or_insert_with(|| {
            let least = unsigned.min(signed);
            let was_float = shape.base() == BaseType::Float;
            if !family.is_integer && (float < least || float == least && was_float) {
                BaseType::Float
            } else if unsigned == signed {
                self.out.cheapest_integer(shape).base()
            } else if unsigned < signed {
                BaseType::Uint
            } else {
                BaseType::Int
            }
        })
    }
}
