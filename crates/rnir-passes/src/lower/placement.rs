//! `opt-sink`, `move-to-use` and `gcm`: instructions move to where their results are wanted, which
//! shortens their lives and spares the paths that do not want them.
//!
//! ```text
//! %0 = fmul %a, %b                =>  if %c {
//! if %c {                                 %0 = fmul %a, %b
//!     store_deref @out, %0                store_deref @out, %0
//! ```
//!
//! Only what reads no changing memory and needs no other invocation moves, so derivatives and
//! implicit levels of detail stay. Nothing moves into a loop.

use rnir_ir::analysis::ancestor_in;
use rnir_ir::spv::BuiltIn;
use rnir_ir::{Builder, Code, Cursor, Effects, Index, LabelKind, Module, Region, Value, ValueMap};
use smallvec::SmallVec;

use super::support::is_in_continue;
use crate::opt::loops::licm;
use crate::pass::{PassInfo, PassOption};

const ALL: PassOption =
    PassOption::flag("all", "Also what may keep more values alive than it frees");

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "opt-sink",
        "Moves instructions into the branch that uses them",
        |module, context| {
            Ok(opt_sink(module, |code, inst| {
                context.settings.flag("all") || is_cheap_to_move(code, inst)
            }))
        },
    )
    .with_options(&[ALL]),
    PassInfo::new(
        "move-to-use",
        "Moves instructions to just before their first use",
        |module, it| {
            Ok(move_to_use(module, |code, inst| {
                it.settings.flag("all") || is_cheap_to_move(code, inst)
            }))
        },
    )
    .with_options(&[ALL]),
    PassInfo::new("gcm", "Moves instructions out of loops and into branches", |module, _| {
        Ok(gcm(module))
    }),
];

/// Whether moving it down keeps no more values alive, or it is a comparison, whose result is dear.
fn is_cheap_to_move(code: Code, inst: Value) -> bool {
    code.args(inst).filter(|arg| arg.is_instruction()).count() <= 1 || code.ty(inst).bits() == 1
}

fn is_movable(b: &Builder, inst: Value) -> bool {
    // These two change when the invocation is demoted or reports a hit.
    let changes = [BuiltIn::HELPER_INVOCATION, BuiltIn::RAY_TMAX_KHR]
        .contains(&BuiltIn(b.index(inst, Index::BuiltIn)));
    // Nothing guarded may pass the conditional break of a continue region.
    let effects = b.effects(inst);
    let is_free =
        effects.is_empty() || effects == Effects::GUARDED && !is_in_continue(b.code(), inst);
    b.region_of(inst).is_some() && !changes && is_free
}

/// Global code motion: out of each loop that an instruction does not depend on, and then as deep
/// into branches as its uses allow.
pub fn gcm(module: &mut Module) -> bool {
    licm(module) | opt_sink(module, |_, _| true)
}

/// Moves each instruction that `filter` picks to the innermost arm or case that holds all its uses.
pub fn opt_sink(module: &mut Module, filter: impl Fn(Code, Value) -> bool) -> bool {
    sink_where(module, |b, inst| is_movable(b, inst) && filter(b.code(), inst))
}

/// As [`opt_sink`], where `can_move` alone answers for an instruction's effects.
pub(crate) fn sink_where(
    module: &mut Module,
    mut can_move: impl FnMut(&Builder, Value) -> bool,
) -> bool {
    module.for_each_body(|b| {
        // The regions that hold all the uses seen so far, from the root in.
        let mut around = ValueMap::<Option<SmallVec<[Region; 4]>>>::new();
        let mut progress = false;
        for inst in b.walk(b.root()).collect::<Vec<_>>().into_iter().rev() {
            let path_of = |b: &Builder| {
                let mut path: SmallVec<[Region; 4]> =
                    b.region_of(inst).into_iter().flat_map(|it| b.ancestors(it)).collect();
                path.reverse();
                path
            };
            let mut path = path_of(b);
            let is_branch =
                |it: &&Region| matches!(b.label_kind(it.label()), LabelKind::Arm | LabelKind::Case);
            let deeper = around[inst].take().and_then(|uses| {
                uses.iter().skip(path.len()).take_while(is_branch).last().copied()
            });
            if let Some(region) = deeper.filter(|_| can_move(b, inst)) {
                b.insert(inst, Cursor::Start(region));
                (path, progress) = (path_of(b), true);
            }
            for arg in used_by(b, inst) {
                let known = around[arg].get_or_insert_with(|| path.clone());
                let common = known.iter().zip(&path).take_while(|(x, y)| x == y).count();
                known.truncate(common);
            }
        }
        progress
    })
}

/// The instructions that one uses, with those that the phis of a construct take on entry.
fn used_by(b: &Builder, inst: Value) -> SmallVec<[Value; 4]> {
    let phis = b.regions(inst).iter().flat_map(|region| b.phis(region.label()));
    let args = b.args(inst).chain(phis.flat_map(|&phi| b.args(phi)));
    args.filter(|arg| arg.is_instruction()).collect()
}

/// Moves each instruction that `filter` picks down its region, to just before the first that uses it.
pub fn move_to_use(module: &mut Module, filter: impl Fn(Code, Value) -> bool) -> bool {
    module.for_each_body(|b| {
        let before: Vec<Value> = b.walk(b.root()).collect();
        let mut is_placed = ValueMap::<bool>::new();
        let moves = |b: &Builder, inst| is_movable(b, inst) && filter(b.code(), inst);
        let mut is_used = ValueMap::<bool>::new();
        before.iter().flat_map(|&inst| used_by(b, inst)).for_each(|arg| is_used[arg] = true);
        // What moves follows its users, so only those that stay pull their sources to them.
        for &user in &before {
            if is_used[user] && moves(b, user) {
                continue;
            }
            let mut pending: Vec<(Value, bool)> =
                used_by(b, user).into_iter().rev().map(|it| (it, false)).collect();
            while let Some((inst, has_sources)) = pending.pop() {
                if has_sources {
                    let anchor = ancestor_in(b, user, b.region_of(inst).expect("it is movable"));
                    b.insert(inst, Cursor::Before(anchor));
                } else if moves(b, inst) && !std::mem::replace(&mut is_placed[inst], true) {
                    pending.push((inst, true));
                    pending.extend(used_by(b, inst).into_iter().rev().map(|it| (it, false)));
                }
            }
        }
        !b.walk(b.root()).eq(before)
    })
}
