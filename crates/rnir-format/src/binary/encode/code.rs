//! Bodies: instructions in tree order. A terminator ends its region, so regions need no marks.

use rnir_ir::{
    AluOp, Anchor, Body, Code, DebugRecord, DebugValue, Flags, Label, LabelKind, LocationId,
    NarrowSwizzle, Op, Param, PointerType, Step, Swizzles, Type, Value,
};
use smallvec::SmallVec;

use super::{Encoder, bit};
use crate::binary::codes::{JUMP_TARGETS, op, record, swizzle, value};
use crate::binary::predict::{self, Prediction};

struct BodyEncoder<'e, 'm> {
    out: &'e mut Encoder<'m>,
    code: Code<'e>,
    /// The last flags that were not empty.
    flags: Flags,
    location: LocationId,
}

impl Encoder<'_> {
    pub(super) fn body(&mut self, params: &[Param], body: &Body) {
        self.values.reset(body.bound());
        let mut encoder = BodyEncoder {
            code: Code::new(self.module, body),
            out: self,
            flags: Flags::empty(),
            location: LocationId::NONE,
        };
        for (value, param) in body.params().zip(params) {
            encoder.out.byte(op::PARAM);
            encoder.result(value, param.ty);
        }
        // How many values were visible ahead of each region that the walk is in. Only those count
        // in distances, and the phis of a loop's body last to the loop's end.
        let records = encoder.code.settled_records();
        let mut outside = SmallVec::<[u32; 16]>::new();
        for step in body.steps(body.root()) {
            let visible = &mut encoder.out.values.count;
            match step {
                Step::Instruction(inst) => encoder.instruction(inst),
                Step::Enter(region) => {
                    outside.push(*visible);
                    encoder.phis(region.label());
                }
                Step::Leave(region) => {
                    *visible = outside.pop().unwrap_or_default();
                    if body.label_kind(region.label()) == LabelKind::Body {
                        *visible += body.phis(region.label()).len() as u32;
                    }
                }
                Step::Exit(construct) => {
                    if let Op::Loop(_) = body.op(construct) {
                        *visible -= body.phis(body.regions(construct)[0].label()).len() as u32;
                    }
                    encoder.phis(body.exit(construct));
                }
            }
            if let Some(anchor) = Anchor::after(body, step).filter(|_| !records.is_empty()) {
                records.at(anchor).iter().for_each(|record| encoder.record(record));
            }
        }
        self.byte(op::END);
    }
}

impl BodyEncoder<'_, '_> {
    #[cold]
    fn record(&mut self, said: &DebugRecord) {
        let swizzle = match said.value {
            DebugValue::Value(src) => {
                Some(src.swizzle).filter(|_| src != self.code.whole(src.value))
            }
            _ => None,
        };
        self.out.byte(op::RECORD);
        self.out.number(
            bit(record::VALUE, matches!(said.value, DebugValue::Value(_)))
                | bit(record::ADDRESS, matches!(said.value, DebugValue::Address(_)))
                | bit(record::SWIZZLE, swizzle.is_some())
                | bit(record::PART, !said.part.is_empty())
                | bit(record::EXPRESSION, said.expression.is_some()),
        );
        self.out.debug_id(said.variable);
        said.named().into_iter().for_each(|value| self.value(value, 0));
        let lanes: Vec<_> = swizzle.iter().flat_map(|swizzle| swizzle.iter()).collect();
        for numbers in [&lanes, &said.part].into_iter().filter(|numbers| !numbers.is_empty()) {
            self.out.list(numbers, |out, &number| out.number(number));
        }
        said.expression.into_iter().for_each(|id| self.out.debug_id(id));
        let (module, before) =
            (self.code.module(), std::mem::replace(&mut self.location, said.location));
        self.out.location(module.location(said.location), module.location(before));
    }

    fn phis(&mut self, label: Label) {
        let body = self.code.body();
        for &phi in body.phis(label) {
            self.out.byte(op::PHI);
            self.out.ty(body.result_type(phi));
            self.args(phi);
            self.result(phi, body.result_type(phi));
        }
    }

    #[inline(always)]
    fn instruction(&mut self, inst: Value) {
        match self.code.op(inst) {
            Op::Alu(alu, swizzles) => self.alu(inst, alu, swizzles),
            Op::LOAD => {
                let address = self.code.arg(inst, 0);
                if self.is_last(address) {
                    self.out.byte(op::LOAD_LAST);
                } else {
                    self.out.byte(op::LOAD);
                    self.value(address, 0);
                }
                self.result(inst, self.code.pointee(address));
            }
            Op::STORE => {
                let stored = self.code.arg(inst, 1);
                let is_last = self.is_last(stored);
                self.out.byte(if is_last { op::STORE_LAST } else { op::STORE });
                self.value(self.code.arg(inst, 0), 0);
                if !is_last {
                    self.value(stored, 0);
                }
                self.marks(inst);
            }
            op @ (Op::DerefStruct(_) | Op::DerefArray) => self.deref(inst, op),
            op if op.is_terminator() || op.exit().is_some() => self.control(inst, op),
            op => self.computation(inst, op),
        }
    }

    #[inline(always)]
    fn alu(&mut self, inst: Value, alu: AluOp, swizzles: Swizzles) {
        let code = self.code;
        let count = code.arg_count(inst);
        let narrow = NarrowSwizzle::unpack(swizzles).filter(|_| {
            alu.number() < op::WIDE_ALU.into()
                && alu.arity().map_or(count > 1, |arity| arity == count)
        });
        let Some(narrow) = narrow.filter(|_| count <= 4) else { return self.wide_alu(inst, alu) };
        self.out.byte(if alu == AluOp::Vec { op::VEC_2 + count as u8 - 2 } else { alu as u8 });
        let (mut args, mut reads) = ([inst; 4], [Type::VOID; 4]);
        let mut next = None;
        for (position, (arg, swizzle)) in code.args(inst).zip(narrow).enumerate() {
            let ty = code.ty(arg);
            (args[position], reads[position]) = (arg, ty);
            if NarrowSwizzle::whole(ty) == Some(swizzle) {
                self.value(arg, 0);
            } else {
                reads[position] = ty.try_with_components(swizzle.count().into()).unwrap_or(ty);
                if next == Some((arg, swizzle)) {
                    self.out.byte(value::NEXT_COMPONENT);
                } else {
                    self.value(arg, value::SWIZZLED);
                    self.swizzle(swizzle);
                }
            }
            next = predict::next_component(swizzle).map(|next| (arg, next));
        }
        self.result(inst, predict::alu(alu, &args[..count], &reads[..count]));
    }

    fn swizzle(&mut self, swizzle: NarrowSwizzle) {
        let (pairs, first) = (swizzle.pairs(), swizzle.pairs() & 3);
        match swizzle.count() {
            1 => self.out.byte(swizzle::ONE + pairs),
            2 => self.out.byte(swizzle::TWO + pairs),
            3 => self.out.byte(swizzle::THREE + pairs),
            _ if pairs == first * swizzle::SPLAT => self.out.byte(swizzle::SPLAT_FOUR + first),
            _ => self.out.bytes.extend_from_slice(&[swizzle::FOUR, pairs]),
        }
    }

    #[inline(never)]
    fn wide_alu(&mut self, inst: Value, alu: AluOp) {
        let code = self.code;
        self.out.byte(op::WIDE_ALU);
        self.out.number(alu.number());
        self.out.number(code.arg_count(inst) as u64);
        for src in code.srcs(inst) {
            self.value(src.value, 0);
            self.out.number(src.swizzle.len());
            self.out.bytes.extend(src.swizzle.iter().map(|component| component as u8));
        }
        self.result(inst, Type::VOID);
    }

    fn computation(&mut self, inst: Value, op: Op) {
        let (code, out) = (self.code, &mut *self.out);
        let count = code.arg_count(inst) as u64;
        match op {
            Op::Extract(index) => {
                out.ranged(index, op::EXTRACT..op::EXTRACT_ANY, op::EXTRACT_ANY, 0);
            }
            Op::Insert(index) => {
                out.byte(op::INSERT);
                out.number(index);
            }
            Op::Construct => {
                out.byte(op::CONSTRUCT);
                out.number(count);
            }
            Op::Select => out.byte(op::SELECT),
            Op::CopyLogical => out.byte(op::COPY_LOGICAL),
            Op::DerefWildcard => out.byte(op::DEREF_WILDCARD),
            Op::DerefPtrAsArray => out.byte(op::DEREF_PTR_AS_ARRAY),
            Op::DerefCast => out.byte(op::DEREF_CAST),
            Op::DerefTexel => out.byte(op::DEREF_TEXEL),
            Op::Intrinsic(intrinsic, indices) => {
                out.byte(op::INTRINSIC);
                out.number(intrinsic.number());
                out.indices(indices);
            }
            Op::Tex(tex) => {
                out.byte(op::TEX);
                out.tex_id(tex);
            }
            Op::Call(callee) => {
                out.byte(op::CALL);
                out.function_number(callee);
                out.number(count);
            }
            Op::Generic(generic) => {
                out.byte(op::GENERIC);
                out.generic_id(generic);
                out.number(count);
            }
            Op::Custom(custom, indices) => {
                out.byte(op::CUSTOM);
                out.custom_id(custom);
                out.indices(indices);
            }
            _ => out.refuse("a kind of instruction that the format lacks"),
        }
        self.args(inst);
        let predicted = match predict::other(code, op, code.args(inst)) {
            Prediction::Type(predicted) => predicted,
            Prediction::Pointer(pointer) => self.if_pointer_is(inst, Some(pointer)),
        };
        self.result(inst, predicted);
    }

    /// A member or an element.
    #[inline(always)]
    fn deref(&mut self, inst: Value, op: Op) {
        let code = self.code;
        if let Op::DerefStruct(member) = op {
            self.out.ranged(
                member,
                op::DEREF_STRUCT..op::DEREF_STRUCT_ANY,
                op::DEREF_STRUCT_ANY,
                0,
            );
        } else {
            self.out.byte(op::DEREF_ARRAY);
        }
        self.args(inst);
        let predicted = predict::deref(code.module(), op, code.ty(code.arg(inst, 0)));
        self.result(inst, self.if_pointer_is(inst, predicted));
    }

    /// The type of a deref if it is this pointer, and else void, which no deref has.
    #[inline(always)]
    fn if_pointer_is(&self, deref: Value, pointer: Option<PointerType>) -> Type {
        let ty = self.code.result_type(deref);
        if self.code.module().as_pointer(ty) == pointer { ty } else { Type::VOID }
    }

    fn control(&mut self, inst: Value, op: Op) {
        let (body, out) = (self.code.body(), &mut *self.out);
        let count = body.arg_count(inst) as u64;
        match op {
            Op::If(_) => out.byte(op::IF),
            Op::Loop(_) => out.byte(op::LOOP),
            Op::Switch(_) => out.byte(op::SWITCH),
            Op::Jump(label) => {
                let kind = body.label_kind(label);
                match JUMP_TARGETS.iter().position(|&target| target == kind) {
                    Some(target) if count == 0 => out.byte(op::JUMP + target as u8),
                    Some(target) => {
                        out.byte(op::JUMP_WITH_ARGS + target as u8);
                        out.number(count);
                    }
                    None => out.refuse("a jump to a label that takes none"),
                }
            }
            Op::Return => out.byte(if count == 0 { op::RETURN } else { op::RETURN_VALUE }),
            Op::Kill => out.byte(op::KILL),
            Op::Terminate => out.byte(op::TERMINATE),
            Op::Unreachable => out.byte(op::UNREACHABLE),
            Op::GenericTerminator(generic) => {
                out.byte(op::GENERIC_TERMINATOR);
                out.generic_id(generic);
                out.number(count);
            }
            _ => out.refuse("a kind of terminator that the format lacks"),
        }
        self.args(inst);
        if let Op::Switch(_) = op {
            self.out.list(body.regions(inst), |out, &case| {
                let literals = body.case_literals(case);
                out.number((literals.len() as u64) << 1 | u64::from(body.is_default_case(case)));
                literals.iter().for_each(|&literal| out.number(literal));
            });
        }
        self.marks(inst);
        if op.exit().is_some() && !body.control_words(inst).is_empty() {
            self.out.byte(op::CONTROL);
            self.out.list(body.control_words(inst), |out, &word| out.number(word));
        }
    }

    #[inline(always)]
    fn args(&mut self, inst: Value) {
        self.code.body().args(inst).for_each(|arg| self.value(arg, 0));
    }

    /// Whether a value is the one that was numbered last.
    #[inline(always)]
    fn is_last(&self, value: Value) -> bool {
        let number = value.index().and_then(|index| self.out.values.get(index));
        number.is_some_and(|number| number + 1 == self.out.values.count)
    }

    #[inline(always)]
    fn value(&mut self, value: Value, mark: u8) {
        let Some(index) = value.index() else { return self.out.constant(value, mark) };
        let values = &self.out.values;
        match values.get(index).and_then(|number| values.count.checked_sub(number + 1)) {
            Some(distance) => {
                self.out.ranged(distance, value::NEAR..value::CONSTANT, value::FAR, mark);
            }
            None => self.out.refuse("a use of a value that is not visible"),
        }
    }

    /// Numbers a value, and amends what the decoder takes it for.
    #[inline(always)]
    fn result(&mut self, inst: Value, predicted: Type) {
        let ty = self.code.result_type(inst);
        if let Some(index) = inst.index().filter(|_| !ty.is_void()) {
            self.out.values.add(index);
        }
        if ty != predicted {
            self.out.byte(op::TYPE);
            self.out.ty(ty);
        }
        self.marks(inst);
    }

    #[inline(always)]
    fn marks(&mut self, inst: Value) {
        let code = self.code;
        let (flags, name, location) =
            (code.flags(inst), code.value_name(inst), code.location_id(inst));
        if flags.is_empty() && name.is_none() && location == self.location {
            return;
        }
        self.rare_marks(inst);
    }

    fn rare_marks(&mut self, inst: Value) {
        let (code, out) = (self.code, &mut *self.out);
        match code.flags(inst) {
            flags if flags.is_empty() => {}
            flags if flags == self.flags => out.byte(op::SAME_FLAGS),
            flags => {
                out.byte(op::FLAGS);
                out.number(flags.bits());
                self.flags = flags;
            }
        }
        if let Some(name) = code.value_name(inst) {
            out.byte(op::NAME);
            out.name(name);
        }
        let before = std::mem::replace(&mut self.location, code.location_id(inst));
        if before != self.location {
            out.byte(op::LOCATION);
            out.location(code.module().location(self.location), code.module().location(before));
        }
    }
}
