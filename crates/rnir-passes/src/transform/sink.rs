//! `sink`: a load of memory that nothing writes moves into the branch that uses it.
//!
//! ```text
//! %0 = load_deref @uniform    =>    if %c {
//! if %c {                               %0 = load_deref @uniform
//!     store_deref @out, %0              store_deref @out, %0
//! }                                 }
//! ```

use rnir_ir::analysis::{AccessQualifiers, is_constant_memory};
use rnir_ir::{Body, Builder, Cursor, LabelKind, Modes, Module, Op, Region, Value, ValueMap};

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
    module.for_each_body(|b| {
        // The innermost region that holds all uses of a value. Users come first, so they have moved.
        let (mut wanted, mut progress) = (ValueMap::<Option<Region>>::new(), false);
        for inst in b.definitions().collect::<Vec<_>>().into_iter().rev() {
            if let Some(target) = wanted[inst].filter(|_| can_sink(b, inst, &mut qualifiers)) {
                progress |= move_towards(b, inst, target);
            }
            let place = if let Op::Phi(label) = b.op(inst) { b.owner(label) } else { Some(inst) };
            let Some(region) = place.and_then(|place| b.region_of(place)) else { continue };
            for arg in b.args(inst).filter(|arg| arg.is_instruction()) {
                wanted[arg] = Some(wanted[arg].map_or(region, |it| common_ancestor(b, it, region)));
            }
        }
        progress
    })
}

fn can_sink(b: &Builder, inst: Value, qualifiers: &mut AccessQualifiers) -> bool {
    if !matches!(b.op(inst), Op::LOAD | Op::DerefStruct(_) | Op::DerefArray) {
        return false;
    }
    let (address, module) = (b.arg(inst, 0), b.module());
    (Modes::UBO | Modes::UNIFORM | Modes::PUSH_CONSTANT).contains(b.modes(address))
        && b.deref_root(address).as_var().is_some_and(|var| {
            is_constant_memory(module, var) && qualifiers.of_variable(module, var).is_empty()
        })
}

fn common_ancestor(body: &Body, a: Region, b: Region) -> Region {
    if a == b {
        return a;
    }
    let [a, b] = [a, b].map(|region| body.ancestors(region).collect::<Vec<_>>());
    let shared = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b);
    shared.last().map_or(body.root(), |(&region, _)| region)
}

fn move_towards(b: &mut Builder, inst: Value, target: Region) -> bool {
    let home = b.region_of(inst);
    let is_loop = |kind| matches!(kind, LabelKind::Body | LabelKind::Continue);
    // The test that ends a `do`-`while` must stay free of loads.
    if home.is_none_or(|home| b.label_kind(home.label()) == LabelKind::Continue) {
        return false;
    }
    let way: Vec<Region> = b.ancestors(target).take_while(|&it| Some(it) != home).collect();
    let outside_loops = way.iter().rev().take_while(|it| !is_loop(b.label_kind(it.label())));
    outside_loops.last().copied().map(|region| b.insert(inst, Cursor::Start(region))).is_some()
}
