//! A use of a resource that is chosen at run time becomes a choice between uses.

use rnir_ir::{Builder, Cursor, Flags, Intrinsic, Modes, Op, TexOp, TexSrc, Value};

use super::resources::is_derivation;

/// The first value that is `wanted` among an instruction's arguments and what those derive from.
pub fn find_source(b: &Builder, inst: Value, wanted: &impl Fn(Value) -> bool) -> Option<Value> {
    b.args(inst).find_map(|arg| match wanted(arg) {
        true => Some(arg),
        false => is_derivation(b.code(), arg).then(|| find_source(b, arg, wanted))?,
    })
}

/// An instruction again, and the derivations that lead to it from `old`, with `new` in its place.
pub fn repeat_with(b: &mut Builder, inst: Value, old: Value, new: Value) -> Value {
    let mut args: Vec<Value> = b.args(inst).collect();
    for arg in &mut args {
        if *arg == old {
            *arg = new;
        } else if is_derivation(b.code(), *arg) && find_source(b, *arg, &|it| it == old).is_some() {
            *arg = repeat_with(b, *arg, old, new);
        }
    }
    // The address of a texel is made from that of its image, and not from the handle.
    if b.op(inst) == Op::DerefTexel && b.modes(args[0]).is_empty() {
        let image = b.ty(args[0]);
        let address = b.module_mut().pointer_to(image, Modes::UNIFORM);
        let is_loaded = b.op(args[0]).intrinsic() == Some(Intrinsic::LoadDeref);
        args[0] = if is_loaded { b.arg(args[0], 0) } else { b.undef(address) };
    }
    let copy = b.emit(b.op(inst), b.ty(inst), b.flags(inst), &args);
    let location = b.location_id(inst);
    b.set_location_id(copy, location);
    copy
}

/// Replaces an instruction by a switch over `0..count`, and gives the instruction that `case` has
/// built for each number. Any other selector takes the last case.
pub fn branch(
    b: &mut Builder,
    inst: Value,
    selector: Value,
    count: usize,
    mut case: impl FnMut(&mut Builder, usize) -> Value,
) -> Vec<Value> {
    b.cursor = Cursor::Before(inst);
    let (ty, mut copies) = (b.ty(inst), Vec::new());
    let mut arm = |b: &mut Builder, number: Option<usize>| {
        let copy = case(b, number.unwrap_or(count - 1));
        copies.push(copy);
        if ty.is_void() { Vec::new() } else { vec![copy] }
    };
    let results = if count == 1 {
        arm(b, None)
    } else {
        let numbers: Vec<u64> = (0..count as u64 - 1).collect();
        let literals: Vec<&[u64]> = numbers.chunks(1).collect();
        let phis = b.switch(selector, &literals, arm);
        for &phi in &phis {
            let flags = b.flags(inst) & Flags::RELAXED_PRECISION;
            b.set_result_type(phi, ty);
            b.set_flags(phi, flags);
        }
        phis
    };
    if let Some(&result) = results.first() {
        b.replace(inst, result);
    }
    b.remove(inst);
    copies
}

/// Gives a sample at the implicit level its gradients. Inside a branch that only some of a quad
/// takes, it could not compute them any more.
pub fn make_gradients_explicit(b: &mut Builder, inst: Value) {
    let Op::Tex(id) = b.op(inst) else { return };
    let mut tex = *b.module().tex(id);
    let (TexOp::Tex | TexOp::Txb, Some(coord)) = (tex.op, b.tex_src(inst, TexSrc::Coord)) else {
        return;
    };
    b.cursor = Cursor::Before(inst);
    let mut position = b.channels(coord, 0..tex.dimensions());
    if let Some(projector) = b.tex_src(inst, TexSrc::Projector) {
        position = b.fdiv(position, projector);
    }
    let mut gradients = [b.ddx(position), b.ddy(position)];
    if let Some(bias) = b.tex_src(inst, TexSrc::Bias) {
        let scale = b.fexp2(bias);
        gradients = gradients.map(|gradient| b.fmul(gradient, scale));
    }
    let mut sources = b.tex_sources(inst);
    sources.retain(|&(role, _)| role != TexSrc::Bias);
    sources.extend([TexSrc::Ddx, TexSrc::Ddy].into_iter().zip(gradients));
    tex.op = TexOp::Txd;
    set_sources(b, inst, tex, sources);
}

/// Gives a texture instruction these fields and sources, where it stands.
pub fn set_sources(
    b: &mut Builder,
    inst: Value,
    mut tex: rnir_ir::Tex,
    mut sources: Vec<(TexSrc, Value)>,
) {
    sources.sort_by_key(|&(role, _)| role);
    tex.set_sources(sources.iter().map(|&(role, _)| role));
    let args: Vec<Value> = sources.iter().map(|&(_, value)| value).collect();
    let op = Op::Tex(b.module_mut().intern_tex(tex));
    b.rewrite(inst, op, &args);
}
