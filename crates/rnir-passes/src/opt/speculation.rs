//! Which instructions may run where they did not before.

use rnir_ir::{Code, Flags, Modes, Op, Qualifiers, Value};

/// Whether an instruction is harmless to run when its result is not wanted.
pub(super) fn can_speculate(code: Code, inst: Value) -> bool {
    // Wrapping where the author promised none is undefined behaviour, not just an undefined result.
    let promises = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
    match code.op(inst) {
        Op::Alu(op, _) => op.can_speculate() && !code.flags(inst).intersects(promises),
        Op::Construct | Op::Extract(_) | Op::Insert(_) => true,
        Op::DerefStruct(_) | Op::DerefArray => is_always_readable(code, inst),
        Op::LOAD => is_always_readable(code, code.arg(inst, 0)),
        _ => false,
    }
}

/// Whether an address is at constant indices, in range, in an input or uniform that never changes.
fn is_always_readable(code: Code, address: Value) -> bool {
    let module = code.module();
    match code.op(address) {
        Op::Variable(var) => {
            let variable = module.variable(var);
            let changes = super::memory::of_attributes(&variable.attributes) != Qualifiers::empty();
            // A descriptor in an array may be unbound as long as nothing reads it.
            let may_be_unbound =
                variable.mode() == Modes::UBO && module.as_array(variable.ty()).is_some();
            (Modes::INPUT | Modes::UBO | Modes::PUSH_CONSTANT).contains(variable.mode())
                && !changes
                && !may_be_unbound
        }
        Op::DerefStruct(_) => is_always_readable(code, code.arg(address, 0)),
        Op::DerefArray => {
            let (parent, index) = (code.arg(address, 0), module.as_u32(code.arg(address, 1)));
            index.is_some()
                && index < module.part_count(code.pointee(parent))
                && is_always_readable(code, parent)
        }
        _ => false,
    }
}
