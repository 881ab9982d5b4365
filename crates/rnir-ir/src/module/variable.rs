//! Variables.

use crate::{Attributes, Modes, Module, Name, PointerType, Type, Value, Var};

/// A named piece of memory. Its address is `Value::from(var)`.
///
/// One of [`Modes::FUNCTION`] is among the [locals](crate::Body::locals) of one body, and any
/// other among the module's [globals](Module::globals).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    ty: Type,
    mode: Modes,
    untyped: bool,
    /// The [stride](PointerType::stride) of its address. It counts when the variable is added or retyped.
    pub address_stride: Option<u32>,
    /// The debug name.
    pub name: Option<Name>,
    /// The constant, or the address of a global, that it starts with. A local does so at each call.
    pub initializer: Option<Value>,
    /// The descriptor set.
    pub set: Option<u32>,
    /// The binding in that set.
    pub binding: Option<u32>,
    /// Where a back end has put it.
    pub driver_location: Option<u32>,
    /// Its place in an interface and its qualifiers. Those of a block's members are in its type.
    pub attributes: Attributes,
    /// Opaque tokens that name the driver state behind a uniform.
    pub state_slots: Vec<[u16; 4]>,
}

impl Variable {
    /// A nameless variable without decorations.
    pub fn new(ty: Type, mode: Modes) -> Self {
        Self {
            ty,
            mode,
            untyped: false,
            address_stride: None,
            name: None,
            initializer: None,
            set: None,
            binding: None,
            driver_location: None,
            attributes: Attributes::default(),
            state_slots: Vec::new(),
        }
    }

    /// A variable whose address is an untyped pointer. `ty` may be [`Type::VOID`].
    pub fn new_untyped(ty: Type, mode: Modes) -> Self {
        Self { untyped: true, ..Self::new(ty, mode) }
    }

    /// The same variable with another type and mode.
    pub fn retyped(self, ty: Type, mode: Modes) -> Self {
        Self { ty, mode, ..self }
    }

    /// The type of what it holds.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The one mode that it lives in.
    #[inline]
    pub fn mode(&self) -> Modes {
        self.mode
    }

    /// Whether its address is an untyped pointer.
    #[inline]
    pub fn is_untyped(&self) -> bool {
        self.untyped
    }
}

#[derive(Clone, Debug)]
pub(super) struct VariableEntry {
    variable: Variable,
    address_type: Type,
}

/// Variables.
impl Module {
    /// Adds a variable. Unless it is a local, which a body must then [list](crate::Body::locals_mut),
    /// it becomes the last global.
    #[inline(always)]
    pub fn add_variable(&mut self, variable: Variable) -> Var {
        let var = Var(self.variables.len() as u32);
        if self.variables.capacity() == 0 {
            self.variables.reserve(12);
            self.globals.reserve(12);
        }
        if variable.mode != Modes::FUNCTION {
            self.globals.push(var);
        }
        let address_type = self.address_type_for(&variable);
        self.variables.push(VariableEntry { variable, address_type });
        var
    }

    /// Makes room for more variables.
    pub fn reserve_variables(&mut self, count: usize) {
        if self.variables.is_empty() {
            (self.variables, self.globals) = (Vec::with_capacity(count), Vec::with_capacity(count));
        }
        self.variables.reserve(count);
        self.globals.reserve(count);
    }

    /// A variable.
    #[inline]
    pub fn variable(&self, var: Var) -> &Variable {
        &self.variables[var.index()].variable
    }

    /// A variable, to edit. Its type and mode change only by [`retype_variable`](Self::retype_variable).
    #[inline]
    pub fn variable_mut(&mut self, var: Var) -> &mut Variable {
        &mut self.variables[var.index()].variable
    }

    /// Changes a variable's type and mode. Its derefs, and the list that it is in, are the caller's to mend.
    pub fn retype_variable(&mut self, var: Var, ty: Type, mode: Modes) {
        let variable = self.variable(var).clone().retyped(ty, mode);
        let address_type = self.address_type_for(&variable);
        self.variables[var.index()] = VariableEntry { variable, address_type };
    }

    /// The pointer type of a variable's address.
    #[inline]
    pub fn address_type(&self, var: Var) -> Type {
        self.variables[var.index()].address_type
    }

    /// A number above every variable's [`index`](Var::index).
    #[inline]
    pub fn variable_bound(&self) -> usize {
        self.variables.len()
    }

    /// The variables that are not local to a function, in order of declaration.
    #[inline]
    pub fn globals(&self) -> &[Var] {
        &self.globals
    }

    /// Removes globals, which nothing may use any more, also from the entry points' interfaces.
    pub fn retain_globals(&mut self, mut keep: impl FnMut(Var, &Variable) -> bool) {
        let mut removed = Vec::new();
        self.globals.retain(|&var| {
            let kept = keep(var, &self.variables[var.index()].variable);
            removed.extend((!kept).then_some(var));
            kept
        });
        removed.sort_unstable();
        for entry in &mut self.entry_points {
            entry.interface.retain(|var| removed.binary_search(var).is_err());
        }
    }

    #[inline(always)]
    fn address_type_for(&mut self, variable: &Variable) -> Type {
        let pointee = if variable.untyped { Type::VOID } else { variable.ty };
        self.pointer_type(PointerType {
            pointee,
            modes: variable.mode,
            stride: variable.address_stride,
        })
    }
}
