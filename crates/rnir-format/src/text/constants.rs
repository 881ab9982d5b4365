//! Values as operands: constants, and the symbols of everything else.
//!
//! Each reader is given the type that the place expects, or void. It settles only what the text
//! leaves unsaid: the size of a number, and the type of `undef`, `null` and a list.

use rnir_ir::{BaseType, Type, Value, Var, float_to_bits};

use super::tokens::integer;
use super::types::numeric_type;
use super::{Parsed, Parser, Token, define, look_up};

impl Parser<'_> {
    pub(super) fn value(&mut self, expected: Type) -> Parsed<Value> {
        if self.token.is_symbol('%') {
            let symbol = self.advance();
            return look_up(&self.values, symbol, "value that is defined above");
        }
        if !self.token.is_symbol('@') {
            return self.constant(expected);
        }
        let symbol = self.advance();
        let value = look_up(&self.globals, symbol, "variable or constant")?;
        match value.as_var() {
            Some(var)
                if (self.places.globals.len()..self.module.globals().len())
                    .contains(&var.index()) =>
            {
                Err(symbol.fault(format!("{symbol} must be declared above")))
            }
            _ => Ok(value),
        }
    }

    /// The name of a global, which may be declared later.
    pub(super) fn global_variable(&mut self) -> Parsed<Var> {
        let symbol = self.symbol('@')?;
        let var = look_up(&self.globals, symbol, "variable")?.as_var();
        let global = var.filter(|var| var.index() < self.module.globals().len());
        global.ok_or_else(|| symbol.is_not("a global variable"))
    }

    pub(super) fn constant(&mut self, expected: Type) -> Parsed<Value> {
        let first = self.token;
        let value = self.nested(|parser| parser.unchecked_constant(expected))?;
        first.answers_for(self.validator.check_constant(&self.module, value))?;
        Ok(value)
    }

    fn unchecked_constant(&mut self, expected: Type) -> Parsed<Value> {
        if self.token.is_symbol('@') {
            let symbol = self.advance();
            return look_up(&self.globals, symbol, "constant that is declared above");
        }
        let is_typed = self.at_type();
        let (first, ty) = (self.token, if is_typed { self.ty()? } else { expected });
        if ty.is_void() && matches!(self.token.text, "undef" | "null") {
            return Err(self.token.fault("this needs a type before it"));
        }
        let value = if self.take("undef") {
            self.module.undef(ty)
        } else if self.take("null") {
            self.module.const_null(ty)
        } else if self.take("[") {
            self.composite(first, ty)?
        } else {
            let (ty, bits) = self.number(ty)?;
            self.module.const_bits(ty, &[bits])
        };
        if is_typed {
            self.expect_type(first, ty, value)?;
        }
        Ok(value)
    }

    fn composite(&mut self, first: Token, mut ty: Type) -> Parsed<Value> {
        let parts = self.list("]", |parser, position| {
            let part = parser.module.part_type(ty, position as u32);
            parser.constant(part.unwrap_or(if ty.is_scalar() { ty } else { Type::VOID }))
        })?;
        if ty.is_void() || ty.is_scalar() {
            let lane = parts.first().map(|&part| self.module.constant_type(part));
            let vector = lane.filter(|lane| lane.is_scalar() && parts.len() > 1).and_then(|lane| {
                Type::try_vector(lane.base(), lane.bits(), parts.len().try_into().ok()?)
            });
            let message = "a list that is not of 2 to 5, 8 or 16 numbers needs a type before it";
            ty = vector.ok_or_else(|| first.fault(message))?;
        }
        if ty.is_numeric() {
            // The module would cut known lanes to size, where the validator cannot see it.
            parts.iter().try_for_each(|&part| self.expect_type(first, ty.component(), part))?;
        }
        Ok(self.module.const_composite(ty, &parts))
    }

    pub(super) fn expect_type(&self, place: Token, ty: Type, constant: Value) -> Parsed {
        match self.module.constant_type(constant) {
            found if found.same_shape(ty) => Ok(()),
            found if found.is_numeric() && ty.is_numeric() => {
                Err(place
                    .fault(format!("expected a constant like {ty:?}, found one like {found:?}")))
            }
            _ => Err(place.fault("the constant does not have the type that is stated")),
        }
    }

    /// A scalar: its type and its bits.
    fn number(&mut self, expected: Type) -> Parsed<(Type, u64)> {
        let token = self.token;
        if let Ok(truth) = token.text.parse::<bool>() {
            self.advance();
            return Ok((Type::BOOL, truth.into()));
        }
        if !token.is_number() {
            return Err(self.expected("a value"));
        }
        self.advance();
        let is_hex = token.text.starts_with("0x");
        let suffix =
            token.text.find(|letter| matches!(letter, 'u' | 'i') || letter == 'f' && !is_hex);
        let (digits, suffix) = token.text.split_at(suffix.unwrap_or(token.text.len()));
        let ty = match numeric_type(suffix) {
            Some(ty) if ty.is_scalar() => ty,
            _ if !suffix.is_empty() => return Err(token.is_not("a number")),
            _ if expected.is_numeric() && expected.bits() > 1 => expected.component(),
            _ => Type::U32,
        };
        let (size, is_float) = (ty.bits(), ty.base() == BaseType::Float);
        let bits = match integer(digits) {
            // Taken as bits, `2` would be a denormal.
            Some(number) if is_float && !is_hex && (number != 0 || digits.starts_with('-')) => {
                return Err(token.fault(format!("a float needs a point, as in `{number}.0`")));
            }
            Some(number) => {
                let fits = (-(1 << (size - 1))..1 << size).contains(&number);
                fits.then_some(number as u64 & u64::MAX >> (64 - size))
            }
            None if suffix.is_empty() || is_float => float(digits, size),
            None => None,
        };
        let bits =
            bits.ok_or_else(|| token.is_not(&format!("a number that fits in {size} bits")))?;
        Ok((ty, bits))
    }

    /// What follows `const`.
    pub(super) fn constant_declaration(&mut self) -> Parsed {
        let (ty, symbol) = (self.ty()?, self.symbol('@')?);
        self.expect("=")?;
        let value = if self.take("spec") {
            let (number, mut id) = (self.token, None);
            let (found, default) = self.number(ty)?;
            if !found.same_shape(ty) {
                let ty = self.module.type_text(ty);
                return Err(number.is_not(&format!("a scalar of the type {ty}")));
            }
            self.parenthesized(|parser| parser.count("id", &mut id))?;
            self.module.add_spec_constant(ty, id, default)
        } else if self.token.text.starts_with("Op") {
            let (generic, args) = self.generic()?;
            let operation = self.module.intern_generic(generic);
            self.module.const_operation(ty, operation, &args)
        } else {
            self.constant(ty)?
        };
        symbol.answers_for(self.validator.check_constant(&self.module, value))?;
        self.expect_type(symbol, ty, value)?;
        if let Some(name) = self.debug_name(symbol)?.filter(|_| self.module.is_open(value)) {
            self.module.set_constant_name(value, Some(name));
        }
        define(&mut self.globals, symbol, value)
    }
}

/// The bits of the nearest float, unless that is infinite.
fn float(digits: &str, size: u32) -> Option<u64> {
    let value = match size {
        // Rounding to 64 bits first could give another float.
        32 => digits.parse::<f32>().ok()?.into(),
        16 | 64 => digits.parse::<f64>().ok()?,
        _ => return None,
    };
    let bits = float_to_bits(value, size);
    (digits.contains(['.', 'e', 'E']) && rnir_ir::float_from_bits(bits, size).is_finite())
        .then_some(bits)
}
