//! Statements. Each is added to the checker's list of the innermost open block.

use super::Parser;
use crate::check::{Attribute, Nesting};
use crate::keyword::Keyword;
use crate::limits;
use crate::report::Result;
use crate::token::Kind;
use crate::tree::{Control, Loop, Node, Statement, StatementKind};

impl<'a> Parser<'a, '_> {
    /// Statements with their braces, in the scope that is open.
    pub(super) fn braced_statements(&mut self) -> Result {
        let open = self.here();
        self.expect(Kind::LeftBrace)?;
        while !self.take(Kind::RightBrace) {
            if self.obey_directives() == Kind::End {
                return Err(error!(open, "this `{{` is never closed").fatal());
            }
            self.recovering(Self::statement);
        }
        Ok(())
    }

    fn statement(&mut self) -> Result {
        let (start, limit) = (self.here(), limits::STATEMENT_DEPTH);
        if self.statement_depth >= limit {
            return Err(error!(start, "statements are nested more than {limit} deep").fatal());
        }
        self.statement_depth += 1;
        let kind = self.statement_kind();
        self.statement_depth -= 1;
        if let Some(kind) = kind? {
            self.checker.add_statement(kind, self.since(start));
        }
        Ok(())
    }

    /// Reads a statement. A declaration gives nothing, because it adds its own.
    fn statement_kind(&mut self) -> Result<Option<StatementKind<'a>>> {
        let control = self.control()?;
        let kind = match self.keyword() {
            None if self.kind() == Kind::LeftBrace => {
                StatementKind::Block(self.scoped(Self::braced_statements)?)
            }
            Some(Keyword::If) => self.if_statement(control)?,
            Some(Keyword::Switch) => self.switch_statement(control)?,
            Some(Keyword::While | Keyword::For) => {
                StatementKind::Block(self.scoped(|it| it.loop_statement(control))?)
            }
            Some(Keyword::Do) => self.do_statement(control)?,
            _ => return self.simple_statement(),
        };
        Ok(Some(kind))
    }

    /// A statement that holds no other.
    #[inline(never)]
    fn simple_statement(&mut self) -> Result<Option<StatementKind<'a>>> {
        use Keyword::*;
        let start = self.here();
        let kind = match self.keyword() {
            Some(Case | Default) => bail!(start, "a label must stand directly in a `switch`"),
            Some(Return) => {
                self.advance();
                let value =
                    (self.kind() != Kind::Semicolon).then(|| self.expression()).transpose()?;
                self.checker.return_statement(value, start)?
            }
            Some(
                jump @ (Break | Continue | Discard | Demote | TerminateInvocation | TerminateRay
                | IgnoreIntersection),
            ) => {
                self.advance();
                self.checker.jump(jump, start)?
            }
            _ if self.kind() == Kind::Semicolon => StatementKind::Block(&[]),
            _ if self.is_at_declaration() => return self.declaration().map(|()| None),
            _ => StatementKind::Expression(self.expression()?),
        };
        self.expect(Kind::Semicolon).map(|()| Some(kind))
    }

    /// The statements that `read` adds, in a scope of their own.
    fn scoped(&mut self, read: impl FnOnce(&mut Self) -> Result) -> Result<&'a [Statement<'a>]> {
        let first = self.checker.statements.len();
        self.checker.scopes.open();
        read(self)?;
        self.checker.scopes.close();
        Ok(self.checker.take_statements(first))
    }

    /// The statement that an `if` or a loop controls, in the scope that is open.
    fn body(&mut self, is_loop: bool) -> Result {
        let outer = self.checker.nesting();
        self.checker.set_nesting(Nesting {
            is_in_loop: outer.is_in_loop || is_loop,
            is_conditional: true,
            ..outer
        });
        if self.kind() != Kind::LeftBrace {
            self.statement()?;
        } else {
            self.braced_statements()?;
        }
        self.checker.set_nesting(outer);
        Ok(())
    }

    /// A condition in parentheses. After an error in it, the statement is read on for more.
    #[inline(never)]
    fn parenthesized_condition(&mut self) -> Result<Node<'a>> {
        self.expect(Kind::LeftParen)?;
        let start = self.at;
        let report = match self
            .condition()
            .and_then(|condition| self.expect(Kind::RightParen).map(|()| condition))
        {
            Ok(condition) => return Ok(condition),
            Err(report) => report,
        };
        let (mut depth, mut end) = (1, start);
        while depth > 0 {
            match self.unit.tokens[end].kind {
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::Semicolon | Kind::LeftBrace | Kind::End => return Err(report),
                _ => {}
            }
            end += 1;
        }
        self.checker.reports.add(report);
        self.at = end;
        Ok(self.checker.scalar(rnir_ir::Type::BOOL, 1, self.here()))
    }

    fn condition(&mut self) -> Result<Node<'a>> {
        let condition = self.expression()?;
        self.checker.condition(condition)
    }

    /// The condition of a loop, which may declare a variable. It is then that assignment.
    #[inline(never)]
    fn loop_condition(&mut self) -> Result<Node<'a>> {
        if !self.is_at_declaration() {
            return self.condition();
        }
        let (qualifiers, ty) = (self.qualifiers()?, self.type_specifier()?);
        let (declarator, first) = (self.declarator(qualifiers, ty)?, self.checker.statements.len());
        self.expect(Kind::Assign)?;
        let initializer = self.initializer()?;
        self.checker.declare_variable(declarator, Some(initializer))?;
        let condition = match self.checker.statements[first..] {
            [_, Statement { kind: StatementKind::Expression(assignment), .. }] => {
                self.checker.statements.pop();
                assignment
            }
            _ => self.checker.identifier(declarator.name)?,
        };
        self.checker.condition(condition)
    }

    fn if_statement(&mut self, control: Control<'a>) -> Result<StatementKind<'a>> {
        self.advance();
        let condition = self.parenthesized_condition()?;
        let mut arms = [self.scoped(|this| this.body(false))?, &[]];
        if self.take_keyword(Keyword::Else) {
            arms[1] = self.scoped(|this| this.body(false))?;
        }
        Ok(StatementKind::If { condition, arms: self.arena.alloc(arms), control })
    }

    /// A `while` or `for`. What it declares is in the same scope as its body.
    fn loop_statement(&mut self, control: Control<'a>) -> Result {
        let start = self.here();
        let (condition, step) = self.loop_header()?;
        let first = self.checker.statements.len();
        self.body(true)?;
        let body = self.checker.take_statements(first);
        let repeat = self.arena.alloc(Loop { condition, step, body, tests_first: true, control });
        self.checker.add_statement(StatementKind::Loop(repeat), self.since(start));
        Ok(())
    }

    /// Reads up to a loop's body, and gives its condition and its step.
    #[inline(never)]
    fn loop_header(&mut self) -> Result<(Option<Node<'a>>, Option<Node<'a>>)> {
        let is_for = self.keyword() == Some(Keyword::For);
        self.advance();
        self.expect(Kind::LeftParen)?;
        let (condition, step);
        if is_for {
            let start = self.here();
            match self.simple_statement()? {
                Some(kind @ StatementKind::Expression(_)) => {
                    self.checker.add_statement(kind, self.since(start))
                }
                Some(StatementKind::Block(_)) | None => {}
                Some(_) => bail!(start, "a `for` starts with a declaration or an expression"),
            }
            condition =
                (self.kind() != Kind::Semicolon).then(|| self.loop_condition()).transpose()?;
            self.expect(Kind::Semicolon)?;
            step = (self.kind() != Kind::RightParen).then(|| self.expression()).transpose()?;
        } else {
            (condition, step) = (Some(self.loop_condition()?), None);
        }
        self.expect(Kind::RightParen).map(|()| (condition, step))
    }

    fn do_statement(&mut self, control: Control<'a>) -> Result<StatementKind<'a>> {
        self.advance();
        let body = self.scoped(|this| this.body(true))?;
        if !self.take_keyword(Keyword::While) {
            return Err(self.expected("`while`"));
        }
        let condition = Some(self.parenthesized_condition()?);
        self.expect(Kind::Semicolon)?;
        Ok(StatementKind::Loop(self.arena.alloc(Loop {
            condition,
            step: None,
            body,
            tests_first: false,
            control,
        })))
    }

    #[inline(never)]
    fn switch_statement(&mut self, control: Control<'a>) -> Result<StatementKind<'a>> {
        self.advance();
        self.expect(Kind::LeftParen)?;
        let selector = self.expression()?;
        self.expect(Kind::RightParen)?;
        let (mut switch, outer, open) =
            (self.checker.open_switch(selector)?, self.checker.nesting(), self.here());
        self.expect(Kind::LeftBrace)?;
        self.checker.scopes.open();
        self.checker.set_nesting(Nesting { is_in_switch: true, is_conditional: true, ..outer });
        while self.obey_directives() != Kind::RightBrace {
            let start = self.here();
            if self.kind() == Kind::End {
                return Err(error!(open, "this `{{` is never closed").fatal());
            } else if let Some(keyword @ (Keyword::Case | Keyword::Default)) = self.keyword() {
                self.advance();
                let label = (keyword == Keyword::Case).then(|| self.expression()).transpose()?;
                self.expect(Kind::Colon)?;
                self.checker.add_label(&mut switch, label, self.since(start))?;
            } else {
                self.recovering(Self::statement);
            }
        }
        self.checker.set_nesting(outer);
        self.checker.scopes.close();
        let end = self.advance();
        self.checker.close_switch(switch, control, end)
    }

    /// What the attributes before a statement ask of it.
    #[inline]
    fn control(&mut self) -> Result<Control<'a>> {
        if self.kind() != Kind::LeftBracket {
            return Ok(&[]);
        }
        let attributes = self.attributes()?;
        match self.keyword() {
            Some(Keyword::If | Keyword::Switch) => self.checker.control(&attributes, false),
            Some(Keyword::While | Keyword::For | Keyword::Do) => {
                self.checker.control(&attributes, true)
            }
            _ => Err(self.expected("an `if`, a `switch` or a loop")),
        }
    }

    /// Any number of `[[...]]`.
    pub(super) fn attributes(&mut self) -> Result<Vec<Attribute<'a>>> {
        let mut attributes = Vec::new();
        while self.take(Kind::LeftBracket) {
            self.expect(Kind::LeftBracket)?;
            loop {
                let name = self.any_word()?;
                let argument = self
                    .take(Kind::LeftParen)
                    .then(|| self.nested(Self::conditional))
                    .transpose()?;
                if argument.is_some() {
                    self.expect(Kind::RightParen)?;
                }
                attributes.push(Attribute { name, argument });
                if !self.take(Kind::Comma) {
                    break;
                }
            }
            self.expect(Kind::RightBracket)?;
            self.expect(Kind::RightBracket)?;
        }
        Ok(attributes)
    }
}
