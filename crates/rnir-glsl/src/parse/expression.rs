//! Expressions.

use rnir_ir::Type;
use smallvec::SmallVec;

use super::Parser;
use crate::keyword::Keyword;
use crate::qualifiers::Marks;
use crate::report::Result;
use crate::token::Kind;
use crate::tree::Node;
use crate::{limits, literal};

impl<'a> Parser<'a, '_> {
    pub(super) fn expression(&mut self) -> Result<Node<'a>> {
        let first = self.assignment()?;
        if self.kind() != Kind::Comma {
            return Ok(first);
        }
        let mut all = vec![first];
        while self.take(Kind::Comma) {
            all.push(self.assignment()?);
        }
        self.checker.sequence(&all)
    }

    /// An expression without a comma outside brackets.
    pub(super) fn assignment(&mut self) -> Result<Node<'a>> {
        self.nested(|this| {
            let (target, operator) = (this.conditional()?, this.kind());
            if operator != Kind::Assign && operator.compound_operator().is_none() {
                return Ok(target);
            }
            this.advance();
            let value = this.assignment()?;
            this.checker.assign(operator, target, value).and_then(shallow)
        })
    }

    /// An expression without a comma or an assignment outside brackets.
    pub(super) fn conditional(&mut self) -> Result<Node<'a>> {
        let condition = self.binary(1)?;
        if !self.take(Kind::Question) {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(Kind::Colon)?;
        let otherwise = self.assignment()?;
        self.checker.conditional(condition, then, otherwise).and_then(shallow)
    }

    /// Operands with binary operators of at least some precedence between them.
    pub(super) fn binary(&mut self, lowest: u8) -> Result<Node<'a>> {
        let mut left = self.unary()?;
        while self.kind().precedence() >= lowest {
            let operator = self.kind();
            self.advance();
            let right = self.binary(operator.precedence() + 1)?;
            left = shallow(self.checker.binary(operator, left, right)?)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Node<'a>> {
        use Kind::*;
        let operator = self.kind();
        if !matches!(operator, Plus | Minus | Not | Tilde | Increment | Decrement) {
            return self.postfix();
        }
        let start = self.advance();
        let operand = self.nested(Self::unary)?;
        shallow(match operator {
            Increment | Decrement => {
                self.checker.step(operator, operand, false, self.since(start))?
            }
            _ => self.checker.unary(operator, operand, self.since(start))?,
        })
    }

    fn postfix(&mut self) -> Result<Node<'a>> {
        let (start, mut expr) = (self.here(), self.primary()?);
        loop {
            expr = match shallow(expr).map(|_| self.kind())? {
                Kind::Dot => {
                    self.advance();
                    let name = self.any_word()?;
                    if name.text == "length" && self.take(Kind::LeftParen) {
                        self.expect(Kind::RightParen)?;
                        self.checker.length(expr, self.since(start))?
                    } else {
                        self.checker.member(expr, name)?
                    }
                }
                Kind::LeftBracket => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(Kind::RightBracket)?;
                    self.checker.index(expr, index, self.since(start))?
                }
                operator @ (Kind::Increment | Kind::Decrement) => {
                    self.advance();
                    self.checker.step(operator, expr, true, self.since(start))?
                }
                _ => return Ok(expr),
            };
        }
    }

    fn primary(&mut self) -> Result<Node<'a>> {
        let word = self.word();
        match (self.kind(), self.keyword()) {
            (Kind::Number, _) => {
                self.advance();
                self.checker.number(word.text, word.span)
            }
            (Kind::LeftParen, _) => {
                self.advance();
                let inner = self.expression()?;
                self.expect(Kind::RightParen).map(|()| inner)
            }
            (Kind::Identifier, None) if !self.is_at_type() => {
                self.advance();
                if self.kind() != Kind::LeftParen {
                    return self.checker.identifier(word);
                }
                let arguments = self.arguments()?;
                self.checker.call(word, &arguments, self.since(word.span))
            }
            _ => self.rare_primary(),
        }
    }

    fn rare_primary(&mut self) -> Result<Node<'a>> {
        let start = self.here();
        match (self.kind(), self.keyword()) {
            _ if self.is_at_type() => {
                let (ty, arguments) = (self.type_specifier()?, self.arguments()?);
                self.checker.construct(ty, &arguments, self.since(start))
            }
            (_, Some(Keyword::Bool(truth))) => {
                self.advance();
                Ok(self.checker.scalar(Type::BOOL, truth.into(), start))
            }
            (_, Some(Keyword::Mark(Marks::NON_UNIFORM))) => {
                self.advance();
                match self.arguments()?[..] {
                    [operand] => self.checker.non_uniform(operand, self.since(start)),
                    _ => bail!(self.since(start), "`nonuniformEXT` takes one argument"),
                }
            }
            (Kind::String, _) => {
                let mut text = String::new();
                while self.kind() == Kind::String {
                    let part = literal::string(self.word().text);
                    text += &part.ok_or_else(|| {
                        error!(self.here(), "an escape in this string is no byte")
                    })?;
                    self.advance();
                }
                self.checker.string(&text, self.since(start))
            }
            _ => Err(self.expected("an expression")),
        }
    }

    /// The arguments of a call or a constructor, with their parentheses.
    fn arguments(&mut self) -> Result<SmallVec<[Node<'a>; 4]>> {
        self.expect(Kind::LeftParen)?;
        let mut arguments = SmallVec::new();
        if self.take_empty_list() {
            return Ok(arguments);
        }
        loop {
            arguments.push(self.assignment()?);
            if !self.take(Kind::Comma) {
                return self.expect(Kind::RightParen).map(|()| arguments);
            }
        }
    }

    /// Moves past `)` or `void)`, if that is next.
    pub(super) fn take_empty_list(&mut self) -> bool {
        if self.token(1).kind == Kind::RightParen {
            self.take_keyword(Keyword::Type(crate::types::Ty::Void));
        }
        self.take(Kind::RightParen)
    }
}

/// An expression, unless walking it would recurse too deep.
#[inline]
fn shallow(expr: Node) -> Result<Node> {
    let limit = limits::EXPRESSION_DEPTH;
    if expr.depth > limit {
        return Err(error!(expr.span, "this has more than {limit} levels of operations").fatal());
    }
    Ok(expr)
}
