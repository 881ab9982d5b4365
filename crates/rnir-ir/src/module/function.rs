//! Functions.

use crate::{Annotation, Attributes, Body, Code, FunctionId, Module, Name, Type};

/// What the author asked of the inliner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Inlining {
    /// Nothing.
    #[default]
    Default,
    /// To inline the function.
    Always,
    /// To keep calls to it.
    Never,
}

/// A parameter of a function.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Param {
    /// The type.
    pub ty: Type,
    /// The qualifiers.
    pub attributes: Attributes,
}

impl Param {
    /// A parameter without qualifiers.
    pub fn new(ty: Type) -> Self {
        Self { ty, attributes: Attributes::default() }
    }
}

/// A function. No function calls itself, directly or not.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Function {
    /// The debug name.
    pub name: Option<Name>,
    /// The parameters.
    pub params: Vec<Param>,
    /// The type of the result, or [`Type::VOID`].
    pub result: Type,
    /// What the author asked of the inliner.
    pub inlining: Inlining,
    /// Any decorations, such as linkage.
    pub annotations: Vec<Annotation>,
    /// A function to run once, ahead of all invocations.
    pub preamble: Option<FunctionId>,
    /// The OpTypeGraphARM that makes it a data graph of SPV_ARM_graph. A graph takes and returns
    /// nothing, holds only generic instructions, and is never called.
    pub graph_type: Option<Type>,
    /// The code, unless the function is only declared or a builder has it.
    pub body: Option<Body>,
}

impl Function {
    /// A nameless function without a body.
    pub fn new(params: impl IntoIterator<Item = Type>, result: Type) -> Self {
        Self { params: params.into_iter().map(Param::new).collect(), result, ..Self::default() }
    }
}

/// Functions. Asking for one that was removed is a panic.
impl Module {
    /// Adds a function after the others.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(Some(function));
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// Removes a function, which nothing may refer to any more.
    pub fn remove_function(&mut self, id: FunctionId) -> Function {
        self.functions[id.index()].take().expect("the function was removed")
    }

    /// A function.
    #[inline]
    pub fn function(&self, id: FunctionId) -> &Function {
        self.functions[id.index()].as_ref().expect("the function was removed")
    }

    /// A function, to edit.
    #[inline]
    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        self.functions[id.index()].as_mut().expect("the function was removed")
    }

    /// Whether the function has not been removed.
    #[inline]
    pub fn has_function(&self, id: FunctionId) -> bool {
        matches!(self.functions.get(id.index()), Some(Some(_)))
    }

    /// The functions, in order of declaration.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        (0..self.functions.len() as u32).map(FunctionId).filter(|&id| self.has_function(id))
    }

    /// A number above every function's [`index`](FunctionId::index).
    #[inline]
    pub fn function_bound(&self) -> usize {
        self.functions.len()
    }

    /// A view of a function's code, if it has a body.
    #[inline]
    pub fn code(&self, id: FunctionId) -> Option<Code<'_>> {
        Some(Code::new(self, self.function(id).body.as_ref()?))
    }
}
