//! `robust-access`: every index into memory is clamped to what it indexes.
//!
//! ```text
//! %0 = deref_array @weights, %i    =>    %0 = iclamp %i, 0, 7
//!                                        %1 = deref_array @weights, %0
//! ```

use rnir_ir::{BaseType, Builder, Flags, Length, Module, Op, Value};

use super::support::origin;
use crate::PassError;
use crate::legalize::resources::describe;
use crate::lower::support::Job;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Clamps every index into an array, matrix or vector in memory",
    |module, _| robust_access(module),
)];

const NAME: &str = "robust-access";

/// Clamps each index in an address, read as a signed number, to the elements that there are. A
/// runtime array is asked for its length. Coordinates in images are left to the device.
///
/// # Errors
/// If an index has no bound: that of a neighbour, or into a runtime array of descriptors or one
/// behind a buffer address.
pub fn robust_access(module: &mut Module) -> Result<bool, PassError> {
    Job::all_or_nothing(NAME, module, |module, job| {
        module.try_for_each_body(|b| b.try_rewrite_each(|b, inst| clamp(b, inst, job)))
    })
}

fn clamp(b: &mut Builder, deref: Value, job: &Job) -> Result<bool, PassError> {
    if !matches!(b.op(deref), Op::DerefArray | Op::DerefPtrAsArray) {
        return Ok(false);
    }
    let (array, index) = (b.arg(deref, 0), b.arg(deref, 1));
    let ty = b.pointee(array);
    let length = match b.module().as_array(ty).map(|array| array.length) {
        _ if b.op(deref) == Op::DerefPtrAsArray => None,
        Some(Length::Spec(length)) => Some(b.convert(length, BaseType::Uint, BaseType::Uint, 32)),
        Some(Length::Runtime) => {
            let is_in_buffer =
                matches!(b.op(array), Op::DerefStruct(_)) && b.modes(array) == rnir_ir::Modes::SSBO;
            is_in_buffer.then(|| {
                let (length, marks) = (b.array_length(array), b.flags(array) & Flags::NON_UNIFORM);
                b.set_flags(length, marks);
                length
            })
        }
        _ => b.module().part_count(ty).map(|count| b.module_mut().const_u32(count)),
    };
    let Some(length) = length else {
        let name = origin(b.code(), array).map_or("memory".into(), |it| describe(b.module(), it));
        return Err(job.error(format!("an index into {name} has no bound to be clamped to")));
    };
    let known = b.module().as_u64(index).zip(b.module().as_u64(length));
    let is_negative = |number: u64| number >> (b.ty(index).bits() - 1) != 0;
    if known.is_some_and(|(index, length)| index < length && !is_negative(index)) {
        return Ok(false);
    }
    let folds = std::mem::replace(&mut b.fold, true);
    // An empty runtime array has no last element, and the bounds of a clamp must be in order.
    let length = b.umax(length, 1u32);
    let last = b.isub(length, 1u32);
    let last = b.umin(last, i32::MAX as u32);
    let bits = b.ty(index).bits().max(32);
    let last = b.convert(last, BaseType::Uint, BaseType::Uint, bits);
    let wide = b.convert(index, BaseType::Int, BaseType::Int, bits);
    let clamped = b.iclamp(wide, 0, last);
    b.fold = folds;
    b.set_arg(deref, 1, clamped);
    Ok(true)
}
