//! What a lowered shader uses: NIR's `nir_shader_gather_info`.

use std::collections::BTreeSet;

use super::{AccessKind, CallGraph, MemoryAccess};
use crate::spv::BuiltIn;
use crate::{AluOp, Code, EntryPoint, Index, Intrinsic, Modes, Module, Op, TexOp, Value};

/// What an entry point and the functions that it calls use. Slots, system values and memory are
/// seen once they are lowered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderUsage {
    /// A bit for each input slot that may be read. The last bit stands for all further slots too.
    pub inputs_read: u128,
    /// The same of the output slots that may be written.
    pub outputs_written: u128,
    /// The same of the output slots that may be read back.
    pub outputs_read: u128,
    /// The system values that are read.
    pub system_values: Vec<BuiltIn>,
    /// The memory that is loaded from.
    pub modes_read: Modes,
    /// The memory that is stored to.
    pub modes_written: Modes,
    /// The bit sizes of ALU instructions' results, ORed.
    pub bit_sizes: u32,
    /// The ALU opcodes.
    pub opcodes: BTreeSet<AluOp>,
    /// The intrinsics.
    pub intrinsics: BTreeSet<Intrinsic>,
    /// The texture operations.
    pub texture_ops: BTreeSet<TexOp>,
    /// Whether it may end or demote a fragment.
    pub discards: bool,
}

impl ShaderUsage {
    /// That of an entry point.
    pub fn of(module: &Module, entry: &EntryPoint) -> Self {
        let mut usage = Self::default();
        let functions = CallGraph::new(module).post_order([entry.function]);
        for code in functions.into_iter().filter_map(|function| module.code(function)) {
            code.walk(code.root()).for_each(|inst| usage.add(code, inst));
        }
        usage
    }

    fn add(&mut self, code: Code, inst: Value) {
        if let Some(access) = MemoryAccess::of(code, inst) {
            if access.kind != AccessKind::Store {
                self.modes_read |= access.modes;
            }
            if access.kind != AccessKind::Load {
                self.modes_written |= access.modes;
            }
        }
        match code.op(inst) {
            Op::Alu(op, _) => {
                self.opcodes.insert(op);
                self.bit_sizes |= code.ty(inst).bits();
            }
            Op::Tex(id) => _ = self.texture_ops.insert(code.module().tex(id).op),
            Op::Kill | Op::Terminate => self.discards = true,
            Op::Intrinsic(intrinsic, _) => self.add_intrinsic(code, inst, intrinsic),
            _ => {}
        }
    }

    fn add_intrinsic(&mut self, code: Code, inst: Value, intrinsic: Intrinsic) {
        use Intrinsic::*;
        self.intrinsics.insert(intrinsic);
        let built_in = BuiltIn(code.index(inst, Index::BuiltIn));
        match intrinsic {
            LoadInput | LoadPerVertexInput | LoadInterpolatedInput => {
                self.inputs_read |= slots(code, inst)
            }
            LoadOutput | LoadPerVertexOutput => self.outputs_read |= slots(code, inst),
            StoreOutput | StorePerVertexOutput => self.outputs_written |= slots(code, inst),
            Demote | DemoteIf | TerminateIf => self.discards = true,
            LoadSystemValue if !self.system_values.contains(&built_in) => {
                self.system_values.push(built_in)
            }
            _ => {}
        }
    }
}

fn slots(code: Code, inst: Value) -> u128 {
    let (base, range) = (code.index(inst, Index::Base), code.index(inst, Index::Range));
    let (first, count) = match code.source(inst, "offset").and_then(|it| code.module().as_u32(it)) {
        Some(offset) => (base.saturating_add(offset), 1),
        None => (base, if range == 0 { 128 } else { range }),
    };
    !u128::MAX.unbounded_shl(count) << first.min(127)
}
