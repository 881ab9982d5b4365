//! Gives a function one return, at its end, so that its body can stand in for a call.
//!
//! What follows the first early return goes into a switch with only a default, which the returns
//! break out of. A break cannot leave two switches, so a return inside one needs a loop that runs
//! once instead. No break leaves two loops: a return in a loop breaks with a flag, which is tested
//! after it.

use rnir_ir::{Builder, Cursor, Flags, Label, LabelKind, Op, Region, Type, Value};
use rustc_hash::FxHashMap;

use crate::opt::tree;

pub(super) fn merge_returns(b: &mut Builder) {
    let result = b.module().function(b.function()).result;
    let returns = hoist_out_of_loops(b, result);
    let root = b.root();
    let first =
        returns.first().map_or(b.terminator(root), |&first| tree::ancestor_in(b, first, root));
    let is_in_switch = |&inst: &Value| innermost(b, inst, LabelKind::Case).is_some();
    let (wrapper, region) = if returns.iter().any(is_in_switch) {
        let wrapper = b.create_loop();
        let [body, never] = b.region_pair(wrapper);
        b.append(never, Op::Jump(body.label()), Type::VOID, Flags::empty(), &[]);
        (wrapper, body)
    } else {
        let selector = b.module_mut().const_u32(0);
        let wrapper = b.create_switch(selector);
        (wrapper, b.add_case(wrapper, &[], true))
    };
    b.cursor = Cursor::Before(first);
    b.place(wrapper);
    tree::move_rest(b, first, Cursor::Start(region));

    let exit = b.exit(wrapper);
    for inst in returns {
        let value = b.args(inst).next();
        b.rewrite(inst, Op::Jump(exit), value.as_slice());
    }
    let value = (!result.is_void()).then(|| b.push_phi(exit, result, None));
    b.emit(Op::Return, Type::VOID, Flags::empty(), value.as_slice());
}

/// Leaves no return inside a loop, and lists the returns that there are then, first one first.
fn hoist_out_of_loops(b: &mut Builder, result: Type) -> Vec<Value> {
    let original: Vec<_> = b.walk(b.root()).filter(|&inst| b.op(inst) == Op::Return).collect();
    let (mut outside, mut phis_before) = (Vec::new(), FxHashMap::<Label, usize>::default());
    for inst in original {
        let mut next = Some(inst);
        while let Some(inst) = next.take() {
            let Some(looping) =
                innermost(b, inst, LabelKind::Body).and_then(|body| b.owner(body.label()))
            else {
                outside.push(inst);
                break;
            };
            let exit = b.exit(looping);
            let before = *phis_before.entry(exit).or_insert_with(|| {
                let before = b.phis(exit).len();
                next = Some(return_after(b, looping, result));
                before
            });
            let mut args = tree::undefs_for(b, exit);
            args[before] = b.module_mut().const_bool(true);
            if let Some(value) = b.args(inst).next() {
                args[before + 1] = value;
            }
            b.rewrite(inst, Op::Jump(exit), &args);
        }
    }
    outside
}

/// Adds a flag and a result to a loop's exit, and a return after it if the flag is set.
fn return_after(b: &mut Builder, looping: Value, result: Type) -> Value {
    let exit = b.exit(looping);
    let no = b.module_mut().const_bool(false);
    let flag = b.add_phi(exit, Type::BOOL, None, |_, _| no);
    let value = (!result.is_void()).then(|| {
        let undef = b.undef(result);
        b.add_phi(exit, result, None, |_, _| undef)
    });
    let test = b.create_if(flag);
    b.cursor = Cursor::After(looping);
    b.place(test);
    let ([leave, stay], onward) = (b.region_pair(test), b.exit(test));
    b.append(stay, Op::Jump(onward), Type::VOID, Flags::empty(), &[]);
    b.append(leave, Op::Return, Type::VOID, Flags::empty(), value.as_slice())
}

fn innermost(b: &Builder, inst: Value, kind: LabelKind) -> Option<Region> {
    b.ancestors(b.region_of(inst)?).find(|region| b.label_kind(region.label()) == kind)
}
