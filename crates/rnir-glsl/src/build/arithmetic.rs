//! Arithmetic, conversions, constructors and comparisons of whole values.

use rnir_ir::spv::Opcode;
use rnir_ir::{AluOp, BaseType, Flags, Op, Src, Swizzle, Type, Value};
use smallvec::SmallVec;

use super::{FunctionBuilder, relaxed};
use crate::opcodes;
use crate::qualifiers::Precision;
use crate::report::Result;
use crate::token::Span;
use crate::tree::{ExprKind, Node, Pick, picks};
use crate::types::{Contents, Ty, one};

type Values = SmallVec<[Value; 4]>;

impl<'a> FunctionBuilder<'_, '_, 'a> {
    /// An ALU operation together with those that lead to its first operand.
    pub(super) fn alu_chain(&mut self, expr: Node<'a>) -> Result<Value> {
        let (mut chain, mut first) = (SmallVec::<[Node; 8]>::new(), expr);
        while let ExprKind::Alu { operands, .. } = first.kind {
            chain.push(first);
            first = operands[0];
        }
        // What `x += f()` adds to is read after the call.
        let mut so_far =
            if let ExprKind::Previous = first.kind { None } else { Some(self.value(first)?) };
        while let Some(link @ &crate::tree::Expr { kind: ExprKind::Alu { operands, .. }, .. }) =
            chain.pop()
        {
            let mut values = self.values(&operands[1..])?;
            values.insert(0, so_far.map_or_else(|| self.value(first), Ok)?);
            so_far = Some(self.alu_expression(link, values)?);
        }
        Ok(so_far.expect("the expression is in the chain"))
    }

    #[inline(never)]
    fn alu_expression(&mut self, expr: Node<'a>, mut values: Values) -> Result<Value> {
        let ExprKind::Alu { op, operands, is_reversed } = expr.kind else {
            unreachable!("it is in a chain")
        };
        self.locate(expr.span);
        let (ty, mut types) = (self.lower(expr.ty)?, SmallVec::<[Type; 4]>::new());
        for operand in operands {
            types.push(self.lower(operand.ty)?);
        }
        if is_reversed {
            values.reverse();
            types.reverse();
        }
        if let Ty::Cooperative(_) = expr.ty {
            let arguments: SmallVec<[_; 2]> = values.into_iter().zip(types).collect();
            return Ok(self.generic(opcodes::cooperative(op), ty, &arguments, &[]));
        }
        types.into_iter().chain([ty]).for_each(|ty| self.note_computed(ty));
        if op == AluOp::Bitcast && self.b.ty(values[0]).same_shape(ty) {
            return Ok(values[0]);
        }
        if matches!(op, AluOp::FindLsb | AluOp::IfindMsb | AluOp::UfindMsb) && ty.bits() != 32 {
            return Ok(self.find_bit(op, ty, values[0]));
        }
        let exact = if expr.is_exact.get() { Flags::EXACT } else { Flags::empty() };
        // The few bits of a result such as `findMSB`'s still depend on all those of its operand.
        let is_full = operands[0].precision.get() == Precision::High;
        Ok(self.alu(op, ty, exact | if is_full { Flags::empty() } else { relaxed(expr) }, &values))
    }

    /// The lowest or highest bit of integers that do not have 32 bits, which is all that Vulkan searches.
    fn find_bit(&mut self, op: AluOp, ty: Type, mut value: Value) -> Value {
        use AluOp::*;
        let (plain, words) = (Flags::empty(), ty.with_bits(32));
        let (unsigned, halves) = (ty.with_base(BaseType::Uint), words.with_base(BaseType::Uint));
        let found = if ty.bits() < 32 {
            let wide = self.convert_number(
                value,
                if op == IfindMsb { ty } else { unsigned },
                words,
                plain,
            );
            self.alu(op, words, plain, &[wide])
        } else {
            let [half, last] = [32, 63].map(|count| self.word(count));
            if op == IfindMsb {
                let signs = self.alu(Ishr, ty, plain, &[value, last]);
                value = self.alu(Ixor, ty, plain, &[value, signs]);
            }
            let (search, choose) = if op == FindLsb { (FindLsb, Umin) } else { (UfindMsb, Imax) };
            let [low, high] =
                [value, self.alu(Ushr, unsigned, plain, &[value, half])].map(|bits| {
                    let word = self.alu(U2u, halves, plain, &[bits]);
                    self.alu(search, words, plain, &[word])
                });
            // This adds 32 to a position, and leaves -1 as it is.
            let high = self.alu(Ior, words, plain, &[high, half]);
            self.alu(choose, if op == FindLsb { halves } else { words }, plain, &[low, high])
        };
        self.alu(I2i, ty, plain, &[found])
    }

    /// An ALU instruction. A scalar serves every component, and a matrix is taken column by column.
    pub(super) fn alu(&mut self, op: AluOp, ty: Type, flags: Flags, operands: &[Value]) -> Value {
        if ty.is_matrix() && op.is_per_component() {
            let mut columns = Values::new();
            for column in 0..ty.columns() {
                let part = |&operand: &Value| match self.b.ty(operand).is_matrix() {
                    true => self.b.extract(operand, column),
                    false => operand,
                };
                let parts: Values = operands.iter().map(part).collect();
                columns.push(self.alu(op, ty.column(), flags, &parts));
            }
            return self.b.emit(Op::Construct, ty, flags & Flags::RELAXED_PRECISION, &columns);
        }
        let source = |(position, &operand): (usize, &Value)| {
            let is_spread = op.operand_is_per_component(position) && self.b.ty(operand).is_scalar();
            if is_spread {
                Src::new(operand, Swizzle::splat(0, ty.components()))
            } else {
                self.b.whole(operand)
            }
        };
        let sources: SmallVec<[Src; 4]> = operands.iter().enumerate().map(source).collect();
        self.b.alu_with(op, ty, flags, &sources)
    }

    pub(super) fn convert(
        &mut self,
        value: Value,
        from: Ty,
        to: Ty,
        flags: Flags,
    ) -> Result<Value> {
        let (own, ty) = (self.lower(from)?, self.lower(to)?);
        Ok(match (from, to) {
            _ if from == to => value,
            (Ty::Number(from), Ty::Number(to)) => self.convert_number(value, from, to, flags),
            (_, Ty::Reference(_)) => self.b.emit(Op::DerefCast, ty, Flags::empty(), &[value]),
            (_, Ty::AccelerationStructure) => {
                self.shader.require_scenes(self.b.module_mut());
                self.generic(
                    Opcode::CONVERT_U_TO_ACCELERATION_STRUCTURE_KHR,
                    ty,
                    &[(value, own)],
                    &[],
                )
            }
            (Ty::Reference(_), _) if ty.is_scalar() => {
                self.generic(Opcode::CONVERT_PTR_TO_U, Type::U64, &[(value, own)], &[])
            }
            _ if let Some((from, to)) =
                self.types().as_cooperative(from).zip(self.types().as_cooperative(to)) =>
            {
                let Some((op, component)) = opcodes::conversion(from.component, to.component)
                else {
                    return Ok(self.generic(Opcode::BITCAST, ty, &[(value, own)], &[]));
                };
                let types = &mut self.shader.program.types;
                let [between, to] = [component, to.component].map(|component| {
                    types.cooperative(crate::types::Cooperative { component, ..to })
                });
                let ty = self.lower(between)?;
                let converted = self.generic(opcodes::cooperative(op), ty, &[(value, own)], &[]);
                self.convert(converted, between, to, flags)?
            }
            _ => self.generic(Opcode::BITCAST, ty, &[(value, own)], &[]),
        })
    }

    pub(super) fn convert_number(
        &mut self,
        value: Value,
        from: Type,
        to: Type,
        flags: Flags,
    ) -> Value {
        let is_float = |ty: Type| ty.base() == BaseType::Float;
        let is_resize =
            is_float(from) == is_float(to) && from.bits().min(to.bits()) > 1 && !to.is_matrix();
        if !is_resize {
            [from, to].into_iter().for_each(|ty| self.note_computed(ty));
        }
        if from.base() == BaseType::Bool {
            let [one, zero] = [one(to), 0].map(|bits| self.b.module_mut().const_splat(to, bits));
            return self.alu(AluOp::Bcsel, to, flags, &[value, one, zero]);
        }
        if to.base() == BaseType::Bool {
            let (op, zero) = (
                if is_float(from) { AluOp::Fneu } else { AluOp::Ine },
                self.b.module_mut().const_null(from),
            );
            return self.alu(op, to, Flags::empty(), &[value, zero]);
        }
        match opcodes::conversion(from, to) {
            // A relaxed integer is extended by the sign of its type.
            Some((op, ty)) => {
                self.alu(op, ty, if ty == to { flags } else { Flags::empty() }, &[value])
            }
            None => value,
        }
    }

    pub(super) fn construct(&mut self, expr: Node<'a>, operands: &[Node<'a>]) -> Result<Value> {
        let (values, ty, flags) = (self.values(operands)?, self.lower(expr.ty)?, relaxed(expr));
        self.shader.computed |= self.types().summary(expr.ty).contents & Contents::NARROW;
        Ok(match expr.ty {
            Ty::Number(_) => self.gather(ty, operands, &values, flags),
            _ if let Some(matrix) = self.types().as_cooperative(expr.ty) => {
                self.generic(Opcode::COMPOSITE_CONSTRUCT, ty, &[(values[0], matrix.component)], &[])
            }
            _ => self.b.emit(Op::Construct, ty, flags, &values),
        })
    }

    /// A scalar, vector or matrix from the components of the operands.
    #[inline(never)]
    fn gather(&mut self, ty: Type, operands: &[Node<'a>], values: &[Value], flags: Flags) -> Value {
        let (mut lanes, mut column) = (SmallVec::<[Src; 16]>::new(), None);
        for pick in picks(ty, operands) {
            lanes.push(match pick {
                Pick::Zero => self.b.module_mut().const_null(ty.component()).x(),
                Pick::One => self.b.module_mut().const_splat(ty.component(), one(ty)).x(),
                Pick::Lane { operand, lane } if self.b.ty(values[operand]).is_matrix() => {
                    let rows = self.b.ty(values[operand]).components();
                    // Neighbouring scalars are mostly from one column.
                    let (key, last) = ((operand, lane / rows), column.take());
                    let vector = last.filter(|&(of, _)| of == key).map(|(_, vector)| vector);
                    let vector = vector.unwrap_or_else(|| self.b.extract(values[operand], key.1));
                    column = Some((key, vector));
                    Src::component(vector, lane % rows)
                }
                Pick::Lane { operand, lane } => Src::component(values[operand], lane),
            });
        }
        let mut vector = |lanes: &[Src]| {
            let source = lanes[0].value;
            if lanes.iter().any(|lane| lane.value != source)
                || lanes.len() > 1 && self.b.ty(source).is_scalar()
            {
                return self.b.alu_with(AluOp::Vec, ty.column(), flags, lanes);
            }
            self.swizzled(
                source,
                lanes.iter().map(|lane| lane.swizzle.get(0)).collect(),
                ty.column(),
                flags,
            )
        };
        let columns: Values = lanes.chunks(ty.components() as usize).map(&mut vector).collect();
        if ty.is_matrix() { self.b.emit(Op::Construct, ty, flags, &columns) } else { columns[0] }
    }

    /// Whether two values are equal in all parts, or if negated, differ in some.
    pub(super) fn equal(
        &mut self,
        values: [Value; 2],
        ty: Ty,
        is_negated: bool,
        span: Span,
    ) -> Result<Value> {
        use AluOp::*;
        let [floats, integers, reduce, join] =
            if is_negated { [Fneu, Ine, Any, Ior] } else { [Feq, Ieq, All, Iand] };
        if let Some(ty) = ty.number().filter(|ty| ty.is_numeric()) {
            self.note_computed(ty);
            let op = if ty.base() == BaseType::Float { floats } else { integers };
            let each =
                self.alu(op, Type::BOOL.with_components(ty.components()), Flags::empty(), &values);
            return Ok(if ty.is_scalar() {
                each
            } else {
                self.alu(reduce, Type::BOOL, Flags::empty(), &[each])
            });
        }
        self.check_size(span)?;
        let mut so_far = None;
        for index in 0..self.types().part_count(ty).unwrap_or(0) {
            let parts = values.map(|value| self.b.extract(value, index));
            let next = self.equal(
                parts,
                self.types().part(ty, index).unwrap_or(Ty::Void),
                is_negated,
                span,
            )?;
            so_far = Some(so_far.map_or(next, |so_far| {
                self.alu(join, Type::BOOL, Flags::empty(), &[so_far, next])
            }));
        }
        Ok(so_far.expect("every composite has a part"))
    }
}
