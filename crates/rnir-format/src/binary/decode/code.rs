//! Bodies: instructions in tree order.

use rnir_ir::{
    AluOp, Body, Code, Cursor, Flags, Intrinsic, Label, LabelKind, LocationId, Op, Param, Region,
    Src, Swizzle, Type, Value,
};
use smallvec::SmallVec;

use super::{Decoder, Fault, Result};
use crate::binary::codes::{JUMP_TARGETS, op, swizzle, value};
use crate::binary::predict::{self, Prediction};

/// The most sources of an ALU instruction, and the most components of a swizzle.
const WIDEST: usize = 16;

struct BodyDecoder<'d, 'a> {
    input: &'d mut Decoder<'a>,
    body: &'d mut Body,
    /// The values so far, by their numbers.
    values: Vec<Value>,
    /// Where instructions go, until the root has its terminator.
    region: Option<Region>,
    /// The label that was passed last, which takes phis.
    label: Label,
    open: SmallVec<[Open; 8]>,
    /// What an amendment applies to.
    last: Option<Value>,
    flags: Flags,
    location: LocationId,
}

/// A construct that the decoder is in.
#[derive(Clone, Copy)]
struct Open {
    construct: Value,
    /// Which of its regions.
    position: usize,
    /// The innermost of each kind: this one, or one around it.
    in_loop: Option<Value>,
    in_switch: Option<Value>,
}

impl Decoder<'_> {
    pub(super) fn body(&mut self, params: &[Param], functions_left: usize) -> Result<Body> {
        // Few instructions take less than two bytes.
        let room = (self.rest.len() / functions_left / 2).min(1 << 16) + 2;
        let mut body = Body::with_capacity(params.iter().map(|param| param.ty), room);
        let root = body.root();
        BodyDecoder {
            input: self,
            body: &mut body,
            values: Vec::with_capacity(room),
            region: Some(root),
            label: root.label(),
            open: SmallVec::new(),
            last: None,
            flags: Flags::empty(),
            location: LocationId::NONE,
        }
        .instructions()?;
        Ok(body)
    }
}

impl BodyDecoder<'_, '_> {
    fn instructions(&mut self) -> Result<()> {
        loop {
            self.input.spend(1)?;
            match self.input.byte()? {
                code @ ..=op::VEC_4 => self.alu(code)?,
                code @ (op::LOAD | op::LOAD_LAST) => {
                    let address = self.value_or_last(code == op::LOAD_LAST)?;
                    let load = self.append(Op::LOAD, self.code().pointee(address), &[address])?;
                    self.values.push(load);
                }
                code @ (op::STORE | op::STORE_LAST) => {
                    let args = [self.value()?, self.value_or_last(code == op::STORE_LAST)?];
                    self.append(Op::STORE, Type::VOID, &args)?;
                }
                code @ ..=op::CUSTOM => self.computation(code)?,
                code @ (op::PARAM | op::PHI) => self.param_or_phi(code)?,
                code @ ..=op::SWITCH => self.construct(code)?,
                code @ ..=op::GENERIC_TERMINATOR => self.terminator(code)?,
                op::END => return self.input.require(self.region.is_none(), "a terminator"),
                code => self.amend(code)?,
            }
        }
    }

    #[inline]
    fn alu(&mut self, code: u8) -> Result<()> {
        let (alu, count) = self.alu_opcode(code)?;
        let mut lead = predict::Lead::new(alu);
        let mut args = SmallVec::<[Value; 4]>::new();
        let mut swizzles = SmallVec::<[Swizzle; 4]>::new();
        let mut before = None;
        for position in 0..count {
            let (src, ty) = self.src(before)?;
            lead.offer(position, src, ty);
            args.push(src.value);
            swizzles.push(src.swizzle);
            before = Some(src);
        }
        let op = self.input.module.alu_op(alu, swizzles.iter().copied());
        let inst = self.append(op, lead.result(count), &args)?;
        self.values.push(inst);
        Ok(())
    }

    #[inline]
    fn alu_opcode(&mut self, code: u8) -> Result<(AluOp, usize)> {
        let number = match code {
            op::VEC_2.. => return Ok((AluOp::Vec, usize::from(code - op::VEC_2) + 2)),
            op::ALU => self.input.beyond(op::ALU)?.try_into().ok(),
            _ => Some(code),
        };
        let alu = self.input.found(number.and_then(AluOp::from_number), "an ALU opcode")?;
        let count = alu.arity().map_or_else(|| self.input.count(), Ok)?;
        self.input.require(count <= WIDEST, "at most 16 sources")?;
        Ok((alu, count))
    }

    /// A source, and the type of its value.
    #[inline]
    fn src(&mut self, before: Option<Src>) -> Result<(Src, Type)> {
        let code = self.input.byte()?;
        if code == value::NEXT_COMPONENT {
            let next = before.and_then(predict::next_component);
            let src = self.input.found(next, "a source after one of a single component")?;
            return Ok((src, self.code().ty(src.value)));
        }
        let value = self.value_of_code(code & !value::SWIZZLED)?;
        let ty = self.code().ty(value);
        let swizzle = if code < value::SWIZZLED { predict::whole(ty) } else { self.swizzle()? };
        Ok((Src::new(value, swizzle), ty))
    }

    fn swizzle(&mut self) -> Result<Swizzle> {
        let (len, packed) = match self.input.byte()? {
            code @ swizzle::ONE..swizzle::TWO => return Ok(Swizzle::single(code.into())),
            code @ ..swizzle::THREE => (2, code - swizzle::TWO),
            code @ ..swizzle::SPLAT_FOUR => (3, code - swizzle::THREE),
            code @ ..swizzle::FOUR => {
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

    fn computation(&mut self, code: u8) -> Result<()> {
        let input = &mut *self.input;
        let mut ranged = |first: u8, any: u8| match code == any {
            true => input.beyond(any - first),
            false => Ok((code - first).into()),
        };
        let (op, count) = match code {
            ..=op::DEREF_STRUCT_ANY => {
                (Op::DerefStruct(ranged(op::DEREF_STRUCT, op::DEREF_STRUCT_ANY)?), 1)
            }
            op::EXTRACT..=op::EXTRACT_ANY => {
                (Op::Extract(ranged(op::EXTRACT, op::EXTRACT_ANY)?), 1)
            }
            op::INSERT => (Op::Insert(input.number()?), 2),
            op::CONSTRUCT => (Op::Construct, input.count()?),
            op::SELECT => (Op::Select, 3),
            op::COPY_LOGICAL => (Op::CopyLogical, 1),
            op::DEREF_ARRAY => (Op::DerefArray, 2),
            op::DEREF_WILDCARD => (Op::DerefWildcard, 1),
            op::DEREF_PTR_AS_ARRAY => (Op::DerefPtrAsArray, 2),
            op::DEREF_CAST => (Op::DerefCast, 1),
            op::DEREF_TEXEL => (Op::DerefTexel, 3),
            op::INTRINSIC => {
                let intrinsic = Intrinsic::from_number(input.number()?);
                let intrinsic = input.found(intrinsic, "an intrinsic")?;
                (Op::Intrinsic(intrinsic, input.indices()?), intrinsic.sources().len())
            }
            op::TEX => {
                let tex = input.tex_id()?;
                (Op::Tex(tex), input.module.tex(tex).source_mask().count_ones() as usize)
            }
            op::CALL => (Op::Call(input.function_id()?), input.count()?),
            op::GENERIC => (Op::Generic(input.generic_id()?), input.count()?),
            _ => {
                let (custom, indices) = (input.custom_id()?, input.indices()?);
                (Op::Custom(custom, indices), input.module.custom_intrinsic(custom).sources.len())
            }
        };
        let mut args = SmallVec::new();
        self.args(count, &mut args)?;
        let ty = match predict::other(self.code(), op, args.iter().copied()) {
            Prediction::Type(ty) => ty,
            Prediction::Pointer(pointer) => self.input.module.pointer_type(pointer),
        };
        let inst = self.append(op, ty, &args)?;
        self.values.push(inst);
        Ok(())
    }

    fn param_or_phi(&mut self, code: u8) -> Result<()> {
        let value = if code == op::PARAM {
            let param = self.body.params().nth(self.values.len());
            self.input.found(param, "no more parameters")?
        } else {
            let ty = self.input.ty()?;
            let on_entry = match self.body.label_kind(self.label) {
                LabelKind::Body | LabelKind::Case => Some(self.value()?),
                _ => None,
            };
            self.body.push_phi(self.label, ty, on_entry)
        };
        self.values.push(value);
        self.made(value);
        Ok(())
    }

    fn construct(&mut self, code: u8) -> Result<()> {
        let region = self.region()?;
        if self.open.len() >= self.input.module.limits.nesting as usize {
            return Err(self.input.error(Fault::Limit("nesting")));
        }
        let (mut in_loop, mut in_switch) =
            self.open.last().map_or((None, None), |outer| (outer.in_loop, outer.in_switch));
        let construct = match code {
            op::LOOP => *in_loop.insert(self.body.create_loop()),
            op::IF => self.value().map(|condition| self.body.create_if(condition))?,
            _ => *in_switch.insert(self.switch()?),
        };
        self.body.insert(construct, Cursor::End(region));
        self.made(construct);
        self.open.push(Open { construct, position: 0, in_loop, in_switch });
        self.enter(self.input.found(self.body.regions(construct).first().copied(), "a case")?);
        Ok(())
    }

    fn switch(&mut self) -> Result<Value> {
        let selector = self.value()?;
        let switch = self.body.create_switch(selector);
        let mut literals = SmallVec::<[u64; 4]>::new();
        for _ in 0..self.input.count()? {
            let head = self.input.number()?;
            literals.clear();
            for _ in 0..self.input.admit(head >> 1)? {
                literals.push(self.input.wide_number()?);
            }
            self.body.add_case(switch, &literals, head & 1 == 1);
        }
        Ok(switch)
    }

    fn terminator(&mut self, code: u8) -> Result<()> {
        let (op, count) = match code {
            ..op::JUMP_WITH_ARGS => (self.jump(code - op::JUMP)?, 0),
            op::JUMP_WITH_ARGS..op::RETURN => {
                (self.jump(code - op::JUMP_WITH_ARGS)?, self.input.count()?)
            }
            op::RETURN => (Op::Return, 0),
            op::RETURN_VALUE => (Op::Return, 1),
            op::KILL => (Op::Kill, 0),
            op::TERMINATE => (Op::Terminate, 0),
            op::UNREACHABLE => (Op::Unreachable, 0),
            _ => (Op::GenericTerminator(self.input.generic_id()?), self.input.count()?),
        };
        let mut args = SmallVec::new();
        self.args(count, &mut args)?;
        self.append(op, Type::VOID, &args)?;
        let Some(open) = self.open.last_mut() else {
            self.region = None;
            return Ok(());
        };
        open.position += 1;
        let construct = open.construct;
        if let Some(&region) = self.body.regions(construct).get(open.position) {
            self.enter(region);
        } else {
            self.open.pop();
            (self.region, self.label) = (self.body.region_of(construct), self.body.exit(construct));
        }
        Ok(())
    }

    fn jump(&self, target: u8) -> Result<Op> {
        let (body, kind) = (&*self.body, JUMP_TARGETS[usize::from(target)]);
        let start =
            |construct, position: usize| Some(body.regions(construct).get(position)?.label());
        let label = self.open.last().and_then(|open| match kind {
            LabelKind::Body => start(open.in_loop?, 0),
            LabelKind::Continue => start(open.in_loop?, 1),
            LabelKind::LoopExit => Some(body.exit(open.in_loop?)),
            LabelKind::SwitchExit => Some(body.exit(open.in_switch?)),
            LabelKind::Case => start(open.construct, open.position + 1),
            _ => Some(body.exit(open.construct)),
        });
        let label = label.filter(|&label| body.label_kind(label) == kind);
        self.input.found(label.map(Op::Jump), "a jump to a construct around it")
    }

    fn amend(&mut self, code: u8) -> Result<()> {
        let (input, body) = (&mut *self.input, &mut *self.body);
        let last = input.found(self.last, "an instruction")?;
        match code {
            op::TYPE => body.set_result_type(last, input.ty()?),
            op::FLAGS => {
                let flags = input.number()?.try_into().ok().and_then(Flags::from_bits);
                self.flags = input.found(flags, "known flags")?;
                body.set_flags(last, self.flags);
            }
            op::SAME_FLAGS => body.set_flags(last, self.flags),
            op::NAME => body.set_value_name(last, Some(input.name()?)),
            op::LOCATION => {
                let location = input.location(input.module.location(self.location))?;
                self.location = input.module.intern_location(location);
                body.set_location_id(last, self.location);
            }
            op::CONTROL if body.op(last).exit().is_some() => {
                body.set_control_words(last, &input.list(Decoder::number)?);
            }
            _ => return Err(input.expected("an instruction")),
        }
        Ok(())
    }

    #[inline]
    fn code(&self) -> Code<'_> {
        Code::new(self.input.module, self.body)
    }

    #[inline]
    fn region(&self) -> Result<Region> {
        self.input.found(self.region, "the end of the body")
    }

    fn enter(&mut self, region: Region) {
        (self.region, self.label) = (Some(region), region.label());
    }

    #[inline]
    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Result<Value> {
        let inst = self.body.append(self.region()?, op, ty, Flags::empty(), args);
        self.made(inst);
        Ok(inst)
    }

    #[inline]
    fn made(&mut self, inst: Value) {
        self.last = Some(inst);
        if self.location != LocationId::NONE {
            self.body.set_location_id(inst, self.location);
        }
    }

    #[inline]
    fn args(&mut self, count: usize, args: &mut SmallVec<[Value; 4]>) -> Result<()> {
        (0..count).try_for_each(|_| self.value().map(|arg| args.push(arg)))
    }

    #[inline]
    fn value_or_last(&mut self, is_last: bool) -> Result<Value> {
        if is_last { self.value_of_code(value::NEAR) } else { self.value() }
    }

    #[inline]
    fn value(&mut self) -> Result<Value> {
        let code = self.input.byte()?;
        self.value_of_code(code)
    }

    #[inline]
    fn value_of_code(&mut self, code: u8) -> Result<Value> {
        let distance = match code {
            ..value::CONSTANT => code.into(),
            value::FAR => self.input.beyond(value::CONSTANT)?,
            _ => return self.input.constant_of_code(code),
        };
        self.input
            .found(self.values.iter().nth_back(distance as usize).copied(), "an earlier value")
    }
}
