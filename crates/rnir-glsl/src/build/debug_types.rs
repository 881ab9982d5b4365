//! GLSL's types as a source debugger knows them.

use rnir_ir::DebugOperand::{self, Node, Number, Text};
use rnir_ir::spv::StorageClass;
use rnir_ir::{BaseType, DebugId, DebugOp, Module, Type};

use super::Shader;
use super::debug::{PUBLIC, add_node, text};
use crate::token::Span;
use crate::types::{Size, StructId, Ty};

/// How many references are followed. The next is described as a number, which also ends the cycle
/// of a linked list without the extension that forward references need.
const MAX_REFERENCES: u32 = 2;

/// The tags of a `DebugTypeComposite`.
const CLASS: DebugOperand = Number(0);
const STRUCTURE: DebugOperand = Number(1);

impl Shader<'_> {
    /// The node of a type that has been reached through so many `references`.
    pub(super) fn describe_type(
        &mut self,
        module: &mut Module,
        ty: Ty,
        references: u32,
    ) -> DebugOperand {
        if let Some(&id) = self.described.types.get(&ty) {
            return Node(id);
        }
        let id = match (ty, self.program.types.as_array(ty)) {
            (Ty::Void, _) => return DebugOperand::Type(Type::VOID),
            (Ty::Reference(_), _) if references == MAX_REFERENCES => {
                return self.describe_type(module, Type::U64.into(), references);
            }
            (Ty::Reference(block), _) => {
                let block = self.describe_type(module, Ty::Struct(block), references + 1);
                let class = Number(StorageClass::PHYSICAL_STORAGE_BUFFER.0);
                add_node(module, DebugOp::TYPE_POINTER, [block, class, Number(0)])
            }
            (Ty::Number(number), _) => self.describe_number(module, number),
            (Ty::Struct(id), _) => self.describe_struct(module, id, references),
            (_, Some(array)) => {
                let element = self.describe_type(module, array.element, references);
                let length = if let Size::Known(length) = array.size { length } else { 0 };
                add_node(module, DebugOp::TYPE_ARRAY, [element, Number(length)])
            }
            _ => {
                let name = self.program.types.show(ty).to_string();
                // The set marks an opaque type by this sign, and by having no size.
                let names = [text(module, &name), text(module, &format!("@{name}"))].map(Text);
                let [source, line, column] = self.position(module, Span::default());
                let unit = self.compilation_unit();
                let operands = [
                    names[0],
                    CLASS,
                    source,
                    line,
                    column,
                    unit,
                    names[1],
                    DebugOperand::None,
                    PUBLIC,
                ];
                add_node(module, DebugOp::TYPE_COMPOSITE, operands)
            }
        };
        self.described.types.insert(ty, id);
        Node(id)
    }

    fn describe_number(&mut self, module: &mut Module, ty: Type) -> DebugId {
        if ty.is_matrix() {
            let column = ty.component().with_components(ty.components());
            let column = self.describe_type(module, column.into(), 0);
            let is_column_major = DebugOperand::Constant(module.const_bool(true));
            return add_node(
                module,
                DebugOp::TYPE_MATRIX,
                [column, Number(ty.columns()), is_column_major],
            );
        }
        if ty.is_vector() {
            let component = self.describe_type(module, ty.component().into(), 0);
            return add_node(module, DebugOp::TYPE_VECTOR, [component, Number(ty.components())]);
        }
        // DWARF's encodings, as the set numbers them.
        let (bits, encoding) = match ty.base() {
            BaseType::Bool => (32, 2),
            BaseType::Int => (ty.bits(), 4),
            BaseType::Uint => (ty.bits(), 6),
            _ => (ty.bits(), 3),
        };
        let name = text(module, &self.program.types.show(ty.into()).to_string());
        add_node(
            module,
            DebugOp::TYPE_BASIC,
            [Text(name), Number(bits), Number(encoding), Number(0)],
        )
    }

    /// Offsets and sizes are 0, as glslang has them: debuggers take them from the decorations.
    fn describe_struct(&mut self, module: &mut Module, id: StructId, references: u32) -> DebugId {
        let definition = &self.program.types[id];
        let (name, fields) = (Text(text(module, definition.name)), definition.fields.clone());
        let span = fields.first().map(|field| field.span).unwrap_or_default();
        let [source, line, column] = self.position(module, span);
        let unit = self.compilation_unit();
        let mut operands =
            vec![name, STRUCTURE, source, line, column, unit, name, Number(0), PUBLIC];
        for field in fields {
            let (name, ty) =
                (text(module, field.name), self.describe_type(module, field.ty, references));
            let [source, line, column] = self.position(module, field.span);
            let member = [Text(name), ty, source, line, column, Number(0), Number(0), PUBLIC];
            operands.push(Node(add_node(module, DebugOp::TYPE_MEMBER, member)));
        }
        add_node(module, DebugOp::TYPE_COMPOSITE, operands)
    }
}
