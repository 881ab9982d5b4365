//! ALU instructions.

use rnir_ir::spv::{Decoration, Opcode};
use rnir_ir::{AluClass, AluOp, AluSpirv, BaseType, Flags, Src, Swizzle, Swizzles, Type, Value};
use smallvec::SmallVec;

use super::number_types::{Want, narrows};
use super::{FunctionWriter, GlueScope, Written};
use crate::write::Id;
use crate::write::decorations::Subject;

impl FunctionWriter<'_, '_> {
    /// A source of an ALU instruction, resolved.
    #[inline]
    fn src(&self, inst: Value, swizzles: Swizzles, position: usize) -> Src {
        self.plan.resolve(Src::new(
            self.code.arg(inst, position),
            self.module.swizzle(swizzles, position),
        ))
    }

    /// The sources of a `vec`, resolved.
    pub(super) fn lanes(&self, inst: Value) -> SmallVec<[Src; 4]> {
        self.code.srcs(inst).map(|src| self.plan.resolve(src)).collect()
    }

    pub(super) fn alu(&mut self, inst: Value, op: AluOp, swizzles: Swizzles) {
        if self.plan.is_view(inst) {
            return;
        }
        let mut ty = self.planned_type(inst);
        let mut operands = [0; 6];
        let count = self.code.arg_count(inst);
        match op {
            AluOp::Vec if self.is_absorbed(inst) => return,
            AluOp::Vec => return self.vector(inst, ty),
            AluOp::Bcsel => return self.select_numbers(inst, swizzles, ty),
            AluOp::Fmul if ty.is_vector() && self.scale(inst, swizzles, ty) => return,
            AluOp::VectorExtract | AluOp::VectorInsert => ty = self.out.features.movable(ty),
            AluOp::Iadd | AluOp::Isub | AluOp::Imul if self.low_half(inst, op) => return,
            AluOp::Ineg if self.code.result_type(inst).base() == BaseType::Uint => {
                return self.negate_unsigned(inst, swizzles);
            }
            AluOp::F2fRtne | AluOp::F2fRtz if self.plan.slot(inst).is_used() => {
                self.out.fail(
                    "a conversion with a rounding mode can only be stored, as 16 bits, to a buffer or an output",
                );
                return;
            }
            AluOp::F2f | AluOp::F2fRtne | AluOp::F2fRtz | AluOp::I2i | AluOp::U2u => {
                let is_done =
                    self.out.features.has_storage_only() && self.widen_whole(inst, op, ty);
                if is_done {
                    return;
                }
            }
            _ if self.out.features.has_storage_only() => {
                if self.convert_widened(inst, op, ty) {
                    return;
                }
                self.require_arithmetic(ty);
                for position in 0..count {
                    let own = self.own_form(self.src(inst, swizzles, position)).ty;
                    self.require_arithmetic(own);
                }
            }
            _ => {}
        }
        for position in 0..count {
            let source =
                Src::new(self.code.arg(inst, position), self.module.swizzle(swizzles, position));
            let want = Want::of_operand(op, position, ty.base());
            // What is relaxed is never read with the other sign, which would extend it differently.
            let at_hand = (want != Want::Integer || self.out.relaxed.is_empty())
                .then(|| self.at_hand(source, |base| want.takes(base)));
            operands[2 + position] = at_hand.flatten().unwrap_or_else(|| {
                self.alu_operand(inst, op, position, self.plan.resolve(source), ty)
            });
        }
        let on_bools = || self.code.ty(self.code.arg(inst, 0)).bits() == 1;
        let (opcode, start) = match op.spirv() {
            AluSpirv::Core(_) if op.is_conversion() && narrows(self.code, inst, op) => {
                (if ty.base() == BaseType::Int { Opcode::S_CONVERT } else { Opcode::U_CONVERT }, 2)
            }
            AluSpirv::Core(number) => {
                (Opcode(op.spirv_for_bools().filter(|_| on_bools()).unwrap_or(number)), 2)
            }
            AluSpirv::CoreMember(number, _) => (Opcode(number), 2),
            AluSpirv::Glsl(number) | AluSpirv::GlslMember(number, _) => {
                (operands[0], operands[1]) = (self.out.glsl(), number);
                (Opcode::EXT_INST, 0)
            }
            AluSpirv::None => return self.with_constants(inst, op, ty, operands[2]),
        };
        let operands = &operands[start..2 + count];
        if let AluSpirv::CoreMember(_, member) | AluSpirv::GlslMember(_, member) = op.spirv() {
            return self.member_of_pair(inst, op, member, opcode, operands);
        }
        let id = self.define(inst, opcode, ty, operands);
        self.mark_arithmetic(inst, op, id);
        if let AluOp::F2fRtne | AluOp::F2fRtz = op {
            self.out.decorate(
                Subject::Id(id),
                Decoration::FP_ROUNDING_MODE,
                &[(op == AluOp::F2fRtz).into()],
            );
        }
    }

    #[inline(never)]
    fn alu_operand(
        &mut self,
        inst: Value,
        op: AluOp,
        position: usize,
        src: Src,
        result: Type,
    ) -> Id {
        let own = self.own_form(src).ty;
        let is_resized = matches!(op, AluOp::I2i | AluOp::U2u)
            && (narrows(self.code, inst, op) || self.out.features.is_storage_only(own.shape()));
        match Want::of_operand(op, position, result.base()) {
            _ if op == AluOp::Bitcast => self.untouched(src).id,
            _ if op.operand_class(position) == AluClass::Any => {
                self.typed(src, result.with_components(src.swizzle.len()))
            }
            _ if is_resized || own.bits() == 1 => self.integer(src),
            Want::Float => self.number(src, BaseType::Float),
            Want::Signed => self.number(src, BaseType::Int),
            Want::Unsigned => self.number(src, BaseType::Uint),
            _ if op.is_commutative() || op == AluOp::Isub => {
                let base = self.common_sign(inst, result);
                let is_relaxed = |value| self.code.flags(value).contains(Flags::RELAXED_PRECISION);
                let may_differ = src.value.is_instruction()
                    && own.base() != BaseType::Float
                    && !is_relaxed(inst)
                    && !is_relaxed(src.value);
                self.number(src, if may_differ { own.base() } else { base })
            }
            _ => self.integer(src),
        }
    }

    /// The sign for the operands of an instruction that takes either: its result's, or else an operand's.
    fn common_sign(&mut self, inst: Value, result: Type) -> BaseType {
        if result.bits() > 1 {
            return result.base();
        }
        let sources = [0, 1].map(|position| self.plan.resolve(self.code.src(inst, position)));
        for source in sources {
            let has_type = source.value.is_instruction() || self.module.is_open(source.value);
            let base = self.own_form(source).ty.base();
            if has_type && base != BaseType::Float {
                return base;
            }
        }
        self.out.cheapest_integer(self.code.src_type(sources[0])).base()
    }

    /// Subtracts from zero, since OpSNegate is a signed operation.
    fn negate_unsigned(&mut self, inst: Value, swizzles: Swizzles) {
        let ty = self.code.result_type(inst);
        self.require_arithmetic(ty);
        let zero = self.out.number(ty, &[0; 16][..ty.components() as usize]);
        let operands = [zero, self.typed(self.src(inst, swizzles, 0), ty)];
        self.define(inst, Opcode::I_SUB, ty, &operands);
    }

    /// An opcode that is another with some operands fixed.
    #[cold]
    fn with_constants(&mut self, inst: Value, op: AluOp, ty: Type, operand: Id) {
        let mut splat = |value| {
            let lanes = [rnir_ir::float_to_bits(value, ty.bits()); 16];
            self.out.number(ty, &lanes[..ty.components() as usize])
        };
        let (opcode, operands): (_, &[Id]) = match (op, AluOp::Nclamp.spirv()) {
            (AluOp::Frcp, _) => (Opcode::F_DIV, &[splat(1.0), operand]),
            (AluOp::Fsat, AluSpirv::Glsl(clamp)) => {
                let (zero, one) = (splat(0.0), splat(1.0));
                (Opcode::EXT_INST, &[self.out.glsl(), clamp, operand, zero, one])
            }
            _ => return,
        };
        let id = self.define(inst, opcode, ty, operands);
        self.mark_arithmetic(inst, op, id);
    }

    pub(super) fn vector(&mut self, inst: Value, ty: Type) {
        let (ty, first_new) = (self.out.features.movable(ty), self.out.bound);
        let id = self.gather(&self.lanes(inst), ty);
        self.bind(inst, Written::new(id, ty), first_new);
    }

    fn select_numbers(&mut self, inst: Value, swizzles: Swizzles, ty: Type) {
        let ty = self.out.features.movable(ty);
        let mut condition = self.src(inst, swizzles, 0);
        if self.out.minor_version >= 4 && condition.swizzle.is_splat() {
            condition.swizzle = Swizzle::single(condition.swizzle.get(0));
        }
        let operands = [
            self.integer(condition),
            self.typed(self.src(inst, swizzles, 1), ty),
            self.typed(self.src(inst, swizzles, 2), ty),
        ];
        self.define(inst, Opcode::SELECT, ty, &operands);
    }

    /// Writes a product as OpVectorTimesScalar, if one factor is the same in all components.
    fn scale(&mut self, inst: Value, swizzles: Swizzles, ty: Type) -> bool {
        let (a, b) = (self.src(inst, swizzles, 0), self.src(inst, swizzles, 1));
        let is_uniform = |src: Src| {
            let same = |lanes: &[u64]| {
                src.swizzle
                    .iter()
                    .all(|lane| lanes[lane as usize] == lanes[src.swizzle.get(0) as usize])
            };
            src.swizzle.is_splat() || self.module.as_bits(src.value).is_some_and(same)
        };
        // Of two such factors a constant is the vector, which then takes no instruction.
        let (vector, scalar) = match (is_uniform(a), is_uniform(b)) {
            (true, true) if b.value.is_constant() && !a.value.is_constant() => (b, a),
            (_, true) => (a, b),
            (true, false) => (b, a),
            (false, false) => return false,
        };
        self.require_arithmetic(ty);
        let operands =
            [self.typed(vector, ty), self.typed(scalar.then(Swizzle::single(0)), ty.component())];
        let id = self.define(inst, Opcode::VECTOR_TIMES_SCALAR, ty, &operands);
        self.mark_arithmetic(inst, AluOp::Fmul, id);
        true
    }

    /// Widens components of a storage-only vector, which has no parts, by widening all of it.
    fn widen_whole(&mut self, inst: Value, op: AluOp, ty: Type) -> bool {
        let (source, features) = (self.plan.resolve(self.code.src(inst, 0)), &self.out.features);
        let (narrow, is_float) =
            (self.plan.slot(source.value).written, |ty: Type| ty.base() == BaseType::Float);
        let (from, AluSpirv::Core(opcode)) = (narrow.form.ty, op.spirv()) else { return false };
        let fits =
            features.is_storage_only(from) && ty.bits() >= 32 && is_float(from) == is_float(ty);
        if !fits
            || source.swizzle.is_identity(from.components())
            || narrow.id == 0
            || from.is_scalar()
        {
            return false;
        }
        let wide =
            self.glue(Opcode(opcode), ty.with_components(from.components()), &[narrow.id]).id;
        let operands: SmallVec<[u32; 6]> =
            [wide, wide].into_iter().chain(source.swizzle.iter()).collect();
        match source.swizzle.len() {
            1 => self.define(inst, Opcode::COMPOSITE_EXTRACT, ty, &operands[1..]),
            _ => self.define(inst, Opcode::VECTOR_SHUFFLE, ty, &operands),
        };
        true
    }

    /// Writes a conversion from a storage-only number, which can only be widened, through 32 bits.
    fn convert_widened(&mut self, inst: Value, op: AluOp, ty: Type) -> bool {
        let (base, opcode) = match op {
            AluOp::I2f => (BaseType::Int, Opcode::CONVERT_S_TO_F),
            AluOp::U2f => (BaseType::Uint, Opcode::CONVERT_U_TO_F),
            AluOp::F2i => (BaseType::Float, Opcode::CONVERT_F_TO_S),
            AluOp::F2u => (BaseType::Float, Opcode::CONVERT_F_TO_U),
            _ => return false,
        };
        let source = self.plan.resolve(self.code.src(inst, 0));
        let narrow = self.code.src_type(source).with_base(base);
        let value = Written::new(self.typed(source, narrow), narrow);
        let operand = self.convert(value, self.out.features.movable(narrow).into());
        let result = self.emit(opcode, self.out.features.movable(ty), &[operand]);
        let id = self.convert(result, ty.into());
        self.bind(inst, Written::new(id, ty), id);
        true
    }

    /// Takes a sum, difference or product from the next instruction, if that gives its carry or high half.
    fn low_half(&mut self, inst: Value, op: AluOp) -> bool {
        let code = self.code;
        let Some((next, high)) =
            code.next(inst).and_then(|next| Some((next, code.op(next).alu()?)))
        else {
            return false;
        };
        let AluSpirv::CoreMember(number, _) = high.spirv() else { return false };
        let low = match high {
            AluOp::UaddCarry => AluOp::Iadd,
            AluOp::UsubBorrow => AluOp::Isub,
            _ => AluOp::Imul,
        };
        if low != op
            || self.plan.slot(inst).base != high.sign()
            || !code.srcs(inst).eq(code.srcs(next))
        {
            return false;
        }
        let operands = [0, 1].map(|position| {
            self.alu_operand(
                next,
                high,
                position,
                self.plan.resolve(code.src(next, position)),
                Type::VOID,
            )
        });
        self.member_of_pair(inst, high, 0, Opcode(number), &operands);
        true
    }

    /// Writes an instruction that gives a struct of two, which the other member's opcode shares.
    fn member_of_pair(
        &mut self,
        inst: Value,
        op: AluOp,
        member: u32,
        opcode: Opcode,
        operands: &[u32],
    ) {
        let ty = self.planned_type(inst);
        let members = match op {
            AluOp::FrexpSig | AluOp::FrexpExp => {
                let float = self.code.src_type(self.code.src(inst, 0)).with_base(BaseType::Float);
                [float, Type::I32.with_components(ty.components())]
            }
            AluOp::ImulHigh => [ty.with_base(BaseType::Int); 2],
            _ => {
                [ty.with_base(if op.result_class() == AluClass::Float {
                    BaseType::Float
                } else {
                    BaseType::Uint
                }); 2]
            }
        };
        let member_ids = members.map(|member| self.out.type_id(member));
        let pair_type = self.out.declare(Opcode::TYPE_STRUCT, 0, &member_ids);
        let pair = self.glue_as(opcode, pair_type, operands, GlueScope::Dominated);
        let part = self.emit(Opcode::COMPOSITE_EXTRACT, members[member as usize], &[pair, member]);
        let ty = part.form.ty.with_bits(ty.bits());
        let id = self.convert(part, ty.into());
        self.bind(inst, Written::new(id, ty), part.id);
    }
}
