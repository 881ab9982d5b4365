//! Constants. Bits have no type, so each use says which form reads best.

use super::Printer;
use crate::{BaseType, Constant, Type, Value, float_from_bits};

/// Composites with more scalars or levels are declared, so that shared parts are written once.
const MAX_INLINE_SCALARS: u32 = 16;
const MAX_INLINE_DEPTH: u32 = 2;

impl Printer<'_> {
    /// A constant or a variable's address. Numbers are written as the base type of `like`.
    pub(super) fn global(&mut self, value: Value, like: Type) {
        self.global_value(value, like, false);
    }

    /// As [`global`](Self::global), where the text has stated the type already.
    pub(super) fn global_of_type(&mut self, value: Value, ty: Type) {
        self.global_value(value, ty, true);
    }

    fn global_value(&mut self, value: Value, like: Type, is_stated: bool) {
        let module = self.module;
        if let Some(var) = value.as_var() {
            return self.variable_name(var);
        }
        if !module.has_constant(value) || !module.has_type(module.constant_type(value)) {
            return self.text("<a value from elsewhere>");
        }
        let (constant, mut ty) = (module.constant(value), module.constant_type(value));
        if matches!(constant, Constant::Bits(_) | Constant::Undef) && ty.is_numeric() {
            ty = Type::try_vector(like.base(), ty.bits(), ty.components()).unwrap_or(ty);
        }
        let is_large = matches!(constant, Constant::Composite(_))
            && (module.scalar_count(ty) > MAX_INLINE_SCALARS
                || module.constant_depth(value) > MAX_INLINE_DEPTH);
        self.nested(|printer| {
            if is_large || module.is_open(value) {
                return printer.declared_constant(value, ty);
            }
            let type_is_known = matches!(constant, Constant::Bits(_)) || is_stated && ty == like;
            if !type_is_known {
                printer.ty(ty);
                printer.text(" ");
            }
            printer.constant(constant, ty);
        });
    }

    fn declared_constant(&mut self, value: Value, ty: Type) {
        let module = self.module;
        let name = module.constant_name(value).filter(|_| module.is_open(value));
        if !self.globals.knows(&value) {
            self.declare(|printer| {
                let definition = printer.aside(|aside| aside.constant(module.constant(value), ty));
                printer.text("const ");
                printer.ty(ty);
                let symbol = printer.globals.symbol(module, value, name);
                put!(printer, " {symbol} = {definition}");
            });
        }
        let symbol = self.globals.symbol(module, value, name);
        put!(self, "{symbol}");
    }

    fn constant(&mut self, constant: Constant, ty: Type) {
        match constant {
            Constant::Bits(&[bits]) => self.number(bits, ty),
            Constant::Bits(lanes) => {
                self.text("[");
                self.list(lanes, |printer, &bits| printer.number(bits, ty));
                self.text("]");
            }
            Constant::Undef => self.text("undef"),
            Constant::Null => self.text("null"),
            Constant::Composite(parts) => {
                self.text("[");
                self.list(parts.iter().zip(0..), |printer, (&part, position)| {
                    let part_type = printer.module.part_type(ty, position).unwrap_or_default();
                    printer.global_of_type(part, part_type);
                });
                self.text("]");
            }
            Constant::Spec { id, default } => {
                self.text("spec ");
                self.number(default, ty);
                self.parenthesized(|printer| printer.field("id", id));
            }
            Constant::Operation(operation, args) => {
                self.generic(self.module.generic(operation), None, args);
            }
        }
    }

    /// One component of a `ty`. The spelling alone settles the bits and their number.
    fn number(&mut self, bits: u64, ty: Type) {
        let size = ty.bits();
        if size <= 1 {
            return put!(self, "{}", bits != 0);
        }
        let signed = ((bits << (64 - size)) as i64) >> (64 - size);
        let is_small = signed.unsigned_abs() < 1 << 24;
        let mut suffix = 'u';
        match (ty.base(), float_from_bits(bits, size)) {
            (BaseType::Float, float) if float.is_finite() => {
                match size {
                    64 => put!(self, "{float:?}"),
                    _ => put!(self, "{:?}", float as f32),
                }
                suffix = 'f';
            }
            (BaseType::Int, _) if is_small => {
                put!(self, "{signed}");
                suffix = 'i';
            }
            (BaseType::Uint, _) if bits < 1 << 24 => put!(self, "{bits}"),
            _ => put!(self, "{bits:#x}"),
        }
        if size != 32 {
            put!(self, "{suffix}{size}");
        }
    }
}
