//! References to constants and variables, and the definitions of constants.

use rnir_ir::{Constant, Type, Value};

use super::Encoder;
use crate::binary::codes::{constant, lane, value};

impl Encoder<'_> {
    /// A constant or a variable's address. `mark` is added to its first byte.
    #[inline(always)]
    pub(super) fn constant(&mut self, constant: Value, mark: u8) {
        if let Some(var) = constant.as_var() {
            let number = self.variable_number(var);
            return self.ranged(number, value::VARIABLE..value::FAR, value::FAR_VARIABLE, mark);
        }
        let Some(index) = constant.constant_index() else {
            return self.refuse("an instruction where a constant belongs");
        };
        if let Some(number) = self.constants.get(index) {
            let short = value::CONSTANT..value::VARIABLE;
            return self.ranged(number, short, value::FAR_CONSTANT, mark);
        }
        self.first_use(constant, index, mark);
    }

    fn first_use(&mut self, constant: Value, index: usize, mark: u8) {
        match self.module.as_u64(constant) {
            Some(bits) if self.module.constant_type(constant) == Type::U32 => {
                self.byte(value::NEW_WORD | mark);
                self.lane(bits, 0);
                self.constants.add(index);
            }
            _ => self.define(|this| {
                this.byte(value::NEW_CONSTANT | mark);
                this.new_constant(constant);
                this.constants.add(index);
            }),
        }
    }

    /// A number as one byte of a range, or else as the byte `far` and what the range does not reach.
    #[inline(always)]
    pub(super) fn ranged(&mut self, number: u32, short: std::ops::Range<u8>, far: u8, mark: u8) {
        match number.checked_sub((short.end - short.start).into()) {
            None => self.byte((short.start + number as u8) | mark),
            Some(beyond) => {
                self.byte(far | mark);
                self.number(beyond);
            }
        }
    }

    fn new_constant(&mut self, value: Value) {
        let module = self.module;
        let name = module.is_open(value).then(|| module.constant_name(value)).flatten();
        let start = |this: &mut Self, form: u8| {
            this.byte(if name.is_some() { form | constant::NAMED } else { form });
            this.ty(module.constant_type(value));
        };
        match module.constant(value) {
            Constant::Bits(lanes) => {
                start(self, constant::BITS);
                let mut before = 0;
                for &bits in lanes {
                    self.lane(bits, std::mem::replace(&mut before, bits));
                }
            }
            Constant::Undef => start(self, constant::UNDEF),
            Constant::Null => start(self, constant::NULL),
            Constant::Composite(parts) => {
                start(self, constant::COMPOSITE);
                self.list(parts, |this, &part| this.constant(part, 0));
            }
            Constant::Spec { id, default } => {
                start(self, constant::SPEC);
                self.optional(id);
                self.lane(default, 0);
            }
            Constant::Operation(operation, args) => {
                start(self, constant::OPERATION);
                self.generic_id(operation);
                self.list(args, |this, &arg| this.constant(arg, 0));
            }
            _ => self.refuse("a kind of constant that the format lacks"),
        }
        self.present_name(name);
    }

    fn lane(&mut self, bits: u64, before: u64) {
        if bits < lane::COMMON.into() {
            return self.byte(bits as u8);
        }
        if let Some(position) = lane::COMMON_LANES.iter().position(|&common| common == bits) {
            return self.byte(lane::COMMON + position as u8);
        }
        match bits.to_le_bytes() {
            _ if bits == before => self.byte(lane::REPEAT),
            [0, 0, c, d, 0, 0, 0, 0] => self.bytes.extend_from_slice(&[lane::UPPER_HALF, c, d]),
            [a, b, c, d, 0, 0, 0, 0] if d != 0 => {
                self.bytes.extend_from_slice(&[lane::WORD, a, b, c, d]);
            }
            _ => {
                self.byte(lane::NUMBER);
                self.number(bits);
            }
        }
    }
}
