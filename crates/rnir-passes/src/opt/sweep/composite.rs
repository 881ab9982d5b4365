//! Matrices, arrays, structs and pointers: reading through the instructions that only move them.

use rnir_ir::{Builder, Constant, Flags, Op, Type, Value};

use super::alu::keep_non_uniform;
use super::{Simplified, Sweep};
use crate::opt::tree::Values;

/// How many inserts are looked through, so that a long chain of them stays linear.
const MAX_INSERTS: usize = 64;
/// The parts up to which an insert is rewritten as a whole new composite.
const MAX_REBUILT_PARTS: u32 = 16;

impl Sweep {
    pub(super) fn composite(&mut self, b: &mut Builder, inst: Value) -> Simplified {
        let ty = b.result_type(inst);
        let value = match b.op(inst) {
            Op::Extract(index) => return extract(b, inst, index),
            Op::Insert(index) => return insert(b, inst, index),
            Op::Construct => construct(b, inst),
            Op::CopyLogical => return copy_logical(b, inst),
            Op::Select if b.arg(inst, 1) == b.arg(inst, 2) => Some(b.arg(inst, 1)),
            Op::Select => {
                self.truth(b, b.arg(inst, 0)).map(|truth| b.arg(inst, if truth { 1 } else { 2 }))
            }
            Op::DerefCast => Some(b.arg(inst, 0)),
            Op::DerefPtrAsArray if b.module().as_u64(b.arg(inst, 1)) == Some(0) => {
                Some(b.arg(inst, 0))
            }
            _ => None,
        };
        match value.filter(|&value| b.ty(value) == ty) {
            Some(value) => {
                keep_non_uniform(b, inst, value);
                Simplified::Becomes(value)
            }
            None => Simplified::Stays,
        }
    }
}

/// A part of a matrix, array or struct. It is extracted at the cursor unless it is at hand.
pub(in crate::opt) fn part_of(b: &mut Builder, whole: Value, index: u32) -> Value {
    find_part(b, whole, index).unwrap_or_else(|holder| b.extract(holder, index))
}

/// A part if it is at hand, and else the earliest value that has the same part. A search that is
/// cut short gives `start`, or the next would go on from where it ended.
fn find_part(b: &mut Builder, start: Value, index: u32) -> Result<Value, Value> {
    let mut whole = start;
    for _ in 0..MAX_INSERTS {
        match b.op(whole) {
            Op::Construct => return b.args(whole).nth(index as usize).ok_or(whole),
            Op::Constant => return b.module_mut().constant_part(whole, index).ok_or(whole),
            Op::Insert(position) if position == index => return Ok(b.arg(whole, 1)),
            Op::Insert(_) => whole = b.arg(whole, 0),
            _ => return Err(whole),
        }
    }
    Err(start)
}

fn extract(b: &mut Builder, inst: Value, index: u32) -> Simplified {
    match find_part(b, b.arg(inst, 0), index) {
        Ok(part) => Simplified::Becomes(part),
        Err(holder) if b.op(holder) == Op::CopyLogical => {
            let part = b.extract(b.arg(holder, 0), index);
            Simplified::Becomes(convert(b, part, b.result_type(inst)))
        }
        Err(holder) if holder == b.arg(inst, 0) => Simplified::Stays,
        Err(holder) => {
            b.set_arg(inst, 0, holder);
            Simplified::Changed
        }
    }
}

fn insert(b: &mut Builder, inst: Value, index: u32) -> Simplified {
    let (whole, part) = (b.arg(inst, 0), b.arg(inst, 1));
    if b.module().is_undef(part) || b.op(part) == Op::Extract(index) && b.arg(part, 0) == whole {
        return Simplified::Becomes(whole);
    }
    if b.op(whole) == Op::Insert(index) {
        let earlier = b.arg(whole, 0);
        b.set_arg(inst, 0, earlier);
        return Simplified::Changed;
    }
    let count =
        b.module().part_count(b.result_type(inst)).filter(|&count| count <= MAX_REBUILT_PARTS);
    let parts = count.and_then(|count| {
        (0..count).map(|index| find_part(b, inst, index).ok()).collect::<Option<Values>>()
    });
    parts.map_or(Simplified::Stays, |parts| {
        b.rewrite(inst, Op::Construct, &parts);
        Simplified::Changed
    })
}

fn construct(b: &mut Builder, inst: Value) -> Option<Value> {
    let (ty, parts): (_, Values) = (b.result_type(inst), b.args(inst).collect());
    let mut defined =
        parts.iter().copied().zip(0..).filter(|&(part, _)| !b.module().is_undef(part)).peekable();
    let Some(&(first, _)) = defined.peek() else { return (!parts.is_empty()).then(|| b.undef(ty)) };
    if let Op::Extract(_) = b.op(first) {
        let whole = b.arg(first, 0);
        return defined
            .all(|(part, index)| b.op(part) == Op::Extract(index) && b.arg(part, 0) == whole)
            .then_some(whole);
    }
    // Pointers and handles have no constants, but for a null that Vulkan may refuse.
    let is_data = |part: Value| {
        part.is_constant()
            && !b.module().is_open(part)
            && b.module().as_pointer(b.ty(part)).is_none()
    };
    let is_handle = |part: Value| {
        b.module().constant(part) == Constant::Undef
            && b.ty(part).index().is_some()
            && b.module().part_count(b.ty(part)).is_none()
    };
    parts
        .iter()
        .all(|&part| is_data(part) && !is_handle(part))
        .then(|| b.module_mut().const_composite(ty, &parts))
}

fn copy_logical(b: &mut Builder, inst: Value) -> Simplified {
    let (ty, source) = (b.result_type(inst), b.arg(inst, 0));
    match b.op(source) {
        _ if b.ty(source) == ty => Simplified::Becomes(source),
        _ if b.module().is_undef(source) => Simplified::Becomes(b.undef(ty)),
        Op::CopyLogical => Simplified::Becomes(convert(b, b.arg(source, 0), ty)),
        Op::Construct if b.arg_count(source) <= MAX_REBUILT_PARTS as usize => {
            let mut parts: Values = b.args(source).collect();
            for (part, index) in parts.iter_mut().zip(0..) {
                *part = convert(b, *part, b.module().part_type(ty, index).unwrap_or(b.ty(*part)));
            }
            b.rewrite(inst, Op::Construct, &parts);
            Simplified::Changed
        }
        _ => Simplified::Stays,
    }
}

fn convert(b: &mut Builder, value: Value, ty: Type) -> Value {
    if b.ty(value).same_shape(ty) {
        value
    } else {
        b.emit(Op::CopyLogical, ty, Flags::empty(), &[value])
    }
}
