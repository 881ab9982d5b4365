//! `sink`: a load of memory that nothing writes moves into the branch that uses it.
//!
//! ```text
//! %0 = load_deref @uniform    =>    if %c {
//! if %c {                               %0 = load_deref @uniform
//!     store_deref @out, %0              store_deref @out, %0
//! }                                 }
//! ```

use rnir_ir::analysis::{AccessQualifiers, is_constant_memory};
use rnir_ir::{Builder, LabelKind, Modes, Module, Op, Value};

use crate::lower::placement::sink_where;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "sink",
    "Moves loads of uniforms into the branches that use them",
    |module, _| Ok(sink(module)),
)];

/// Moves each load from a uniform buffer, push constants or a descriptor, and its address, to the
/// innermost arm or case that holds all its uses. Nothing moves into a loop.
pub fn sink(module: &mut Module) -> bool {
    let mut qualifiers = AccessQualifiers::default();
    sink_where(module, |b, inst| can_sink(b, inst, &mut qualifiers))
}

fn can_sink(b: &Builder, inst: Value, qualifiers: &mut AccessQualifiers) -> bool {
    // The test that ends a `do`-`while` must stay free of loads.
    let is_in_test =
        b.region_of(inst).is_some_and(|it| b.label_kind(it.label()) == LabelKind::Continue);
    if is_in_test || !matches!(b.op(inst), Op::LOAD | Op::DerefStruct(_) | Op::DerefArray) {
        return false;
    }
    let (address, module) = (b.arg(inst, 0), b.module());
    (Modes::UBO | Modes::UNIFORM | Modes::PUSH_CONSTANT).contains(b.modes(address))
        && b.deref_root(address).as_var().is_some_and(|var| {
            is_constant_memory(module, var) && qualifiers.of_variable(module, var).is_empty()
        })
}
