//! `replace-invalid-opcodes`: what a stage cannot run is replaced by a value that stands out.
//!
//! ```text
//! %0 = ddx %x    =>    the bits 0xdeadbeef, in a vertex shader
//! ```

use rnir_ir::spv::ExecutionMode;
use rnir_ir::{Intrinsic, Module, Op, Rewrite, Stage, TexOp};

use super::support::only_stage;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "replace-invalid-opcodes",
    "Replaces derivatives and barriers in stages that have none",
    |module, _| Ok(replace_invalid_opcodes(module)),
)];

/// Replaces derivatives and samples at the implicit level by the bits `0xdeadbeef` in a stage that
/// has no derivatives. Before SPIR-V 1.3, it also removes barriers from a stage without workgroups.
/// A module with several stages stays as it is.
pub fn replace_invalid_opcodes(module: &mut Module) -> bool {
    let Some(stage) = only_stage(module) else { return false };
    let groups =
        [ExecutionMode::DERIVATIVE_GROUP_QUADS_KHR, ExecutionMode::DERIVATIVE_GROUP_LINEAR_KHR];
    let mut modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
    let has_derivatives = stage == Stage::FRAGMENT || modes.any(|it| groups.contains(&it.mode));
    let has_barriers = module.target.version >= (1, 3)
        || [Stage::TESSELLATION_CONTROL, Stage::GL_COMPUTE, Stage::TASK_NV, Stage::MESH_NV]
            .contains(&stage);
    module.lower_instructions(|b, inst| {
        use Intrinsic::*;
        let is_derivative = match b.op(inst) {
            Op::Intrinsic(ControlBarrier, _) if !has_barriers => return Rewrite::Remove,
            Op::Intrinsic(Ddx | DdxFine | DdxCoarse | Ddy | DdyFine | DdyCoarse, _) => true,
            Op::Intrinsic(Fwidth | FwidthFine | FwidthCoarse, _) => true,
            Op::Tex(id) => matches!(b.module().tex(id).op, TexOp::Tex | TexOp::Txb | TexOp::Lod),
            _ => false,
        };
        let ty = b.ty(inst);
        (is_derivative && !has_derivatives)
            .then(|| b.module_mut().const_splat(ty, 0xdead_beef_dead_beef))
            .into()
    })
}
