//! Functions: first all their signatures and the bounds of their blocks, and then each body.

use std::ops::Range;

use rnir_ir::spv::{Opcode, function_control};
use rnir_ir::{Body, Function, FunctionId, Inlining, LocationId, Param};

use super::control::Block;
use super::decorations::Remark;
use super::error::{ensure, error, operands};
use super::ids::Definition;
use super::input::Instruction;
use super::{Context, Result};

/// Where the parts of a function stand.
#[derive(Clone)]
pub(super) struct Outline {
    function: FunctionId,
    /// The word offsets of the parameters.
    parameters: Range<usize>,
    /// The blocks, of which the first is the entry.
    blocks: Range<usize>,
    instructions: usize,
}

fn is_terminator(opcode: Opcode) -> bool {
    (Opcode::BRANCH..=Opcode::UNREACHABLE).contains(&opcode)
        || matches!(
            opcode,
            Opcode::TERMINATE_INVOCATION
                | Opcode::IGNORE_INTERSECTION_KHR
                | Opcode::TERMINATE_RAY_KHR
                | Opcode::EMIT_MESH_TASKS_EXT
                | Opcode::ABORT_KHR
        )
}

impl<'a> Context<'a> {
    /// Declares the functions from this word offset on, and their blocks. Graphs are read whole.
    pub(super) fn outline_functions(&mut self, mut at: usize) -> Result {
        self.scratch.outlines.clear();
        self.scratch.blocks.clear();
        while at < self.input.len() {
            let inst = self.step(&mut at)?;
            match inst.opcode {
                Opcode::FUNCTION => self.outline_function(inst, &mut at)?,
                Opcode::GRAPH_ARM => self.read_graph(inst, &mut at)?,
                Opcode::GRAPH_ENTRY_POINT_ARM => self.facts.entry_instructions.push(self.at as u32),
                _ => self.between_blocks(inst)?,
            }
        }
        Ok(())
    }

    /// Moves past the instruction at a word offset, which must be inside a function.
    #[inline(always)]
    pub(super) fn step(&mut self, at: &mut usize) -> Result<Instruction<'a>> {
        ensure!(*at < self.input.len(), "the file ends inside a function");
        self.at = *at;
        let inst = self.input.instruction(*at)?;
        *at = inst.end;
        Ok(inst)
    }

    fn between_blocks(&mut self, inst: Instruction<'a>) -> Result {
        match inst.opcode {
            Opcode::NOP | Opcode::LINE | Opcode::NO_LINE => Ok(()),
            Opcode::EXT_INST | Opcode::EXT_INST_WITH_FORWARD_REFS_KHR => {
                self.debug_instruction(inst.operands, false)
            }
            _ => Err(error!(Invalid, "the instruction may not stand between blocks or functions")),
        }
    }

    fn outline_function(&mut self, header: Instruction<'a>, at: &mut usize) -> Result {
        let (id, mut function) = self.signature(header.operands)?;
        let header_offset = self.at;
        let (mut parameters, first_block) = (*at..*at, self.scratch.blocks.len());
        let mut instructions = 0;
        loop {
            let inst = self.step(at)?;
            match inst.opcode {
                Opcode::FUNCTION_END => break,
                Opcode::LABEL => instructions += self.outline_block(inst, at)?,
                Opcode::FUNCTION_PARAMETER if self.scratch.blocks.len() == first_block => {
                    function.params.push(self.parameter(inst.operands)?);
                    parameters.end = *at;
                }
                _ => self.between_blocks(inst)?,
            }
        }
        self.at = header_offset;
        let function = self.module.add_function(function);
        let blocks = first_block..self.scratch.blocks.len();
        self.scratch.outlines.push(Outline { function, parameters, blocks, instructions });
        self.define(id, Definition::Function(function))
    }

    fn signature(&mut self, words: &[u32]) -> Result<(u32, Function)> {
        operands!([result, id, control, _] = words);
        let mut function = Function::new([], self.ty(result)?);
        if control & function_control::DONT_INLINE != 0 {
            function.inlining = Inlining::Never;
        } else if control & function_control::INLINE != 0 {
            function.inlining = Inlining::Always;
        }
        self.for_each_remark(id, |this, _, remark| {
            match remark {
                Remark::Name(name) => function.name = Some(name),
                Remark::Decoration(what) => this.annotate(&mut function.annotations, what)?,
            }
            Ok(())
        })?;
        Ok((id, function))
    }

    fn parameter(&mut self, words: &[u32]) -> Result<Param> {
        operands!([ty, id] = words);
        let mut param = Param::new(self.value_type(ty)?);
        self.for_each_remark(id, |this, _, remark| match remark {
            Remark::Name(_) => Ok(()),
            Remark::Decoration(what) => this.attribute(&mut param.attributes, what),
        })?;
        Ok(param)
    }

    /// Finds the end of a block, and returns the number of its instructions.
    fn outline_block(&mut self, label: Instruction<'a>, at: &mut usize) -> Result<usize> {
        operands!([id] = label.operands);
        self.define(id, Definition::Block(self.scratch.blocks.next_id()))?;
        let mut block = Block::new(*at as u32);
        let mut instructions = 0;
        loop {
            instructions += 1 + self.input.skip_below(Opcode::PHI, at);
            let inst = self.step(at)?;
            match inst.opcode {
                Opcode::PHI => block.phis_end = *at as u32,
                Opcode::SELECTION_MERGE | Opcode::LOOP_MERGE => {
                    block.merge = Some(self.at as u32);
                    block.is_loop = inst.opcode == Opcode::LOOP_MERGE;
                }
                Opcode::LABEL => return Err(error!(Invalid, "the block before has no end")),
                opcode if is_terminator(opcode) => break,
                _ => {}
            }
        }
        block.terminator = self.at as u32;
        self.scratch.blocks.push(block);
        Ok(instructions)
    }

    /// Reads the body of the function with this position, if it has one.
    pub(super) fn read_function(&mut self, position: usize) -> Result {
        let Outline { function, parameters, blocks, instructions } =
            self.scratch.outlines[position].clone();
        if blocks.is_empty() {
            return Ok(());
        }
        let params = self.module.function(function).params.iter().map(|param| param.ty);
        // Access chains and composites become several instructions each.
        self.body = Body::with_capacity(params, instructions + instructions / 4 + 4);
        self.location = LocationId::NONE;
        self.open_function();

        let (mut at, mut params) = (parameters.start, self.body.params());
        while at < parameters.end {
            let inst = self.step(&mut at)?;
            if let (Opcode::FUNCTION_PARAMETER, &[ty, id]) = (inst.opcode, inst.operands)
                && let Some(param) = params.next()
            {
                self.define_result(id, self.ty(ty)?, param)?;
            }
        }
        self.read_blocks(blocks)?;
        let body = std::mem::replace(&mut self.body, Body::hollow());
        self.module.function_mut(function).body = Some(body);
        Ok(())
    }
}
