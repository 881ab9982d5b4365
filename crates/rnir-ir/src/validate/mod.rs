//! The validator: what every pass, writer and interpreter may take for granted.
//!
//! It visits each instruction, type and constant once, and recurses only through types and
//! constants, as deep as [`Limits::type_depth`](crate::Limits) allows.

/// Fails the check with a message.
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::validate::ValidationError::new(format_args!($($message)+)))
    };
}

/// Fails the check with a message unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            bail!($($message)+);
        }
    };
}

mod control;
mod copy;
mod declarations;
mod error;
mod generic;
mod graphs;
mod instruction;
mod intrinsic;
mod scope;
mod tex;
mod types;

pub use error::ValidationError;
use rustc_hash::FxHashSet;

use crate::analysis::CallGraph;
use crate::print::Item;
use crate::{Code, Module, Operand, Type, Value, Var};

type Check<T = ()> = Result<T, ValidationError>;

impl Module {
    /// Checks every invariant of the IR, within the module's [`limits`](Self::limits).
    ///
    /// ```
    /// # use rnir_ir as rnir;
    /// use rnir::{Function, Module, Op, Type};
    ///
    /// let mut module = Module::new();
    /// let id = module.add_function(Function::new([Type::VEC2], Type::F32));
    /// let mut b = module.build(id);
    /// let (end, vector) = (b.terminator(b.root()), b.param(0));
    /// b.rewrite(end, Op::Return, &[vector]);
    /// drop(b);
    /// let error = module.validate().unwrap_err();
    /// assert_eq!(error.to_string(), "in @0, `return %0`: the result must be f32, but is f32x2");
    /// ```
    pub fn validate(&self) -> Result<(), ValidationError> {
        Validator::new().validate(self)
    }
}

/// The validator's memory, to use again, and its checks one by one, for a reader to call as it decodes.
///
/// A reader [resets](Self::reset) it, gives it each instruction with
/// [`check_instruction`](Self::check_instruction), and ends with [`finish`](Self::finish): together
/// they check all that [`validate`](Self::validate) does. The checks of declarations only tell of a
/// fault sooner. Their errors quote nothing, since the reader knows the place better.
#[derive(Clone, Debug, Default)]
pub struct Validator {
    types: Vec<types::Checked>,
    constants: Vec<types::Checked>,
    /// For each generic instruction, a bit for each place where it was found right.
    generics: Vec<u8>,
    /// Structs behind pointers. They wait, since a struct may point to itself.
    pointed_to: Vec<Type>,
    /// Globals and functions that operands name, perhaps ahead of their declarations.
    mentioned: Vec<Operand>,
    /// Pairs of types that differ only in layout and identity.
    alike: FxHashSet<(Type, Type)>,
    /// The list that each variable is in.
    homes: Vec<declarations::Home>,
    /// Who may run whom, in the order of the callers.
    calls: CallGraph,
    scopes: scope::Scopes,
    /// Whether the caller answers for the scope of every argument.
    trusts_scopes: bool,
    frames: Vec<control::Frame>,
    words: Vec<u32>,
    literals: Vec<u64>,
}

impl Validator {
    /// A validator that has allocated nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`Module::validate`].
    pub fn validate(&mut self, module: &Module) -> Result<(), ValidationError> {
        self.reset();
        self.module::<true>(module)
    }

    /// Forgets the module that it has been checking.
    pub fn reset(&mut self) {
        self.types.clear();
        self.constants.clear();
        self.generics.clear();
        self.pointed_to.clear();
        self.mentioned.clear();
        self.alike.clear();
    }

    /// Checks a type and its parts, once. A struct behind a pointer waits for [`finish`](Self::finish).
    #[inline]
    pub fn check_type(&mut self, module: &Module, ty: Type) -> Result<(), ValidationError> {
        self.ty(module, ty, 0).map(drop)
    }

    /// Checks a constant, its type and its parts, once.
    #[inline]
    pub fn check_constant(&mut self, module: &Module, value: Value) -> Result<(), ValidationError> {
        self.constant(module, value, 0).map(drop)
    }

    /// Checks a variable's type, mode, initializer and attributes.
    pub fn check_variable(&mut self, module: &Module, var: Var) -> Result<(), ValidationError> {
        self.variable(module, var)
    }

    /// Checks an instruction's type, flags, fields and the shapes of its arguments, which have been
    /// checked themselves. Scope, jumps, phis and returns are left to [`finish`](Self::finish).
    #[inline]
    pub fn check_instruction(&mut self, code: Code, inst: Value) -> Result<(), ValidationError> {
        self.instruction(code, inst)
    }

    /// Checks all of a module but the instructions that are neither phis nor control flow.
    pub fn finish(&mut self, module: &Module) -> Result<(), ValidationError> {
        self.module::<false>(module)
    }

    /// As [`finish`](Self::finish), for a reader that can only make well-scoped code: each argument
    /// is visible where it is used and has a result, and none is a register or has a wildcard.
    pub fn finish_structure(&mut self, module: &Module) -> Result<(), ValidationError> {
        self.trusts_scopes = true;
        let outcome = self.finish(module);
        self.trusts_scopes = false;
        outcome
    }

    /// Checks the cases and the control mask of a construct that has been checked as an instruction.
    pub fn check_construct(&mut self, code: Code, construct: Value) -> Result<(), ValidationError> {
        self.construct_fields(code, construct)
    }

    /// As [`finish_structure`](Self::finish_structure), for a reader that also answers for every
    /// variable and for all control flow, and has met no call: the header, the signatures and the
    /// entry points are left.
    pub fn finish_outline(&mut self, module: &Module) -> Result<(), ValidationError> {
        self.header(module)?;
        self.trust_globals(module);
        self.calls.reset(module);
        module.functions().try_for_each(|id| self.signature(module, id))?;
        self.references(module)
    }

    fn module<const INSTRUCTIONS: bool>(&mut self, module: &Module) -> Check {
        self.header(module)?;
        self.globals(module)?;
        self.calls.reset(module);
        for id in module.functions() {
            self.function::<INSTRUCTIONS>(module, id).map_err(|error| error.within(module, id))?;
        }
        self.references(module)
    }

    /// Checks what refers to functions and globals, and the structs that have waited.
    fn references(&mut self, module: &Module) -> Check {
        for (position, entry) in module.entry_points.iter().enumerate() {
            let checked = self.entry_point(module, entry);
            checked.map_err(|error| error.quoting(module, Item::EntryPoint(position)))?;
        }
        for entry in &module.graph_entry_points {
            self.graph_entry_point(module, entry)?;
        }
        self.call_graph(module)?;
        while let Some(ty) = self.pointed_to.pop() {
            self.check_type(module, ty).map_err(|error| error.quoting(module, Item::Type(ty)))?;
        }
        self.mentions(module)
    }
}

/// Checks that a value of type `found` can stand where `expected` is wanted.
#[inline]
fn expect_shape(
    module: &Module,
    what: impl std::fmt::Display,
    expected: Type,
    found: Type,
) -> Check {
    ensure!(
        expected.same_shape(found),
        "{what} must be {}, but is {}",
        module.type_text(expected),
        module.type_text(found)
    );
    Ok(())
}

/// Checks that `found` is of the kind of type that `holds` tested for.
#[inline]
fn expect_kind(
    module: &Module,
    what: impl std::fmt::Display,
    holds: bool,
    kind: &str,
    found: Type,
) -> Check {
    ensure!(holds, "{what} must be {kind}, but is {}", module.type_text(found));
    Ok(())
}

#[inline]
fn expect_count(found: usize, expected: usize) -> Check {
    let plural = if expected == 1 { "" } else { "s" };
    ensure!(found == expected, "expected {expected} argument{plural}, found {found}");
    Ok(())
}

#[inline]
fn is_integer(ty: Type) -> bool {
    ty.is_scalar() && ty.bits() > 1
}

/// Whether every bit that is set has a name.
#[inline]
fn is_known(flags: impl bitflags::Flags) -> bool {
    !flags.contains_unknown_bits()
}
