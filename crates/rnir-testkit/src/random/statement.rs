//! Statements and control flow.

use super::{Generator, Type, Variable};

/// What encloses a statement.
#[derive(Clone, Copy)]
pub(super) struct Context {
    depth: u32,
    loops: u32,
    in_switch: bool,
}

impl Context {
    pub(super) const FUNCTION: Self = Self { depth: 0, loops: 0, in_switch: false };
}

const MAX_DEPTH: u32 = 3;

impl Generator {
    /// Writes between half of `most` and `most` statements.
    pub(super) fn statements(&mut self, most: u32, context: Context) {
        for _ in 0..self.rng.u32(most / 2..=most) {
            let inner = Context { depth: context.depth + 1, ..context };
            match self.rng.u32(..if context.depth < MAX_DEPTH { 13 } else { 8 }) {
                0..=3 => self.assignment(),
                4 => {
                    let ty = self.any_type();
                    self.declare(ty);
                }
                // Calls in nested loops would multiply the running time.
                5 | 6 if context.loops < 2 && !self.functions.is_empty() => self.call(),
                5 | 6 => self.assignment(),
                7 => {
                    let head = self.fill("if ($b)", 2);
                    self.block(&head, |this| this.jump(context));
                }
                8 | 9 => self.if_statement(inner),
                10 | 11 => self.loop_statement(Context { loops: context.loops + 1, ..inner }),
                _ => self.switch_statement(Context { in_switch: true, ..inner }),
            }
        }
    }

    pub(super) fn declare(&mut self, ty: Type) -> String {
        let value = self.expression(ty, 2);
        self.declare_as(ty, &value)
    }

    fn declare_as(&mut self, ty: Type, value: &str) -> String {
        let name = self.name("v");
        self.line(&format!("{} {name} = {value};", ty.name()));
        self.variables.push(Variable { name: name.clone(), ty, assignable: true });
        name
    }

    fn assignment(&mut self) {
        let ty = self.any_type();
        let Some(place) = self.place(ty, true) else {
            self.declare(ty);
            return;
        };
        let operator = match ty {
            Type::Bool | Type::Array | Type::Record => "=",
            _ => self.pick(&["=", "=", "+=", "^="]),
        };
        let value = self.expression(ty, 2);
        self.line(&format!("{place} {operator} {value};"));
    }

    fn call(&mut self) {
        let function = self.pick(&self.functions.clone());
        let lent = self.place(function.inout, true).unwrap_or_else(|| self.declare(function.inout));
        let given = self.expression(function.input, 1);
        self.declare_as(function.result, &format!("{}({given}, {lent})", function.name));
    }

    pub(super) fn return_statement(&mut self) {
        let value = self.returns.map(|ty| self.expression(ty, 2)).unwrap_or_default();
        self.line(&format!("return {value};"));
    }

    fn jump(&mut self, context: Context) {
        match self.rng.u32(..5) {
            0 | 1 if context.loops > 0 || context.in_switch => self.line("break;"),
            2 | 3 if context.loops > 0 => self.line("continue;"),
            // A return from `main` hides the results, so it is rare.
            _ if self.returns.is_some() || self.one_in(6) => self.return_statement(),
            _ => self.assignment(),
        }
    }

    /// The statements of a nested block, which may end in a jump.
    fn arm(&mut self, context: Context) {
        self.statements(3, context);
        if self.one_in(5) {
            self.jump(context);
        }
    }

    fn if_statement(&mut self, context: Context) {
        let head = self.fill("if ($b)", 2);
        self.block(&head, |this| this.arm(context));
        if self.rng.bool() {
            self.block("else", |this| this.arm(context));
        }
    }

    fn loop_statement(&mut self, context: Context) {
        let counter = self.name("i");
        let limit = self.fill("$k", 0);
        // The limit is at most 3 however often it is evaluated.
        let (head, tail) = match self.rng.u32(..4) {
            0 => (format!("while ({counter}++ < {limit})"), None),
            1 => ("do".to_owned(), Some(format!("while (++{counter} < {limit});"))),
            2 => (
                format!(
                    "for (; {counter} < 3u && {}; {counter}++, state += {counter})",
                    self.fill("$b", 1)
                ),
                None,
            ),
            _ => (format!("for (; {counter} <= {limit}; {counter}++)"), None),
        };
        self.line(&format!("uint {counter} = 0u;"));
        self.variables.push(Variable { name: counter, ty: Type::Uint, assignable: false });
        self.block(&head, |this| this.arm(context));
        if let Some(tail) = tail {
            self.line(&tail);
        }
    }

    fn switch_statement(&mut self, context: Context) {
        let mut labels = vec!["default:", "case 0u:", "case 1u:", "case 2u: case 5u:", "case 3u:"];
        let head = self.fill("switch ($u % 6u)", 1);
        self.block(&head, |this| {
            for _ in 0..this.rng.u32(1..=4) {
                let label = this.pick(&labels);
                labels.retain(|other| *other != label);
                this.block(label, |this| {
                    this.arm(context);
                    if !this.one_in(3) {
                        this.line("break;");
                    }
                });
            }
        });
    }
}
