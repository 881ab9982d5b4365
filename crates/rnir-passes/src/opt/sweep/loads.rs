//! Loads become what is known to be in memory, and stores that nothing reads go or are joined.
//!
//! ```text
//! store_deref @out, %colour             %joined = vec %colour.x, %colour.y, %colour.z, %alpha
//! store_deref @out[3], %alpha     =>    store_deref @out, %joined
//! %r = load_deref @out[0]               %r = mov %colour.x
//! ```

use rnir_ir::{AluOp, Builder, Cursor, Flags, Index, Modes, Op, Src, Swizzle, Type, Value};

use super::alu::{Srcs, become_move, become_src};
use super::known::{Class, Fact, LANES};
use super::{Outcome, Steps, Sweep, merge_flags, part_of};

/// An access as some lanes of what one [`Fact`] describes.
#[derive(Clone, Copy)]
struct Target {
    address: Value,
    ty: Type,
    /// The number of lanes that the fact has.
    width: usize,
    /// The one that the access is to, if its own address is that of a component.
    component: Option<usize>,
}

impl Target {
    /// Each lane of the access, with the component of the loaded or stored value that it is.
    fn lanes(self) -> impl Iterator<Item = (usize, u32)> {
        self.component.map_or(0..self.width, |lane| lane..lane + 1).zip(0..)
    }

    #[inline(always)]
    fn source(self, b: &Builder, value: Value, component: u32) -> Src {
        if self.width == 1 { b.whole(value) } else { Src::component(value, component) }
    }
}

impl Sweep {
    /// Visits a load or a store.
    pub(super) fn access(&mut self, b: &mut Builder, inst: Value) -> Outcome {
        let address = b.arg(inst, 0);
        let outcome = if b.arg_count(inst) == 1 { self.load(b, inst) } else { self.store(b, inst) };
        if !matches!(outcome, Outcome::Stays) && b.modes(address).intersects(Modes::LOCAL) {
            self.ledger.wants_promotion = true;
        }
        outcome
    }

    #[inline]
    fn load(&mut self, b: &mut Builder, inst: Value) -> Outcome {
        let Some((target, class)) = self.track(b, inst) else { return Outcome::Stays };
        let fact = self.memory.recall(b, &self.scope, target.address, class);
        if let Some(fact) = &fact {
            if target.lanes().all(|(lane, _)| fact.lanes[lane].is_some()) {
                let srcs: Srcs = target.lanes().filter_map(|(lane, _)| fact.lanes[lane]).collect();
                return become_known(b, inst, &srcs);
            }
            if class == Class::ReadOnly {
                self.widen(b, fact.witness, target);
                return Outcome::Changed;
            }
        }
        if self.memory.knows_aggregates
            && let Some(part) = self.part_of_known(b, target.address, class)
        {
            share_precision(b, part, inst);
            return become_src(
                b,
                inst,
                target.component.map_or(b.whole(part), |lane| Src::component(part, lane as u32)),
            );
        }
        let mut fact = fact.unwrap_or(Fact::new(target.address, inst));
        (fact.witness, fact.unread) = (inst, [None; LANES]);
        for (lane, component) in target.lanes() {
            fact.lanes[lane] = Some(target.source(b, inst, component));
        }
        if class != Class::ReadOnly {
            self.memory.log_read(class);
        }
        self.memory.remember(&self.scope, fact);
        Outcome::Stays
    }

    fn store(&mut self, b: &mut Builder, inst: Value) -> Outcome {
        let Some((target, class)) = self.track(b, inst) else { return Outcome::Stays };
        let (value, mask) = (b.arg(inst, 1), b.index(inst, Index::WriteMask));
        let written =
            || target.lanes().filter(|&(_, component)| mask == 0 || mask >> component & 1 == 1);
        let mut fact = self
            .memory
            .recall(b, &self.scope, target.address, class)
            .unwrap_or(Fact::new(target.address, inst));
        if b.module().is_undef(value)
            || written().all(|(lane, component)| {
                fact.lanes[lane] == Some(target.source(b, value, component))
            })
        {
            b.remove(inst);
            return Outcome::Changed;
        }

        let earlier = fact.unread;
        for (lane, component) in written() {
            (fact.lanes[lane], fact.unread[lane]) =
                (Some(target.source(b, value, component)), Some(inst));
        }
        let unread = &fact.unread[..target.width];
        let completes_vector =
            unread.iter().all(Option::is_some) && unread.iter().any(|&store| store != Some(inst));
        let joins = completes_vector && b.index(inst, Index::Align) == 0;
        for store in
            earlier.into_iter().flatten().filter(|&store| joins || !unread.contains(&Some(store)))
        {
            b.remove(store);
            self.reshaped();
            self.ledger.note_change(b, inst);
        }
        if joins {
            let srcs: Srcs = fact.lanes.iter().flatten().copied().collect();
            let whole = b.alu_with(AluOp::Vec, target.ty, Flags::empty(), &srcs);
            b.rewrite(inst, Op::STORE, &[target.address, whole]);
            self.memory.remember(&self.scope, Fact::new(target.address, inst));
            return Outcome::Changed;
        }
        self.memory.log_write(b, b.arg(inst, 0), class);
        fact.witness = inst;
        self.memory.remember(&self.scope, fact);
        Outcome::Stays
    }

    /// Where a load or store goes, if facts can be kept about it. If not, it is logged as an effect.
    #[inline(always)]
    fn track(&mut self, b: &Builder, inst: Value) -> Option<(Target, Class)> {
        let address = b.arg(inst, 0);
        let is_plain = self.steps.contains(Steps::LOADS) && b.index(inst, Index::Access) == 0;
        let class = if is_plain { self.memory.class(b, address) } else { Class::Untracked };
        let target = self.target(b, address);
        let is_wide_and_masked =
            target.width == 1 && target.ty.is_vector() && b.index(inst, Index::WriteMask) != 0;
        // SPIR-V lets nothing but a store use a conversion with a rounding mode.
        let is_rounded = b.arg_count(inst) > 1
            && matches!(b.op(b.arg(inst, 1)).alu(), Some(AluOp::F2fRtne | AluOp::F2fRtz));
        if class == Class::Untracked || is_wide_and_masked || is_rounded {
            self.scope.run += 1;
            self.memory.apply_effects(b, inst);
            return None;
        }
        Some((target, class))
    }

    #[inline(always)]
    fn target(&self, b: &Builder, address: Value) -> Target {
        let has_lanes = |ty: Type| {
            ty.is_vector() && ty.components() as usize <= LANES && self.features.can_compute(ty)
        };
        let ty = b.pointee(address);
        if ty.is_scalar()
            && b.op(address) == Op::DerefArray
            && let (parent, Some(lane)) = (b.arg(address, 0), b.module().as_u32(b.arg(address, 1)))
            && let vector = b.pointee(parent)
            && has_lanes(vector)
            && lane < vector.components()
        {
            return Target {
                address: parent,
                ty: vector,
                width: vector.components() as usize,
                component: Some(lane as usize),
            };
        }
        Target {
            address,
            ty,
            width: if has_lanes(ty) { ty.components() as usize } else { 1 },
            component: None,
        }
    }

    /// Turns an earlier load of one component into a load of its vector, which serves both.
    fn widen(&mut self, b: &mut Builder, earlier: Value, target: Target) {
        let lane = self.target(b, b.arg(earlier, 0)).component.unwrap_or(0);
        b.cursor = Cursor::Before(earlier);
        let whole = b.emit(Op::LOAD, target.ty, b.flags(earlier), &[target.address]);
        become_move(b, earlier, AluOp::Mov, &[Src::component(whole, lane as u32)]);
        self.ledger.disturb(earlier);
        let mut fact = Fact::new(target.address, whole);
        (0..target.width)
            .for_each(|lane| fact.lanes[lane] = Some(Src::component(whole, lane as u32)));
        self.memory.remember(&self.scope, fact);
    }

    /// What is at an address, as a part of a known matrix, array or struct around it.
    #[inline]
    fn part_of_known(&mut self, b: &mut Builder, address: Value, class: Class) -> Option<Value> {
        let index = match b.op(address) {
            Op::DerefStruct(member) => member,
            Op::DerefArray => b.module().as_u32(b.arg(address, 1))?,
            _ => return None,
        };
        let parent = b.arg(address, 0);
        let ty = b.pointee(parent);
        if ty.is_numeric() || b.module().part_count(ty).is_none_or(|count| index >= count) {
            return None;
        }
        let known =
            self.memory.recall(b, &self.scope, parent, class).and_then(|fact| fact.lanes[0]);
        let whole = known
            .map(|src| b.resolve(src.value))
            .or_else(|| self.part_of_known(b, parent, class))?;
        Some(part_of(b, whole, index))
    }
}

/// Replaces a load by its known lanes.
fn become_known(b: &mut Builder, inst: Value, srcs: &[Src]) -> Outcome {
    let first = srcs[0].value;
    srcs.iter().for_each(|src| share_precision(b, src.value, inst));
    if srcs.iter().any(|src| src.value != first) {
        return become_move(b, inst, AluOp::Vec, srcs);
    }
    if b.op(first) == b.op(inst) && b.arg(first, 0) == b.arg(inst, 0) {
        merge_flags(b, first, inst);
    }
    let swizzle: Swizzle = srcs.iter().flat_map(|src| src.swizzle.iter()).collect();
    become_src(b, inst, Src::new(b.resolve(first), swizzle))
}

/// Takes RelaxedPrecision from an earlier load of the same variable that is to serve a load without it.
#[inline]
fn share_precision(b: &mut Builder, mut earlier: Value, load: Value) {
    while let Op::Extract(_) = b.op(earlier) {
        earlier = b.arg(earlier, 0);
    }
    if (b.flags(earlier) - b.flags(load)).contains(Flags::RELAXED_PRECISION)
        && b.op(earlier) == Op::LOAD
        && b.deref_root(b.arg(earlier, 0)) == b.deref_root(b.arg(load, 0))
    {
        let flags = b.flags(earlier) - Flags::RELAXED_PRECISION;
        b.set_flags(earlier, flags);
    }
}
