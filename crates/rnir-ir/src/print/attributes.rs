//! The lists in parentheses that follow declarations and instructions, and generic operands.

use std::fmt::{self, Display, Write};

use super::Printer;
use super::symbols::Quoted;
use crate::{Annotation, Attributes, Code, Generic, Operand, Value};

/// The names of a set of flags in lower case, with a separator between them.
pub(crate) struct Names<F>(pub F, pub &'static str);

impl<F: bitflags::Flags> Display for Names<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, (name, _)) in self.0.iter_names().enumerate() {
            f.write_str(if position == 0 { "" } else { self.1 })?;
            name.chars().try_for_each(|letter| f.write_char(letter.to_ascii_lowercase()))?;
        }
        Ok(())
    }
}

impl Printer<'_> {
    /// Puts the entries that `write` makes in parentheses, unless there are none.
    pub(super) fn parenthesized(&mut self, write: impl FnOnce(&mut Self)) {
        self.bracketed([" (", ")"], write);
    }

    fn bracketed(&mut self, [open, close]: [&str; 2], write: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        write(self);
        if self.out.len() > start {
            self.out.replace_range(start..start + ", ".len(), open);
            self.text(close);
        }
    }

    pub(super) fn entry(&mut self, entry: impl Display) {
        put!(self, ", {entry}");
    }

    pub(super) fn switch(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.entry(name);
        }
    }

    pub(super) fn field(&mut self, name: impl Display, value: Option<impl Display>) {
        if let Some(value) = value {
            put!(self, ", {name}={value}");
        }
    }

    /// A field that is left out when it is zero.
    pub(super) fn count(&mut self, name: impl Display, number: u32) {
        self.field(name, (number != 0).then_some(number));
    }

    /// An entry for each flag.
    pub(super) fn flags(&mut self, flags: impl bitflags::Flags) {
        if !flags.is_empty() {
            self.entry(Names(flags, ", "));
        }
    }

    /// One field for a set of flags.
    pub(super) fn flag_field(&mut self, name: &str, flags: impl bitflags::Flags) {
        self.field(name, (!flags.is_empty()).then_some(Names(flags, "+")));
    }

    pub(super) fn attributes(&mut self, attributes: &Attributes) {
        self.field("location", attributes.location);
        self.field("component", attributes.component);
        self.field("built_in", attributes.built_in);
        self.flags(attributes.qualifiers);
        self.annotations(&attributes.annotations);
    }

    pub(super) fn annotations(&mut self, annotations: &[Annotation]) {
        for annotation in annotations {
            self.enumerant(annotation.decoration, &annotation.operands);
        }
    }

    /// An entry for a decoration or an execution mode.
    pub(super) fn enumerant(&mut self, name: impl Display, operands: &[Operand]) {
        self.entry(name);
        if !operands.is_empty() {
            self.text("(");
            self.list(operands, |printer, &operand| printer.operand(operand));
            self.text(")");
        }
    }

    /// A SPIR-V instruction, whose arguments may be values of `code`.
    pub(super) fn generic(&mut self, generic: &Generic, code: Option<Code>, args: &[Value]) {
        put!(self, "{}", generic.opcode);
        if let Some(set) = generic.set {
            put!(self, "<{}>", Quoted(self.module.text(set)));
        }
        if !generic.annotations.is_empty() {
            self.bracketed(["[", "]"], |printer| printer.annotations(&generic.annotations));
        }
        let mut args = args.iter();
        self.spaced_list(&generic.operands, |printer, &operand| {
            printer.operand(operand);
            if let Operand::Arg(ty) = operand {
                printer.text(" ");
                match (args.next(), code) {
                    (Some(&arg), Some(code)) if arg.is_instruction() => printer.local(code, arg),
                    (Some(&arg), _) => printer.global_of_type(arg, ty),
                    (None, _) => printer.text("<missing>"),
                }
            }
        });
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Literal(word) => put!(self, "{word}"),
            Operand::Arg(ty) => self.ty(ty),
            Operand::Text(text) => put!(self, "{}", Quoted(self.module.text(text))),
            Operand::String(text) => put!(self, "string {}", Quoted(self.module.text(text))),
            Operand::Type(ty) => {
                self.text("type ");
                self.ty(ty);
            }
            Operand::Constant(value, ty) => {
                self.text("const ");
                self.ty(ty);
                self.text(" ");
                self.global_of_type(value, ty);
            }
            Operand::Variable(var) => {
                self.text("var ");
                self.variable_name(var);
            }
            Operand::Function(id) => {
                self.text("fn ");
                self.function_name(id);
            }
        }
    }
}
