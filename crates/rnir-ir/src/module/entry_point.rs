//! Entry points and their execution modes.

use crate::spv::{ExecutionMode, ExecutionModel};
use crate::{Constant, FunctionId, Module, Name, Operand, Var};

/// A pipeline stage.
pub type Stage = ExecutionModel;

/// An execution mode with its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EntryMode {
    /// Which mode.
    pub mode: ExecutionMode,
    /// Its operands.
    pub operands: Vec<Operand>,
}

/// A function that a pipeline can run. It takes and returns nothing, and nothing calls it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name that the pipeline asks for. Stripping keeps it.
    pub name: Name,
    /// The stage.
    pub stage: Stage,
    /// The function.
    pub function: FunctionId,
    /// The execution modes.
    pub modes: Vec<EntryMode>,
    /// Globals that belong to its interface even if it does not use them. Those that it uses
    /// belong to it anyway.
    pub interface: Vec<Var>,
}

impl EntryPoint {
    /// An entry point without execution modes.
    pub fn new(name: Name, stage: Stage, function: FunctionId) -> Self {
        Self { name, stage, function, modes: Vec::new(), interface: Vec::new() }
    }

    /// The operands of an execution mode, if the entry point has it.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&[Operand]> {
        self.modes.iter().find(|found| found.mode == mode).map(|found| &found.operands[..])
    }

    /// Sets the workgroup size to literal numbers.
    pub fn set_workgroup_size(&mut self, size: [u32; 3]) {
        let sizes = [ExecutionMode::LOCAL_SIZE, ExecutionMode::LOCAL_SIZE_ID];
        self.modes.retain(|found| !sizes.contains(&found.mode));
        self.modes.push(EntryMode { mode: sizes[0], operands: size.map(Operand::Literal).into() });
    }
}

/// A [data graph](crate::Function::graph_type) that a pipeline can run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GraphEntryPoint {
    /// The name that the pipeline asks for. Stripping keeps it.
    pub name: Name,
    /// The graph.
    pub function: FunctionId,
    /// The global that is bound to each of its inputs, and then to each of its outputs.
    pub interface: Vec<Var>,
}

impl GraphEntryPoint {
    /// An entry point whose interface is yet to be given.
    pub fn new(name: Name, function: FunctionId) -> Self {
        Self { name, function, interface: Vec::new() }
    }
}

impl Module {
    /// An entry point's workgroup size, unless it has none or specialization leaves it open.
    pub fn workgroup_size_of(&self, entry: &EntryPoint) -> Option<[u32; 3]> {
        if let Some(size) = self.workgroup_size {
            let Constant::Bits(&[x, y, z]) = self.constant(size) else { return None };
            return Some([x, y, z].map(|lane| lane as u32));
        }
        let operands =
            entry.mode(ExecutionMode::LOCAL_SIZE).or(entry.mode(ExecutionMode::LOCAL_SIZE_ID))?;
        let number = |axis: usize| match *operands.get(axis)? {
            Operand::Literal(number) => Some(number),
            Operand::Constant(value, _) => self.as_u32(value),
            _ => None,
        };
        Some([number(0)?, number(1)?, number(2)?])
    }

    /// Whether an entry point runs this function.
    pub fn is_entry(&self, function: FunctionId) -> bool {
        self.entry_points.iter().any(|entry| entry.function == function)
    }
}
