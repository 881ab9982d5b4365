//! The value of an expression.

use rnir_ir::{AluOp, Flags, Op, Value};
use smallvec::SmallVec;

use super::{FunctionBuilder, relaxed};
use crate::report::Result;
use crate::tree::{ExprKind, Node};
use crate::types::Ty;

impl<'a> FunctionBuilder<'_, '_, 'a> {
    /// Evaluates an expression. One without a value gives something that must not be used.
    pub(super) fn value(&mut self, expr: Node<'a>) -> Result<Value> {
        match expr.kind {
            ExprKind::Constant(value) => {
                self.shader.computed |= self.types().summary(expr.ty).contents;
                Ok(value)
            }
            ExprKind::NonUniform(operand) if expr.whole().is_none() => self.non_uniform(operand),
            ExprKind::Variable(_)
            | ExprKind::Member(..)
            | ExprKind::Index(..)
            | ExprKind::Swizzle(..)
            | ExprKind::NonUniform(_) => {
                let place = self.place(expr)?;
                self.read(place, expr)
            }
            ExprKind::Alu { .. } => self.alu_chain(expr),
            ExprKind::Convert(operand) => {
                let value = self.value(operand)?;
                self.convert(value, operand.ty, expr.ty, relaxed(expr))
            }
            ExprKind::Construct(operands) => self.construct(expr, operands),
            ExprKind::Equal { operands: [left, right], is_negated } => {
                let values = [self.value(left)?, self.value(right)?];
                self.equal(values, left.ty, is_negated, expr.span)
            }
            ExprKind::ShortCircuit { operands, is_or } => self.short_circuit(operands, is_or),
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(expr, condition, [then, otherwise])
            }
            ExprKind::Assign(target, value) => self.assign(target, value),
            ExprKind::Update { target, value, gives_previous } => {
                self.update(target, value, gives_previous)
            }
            ExprKind::Previous => self.previous(expr),
            ExprKind::Sequence(all) => self.sequence(all),
            ExprKind::Call(function, arguments) => self.call(expr, function, arguments),
            ExprKind::BuiltIn(operation, arguments) => self.operation(expr, *operation, arguments),
            ExprKind::Length(array) => {
                let place = self.place(array)?;
                let length = self.b.array_length(place.base);
                Ok(self.add_flags(length, place.flags()))
            }
            ExprKind::Combine(..) | ExprKind::String(_) => {
                bail!(expr.span, "this can only be an argument")
            }
        }
    }

    pub(super) fn values(&mut self, all: &[Node<'a>]) -> Result<SmallVec<[Value; 4]>> {
        let mut values = SmallVec::new();
        for expr in all {
            values.push(self.value(expr)?);
        }
        Ok(values)
    }

    /// Evaluates an expression only for what it does.
    pub(super) fn effect(&mut self, expr: Node<'a>) -> Result {
        match expr.kind {
            ExprKind::Combine(texture, sampler) => {
                self.effect(texture).and_then(|()| self.effect(sampler))
            }
            ExprKind::Variable(_) | ExprKind::String(_) => Ok(()),
            ExprKind::NonUniform(operand) => self.effect(operand),
            _ if expr.whole().is_some() || expr.is_behind_reference() => self.place(expr).map(drop),
            _ => self.value(expr).map(drop),
        }
    }

    fn sequence(&mut self, all: &[Node<'a>]) -> Result<Value> {
        let (last, others) = (all[all.len() - 1], &all[..all.len() - 1]);
        for expr in others {
            self.effect(expr)?;
            ensure!(self.is_reachable, expr.span, "this ends the shader, so nothing can follow it");
        }
        self.value(last)
    }

    /// The translators and drivers that look for the mark on an index find it on this copy.
    fn non_uniform(&mut self, operand: Node<'a>) -> Result<Value> {
        let value = self.value(operand)?;
        Ok(match operand.ty {
            Ty::Number(ty) if ty.is_numeric() && ty.bits() >= 32 => {
                let source = self.b.whole(value);
                self.b.alu_with(AluOp::Mov, ty, Flags::NON_UNIFORM | relaxed(operand), &[source])
            }
            _ => value,
        })
    }

    fn assign(&mut self, target: Node<'a>, value: Node<'a>) -> Result<Value> {
        let (place, value) = (self.place(target)?, self.value(value)?);
        self.locate(target.span);
        self.write(place, target, value).map(|()| value)
    }

    fn update(&mut self, target: Node<'a>, value: Node<'a>, gives_previous: bool) -> Result<Value> {
        let place = self.place(target)?;
        let place = self.narrowed(place);
        self.updates.push((place, None));
        let value = self.value(value)?;
        let previous = self.updates.pop().and_then(|(_, previous)| previous);
        self.write(place, target, value)?;
        Ok(previous.filter(|_| gives_previous).unwrap_or(value))
    }

    fn previous(&mut self, expr: Node<'a>) -> Result<Value> {
        let innermost = self.updates.len() - 1;
        let value = self.read(self.updates[innermost].0, expr)?;
        Ok(*self.updates[innermost].1.insert(value))
    }

    fn short_circuit(&mut self, [left, right]: [Node<'a>; 2], is_or: bool) -> Result<Value> {
        let (first, decided) = (self.value(left)?, self.b.module_mut().const_bool(is_or));
        let branch = self.b.push_if(first);
        if is_or {
            self.b.push_else(branch);
        }
        let second = self.value(right)?;
        self.b.pop_if(branch);
        Ok(if is_or { self.b.if_phi(decided, second) } else { self.b.if_phi(second, decided) })
    }

    fn conditional(
        &mut self,
        expr: Node<'a>,
        condition: Node<'a>,
        [then, otherwise]: [Node<'a>; 2],
    ) -> Result<Value> {
        let condition = self.value(condition)?;
        let branch = self.b.push_if(condition);
        let first = self.value(then)?;
        let goes_on = std::mem::replace(&mut self.is_reachable, true);
        self.b.push_else(branch);
        let second = self.value(otherwise)?;
        self.b.pop_if(branch);
        if expr.ty == Ty::Void {
            self.is_reachable |= goes_on;
            return Ok(if self.is_reachable {
                branch
            } else {
                self.terminate(Op::Unreachable, &[])
            });
        }
        let (phi, ty) = (self.b.if_phi(first, second), self.lower(expr.ty)?);
        self.note_computed(ty);
        self.b.set_result_type(phi, ty);
        Ok(self.add_flags(phi, relaxed(expr)))
    }
}
