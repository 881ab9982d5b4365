//! `dce`: removes what no effect depends on, down to single components, members and phis.
//!
//! ```text
//! %v = fmul %a, %b                    %v = fmul %a.xy, %b.xy
//! %u = fadd %v, %c              =>    store_deref @out, %v
//! store_deref @out, %v.xy
//! ```
//!
//! A construct goes when nothing in it or from it is needed, and a store when its variable is local
//! and never read.

mod globals;
mod liveness;
mod narrow;

pub(super) use globals::Globals;
pub use globals::remove_dead_variables;
use liveness::Liveness;
use rnir_ir::{Builder, Module, Op, Value, ValueMap};

use super::tree;

/// Removes dead instructions, constructs, phis, components, members, stores and locals.
pub fn dce(module: &mut Module) -> bool {
    let mut dead = DeadCode::default();
    dead.prepare(module);
    module.for_each_body(|b| dead.run(b, &mut ValueMap::new()))
}

#[derive(Debug, Default)]
pub(super) struct DeadCode {
    liveness: Liveness,
    labels: Vec<rnir_ir::Label>,
    narrowed: ValueMap<u16>,
}

impl DeadCode {
    /// Gets ready for the functions of a module.
    pub fn prepare(&mut self, module: &Module) {
        self.liveness.prepare(module);
    }

    /// Cleans one function, and leaves its use counts in `uses`.
    pub fn run(&mut self, b: &mut Builder, uses: &mut ValueMap<u32>) -> bool {
        self.liveness.run(b, uses);
        let live = &self.liveness;
        let mut progress = false;
        for inst in b.ids() {
            if b.region_of(inst).is_none() {
                continue;
            }
            if !live.is_live(inst) {
                // A terminator goes only with its construct.
                if !b.op(inst).is_terminator() {
                    b.remove(inst);
                    progress = true;
                }
            } else if b.op(inst).exit().is_some() {
                self.labels.extend(tree::labels(b, inst));
            }
        }
        for label in self.labels.drain(..) {
            progress |= b.retain_phis(label, |_, phi| live.is_live(phi));
        }
        let locals = b.locals().len();
        b.locals_mut().retain(|&var| live.is_variable_live(var));
        progress |= b.locals().len() != locals;
        for &value in live.partial() {
            progress |= drop_dead_members(b, live, value);
        }
        progress | narrow::narrow(b, live, &mut self.narrowed)
    }
}

/// Takes from an aggregate the members that nothing reads, so that what computed them can go.
fn drop_dead_members(b: &mut Builder, live: &Liveness, value: Value) -> bool {
    match b.op(value) {
        Op::Insert(index) if !live.needs_part(value, index) => {
            let whole = b.arg(value, 0);
            b.replace_and_remove(value, whole);
            true
        }
        Op::Insert(_)
            if b.arg(value, 0).is_instruction() && !live.is_live(b.stored_args(value)[0]) =>
        {
            undefine(b, value, 0)
        }
        Op::Construct => (0..b.arg_count(value)).fold(false, |progress, index| {
            let is_dead =
                b.arg(value, index).is_instruction() && !live.needs_part(value, index as u32);
            progress | (is_dead && undefine(b, value, index))
        }),
        Op::LOAD => narrow::split_load(b, live, value),
        _ => false,
    }
}

fn undefine(b: &mut Builder, inst: Value, position: usize) -> bool {
    let ty = b.ty(b.arg(inst, position));
    let undef = b.undef(ty);
    b.set_arg(inst, position, undef);
    true
}
