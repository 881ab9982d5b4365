//! Code moves out of an `if` whose other arm leaves.
//!
//! ```text
//! %x = if %c { break } else { ...; jump(%y) }    =>    if %c { break }
//!                                                      ...          (%x is %y)
//! ```
//!
//! Its values are then visible to all that follows, and the writer needs no merge for the branch.

use rnir_ir::{Builder, Cursor, Flags, Op, Type, Value};

use crate::opt::tree;

pub(in crate::opt) fn hoist_continuing_arm(b: &mut Builder, branch: Value) -> bool {
    let exit = b.exit(branch);
    match *b.jumps(exit) {
        [only] => {
            let arm = b.region_of(only).expect("a listed jump is in a region");
            if b.is_bare(arm) && b.phis(exit).is_empty() {
                return false;
            }
            tree::move_contents(b, arm, Cursor::After(branch));
            tree::bind_phis_to_jump(b, only);
            true
        }
        // Neither arm comes back, so one can take the place of the unreachable code after them.
        [] if !tree::is_in_continue_region(b, branch) => {
            let [then, otherwise] = b.region_pair(branch);
            let arm = if b.is_bare(otherwise) && !b.is_bare(then) { then } else { otherwise };
            b.remove_after(branch);
            b.retain_phis(exit, |_, _| false);
            if let Some(first) = b.first(arm) {
                tree::move_rest(b, first, Cursor::After(branch));
            }
            b.append(arm, Op::Jump(exit), Type::VOID, Flags::empty(), &[]);
            true
        }
        _ => false,
    }
}
