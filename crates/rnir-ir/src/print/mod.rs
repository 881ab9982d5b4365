//! The IR as text. `docs/text-format.md` specifies it.
//!
//! The text depends only on the order of lists and on first use, never on ids. Invalid IR prints
//! too, since the validator shows it: what cannot be written stands in angle brackets.

/// Appends to the printer's current line.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        if $printer.has_room() {
            _ = write!($printer.out, $($format)*);
        } else {
            // Naming a thing is what declares it.
            _ = format_args!($($format)*);
        }
    }};
}

mod attributes;
mod code;
mod constants;
mod debug;
mod declarations;
mod instruction;
mod listing;
mod symbols;
mod types;

use std::collections::VecDeque;
use std::fmt;

pub(crate) use attributes::Names;

use crate::{Code, FunctionId, Limits, Module, Type, Value, Var};
pub use listing::Listing;
use symbols::Namespace;

/// Writes the module as `.nir` text, which parses back to the same shader. Text far past the
/// [limit](Limits::file_size) is cut short, with a line that says so.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self);
        let mut sections = printer.sections();
        if !printer.has_room() {
            sections.push("<the rest exceeds the file size limit>\n".into());
        }
        sections.retain(|section| !section.is_empty());
        if sections.is_empty() {
            // An empty file is a mistake more often than it is a module.
            return f.write_str("nir 1\n");
        }
        for (position, section) in sections.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { "\n" })?;
            f.write_str(section)?;
        }
        Ok(())
    }
}

/// Writes the locals and instructions, without the declarations that they refer to.
impl fmt::Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self.module());
        printer.body(*self, 0);
        f.write_str(&printer.out)
    }
}

impl Code<'_> {
    /// One instruction or phi as a line of text, for a message.
    pub fn quote(&self, inst: Value) -> String {
        self.module().quote(Item::Instruction(*self, inst))
    }
}

/// Something that a message quotes.
#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Type(Type),
    Variable(Var),
    Function(FunctionId),
    EntryPoint(usize),
    Instruction(Code<'a>, Value),
    Value(Code<'a>, Value),
}

impl Module {
    /// A type as the text spells it, such as `array<f32x4, 8>` or `$Light`.
    pub fn type_text(&self, ty: Type) -> String {
        self.quote(Item::Type(ty))
    }

    /// One item as a line of text.
    #[cold]
    pub(crate) fn quote(&self, item: Item) -> String {
        let mut printer = Printer::new(self);
        match item {
            Item::Type(ty) => printer.ty(ty),
            Item::Variable(var) => printer.variable(var),
            Item::Function(id) => printer.function_name(id),
            Item::EntryPoint(position) => printer.entry_point(&self.entry_points[position]),
            Item::Instruction(code, inst) => printer.number_values(code).instruction(code, inst),
            Item::Value(code, value) => printer.number_values(code).local(code, value),
        }
        printer.out
    }
}

struct Printer<'m> {
    module: &'m Module,
    /// The text in hand.
    out: String,
    /// The bytes of all other text so far.
    elsewhere: usize,
    /// The types, constants and intrinsics that have been declared, each at its first use.
    declarations: String,
    /// Structs that a pointer has named. They wait, since a struct may point to itself.
    pointed_to: VecDeque<Type>,
    /// How many types and constants are being written, one inside the other.
    depth: u32,
    /// The file of the last source location, which the next one need not repeat.
    file: Option<crate::Name>,
    /// The result type of the current function.
    result: Option<Type>,
    /// The lines of code so far, if they are wanted one by one.
    listing: Option<Listing>,
    /// The numbers of the debug nodes. A quote goes without, and shows their ids.
    debug: crate::LiveDebugNodes,
    types: Namespace<Type>,
    declared_types: rustc_hash::FxHashSet<Type>,
    /// Variables and declared constants.
    globals: Namespace<Value>,
    functions: Namespace<FunctionId>,
    intrinsics: Namespace<crate::CustomId>,
    /// The values of the current body.
    values: Namespace<Value>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module) -> Self {
        let mut printer = Self {
            module,
            out: String::new(),
            elsewhere: 0,
            declarations: String::new(),
            pointed_to: VecDeque::new(),
            depth: 0,
            file: None,
            result: None,
            listing: None,
            debug: Default::default(),
            types: Namespace::new('$'),
            declared_types: Default::default(),
            globals: Namespace::new('@'),
            functions: Namespace::new('@'),
            intrinsics: Namespace::new('@'),
            values: Namespace::new('%'),
        };
        for &var in module.globals() {
            printer.globals.symbol(module, var.into(), module.variable(var).name);
        }
        for id in module.functions() {
            printer.functions.symbol(module, id, module.function(id).name);
        }
        printer
    }

    /// The parts of the text that blank lines divide.
    fn sections(&mut self) -> Vec<String> {
        let module = self.module;
        self.debug = crate::LiveDebugNodes::new(module);
        let mut sections = vec![self.aside(Self::header), String::new()];
        sections.push(self.aside(Self::global_variables));
        sections.push(self.aside(Self::interface));
        for id in module.functions() {
            sections.push(self.aside(|printer| printer.function(id)));
        }
        sections.push(self.aside(Self::debug_nodes));
        while let Some(ty) = self.pointed_to.pop_front() {
            self.declare_type(ty);
        }
        sections[1] = std::mem::take(&mut self.declarations);
        sections
    }

    /// Gives the values of a body the numbers that they have in the module's text.
    fn number_values(&mut self, code: Code) -> &mut Self {
        self.aside(|printer| printer.body(code, 0));
        (self.file, self.elsewhere) = (None, 0);
        self
    }

    /// What `write` writes, kept apart from the text in hand.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.out);
        self.elsewhere += outer.len();
        write(self);
        self.elsewhere = self.elsewhere - outer.len() + self.out.len();
        std::mem::replace(&mut self.out, outer)
    }

    /// A long name is spelled at each use, so a small module can have more text than fits in memory.
    /// A low limit must not cut messages short, hence the default as a floor.
    fn has_room(&self) -> bool {
        let limit = self.module.limits.file_size.max(Limits::default().file_size);
        self.elsewhere + self.out.len() <= limit
    }

    /// Adds a line to the declarations, after those that it needs itself.
    fn declare(&mut self, write: impl FnOnce(&mut Self)) {
        let line = self.aside(write);
        self.declarations.push_str(&line);
        self.declarations.push('\n');
    }

    /// Writes a type or constant inside another, unless that is deeper than valid IR can be.
    fn nested(&mut self, write: impl FnOnce(&mut Self)) {
        if self.depth / 2 > self.module.limits.type_depth {
            return self.text("<too deep>");
        }
        self.depth += 1;
        write(self);
        self.depth -= 1;
    }

    fn text(&mut self, text: &str) {
        if self.has_room() {
            self.out.push_str(text);
        }
    }

    /// Writes items with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            self.text(if position == 0 { "" } else { ", " });
            write(self, item);
        }
    }

    /// As [`list`](Self::list), after a space if there are any.
    fn spaced_list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Self, T),
    ) {
        let mut items = items.into_iter().peekable();
        self.text(if items.peek().is_some() { " " } else { "" });
        self.list(items, write);
    }
}
