//! What is done with the address of each variable.

use rnir_ir::analysis::{AddressUse, DerefStep};
use rnir_ir::{Code, Modes, Module, Type, TypeKind, Value, Var};

bitflags::bitflags! {
    /// What is done with an address, besides loading and storing through it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u8 {
        /// It has an index that is no constant.
        const INDEXED = 1 << 0;
        /// It is one side of a copy.
        const COPIED = 1 << 1;
        /// It is treated as a value: cast, selected, passed or stored.
        const CARRIED = 1 << 2;
        /// It is given to an instruction that needs a deref, or what it holds has no bytes.
        const OPAQUE = 1 << 3;
    }
}

/// The uses of all variables of a module.
pub struct VariableUses {
    /// The variables that the code mentions, in order of first use.
    pub order: Vec<Var>,
    by_variable: Vec<Option<Usage>>,
    /// The uses of the function and private addresses that cannot be traced to a variable.
    pub untraced: Usage,
}

impl VariableUses {
    pub fn new(module: &Module) -> Self {
        let by_variable = vec![None; module.variable_bound()];
        let mut uses = Self { order: Vec::new(), by_variable, untraced: Usage::empty() };
        for code in module.functions().filter_map(|function| module.code(function)) {
            code.definitions().for_each(|user| uses.add_user(code, user));
        }
        let initializers =
            module.globals().iter().filter_map(|&var| module.variable(var).initializer);
        initializers.filter_map(Value::as_var).for_each(|var| uses.add(var, Usage::OPAQUE));
        uses
    }

    /// The uses of a variable, unless the code does not mention it.
    pub fn of(&self, var: Var) -> Option<Usage> {
        self.by_variable[var.index()]
    }

    /// Whether some address of local memory must stay a deref although it travels, so that all
    /// which travel must.
    pub fn carries_opaque(&self, module: &Module) -> bool {
        let both = |&var: &Var| {
            Modes::LOCAL.contains(module.variable(var).mode())
                && self.of(var).is_some_and(|usage| usage.contains(Usage::CARRIED | Usage::OPAQUE))
        };
        self.untraced.contains(Usage::OPAQUE) || self.order.iter().any(both)
    }

    fn add_user(&mut self, code: Code, user: Value) {
        for (position, address) in code.args(user).enumerate() {
            let modes = code.modes(address);
            if modes.is_empty() {
                continue;
            }
            let (mut usage, root) = (usage(code, user, position), code.deref_root(address));
            let is_new = root.as_var().map_or(root == address, |var| self.of(var).is_none());
            if is_new && modes.may_be(Modes::LOCAL) && !has_bytes(code.module(), code.pointee(root))
            {
                usage |= Usage::OPAQUE;
            }
            match root.as_var() {
                Some(var) => self.add(var, usage),
                None if modes.must_be(Modes::LOCAL) => self.untraced |= usage,
                None => {}
            }
        }
    }

    fn add(&mut self, var: Var, usage: Usage) {
        *self.by_variable[var.index()].get_or_insert_with(|| {
            self.order.push(var);
            Usage::empty()
        }) |= usage;
    }
}

fn usage(code: Code, user: Value, position: usize) -> Usage {
    match AddressUse::of(code, user, position) {
        AddressUse::Step(DerefStep::Element(index)) if code.module().as_u64(index).is_none() => {
            Usage::INDEXED
        }
        AddressUse::Step(_) | AddressUse::Load | AddressUse::Store => Usage::empty(),
        AddressUse::CopyFrom | AddressUse::CopyTo => Usage::COPIED,
        AddressUse::Cast | AddressUse::Carried => Usage::CARRIED,
        _ => Usage::OPAQUE,
    }
}

/// Whether a type is made of numbers and pointers to memory, and not too many to walk.
fn has_bytes(module: &Module, ty: Type) -> bool {
    let is_leaf = |kind: TypeKind| match kind {
        TypeKind::Pointer(pointer) => !pointer.modes.may_be(Modes::UNIFORM | Modes::IMAGE),
        kind => matches!(kind, TypeKind::Numeric | TypeKind::Matrix),
    };
    all_leaves(module, ty, &is_leaf)
}

/// Whether all that is inside a type's arrays and structs passes a test. One beyond the limit on
/// size does not.
fn all_leaves(module: &Module, ty: Type, test: &impl Fn(TypeKind) -> bool) -> bool {
    match module.kind(module.innermost_element(ty)) {
        _ if module.scalar_count(ty) > module.limits.type_size => false,
        TypeKind::Struct(definition) => {
            definition.members.iter().all(|member| all_leaves(module, member.ty, test))
        }
        kind => test(kind),
    }
}

/// Whether a type is made of numbers alone.
pub fn is_plain_data(module: &Module, ty: Type) -> bool {
    all_leaves(module, ty, &|kind| matches!(kind, TypeKind::Numeric | TypeKind::Matrix))
}
