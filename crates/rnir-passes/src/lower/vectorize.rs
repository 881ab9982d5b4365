//! `vectorize`: equal operations on components of the same values become one.
//!
//! ```text
//! f16 %0 = fmul %a.x, 2.0         =>  f16x2 %0 = fmul %a.xy, (2.0, 3.0)
//! f16 %1 = fmul %a.y, 3.0
//! ```
//!
//! The wider instruction stands where the first was, which already saw all its sources.

use rnir_ir::analysis::known_lanes;
use rnir_ir::{AluOp, Builder, Code, Cursor, Flags, Module, Src, Swizzle, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scalarize::origin;
use super::support::lower_bodies;
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("vectorize", "Packs scalar arithmetic into vectors", |module, context| {
        let (target, given) = (module.options, context.settings.number("width"));
        Ok(vectorize(module, |code, inst| {
            let bits = code.args(inst).chain([inst]).map(|it| code.ty(it).bits()).max();
            given.unwrap_or(target.vector_width_at(bits.unwrap_or(32)))
        }))
    })
    .with_options(&[PassOption::number("width", "The most components, if not the target's")])];

/// The opcode, type and marks of a scalar instruction, and the value or constant size of each source.
type Key = (AluOp, Type, Flags, SmallVec<[Result<Value, u32>; 3]>);

/// Packs scalar ALU instructions into vectors of up to as many components as `width` gives, and 4.
pub fn vectorize(module: &mut Module, width: impl Fn(Code, Value) -> u32) -> bool {
    let Ok(progress) = lower_bodies(module, |b| {
        let (mut open, mut progress) = (FxHashMap::<Key, Value>::default(), false);
        for inst in b.walk(b.root()).collect::<Vec<_>>() {
            if !b.effects(inst).is_removable() && b.op(inst).intrinsic().is_none() {
                open = FxHashMap::default();
            }
            let Some(op) = b.op(inst).alu().filter(|&op| is_packable(b, inst, op)) else {
                continue;
            };
            let most = width(b.code(), inst).min(4);
            if most < 2 {
                continue;
            }
            let srcs: SmallVec<[Src; 3]> =
                (0..b.arg_count(inst)).map(|it| origin(b, b.src(inst, it))).collect();
            let kind = |src: &Src| match b.module().as_bits(src.value) {
                Some(_) => Err(b.ty(src.value).bits()),
                None => Ok(src.value),
            };
            let key = (op, b.ty(inst), b.flags(inst), srcs.iter().map(kind).collect());
            // A source may have been packed since, and is then another value.
            let is_current = |b: &mut Builder, earlier: Value| {
                (0..).zip(&srcs).all(|(position, src)| {
                    let theirs = b.src(earlier, position);
                    let theirs = if theirs.swizzle.len() == 1 { origin(b, theirs) } else { theirs };
                    theirs.value == src.value || src.value.is_constant()
                })
            };
            let Some(earlier) = open.remove(&key).filter(|&earlier| is_current(b, earlier)) else {
                open.insert(key, inst);
                continue;
            };
            let wider = extend(b, earlier, inst, &srcs);
            open.extend((b.ty(wider).components() < most).then_some((key, wider)));
            progress = true;
        }
        Ok::<_, std::convert::Infallible>(progress)
    });
    progress
}

fn is_packable(b: &Builder, inst: Value, op: AluOp) -> bool {
    b.ty(inst).is_scalar()
        && op != AluOp::Mov
        && op.is_per_component()
        && (0..b.arg_count(inst)).all(|position| op.operand_is_per_component(position))
}

/// Gives an instruction one more component, in which it does what `scalar` did with `srcs`.
fn extend(b: &mut Builder, earlier: Value, scalar: Value, srcs: &[Src]) -> Value {
    let (count, flags) = (b.ty(earlier).components(), b.flags(earlier));
    let mut wide = SmallVec::<[Src; 3]>::new();
    for (position, &added) in srcs.iter().enumerate() {
        let src = b.src(earlier, position);
        let src = if count == 1 { origin(b, src) } else { src };
        wide.push(match known_lanes(b.code(), src).zip(known_lanes(b.code(), added)) {
            Some((old, new)) => {
                let lanes = [old.as_slice(), new.as_slice()].concat();
                let constant =
                    b.module_mut().const_bits(old.ty().with_components(count + 1), &lanes);
                b.whole(constant)
            }
            None => Src::new(
                src.value,
                src.swizzle.iter().chain(added.swizzle.iter()).collect::<Swizzle>(),
            ),
        });
    }
    b.cursor = Cursor::Before(earlier);
    let (op, ty) = (b.op(earlier).alu().expect("an ALU instruction"), b.ty(earlier));
    let wider = b.alu_with(op, ty.with_components(count + 1), flags, &wide);
    for (old, lanes) in [(earlier, 0..count), (scalar, count..count + 1)] {
        let part = b.channels(wider, lanes);
        b.replace(old, part);
    }
    b.remove(earlier);
    b.remove(scalar);
    wider
}
