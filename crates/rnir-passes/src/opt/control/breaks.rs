//! A construct that only exists to be broken out of goes, if nested `if`s can do the same.
//!
//! ```text
//! %x = switch 0 { default: if %c { A; break(%a) }  B; break(%b) }
//!     =>  %x = if %c { A; jump(%a) } else { B; jump(%b) }
//! ```
//!
//! Inlining leaves such a switch, or a loop that runs once, around early returns. No code is copied.

use rnir_ir::{Anchor, Builder, Cursor, Flags, Label, Op, Region, Step, Type, Value};

use crate::opt::tree::{self, Values};

/// Each break nests what follows it one level deeper.
const MAX_BREAKS: usize = 16;

/// `room` is the number of levels that may still be nested where the construct is. `deepest` keeps
/// the depth of the whole function for one sweep: no construct grows deeper before its own visit.
pub(in crate::opt) fn unwrap(
    b: &mut Builder,
    construct: Value,
    room: u32,
    deepest: &mut Option<u32>,
) -> bool {
    let region = match (b.op(construct), b.regions(construct)) {
        (Op::Switch(_), &[only]) => only,
        (Op::Loop(_), &[body, latch]) if b.jumps(latch.label()).is_empty() && b.is_bare(latch) => {
            body
        }
        _ => return false,
    };
    let exit = b.exit(construct);
    let Some(holders) = holders(b, construct) else { return false };
    let nest = Nest { exit, holders };
    if !nest.holders.is_empty() {
        let fits = |depth| depth + b.jumps(exit).len() as u32 <= room;
        let can_nest = nest.is_possible(b, region, false)
            && (fits(*deepest.get_or_insert_with(|| depth(b, b.root()))) || fits(depth(b, region)));
        if !can_nest {
            return false;
        }
        nest.apply(b, region);
    }
    // A continue region keeps its last jump, and takes no other but its one conditional break.
    let end = b.op(b.terminator(region));
    if tree::is_in_continue_region(b, construct) && end != Op::Jump(exit) && end != Op::Unreachable
    {
        return !nest.holders.is_empty();
    }
    tree::dissolve(b, construct, region);
    true
}

/// The constructs between the breaks and what they leave, if all are `if`s and there are few.
fn holders(b: &Builder, construct: Value) -> Option<Values> {
    let (breaks, mut holders) = (b.jumps(b.exit(construct)), Values::new());
    if breaks.len() > MAX_BREAKS {
        return None;
    }
    for &jump in breaks {
        let around = b.ancestors(b.region_of(jump)?).filter_map(|region| b.owner(region.label()));
        for holder in around.take_while(|&holder| holder != construct) {
            if !matches!(b.op(holder), Op::If(_)) || holders.len() > 4 * MAX_BREAKS {
                return None;
            }
            if !holders.contains(&holder) {
                holders.push(holder);
            }
        }
    }
    Some(holders)
}

fn depth(b: &Builder, region: Region) -> u32 {
    let levels = b.steps(region).scan(0u32, |level, step| {
        match step {
            Step::Enter(_) => *level += 1,
            Step::Leave(_) => *level -= 1,
            _ => {}
        }
        Some(*level)
    });
    levels.max().unwrap_or(0)
}

struct Nest {
    exit: Label,
    holders: Values,
}

impl Nest {
    /// Whether what follows each holder has one way in, or is only a break. `ends_in_break` says
    /// so of what follows the region's own `if`.
    fn is_possible(&self, b: &Builder, region: Region, ends_in_break: bool) -> bool {
        let own_exit = b.owner(region.label()).map(|owner| Op::Jump(b.exit(owner)));
        self.holders.iter().filter(|&&holder| b.region_of(holder) == Some(region)).all(|&holder| {
            let next = b.next(holder).map(|next| b.op(next));
            let only_breaks =
                next == Some(Op::Jump(self.exit)) || next == own_exit && ends_in_break;
            (only_breaks || b.jumps(b.exit(holder)).len() == 1)
                && b.regions(holder).iter().all(|&arm| self.is_possible(b, arm, only_breaks))
        })
    }

    /// Leaves no break in a region but its terminator.
    fn apply(&self, b: &mut Builder, region: Region) {
        let Some(holder) = b.instructions(region).find(|inst| self.holders.contains(inst)) else {
            return;
        };
        let (join, rest) =
            (b.exit(holder), b.next(holder).expect("a terminator follows a construct"));
        if let [only] = *b.jumps(join) {
            tree::bind_phis_to_jump(b, only);
            tree::move_rest(b, rest, Cursor::Before(only));
            b.remove(only);
        } else {
            for jump in Values::from_slice(b.jumps(join)) {
                let on_this_path = |arg| {
                    if b.op(arg) == Op::Phi(join) { b.arg(jump, b.phi_position(arg)) } else { arg }
                };
                let args: Values = b.args(rest).map(on_this_path).collect();
                b.rewrite(jump, Op::Jump(self.exit), &args);
            }
            b.remove(rest);
            // The paths that break now pass here too.
            let mut records = b.take_records(Anchor::After(holder));
            records.iter_mut().for_each(|record| record.rename(None));
            b.add_records(Anchor::After(holder), records);
            b.retain_phis(join, |_, _| false);
        }
        for arm in b.region_pair(holder) {
            self.apply(b, arm);
            let end = b.terminator(arm);
            if b.op(end) == Op::Jump(self.exit) {
                let args: Values = b.args(end).collect();
                b.rewrite(end, Op::Jump(join), &args);
            }
        }
        let phis: Values = Values::from_slice(b.phis(self.exit))
            .into_iter()
            .map(|phi| {
                let (ty, flags) = (b.ty(phi), b.flags(phi));
                let inner = b.push_phi(join, ty, None);
                b.set_flags(inner, flags);
                inner
            })
            .collect();
        b.append(region, Op::Jump(self.exit), Type::VOID, Flags::empty(), &phis);
    }
}
