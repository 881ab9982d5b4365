//! The parser: recursive descent over the preprocessor's tokens, which calls the checker for each
//! construct.
//!
//! An error ends the statement or declaration that it is in. The parser skips that one, and reads on.

mod declaration;
mod expression;
mod statement;

use bumpalo::Bump;

use crate::check::{Checker, Name};
use crate::dialect::{Dialect, Need};
use crate::keyword::{Keyword, keyword};
use crate::names::Symbol;
use crate::options::{Options, STAGES};
use crate::preprocess::{Directive, Unit};
use crate::report::{Report, Reports, Result};
use crate::token::{Kind, Span, Token};
use crate::tree::Program;

struct Parser<'a, 'r> {
    arena: &'a Bump,
    unit: &'a Unit<'a>,
    checker: Checker<'a, 'r>,
    /// The number of the next token.
    at: usize,
    /// Those that have not taken effect yet.
    directives: &'a [Directive<'a>],
    /// By symbol, in the current dialect.
    keywords: Vec<Option<Keyword>>,
    /// The words that are keywords in some dialect.
    candidates: Vec<(Symbol, Keyword, Need)>,
    statement_depth: u32,
    bracket_depth: u32,
}

pub fn run<'a>(
    arena: &'a Bump,
    unit: &'a Unit<'a>,
    options: &'a Options,
    reports: &mut Reports,
) -> Option<Program<'a>> {
    let dialect = dialect_of(unit, options).map_err(|report| reports.add(report)).ok()?;
    let candidates = unit
        .names
        .iter()
        .filter_map(|(symbol, text)| keyword(text).map(|(it, need)| (symbol, it, need)));
    let mut parser = Parser {
        arena,
        unit,
        checker: Checker::new(arena, unit, options, reports, dialect),
        at: 0,
        directives: &unit.directives,
        keywords: vec![None; unit.names.count()],
        candidates: candidates.collect(),
        statement_depth: 0,
        bracket_depth: 0,
    };
    while parser.obey_directives() != Kind::End && !parser.checker.reports.must_stop() {
        parser.recovering(Parser::external_declaration);
    }
    let end = parser.here();
    parser.checker.finish(end)
}

fn dialect_of(unit: &Unit, options: &Options) -> Result<Dialect> {
    let start = crate::source_map::Place::default();
    let Some(version) = unit.version else {
        return Err(
            error!(start, "the shader has no `#version`").help("start it with `#version 460`")
        );
    };
    let (major, minor) = options.spirv_version;
    ensure!(
        major == 1 && minor <= 6,
        version.place,
        "SPIR-V {major}.{minor} is not one of 1.0 to 1.6"
    );
    unit.stage
        .and_then(|stage| Dialect::new(version.number, version.is_es, stage, minor))
        .ok_or_else(|| {
            let extensions = STAGES.map(|row| row.1).join(", ");
            error!(version.place, "the name does not say the stage, and nothing else does")
                .help(format!("add `#pragma shader_stage(...)`, or give one of: {extensions}"))
        })
}

impl<'a> Parser<'a, '_> {
    #[inline]
    fn token(&self, ahead: usize) -> Token {
        self.unit.tokens[(self.at + ahead).min(self.unit.tokens.len() - 1)]
    }

    #[inline]
    fn kind(&self) -> Kind {
        self.unit.tokens[self.at].kind
    }

    #[inline]
    fn keyword(&self) -> Option<Keyword> {
        self.keywords[self.unit.tokens[self.at].symbol.index()]
    }

    fn here(&self) -> Span {
        Span::of(self.at)
    }

    /// The span from a token to the last one that has been read.
    fn since(&self, start: Span) -> Span {
        start.to(Span::of(self.at.max(1) - 1))
    }

    /// Moves past the next token, unless that is the end, and gives its span.
    #[inline]
    fn advance(&mut self) -> Span {
        let span = self.here();
        self.at += usize::from(self.kind() != Kind::End);
        span
    }

    #[inline]
    fn take(&mut self, kind: Kind) -> bool {
        // Rust 1.95 miscompiles `self.at += usize::from(is_next)` where a caller branches on the result.
        if self.kind() != kind {
            return false;
        }
        self.at += 1;
        true
    }

    fn take_keyword(&mut self, keyword: Keyword) -> bool {
        if self.keyword() != Some(keyword) {
            return false;
        }
        self.at += 1;
        true
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result {
        if self.take(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[cold]
    fn missing(&self, kind: Kind) -> Report {
        let mut report = self.expected(&format!("`{}`", kind.text().unwrap_or_default()));
        // What is missing at the end of a line is best shown there.
        if self.token(0).flags.contains(crate::token::TokenFlags::STARTS_LINE) && self.at > 0 {
            let before = self.unit.sources.outside_macros(self.unit.tokens[self.at - 1].place());
            report.0.at = crate::source_map::Place { start: before.end, ..before }.into();
        }
        report
    }

    #[cold]
    fn expected(&self, what: &str) -> Report {
        let (span, text) = (self.here(), self.unit.spelling(self.token(0)));
        match (self.kind(), self.keyword()) {
            (Kind::End, _) => error!(span, "expected {what}, but the shader ends"),
            (Kind::Stray, _) => {
                error!(span, "GLSL has no use for the character `{}`", text.escape_debug())
            }
            (_, Some(Keyword::Reserved)) => error!(span, "`{text}` is a reserved word"),
            (_, Some(_)) => error!(span, "expected {what}, found the keyword `{text}`"),
            _ => error!(span, "expected {what}, found `{text}`"),
        }
    }

    /// The next token as a name, whatever it is.
    fn word(&self) -> Name<'a> {
        let symbol = self.token(0).symbol;
        Name { symbol, text: self.unit.names.text(symbol), span: self.here() }
    }

    /// Reads an identifier, which may be a keyword.
    fn any_word(&mut self) -> Result<Name<'a>> {
        let name = self.word();
        if self.take(Kind::Identifier) { Ok(name) } else { Err(self.expected("a name")) }
    }

    fn is_at_name(&self) -> bool {
        self.kind() == Kind::Identifier && self.keyword().is_none()
    }

    fn name(&mut self) -> Result<Name<'a>> {
        if self.is_at_name() { self.any_word() } else { Err(self.expected("a name")) }
    }

    /// Lets the directives before the next token take effect, and gives that token's kind.
    #[inline]
    fn obey_directives(&mut self) -> Kind {
        if self.directives.first().is_some_and(|next| next.before <= self.at) {
            let count = self.directives.partition_point(|directive| directive.before <= self.at);
            self.directives
                .split_off(..count)
                .into_iter()
                .flatten()
                .for_each(|it| self.checker.obey(it));
            for &(symbol, keyword, need) in &self.candidates {
                self.keywords[symbol.index()] = self.checker.dialect().has(need).then_some(keyword);
            }
        }
        self.kind()
    }

    /// Reads something that may hold more of its own kind.
    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let limit = crate::limits::BRACKET_DEPTH;
        if self.bracket_depth >= limit {
            return Err(error!(self.here(), "this is nested more than {limit} deep").fatal());
        }
        self.bracket_depth += 1;
        let result = read(self);
        self.bracket_depth -= 1;
        result
    }

    /// Reads a statement or declaration. After an error, it reports that and moves past the rest.
    #[inline]
    fn recovering(&mut self, read: impl FnOnce(&mut Self) -> Result) {
        let (start, scopes, statements) =
            (self.at, self.checker.scopes.depth(), self.checker.statements.len());
        let nesting = self.checker.nesting();
        if let Err(report) = read(self) {
            self.checker.reports.add(report);
            while self.checker.scopes.depth() > scopes {
                self.checker.scopes.close();
            }
            self.checker.set_nesting(nesting);
            self.checker.statements.truncate(statements);
            // It leaves a statement, so that a `switch` does not seem to lack one.
            self.checker.add_statement(crate::tree::StatementKind::Block(&[]), Span::of(start));
            self.skip_from(start);
        }
    }

    /// Moves past the statement or declaration that starts at a token, and at least to the error in it.
    #[cold]
    fn skip_from(&mut self, start: usize) {
        if self.checker.reports.must_stop() {
            self.at = self.unit.tokens.len() - 1;
            return;
        }
        let (error, mut braces, mut parentheses) =
            (std::mem::replace(&mut self.at, start), 0u32, 0u32);
        let is_loop = self.keyword() == Some(Keyword::For);
        // The braces of a body follow a parenthesis, and those of a type or a list do not.
        let mut is_body = false;
        loop {
            let token = self.token(0);
            match token.kind {
                Kind::End => return,
                Kind::RightBrace if braces == 0 && self.at > start => return,
                Kind::LeftBrace if braces == 0 => {
                    let before = self.unit.tokens[self.at.max(1) - 1];
                    is_body = self.at == start
                        || before.kind == Kind::RightParen
                        || self.keywords[before.symbol.index()] == Some(Keyword::Else);
                    (braces, parentheses) = (1, 0);
                }
                Kind::LeftBrace => braces += 1,
                Kind::RightBrace => braces = braces.saturating_sub(1),
                Kind::LeftParen => parentheses += 1,
                Kind::RightParen => parentheses = parentheses.saturating_sub(1),
                Kind::Identifier => _ = self.checker.doubtful.insert(token.symbol),
                _ => {}
            }
            self.at += 1;
            let ends = token.kind == Kind::Semicolon && !(is_loop && parentheses > 0)
                || token.kind == Kind::RightBrace && (is_body || self.at == start + 1);
            if ends && braces == 0 && self.at >= error && self.keyword() != Some(Keyword::Else) {
                return;
            }
        }
    }
}
