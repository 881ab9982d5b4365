//! Statements as the IR's structured control flow.

use rnir_ir::{Cursor, Flags, Generic, Modes, Op, Type, Value};

use super::FunctionBuilder;
use crate::report::Result;
use crate::tree::{Case, Control, Loop, Node, Statement, StatementKind};

const BREAK: usize = 0;
const CONTINUE: usize = 1;

impl<'a> FunctionBuilder<'_, '_, 'a> {
    fn statements(&mut self, statements: &[Statement<'a>]) -> Result {
        let outer = self.b.location.scope;
        self.describe_block(statements);
        self.statements_in_scope(statements)?;
        self.b.location.scope = outer;
        Ok(())
    }

    pub(super) fn statements_in_scope(&mut self, statements: &[Statement<'a>]) -> Result {
        for statement in statements {
            match statement.kind {
                // A later case of a `switch` may use what is declared where control cannot come.
                StatementKind::Declare(id) if self.shader.program[id].mode == Modes::FUNCTION => {
                    self.shader.slots[id.0 as usize] = None;
                    self.describe_local(id, None);
                }
                _ if self.is_reachable => self.statement(statement)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement<'a>) -> Result {
        self.locate(statement.span);
        match statement.kind {
            StatementKind::Block(statements) => self.statements(statements),
            StatementKind::If { condition, arms, control } => self.branch(condition, arms, control),
            StatementKind::Loop(repeat) => self.repeat(repeat),
            StatementKind::Switch { selector, cases, control } => {
                self.switch(selector, cases, control)
            }
            _ => self.simple_statement(statement),
        }
    }

    #[inline(never)]
    fn simple_statement(&mut self, statement: &Statement<'a>) -> Result {
        let mut result = None;
        let op = match statement.kind {
            StatementKind::Expression(expr) => {
                return self.effect(expr).and_then(|()| self.check_size(statement.span));
            }
            StatementKind::Break => {
                Op::Jump(self.targets[BREAK].expect("the checker asks for a loop or switch"))
            }
            StatementKind::Continue => {
                Op::Jump(self.targets[CONTINUE].expect("the checker asks for a loop"))
            }
            StatementKind::Return(value) => {
                result = value.map(|value| self.value(value)).transpose()?;
                Op::Return
            }
            // SPIR-V 1.6 has given up OpKill, and glslang demotes instead, which keeps derivatives defined.
            StatementKind::Discard if self.shader.program.dialect.spirv < 6 => Op::Kill,
            StatementKind::Discard | StatementKind::Demote => {
                self.b.demote();
                return Ok(());
            }
            StatementKind::TerminateInvocation => Op::Terminate,
            StatementKind::EndRay(opcode) => {
                Op::GenericTerminator(self.b.module_mut().intern_generic(Generic::new(opcode, [])))
            }
            _ => return Ok(()),
        };
        self.terminate(op, result.as_slice());
        Ok(())
    }

    /// Builds the statements of a region that control can come to.
    fn region(&mut self, statements: &[Statement<'a>]) -> Result {
        self.is_reachable = true;
        self.statements(statements)
    }

    /// Moves past a construct.
    fn leave(&mut self, construct: Value, control: Control) {
        if !control.is_empty() {
            self.b.set_control_words(construct, control);
        }
        (self.b.cursor, self.is_reachable) = (Cursor::After(construct), true);
        if self.b.jumps(self.b.exit(construct)).is_empty() {
            self.terminate(Op::Unreachable, &[]);
        }
    }

    fn branch(
        &mut self,
        condition: Node<'a>,
        arms: &[&[Statement<'a>]; 2],
        control: Control,
    ) -> Result {
        let condition = self.value(condition)?;
        let branch = self.b.push_if(condition);
        self.region(arms[0])?;
        self.b.cursor = Cursor::End(self.b.region_pair(branch)[1]);
        self.region(arms[1])?;
        self.leave(branch, control);
        Ok(())
    }

    fn repeat(&mut self, repeat: &Loop<'a>) -> Result {
        let construct = self.b.push_loop();
        let (exit, next) = (self.b.exit(construct), self.b.region_pair(construct)[1]);
        let outer = std::mem::replace(&mut self.targets, [Some(exit), Some(next.label())]);
        let (first, last) =
            if repeat.tests_first { (repeat.condition, None) } else { (None, repeat.condition) };
        self.break_unless(first)?;
        self.region(repeat.body)?;
        (self.b.cursor, self.is_reachable) = (Cursor::End(next), true);
        if let Some(step) = repeat.step {
            self.locate(step.span);
            self.effect(step)?;
            ensure!(self.is_reachable, step.span, "the step of a loop cannot end the shader");
        }
        self.break_unless(last)?;
        self.targets = outer;
        self.leave(construct, repeat.control);
        Ok(())
    }

    #[inline(never)]
    fn break_unless(&mut self, condition: Option<Node<'a>>) -> Result {
        let (Some(condition), Some(exit)) = (condition, self.targets[BREAK]) else { return Ok(()) };
        self.locate(condition.span);
        let condition = self.value(condition)?;
        let branch = self.b.push_if(condition);
        self.b.push_else(branch);
        self.terminate(Op::Jump(exit), &[]);
        self.leave(branch, &[]);
        Ok(())
    }

    fn switch(&mut self, selector: Node<'a>, cases: &[Case<'a>], control: Control) -> Result {
        let selector = self.value(selector)?;
        let switch = self.b.push_switch(selector);
        let exit = self.b.exit(switch);
        let regions: Vec<_> = cases
            .iter()
            .map(|case| self.b.add_case(switch, case.labels, case.is_default))
            .collect();
        let outer = self.targets[BREAK].replace(exit);
        for (position, case) in cases.iter().enumerate() {
            let next = regions.get(position + 1).map_or(exit, |next| next.label());
            let end =
                self.b.append(regions[position], Op::Jump(next), Type::VOID, Flags::empty(), &[]);
            self.b.cursor = Cursor::Before(end);
            self.region(case.statements)?;
        }
        self.targets[BREAK] = outer;
        self.b.pop_switch(switch);
        self.leave(switch, control);
        Ok(())
    }
}
