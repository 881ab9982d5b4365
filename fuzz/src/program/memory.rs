//! Variables, loads, stores and calls.

use rnir::{AtomicOp, BaseType, Builder, Modes, Type, Value};

use super::{Program, WORDS};

/// The types that variables may have.
pub fn types(b: &mut Builder) -> Vec<Type> {
    let (vector, array) = (Type::U32.with_components(3), b.array_of(Type::U32, 3));
    let record = b.struct_of("Record", &[("a", Type::VEC2), ("b", array), ("c", Type::BOOL)]);
    let (records, matrix) = (b.array_of(record, 2), Type::matrix(Type::VEC2, 2));
    vec![Type::U32, Type::F32, Type::BOOL, vector, Type::VEC4, array, record, records, matrix]
}

impl Program<'_> {
    pub(super) fn declare(&mut self, b: &mut Builder, mode: Modes) {
        let ty = self.pick(&self.types.clone());
        let (variable, zero) = (b.variable("v", ty, mode), b.module_mut().const_null(ty));
        b.store(variable, zero);
        self.variables.push(variable.into());
    }

    fn word(&mut self, b: &mut Builder) -> Value {
        let (words, index) = (b.deref_struct(self.buffer, 0), self.index(b, WORDS));
        b.deref_array(words, index)
    }

    pub(super) fn load_word(&mut self, b: &mut Builder) -> Value {
        let (words, index) = (b.deref_struct(self.buffer, 0), self.below(WORDS as usize));
        let word = b.deref_part(words, index as u32);
        b.load(word)
    }

    /// A word of the buffer, a variable, or a part of one.
    fn address(&mut self, b: &mut Builder) -> Value {
        if self.below(4) == 0 {
            return self.word(b);
        }
        let mut address = self.pick(&self.variables.clone());
        while let Some(count) = b.module().part_count(b.pointee(address))
            && self.below(4) != 3
        {
            address = if b.module().as_struct(b.pointee(address)).is_some() {
                b.deref_struct(address, self.below(count as usize) as u32)
            } else {
                let index = self.index(b, count);
                b.deref_array(address, index)
            };
        }
        address
    }

    pub(super) fn load(&mut self, b: &mut Builder) {
        let address = self.address(b);
        self.values.push(b.load(address));
    }

    pub(super) fn store(&mut self, b: &mut Builder) {
        let address = self.address(b);
        let ty = b.pointee(address);
        match self.below(6) {
            5 => {
                let source = self.address(b);
                if b.pointee(source) == ty {
                    b.copy(address, source);
                }
            }
            4 if b.modes(address) == Modes::SSBO => {
                let term = self.value(b, ty);
                self.values.push(b.atomic(AtomicOp::Iadd, address, term));
            }
            3 if ty.is_vector() => {
                let value = self.value(b, ty);
                b.store_masked(address, value, self.below(1 << ty.components()) as _);
            }
            _ => {
                let value = self.value(b, ty);
                b.store(address, value);
            }
        }
    }

    pub(super) fn call(&mut self, b: &mut Builder) {
        if self.functions.is_empty() {
            return;
        }
        let callee = self.pick(&self.functions.clone());
        let pointer = b.module().function(callee).params[1].ty;
        let local = self.variables.iter().copied().find(|&address| b.ty(address) == pointer);
        let local = local.unwrap_or_else(|| {
            let ty = b.module().as_pointer(pointer).unwrap().pointee;
            let (local, value) = (b.local("argument", ty), self.value(b, ty));
            b.store(local, value);
            local.into()
        });
        let number = self.value(b, Type::U32);
        self.values.extend([b.call(callee, &[number, local]), b.load(local)]);
    }

    /// Mixes every scalar of a value into the buffer, with one word for all NaNs.
    pub(super) fn emit_result(&mut self, b: &mut Builder, value: Value) {
        let ty = b.ty(value);
        if let Some(count) = b.module().part_count(ty) {
            for index in 0..count {
                let part = b.extract(value, index);
                self.emit_result(b, part);
            }
            return;
        }
        let bits = match ty.base() {
            BaseType::Bool => b.bcsel(value, 1, 2),
            BaseType::Float => {
                let is_nan = b.fisnan(value);
                b.bcsel(is_nan, 7.0, value)
            }
            _ => value,
        };
        let word = self.word(b);
        let old = b.load(word);
        let scaled = b.imul(old, 33);
        let new = b.iadd(scaled, bits);
        b.store(word, new);
    }
}
