//! Constant expressions. Known ones are computed by the IR's evaluators. One that depends on a
//! specialization constant stays a constant only if SPIR-V has its operation for those.

use rnir_ir::spv::Opcode;
use rnir_ir::{AluOp, BaseType, Generic, Lanes, Operand, Swizzle, Type, Value};
use smallvec::SmallVec;

use super::Checker;
use crate::opcodes;
use crate::report::Result;
use crate::tree::{Node, Pick, picks};
use crate::types::{Ty, is_integer, one};

/// A constant with the type that it has in GLSL.
type Typed = (Value, Type);

fn typed(expr: Node) -> Option<Typed> {
    Some((expr.constant()?, expr.ty.number()?))
}

impl<'a> Checker<'a, '_> {
    /// The value of an integer that must be known now. `what` starts the error.
    pub fn known_integer(&self, expr: Node<'a>, what: &str) -> Result<i128> {
        let (span, ty) = (expr.span, expr.ty);
        ensure!(ty.integer().is_some(), span, "{what} must be an integer, not `{}`", self.show(ty));
        ensure!(expr.constant().is_some(), span, "{what} must be a constant");
        self.as_integer(expr).ok_or_else(|| error!(span, "{what} cannot depend on specialization"))
    }

    pub(super) fn as_integer(&self, expr: Node<'a>) -> Option<i128> {
        let (ty, bits) = (expr.ty.integer()?, self.program.module.as_u64(expr.constant()?)?);
        let lanes = Lanes::splat(ty, bits);
        Some(if ty.base() == BaseType::Int { lanes.signed(0).into() } else { bits.into() })
    }

    fn lanes(&self, (value, ty): Typed) -> Option<Lanes> {
        Some(Lanes::new(ty, self.program.module.as_lanes(value)?.as_slice().iter().copied()))
    }

    pub(super) fn fold_alu(&mut self, op: AluOp, ty: Ty, operands: &[Node<'a>]) -> Option<Value> {
        let operands: SmallVec<[Typed; 4]> =
            operands.iter().copied().map(typed).collect::<Option<_>>()?;
        self.constant_alu(op, ty.number()?, &operands)
    }

    fn constant_alu(&mut self, op: AluOp, ty: Type, operands: &[Typed]) -> Option<Value> {
        let known: Option<SmallVec<[Lanes; 3]>> =
            operands.iter().map(|&it| self.lanes(it)).collect();
        if let Some(known) = known {
            return Some(self.program.module.const_lanes(&evaluate(op, ty, &known)));
        }
        let opcode = opcodes::specializable(op, operands[0].1.base() == BaseType::Bool)?;
        // Before SPIR-V 1.4 a constant cannot be widened with zeros.
        if ty.is_matrix() || op == AluOp::U2u && self.dialect().spirv < 4 {
            return None;
        }
        let mut spread = |&(value, own): &Typed| {
            let wide = own.with_components(ty.components());
            if wide == own { (value, own) } else { (self.vector(wide, &[value; 4]), wide) }
        };
        let operands: SmallVec<[Typed; 3]> = operands.iter().map(&mut spread).collect();
        Some(self.open_operation(opcode, ty, &operands, None))
    }

    /// A scalar or vector from the first of some scalar constants.
    fn vector(&mut self, ty: Type, scalars: &[Value]) -> Value {
        match ty.components() as usize {
            1 => scalars[0],
            count => self.program.module.const_composite(ty, &scalars[..count]),
        }
    }

    pub(super) fn open_operation(
        &mut self,
        opcode: Opcode,
        ty: Type,
        operands: &[Typed],
        last: Option<Operand>,
    ) -> Value {
        let module = &mut self.program.module;
        let slots = operands.iter().map(|&(_, ty)| Operand::Arg(ty)).chain(last);
        let generic = module.intern_generic(Generic::new(opcode, slots));
        let values: SmallVec<[Value; 3]> = operands.iter().map(|&(value, _)| value).collect();
        module.const_operation(ty, generic, &values)
    }

    /// A member, element, column or component.
    pub(super) fn constant_part(&mut self, whole: Value, ty: Ty, index: u32) -> Option<Value> {
        self.program.module.constant_part(whole, index).or_else(|| {
            let vector = ty.number().filter(|ty| ty.is_vector())?;
            let (operands, index) = ([(whole, vector)], Some(Operand::Literal(index)));
            Some(self.open_operation(
                Opcode::COMPOSITE_EXTRACT,
                vector.component(),
                &operands,
                index,
            ))
        })
    }

    /// A scalar of a scalar, vector or matrix, counted column by column.
    fn constant_lane(&mut self, (value, ty): Typed, lane: u32) -> Option<Value> {
        if ty.is_matrix() {
            let column = self.constant_part(value, ty.into(), lane / ty.components())?;
            return self.constant_part(column, ty.column().into(), lane % ty.components());
        }
        if ty.is_scalar() { Some(value) } else { self.constant_part(value, ty.into(), lane) }
    }

    pub(super) fn fold_swizzle(&mut self, vector: Node<'a>, swizzle: Swizzle) -> Option<Value> {
        let vector = typed(vector)?;
        let lanes = swizzle.iter().map(|lane| self.constant_lane(vector, lane));
        let lanes: SmallVec<[Value; 4]> = lanes.collect::<Option<_>>()?;
        Some(self.vector(vector.1.with_components(swizzle.len()), &lanes))
    }

    pub(super) fn fold_construct(&mut self, ty: Ty, operands: &[Node<'a>]) -> Option<Value> {
        let parts: SmallVec<[Value; 16]> =
            operands.iter().map(|it| it.constant()).collect::<Option<_>>()?;
        let lowered = self.program.types.lower(&mut self.program.module, ty).ok()?;
        if let Some(matrix) = self.types().as_cooperative(ty) {
            let is_open = self.program.module.is_open(parts[0]);
            let opcode =
                if is_open { Opcode::SPEC_CONSTANT_COMPOSITE } else { Opcode::CONSTANT_COMPOSITE };
            return Some(self.open_operation(
                opcode,
                lowered,
                &[(parts[0], matrix.component)],
                None,
            ));
        }
        let Ty::Number(ty) = ty else {
            return Some(self.program.module.const_composite(lowered, &parts));
        };
        let mut lanes = SmallVec::<[Value; 16]>::new();
        for pick in picks(ty, operands) {
            lanes.push(match pick {
                Pick::Lane { operand, lane } => {
                    self.constant_lane(typed(operands[operand])?, lane)?
                }
                Pick::Zero => self.program.module.const_null(ty.component()),
                Pick::One => self.program.module.const_splat(ty.component(), one(ty)),
            });
        }
        let columns =
            lanes.chunks(ty.components() as usize).map(|column| self.vector(ty.column(), column));
        let columns: SmallVec<[Value; 4]> = columns.collect();
        Some(if ty.is_matrix() {
            self.program.module.const_composite(ty, &columns)
        } else {
            columns[0]
        })
    }

    pub(super) fn fold_convert(&mut self, expr: Node<'a>, to: Ty) -> Option<Value> {
        let ((value, from), to) = (typed(expr)?, to.number()?);
        let module = &mut self.program.module;
        if from.base() == BaseType::Bool {
            let [one, zero] = [one(to), 0].map(|bits| (module.const_splat(to, bits), to));
            let is_allowed = is_integer(to) || !module.is_open(value);
            return self
                .constant_alu(AluOp::Bcsel, to, &[(value, from), one, zero])
                .filter(|_| is_allowed);
        }
        if to.base() == BaseType::Bool {
            let op = if is_integer(from) { AluOp::Ine } else { AluOp::Fneu };
            let zero = (module.const_null(from), from);
            return self.constant_alu(op, to, &[(value, from), zero]);
        }
        let (value, ty) = match opcodes::conversion(from, to) {
            Some((op, ty)) => (self.constant_alu(op, ty, &[(value, from)])?, ty),
            None => (value, from),
        };
        if ty == to || !self.program.module.is_open(value) {
            return Some(value);
        }
        // An open constant has a sign of its own, and no cast may stand in one.
        let zero = (self.program.module.const_null(to), to);
        self.constant_alu(AluOp::Iadd, to, &[(value, ty), zero])
    }

    /// Whether two constants are equal in all parts.
    pub(super) fn fold_equal(&mut self, [left, right]: [Value; 2], ty: Ty) -> Option<Value> {
        if let Some(scalar) = ty.number().filter(|ty| ty.is_scalar()) {
            let op = if scalar.base() == BaseType::Float { AluOp::Feq } else { AluOp::Ieq };
            return self.constant_alu(op, Type::BOOL, &[(left, scalar), (right, scalar)]);
        }
        let mut all = None;
        for index in 0..self.types().part_count(ty)? {
            let parts =
                [self.constant_part(left, ty, index)?, self.constant_part(right, ty, index)?];
            let next = self.fold_equal(parts, self.types().part(ty, index)?)?;
            all = Some(match all {
                Some(all) => self.constant_alu(
                    AluOp::Iand,
                    Type::BOOL,
                    &[all, next].map(|it| (it, Type::BOOL)),
                )?,
                None => next,
            });
        }
        all
    }
}

/// Computes an opcode. Where GLSL leaves the result undefined, it is the one that glslang gives.
fn evaluate(op: AluOp, ty: Type, operands: &[Lanes]) -> Lanes {
    // The remainder of a negative number is undefined too, although the opcode defines it.
    let op = if op == AluOp::Imod { AluOp::Irem } else { op };
    let result = op.evaluate(ty, operands);
    let mut value = result.value;
    for lane in (0..value.count()).filter(|lane| result.undefined >> lane & 1 == 1) {
        let [a, b] =
            [operands[0], operands[operands.len() - 1]].map(|it| (it, lane.min(it.count() - 1)));
        let (left, right, count) =
            (a.0.get(a.1), b.0.get(b.1), b.0.get(b.1) % u64::from(ty.bits()));
        let bits = match op {
            AluOp::Idiv if right == 0 => u64::MAX >> (65 - ty.bits()),
            AluOp::Udiv => u64::MAX,
            AluOp::Idiv | AluOp::Umod => left,
            AluOp::Irem if right == 0 => left,
            AluOp::Irem => 0,
            AluOp::Ishl => left << count,
            AluOp::Ushr => left >> count,
            AluOp::Ishr => (a.0.signed(a.1) >> count) as u64,
            AluOp::F2u => a.0.float(a.1) as i64 as u64,
            _ => continue,
        };
        value.set(lane, bits);
    }
    value
}
