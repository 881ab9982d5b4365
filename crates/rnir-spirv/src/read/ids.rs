//! What each SPIR-V id stands for.

use rnir_ir::{Flags, FunctionId, Name, Type, Value, Var};

use super::control::{BlockId, Scope};
use super::error::{ensure, error};
use super::{Context, ReadError, Result};

/// An id bound for which a dense table is cheap, however few ids occur.
const SMALL_BOUND: usize = 1024;

/// A value with the type that SPIR-V gave it, of which the IR keeps only the shape.
#[derive(Clone, Copy)]
pub(super) struct Typed {
    pub value: Value,
    pub ty: Type,
}

/// An extended instruction set.
#[derive(Clone, Copy)]
pub(super) enum Set {
    Glsl,
    /// A set of debug information.
    Debug(Name),
    /// Another that means nothing to a driver. What it has outside functions is kept.
    NonSemantic(Name),
    /// The first set of debug information, which no shader compiler writes.
    Dropped,
    /// A set whose instructions are kept as they are.
    Generic(Name),
}

#[derive(Clone, Copy, Default)]
pub(super) enum Definition {
    #[default]
    Missing,
    /// A value, which can be used as it is while its scope is open.
    Value(Typed, Scope),
    Type(Type),
    Block(BlockId),
    Function(FunctionId),
    Set(Set),
    Debug(rnir_ir::DebugId),
    /// The OpString at this word offset.
    String(u32),
    /// A pointer type that was declared before its definition.
    ForwardPointer(Type),
    /// A struct that such a pointer points to, and that has no members yet.
    ForwardStruct(Type),
    /// A decoration group, a function type or a debug instruction in code: nothing that the IR refers to.
    Other,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub definition: Definition,
    /// One more than the index of the newest of its names and decorations, or zero.
    pub notes: u32,
    /// The marks that its decorations give an instruction.
    pub flags: Flags,
    /// Whether it is known to be a 64-bit integer before its definition is read.
    pub is_wide: bool,
}

/// The entries by id.
///
/// Compilers number densely, and then an id is its entry's index. A bound that the file is too
/// short to fill is only a claim, and then entries are made for the ids that occur.
#[derive(Default)]
pub(super) struct Ids {
    dense: Vec<Entry>,
    sparse: Vec<Entry>,
    /// By id, one more than its place in `sparse`, or zero.
    places: Vec<u32>,
    bound: u32,
}

impl Ids {
    pub fn reset(&mut self, bound: u32, module_words: usize) {
        self.bound = bound;
        self.dense.clear();
        self.sparse.clear();
        self.places.clear();
        // Defining an id takes two words or more.
        if bound as usize <= (module_words / 2).max(SMALL_BOUND) {
            self.dense.resize(bound as usize, Entry::default());
        }
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> &Entry {
        self.dense.get(id as usize).unwrap_or_else(|| self.get_sparse(id))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: u32) -> Result<&mut Entry> {
        if (id as usize) < self.dense.len() {
            return Ok(&mut self.dense[id as usize]);
        }
        self.get_or_add_sparse(id)
    }

    #[inline]
    fn get_sparse(&self, id: u32) -> &Entry {
        static MISSING: Entry = Entry {
            definition: Definition::Missing,
            notes: 0,
            flags: Flags::empty(),
            is_wide: false,
        };
        match self.places.get(id as usize) {
            Some(&place @ 1..) => &self.sparse[place as usize - 1],
            _ => &MISSING,
        }
    }

    #[inline(never)]
    fn get_or_add_sparse(&mut self, id: u32) -> Result<&mut Entry> {
        ensure!(id < self.bound, "%{id} is not below the module's id bound of {}", self.bound);
        if id as usize >= self.places.len() {
            // Zeroed memory costs nothing until it is touched.
            self.places = vec![0; self.bound as usize];
        }
        let place = &mut self.places[id as usize];
        if *place == 0 {
            self.sparse.push(Entry::default());
            *place = self.sparse.len() as u32;
        }
        Ok(&mut self.sparse[*place as usize - 1])
    }
}

impl Context<'_> {
    #[inline(always)]
    pub(super) fn definition(&self, id: u32) -> Definition {
        self.scratch.ids.get(id).definition
    }

    #[inline(always)]
    pub(super) fn define(&mut self, id: u32, definition: Definition) -> Result {
        let entry = self.scratch.ids.get_mut(id)?;
        ensure!(matches!(entry.definition, Definition::Missing), "%{id} is defined twice");
        entry.definition = definition;
        Ok(())
    }

    pub(super) fn redefine(&mut self, id: u32, definition: Definition) -> Result {
        self.scratch.ids.get_mut(id)?.definition = definition;
        Ok(())
    }

    /// Defines a constant or a global, which every function sees.
    #[inline]
    pub(super) fn define_global(&mut self, id: u32, ty: Type, value: Value) -> Result {
        self.define(id, Definition::Value(Typed { value, ty }, Scope::MODULE))
    }

    /// The marks that an id's decorations give an instruction.
    #[inline(always)]
    pub(super) fn flags(&self, id: u32) -> Flags {
        self.scratch.ids.get(id).flags
    }

    #[inline(always)]
    pub(super) fn ty(&self, id: u32) -> Result<Type> {
        match self.scratch.ids.get(id).definition {
            Definition::Type(ty) | Definition::ForwardPointer(ty) => Ok(ty),
            _ => Err(self.not_a("a type", id)),
        }
    }

    /// A type that a value can have.
    #[inline(always)]
    pub(super) fn value_type(&self, id: u32) -> Result<Type> {
        let ty = self.ty(id)?;
        ensure!(!ty.is_void(), "%{id} is void, where a value's type is needed");
        Ok(ty)
    }

    #[inline]
    pub(super) fn constant(&self, id: u32) -> Result<Typed> {
        match self.definition(id) {
            Definition::Value(typed, _) if typed.value.is_constant() => Ok(typed),
            _ => Err(self.not_a("a constant", id)),
        }
    }

    /// The number behind an id, if it is a scalar constant that specialization cannot change.
    #[inline]
    pub(super) fn known(&self, id: u32) -> Option<u32> {
        match self.definition(id) {
            Definition::Value(typed, _) => self.module.as_u32(typed.value),
            _ => None,
        }
    }

    /// A variable outside the functions.
    pub(super) fn global(&self, id: u32) -> Result<Var> {
        let var = match self.definition(id) {
            Definition::Value(typed, Scope::MODULE) => typed.value.as_var(),
            _ => None,
        };
        var.ok_or_else(|| self.not_a("a global variable", id))
    }

    pub(super) fn function(&self, id: u32) -> Result<FunctionId> {
        match self.definition(id) {
            Definition::Function(function) => Ok(function),
            _ => Err(self.not_a("a function", id)),
        }
    }

    /// The text of an OpString.
    pub(super) fn string(&mut self, id: u32) -> Result<Name> {
        let Definition::String(at) = self.definition(id) else {
            return Err(self.not_a("a string", id));
        };
        let (text, _) = self.input.string(self.input.instruction(at as usize)?, 1)?;
        // Strings can hold whole source files, so only those in use are interned, each when asked for.
        self.spend(text.len() / 64)?;
        Ok(self.module.intern_name(&text))
    }

    #[cold]
    pub(super) fn not_a(&self, expected: &str, id: u32) -> ReadError {
        match self.definition(id) {
            Definition::Missing | Definition::ForwardStruct(_) => {
                error!(Invalid, "%{id} is not defined before it is used as {expected}")
            }
            _ => error!(Invalid, "%{id} is not {expected}"),
        }
    }
}
