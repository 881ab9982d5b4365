//! The graph that describes the source.

use std::fmt;

use crate::spv::Opcode;
use crate::{DebugId, FunctionId, Location, Module, Name, Type, Value, Var};

/// The number of an instruction of `NonSemantic.Shader.DebugInfo` or `OpenCL.DebugInfo.100`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugOp(pub u32);

macro_rules! debug_ops {
    ($($number:literal $constant:ident $name:literal,)*) => {
        impl DebugOp {
            $(#[doc = concat!("`", $name, "`.")] pub const $constant: Self = Self($number);)*

            /// Its name in the specification, if rnir knows it.
            pub fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($number => Some($name),)*
                    _ => None,
                }
            }

            /// The instruction of that name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$constant),)*
                    _ => None,
                }
            }
        }
    };
}

// From the grammars of those sets, by the Khronos Group.
debug_ops! {
    0 INFO_NONE "DebugInfoNone",
    1 COMPILATION_UNIT "DebugCompilationUnit",
    2 TYPE_BASIC "DebugTypeBasic",
    3 TYPE_POINTER "DebugTypePointer",
    4 TYPE_QUALIFIER "DebugTypeQualifier",
    5 TYPE_ARRAY "DebugTypeArray",
    6 TYPE_VECTOR "DebugTypeVector",
    7 TYPEDEF "DebugTypedef",
    8 TYPE_FUNCTION "DebugTypeFunction",
    9 TYPE_ENUM "DebugTypeEnum",
    10 TYPE_COMPOSITE "DebugTypeComposite",
    11 TYPE_MEMBER "DebugTypeMember",
    12 TYPE_INHERITANCE "DebugTypeInheritance",
    13 TYPE_PTR_TO_MEMBER "DebugTypePtrToMember",
    14 TYPE_TEMPLATE "DebugTypeTemplate",
    15 TYPE_TEMPLATE_PARAMETER "DebugTypeTemplateParameter",
    16 TYPE_TEMPLATE_TEMPLATE_PARAMETER "DebugTypeTemplateTemplateParameter",
    17 TYPE_TEMPLATE_PARAMETER_PACK "DebugTypeTemplateParameterPack",
    18 GLOBAL_VARIABLE "DebugGlobalVariable",
    19 FUNCTION_DECLARATION "DebugFunctionDeclaration",
    20 FUNCTION "DebugFunction",
    21 LEXICAL_BLOCK "DebugLexicalBlock",
    22 LEXICAL_BLOCK_DISCRIMINATOR "DebugLexicalBlockDiscriminator",
    23 SCOPE "DebugScope",
    24 NO_SCOPE "DebugNoScope",
    25 INLINED_AT "DebugInlinedAt",
    26 LOCAL_VARIABLE "DebugLocalVariable",
    27 INLINED_VARIABLE "DebugInlinedVariable",
    28 DECLARE "DebugDeclare",
    29 VALUE "DebugValue",
    30 OPERATION "DebugOperation",
    31 EXPRESSION "DebugExpression",
    32 MACRO_DEF "DebugMacroDef",
    33 MACRO_UNDEF "DebugMacroUndef",
    34 IMPORTED_ENTITY "DebugImportedEntity",
    35 SOURCE "DebugSource",
    101 FUNCTION_DEFINITION "DebugFunctionDefinition",
    102 SOURCE_CONTINUED "DebugSourceContinued",
    103 LINE "DebugLine",
    104 NO_LINE "DebugNoLine",
    105 BUILD_IDENTIFIER "DebugBuildIdentifier",
    106 STORAGE_PATH "DebugStoragePath",
    107 ENTRY_POINT "DebugEntryPoint",
    108 TYPE_MATRIX "DebugTypeMatrix",
}

impl fmt::Display for DebugOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => self.0.fmt(f),
        }
    }
}

/// An operand of a [`DebugNode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugOperand {
    /// Nothing is known: `DebugInfoNone`.
    None,
    /// Another node, which may come later.
    Node(DebugId),
    /// A number that SPIR-V has as an unsigned 32-bit constant.
    Number(u32),
    /// A number that SPIR-V has in the instruction itself.
    Literal(u32),
    /// A string, of any length.
    Text(Name),
    /// A type of the IR. The debug sets name only void.
    Type(Type),
    /// Any other constant.
    Constant(Value),
    /// A global. It keeps nothing alive: once the variable is removed, it counts as `None`.
    Variable(Var),
    /// A function, which it does not keep alive either.
    Function(FunctionId),
}

/// One fact about the source, as the instruction that SPIR-V states it with.
///
/// Passes look into few of them, so what a later version of the set adds is carried too. One that
/// nothing refers to is [left out](super::LiveDebugNodes) when the module is written or stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DebugNode {
    /// The extended instruction set. Without one, `op` is the opcode of an OpSource, an
    /// OpSourceExtension or an OpModuleProcessed.
    pub set: Option<Name>,
    /// The instruction.
    pub op: DebugOp,
    /// Its operands. A source has all its text in one, and is continued where it is written.
    pub operands: Vec<DebugOperand>,
}

impl DebugNode {
    /// The set that Vulkan's debuggers read.
    pub const SHADER_SET: &str = "NonSemantic.Shader.DebugInfo.100";
    /// Its forerunner, which has some numbers as literals, and no lines of its own.
    pub const OPENCL_SET: &str = "OpenCL.DebugInfo.100";

    /// A node of a set.
    pub fn new(set: Name, op: DebugOp, operands: impl IntoIterator<Item = DebugOperand>) -> Self {
        Self { set: Some(set), op, operands: operands.into_iter().collect() }
    }

    /// A node for an instruction of SPIR-V itself.
    pub fn core(opcode: Opcode, operands: impl IntoIterator<Item = DebugOperand>) -> Self {
        Self { set: None, op: DebugOp(opcode.0.into()), operands: operands.into_iter().collect() }
    }

    /// Whether it can be written. A node of a set always can, and a core one if it has its operands.
    pub fn is_well_formed(&self) -> bool {
        use DebugOperand::{Literal, Text};
        let opcode = u16::try_from(self.op.0).ok().map(Opcode);
        self.set.is_some()
            || matches!(
                (opcode, &self.operands[..]),
                (Some(Opcode::SOURCE), [Literal(_), Literal(_), Text(_), Text(_)])
                    | (Some(Opcode::SOURCE_EXTENSION | Opcode::MODULE_PROCESSED), [Text(_)])
            )
    }

    /// Whether a set is one of the two above, in any version.
    pub fn is_debug_set(set: &str) -> bool {
        set.starts_with("NonSemantic.Shader.DebugInfo.") || set == Self::OPENCL_SET
    }

    /// An operand, if it is a node.
    pub fn node(&self, position: usize) -> Option<DebugId> {
        if let DebugOperand::Node(id) = *self.operands.get(position)? { Some(id) } else { None }
    }

    /// An operand, if it is a number of either kind.
    pub fn number(&self, position: usize) -> Option<u32> {
        match *self.operands.get(position)? {
            DebugOperand::Number(number) | DebugOperand::Literal(number) => Some(number),
            _ => None,
        }
    }

    /// An operand, if it is a string.
    pub fn text(&self, position: usize) -> Option<Name> {
        if let DebugOperand::Text(text) = *self.operands.get(position)? { Some(text) } else { None }
    }
}

/// Debug information.
impl Module {
    /// Adds a node. Equal ones stay apart, as two calls on one line must.
    pub fn add_debug_node(&mut self, node: DebugNode) -> DebugId {
        self.debug_nodes.push(node);
        DebugId(self.debug_nodes.len() as u32 - 1)
    }

    /// A node.
    pub fn debug_node(&self, id: DebugId) -> &DebugNode {
        &self.debug_nodes[id.index()]
    }

    /// A node, to edit: to give it operands that are made after it.
    pub fn debug_node_mut(&mut self, id: DebugId) -> &mut DebugNode {
        &mut self.debug_nodes[id.index()]
    }

    /// The node with this [index](DebugId::index), if there is one.
    pub fn debug_node_at(&self, index: u32) -> Option<DebugId> {
        ((index as usize) < self.debug_nodes.len()).then_some(DebugId(index))
    }

    /// Every node, oldest first.
    pub fn debug_nodes(&self) -> impl ExactSizeIterator<Item = DebugId> + use<> {
        (0..self.debug_nodes.len() as u32).map(DebugId)
    }

    /// Whether the module has more for a debugger than names and lines.
    #[inline]
    pub fn has_debug_info(&self) -> bool {
        !self.debug_nodes.is_empty()
    }

    /// What a node is, unless it is of another set than the debug ones.
    pub fn debug_op(&self, id: DebugId) -> Option<DebugOp> {
        let node = self.debug_node(id);
        node.set.is_some_and(|set| DebugNode::is_debug_set(self.text(set))).then_some(node.op)
    }

    /// The nodes of one kind, oldest first.
    pub fn debug_nodes_of(&self, op: DebugOp) -> impl Iterator<Item = DebugId> {
        let is_wanted =
            move |&id: &DebugId| self.debug_node(id).op == op && self.debug_op(id).is_some();
        self.debug_nodes().filter(is_wanted)
    }

    /// The `DebugInlinedAt` nodes of a location, from the innermost call out.
    pub fn inlined_calls(&self, location: Location) -> impl Iterator<Item = DebugId> {
        // An outer call is the older node, so this ends whatever a file says.
        let outer = |&call: &DebugId| self.debug_node(call).node(2).filter(|&outer| outer < call);
        std::iter::successors(location.inlined_at, outer)
    }

    /// The name of the source function that a scope lies in.
    pub fn source_function(&self, scope: DebugId) -> Option<&str> {
        let parent = |&scope: &DebugId| {
            let position = match self.debug_op(scope)? {
                DebugOp::LEXICAL_BLOCK => 3,
                DebugOp::LEXICAL_BLOCK_DISCRIMINATOR => 2,
                _ => return None,
            };
            self.debug_node(scope).node(position).filter(|&parent| parent < scope)
        };
        let outermost = std::iter::successors(Some(scope), parent).last()?;
        Some(self.text(self.debug_node(outermost).text(0)?))
    }

    /// The name of the file that a scope lies in.
    pub fn source_file(&self, scope: DebugId) -> Option<Name> {
        let position = if self.debug_op(scope)? == DebugOp::FUNCTION { 2 } else { 0 };
        self.debug_node(self.debug_node(scope).node(position)?).text(0)
    }

    /// The text of a source file, if the module holds it.
    pub fn source_text(&self, file: Name) -> Option<&str> {
        self.debug_nodes().find_map(|id| {
            let node = self.debug_node(id);
            let first = match self.debug_op(id) {
                Some(DebugOp::SOURCE) => 0,
                None if node.set.is_none() => 2,
                _ => return None,
            };
            Some(self.text(node.text(first + 1).filter(|_| node.text(first) == Some(file))?))
        })
    }
}
