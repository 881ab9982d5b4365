//! The lists in parentheses that follow declarations and instructions, and generic operands.

use bitflags::Flags;
use rnir_ir::spv::{BuiltIn, Decoration, Opcode};
use rnir_ir::{Annotation, Attributes, Generic, Operand, Value};
use smallvec::SmallVec;

use super::{Kind, Parsed, Parser};

/// The flag whose name this is, in lower case.
pub(super) fn flag<F: Flags>(word: &str) -> Option<F> {
    let is_named = |name: &str| name.bytes().map(|byte| byte.to_ascii_lowercase()).eq(word.bytes());
    F::FLAGS
        .iter()
        .find(|flag| is_named(flag.name()))
        .map(|flag| F::from_bits_retain(flag.value().bits()))
}

/// Each reader of an entry tells whether the next one is its own, and takes it if so.
impl<'t> Parser<'t> {
    /// The entries in parentheses, if there are any.
    pub(super) fn parenthesized(&mut self, entry: impl FnMut(&mut Self) -> Parsed<bool>) -> Parsed {
        if self.take_on_line("(") { self.entries(")", entry) } else { Ok(()) }
    }

    /// The entries up to a closing bracket.
    pub(super) fn entries(
        &mut self,
        close: &str,
        mut entry: impl FnMut(&mut Self) -> Parsed<bool>,
    ) -> Parsed {
        let mut keys = SmallVec::<[&str; 8]>::new();
        self.list(close, |parser, _| {
            let key = parser.token;
            let may_repeat = parser.at_enumerant() || matches!(key.text, "state_slot" | "index");
            if !may_repeat && keys.contains(&key.text) {
                return Err(key.fault(format!("{key} is given twice")));
            }
            keys.extend((!may_repeat).then_some(key.text));
            if entry(parser)? { Ok(()) } else { Err(key.is_not("an attribute that fits here")) }
        })?;
        Ok(())
    }

    /// `name=value`.
    pub(super) fn field<T, Slot: From<T>>(
        &mut self,
        name: &str,
        slot: &mut Slot,
        value: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<bool> {
        let is_there = self.take(name);
        if is_there {
            self.expect("=")?;
            *slot = value(self)?.into();
        }
        Ok(is_there)
    }

    /// `name=number`.
    pub(super) fn count(&mut self, name: &str, slot: &mut impl From<u32>) -> Parsed<bool> {
        self.field(name, slot, Self::integer::<u32>)
    }

    /// A word that gives `slot` a value.
    pub(super) fn switch<T>(&mut self, name: &str, slot: &mut T, value: T) -> bool {
        let is_there = self.take(name);
        if is_there {
            *slot = value;
        }
        is_there
    }

    /// The name of a flag.
    pub(super) fn flag(&mut self, flags: &mut impl Flags) -> bool {
        let Some(found) = flag(self.token.text) else { return false };
        flags.insert(found);
        self.advance();
        true
    }

    /// Flags with `+` between them.
    pub(super) fn flag_set<F: Flags>(&mut self, what: &str) -> Parsed<F> {
        let mut flags = F::empty();
        self.separated("+", |parser| parser.word(what, flag).map(|found| flags.insert(found)))?;
        Ok(flags)
    }

    pub(super) fn attribute(&mut self, attributes: &mut Attributes) -> Parsed<bool> {
        let built_in =
            |parser: &mut Self| parser.enumerant("a built-in", BuiltIn::from_name, BuiltIn);
        Ok(self.count("location", &mut attributes.location)?
            || self.count("component", &mut attributes.component)?
            || self.field("built_in", &mut attributes.built_in, built_in)?
            || self.flag(&mut attributes.qualifiers)
            || self.annotation(&mut attributes.annotations)?)
    }

    pub(super) fn annotation(&mut self, annotations: &mut Vec<Annotation>) -> Parsed<bool> {
        let is_there = self.at_enumerant();
        if is_there {
            let decoration = self.enumerant("a decoration", Decoration::from_name, Decoration)?;
            annotations.push(Annotation { decoration, operands: self.enumerant_operands()? });
        }
        Ok(is_there)
    }

    /// Khronos's names start with a capital, and ours never do.
    fn at_enumerant(&self) -> bool {
        self.token.kind == Kind::Word && !self.token.text.as_bytes()[0].is_ascii_lowercase()
    }

    /// The operands of a decoration or an execution mode.
    pub(super) fn enumerant_operands(&mut self) -> Parsed<Vec<Operand>> {
        if !self.take_on_line("(") {
            return Ok(Vec::new());
        }
        self.list(")", |parser, _| parser.operand(&mut Vec::new()))
    }

    /// A SPIR-V instruction, and the values of its arguments.
    pub(super) fn generic(&mut self) -> Parsed<(Generic, Vec<Value>)> {
        let mut generic = Generic::new(self.word("a SPIR-V opcode", Opcode::from_name)?, []);
        if self.take_on_line("<") {
            generic.set = Some(self.string()?);
            self.expect(">")?;
        }
        if self.take_on_line("[") {
            self.entries("]", |parser| parser.annotation(&mut generic.annotations))?;
        }
        let mut args = Vec::new();
        if self.at_operand() {
            self.separated(",", |parser| {
                parser.operand(&mut args).map(|operand| generic.operands.push(operand))
            })?;
        }
        Ok((generic, args))
    }

    /// Whether an instruction goes on with an operand.
    pub(super) fn at_operand(&self) -> bool {
        !self.at_end_of_line() && !matches!(self.token.text, "(" | "{" | "at")
    }

    fn operand(&mut self, args: &mut Vec<Value>) -> Parsed<Operand> {
        if self.token.is_number() {
            return self.integer().map(Operand::Literal);
        }
        if self.token.kind == Kind::String {
            return self.string().map(Operand::Text);
        }
        if self.at_type() {
            let ty = self.ty()?;
            args.push(self.value(ty)?);
            return Ok(Operand::Arg(ty));
        }
        let keyword = self.advance();
        Ok(match keyword.text {
            "string" => Operand::String(self.string()?),
            "type" => Operand::Type(self.ty()?),
            "const" => {
                let ty = self.ty()?;
                Operand::Constant(self.constant(ty)?, ty)
            }
            "var" => Operand::Variable(self.global_variable()?),
            "fn" => Operand::Function(self.function_name()?),
            _ => return Err(keyword.is_not("a number, a string, or a type and a value")),
        })
    }
}
