//! The parser of `.nir` text. `docs/text-format.md` specifies the format, and `Module`'s `Display`
//! writes it.
//!
//! It reads the text three times: for the names of globals and functions, for the declarations,
//! and for the bodies. So code may refer to anything, wherever that is declared.

mod attributes;
mod code;
mod constants;
mod debug;
mod declarations;
mod error;
mod fields;
mod instruction;
mod lexer;
mod tokens;
mod types;

pub use error::ParseError;
use error::{Fault, Parsed};
use lexer::{Kind, Lexer, Token};
use rnir_ir::{
    CustomId, Function, FunctionId, Limits, Modes, Module, Name, Type, ValidationError, Validator,
    Value, Variable,
};
use rustc_hash::FxHashMap;

/// Reads `.nir` text, in UTF-8. What it returns is valid IR, and keeps the limits.
///
/// ```
/// let text = "
///     entry Fragment @main (OriginUpperLeft)
///     var output f32x4 @color (location=0)
///     fn @main() {
///         store_deref @color, [1.0, 0.5, 0.0, 1.0]
///     }";
/// let module = rnir_format::parse(text, &Default::default())?;
/// assert_eq!(module.entry_points.len(), 1);
///
/// let error = rnir_format::parse(text.replace("@color,", "@colour,"), &Default::default());
/// assert_eq!(error.unwrap_err().line(), 5);
/// # Ok::<(), rnir_format::ParseError>(())
/// ```
pub fn parse(text: impl AsRef<[u8]>, limits: &Limits) -> Result<Module, ParseError> {
    parse_bytes(text.as_ref(), limits)
}

fn parse_bytes(bytes: &[u8], limits: &Limits) -> Result<Module, ParseError> {
    let size = bytes.len();
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let parsed = match std::str::from_utf8(bytes) {
        _ if size > limits.file_size => {
            let limit = limits.file_size;
            Err(Fault::new(0, format!("the text exceeds the file size limit of {limit} bytes")))
        }
        Ok(text) => Parser::new(text, limits).module(),
        Err(error) => Err(Fault::new(error.valid_up_to(), "the text is not UTF-8")),
    };
    parsed.map_err(|fault| fault.locate(bytes))
}

/// What the symbols of one kind stand for. A key is a symbol as it is written, with its sigil.
type Symbols<'t, T> = FxHashMap<&'t str, T>;

struct Parser<'t> {
    lexer: Lexer<'t>,
    /// The next token.
    token: Token<'t>,
    /// Where the token before it ended.
    previous_end: usize,
    module: Module,
    validator: Validator,
    /// How many types and constants are being read, one inside the other.
    depth: u32,
    /// The file of the last source location.
    file: Option<Name>,
    /// The set of the debug nodes that follow, and how many nodes have been read.
    debug_set: Option<Name>,
    debug_nodes: u32,
    types: Symbols<'t, Type>,
    /// Structs that a pointer has named ahead of their declarations, and where.
    awaited_structs: Symbols<'t, Token<'t>>,
    /// Variables and constants.
    globals: Symbols<'t, Value>,
    functions: Symbols<'t, FunctionId>,
    intrinsics: Symbols<'t, CustomId>,
    /// The values of the current body.
    values: Symbols<'t, Value>,
    /// The instructions and phis of the bodies before it.
    instructions: usize,
    places: Places,
}

/// Where things stand in the text, for the faults that show only in the whole module.
#[derive(Default)]
struct Places {
    /// Those that are declared so far, by the index of the variable.
    globals: Vec<usize>,
    entry_points: Vec<usize>,
    functions: FxHashMap<FunctionId, usize>,
    /// For each body, by the index of the value.
    values: FxHashMap<FunctionId, Vec<usize>>,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str, limits: &Limits) -> Self {
        let (mut lexer, mut module) = (Lexer::new(text), Module::new());
        module.limits = *limits;
        Self {
            token: lexer.token(),
            lexer,
            previous_end: 0,
            module,
            validator: Validator::new(),
            depth: 0,
            file: None,
            debug_set: None,
            debug_nodes: 0,
            types: Symbols::default(),
            awaited_structs: Symbols::default(),
            globals: Symbols::default(),
            functions: Symbols::default(),
            intrinsics: Symbols::default(),
            values: Symbols::default(),
            instructions: 0,
            places: Places::default(),
        }
    }

    fn module(mut self) -> Parsed<Module> {
        let start = self.bookmark();
        self.outline();
        self.go_to(start);
        let mut bodies = Vec::new();
        loop {
            bodies.extend(self.declaration()?);
            self.end_of_line()?;
            if self.token.kind == Kind::End {
                break;
            }
        }
        for body in bodies {
            self.body(body)?;
        }
        if let Some(first) = self.awaited_structs.values().min_by_key(|token| token.start) {
            return Err(first.fault(format!("{first} is never declared")));
        }
        match self.validator.finish(&self.module) {
            Ok(()) => Ok(self.module),
            Err(error) => Err(Fault::new(self.places.of(&error), error.message())),
        }
    }

    /// Makes a stand-in for each global and function, in order. Faults wait for the next reading.
    fn outline(&mut self) {
        let mut braces = 0usize;
        while self.token.kind != Kind::End {
            let token = self.advance();
            match token.text {
                "{" => braces += 1,
                "}" => braces = braces.saturating_sub(1),
                _ if braces > 0 || !token.starts_line => {}
                "fn" if self.token.is_symbol('@') && self.second().text == "(" => {
                    let function = || self.module.add_function(Function::default());
                    self.functions.entry(self.token.text).or_insert_with(function);
                }
                "debug" if self.token.text == "!" => self.outline_debug_node(),
                "var" if self.token.kind == Kind::Word => self.outline_variable(),
                _ => {}
            }
        }
    }

    fn outline_variable(&mut self) {
        let mut angles = 0usize;
        while self.token.kind != Kind::End && (angles > 0 || !self.token.starts_line) {
            let token = self.advance();
            angles = (angles + usize::from(token.text == "<"))
                .saturating_sub((token.text == ">").into());
            if angles == 0 && token.is_symbol('@') {
                let stand_in = Variable::new(Type::U32, Modes::PRIVATE);
                let variable = || self.module.add_variable(stand_in).into();
                self.globals.entry(token.text).or_insert_with(variable);
                return;
            }
        }
    }

    /// Reads a type or constant inside another.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        // The innermost number is a level here, and none in the IR.
        let limit = self.module.limits.type_depth;
        if self.depth > limit {
            let message = format!("this is nested past the type depth limit of {limit}");
            return Err(self.token.fault(message));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

impl Places {
    fn of(&self, error: &ValidationError) -> usize {
        let instruction =
            || self.values.get(&error.function()?)?.get(error.instruction()?.index()?);
        let function = || self.functions.get(&error.function()?);
        let entry_point = || self.entry_points.get(error.entry_point()?);
        let global = || self.globals.get(error.variable()?.index());
        instruction().or_else(function).or_else(entry_point).or_else(global).copied().unwrap_or(0)
    }
}

/// Gives a symbol its meaning.
fn define<'t, T>(symbols: &mut Symbols<'t, T>, symbol: Token<'t>, meaning: T) -> Parsed {
    match symbols.insert(symbol.text, meaning) {
        Some(_) => Err(symbol.defined_twice()),
        None => Ok(()),
    }
}

fn look_up<T: Copy>(symbols: &Symbols<T>, symbol: Token, what: &str) -> Parsed<T> {
    symbols.get(symbol.text).copied().ok_or_else(|| symbol.fault(format!("{symbol} is no {what}")))
}
