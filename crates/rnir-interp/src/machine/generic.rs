//! SPIR-V's long tail and users' own intrinsics: what can be computed is, and a seeded run stands
//! in for the rest.

use rnir_ir::spv::Opcode;
use rnir_ir::{
    AluOp, BaseType, CustomId, Effects, Generic, GenericId, IndicesId, Modes, Operand, Type,
};

use super::Machine;
use crate::program::{Stored, as_number};
use crate::scalar::{Data, Scalar, all_after, data, first_undefined, lanes};
use crate::seed::{scramble, seeded_scalar};
use crate::{Cause, CustomCall, Error};

impl Machine<'_, '_> {
    pub(super) fn generic(&mut self, id: GenericId) -> Result<Data, Error> {
        let (module, ty) = (self.program.module, self.result_type());
        let generic = module.generic(id);
        let set = generic.set.map(|set| module.text(set));
        if ty.is_void() && set.is_some_and(|set| set.starts_with("NonSemantic.")) {
            return Ok(Data::new());
        }
        if let Some(result) = self.known_generic(generic)? {
            return Ok(result);
        }
        let literals = generic
            .operands
            .iter()
            .map(|operand| if let Operand::Literal(word) = *operand { word.into() } else { 0 });
        let key: Vec<u64> = literals.chain([generic.opcode.0.into()]).collect();
        match self.inputs.seed {
            Some(seed) => self.stand_in(seed, scramble(&key)),
            // The count of a mesh's vertices changes nothing that the shader can see.
            None if generic.opcode == Opcode::SET_MESH_OUTPUTS_EXT => Ok(Data::new()),
            None => Err(self.unsupported(
                set.map_or(generic.opcode.to_string(), |set| format!("an instruction of {set}")),
            )),
        }
    }

    fn known_generic(&mut self, generic: &Generic) -> Result<Option<Data>, Error> {
        let (program, ty, scalars) = (self.program, self.result_type(), self.args());
        let args: Vec<_> = scalars
            .iter()
            .enumerate()
            .map(|(position, scalars)| (self.arg_type(position), &scalars[..]))
            .collect();
        let is_pointer = |ty| program.module.as_pointer(ty).is_some();
        Ok(Some(match (generic.opcode, &args[..]) {
            // Invocations take turns anyway.
            (Opcode::BEGIN_INVOCATION_INTERLOCK_EXT | Opcode::END_INVOCATION_INTERLOCK_EXT, _)
                if ty.is_void() =>
            {
                Data::new()
            }
            (Opcode::PTR_EQUAL | Opcode::PTR_NOT_EQUAL, &[(_, a @ [_]), (_, b @ [_])])
                if ty == Type::BOOL =>
            {
                let op = if generic.opcode == Opcode::PTR_EQUAL { AluOp::Ieq } else { AluOp::Ine };
                self.alu(op, ty, &[(Type::U64, a), (Type::U64, b)])
            }
            (Opcode::PTR_DIFF, &[(pointer, &[a]), (_, &[b])]) if ty.is_scalar() => {
                let natural = program.tables.bytes(self.this.plan.pointee(self.arg(0)));
                let stride = program
                    .module
                    .as_pointer(pointer)
                    .and_then(|pointer| pointer.stride)
                    .unwrap_or(natural);
                let steps = a.bits.wrapping_sub(b.bits) as i64 / i64::from(stride.max(1));
                all_after(data(&rnir_ir::Lanes::splat(ty, steps as u64)), first_undefined(&[a, b]))
            }
            (Opcode::CONVERT_U_TO_PTR | Opcode::BITCAST, &[(from, [_, ..])])
                if is_pointer(ty)
                    && (!from.is_vector() || from.bits() * from.components() == 64) =>
            {
                vec![self.as_address(self.arg(0))]
            }
            (Opcode::CONVERT_PTR_TO_U | Opcode::BITCAST, &[(from, address)])
                if is_pointer(from) && ty.is_numeric() =>
            {
                let op = if ty.is_vector() && ty.bits() * ty.components() == 64 {
                    AluOp::Bitcast
                } else {
                    AluOp::U2u
                };
                self.alu(op, ty, &[(Type::U64, address)])
            }
            (Opcode::UNTYPED_ACCESS_CHAIN_KHR | Opcode::UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR, _)
                if is_pointer(ty) =>
            {
                return self.untyped_chain(generic, &args);
            }
            _ => {
                return Ok(program
                    .tables
                    .compute(generic, ty, &args, || self.origin(Cause::Operands)));
            }
        }))
    }

    fn untyped_chain(
        &mut self,
        generic: &Generic,
        args: &[(Type, &[Scalar])],
    ) -> Result<Option<Data>, Error> {
        let (Some(&Operand::Type(base)), &[(_, &[mut address]), ref indices @ ..]) =
            (generic.operands.first(), args)
        else {
            return Ok(None);
        };
        let (tables, mut stored) = (&self.program.tables, Stored::from(base));
        for &(ty, index) in indices {
            let Some(&index) = index.first().filter(|_| ty.is_scalar()) else { return Ok(None) };
            if tables
                .module
                .part_type(stored.ty, index.bits.try_into().unwrap_or(u32::MAX))
                .is_none()
            {
                return Ok(None);
            }
            address = self.part_address(address, stored, index, ty)?;
            stored = tables.part(stored, index.signed(ty)).0;
        }
        Ok(Some(vec![address]))
    }

    pub(super) fn custom(&mut self, id: CustomId, indices: IndicesId) -> Result<Data, Error> {
        let (module, ty) = (self.program.module, self.result_type());
        let declaration = module.custom_intrinsic(id);
        let (name, indices) =
            (module.text(declaration.name), &module.indices(indices)[..declaration.indices.len()]);
        let spelled = |ty: Type| if ty.index().is_some() { Type::U64 } else { ty };
        let args = self.args();
        let sources: Vec<_> = declaration
            .sources
            .iter()
            .zip(&args)
            .map(|(&ty, scalars)| lanes(spelled(ty), scalars))
            .collect();
        let seat = self.this.seat;
        let Some(handler) = self.settings.handlers.get_mut(name) else {
            let key: Vec<u64> =
                name.bytes().map(u32::from).chain(indices.iter().copied()).map(u64::from).collect();
            let seed = self
                .inputs
                .seed
                .ok_or_else(|| self.unsupported(format_args!("`{name}` without a handler")))?;
            return self.stand_in(seed, scramble(&key));
        };
        let result = handler(CustomCall {
            sources: &sources,
            indices,
            result: spelled(ty),
            item: seat.item,
            invocation: seat.local,
        });
        let (found, scalars) =
            result.map_or((Type::VOID, Data::new()), |lanes| (lanes.ty(), data(&lanes)));
        if !found.same_shape(spelled(ty))
            || scalars.len() != self.program.tables.scalars(ty) as usize
        {
            return Err(Error::Inputs(format!(
                "the handler of `{name}` gave a {found} for a {}",
                self.program.module.type_text(ty)
            )));
        }
        Ok(all_after(scalars, args.iter().find_map(|scalars| first_undefined(scalars))))
    }

    /// Acts as some instruction with these effects might. What it is given is recorded, so that
    /// runs can be compared, and it gives and writes values that follow from the seed.
    fn stand_in(&mut self, seed: u64, key: u64) -> Result<Data, Error> {
        let (plan, tables) = (self.this.plan, &self.program.tables);
        let effects = plan.code.effects(self.this.at);
        let history = if effects.contains(Effects::READS) { self.this.effect_count } else { 0 };
        let mut state = scramble(&[seed, key, history]);
        let mut given = vec![(Type::U64, Scalar::new(key))];
        let mut targets = Vec::new();
        let declared = match self.op() {
            rnir_ir::Op::Generic(id) | rnir_ir::Op::GenericTerminator(id) => {
                tables.module.generic(id).arg_types().collect()
            }
            _ => Vec::new(),
        };
        for (position, arg) in plan.code.args(self.this.at).enumerate() {
            let (pointee, mut scalars) = (plan.pointee(arg), self.value(arg).to_vec());
            let mut stored =
                Stored::from(declared.get(position).copied().unwrap_or(plan.code.ty(arg)));
            if !plan.code.modes(arg).is_empty() {
                // Addresses change as variables come and go, so it is what they point to that counts.
                if pointee.ty.is_void() || tables.scalars(pointee.ty) > 1 << 16 {
                    continue;
                }
                targets.extend(
                    (!Modes::READ_ONLY.intersects(plan.code.modes(arg)))
                        .then_some((scalars[0], pointee)),
                );
                (scalars, stored) = (self.load(scalars[0], pointee)?, pointee);
            }
            let mut scalars = scalars.into_iter();
            tables.visit(stored, 0, 0, &mut |_, ty| {
                given.extend(scalars.next().map(|scalar| (as_number(ty), scalar)))
            });
        }
        let mut invent = |stored: Stored, given: &[(Type, Scalar)]| {
            // Floats may round otherwise in another version of the shader, and so must not count.
            let exact = given
                .iter()
                .filter(|(ty, _)| ty.base() != BaseType::Float && effects.is_removable());
            state = exact.fold(state, |state, (_, scalar)| {
                scramble(&[state, scalar.defined().unwrap_or(0)])
            });
            let mut scalars = Data::new();
            tables.visit(stored, 0, 0, &mut |_, ty| {
                state = scramble(&[state]);
                scalars.push(Scalar::new(seeded_scalar(as_number(ty), state)));
            });
            scalars
        };
        let result = invent(self.result_type().into(), &given);
        if effects.is_removable() {
            return Ok(all_after(result, given.iter().find_map(|(_, scalar)| scalar.undefined)));
        }
        for (address, stored) in targets {
            self.store(address, stored, &invent(stored, &[]), 0)?;
        }
        self.this.effect_count += 1;
        self.outputs.steps += given.len() as u64;
        self.stage_outputs().effects.append(&mut given);
        Ok(result)
    }
}
