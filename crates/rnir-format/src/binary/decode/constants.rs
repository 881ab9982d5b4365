//! References to constants and variables, and the definitions of constants.

use rnir_ir::{Type, Value};

use super::deferred::Check;
use super::{Decoder, Result, Typed};
use crate::binary::codes::{constant, lane, value};

impl Decoder<'_> {
    /// A constant or a variable's address.
    pub(super) fn constant(&mut self) -> Result<Value> {
        let code = self.byte()?;
        Ok(self.constant_of_code(code)?.value)
    }

    #[inline(always)]
    pub(super) fn constant_of_code(&mut self, code: u8) -> Result<Typed> {
        let earlier = match code {
            value::CONSTANT..value::VARIABLE => {
                self.known.constants.get(usize::from(code - value::CONSTANT))
            }
            value::VARIABLE..value::FAR => {
                self.known.variables.get(usize::from(code - value::VARIABLE))
            }
            _ => return self.far_or_new_constant(code),
        };
        self.found(earlier.copied(), "an earlier constant or variable")
    }

    fn far_or_new_constant(&mut self, code: u8) -> Result<Typed> {
        let new = match code {
            value::NEW_WORD => {
                let bits = self.lane(0)?;
                Typed { value: self.module.const_u32(self.narrow(bits)?), ty: Type::U32 }
            }
            value::NEW_CONSTANT => return self.define(Self::new_constant),
            value::FAR_CONSTANT => {
                let number = self.beyond(value::VARIABLE - value::CONSTANT)?;
                return self.found(
                    self.known.constants.get(number as usize).copied(),
                    "an earlier constant",
                );
            }
            value::FAR_VARIABLE => {
                let number = self.beyond(value::FAR - value::VARIABLE)?;
                return self.found(
                    self.known.variables.get(number as usize).copied(),
                    "an earlier variable",
                );
            }
            _ => return Err(self.expected("a constant or a variable")),
        };
        self.known.constants.push(new);
        Ok(new)
    }

    /// A number that a range of this many short codes does not reach.
    #[inline(always)]
    pub(super) fn beyond(&mut self, short_codes: u8) -> Result<u32> {
        let number = self.number()?;
        self.narrow(u64::from(number) + u64::from(short_codes))
    }

    fn new_constant(&mut self) -> Result<Typed> {
        let (form, ty) = (self.byte()?, self.ty()?);
        let value = match form & !constant::NAMED {
            constant::BITS => self.bits(ty)?,
            constant::UNDEF => self.module.undef(ty),
            constant::NULL => self.module.const_null(ty),
            constant::COMPOSITE => {
                let parts = self.list(Self::constant)?;
                self.module.const_composite(ty, &parts)
            }
            constant::SPEC => {
                let (id, default) = (self.optional()?, self.lane(0)?);
                self.module.add_spec_constant(ty, id, default)
            }
            constant::OPERATION => {
                let (operation, args) = (self.generic_id()?, self.list(Self::constant)?);
                self.module.const_operation(ty, operation, &args)
            }
            _ => return Err(self.expected("a kind of constant")),
        };
        if form != constant::BITS {
            self.known.deferred.add(Check::Constant(value));
        }
        if form & constant::NAMED != 0 {
            self.require(self.module.is_open(value), "a name only on an open constant")?;
            let name = self.name()?;
            self.module.set_constant_name(value, Some(name));
        }
        let new = Typed { value, ty: self.module.constant_type(value) };
        self.known.constants.push(new);
        Ok(new)
    }

    fn bits(&mut self, ty: Type) -> Result<Value> {
        self.require(ty.is_numeric(), "a scalar or vector type")?;
        let (mut lanes, mut before) = ([0; 16], 0);
        let lanes = &mut lanes[..ty.components() as usize];
        for bits in lanes.iter_mut() {
            before = self.lane(before)?;
            *bits = before;
        }
        Ok(self.module.const_bits(ty, lanes))
    }

    #[inline]
    fn lane(&mut self, before: u64) -> Result<u64> {
        Ok(match self.byte()? {
            small @ ..lane::COMMON => small.into(),
            lane::REPEAT => before,
            lane::UPPER_HALF => u64::from(u16::from_le_bytes(self.byte_array()?)) << 16,
            lane::WORD => u32::from_le_bytes(self.byte_array()?).into(),
            lane::NUMBER => self.wide_number()?,
            common => lane::COMMON_LANES[usize::from(common - lane::COMMON)],
        })
    }
}
