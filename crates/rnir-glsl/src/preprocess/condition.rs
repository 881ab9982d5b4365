//! `#if` and its kin, and the integer expressions of directives.

use super::Preprocessor;
use super::macros::Meaning;
use crate::report::Result;
use crate::source_map::Place;
use crate::token::{Kind, Token};
use crate::{limits, literal};

/// A conditional whose `#endif` has not come yet.
pub struct Conditional {
    pub place: Place,
    has_else: bool,
}

impl Preprocessor<'_, '_> {
    /// Obeys `#if`, `#ifdef` or `#ifndef`.
    pub(super) fn open_conditional(&mut self, directive: Token) -> Result {
        self.conditionals.push(Conditional { place: directive.place(), has_else: false });
        if self.holds(directive) { Ok(()) } else { self.skip_groups(true) }
    }

    /// Obeys an `#elif`, `#else` or `#endif` that ends a group which was taken.
    pub(super) fn end_group(&mut self, directive: Token) -> Result {
        self.note_group(directive)?;
        if self.spelling(directive) == "endif" { Ok(()) } else { self.skip_groups(false) }
    }

    /// Checks an `#elif`, `#else` or `#endif` against the innermost conditional, and updates that.
    fn note_group(&mut self, directive: Token) -> Result {
        let name = self.spelling(directive);
        let Some(conditional) = self.conditionals[self.file.outer_conditionals..].last_mut() else {
            bail!(directive, "this `#{name}` has no `#if`");
        };
        if name == "endif" {
            self.conditionals.pop();
        } else {
            ensure!(!conditional.has_else, directive, "`#{name}` cannot follow `#else`");
            conditional.has_else = name == "else";
        }
        if name != "elif" {
            let ends = self.expect_end_of_line(name);
            self.reports.absorb(ends);
        }
        Ok(())
    }

    /// Skips to the `#endif`, or if one is still `wanted`, to the first group whose condition holds.
    fn skip_groups(&mut self, wanted: bool) -> Result {
        let mut depth = 0u32;
        while self.file.lexer.skip_to_directive() && !self.reports.must_stop() {
            let directive = self.next_in_line();
            match (self.spelling(directive), depth) {
                ("if" | "ifdef" | "ifndef", _) => depth += 1,
                ("endif", 0) => return self.note_group(directive),
                ("endif", _) => depth -= 1,
                (name @ ("elif" | "else"), 0) => {
                    self.note_group(directive)?;
                    if wanted && (name == "else" || self.holds(directive)) {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the condition after a directive holds. One that is wrong does not.
    fn holds(&mut self, directive: Token) -> bool {
        let holds = match self.spelling(directive) {
            name @ ("ifdef" | "ifndef") => {
                let operand = self.next_in_line();
                let is_defined = self.is_defined(operand);
                is_defined
                    .and_then(|it| self.expect_end_of_line(name).map(|()| it == (name == "ifdef")))
            }
            _ => self.operands_of_line().and_then(|tokens| {
                let mut rest = &tokens[..];
                let value = self.evaluate(&mut rest)?;
                ensure!(rest[0].kind == Kind::End, rest[0], "expected an operator");
                Ok(value != 0)
            }),
        };
        holds.map_err(|report| self.reports.add(report)).unwrap_or(false)
    }

    fn is_defined(&mut self, name: Token) -> Result<bool> {
        ensure!(name.kind == Kind::Identifier, name, "expected the name of a macro");
        Ok(!matches!(self.meaning(name.symbol), Meaning::Nothing))
    }

    /// The rest of the line with its macros and each `defined` replaced, and its end as a token.
    pub(super) fn operands_of_line(&mut self) -> Result<Vec<Token>> {
        let (line, mut tokens, pending) = (self.rest_of_line(), Vec::new(), self.pending.len());
        self.push_alone(&line, self.file.lexer.position());
        while tokens.last().is_none_or(|last: &Token| last.kind != Kind::End) {
            tokens.push(self.next_operand().inspect_err(|_| self.drop_pending(pending))?);
        }
        Ok(tokens)
    }

    fn next_operand(&mut self) -> Result<Token> {
        let token = self.next_expanded()?;
        if self.spelling(token) != "defined" {
            return Ok(token);
        }
        let first = self.next_raw();
        let name = if first.kind == Kind::LeftParen { self.next_raw() } else { first };
        let digit = if self.is_defined(name)? { "1" } else { "0" };
        if first.kind == Kind::LeftParen {
            let close = self.next_raw();
            ensure!(close.kind == Kind::RightParen, close, "expected `)`");
        }
        Ok(Token { kind: Kind::Number, symbol: self.unit.names.intern(digit), ..token })
    }

    /// Takes an expression from the start of tokens that end in [`Kind::End`].
    pub(super) fn evaluate(&self, tokens: &mut &[Token]) -> Result<i32> {
        self.binary(tokens, 1, Nesting { depth: 0, is_evaluated: true })
    }

    fn binary(&self, tokens: &mut &[Token], lowest: u8, nesting: Nesting) -> Result<i32> {
        let mut left = self.unary(tokens, nesting)?;
        while let [operator, rest @ ..] = *tokens
            && operator.kind.precedence() >= lowest
        {
            *tokens = rest;
            let is_decided = operator.kind == if left == 0 { Kind::AndAnd } else { Kind::OrOr };
            let inner = Nesting { is_evaluated: nesting.is_evaluated && !is_decided, ..nesting };
            let right = self.binary(tokens, operator.kind.precedence() + 1, inner)?;
            left = match operator.kind {
                Kind::Slash | Kind::Percent if right == 0 => {
                    ensure!(!nesting.is_evaluated, *operator, "this divides by zero");
                    0
                }
                kind => apply(kind, left, right),
            };
        }
        Ok(left)
    }

    fn unary(&self, tokens: &mut &[Token], nesting: Nesting) -> Result<i32> {
        let (token, limit) = (tokens[0], limits::BRACKET_DEPTH);
        ensure!(token.kind != Kind::End, token, "expected an expression");
        ensure!(nesting.depth < limit, token, "the expression is nested more than {limit} deep");
        *tokens = &tokens[1..];
        let (text, inner) = (self.spelling(token), Nesting { depth: nesting.depth + 1, ..nesting });
        Ok(match token.kind {
            Kind::Plus => self.unary(tokens, inner)?,
            Kind::Minus => self.unary(tokens, inner)?.wrapping_neg(),
            Kind::Tilde => !self.unary(tokens, inner)?,
            Kind::Not => (self.unary(tokens, inner)? == 0).into(),
            Kind::LeftParen => {
                let value = self.binary(tokens, 1, inner)?;
                ensure!(tokens[0].kind == Kind::RightParen, tokens[0], "expected `)`");
                *tokens = &tokens[1..];
                value
            }
            Kind::Number => match literal::number(text) {
                Ok((ty, bits)) if ty.base() != rnir_ir::BaseType::Float => bits as i32,
                _ => bail!(token, "expected an integer, found `{text}`"),
            },
            Kind::Identifier => {
                let is_es = self.unit.version.is_some_and(|version| version.is_es);
                ensure!(!is_es || !nesting.is_evaluated, token, "`{text}` is not defined");
                0
            }
            _ => bail!(token, "expected an expression, found `{text}`"),
        })
    }
}

#[derive(Clone, Copy)]
struct Nesting {
    depth: u32,
    /// False in the right operand of an `&&` or `||` that its left one has decided.
    is_evaluated: bool,
}

fn apply(operator: Kind, left: i32, right: i32) -> i32 {
    match operator {
        Kind::OrOr => (left != 0 || right != 0).into(),
        Kind::XorXor => ((left != 0) != (right != 0)).into(),
        Kind::AndAnd => (left != 0 && right != 0).into(),
        Kind::Or => left | right,
        Kind::Xor => left ^ right,
        Kind::And => left & right,
        Kind::Equal => (left == right).into(),
        Kind::NotEqual => (left != right).into(),
        Kind::Less => (left < right).into(),
        Kind::Greater => (left > right).into(),
        Kind::LessEqual => (left <= right).into(),
        Kind::GreaterEqual => (left >= right).into(),
        Kind::ShiftLeft => left.wrapping_shl(right as u32),
        Kind::ShiftRight => left.wrapping_shr(right as u32),
        Kind::Plus => left.wrapping_add(right),
        Kind::Minus => left.wrapping_sub(right),
        Kind::Star => left.wrapping_mul(right),
        Kind::Slash => left.wrapping_div(right),
        _ => left.wrapping_rem(right),
    }
}
