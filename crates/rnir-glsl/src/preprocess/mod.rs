//! The preprocessor: a source and its includes become one list of tokens.
//!
//! Tokens come from the innermost open file, unless some are *pending*: a macro's replacement is
//! pushed on a stack, last token first, and scanned again from there. The few directives that mean
//! something to the later stages are kept beside the tokens, each with the token that it precedes.

mod condition;
mod directive;
mod expand;
mod macros;
mod print;

use bumpalo::Bump;
use rnir_ir::Stage;
use rustc_hash::FxHashSet;

use crate::dialect::Extensions;
use crate::include::{Includer, Source};
use crate::lexer::Lexer;
use crate::limits;
use crate::names::Names;
use crate::options::{Options, stage_of_path};
use crate::report::{Reports, Result};
use crate::source_map::{Place, SourceMap};
use crate::token::{Kind, Token, TokenFlags};

/// What `#version` says.
#[derive(Clone, Copy)]
pub struct Version {
    pub number: u16,
    pub is_es: bool,
    pub place: Place,
}

/// What a directive means to the checker.
#[derive(Clone, Copy)]
pub enum Effect {
    Enable(Extensions),
    Disable(Extensions),
    InvariantAll,
    UseStorageBuffer,
    UseVulkanMemoryModel,
    Nothing,
}

/// A `#version`, `#extension` or `#pragma`.
pub struct Directive<'a> {
    /// The number of the token that follows it.
    pub before: usize,
    pub effect: Effect,
    pub place: Place,
    /// Its tokens after the `#`.
    tokens: &'a [Token],
}

/// A preprocessed shader.
pub struct Unit<'a> {
    /// The last one is [`Kind::End`].
    pub tokens: Vec<Token>,
    pub directives: Vec<Directive<'a>>,
    pub names: Names<'a>,
    pub sources: SourceMap<'a>,
    pub version: Option<Version>,
    pub stage: Option<Stage>,
    /// The first extension that it asks for and that this front end does not have.
    pub foreign_extension: Option<&'a str>,
}

impl<'a> Unit<'a> {
    pub fn spelling(&self, token: Token) -> &'a str {
        token.kind.text().unwrap_or_else(|| self.names.text(token.symbol))
    }
}

struct OpenFile<'a> {
    lexer: Lexer<'a>,
    number: usize,
    /// The conditionals that were open before it, which it cannot close.
    outer_conditionals: usize,
}

struct Preprocessor<'a, 'r> {
    arena: &'a Bump,
    options: &'r Options,
    includer: &'r dyn Includer,
    reports: &'r mut Reports,
    unit: Unit<'a>,
    file: OpenFile<'a>,
    /// The files that wait for the current one to end.
    outer_files: Vec<OpenFile<'a>>,
    pending: Vec<Token>,
    macros: macros::Macros<'a>,
    conditionals: Vec<condition::Conditional>,
    /// How many arguments of macros are being expanded inside each other.
    argument_depth: u32,
    /// What counts against the limit on tokens, apart from the output.
    tokens_made: usize,
    includes: usize,
    /// The files with `#pragma once`, by their text, since one file may have many names.
    once: FxHashSet<&'a str>,
    /// Whether anything has come yet that `#version` must precede.
    has_begun: bool,
    /// What `#pragma shader_stage` has said.
    declared_stage: Option<Stage>,
}

pub fn run<'a>(
    arena: &'a Bump,
    source: &Source,
    options: &Options,
    includer: &dyn Includer,
    reports: &mut Reports,
) -> Unit<'a> {
    let mut sources = SourceMap::default();
    let is_too_large = source.bytes.len() > limits::SOURCE_BYTES;
    let empty = is_too_large.then(|| Source::new(&source.name, []));
    let number = sources.add_file(arena, empty.as_ref().unwrap_or(source));
    let file = OpenFile { lexer: sources.open(number, None), number, outer_conditionals: 0 };
    let unit = Unit {
        tokens: Vec::with_capacity(sources.bytes() / 4),
        directives: Vec::new(),
        names: Names::new(),
        sources,
        version: None,
        stage: options.stage.or_else(|| stage_of_path(&source.name)),
        foreign_extension: None,
    };
    let mut preprocessor = Preprocessor {
        arena,
        options,
        includer,
        reports,
        unit,
        file,
        outer_files: Vec::new(),
        pending: Vec::new(),
        macros: macros::Macros::default(),
        conditionals: Vec::new(),
        argument_depth: 0,
        tokens_made: 0,
        includes: 0,
        once: FxHashSet::default(),
        has_begun: false,
        declared_stage: None,
    };
    if is_too_large {
        preprocessor.reports.add(directive::too_much_source(Place::default()));
    }
    preprocessor.define_from_options();
    preprocessor.read_all();
    preprocessor.unit
}

impl<'a> Preprocessor<'a, '_> {
    fn read_all(&mut self) {
        while !self.reports.must_stop() {
            match self.next_expanded() {
                Ok(token) if token.kind == Kind::End => break,
                Ok(token) => {
                    self.unit.tokens.push(token);
                    if self.unit.tokens.len() > limits::TOKENS {
                        self.reports.add(expand::too_many_tokens(token));
                    }
                }
                Err(report) => {
                    self.reports.add(report);
                    self.drop_pending(0);
                }
            }
        }
        // An error about the end is best shown after the last token, and not on an empty line.
        let last =
            self.unit.tokens.last().map(|last| self.unit.sources.outside_macros(last.place()));
        let position = last.map_or(0, |place| place.end);
        self.unit.tokens.push(end_token(position));
    }

    /// The next token that is no part of a directive, with macros left as they are.
    #[inline]
    fn next_raw(&mut self) -> Token {
        while let Some(token) = self.pending.pop() {
            match token.kind {
                Kind::EndOfMacro => self.macros.leave(token.symbol),
                _ => return token,
            }
        }
        loop {
            let token = self.file.lexer.next(&mut self.unit.names);
            match token.kind {
                Kind::Hash if token.flags.contains(TokenFlags::STARTS_LINE) => {
                    self.obey_directive(token);
                    if self.reports.must_stop() {
                        return end_token(token.position);
                    }
                }
                Kind::End if self.close_file() => {}
                _ => {
                    self.has_begun = true;
                    return token;
                }
            }
        }
    }

    /// Forgets pending tokens after an error, down to so many.
    fn drop_pending(&mut self, kept: usize) {
        for token in self.pending.drain(kept.min(self.pending.len())..) {
            if token.kind == Kind::EndOfMacro {
                self.macros.leave(token.symbol);
            }
        }
    }

    fn open_file(&mut self, number: usize, included_at: Option<Place>) {
        let lexer = self.unit.sources.open(number, included_at);
        let file = OpenFile { lexer, number, outer_conditionals: self.conditionals.len() };
        self.outer_files.push(std::mem::replace(&mut self.file, file));
    }

    /// Goes back to the file that included the current one, and tells whether there is one.
    fn close_file(&mut self) -> bool {
        if let Some(start) = self.file.lexer.open_comment.take() {
            self.reports.add(error!(start, "this comment never ends").help("end it with `*/`"));
        }
        for conditional in self.conditionals.drain(self.file.outer_conditionals..) {
            self.reports.add(error!(conditional.place, "this conditional has no `#endif`"));
        }
        self.outer_files.pop().map(|outer| self.file = outer).is_some()
    }

    /// Reads each of the options' macros as a `#define` in a file of its own, so that an open
    /// comment in one cannot swallow another.
    fn define_from_options(&mut self) {
        for (number, define) in self.options.defines.iter().enumerate() {
            let (name, value) = define.split_once('=').unwrap_or((define, ""));
            let text = format!("{name} {value}").replace(['\n', '\r'], " ");
            let source = Source::new(format!("<define {}>", number + 1), text.into_bytes());
            let file = self.unit.sources.add_file(self.arena, &source);
            self.open_file(file, None);
            let defined = self.define(true);
            self.reports.absorb(defined);
            self.close_file();
        }
    }

    fn next_in_line(&mut self) -> Token {
        self.file.lexer.next_in_line(&mut self.unit.names)
    }

    /// The tokens up to the end of the line.
    fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.next_in_line())
            .take_while(|it| it.kind != Kind::End)
            .collect()
    }

    fn expect_end_of_line(&mut self, directive: &str) -> Result {
        let token = self.next_in_line();
        ensure!(token.kind == Kind::End, token, "`#{directive}` takes nothing more");
        Ok(())
    }

    fn spelling(&self, token: Token) -> &'a str {
        self.unit.spelling(token)
    }
}

fn end_token(position: u32) -> Token {
    let (flags, symbol) = (TokenFlags::empty(), Default::default());
    Token { kind: Kind::End, flags, length: 0, symbol, position, expansion: 0 }
}
