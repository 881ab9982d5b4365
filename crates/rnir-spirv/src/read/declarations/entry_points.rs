//! Entry points and execution modes.

use rnir_ir::spv::{Capability, ExecutionMode, ExecutionModel, Opcode};
use rnir_ir::{EntryMode, EntryPoint};
use smallvec::{SmallVec, smallvec};

use crate::read::error::{ensure, error, operands};
use crate::read::input::Instruction;
use crate::read::{Context, Result};

/// For each function, the positions of the entry points that run it.
type EntriesOf = [SmallVec<[u32; 2]>];

impl<'a> Context<'a> {
    /// Reads the entry points and their modes, once their functions and variables are known.
    pub(in crate::read) fn read_entry_points(&mut self) -> Result {
        let mut entries_of: SmallVec<[_; 8]> = smallvec![smallvec![]; self.module.function_bound()];
        for position in 0..self.facts.entry_instructions.len() {
            self.at = self.facts.entry_instructions[position] as usize;
            let inst = self.input.instruction(self.at)?;
            match inst.opcode {
                Opcode::ENTRY_POINT => self.entry_point(inst, &mut entries_of)?,
                Opcode::GRAPH_ENTRY_POINT_ARM => self.graph_entry_point(inst)?,
                _ => self.execution_mode(inst, &entries_of)?,
            }
        }
        self.at = 0;
        ensure!(
            !self.module.entry_points.is_empty()
                || !self.module.graph_entry_points.is_empty()
                || self.module.target.capabilities.contains(&Capability::LINKAGE),
            "the module has no entry point"
        );
        Ok(())
    }

    fn entry_point(&mut self, inst: Instruction<'a>, entries_of: &mut EntriesOf) -> Result {
        operands!([stage, function, ..] = inst.operands);
        let stage = ExecutionModel(stage);
        if stage == ExecutionModel::KERNEL {
            return Err(super::opencl());
        }
        ensure!(stage.info().is_some(), "{stage} is no execution model");
        let (name, interface) = self.input.string(inst, 2)?;
        let mut entry =
            EntryPoint::new(self.module.intern_name(&name), stage, self.function(function)?);
        entry.interface.reserve_exact(interface.len());
        for &id in interface {
            entry.interface.push(self.global(id)?);
        }
        // Before SPIR-V 1.4 a variable may be listed twice.
        entry.interface.sort_unstable();
        entry.interface.dedup();
        entries_of[entry.function.index()].push(self.module.entry_points.len() as u32);
        self.module.entry_points.push(entry);
        Ok(())
    }

    fn execution_mode(&mut self, inst: Instruction<'a>, entries_of: &EntriesOf) -> Result {
        operands!([id, mode, ref parameters @ ..] = inst.operands);
        let (function, mode) = (self.function(id)?, ExecutionMode(mode));
        let info = mode.info();
        let info = info.ok_or_else(|| error!(Unsupported, "execution mode {mode} is unknown"))?;
        let mode = EntryMode { mode, operands: self.static_operands(info, inst, parameters)? };
        self.facts.floats.obey(&self.module, &mode);

        let entries = entries_of[function.index()].split_first();
        let (&first, others) = entries.ok_or_else(|| error!(Invalid, "%{id} is no entry point"))?;
        self.spend(others.len())?;
        for &other in others {
            self.module.entry_points[other as usize].modes.push(mode.clone());
        }
        self.module.entry_points[first as usize].modes.push(mode);
        Ok(())
    }
}
