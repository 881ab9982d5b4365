//! Which addresses can overlap.
//!
//! Two paths from one root are apart if at some step they take different members, or indices that
//! differ by a constant. Paths from different roots are apart only if the declarations say so:
//! buffers may be bound to the same memory, unless one is Restrict.

use super::{DerefPath, DerefStep};
use crate::{AluOp, Attributes, BlockKind, Code, Modes, Module, Qualifiers, Src, Value, Var};

/// Whether another variable can name the same memory: buffers can, and shared blocks all do.
pub fn can_be_aliased(module: &Module, var: Var) -> bool {
    let variable = module.variable(var);
    let is_block =
        || module.as_struct(variable.ty()).is_some_and(|found| found.block != BlockKind::None);
    match variable.mode() {
        Modes::SSBO | Modes::GLOBAL => true,
        Modes::SHARED if variable.is_untyped() || is_block() => true,
        _ => variable.attributes.qualifiers.contains(Qualifiers::ALIASED),
    }
}

/// Whether a variable starts out with the address of another.
pub fn holds_address(module: &Module, var: Var) -> bool {
    module.variable(var).initializer.is_some_and(|value| !value.is_constant())
}

/// Whether two addresses, both visible at one point, can overlap.
pub fn may_alias(code: Code, a: Value, b: Value) -> bool {
    let (a, b) = (DerefPath::of(code, a), DerefPath::of(code, b));
    if a.root() != b.root() {
        return roots_may_alias(code, a.root(), b.root());
    }
    let mut pairs = a.steps(code).zip(b.steps(code));
    // Two elements of an array of descriptors may be bound to one buffer, at any offsets.
    let is_descriptor_array = code.modes(a.root()) == Modes::SSBO
        && a.variable().is_some()
        && code.module().as_array(code.pointee(a.root())).is_some();
    if is_descriptor_array && pairs.next().is_some_and(|(a, b)| a != b) {
        return true;
    }
    !pairs.any(|pair| match pair {
        (DerefStep::Member(a), DerefStep::Member(b)) => a != b,
        (DerefStep::Element(a), DerefStep::Element(b)) => {
            let ((a, a_offset), (b, b_offset)) = (split_index(code, a), split_index(code, b));
            a == b && a_offset != b_offset
        }
        _ => false,
    })
}

fn roots_may_alias(code: Code, a: Value, b: Value) -> bool {
    let module = code.module();
    if let (Some(a), Some(b)) = (a.as_var(), b.as_var())
        && [a, b].into_iter().any(|var| is_restrict(module, var) || !can_be_aliased(module, var))
    {
        return false;
    }
    // A pointer that is no variable may derive from any variable, even a restricted one.
    let is_shared = |root| code.modes(root) == Modes::SHARED;
    let is_generic = |root| code.modes(root).bits().count_ones() > 1;
    is_shared(a) == is_shared(b) || is_generic(a) || is_generic(b)
}

fn is_restrict(module: &Module, var: Var) -> bool {
    let variable = module.variable(var);
    let is_marked = |attributes: &Attributes| attributes.qualifiers.contains(Qualifiers::RESTRICT);
    let members = module.as_struct(variable.ty()).map_or(&[][..], |block| &block.members);
    is_marked(&variable.attributes)
        || !members.is_empty() && members.iter().all(|member| is_marked(&member.attributes))
}

/// An index as a dynamic part plus a constant.
fn split_index(code: Code, index: Value) -> (Option<Src>, u64) {
    if let Some(number) = code.module().as_u64(index) {
        return (None, number);
    }
    match code.op(index).alu() {
        Some(AluOp::Iadd) if let Some(offset) = code.module().as_u64(code.arg(index, 1)) => {
            (Some(code.src(index, 0)), offset)
        }
        _ => (Some(code.whole(index)), 0),
    }
}
