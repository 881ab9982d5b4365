//! The checker. The parser calls one of its methods for each construct, and gets a part of the typed
//! [tree](crate::tree) or an error. Whatever it lets pass, the builder can build.

mod access;
mod assign;
mod atomic;
mod block;
mod built_in_call;
mod call;
mod constant;
mod construct;
mod convert;
mod feedback;
mod finish;
mod function;
mod identifier;
mod interface;
mod operator;
mod precise;
mod precision;
mod qualifier;
mod scope;
mod setting;
mod statement;
mod type_specifier;
mod variable;

use std::cell::Cell;

use bumpalo::Bump;
use rnir_ir::{Module, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub use construct::Initializer;
pub use function::Nesting;
pub use statement::Attribute;
pub use type_specifier::Declarator;

use crate::dialect::{Dialect, Need};
use crate::names::Symbol;
use crate::options::Options;
use crate::preprocess::{Directive, Effect, Unit};
use crate::qualifiers::{Marks, Precision};
use crate::report::{Reports, Result};
use crate::token::Span;
use crate::tree::{Expr, ExprKind, FunctionId, Node, Program, Statement, VariableId};
use crate::types::{Contents, StructId, Ty, Types};

/// A name where it is written.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub symbol: Symbol,
    pub text: &'a str,
    pub span: Span,
}

pub struct Checker<'a, 'r> {
    arena: &'a Bump,
    unit: &'a Unit<'a>,
    options: &'a Options,
    pub reports: &'r mut Reports,
    pub program: Program<'a>,
    pub scopes: scope::Scopes,
    /// The position of each member of each struct.
    fields: FxHashMap<(StructId, Symbol), u32>,
    overloads: FxHashMap<Symbol, function::Overloads<'a>>,
    built_ins: identifier::BuiltIns,
    interface: interface::Interface,
    defaults: setting::Defaults<'a>,
    /// The function whose body is being read.
    pub function: Option<function::Current>,
    /// The statements of the open blocks, the innermost last.
    pub statements: Vec<Statement<'a>>,
    /// Names in code that had an error. If one is undeclared later, that is no news.
    pub doubtful: FxHashSet<Symbol>,
    spec_ids: FxHashSet<u32>,
    /// What the initializers of globals call, and where.
    initializer_calls: Vec<(FunctionId, Span)>,
    /// The resources that wait for a binding, each with a function that names it, if it is not an initializer.
    resource_uses: Vec<(Option<FunctionId>, VariableId)>,
    /// How many of the two calls of the interlock have come.
    interlock_calls: u32,
    has_precise: bool,
    is_all_invariant: bool,
}

impl<'a, 'r> Checker<'a, 'r> {
    pub fn new(
        arena: &'a Bump,
        unit: &'a Unit<'a>,
        options: &'a Options,
        reports: &'r mut Reports,
        dialect: Dialect,
    ) -> Self {
        let mut types = Types::default();
        (types.spirv, types.uses_storage_buffer_class) = (dialect.spirv, dialect.spirv >= 3);
        let program = Program {
            module: Module::new(),
            types,
            dialect,
            variables: Vec::new(),
            functions: Vec::new(),
            main: None,
            initializers: Vec::new(),
            settings: Vec::new(),
            workgroup_size: None,
            payloads: FxHashMap::default(),
            has_streams: false,
            feedback_strides: [None; 4],
        };
        Self {
            arena,
            unit,
            options,
            reports,
            program,
            scopes: scope::Scopes::new(unit.names.count()),
            fields: FxHashMap::default(),
            overloads: FxHashMap::default(),
            built_ins: Default::default(),
            interface: Default::default(),
            defaults: Default::default(),
            function: None,
            statements: Vec::new(),
            doubtful: FxHashSet::default(),
            spec_ids: FxHashSet::default(),
            initializer_calls: Vec::new(),
            resource_uses: Vec::new(),
            interlock_calls: 0,
            has_precise: false,
            is_all_invariant: false,
        }
    }

    pub fn obey(&mut self, directive: &Directive) {
        let Program { dialect, types, .. } = &mut self.program;
        match directive.effect {
            Effect::Enable(extensions) => dialect.extensions |= extensions,
            Effect::Disable(extensions) => dialect.extensions &= !extensions,
            Effect::InvariantAll => self.is_all_invariant = true,
            Effect::UseStorageBuffer => types.uses_storage_buffer_class = true,
            Effect::UseVulkanMemoryModel => types.uses_vulkan_memory_model = true,
            Effect::Nothing => {}
        }
    }

    #[inline]
    pub fn dialect(&self) -> &Dialect {
        &self.program.dialect
    }

    #[inline]
    fn types(&self) -> &Types<'a> {
        &self.program.types
    }

    fn show(&self, ty: Ty) -> impl std::fmt::Display {
        self.program.types.show(ty)
    }

    fn spelling(&self, span: Span) -> &'a str {
        self.unit.spelling(self.unit.tokens[span.first as usize])
    }

    /// An expression that is non-uniform if any of its operands is.
    fn node(&self, kind: ExprKind<'a>, ty: Ty, span: Span, precision: Precision) -> Node<'a> {
        self.marked_node(kind, ty, span, precision, Marks::empty())
    }

    fn marked_node(
        &self,
        kind: ExprKind<'a>,
        ty: Ty,
        span: Span,
        precision: Precision,
        mut marks: Marks,
    ) -> Node<'a> {
        let (is_alu, mut depth) = (|kind| matches!(kind, ExprKind::Alu { .. }), 0);
        for (position, operand) in kind.operands().into_iter().enumerate() {
            let is_chained = position == 0 && is_alu(kind) && is_alu(operand.kind);
            depth = depth.max(operand.depth.saturating_add(u16::from(!is_chained)));
            marks |= operand.marks & Marks::NON_UNIFORM;
        }
        let (precision, is_exact) = (Cell::new(precision), Cell::new(false));
        self.arena.alloc(Expr { kind, ty, span, marks, depth, precision, is_exact })
    }

    fn constant_node(&self, value: Value, ty: Ty, span: Span, precision: Precision) -> Node<'a> {
        self.node(ExprKind::Constant(value), ty, span, precision)
    }

    fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    /// An error unless an expression has a value that can be read.
    #[inline]
    fn readable(&self, expr: Node<'a>) -> Result {
        if matches!(expr.ty, Ty::Number(_)) {
            return Ok(());
        }
        let (span, summary) = (expr.span, self.types().summary(expr.ty));
        ensure!(expr.ty != Ty::Void, span, "this has no value");
        ensure!(expr.ty != Ty::String, span, "only `debugPrintfEXT` takes a string");
        ensure!(self.types().block(expr.ty).is_none(), span, "a whole block is no value");
        ensure!(!summary.contents.contains(Contents::UNSIZED), span, "this array has no size");

        self.fits_a_value(expr.ty, span)
    }

    /// As [`readable`](Self::readable), and an error too if it is `writeonly`.
    #[inline]
    fn operand(&self, expr: Node<'a>) -> Result {
        let is_readable = !expr.marks.contains(Marks::WRITE_ONLY) || expr.is_behind_reference();
        ensure!(is_readable, expr.span, "this is `writeonly`");
        self.readable(expr)
    }

    /// Warns of a `writeonly` value that is read where glslang overlooks it, and shaders have come to.
    #[inline]
    fn warn_if_write_only(&mut self, expr: Node<'a>) {
        if expr.marks.contains(Marks::WRITE_ONLY) && !expr.ty.is_opaque() {
            self.reports
                .add(error!(expr.span, "this is read, although it is `writeonly`").warning());
        }
    }

    fn fits_a_value(&self, ty: Ty, span: Span) -> Result {
        let (scalars, limit) = (self.types().summary(ty).scalars, crate::limits::VALUE_SCALARS);
        ensure!(scalars <= limit, span, "`{}` has more than {limit} scalars", self.show(ty));
        Ok(())
    }

    /// An error if a type has 8- or 16-bit numbers that the shader may only load and store.
    #[inline]
    fn computable(&self, ty: Ty, span: Span) -> Result {
        const NEEDS: [(Contents, Need); 3] = [
            (Contents::INT8, Need::INT8),
            (Contents::INT16, Need::INT16),
            (Contents::FLOAT16, Need::FLOAT16),
        ];
        let contents = self.types().summary(ty).contents;
        if contents.intersects(Contents::NARROW) {
            for (_, need) in NEEDS.into_iter().filter(|row| contents.contains(row.0)) {
                self.dialect().require(
                    need,
                    span,
                    format_args!("computing with `{}`", self.show(ty)),
                )?;
            }
        }
        Ok(())
    }
}
