//! Entry points and execution modes.

use rnir_ir::spv::{Capability, ExecutionMode, ExecutionModel, Opcode};
use rnir_ir::{EntryMode, EntryPoint};

use crate::read::error::{ensure, error, operands};
use crate::read::input::Instruction;
use crate::read::{Context, Result};

impl<'a> Context<'a> {
    /// Reads the entry points and their modes, once their functions and variables are known.
    pub(in crate::read) fn read_entry_points(&mut self) -> Result {
        for position in 0..self.facts.entry_instructions.len() {
            self.at = self.facts.entry_instructions[position] as usize;
            let inst = self.input.instruction(self.at)?;
            if inst.opcode == Opcode::ENTRY_POINT {
                self.entry_point(inst)?;
            } else {
                self.execution_mode(inst)?;
            }
        }
        self.at = 0;
        ensure!(
            !self.module.entry_points.is_empty()
                || self.module.target.capabilities.contains(&Capability::LINKAGE),
            "the module has no entry point"
        );
        Ok(())
    }

    fn entry_point(&mut self, inst: Instruction<'a>) -> Result {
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
        self.module.entry_points.push(entry);
        Ok(())
    }

    fn execution_mode(&mut self, inst: Instruction<'a>) -> Result {
        operands!([id, mode, ref parameters @ ..] = inst.operands);
        let (function, mode) = (self.function(id)?, ExecutionMode(mode));
        let info = mode.info();
        let info = info.ok_or_else(|| error!(Unsupported, "execution mode {mode} is unknown"))?;
        let mode = EntryMode { mode, operands: self.static_operands(info, inst, parameters)? };
        self.facts.floats.obey(&self.module, &mode);

        self.spend(self.module.entry_points.len())?;
        let mut entries =
            self.module.entry_points.iter_mut().filter(|entry| entry.function == function);
        let first = entries.next().ok_or_else(|| error!(Invalid, "%{id} is no entry point"))?;
        entries.for_each(|entry| entry.modes.push(mode.clone()));
        first.modes.push(mode);
        Ok(())
    }
}
