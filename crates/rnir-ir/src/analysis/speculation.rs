//! Which instructions may run where they did not before.
//!
//! Arithmetic may, unless some operands make its behaviour undefined. A load may if its address is
//! in range and its memory is constant and certain to exist. Inputs and push constants always exist.
//! A descriptor need not: under `descriptorBindingPartiallyBound`, one that no invocation accesses
//! may be invalid. So a load from a uniform buffer moves only to where that buffer is read anyway.

use super::position::dominators;
use super::{DerefPath, is_constant_memory};
use crate::{Code, Flags, Intrinsic, LabelKind, Modes, Op, Region, Value, Var};

/// How many instructions one search for another access looks at, which keeps passes linear.
const MAX_SEARCHED: u32 = 128;

/// Whether it is harmless to run `inst` just before `place`, although its result may not be wanted.
/// Whether its arguments are visible there is the caller's concern.
pub fn can_speculate(code: Code, inst: Value, place: Value) -> bool {
    // Wrapping where the author promised none is undefined behaviour, not just an undefined result.
    let promises = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
    match code.op(inst) {
        Op::Alu(op, _) => op.can_speculate() && !code.flags(inst).intersects(promises),
        Op::Construct | Op::Extract(_) | Op::Insert(_) => true,
        Op::DerefStruct(_) | Op::DerefArray => is_readable_at(code, inst, place),
        Op::LOAD => is_readable_at(code, code.arg(inst, 0), place),
        _ => false,
    }
}

fn is_readable_at(code: Code, address: Value, place: Value) -> bool {
    let module = code.module();
    let Some(var) =
        code.deref_root(address).as_var().filter(|&var| is_constant_memory(module, var))
    else {
        return false;
    };
    let path = DerefPath::of(code, address);
    if !path.is_in_bounds(code) || path.qualifiers(code).intersects(super::AccessQualifiers::ALL) {
        return false;
    }
    match module.variable(var).mode() {
        Modes::INPUT | Modes::PUSH_CONSTANT => true,
        // Each element of an array is a descriptor of its own, of which another access says nothing.
        Modes::UBO if module.as_array(module.variable(var).ty()).is_none() => {
            Search { code, buffer: var, left: MAX_SEARCHED }.is_read_before(place)
                || Search { code, buffer: var, left: MAX_SEARCHED }.ahead(place) == Ahead::Read
        }
        _ => false,
    }
}

/// A search for a read of a buffer that runs whenever some place is reached.
struct Search<'a> {
    code: Code<'a>,
    buffer: Var,
    left: u32,
}

/// What is certain of the rest of a region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ahead {
    Unknown,
    /// It reads the buffer, or goes on after the `if` that it is an arm of.
    FallsThrough,
    Read,
}

impl Search<'_> {
    fn reads(&self, inst: Value) -> bool {
        self.code.op(inst).intrinsic() == Some(Intrinsic::LoadDeref)
            && self.code.deref_root(self.code.arg(inst, 0)) == self.buffer.into()
    }

    fn is_read_before(&self, place: Value) -> bool {
        dominators(&self.code, place).take(self.left as usize).any(|inst| self.reads(inst))
    }

    fn ahead(&mut self, first: Value) -> Ahead {
        let code = self.code;
        for inst in std::iter::successors(Some(first), |&inst| code.next(inst)) {
            let Some(left) = self.left.checked_sub(1) else { break };
            self.left = left;
            match code.op(inst) {
                _ if self.reads(inst) => return Ahead::Read,
                Op::If(_) => {
                    let [then, otherwise] = code.region_pair(inst).map(|arm| self.region(arm));
                    if then.min(otherwise) != Ahead::FallsThrough {
                        return then.min(otherwise);
                    }
                }
                Op::Loop(_) => return self.region(code.region_pair(inst)[0]),
                Op::Jump(label) if code.label_kind(label) == LabelKind::IfExit => {
                    return Ahead::FallsThrough;
                }
                Op::STORE => {}
                // Anything else with an effect may end the invocation.
                _ if !code.effects(inst).is_removable() => break,
                _ => {}
            }
        }
        Ahead::Unknown
    }

    fn region(&mut self, region: Region) -> Ahead {
        self.code.first(region).map_or(Ahead::Unknown, |first| self.ahead(first))
    }
}
