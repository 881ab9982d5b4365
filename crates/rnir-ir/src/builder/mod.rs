//! The builder: a cursor in one function, and the methods that make instructions there.

mod alu;
mod arg;
mod arms;
mod composite;
mod control;
mod convert;
mod declare;
mod intrinsic;
mod jump;
mod literal;
mod macros;
mod memory;
mod pass;
mod shader;
mod tex;

use std::ops::{Deref, DerefMut};

pub use arg::{Arg, Sources};
pub use arms::{Arm, Phis};
pub use convert::{Comparison, Rounding};
use literal::Spellings;
pub use pass::Rewrite;

use crate::body::typed_accessors;
use crate::{Body, Code, Cursor, Flags, FunctionId, Location, LocationId, Module, Op, Type, Value};

/// Makes instructions at a cursor in one function. It derefs to that function's [`Body`].
///
/// It holds the body until it is dropped, so meanwhile the module shows the function without one.
/// A method that is given values of the wrong shape panics, and says what it expected.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{Module, Stage, Type};
///
/// let module = Module::build_shader(Stage::FRAGMENT, "fade", |b| {
///     let (color, target) = (b.input("color", Type::VEC4, 0), b.output("target", Type::VEC4, 0));
///     let color = b.load(color);
///     let faded = b.fmul(color.swizzle("rgb"), 0.5);
///     let opaque = b.concat(faded, 1.0);
///     b.store(target, opaque);
/// });
/// assert_eq!(module.globals().len(), 2);
/// ```
#[derive(Debug)]
pub struct Builder<'m> {
    module: &'m mut Module,
    function: FunctionId,
    body: Body,
    spellings: Spellings,
    /// Where the next instruction goes.
    pub cursor: Cursor,
    /// The float restrictions and other marks of each ALU instruction that it makes.
    pub alu_flags: Flags,
    /// Whether an ALU method whose sources are all constants gives a constant, and makes nothing.
    pub fold: bool,
    /// The source location of each instruction that it makes. Unknown fields are taken from the
    /// instruction that the cursor is beside.
    pub location: Location,
}

impl Module {
    /// A builder at the end of a function. One without a body gets a body that only returns.
    pub fn build(&mut self, id: FunctionId) -> Builder<'_> {
        let has_code = self.function(id).body.is_some();
        let spellings = Spellings::new(if has_code { self.constants().len() } else { 0 });
        let body = self.function_mut(id).body.take().unwrap_or_else(|| {
            let function = self.function(id);
            let (mut body, result) =
                (Body::new(function.params.iter().map(|param| param.ty)), function.result);
            let value = (!result.is_void()).then(|| self.undef(result));
            body.append(body.root(), Op::Return, Type::VOID, Flags::empty(), value.as_slice());
            body
        });
        let cursor = Cursor::End(body.root());
        Builder {
            module: self,
            function: id,
            body,
            spellings,
            cursor,
            alu_flags: Flags::empty(),
            fold: false,
            location: Location::default(),
        }
    }
}

impl Builder<'_> {
    /// The module.
    #[inline]
    pub fn module(&self) -> &Module {
        self.module
    }

    /// The module, to add types, constants and variables to.
    #[inline]
    pub fn module_mut(&mut self) -> &mut Module {
        self.module
    }

    /// The module and the body at once.
    #[inline]
    pub fn parts(&mut self) -> (&mut Module, &mut Body) {
        (self.module, &mut self.body)
    }

    /// The function that it builds.
    #[inline]
    pub fn function(&self) -> FunctionId {
        self.function
    }

    /// A view of the code.
    #[inline]
    pub fn code(&self) -> Code<'_> {
        Code::new(self.module, &self.body)
    }

    typed_accessors!();

    /// Makes any instruction at the cursor, without checking it.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        let inst = self.body.create(op, ty, flags, args);
        self.place(inst);
        inst
    }

    /// Puts a new instruction at the cursor, gives it a location, and moves the cursor past it.
    #[inline]
    pub fn place(&mut self, inst: Value) {
        self.body.insert(inst, self.cursor);
        let beside = match self.cursor {
            Cursor::Before(beside) | Cursor::After(beside) => Some(beside),
            Cursor::Start(_) | Cursor::End(_) => None,
        };
        let mut location = beside.map_or(LocationId::NONE, |beside| self.body.location_id(beside));
        if self.location != Location::default() {
            location =
                self.module.intern_location(self.location.or(self.module.location(location)));
        }
        self.body.set_location_id(inst, location);
        self.cursor = Cursor::After(inst);
    }

    /// Calls `build` with the cursor at the start of the function, and then puts the cursor back.
    /// If it was at the start, it is left after what was built.
    pub fn at_top<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let (cursor, root) = (self.cursor, self.root());
        let was_at_top = matches!(self.locate(cursor), (region, None, _) if region == root);
        self.cursor = Cursor::Start(root);
        let built = build(self);
        if !was_at_top {
            self.cursor = cursor;
        }
        built
    }

    /// Calls `build` with the cursor just after an instruction or phi, and makes what it returns
    /// stand for that value in every use but those that `build` makes. Returns the value's new id,
    /// which is also what `build` is given.
    ///
    /// A loop's continue region sees nothing that is built in its body, so it must not use a phi
    /// of the body that is wrapped.
    #[track_caller]
    pub fn wrap(&mut self, value: Value, build: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let inner = self.body.reissue(value);
        self.cursor = Cursor::After(inner);
        let outer = build(self, inner);
        let outer = self.imm_as(self.ty(inner), outer);
        self.body.replace(value, outer);
        inner
    }

    #[track_caller]
    fn expect_shapes(
        &self,
        what: &str,
        expected: impl Iterator<Item = Type> + Clone,
        values: &[Value],
    ) {
        let found = values.iter().map(|&value| self.ty(value));
        if !expected.clone().map(Type::shape).eq(found.clone().map(Type::shape)) {
            let list = |types: &mut dyn Iterator<Item = Type>| {
                types.map(|ty| self.type_text(ty)).collect::<Vec<_>>().join(", ")
            };
            let (expected, found) = (list(&mut { expected }), list(&mut { found }));
            panic!("expected {what} of the types ({expected}), found ({found})");
        }
        for (ty, &value) in expected.zip(values) {
            self.check_spelling(ty, value);
        }
    }

    /// A type as the text spells it, for a message.
    #[cold]
    pub(crate) fn type_text(&self, ty: Type) -> String {
        self.module.type_text(ty)
    }
}

impl Deref for Builder<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        &self.body
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Body {
        &mut self.body
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        if self.module.has_function(self.function) {
            self.module.function_mut(self.function).body =
                Some(std::mem::replace(&mut self.body, Body::hollow()));
        }
    }
}
