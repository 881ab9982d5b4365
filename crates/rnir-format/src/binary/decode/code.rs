//! Bodies: instructions in tree order.

use rnir_ir::{
    AluOp, Body, Code, Flags, FunctionId, Intrinsic, Label, LocationId, Modes, Op, Region, Type,
    TypeKind, Value,
};
use smallvec::SmallVec;

use super::control::Open;
use super::deferred::{Check, Extent};
use super::{Decoder, Result, Typed};
use crate::binary::codes::{op, value};
use crate::binary::predict::{self, Prediction};

const FADD: u8 = AluOp::Fadd as u8;
const FSUB: u8 = AluOp::Fsub as u8;
const FMUL: u8 = AluOp::Fmul as u8;

pub(super) struct BodyDecoder<'d> {
    /// A copy, so that no byte is read through a second pointer.
    pub input: Decoder<'d>,
    pub body: &'d mut Body,
    function: FunctionId,
    /// The type that the function returns.
    pub result: Type,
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
    pub location: LocationId,
}

impl Decoder<'_> {
    /// Fills the empty body of a function that returns a `result`.
    pub(super) fn body(
        &mut self,
        function: FunctionId,
        result: Type,
        body: &mut Body,
    ) -> Result<()> {
        let root = body.root();
        let mut values = std::mem::take(&mut self.known.values);
        values.clear();
        let mut decoder = BodyDecoder {
            function,
            result,
            input: Decoder {
                module: self.module,
                rest: self.rest.clone(),
                known: self.known,
                ..*self
            },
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
        decoder.match_jumps_with_phis();
        let (left, budget) = (decoder.input.rest.len(), decoder.input.budget);
        decoder.input.known.values = std::mem::take(&mut decoder.values);
        drop(decoder);
        self.budget = budget;
        self.bytes(self.rest.len() - left)?;
        Ok(())
    }
}

impl BodyDecoder<'_> {
    fn instructions(&mut self) -> Result<()> {
        loop {
            self.input.spend(1)?;
            // Single codes come first: those make one jump table, and ranges a chain of tests.
            match self.input.byte()? {
                // Most arithmetic is one of these. With the opcode known, its rules fold away.
                FADD => self.narrow_alu::<2>(AluOp::Fadd)?,
                FSUB => self.narrow_alu::<2>(AluOp::Fsub)?,
                FMUL => self.narrow_alu::<2>(AluOp::Fmul)?,
                op::VEC_2 => self.narrow_alu::<2>(AluOp::Vec)?,
                op::VEC_3 => self.narrow_alu::<3>(AluOp::Vec)?,
                op::VEC_4 => self.narrow_alu::<4>(AluOp::Vec)?,
                op::WIDE_ALU => self.wide_alu()?,
                op::LOAD => self.load(false)?,
                op::LOAD_LAST => self.load(true)?,
                op::STORE => self.store(false)?,
                op::STORE_LAST => self.store(true)?,
                op::DEREF_ARRAY => self.deref(Op::DerefArray)?,
                op::PARAM => self.param()?,
                op::PHI => self.phi()?,
                op::END => return self.input.require(self.region.is_none(), "a terminator"),
                code @ ..op::WIDE_ALU => self.other_alu(code)?,
                code @ ..=op::DEREF_STRUCT_ANY => {
                    let member = self.ranged(code, op::DEREF_STRUCT, op::DEREF_STRUCT_ANY)?;
                    self.deref(Op::DerefStruct(member))?;
                }
                code @ ..=op::EXTRACT_ANY => self.extract(code)?,
                code @ ..=op::CUSTOM => self.computation(code)?,
                code @ ..=op::SWITCH => self.construct(code)?,
                code @ ..=op::GENERIC_TERMINATOR => self.terminator(code)?,
                op::RECORD => self.record()?,
                code => self.amend(code)?,
            }
        }
    }

    #[inline(always)]
    fn load(&mut self, is_from_last: bool) -> Result<()> {
        use TypeKind::{Image, Matrix, SampledImage, Sampler};
        let address = self.value_or_last(is_from_last)?;
        let pointee = self.input.module.as_pointer(address.ty).map_or(Type::VOID, |to| to.pointee);
        let ty = self.result_type(pointee)?;
        let is_proven = ty == pointee
            && (ty.is_numeric()
                || matches!(
                    self.input.module.kind(ty),
                    Matrix | Image(_) | Sampler | SampledImage(_)
                ));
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

    fn extract(&mut self, code: u8) -> Result<()> {
        let (index, whole) = (self.ranged(code, op::EXTRACT, op::EXTRACT_ANY)?, self.value()?);
        let module = &*self.input.module;
        let part = module.part_type(whole.ty, index).unwrap_or(Type::VOID);
        let is_inside = !whole.ty.is_numeric() && index < module.part_count(whole.ty).unwrap_or(0);
        let ty = self.result_type(part)?;
        let is_proven = is_inside && ty == part && ty.index().is_none();
        self.append(Op::Extract(index), ty, &[whole.value], is_proven)
    }

    /// The number that a byte in a range stands for. After the range's last byte, it follows.
    #[inline]
    fn ranged(&mut self, code: u8, first: u8, last: u8) -> Result<u32> {
        if code == last { self.input.beyond(last - first) } else { Ok((code - first).into()) }
    }

    fn computation(&mut self, code: u8) -> Result<()> {
        let input = &mut self.input;
        let (op, count) = match code {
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
            op::CALL => (Op::Call(input.callee()?), input.count()?),
            op::GENERIC => (Op::Generic(input.generic_id()?), input.count()?),
            _ => {
                let (custom, indices) = (input.custom_id()?, input.indices()?);
                (Op::Custom(custom, indices), input.module.custom_intrinsic(custom).sources.len())
            }
        };
        if matches!(op, Op::DerefWildcard | Op::Intrinsic(Intrinsic::DeclReg, _)) {
            // Only some instructions may use these values.
            self.input.known.deferred.widen(Extent::Everything);
        }
        let mut args = SmallVec::new();
        self.args(count, &mut args)?;
        let code = Code::new(self.input.module, self.body);
        let predicted = match predict::other(code, op, args.iter().copied()) {
            Prediction::Type(ty) => ty,
            Prediction::Pointer(pointer) => self.input.module.pointer_type(pointer),
        };
        let ty = self.result_type(predicted)?;
        let code = Code::new(self.input.module, self.body);
        let is_proven = op == Op::Construct
            && ty.is_matrix()
            && ty.columns() as usize == count
            && args.iter().all(|&column| ty.column().same_shape(code.ty(column)));
        self.append(op, ty, &args, is_proven)
    }

    fn param(&mut self) -> Result<()> {
        // One inside a construct could be stated again, with another type than its users saw.
        let param = self.body.params().nth(self.values.len()).filter(|_| self.open.is_empty());
        let param = self.input.found(param, "no more parameters")?;
        let ty = self.result_type(self.body.result_type(param))?;
        self.body.set_result_type(param, ty);
        self.made(param, ty);
        Ok(())
    }

    fn amend(&mut self, code: u8) -> Result<()> {
        let (input, body) = (&mut self.input, &mut *self.body);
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
                self.doubt(last);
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
    pub fn doubt(&mut self, inst: Value) {
        self.input.known.deferred.add(Check::Instruction(self.function, inst));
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
