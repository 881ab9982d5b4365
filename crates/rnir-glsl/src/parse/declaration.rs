//! Declarations: qualifiers, types, variables, blocks and functions.

use smallvec::SmallVec;

use super::Parser;
use crate::check::{Declarator, Initializer, Name};
use crate::keyword::Keyword;
use crate::qualifiers::{Marks, Qualifiers};
use crate::report::{Report, Result};
use crate::token::Kind;
use crate::types::{Size, Ty};

impl<'a> Parser<'a, '_> {
    pub(super) fn external_declaration(&mut self) -> Result {
        self.checker.function = None;
        if self.take(Kind::Semicolon) {
            return Ok(());
        }
        let attributes = self.attributes()?;
        self.checker.function_attributes(&attributes)?;
        self.declaration()
    }

    #[inline]
    pub(super) fn is_at_type(&self) -> bool {
        match self.keyword() {
            Some(keyword) => {
                matches!(keyword, Keyword::Type(_) | Keyword::Struct | Keyword::CooperativeMatrix)
            }
            None => self.checker.type_named(self.token(0).symbol).is_some(),
        }
    }

    fn is_at_qualifier(&self) -> bool {
        use Keyword::*;
        match self.keyword() {
            Some(Mark(Marks::NON_UNIFORM)) => self.token(1).kind != Kind::LeftParen,
            keyword => matches!(
                keyword,
                Some(Storage(_) | Mark(_) | Precision(_) | Attribute | Varying | Layout)
            ),
        }
    }

    /// Whether a statement is a declaration. One that starts with a constructor is not.
    pub(super) fn is_at_declaration(&self) -> bool {
        if !self.is_at_type() {
            let are_two_names = self.is_at_name() && self.token(1).kind == Kind::Identifier;
            return are_two_names
                || self.is_at_qualifier()
                || self.keyword() == Some(Keyword::DefaultPrecision);
        }
        let (mut ahead, mut depth, mut is_in_angles) = (1, 0u32, false);
        loop {
            match self.token(ahead).kind {
                Kind::LeftBracket => depth += 1,
                Kind::Less if depth == 0 => is_in_angles = true,
                Kind::Greater if depth == 0 => is_in_angles = false,
                Kind::RightBracket if depth > 0 => depth -= 1,
                Kind::End | Kind::Semicolon => return true,
                kind if depth == 0 && !is_in_angles => return kind != Kind::LeftParen,
                _ => {}
            }
            ahead += 1;
        }
    }

    pub(super) fn qualifiers(&mut self) -> Result<Qualifiers<'a>> {
        let (start, mut qualifiers) = (self.here(), Qualifiers::default());
        qualifiers.span = start;
        while let (true, Some(keyword)) = (self.is_at_qualifier(), self.keyword()) {
            let span = self.advance();
            match keyword {
                Keyword::Layout => self.layout(&mut qualifiers)?,
                _ => self.checker.add_qualifier(&mut qualifiers, keyword, span)?,
            }
            qualifiers.span = self.since(start);
        }
        Ok(qualifiers)
    }

    fn layout(&mut self, qualifiers: &mut Qualifiers<'a>) -> Result {
        self.expect(Kind::LeftParen)?;
        loop {
            let name = self.any_word()?;
            let value =
                self.take(Kind::Assign).then(|| self.nested(Self::conditional)).transpose()?;
            self.checker.add_layout(qualifiers, name, value)?;
            if !self.take(Kind::Comma) {
                return self.expect(Kind::RightParen);
            }
        }
    }

    /// A type, with any sizes of arrays that follow it.
    pub(super) fn type_specifier(&mut self) -> Result<Ty> {
        let ty = match (self.keyword(), self.checker.type_named(self.token(0).symbol)) {
            (Some(Keyword::Type(ty)), _) | (None, Some(ty)) => {
                self.advance();
                ty
            }
            (Some(Keyword::Struct), _) => self.nested(Self::struct_specifier)?,
            (Some(Keyword::CooperativeMatrix), _) => self.nested(Self::cooperative_specifier)?,
            _ => return Err(self.no_type()),
        };
        self.arrays_of(ty)
    }

    #[cold]
    fn no_type(&self) -> Report {
        if self.is_at_name() {
            self.checker.undeclared(self.word(), "type")
        } else {
            self.expected("a type")
        }
    }

    fn sizes(&mut self) -> Result<SmallVec<[Size; 2]>> {
        let mut sizes = SmallVec::new();
        while self.take(Kind::LeftBracket) {
            if self.take(Kind::RightBracket) {
                sizes.push(Size::Implicit);
                continue;
            }
            let size = self.nested(Self::conditional)?;
            sizes.push(self.checker.array_size(size)?);
            self.expect(Kind::RightBracket)?;
        }
        Ok(sizes)
    }

    #[inline]
    fn arrays_of(&mut self, element: Ty) -> Result<Ty> {
        if self.kind() != Kind::LeftBracket {
            return Ok(element);
        }
        let (start, sizes) = (self.here(), self.sizes()?);
        self.checker.arrays_of(element, &sizes, self.since(start))
    }

    fn struct_specifier(&mut self) -> Result<Ty> {
        self.advance();
        let name = (self.kind() != Kind::LeftBrace).then(|| self.name()).transpose()?;
        let members = self.members()?;
        self.checker.declare_struct(name, members)
    }

    fn cooperative_specifier(&mut self) -> Result<Ty> {
        let start = self.advance();
        self.expect(Kind::Less)?;
        let (component, mut parameters) = (self.type_specifier()?, Vec::new());
        while self.take(Kind::Comma) {
            // A `>` ends the list, so it is no operator here.
            parameters.push(self.binary(Kind::Greater.precedence() + 1)?);
        }
        self.expect(Kind::Greater)?;
        self.checker.cooperative_type(component, &parameters, self.since(start))
    }

    /// The members of a struct or block, with their braces.
    fn members(&mut self) -> Result<Vec<Declarator<'a>>> {
        self.expect(Kind::LeftBrace)?;
        let mut members = Vec::new();
        while members.is_empty() || !self.take(Kind::RightBrace) {
            let qualifiers = self.qualifiers()?;
            ensure!(
                self.keyword() != Some(Keyword::Struct),
                self.here(),
                "a struct cannot be defined inside a struct or block"
            );
            let ty = self.type_specifier()?;
            members.push(self.declarator(qualifiers, ty)?);
            while self.take(Kind::Comma) {
                members.push(self.declarator(qualifiers, ty)?);
            }
            self.expect(Kind::Semicolon)?;
        }
        Ok(members)
    }

    /// A name, with any sizes of arrays that follow it.
    pub(super) fn declarator(
        &mut self,
        qualifiers: Qualifiers<'a>,
        ty: Ty,
    ) -> Result<Declarator<'a>> {
        Ok(Declarator { name: self.name()?, ty: self.arrays_of(ty)?, qualifiers })
    }

    /// Any declaration, with its semicolon or its body.
    pub(super) fn declaration(&mut self) -> Result {
        if self.take_keyword(Keyword::DefaultPrecision) {
            return self.default_precision();
        }
        let (start, qualifiers) = (self.at, self.qualifiers()?);
        if self.at > start {
            // A block with references has a name that is a type, from its first declaration on.
            match (self.is_at_name(), self.token(1).kind) {
                _ if self.take(Kind::Semicolon) => {
                    return self.checker.declare_settings(&qualifiers);
                }
                (true, Kind::LeftBrace) => return self.block(qualifiers),
                (true, Kind::Semicolon | Kind::Comma) => return self.requalification(&qualifiers),
                _ => {}
            }
        }
        let ty = self.type_specifier()?;
        if self.take(Kind::Semicolon) {
            return Ok(());
        }
        if self.token(1).kind == Kind::LeftParen {
            let name = self.name()?;
            return self.function(Declarator { name, ty, qualifiers });
        }
        loop {
            let declarator = self.declarator(qualifiers, ty)?;
            let initializer = self.take(Kind::Assign).then(|| self.initializer()).transpose()?;
            self.checker.declare_variable(declarator, initializer)?;
            if !self.take(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    fn default_precision(&mut self) -> Result {
        let Some(Keyword::Precision(precision)) = self.keyword() else {
            return Err(self.expected("`highp`, `mediump` or `lowp`"));
        };
        let (start, ty) = (self.advance(), self.type_specifier()?);
        self.checker.set_default_precision(precision, ty, self.since(start))?;
        self.expect(Kind::Semicolon)
    }

    fn requalification(&mut self, qualifiers: &Qualifiers<'a>) -> Result {
        loop {
            let name = self.name()?;
            self.checker.requalify(qualifiers, name)?;
            if !self.take(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    pub(super) fn initializer(&mut self) -> Result<Initializer<'a>> {
        if self.kind() != Kind::LeftBrace {
            return self.assignment().map(Initializer::Expression);
        }
        let (start, mut items) = (self.advance(), Vec::new());
        while !self.take(Kind::RightBrace) {
            items.push(self.nested(Self::initializer)?);
            if !self.take(Kind::Comma) {
                self.expect(Kind::RightBrace)?;
                break;
            }
        }
        Ok(Initializer::List(self.arena.alloc_slice_copy(&items), self.since(start)))
    }

    fn block(&mut self, qualifiers: Qualifiers<'a>) -> Result {
        let (name, members) = (self.name()?, self.members()?);
        let instance = (self.kind() != Kind::Semicolon).then(|| self.name()).transpose()?;
        let sizes = self.sizes()?;
        self.checker.declare_block(
            qualifiers,
            name,
            members,
            instance.map(|name| (name, &sizes[..])),
        )?;
        self.expect(Kind::Semicolon)
    }

    /// A function from its `(` on. `header` has the type of its result.
    fn function(&mut self, header: Declarator<'a>) -> Result {
        self.advance();
        let mut parameters = Vec::new();
        if !self.take_empty_list() {
            parameters.push(self.parameter()?);
            while self.take(Kind::Comma) {
                parameters.push(self.parameter()?);
            }
            self.expect(Kind::RightParen)?;
        }
        let attributes = self.attributes()?;
        self.checker.function_attributes(&attributes)?;
        let id = self.checker.declare_function(header, &parameters)?;
        if self.kind() != Kind::LeftBrace {
            return self.expect(Kind::Semicolon);
        }
        self.checker.begin_function(id, header.name, &parameters)?;
        let (start, first) = (self.here(), self.checker.statements.len());
        self.braced_statements()?;
        self.checker.end_function(first, self.since(start));
        Ok(())
    }

    fn parameter(&mut self) -> Result<Declarator<'a>> {
        let (qualifiers, start, ty) = (self.qualifiers()?, self.here(), self.type_specifier()?);
        if matches!(self.kind(), Kind::Comma | Kind::RightParen) {
            let name = Name { symbol: Default::default(), text: "", span: self.since(start) };
            return Ok(Declarator { name, ty, qualifiers });
        }
        self.declarator(qualifiers, ty)
    }
}
