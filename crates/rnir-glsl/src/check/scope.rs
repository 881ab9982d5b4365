//! What names mean, and the default precisions, in nested scopes.
//!
//! Each name has one slot with its current meaning. A declaration saves what it hides, and the end
//! of the scope puts that back, so a look-up takes one step however deep the scopes are.

use rnir_ir::Value;
use rustc_hash::FxHashMap;

use super::{Checker, Name};
use crate::names::Symbol;
use crate::qualifiers::Precision;
use crate::report::Result;
use crate::token::Span;
use crate::tree::VariableId;
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Entity {
    Variable(VariableId),
    /// A member of a block that has no instance name.
    Member(VariableId, u32),
    Constant(Value, Ty, Precision),
    Type(Ty),
    Functions,
    /// The name of a block, which only other stages and the application can use.
    Block,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub entity: Entity,
    pub span: Span,
    /// The scopes around its own. The global one has none.
    depth: u32,
}

enum Undo {
    Binding(Symbol, Option<Binding>),
    Precision(Ty, Option<Precision>),
}

pub struct Scopes {
    bindings: Vec<Option<Binding>>,
    precisions: FxHashMap<Ty, Precision>,
    undo: Vec<Undo>,
    /// Where each scope but the global one starts in `undo`.
    starts: Vec<usize>,
}

impl Scopes {
    pub fn new(symbols: usize) -> Self {
        let (bindings, precisions) = (vec![None; symbols], FxHashMap::default());
        Self { bindings, precisions, undo: Vec::new(), starts: Vec::new() }
    }

    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn is_global(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn open(&mut self) {
        self.starts.push(self.undo.len());
    }

    pub fn close(&mut self) {
        let start = self.starts.pop().unwrap_or(self.undo.len());
        for undo in self.undo.drain(start..).rev() {
            match undo {
                Undo::Binding(name, hidden) => self.bindings[name.index()] = hidden,
                Undo::Precision(ty, Some(outer)) => _ = self.precisions.insert(ty, outer),
                Undo::Precision(ty, None) => _ = self.precisions.remove(&ty),
            }
        }
    }

    #[inline]
    pub fn get(&self, name: Symbol) -> Option<Binding> {
        self.bindings[name.index()]
    }

    /// What a name means, if the innermost scope declares it.
    pub fn get_here(&self, name: Symbol) -> Option<Binding> {
        self.get(name).filter(|binding| binding.depth as usize == self.depth())
    }

    pub fn set(&mut self, name: Symbol, entity: Entity, span: Span) {
        let binding = Binding { entity, span, depth: self.depth() as u32 };
        let hidden = self.bindings[name.index()].replace(binding);
        if !self.is_global() {
            self.undo.push(Undo::Binding(name, hidden));
        }
    }

    /// Gives a name that has no meaning a global one, from any scope.
    pub fn set_global(&mut self, name: Symbol, entity: Entity, span: Span) {
        self.bindings[name.index()] = Some(Binding { entity, span, depth: 0 });
    }

    pub fn precision(&self, ty: Ty) -> Option<Precision> {
        self.precisions.get(&ty).copied()
    }

    pub fn set_precision(&mut self, ty: Ty, precision: Precision) {
        let outer = self.precisions.insert(ty, precision);
        self.undo.push(Undo::Precision(ty, outer));
    }
}

impl Checker<'_, '_> {
    /// Declares a name in the innermost scope.
    pub(super) fn bind(&mut self, name: Name, entity: Entity) -> Result {
        self.check_new_name(name)?;
        self.scopes.set(name.symbol, entity, name.span);
        Ok(())
    }

    pub(super) fn check_new_name(&self, name: Name) -> Result {
        ensure!(
            !name.text.starts_with("gl_"),
            name.span,
            "names that start with `gl_` are reserved"
        );
        match self.scopes.get_here(name.symbol) {
            Some(first) => Err(error!(name.span, "`{}` is declared twice", name.text)
                .note_at(first.span, "the first declaration")),
            None => Ok(()),
        }
    }

    /// The type that a name stands for, if it is that of a struct or a reference.
    #[inline]
    pub fn type_named(&self, name: Symbol) -> Option<Ty> {
        match self.scopes.get(name)?.entity {
            Entity::Type(ty) => Some(ty),
            _ => None,
        }
    }
}
