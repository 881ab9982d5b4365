//! Spreads `precise` backward, from a variable to all the arithmetic that it is computed by.
//!
//! As in glslang, the order of statements does not count: every assignment to a precise object is
//! precise, and so is each object that it reads. An object is a variable or a member of one; arrays
//! and vectors are not taken apart. Calls are not followed into their functions.

use rnir_ir::AluOp;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::qualifiers::Marks;
use crate::tree::{ExprKind, Node, Program, Statement, StatementKind, VariableId};
use crate::types::Ty;

/// The members that lead from a variable to a part of it.
type Path = SmallVec<[u32; 4]>;

#[derive(Default)]
struct Spread<'a> {
    /// By variable: the part that is written, and the value.
    assignments: FxHashMap<VariableId, Vec<(Path, Node<'a>)>>,
    objects: FxHashSet<(VariableId, Path)>,
    /// Expressions of which the part at a path is precise.
    pending: Vec<(Node<'a>, Path)>,
    visited: FxHashSet<(*const crate::tree::Expr<'a>, Path)>,
}

pub fn spread(program: &Program) {
    let mut spread = Spread::default();
    spread.collect(&program.initializers, false);
    for function in &program.functions {
        let statements = function.body.map_or(&[][..], |body| body.statements);
        spread.collect(statements, function.qualifiers.marks.contains(Marks::PRECISE));
    }
    for (id, variable) in (0..).map(VariableId).zip(&program.variables) {
        if variable.qualifiers.marks.contains(Marks::PRECISE) {
            spread.add_object(id, Path::new());
        }
    }
    while let Some((expr, path)) = spread.pending.pop() {
        if spread.visited.insert((expr, path.clone())) {
            spread.visit(expr, path);
        }
    }
}

/// The variable and the members that an expression names.
fn object(mut expr: Node) -> Option<(VariableId, Path)> {
    let mut path = Path::new();
    loop {
        match expr.kind {
            ExprKind::Variable(id) => return Some((id, path)),
            ExprKind::Member(whole, position) => {
                path.insert(0, position);
                expr = whole;
            }
            _ => expr = expr.whole()?,
        }
    }
}

impl<'a> Spread<'a> {
    fn collect(&mut self, statements: &[Statement<'a>], returns_precise: bool) {
        for statement in statements {
            match statement.kind {
                StatementKind::Expression(expr) => self.collect_in(expr),
                StatementKind::Return(Some(value)) => {
                    self.collect_in(value);
                    self.pending.extend(returns_precise.then(|| (value, Path::new())));
                }
                StatementKind::Block(inner) => self.collect(inner, returns_precise),
                StatementKind::If { condition, arms, .. } => {
                    self.collect_in(condition);
                    arms.iter().for_each(|arm| self.collect(arm, returns_precise));
                }
                StatementKind::Loop(repeat) => {
                    repeat
                        .condition
                        .into_iter()
                        .chain(repeat.step)
                        .for_each(|expr| self.collect_in(expr));
                    self.collect(repeat.body, returns_precise);
                }
                StatementKind::Switch { selector, cases, .. } => {
                    self.collect_in(selector);
                    cases.iter().for_each(|case| self.collect(case.statements, returns_precise));
                }
                _ => {}
            }
        }
    }

    fn collect_in(&mut self, expr: Node<'a>) {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            if let ExprKind::Assign(target, value) | ExprKind::Update { target, value, .. } =
                expr.kind
            {
                if target.marks.contains(Marks::PRECISE) {
                    self.pending.extend([value, target].map(|expr| (expr, Path::new())));
                }
                if let Some((id, path)) = object(target) {
                    self.assignments.entry(id).or_default().push((path, value));
                }
            }
            pending.extend(expr.kind.operands());
        }
    }

    fn add_object(&mut self, id: VariableId, path: Path) {
        if !self.objects.insert((id, path.clone())) {
            return;
        }
        for (written, value) in self.assignments.get(&id).into_iter().flatten() {
            if written.starts_with(&path) || path.starts_with(written) {
                self.pending.push((value, path.iter().copied().skip(written.len()).collect()));
            }
        }
    }

    fn visit(&mut self, expr: Node<'a>, rest: Path) {
        use AluOp::*;
        if let Some((id, mut path)) = object(expr) {
            // A list can be followed without end, so what lies behind references is one object.
            path.extend(rest.into_iter().filter(|_| !expr.is_behind_reference()));
            path.truncate(crate::limits::TYPE_DEPTH as usize);
            return self.add_object(id, path);
        }
        match (expr.kind, &rest[..]) {
            (ExprKind::Construct(parts), [member, inner @ ..])
                if matches!(expr.ty, Ty::Struct(_)) =>
            {
                self.pending.extend(parts.get(*member as usize).map(|&part| (part, inner.into())));
            }
            (ExprKind::Assign(target, _) | ExprKind::Update { target, .. }, _) => {
                self.pending.push((target, rest))
            }
            (kind, _) => {
                if let ExprKind::Alu { op, .. } = kind {
                    let is_product = matches!(
                        op,
                        Fdot | MatTimesScalar | MatTimesVec | VecTimesMat | MatTimesMat
                    );
                    expr.is_exact.set(
                        is_product || matches!(op, Fadd | Fsub | Fmul | Fdiv | Fmod | Fneg | Ffma),
                    );
                }
                self.pending
                    .extend(kind.operands().into_iter().map(|operand| (operand, Path::new())));
            }
        }
    }
}
