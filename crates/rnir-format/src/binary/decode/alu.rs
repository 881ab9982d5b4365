//! ALU instructions.

use rnir_ir::{AluOp, Src, Swizzle, Type};

use super::code::BodyDecoder;
use super::{Result, Typed};
use crate::binary::codes::{op, swizzle, value};
use crate::binary::predict;

/// The most sources of an instruction, and the most components of a swizzle.
const WIDEST: usize = 16;

impl BodyDecoder<'_, '_> {
    #[inline(always)]
    pub(super) fn alu(&mut self, code: u8) -> Result<()> {
        let (alu, count) = self.alu_opcode(code)?;
        match count {
            1 => self.alu_within::<1>(alu, 1),
            2 => self.alu_within::<2>(alu, 2),
            3 => self.alu_within::<3>(alu, 3),
            4 => self.alu_within::<4>(alu, 4),
            _ => self.alu_within::<WIDEST>(alu, count),
        }
    }

    #[inline(always)]
    fn alu_opcode(&mut self, code: u8) -> Result<(AluOp, usize)> {
        let number = match code {
            op::VEC_2.. => return Ok((AluOp::Vec, usize::from(code - op::VEC_2) + 2)),
            op::ALU => self.input.beyond(op::ALU)?.try_into().ok(),
            _ => Some(code),
        };
        let alu = self
            .input
            .found(number.map(u32::from).and_then(AluOp::from_number), "an ALU opcode")?;
        Ok((alu, alu.arity().map_or_else(|| self.input.count(), Ok)?))
    }

    /// With a bound that is known, the sources stay in registers.
    #[inline(always)]
    fn alu_within<const MOST: usize>(&mut self, alu: AluOp, count: usize) -> Result<()> {
        self.input.require((1..=MOST).contains(&count), "1 to 16 sources")?;
        let (mut src, mut ty, mut read) = self.src(None)?;
        let (mut args, mut swizzles, mut types) =
            ([src.value; MOST], [src.swizzle; MOST], [read; MOST]);
        let mut lead = predict::Lead::new(alu);
        lead.offer(0, src, ty);
        for position in 1..count {
            (src, ty, read) = self.src(Some((src, ty)))?;
            (args[position], swizzles[position], types[position]) = (src.value, src.swizzle, read);
            lead.offer(position, src, ty);
        }
        let ty = self.result_type(lead.result(count))?;
        let is_proven = ty.index().is_none() && alu.check(ty, &types[..count]).is_ok();
        let op = self.input.module.alu_op(alu, swizzles[..count].iter().copied());
        self.append(op, ty, &args[..count], is_proven)
    }

    /// A source, the type of its value, and the type of what it reads.
    #[inline(always)]
    fn src(&mut self, before: Option<(Src, Type)>) -> Result<(Src, Type, Type)> {
        let code = self.input.byte()?;
        let (src, ty) = if code == value::NEXT_COMPONENT {
            let next = before.and_then(|(src, ty)| Some((predict::next_component(src)?, ty)));
            self.input.found(next, "a source after one of a single component")?
        } else {
            let Typed { value, ty } = self.value_of_code(code & !value::SWIZZLED)?;
            if code < value::SWIZZLED {
                return Ok((Src::new(value, predict::whole(ty)), ty, ty));
            }
            (Src::new(value, self.swizzle()?), ty)
        };
        Ok((
            src,
            ty,
            self.input.found(src.swizzle.applied_to(ty), "a swizzle that suits its value")?,
        ))
    }

    #[inline(always)]
    fn swizzle(&mut self) -> Result<Swizzle> {
        match self.input.byte()? {
            code @ swizzle::ONE..swizzle::TWO => Ok(Swizzle::single(code.into())),
            code => self.longer_swizzle(code),
        }
    }

    fn longer_swizzle(&mut self, code: u8) -> Result<Swizzle> {
        let (len, packed) = match code {
            swizzle::TWO..swizzle::THREE => (2, code - swizzle::TWO),
            swizzle::THREE..swizzle::SPLAT_FOUR => (3, code - swizzle::THREE),
            swizzle::SPLAT_FOUR..swizzle::FOUR => {
                return Ok(Swizzle::splat((code - swizzle::SPLAT_FOUR).into(), 4));
            }
            swizzle::FOUR => (4, self.input.byte()?),
            swizzle::WIDE => {
                let len = self.input.byte()?;
                let components = self.input.bytes(len.into())?.iter().map(|&byte| u32::from(byte));
                let fits = components.len() <= WIDEST && components.clone().all(|at| at < 16);
                self.input.require(fits, "a swizzle within 16 components")?;
                return Ok(components.collect());
            }
            _ => return Err(self.input.expected("a swizzle")),
        };
        Ok((0..len).map(|position| u32::from(packed) >> (2 * position) & 3).collect())
    }
}
