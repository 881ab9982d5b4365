//! `set-target` says which machine the passes after it are for, and `check-target` whether a shader
//! has only what that machine has.

use rnir_ir::analysis::{AccessKind, MemoryAccess};
use rnir_ir::{
    AluOp, Code, CompilerOptions, Index, IntrinsicClass, Module, Op, Stage, TargetFeatures, Value,
};

use super::classic::check_form;
use super::support::is_in_continue;
use crate::PassError;
use crate::pass::{PassInfo, PassOption};

pub(super) const TARGET: PassOption = PassOption::text(
    "target",
    "`minimal`, a target's file, or `module` for the options that the module has",
);

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::sequence("set-target", "Says which machine the passes after it are for", "")
        .or_for_target("")
        .with_options(&[TARGET.or("minimal")]),
    PassInfo::new(
        "check-target",
        "Fails unless the target has all that the shader uses",
        |module, _| check_target(module).map(|()| false),
    ),
];

/// Checks that a shader is [classic NIR](super::classic::check_classic) with only what the module's
/// [target](Module::options) has, or says which instruction is not and which pass it lacks.
///
/// A generic instruction or a texture may take or give a number of any size, with the moves and
/// conversions that lead there.
pub fn check_target(module: &Module) -> Result<(), PassError> {
    let target = &module.options;
    let width = |code: Code, inst| {
        code.ty(inst).components() <= target.vector_width_at(code.ty(inst).bits())
    };
    check_form("check-target", module, &width)?;
    let shares_outputs = (module.entry_points.iter()).any(|it| {
        matches!(it.stage, Stage::TESSELLATION_CONTROL | Stage::MESH_EXT | Stage::MESH_NV)
    });
    for code in module.functions().filter_map(|function| module.code(function)) {
        for inst in code.walk(code.root()) {
            if let Some(remedy) = fault(code, inst, target, shares_outputs) {
                let reason = format!("the target lacks {}: {remedy}", code.quote(inst));
                return Err(PassError::new("check-target", reason));
            }
        }
    }
    Ok(())
}

fn fault(
    code: Code,
    inst: Value,
    target: &CompilerOptions,
    shares_outputs: bool,
) -> Option<&'static str> {
    let (ty, lacks) = (code.ty(inst), |feature| !target.features.contains(feature));
    Some(match code.op(inst) {
        Op::Switch(_) if lacks(TargetFeatures::SWITCH) => "run `lower-switch`",
        Op::Return
            if lacks(TargetFeatures::EARLY_RETURN) && inst != code.terminator(code.root()) =>
        {
            "run `lower-returns`"
        }
        Op::Alu(..) if lacks(TargetFeatures::CONTINUE_REGION) && is_in_continue(code, inst) => {
            "run `lower-continue`"
        }
        Op::Alu(op, _) if !target.has_opcode(op) => "run `lower-alu`, or give a rule for it",
        Op::Alu(op, _)
            if !matches!(op, AluOp::Mov | AluOp::Vec)
                && !op.is_conversion()
                && !target.can_compute(op, ty) =>
        {
            "run `lower-bit-size`, `lower-int64` or `lower-doubles`"
        }
        Op::Intrinsic(intrinsic, _) if !target.has_intrinsic(intrinsic) => {
            match intrinsic.class() {
                IntrinsicClass::Subgroup => "run `lower-subgroups`",
                IntrinsicClass::Derivative => "run `lower-alu`",
                _ if intrinsic != rnir_ir::Intrinsic::LoadOutput => "no pass lowers it",
                _ if shares_outputs => return None,
                _ => "run `lower-io-to-temporaries`",
            }
        }
        _ => {
            let access = MemoryAccess::of(code, inst)?;
            let is_odd = access.ty.bits() != 32 && lacks(TargetFeatures::SIZED_ACCESS);
            let is_wide = access.ty.components() > target.access_width.into();
            match access.kind {
                AccessKind::Atomic if is_odd => "no pass splits an atomic",
                _ if is_odd || is_wide || access.index(code, Index::WriteMask) != 0 => {
                    "run `lower-mem-access`"
                }
                _ => return None,
            }
        }
    })
}
