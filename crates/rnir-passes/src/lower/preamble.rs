//! `make-preamble`: what is the same for a whole draw or dispatch is computed once, before it.
//!
//! ```text
//! %0 = load_push_constant 0       =>  fn @preamble() {
//! %1 = frcp %0                            %0 = load_push_constant 0
//! %2 = fmul %x, %1                        %1 = frcp %0
//!                                         store_preamble %1
//!                                     }
//!                                     %1 = load_preamble
//!                                     %2 = fmul %x, %1
//! ```
//!
//! It works on what `lower-explicit-io` leaves. What is not safe to run needlessly, such as a load
//! from a uniform buffer, moves only from before the entry point's first control flow.

use rnir_ir::{
    AluOp, Builder, Cursor, Effects, Flags, Function, FunctionId, Index, Intrinsic, Module, Op,
    Type, Value, ValueMap,
};

use super::support::remove_unused;
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("make-preamble", "Moves uniform work into a preamble", |module, context| {
        Ok(make_preamble(module, context.settings.number("words").unwrap_or_default()))
    })
    .with_options(&[PassOption::number("words", "The room for its results").or("64")])
    .leaving_spirv()];

/// Gives each entry point without a preamble one that keeps up to so many `words` for it. The
/// values that save the most work for their size go first. A `base` counts words.
pub fn make_preamble(module: &mut Module, words: u32) -> bool {
    let mut progress = false;
    for function in module.entry_points.iter().map(|entry| entry.function).collect::<Vec<_>>() {
        let declared = module.function(function);
        if declared.preamble.is_none() && declared.body.is_some() {
            progress |= split(module, function, words);
        }
    }
    progress
}

fn words_of(ty: Type) -> u32 {
    ty.components() * ty.bits().div_ceil(32)
}

/// For each uniform instruction, about how many operations it and its sources are.
fn uniform_work(b: &Builder) -> ValueMap<Option<u32>> {
    use Intrinsic::*;
    let (mut work, mut always_runs) = (ValueMap::<Option<u32>>::new(), true);
    for inst in b.walk(b.root()) {
        let (op, effects) = (b.op(inst), b.effects(inst));
        always_runs &= effects.is_removable() || op.intrinsic().is_some_and(|it| it != TerminateIf);
        let own = match op {
            Op::Alu(AluOp::Mov | AluOp::Vec, _)
            | Op::Intrinsic(ResourceIndex | LoadPushConstant, _) => 0,
            Op::Alu(..) | Op::Intrinsic(LoadUbo | LoadConstant, _) => 1,
            _ => continue,
        };
        let is_fixed = op.intrinsic() == Some(LoadPushConstant) && b.arg(inst, 0).is_constant();
        let may_wrap = !b.flags(inst).intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
        let is_safe = effects.is_empty() && may_wrap || is_fixed;
        if b.ty(inst).is_numeric()
            && (effects - Effects::GUARDED).is_empty()
            && (is_safe || always_runs)
        {
            let of = |arg: Value| if arg.is_constant() { Some(0) } else { work[arg] };
            work[inst] =
                b.args(inst).try_fold(own, |sum: u32, arg| Some(sum.saturating_add(of(arg)?)));
        }
    }
    work
}

fn split(module: &mut Module, function: FunctionId, mut room: u32) -> bool {
    let mut b = module.build(function);
    let (work, mut is_wanted) = (uniform_work(&b), ValueMap::<bool>::new());
    for user in b.definitions().filter(|&user| work[user].is_none()) {
        b.args(user).filter(|arg| arg.is_instruction()).for_each(|arg| is_wanted[arg] = true);
    }
    let all: Vec<Value> = b.walk(b.root()).collect();
    let is_handle = |inst| b.op(inst).intrinsic() == Some(Intrinsic::ResourceIndex);
    let pays = |&inst: &Value| is_wanted[inst] && work[inst] > Some(0) && !is_handle(inst);
    let mut kept: Vec<Value> = all.iter().copied().filter(pays).collect();
    kept.sort_by_key(|&inst| std::cmp::Reverse(work[inst].unwrap_or(0) / words_of(b.ty(inst))));
    let (mut bases, mut next) = (ValueMap::<Option<u32>>::new(), 0);
    kept.retain(|&inst| {
        let words = words_of(b.ty(inst));
        let fits = words <= room;
        if fits {
            (bases[inst], next, room) = (Some(next), next + words, room - words);
        }
        fits
    });
    if kept.is_empty() {
        return false;
    }
    let uniform = all.iter().filter(|&&inst| work[inst].is_some());
    let copied: Vec<_> = uniform
        .map(|&it| (it, b.op(it), b.ty(it), b.flags(it), b.args(it).collect::<Vec<_>>()))
        .collect();
    for &inst in &kept {
        b.cursor = Cursor::Before(inst);
        let base = [(Index::Base, bases[inst].unwrap_or(0))];
        let loaded = b.intrinsic(Intrinsic::LoadPreamble, b.ty(inst), &[], &base);
        b.replace_and_remove(inst, loaded);
    }
    remove_unused(&mut b, |_, inst| work[inst].is_some());
    drop(b);

    let preamble = module.add_function(Function::new([], Type::VOID));
    module.function_mut(preamble).name = Some(module.intern_name("preamble"));
    module.function_mut(function).preamble = Some(preamble);
    let (mut b, mut copies) = (module.build(preamble), ValueMap::<Option<Value>>::new());
    for (inst, op, ty, flags, args) in copied {
        let args: Vec<_> = args.into_iter().map(|arg| copies[arg].unwrap_or(arg)).collect();
        let copy = b.emit(op, ty, flags, &args);
        copies[inst] = Some(copy);
        if let Some(base) = bases[inst] {
            b.intrinsic(Intrinsic::StorePreamble, Type::VOID, &[copy], &[(Index::Base, base)]);
        }
    }
    remove_unused(&mut b, |_, _| true);
    true
}
