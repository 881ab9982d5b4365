//! Arithmetic, in the core set and in GLSL.std.450.

use rnir_ir::spv::Glsl;
use rnir_ir::{AluOp, Flags, IndicesId, Intrinsic, Op, Src, Swizzle, Type, Value};
use smallvec::SmallVec;

use crate::read::error::{ensure, error, operand_count, operands};
use crate::read::ids::Typed;
use crate::read::input::Instruction;
use crate::read::{Context, Result};

impl Typed {
    /// The value as an ALU source, unswizzled.
    #[inline(always)]
    pub(super) fn whole(self) -> Src {
        Src::new(self.value, Swizzle::whole(self.ty))
    }
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub(super) fn core_alu(&mut self, mut op: AluOp, inst: Instruction<'a>) -> Result {
        operands!([ty, id, ref sources @ ..] = inst.operands);
        if op == AluOp::F2f {
            op = self.float_conversion(id)?;
        }
        if self.alu(op, self.ty(ty)?, id, sources)? {
            Ok(())
        } else {
            self.generic_instruction(inst)
        }
    }

    pub(super) fn swapped_comparison(&mut self, op: AluOp, inst: Instruction<'a>) -> Result {
        operands!([ty, id, a, b] = inst.operands);
        if self.alu(op, self.ty(ty)?, id, &[b, a])? {
            Ok(())
        } else {
            self.generic_instruction(inst)
        }
    }

    /// Defines an id by an ALU instruction. Does nothing if it works on a generic type, such as a
    /// cooperative matrix, and tells whether it did.
    #[inline(always)]
    fn alu(&mut self, op: AluOp, ty: Type, id: u32, sources: &[u32]) -> Result<bool> {
        match *sources {
            [a] => self.alu_of(op, ty, id, [a]),
            [a, b] => self.alu_of(op, ty, id, [a, b]),
            [a, b, c] => self.alu_of(op, ty, id, [a, b, c]),
            [a, b, c, d] => self.alu_of(op, ty, id, [a, b, c, d]),
            _ => Err(operand_count()),
        }
    }

    fn alu_of<const N: usize>(
        &mut self,
        op: AluOp,
        ty: Type,
        id: u32,
        ids: [u32; N],
    ) -> Result<bool> {
        let mut sources = [self.typed(ids[0])?; N];
        for position in 1..N {
            sources[position] = self.typed(ids[position])?;
        }
        let types = sources.map(|source| source.ty);
        if let Err(misfit) = op.check(ty, &types) {
            ensure!(types.into_iter().chain([ty]).any(|ty| self.is_generic(ty)), "{misfit}");
            return Ok(false);
        }
        let flags = self.alu_flags(id, op, [ty, types[0]])?;
        let op = self.module.unswizzled_alu_op(op, &types);
        let value = self.append(op, ty, flags, &sources.map(|source| source.value));
        self.define_result(id, ty, value).map(|()| true)
    }

    pub(super) fn vector_times_scalar(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, vector, scalar] = inst.operands);
        let (ty, vector, scalar) = (self.ty(ty)?, self.typed(vector)?, self.typed(scalar)?);
        if self.is_generic(ty) {
            return self.generic_instruction(inst);
        }
        let fits = ty.is_vector()
            && ty.bits() >= 16
            && vector.ty.same_shape(ty)
            && scalar.ty.same_shape(ty.component());
        ensure!(fits, "the operands are not a vector and a scalar of the result's floats");
        let flags = self.alu_flags(id, AluOp::Fmul, [ty; 2])?;
        let swizzles = [vector.whole().swizzle, Swizzle::splat(0, ty.components())];
        let op = self.module.alu_op(AluOp::Fmul, swizzles.into_iter());
        let value = self.append(op, ty, flags, &[vector.value, scalar.value]);
        self.define_result(id, ty, value)
    }

    pub(super) fn select(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, condition, a, b] = inst.operands);
        let (ty, condition, flags) = (self.value_type(ty)?, self.typed(condition)?, self.flags(id));
        if !ty.is_numeric() {
            if !condition.ty.is_scalar() && self.is_generic(ty) {
                return self.generic_instruction(inst);
            }
            let args = [condition.value, self.value(a)?, self.value(b)?];
            return self.emit_result(id, Op::Select, ty, flags, &args);
        }
        let condition = match condition.ty.is_scalar() {
            true => Src::new(condition.value, Swizzle::splat(0, ty.components())),
            false => condition.whole(),
        };
        let srcs = [condition, self.typed(a)?.whole(), self.typed(b)?.whole()];
        let value = self.emit_alu(AluOp::Bcsel, ty, flags, &srcs)?;
        self.define_result(id, ty, value)
    }

    pub(super) fn bitcast(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, source] = inst.operands);
        let (ty, Typed { value, ty: from }) = (self.value_type(ty)?, self.typed(source)?);
        if ty.same_shape(from) {
            // Each instruction has its own type, and the writer casts its operands to what it needs.
            self.inherit_non_uniform(id, source)?;
            self.define_result(id, ty, value)
        } else if self.module.as_pointer(ty).is_some() {
            self.emit_result(id, Op::DerefCast, ty, self.flags(id), &[value])
        } else if self.module.as_pointer(from).is_some() {
            self.generic_instruction(inst)
        } else {
            self.core_alu(AluOp::Bitcast, inst)
        }
    }

    /// Reads a core instruction that gives a struct of two results.
    pub(super) fn pair(&mut self, ops: [AluOp; 2], words: &[u32]) -> Result<bool> {
        operands!([ty, id, ref sources @ ..] = words);
        self.struct_of_two(ops, self.ty(ty)?, id, sources)
    }

    fn struct_of_two(&mut self, ops: [AluOp; 2], ty: Type, id: u32, ids: &[u32]) -> Result<bool> {
        let members = self.module.as_struct(ty).map(|definition| &definition.members[..]);
        let Some([first, second]) = members else {
            return Err(error!(Invalid, "the result is no struct of two members"));
        };
        let types = [first.ty, second.ty];
        if self.is_generic(types[0]) {
            return Ok(false);
        }
        let parts = self.two_results(ops, types, id, ids)?;
        self.emit_result(id, Op::Construct, ty, Flags::empty(), &parts)?;
        Ok(true)
    }

    fn two_results(
        &mut self,
        ops: [AluOp; 2],
        types: [Type; 2],
        id: u32,
        ids: &[u32],
    ) -> Result<[Value; 2]> {
        let srcs = ids.iter().map(|&id| Ok(self.typed(id)?.whole()));
        let srcs = srcs.collect::<Result<SmallVec<[Src; 2]>>>()?;
        let flags = self.alu_flags(id, ops[0], [types[0]; 2])?;
        Ok([
            self.emit_alu(ops[0], types[0], flags, &srcs)?,
            self.emit_alu(ops[1], types[1], flags, &srcs)?,
        ])
    }

    pub(super) fn glsl(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, _, number, ref sources @ ..] = inst.operands);
        let ty = self.value_type(ty)?;
        let understood = match AluOp::from_glsl(number) {
            Some(op) => self.alu(op, ty, id, sources)?,
            None => self.rare_glsl(Glsl(number), ty, id, sources)?,
        };
        if understood {
            return Ok(());
        }
        let set = self.module.intern_name("GLSL.std.450");
        self.generic_extended(set, inst)
    }

    #[inline(never)]
    fn rare_glsl(&mut self, which: Glsl, ty: Type, id: u32, sources: &[u32]) -> Result<bool> {
        const MODF: [AluOp; 2] = [AluOp::ModfFract, AluOp::ModfWhole];
        const FREXP: [AluOp; 2] = [AluOp::FrexpSig, AluOp::FrexpExp];
        let interpolation = match which {
            Glsl::MODF_STRUCT => return self.struct_of_two(MODF, ty, id, sources),
            Glsl::FREXP_STRUCT => return self.struct_of_two(FREXP, ty, id, sources),
            Glsl::MODF => return self.result_and_store(MODF, ty, id, sources),
            Glsl::FREXP => return self.result_and_store(FREXP, ty, id, sources),
            Glsl::INTERPOLATE_AT_CENTROID => Intrinsic::InterpDerefAtCentroid,
            Glsl::INTERPOLATE_AT_SAMPLE => Intrinsic::InterpDerefAtSample,
            Glsl::INTERPOLATE_AT_OFFSET => Intrinsic::InterpDerefAtOffset,
            _ => return Err(error!(Invalid, "GLSL.std.450 has no instruction {}", which.0)),
        };
        let args = self.values(sources)?;
        // HLSL front ends pass the input's value, and leave it to the optimizer to find its address.
        if args.first().is_some_and(|&input| self.modes(input).is_empty()) {
            return Ok(false);
        }
        let op = Op::Intrinsic(interpolation, IndicesId::ZERO);
        self.emit_result(id, op, ty, self.flags(id), &args)?;
        Ok(true)
    }

    /// Reads a function that gives one result and writes another through a pointer.
    fn result_and_store(
        &mut self,
        ops: [AluOp; 2],
        ty: Type,
        id: u32,
        ids: &[u32],
    ) -> Result<bool> {
        operands!([source, address] = ids);
        let (address, pointer) = self.address(address)?;
        if !ty.is_numeric() || pointer.pointee.is_void() {
            return Ok(false);
        }
        let [result, stored] = self.two_results(ops, [ty, pointer.pointee], id, &[source])?;
        self.emit_effect(Op::STORE, Flags::empty(), &[address, stored])?;
        self.define_result(id, ty, result)?;
        Ok(true)
    }
}
