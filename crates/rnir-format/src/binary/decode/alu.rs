//! ALU instructions.

use rnir_ir::{AluOp, NarrowSwizzle, Op, Swizzle, Type, Value};
use smallvec::SmallVec;

use super::code::BodyDecoder;
use super::{Result, Typed};
use crate::binary::codes::{swizzle, value};
use crate::binary::predict;

/// The most sources of an instruction, and the most components of a swizzle.
const WIDEST: usize = 16;

/// The swizzle that each code below `FOUR` stands for, and the last component that it reads.
static SWIZZLES: [(NarrowSwizzle, u8); swizzle::FOUR as usize] = {
    let mut table = [with_reach(0, 0); swizzle::FOUR as usize];
    let mut code = 0;
    while code < swizzle::FOUR {
        table[code as usize] = match code {
            ..swizzle::TWO => with_reach(1, code),
            swizzle::TWO..swizzle::THREE => with_reach(2, code - swizzle::TWO),
            swizzle::THREE..swizzle::SPLAT_FOUR => with_reach(3, code - swizzle::THREE),
            _ => with_reach(4, (code - swizzle::SPLAT_FOUR) * swizzle::SPLAT),
        };
        code += 1;
    }
    table
};

const fn with_reach(len: u8, pairs: u8) -> (NarrowSwizzle, u8) {
    let (mut last, mut rest) = (0, pairs);
    while rest != 0 {
        last = if rest & 3 > last { rest & 3 } else { last };
        rest >>= 2;
    }
    (NarrowSwizzle::new(len, pairs), last)
}

#[derive(Clone, Copy)]
struct DecodedSrc {
    of: Typed,
    swizzle: NarrowSwizzle,
    /// The type of what it reads.
    read: Type,
}

impl BodyDecoder<'_> {
    #[inline(never)]
    pub(super) fn other_alu(&mut self, code: u8) -> Result<()> {
        let alu = self.input.found(AluOp::from_number(code.into()), "an ALU opcode")?;
        match alu.arity() {
            Some(1) => self.narrow_alu::<1>(alu),
            Some(2) => self.narrow_alu::<2>(alu),
            Some(3) => self.narrow_alu::<3>(alu),
            Some(4) => self.narrow_alu::<4>(alu),
            _ => Err(self.input.expected("an ALU opcode of 1 to 4 sources")),
        }
    }

    /// With a count that is known, the sources stay in registers.
    #[inline(always)]
    pub(super) fn narrow_alu<const COUNT: usize>(&mut self, alu: AluOp) -> Result<()> {
        let mut sources = [self.source(None)?; COUNT];
        for position in 1..COUNT {
            sources[position] = self.source(Some(sources[position - 1]))?;
        }
        let (args, reads) = (sources.map(|src| src.of.value), sources.map(|src| src.read));
        let ty = self.result_type(predict::alu(alu, &args, &reads))?;
        let is_proven = alu.check(ty, &reads).is_ok();
        let op = Op::Alu(alu, NarrowSwizzle::pack(sources.map(|src| src.swizzle)));
        self.append(op, ty, &args, is_proven)
    }

    #[inline(always)]
    fn source(&mut self, before: Option<DecodedSrc>) -> Result<DecodedSrc> {
        let (of, (swizzle, last)) = match self.input.byte()? {
            code @ ..value::NEXT_COMPONENT => {
                let of = self.value_of_code(code)?;
                let swizzle = self.input.found(NarrowSwizzle::whole(of.ty), "a swizzle")?;
                return Ok(DecodedSrc { of, swizzle, read: of.ty });
            }
            value::NEXT_COMPONENT => {
                let next =
                    before.and_then(|src| Some((src.of, predict::next_component(src.swizzle)?)));
                let (of, swizzle) = self.input.found(next, "a source after one of x, y or z")?;
                (of, (swizzle, swizzle.pairs()))
            }
            code => (self.value_of_code(code - value::SWIZZLED)?, self.swizzle()?),
        };
        let read = swizzle.applied_to(of.ty, last);
        Ok(DecodedSrc {
            of,
            swizzle,
            read: self.input.found(read, "a swizzle that suits its value")?,
        })
    }

    #[inline(always)]
    fn swizzle(&mut self) -> Result<(NarrowSwizzle, u8)> {
        let code = self.input.byte()?;
        SWIZZLES
            .get(usize::from(code))
            .map_or_else(|| self.swizzle_of_four(code), |&known| Ok(known))
    }

    #[inline(never)]
    fn swizzle_of_four(&mut self, code: u8) -> Result<(NarrowSwizzle, u8)> {
        self.input.require(code == swizzle::FOUR, "a swizzle")?;
        Ok(with_reach(4, self.input.byte()?))
    }

    #[inline(never)]
    pub(super) fn wide_alu(&mut self) -> Result<()> {
        let alu = AluOp::from_number(self.input.number()?);
        let (alu, count) = (self.input.found(alu, "an ALU opcode")?, self.input.count()?);
        self.input.require(count <= WIDEST, "at most 16 sources")?;
        let mut args = SmallVec::<[Value; WIDEST]>::new();
        let mut swizzles = SmallVec::<[Swizzle; WIDEST]>::new();
        for _ in 0..count {
            args.push(self.value()?.value);
            let len = self.input.number()?;
            let components = self.input.bytes(len as usize)?.iter().map(|&byte| u32::from(byte));
            let fits = components.len() <= WIDEST && components.clone().all(|at| at < 16);
            self.input.require(fits, "a swizzle within 16 components")?;
            swizzles.push(components.collect());
        }
        let op = self.input.module.alu_op(alu, swizzles.iter().copied());
        let ty = self.result_type(Type::VOID)?;
        self.append(op, ty, &args, false)
    }
}
