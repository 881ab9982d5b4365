//! A small `if` without effects becomes selects.
//!
//! ```text
//! %x = if %c { %n = fneg %a; jump(%n) } else { jump(%a) }    =>    %n = fneg %a
//!                                                                  %x = bcsel %c, %n, %a
//! ```

use rnir_ir::analysis::{Features, can_speculate};
use rnir_ir::{AluOp, Builder, ControlHint, Cursor, Flags, Module, Op, Src, Swizzle, Value};

use crate::opt::tree;

/// The scalar operations in both arms that may run needlessly, to save a branch.
const MAX_SPECULATED: u32 = 6;
/// The scalar selects that may take the place of one branch.
const MAX_SELECTED: u32 = 1;
/// Both of those, where the author asked for it.
const MAX_WHEN_ASKED: u32 = 256;

pub(in crate::opt) fn is_worthwhile(b: &Builder, branch: Value, features: &Features) -> bool {
    is_within(b, branch, features, (MAX_SPECULATED, MAX_SELECTED))
}

/// Turns each `if` into selects whose arms are safe to run and have at most `limit` scalar
/// operations together, and whose phis have at most as many components.
pub fn peephole_select_within(module: &mut Module, limit: u32) -> bool {
    let features = Features::of(module);
    module.for_each_body(|b| {
        let is_if = |&inst: &Value| matches!(b.op(inst), Op::If(_));
        let (branches, mut progress) = (b.walk(b.root()).filter(is_if).collect::<Vec<_>>(), false);
        for branch in branches.into_iter().rev() {
            if is_within(b, branch, &features, (limit, limit)) {
                flatten(b, branch);
                progress = true;
            }
        }
        progress
    })
}

#[inline]
fn is_within(b: &Builder, branch: Value, features: &Features, limits: (u32, u32)) -> bool {
    let exit = b.exit(branch);
    let (max_speculated, max_selected) = match b.hint(branch) {
        ControlHint::Avoid => return false,
        ControlHint::Prefer => (MAX_WHEN_ASKED, MAX_WHEN_ASKED),
        ControlHint::None => limits,
    };
    let types = || b.phis(exit).iter().map(|&phi| b.ty(phi));
    if b.jumps(exit).len() != 2
        || !types().all(|ty| ty.is_numeric() && features.can_compute(ty))
        || types().map(|ty| ty.components()).sum::<u32>() > max_selected
    {
        return false;
    }
    let mut instructions = b.regions(branch).iter().flat_map(|&arm| b.instructions(arm));
    instructions
        .try_fold(max_speculated, |left, inst| left.checked_sub(speculation_cost(b, inst, branch)?))
        .is_some()
}

/// What running an instruction needlessly costs, if that is safe.
fn speculation_cost(b: &Builder, inst: Value, branch: Value) -> Option<u32> {
    match b.op(inst) {
        Op::Jump(_) => Some(0),
        _ if !can_speculate(b.code(), inst, branch) => None,
        Op::Alu(AluOp::Mov | AluOp::Vec, _) => Some(0),
        Op::Alu(..) => {
            let widest = b.srcs(inst).map(|src| b.module().scalar_count(b.src_type(src))).max();
            widest.max(Some(b.module().scalar_count(b.ty(inst))))
        }
        op => Some(u32::from(op == Op::LOAD)),
    }
}

/// Replaces the `if`, and returns the first of the selects.
pub(in crate::opt) fn flatten(b: &mut Builder, branch: Value) -> Option<Value> {
    let (exit, condition) = (b.exit(branch), b.arg(branch, 0));
    let [then, otherwise] = b.region_pair(branch).map(|arm| {
        b.invalidate_records(arm);
        tree::move_contents(b, arm, Cursor::Before(branch));
        b.terminator(arm)
    });
    b.cursor = Cursor::Before(branch);
    let mut first = None;
    for position in 0..b.phis(exit).len() {
        let phi = b.phis(exit)[position];
        let ty = b.ty(phi);
        let each = Src::new(condition, Swizzle::splat(0, ty.components()));
        let srcs = [each, b.whole(b.arg(then, position)), b.whole(b.arg(otherwise, position))];
        let select = b.alu_with(
            AluOp::Bcsel,
            ty,
            b.flags(phi) | Flags::FLOAT_RESTRICTIONS & restrictions(b, &srcs),
            &srcs,
        );
        b.replace(phi, select);
        first.get_or_insert(select);
    }
    b.remove(branch);
    first
}

/// A phi has no float restrictions of its own, so its select takes those of its sources.
fn restrictions(b: &Builder, srcs: &[Src]) -> Flags {
    srcs.iter().fold(Flags::empty(), |flags, src| flags | b.flags(src.value))
}
