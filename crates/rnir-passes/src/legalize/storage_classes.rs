//! `fix-storage-class`: an address takes the mode and the type of the memory that it points to.
//!
//! DXC passes shared memory and parts of buffers to parameters that point to a local. The reader
//! puts a cast there. Once the call is inlined, the cast can go:
//!
//! ```text
//! *function [u32; 4] %0 = deref_cast @tile    =>    *shared u32 %1 = deref_array @tile, 1
//! *function u32 %1 = deref_array %0, 1
//! ```
//!
//! The inliner does this itself, since no pass may take shared memory for an invocation's own.

use rnir_ir::{Builder, Code, Cursor, Flags, Intrinsic, Modes, Module, Op, Value};

use super::resources::describe;
use crate::PassError;
use crate::lower::support::Job;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Inlines the calls that are given addresses of another storage class, and mends those",
    |module, _| fix_storage_class(module),
)];

const NAME: &str = "fix-storage-class";

/// Gives each address the mode and type of its variable. If a call is given one that does not fit
/// its parameter, the module is inlined.
///
/// # Errors
/// If a function writes through such an address to memory that is read-only.
pub fn fix_storage_class(module: &mut Module) -> Result<bool, PassError> {
    Ok(has_mismatch(module) && crate::passes::inline(module)? | remove_mismatches(module)?)
}

fn has_mismatch(module: &Module) -> bool {
    let mut bodies = module.functions().filter_map(|id| module.code(id));
    bodies.any(|code| code.walk(code.root()).any(|inst| is_mismatch(code, inst)))
}

/// Whether a value casts an address to one that points to another kind of memory.
pub(crate) fn is_mismatch(code: Code, value: Value) -> bool {
    code.op(value) == Op::DerefCast && {
        let source = code.arg(value, 0);
        let (from, to) = (code.modes(source), code.modes(value));
        let is_logical = |modes: Modes| modes.bits().is_power_of_two() && modes != Modes::GLOBAL;
        is_logical(from)
            && is_logical(to)
            && from != to
            && code.module().are_alike(code.pointee(source), code.pointee(value))
    }
}

/// Removes such casts, but for those whose result is passed on as a value.
pub(crate) fn remove_mismatches(module: &mut Module) -> Result<bool, PassError> {
    if !has_mismatch(module) {
        return Ok(false);
    }
    Job::all_or_nothing(NAME, module, |module, job| module.try_for_each_body(|b| mend(b, job)))
}

fn mend(b: &mut Builder, job: &Job) -> Result<bool, PassError> {
    let all: Vec<Value> = b.definitions().collect();
    let mut kept = rustc_hash::FxHashSet::default();
    for &user in &all {
        for (position, arg) in b.args(user).enumerate().filter(|&(_, it)| !b.modes(it).is_empty()) {
            let is_access = match b.op(user) {
                Op::Intrinsic(Intrinsic::StoreDeref, _) => position == 0,
                Op::Intrinsic(..) | Op::Tex(_) => true,
                op => op.is_deref(),
            };
            kept.extend((!is_access).then(|| b.deref_root(arg)));
        }
    }
    let mut progress = false;
    for inst in all {
        if is_mismatch(b.code(), inst) && !kept.contains(&inst) {
            let source = b.arg(inst, 0);
            b.replace_and_remove(inst, source);
            progress = true;
        } else if progress {
            follow_address(b, inst, job)?;
        }
    }
    Ok(progress)
}

/// Makes an instruction fit the type that its address has now.
fn follow_address(b: &mut Builder, inst: Value, job: &Job) -> Result<(), PassError> {
    let Some(address) = b.args(inst).next().filter(|&it| !b.pointee(it).is_void()) else {
        return Ok(());
    };
    let (pointee, modes) = (b.pointee(address), b.modes(address));
    match b.op(inst) {
        op @ (Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard) => {
            let member = if let Op::DerefStruct(member) = op { member } else { 0 };
            let part = b.module().part_type(pointee, member).unwrap_or_default();
            if (part, modes) != (b.pointee(inst), b.modes(inst)) {
                let ty = b.module_mut().pointer_to(part, modes);
                b.set_result_type(inst, ty);
            }
        }
        Op::Intrinsic(Intrinsic::LoadDeref, _) if !b.ty(inst).same_shape(pointee) => {
            b.cursor = Cursor::Before(inst);
            let load = b.emit(b.op(inst), pointee, b.flags(inst), &[address]);
            let value = b.emit(Op::CopyLogical, b.ty(inst), Flags::empty(), &[load]);
            b.replace_and_remove(inst, value);
        }
        Op::Intrinsic(intrinsic, _)
            if intrinsic != Intrinsic::DerefAtomicLoad
                && intrinsic.effects().contains(rnir_ir::Effects::WRITES)
                && Modes::READ_ONLY.contains(modes) =>
        {
            let root = b.deref_root(address).as_var();
            let name = root.map_or("memory".into(), |var| describe(b.module(), var));
            return Err(job.error(format!("a function writes to {name}, which is read-only")));
        }
        Op::Intrinsic(Intrinsic::StoreDeref, _) if !b.ty(b.arg(inst, 1)).same_shape(pointee) => {
            b.cursor = Cursor::Before(inst);
            let value = b.emit(Op::CopyLogical, pointee, Flags::empty(), &[b.arg(inst, 1)]);
            b.set_arg(inst, 1, value);
        }
        _ => {}
    }
    Ok(())
}
