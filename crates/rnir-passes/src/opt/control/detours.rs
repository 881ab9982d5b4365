//! A jump or a return that may not leave a construct directly breaks out of it with a flag instead.
//!
//! ```text
//! switch %s { case 1: break(%a) }    =>    %flag, %x = switch %s { case 1: break_switch(true, %a) }
//!                                          if %flag { break(%x) }
//! ```
//!
//! No flag is needed where the construct is followed by the same jump.

use std::ops::Range;

use rnir_ir::spv::Decoration;
use rnir_ir::{Builder, Cursor, Flags, Label, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::opt::tree::{self, Values};

/// The phis at a construct's exit that serve one destination.
struct Detour {
    flag: Option<usize>,
    values: Range<usize>,
}

/// The detours of one function. Terminators must take them in tree order, and their destinations
/// must gain no phis meanwhile.
#[derive(Default)]
pub(crate) struct Detours {
    by_exit: FxHashMap<(Label, Op), Detour>,
    flags: FxHashSet<Value>,
}

impl Detours {
    /// Turns a jump or return into a break of `construct`. The first for its destination gives the
    /// terminator that now goes on from there, if one had to be made.
    pub fn take(&mut self, b: &mut Builder, terminator: Value, construct: Value) -> Option<Value> {
        let (exit, destination) = (b.exit(construct), b.op(terminator));
        let mut onward = None;
        let detour = self.by_exit.entry((exit, destination)).or_insert_with(|| {
            let next = b.next(construct).filter(|&next| b.op(next) == destination);
            if let Some(next) = next {
                return share_terminator(b, exit, next);
            }
            let (detour, terminator) = leave_if_flagged(b, construct, destination);
            self.flags.extend(detour.flag.map(|position| b.phis(exit)[position]));
            onward = Some(terminator);
            detour
        });
        let mut args = tree::undefs_for(b, exit);
        for (position, arg) in args.iter_mut().enumerate() {
            if self.flags.contains(&b.phis(exit)[position]) {
                *arg = b.module_mut().const_bool(detour.flag == Some(position));
            }
        }
        detour.values.clone().zip(b.args(terminator)).for_each(|(at, value)| args[at] = value);
        b.rewrite(terminator, Op::Jump(exit), &args);
        onward
    }
}

/// The type and the flags for a phi of each value that a jump or return carries.
pub(in crate::opt) fn carried(b: &Builder, destination: Op) -> SmallVec<[(Type, Flags); 4]> {
    if let Op::Jump(label) = destination {
        return b.phis(label).iter().map(|&phi| (b.ty(phi), b.flags(phi))).collect();
    }
    let function = b.module().function(b.function());
    let mut flags = Flags::empty();
    flags.set(
        Flags::RELAXED_PRECISION,
        function.annotations.iter().any(|it| it.decoration == Decoration::RELAXED_PRECISION),
    );
    (!function.result.is_void()).then_some((function.result, flags)).into_iter().collect()
}

/// Makes the terminator after a construct take all its values from new phis.
fn share_terminator(b: &mut Builder, exit: Label, terminator: Value) -> Detour {
    let start = b.phis(exit).len();
    for (position, (ty, flags)) in carried(b, b.op(terminator)).into_iter().enumerate() {
        let value = b.arg(terminator, position);
        let phi = b.add_phi(exit, ty, None, |body, jump| {
            let is_own = body.op(value) == Op::Phi(exit);
            if is_own { body.arg(jump, body.phi_position(value)) } else { value }
        });
        b.set_flags(phi, flags);
        b.set_arg(terminator, position, phi);
    }
    Detour { flag: None, values: start..b.phis(exit).len() }
}

/// Adds a flag and values to a construct's exit, and after it a terminator for when the flag is set.
fn leave_if_flagged(b: &mut Builder, construct: Value, destination: Op) -> (Detour, Value) {
    let exit = b.exit(construct);
    let (start, no) = (b.phis(exit).len(), b.module_mut().const_bool(false));
    let flag = b.add_phi(exit, Type::BOOL, None, |_, _| no);
    let mut values = Values::new();
    for (ty, flags) in carried(b, destination) {
        let undef = b.undef(ty);
        let phi = b.add_phi(exit, ty, None, |_, _| undef);
        b.set_flags(phi, flags);
        values.push(phi);
    }
    let test = b.create_if(flag);
    b.cursor = Cursor::After(construct);
    b.place(test);
    let ([leave, stay], onward) = (b.region_pair(test), b.exit(test));
    b.append(stay, Op::Jump(onward), Type::VOID, Flags::empty(), &[]);
    let terminator = b.append(leave, destination, Type::VOID, Flags::empty(), &values);
    (Detour { flag: Some(start), values: start + 1..b.phis(exit).len() }, terminator)
}
