//! Removes the outputs that the next stage does not read.

use rnir_ir::analysis::AddressUse;
use rnir_ir::{AluOp, Attributes, Builder, Cursor, Modes, Module, Stage, Value, Var, Walk};
use rustc_hash::FxHashMap;

use super::LinkReport;
use super::access::PortAccess;
use super::interface::Interface;

/// Leaves the work behind them to the optimizer, and tells whether there were any.
pub(super) fn remove(
    module: &mut Module,
    outputs: &Interface,
    inputs: &Interface,
    report: &mut LinkReport,
) -> bool {
    let places = inputs.scalars.iter().map(|input| input.place);
    let is_read_next: FxHashMap<_, _> = places.zip(inputs.read_scalars()).collect();

    // An input that is declared needs its output, even where it is not read.
    let mut stays: Vec<_> = outputs.ports.iter().map(|port| port.is_pinned).collect();
    let mut is_needed = outputs.read_scalars();
    for (output, is_needed) in outputs.scalars.iter().zip(&mut is_needed) {
        let is_read = is_read_next.get(&output.place).copied();
        let is_read = is_read.or(inputs.may_reach(output.place.0).then_some(true));
        stays[output.port] |= is_read.is_some();
        *is_needed |= is_read == Some(true);
    }
    let is_shared = matches!(outputs.stage, Stage::TESSELLATION_CONTROL | Stage::MESH_NV);
    for access in &outputs.accesses {
        stays[access.port] |= access.kind == AddressUse::Other || is_shared && access.reads();
    }

    let mut progress = false;
    for access in outputs.accesses.iter().filter(|access| stays[access.port] && !access.reads()) {
        progress |= trim_write(&mut module.build(access.function), access, &is_needed);
    }
    let ports = outputs.ports.iter().zip(stays);
    let unread: Vec<_> = ports.filter(|(_, stays)| !stays).map(|(port, _)| port.var).collect();
    make_private(module, &unread);
    report.removed_outputs += unread.len();
    progress || !unread.is_empty()
}

/// Removes a write that nothing needs, or else its unneeded components that are computed apart.
fn trim_write(b: &mut Builder, write: &PortAccess, is_needed: &[bool]) -> bool {
    if !write.touched().any(|scalar| is_needed[scalar]) {
        b.remove(write.inst);
        return true;
    }
    let (value, is_needed) = (b.arg(write.inst, 1), &is_needed[write.scalars.clone()]);
    if !write.is_exact || b.op(value).alu() != Some(AluOp::Vec) {
        return false;
    }
    let mut srcs: Vec<_> = b.srcs(value).collect();
    let Some(filler) = is_needed.iter().position(|&needed| needed).map(|lane| srcs[lane]) else {
        return false;
    };
    let needed: Vec<Value> =
        b.args(value).zip(is_needed).filter(|(_, needed)| **needed).map(|(arg, _)| arg).collect();
    let mut progress = false;
    for src in
        srcs.iter_mut().filter(|src| !needed.contains(&src.value) && !src.value.is_constant())
    {
        (*src, progress) = (filler, true);
    }
    if progress {
        b.cursor = Cursor::Before(write.inst);
        let (ty, flags) = (b.ty(value), b.flags(value));
        let trimmed = b.alu_with(AluOp::Vec, ty, flags, &srcs);
        b.set_arg(write.inst, 1, trimmed);
    }
    progress
}

/// Turns outputs into private variables, which the stage can still read back.
fn make_private(module: &mut Module, outputs: &[Var]) {
    for &var in outputs {
        module.retype_variable(var, module.variable(var).ty(), Modes::PRIVATE);
        module.variable_mut(var).attributes = Attributes::default();
    }
    module.entry_points[0].interface.retain(|var| !outputs.contains(var));
    module.for_each_body(|b| {
        let mut walk = Walk::new(b.root());
        while let Some(inst) = walk.next_instruction(b) {
            if b.modes(inst) == Modes::OUTPUT && b.modes(b.deref_root(inst)) == Modes::PRIVATE {
                let pointee = b.pointee(inst);
                let ty = b.module_mut().pointer_to(pointee, Modes::PRIVATE);
                b.set_result_type(inst, ty);
            }
        }
        false
    });
}
