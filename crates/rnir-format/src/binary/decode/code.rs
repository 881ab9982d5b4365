//! Bodies: instructions in tree order.

use rnir_ir::{
    Body, Code, Flags, FunctionId, Intrinsic, Label, LocationId, Modes, Op, Param, Region, Type,
    Value,
};
use smallvec::SmallVec;

use super::control::Open;
use super::{Decoder, Result, Typed};
use crate::binary::codes::{op, value};
use crate::binary::predict::{self, Prediction};

pub(super) struct BodyDecoder<'d, 'a> {
    pub input: &'d mut Decoder<'a>,
    pub body: Body,
    function: FunctionId,
    /// The values that are visible, oldest first.
    pub values: Vec<Typed>,
    /// Where instructions go, until the root has its terminator.
    pub region: Option<Region>,
    /// The label that was passed last, which takes phis, and how many values were visible there.
    pub label: (Label, usize),
    pub open: SmallVec<[Open; 8]>,
    /// What an amendment applies to.
    last: Option<Value>,
    flags: Flags,
    location: LocationId,
}

impl Decoder<'_> {
    /// The body of the function with this number.
    pub(super) fn body(&mut self, number: usize, params: &[Param]) -> Result<Body> {
        // Few instructions take less than two bytes.
        let room = (self.rest.len() / (self.known.functions.len() - number) / 2).min(1 << 16) + 2;
        let body = Body::with_capacity(params.iter().map(|param| param.ty), room);
        let root = body.root();
        let mut values = std::mem::take(&mut self.known.values);
        values.clear();
        let mut decoder = BodyDecoder {
            function: self.known.functions[number],
            input: self,
            body,
            values,
            region: Some(root),
            label: (root.label(), 0),
            open: SmallVec::new(),
            last: None,
            flags: Flags::empty(),
            location: LocationId::NONE,
        };
        decoder.instructions()?;
        decoder.input.known.values = decoder.values;
        Ok(decoder.body)
    }
}

impl BodyDecoder<'_, '_> {
    fn instructions(&mut self) -> Result<()> {
        loop {
            self.input.spend(1)?;
            match self.input.byte()? {
                code @ 0..=op::VEC_4 => self.alu(code)?,
                code @ (op::LOAD | op::LOAD_LAST) => self.load(code == op::LOAD_LAST)?,
                code @ (op::STORE | op::STORE_LAST) => self.store(code == op::STORE_LAST)?,
                code @ op::DEREF_STRUCT..=op::DEREF_STRUCT_ANY => {
                    let member = self.ranged(code, op::DEREF_STRUCT, op::DEREF_STRUCT_ANY)?;
                    self.deref(Op::DerefStruct(member))?;
                }
                op::DEREF_ARRAY => self.deref(Op::DerefArray)?,
                code @ (op::EXTRACT..=op::COPY_LOGICAL
                | op::DEREF_WILDCARD..=op::DEREF_TEXEL
                | op::INTRINSIC..=op::CUSTOM) => self.computation(code)?,
                op::PARAM => self.param()?,
                op::PHI => self.phi()?,
                code @ op::IF..=op::SWITCH => self.construct(code)?,
                code @ op::JUMP..=op::GENERIC_TERMINATOR => self.terminator(code)?,
                op::END => return self.input.require(self.region.is_none(), "a terminator"),
                code => self.amend(code)?,
            }
        }
    }

    #[inline(always)]
    fn load(&mut self, is_from_last: bool) -> Result<()> {
        let address = self.value_or_last(is_from_last)?;
        let pointee = self.input.module.as_pointer(address.ty).map_or(Type::VOID, |to| to.pointee);
        let ty = self.result_type(pointee)?;
        let is_proven = ty == pointee && (ty.is_numeric() || ty.is_matrix());
        self.append(Op::LOAD, ty, &[address.value], is_proven)
    }

    #[inline(always)]
    fn store(&mut self, is_of_last: bool) -> Result<()> {
        let (address, stored) = (self.value()?, self.value_or_last(is_of_last)?);
        let is_proven = self.input.module.as_pointer(address.ty).is_some_and(|to| {
            to.pointee.same_shape(stored.ty) && !Modes::READ_ONLY.contains(to.modes)
        });
        self.append(Op::STORE, Type::VOID, &[address.value, stored.value], is_proven)
    }

    /// A member or an element.
    #[inline(always)]
    fn deref(&mut self, op: Op) -> Result<()> {
        let parent = self.value()?;
        let (index, count) = if op == Op::DerefArray { (self.value()?, 2) } else { (parent, 1) };
        let module = &mut *self.input.module;
        let part = predict::deref(module, op, parent.ty).map(|to| module.pointer_type(to));
        let ty = self.result_type(part.unwrap_or(Type::VOID))?;
        let is_proven =
            part == Some(ty) && (count == 1 || index.ty.is_scalar() && index.ty != Type::BOOL);
        self.append(op, ty, &[parent.value, index.value][..count], is_proven)
    }

    /// The number that a byte in a range stands for. After the range's last byte, it follows.
    #[inline]
    fn ranged(&mut self, code: u8, first: u8, last: u8) -> Result<u32> {
        if code == last { self.input.beyond(last - first) } else { Ok((code - first).into()) }
    }

    fn computation(&mut self, code: u8) -> Result<()> {
        let input = &mut *self.input;
        let (op, count) = match code {
            ..=op::EXTRACT_ANY => {
                (Op::Extract(self.ranged(code, op::EXTRACT, op::EXTRACT_ANY)?), 1)
            }
            op::INSERT => (Op::Insert(input.number()?), 2),
            op::CONSTRUCT => (Op::Construct, input.count()?),
            op::SELECT => (Op::Select, 3),
            op::COPY_LOGICAL => (Op::CopyLogical, 1),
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
        self.input.has_restricted_values |=
            matches!(op, Op::DerefWildcard | Op::Intrinsic(Intrinsic::DeclReg, _));
        let mut args = SmallVec::new();
        self.args(count, &mut args)?;
        let code = Code::new(self.input.module, &self.body);
        let predicted = match predict::other(code, op, args.iter().copied()) {
            Prediction::Type(ty) => ty,
            Prediction::Pointer(pointer) => self.input.module.pointer_type(pointer),
        };
        let ty = self.result_type(predicted)?;
        self.append(op, ty, &args, false)
    }

    fn param(&mut self) -> Result<()> {
        let param = self.body.params().nth(self.values.len());
        let param = self.input.found(param, "no more parameters")?;
        let ty = self.result_type(self.body.result_type(param))?;
        self.body.set_result_type(param, ty);
        self.made(param, ty);
        Ok(())
    }

    fn amend(&mut self, code: u8) -> Result<()> {
        let (input, body) = (&mut *self.input, &mut self.body);
        let last = input.found(self.last, "an instruction")?;
        match code {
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

    /// The type that follows an instruction, or else the predicted one.
    #[inline(always)]
    pub fn result_type(&mut self, predicted: Type) -> Result<Type> {
        if self.input.skip(op::TYPE) { self.input.ty() } else { Ok(predicted) }
    }

    #[inline(always)]
    pub fn region(&self) -> Result<Region> {
        self.input.found(self.region, "the end of the body")
    }

    /// Adds an instruction. Unless the caller has proven it valid, the validator will check it.
    #[inline(always)]
    pub fn append(&mut self, op: Op, ty: Type, args: &[Value], is_proven: bool) -> Result<()> {
        let inst = self.body.append(self.region()?, op, ty, Flags::empty(), args);
        if !is_proven {
            self.doubt(inst);
        }
        self.made(inst, ty);
        Ok(())
    }

    #[inline(never)]
    fn doubt(&mut self, inst: Value) {
        self.input.known.unproven.push((self.function, inst));
    }

    #[inline(always)]
    pub fn made(&mut self, value: Value, ty: Type) {
        self.last = Some(value);
        if !ty.is_void() {
            self.values.push(Typed { value, ty });
        }
        if self.location != LocationId::NONE {
            self.body.set_location_id(value, self.location);
        }
    }

    #[inline(always)]
    pub fn args(&mut self, count: usize, args: &mut SmallVec<[Value; 4]>) -> Result<()> {
        for _ in 0..count {
            args.push(self.value()?.value);
        }
        Ok(())
    }

    #[inline(always)]
    fn value_or_last(&mut self, is_last: bool) -> Result<Typed> {
        if is_last { self.value_of_code(value::NEAR) } else { self.value() }
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Typed> {
        let code = self.input.byte()?;
        self.value_of_code(code)
    }

    #[inline(always)]
    pub fn value_of_code(&mut self, code: u8) -> Result<Typed> {
        let distance = match code {
            ..value::CONSTANT => code.into(),
            value::FAR => self.input.beyond(value::CONSTANT)?,
            _ => return self.input.constant_of_code(code),
        };
        self.input.found(self.values.iter().nth_back(distance as usize).copied(), "a visible value")
    }
}
