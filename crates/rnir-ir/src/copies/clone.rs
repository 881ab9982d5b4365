//! Copies within one module. Types and constants are shared, since nothing edits them.

use rustc_hash::FxHashMap;

use crate::{Builder, FunctionId, Module, Op, PointerType, Value, Var};

/// Clones. Later edits to one leave its original alone.
impl Module {
    /// Adds a copy of a variable. That of a local is the caller's to list in a body.
    pub fn clone_variable(&mut self, var: Var) -> Var {
        self.add_variable(self.variable(var).clone())
    }

    /// Adds a copy of a function, with locals of its own. It shares the globals and the callees.
    pub fn clone_function(&mut self, function: FunctionId) -> FunctionId {
        let mut copy = self.function(function).clone();
        if let Some(body) = &mut copy.body {
            body.compact();
            let mut locals = FxHashMap::<Value, Value>::default();
            for local in body.locals_mut() {
                let original = std::mem::replace(local, self.clone_variable(*local));
                locals.insert(original.into(), (*local).into());
            }
            for inst in (0..body.bound() as u32).map(Value) {
                for position in 0..body.arg_count(inst) {
                    if let Some(&local) = locals.get(&body.arg(inst, position)) {
                        body.set_arg(inst, position, local);
                    }
                }
            }
            body.map_records(|record| {
                record.rename(record.named().map(|value| *locals.get(&value).unwrap_or(&value)));
            });
        }
        self.add_function(copy)
    }
}

impl Builder<'_> {
    /// Builds a chain of member, element and wildcard derefs again at the cursor, which must see
    /// its indices and its [root](Self::deref_root).
    pub fn clone_deref(&mut self, deref: Value) -> Value {
        self.clone_deref_onto(deref, self.deref_root(deref))
    }

    /// As [`clone_deref`](Self::clone_deref), from another root. The types and modes follow it.
    ///
    /// # Panics
    /// If what the root points to lacks a part that the chain names.
    #[track_caller]
    pub fn clone_deref_onto(&mut self, deref: Value, root: impl Into<Value>) -> Value {
        let mut parent = root.into();
        for &step in crate::analysis::DerefPath::of(self.code(), deref).derefs() {
            let (op, whole) = (self.op(step), self.pointee(parent));
            let is_struct = self.module().as_struct(whole).is_some();
            let part = match op {
                Op::DerefStruct(member) if is_struct => self.module().part_type(whole, member),
                Op::DerefArray | Op::DerefWildcard if !is_struct => {
                    self.module().part_type(whole, 0)
                }
                _ => None,
            };
            let pointee = part.unwrap_or_else(|| {
                panic!("a {} lacks a part that the chain names", self.type_text(whole))
            });
            let stride = self.module().as_pointer(self.ty(step)).and_then(|old| old.stride);
            let pointer = PointerType { pointee, modes: self.modes(parent), stride };
            let ty = self.module_mut().pointer_type(pointer);
            let args: smallvec::SmallVec<[Value; 2]> =
                std::iter::once(parent).chain(self.args(step).skip(1)).collect();
            parent = self.emit(op, ty, self.flags(step), &args);
        }
        parent
    }
}
