//! The values of constants, under a specialization.

use std::collections::BTreeMap;
use std::ops::Range;

use rnir_ir::analysis::AluForm;
use rnir_ir::spv::Opcode;
use rnir_ir::{Constant, Generic, Lanes, Module, Operand, Type, Value};

use super::MAX_SCALARS;
use super::layout::Layout;
use crate::Error;
use crate::scalar::{Data, Origin, Scalar, all_after, alu, data};

/// The layouts of all types of a module, and the values of the constants that were asked for.
pub(crate) struct Tables<'m> {
    pub module: &'m Module,
    specialization: &'m BTreeMap<u32, u64>,
    pub(super) layouts: Vec<Option<Layout>>,
    constants: Vec<Option<Range<usize>>>,
    pool: Data,
}

impl<'m> Tables<'m> {
    pub fn new(module: &'m Module, specialization: &'m BTreeMap<u32, u64>) -> Result<Self, Error> {
        let (layouts, constants) =
            (vec![None; module.types().len()], vec![None; module.constants().len()]);
        let mut tables = Self { module, specialization, layouts, constants, pool: Data::new() };
        module.types().try_for_each(|ty| tables.prepare_type(ty))?;
        Ok(tables)
    }

    /// A constant that has been prepared.
    pub fn constant(&self, value: Value) -> &[Scalar] {
        let range = value.constant_index().and_then(|index| self.constants[index].clone());
        &self.pool[range.expect("the constant was prepared")]
    }

    /// The value of an integer constant.
    pub(super) fn number(&mut self, value: Value) -> Result<u32, Error> {
        self.prepare_constant(value)?;
        Ok(self.constant(value)[0].bits.try_into().unwrap_or(u32::MAX))
    }

    /// Works out a constant. Other values are left alone.
    pub(super) fn prepare_constant(&mut self, value: Value) -> Result<(), Error> {
        let Some(index) = value.constant_index().filter(|&index| self.constants[index].is_none())
        else {
            return Ok(());
        };
        let (ty, constant) = (self.module.constant_type(value), self.module.constant(value));
        self.prepare_type(ty)?;
        let count = self.scalars(ty) as usize;
        if self.pool.len() + count > MAX_SCALARS {
            return Err(Error::TooLarge("its constants"));
        }
        if let Constant::Composite(parts) | Constant::Operation(_, parts) = constant {
            parts.iter().try_for_each(|&part| self.prepare_constant(part))?;
        }
        let mut scalars = match constant {
            Constant::Bits(lanes) => lanes.iter().copied().map(Scalar::new).collect(),
            Constant::Null => vec![Scalar::new(0); count],
            Constant::Composite(parts) => {
                parts.iter().flat_map(|&part| self.constant(part)).copied().take(count).collect()
            }
            Constant::Spec { id, default } => {
                let bits =
                    id.and_then(|id| self.specialization.get(&id)).map_or(default, |&bits| bits);
                data(&Lanes::splat(ty, if ty == Type::BOOL { (bits != 0).into() } else { bits }))
            }
            Constant::Operation(id, parts) => {
                let generic = self.module.generic(id);
                let args: Vec<_> = parts
                    .iter()
                    .map(|&part| (self.module.constant_type(part), self.constant(part)))
                    .collect();
                let result = self.compute(generic, ty, &args, || Origin::UNINITIALIZED);
                result.ok_or_else(|| {
                    Error::Unsupported(format!("{} in a constant", generic.opcode))
                })?
            }
            _ => Data::new(),
        };
        scalars.resize(count, Scalar::UNINITIALIZED);
        self.constants[index] = Some(self.pool.len()..self.pool.len() + count);
        self.pool.append(&mut scalars);
        Ok(())
    }

    /// Computes a SPIR-V instruction that is a known, pure function of well-shaped arguments.
    pub fn compute(
        &self,
        generic: &Generic,
        ty: Type,
        args: &[(Type, &[Scalar])],
        origin: impl FnMut() -> Origin,
    ) -> Option<Data> {
        let literals = generic.operands.iter().filter_map(|operand| match *operand {
            Operand::Literal(word) => Some(word),
            _ => None,
        });
        let part = |whole: Type| {
            literals.clone().try_fold(
                (whole, 0..self.scalars(whole) as usize),
                |(ty, outer), index| {
                    let (ty, inner) = self.part_scalars(ty, index)?;
                    Some((ty, outer.start + inner.start..outer.start + inner.end))
                },
            )
        };
        let result = match (generic.opcode, args) {
            (Opcode::VECTOR_SHUFFLE, &[(_, a), (_, b)]) => {
                let pick = |index| a.iter().chain(b).nth(index as usize).copied();
                literals.map(|index| pick(index).unwrap_or(Scalar::UNINITIALIZED)).collect()
            }
            (Opcode::COMPOSITE_EXTRACT, &[(whole, scalars)]) => scalars[part(whole)?.1].to_vec(),
            (Opcode::COMPOSITE_INSERT, &[(_, new), (whole, scalars)]) => {
                let range = part(whole)?.1;
                [&scalars[..range.start], new, &scalars[range.end..]].concat()
            }
            (Opcode::SELECT, &[(_, &[condition]), (_, a), (_, b)]) => {
                all_after(if condition.bits != 0 { a } else { b }.to_vec(), condition.undefined)
            }
            (
                Opcode::COMPOSITE_CONSTRUCT_REPLICATE_EXT
                | Opcode::CONSTANT_COMPOSITE_REPLICATE_EXT
                | Opcode::SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT,
                &[(_, part)],
            ) => part.iter().copied().cycle().take(self.scalars(ty) as usize).collect(),
            (opcode, _) => {
                let types: Vec<_> = args.iter().map(|&(ty, _)| ty).collect();
                let (form, mut args) = (AluForm::of(opcode, ty, &types)?, args.to_vec());
                if form.is_swapped {
                    args.reverse();
                }
                alu(form.op, ty, &args, origin)
            }
        };
        (result.len() == self.scalars(ty) as usize).then_some(result)
    }
}
