//! Which memory can change without a write that the function can see.

use crate::spv::{BuiltIn, Capability};
use crate::{Attributes, Code, Modes, Module, Op, Qualifiers, Type, TypeKind, Value, Var};

/// Built-in inputs that change within one invocation, by a demote or a reported intersection.
const CHANGING_BUILT_INS: [BuiltIn; 2] = [BuiltIn::HELPER_INVOCATION, BuiltIn::RAY_TMAX_KHR];

/// Finds whether memory is volatile or coherent, and remembers the answers for one module.
///
/// Each answer is a subset of [`ALL`](Self::ALL). It errs towards yes: one such member counts for
/// its whole variable, and a pointer of unknown origin has the qualifiers of all that it may point
/// to. [`DerefPath::qualifiers`](super::DerefPath::qualifiers) has those of one path alone.
#[derive(Debug, Default)]
pub struct AccessQualifiers {
    by_type: Vec<Option<Qualifiers>>,
    by_modes: Vec<(Modes, Qualifiers)>,
}

impl AccessQualifiers {
    /// The qualifiers under which a second load may give another value than the first.
    pub const ALL: Qualifiers = Qualifiers::VOLATILE.union(Qualifiers::COHERENT);

    /// Forgets the answers, for another module or after the declarations have changed.
    pub fn clear(&mut self) {
        self.by_type.clear();
        self.by_modes.clear();
    }

    /// Those that anything in the module may be declared with.
    pub fn declared_in(module: &Module) -> Qualifiers {
        // What comes from a heap has no declaration, and carries its qualifiers itself.
        if module.target.capabilities.contains(&Capability::DESCRIPTOR_HEAP_EXT) {
            return Self::ALL;
        }
        let structs = module.types().filter_map(|ty| module.as_struct(ty));
        let members = structs.flat_map(|found| &found.members).map(|member| &member.attributes);
        let params = module.functions().flat_map(|id| &module.function(id).params);
        let variables = module.globals().iter().map(|&var| &module.variable(var).attributes);
        let all = variables.chain(members).chain(params.map(|param| &param.attributes));
        all.map(|attributes| attributes.qualifiers & Self::ALL).collect()
    }

    /// Those of a variable, and of the members in it.
    pub fn of_variable(&mut self, module: &Module, var: Var) -> Qualifiers {
        let variable = module.variable(var);
        of_attributes(&variable.attributes) | self.of_type(module, variable.ty())
    }

    /// Those of the variable or pointer that an address derives from.
    pub fn of_address(&mut self, code: Code, address: Value) -> Qualifiers {
        let (module, root) = (code.module(), code.deref_root(address));
        match root.as_var() {
            Some(var) => self.of_variable(module, var),
            None => {
                self.of_modes(module, code.modes(root))
                    | self.of_type(module, code.pointee(root))
                    | of_generic_steps(code, root)
            }
        }
    }

    /// Those of every variable and parameter that a pointer into these modes may derive from.
    fn of_modes(&mut self, module: &Module, modes: Modes) -> Qualifiers {
        if let Some(&(_, known)) = self.by_modes.iter().find(|&&(other, _)| other == modes) {
            return known;
        }
        let may_point = |ty| module.as_pointer(ty).is_some_and(|to| to.modes.intersects(modes));
        let params = module.functions().flat_map(|id| &module.function(id).params);
        let mut found: Qualifiers = (params.filter(|param| may_point(param.ty)))
            .map(|param| of_attributes(&param.attributes))
            .collect();
        for &var in module.globals() {
            if modes.contains(module.variable(var).mode()) {
                found |= self.of_variable(module, var);
            }
        }
        self.by_modes.push((modes, found));
        found
    }

    fn of_type(&mut self, module: &Module, ty: Type) -> Qualifiers {
        let Some(index) = ty.index() else { return Qualifiers::empty() };
        if let Some(&Some(known)) = self.by_type.get(index) {
            return known;
        }
        let found = match module.kind(ty) {
            TypeKind::Array(array) => self.of_type(module, array.element),
            TypeKind::Struct(definition) => (definition.members.iter())
                .map(|member| of_attributes(&member.attributes) | self.of_type(module, member.ty))
                .collect(),
            _ => Qualifiers::empty(),
        };
        self.by_type.resize(self.by_type.len().max(module.types().len()), None);
        self.by_type[index] = Some(found);
        found
    }
}

/// Whether a variable holds the same for as long as an invocation runs. An Aliased uniform buffer
/// does not, since the shader may write it as a storage buffer.
///
/// It leaves members to [`AccessQualifiers`].
#[inline]
pub fn is_constant_memory(module: &Module, var: Var) -> bool {
    let variable = module.variable(var);
    let is_aliased = variable.attributes.qualifiers.contains(Qualifiers::ALIASED);
    Modes::READ_ONLY.contains(variable.mode())
        && !(is_aliased && variable.mode() == Modes::UBO)
        && of_attributes(&variable.attributes).is_empty()
}

/// Those that decorate the generic instructions which made a pointer, as one into a descriptor heap.
fn of_generic_steps(code: Code, mut pointer: Value) -> Qualifiers {
    /// A longer chain is taken to have them all, which keeps this from being quadratic.
    const MAX_STEPS: usize = 16;
    let mut found = Qualifiers::empty();
    for _ in 0..MAX_STEPS {
        let Op::Generic(id) = code.op(pointer) else { return found };
        for annotation in &code.module().generic(id).annotations {
            let qualifier = Qualifiers::from_decoration(annotation.decoration);
            found |= qualifier.unwrap_or_default() & AccessQualifiers::ALL;
        }
        let Some(base) = code.args(pointer).find(|&arg| !code.modes(arg).is_empty()) else {
            return found;
        };
        pointer = code.deref_root(base);
    }
    AccessQualifiers::ALL
}

fn of_attributes(attributes: &Attributes) -> Qualifiers {
    let changes =
        attributes.built_in.is_some_and(|built_in| CHANGING_BUILT_INS.contains(&built_in));
    attributes.qualifiers & AccessQualifiers::ALL
        | if changes { Qualifiers::COHERENT } else { Qualifiers::empty() }
}
