//! Statements: jumps, the labels of a `switch`, and attributes.

use rnir_ir::spv::{ExecutionMode as Mode, Opcode, loop_control, selection_control};
use rustc_hash::FxHashMap;

use super::{Checker, Name, Nesting};
use crate::dialect::{Need, ext, stages};
use crate::keyword::Keyword;
use crate::report::Result;
use crate::token::Span;
use crate::tree::{Case, Control, Node, Statement, StatementKind};
use crate::types::Ty;

/// One word between `[[` and `]]`.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name: Name<'a>,
    pub argument: Option<Node<'a>>,
}

/// A `switch` while its body is read.
pub struct OpenSwitch<'a> {
    selector: Node<'a>,
    cases: Vec<Case<'a>>,
    /// The labels of the case that is being read.
    labels: Vec<u64>,
    is_default: bool,
    /// Where its statements start among the checker's.
    first: usize,
    /// Each label so far. That of the default is `None`.
    seen: FxHashMap<Option<u64>, Span>,
}

impl<'a> Checker<'a, '_> {
    pub fn add_statement(&mut self, kind: StatementKind<'a>, span: Span) {
        self.statements.push(Statement { kind, span });
    }

    /// Removes the statements from a position on, and gives them as a list.
    pub fn take_statements(&mut self, first: usize) -> &'a [Statement<'a>] {
        let statements = self.list(&self.statements[first..]);
        self.statements.truncate(first);
        statements
    }

    pub fn nesting(&self) -> Nesting {
        self.function.as_ref().map(|current| current.nesting).unwrap_or_default()
    }

    pub fn set_nesting(&mut self, nesting: Nesting) {
        if let Some(current) = &mut self.function {
            current.nesting = nesting;
        }
    }

    /// A statement that is one keyword.
    pub fn jump(&self, keyword: Keyword, span: Span) -> Result<StatementKind<'a>> {
        let (nesting, word) = (self.nesting(), self.spelling(span));
        let (kind, stages) = match keyword {
            Keyword::Break => {
                ensure!(
                    nesting.is_in_loop || nesting.is_in_switch,
                    span,
                    "`break` must be in a loop or a `switch`"
                );
                (StatementKind::Break, stages::ALL)
            }
            Keyword::Continue => {
                ensure!(nesting.is_in_loop, span, "`continue` must be in a loop");
                (StatementKind::Continue, stages::ALL)
            }
            Keyword::Discard => (StatementKind::Discard, stages::FRAGMENT),
            Keyword::Demote => (StatementKind::Demote, stages::FRAGMENT),
            Keyword::TerminateInvocation => (StatementKind::TerminateInvocation, stages::FRAGMENT),
            Keyword::TerminateRay => {
                (StatementKind::EndRay(Opcode::TERMINATE_RAY_KHR), stages::ANY_HIT)
            }
            _ => (StatementKind::EndRay(Opcode::IGNORE_INTERSECTION_KHR), stages::ANY_HIT),
        };
        self.dialect().require(Need::stage(stages), span, format_args!("`{word}`"))?;
        Ok(kind)
    }

    pub fn return_statement(
        &mut self,
        value: Option<Node<'a>>,
        span: Span,
    ) -> Result<StatementKind<'a>> {
        let Some(current) = &mut self.function else {
            bail!(span, "`return` must be in a function")
        };
        current.has_return = true;
        let function = &self.program[current.id];
        let (name, result, precision) =
            (function.name, function.result, function.qualifiers.precision);
        let Some(value) = value else {
            ensure!(result == Ty::Void, span, "`{name}` must return a `{}`", self.show(result));
            return Ok(StatementKind::Return(None));
        };
        ensure!(result != Ty::Void, value.span, "`{name}` returns nothing");
        let value = self.coerce(value, result)?;
        self.spread_precision(value, precision);
        Ok(StatementKind::Return(Some(value)))
    }

    pub fn open_switch(&mut self, selector: Node<'a>) -> Result<OpenSwitch<'a>> {
        let (ty, span) = (selector.ty, selector.span);
        self.readable(selector)?;
        self.computable(ty, span)?;
        ensure!(
            ty.integer().is_some(),
            span,
            "a `switch` needs an integer, not `{}`",
            self.show(ty)
        );
        let (cases, labels, seen) = (Vec::new(), Vec::new(), FxHashMap::default());
        Ok(OpenSwitch {
            selector,
            cases,
            labels,
            is_default: false,
            first: self.statements.len(),
            seen,
        })
    }

    /// `case label:`, or without a label `default:`.
    pub fn add_label(
        &mut self,
        switch: &mut OpenSwitch<'a>,
        label: Option<Node<'a>>,
        span: Span,
    ) -> Result {
        if self.statements.len() > switch.first {
            self.close_case(switch)?;
        }
        let unused_bits = 64 - switch.selector.ty.integer().map_or(32, |ty| ty.bits());
        let value = label.map(|label| self.known_integer(label, "a label")).transpose()?;
        let value = value.map(|value| value as u64 & u64::MAX >> unused_bits);
        if let Some(first) = switch.seen.insert(value, span) {
            return Err(
                error!(span, "the `switch` has this label twice").note_at(first, "the first")
            );
        }
        switch.labels.extend(value);
        switch.is_default |= value.is_none();
        Ok(())
    }

    fn close_case(&mut self, switch: &mut OpenSwitch<'a>) -> Result {
        let (statements, labels) = (self.take_statements(switch.first), self.list(&switch.labels));
        let is_default = std::mem::take(&mut switch.is_default);
        switch.labels.clear();
        if let ([first, ..], [], false) = (statements, labels, is_default) {
            bail!(first.span, "a `switch` starts with a label");
        }
        switch.cases.push(Case { labels, is_default, statements });
        Ok(())
    }

    /// `end` is the closing brace.
    pub fn close_switch(
        &mut self,
        mut switch: OpenSwitch<'a>,
        control: Control<'a>,
        end: Span,
    ) -> Result<StatementKind<'a>> {
        let (is_bare, dialect) = (self.statements.len() == switch.first, self.dialect());
        if is_bare && !switch.seen.is_empty() {
            let report = error!(end, "the last label needs a statement").help("add `break;`");
            // Some versions of the specification forgot to say so.
            let is_allowed = matches!(dialect.version, 310 | 440 | 450);
            self.reports.add(if is_allowed { report.warning() } else { report });
        }
        if !is_bare || !switch.seen.is_empty() {
            self.close_case(&mut switch)?;
        }
        Ok(StatementKind::Switch {
            selector: switch.selector,
            cases: self.list(&switch.cases),
            control,
        })
    }

    /// What attributes ask of a loop, or else of an `if` or `switch`.
    pub fn control(&mut self, attributes: &[Attribute<'a>], is_loop: bool) -> Result<Control<'a>> {
        let mut entries = Vec::new();
        for &Attribute { name, argument } in attributes {
            let need = Need::extension(ext::EXT_control_flow_attributes);
            self.dialect().require(need, name.span, "an attribute")?;
            let (bit, is_numbered) = match (name.text, is_loop) {
                ("flatten", false) => (selection_control::FLATTEN, false),
                ("dont_flatten" | "branch", false) => (selection_control::DONT_FLATTEN, false),
                ("unroll", true) => (loop_control::UNROLL, false),
                ("dont_unroll" | "loop", true) => (loop_control::DONT_UNROLL, false),
                ("dependency_infinite", true) => (loop_control::DEPENDENCY_INFINITE, false),
                ("dependency_length", true) => (loop_control::DEPENDENCY_LENGTH, true),
                ("min_iterations", true) => (loop_control::MIN_ITERATIONS, true),
                ("max_iterations", true) => (loop_control::MAX_ITERATIONS, true),
                ("iteration_multiple", true) => (loop_control::ITERATION_MULTIPLE, true),
                ("peel_count", true) => (loop_control::PEEL_COUNT, true),
                ("partial_count", true) => (loop_control::PARTIAL_COUNT, true),
                _ => (0, false),
            };
            if bit == 0 || is_numbered != argument.is_some() {
                self.reports.add(error!(name.span, "this attribute means nothing here").warning());
                continue;
            }
            let number = argument
                .map(|it| self.known_integer(it, "the value of an attribute"))
                .transpose()?;
            let least = i128::from(matches!(
                bit,
                loop_control::DEPENDENCY_LENGTH | loop_control::ITERATION_MULTIPLE
            ));
            ensure!(
                number.is_none_or(|number| number >= least),
                name.span,
                "`{}` is at least {least}",
                name.text
            );
            let since = if bit > loop_control::DEPENDENCY_LENGTH {
                4
            } else {
                u8::from(bit > loop_control::DONT_UNROLL)
            };
            if self.dialect().spirv >= since {
                // The two lowest bits exclude each other, and so do the next two.
                let rivals = [0b11, 0b1100].into_iter().find(|pair| pair & bit != 0).unwrap_or(bit);
                entries.retain(|&(other, _)| other & rivals == 0);
                entries.push((bit, number.map(|number| number as u32)));
            }
        }
        entries.sort_unstable();
        let mask = entries.iter().map(|entry| entry.0).reduce(|a, b| a | b);
        Ok(self.list(
            &mask.into_iter().chain(entries.iter().filter_map(|entry| entry.1)).collect::<Vec<_>>(),
        ))
    }

    /// Obeys the attributes of a function, which speak of the whole shader.
    pub fn function_attributes(&mut self, attributes: &[Attribute<'a>]) -> Result {
        for &Attribute { name, .. } in attributes {
            let (mode, extension) = match name.text {
                "subgroup_uniform_control_flow" => (
                    Mode::SUBGROUP_UNIFORM_CONTROL_FLOW_KHR,
                    ext::EXT_subgroup_uniform_control_flow,
                ),
                "maximally_reconverges" => {
                    (Mode::MAXIMALLY_RECONVERGES_KHR, ext::EXT_maximal_reconvergence)
                }
                _ => {
                    self.reports
                        .add(error!(name.span, "this attribute means nothing here").warning());
                    continue;
                }
            };
            self.dialect().require(Need::extension(extension), name.span, "this attribute")?;
            self.set_mode(mode, name.span)?;
        }
        Ok(())
    }
}
