//! Literals and names as expressions. A built-in variable is declared when it is first named.

use rnir_ir::spv::BuiltIn;
use rnir_ir::{AluOp, Modes, Type};
use rustc_hash::FxHashMap;

use super::scope::Entity;
use super::{Checker, Name};
use crate::builtins::variables::{self, BLOCKS, Block, Row};
use crate::builtins::{self, constants};
use crate::dialect::{Need, stages};
use crate::keyword::{COMMON_KEYWORDS, keyword};
use crate::literal;
use crate::names::most_similar;
use crate::qualifiers::{Key, Layout, LayoutEntry, Marks, Precision, Qualifiers, Storage};
use crate::report::{Report, Result};
use crate::token::Span;
use crate::tree::{ExprKind, Node, Variable, VariableId};
use crate::types::{Field, Size, Ty};

/// The built-in variables that have been declared so far.
#[derive(Default)]
pub struct BuiltIns {
    /// Some have several names.
    variables: FxHashMap<(BuiltIn, Storage), VariableId>,
    /// By position in [`BLOCKS`].
    pub blocks: [Option<VariableId>; 5],
}

impl<'a> Checker<'a, '_> {
    pub fn number(&mut self, text: &str, span: Span) -> Result<Node<'a>> {
        let (ty, bits) =
            literal::number(text).map_err(|why| error!(span, "`{text}` is no number").note(why))?;
        let need = match (ty.bits(), ty.base() == rnir_ir::BaseType::Float) {
            (16, true) => Need::FLOAT16,
            (16, false) => Need::INT16,
            (64, true) => Need::DOUBLE.or(Need::FLOAT64.extensions()),
            (64, false) => Need::INT64,
            _ => Need::NOTHING,
        };
        self.dialect().require(need, span, "this suffix")?;
        Ok(self.scalar(ty, bits, span))
    }

    pub fn scalar(&mut self, ty: Type, bits: u64, span: Span) -> Node<'a> {
        let value = self.program.module.const_bits(ty, &[bits]);
        self.constant_node(value, ty.into(), span, Precision::None)
    }

    pub fn string(&self, text: &str, span: Span) -> Result<Node<'a>> {
        ensure!(!text.contains('\0'), span, "a string cannot hold the character U+0000");
        let kind = ExprKind::String(self.arena.alloc_str(text));
        Ok(self.node(kind, Ty::String, span, Precision::None))
    }

    pub fn identifier(&mut self, name: Name<'a>) -> Result<Node<'a>> {
        let Name { text, span, .. } = name;
        match self.entity(name)? {
            Entity::Variable(id)
                if text.ends_with("3x4EXT") && self.program[id].built_in.is_some() =>
            {
                let (matrix, ty) = (self.variable(id, span), Type::matrix(Type::VEC4, 3));
                Ok(self.alu(AluOp::Transpose, ty.into(), &[matrix], span))
            }
            Entity::Variable(id) => Ok(self.variable(id, span)),
            Entity::Member(id, position) => {
                let block = self.variable(id, span);
                Ok(self.field(block, position, span))
            }
            Entity::Constant(value, ty, precision) => {
                Ok(self.constant_node(value, ty, span, precision))
            }
            Entity::Type(_) => bail!(span, "`{text}` is a type, and not a value"),
            Entity::Functions => bail!(span, "`{text}` is a function, and not a value"),
            Entity::Block => Err(error!(span, "`{text}` is the name of a block, and not a value")
                .help("use the name of its instance, or that of a member if it has none")),
        }
    }

    pub(super) fn variable(&mut self, id: VariableId, span: Span) -> Node<'a> {
        self.program[id].is_used = true;
        let Variable { ty, qualifiers, mode, .. } = self.program[id];
        let mut marks = qualifiers.marks & (Marks::MEMORY | Marks::NON_UNIFORM | Marks::PRECISE);
        if self.options.auto_bind_uniforms
            && mode.intersects(Modes::UNIFORM | Modes::UBO | Modes::SSBO)
        {
            self.resource_uses.push((self.function.as_ref().map(|current| current.id), id));
        }
        if mode == Modes::SHARED {
            marks |= Marks::WORKGROUP_COHERENT;
        }
        // The qualifiers of a reference speak of what it points to, and it can still be changed.
        if matches!(self.types().innermost(ty), Ty::Reference(_)) {
            marks -= Marks::READ_ONLY | Marks::WRITE_ONLY;
        }
        self.marked_node(ExprKind::Variable(id), ty, span, qualifiers.precision, marks)
    }

    /// What a name means, as the shader declares it or as it is built in.
    #[inline]
    pub(super) fn entity(&mut self, name: Name<'a>) -> Result<Entity> {
        if let Some(binding) = self.scopes.get(name.symbol) {
            return Ok(binding.entity);
        }
        let entity = self.built_in(name)?.ok_or_else(|| self.undeclared(name, "name"))?;
        self.scopes.set_global(name.symbol, entity, name.span);
        Ok(entity)
    }

    /// The error for a name that means nothing. `kind` says what was expected of it.
    #[cold]
    pub fn undeclared(&self, name: Name, kind: &str) -> Report {
        let Name { symbol, text, span } = name;
        let report = match keyword(text) {
            Some((_, need)) => self.dialect().lack(need, span.into(), &format_args!("`{text}`")),
            None if self.doubtful.contains(&symbol) => error!(span, "there is no {kind} `{text}`"),
            None => {
                let names = self.unit.names.iter();
                let declared = names.filter(|&(symbol, _)| self.scopes.get(symbol).is_some());
                let blocks = BLOCKS.iter().flat_map(Block::names);
                let fixed = builtins::names().chain(blocks).chain(COMMON_KEYWORDS.iter().copied());
                let similar = most_similar(text, declared.map(|(_, text)| text))
                    .or_else(|| most_similar(text, fixed));
                error!(span, "there is no {kind} `{text}`").suggest(replacement(text).or(similar))
            }
        };
        if self.doubtful.contains(&symbol) { report.silent() } else { report }
    }

    #[inline(never)]
    fn built_in(&mut self, name: Name<'a>) -> Result<Option<Entity>> {
        let (dialect, Name { text, span, .. }) = (*self.dialect(), name);
        let what = format_args!("`{text}`");
        if !text.starts_with("gl_") {
            return Ok(None);
        }
        let has_name = |block: &Block| block.names().any(|known| known == text);
        if let Some(number) = BLOCKS.iter().position(|it| has_name(it) && dialect.is_in(it.stages))
        {
            let id = match self.built_ins.blocks[number] {
                Some(id) => id,
                None => self.declare_built_in_block(number, span)?,
            };
            let (Some(block), true) =
                (self.types().block(self.program[id].ty), BLOCKS[number].instance.is_empty())
            else {
                return Ok(Some(Entity::Variable(id)));
            };
            return match self.fields.get(&(block, name.symbol)) {
                Some(&position) => Ok(Some(Entity::Member(id, position))),
                None => bail!(span, "this shader's `gl_PerVertex` has no `{text}`"),
            };
        }
        if let Some(rows) = variables::find(text) {
            let row = rows.iter().find(|row| dialect.is_in(row.need.stages));
            let stages = rows.iter().fold(0, |all, row| all | row.need.stages);
            dialect.require(row.map_or(Need::stage(stages), |row| row.need), span, what)?;
            return row
                .map(|row| self.built_in_variable(row, name).map(Entity::Variable))
                .transpose();
        }
        if let Some([row]) = constants::find(text) {
            dialect.require(row.need, span, what)?;
            let lanes = row.lanes.map(|lane| lane as u64);
            let value =
                self.program.module.const_bits(row.ty, &lanes[..row.ty.components() as usize]);
            let precision =
                if row.is_limit && dialect.is_es { Precision::Medium } else { Precision::None };
            return Ok(Some(Entity::Constant(value, row.ty.into(), precision)));
        }
        if matches!(text, "gl_FragColor" | "gl_FragData") {
            return self.old_color_output(name).map(|id| Some(Entity::Variable(id)));
        }
        if text == "gl_WorkGroupSize" {
            let (value, ty) = (self.workgroup_size(span)?, Type::U32.with_components(3));
            return Ok(Some(Entity::Constant(value, ty.into(), Precision::High)));
        }
        match BLOCKS.iter().filter(|block| has_name(block)).fold(0, |all, block| all | block.stages)
        {
            0 => Ok(None),
            stages => Err(dialect.lack(Need::stage(stages), span.into(), &what)),
        }
    }

    /// `gl_FragColor` or `gl_FragData`, which are ordinary outputs from location 0 on.
    fn old_color_output(&mut self, name: Name<'a>) -> Result<VariableId> {
        let Name { text, span, .. } = name;
        self.dialect().require(Need::stage(stages::FRAGMENT), span, format_args!("`{text}`"))?;
        if self.dialect().is_es || self.dialect().version >= 420 {
            return Err(error!(span, "this version of GLSL has no `{text}`")
                .help("declare `layout(location = 0) out vec4 color;`"));
        }
        let mut ty = Ty::Number(Type::VEC4);
        if text == "gl_FragData" {
            ty = self.program.types.array_of(ty, Size::Known(32));
        }
        let layout = Layout(self.list(&[LayoutEntry { key: Key::Location, value: 0, span }]));
        let qualifiers = Qualifiers { storage: Storage::Out, layout, ..Qualifiers::default() };
        let id = self.add_variable(text, ty, qualifiers, span);
        self.join_interface(id).map(|()| id)
    }

    /// A built-in variable as a member, which is also all that a variable needs to know.
    pub(super) fn built_in_field(&mut self, name: &'a str, row: &Row, span: Span) -> Field<'a> {
        let ty = match row.array {
            Some(size) => self.program.types.array_of(row.ty.into(), size),
            None => row.ty.into(),
        };
        let precision = if self.dialect().is_es || row.is_always_relaxed {
            row.es_precision
        } else {
            Precision::High
        };
        let precision = self.precision_for(ty, precision);
        let qualifiers = Qualifiers {
            storage: row.storage,
            precision,
            marks: row.marks,
            ..Qualifiers::default()
        };
        Field { name, ty, qualifiers, built_in: Some(row.built_in), span, used_length: 0 }
    }

    fn built_in_variable(&mut self, row: &Row, name: Name<'a>) -> Result<VariableId> {
        if let Some(&id) = self.built_ins.variables.get(&(row.built_in, row.storage)) {
            return Ok(id);
        }
        let field = self.built_in_field(name.text, row, name.span);
        let id = self.add_variable(name.text, field.ty, field.qualifiers, name.span);
        self.program[id].built_in = field.built_in;
        self.built_ins.variables.insert((row.built_in, row.storage), id);
        self.size_by_layout(id)?;
        Ok(id)
    }

    fn declare_built_in_block(&mut self, number: usize, span: Span) -> Result<VariableId> {
        let (block, dialect) = (&BLOCKS[number], *self.dialect());
        let rows = block.members.iter().filter(|(_, row)| dialect.has(row.need));
        let fields = rows.map(|(name, row)| self.built_in_field(name, row, span)).collect();
        let qualifiers = Qualifiers { storage: block.storage, ..Qualifiers::default() };
        self.add_built_in_block(number, qualifiers, fields, Size::Implicit, span)
    }

    /// Declares a built-in block with some of its members. `size` is that of its array, if it is one.
    pub(super) fn add_built_in_block(
        &mut self,
        number: usize,
        mut qualifiers: Qualifiers<'a>,
        mut fields: Vec<Field<'a>>,
        size: Size,
        span: Span,
    ) -> Result<VariableId> {
        let block = &BLOCKS[number];
        qualifiers.marks |= block.marks;
        for field in &mut fields {
            field.qualifiers.storage = block.storage;
            field.qualifiers.marks |= qualifiers.marks;
        }
        let mut ty = Ty::Struct(self.add_struct(block.name, Some(qualifiers), fields)?);
        if !block.instance.is_empty() {
            ty = self.program.types.array_of(ty, size);
        }
        let id = self.add_variable(block.instance, ty, qualifiers, span);
        self.built_ins.blocks[number] = Some(id);
        self.size_by_layout(id)?;
        Ok(id)
    }
}

/// What Vulkan has in place of a name from OpenGL.
fn replacement(name: &str) -> Option<&'static str> {
    match name {
        "gl_VertexID" => Some("gl_VertexIndex"),
        "texture2DLod" | "textureCubeLod" => Some("textureLod"),
        "texture2DProj" => Some("textureProj"),
        _ => None,
    }
}
