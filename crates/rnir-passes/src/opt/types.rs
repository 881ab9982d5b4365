//! What the types of numbers ask of the optimizer.
//!
//! Any value can stand in for another of its shape, since the writer casts. But an instruction is
//! written in its own type, and that shows in two ways: a relaxed integer is extended from 16 bits by
//! its type's sign, and a driver may treat what a float instruction moves as a float.

use rnir_ir::{BaseType, Body, Flags, Value};

/// Whether one of two instructions or phis with equal operations and operands can stand in for both.
#[inline]
pub(super) fn can_merge(body: &Body, first: Value, second: Value) -> bool {
    let types = [first, second].map(|inst| body.result_type(inst));
    types[0] == types[1]
        || types[0].same_shape(types[1])
            && types.iter().all(|ty| ty.base() != BaseType::Float)
            && !(body.flags(first) & body.flags(second)).contains(Flags::RELAXED_PRECISION)
}
