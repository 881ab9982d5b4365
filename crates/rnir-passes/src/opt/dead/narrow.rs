//! Vectors lose the components, and loads the members, that nothing reads.

use rnir_ir::{AluOp, Builder, Cursor, Flags, Op, Src, Value, ValueMap};
use smallvec::SmallVec;

use super::demand::{Demand, lanes_of};
use crate::opt::tree::Values;
use crate::opt::worklist::Worklist;

/// Narrows the vectors that demand chose. `kept` is scratch memory.
pub(super) fn narrow(
    b: &mut Builder,
    live: &Demand,
    kept: &mut ValueMap<u16>,
    worklist: &mut Worklist,
) -> bool {
    let chosen: SmallVec<[(Value, u16); 16]> = live
        .partial()
        .iter()
        .filter_map(|&value| Some((value, live.narrowed(b, value)?)))
        .collect();
    if chosen.is_empty() {
        return false;
    }
    kept.reset(b);
    for &(value, mask) in &chosen {
        let ty = b.ty(value).with_components(mask.count_ones());
        b.set_result_type(value, ty);
        kept[value] = mask;
    }
    for &inst in live.instructions() {
        if let Some(op) = b.op(inst).alu()
            && live.is_live(inst)
            && (kept[inst] != 0 || b.stored_args(inst).iter().any(|&arg| kept[arg] != 0))
        {
            narrow_alu(b, kept, inst, op);
            worklist.add(inst);
        }
    }
    worklist.wants_sweep = true;
    for &(phi, mask) in &chosen {
        narrow_phi_sources(b, kept, phi, mask);
    }
    true
}

/// A source, after its value has lost components.
fn renumber(kept: &ValueMap<u16>, src: Src) -> Src {
    match kept[src.value] {
        0 => src,
        mask => Src::new(
            src.value,
            src.swizzle.iter().map(|lane| (mask & ((1 << lane) - 1)).count_ones()).collect(),
        ),
    }
}

fn narrow_alu(b: &mut Builder, kept: &ValueMap<u16>, inst: Value, op: AluOp) {
    let own = kept[inst];
    let srcs = b.srcs(inst).enumerate().filter_map(|(position, src)| match op {
        _ if own == 0 => Some(src),
        AluOp::Vec => (own >> position & 1 == 1).then_some(src),
        _ if op.operand_is_per_component(position) => Some(src.then(lanes_of(own))),
        _ => Some(src),
    });
    let srcs: SmallVec<[Src; 4]> = srcs.map(|src| renumber(kept, src)).collect();
    b.rewrite_alu(inst, if op == AluOp::Vec && srcs.len() == 1 { AluOp::Mov } else { op }, &srcs);
}

fn narrow_phi_sources(b: &mut Builder, kept: &ValueMap<u16>, phi: Value, mask: u16) {
    let Op::Phi(label) = b.op(phi) else { return };
    let on_entry =
        b.owner(label).filter(|_| b.arg_count(phi) == 1).map(|construct| (phi, 0, construct));
    let by_jump = b.jumps(label).iter().map(|&jump| (jump, b.phi_position(phi), jump));
    for (user, position, before) in
        on_entry.into_iter().chain(by_jump).collect::<SmallVec<[_; 4]>>()
    {
        b.cursor = Cursor::Before(before);
        let src = renumber(kept, Src::new(b.arg(user, position), lanes_of(mask)));
        let value = if src == b.whole(src.value) {
            src.value
        } else {
            b.alu_with(AluOp::Mov, b.ty(phi), Flags::empty(), &[src])
        };
        b.set_arg(user, position, value);
    }
}

/// Replaces a load of an aggregate by loads of the parts that are needed, if they are at most half.
pub(super) fn split_load(b: &mut Builder, live: &Demand, load: Value) -> bool {
    let (module, ty) = (b.module(), b.ty(load));
    let Some(count) = module.part_count(ty).filter(|&count| !ty.is_numeric() && count <= 64) else {
        return false;
    };
    let vectors = |ty| module.scalar_count(ty).div_ceil(4);
    let needed = (0..count).filter(|&index| live.needs_part(load, index));
    if 2 * needed.filter_map(|index| module.part_type(ty, index)).map(vectors).sum::<u32>()
        > vectors(ty)
    {
        return false;
    }
    b.cursor = Cursor::Before(load);
    let parts: Values = (0..count)
        .map(|index| {
            let part = b.module().part_type(ty, index).unwrap_or_default();
            if !live.needs_part(load, index) {
                return b.undef(part);
            }
            let address = b.deref_part(b.arg(load, 0), index);
            b.emit(Op::LOAD, part, b.flags(load), &[address])
        })
        .collect();
    b.rewrite(load, Op::Construct, &parts);
    b.set_flags(load, Flags::empty());
    true
}
