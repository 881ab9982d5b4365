//! The typed tree: what the checker hands to the builder.
//!
//! Every conversion is explicit, every overload is chosen and every constant expression is a
//! constant of the module. Each statement and expression keeps its span, and each block its
//! declarations, so a source's lines, scopes and names can be told from it.

use std::cell::Cell;

use rnir_ir::spv::{BuiltIn, Opcode};
use rnir_ir::{AluOp, Modes, Module, Swizzle, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::builtins::Operation;
use crate::dialect::Dialect;
use crate::qualifiers::{Key, LayoutEntry, Marks, Precision, Qualifiers};
use crate::token::Span;
use crate::types::{Ty, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

/// A global, local or parameter.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    /// Empty for a block without an instance name.
    pub name: &'a str,
    pub ty: Ty,
    pub qualifiers: Qualifiers<'a>,
    pub mode: Modes,
    pub built_in: Option<BuiltIn>,
    pub span: Span,
    /// The constant that a global starts as.
    pub initializer: Option<Value>,
    /// One more than the highest constant index, which sizes an implicit array.
    pub used_length: u32,
    pub is_used: bool,
    /// Whether it is written or indexed by a variable. A parameter that is neither needs no memory.
    pub needs_memory: bool,
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
    /// A built-in function works on the argument's own memory.
    InPlace,
}

#[derive(Clone, Copy)]
pub struct Parameter<'a> {
    pub ty: Ty,
    pub direction: Direction,
    pub qualifiers: Qualifiers<'a>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub parameters: &'a [Parameter<'a>],
    pub result: Ty,
    /// Those of the result.
    pub qualifiers: Qualifiers<'a>,
    pub span: Span,
    pub body: Option<Body<'a>>,
    /// What it calls, and where.
    pub calls: Vec<(FunctionId, Span)>,
}

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub parameters: &'a [VariableId],
    pub statements: &'a [Statement<'a>],
    /// From its opening brace to its closing one.
    pub span: Span,
}

pub type Node<'a> = &'a Expr<'a>;

pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Ty,
    pub span: Span,
    /// The memory qualifiers of what it names, and whether it is non-uniform.
    pub marks: Marks,
    /// The levels that a walk recurses through. See [`ExprKind::Alu`].
    pub depth: u16,
    /// While it is [`Precision::None`], what the expression is used in may still set it.
    pub precision: Cell<Precision>,
    /// Whether it contributes to something `precise`.
    pub is_exact: Cell<bool>,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    /// A constant of the module, which may depend on specialization.
    Constant(Value),
    Variable(VariableId),
    /// A member of a struct or block, or of the block that a reference points to.
    Member(Node<'a>, u32),
    Index(Node<'a>, Node<'a>),
    /// Components of a vector, which is itself no swizzle.
    Swizzle(Node<'a>, Swizzle),
    /// An ALU operation. A scalar serves every component, and a per-component opcode works on
    /// matrices and cooperative matrices too. If `is_reversed`, the opcode takes the operands
    /// from the last to the first; they are evaluated from the first either way.
    ///
    /// A long sum is a long chain of first operands, so walks follow those in a loop.
    Alu {
        op: AluOp,
        operands: &'a [Node<'a>],
        is_reversed: bool,
    },
    /// The operand as another type of the same shape, or an address as another kind of address.
    Convert(Node<'a>),
    /// A vector or matrix from the components of the operands, as GLSL's constructors take them, a
    /// struct or array from its parts, or a cooperative matrix from a scalar.
    Construct(&'a [Node<'a>]),
    /// A texture with a sampler.
    Combine(Node<'a>, Node<'a>),
    /// Whether two values that are no scalars are equal in all parts, or differ in some.
    Equal {
        operands: [Node<'a>; 2],
        is_negated: bool,
    },
    /// `&&` or `||`. The second operand is evaluated only if the first does not decide.
    ShortCircuit {
        operands: [Node<'a>; 2],
        is_or: bool,
    },
    Conditional(Node<'a>, Node<'a>, Node<'a>),
    Assign(Node<'a>, Node<'a>),
    /// A compound assignment, increment or decrement. Its `value` contains one `Previous`.
    Update {
        target: Node<'a>,
        value: Node<'a>,
        gives_previous: bool,
    },
    /// What the target of the innermost `Update` holds. It is read after the other operand.
    Previous,
    Sequence(&'a [Node<'a>]),
    /// An argument that is written may have another type than its parameter.
    Call(FunctionId, &'a [Node<'a>]),
    BuiltIn(&'a Operation, &'a [Node<'a>]),
    /// The length of a runtime array.
    Length(Node<'a>),
    /// `nonuniformEXT(...)`.
    NonUniform(Node<'a>),
    String(&'a str),
}

impl<'a> ExprKind<'a> {
    /// The operands in the order of their evaluation.
    pub fn operands(&self) -> SmallVec<[Node<'a>; 4]> {
        use ExprKind::*;
        match *self {
            Constant(_) | Variable(_) | Previous | String(_) => SmallVec::new(),
            Member(a, _) | Swizzle(a, _) | Convert(a) | Length(a) | NonUniform(a) => {
                SmallVec::from_slice(&[a])
            }
            Index(a, b) | Combine(a, b) | Assign(a, b) | Update { target: a, value: b, .. } => {
                SmallVec::from_slice(&[a, b])
            }
            Equal { operands, .. } | ShortCircuit { operands, .. } => {
                SmallVec::from_slice(&operands)
            }
            Conditional(a, b, c) => SmallVec::from_slice(&[a, b, c]),
            Alu { operands: all, .. } | Construct(all) | Sequence(all) => SmallVec::from_slice(all),
            Call(_, all) | BuiltIn(_, all) => SmallVec::from_slice(all),
        }
    }
}

impl<'a> Expr<'a> {
    pub fn constant(&self) -> Option<Value> {
        if let ExprKind::Constant(value) = self.kind { Some(value) } else { None }
    }

    /// What it is a member, an element or components of. A reference is followed no further.
    pub fn whole(&self) -> Option<Node<'a>> {
        match self.kind {
            ExprKind::Member(whole, _) if !matches!(whole.ty, Ty::Reference(_)) => Some(whole),
            ExprKind::Index(whole, _) | ExprKind::Swizzle(whole, _) => Some(whole),
            ExprKind::NonUniform(whole) if self.ty.number().is_none() => Some(whole),
            _ => None,
        }
    }

    /// The end of the chain of [`whole`](Self::whole).
    pub fn root(&self) -> &Self {
        let mut root = self;
        while let Some(whole) = root.whole() {
            root = whole;
        }
        root
    }

    /// The variable that it is, or is a part of.
    pub fn variable(&self) -> Option<VariableId> {
        if let ExprKind::Variable(id) = self.root().kind { Some(id) } else { None }
    }

    /// Whether it lies in what a reference points to.
    pub fn is_behind_reference(&self) -> bool {
        matches!(self.root().kind, ExprKind::Member(..))
    }
}

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub span: Span,
}

/// The control mask of an `if`, `switch` or loop with its parameters, as SPIR-V has them.
pub type Control<'a> = &'a [u32];

#[derive(Clone, Copy)]
pub enum StatementKind<'a> {
    Expression(Node<'a>),
    /// Where a local's scope starts. Its initializer is the assignment that follows.
    Declare(VariableId),
    /// A scope.
    Block(&'a [Statement<'a>]),
    If {
        condition: Node<'a>,
        arms: &'a [&'a [Statement<'a>]; 2],
        control: Control<'a>,
    },
    Loop(&'a Loop<'a>),
    Switch {
        selector: Node<'a>,
        cases: &'a [Case<'a>],
        control: Control<'a>,
    },
    Break,
    Continue,
    Return(Option<Node<'a>>),
    Discard,
    Demote,
    TerminateInvocation,
    /// An instruction of ray tracing that ends the invocation.
    EndRay(Opcode),
}

pub struct Loop<'a> {
    pub condition: Option<Node<'a>>,
    pub step: Option<Node<'a>>,
    pub body: &'a [Statement<'a>],
    /// False for `do`.
    pub tests_first: bool,
    pub control: Control<'a>,
}

/// Neighbouring labels of a `switch`, and the statements up to the next.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub labels: &'a [u64],
    pub is_default: bool,
    pub statements: &'a [Statement<'a>],
}

/// A checked shader.
pub struct Program<'a> {
    /// It has constants and their types so far, and nothing else.
    pub module: Module,
    pub types: Types<'a>,
    pub dialect: Dialect,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    pub main: Option<FunctionId>,
    /// The assignments that initialize globals, to run before `main`.
    pub initializers: Vec<Statement<'a>>,
    /// What layouts and attributes say of the shader as a whole.
    pub settings: Vec<LayoutEntry>,
    /// `gl_WorkGroupSize`, once something has needed it.
    pub workgroup_size: Option<Value>,
    /// Ray payloads and, under `true`, callable data, by location.
    pub payloads: FxHashMap<(bool, u32), VariableId>,
    /// Whether a geometry shader names a stream other than the first.
    pub has_streams: bool,
    /// The stride of each buffer, if the shader uses transform feedback.
    pub feedback_strides: [Option<u32>; 4],
}

impl Program<'_> {
    pub fn setting(&self, key: Key) -> Option<u32> {
        crate::qualifiers::Layout(&self.settings).get(key)
    }

    /// The variable that `traceRayEXT` or `executeCallableEXT` passes by its location.
    pub fn payload(&self, call: Opcode, location: u32) -> Option<VariableId> {
        self.payloads.get(&(call == Opcode::EXECUTE_CALLABLE_KHR, location)).copied()
    }

    /// Whether neighbouring invocations form quads, so that derivatives exist.
    pub fn has_derivatives(&self) -> bool {
        self.dialect.stage == rnir_ir::Stage::FRAGMENT || self.setting(Key::Derivatives).is_some()
    }
}

impl<'a> std::ops::Index<VariableId> for Program<'a> {
    type Output = Variable<'a>;

    fn index(&self, id: VariableId) -> &Variable<'a> {
        &self.variables[id.0 as usize]
    }
}

impl<'a> std::ops::IndexMut<VariableId> for Program<'a> {
    fn index_mut(&mut self, id: VariableId) -> &mut Variable<'a> {
        &mut self.variables[id.0 as usize]
    }
}

impl<'a> std::ops::Index<FunctionId> for Program<'a> {
    type Output = Function<'a>;

    fn index(&self, id: FunctionId) -> &Function<'a> {
        &self.functions[id.0 as usize]
    }
}

impl<'a> std::ops::IndexMut<FunctionId> for Program<'a> {
    fn index_mut(&mut self, id: FunctionId) -> &mut Function<'a> {
        &mut self.functions[id.0 as usize]
    }
}

/// Where one scalar of a constructed vector or matrix comes from.
#[derive(Clone, Copy)]
pub enum Pick {
    /// A scalar of an operand, counted column by column.
    Lane {
        operand: usize,
        lane: u32,
    },
    Zero,
    One,
}

/// What each scalar of an [`ExprKind::Construct`] of a vector or matrix is, column by column.
pub fn picks(ty: rnir_ir::Type, operands: &[Node]) -> SmallVec<[Pick; 16]> {
    use crate::types::lane_count;
    let mut types = operands.iter().filter_map(|operand| operand.ty.number());
    let cells = (0..lane_count(ty)).map(|lane| (lane / ty.components(), lane % ty.components()));
    let first = |lane| Pick::Lane { operand: 0, lane };
    match (types.clone().next(), operands.len()) {
        (Some(only), 1) if only.is_scalar() => cells
            .map(
                |(column, row)| if ty.is_matrix() && column != row { Pick::Zero } else { first(0) },
            )
            .collect(),
        (Some(only), 1) if only.is_matrix() && ty.is_matrix() => cells
            .map(|(column, row)| match column < only.columns() && row < only.components() {
                true => first(column * only.components() + row),
                false if column == row => Pick::One,
                false => Pick::Zero,
            })
            .collect(),
        _ => (types.by_ref().enumerate())
            .flat_map(|(operand, ty)| {
                (0..lane_count(ty)).map(move |lane| Pick::Lane { operand, lane })
            })
            .take(lane_count(ty) as usize)
            .collect(),
    }
}
