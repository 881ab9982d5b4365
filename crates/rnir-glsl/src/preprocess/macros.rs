//! The table of macros: `#define`, `#undef`, and those that are defined from the start.

use rnir_ir::Stage;
use rustc_hash::FxHashMap;

use super::Preprocessor;
use crate::dialect::extension_named;
use crate::names::Symbol;
use crate::report::Result;
use crate::token::{Kind, Token, TokenFlags};

/// A token of a macro's replacement.
#[derive(Clone, Copy)]
pub struct Piece {
    pub token: Token,
    /// The number of the parameter that it names.
    pub parameter: Option<u32>,
}

pub struct Macro<'a> {
    /// Its name where it is defined.
    pub name: Token,
    /// The number of its parameters, if it is used with parentheses.
    pub parameters: Option<usize>,
    pub replacement: &'a [Piece],
}

/// What a name means to the preprocessor.
#[derive(Clone, Copy, Default)]
pub enum Meaning<'a> {
    /// The name has not been met yet, so it may be a predefined one.
    #[default]
    Unknown,
    Nothing,
    Macro(&'a Macro<'a>),
    Number(u32),
    Line,
    File,
}

#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    meaning: Meaning<'a>,
    /// Whether its replacement is being scanned, in which it is not replaced again.
    is_active: bool,
}

/// By symbol.
#[derive(Default)]
pub struct Macros<'a>(Vec<Entry<'a>>);

impl<'a> Macros<'a> {
    #[inline]
    fn entry(&mut self, name: Symbol) -> &mut Entry<'a> {
        if name.index() >= self.0.len() {
            self.0.resize(name.index() + 256, Entry::default());
        }
        &mut self.0[name.index()]
    }

    pub fn set(&mut self, name: Symbol, meaning: Meaning<'a>) {
        self.entry(name).meaning = meaning;
    }

    pub fn is_active(&mut self, name: Symbol) -> bool {
        self.entry(name).is_active
    }

    pub fn enter(&mut self, name: Symbol) {
        self.entry(name).is_active = true;
    }

    pub fn leave(&mut self, name: Symbol) {
        self.entry(name).is_active = false;
    }
}

impl<'a> Preprocessor<'a, '_> {
    #[inline]
    pub(super) fn meaning(&mut self, name: Symbol) -> Meaning<'a> {
        match self.macros.entry(name).meaning {
            Meaning::Unknown => {
                let meaning = self.predefined(self.unit.names.text(name));
                self.macros.set(name, meaning);
                meaning
            }
            meaning => meaning,
        }
    }

    fn predefined(&self, name: &str) -> Meaning<'a> {
        let version = self.unit.version;
        let is_es = version.is_some_and(|version| version.is_es);
        let stage = self.unit.stage.filter(|_| !is_es);
        let is_defined = match name {
            "__LINE__" => return Meaning::Line,
            "__FILE__" => return Meaning::File,
            "__VERSION__" => return Meaning::Number(version.map_or(0, |it| it.number.into())),
            "VULKAN" => return Meaning::Number(100),
            _ if !name.starts_with("GL_") => false,
            "GL_ES" => is_es,
            "GL_FRAGMENT_PRECISION_HIGH" => true,
            "GL_core_profile" => !is_es && version.is_some_and(|version| version.number >= 150),
            "GL_VERTEX_SHADER" => stage == Some(Stage::VERTEX),
            "GL_TESSELLATION_CONTROL_SHADER" => stage == Some(Stage::TESSELLATION_CONTROL),
            "GL_TESSELLATION_EVALUATION_SHADER" => stage == Some(Stage::TESSELLATION_EVALUATION),
            "GL_GEOMETRY_SHADER" => stage == Some(Stage::GEOMETRY),
            "GL_FRAGMENT_SHADER" => stage == Some(Stage::FRAGMENT),
            "GL_COMPUTE_SHADER" => stage == Some(Stage::GL_COMPUTE),
            "GL_RAY_GENERATION_SHADER_EXT" => stage == Some(Stage::RAY_GENERATION_KHR),
            "GL_INTERSECTION_SHADER_EXT" => stage == Some(Stage::INTERSECTION_KHR),
            "GL_ANY_HIT_SHADER_EXT" => stage == Some(Stage::ANY_HIT_KHR),
            "GL_CLOSEST_HIT_SHADER_EXT" => stage == Some(Stage::CLOSEST_HIT_KHR),
            "GL_MISS_SHADER_EXT" => stage == Some(Stage::MISS_KHR),
            "GL_CALLABLE_SHADER_EXT" => stage == Some(Stage::CALLABLE_KHR),
            "GL_TASK_SHADER_EXT" => stage == Some(Stage::TASK_EXT),
            "GL_MESH_SHADER_EXT" => stage == Some(Stage::MESH_EXT),
            _ if name.starts_with(if is_es { "GL_ARB_" } else { "GL_OES_" }) => false,
            _ => extension_named(name).is_some(),
        };
        if is_defined { Meaning::Number(1) } else { Meaning::Nothing }
    }

    /// Reads the name that `#define` or `#undef` speaks of.
    fn macro_name(&mut self) -> Result<Token> {
        let name = self.next_in_line();
        ensure!(name.kind == Kind::Identifier, name, "expected the name of a macro");
        let text = self.spelling(name);
        ensure!(
            !text.starts_with("GL_"),
            name,
            "names of macros that start with `GL_` are reserved"
        );
        let is_reserved = matches!(text, "defined" | "__LINE__" | "__FILE__" | "__VERSION__");
        ensure!(!is_reserved, name, "`{text}` cannot be defined or undefined");
        Ok(name)
    }

    pub(super) fn undefine(&mut self) -> Result {
        let name = self.macro_name()?;
        self.macros.set(name.symbol, Meaning::Nothing);
        self.expect_end_of_line("undef")
    }

    /// Reads a definition from its name on. Unless it `overrides`, an earlier one must be the same.
    pub(super) fn define(&mut self, overrides: bool) -> Result {
        let (name, mut token) = (self.macro_name()?, self.next_in_line());
        let takes_arguments =
            token.kind == Kind::LeftParen && !token.flags.contains(TokenFlags::AFTER_SPACE);
        let mut numbers = FxHashMap::default();
        if takes_arguments {
            numbers = self.parameters()?;
            token = self.next_in_line();
        }
        let mut replacement = smallvec::SmallVec::<[Piece; 16]>::new();
        while token.kind != Kind::End {
            replacement.push(Piece { token, parameter: numbers.get(&token.symbol).copied() });
            token = self.next_in_line();
        }
        let parameters = takes_arguments.then_some(numbers.len());
        let replacement = self.arena.alloc_slice_copy(&replacement);
        let new = &*self.arena.alloc(Macro { name, parameters, replacement });
        if let Meaning::Macro(old) = self.macros.entry(name.symbol).meaning
            && !overrides
            && !old.is_same(new)
        {
            let error = error!(name, "`{}` is defined again, differently", self.spelling(name));
            return Err(error.note_at(old.name, "the first definition").help("`#undef` it first"));
        }
        self.macros.set(name.symbol, Meaning::Macro(new));
        Ok(())
    }

    /// Reads a list of parameters after its `(`, and gives the number of each.
    fn parameters(&mut self) -> Result<FxHashMap<Symbol, u32>> {
        let mut numbers = FxHashMap::default();
        loop {
            let name = self.next_in_line();
            if name.kind == Kind::RightParen && numbers.is_empty() {
                return Ok(numbers);
            }
            ensure!(name.kind == Kind::Identifier, name, "expected the name of a parameter");
            let is_new = numbers.insert(name.symbol, numbers.len() as u32).is_none();
            ensure!(is_new, name, "two parameters are called `{}`", self.spelling(name));
            match self.next_in_line() {
                Token { kind: Kind::Comma, .. } => {}
                Token { kind: Kind::RightParen, .. } => return Ok(numbers),
                other => bail!(other, "expected `,` or `)` after a parameter"),
            }
        }
    }
}

impl Macro<'_> {
    /// Whether two definitions have the same tokens, with white space between the same ones.
    fn is_same(&self, other: &Self) -> bool {
        let key = |(position, piece): (usize, &Piece)| {
            let is_apart = position > 0 && piece.token.flags.contains(TokenFlags::AFTER_SPACE);
            (piece.token.kind, piece.token.symbol, piece.parameter, is_apart)
        };
        let [ours, theirs] = [self, other].map(|it| it.replacement.iter().enumerate().map(key));
        self.parameters == other.parameters && ours.eq(theirs)
    }
}
