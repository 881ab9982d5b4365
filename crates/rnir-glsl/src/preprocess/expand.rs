//! Replacing macros, by the rules of C.

use std::ops::Range;

use smallvec::SmallVec;

use super::macros::{Macro, Meaning};
use super::{Preprocessor, end_token};
use crate::lexer::Lexer;
use crate::limits;
use crate::report::{Report, Result};
use crate::source_map::Expansion;
use crate::token::{Kind, Token, TokenFlags};

/// The arguments of one use of a macro.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    written: SmallVec<[Range<usize>; 4]>,
    /// Each with its macros replaced, once a piece of the replacement has needed that.
    expanded: SmallVec<[Option<Range<usize>>; 4]>,
}

pub fn too_many_tokens(at: Token) -> Report {
    error!(at, "the shader and its macros make more than {} tokens", limits::TOKENS).fatal()
}

impl<'a> Preprocessor<'a, '_> {
    /// The next token that is no macro.
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let mut token = self.next_raw();
            if token.kind != Kind::Identifier || token.flags.contains(TokenFlags::FINAL) {
                return Ok(token);
            }
            match self.meaning(token.symbol) {
                Meaning::Nothing | Meaning::Unknown => {}
                Meaning::Macro(_) if self.macros.is_active(token.symbol) => {
                    token.flags |= TokenFlags::FINAL;
                }
                Meaning::Macro(definition) => {
                    if self.expand(token, definition)? {
                        continue;
                    }
                }
                predefined => return self.predefined_value(token, predefined),
            }
            return Ok(token);
        }
    }

    fn predefined_value(&mut self, name: Token, meaning: Meaning) -> Result<Token> {
        let sources = &self.unit.sources;
        // Finding the outermost use takes a step for each macro on the way.
        let (steps, position) =
            (sources.expansions(name.place()).count(), sources.outside_macros(name.place()).start);
        let (kind, text) = match meaning {
            Meaning::Number(number) => (Kind::Number, number.to_string()),
            Meaning::Line => (Kind::Number, sources.locate(position).line.to_string()),
            _ => match sources.file_macro(position) {
                Ok(file) => (Kind::String, format!("{:?}", file.to_string_lossy())),
                Err(number) => (Kind::Number, number.to_string()),
            },
        };
        self.count_tokens(steps, name)?;
        self.respelled(name, kind, &text)
    }

    /// A token in the place of another, with a spelling that is in no source.
    fn respelled(&mut self, token: Token, kind: Kind, text: &str) -> Result<Token> {
        self.count_tokens(text.len(), token)?;
        let symbol = self.unit.names.intern(self.arena.alloc_str(text));
        Ok(Token { kind, symbol, ..token })
    }

    fn count_tokens(&mut self, count: usize, at: Token) -> Result {
        self.tokens_made += count;
        if self.tokens_made > limits::TOKENS { Err(too_many_tokens(at)) } else { Ok(()) }
    }

    /// Makes a macro's replacement pending, unless it takes arguments and none follow.
    #[inline(never)]
    fn expand(&mut self, name: Token, definition: &'a Macro<'a>) -> Result<bool> {
        let (mut arguments, mut call) = (Arguments::default(), name.place());
        if let Some(count) = definition.parameters {
            let next = self.next_raw();
            if next.kind != Kind::LeftParen {
                self.pending.push(next);
                return Ok(false);
            }
            let close = self.read_arguments(name, &mut arguments)?.place();
            let sources = &self.unit.sources;
            if close.expansion == call.expansion
                && close.end > call.end
                && sources.opening(close.start) == sources.opening(call.start)
            {
                call.end = close.end;
            }
            let given = arguments.written.len();
            if given != count && !(count == 0 && given == 1 && arguments.tokens.is_empty()) {
                let text = self.spelling(name);
                let error = error!(call, "`{text}` takes {count} arguments, but is given {given}");
                return Err(error.note_at(definition.name, "the macro is defined here"));
            }
        }
        let expansion = self.unit.sources.add_expansion(Expansion { name: name.symbol, call });
        let mut replacement = self.substitute(definition, &mut arguments, expansion)?;
        self.count_tokens(definition.replacement.len() + 1, name)?;
        if let Some(first) = replacement.first_mut() {
            first.flags.set(TokenFlags::AFTER_SPACE, name.flags.contains(TokenFlags::AFTER_SPACE));
        }
        self.macros.enter(name.symbol);
        self.pending.push(Token { kind: Kind::EndOfMacro, ..name });
        self.pending.extend(replacement.into_iter().rev());
        Ok(true)
    }

    /// Reads arguments after their `(`, and gives the `)`.
    fn read_arguments(&mut self, name: Token, arguments: &mut Arguments) -> Result<Token> {
        let (mut depth, mut start) = (0u32, 0);
        loop {
            let mut token = self.next_raw();
            self.count_tokens(1, name)?;
            match token.kind {
                Kind::End => bail!(name, "the arguments of `{}` never end", self.spelling(name)),
                Kind::Comma | Kind::RightParen if depth == 0 => {
                    arguments.written.push(start..arguments.tokens.len());
                    arguments.expanded.push(None);
                    start = arguments.tokens.len();
                    if token.kind == Kind::RightParen {
                        return Ok(token);
                    }
                    continue;
                }
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::Identifier if self.macros.is_active(token.symbol) => {
                    token.flags |= TokenFlags::FINAL;
                }
                _ => {}
            }
            arguments.tokens.push(token);
        }
    }

    /// A macro's replacement with arguments for its parameters, and with `#` and `##` done.
    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &mut Arguments,
        expansion: u32,
    ) -> Result<SmallVec<[Token; 16]>> {
        let (mut result, mut pieces) = (SmallVec::<[Token; 16]>::new(), definition.replacement);
        // A `##` that waits for its right operand, and where its left one starts.
        let (mut paste, mut operand) = (None, 0);
        while let Some(piece) = pieces.split_off_first() {
            let (token, start) = (Token { expansion, ..piece.token }, result.len());
            let next = pieces.first();
            match (token.kind, piece.parameter, next.and_then(|next| next.parameter)) {
                (Kind::HashHash, ..) => {
                    let is_between =
                        next.is_some() && pieces.len() + 1 < definition.replacement.len();
                    ensure!(is_between, token, "`##` needs a token on each side");
                    paste = Some(token);
                    continue;
                }
                (Kind::Hash, _, Some(number)) => {
                    let written = &arguments.tokens[arguments.written[number as usize].clone()];
                    let text = format!("{:?}", self.unit.spell(written));
                    result.push(self.respelled(token, Kind::String, &text)?);
                    pieces = &pieces[1..];
                }
                (_, Some(number), _) => {
                    let is_pasted =
                        paste.is_some() || next.is_some_and(|it| it.token.kind == Kind::HashHash);
                    let range = match is_pasted {
                        true => arguments.written[number as usize].clone(),
                        false => self.expanded_argument(arguments, number as usize, token)?,
                    };
                    self.count_tokens(range.len(), token)?;
                    result.extend_from_slice(&arguments.tokens[range]);
                    if let Some(first) = result.get_mut(start) {
                        first.flags = first.flags & TokenFlags::FINAL | token.flags;
                    }
                }
                _ => result.push(token),
            }
            match paste.take() {
                Some(at) if operand < start && start < result.len() => {
                    let right = result.remove(start);
                    result[start - 1] = self.paste(result[start - 1], right, at)?;
                }
                Some(_) => {}
                None => operand = start,
            }
        }
        Ok(result)
    }

    fn expanded_argument(
        &mut self,
        arguments: &mut Arguments,
        number: usize,
        at: Token,
    ) -> Result<Range<usize>> {
        if let Some(range) = &arguments.expanded[number] {
            return Ok(range.clone());
        }
        if self.argument_depth >= limits::MACRO_DEPTH {
            let limit = limits::MACRO_DEPTH;
            return Err(error!(at, "macros are nested more than {limit} deep").fatal());
        }
        let start = arguments.tokens.len();
        self.push_alone(&arguments.tokens[arguments.written[number].clone()], at.position);
        self.argument_depth += 1;
        let expanded = self.expand_to_end(&mut arguments.tokens);
        self.argument_depth -= 1;
        expanded?;
        Ok(arguments.expanded[number].insert(start..arguments.tokens.len()).clone())
    }

    /// Makes tokens pending, with an end after them that no macro's arguments reach beyond.
    pub(super) fn push_alone(&mut self, tokens: &[Token], end: u32) {
        self.pending.push(end_token(end));
        self.pending.extend(tokens.iter().rev());
    }

    pub(super) fn expand_to_end(&mut self, output: &mut Vec<Token>) -> Result {
        loop {
            match self.next_expanded()? {
                Token { kind: Kind::End, .. } => return Ok(()),
                token => output.push(token),
            }
        }
    }

    fn paste(&mut self, left: Token, right: Token, at: Token) -> Result<Token> {
        let text = self.arena.alloc_str(&[self.spelling(left), self.spelling(right)].concat());
        self.count_tokens(text.len(), at)?;
        let mut lexer = Lexer::new(text, 0);
        let Token { kind, symbol, .. } = lexer.next(&mut self.unit.names);
        let is_whole = lexer.position() as usize == text.len() && kind != Kind::End;
        ensure!(is_whole, at, "`##` makes `{text}`, which is not one token");
        Ok(Token { kind, symbol, flags: left.flags - TokenFlags::FINAL, ..left })
    }
}
