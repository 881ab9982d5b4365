//! Assignments, increments and decrements, and what may be written.

use rnir_ir::spv::BuiltIn;
use rnir_ir::{BaseType, Modes, Stage};

use super::Checker;
use crate::qualifiers::Marks;
use crate::report::Result;
use crate::token::{Kind, Span};
use crate::tree::{ExprKind, Node, VariableId};
use crate::types::{Contents, Ty, one};

impl<'a> Checker<'a, '_> {
    /// An error unless an expression names memory that may be written.
    pub(super) fn writable(&mut self, target: Node<'a>) -> Result {
        let (span, ty) = (target.span, target.ty);
        if target.marks.contains(Marks::READ_ONLY) {
            // glslang overlooks the qualifiers behind a reference, and shaders have come to.
            ensure!(target.is_behind_reference(), span, "this is `readonly`");
            self.reports.add(error!(span, "this is written, although it is `readonly`").warning());
        }
        if !matches!(ty, Ty::Number(_)) {
            let is_whole = self.types().has(ty, Contents::OPAQUE | Contents::UNSIZED);
            let is_block = self.types().block(ty).is_some();
            ensure!(!is_whole && !is_block, span, "`{}` cannot be assigned to", self.show(ty));
            self.fits_a_value(ty, span)?;
        }
        let (mut part, mut outermost) = (target, target);
        while let Some(whole) = part.whole() {
            if let ExprKind::Swizzle(_, swizzle) = part.kind {
                let is_distinct = swizzle.mask().count_ones() == swizzle.len();
                ensure!(
                    is_distinct,
                    part.span,
                    "this names a component twice, so it cannot be written"
                );
            }
            (outermost, part) = (part, whole);
        }
        match part.kind {
            ExprKind::Member(..) => Ok(()),
            ExprKind::Variable(id) => self.writable_variable(id, outermost, span),
            ExprKind::Constant(_) => bail!(span, "a constant cannot be assigned to"),
            _ => bail!(span, "only a variable, or a part of one, can be assigned to"),
        }
    }

    /// `outermost` is the largest part of the variable on the way to what is written.
    fn writable_variable(&mut self, id: VariableId, outermost: Node<'a>, span: Span) -> Result {
        let (variable, stage) = (self.program[id], self.dialect().stage);
        let reason = match variable.mode {
            _ if variable.qualifiers.marks.contains(Marks::CONST) => "`const`",
            Modes::INPUT => "an input",
            mode if Modes::READ_ONLY.contains(mode) => "uniform",
            Modes::HIT_ATTRIBUTE if stage != Stage::INTERSECTION_KHR => {
                "written only by intersection shaders"
            }
            Modes::TASK_PAYLOAD if stage != Stage::TASK_EXT => "written only by task shaders",
            _ => "",
        };
        if !reason.is_empty() {
            let error = error!(span, "this cannot be assigned to, because it is {reason}");
            let is_declared = variable.built_in.is_none() && !variable.name.starts_with("gl_");
            return Err(if is_declared {
                error.note_at(variable.span, "it is declared here")
            } else {
                error
            });
        }
        if stage == Stage::TESSELLATION_CONTROL
            && self.is_per_vertex(id)
            && let ExprKind::Index(_, index) = outermost.kind
        {
            let built_in = index.variable().and_then(|id| self.program[id].built_in);
            let is_own = built_in == Some(BuiltIn::INVOCATION_ID);
            ensure!(is_own, index.span, "only the vertex at `gl_InvocationID` can be written");
        }
        self.program[id].needs_memory = true;
        Ok(())
    }

    /// `=`, or a compound assignment.
    pub fn assign(
        &mut self,
        operator: Kind,
        target: Node<'a>,
        value: Node<'a>,
    ) -> Result<Node<'a>> {
        self.writable(target)?;
        self.operand(value)?;
        let Some(binary) = operator.compound_operator() else {
            if !matches!(target.ty, Ty::Number(_)) {
                self.computable(target.ty, target.span)?;
            }
            return self.store(target, value);
        };
        self.readable(target)?;
        self.warn_if_write_only(target);
        let previous = self.previous(target);
        let result =
            self.binary(binary, previous, value).ok().filter(|result| result.ty == target.ty);
        self.computable(target.ty, target.span)?;
        let value = result.ok_or_else(|| self.misfit(operator, target, value))?;
        Ok(self.update(target, value, false))
    }

    /// Assigns to a target that is known to be writable, or that is being initialized.
    pub(super) fn store(&mut self, target: Node<'a>, value: Node<'a>) -> Result<Node<'a>> {
        let value = self.coerce(value, target.ty)?;
        let precision = self.share_precision(target.ty, &[target, value]);
        Ok(self.node(
            ExprKind::Assign(target, value),
            target.ty,
            target.span.to(value.span),
            precision,
        ))
    }

    /// `++` or `--`.
    pub fn step(
        &mut self,
        operator: Kind,
        target: Node<'a>,
        is_postfix: bool,
        span: Span,
    ) -> Result<Node<'a>> {
        self.writable(target)?;
        self.operand(target)?;
        let Some(ty) = target.ty.number().filter(|ty| ty.base() != BaseType::Bool) else {
            let text = operator.text().unwrap_or_default();
            bail!(span, "`{text}` cannot be applied to `{}`", self.show(target.ty));
        };
        let binary = if operator == Kind::Increment { Kind::Plus } else { Kind::Minus };
        let (previous, one) = (self.previous(target), self.scalar(ty.component(), one(ty), span));
        let value = self.binary(binary, previous, one)?;
        Ok(self.update(target, value, is_postfix))
    }

    fn previous(&self, target: Node<'a>) -> Node<'a> {
        self.marked_node(
            ExprKind::Previous,
            target.ty,
            target.span,
            target.precision.get(),
            target.marks - Marks::WRITE_ONLY,
        )
    }

    fn update(&self, target: Node<'a>, value: Node<'a>, gives_previous: bool) -> Node<'a> {
        let (span, precision) = (target.span.to(value.span), value.precision.get());
        self.node(ExprKind::Update { target, value, gives_previous }, target.ty, span, precision)
    }
}
